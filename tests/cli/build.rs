//! `build`: order, selection, failures, sources that have not changed, and faults.

use std::time::Instant;

use crate::harness::*;

#[test]
fn one_command_goes_from_a_file_to_every_tenants_results_and_a_second_has_little_to_do() {
    let pipeline = Pipeline::new(Server::shared());
    let tasks = pipeline.build("--all-tenants --metrics build.prom -o {job}-{tenant}.csv", 0);
    assert_eq!(
        tasks.join(", "),
        "deliveries done, cluster0 done, cluster1 done, cluster2 done, crowding0 done, crowding1 done, crowding2 done"
    );
    assert!(
        pipeline
            .stored()
            .iter()
            .zip([600, 400, 200])
            .all(|(&[nodes, ids, crowd], rows)| nodes == rows && crowd > ids && ids > 0)
    );
    assert_eq!(pipeline.project.read(format!("cluster-{}.csv", pipeline.tenants[2])).lines().count(), 201);
    // Prometheus accepts the metrics, and a second build finds nothing changed.
    let mut promtool = std::process::Command::new("promtool");
    Output::of(
        promtool
            .args(["check", "metrics"])
            .stdin(std::fs::File::open(pipeline.project.path("build.prom")).unwrap()),
    )
    .exits(0);
    assert_eq!(
        pipeline.build("+cluster --all-tenants", 0),
        ["deliveries done=", "cluster0 done=", "cluster1 done=", "cluster2 done="]
    );
}

#[test]
fn a_failed_test_skips_what_follows_for_that_tenant_alone() {
    let pipeline = Pipeline::new(Server::shared());
    pipeline.project.write(
        "queries/cluster/tests/enough.cypher",
        "WITH $figures AS f WHERE f.points < 300 RETURN f.points",
    );
    let tasks = pipeline.build("--all-tenants", 1);
    assert_eq!(
        [&tasks[2], &tasks[3], &tasks[5], &tasks[6]],
        ["cluster1 done", "cluster2 failed", "crowding1 done", "crowding2 skipped"]
    );
    assert_eq!(pipeline.stored()[2], [200, 0, 0]);
}

#[test]
fn a_source_loads_only_the_named_tenants_and_again_whenever_it_may_differ() {
    let pipeline = Pipeline::new(Server::shared());
    let first = format!("deliveries --tenant {}", pipeline.tenants[0]);
    let is_loaded = |arguments: &str| pipeline.build(arguments, 0) == ["deliveries done"];
    // Only the named tenant is loaded, and only once.
    assert!(is_loaded(&first) && !is_loaded(&first));
    assert_eq!(pipeline.stored(), [[600, 0, 0], [0; 3], [0; 3]]);
    // A load of all tenants also counts for each of them.
    assert!(is_loaded("deliveries") && !is_loaded(&first));
    assert!(!is_loaded("deliveries --force") && is_loaded("deliveries --reload"));
    // Deleted nodes, an edited file and edited settings each cause a new load.
    pipeline.server.query(&format!("MATCH (d:{} {{id: '7'}}) DELETE d", pipeline.label));
    assert!(is_loaded("deliveries"));
    pipeline.project.edit("deliveries.csv", "\n0,", "\nzero,");
    assert!(is_loaded(&first) && is_loaded("deliveries"));
    pipeline.project.edit("gdsrun.toml", "key =", "timestamp = 'loaded_at'\nkey =");
    assert!(is_loaded("deliveries"));
    assert_eq!(pipeline.stored(), [[601, 0, 0], [400, 0, 0], [200, 0, 0]]);
}

#[test]
fn a_source_that_corrects_another_follows_each_of_its_loads() {
    let pipeline = Pipeline::new(Server::shared());
    let Pipeline { project, label, tenants, .. } = &pipeline;
    project.write("fixes.csv", "id,lat,lon\n0,10,10\n");
    let fixes = format!(
        "[sources.fixes]\npath = 'fixes.csv'\nlabel = '{label}'\nkey = 'id'\ntenant = '{}'\npoint.location = 'lat,lon'",
        tenants[0]
    );
    project.edit("gdsrun.toml", "[build]", &format!("{fixes}\n[build]\nfixes = ['deliveries']"));
    pipeline.build("+fixes", 0);
    pipeline.build("deliveries --reload", 0);
    assert_eq!(pipeline.build("+fixes", 0), ["deliveries done=", "fixes done"]);
    assert_eq!(pipeline.build(&format!("+fixes --tenant {}", tenants[1]), 0), ["deliveries done="]);
}

