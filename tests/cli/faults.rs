//! Seeded faults at random moments of a run or a restore. `FAULTS=100 cargo test faults` tries more of them.

use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::*;

const DELIVERIES: u64 = 1_200;
const CITIES: [&str; 2] = ["west", "east"];

#[derive(Clone, Copy, Debug)]
enum Fault {
    Sigterm,
    Kill,
    Cut,
    Terminate,
    Restart,
}

/// What the database holds when the disturbed run begins.
#[derive(Clone, Copy, Debug)]
enum Past {
    Nothing,
    OtherClusters,
    /// Clusters from a run with the same settings. A tenth of the deliveries arrived after that run.
    LastNight,
    /// Clusters by city. Deliveries have since moved between the cities, and each city runs in its own
    /// process.
    Moves,
    /// A good night, and then a bad one. The disturbed run is the restore.
    BadNight,
}

const PASTS: [Past; 5] = [Past::BadNight, Past::LastNight, Past::Moves, Past::Nothing, Past::OtherClusters];

struct Trial<'a> {
    server: &'a Server,
    project: Project,
    tenant: String,
    past: Past,
}

impl<'a> Trial<'a> {
    fn new(server: &'a Server, past: Past, inertia: u8, in_batches: bool) -> Self {
        let (project, tenant) = (Project::new(server), server.tenant(&town(BERLIN, DELIVERIES as usize)));
        let mut settings = format!("jobs.cluster = {{ batch_size = 50, inertia = {inertia} }}\n");
        if in_batches {
            settings += "transaction_memory = '1kB'\n";
        }
        if matches!(past, Past::Moves) {
            settings += &format!("tenants.{tenant}.regions.property = 'city'");
        }
        project.write("gdsrun.toml", settings);
        // The town has six blobs. A delivery's id modulo 6 is the number of its blob.
        let divide = |cities: &str| {
            server.set(&tenant, 0..DELIVERIES, "city", &format!("{CITIES:?}[{cities}[d.id % 6]]"))
        };
        match past {
            Past::Nothing => {}
            Past::OtherClusters => drop(project.cluster(&tenant, &["--set", "radius_m=15"])),
            Past::LastNight => {
                project.select_only("d.id % 10 > 0");
                project.cluster(&tenant, &[]);
                project.select_only("true");
            }
            Past::BadNight => {
                project.cluster(&tenant, &["--as-of", "2026-03-01"]);
                project.cluster(&tenant, &["--as-of", "2026-03-02", "--set", "radius_m=15"]);
            }
            Past::Moves => {
                divide("[0, 0, 0, 1, 1, 1]");
                project.cluster(&tenant, &[]);
                divide("[0, 1, 1, 0, 0, 1]");
            }
        }
        Self { server, project, tenant, past }
    }

    /// Starts one process for each city, or one for the whole tenant.
    fn start(&self, flags: &str) -> Vec<Child> {
        let start = |region: &str| {
            self.project.start(&format!("run cluster --tenant {} {region} {flags}", self.tenant))
        };
        match self.past {
            Past::Moves => CITIES.map(|city| start(&format!("--region {city}"))).into(),
            Past::BadNight => {
                vec![
                    self.project
                        .start(&format!("restore cluster --tenant {} --to 2026-03-01 {flags}", self.tenant)),
                ]
            }
            _ => vec![start("")],
        }
    }

    fn run_undisturbed(&self) {
        for child in self.start("--wait 30s") {
            Output::after(child).exits(0);
        }
        self.server.assert_sizes_are_right(&self.tenant);
    }

    /// Returns everything that a run stores for the tenant, except timestamps.
    fn state(&self) -> Value {
        let clusters = "MATCH (c:Cluster {tenant_id: $tenant}) WITH c ORDER BY c.id
                        RETURN c.id AS id, c.size AS size, [at IN c.outline + c.centroid | [at.x, at.y]] AS corners";
        json!([
            self.server.clusters(&self.tenant),
            self.server.query_with(clusters, json!({ "tenant": self.tenant }))
        ])
    }

