//! Formats a diff as a pull request comment, within GitHub's size limit.

use itertools::Itertools;

use crate::text::plural;

/// The most bytes in a comment. GitHub refuses more than 65,536 characters; the rest is room for the note on
/// what was left out, and for text that a workflow adds.
const LONGEST_COMMENT: usize = 60_000;
/// The most characters in a line. This limit applies only in a comment that has to be cut.
const LONGEST_LINE: usize = 300;
/// The fewest bytes that a section gets while there is room. Sections share the room evenly, but not in parts
/// so small that they would show nothing.
const SMALLEST_SHARE: usize = 2_000;

/// One part of a diff, under its own heading.
pub struct Section {
    pub heading: String,
    /// The lines of a unified diff.
    pub lines: Vec<String>,
}

/// Formats a Markdown table. Its first `names` columns hold users' text, which is escaped. Only the first
/// rows are shown, and a note counts the others.
pub fn table(header: &[&str], names: usize, rows: &[Vec<String>]) -> String {
    const MOST_ROWS: usize = 40;
    const LONGEST_NAME: usize = 30;
    let text = |name: &String| {
        let entity = |c: char| {
            if c.is_alphanumeric() || c == ' ' { c.to_string() } else { format!("&#{};", u32::from(c)) }
        };
        format!(
            "<code>{}</code>",
            console::truncate_str(name, LONGEST_NAME, "…")
                .chars()
                .take(LONGEST_NAME)
                .map(entity)
                .collect::<String>()
        )
    };
    let mut table = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
    for row in rows.iter().take(MOST_ROWS) {
        let mut cells = row[..names].iter().map(text).chain(row[names..].iter().cloned());
        table += &format!("| {} |\n", cells.join(" | "));
    }
    if rows.len() > MOST_ROWS {
        table += &format!("\nLeft out: {}, which change less.\n", plural(rows.len() - MOST_ROWS, "row"));
    }
    table
}

/// Returns `opening` followed by all the sections, if they fit. Otherwise it has the start of as many
/// sections as fit, and a note on what is missing. `opening` is never cut, so it must leave room.
pub fn comment(opening: &str, sections: &[Section]) -> String {
    let whole = sections.iter().map(|section| block(&section.heading, &section.lines)).join("\n");
    if opening.len() + whole.len() <= LONGEST_COMMENT {
        return format!("{opening}{whole}");
    }
    let mut comment = opening.to_owned();
    let (mut missing_lines, mut missing_sections) = (0, 0);
    for (index, section) in sections.iter().enumerate() {
        let room = LONGEST_COMMENT.saturating_sub(comment.len());
        let share = (room / (sections.len() - index)).max(SMALLEST_SHARE).min(room);
        match start_of(section, share) {
            Some((text, lines)) => {
                comment += &text;
                missing_lines += section.lines.len() - lines;
            }
            None => {
                missing_lines += section.lines.len();
                missing_sections += 1;
            }
        }
    }
    format!(
        "{comment}**Cut to fit a comment.** Left out: {}, {}, and the end of any line that ends in `…`. \
         `gdsrun diff` prints everything.\n",
        plural(missing_lines, "line"),
        plural(missing_sections, "whole section"),
    )
}

/// Returns as much of a section as fits in `room` bytes, and how many lines that is. Returns `None` if not
/// even one line fits.
fn start_of(section: &Section, room: usize) -> Option<(String, usize)> {
    let heading = shortened(&section.heading);
    let lines: Vec<_> = section.lines.iter().map(|line| shortened(line)).collect();
    let first = |count: usize| {
        let end = if count < lines.len() { "…\n\n" } else { "\n" };
        block(&heading, &lines[..count]) + end
    };
    let counts: Vec<_> = (1..=lines.len()).collect();
    let count = counts.partition_point(|&count| first(count).len() <= room);
    (count > 0).then(|| (first(count), count))
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    }
}

/// Formats a heading and its diff. Each is fenced by more backticks than it contains, so that no name or
/// Cypher can become markup.
fn block(heading: &str, lines: &[String]) -> String {
    let fence = |text: &str, least: usize| {
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        "`".repeat(least.max(longest_run + 1))
    };
    let body = lines.join("\n");
    let (inline, block) = (fence(heading, 1), fence(&body, 3));
    format!("#### {inline} {heading} {inline}\n\n{block}diff\n{body}\n{block}\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn section(heading: &str, line: &str, lines: usize) -> Section {
        Section { heading: heading.into(), lines: vec![format!("+{line}"); lines] }
    }

    proptest! {
        #![proptest_config(crate::seeded(30))]

        #[test]
        fn a_comment_fits_closes_its_fences_and_counts_what_is_missing(
            shapes in prop::collection::vec(("[a`東]", 1..500usize, 1..60usize), 1..60),
        ) {
            let sections: Vec<_> = shapes.iter().map(|(letter, width, lines)| {
                section(&letter.repeat(*width), &letter.repeat(*width), *lines)
            }).collect();
            let comment = comment("", &sections);
            prop_assert!(comment.len() <= 65_536);

            let fences: Vec<_> = comment.lines().filter(|line| line.starts_with("```")).collect();
            for pair in fences.chunks(2) {
                prop_assert_eq!(pair[0].strip_suffix("diff"), pair.get(1).copied());
            }

            let all: usize = sections.iter().map(|section| section.lines.len()).sum();
            let missing = all - comment.lines().filter(|line| line.starts_with('+')).count();
            let note = format!("Left out: {},", plural(missing, "line"));
            prop_assert!(missing == 0 || comment.contains(&note));
        }
    }

    #[test]
    fn a_long_section_does_not_hide_the_next() {
        let comment = comment("", &[section("long", "x", 50_000), section("short", "y", 1)]);
        assert!(comment.contains("` short `\n\n```diff\n+y\n```\n") && comment.contains("0 whole sections"));
    }
}
