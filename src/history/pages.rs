//! Stores sheets as compressed pages, and reads them back.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::entry::{Pages, damaged};
use super::sheet::{Sheet, Sheets};
use crate::coordination::ledger::FORMAT;
use crate::cypher::templates::runner;
use crate::cypher::{Query, Value};
use crate::db::{Db, Row};
use crate::error::{Error, Result};
use crate::text;

/// How many compressed bytes one statement stores.
const BYTES_A_STATEMENT: usize = 16 << 20;
const COMPRESSION: i32 = 3;

/// Compressed pages by their keys.
#[derive(Default)]
pub struct Shelf(HashMap<String, Vec<u8>>);

/// The keys of `pages` under a prefix.
pub fn keys<'a>(prefix: &'a str, pages: &'a Pages) -> impl Iterator<Item = String> + 'a {
    pages.values().flatten().map(move |digest| format!("{prefix}{digest}"))
}

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, COMPRESSION).expect("any bytes can be compressed")
}

pub fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    zstd::decode_all(bytes).map_err(damaged)
}

pub fn bytes(row: &Row) -> Result<Vec<u8>> {
    match row.value("bytes")? {
        Value::Bytes(bytes) => Ok(bytes),
        _ => Err(damaged("a page has no bytes")),
    }
}

impl Shelf {
    pub async fn read(db: &Db, keys: Vec<String>) -> Result<Self> {
        let mut shelf = Self::default();
        if !keys.is_empty() {
            let take = |row: Row| {
                shelf.0.insert(row.get("key")?, bytes(&row)?);
                Ok(())
            };
            db.each(&runner("history/pages").with_list("keys", keys), take).await?;
        }
        Ok(shelf)
    }

    /// Puts the sheets of one entry together.
    pub fn sheets(&self, prefix: &str, pages: &Pages) -> Result<Sheets> {
        let open = |digest: &String| {
            let Some(compressed) = self.0.get(&format!("{prefix}{digest}")) else {
                return Err(Error::later(
                    "a page of the history is missing, as it is when a run has just replaced it",
                )
                .hint(
                    "try again; if this recurs, `gdsrun history --forget-all` deletes the damaged history",
                ));
            };
            let page = decompress(compressed)?;
            if text::digest(&page) == *digest { Ok(page) } else { Err(damaged("a page has been altered")) }
        };
        let sheet =
            |digests: &[String]| digests.par_iter().map(open).collect::<Result<_>>().map(Sheet::from_pages);
        pages.iter().map(|(name, digests)| Ok((name.clone(), sheet(digests)?))).collect()
    }

    /// Cuts sheets into pages, and shelves those that are not among the `stored` ones.
    pub fn add(&mut self, prefix: &str, sheets: &Sheets, stored: &Pages) -> Pages {
        let stored: HashSet<&String> = stored.values().flatten().collect();
        let mut all = Pages::new();
        for (name, sheet) in sheets {
            let prepare = |page| {
                let digest = text::digest(page);
                let compressed = (!stored.contains(&digest)).then(|| compress(page));
                (digest, compressed)
            };
            let pages: Vec<_> = sheet.pages().into_par_iter().map(prepare).collect();
            all.insert(name.clone(), pages.iter().map(|(digest, _)| digest.clone()).collect());
            self.0.extend(
                pages.into_iter().filter_map(|(digest, page)| Some((format!("{prefix}{digest}"), page?))),
            );
        }
        all
    }

    /// The statements that store the pages. Nothing refers to them yet, so each may commit by itself.
    pub fn storing(self) -> Vec<Query> {
        let mut total = 0;
        let batches = self.0.into_iter().chunk_by(|(_, page)| {
            total += page.len();
            total / BYTES_A_STATEMENT
        });
        let mut statements = Vec::new();
        for (_, batch) in &batches {
            let (keys, pages): (Vec<_>, Vec<_>) = batch.map(|(key, page)| (key, Value::Bytes(page))).unzip();
            let storing = runner("history/store_pages").with("format", FORMAT);
            statements.push(storing.with_list("keys", keys).with_list("bytes", pages));
        }
        statements
    }
}

/// The statement that deletes the pages under each prefix, except for those that are listed with it.
pub fn dropping(kept: &[(String, &Pages)]) -> Query {
    runner("history/drop_pages")
        .with_list("prefixes", kept.iter().map(|(prefix, _)| prefix))
        .with_list("kept", kept.iter().flat_map(|(prefix, pages)| keys(prefix, pages)))
}
