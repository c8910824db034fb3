//! The steps that run in GDS: from one part's sites to their communities.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tiles;
use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::geo::{self, Frame, METRES_PER_DEGREE, Part, Sites};
use crate::project::Project;
use crate::run::Context;
use crate::run::step::Declaration;

/// The steps that find neighbours in GDS. With `neighbours = "exact"`, the step `pairs` replaces them.
const NEIGHBOURS_BY_GDS: [&str; 3] = ["project", "knn", "mutual"];

/// The settings that choose among the steps.
#[derive(Clone, Copy)]
pub struct Method {
    pub top_k: usize,
    pub neighbours: NeighbourEngine,
    pub algorithm: Algorithm,
    /// The most sites in one graph.
    pub tile_sites: usize,
    /// How many tiles are worked on at once. It changes the time and the heap, and never the result.
    pub lanes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Neighbours")]
pub enum NeighbourEngine {
    Gds,
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    Louvain,
    Leiden,
}

impl Algorithm {
    pub fn step(self) -> &'static str {
        match self {
            Algorithm::Louvain => "louvain",
            Algorithm::Leiden => "leiden",
        }
    }
}

/// Declares the steps of every method. Their files are in `queries/spatial`.
pub fn declarations() -> Vec<Declaration> {
    let on_graph = |name| Declaration::new(name).on_gds().with_graphs(&["graph"]);
    let estimate = |name| Declaration::new(name).on_gds().takes(&[("sites", "INTEGER")]).returns(&["bytes"]);
    vec![
        estimate("knn_estimate"),
        estimate("louvain_estimate"),
        estimate("leiden_estimate"),
        on_graph("project").takes(&[
            ("latitudes", "LIST<FLOAT>"),
            ("longitudes", "LIST<FLOAT>"),
            ("features", "LIST<LIST<FLOAT>>"),
            ("hints", "LIST<LIST<INTEGER>>"),
            ("flat", "BOOLEAN"),
            ("lon_scale", "FLOAT"),
        ]),
        on_graph("knn").returns(&["edges"]),
        on_graph("mutual").with_graphs(&["mutual_graph"]).returns(&["edges"]),
        on_graph("pairs").takes(&[("partners", "LIST<LIST<INTEGER>>")]),
        on_graph("louvain").returns(&["site", "community"]),
        on_graph("leiden").returns(&["site", "community"]),
    ]
}

impl Method {
    /// Whether this method runs `step`. It runs every step that is not among `declarations`.
    pub fn takes(self, step: &Declaration) -> bool {
        match step.name.trim_end_matches("_estimate") {
            name if NEIGHBOURS_BY_GDS.contains(&name) => self.neighbours == NeighbourEngine::Gds,
            "pairs" => self.neighbours == NeighbourEngine::Exact,
            name @ ("louvain" | "leiden") => name == self.algorithm.step(),
            _ => true,
        }
    }

    /// Refuses a method that would skip a step of `job` which the user has edited.
    pub fn check_edits(self, project: &Project, job: &str) -> Result<()> {
        if self.neighbours != NeighbourEngine::Exact {
            return Ok(());
        }
        for step in NEIGHBOURS_BY_GDS {
            let file = project.template(&format!("{job}/{step}.cypher"))?;
            if project.copy(&file)?.edited {
                return Err(Error::usage(format!("`neighbours = \"exact\"` would skip queries/{file}, which you have edited"))
                    .hint("set `neighbours = \"gds\"`, or undo the edit; a `features` column in select.cypher works with both"));
            }
        }
        Ok(())
    }
}

/// The communities that GDS has found in one part.
pub struct Communities {
    /// For each of the part's sites, the first site of its community.
    pub of_site: Vec<u32>,
    /// How many mutual pairs the part has.
    pub edges: u64,
}

impl Communities {
    fn of_lone_sites(sites: usize) -> Self {
        Self { of_site: (0..sites as u32).collect(), edges: 0 }
    }

    /// Counts the communities that have more than one site.
    pub fn count(&self) -> usize {
        (0..)
            .zip(&self.of_site)
            .filter(|&(site, &first)| site != first)
            .map(|(_, &first)| first)
            .collect::<HashSet<u32>>()
            .len()
    }
}

/// Has GDS find the mutual pairs of a part, and their communities.
pub async fn by_knn(context: &Context, method: Method, sites: &Sites, part: &Part) -> Result<Communities> {
    let in_tile = |tile: Range<usize>| async move {
        let tile = Part { sites: part.sites[tile].to_vec(), frame: part.frame };
        let mut found = Communities::of_lone_sites(tile.sites.len());
        if tile.sites.len() < 2 {
            return Ok(found);
        }
        let graph = context.graph("mutual");
        found.edges = nearest_by_gds(context, sites, &tile, &graph).await?;
        // Without relationships Leiden throws, and Louvain has nothing to say.
        if found.edges > 0 {
            detect(context, method.algorithm.step(), &graph, &mut found.of_site).await?;
        }
        context.drop_graph(&graph).await?;
        Ok(found)
    };
    tile_by_tile(method, sites, part, in_tile).await
}

