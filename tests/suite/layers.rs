//! No source files of a product crate import each other in a cycle.
//!
//! A `use` item or a path in code is an import of the file that defines what it names. A `mod`
//! line, a `pub use`, a doc link and a `$crate::` path in a macro are not.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Item, Meta, Token, UseTree, Visibility};

type Segments = Vec<String>;
/// The files that each file imports.
type Imports<'a> = BTreeMap<&'a Path, BTreeSet<&'a Path>>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defined: BTreeSet<String>,
    /// What each `use` brings into scope, and from where. A glob's name is `*`.
    used: Vec<(String, Segments)>,
    imports: Vec<Segments>,
    /// Paths in code, which may start with anything.
    paths: Vec<Segments>,
}

impl Module {
    fn add_use(&mut self, mut path: Segments, tree: &UseTree, is_import: bool) {
        let (name, last) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_import);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.add_use(path.clone(), it, is_import));
            }
            UseTree::Name(it) => (None, Some(&it.ident)),
            UseTree::Rename(it) => (Some(it.rename.to_string()), Some(&it.ident)),
            UseTree::Glob(_) => (Some("*".to_owned()), None),
        };
        path.extend(last.filter(|last| *last != "self").map(ToString::to_string));
        self.imports.extend(is_import.then(|| path.clone()));
        self.used.push((name.or(path.last().cloned()).unwrap(), path));
    }

    /// Finds the paths in a macro's tokens, which `syn` leaves unparsed.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Segments::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(it) if it.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(it) if colons == 2 || path == ["$"] => path.push(it.to_string()),
                TokenTree::Group(group) => {
                    self.paths.push(std::mem::take(&mut path));
                    self.add_tokens(group.stream());
                }
                other => self.paths.push(std::mem::replace(&mut path, vec![other.to_string()])),
            }
            colons = 0;
        }
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Vec::new(), &item.tree, matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(call.tokens.clone());
    }

    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn name_of(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(it) => Some(&it.ident),
        Item::Enum(it) => Some(&it.ident),
        Item::Fn(it) => Some(&it.sig.ident),
        Item::Macro(it) => it.ident.as_ref(),
        Item::Static(it) => Some(&it.ident),
        Item::Struct(it) => Some(&it.ident),
        Item::Trait(it) => Some(&it.ident),
        Item::Type(it) => Some(&it.ident),
        Item::Union(it) => Some(&it.ident),
        _ => None,
    }
}

/// The files that `#[path]` names, perhaps one for each platform under `cfg_attr`.
fn path_attributes(attributes: &[syn::Attribute]) -> Vec<String> {
    let metas = attributes.iter().flat_map(|attribute| {
        let nested = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
        nested.unwrap_or_default().into_iter().chain([attribute.meta.clone()])
    });
    let file = |meta: Meta| match meta.require_name_value().ok()?.value.clone() {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    };
    metas.filter(|meta| meta.path().is_ident("path")).filter_map(file).collect()
}

/// What a path names: a module, or an item that the module defines.
struct Target {
    module: Segments,
    is_module: bool,
}

struct Crate {
    modules: BTreeMap<Segments, Module>,
    /// Which file is taken of a module that has one for each platform.
    platform: usize,
}

impl Crate {
    fn add_file(&mut self, at: Segments, file: &Path, folder: &Path) {
        let text = fs::read_to_string(file).unwrap_or_else(|e| panic!("{}: {e}", file.display()));
        self.add_items(at, file, folder, &syn::parse_file(&text).unwrap().items);
    }

