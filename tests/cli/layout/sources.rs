//! Reads the modules in `src/` and what they import, without their comments and test code.
//!
//! It reads tokens and not a syntax tree, so that it also sees the paths in a macro's arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proc_macro2::TokenTree::{self, Group, Ident, Punct};
use proc_macro2::{Delimiter, TokenStream};

/// A path from the crate's root, such as `["db", "Db"]`.
type ItemPath = Vec<String>;

pub struct Sources(BTreeMap<ItemPath, Module>);

pub struct Module {
    pub file: String,
    path: ItemPath,
    /// The file's outermost tokens, followed by those in each pair of brackets.
    levels: Vec<Vec<TokenTree>>,
}

impl Sources {
    /// Follows the `mod` lines from `lib.rs`.
    pub fn read() -> Self {
        let (mut modules, mut waiting) = (BTreeMap::new(), vec![ItemPath::new()]);
        while let Some(path) = waiting.pop() {
            let module = Module::read(path.clone());
            waiting.extend(module.children());
            modules.insert(path, module);
        }
        Self(modules)
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.0.values()
    }

    /// The other files that a module declares or takes items from.
    pub fn files_imported_by(&self, module: &Module) -> BTreeSet<&str> {
        let paths = [module.children(), module.imports()].concat();
        paths.iter().map(|path| self.defining_file(path)).filter(|file| *file != module.file).collect()
    }

    fn defining_file(&self, path: &[String]) -> &str {
        let module = (0..=path.len()).rev().find_map(|length| self.0.get(&path[..length])).unwrap();
        let Some(item) = path.get(module.path.len()) else { return &module.file };
        match module.re_exports().iter().find(|origin| origin.last() == Some(item)) {
            Some(origin) => self.defining_file(origin),
            None => &module.file,
        }
    }
}

impl Module {
    fn read(path: ItemPath) -> Self {
        let stem = if path.is_empty() { "lib".into() } else { path.join("/") };
        let plain = format!("src/{stem}.rs");
        let file = if fs::exists(&plain).unwrap() { plain } else { format!("src/{stem}/mod.rs") };
        let levels = levels(fs::read_to_string(&file).expect(&file).parse().expect(&file));
        Self { file, path, levels }
    }

    /// `None` for a file directly in `src/`.
    pub fn folder(&self) -> Option<&str> {
        Some(self.file.strip_prefix("src/")?.split_once('/')?.0)
    }

    /// The first name of each imported path, as it is written. A re-export does not hide a folder.
    pub fn other_folders_imported(&self) -> Vec<String> {
        let firsts = self.imports().into_iter().filter_map(|path| path.into_iter().next());
        firsts.filter(|first| Some(first.as_str()) != self.folder()).collect()
    }

    pub fn names_and_literals(&self) -> impl Iterator<Item = String> {
        let tokens = self.levels.iter().flatten();
        tokens.filter(|token| !matches!(token, Group(_) | Punct(_))).map(TokenTree::to_string)
    }

    fn children(&self) -> Vec<ItemPath> {
        let lines = self.levels[0].windows(3).filter(|line| is(&line[0], "mod") && is(&line[2], ";"));
        lines.map(|line| self.absolute(vec![line[1].to_string()])).collect()
    }

    /// Every path that starts with `crate` or `super`, in a `use` or anywhere else.
    fn imports(&self) -> Vec<ItemPath> {
        let mut paths = Vec::new();
        for tokens in &self.levels {
            for (at, token) in tokens.iter().enumerate() {
                let is_inside_a_path = at >= 2 && is(&tokens[at - 2], ":") && is(&tokens[at - 1], ":");
                if (is(token, "crate") || is(token, "super")) && !is_inside_a_path {
                    paths.extend(leading_paths(&tokens[at..]));
                }
            }
        }
        // A lone `crate` or `super` is a visibility, as in `pub(super)`.
        paths.into_iter().filter(|path| path.len() > 1).map(|path| self.absolute(path)).collect()
    }

    fn re_exports(&self) -> Vec<ItemPath> {
        let tokens = &self.levels[0];
        let mut paths = Vec::new();
        for at in (0..tokens.len()).filter(|&at| is(&tokens[at], "pub")) {
            if let [Group(_), keyword, rest @ ..] | [keyword, rest @ ..] = &tokens[at + 1..]
                && is(keyword, "use")
            {
                paths.extend(leading_paths(rest));
            }
        }
        paths.into_iter().map(|path| self.absolute(path)).collect()
    }

    fn absolute(&self, written: Vec<String>) -> ItemPath {
        let mut path = self.path.clone();
        for name in written {
            match name.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                _ => path.push(name),
            }
        }
        path
    }
}

/// The paths that `tokens` begin with: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn leading_paths(tokens: &[TokenTree]) -> Vec<Vec<String>> {
    match tokens {
        [Ident(name), one, two, rest @ ..] if is(one, ":") && is(two, ":") => {
            leading_paths(rest).into_iter().map(|tail| [vec![name.to_string()], tail].concat()).collect()
        }
        [Group(members), ..] => {
            Vec::from_iter(members.stream()).split(|token| is(token, ",")).flat_map(leading_paths).collect()
        }
        [last, ..] => vec![vec![last.to_string()]],
        [] => Vec::new(),
    }
}

/// Leaves out doc comments, which are attributes here, and every item under `#[cfg(test)]`.
fn levels(stream: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut outer, mut inner) = (Vec::new(), Vec::new());
    let mut tokens = stream.into_iter();
    while let Some(token) = tokens.next() {
        if let Group(group) = &token {
            let start: Vec<_> = group.stream().into_iter().take(2).collect();
            match &start[..] {
                [name, equals] if is(name, "doc") && is(equals, "=") => {}
                [name, Group(condition)] if is(name, "cfg") && condition.stream().to_string() == "test" => {
                    tokens.find(ends_an_item);
                }
                _ => inner.extend(levels(group.stream())),
            }
        }
        outer.push(token);
    }
    inner.insert(0, outer);
    inner
}

fn ends_an_item(token: &TokenTree) -> bool {
    is(token, ";") || matches!(token, Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        Ident(name) => name == text,
        Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}
