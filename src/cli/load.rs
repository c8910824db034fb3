//! `gdsrun load`: its flags, and the report that it prints.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use encoding_rs::Encoding;
use itertools::Itertools;

use super::global::Global;
use super::{connection, monitoring, print};
use crate::error::Result;
use crate::formats::{self, Format, Quoting};
use crate::ingest::load::{self, EndKey, Options, PointColumn, Rename, Report, Rows, TypedColumn};
use crate::output::metrics::Metrics;
use crate::stop::Stop;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// A CSV, JSON, GeoJSON, Parquet or Excel file, a Shapefile or a GeoPackage; a folder or a pattern of them; `-` for standard input;
    /// postgres://user@host/database; or an .osm.pbf file, which gives the roads and needs no flag
    source: PathBuf,
    /// The SELECT statement to load from PostgreSQL. The password is read from PGPASSWORD
    #[arg(long, value_name = "SQL")]
    query: Option<String>,
    /// Load nodes of this label
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// Load relationships of this type, between nodes that exist
    #[arg(long, value_name = "TYPE", value_parser = NonEmptyStringValueParser::new(), conflicts_with = "label", requires_all = ["from", "to"])]
    relationship: Option<String>,
    /// The node where a relationship starts; repeat the flag for a key of several columns
    #[arg(long, value_name = "LABEL.KEY=COLUMN", conflicts_with = "label")]
    from: Vec<EndKey>,
    /// The node where a relationship ends; repeat the flag for a key of several columns
    #[arg(long, value_name = "LABEL.KEY=COLUMN", conflicts_with = "label")]
    to: Vec<EndKey>,
    /// The column that identifies a node, or tells apart the relationships between two nodes; repeat the flag
    /// for a key of several columns
    #[arg(long = "key", value_name = "COLUMN", value_parser = NonEmptyStringValueParser::new())]
    keys: Vec<String>,
    /// For a source without a key: make one from each row's cells, and store it in this property
    #[arg(long, value_name = "PROPERTY", value_parser = NonEmptyStringValueParser::new())]
    generate_key: Option<String>,
    /// Load keys that look damaged, such as 4.1E+17 or NULL, as they are written
    #[arg(long)]
    trust_keys: bool,
    /// Give every node this tenant, which becomes part of its key. For relationships, look for their ends in
    /// this tenant
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    tenant: Option<String>,
    /// The column that names each row's tenant. With --tenant, only that tenant's rows are loaded
    #[arg(long, value_name = "COLUMN", value_parser = NonEmptyStringValueParser::new())]
    tenant_column: Option<String>,
    /// Make a point from two columns, or from one that holds a whole position. If that is two bare numbers,
    /// end the flag in :latlon or :lonlat. `a.b` is a nested JSON field
    #[arg(long = "point", value_name = "PROPERTY=LAT,LON")]
    points: Vec<PointColumn>,
    /// The reference system of the points, such as EPSG:27700; --point then takes the northing first [default: the file's, or WGS 84]
    #[arg(long, value_name = "CODE")]
    crs: Option<String>,
    /// Set a column's type: text, integer, float, boolean, date, time, localtime, datetime, localdatetime or duration. Add
    /// -comma to a number for 1.234,5; -dmy or -mdy to date or localdatetime for 01/02/2024; -ms, -us or -ns to duration for a
    /// count that is not of seconds; -list for a JSON array
    #[arg(long = "type", value_name = "COLUMN=TYPE")]
    types: Vec<TypedColumn>,
    /// Store a column under another name, or with no name leave it out; `#3` is the third column
    #[arg(long = "rename", value_name = "COLUMN=PROPERTY")]
    renames: Vec<Rename>,
    /// Load only these columns, beside the keys and points. A file without a header gets these names
    #[arg(long, value_name = "A,B,…", value_delimiter = ',')]
    columns: Vec<String>,
    /// The sheet of a workbook, or the layer of a GIS file [default: the only one that fits]
    #[arg(long, visible_alias = "layer", value_name = "NAME")]
    sheet: Option<String>,
    /// Skip the first N lines [default: the title rows above the header]
    #[arg(long, value_name = "N")]
    skip_rows: Option<u64>,
    /// The character between cells, or `tab` [default: a comma, semicolon, tab or bar]
    #[arg(long, value_name = "CHARACTER", value_parser = formats::delimiter)]
    delimiter: Option<u8>,
    /// How cells are quoted: double ("a ""b"""), backslash ("a \"b\""), single or none [default: double]
    #[arg(long, value_name = "STYLE", value_parser = formats::quoting)]
    quote: Option<Quoting>,
    /// A cell that counts as empty in every column, such as -999; repeat it for several
    #[arg(long = "null", value_name = "TEXT", allow_hyphen_values = true)]
    nulls: Vec<String>,
    /// The file's encoding, such as latin1 or utf-16 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = formats::encoding)]
    encoding: Option<&'static Encoding>,
    /// Set this property to the time of the write
    #[arg(long, value_name = "PROPERTY", value_parser = NonEmptyStringValueParser::new())]
    timestamp: Option<String>,
    /// The most rows in one transaction
    #[arg(long, value_name = "ROWS", default_value_t = load::BATCH_SIZE, value_parser = up_to(1_000_000))]
    batch_size: usize,
    /// How many transactions run side by side [default: 4 for nodes, 2 for relationships]
    #[arg(long, value_name = "N", value_parser = up_to(16))]
    workers: Option<usize>,
    /// Check every row and show the types, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// Start from the top, although an unfinished load of this file has left a checkpoint
    #[arg(long)]
    restart: bool,
    /// Leave out up to N bad rows, instead of stopping at the first
    #[arg(long, value_name = "N")]
    max_rejects: Option<u64>,
    /// Write the bad rows to FILE, as CSV with their line and the reason
    #[arg(long, value_name = "FILE", requires = "max_rejects")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    monitoring: monitoring::Files,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let name = args.label.as_ref().or(args.relationship.as_ref()).cloned().unwrap_or_default();
    let outcome = Stop::listen(None)?.guard(carry_out(&args, &name, global)).await;

    let labels = [("target", name.as_str()), ("tenant", args.tenant.as_deref().unwrap_or_default())];
    let report = args.monitoring.write(outcome, |outcome| {
        let mut metrics =
            Metrics::new("load", &labels, outcome.map_or_else(|error| error.kind.exit_status(), |_| 0));
        if let Ok(report) = outcome {
            metrics.add_load(report);
        }
        metrics
    })?;
    if global.json {
        print::json(&report)
    } else {
        show(&report)
    }
    Ok(ExitCode::SUCCESS)
}

