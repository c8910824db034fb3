//! `gdsrun server`. A start takes many seconds, so each one here serves several checks.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, kill_process, kill_process_group};
use serde_json::json;

use crate::harness::*;

const START: [&str; 9] =
    ["server", "start", "--json", "--port", "0", "--heap", "512m", "--page-cache", "64m"];

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn script(project: &Project, relative: &str, body: &str) {
    project.write(relative, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(relative), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn gds_projects_and_measures_a_graph() {
    let (server, name) = (Server::shared(), unique("graph"));
    let version = std::env::var("GDSRUN_GDS_VERSION").unwrap_or("2.13.9".into());
    assert_eq!(server.value("RETURN gds.version()"), version);
    let parameters = json!({ "name": name, "pairs": [[0, 1], [1, 2]] });
    server.query_with(
        "UNWIND $pairs AS pair
         RETURN gds.graph.project($name, pair[0], pair[1], {
           sourceNodeProperties: {at: [1.0, 2.0]}, targetNodeProperties: {at: [1.0, 2.0]},
           relationshipProperties: {weight: 1.0}}).nodeCount",
        parameters.clone(),
    );
    let listed =
        server.query_with("CALL gds.graph.list($name) YIELD nodeCount, sizeInBytes", parameters.clone());
    server.query_with("CALL gds.graph.drop($name) YIELD graphName", parameters);
    assert_eq!(listed[0]["nodeCount"], 3);
    assert!(listed[0]["sizeInBytes"].as_i64().unwrap() > 0, "{listed:?}");
}

#[test]
fn values_reach_the_server_and_come_back() {
    let value = json!({ "none": null, "list": [1, 2.5, "é", true], "map": { "empty": [] } });
    let rows = Server::shared().query_with("RETURN $value AS value, null AS none", json!({ "value": value }));
    assert_eq!(rows, [json!({ "value": value, "none": null })]);
}

#[test]
fn only_its_user_can_read_the_password() {
    let server = Server::shared();
    let status = server.run(&["server", "status"]).exits(0).prints(&server.uri).prints("connection.env");
    let report = server.run(&["server", "status", "--json", "--verbose"]).exits(0);
    assert_eq!(mode(report.json()["env_file"].as_str().unwrap()), 0o600);
    assert_eq!(mode(server.folder().join("password")), 0o600);
    assert_eq!(mode(server.folder()), 0o700);

    let logs = fs::read_dir(server.folder().join("logs")).unwrap();
    let logs = logs.map(|log| fs::read_to_string(log.unwrap().path()).unwrap());
    for text in logs.chain([status, report].map(|output| output.to_string())) {
        assert!(!text.contains(&server.password));
    }
}

#[cfg(target_os = "linux")]
fn process_folder(server: &Server) -> std::path::PathBuf {
    format!("/proc/{}", server.run(&["server", "status", "--json"]).exits(0).json()["pid"]).into()
}

#[test]
#[cfg(target_os = "linux")]
fn the_password_is_not_on_the_command_line() {
    let server = Server::shared();
    let arguments = fs::read_to_string(process_folder(server).join("cmdline")).unwrap();
    assert!(arguments.contains("org.neo4j.server") && !arguments.contains(&server.password));
}

#[test]
#[cfg(target_os = "linux")]
fn it_listens_on_one_loopback_port_and_nowhere_else() {
    const LISTENING: &str = "0A";
    let server = Server::shared();
    let process = process_folder(server);
    let open = fs::read_dir(process.join("fd")).unwrap().flatten();
    let open: Vec<_> = open.flat_map(|file| fs::read_link(file.path())).collect();
    let mut addresses = Vec::new();
    for protocol in ["tcp", "tcp6", "udp", "udp6"] {
        // A kernel without IPv6 lacks two of the tables.
        let table = fs::read_to_string(process.join("net").join(protocol)).unwrap_or_default();
        for fields in table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
            let (address, state, inode) = (fields[1], fields[3], fields[9]);
            if open.contains(&format!("socket:[{inode}]").into())
                && (state == LISTENING || protocol.starts_with("udp"))
            {
                // IPv6 sockets show an IPv4 address behind this prefix.
                addresses.push(address.trim_start_matches("0000000000000000FFFF0000").to_owned());
            }
        }
    }
    // The table changes while it is read, so a line may come twice.
    addresses.dedup();
    let port: u16 = server.uri.rsplit(':').next().unwrap().parse().unwrap();
    assert_eq!(addresses, [format!("{:08X}:{port:04X}", u32::from_ne_bytes([127, 0, 0, 1]))]);
}

#[test]
fn a_second_start_leaves_the_server_as_it_is() {
    let server = Server::shared();
    let before = server.run(&["server", "status", "--json"]).json();
    assert_eq!(server.run(&["server", "start", "--json"]).exits(0).json(), before);
    let other = server.run(&["server", "start", "--json", "--heap", "3g"]).exits(0).says("other options");
    assert_eq!(other.json(), before);
}

#[test]
fn a_server_outlives_interrupted_starts_and_a_restart() {
    let project = Project::offline();
    project.write(project.server_folder().join("custom.conf"), "server.memory.pagecache.size=48m\n");
    interrupted_and_simultaneous_first_starts_end_in_one_server(&project);
    let server = project.into_server(&["--no-gds"]);
    assert_eq!(server.value("SHOW PROCEDURES YIELD name WHERE name STARTS WITH 'gds.' RETURN count(*)"), 0);
    assert_eq!(server.value("SHOW SETTINGS 'server.memory.pagecache.size' YIELD value"), "48.00MiB");

    // Starts are slow, so one restart tests both that data survives and that a read-only database is refused.
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 50.0, 30)));
    let gds = Server::shared();
    project.write(".env", format!("GDS_PASSWORD={}", gds.password));
    project.cluster(&tenant, &["--gds-uri", &gds.uri]);
    data_address_and_password_survive_a_restart(&server, "server.databases.default_to_read_only=true");
    a_database_that_cannot_be_written_is_found_before_anything_is_computed(&project, &tenant, gds);
}

