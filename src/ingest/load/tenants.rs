//! Brings each tenant's rows to where that tenant is stored.

use std::collections::BTreeSet;

use super::options::{EndKey, Options, TenantColumn};
use super::pass::{self, Watcher};
use super::report::Report;
use super::roads;
use crate::db::{Databases, Db};
use crate::error::{Error, Result};
use crate::formats::parts;
use crate::ingest::TenantFilter;
use crate::ingest::compare::{self, Configured};
use crate::ingest::label::Label;
use crate::project::{self, FILE, Project};

/// Whose rows a source holds.
pub enum Rows<'a> {
    /// All rows belong to this tenant, or with `None` to no tenant.
    Of(Option<&'a str>),
    /// The named column holds each row's tenant. Only the rows of the listed tenants are loaded, or all rows
    /// if the list is empty.
    ByColumn(&'a str, &'a [String]),
}

/// Loads a source, in one pass for each place where its tenants are stored, and reports on all passes
/// together.
pub async fn run(
    project: &Project,
    databases: &Databases,
    options: Options,
    rows: Rows<'_>,
    watcher: &dyn Watcher,
) -> Result<Report> {
    let options = Options { configured: Some(Configured::of(project)?), ..options };
    match rows {
        Rows::Of(None) if options.is_of_roads() => {
            roads::run(&databases.get(None).await?, &options, &project.schema(None)?, watcher).await
        }
        _ if options.is_of_roads() => {
            roads::check(&options)?;
            Err(Error::usage("all tenants share the roads").hint("leave out --tenant and --tenant-column"))
        }
        Rows::ByColumn(column, only) => by_column(project, databases, &options, column, only, watcher).await,
        Rows::Of(name) => {
            let tenant = name.map(|name| project.tenant(Some(name))).transpose()?;
            let db = databases.get(tenant.as_ref().and_then(|tenant| tenant.database.as_deref())).await?;
            compare::warn_of_idle_tenant(tenant.as_ref());
            pass::run(
                &db,
                &Options { tenant: tenant.as_ref().and_then(TenantFilter::of), ..options },
                watcher,
            )
            .await
        }
    }
}

/// Loads rows whose tenant is in `column`. Most tenants are loaded together. One with a database, an id or a
/// tenant property of its own gets its own pass.
async fn by_column(
    project: &Project,
    databases: &Databases,
    options: &Options,
    column: &str,
    only: &[String],
    watcher: &dyn Watcher,
) -> Result<Report> {
    let schema = project.schema(None)?;
    let is_apart = |tenant: &project::Tenant| {
        tenant.database.is_some()
            || tenant.id_is_settled
            || tenant.schema.tenant_property() != schema.tenant_property()
    };
    let declared =
        project.declared_tenants().map(|name| project.tenant(Some(name))).collect::<Result<Vec<_>>>()?;
    let apart: Vec<_> = declared.into_iter().filter(is_apart).collect();
    let spellings = |tenant: &project::Tenant| BTreeSet::from([tenant.name.clone(), tenant.id.plain()]);
    let Some(property) = schema.tenant_property() else {
        return Err(Error::usage(format!(
            "the column `{column}` names tenants, but {FILE} has `tenant = false`"
        ))
        .hint("leave out the tenant column, or name the tenant property under [schema]"));
    };
    let together = TenantColumn {
        column: column.into(),
        property: property.into(),
        only: if only.is_empty() { None } else { Some(only.iter().cloned().collect()) },
        except: apart.iter().flat_map(spellings).collect(),
        is_apart: false,
    };

    let mut passes = Vec::new();
    if only.is_empty() || only.iter().any(|name| together.takes(name)) {
        let db = databases.get(None).await?;
        let ends = with_tenants(&db, options, &together).await?;
        passes.push((db, Options { ends, tenant_column: Some(together.clone()), ..options.clone() }));
    }
    for tenant in apart.iter().filter(|tenant| only.is_empty() || only.contains(&tenant.name)) {
        let own = TenantColumn {
            only: Some(spellings(tenant)),
            except: BTreeSet::new(),
            is_apart: true,
            ..together.clone()
        };
        let options =
            Options { tenant: TenantFilter::of(tenant), tenant_column: Some(own), ..options.clone() };
        passes.push((databases.get(tenant.database.as_deref()).await?, options));
    }
    if passes.len() > 1
        && (options.rejects.is_some() || options.query.is_none() && !parts::are_lasting(&options.path))
    {
        return Err(Error::usage("some tenants are stored apart, so the rows must be read once for each")
            .hint("load a file and not a pipe, and name no file for the rejects; or load one --tenant at a time"));
    }

    // The first pass checks its own rows before it writes, and must not write if a later pass would refuse.
    for (db, options) in passes.iter().skip(1).filter(|_| !options.dry_run) {
        pass::check(db, options, watcher).await?;
    }
    let mut whole: Option<Report> = None;
    for (db, options) in passes {
        let report = pass::run(&db, &options, watcher).await?;
        whole = Some(match whole {
            Some(earlier) => earlier.with(&report),
            None => report,
        });
    }
    let report = whole
        .ok_or_else(|| Error::usage("--tenant names no tenant").hint("give its name, and not its id"))?;
    if report.rows == 0 && report.unchanged_parts == 0 && !only.is_empty() {
        tracing::warn!("no row has {} in the column `{column}`", only.join(" or "));
    }
    Ok(report)
}

/// The ends of relationships, each looked for in its row's tenant unless its label is shared by all.
async fn with_tenants(
    db: &Db,
    options: &Options,
    tenants: &TenantColumn,
) -> Result<Option<[Vec<EndKey>; 2]>> {
    let mut ends = options.ends.clone();
    for keys in ends.iter_mut().flatten() {
        let label = keys[0].label.clone();
        let is_named = keys.iter().any(|key| key.property == tenants.property);
        if !is_named && Label::whole(db, &label).has(&tenants.property).await? {
            keys.insert(
                0,
                EndKey { label, property: tenants.property.clone(), column: tenants.column.clone() },
            );
        }
    }
    Ok(ends)
}
