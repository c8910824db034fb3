//! Reads one angle, such as `52.5`, `52,5`, `52.5°N` or `N 52°30'00"`.

use crate::error::{Error, Result};
use crate::text::shown;

const UNITS: [char; 9] = ['°', 'º', '\'', '"', '′', '″', '’', '”', ' '];

pub fn latitude(cell: &str) -> Result<f64> {
    angle(cell, 'N', 'S').ok_or_else(|| unreadable("latitude", cell))
}

pub fn longitude(cell: &str) -> Result<f64> {
    angle(cell, 'E', 'W').ok_or_else(|| unreadable("longitude", cell))
}

fn unreadable(name: &str, cell: &str) -> Error {
    let problem =
        if cell.is_empty() { "is empty".into() } else { format!("{} is not a number", shown(cell)) };
    Error::usage(format!("the {name} {problem}"))
        .hint("write decimal degrees, or leave both cells empty for a row without a position")
}

/// Reads an angle as decimal degrees. `positive` and `negative` are the letters of the two hemispheres.
fn angle(cell: &str, positive: char, negative: char) -> Option<f64> {
    if let Some(number) = decimal(cell) {
        return Some(number);
    }
    let without = |letter: char| cell.strip_suffix(letter).or(cell.strip_prefix(letter));
    let (sign, unsigned) = match (without(positive), without(negative)) {
        (Some(rest), _) => (1.0, rest),
        (_, Some(rest)) => (-1.0, rest),
        // Without a letter, only the degree sign tells an angle from several numbers.
        _ if !cell.contains(['°', 'º']) => return None,
        _ => cell.strip_prefix(['-', '\u{2212}']).map_or((1.0, cell), |rest| (-1.0, rest)),
    };
    let parts = unsigned.split(UNITS).filter(|part| !part.is_empty());
    let parts: Vec<f64> =
        parts.map(|part| decimal(part).filter(|number| *number >= 0.0)).collect::<Option<_>>()?;
    let degrees = match parts[..] {
        [degrees] => degrees,
        [degrees, minutes] if minutes < 60.0 => degrees + minutes / 60.0,
        [degrees, minutes, seconds] if minutes < 60.0 && seconds <= 60.0 => {
            degrees + (minutes + seconds / 60.0) / 60.0
        }
        _ => return None,
    };
    Some(sign * degrees)
}

/// Reads a decimal number. Degrees have no thousands, so a comma can only be the decimal mark.
pub fn decimal(cell: &str) -> Option<f64> {
    let number = cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse::<f64>());
    number.ok().filter(|number| number.is_finite())
}
