//! Dates, times and durations as files spell them. Month names are English.

use std::sync::Arc;

use chrono::{
    DateTime, FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Weekday,
};

use crate::cypher::{Opaque, Value};

const NANOSECONDS: i128 = 1_000_000_000;

/// Which part comes first in a date that is all digits. A date that names its month is read under `Year`,
/// since it is just as unambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Year,
    Day,
    Month,
}

/// Reads a date such as `2026-03-14`, `14/03/2026` or `14 Mar 2026`.
pub fn date(cell: &str, first: DateOrder) -> Option<NaiveDate> {
    match numeric_date(cell, first) {
        None if first == DateOrder::Year => named_date(cell),
        found => found,
    }
}

fn numeric_date(cell: &str, first: DateOrder) -> Option<NaiveDate> {
    let separator = cell.chars().find(|c| !c.is_ascii_digit()).filter(|c| "-/.".contains(*c))?;
    let (one, rest) = cell.split_once(separator)?;
    let (two, three) = rest.split_once(separator)?;
    let (year, month, day) = match first {
        DateOrder::Year => (one, two, three),
        DateOrder::Day => (three, two, one),
        // Nobody who writes dates with dots puts the month first.
        DateOrder::Month if separator == '.' => return None,
        DateOrder::Month => (three, one, two),
    };
    let digits = [year, month, day].iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    if !digits || year.len() != 4 || month.len() > 2 || day.len() > 2 {
        return None;
    }
    NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
}

/// A month's name, a day and a year of four digits, in any order: `14 Mar 2026`, `Sat, March 14th, 2026`,
/// `14MAR2026`.
fn named_date(cell: &str) -> Option<NaiveDate> {
    const LONGEST: usize = 40;
    if cell.len() > LONGEST || !cell.chars().all(|c| c.is_ascii_alphanumeric() || " ,.-/".contains(c)) {
        return None;
    }
    let numbers: Vec<_> = cell.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let (day, year) = match numbers[..] {
        [day, year] | [year, day] if day.len() <= 2 && year.len() == 4 => (day, year),
        _ => return None,
    };
    let is_filler =
        |word: &str| ["", "st", "nd", "rd", "th", "of"].contains(&word) || word.parse::<Weekday>().is_ok();
    let lower = cell.to_ascii_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !is_filler(word)).collect();
    let month = match words[..] {
        ["sept"] => Month::September,
        [name] => name.parse().ok()?,
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year.parse().ok()?, month.number_from_month(), day.parse().ok()?)
}

/// Reads a date and a time without a zone. A date alone is taken as its midnight.
pub fn local_date_time(cell: &str, first: DateOrder) -> Option<NaiveDateTime> {
    let Some(colon) = cell.find(':') else {
        return Some(date(cell, first)?.into());
    };
    // The time begins with the digits before its first colon.
    let before_hour = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = &cell[before_hour.len()..];
    let day = before_hour.strip_suffix(['T', ' '])?.trim_end_matches([' ', ',']);
    let day = date(day.strip_suffix(" at").unwrap_or(day), first)?;
    let time = (clock.parse::<NaiveTime>())
        .or_else(|_| NaiveTime::parse_from_str(clock, "%I:%M:%S%.f %p"))
        .or_else(|_| NaiveTime::parse_from_str(clock, "%I:%M %p"));
    time.ok().filter(is_no_leap_second).map(|time| day.and_time(time))
}

/// Reads a date and a time with an offset from UTC, in ISO 8601 or RFC 2822.
pub fn date_time(cell: &str) -> Option<DateTime<FixedOffset>> {
    const LARGEST_OFFSET: i32 = 18 * 3600;
    let time = if numeric_date(cell.get(..10)?, DateOrder::Year).is_some() {
        (cell.parse::<DateTime<FixedOffset>>())
            .or_else(|_| DateTime::parse_from_str(cell, "%F %T%.f%#z"))
            .or_else(|_| DateTime::parse_from_str(cell, "%FT%R%#z"))
            .or_else(|_| DateTime::parse_from_str(cell, "%F %R%#z"))
    } else {
        DateTime::parse_from_rfc2822(cell)
    };
    time.ok()
        .filter(|time| is_no_leap_second(time) && time.offset().local_minus_utc().abs() <= LARGEST_OFFSET)
}

/// Reads a spreadsheet's count of days, such as `46095.5`. With five digits it lies between 1927 and 2173, and cannot be a year.
pub fn day_number(cell: &str) -> Option<NaiveDateTime> {
    let days =
        cell.replace(',', ".").parse::<f64>().ok().filter(|days| (10_000.0..100_000.0).contains(days))?;
    let start = NaiveDateTime::from(NaiveDate::from_ymd_opt(1899, 12, 30)?);
    Some(start + TimeDelta::seconds((days * 86_400.0).round() as i64))
}

/// Reads a date that is one number: a whole `day_number`, or one such as `20260314`.
pub fn whole_day(cell: &str) -> Option<NaiveDate> {
    match day_number(cell) {
        Some(moment) => (moment.time() == NaiveTime::MIN).then(|| moment.date()),
        None => NaiveDate::parse_from_str(cell, "%Y%m%d").ok().filter(|_| cell.len() == 8),
    }
}