    /// `folder` holds the files of the module's children.
    fn add_items(&mut self, at: Segments, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items {
            let Item::Mod(child) = item else {
                module.defined.extend(name_of(item).map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let name = child.ident.to_string();
            let folder = folder.join(&name);
            let at = [&at[..], &[name]].concat();
            if let Some((_, items)) = &child.content {
                self.add_items(at, file, &folder, items);
            } else if let Some(path) =
                path_attributes(&child.attrs).iter().cycle().nth(self.platform)
            {
                let file = file.with_file_name(path);
                self.add_file(at, &file, file.parent().unwrap());
            } else {
                let flat = Some(folder.with_extension("rs")).filter(|file| file.exists());
                self.add_file(at, &flat.unwrap_or_else(|| folder.join("mod.rs")), &folder);
            }
        }
        self.modules.insert(at, module);
    }

    /// Everything that `path` names in the module `from`: a function may share a module's name.
    /// `open` holds the `use` items that are being followed, since globs may form a loop.
    fn resolve<'a>(
        &'a self,
        from: &[String],
        path: &[String],
        open: &[&'a Segments],
    ) -> Vec<Target> {
        let Some((first, rest)) = path.split_first() else {
            return vec![Target { module: from.to_vec(), is_module: true }];
        };
        let child = [from, std::slice::from_ref(first)].concat();
        let module = match &**first {
            "crate" => Some(&[][..]),
            "self" => Some(from),
            "super" => from.split_last().map(|(_, parent)| parent),
            _ => self.modules.contains_key(&child).then_some(&child[..]),
        };
        let mut found = module.map_or_else(Vec::new, |module| self.resolve(module, rest, open));
        if module.is_some() && !rest.is_empty() {
            return found;
        }
        if self.modules[from].defined.contains(first) {
            found.push(Target { module: from.to_vec(), is_module: false });
        }
        let follow = |name: &str, then: &[String]| {
            let is_new = |source| !open.iter().any(|it| std::ptr::eq(*it, source));
            let uses =
                self.modules[from].used.iter().filter(|(it, source)| it == name && is_new(source));
            Vec::from_iter(uses.flat_map(|(_, source)| {
                self.resolve(from, &[source, then].concat(), &[open, &[source]].concat())
            }))
        };
        found.extend(follow(first, rest));
        if found.is_empty() { follow("*", path) } else { found }
    }

    fn imports(&self) -> Imports<'_> {
        let mut imports = Imports::new();
        for (at, module) in &self.modules {
            let starts_at_module = |path: &&Segments| {
                path.len() > 1 && self.resolve(at, &path[..1], &[]).iter().any(|it| it.is_module)
            };
            let paths = module.imports.iter().chain(module.paths.iter().filter(starts_at_module));
            let targets = paths.flat_map(|path| self.resolve(at, path, &[]));
            let files = targets.map(|target| &*self.modules[&target.module].file);
            imports.entry(&module.file).or_default().extend(files.filter(|it| *it != module.file));
        }
        imports
    }
}

/// The shortest chain of imports that leads from `start` back to it.
fn shortest_cycle<'a>(imports: &Imports<'a>, start: &'a Path) -> Option<Vec<&'a Path>> {
    let (mut chains, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(chain) = chains.pop_front() {
        for &next in &imports[chain[chain.len() - 1]] {
            if next == start {
                return Some(chain);
            }
            chains.extend(seen.insert(next).then(|| [&chain[..], &[next]].concat()));
        }
    }
    None
}

/// A cycle through each file that is in one, for the crate whose root file is `root`.
fn cycles(root: &Path, platform: usize, shown_from: &Path) -> BTreeSet<String> {
    let mut modules = Crate { modules: BTreeMap::new(), platform };
    modules.add_file(Vec::new(), root, root.parent().unwrap());
    let imports = modules.imports();
    let show = |mut cycle: Vec<&Path>| {
        let least = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap();
        cycle.rotate_left(least);
        cycle.push(cycle[0]);
        let files = cycle.iter().map(|file| file.strip_prefix(shown_from).unwrap().display());
        Vec::from_iter(files.map(|file| file.to_string().replace('\\', "/"))).join(" -> ")
    };
    imports.keys().filter_map(|file| shortest_cycle(&imports, file)).map(show).collect()
}

#[test]
fn no_files_of_a_product_crate_import_each_other() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manifest = fs::read_to_string(workspace.join("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    let members = manifest["workspace"]["members"].as_array().unwrap();
    let products = (members.iter().map(|member| Path::new(member.as_str().unwrap())))
        .filter(|member| !member.starts_with("examples") && !member.starts_with("tests"));

    let mut found = BTreeSet::new();
    for product in products {
        let roots = ["src/lib.rs", "src/main.rs"].map(|root| workspace.join(product).join(root));
        let roots = Vec::from_iter(roots.iter().filter(|root| root.exists()));
        assert!(!roots.is_empty(), "{} has no root file", product.display());
        for root in roots {
            found.extend((0..2).flat_map(|platform| cycles(root, platform, workspace)));
        }
    }
    assert!(
        found.is_empty(),
        "these files import each other:\n{}",
        Vec::from_iter(found).join("\n")
    );
}

#[test]
fn imports_are_told_from_other_mentions() {
    let cycles_with = |leaf: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("b")).unwrap();
        for (file, text) in [
            ("lib.rs", "mod a; mod b; pub use self::a::{A as Renamed, make}; pub use b::*;"),
            ("a.rs", "use crate::B; pub struct A(B); pub fn make() {}"),
            ("b/mod.rs", "mod leaf; mod middle; pub use self::middle::B;"),
            ("b/middle.rs", "pub struct B(super::leaf::Leaf);"),
            ("b/leaf.rs", &format!("{leaf} pub struct Leaf;")),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        Vec::from_iter(cycles(&folder.path().join("lib.rs"), 0, folder.path()))
    };
    for import in [
        "use crate::a::A;",
        "use crate::{Renamed as _};",
        "use super::super::a::*;",
        "fn f() { use crate::make; }",
        "fn f() -> Vec<crate::Renamed> {}",
        "fn f() { assert!(matches!(1, x if crate::make())); }",
        "use crate as root; fn f() { root::make() }",
        "mod inner { use super::super::super::make; }",
    ] {
        assert_eq!(cycles_with(import), ["a.rs -> b/middle.rs -> b/leaf.rs -> a.rs"], "{import}");
    }
    for mention in [
        "pub use crate::a::A;",
        "pub(crate) use crate::make;",
        "/// See [`crate::a::A`].\n",
        "macro_rules! m { () => { $crate::a::make() }; }",
        "use other::a::A;",
    ] {
        assert_eq!(cycles_with(mention), [""; 0], "{mention}");
    }
}