#[test]
fn a_row_without_a_tenant_loads_nothing_and_skips_the_jobs() {
    let pipeline = Pipeline::new(Server::shared());
    pipeline.project.edit("deliveries.csv", &format!("\n3,{}", pipeline.tenants[0]), "\n3,");
    let output = pipeline.project.line(&format!("build --tenant {}", pipeline.tenants[1])).exits(2);
    output.says(": deliveries.csv, line 5").says("no tenant in the column `account`").prints("skipped");
    assert_eq!(pipeline.stored(), [[0; 3]; 3]);
}

#[test]
fn run_takes_several_tenants_and_a_target_has_its_own_connection_and_settings() {
    let pipeline = Pipeline::new(Server::shared());
    let Pipeline { project, server, tenants, .. } = &pipeline;
    pipeline.build("deliveries", 0);
    project.write(".env.prod", format!("NEO4J_URI={}\nNEO4J_PASSWORD='{}'", server.uri, server.password));
    let layers = format!(
        "[targets.prod]\nenv_file = '.env.prod'\njobs.cluster.radius_m = 90\n[tenants.{}]\njobs.cluster.radius_m = 70",
        tenants[1]
    );
    project.edit("gdsrun.toml", "[build]", &format!("{layers}\n[build]"));
    let mut command =
        project.command(&["run", "cluster", "--json", "--tenant", &tenants[0], "--tenant", &tenants[1]]);
    let report =
        Output::of(command.env("GDSRUN_TARGET", "prod").env("NEO4J_PASSWORD", "a stale one")).exits(0).json();
    assert_eq!(
        [0, 1].map(|at| report["tasks"][at]["regions"][0]["settings"]["radius_m"].as_f64()),
        [Some(90.0), Some(70.0)]
    );
    assert!(!report.to_string().contains(&server.password));
}

#[test]
fn the_tasks_of_one_build_queue_for_memory_behind_each_other() {
    let server = Server::alone();
    let pipeline = Pipeline::new(&server);
    pipeline.project.edit("gdsrun.toml", "schema =", "memory_budget = '30MiB'\nschema =");
    assert!(
        pipeline.build("+cluster --all-tenants --parallel 3", 0).iter().all(|task| task.ends_with("done"))
    );
}

#[test]
fn started_twice_or_killed_at_any_moment_one_more_build_gives_the_whole_result_and_leaves_no_graph() {
    let kills: usize = std::env::var("FAULTS").map_or(2, |count| count.parse().unwrap());
    let server = Server::alone();
    let (undisturbed, start) = (Pipeline::new(&server), Instant::now());
    // Two builds start at once. Their result is the one to expect after each kill.
    let twice = [(); 2]
        .map(|()| undisturbed.project.start("build --all-tenants"))
        .map(|child| Output::after(child).status);
    assert!(twice.contains(&0) && twice.iter().all(|status| [0, 75].contains(status)), "{twice:?}");
    let (expected, mut usual, mut random) =
        (undisturbed.stored(), start.elapsed(), fastrand::Rng::with_seed(1));
    assert!(expected.iter().all(|[_, ids, crowd]| crowd > ids));

    // Each round kills a build at a random moment. It counts only if the build was still running.
    let mut landed = 0;
    while landed < kills {
        let pipeline = Pipeline::new(&server);
        let (mut victim, start) = (pipeline.project.start("build --all-tenants"), Instant::now());
        std::thread::sleep(usual.mul_f64(random.f64()));
        match victim.try_wait().unwrap() {
            None => landed += 1,
            Some(_) => usual = start.elapsed(),
        }
        victim.kill().unwrap();
        victim.wait().unwrap();
        pipeline.build("--all-tenants --wait 30s", 0);
        assert_eq!(pipeline.stored(), expected);
        assert_eq!(server.graphs(), [""; 0]);
    }
}

