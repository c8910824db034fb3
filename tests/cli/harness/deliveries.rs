//! Generated deliveries, and what the database says of their clusters.

use std::ops::Range;

use serde_json::json;

use super::{Server, unique};

/// Latitude and longitude.
pub type Place = (f64, f64);

pub const BERLIN: Place = (52.5, 13.4);
const METRES_PER_DEGREE: f64 = 111_319.543;

pub fn offset((latitude, longitude): Place, east: f64, north: f64) -> Place {
    let longitude = longitude + east / METRES_PER_DEGREE / latitude.to_radians().cos();
    (latitude + north / METRES_PER_DEGREE, (longitude + 180.0).rem_euclid(360.0) - 180.0)
}

/// `count` places, evenly on a disc.
pub fn disc(centre: Place, radius_m: f64, count: usize) -> Vec<Place> {
    let place = |index: usize| {
        let (distance, angle) =
            (radius_m * ((index as f64 + 0.5) / count as f64).sqrt(), index as f64 * 2.399_963);
        offset(centre, distance * angle.cos(), distance * angle.sin())
    };
    (0..count).map(place).collect()
}

/// Blobs of differing sizes on a few kilometres, over a thin scatter.
pub fn town(centre: Place, count: usize) -> Vec<Place> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut unit = move || random.f64() * 2.0 - 1.0;
    let side = (count as f64).sqrt() * 40.0;
    let blobs: Vec<_> =
        (0..count.div_ceil(200)).map(|_| (side * unit(), side * unit(), 70.0 + 40.0 * unit())).collect();
    let place = |index: usize| match blobs[index % blobs.len()] {
        _ if index.is_multiple_of(23) => offset(centre, 1.5 * side * unit(), 1.5 * side * unit()),
        (east, north, size) => {
            offset(centre, east + size * (unit() + unit()), north + size * (unit() + unit()))
        }
    };
    (0..count).map(place).collect()
}

impl Server {
    /// A new tenant with a delivery at each place.
    pub fn tenant(&self, places: &[Place]) -> String {
        let tenant = unique("tenant");
        self.add("Delivery", &tenant, places);
        tenant
    }

    /// The nodes' ids count on from those that the tenant has.
    pub fn add(&self, label: &str, tenant: &str, places: &[Place]) {
        let count =
            format!("MATCH (d:{label} {{tenant_id: $tenant}}) RETURN coalesce(max(d.id) + 1, 0) AS next");
        let next = self.query_with(&count, json!({ "tenant": tenant }))[0]["next"].as_u64().unwrap();
        self.add_from(label, tenant, next, places);
    }

    pub fn add_from(&self, label: &str, tenant: &str, next: u64, places: &[Place]) {
        for (batch, first) in places.chunks(10_000).zip((next..).step_by(10_000)) {
            self.query_with(
                &format!(
                    "UNWIND range(0, size($places) - 1) AS i CREATE (:{label} {{id: $first + i, tenant_id: $tenant,
                     location: point({{latitude: $places[i][0], longitude: $places[i][1]}})}})"
                ),
                json!({ "places": batch, "first": first, "tenant": tenant }),
            );
        }
    }

    /// Each delivery's cluster, in the order of their ids.
    pub fn clusters(&self, tenant: &str) -> Vec<Option<String>> {
        let query = "MATCH (d:Delivery {tenant_id: $tenant}) WITH d ORDER BY d.id RETURN collect(coalesce(d.cluster_id, '')) AS ids";
        let ids = self.query_with(query, json!({ "tenant": tenant }))[0]["ids"].take();
        assert!(ids != json!([]), "{tenant} has no deliveries, so any claim about all of them would hold");
        ids.as_array()
            .unwrap()
            .iter()
            .map(|id| id.as_str().filter(|id| !id.is_empty()).map(String::from))
            .collect()
    }

    /// Sets a property, to a Cypher expression of `d`, on those of the tenant's deliveries whose id lies in `ids`.
    pub fn set(&self, tenant: &str, ids: Range<u64>, property: &str, value: &str) {
        let Range { start, end } = ids;
        self.query(&format!(
            "MATCH (d:Delivery {{tenant_id: '{tenant}'}}) WHERE {start} <= d.id < {end} SET d.{property} = {value}"
        ));
    }

    /// Each id is held by as many deliveries as its `Cluster` node says, and no id lacks that node.
    #[track_caller]
    pub fn assert_sizes_are_right(&self, tenant: &str) {
        let ask = |cypher| self.query_with(cypher, json!({ "tenant": tenant }));
        let sizes = "MATCH (c:Cluster {tenant_id: $tenant}) RETURN c.id AS id, c.size AS size ORDER BY id";
        let members = "MATCH (d:Delivery {tenant_id: $tenant}) WHERE d.cluster_id IS NOT NULL
                       RETURN d.cluster_id AS id, count(*) AS size ORDER BY id";
        let sizes = ask(sizes);
        assert!(!sizes.is_empty(), "no cluster is stored");
        assert_eq!(sizes, ask(members));
    }

    pub fn graphs(&self) -> Vec<String> {
        serde_json::from_value(self.value("CALL gds.graph.list() YIELD graphName RETURN collect(graphName)"))
            .unwrap()
    }

    /// Terminates the runs' transactions of one role, or of every role.
    pub fn terminate(&self, role: Option<&str>) {
        let tagged = "SHOW TRANSACTIONS YIELD transactionId, metaData
                  WHERE metaData.gdsrun IS NOT NULL AND metaData.role = coalesce($role, metaData.role)
                  RETURN collect(transactionId) AS ids";
        let found = self.query_with(tagged, json!({ "role": role })).remove(0);
        if found["ids"] != json!([]) {
            self.query_with("TERMINATE TRANSACTIONS $ids", found);
        }
    }

    /// Whether a run's step that holds `text` is running, and is not only being explained.
    pub fn is_running(&self, text: &str) -> bool {
        let query = "SHOW TRANSACTIONS YIELD currentQuery, metaData
                     WHERE currentQuery CONTAINS $text AND metaData.role = 'work' RETURN count(*) AS found";
        self.query_with(query, json!({ "text": text }))[0]["found"] != 0
    }
}
