//! Finds the calls of GDS procedures and functions in a statement.

use std::ops::Range;

use super::lexer::{Token, TokenKind};

/// One call of a procedure or function whose name starts with `gds`.
pub struct Call<'a> {
    /// The full name, such as `gds.knn.mutate`.
    pub name: String,
    /// The tokens of each argument.
    pub arguments: Vec<&'a [Token<'a>]>,
    /// Whether the name follows `CALL`. If it does not, it names a function.
    pub is_procedure: bool,
    /// The bytes of the name in the statement.
    pub span: Range<usize>,
}

/// Finds every GDS call in `code`, which must hold no comment tokens.
pub fn gds_calls<'a>(code: &'a [Token<'a>]) -> Vec<Call<'a>> {
    let is_name = |token: &Token| matches!(token.kind, TokenKind::Word | TokenKind::Quoted);
    let starts = (0..code.len()).filter(|&at| {
        is_name(&code[at])
            && code[at].name().eq_ignore_ascii_case("gds")
            && (at == 0 || !code[at - 1].is("."))
    });
    let call = |start: usize| {
        let mut name = String::from("gds");
        let mut rest = &code[start + 1..];
        while let [dot, part, after @ ..] = rest
            && dot.is(".")
            && is_name(part)
        {
            name = format!("{name}.{}", part.name());
            rest = after;
        }
        let is_procedure = start > 0 && code[start - 1].is("CALL");
        Some(Call {
            name,
            arguments: items(rest, "(")?,
            is_procedure,
            span: span(&code[start..code.len() - rest.len()]),
        })
    };
    starts.filter_map(call).collect()
}

/// Splits the contents of a bracket at its top-level commas. Returns `None` unless `tokens` begins with the
/// bracket `open`, and that bracket is closed.
fn items<'a>(tokens: &'a [Token<'a>], open: &str) -> Option<Vec<&'a [Token<'a>]>> {
    if !tokens.first()?.is(open) {
        return None;
    }
    let mut items = Vec::new();
    let mut start = 1;
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        if depth == 0 || depth == 1 && token.is(",") {
            if at > start {
                items.push(&tokens[start..at]);
            }
            start = at + 1;
        }
        if depth == 0 {
            return Some(items);
        }
    }
    None
}

/// Returns the range of bytes from the first of the tokens to the last.
pub fn span(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

impl<'a> Call<'a> {
    fn last_word(&self) -> String {
        self.name.rsplit('.').next().unwrap_or_default().to_lowercase()
    }

    /// Whether the call adds a graph to the catalog. Its first argument is then the graph's name.
    pub fn creates_graph(&self) -> bool {
        let name = self.name.to_lowercase().replace("gds.alpha.", "gds.").replace("gds.beta.", "gds.");
        let creates = |kind| name.strip_prefix("gds.graph.").is_some_and(|rest| rest.starts_with(kind));
        ["project", "filter", "sample", "generate"].into_iter().any(creates) && self.last_word() != "estimate"
    }

    /// Whether the call makes a graph from the database or from rows, and not from another graph.
    pub fn projects(&self) -> bool {
        let name = self.name.to_lowercase();
        self.creates_graph() && name.contains("project") && !name.ends_with("subgraph")
    }

    pub fn drops_graph(&self) -> bool {
        self.name.eq_ignore_ascii_case("gds.graph.drop")
    }

    /// The kind of model that the call trains, in lower case, such as `graphsage`.
    pub fn trains(&self) -> Option<String> {
        let name = self.name.to_lowercase();
        Some(name.strip_suffix(".train")?.rsplit('.').next()?.to_owned())
    }

    /// Whether the call makes a pipeline or adds to one. Its first argument is then the pipeline's name.
    pub fn builds_pipeline(&self) -> bool {
        let builds = |verb| self.last_word().starts_with(verb);
        self.name.to_lowercase().contains(".pipeline.")
            && ["create", "add", "select", "configure"].into_iter().any(builds)
    }

    /// Whether the call may change one of the server's catalogs or its files. `is_private` says whether an argument
    /// names one of the run's own graphs, pipelines or models, which it is free to change.
    pub fn changes_the_server(&self, is_private: impl Fn(&[Token]) -> bool) -> bool {
        const READING: [&str; 10] = [
            "stream",
            "stats",
            "estimate",
            "list",
            "exists",
            "version",
            "sysinfo",
            "systemmonitor",
            "userlog",
            "summary",
        ];
        let (last, name) = (self.last_word(), self.name.to_lowercase());
        let changed =
            if last == "train" { self.setting(1, "modelName") } else { self.arguments.first().copied() };
        self.is_procedure
            && !READING.iter().any(|word| last.starts_with(word))
            && (name.contains(".export")
                || ["store", "publish"].contains(&last.as_str())
                || !changed.is_some_and(is_private))
    }

    /// Whether the call runs an algorithm. Its arguments are then a graph's name and a configuration.
    pub fn is_algorithm(&self) -> bool {
        ["stream", "stats", "mutate", "write"].contains(&self.last_word().as_str())
    }

    /// Whether the call writes to the database, which GDS does in transactions of its own.
    pub fn writes_back(&self) -> bool {
        self.is_procedure && self.last_word().starts_with("write")
    }

    /// The keys and values of the second argument, if that is written as a map.
    pub fn configuration(&self) -> Vec<(&'a Token<'a>, &'a [Token<'a>])> {
        self.entries(1).unwrap_or_default()
    }

    /// The keys and values of an argument. Returns `None` unless it is written as a map.
    pub fn entries(&self, argument: usize) -> Option<Vec<(&'a Token<'a>, &'a [Token<'a>])>> {
        let entries = items(self.arguments.get(argument)?, "{")?;
        Some(entries.into_iter().filter_map(|entry| Some((entry.first()?, entry.get(2..)?))).collect())
    }

    /// The value of a key in an argument that is written as a map.
    pub fn setting(&self, argument: usize, key: &str) -> Option<&'a [Token<'a>]> {
        let is_wanted =
            |(own, value): &(&Token, &[Token])| own.name().eq_ignore_ascii_case(key) && !value.is_empty();
        self.entries(argument)?.into_iter().find(is_wanted).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cypher::code;

    #[test]
    fn calls_are_found_in_code_alone() {
        let text = "// gds.a.write('x')\nCALL gds . `knn`.mutate($graph, {a: [1, 2], b: 'gds.b()'}) RETURN n.gds.c()";
        let code = code(text);
        let [call] = &gds_calls(&code)[..] else { panic!("one call") };
        assert!(call.name == "gds.knn.mutate" && call.is_algorithm() && !call.creates_graph());
        let entries = call.configuration().into_iter().map(|(key, value)| (key.text, &text[span(value)]));
        assert_eq!(Vec::from_iter(entries), [("a", "[1, 2]"), ("b", "'gds.b()'")]);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn arguments_are_never_empty(text in r"(gds\.a\(|[(){}\[\],:.']|x| ){0,30}") {
            let code = code(&text);
            for call in gds_calls(&code) {
                prop_assert!(call.arguments.iter().all(|argument| !argument.is_empty()));
                prop_assert!(call.configuration().len() <= code.len());
            }
        }
    }
}
