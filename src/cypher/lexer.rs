//! Just enough of Cypher's lexical rules to quote names, and to tell code from comments and strings.

use std::ops::Range;

/// Writes a label, relationship type or property name as Cypher, in backticks unless it is a plain word.
pub fn name(name: &str) -> String {
    const AMBIGUOUS: [&str; 16] = [
        "and", "case", "distinct", "false", "in", "inf", "infinity", "is", "nan", "not", "null", "or",
        "then", "true", "where", "xor",
    ];
    let word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if word && !AMBIGUOUS.contains(&name.to_ascii_lowercase().as_str()) {
        return name.to_owned();
    }
    let mut quoted = String::from('`');
    for c in name.chars() {
        match c {
            '`' => quoted.push_str("``"),
            // Neo4j expands `\u0060` to a backtick before it parses, even inside backticks.
            '\\' => quoted.push_str("\\u005C"),
            c if c.is_control() => quoted.push_str(&format!("\\u{:04X}", c as u32)),
            c => quoted.push(c),
        }
    }
    quoted + "`"
}

/// Writes `text` as a Cypher string literal that fits on one line.
pub fn string(text: &str) -> String {
    let mut quoted = String::from('\'');
    for c in text.chars() {
        match c {
            '\'' => quoted.push_str("\\'"),
            '\\' => quoted.push_str("\\\\"),
            c if c.is_control() => quoted.push_str(&format!("\\u{:04X}", c as u32)),
            c => quoted.push(c),
        }
    }
    quoted + "'"
}

/// What sort of token a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, a plain name or a number.
    Word,
    /// A name in backticks.
    Quoted,
    Parameter,
    String,
    Comment,
    Symbol,
}

/// One token of a statement, with its text and its range of bytes in the statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Range<usize>,
}

impl Token<'_> {
    /// Whether this is the given keyword or symbol, in any letter case.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Symbol) && self.text.eq_ignore_ascii_case(text)
    }

    /// The name of a word, quoted name or parameter, without `$` and backticks.
    pub fn name(&self) -> String {
        let bare = self.text.strip_prefix('$').unwrap_or(self.text);
        match bare.strip_prefix('`') {
            Some(inner) => inner.strip_suffix('`').unwrap_or(inner).replace("``", "`"),
            None => bare.to_owned(),
        }
    }

    /// Returns 1 for an opening bracket, -1 for a closing one, and 0 for any other token.
    pub fn nesting(&self) -> i32 {
        match (self.kind, self.text) {
            (TokenKind::Symbol, "(" | "[" | "{") => 1,
            (TokenKind::Symbol, ")" | "]" | "}") => -1,
            _ => 0,
        }
    }
}

/// Splits `text` into tokens, comments included. An unclosed string or comment runs to the end of the text.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let word = |rest: &str| rest.find(|c| !in_word(c)).unwrap_or(rest.len());
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, length) = match first {
            c if c.is_whitespace() => {
                at += c.len_utf8();
                continue;
            }
            '/' if rest.starts_with("//") => {
                (TokenKind::Comment, rest.find(['\n', '\r']).unwrap_or(rest.len()))
            }
            '/' if rest.starts_with("/*") => {
                (TokenKind::Comment, rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
            }
            '\'' | '"' => (TokenKind::String, quoted_length(rest)),
            '`' => (TokenKind::Quoted, quoted_length(rest)),
            '$' if rest[1..].starts_with('`') => (TokenKind::Parameter, 1 + quoted_length(&rest[1..])),
            '$' if rest[1..].starts_with(in_word) => (TokenKind::Parameter, 1 + word(&rest[1..])),
            c if in_word(c) => (TokenKind::Word, word(rest)),
            c => (TokenKind::Symbol, c.len_utf8()),
        };
        tokens.push(Token { kind, text: &rest[..length], span: at..at + length });
        at += length;
    }
    tokens
}

/// Splits `text` into tokens, and leaves out the comments.
pub fn code(text: &str) -> Vec<Token<'_>> {
    tokens(text).into_iter().filter(|token| token.kind != TokenKind::Comment).collect()
}

