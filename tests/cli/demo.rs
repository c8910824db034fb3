use crate::harness::*;

#[test]
fn the_demo_draws_a_map_and_its_suggestions_work() {
    let server = Server::shared();
    let project = Project::new(server);
    let output = project.run(&["demo", "tour"]).exits(0).prints("Westside").prints("tour/map.html");
    assert!(project.read("tour/map.html").contains("Eastside-1"));
    for map in ["map", "roads", "zones"] {
        assert!(output.stderr.contains(&format!("Wrote tour/{map}.html")), "{output}");
    }
    assert!(!output.stderr.contains("warning: roads"), "{output}");
    let clusters = server.clusters("gdsrun-demo");
    let assigned = clusters.iter().flatten().count();
    assert!(assigned > clusters.len() * 9 / 10 && assigned < clusters.len());
    // Ten neighbourhoods, one of them on both banks of the river; six streets; and the pocket, the second night's only news.
    assert_eq!(std::collections::HashSet::<&String>::from_iter(clusters.iter().flatten()).len(), 18);
    let news: Vec<_> = output.stdout.lines().filter(|line| line.contains(", at 54.")).collect();
    assert!(news.len() == 1 && news[0].contains("is a new pocket of 90 deliveries"), "{output}");

    let suggestions: Vec<&str> =
        output.stdout.lines().filter_map(|line| line.strip_prefix("  gdsrun ")).collect();
    assert!(suggestions.len() > 1);
    for suggestion in suggestions {
        let arguments: Vec<&str> = suggestion.split_whitespace().collect();
        Output::of(project.command(&arguments).current_dir(project.path("tour"))).exits(0);
        let is_bad = ["--force", "--since", "history"].iter().any(|word| arguments.contains(word));
        assert_eq!(server.clusters("gdsrun-demo") != clusters, is_bad, "after {suggestion}");
    }
}

#[test]
fn the_demo_overwrites_nobodys_files() {
    let project = Project::offline();
    project.write("deliveries.csv", "mine");
    project.run(&["demo", "."]).exits(2).says("is not the demo's");
    assert_eq!(project.read("deliveries.csv"), "mine");
}
