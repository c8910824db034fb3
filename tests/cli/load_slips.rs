//! Flags that do not fit what is stored, or each other.

use serde_json::{Value, json};

use crate::harness::{Output, Project, Server, unique};

/// A label of this test's own, and a file for it.
struct Fixture {
    server: &'static Server,
    project: Project,
    label: String,
}

impl Fixture {
    fn new() -> Self {
        let server = Server::shared();
        let project = Project::new(server);
        project.write("in.csv", "id,code,lat,lon\n1,c,52.0,4.3\n");
        Self { server, project, label: unique("Parcel") }
    }

    /// Starts from the nodes that a first load with these flags has stored.
    fn loaded(flags: &str) -> Self {
        let fixture = Self::new();
        fixture.load(flags).exits(0);
        fixture
    }

    /// Starts from the data that `cypher` creates. In it, `@` stands for the label.
    fn created(cypher: &str) -> Self {
        let fixture = Self::new();
        fixture.server.query(&cypher.replace('@', &fixture.label));
        fixture
    }

    fn run(&self, line: &str) -> Output {
        self.project.line(&line.replace('@', &self.label))
    }

    fn load(&self, flags: &str) -> Output {
        self.run(&format!("load in.csv --label @ {flags}"))
    }

    /// The nodes, relationships and indexes of the label, in any letter case.
    fn state(&self) -> [Value; 2] {
        let is_ours = format!("toLower(name) = toLower('{}')", self.label);
        [
            format!(
                "MATCH (n) WHERE any(name IN labels(n) WHERE {is_ours}) WITH n ORDER BY elementId(n)
                 RETURN collect([[key IN keys(n) | [key, toString(n[key])]], [(n)-[r]->() | properties(r)]])"
            ),
            format!(
                "SHOW INDEXES YIELD labelsOrTypes WHERE any(name IN labelsOrTypes WHERE {is_ours}) RETURN count(*)"
            ),
        ]
        .map(|query| self.server.value(&query))
    }

    /// Asserts that the command exits 2 and changes nothing.
    #[track_caller]
    fn refuses(&self, line: &str) -> Output {
        let before = self.state();
        let output = self.run(line).exits(2);
        assert_eq!(self.state(), before);
        output
    }

    /// Runs the statement that a hint offers.
    fn follow(&self, output: &Output) {
        let statement = output.stderr.split('`').find(|part| part.starts_with("CREATE CONSTRAINT"));
        self.server.query(statement.unwrap());
    }
}

#[test]
fn a_forgotten_tenant_is_refused_and_does_not_block_the_right_load() {
    let it = Fixture::loaded("--key id --tenant north");
    it.refuses("load in.csv --label @ --key id").says("add --tenant");
    let right = it.load("--key id --tenant south").exits(0).prints("1 created");
    assert!(!right.stderr.contains("warning"), "{right}");
}

#[test]
fn a_forgotten_tenant_is_refused_without_a_constraint_and_beyond_the_sample() {
    let it = Fixture::created(
        "UNWIND range(1, 1100) AS i CREATE (:@ {id: i, tenant_id: CASE i WHEN 1100 THEN 'a' END})",
    );
    it.refuses("load in.csv --label @ --key id").says("add --tenant");
}

#[test]
fn a_file_whose_tenants_share_a_key_needs_the_tenant_in_the_key() {
    let it = Fixture::new();
    it.project.write("in.csv", "id,tenant_id\n1,a\n1,b\n");
    it.refuses("load in.csv --label @ --key id").says("line 3").says("add --key tenant_id");
    it.load("--key id --key tenant_id").exits(0).prints("2 created");
}

#[test]
fn keys_that_are_unique_across_tenants_load_without_one() {
    let it = Fixture::new();
    it.project.write("in.csv", "id,tenant_id\n1,a\n2,b\n");
    it.load("--key id").exits(0);
    it.load("--key id").exits(0).prints("2 updated");
}

