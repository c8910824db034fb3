//! The same deliveries under each kind of job, so that one table of slips can be tried against all of them.

use serde_json::Value;

use super::{BERLIN, Output, Project, Server, disc, offset, unique};

/// A job, and what a test needs to know of it. In any text, `@` stands for the tenant, whose name is also a label.
#[derive(Clone, Copy)]
pub struct JobKind {
    pub name: &'static str,
    /// The step that finds the deliveries, and the step that writes them, if the job has one. Each has `in_tenant`.
    pub selection: (&'static str, &'static str),
    pub write: Option<(&'static str, &'static str)>,
    /// An expression for the result of the delivery `d`.
    pub value: &'static str,
    /// Clauses with which the application gives `d` a value of its own in that place.
    pub tampering: &'static str,
    /// A column of a test's `$rows`.
    pub column: &'static str,
    pub has_groups: bool,
}

const OWN_SELECTION: &str =
    "MATCH (d:@) WHERE {{ in_tenant('d') }} AND id(d) IN $nodes AND d.location IS NOT NULL
    RETURN id(d) AS node, d.location.x AS score, toInteger(d.location.x * 10) AS community";
const OWN_PAIRS: &str =
    "MATCH (d:@) WHERE {{ in_tenant('d') }} AND id(d) IN $nodes AND d.location IS NOT NULL
    MATCH (road:@Road {id: 0}) RETURN id(d) AS node, id(road) AS other, d.location.x AS score";

pub const KINDS: [JobKind; 6] = [
    JobKind {
        name: "cluster",
        selection: ("select", include_str!("../../../queries/cluster/select.cypher")),
        write: Some(("write", include_str!("../../../queries/cluster/write.cypher"))),
        value: "d.cluster_id",
        tampering: "SET d.cluster_id = 'mine'",
        column: "cluster_id",
        has_groups: true,
    },
    JobKind {
        name: "zones",
        selection: ("select", include_str!("../../../queries/zones/select.cypher")),
        write: Some(("write", include_str!("../../../queries/zones/write.cypher"))),
        value: "d.zone_id",
        tampering: "SET d.zone_id = 'mine'",
        column: "zone_id",
        has_groups: true,
    },
    JobKind {
        name: "snap",
        selection: ("select", include_str!("../../../queries/snap/select.cypher")),
        write: Some(("write", include_str!("../../../queries/snap/write.cypher"))),
        value: "[(d)-[:SNAPPED_TO]->(road) | road.id][0]",
        tampering: "FOREACH (link IN [(d)-[link:SNAPPED_TO]->() | link] | DELETE link)
                    WITH d MATCH (road:@Road {id: 3}) CREATE (d)-[:SNAPPED_TO]->(road)",
        column: "metres",
        has_groups: true,
    },
    JobKind {
        name: "scores",
        selection: ("compute", OWN_SELECTION),
        write: None,
        value: "d.score",
        tampering: "SET d.score = 'mine'",
        column: "score",
        has_groups: false,
    },
    JobKind {
        name: "segments",
        selection: ("compute", OWN_SELECTION),
        write: None,
        value: "d.segment",
        tampering: "SET d.segment = 'mine'",
        column: "segment",
        has_groups: true,
    },
    JobKind {
        name: "pairs",
        selection: ("compute", OWN_PAIRS),
        write: None,
        value: "[(d)-[near:NEAR]->() | near.score][0]",
        tampering: "WITH d MATCH (road:@Road {id: 0}) MERGE (d)-[near:NEAR]->(road) SET near.score = 'mine'",
        column: "score",
        has_groups: false,
    },
];

/// One job on 240 deliveries, in four clumps that lie 10 km apart around a road node each. A delivery's id divided by 60
/// is its clump's. They all have the `city` a.
pub struct Trial {
    pub kind: JobKind,
    pub project: Project,
    pub tenant: String,
}

