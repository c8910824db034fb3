//! The definitions that `schedule` prints. The scripts in tests/schedulers/ try them on real schedulers.

use crate::harness::*;

#[test]
fn a_cron_job_needs_a_tenant() {
    let project = Project::offline();
    project.run(&["schedule", "kubernetes", "--image=i"]).exits(2).says("--tenant");
}

#[test]
fn definitions_keep_names_as_text() {
    let project = Project::offline();
    project.write(
        "gdsrun.toml",
        r#"tenants."A\"\n$(x)".regions.boxes = { a = [0, 0, 1, 1], b = [1, 1, 2, 2] }"#,
    );
    project
        .run(&["schedule", "kubernetes", "--image=i"])
        .exits(0)
        .prints(r#"- "--tenant=A\"\n$$(x)""#)
        .prints("completions: 2")
        .prints("--shard=$(JOB_COMPLETION_INDEX)/2");
    project
        .run(&["schedule", "airflow", "--tenant=A\"\n$(x)", "--job=snap", "--cron=@daily"])
        .exits(0)
        .prints(r#"TENANTS: list[str] = ["A\"\n$(x)"]"#)
        .prints("JOB = \"snap\"");
}

#[test]
fn a_misspelt_job_gets_a_suggestion() {
    let project = Project::offline();
    project.run(&["schedule", "airflow", "--job=clutser"]).exits(2).says("did you mean `cluster`");
}

#[test]
fn characters_that_yaml_forbids_are_escaped() {
    let project = Project::offline();
    let tenant = "--tenant=a\u{7f}\u{85}\u{2028}\u{1f69a}";
    let escaped = r#"a\u007f\u0085\u2028\U0001f69a""#;
    project.run(&["schedule", "kubernetes", "--image=i", tenant]).exits(0).prints(escaped);
    project.run(&["schedule", "airflow", tenant]).exits(0).prints(escaped);
}

#[test]
fn a_shared_job_is_scheduled_once_for_each_database() {
    let project = Project::offline();
    project.write("gdsrun.toml", "tenants = { a = {}, b = {}, c = { database = 'other' } }");
    project.write("queries/roads/job.toml", "format = 1\nshared = true\nsteps = [{ file = 'count.cypher' }]");
    project.write("queries/roads/count.cypher", "RETURN 1 AS one");
    let cron_jobs = |tenants: &str| {
        let output = project.line(&format!("schedule kubernetes --image=i --job=roads {tenants}")).exits(0);
        output.stdout.matches("kind: CronJob").count()
    };
    let all = "--tenant=a --tenant=b --tenant=c";
    assert_eq!([cron_jobs(""), cron_jobs(all)], [1, 2]);
    project.line(&format!("schedule airflow --job=roads {all}")).exits(0).prints(r#"= ["a", "c"]"#);
}

#[test]
fn init_keeps_the_password_out_of_an_image() {
    let project = Project::offline().initialised();
    assert!(project.read(".dockerignore").lines().any(|line| line == "**/.env"));
}

#[test]
fn init_warns_of_a_dockerignore_that_lets_the_password_in() {
    let project = Project::offline().initialised();
    project.write(".dockerignore", "mine\n");
    project.run(&["init"]).exits(0).says(".dockerignore does not list .env");
}

#[test]
fn shards_side_by_side_give_what_one_process_gives() {
    let (server, places) = (Server::shared(), town(BERLIN, 1_000));
    let project = Project::new(server);
    let boxes = "boxes = { a = [13, 52, 13.4, 52.5], b = [13.4, 52, 14, 52.5], c = [13, 52.5, 13.4, 53], d = [13, 52, 14, 53] }";
    for regions in [boxes, "property = 'part'"] {
        let [whole, shared] = [(); 2].map(|()| server.tenant(&places));
        server.query(&format!(
            "MATCH (d:Delivery) WHERE d.tenant_id IN ['{whole}', '{shared}'] SET d.part = d.id % 5"
        ));
        project.write(
            "gdsrun.toml",
            format!(
                "jobs.cluster.neighbours = 'exact'
                 tenants.{whole}.regions.{regions}
                 tenants.{shared}.regions.{regions}"
            ),
        );

        let all = project.cluster(&whole, &[])["regions"].as_array().unwrap().len();
        let children = ["0/3", "1/3", "2/3"].map(|shard| {
            start(&mut project.command(&["run", "cluster", "--json", "--tenant", &shared, "--shard", shard]))
        });
        let taken =
            children.map(|child| Output::after(child).exits(0).json()["regions"].as_array().unwrap().len());
        assert_eq!(taken.iter().sum::<usize>(), all);
        assert_eq!(server.clusters(&shared), server.clusters(&whole));
    }
}

#[test]
fn a_dag_for_one_tenant_leaves_out_the_sources_of_others() {
    let project = Project::new(Server::shared());
    let label = unique("Row");
    project.write("rows.csv", "id\n1\n");
    let source = format!("path = 'rows.csv', label = '{label}', key = 'id'");
    let sources =
        format!("sources.ours = {{ {source}, tenant = 'a' }}\nsources.theirs = {{ {source}, tenant = 'b' }}");
    project.write("gdsrun.toml", format!("{sources}\nbuild = {{ theirs = ['ours'], cluster = ['theirs'] }}"));
    project.line("schedule airflow").exits(0).prints(r#""name": "theirs""#);
    let dag =
        project.line("schedule airflow --tenant a").exits(0).prints(r#""id": "cluster", "needs": ["ours"]"#);
    assert!(!dag.stdout.contains("theirs"));
    project.line("build ours --tenant=a").exits(0);

    project.write("gdsrun.toml", format!("{sources}\nbuild.theirs = []"));
    project.line("schedule airflow --tenant a").exits(2).says("nothing would run");
}
