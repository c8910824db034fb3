//! The headers of Neo4j's own import files, such as `zip:string` and `id:ID(Stop)`, read as the flags that
//! they mean.

use super::columns::SourceColumns;
use super::options::{Options, PointColumn, Rename, TypedColumn};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::formats::values::types::{INTEGER, Type};
use crate::ingest::label::Label;
use crate::text::shown;

/// What the part of a header after its colon says.
#[derive(Debug, PartialEq)]
enum HeaderRole {
    /// A property, with its type. That is `None` if gdsrun has no type like Neo4j's, and is then inferred
    /// from the cells.
    Property(Option<Type>),
    Id,
    Point,
    /// One end of a relationship, which `--from` or `--to` names.
    End,
    Ignored,
    /// Each row's labels or relationship type.
    LabelOrType,
}

/// Splits a header into the property's name and the role. Returns `None` for an ordinary header.
fn parse(header: &str) -> Option<(&str, HeaderRole)> {
    // An id space stands in parentheses and options in braces, and either may hold a colon.
    let plain = header.split('{').next()?;
    let plain =
        plain.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map_or(plain, |(before, _)| before);
    let (name, word) = plain.rsplit_once(':')?;
    // OpenStreetMap has tags such as `ref:id`, so that role counts only in capitals.
    if word == "id" {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let (word, list) = word.strip_suffix("[]").map_or((word.as_str(), ""), |item| (item, "-list"));
    let typed = |kind: &str| HeaderRole::Property(format!("{kind}{list}").parse().ok());
    let role = match word {
        "id" => HeaderRole::Id,
        "start_id" | "end_id" => HeaderRole::End,
        "ignore" => HeaderRole::Ignored,
        "label" | "type" if name.is_empty() => HeaderRole::LabelOrType,
        _ if name.is_empty() => return None,
        "point" if list.is_empty() => HeaderRole::Point,
        "int" | "long" | "short" | "byte" => typed("integer"),
        "float" | "double" => typed("float"),
        "string" | "char" => typed("text"),
        "duration" | "time" if !list.is_empty() => typed("text"),
        "boolean" | "localtime" | "duration" | "time" => typed(word),
        "datetime" if option(header, "timezone").is_some() => typed(word),
        "date" | "localdatetime" | "datetime" if !list.is_empty() => typed(word),
        "date" | "localdatetime" | "datetime" => HeaderRole::Property(None),
        _ => return None,
    };
    Some((name.trim(), role))
}

/// The value of an option in a header's braces, as in `{timezone:Europe/Stockholm}`.
fn option<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let pairs =
        header.split_once('{')?.1.trim_end_matches('}').split(',').filter_map(|pair| pair.split_once(':'));
    pairs
        .map(|(key, value)| (key.trim(), value.trim_matches([' ', '\'', '"'])))
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

/// Returns `options` with the names, types and points that the headers give. A flag that names the same
/// column wins.
pub async fn apply(db: &Db, options: &Options, headers: &[String]) -> Result<Options> {
    let typed: Vec<_> =
        headers.iter().enumerate().filter_map(|(column, header)| Some((column, parse(header)?))).collect();
    let mut options = options.clone();
    if typed.iter().all(|(column, _)| may_be_ordinary(&headers[*column])) {
        return Ok(options);
    }
    if let Some((column, _)) = typed.first()
        && options.ends.is_none()
        && Label::whole(db, &options.name).has(&headers[*column]).await?
    {
        let header = shown(&headers[*column]);
        tracing::warn!(
            "the stored nodes have a property called {header}, so the headers are not read as types"
        );
        return Ok(options);
    }
    for (column, (name, role)) in typed {
        let number = format!("#{}", column + 1);
        let name = if name.is_empty() { "id" } else { name };
        let columns = SourceColumns::new(headers, &[])?;
        let is_named_by = |flag: &String| {
            flag == name && role != HeaderRole::LabelOrType || columns.find("", flag).ok() == Some(column)
        };
        let given_rename = options.renames.iter_mut().find(|rename| is_named_by(&rename.column));
        let property = match (given_rename, &role) {
            (Some(rename), _) => {
                rename.column = number.clone();
                rename.property.clone()
            }
            (None, HeaderRole::End) => continue,
            (None, HeaderRole::Ignored | HeaderRole::LabelOrType) => {
                if role == HeaderRole::LabelOrType {
                    let header = shown(&headers[column]);
                    let name = shown(&options.name);
                    tracing::warn!("the column {header} is left out: every row is loaded as {name}");
                }
                options.renames.push(Rename { column: number, property: None });
                continue;
            }
            (None, _) => {
                options.renames.push(Rename { column: number.clone(), property: Some(name.into()) });
                Some(name.into())
            }
        };
        let Some(property) = property else { continue };
        let is_this = |flag: &String| is_named_by(flag) || *flag == property;
        if options.types.iter().any(|typed| is_this(&typed.column))
            || options.points.iter().flat_map(|point| &point.columns).any(is_this)
        {
            continue;
        }
        let header = &headers[column];
        // Like Neo4j, this takes a time that names no zone anywhere to be in UTC.
        let zone = match option(header, "timezone").unwrap_or("Z") {
            offset if offset == "Z" || offset.starts_with(['+', '-']) => offset.to_owned(),
            name => format!("[{name}]"),
        };
        let mut declare = |kind| {
            options.types.push(TypedColumn {
                column: number.clone(),
                kind,
                is_chosen: false,
                zone: Some(zone.clone()).filter(|_| matches!(kind, Type::Time | Type::DateTime)),
            })
        };
        match role {
            HeaderRole::Property(Some(kind)) => declare(kind),
            HeaderRole::Id => {
                let is_whole = option(header, "id-type").is_some_and(|kind| {
                    ["long", "int", "integer", "short", "byte"].contains(&&*kind.to_lowercase())
                });
                declare(if is_whole { INTEGER } else { Type::Text });
            }
            HeaderRole::Point => {
                if let Some(crs) =
                    option(header, "crs").filter(|crs| !crs.to_uppercase().starts_with("WGS-84"))
                {
                    return Err(Error::usage(format!("the header {} has the option `crs:{crs}`, and only geographic points can be loaded", shown(header)))
                        .hint(format!("pass --type '{number}=text' to store the cells as they are, or --rename '{number}=' to leave them out")));
                }
                options.renames.retain(|rename| rename.column != number);
                options.points.push(PointColumn { property, columns: vec![number], order: None });
            }
            _ => {}
        }
    }
    Ok(options)
}

/// Whether a header that parses as a typed one may as well be a plain name, as OpenStreetMap's `survey:date` is.
fn may_be_ordinary(header: &str) -> bool {
    let word = header.rsplit(':').next().unwrap_or_default();
    ["date", "time", "datetime", "duration", "point", "short", "ignore"]
        .contains(&word.to_ascii_lowercase().as_str())
        && word != "IGNORE"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_header_gives_a_name_and_a_role() {
        let typed = |kind: &str| HeaderRole::Property(kind.parse().ok());
        assert_eq!(parse("id:ID(Stop){id-type:long}"), Some(("id", HeaderRole::Id)));
        assert_eq!(parse(":START_ID(Stop)"), Some(("", HeaderRole::End)));
        assert_eq!(parse("size (kg):double"), Some(("size (kg)", typed("float"))));
        assert_eq!(parse("tags:String[]"), Some(("tags", typed("text-list"))));
        assert_eq!(parse("at:point{crs:WGS-84}"), Some(("at", HeaderRole::Point)));
    }

    #[test]
    fn an_ordinary_header_with_a_colon_is_left_alone() {
        for header in ["addr:street", "building:type", "ratio 1:2", "note", "Departure: time"] {
            assert_eq!(parse(header), None, "{header}");
        }
    }
}