fn a_database_that_cannot_be_written_is_found_before_anything_is_computed(
    project: &Project,
    tenant: &str,
    gds: &Server,
) {
    let run = format!("run cluster --json --tenant {tenant} --gds-uri {}", gds.uri);
    assert!(project.line(&run).exits(2).says("cannot write").says("GRANT WRITE").json()["regions"].is_null());
    project.write("gdsrun.toml", "schema.cluster_label = 'Other'");
    project.line(&run).exits(2).says("administrator").says("FOR (n:Other) REQUIRE");
    project.line(&format!("{run} --dry-run")).exits(0);
}

fn interrupted_and_simultaneous_first_starts_end_in_one_server(project: &Project) {
    // With the shared server up, Maven has the jars and only copies them to this test's cache.
    Server::shared();
    let neighbour = Project::offline();
    let (cache, folder) = (project.path("a cache: é"), project.server_folder());
    let start = |project: &Project| {
        start(project.command(&START).arg("--no-gds").env("XDG_CACHE_HOME", &cache).process_group(0))
    };
    let interrupt = |child: Child, signal| {
        kill_process_group(Pid::from_child(&child), signal).unwrap();
        assert_ne!(Output::after(child).status, 0);
    };

    let downloading = start(project);
    until(300, || cache.join("gdsrun/partial/lib").exists());
    interrupt(downloading, Signal::KILL);

    // Two projects fill one cache at once. Then one server is killed while it creates its database.
    let (first, beside) = (start(project), start(&neighbour));
    until(300, || neighbour.server_folder().join("lib").exists());
    interrupt(beside, Signal::KILL);
    until(300, || folder.join("data/databases/system").exists());
    let pid = fs::read_to_string(folder.join("run/pid")).unwrap();
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    Output::after(first).exits(1).says("Neo4j did not start");

    // A signal to the process group ends the command but not its server. Two simultaneous starts both find
    // it.
    let second = start(project);
    let read_pid = || fs::read_to_string(folder.join("run/pid")).unwrap_or_default();
    until(300, || ![pid.as_str(), ""].contains(&read_pid().as_str()));
    let pid = read_pid();
    interrupt(second, Signal::TERM);
    project.run(&["server", "status"]).exits(75);
    for child in [start(project), start(project)] {
        assert_eq!(Output::after(child).exits(0).json()["pid"].to_string(), pid.trim());
    }
}

