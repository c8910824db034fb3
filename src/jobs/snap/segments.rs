//! Matches each of a page's events with the nearest road segment.

use rayon::prelude::*;

use super::events::Event;
use super::snapped::{Matched, RoadLink};
use crate::cypher::templates::built_in;
use crate::error::Result;
use crate::geo::Bounds;
use crate::process::blocking;
use crate::run::Context;
use crate::spatial::roads::{self, EDGES, Foot, Segments};

/// An edited step may read other relationships than the runner measures. Those are taken to be no longer than this.
const LONGEST_UNMEASURED_M: f64 = 10_000.0;

/// The length of the longest segment, in metres.
struct Longest(f64);

/// Fails if there is no segment at all, since every event would then be stamped as unmatched.
pub async fn require(context: &Context) -> Result<()> {
    let mut cursor =
        context.data.cursor(&context.query(EDGES).with_list("box", [-180.0, -90.0, 180.0, 90.0])).await?;
    let first = cursor.next().await?;
    cursor.close().await;
    first.map(drop).ok_or_else(|| roads::none_found(context, "with a position"))
}

pub async fn matches(context: &Context, events: &[Event], radius_m: f64) -> Result<Matched> {
    let positions: Vec<_> = events.iter().map(|event| event.position).collect();
    let Some(bounds) = Bounds::around(positions.iter().flatten().copied()) else {
        return Ok(Matched { links: vec![None; events.len()], roads: Default::default() });
    };
    let measuring = async {
        let query = built_in("runner/snap/longest_segment", context.target.variables())?.query();
        Ok(Longest(context.data.read_one(&query, "metres").await?))
    };
    let longest = context.once_a_run(measuring).await?.0.max(if context.is_edited(EDGES) {
        LONGEST_UNMEASURED_M
    } else {
        0.0
    });
    let roads = roads::read(context, bounds.grown(radius_m + longest), false).await?;
    context.step("nearest");
    blocking(move || {
        let segments = Segments::new(&roads, roads.edges.iter());
        let link = |Foot { position, metres, ends: [near, far] }| RoadLink {
            road: near,
            metres,
            foot: Some((position, far)),
        };
        let find = |position: Option<_>| {
            segments.nearest(&roads, position?).filter(|foot| foot.metres <= radius_m).map(link)
        };
        Matched { links: positions.into_par_iter().map(find).collect(), roads }
    })
    .await
}
