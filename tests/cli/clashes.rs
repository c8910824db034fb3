//! A name of the user's that gdsrun has too is an error where it has two meanings, and nowhere else.

use crate::harness::*;

const ONE_STEP: &str = "steps = [{ file = 'mine.cypher' }]";

#[test]
fn a_job_cannot_have_the_folder_of_built_in_steps() {
    for name in ["snap", "zones", "spatial"] {
        let project = Project::offline();
        project.job(name, ONE_STEP, &[("mine", "RETURN 1 AS size")]);
        project
            .line("render cluster")
            .exits(2)
            .says(&format!("queries/{name}/job.toml: `{name}` is the folder of built-in steps"))
            .says(&format!("`my_{name}`"));
    }
}

#[test]
fn a_source_cannot_have_the_name_of_a_built_in_job() {
    let project = Project::offline();
    let source = "[sources.zones]\npath = 'a.csv'\nlabel = 'Area'\nkey = ['id']\n[build]\nzones = []";
    project.write("gdsrun.toml", source);
    project.line("check").exits(1).says("`zones` is both a source and a job").says("rename the source");
}

#[test]
fn params_cannot_have_the_name_of_a_setting_or_of_a_steps_parameter() {
    for (job, name) in [("cluster", "inertia"), ("zones", "fill"), ("zones", "latitudes")] {
        let project = Project::offline();
        project.write("gdsrun.toml", format!("jobs.{job}.params.{name} = 1"));
        project.line("check").exits(1).says(&format!("`params.{name}` hides the {job} job's own `${name}`"));
    }
}

#[test]
fn a_namesake_of_a_schema_key_is_a_parameter_but_no_jinja_variable() {
    let project = Project::offline();
    project.write("gdsrun.toml", "jobs.cluster.params = { zone_id = 'north', label = 'express' }");
    project.select_only("d.zone_id = $zone_id AND d.kind = $label");
    project.line("render cluster").exits(0).prints("zone_id => 'north';").prints("MATCH (d:Delivery)");
    project.select_only("d.{{ zone_id | name }} IS NULL");
    project.line("render cluster").exits(2).says("select.cypher: `zone_id` is both a key of [schema]");

    let manifest = format!("{ONE_STEP}\nsettings.road_label = 'Street'");
    project.job("mine", &manifest, &[("mine", "MATCH (n:{{ road_label | name }}) RETURN count(n) AS size")]);
    project.line("render mine").exits(2).says("`road_label` is both").says("give your setting another name");
}

#[test]
fn the_names_of_zones_are_free_until_the_project_uses_that_job() {
    for (schema, error) in [
        ("label = 'Zone'", "`zone_label`: zones need another label"),
        ("key = 'zone_id'", "`zone_id`: this property is in use"),
        ("cluster_label = 'Zone'", "`cluster` and `zones` both store `Zone`"),
    ] {
        let project = Project::offline().initialised();
        project.edit("gdsrun.toml", "[schema]\n", &format!("[schema]\n{schema}\n"));
        project.line("check --strict").exits(0);
        project.line("run zones --tenant a --set count=2").exits(2).says(error).says("under [schema]");
        project.edit("gdsrun.toml", "# [jobs.zones]", "[jobs.zones]");
        project.line("render cluster").exits(2).says(error);
    }
}
