//! Finds the known name that a new one may be a misspelling of. `text::nearest` only adds a hint to an error,
//! whereas this decides whether to complain at all, so it asks for a much closer likeness.

/// How a name differs from a known one. Each variant holds the known name.
#[derive(Debug, PartialEq, Eq)]
pub enum Misspelling<'a> {
    /// The names differ only in letter case, or in spaces around them.
    Case(&'a str),
    /// The names differ by a letter or two.
    Typo(&'a str),
}

impl<'a> Misspelling<'a> {
    /// Returns `None` if no known name is close to `name`, or if `name` is itself among `known`.
    pub fn find(name: &str, known: impl IntoIterator<Item = &'a String>) -> Option<Self> {
        let known: Vec<_> = known.into_iter().map(String::as_str).collect();
        if known.contains(&name) {
            return None;
        }
        let folded = |name: &str| name.trim().to_lowercase();
        let name = folded(name);
        let by_case = known.iter().find(|other| folded(other) == name).map(|other| Misspelling::Case(other));
        by_case.or_else(|| {
            known.iter().find(|other| is_typo(&name, &folded(other))).map(|other| Misspelling::Typo(other))
        })
    }

    /// The known name that was probably meant.
    pub fn meant(&self) -> &'a str {
        let (Misspelling::Case(name) | Misspelling::Typo(name)) = self;
        name
    }
}

/// Whether two names are close enough for one to be a typo. Numbered names, such as `store1` and `store2`,
/// are alike on purpose, and so are very short ones.
fn is_typo(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let most_edits = match one.chars().count().max(other.chars().count()) {
        0..4 => 0,
        4..8 => 1,
        _ => 2,
    };
    // `Deliveries` for `Delivery` takes three edits.
    let singular = |name: &str| name.strip_suffix("ies").map_or(name.to_owned(), |stem| format!("{stem}y"));
    letters(one) != letters(other) && strsim::osa_distance(&singular(one), &singular(other)) <= most_edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misspellings_are_told_from_names_that_differ_on_purpose() {
        let known = ["Delivery", "acme", "north", "store1", "eu"].map(String::from);
        for (name, misspelling) in [
            ("delivery", Some(Misspelling::Case("Delivery"))),
            ("acme ", Some(Misspelling::Case("acme"))),
            ("Deliveries", Some(Misspelling::Typo("Delivery"))),
            ("amce", Some(Misspelling::Typo("acme"))),
            ("acme", None),
            ("south", None),
            ("store2", None),
            ("us", None),
        ] {
            assert_eq!(Misspelling::find(name, &known), misspelling, "{name}");
        }
    }
}
