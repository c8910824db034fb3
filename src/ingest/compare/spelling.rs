//! Finds the known name that a new one may be a slip for. Unlike `text::nearest`, which helps after an error, this
//! decides whether to speak at all, so it asks for a much closer likeness.

#[derive(Debug, PartialEq, Eq)]
pub enum Slip<'a> {
    /// The names differ only in letter case, or in spaces around them.
    Case(&'a str),
    Typo(&'a str),
}

impl<'a> Slip<'a> {
    /// `None` also if `name` is itself among `known`.
    pub fn find(name: &str, known: impl IntoIterator<Item = &'a String>) -> Option<Self> {
        let known = Vec::from_iter(known.into_iter().map(String::as_str));
        if known.contains(&name) {
            return None;
        }
        let folded = |name: &str| name.trim().to_lowercase();
        let name = folded(name);
        let by_case = known.iter().find(|other| folded(other) == name).map(|other| Slip::Case(other));
        by_case.or_else(|| {
            known.iter().find(|other| is_typo(&name, &folded(other))).map(|other| Slip::Typo(other))
        })
    }

    pub fn meant(&self) -> &'a str {
        let (Slip::Case(name) | Slip::Typo(name)) = self;
        name
    }
}

/// Numbered names, such as `store1` and `store2`, are alike on purpose, and so are very short ones.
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
    fn slips_are_told_from_names_that_differ_on_purpose() {
        let known = ["Delivery", "acme", "north", "store1", "eu"].map(String::from);
        for (name, slip) in [
            ("delivery", Some(Slip::Case("Delivery"))),
            ("acme ", Some(Slip::Case("acme"))),
            ("Deliveries", Some(Slip::Typo("Delivery"))),
            ("amce", Some(Slip::Typo("acme"))),
            ("acme", None),
            ("south", None),
            ("store2", None),
            ("us", None),
        ] {
            assert_eq!(Slip::find(name, &known), slip, "{name}");
        }
    }
}
