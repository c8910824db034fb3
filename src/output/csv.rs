//! Which delivery is in which cluster, as CSV that is safe to open in a spreadsheet.

use std::io::{self, Write};

use csv::{QuoteStyle, Writer, WriterBuilder};

use crate::cypher::Value;
use crate::text::inert;

pub struct Memberships<W: Write> {
    out: Writer<W>,
}

impl<W: Write> Memberships<W> {
    /// Writes the header. Output is buffered.
    pub fn new(out: W) -> io::Result<Self> {
        // All text is quoted, as some spreadsheets also split at a bare `;` or tab.
        let mut out = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
        out.write_record(["key", "region", "cluster_id", "latitude", "longitude"])?;
        Ok(Self { out })
    }

    pub fn row(
        &mut self,
        key: &Value,
        region: &str,
        cluster: Option<&str>,
        latitude: f64,
        longitude: f64,
    ) -> io::Result<()> {
        let key = match key {
            Value::Null => String::new(),
            Value::Integer(integer) => integer.to_string(),
            Value::Float(float) if float.is_finite() => key.to_string(),
            other => inert(&other.plain()),
        };
        let cluster = inert(cluster.unwrap_or_default());
        Ok(self.out.write_record([
            key,
            inert(region),
            cluster,
            latitude.to_string(),
            longitude.to_string(),
        ])?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(rows: &[(Value, &str, Option<&str>)]) -> String {
        let mut bytes = Vec::new();
        let mut file = Memberships::new(&mut bytes).unwrap();
        for (key, region, cluster) in rows {
            file.row(key, region, *cluster, -15.8, -47.9).unwrap();
        }
        file.finish().unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn formulas_become_text_and_numbers_stay_numbers() {
        let rows = [
            (Value::Integer(-7), "north", Some("north-1")),
            (Value::Float(-0.5), "a;b", None),
            ("=1+1".into(), " @home", Some("-x")),
        ];
        let expected = r#""key","region","cluster_id","latitude","longitude"
-7,"north","north-1",-15.8,-47.9
-0.5,"a;b","",-15.8,-47.9
"'=1+1","' @home","'-x",-15.8,-47.9
"#;
        assert_eq!(written(&rows), expected);
        assert_eq!(written(&[]).lines().count(), 1);
    }

    #[test]
    fn a_full_disk_is_reported() {
        let mut room = [0; 8];
        assert!(Memberships::new(&mut room[..]).unwrap().finish().is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn text_reads_back_whole_and_starts_no_formula(text in "[-=+@ \t\r\n\",;a1é]{0,6}") {
            let file = written(&[(text.as_str().into(), &text, Some(&text))]);
            let rows: Vec<_> = csv::Reader::from_reader(file.as_bytes()).into_records().collect();
            prop_assert_eq!(rows.len(), 1);
            for cell in rows[0].as_ref().unwrap().iter().take(3) {
                prop_assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']));
                prop_assert_eq!(cell.strip_prefix('\'').unwrap_or(cell), &text);
            }
        }
    }
}