#[test]
fn a_tenant_is_refused_on_a_shared_label() {
    Fixture::loaded("--key id")
        .refuses("load in.csv --label @ --key id --tenant a")
        .says("leave out --tenant");
}

#[test]
fn a_tenant_that_the_schema_cannot_store_is_a_warning() {
    let it = Fixture::new();
    it.project.write("gdsrun.toml", "schema.tenant = false");
    it.load("--key id --tenant a").exits(0).says("`tenant = false`");
}

#[test]
fn another_key_is_refused_until_it_has_a_constraint() {
    let it = Fixture::loaded("--key id --tenant a");
    it.refuses("load in.csv --label @ --tenant a --key id --key code").says("is keyed by (tenant_id, id)");
    it.follow(&it.refuses("load in.csv --label @ --tenant a --key code").says("pass --key id,"));
    it.load("--tenant a --key code").exits(0).prints("1 updated");
}

#[test]
fn a_key_that_the_nodes_lack_is_refused() {
    Fixture::created("CREATE (:@ {id: '1'})")
        .refuses("load in.csv --label @ --key ID")
        .says("did you mean `id`?");
}

#[test]
fn a_key_of_a_type_that_no_cell_gives_is_refused() {
    let it = Fixture::created("CREATE (:@ {id: duration('P1D')})");
    it.refuses("load in.csv --label @ --key id").says("duration('P1D')");
}

#[test]
fn a_tenant_may_bring_the_key_of_its_own_schema() {
    let it = Fixture::loaded("--key id --tenant a");
    it.project.write("gdsrun.toml", format!("[tenants.b.schema]\nlabel = '{}'\nkey = 'code'", it.label));
    it.load("--key code --tenant b").exits(0).prints("1 created");
}

#[test]
fn a_label_in_other_capitals_is_refused_until_it_has_a_constraint() {
    let it = Fixture::loaded("--key id");
    let load = format!("load in.csv --label {} --key id", it.label.to_lowercase());
    it.follow(&it.refuses(&load).says(&format!("--label {}", it.label)));
    it.run(&load).exits(0);
}

#[test]
fn a_tenant_in_other_capitals_is_refused_until_it_is_declared() {
    let it = Fixture::loaded("--key id --tenant acme");
    it.refuses("load in.csv --label @ --key id --tenant Acme")
        .says("--tenant acme")
        .says("[tenants.\"Acme\"]");
    it.project.write("gdsrun.toml", "[tenants.\"Acme\"]");
    it.load("--key id --tenant Acme").exits(0);
}

#[test]
fn a_likely_typo_is_a_warning() {
    let it = Fixture::loaded("--key id --tenant acme");
    it.load("--key id --tenant amce --dry-run").exits(0).says("did you mean `acme`?");
    it.run("load in.csv --label @s --key id --dry-run").exits(0).says("is a new label; did you mean");
}

#[test]
fn a_point_under_another_name_is_a_warning() {
    let it = Fixture::loaded("--key id --point place=lat,lon");
    it.project.write("gdsrun.toml", format!("schema = {{ label = '{}', tenant = false }}", it.label));
    it.load("--key id --point at=lat,lon --dry-run")
        .exits(0)
        .says("positions in `place`")
        .says("from (location)");
}

#[test]
fn stored_points_are_not_overwritten_with_text() {
    let it = Fixture::loaded("--key id --point place=lat,lon");
    it.project.write("in.csv", "id,place\n1,POINT (4 52)\n");
    it.refuses("load in.csv --label @ --key id").says("--point place=COLUMN");
    it.load("--key id --point place=place").exits(0);
}

