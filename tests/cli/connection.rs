//! Finding a server, and being told what is wrong with it.

use std::net::TcpListener;

use crate::harness::*;

const REGIONS: [&str; 2] = ["regions", "--tenant=a"];

#[test]
fn flags_win_over_the_environment_and_that_over_an_env_file() {
    let server = Server::shared();
    let project = Project::offline();
    project.write("gdsrun.toml", "[tenants.a]");
    project.write(".env", format!("NEO4J_URL={}", server.uri));
    project.run(&REGIONS).exits(2).says("gdsrun reads NEO4J_URI");
    project.write(".env", "");
    project.run(&REGIONS).exits(2).says("gdsrun server start");

    project.write(
        ".env",
        format!(
            "\u{feff}# Saved on Windows\r\nneo4j_uri={}\r\nNEO4J_PASSWORD={}\r\n",
            server.uri, server.password
        ),
    );
    project.run(&REGIONS).exits(0);
    let closed = format!("bolt://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    Output::of(project.command(&REGIONS).env("NEO4J_URI", &closed)).exits(75).says("cannot reach");
    Output::of(project.command(&REGIONS).env("NEO4J_URI", &closed).args(["--uri", &server.uri])).exits(0);
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let uri = format!("bolt://{}", silent.local_addr().unwrap());
    Project::offline().run(&["run", "cluster", "--tenant=a", "--uri", &uri]).exits(75).says("no answer");
}

#[test]
fn a_wrong_password_is_named_and_never_shown() {
    let server = Server::shared();
    for uri in [server.uri.clone(), server.uri.replace("bolt:", "neo4j:")] {
        let project = Project::offline();
        let mut command = project.command(&["regions", "--tenant=a", "--json", "--verbose", "--uri", &uri]);
        // This uses another account, because Neo4j locks an account after three failed logins.
        command.env("NEO4J_USERNAME", "nobody").env("NEO4J_PASSWORD", "hunter22");
        let output = Output::of(&mut command).exits(2).says("refused the login");
        assert!(!output.to_string().contains("hunter22"));
    }
}

#[test]
fn another_programs_line_in_an_env_file_is_passed_over() {
    let (server, project) = (Server::shared(), Project::offline());
    let ours = format!("NEO4J_URI={}\nNEO4J_PASSWORD='{}'", server.uri, server.password);
    project.write(
        ".env",
        format!("OWNER=the team's\n{ours}\nAURA_INSTANCENAME=Test instance\nNOTE=it's late\n"),
    );
    project.line("runs --limit 1").exits(0);
}

#[test]
fn a_variable_that_is_not_set_never_chooses_the_default_database() {
    let project = Project::new(Server::shared());
    let runs = || project.command(&["runs", "--limit=1"]);
    project.write(".env", "NEO4J_DATABASE=${MY_DATABASE:-staging}");
    Output::of(&mut runs()).exits(2).says("staging");
    Output::of(runs().env("MY_DATABASE", "neo4j")).exits(0);
    project.write(".env", "NEO4J_DATABASE=$MY_DATABASE");
    Output::of(&mut runs()).exits(2).says(".env:1").says("not set");
    Output::of(runs().env("MY_DATABASE", "neo4j")).exits(0);
    project.write(".env", "NEO4J_DB=staging");
    Output::of(&mut runs()).exits(2).says("gdsrun reads NEO4J_DATABASE");
    project.write(".env", "");
    Output::of(runs().env("NEO4J_DATABASE", "")).exits(2).says("is set, but empty");
}
