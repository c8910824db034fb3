//! The settings that every job has which finds communities among positions.

/// Declares a job's settings as a struct with the given fields and defaults, followed by the shared ones. The
/// ranges in the attributes are enforced.
///
/// The job must give the struct a method `is_tiled`, which says whether a region may be cut into tiles.
///
/// This is a macro because a struct that serde flattens into another can neither refuse an unknown key nor
/// name the key whose value is wrong.
macro_rules! declare {
    (pub struct $name:ident { $($(#[$about:meta])* pub $field:ident: $kind:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$about])* pub $field: $kind,)*
            /// How many nearest positions each position chooses. Only pairs that choose each other are neighbours.
            #[schemars(range(min = 1, max = 1000))]
            pub top_k: usize,
            /// How neighbours are found: "gds" uses gds.knn.mutate, and "exact" uses a faster k-d tree in the runner.
            pub neighbours: $crate::spatial::communities::NeighbourEngine,
            /// The community algorithm: "louvain" or "leiden".
            pub algorithm: $crate::spatial::communities::Algorithm,
            /// The share of its neighbours that gds.knn compares in each round.
            #[schemars(range(min = 0.01, max = 1))]
            pub sample_rate: f64,
            /// gds.knn stops when a round changes less than this share of the neighbours.
            #[schemars(range(min = 0, max = 0.99))]
            pub delta_threshold: f64,
            /// How many random candidates gds.knn tries for each position in each round.
            #[schemars(range(max = 1000))]
            pub random_joins: u32,
            /// The random seed for gds.knn, Leiden, and the search for the centres of zones.
            pub seed: i64,
            /// A region with more distinct positions than this is cut along gaps wider than the radius, and projected in parts.
            #[schemars(range(min = 1))]
            pub max_sites: usize,
            /// The most distinct positions in one graph. More are cut into tiles, which GDS works on side by side. Clusters with `merge = false` are not cut.
            #[schemars(range(min = 100))]
            pub tile_sites: usize,
            /// How many nodes one statement writes, and one transaction of a write that is too large to go whole.
            #[schemars(range(min = 1, max = 1_000_000))]
            pub batch_size: usize,
            /// Free-form values for your own edits: `days = 30` is `$days` in every template.
            #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
            pub params: toml::Table,
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($field: $default,)*
                    top_k: 8,
                    neighbours: $crate::spatial::communities::NeighbourEngine::Gds,
                    algorithm: $crate::spatial::communities::Algorithm::Louvain,
                    sample_rate: 1.0,
                    delta_threshold: 0.002,
                    random_joins: 1,
                    seed: 42,
                    max_sites: 500_000,
                    tile_sites: 25_000,
                    batch_size: 2_500,
                    params: toml::Table::new(),
                }
            }
        }

        impl $name {
            /// The method by which communities are found, with one tile at a time.
            pub fn method(&self) -> $crate::spatial::communities::Method {
                $crate::spatial::communities::Method {
                    top_k: self.top_k,
                    neighbours: self.neighbours,
                    algorithm: self.algorithm,
                    tile_sites: if self.is_tiled() { self.tile_sites } else { usize::MAX },
                    lanes: 1,
                }
            }
        }
    };
}

pub(crate) use declare as spatial_settings;
