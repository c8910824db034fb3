//! Finds the fields that a statement reads from a parameter. Cypher takes a missing one for null, and raises no error.

use super::lexer::{Token, TokenKind};

/// The words after which a value is given a name whole, and not as a part of an expression.
const BEFORE_AN_ITEM: [&str; 5] = ["WITH", "DISTINCT", ",", "RETURN", "UNWIND"];

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Map,
    ListOfMaps,
}

/// Lists the `x` of each `map.x`, `map['x']` and `map {.x}`, with its token. It follows the parameter through the
/// variables that are bound to it, to a part of it, or to its items.
pub fn fields<'a>(code: &'a [Token<'a>], parameter: &str, holds: Holds) -> Vec<(String, &'a Token<'a>)> {
    let is = |at: usize, text: &str| code.get(at).is_some_and(|token| token.is(text));
    let mut variables: Vec<(String, Holds)> = Vec::new();
    let mut fields = Vec::new();
    for (at, token) in code.iter().enumerate() {
        let name = token.name();
        let is_variable =
            matches!(token.kind, TokenKind::Word | TokenKind::Quoted) && (at == 0 || !is(at - 1, "."));
        let known =
            variables.iter().rfind(|(known, _)| is_variable && *known == name).map(|&(_, holds)| holds);
        let is_the_parameter = token.kind == TokenKind::Parameter && name == parameter;
        let Some(holds) = known.or(is_the_parameter.then_some(holds)) else { continue };
        let (start, end, holds) = widen(code, at, holds);
        let before = |back: usize, text: &str| start >= back && is(start - back, text);

        if holds == Holds::ListOfMaps && before(1, "IN") && start >= 2 {
            variables.push((code[start - 2].name(), Holds::Map));
            // A comprehension without `|` gives some of the same maps.
            let close = closing(code, start.saturating_sub(3));
            if before(3, "[") && is(close + 1, "AS") && !code[start..close].iter().any(|token| token.is("|"))
            {
                variables.extend(code.get(close + 2).map(|alias| (alias.name(), holds)));
            }
        } else if is(end, "AS") && BEFORE_AN_ITEM.iter().any(|word| before(1, word)) {
            let holds = if before(1, "UNWIND") { Holds::Map } else { holds };
            variables.extend(code.get(end + 1).map(|alias| (alias.name(), holds)));
        } else if holds == Holds::Map {
            fields.extend(read_at(code, end));
        }
    }
    fields
}

/// Extends the value at a place over what picks one map from a list, or gathers maps into one. Returns its first place,
/// the place after it, and what it holds.
fn widen(code: &[Token], at: usize, mut holds: Holds) -> (usize, usize, Holds) {
    let (mut start, mut end) = (at, at + 1);
    loop {
        let is_call = |name: &str| {
            start >= 2
                && code[start - 2].is(name)
                && code[start - 1].is("(")
                && code.get(end).is_some_and(|next| next.is(")"))
        };
        match holds {
            Holds::ListOfMaps if code.get(end).is_some_and(|next| next.is("[")) => {
                let close = closing(code, end);
                let is_a_slice = code[end..close].windows(2).any(|two| two[0].is(".") && two[1].is("."));
                (end, holds) = (close + 1, if is_a_slice { holds } else { Holds::Map });
            }
            Holds::ListOfMaps if is_call("head") || is_call("last") => {
                (start, end, holds) = (start - 2, end + 1, Holds::Map)
            }
            Holds::Map if is_call("collect") => (start, end, holds) = (start - 2, end + 1, Holds::ListOfMaps),
            _ => return (start, end, holds),
        }
    }
}

/// The place of the bracket that closes the one at `open`, or the end.
fn closing(code: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += token.nesting();
        depth <= 0 && token.nesting() < 0
    };
    code[open..].iter().position(closes).map_or(code.len(), |length| open + length)
}

/// The fields that are read from a map which ends before this place.
fn read_at<'a>(code: &'a [Token<'a>], at: usize) -> Vec<(String, &'a Token<'a>)> {
    match code.get(at..).unwrap_or_default() {
        [dot, field, ..] if dot.is(".") => vec![(field.name(), field)],
        [open, field, close, ..] if open.is("[") && field.kind == TokenKind::String && close.is("]") => {
            vec![(field.text.trim_matches(['\'', '"']).to_owned(), field)]
        }
        [open, ..] if open.is("{") => {
            let is_field = |three: &&[Token]| {
                (three[0].is("{") || three[0].is(",")) && three[1].is(".") && !three[2].is("*")
            };
            code[at..closing(code, at)]
                .windows(3)
                .filter(is_field)
                .map(|three| (three[2].name(), &three[2]))
                .collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cypher::code;

    fn read(text: &str) -> String {
        let code = code(text);
        let all = [("rows", Holds::ListOfMaps), ("figures", Holds::Map)]
            .map(|(name, holds)| fields(&code, name, holds));
        itertools::join(all.iter().flatten().map(|(name, _)| name), " ")
    }

    #[test]
    fn a_parameter_is_followed_through_its_variables() {
        for (text, expected) in [
            (
                "UNWIND $rows AS r MATCH (d) WHERE id(d) = r.node SET d.r = r['score'], d.x = d.r.y",
                "node score",
            ),
            ("FOREACH (each IN $rows | CREATE (:N {a: each.`a`})) // each.b", "a"),
            ("UNWIND $other AS row RETURN row.a, size($rows)", ""),
            (
                "WITH $figures AS f WITH f AS g, 1 + f.a AS h WHERE g.b > $figures.c RETURN g {.d, e: h.x, .*}",
                "a b c d",
            ),
            (
                "WITH [r IN $rows WHERE r.a > 0] AS bad UNWIND bad[..5] AS one RETURN one.b, head(bad).c, $rows[0].d",
                "a b c d",
            ),
            ("UNWIND $rows AS r WITH r.a AS a, collect(r) AS all RETURN [x IN all | x.b], a.year", "a b"),
            ("WITH [r IN $rows | r.a] AS values UNWIND values AS v RETURN v.year", "a"),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn only_names_in_the_text_are_found(text in r"(\$rows |\$figures |IN |AS |WITH |head|a |[(),.{}\[\]]){0,12}") {
            prop_assert!(read(&text).split(' ').all(|name| text.contains(name)));
        }
    }
}
