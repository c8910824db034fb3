use std::fs;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use neo4rs::{BoltMap, BoltNull, BoltType, ConfigBuilder, Graph, Query};
use serde_json::{Value, json};

use super::data_home::DataHome;
use super::{Output, certify, until};

/// Each test changes so small a database enough to make all plans stale. A benchmark keeps the default.
const KEEP_PLANS: &str = if cfg!(debug_assertions) { "dbms.cypher.min_replan_interval=1h" } else { "" };

/// A real Neo4j, started by `gdsrun server start` and stopped when dropped.
pub struct Server {
    pub uri: String,
    pub password: String,
    arguments: Vec<String>,
    home: DataHome,
}

impl Server {
    /// The server of this test run. Keep to a tenant or a label of your own: see `unique`.
    pub fn shared() -> &'static Server {
        static SHARED: LazyLock<Server> = LazyLock::new(|| {
            let mut home = DataHome::new();
            home.is_long_lived = true;
            Server::configured(home, KEEP_PLANS, &[]).indexed()
        });
        &SHARED
    }

    /// A server with a small heap that no other test uses meanwhile, so all its graphs are this test's.
    pub fn alone() -> MutexGuard<'static, Server> {
        static ALONE: LazyLock<Mutex<Server>> =
            LazyLock::new(|| Mutex::new(Server::start(&["--heap", "320m"]).indexed()));
        ALONE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A server without GDS, which has a tiny page cache and little memory for a transaction.
    /// It offers TLS, with a certificate that `authority()` has signed.
    pub fn bare() -> MutexGuard<'static, Server> {
        static BARE: LazyLock<Mutex<Server>> = LazyLock::new(|| {
            let home = DataHome::new();
            certify(&home.scratch);
            let tls = format!(
                "server.bolt.tls_level=OPTIONAL\ndbms.ssl.policy.bolt.enabled=true\ndbms.ssl.policy.bolt.client_auth=NONE\n\
             dbms.ssl.policy.bolt.base_directory={}\ndb.memory.transaction.max=24m\n",
                home.scratch.display()
            );
            Mutex::new(Server::configured(home, &tls, &["--no-gds", "--heap", "512m", "--page-cache", "8m"]))
        });
        BARE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn authority(&self) -> PathBuf {
        self.home.scratch.join("ca.pem")
    }

    fn indexed(self) -> Self {
        self.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
        self
    }

    /// A private server. `arguments` go to `gdsrun server start`; the heap is 1g unless they say otherwise.
    pub fn start(arguments: &[&str]) -> Server {
        Self::configured(DataHome::new(), KEEP_PLANS, arguments)
    }

    /// A new database with these settings. `GDSRUN_TEST_CYPHER=25` makes Cypher 25 its default language.
    fn configured(home: DataHome, custom_conf: &str, arguments: &[&str]) -> Server {
        let cypher = std::env::var("GDSRUN_TEST_CYPHER").ok();
        let language = cypher.as_ref().map(|number| format!("db.query.default_language=CYPHER_{number}\n"));
        fs::create_dir(home.server_folder()).unwrap();
        fs::write(home.server_folder().join("custom.conf"), language.unwrap_or_default() + custom_conf)
            .unwrap();
        let server = Self::start_in(home, arguments);
        if let Some(number) = cypher {
            assert_eq!(server.value("SHOW DATABASE neo4j YIELD defaultLanguage"), format!("CYPHER {number}"));
        }
        server
    }

    pub(super) fn start_in(home: DataHome, arguments: &[&str]) -> Server {
        let mut all = [&["server", "start", "--json"], arguments].concat();
        for (flag, default) in [("--port", "0"), ("--heap", "1g"), ("--page-cache", "256m")] {
            if !arguments.iter().any(|argument| argument.starts_with(flag)) {
                all.extend([flag, default]);
            }
        }
        let report = Output::of(&mut home.command(&all)).exits(0).json();
        let mut variables = dotenvy::from_path_iter(report["env_file"].as_str().unwrap()).unwrap().flatten();
        Server {
            uri: report["uri"].as_str().unwrap().into(),
            password: variables.find(|(name, _)| name == "NEO4J_PASSWORD").unwrap().1,
            arguments: all.into_iter().map(String::from).collect(),
            home,
        }
    }

    /// Neo4j's home, which holds `custom.conf`.
    pub fn folder(&self) -> PathBuf {
        self.home.server_folder()
    }

    /// Runs the binary with this as its local server, and no other connection.
    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.home.command(arguments))
    }

    pub fn stop(&self) {
        self.run(&["server", "stop"]).exits(0);
    }

    /// Stops the server if it is running, and starts it at the same address with the same data.
    pub fn restart(&self) {
        self.stop();
        let report = Output::of(self.home.command(&[]).args(&self.arguments)).exits(0).json();
        assert_eq!(report["uri"], self.uri);
    }

    /// Gives one JSON object for each row. The query must return points and times as numbers or text.
    #[track_caller]
    pub fn query(&self, cypher: &str) -> Vec<Value> {
        self.query_with(cypher, json!({}))
    }

    #[track_caller]
    pub fn query_with(&self, cypher: &str, parameters: Value) -> Vec<Value> {
        match self.try_query(cypher, parameters) {
            Ok(rows) => rows,
            Err(cause) => panic!("{cause}\nin: {cypher}"),
        }
    }

    /// The only column of the first row.
    #[track_caller]
    pub fn value(&self, cypher: &str) -> Value {
        let rows = self.query(cypher);
        match rows.first().and_then(Value::as_object) {
            Some(row) if row.len() == 1 => row.values().next().unwrap().clone(),
            _ => panic!("expected a row of one column, not {rows:?}\nfrom: {cypher}"),
        }
    }

    /// Each call has a connection of its own, so none outlives a restart.
    pub fn try_query(&self, cypher: &str, parameters: Value) -> Result<Vec<Value>, neo4rs::Error> {
        let BoltType::Map(parameters) = bolt(parameters) else { panic!("parameters are a JSON object") };
        runtime().block_on(async {
            let graph = self.connect()?;
            let mut transaction = graph.start_txn().await?;
            let mut stream = transaction.execute(Query::new(cypher.into()).with_params(parameters)).await?;
            let mut rows = Vec::new();
            while let Some(row) = stream.next(&mut transaction).await? {
                rows.push(Value::Object(row.to_strict().map_err(neo4rs::Error::DeserializationError)?));
            }
            transaction.commit().await?;
            Ok(rows)
        })
    }

    /// Calls `meanwhile` while the server lists transactions of another client that have timed out.
    #[expect(clippy::disallowed_methods, reason = "neo4rs sends a time-out only outside a Txn")]
    pub fn with_timed_out_transactions<T>(&self, meanwhile: impl FnOnce() -> T) -> T {
        const COUNT: usize = 8;
        let runtime = runtime();
        let unread = runtime.block_on(async {
            let (graph, mut streams) = (self.connect().unwrap(), Vec::new());
            while streams.len() < COUNT {
                let query = Query::new("UNWIND range(1, 100000) AS at RETURN at".into());
                // One that times out before it is open leaves the list.
                streams.extend(graph.execute(query.extra("tx_timeout", 2_000)).await);
            }
            streams
        });
        let listed = "SHOW TRANSACTIONS YIELD status WHERE status CONTAINS 'TimedOut' RETURN count(*)";
        until(60, || self.value(listed) == COUNT);
        let result = meanwhile();
        drop(unread);
        result
    }

    fn connect(&self) -> Result<Graph, neo4rs::Error> {
        let config = ConfigBuilder::new()
            .uri(&self.uri)
            .user("neo4j")
            .password(&self.password)
            .fetch_size(10_000)
            .connection_timeout(Duration::from_secs(600));
        Graph::connect(config.build()?)
    }
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

fn bolt(value: Value) -> BoltType {
    match value {
        Value::Null => BoltType::Null(BoltNull),
        Value::Bool(value) => value.into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => BoltType::List(items.into_iter().map(bolt).collect::<Vec<_>>().into()),
        Value::Object(fields) => BoltType::Map(
            fields.into_iter().map(|(name, value)| (name.into(), bolt(value))).collect::<BoltMap>(),
        ),
    }
}
