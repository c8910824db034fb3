//! The stored links, as the rows that a run would give.

use super::settings::NAME;
use super::snapped::COLUMNS;
use crate::cypher::templates::built_in;
use crate::db::Row;
use crate::error::{Error, Result};
use crate::project::{Extent, Region};
use crate::results::Table;
use crate::results::picture::Detail;
use crate::run::{Exported, Session};

pub async fn tables(session: &Session, regions: &[Region], detail: Detail) -> Result<Exported> {
    if detail != Detail::Rows {
        return Err(Error::usage("the stored links have no map")
            .hint("draw one with `gdsrun run snap --dry-run --set resnap=all --map FILE`"));
    }
    let mut exported = Exported::new();
    for region in regions.iter().filter(|region| !matches!(region.extent, Extent::Retired)) {
        let target = session.project.target(NAME, &session.tenant, region.clone(), &[])?;
        let query = built_in("runner/snap/export", target.variables())?.query().with_all(&target.provided());
        let mut table = Table::new(COLUMNS);
        let take = |row: Row| match row.position()? {
            Some(position) if !region.holds(position) => Ok(()),
            _ => table.push_row(&row),
        };
        session.data.each(&query, take).await?;
        exported.insert(region.name.clone(), table.into());
    }
    Ok(exported)
}