#[test]
fn a_renamed_key_is_stored_under_its_new_name_however_it_is_named() {
    let it = Fixture::new();
    for flags in [
        "--key id --rename id=no",
        "--key no --rename id=no",
        "--key #1 --rename id=no",
        "--key id --rename #1=no",
    ] {
        it.load(flags).exits(0);
    }
    assert_eq!(
        it.server.value(&format!("MATCH (n:{}) RETURN collect([n.no, n.id])", it.label)),
        json!([["1", null]])
    );
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let it = Fixture::new();
    for (flags, cause) in [
        ("--label @ --key id --type lat=text --type lat=float", "--type names the column `lat` twice"),
        ("--label @ --key id --rename lat=a --rename #3=b", "--rename names the column `lat` twice"),
        ("--label @ --key id --key ID", "--key names the column `id` twice"),
        ("--label @ --key id --rename id=", "which is a --key"),
        ("--relationship R --from @.id=id --from @.id=code --to @.id=id", "both `id` and `code`"),
    ] {
        it.run(&format!("load in.csv {flags}")).exits(2).says(cause);
    }
}

#[test]
fn a_flag_without_effect_is_a_warning() {
    let it = Fixture::new();
    it.project.write("in.jsonl", "{\"id\": 1}\n");
    for (arguments, warning) in [
        ("in.jsonl --skip-rows 1", "--skip-rows has no effect on JSON"),
        ("in.csv --restart", "--restart has no effect"),
        ("in.csv --rename code= --type code=text", "--type has no effect on `code`"),
        ("in.csv --point at=lat,lon --rename lat=north", "--rename stores no `north`"),
    ] {
        it.run(&format!("load {arguments} --label @ --key id --dry-run")).exits(0).says(warning);
    }
}

const LINK: &str = "load in.csv --relationship TO_@ --from @.id=id --to @.id=id";

#[test]
fn relationships_between_tenants_nodes_need_a_tenant_even_where_keys_are_not_shared() {
    let it = Fixture::loaded("--key id --tenant north");
    it.refuses(LINK).says("add --tenant");
    it.project.write("in.csv", "id,tenant_id\n1,north\n");
    it.run(&format!("{LINK} --from @.tenant_id=tenant_id --to @.tenant_id=tenant_id"))
        .exits(0)
        .prints("1 created");
}

#[test]
fn relationships_between_shared_nodes_are_not_overwritten_by_another_tenant() {
    let it = Fixture::loaded("--key id");
    it.refuses(&format!("{LINK} --tenant a")).says("all tenants would share");
    it.refuses(&format!("{LINK} --tenant-column code")).says("all tenants would share");
    it.project.write("in.csv", "id,tenant_id\n1,a\n");
    it.run(LINK).exits(0).prints("1 created");
    it.run(LINK).exits(0).prints("1 updated");
    it.project.write("in.csv", "id,tenant_id\n1,b\n");
    it.refuses(LINK).says("belongs to the tenant `a`");
}

#[test]
fn relationships_are_not_loaded_by_another_key_or_type_than_the_stored_ones() {
    let it =
        Fixture::created("CREATE (n:@ {id: '1'})-[:TO_@ {code: 'c'}]->(n), (n)-[:TO_@ {code: 'd'}]->(n)");
    it.refuses(LINK).says("overwrite them all");
    it.refuses(&format!("{LINK} --key lat")).says("would double them");
    it.refuses(&format!("{} --key code", LINK.replace("TO_", "to_"))).says("--relationship TO_");
    it.run(&format!("{LINK} --key code")).exits(0).prints("0 created, 1 updated");
}

#[test]
fn parallel_relationships_are_found_behind_many_others() {
    let it = Fixture::created(
        "CREATE (hub:@ {id: '0'}) FOREACH (id IN range(2, 10100) | CREATE (hub)-[:TO_@]->(:@ {id: toString(id)}))
         CREATE (n:@ {id: '1'})-[:TO_@ {code: 'c'}]->(n), (n)-[:TO_@ {code: 'd'}]->(n)",
    );
    it.refuses(LINK).says("overwrite them all");
}

