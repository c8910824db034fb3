//! The names of the parameters that the runner provides, and of the keys of `[schema]` that belong to no job.

/// The parameters that describe the tenant and the region of a run.
pub const OF_THE_PLACE: [&str; 9] =
    ["tenant", "region", "west", "south", "east", "north", "region_values", "cutoff", "lon_scale"];

/// The parameters that every step may use but whose values are known only during a run, with their Cypher
/// types.
pub const OF_THE_RUN: [(&str, &str); 2] = [("now", "ZONED DATETIME"), ("run_id", "STRING")];

/// The further names that are reserved in a job that has a job.toml.
const OF_A_MANIFEST: [&str; 3] = ["nodes", "rows", "params"];

/// The keys of `[schema]` that belong to no job.
pub const OF_THE_SCHEMA: [&str; 4] = ["label", "key", "tenant", "location"];

/// Whether every job with a job.toml has a parameter of this name.
pub fn is_parameter_of_a_manifest(name: &str) -> bool {
    OF_THE_PLACE.contains(&name)
        || OF_A_MANIFEST.contains(&name)
        || OF_THE_RUN.iter().any(|(own, _)| *own == name)
}