impl Trial {
    /// `settings` go into gdsrun.toml.
    pub fn new(kind: JobKind, settings: &str) -> Self {
        let (server, tenant) = (Server::shared(), unique("Trial"));
        let trial = Self { kind, project: Project::new(server), tenant };
        let centres = [0.0, 1.0, 2.0, 3.0].map(|step| offset(BERLIN, step * 10_000.0, 0.0));
        let places: Vec<_> = centres.iter().flat_map(|&centre| disc(centre, 30.0, 60)).collect();
        server.add(&trial.tenant, &trial.tenant, &places);
        server.add(&trial.fill("@Road"), &trial.tenant, &centres);
        trial.change("true", "SET d.city = 'a', d.weighed_kilos = 1");
        trial.project.write(
            "gdsrun.toml",
            trial.fill(&format!(
                "schema = {{ label = '@', event_label = '@', road_label = '@Road' }}
                 jobs.cluster.neighbours = 'exact'
                 jobs.zones = {{ capacity = 70, redraw = true, neighbours = 'exact' }}
                 jobs.snap.resnap = 'changed'\n{settings}"
            )),
        );
        let result = match kind.name {
            "scores" => "properties = ['score']",
            "segments" => "community = 'segment'",
            "pairs" => "relationship = 'NEAR'\nto = '@Road'",
            _ => return trial,
        };
        let manifest = format!("steps = [{{ file = 'compute.cypher' }}]\n[result]\n{result}");
        trial.project.job(kind.name, &trial.fill(&manifest), &[("compute", &trial.fill(kind.selection.1))]);
        trial
    }

    pub fn fill(&self, text: &str) -> String {
        text.replace('@', &self.tenant)
    }

    /// Writes one of the job's files, without `.cypher`.
    pub fn step(&self, file: &str, cypher: &str) {
        self.project.write(format!("queries/{}/{file}.cypher", self.kind.name), self.fill(cypher));
    }

    /// Adds a condition to the selection, in which `d` is the delivery.
    pub fn select_only(&self, condition: &str) {
        let (file, text) = self.kind.selection;
        let condition =
            if self.kind.name == "snap" { condition.replace("d.", "e.") } else { condition.into() };
        self.step(file, &text.replacen("WHERE {{", &format!("WHERE {condition} AND {{{{"), 1));
    }

    /// Applies `clauses` to each of the tenant's deliveries `d` that meets the condition.
    pub fn change(&self, condition: &str, clauses: &str) {
        Server::shared()
            .query(&self.fill(&format!("MATCH (d:@ {{tenant_id: '@'}}) WHERE {condition} {clauses}")));
    }

    pub fn run(&self, flags: &str) -> Output {
        self.project.line(format!("run {} --tenant {} {flags}", self.kind.name, self.tenant).trim_end())
    }

    /// The result of each delivery of any tenant, in the order of their ids.
    pub fn stored(&self) -> Vec<Value> {
        let reading = format!("MATCH (d:@) RETURN {} AS value ORDER BY d.id, d.tenant_id", self.kind.value);
        Server::shared().query(&self.fill(&reading)).iter_mut().map(|row| row["value"].take()).collect()
    }

    pub fn results(&self) -> usize {
        self.stored().iter().filter(|value| !value.is_null()).count()
    }

    /// Runs the job, which must refuse with these words and leave the result and its history as they are.
    #[track_caller]
    pub fn is_refused(&self, status: i32, words: &str) {
        let state = || {
            let all = "MATCH (n:Cluster|Zone {tenant_id: '@'}) RETURN [count(n), sum(n.size)]";
            let entries = "MATCH (n:GdsrunEntry) WHERE n.key CONTAINS '\"@\"' RETURN count(n)";
            (self.stored(), [all, entries].map(|cypher| Server::shared().value(&self.fill(cypher))))
        };
        let before = state();
        self.run("").exits(status).says(words);
        assert_eq!(state(), before, "{}", self.kind.name);
    }
}