async fn carry_out(args: &Args, name: &str, global: &Global) -> Result<Report> {
    args.monitoring.check()?;
    let project = global.project()?;
    args.connection.mention_idle_gds_uri();
    if let Some(name) = &args.tenant {
        args.connection.mention_idle_database(&project.tenant(Some(name))?);
    }
    let options = Options {
        path: args.source.clone(),
        query: args.query.clone(),
        format: Format {
            columns: args.columns.clone(),
            skip_rows: args.skip_rows,
            delimiter: args.delimiter,
            encoding: args.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8),
            quoting: args.quote.unwrap_or_default(),
            nulls: args.nulls.clone(),
            sheet: args.sheet.clone(),
            ..Format::default()
        },
        name: name.into(),
        ends: args.relationship.as_ref().map(|_| [args.from.clone(), args.to.clone()]),
        keys: args.keys.clone(),
        generated_key: args.generate_key.clone(),
        trust_keys: args.trust_keys,
        crs: args.crs.clone(),
        points: args.points.clone(),
        types: args.types.clone(),
        renames: args.renames.clone(),
        timestamp: args.timestamp.clone(),
        batch_size: args.batch_size,
        workers: args.workers,
        dry_run: args.dry_run,
        restart: args.restart,
        max_rejects: args.max_rejects.unwrap_or(0),
        rejects: args.rejects.clone(),
        ..Options::default()
    };
    let rows = match &args.tenant_column {
        Some(column) => Rows::ByColumn(column, args.tenant.as_slice()),
        None => Rows::Of(args.tenant.as_deref()),
    };
    load::run(&project, &args.connection.open(&project)?.databases, options, rows, &()).await
}

fn show(report: &Report) {
    let name = report.label.iter().chain(&report.relationship).join(" and ");
    let others = [
        (report.repeated, "repeating a key of the same file"),
        (report.rejected, "rejected"),
        (report.skipped, "loaded before"),
    ];
    let others: String = others
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, what)| format!(", {} {what}", text::count(*rows)))
        .collect();
    let rows = text::plural(report.rows, "row");
    if report.dry_run {
        let properties = report.properties.iter().map(|property| {
            let kind = format!("{}{}", property.kind, if property.key { ", key" } else { "" });
            vec![property.name.clone(), kind, property.column.clone()]
        });
        print::table(&["property", "type", "column"], &properties.collect::<Vec<_>>());
        print::line(format_args!("Checked {rows}{others}; nothing was written."));
        return;
    }
    let memory = report.peak_memory_bytes.map(|bytes| format!(", peak memory {}", text::megabytes(bytes)));
    print::line(format_args!(
        "Loaded {rows} as {name}: {} created, {} updated{others}.\n{:.1} s, {} rows a second{}.",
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
