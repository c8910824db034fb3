//! What a map holds of the nights before its own.

use serde_json::{Value, json};

use crate::harness::*;

/// For each of the map's nights, newest first, each group's size and how many deliveries joined and left it.
fn stories(trial: &Trial) -> Vec<Value> {
    let page = trial.project.read("map.html");
    let data = page.split(r#"id="data">"#).nth(1).unwrap().split("</script>").next().unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    let story = |night: &Value| {
        let groups = night["clusters"].as_array().unwrap().iter();
        let mut groups: Vec<_> = groups.map(|group| json!([group["size"], group["turnover"]])).collect();
        groups.sort_by_key(Value::to_string);
        Value::from(groups)
    };
    data["nights"].as_array().unwrap().iter().map(story).collect()
}

#[test]
fn a_map_tells_the_nights_up_to_its_own() {
    for kind in &KINDS[..2] {
        let trial = Trial::new(*kind, "");
        let first = trial.run("--json").exits(0).json()["run_id"].as_str().unwrap().to_string();
        trial.change("d.id < 5", "DELETE d");
        let first_night = Value::from(vec![json!([60, null]); 4]);
        let second_night = json!([[55, [0, 5]], [60, [0, 0]], [60, [0, 0]], [60, [0, 0]]]);

        trial.run("--dry-run --map map.html").exits(0);
        assert_eq!(stories(&trial), [json!([]), first_night.clone()], "{}", kind.name);
        trial.run("--map map.html").exits(0);
        assert_eq!(stories(&trial), [second_night.clone(), first_night.clone()], "{}", kind.name);

        let export = format!("export --job {} --tenant {} -o map.html", kind.name, trial.tenant);
        trial.project.line(&export).exits(0);
        assert_eq!(stories(&trial), [second_night, first_night.clone()], "{}", kind.name);
        trial.project.line(&format!("{export} --at {first}")).exits(0);
        assert_eq!(stories(&trial), [first_night], "{}", kind.name);
    }
}
