//! `gdsrun load`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use encoding_rs::Encoding;

use super::{Global, connection, print};
use crate::db::Db;
use crate::error::Result;
use crate::ingest::load::{self, Format, Options, PointColumn, Rename, Report, Tenant, TypedColumn};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// A CSV file, gzipped or not; `-` reads standard input
    source: PathBuf,
    /// The nodes' label
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    label: String,
    /// The column that identifies a node; repeat it for a key of several
    #[arg(long = "key", value_name = "COLUMN", required = true, value_parser = NonEmptyStringValueParser::new())]
    keys: Vec<String>,
    /// Give every node this tenant, which joins the key
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    tenant: Option<String>,
    /// Make a point from two columns, or from one with `POINT (lon lat)` or `(lat, lon)`
    #[arg(long = "point", value_name = "PROPERTY=LAT,LON")]
    points: Vec<PointColumn>,
    /// Set a column's type: text, integer, float, boolean, date, localdatetime or datetime. Add -comma to a
    /// number for 1.234,5, and -dmy or -mdy to date or localdatetime for 01/02/2024
    #[arg(long = "type", value_name = "COLUMN=TYPE")]
    types: Vec<TypedColumn>,
    /// Store a column under another name, or with no name leave it out; `#3` is the third column
    #[arg(long = "rename", value_name = "COLUMN=PROPERTY")]
    renames: Vec<Rename>,
    /// Name the columns of a file that has no header
    #[arg(long, value_name = "A,B,…", value_delimiter = ',')]
    columns: Vec<String>,
    /// Pass over the first N lines [default: the title rows above the header]
    #[arg(long, value_name = "N")]
    skip_rows: Option<u64>,
    /// The character between cells, or `tab` [default: a comma, semicolon, tab or bar]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The file's encoding, such as latin1 or utf-16 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// Set this property to the time of the write
    #[arg(long, value_name = "PROPERTY", value_parser = NonEmptyStringValueParser::new())]
    timestamp: Option<String>,
    /// The most rows in one transaction
    #[arg(long, value_name = "ROWS", default_value_t = load::BATCH_SIZE, value_parser = up_to(1_000_000))]
    batch_size: usize,
    /// How many transactions run side by side
    #[arg(long, value_name = "N", default_value_t = load::WORKERS, value_parser = up_to(16))]
    workers: usize,
    /// Check every row and show the types, but write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let (mut servers, mut tenant) = (args.connection.servers(&project.root)?, None);
    if let Some(name) = &args.tenant {
        let found = project.tenant(Some(name))?;
        servers.data.database = found.database.or(servers.data.database);
        tenant =
            found.schema.tenant_property().map(|property| Tenant { property: property.into(), id: found.id });
    }
    let keys: Vec<&str> = args.keys.iter().map(String::as_str).collect();
    let options = Options {
        format: Format {
            columns: args.columns,
            skip_rows: args.skip_rows,
            delimiter: args.delimiter,
            encoding: args.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8),
        },
        tenant,
        points: args.points,
        types: args.types,
        renames: args.renames,
        timestamp: args.timestamp,
        batch_size: args.batch_size,
        workers: args.workers,
        dry_run: args.dry_run,
        ..Options::nodes(&args.source, &args.label, &keys)
    };
    let db = Db::connect(&servers.data).await?;
    let report = load::run(&db, &options).await?;
    if global.json {
        print::json(&report);
    } else {
        show(&report);
    }
    Ok(ExitCode::SUCCESS)
}

fn show(report: &Report) {
    let rows = text::plural(report.rows, "row");
    if report.dry_run {
        let properties = report.properties.iter().map(|property| {
            let kind = format!("{}{}", property.kind, if property.key { ", key" } else { "" });
            vec![property.name.clone(), kind, property.column.clone()]
        });
        print::table(&["property", "type", "column"], &properties.collect::<Vec<_>>());
        return print::line(format_args!("Checked {rows}; nothing was written."));
    }
    let memory = report.peak_memory_bytes.map(|bytes| format!(", peak memory {}", text::megabytes(bytes)));
    print::line(format_args!(
        "Loaded {rows} as {}: {} created, {} updated.\n{:.1} s, {} rows a second{}.",
        report.label,
        text::count(report.created),
        text::count(report.updated),
        report.seconds,
        text::count(report.rows_per_second),
        memory.unwrap_or_default(),
    ));
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    (1..=most).into()
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or `tab`"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("use a name such as utf-8, utf-16, latin1, windows-1250 or shift_jis")
}