fn data_address_and_password_survive_a_restart(server: &Server, custom_conf: &str) {
    server.query("CREATE (:Kept {answer: 42})");
    assert_eq!(server.run(&["server", "stop", "--json"]).exits(0).json()["stopped"], true);
    server.run(&["server", "status"]).exits(75);

    fs::write(server.folder().join("custom.conf"), "server.memory.pagecash.size=48m\n").unwrap();
    server.run(&START).exits(1).says("pagecash").says("custom.conf");
    fs::write(server.folder().join("custom.conf"), custom_conf).unwrap();
    server.restart();
    assert_eq!(server.value("MATCH (kept:Kept) RETURN kept.answer"), 42);
}

#[test]
fn a_stale_process_id_is_never_signalled() {
    let project = Project::offline();
    let mut bystander = start(Command::new("cat").stdin(Stdio::piped()));
    project.write(project.server_folder().join("run/pid"), bystander.id().to_string());
    project.write(project.server_folder().join("run/alive.lock"), "");
    assert_eq!(project.run(&["server", "status", "--json"]).exits(75).json()["running"], false);
    assert_eq!(project.run(&["server", "stop", "--json"]).exits(0).json()["stopped"], false);
    assert!(bystander.wait().unwrap().success());
}

#[test]
fn status_and_stop_create_nothing() {
    let project = Project::offline();
    project.run(&["server", "status"]).exits(75).prints("not running");
    project.run(&["server", "stop"]).exits(0).says("not running");
    assert!(!project.server_folder().exists());
}

#[test]
fn a_missing_or_old_tool_is_named_with_how_to_install_it() {
    let project = Project::offline();
    let start = |java_home: &str| {
        let mut command = project.command(&START);
        command.env("PATH", project.path("bin")).env("XDG_CACHE_HOME", project.path("cache"));
        command.env_remove("GDSRUN_NEO4J_VERSION").env_remove("GDSRUN_GDS_VERSION");
        Output::of(command.env("JAVA_HOME", java_home))
    };
    script(&project, "old/bin/java", "echo 'openjdk version \"11.0.2\"' >&2");
    script(&project, "new/bin/java", "echo 'openjdk version \"21.0.1\"' >&2");
    start("").exits(2).says("`java` was not found").says("apt install openjdk-17");
    start("nowhere").exits(2).says("nowhere/bin/java` (from JAVA_HOME) was not found");
    start("old").exits(2).says("needs Java 17").says("is Java 11");
    script(
        &project,
        "broken/bin/java",
        "echo 'Picked up JDK_JAVA_OPTIONS: -x'; echo 'Unrecognized option'; exit 1",
    );
    start("broken").exits(2).says("failed: Unrecognized option");
    start("new").exits(2).says("`mvn` was not found").says("apt install maven");
    script(&project, "bin/mvn", "echo 'Apache Maven 3.0.5'");
    start("new").exits(2).says("is Maven 3.0");
    script(&project, "bin/mvn", "echo 'Apache Maven 3.9.9'; echo '[ERROR] no route'; [ \"$2\" = --version ]");
    start("new").exits(75).says("could not download Neo4j: no route").says("maven.log");
}

#[test]
fn a_heap_without_a_unit_is_refused() {
    let project = Project::offline();
    project.run(&["server", "start", "--heap", "4"]).exits(2).says("such as 512m or 4g");
}

#[test]
fn a_port_that_is_taken_is_refused() {
    let project = Project::offline();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    project
        .run(&["server", "start", "--port", &port])
        .exits(2)
        .says(&format!("cannot listen on port {port}"));
}

#[test]
fn a_gds_version_that_is_a_path_is_refused() {
    let project = Project::offline();
    Output::of(project.command(&START).env("GDSRUN_GDS_VERSION", "../2")).exits(2).says("not a version");
}

#[test]
fn a_heap_in_custom_conf_is_refused_with_its_line() {
    let project = Project::offline();
    project.write(project.server_folder().join("custom.conf"), "# More\nserver.memory.heap.max_size=8g\n");
    project.run(&START).exits(2).says("custom.conf:2").says("--heap");
}