    fn last_write(&self) -> Value {
        let tenant = &self.tenant;
        self.server.value(&format!(
            "MATCH (d:Delivery {{tenant_id: '{tenant}'}}) RETURN toString(max(d.clustered_at))"
        ))
    }
}

#[test]
fn without_inertia_one_more_run_after_any_fault_gives_the_undisturbed_result() {
    try_faults(0, 0);
}

#[test]
fn with_inertia_one_more_run_after_any_fault_gives_a_whole_result_within_a_hundredth_of_it() {
    try_faults(1, DELIVERIES as usize / 100);
}

/// `leeway` is how many deliveries may end with another id than in an undisturbed run.
fn try_faults(inertia: u8, leeway: usize) {
    use Fault::*;
    let faults: usize = std::env::var("FAULTS").map_or(4, |count| count.parse().unwrap());
    let server = Server::alone();
    let proxy = Proxy::to(&server);
    let bystanders = PASTS.map(|past| Trial::new(&server, past, inertia, false));
    bystanders.iter().for_each(Trial::run_undisturbed);
    let look_at_bystanders = || bystanders.each_ref().map(|trial| (trial.state(), trial.last_write()));
    let (expected, mut random) = (look_at_bystanders(), fastrand::Rng::with_seed(1));
    let (mut usual, mut landed, mut attempt) = ([Duration::from_millis(500); PASTS.len()], 0, 0);

    while landed < faults {
        // Cycling through eleven faults, five pasts and both ways of writing reaches every combination.
        // The two tests start at different faults.
        let order = [Sigterm, Cut, Kill, Restart, Kill, Terminate, Sigterm, Cut, Terminate, Cut, Kill];
        let fault = order[(landed + 4 * usize::from(inertia)) % order.len()];
        let which = landed % PASTS.len();
        let in_batches = landed % 2 == usize::from(inertia);
        let trial = Trial::new(&server, PASTS[which], inertia, in_batches);
        let before = trial.state();
        attempt += 1;
        assert!(attempt < 5 * faults, "the runs end before their faults");

        let mut children = trial.start(&format!("--uri {}", proxy.uri));
        let victim = random.usize(..children.len());
        std::thread::sleep(usual[which].mul_f64(random.f64()));
        if children[victim].try_wait().unwrap().is_none() {
            landed += 1;
            println!("fault {landed}: {fault:?} on {:?}", trial.past);
            match fault {
                Sigterm => signal(&children[victim], Signal::TERM),
                Kill => children[victim].kill().unwrap(),
                Cut => proxy.cut(),
                Terminate => server
                    .terminate(random.choice([None, Some("work"), Some("lease"), Some("presence")]).unwrap()),
                Restart => server.restart(),
            }
        }
        let mut story = format!("{fault:?} on {:?}, attempt {attempt}", trial.past);
        for (at, output) in children.into_iter().map(Output::after).enumerate() {
            let allowed: &[i32] = match fault {
                Sigterm | Kill if at != victim => &[0],
                // The signal may arrive before gdsrun has installed its handler, and so before it has done
                // anything.
                Sigterm => &[0, 143, -15],
                Kill => &[0, -9],
                _ => &[0, 75],
            };
            story += &format!("\n{output}");
            assert!(allowed.contains(&output.status), "{story}");
        }
        let left = trial.state();

        let start = Instant::now();
        trial.run_undisturbed();
        if !matches!(fault, Restart) {
            usual[which] = (usual[which] + start.elapsed().mul_f64(1.2)) / 2;
        }
        let (state, undisturbed) = (trial.state(), &expected[which].0);
        let differing = (0..DELIVERIES as usize).filter(|&at| state[0][at] != undisturbed[0][at]).count();
        assert!(differing <= leeway && (leeway > 0 || state == *undisturbed), "{differing} differ: {story}");
        let is_one_transaction = !in_batches && !matches!(trial.past, Past::Moves);
        assert!(!is_one_transaction || left == before || left == state, "a mix was left: {story}");
        assert_eq!(server.graphs(), [""; 0], "{story}");
        assert!(look_at_bystanders() == expected, "{story}");
        proxy.cut();
    }
    println!("{landed} faults landed in {attempt} attempts");
}
