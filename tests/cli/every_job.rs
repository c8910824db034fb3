//! One table of slips, and one of ordinary nights, against every kind of job. None has a setting for a guard.

use crate::harness::*;

const BY_CITY: &str = "tenants.@.regions.property = 'city'";
const BY_BOXES: &str = "tenants.@.regions.boxes = { north = [13, 52, 15, 53], south = [13, 42, 15, 43] }";

/// Makes a test of each row, which runs once for each kind of job.
macro_rules! for_every_job {
    ($($name:ident($settings:expr) => $test:expr;)*) => {$(
        #[test]
        fn $name() {
            for kind in KINDS {
                eprintln!("The job is {}.", kind.name);
                let test: fn(&Trial) = $test;
                test(&Trial::new(kind, $settings));
            }
        }
    )*};
}

fn moved(degrees_south: i32) -> String {
    format!("SET d.location = point({{latitude: d.location.y - {degrees_south}, longitude: d.location.x}})")
}

for_every_job! {
    a_feed_that_blanks_most_positions_is_refused("") => |trial| {
        trial.run("").exits(0);
        trial.change("d.id >= 60", "REMOVE d.location");
        trial.run("--dry-run").exits(0).says("a real run would refuse");
        trial.is_refused(1, "from 240 results to 60");
        trial.run("--force").exits(0);
        assert_eq!(trial.results(), 60);
    };

    a_feed_that_scrambles_the_positions_is_refused("") => |trial| {
        trial.run("").exits(0);
        // Each clump's deliveries are dealt out to all four.
        trial.change("true", "WITH d MATCH (road:@Road {id: d.id % 4})
            SET d.location = point({latitude: d.location.y, longitude: road.location.x + d.id / 1e6})");
        if trial.kind.has_groups {
            trial.is_refused(1, "of the 240 nodes that had one");
        }
        trial.project.edit("gdsrun.toml", "schema =", "max_changed = 0.8\nschema =");
        trial.run("").exits(0);
    };

    a_feed_that_puts_the_nodes_outside_every_box_erases_nothing(BY_BOXES) => |trial| {
        trial.run("").exits(0);
        trial.change("true", &moved(20));
        if trial.kind.name == "snap" {
            trial.run("").exits(0).says("240 points in no region");
        } else {
            trial.is_refused(1, "from 240 results to 0");
        }
        assert_eq!(trial.results(), 240);
    };

    a_feed_that_blanks_one_regions_property_erases_nothing(BY_CITY) => |trial| {
        trial.change("d.id >= 60", "SET d.city = 'b'");
        trial.run("").exits(0);
        trial.change("d.id >= 60", "REMOVE d.city");
        trial.run("").exits(i32::from(trial.kind.name != "snap"));
        assert_eq!(trial.results(), 240);
    };

    the_applications_values_are_not_taken_over_by_a_first_run("") => |trial| {
        trial.change("d.id < 5", trial.kind.tampering);
        trial.is_refused(1, "5 values");
        trial.is_refused(1, "this job has not written");
        trial.run("--force").exits(0);
        trial.run("").exits(0);
        assert_eq!(trial.results(), 240);
    };

    a_value_that_was_changed_by_hand_is_not_overwritten("") => |trial| {
        trial.run("").exits(0);
        trial.change("d.id = 7", trial.kind.tampering);
        trial.is_refused(1, "1 value");
    };

    a_selection_without_the_tenant_is_refused("") => |trial| {
        Server::shared().add(&trial.tenant, "another", &disc(BERLIN, 30.0, 10));
        let (file, text) = trial.kind.selection;
        let text = text.replace("{{ in_tenant(", "true OR {{ in_tenant(");
        trial.step(file, &text);
        trial.is_refused(2, "another");
    };

    a_write_that_finds_other_tenants_nodes_is_rolled_back("") => |trial| {
        Server::shared().add(&trial.tenant, "another", &disc(BERLIN, 30.0, 10));
        let slip = "MATCH (any:@) WHERE any.tenant_id = $tenant AND any.id < 0 OR any.id = 1 SET any.touched = true";
        match trial.kind.write {
            Some((file, text)) => {
                trial.step(file, &text.replace("RETURN count(*)", &format!("WITH 1 AS one {slip} RETURN count(*)")));
                trial.is_refused(2, "would change a node of another tenant, `another`");
            }
            None => {
                let manifest = format!("queries/{}/job.toml", trial.kind.name);
                trial.project.edit(&manifest, "}]", "}, { file = 'more.cypher', writes = true }]");
                trial.step("more", slip);
                trial.run("").exits(2).says("would change a node of another tenant, `another`");
            }
        }
        assert_eq!(Server::shared().value(&trial.fill("MATCH (d:@) RETURN count(d.touched)")), 0);
    };

    a_misspelt_property_is_refused("") => |trial| {
        trial.select_only("d.wieghed_kilos IS NULL");
        trial.is_refused(1, "did you mean `weighed_kilos`?");
    };

    a_test_that_could_not_fail_is_refused("") => |trial| {
        trial.step("tests/t", "WITH $figures AS all WITH all AS f WHERE f.pionts > 0 RETURN 1 AS wrong");
        trial.is_refused(2, "did you mean `points`?");
        trial.step("tests/t", &format!("UNWIND $rows AS row WITH row WHERE row.{}s < 0 RETURN row", trial.kind.column));
        trial.is_refused(2, &format!("did you mean `{}`?", trial.kind.column));
        trial.step("tests/t", "CALL gds.model.drop('@', false) YIELD modelName RETURN modelName");
        trial.is_refused(2, "changes what the server holds");
    };

    a_window_that_turns_over_wholly_or_has_a_quiet_day_passes("") => |trial| {
        for window in ["d.id < 60", "d.id >= 60", "d.id < 50", "d.id >= 120"] {
            trial.select_only(window);
            trial.run("").exits(0);
        }
        assert_eq!(trial.results(), if trial.kind.name == "snap" { 240 } else { 120 });
    };

    nodes_that_move_to_another_region_are_no_loss_and_nobody_elses(BY_BOXES) => |trial| {
        trial.run("").exits(0);
        trial.change("d.id >= 60", &moved(10));
        trial.change("d.id >= 60", "SET d.location = point({latitude: d.location.y, longitude: d.location.x + 0.0001})");
        Server::shared().query(&trial.fill(&format!("MATCH (d:@Road) WHERE d.id > 0 {}", moved(10))));
        trial.run("--region north").exits(0);
        trial.run("--region south").exits(0);
        assert_eq!(trial.results(), 240);
    };

    a_region_may_retire(BY_CITY) => |trial| {
        trial.change("d.id >= 120", "SET d.city = 'b'");
        trial.run("").exits(0);
        trial.change("d.id < 120", "SET d.city = 'c'");
        trial.change("d.id >= 120", "DETACH DELETE d");
        trial.run("").exits(0);
        assert_eq!(trial.results(), 120);
    };
}
