use crate::harness::*;

#[test]
fn the_demo_draws_a_map_and_its_suggestions_work() {
    let server = Server::shared();
    let project = Project::new(server);
    let output = project.run(&["demo", "tour"]).exits(0).prints("Westside").prints("tour/map.html");
    assert!(project.read("tour/map.html").contains("Eastside-1"));
    let clusters = server.clusters("gdsrun-demo");
    let assigned = clusters.iter().flatten().count();
    assert!(assigned > clusters.len() / 2 && assigned < clusters.len());

    let suggestions: Vec<&str> =
        output.stdout.lines().filter_map(|line| line.strip_prefix("  gdsrun ")).collect();
    assert!(suggestions.len() > 1);
    for suggestion in suggestions {
        let arguments: Vec<&str> = suggestion.split_whitespace().collect();
        Output::of(project.command(&arguments).current_dir(project.path("tour"))).exits(0);
    }
}

#[test]
fn the_demo_overwrites_nobodys_files() {
    let project = Project::offline();
    project.write("deliveries.csv", "mine");
    project.run(&["demo", "."]).exits(2).says("is not the demo's");
    assert_eq!(project.read("deliveries.csv"), "mine");
}