/// A value that `db` builds from the name of its type and its `numbers`.
fn opaque(description: String, kind: &str, numbers: impl IntoIterator<Item = Value>) -> Value {
    let fields = [kind.into()].into_iter().chain(numbers).collect();
    Value::Opaque(Arc::new(Opaque { description, fields, original: None }))
}

/// Reads a time in a named zone, as Neo4j writes it: `2026-03-14T10:30[Europe/Stockholm]`, with or without the offset.
pub fn in_a_zone(cell: &str) -> Option<Value> {
    let zoned: jiff::ZonedDateTime = cell.ends_with(']').then(|| cell.parse().ok())??;
    let zone = zoned.time_zone().iana_name()?;
    let clock = jiff::tz::Offset::UTC.to_timestamp(zoned.datetime()).ok()?.as_nanosecond();
    let [seconds, nanoseconds] = [clock.div_euclid(NANOSECONDS), clock.rem_euclid(NANOSECONDS)]
        .map(|number| Value::Integer(number as i64));
    Some(opaque(
        format!("datetime('{}[{zone}]')", zoned.datetime()),
        "zoned",
        [seconds, nanoseconds, zone.into()],
    ))
}

/// Reads a time of day with an offset, such as `08:30+02:00`.
pub fn time(cell: &str) -> Option<Value> {
    let moment = date_time(&format!("1970-01-01T{cell}"))?;
    let numbers =
        [(moment.time() - NaiveTime::MIN).num_nanoseconds()?, moment.offset().local_minus_utc().into()];
    Some(opaque(format!("time('{}{}')", moment.time(), moment.offset()), "time", numbers.map(Value::Integer)))
}

/// Reads a duration such as `PT15M` or `0:15:00`, or a count of which `per_second` make a second.
pub fn read_duration(cell: &str, per_second: u32) -> Option<Value> {
    if let Ok(count) = cell.parse::<i64>() {
        return Some(duration(0, 0, i128::from(count) * NANOSECONDS / i128::from(per_second)));
    }
    let span: jiff::Span = cell.parse().ok()?;
    let clock = jiff::SignedDuration::try_from(span.years(0).months(0).weeks(0).days(0)).ok()?;
    let months = i64::from(span.get_years()) * 12 + i64::from(span.get_months());
    Some(duration(months, i64::from(span.get_weeks()) * 7 + i64::from(span.get_days()), clock.as_nanos()))
}

pub fn duration(months: i64, days: i64, nanoseconds: i128) -> Value {
    let numbers = [
        months,
        days,
        nanoseconds.div_euclid(NANOSECONDS) as i64,
        nanoseconds.rem_euclid(NANOSECONDS) as i64,
    ];
    opaque(
        format!("duration({{months: {months}, days: {days}, nanoseconds: {nanoseconds}}})"),
        "duration",
        numbers.map(Value::Integer),
    )
}

/// Whether the time is not a leap second, which Neo4j cannot store.
pub fn is_no_leap_second(time: &impl Timelike) -> bool {
    time.nanosecond() < 1_000_000_000
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzzed(300))]

        #[test]
        fn any_text_gives_a_time_that_neo4j_can_store_or_none(
            cell in "(2026|[0-9]{1,2}|60|[-/.:, T+Z]|Mar|sept|th|PM|at|é|\\[UTC\\]|P|H|e9){0,14}|[0-9]{4}-0[1-9]-[0-2][0-9][T ][0-9:.+Zé -]{0,16}",
        ) {
            for first in [DateOrder::Year, DateOrder::Day, DateOrder::Month] {
                let moment = local_date_time(&cell, first);
                prop_assert!(moment.is_none_or(|moment| is_no_leap_second(&moment)));
                prop_assert!(date(&cell, first).is_none_or(|date| moment == Some(date.into())));
            }
            prop_assert!(date_time(&cell).is_none_or(|moment| is_no_leap_second(&moment)));
            prop_assert!(whole_day(&cell).is_none() || cell.len() >= 3);
            let others = [in_a_zone(&cell), time(&cell), read_duration(&cell, 1)];
            prop_assert!(others.iter().flatten().all(|value| matches!(value, Value::Opaque(_))));
        }

        #[test]
        fn a_date_that_names_its_month_is_read_in_any_spelling(days in 700_000..750_000i32) {
            let day = NaiveDate::from_num_days_from_ce_opt(days).unwrap();
            for format in ["%-d %b %Y", "%d-%b-%Y", "%B %-d, %Y", "%A, %d. %B %Y", "%Y/%b/%d", "%d%b%Y"] {
                let written = day.format(format).to_string();
                prop_assert_eq!(date(&written, DateOrder::Year), Some(day));
                prop_assert_eq!(date(&written.to_uppercase(), DateOrder::Year), Some(day));
                prop_assert_eq!(local_date_time(&format!("{written} 3:04 PM"), DateOrder::Year), day.and_hms_opt(15, 4, 0));
            }
        }
    }

    #[test]
    fn what_only_resembles_a_date_is_none() {
        for cell in ["14-Mar-26", "Mar 2026", "31 Apr 2026", "14 Mar Street 2026", "12 Main 2026"] {
            assert_eq!(date(cell, DateOrder::Year), None, "{cell}");
        }
    }

    #[test]
    fn a_time_as_mail_and_http_write_it_keeps_its_offset() {
        let time = date_time("Sat, 14 Mar 2026 08:00:00 +0100").unwrap();
        assert_eq!(time.to_rfc3339(), "2026-03-14T08:00:00+01:00");
    }
}
