//! Names and positions outlive the absence of what had them.

use std::collections::BTreeMap;

use fastrand::Rng;
use mcp_bindgen::internal::{Lock, Project, Request, Server, Source, shared_file, type_paths};
use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, listing};
use mcp_bindgen_tests::scratch::Scratch;

use super::{files, lock, project};

/// A server's lock, as one run after another leaves it.
#[derive(Default)]
struct History(Option<Lock>);

impl History {
    /// As `generate`: the lock stays as it was if an argument would take another's place.
    fn list_in(&mut self, project: &Project, tools: &Value) -> Result<Server, mcp_bindgen::Error> {
        let mut listed = lock(tools);
        let (server, _) = project.relock(&mut listed, self.0.as_ref())?;
        server.check_parameters()?;
        let reread = Lock::parse(&listed.render()).unwrap();
        assert_eq!(files(&project.bind(&reread)?), files(&server), "{}", listed.render());
        self.0 = Some(reread);
        Ok(server)
    }

    fn list(&mut self, tools: Value) -> BTreeMap<String, String> {
        files(&self.list_in(&project("").unwrap(), &tools).unwrap())
    }
}

fn object(required: &[&str]) -> Value {
    let properties: Value = required.iter().map(|n| (*n, json!({ "type": "string" }))).collect();
    json!({ "properties": properties, "required": required })
}

fn taking(required: &[&str]) -> Value {
    json!([{ "name": "t", "inputSchema": object(required) }])
}

fn sharing(name: &str, definition: Value) -> Value {
    let properties = json!({ "m": { "$ref": "#/$defs/Move" } });
    json!({ "name": name, "inputSchema": { "properties": properties, "$defs": { "Move": definition } } })
}

/// The parameters of each `new` in `file`, by its type.
fn signatures(file: &str) -> BTreeMap<String, Vec<String>> {
    let of_block = |block: &str| {
        let list = block.split_once("new(")?.1.split_once(')')?.0;
        let names = list.split(',').filter_map(|one| Some(one.split_once(':')?.0.trim().into()));
        Some((block.split_once(' ')?.0.to_owned(), names.collect()))
    };
    file.split("\nimpl ").skip(1).filter_map(of_block).collect()
}

#[test]
fn a_parameter_that_leaves_comes_back_to_its_place() {
    let mut history = History::default();
    let mut order = |required| signatures(&history.list(taking(required))["t"])["T"].join(" ");
    assert_eq!(order(&["a", "b", "c"]), "a b c");
    assert_eq!(order(&["c", "b"]), "b c");
    assert_eq!(order(&[]), "");
    assert_eq!(order(&["c", "b", "a"]), "a b c");
    assert_eq!(order(&["c"]), "c");
    assert_eq!(order(&["d", "c", "b", "a"]), "a b c d");
}

#[test]
fn an_argument_never_takes_anothers_place_unnoticed() {
    let project = project("").unwrap();
    let direct = [taking(&["from", "to"]), taking(&["to", "source"])];
    let by_steps = [taking(&["from", "to"]), taking(&["to"]), json!([]), taking(&["to", "source"])];
    for listings in [&direct[..], &by_steps] {
        let (mut history, (last, earlier)) = (History::default(), listings.split_last().unwrap());
        earlier.iter().for_each(|tools| drop(history.list(tools.clone())));
        let error = history.list_in(&project, last).err().unwrap();
        assert_has(error, &["`T::new(from, to)` becomes `new(source, to)`"]);
    }

    // While the tool is filtered out, the question waits.
    let mut history = History::default();
    let hiding = super::project("[servers.s]\nread-only = true").unwrap();
    history.list(direct[0].clone());
    (0..2).for_each(|_| drop(history.list_in(&hiding, &direct[1]).unwrap()));
    assert!(project.bind(history.0.as_ref().unwrap()).unwrap().check_parameters().is_err());

    // Two types with their own orders become one.
    let mut history = History::default();
    let (a, b) = (sharing("a", object(&["x", "y"])), sharing("b", object(&["y", "x"])));
    history.list(json!([a]));
    history.list(json!([b]));
    assert!(history.list_in(&project, &json!([a, b])).is_err());
}

#[test]
fn a_filter_changes_no_name_or_order() {
    let nested = json!({ "name": "a", "inputSchema": { "properties": { "b": object(&["x"]) } } });
    let (p, q) = (sharing("p", object(&["x", "y"])), sharing("q", object(&["y", "x"])));
    let tools = json!([nested, { "name": "a_b" }, p, q]);
    let (all, some) = (project("").unwrap(), project("[servers.s]\nonly = ['a', 'q']").unwrap());
    for (first, then) in [(&all, &some), (&some, &all)] {
        let mut history = History::default();
        let before = history.list_in(first, &tools).unwrap();
        let after = then.bind(&history.0.unwrap()).unwrap();
        let [before, after] = [before, after].map(|server| {
            let shared = shared_file(&server).unwrap_or_default();
            let files = files(&server);
            (signatures(&files["a"]), signatures(&(shared + &files["q"])))
        });
        assert_eq!(before, after);
    }
}

