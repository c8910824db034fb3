//! The steps that run in GDS: from one part's sites to their communities.

use std::collections::HashMap;

use crate::db::Row;
use crate::error::{Error, Result};
use crate::geo::{Frame, METRES_PER_DEGREE, Part, Sites};
use crate::project::Value;
use crate::run::Context;

pub struct Communities {
    /// For each of the part's sites, the first site of its community.
    pub of_site: Vec<u32>,
    /// Mutual pairs.
    pub edges: u64,
}

pub async fn find(context: &Context, sites: &Sites, part: &Part) -> Result<Communities> {
    let mut found = Communities { of_site: (0..part.sites.len() as u32).collect(), edges: 0 };
    if part.sites.len() < 2 {
        return Ok(found);
    }
    let graph = context.graph("mutual");
    found.edges = nearest_by_gds(context, sites, part, &graph).await?;
    // Without relationships Leiden throws, and Louvain has nothing to say.
    if found.edges > 0 {
        detect(context, "louvain", &graph, &mut found.of_site).await?;
    }
    context.drop_graph(&graph).await?;
    Ok(found)
}

/// Leaves the mutual pairs in `mutual_graph`, and counts them.
async fn nearest_by_gds(context: &Context, sites: &Sites, part: &Part, mutual_graph: &str) -> Result<u64> {
    let graph = context.graph("sites");
    let positions = || part.sites.iter().map(|&site| sites.positions[site as usize]);
    let feature = |column: usize| -> Value {
        let of_site = |&site: &u32| sites.features[site as usize * sites.dimensions + column] / METRES_PER_DEGREE;
        part.sites.iter().map(of_site).collect()
    };
    let lon_scale = match part.frame {
        Frame::Flat { lon_scale, .. } => Some(lon_scale),
        Frame::Sphere => None,
    };
    context.step("project");
    let project = (context.query("project").with("graph", &graph))
        .with_list("latitudes", positions().map(|[_, latitude]| latitude))
        .with_list("longitudes", positions().map(|[longitude, _]| part.frame.unwrapped(longitude)))
        .with_list("features", (0..sites.dimensions).map(feature))
        .with("flat", lon_scale.is_some())
        .with("lon_scale", lon_scale);
    context.gds.read(&project).await?;
    drop(project);

    context.step("knn");
    let mut edges: u64 = context.gds.read_one(&context.query("knn").with("graph", &graph), "edges").await?;
    if edges > 0 {
        context.step("mutual");
        let mutual = context.query("mutual").with("graph", &graph).with("mutual_graph", mutual_graph);
        edges = context.gds.read_one(&mutual, "edges").await?;
    }
    context.drop_graph(&graph).await?;
    Ok(edges)
}

async fn detect(context: &Context, step: &str, graph: &str, of_site: &mut [u32]) -> Result<()> {
    context.step(step);
    let query = context.query(step).with("graph", graph);
    let mut rows: Vec<(u32, i64)> = Vec::with_capacity(of_site.len());
    let take = |row: Row| {
        let site: i64 = row.get("site")?;
        if !(0..of_site.len() as i64).contains(&site) {
            return Err(Error::usage(format!("{} returns the site {site}, which was not projected", query.statement.file()))
                .hint("return GDS's nodeId as `site`"));
        }
        rows.extend(row.get::<Option<i64>>("community")?.map(|community| (site as u32, community)));
        Ok(())
    };
    context.gds.each(&query, take).await?;
    rows.sort_unstable();
    let mut firsts = HashMap::new();
    for (site, community) in rows {
        of_site[site as usize] = *firsts.entry(community).or_insert(site);
    }
    Ok(())
}
