//! The command, without a compiler.

use std::path::Path;
use std::process::{Command, Stdio};

use mcp_bindgen_tests::process::profile_folder;
use mcp_bindgen_tests::scratch::{Scratch, run};
use serde_json::{Value, json};

use crate::table::{Comparison, alone, bytes, median, row, seconds, side_by_side, timed};
use crate::worker::peak_memory;
use crate::{corpus, myself};

pub fn tools_in(catalog: &Path) -> Vec<Value> {
    let mut catalog: Value = serde_json::from_slice(&std::fs::read(catalog).unwrap()).unwrap();
    serde_json::from_value(catalog["tools"].take()).unwrap()
}

/// A project with `s.json` and its lock: 1,000 real tools, `copies` times over.
pub fn thousands(copies: usize) -> Option<Scratch> {
    let real: Vec<Value> = corpus().iter().flat_map(|catalog| tools_in(catalog)).collect();
    let sample =
        (0..1000).map(|index| real.get(index * real.len() / 1000)).collect::<Option<Vec<_>>>()?;
    let numbered =
        sample.repeat(copies).into_iter().cloned().enumerate().map(|(index, mut tool)| {
            tool["name"] = format!("{}_{index}", tool["name"].as_str().unwrap()).into();
            tool
        });
    let project = Scratch::default();
    project.write("s.json", json!({ "tools": numbered.collect::<Value>() }).to_string());
    project.options("");
    project.cli(&["generate", "--catalog=s.json"]).ok();
    Some(project)
}

/// The time and the peak memory of writing the whole crate anew.
fn offline(project: &Scratch) -> [f64; 2] {
    std::fs::remove_dir_all(project.path("mcp-servers")).unwrap();
    let mut memory = 0.0;
    let [time] = timed(|| {
        let mut command = project.command(&["generate", "--offline"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while let Some(peak) = peak_memory(&child.id().to_string()) {
            memory = peak;
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        assert!(child.wait().unwrap().success());
    });
    [time, memory]
}

pub fn generate() {
    let interop = profile_folder().with_file_name("interop");
    let filesystem =
        interop.join("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
    let git = interop.join("venv/bin/mcp-server-git");
    let servers = [
        ("filesystem", vec!["node", filesystem.to_str().unwrap(), "."]),
        ("git", vec![git.to_str().unwrap()]),
    ];
    if !git.exists() {
        eprintln!("tests/interop/run has not installed its servers, so their rows are left out");
    }
    for (name, command) in servers.iter().filter(|_| git.exists()) {
        let project =
            Scratch::with_servers(json!({ "s": { "command": command[0], "args": command[1..] } }));
        let generate = || {
            ["mcp-lock", "mcp-servers"]
                .iter()
                .for_each(|folder| _ = std::fs::remove_dir_all(project.path(folder)));
            timed(|| project.cli(&["generate"]).ok())
        };
        let list = || timed(|| run(Command::new(myself()).arg("list").args(command), "").ok());
        row(&format!("`generate`, live: {name}"), side_by_side(15, list, generate)[0], seconds);
    }

    let (Some(small), Some(large)) = (thousands(1), thousands(10)) else { return };
    let typify = || {
        timed(|| {
            run(
                Command::new(myself())
                    .args(["typify", "s.json", "typified"])
                    .current_dir(small.root()),
                "",
            )
            .ok()
        })
    };
    row(
        "`generate --offline`: 1,000 tools",
        side_by_side(7, typify, || [offline(&small)[0]])[0],
        seconds,
    );
    let [time, memory] = side_by_side(3, || offline(&large), || offline(&small));
    row("The same: 10,000 tools against 1,000, time", time, seconds);
    row("The same: memory", memory, bytes);
}

pub fn lookups() {
    let Some(project) = thousands(1) else { return };
    let tool = project.cli(&["search", "file", "--json"]).json()[0]["method"].take();
    let commands = [
        &["list"][..],
        &["search", "create", "an", "issue"],
        &["show", "s", tool.as_str().unwrap()],
        &["check", "--offline"],
    ];
    for command in commands {
        alone(&format!("`{}`: 1,000 tools", command[0]), 7, || project.cli(command).ok());
    }
}

/// What an agent reads to call one tool, beside all the schemas.
pub fn context() {
    let mut servers = Vec::new();
    for catalog in corpus() {
        let (project, tools) = (Scratch::default(), tools_in(&catalog));
        project.cli(&["generate", "--lock-only", "--catalog", catalog.to_str().unwrap()]).ok();
        let server = catalog.file_stem().unwrap().to_str().unwrap();
        let read = |tool: &Value| {
            let name = tool["name"].as_str().unwrap();
            (project.cli(&["search", "--", name]).stdout.len()
                + project.cli(&["show", "--", server, name]).ok().len()) as f64
        };
        let essentials = |tool: &Value| {
            ["name", "description", "inputSchema", "outputSchema"]
                .map(|key| tool[key].to_string().len())
        };
        servers.push((
            tools.len(),
            tools.iter().flat_map(essentials).sum::<usize>() as f64,
            tools.iter().map(read).collect::<Vec<_>>(),
        ));
    }
    for (label, sizes) in
        [("under 10", 0..10), ("10 to 49", 10..50), ("50 or more", 50..usize::MAX)]
    {
        let group: Vec<_> = servers.iter().filter(|(tools, ..)| sizes.contains(tools)).collect();
        if !group.is_empty() {
            let (schemas, read) =
                group.iter().map(|(_, schemas, read)| (*schemas, median(read.clone()))).unzip();
            row(
                &format!("Bytes read: median of {} servers with {label} tools", group.len()),
                Comparison::of(median(schemas), median(read)),
                bytes,
            );
        }
    }
    if !servers.is_empty() {
        let (schemas, read) =
            (servers.iter().map(|s| s.1).sum(), servers.iter().flat_map(|s| s.2.clone()).collect());
        row(
            &format!("Bytes read: all {} servers at once", servers.len()),
            Comparison::of(schemas, median(read)),
            bytes,
        );
    }
}