#[test]
fn the_lock_holds_only_what_is_absent_or_unexpected() {
    let mut history = History::default();
    let tools = json!([taking(&["a", "b"])[0], { "name": "u" }]);
    history.list(tools.clone());
    let plain = history.0.clone().unwrap().render();
    assert_eq!(plain, lock(&tools).render());
    history.list(json!([]));
    history.list(tools);
    assert_eq!(history.0.unwrap().render(), plain);
}

#[test]
fn version_1_pins_of_a_shared_type_outlive_its_being_shared() {
    let tools = ["a", "b"].map(|name| sharing(name, object(&["aB", "a_b"])));
    let names = json!({ "types/Move . a_b": "a_b_2" });
    let text = json!({ "version": 1, "names": names, "tools": tools }).to_string();
    let mut history = History(Some(Lock::parse(&text).unwrap()));
    assert_has(&history.list(json!([tools[1]]))["b"], &["new(a_b: impl Into<String>, a_b_2:"]);
}

#[test]
fn a_build_that_reads_a_saved_or_live_listing_goes_by_the_lock() {
    let mock = Mock::listing(taking(&["from", "to"]));
    let project = Scratch::with_servers(json!({ "s": mock.entry(json!({})) }));
    project.cli(&["generate", "--lock-only"]).ok();
    for source in [Source::Catalog("tools.json".into()), Source::Live] {
        let request = Request { server: "s".into(), source, only: None, deserialize_inputs: false };
        let build = |required| {
            mock.plan(listing(taking(required)));
            project.write("tools.json", taking(required).to_string());
            request.generate(&project.root())
        };
        assert_has(build(&["to", "from"]).unwrap().body, &["new(from: impl Into<String>, to:"]);
        assert_has(build(&["to", "source"]).err().unwrap().0, &["--accept-arguments"]);
    }
}

fn some<'a>(random: &mut Rng, from: &[&'a str]) -> Vec<&'a str> {
    let mut chosen: Vec<&str> = from.iter().copied().filter(|_| random.bool()).collect();
    random.shuffle(&mut chosen);
    chosen
}

/// An object whose every member wants another's name. Each field's description says which it is.
fn contested(random: &mut Rng, nested: &[&str]) -> Value {
    let mut schema = object(&some(random, &["p", "q", "r"]));
    for wire in some(random, &["a_b", "aB", "a-b", "a_b_2", "a_b_null"]) {
        let description = format!("Field {wire}");
        schema["properties"][wire] =
            json!({ "type": ["string", "null"], "description": description });
    }
    for wire in some(random, nested) {
        let mut values = some(random, &["on", "On", "ON"]);
        values.extend([wire, "off"]);
        schema["properties"][wire] = json!({ "enum": values });
    }
    schema
}

/// A line of a generated file, without its indentation or its `#[optional]`.
fn unmarked(line: &str) -> &str {
    line.trim().trim_start_matches("#[optional] ")
}

/// What each name in `server`'s bindings stands for.
fn meanings(server: &Server) -> Vec<(String, String)> {
    let mut all = Vec::new();
    let files = files(server);
    for tool in server.tools() {
        let (wire, file) = (tool.definition.name(), &files[tool.definition.name()]);
        all.push((tool.module.clone(), wire.to_owned()));
        all.push((type_paths(server, tool).0, wire.to_owned()));
        let (mut owner, mut field) = ("", None);
        for line in file.lines().map(unmarked) {
            let word = |n| line.split([' ', ':']).nth(n).unwrap_or_default();
            if line.starts_with("pub struct") || line.starts_with("pub enum") {
                owner = word(2);
            } else if line.starts_with("/// Field") {
                field = Some(word(2));
            } else if line.starts_with("pub ")
                && let Some(field) = field.take()
            {
                all.push((format!("{wire}::{owner}.{}", word(1)), field.to_owned()));
            } else if word(1) == "=" && line.ends_with("\",") {
                all.push((format!("{wire}::{owner}::{}", word(0)), word(2).to_owned()));
            }
        }
    }
    all
}

