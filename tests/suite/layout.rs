//! The rules of `docs/design.md` that the compiler does not enforce, checked on the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};

/// A module's place below the crate's root.
type Module = Vec<String>;

/// What one file names and defines, outside its tests.
#[derive(Default)]
struct Source {
    paths: Vec<Vec<String>>,
    /// Each name that it exports from elsewhere, with the path to that.
    exports: BTreeMap<String, Vec<String>>,
    types: Vec<String>,
}

fn leaves(tree: &syn::UseTree, mut path: Vec<String>, found: &mut Vec<Vec<String>>) {
    use syn::UseTree::*;
    match tree {
        Path(syn::UsePath { ident, tree, .. }) => {
            path.push(ident.to_string());
            leaves(tree, path, found);
        }
        Group(group) => group.items.iter().for_each(|tree| leaves(tree, path.clone(), found)),
        Name(syn::UseName { ident }) | Rename(syn::UseRename { ident, .. }) => {
            path.extend((ident != "self").then(|| ident.to_string()));
            found.push(path);
        }
        Glob(_) => found.push(path),
    }
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Use(import) => {
                let mut paths = Vec::new();
                leaves(&import.tree, Vec::new(), &mut paths);
                match import.vis {
                    syn::Visibility::Inherited => self.paths.extend(paths),
                    _ => self
                        .exports
                        .extend(paths.into_iter().map(|path| (path[path.len() - 1].clone(), path))),
                }
            }
            // Paths in an inline module start from another place.
            syn::Item::Mod(_) => return,
            syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Trait(syn::ItemTrait { ident, .. })
            | syn::Item::Type(syn::ItemType { ident, .. }) => self.types.push(ident.to_string()),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// Each module with its source, and whether it is a folder.
fn read(folder: &Path, module: &Module, all: &mut BTreeMap<Module, (Source, bool)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_root = name == "mod" || name == "lib";
        let inner = if is_root { module.clone() } else { [module.as_slice(), &[name]].concat() };
        if path.is_dir() {
            read(&path, &inner, all);
        } else if !path.ends_with("tests.rs") {
            let mut source = Source::default();
            source.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            all.insert(inner, (source, is_root));
        }
    }
}

fn sources() -> BTreeMap<Module, (Source, bool)> {
    let mut all = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut all);
    all
}

/// The module that defines what `path` names in the module `from`, through any re-exports.
fn resolve(all: &BTreeMap<Module, (Source, bool)>, from: &Module, path: &[String]) -> Module {
    let mut at = from.clone();
    for (index, segment) in path.iter().enumerate() {
        let child = [at.as_slice(), std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if all.contains_key(&child) => at = child,
            // The prelude's parts are gathered by globs, which are followed by name.
            _ if index > 0 => {
                let below = all.iter().filter(|(module, _)| module.starts_with(&at));
                let defines =
                    |(_, (source, _)): &(_, &(Source, bool))| source.types.contains(segment);
                return match all[&at].0.exports.get(segment) {
                    Some(path) => resolve(all, &at, path),
                    None => below
                        .into_iter()
                        .find(defines)
                        .map_or(at.clone(), |(module, _)| module.clone()),
                };
            }
            _ => break,
        }
    }
    at
}

#[test]
fn no_folders_import_each_other() {
    // Within a folder, each subfolder is one node and the loose files together are another.
    let (all, mut imports) = (sources(), BTreeMap::<String, BTreeSet<String>>::new());
    let folder = |module: &Module| module[..module.len() - usize::from(!all[module].1)].to_vec();
    for (module, (source, _)) in
        all.iter().filter(|(module, _)| module.first().is_some_and(|top| top != "error"))
    {
        for path in &source.paths {
            let (from, to) = (folder(module), folder(&resolve(&all, module, path)));
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let [from, to] =
                [from, to].map(|folder| folder[..folder.len().min(shared + 1)].join("/"));
            imports.entry(from.clone()).or_default().extend((from != to).then_some(to));
        }
    }
    assert!(imports["run"].contains("samplers"), "the imports were not found");
    // What is left when nodes that import nothing are taken away, again and again, leads to a cycle.
    while let Some(leaf) = imports
        .values()
        .flatten()
        .find(|to| imports.get(*to).is_none_or(BTreeSet::is_empty))
        .cloned()
    {
        imports.values_mut().for_each(|targets| _ = targets.remove(&leaf));
    }
    imports.retain(|_, targets| !targets.is_empty());
    assert!(imports.is_empty(), "{imports:#?}");
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::<String, Vec<String>>::new();
    for (module, (source, _)) in sources() {
        source
            .types
            .into_iter()
            .for_each(|name| homes.entry(name).or_default().push(module.join("::")));
    }
    homes.retain(|_, modules| modules.len() > 1);
    // Both tell a callback how far a call has come.
    assert_eq!(Vec::from_iter(homes.keys()), ["Progress"], "{homes:#?}");
}
