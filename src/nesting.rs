//! Refuses TOML and Jinja that nest too deeply. Their parsers recurse, so they would overflow the stack before
//! they could report anything. The checks here read only the flat stream of tokens.

use std::collections::HashSet;

use minijinja::machinery::{Span, Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use toml_parser::lexer::TokenKind;

use crate::error::{Error, Result};
use crate::text;

/// The most levels that TOML may nest. Each bracket is a level, and so is each dot in a key.
const DEEPEST_TOML: usize = 64;
/// A tag's length is limited because each link of a chain such as `a + b + c` or `a.b | c` is a level of the
/// syntax tree.
const MOST_TOKENS_IN_A_TAG: usize = 5_000;
/// The number of `elif` is limited because each is parsed as an `if` inside the one before it.
const MOST_ELIFS: usize = 1_000;

/// A bracket in TOML that has not been closed yet.
struct OpenBracket {
    closer: TokenKind,
    /// The depth of nesting just inside the bracket.
    depth: usize,
}

/// Refuses TOML that nests too deeply. `file` is the name that the error gives the source.
pub fn check_toml(file: &str, source: &str) -> Result<()> {
    let mut open: Vec<OpenBracket> = Vec::new();
    // Dots count only once they turn out to belong to a key, since floats have them too.
    let (mut key_depth, mut dots) = (0, 0);
    for token in toml_parser::Source::new(source).lex() {
        let depth = open.last().map_or(0, |bracket| bracket.depth) + key_depth;
        match token.kind() {
            TokenKind::Dot => dots += 1,
            TokenKind::Equals => key_depth += std::mem::take(&mut dots),
            TokenKind::LeftSquareBracket => {
                open.push(OpenBracket { closer: TokenKind::RightSquareBracket, depth: depth + 1 });
                key_depth = 0;
            }
            TokenKind::LeftCurlyBracket => {
                open.push(OpenBracket { closer: TokenKind::RightCurlyBracket, depth: depth + 1 });
                key_depth = 0;
            }
            TokenKind::Comma => (key_depth, dots) = (0, 0),
            TokenKind::Newline if open.is_empty() => (key_depth, dots) = (0, 0),
            // The key of a [table] has no `=` after it. A single dot is more likely a float's.
            TokenKind::RightSquareBracket if dots > 1 => {
                key_depth += std::mem::take(&mut dots);
            }
            _ => {}
        }
        if open.last().map_or(0, |bracket| bracket.depth) + key_depth > DEEPEST_TOML {
            return Err(Error::usage(format!("this nests deeper than the limit of {DEEPEST_TOML} levels"))
                .hint("flatten it; each bracket is a level, and so is each dot in a key")
                .at(file, source, token.span().start()..token.span().end()));
        }
        if open.last().is_some_and(|bracket| bracket.closer == token.kind()) {
            open.pop();
            (key_depth, dots) = (0, 0);
        }
    }
    Ok(())
}

/// Refuses a template with too long a chain, or with a namespace that could hold itself. Jinja's parser
/// limits the nesting of brackets and blocks by itself. It also reports syntax errors, so this check simply
/// stops at one.
pub fn check_jinja(file: &str, source: &str) -> Result<()> {
    let tokens: Vec<_> = tokenize(source, false, SyntaxConfig::default()).map_while(Result::ok).collect();
    if let Some(span) = stored_namespace(&tokens) {
        return Err(Error::usage(
            "a namespace cannot be stored in a namespace, since it could then hold itself",
        )
        .hint("store its attributes one by one")
        .at(file, source, span.start_offset as usize..span.end_offset as usize));
    }
    let (mut tokens_in_tag, mut elifs) = (0, 0);
    for (token, span) in tokens {
        match token {
            Token::VariableStart | Token::BlockStart => tokens_in_tag = 0,
            Token::VariableEnd | Token::BlockEnd | Token::TemplateData(_) => {}
            Token::Ident("elif") if tokens_in_tag == 0 => elifs += 1,
            _ => tokens_in_tag += 1,
        }
        let problem = if tokens_in_tag > MOST_TOKENS_IN_A_TAG {
            format!(
                "this tag is longer than the limit of {} words and signs",
                text::count(MOST_TOKENS_IN_A_TAG)
            )
        } else if elifs > MOST_ELIFS {
            format!("the file has more than the limit of {} `elif`", text::count(MOST_ELIFS))
        } else {
            continue;
        };
        return Err(Error::usage(problem)
            .hint("put long lists and tables of cases in `params`, and read them in Cypher as $parameters")
            .at(file, source, span.start_offset as usize..span.end_offset as usize));
    }
    Ok(())
}

/// Finds the second `ns` in `{% set ns.x = [ns] %}`. Assigning to a namespace is Jinja's only way to build a value
/// that nests without end.
fn stored_namespace(tokens: &[(Token, Span)]) -> Option<Span> {
    let tags = tokens.split_inclusive(|(token, _)| matches!(token, Token::BlockStart | Token::BlockEnd));
    let assignments: Vec<_> = tags
        .filter_map(|tag| match tag {
            [(Token::Ident("set"), _), (Token::Ident(name), _), rest @ ..]
                if matches!(rest, [(Token::Dot, _), ..]) =>
            {
                Some((*name, rest))
            }
            _ => None,
        })
        .collect();
    let namespaces: HashSet<&str> = assignments.iter().map(|(name, _)| *name).collect();
    assignments.iter().flat_map(|(_, rest)| rest.windows(3)).find_map(|window| match window {
        [(Token::Dot, _), ..] | [.., (Token::Dot | Token::BracketOpen, _)] => None,
        [_, (Token::Ident(name), span), _] if namespaces.contains(name) => Some(*span),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        /// Each step wraps the value in a list, or in a table with a dotted key, beside things that only look deep.
        #[test]
        fn toml_is_refused_exactly_when_it_is_too_deep(steps in prop::collection::vec(0..6usize, 10..40)) {
            let (mut value, mut depth) = ("1.5".to_owned(), 0);
            for parts in steps {
                value = match parts {
                    0 => format!("[0.5, '[[a.b', # [[{{\n {value}]"),
                    _ => format!("{{'x.y' = 2.5, {} = {value}}}", vec!["a"; parts].join(".")),
                };
                depth += parts.max(1);
            }
            let source = format!("[t.u.v]\nw.x = [[1]]\ny = {value}\n");
            prop_assert!(source.parse::<toml::Table>().is_ok());
            prop_assert_eq!(check_toml("f", &source).is_err(), depth > DEEPEST_TOML);
        }
    }

    #[test]
    fn only_what_jinja_parses_counts_towards_a_chain() {
        let chain = " + 1".repeat(MOST_TOKENS_IN_A_TAG);
        let harmless =
            format!("{chain} {{# {chain} #}} {{{{ '{chain}' }}}} {{% raw %}}{{{{ {chain} }}}}{{% endraw %}}");
        assert_eq!(check_jinja("f", &harmless), Ok(()));
        assert!(check_jinja("f", &format!("{{{{ '}}}}' {chain} }}}}")).is_err());
    }
}
