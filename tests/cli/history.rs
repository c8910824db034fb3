//! `history`, `export --at` and `changes --since`, and what takes things out of a history.

use serde_json::{Value, json};

use crate::harness::*;

/// A shop whose job stores `score`, which is `n` times the setting `times`.
fn scored() -> Shop {
    let shop = Shop::new(
        "properties = ['score']",
        "WITH c WHERE c.n < $below RETURN id(c) AS node, c.n * $times AS score",
    );
    shop.edit_manifest("[result]", "settings = { times = 1, below = 9 }\n[result]");
    shop
}

/// Runs the job, and returns the run's id.
fn night(shop: &Shop, flags: &str) -> String {
    shop.line(&format!("run @ --json {flags}")).exits(0).json()["run_id"].as_str().unwrap().into()
}

fn runs(shop: &Shop, flags: &str) -> Vec<Value> {
    shop.line(&format!("history @ --json {flags}")).exits(0).json()["runs"].as_array().unwrap().clone()
}

fn export(shop: &Shop, at: &str) -> String {
    shop.line(&format!("export --job @ --at {at} -o then.csv")).exits(0);
    shop.project.read("then.csv").lines().skip(1).collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn it_lists_the_runs_that_changed_the_result_and_any_run_or_day_can_be_exported() {
    let shop = scored();
    shop.line("history @").exits(0).prints("No run has changed this result");
    let first = night(&shop, "--as-of 2026-03-01T02:00");
    let idle = night(&shop, "--as-of 2026-03-02T02:00");
    let third = night(&shop, "--as-of 2026-03-03T02:00 --set times=2 --set below=5");
    let listed = runs(&shop, "");
    assert_eq!(listed.iter().map(|run| &run["run_id"]).collect::<Vec<_>>(), [&json!(third), &json!(first)]);
    assert_eq!(listed[0]["as_of"], "2026-03-03T02:00:00Z");
    let figures =
        |region: &Value| json!([region["name"], region["written"], region["removed"], region["size"]]);
    let regions: Vec<_> = listed[0]["regions"].as_array().unwrap().iter().map(figures).collect();
    assert_eq!(regions, [json!(["DE", 2, 1, 2]), json!(["NL", 2, 0, 3])]);

    let then = "c3,DE,3 c4,DE,4 c5,DE,5 c0,NL,0 c1,NL,1 c2,NL,2";
    shop.query("MATCH (c:@ {n: 1}) DELETE c");
    shop.query("CREATE (:@ {tenant_id: '@', n: 1, email: 'new', country: 'NL'})");
    let fourth = night(&shop, "");
    for at in [&first, &idle, "2026-03-01", "2026-03-03T01:59"] {
        assert_eq!(export(&shop, at), then, "{at}");
    }
    assert_eq!(export(&shop, "2026-03-03"), "c3,DE,6 c4,DE,8 c0,NL,0 c1,NL,2 c2,NL,4");
    assert_eq!(export(&shop, &fourth), "c3,DE,3 c4,DE,4 c5,DE,5 c0,NL,0 c2,NL,2 new,NL,1");
    shop.line("export --job @ --at 2026-02-28 -o x.csv").exits(2).says("had stored no result by 2026-02-28");
    shop.line("export --job @ --at yesterday -o x.csv").exits(2).says("a run's id from `gdsrun history`");

    let story: Vec<_> =
        runs(&shop, "--key c1").iter().map(|run| json!([run["run_id"], run["after"]])).collect();
    assert_eq!(
        story,
        [json!([fourth, null]), json!([third, { "score": 2 }]), json!([first, { "score": 1 }])]
    );
    let net = shop.line(&format!("changes --job @ --since {first} --json")).exits(0).json();
    let counts =
        |region: &Value| ["added", "removed", "changed"].map(|name| region["results"][0][name].clone());
    assert_eq!(
        json!([counts(&net["regions"][0]), counts(&net["regions"][1])]),
        json!([[0, 0, 0], [1, 1, 0]])
    );
    shop.line("changes --job @")
        .exits(0)
        .prints("1 added, 0 removed, 2 changed")
        .prints("'c3': from {score: 6} to {score: 3}");
}

#[test]
fn growth_too_slow_for_one_nights_news_shows_since_an_earlier_run() {
    let server = Server::shared();
    let (project, far) = (Project::new(server), offset(BERLIN, 3_000.0, 0.0));
    let tenant = server.tenant(&[disc(BERLIN, 40.0, 100), disc(far, 40.0, 50)].concat());
    let first = project.cluster(&tenant, &[])["run_id"].take();
    for _ in 0..3 {
        server.add("Delivery", &tenant, &disc(BERLIN, 40.0, 100)[..20]);
        assert_eq!(project.cluster(&tenant, &[])["regions"][0]["changes"], json!([]));
    }
    let since =
        project.line(&format!("changes --tenant {tenant} --since {}", first.as_str().unwrap())).exits(0);
    since
        .prints("60 added, 0 removed, 0 changed")
        .prints("all-1 grew from 100 to 160 deliveries, at 52.5000, 13.4000");
    let story = project.line(&format!("history cluster --tenant {tenant} --id all-1 --json")).exits(0).json();
    let sizes: Vec<_> =
        story["runs"].as_array().unwrap().iter().map(|run| json!([run["size"], run["joined"]])).collect();
    assert_eq!(json!(sizes), json!([[160, 20], [140, 20], [120, 20], [100, 100]]));
}

#[test]
fn a_result_expires_once_it_has_been_replaced_for_longer_than_keep_history() {
    let shop = scored();
    let ids: Vec<_> = (1..=3).map(|times| night(&shop, &format!("--set times={times}"))).collect();
    let age = |number: u8, days: u16| {
        shop.query(&format!(
            "MATCH (e:GdsrunEntry {{number: {number}}}) WHERE e.key CONTAINS '@' SET e.replaced_at = datetime() - duration({{days: {days}}})"
        ))
    };
    age(1, 91);
    age(2, 89);
    night(&shop, "--set times=3");
    assert_eq!(runs(&shop, "").len(), 2);
    shop.line(&format!("restore @ --to {}", ids[0]))
        .exits(2)
        .says("does not reach back")
        .says("keep_history");
    assert_eq!(shop.stored("score"), json!([0, 3, 6, 9, 12, 15]));
    assert_eq!(export(&shop, &ids[1]), "c3,DE,6 c4,DE,8 c5,DE,10 c0,NL,0 c1,NL,2 c2,NL,4");

    shop.project.write("gdsrun.toml", "keep_history = '3m'");
    shop.line("run @").exits(2).says("6 months");
    shop.project.write("gdsrun.toml", "keep_history = '30 days'");
    night(&shop, "--set times=3");
    assert_eq!(runs(&shop, "").len(), 1);
    assert_eq!(
        shop.value("MATCH (p:GdsrunPage) WHERE p.key CONTAINS '@' RETURN count(*)"),
        2,
        "one for each region"
    );
}

#[test]
fn a_forgotten_key_is_in_no_page_and_a_deleted_tenants_history_can_be_erased() {
    let pairs = "MATCH (o:@ {n: (c.n + 1) % 6}) RETURN id(c) AS node, id(o) AS other, $times AS weight";
    let shop = Shop::new("relationship = 'NEXT'", pairs);
    shop.edit_manifest("[result]", "settings = { times = 1 }\n[result]");
    let ids: Vec<_> = (1..=2).map(|times| night(&shop, &format!("--set times={times}"))).collect();
    shop.query("MATCH (c:@ {email: 'c3'}) DETACH DELETE c");
    night(&shop, "");
    let pages = || {
        let pages = shop
            .query("MATCH (p:GdsrunPage) WHERE p.key CONTAINS '@' RETURN [byte IN p.bytes | byte] AS bytes");
        let bytes = |page: &Value| {
            page["bytes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|byte| byte.as_i64().unwrap() as u8)
                .collect::<Vec<_>>()
        };
        pages
            .iter()
            .map(|page| String::from_utf8_lossy(&zstd::decode_all(&bytes(page)[..]).unwrap()).into_owned())
            .collect::<String>()
    };
    assert!(pages().contains("c3"));
    shop.line("history --forget c3").exits(0).prints("erased 4 rows");
    assert!(!pages().contains("c3") && pages().contains("c4"));
    assert_eq!(runs(&shop, "--key c3"), [Value::Null; 0]);
    assert_eq!(export(&shop, &ids[1]), "c4,DE,c5,2 c5,DE,c0,2 c0,NL,c1,2 c1,NL,c2,2");

    shop.query("MATCH (c:@) DETACH DELETE c");
    shop.project.line("history --tenant nobody --forget-all").exits(2).says("has stored anything");
    shop.line("history --forget-all").exits(0);
    assert_eq!(shop.value("MATCH (n:GdsrunEntry|GdsrunPage) WHERE n.key CONTAINS '@' RETURN count(*)"), 0);
}

#[test]
fn after_a_history_is_erased_the_next_night_can_be_undone_and_no_earlier_one() {
    let shop = scored();
    let (first, second) = (night(&shop, ""), night(&shop, "--set times=2"));
    shop.line("history @ --forget-all").exits(0);
    assert_eq!(runs(&shop, ""), [Value::Null; 0]);
    shop.line(&format!("restore @ --to {second}")).exits(2).says("does not reach back");
    night(&shop, "--set times=3");
    shop.line(&format!("restore @ --to {first}")).exits(2).says("does not reach back");
    shop.line(&format!("restore @ --to {second}")).exits(0);
    assert_eq!(shop.stored("score"), json!([0, 2, 4, 6, 8, 10]));
}

#[test]
fn what_cannot_be_restored_exactly_is_refused_and_changes_nothing() {
    let (shop, other) = (scored(), scored());
    let good = night(&shop, "");
    shop.query("MATCH (c:@ {n: 4}) REMOVE c.email");
    let keyless =
        shop.line("run @ --set times=2 --json").exits(0).says("1 result on nodes that have no key").json();
    shop.query("MATCH (c:@ {n: 4}) SET c.email = 'c4'");
    night(&shop, "--set times=3");
    let refuse = |id: &str, words: &str| {
        let records = shop.value("MATCH (r:GdsrunRun {tenant: '@'}) RETURN count(*)");
        shop.line(&format!("restore @ --to {id}")).exits(2).says(words);
        shop.line(&format!("export --job @ --at {id} -o x.csv")).exits(2).says(words);
        assert_eq!(shop.stored("score"), json!([0, 3, 6, 9, 12, 15]));
        assert_eq!(shop.value("MATCH (r:GdsrunRun {tenant: '@'}) RETURN count(*)"), records);
    };
    refuse(keyless["run_id"].as_str().unwrap(), "1 result on nodes that have no key or share one");
    refuse("260301-060000-12345678", "has no run 260301-060000-12345678");
    refuse(&night(&other, ""), &other.fill("belongs to the @ job"));
    shop.edit_manifest("key = 'email'", "key = 'n'");
    refuse(&good, "the job stored something else then");
    shop.edit_manifest("key = 'n'", "key = 'email'");

    shop.query("CREATE (:@ {tenant_id: '@', n: 6, email: 'c0', country: 'NL', score: 18})");
    shop.line(&format!("restore @ --to {good} --region NL")).exits(1).says("several").says("gdsrun dedupe");
    shop.query("MATCH (c:@ {n: 6}) DELETE c");
    shop.query("MATCH (e:GdsrunEntry) WHERE e.key CONTAINS '@' SET e.format = 3");
    refuse(&good, "a later gdsrun");
    shop.line("run @").exits(2).says("a later gdsrun");
    assert_eq!(shop.stored("score"), json!([0, 3, 6, 9, 12, 15]));
}