#[test]
fn dedupe_refuses_a_part_of_a_constraints_key() {
    let it = Fixture::new();
    it.project.write("in.csv", "id,line\n1,1\n1,2\n");
    it.load("--key id --key line").exits(0);
    it.refuses("dedupe --label @ --key id --apply").says("--key id --key line");
}

#[test]
fn dedupe_keeps_apart_the_tenants_of_a_tenants_own_schema() {
    let it = Fixture::created("CREATE (:@ {id: 1, owner: 'a'}), (:@ {id: 1, owner: 'b'})");
    it.project.write("gdsrun.toml", "tenants.a.schema.tenant = 'owner'");
    it.run("dedupe --label @ --key id --apply").exits(1).says("add --key owner").prints("removed 0 nodes");
}

#[test]
fn dedupe_offers_a_constraint_that_lets_tenants_share_a_key() {
    let it = Fixture::created("CREATE (:@ {id: 1, tenant_id: 'a'})");
    it.run("dedupe --label @ --key id").exits(0).prints("n.tenant_id, n.id");
}

#[test]
fn audit_refuses_a_key_that_no_node_has() {
    Fixture::created("CREATE (:@ {email: 1})")
        .refuses("audit --label @ --key emial")
        .says("did you mean `email`?");
}

#[test]
fn audit_warns_of_a_key_without_its_tenant_and_of_settings_that_no_node_fits() {
    let it = Fixture::loaded("--key id --tenant a --point place=lat,lon");
    it.run("audit --label @ --key id").says("add --key tenant_id");
    it.project.write("gdsrun.toml", format!("schema.label = '{}'", it.label));
    it.run("audit --label @").says("has `location`, which [schema] names");
}

/// The label has a constraint on its key alone. Its first 1,200 nodes are shared, and then `a` and `b` have one each.
fn with_late_tenants() -> Fixture {
    let it = Fixture::created("CREATE CONSTRAINT FOR (n:@) REQUIRE n.id IS UNIQUE");
    for cypher in [
        "UNWIND range(1, 1200) AS i CREATE (:@ {id: toString(i)})",
        "CREATE (:@ {id: 'a1', tenant_id: 'a', due: date('2026-03-14')}), (:@ {id: 'b1', tenant_id: 'b'})",
    ] {
        it.server.query(&cypher.replace('@', &it.label));
    }
    it
}

#[test]
fn no_row_reaches_another_tenants_node_wherever_its_tenant_comes_from() {
    let it = with_late_tenants();
    let new_rows = |cells: &str| (0..1_500).map(|row| format!("new{row}{cells}\n")).collect::<String>();
    for (file, flags) in [
        (format!("id,n\n{}a1,1\n", new_rows(",1")), ""),
        (format!("id,n\n{}a1,1\n", new_rows(",1")), "--tenant b"),
        (format!("id,tenant_id\n{}a1,b\n", new_rows(",b")), ""),
        (format!("id,tenant_id\n{}a1,\n", new_rows(",b")), ""),
        (format!("id,account\n{}a1,b\n", new_rows(",b")), "--tenant-column account"),
    ] {
        it.project.write("in.csv", file);
        it.refuses(&format!("load in.csv --label @ --key id --batch-size 500 {flags}"))
            .says("line 1502")
            .says("belongs to the tenant `a`");
    }
    it.project.write("in.csv", "id,n\n7,1\n");
    it.load("--key id").exits(0).prints("1 updated");
    it.project.write("in.csv", "id,tenant_id\na1,a\nb2,b\n");
    it.load("--key id").exits(0).prints("1 created, 1 updated");
}