#[test]
fn whatever_comes_and_goes_no_name_moves_and_no_call_changes_its_meaning() {
    let projects = ["", "[servers.s]\nread-only = true"].map(|options| project(options).unwrap());
    for seed in 0..60 {
        let (random, mut history) = (&mut Rng::with_seed(seed), History::default());
        let (mut known, mut calls) = (BTreeMap::new(), BTreeMap::new());
        for _ in 0..12 {
            let names = some(random, &["get", "get_user", "get-user"]);
            let tool = |name: &str| {
                let mut schema = contested(random, &["x_y", "xY"]);
                if random.bool() {
                    schema["properties"]["user"] = contested(random, &[]);
                }
                let annotations = json!({ "readOnlyHint": random.bool() });
                json!({ "name": name, "inputSchema": schema, "annotations": annotations })
            };
            let tools: Value = names.into_iter().map(tool).collect();
            let Ok(server) = history.list_in(&projects[random.usize(..2)], &tools) else {
                continue;
            };
            for (name, meaning) in meanings(&server) {
                assert_eq!(
                    *known.entry(name.clone()).or_insert(meaning.clone()),
                    meaning,
                    "seed {seed}: {name}"
                );
            }
            for (tool, file) in files(&server) {
                for (ty, order) in signatures(&file) {
                    let first =
                        calls.entry((tool.clone(), ty, order.len())).or_insert(order.clone());
                    assert_eq!(*first, order, "seed {seed}: {tool}");
                }
            }
        }
    }
}

fn requiring(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().unwrap().keys());
    json!({ "properties": properties, "required": required })
}

fn choosing(branches: Vec<Value>) -> Value {
    json!([{ "name": "t", "inputSchema": requiring(json!({ "w": { "anyOf": branches } })) }])
}

/// What each variant holds, what each field holds, and what each constant sends.
fn declarations(file: &str) -> BTreeMap<String, String> {
    let (mut all, mut owner) = (BTreeMap::new(), "");
    for line in file.lines().map(unmarked) {
        if let Some(rest) = line.strip_prefix("pub struct ").or(line.strip_prefix("pub enum ")) {
            owner = rest.split(' ').next().unwrap();
            all.extend(rest.split_once(" = ").map(|(_, value)| (owner.into(), value.into())));
        } else if line.ends_with(',')
            && let Some((member, ty)) = line.split_once(['(', ':'])
            && (member.starts_with("pub ") || member.starts_with(char::is_uppercase))
        {
            all.insert(format!("{owner} {member}"), ty.into());
        }
    }
    all
}

#[test]
fn names_stay_with_a_branch_as_branches_come_go_and_move() {
    let kinds: [fn(&str) -> Value; 4] = [
        |tag| requiring(json!({ "op": { "const": tag } })),
        |tag| requiring(json!({ "m": requiring(json!({ "k": { "const": tag } })) })),
        |tag| json!({ "items": requiring(json!({ "k": { "const": tag } })) }),
        |tag| json!({ "properties": { "m": requiring(json!({ "k": { "const": tag } })) } }),
    ];
    for seed in 0..40 {
        let (random, mut history) = (&mut Rng::with_seed(seed), History::default());
        let mut known = BTreeMap::new();
        for _ in 0..10 {
            let tags = some(random, &["m", "M", "m_", "-m", "wipe"]);
            if tags.len() < 2 {
                continue;
            }
            let mut tools = choosing(tags.iter().copied().map(kinds[seed as usize % 4]).collect());
            tools[0]["description"] = json!(random.u32(..).to_string());
            let declared = declarations(&history.list(tools)["t"]);
            assert!(declared.len() > 2 * tags.len());
            for (name, meaning) in declared {
                // Both ways: a name keeps its meaning, and a constant keeps its name.
                let back = meaning.starts_with('"').then(|| (meaning.clone(), name.clone()));
                for (key, value) in back.into_iter().chain([(name, meaning)]) {
                    let first = known.entry(key.clone()).or_insert(value.clone());
                    assert_eq!(*first, value, "seed {seed}: {key}");
                }
            }
        }
    }
}

#[test]
fn a_branch_of_a_version_1_lock_keeps_its_pin_as_it_moves_and_grows() {
    let branch = |tag| requiring(json!({ "m": requiring(json!({ "k": { "const": tag } })) }));
    let names = json!({ "tool t: input/w|{m}'|/m/k": "Pinned" });
    let tools = choosing(vec![branch("keep"), branch("drop")]);
    let text = json!({ "version": 1, "names": names, "tools": tools }).to_string();
    let mut history = History(Some(Lock::parse(&text).unwrap()));
    let mut grown = branch("drop");
    grown["properties"]["note"] = json!({ "type": "string" });
    let file = &history.list(choosing(vec![grown, branch("wipe"), branch("keep")]))["t"];
    assert_has(file, &["Pinned = \"drop\"", "TMK = \"keep\""]);
}