/// Has GDS find the communities of given pairs. `partners` has a list for each of the part's sites, and names
/// each pair once.
pub async fn by_pairs(
    context: &Context,
    method: Method,
    sites: &Sites,
    part: &Part,
    partners: &[Vec<u32>],
) -> Result<Communities> {
    let in_tile = |tile| among_pairs(context, method.algorithm, tiles::pairs_within(partners, &tile));
    let found = tile_by_tile(method, sites, part, in_tile).await?;
    Ok(Communities { edges: count_pairs(partners), ..found })
}

/// Calls `in_tile` for each tile of a part, and puts their communities together.
async fn tile_by_tile<F: Future<Output = Result<Communities>>>(
    method: Method,
    sites: &Sites,
    part: &Part,
    in_tile: impl Fn(Range<usize>) -> F,
) -> Result<Communities> {
    let mut tiles =
        stream::iter(tiles::tiles(sites, part, method.tile_sites)).map(in_tile).buffered(method.lanes);
    let mut all = Communities { of_site: Vec::with_capacity(part.sites.len()), edges: 0 };
    while let Some(found) = tiles.try_next().await? {
        let first = all.of_site.len() as u32;
        all.of_site.extend(found.of_site.into_iter().map(|site| first + site));
        all.edges += found.edges;
    }
    Ok(all)
}

fn count_pairs(partners: &[Vec<u32>]) -> u64 {
    partners.iter().map(|others| others.len() as u64).sum()
}

async fn among_pairs(
    context: &Context,
    algorithm: Algorithm,
    partners: Vec<Vec<u32>>,
) -> Result<Communities> {
    let edges = count_pairs(&partners);
    let mut found = Communities { edges, ..Communities::of_lone_sites(partners.len()) };
    if edges > 0 {
        let projecting_step = context.side_step("pairs");
        let graph = context.graph("mutual");
        let project = projection(context, "pairs", &graph)?
            .with_list("partners", partners.into_iter().map(Value::from_iter));
        context.read("pairs", &project).await?;
        drop(project);
        drop(projecting_step);
        detect(context, algorithm.step(), &graph, &mut found.of_site).await?;
        context.drop_graph(&graph).await?;
    }
    Ok(found)
}

/// The statement of a step that projects `graph`. An edited one is sent as it is, so that its errors keep their place.
fn projection(context: &Context, step: &str, graph: &str) -> Result<Query> {
    let mut query = context.query(step).with("graph", graph);
    if !context.is_edited(step) {
        query.statement = built_in("runner/profiled", ())?.spliced("statement", query.statement.text());
    }
    Ok(query)
}

/// Has GDS find the mutual pairs, leaves them in `mutual_graph`, and returns their number.
async fn nearest_by_gds(context: &Context, sites: &Sites, part: &Part, mutual_graph: &str) -> Result<u64> {
    let graph = context.graph("sites");
    let positions = || part.sites.iter().map(|&site| sites.untied(site));
    let feature = |column: usize| -> Value {
        let of_site =
            |&site: &u32| sites.features[site as usize * sites.dimensions + column] / METRES_PER_DEGREE;
        part.sites.iter().map(of_site).collect()
    };
    let lon_scale = match part.frame {
        Frame::Flat { lon_scale, .. } => Some(lon_scale),
        Frame::Sphere => None,
    };
    let step = context.side_step("project");
    let project = projection(context, "project", &graph)?
        .with_list("latitudes", positions().map(|[_, latitude]| latitude))
        .with_list("longitudes", positions().map(|[longitude, _]| part.frame.unwrapped(longitude)))
        .with_list("features", (0..sites.dimensions).map(feature))
        .with_list("hints", geo::companions(&Vec::from_iter(positions())).into_iter().map(Value::from_iter))
        .with("flat", lon_scale.is_some())
        .with("lon_scale", lon_scale);
    context.read("project", &project).await?;
    drop(project);
    drop(step);

    let step = context.side_step("knn");
    let mut edges: u64 =
        context.read_one("knn", &context.query("knn").with("graph", &graph), "edges").await?;
    drop(step);
    if edges > 0 {
        let _step = context.side_step("mutual");
        let mutual = context.query("mutual").with("graph", &graph).with("mutual_graph", mutual_graph);
        edges = context.read_one("mutual", &mutual, "edges").await?;
    }
    context.drop_graph(&graph).await?;
    Ok(edges)
}

/// Runs a community algorithm on `graph`, and sets each site's entry in `of_site` to its community's first
/// site.
async fn detect(context: &Context, step: &str, graph: &str, of_site: &mut [u32]) -> Result<()> {
    let _step = context.side_step(step);
    let mut query = context.query(step).with("graph", graph);
    if !context.is_edited(step) {
        query = query.packed(&["site", "community"])?;
    }
    let mut rows: Vec<(u32, i64)> = Vec::with_capacity(of_site.len());
    let take = |row: Row| {
        let site: i64 = row.get("site")?;
        let community: Option<i64> = row.get("community")?;
        if !(0..of_site.len() as i64).contains(&site) {
            return Err(Error::usage(format!(
                "{} returns the site {site}, which was not projected",
                query.statement.file()
            ))
            .hint("return GDS's nodeId as `site`"));
        }
        if let Some(community) = community {
            rows.push((site as u32, community));
        }
        Ok(())
    };
    context.each(step, &query, take).await?;
    rows.sort_unstable();
    let mut firsts = HashMap::new();
    for (site, community) in rows {
        of_site[site as usize] = *firsts.entry(community).or_insert(site);
    }
    Ok(())
}