#[test]
fn all_tenants_includes_those_whose_nodes_an_earlier_job_creates() {
    let pipeline = Pipeline::new(Server::shared());
    let Pipeline { project, server, label, .. } = &pipeline;
    let create = format!("MERGE (s:{label}Stop {{tenant_id: $tenant, id: 1}}) RETURN count(*) AS written");
    project.job("stops", "steps = [{ file = 'write.cypher', writes = true }]", &[("write", &create)]);
    project.job(
        "score",
        &format!(
            "label = '{label}Stop'\nsteps = [{{ file = 'score.cypher' }}]\nresult.properties = ['score']"
        ),
        &[("score", "UNWIND $nodes AS node RETURN node, 2 AS score")],
    );
    project.edit("gdsrun.toml", "[build]", "[build]\nstops = ['deliveries']\nscore = ['stops']");
    assert_eq!(pipeline.build("score --all-tenants", 2), ["score failed"]);
    pipeline.build("+score --all-tenants", 0);
    assert_eq!(server.value(&format!("MATCH (s:{label}Stop) RETURN sum(s.score)")), 6);
}

#[test]
fn a_build_that_runs_nothing_fails_and_names_the_source_that_is_left_out() {
    let Pipeline { project, .. } = &Pipeline::new(Server::shared());
    let tenant = unique("tenant");
    project.edit("gdsrun.toml", "tenant_column = \"account\"", &format!("tenant = '{tenant}'"));
    project.line("build deliveries --tenant b").exits(2).says("nothing ran");
    project.line("build deliveries -o rows.csv").exits(2).says("can write rows.csv");
    project.edit("gdsrun.toml", "deliveries = []\ncluster = [\"deliveries\"]", "cluster = []");
    for line in ["build --all-tenants", "run cluster --all-tenants"] {
        project.line(line).exits(2).says("does not name the source `deliveries`");
    }
    project.edit("gdsrun.toml", "[build]", &format!("[tenants.{tenant}]\n[build]"));
    project.line("build cluster --all-tenants").exits(2).says("does not name the source `deliveries`");
}

#[test]
fn a_refused_source_leaves_the_record_of_its_last_load() {
    let pipeline = Pipeline::new(Server::shared());
    let Pipeline { project, server, label, .. } = &pipeline;
    let records = || {
        server.value(&format!(
            "MATCH (s:GdsrunSource) WHERE s.key CONTAINS '\"{label}\"' RETURN collect(properties(s))"
        ))
    };
    let good = project.read("deliveries.csv");
    for outcome in ["deliveries done", "deliveries done="] {
        let before = records();
        project.write("deliveries.csv", format!("{good}7,,52,13\n"));
        pipeline.build("deliveries", 2);
        assert_eq!(records(), before);
        project.write("deliveries.csv", &good);
        assert_eq!(pipeline.build("deliveries", 0), [outcome]);
    }
}

#[test]
fn a_job_without_tenants_is_skipped_after_a_source_that_is_worth_another_try() {
    let (project, label) = (Project::new(Server::shared()), unique("Parcel"));
    // This stands in for a PostgreSQL server that is restarting, and hangs up on every client.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for needs in ["['rows']", "[]"] {
        project.write(
            "gdsrun.toml",
            format!(
                "schema.label = '{label}'
                 sources.rows = {{ url = 'postgres://me@{address}/shop', query = 'SELECT 1 AS id', label = '{label}', key = 'id' }}
                 build = {{ rows = [], cluster = {needs} }}"
            ),
        );
        let report = project.line("build --all-tenants --json").exits(75).json();
        assert_eq!(report["tasks"][1]["status"], "skipped");
    }
}

#[test]
fn a_signal_just_after_a_successful_job_does_not_keep_its_files_from_being_written() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 50.0, 30)));
    project.write("gdsrun.toml", "build.cluster = []");
    let finish = include_str!("../../queries/runner/record/finish.cypher").lines().last().unwrap();
    for command in ["run", "build"] {
        let proxy = Proxy::to(server);
        let child = project
            .start(&format!("{command} cluster --tenant {tenant} --uri {} -o {command}.csv", proxy.uri));
        // The run's record is finished after its last region, and only a few statements follow.
        let start = Instant::now();
        while !proxy.sent().iter().any(|sent| sent.contains(finish)) {
            assert!(start.elapsed().as_secs() < 120);
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        signal(&child, Signal::TERM);
        let output = Output::after(child);
        assert!(output.status == 0 || command == "build" && output.status == 143, "{output}");
        assert_eq!(project.read(format!("{command}.csv")).lines().count(), 31);
    }
}