#[test]
fn no_relationship_reaches_another_tenants_node() {
    let it = with_late_tenants();
    let link = "load in.csv --relationship TO_@ --from @.id=from --to @.id=to";
    for (file, flags, cause) in [
        ("from,to\n1,2\n1,a1\n", "", "names no tenant"),
        ("from,to,tenant_id\nb1,a1,b\n", "", "belongs to the tenant `a`"),
        ("from,to,t\nb1,a1,b\n", "--from @.tenant_id=t", "belongs to the tenant `a`"),
        ("from,to,t,u\nb1,a1,b,a\n", "--from @.tenant_id=t --to @.tenant_id=u", "would link the tenants"),
    ] {
        it.project.write("in.csv", file);
        it.refuses(&format!("{link} {flags}")).says(cause);
    }
    it.project.write("in.csv", "from,to,tenant_id\nb1,1,b\na1,a1,a\n");
    it.run(link).exits(0).prints("2 created");
}

#[test]
fn two_tenants_loads_at_once_never_take_each_others_nodes() {
    let it = Fixture::created("CREATE CONSTRAINT FOR (n:@) REQUIRE n.id IS UNIQUE");
    let loads = ["a", "b"].map(|tenant| {
        let rows: String = (0..5_000).map(|id| format!("{id},{tenant}\n")).collect();
        it.project.write(tenant, format!("id,tenant_id\n{rows}"));
        it.project.start(&format!("load {tenant} --label {} --key id --max-rejects 5000 --json", it.label))
    });
    for (tenant, load) in ["a", "b"].into_iter().zip(loads.map(Output::after)) {
        let stored =
            it.server.value(&format!("MATCH (n:{} {{tenant_id: '{tenant}'}}) RETURN count(n)", it.label));
        let report = load.json();
        assert_eq!(
            [report["created"].as_u64().unwrap_or(0), report["updated"].as_u64().unwrap_or(0)],
            [stored.as_u64().unwrap(), 0]
        );
    }
}

#[test]
fn a_load_in_several_passes_writes_nothing_if_a_later_one_is_refused() {
    let it = with_late_tenants();
    it.project.write("gdsrun.toml", "tenants.beta.id = 'b'");
    it.project.write("in.csv", "id,account\nc1,c\na1,beta\n");
    it.refuses("load in.csv --label @ --key id --tenant-column account").says("belongs to the tenant `a`");
}

#[test]
fn a_type_that_only_late_nodes_have_is_kept_too() {
    let it = with_late_tenants();
    it.project.write("in.csv", "id,tenant_id,due\na1,a,soon\n");
    it.refuses("load in.csv --label @ --key id").says("`due` is stored as date");
}

#[test]
fn a_column_in_other_capitals_is_refused_until_it_is_renamed() {
    let it = Fixture::loaded("--key id");
    it.project.write("in.csv", "id,Code\n1,d\n");
    it.refuses("load in.csv --label @ --key id").says("--rename Code=code");
    it.load("--key id --rename Code=code").exits(0).prints("1 updated");
}

#[test]
fn dedupe_merges_nodes_that_share_a_placeholder_only_if_the_keys_are_trusted() {
    for key in ["", "N/A", "4.1E+17"] {
        let it =
            Fixture::created(&format!("UNWIND ['a', 'a', '{key}', '{key}'] AS id CREATE (:@ {{id: id}})"));
        it.refuses("dedupe --label @ --key id --apply").says("missing or rounded");
        it.run("dedupe --label @ --key id --apply --trust-keys").exits(0).prints("removed 2 nodes");
    }
}

#[test]
fn a_pipe_and_a_generated_key_are_loaded_whole_after_their_lookup() {
    let it = with_late_tenants();
    it.project.write("in.jsonl", "{\"n\": 1}\n{\"n\": 1}\n");
    let flags = ["load", "-", "--label", &it.label, "--generate-key=id", "--tenant=b", "--batch-size=2"];
    for counts in ["2 created, 0 updated", "0 created, 2 updated"] {
        let file = std::fs::File::open(it.project.path("in.jsonl")).unwrap();
        Output::of(it.project.command(&flags).stdin(file)).exits(0).prints(counts);
    }
}