/// Returns the length in bytes, quotes included, of the string or quoted name that `text` starts with.
fn quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let (quote, mut at) = (bytes[0], 1);
    while let Some(&byte) = bytes.get(at) {
        let escaped =
            if quote == b'`' { byte == quote && bytes.get(at + 1) == Some(&quote) } else { byte == b'\\' };
        if !escaped && byte == quote {
            return at + 1;
        }
        at += if escaped { 2 } else { 1 };
    }
    text.len()
}

/// Returns the names of the columns in the statement's last `RETURN`, or in the `YIELD` that ends it. Returns
/// `None` if they include `*`, since the names are then unknown.
pub fn columns(code: &[Token]) -> Option<Vec<String>> {
    let mut depth = 0;
    let mut outer: Vec<&Token> = Vec::new();
    for token in code {
        if depth == 0 {
            outer.push(token);
        }
        depth += token.nesting();
    }
    let keyword = |at: usize, words: &[&str]| {
        words.iter().any(|word| outer[at].is(word))
            && (at == 0 || ![".", ":", ",", "AS"].iter().any(|before| outer[at - 1].is(before)))
    };
    let last = |word| (0..outer.len()).rfind(|&at| keyword(at, &[word]));
    let Some(start) = last("RETURN").or_else(|| last("YIELD")) else { return Some(Vec::new()) };
    let end =
        (start + 2..outer.len()).find(|&at| keyword(at, &["ORDER", "SKIP", "OFFSET", "LIMIT", "WHERE"]));
    let start = start + 1 + usize::from(outer.get(start + 1).is_some_and(|token| token.is("DISTINCT")));
    let mut columns = Vec::new();
    for item in outer.get(start..end.unwrap_or(outer.len())).unwrap_or_default().split(|token| token.is(","))
    {
        match item {
            [only] if only.is("*") => return None,
            [only] => columns.push(only.name()),
            [.., before, alias] if before.is("AS") => columns.push(alias.name()),
            _ => {}
        }
    }
    Some(columns)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn comments_and_strings_hide_parameters() {
        let text = "RETURN $a, '$b\\'$c', \"$d\" // $e\n/* $f */ `$g``$h`, $`i j`, n:$(x)";
        let found: Vec<_> =
            code(text).iter().filter(|token| token.kind == TokenKind::Parameter).map(Token::name).collect();
        assert_eq!(found, ["a", "i j"]);
    }

    #[test]
    fn finds_the_returned_columns() {
        let of = |text| columns(&code(text)).map(|names| names.join(" "));
        assert_eq!(of("MATCH (n) CALL { RETURN 1 AS x } RETURN DISTINCT n.limit AS a, f(x, y) AS `b`, c, n.d ORDER BY c, e").unwrap(), "a b c");
        assert_eq!(of("CALL p({a: 1}) YIELD x, y AS z").unwrap(), "x z");
        assert_eq!(of("MATCH (n) SET n.return = 1").unwrap(), "");
        assert_eq!(of("WITH 1 AS a RETURN *"), None);
    }

    proptest! {
        #![proptest_config(crate::fuzzed(256))]

        #[test]
        fn any_text_is_one_name_and_one_string(text in "[a`'\"\\\\u0-9 /*\n;é東]{1,12}") {
            let statement = format!("{} {}", name(&text), string(&text));
            let kinds: Vec<_> = tokens(&statement).iter().map(|token| token.kind).collect();
            prop_assert!(matches!(kinds[..], [TokenKind::Word | TokenKind::Quoted, TokenKind::String]), "{statement}");
        }

        #[test]
        fn tokens_cover_all_but_white_space(text in "([a`'\"\\\\$ /*\n;(),é東]|RETURN|DISTINCT|LIMIT| AS ){0,24}") {
            let squeeze = |text: String| text.replace(char::is_whitespace, "");
            prop_assert_eq!(squeeze(tokens(&text).iter().map(|token| token.text).collect()), squeeze(text.clone()));
            prop_assert!(columns(&code(&text)).is_none_or(|names| names.len() <= text.len()));
        }
    }
}
