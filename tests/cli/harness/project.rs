use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use super::data_home::DataHome;
use super::{Output, Server, start, until};

/// An empty folder to run the binary in. A local server that a test starts from it ends with it.
pub struct Project {
    home: DataHome,
    connection: Vec<(&'static str, String)>,
}

impl Project {
    pub fn new(server: &Server) -> Self {
        let connection = vec![
            ("NEO4J_URI", server.uri.clone()),
            ("NEO4J_USERNAME", "neo4j".into()),
            ("NEO4J_PASSWORD", server.password.clone()),
        ];
        Self { connection, ..Self::offline() }
    }

    pub fn offline() -> Self {
        let home = DataHome::new();
        fs::create_dir(home.scratch.join("project")).unwrap();
        Self { home, connection: Vec::new() }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.home.scratch.join("project").join(relative)
    }

    /// Where `gdsrun server` keeps its files when it is run from this project.
    pub fn server_folder(&self) -> PathBuf {
        self.home.server_folder()
    }

    /// The local server that was started from this project. `arguments` are as for `Server::start`.
    pub fn into_server(self, arguments: &[&str]) -> Server {
        Server::start_in(self.home, arguments)
    }

    /// Writes a file, and the folders above it.
    #[track_caller]
    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Gives this project after `gdsrun init` has run in it.
    pub fn initialised(self) -> Self {
        self.run(&["init"]).exits(0);
        self
    }

    /// Replaces the first `old` in a file.
    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "no {old:?} in {relative}");
        self.write(relative, text.replacen(old, new, 1));
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.command(arguments);
        command.current_dir(self.path("")).envs(self.connection.clone());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs the binary with the words of a line as its arguments.
    pub fn line(&self, line: &str) -> Output {
        self.run(&line.split_whitespace().collect::<Vec<_>>())
    }

    pub fn start(&self, line: &str) -> Child {
        start(&mut self.command(&line.split_whitespace().collect::<Vec<_>>()))
    }

    /// The report of a run that must succeed.
    #[track_caller]
    pub fn cluster(&self, tenant: &str, more: &[&str]) -> serde_json::Value {
        self.run(&[&["run", "cluster", "--json", "--tenant", tenant], more].concat()).exits(0).json()
    }

    /// Copies in one of the jobs in tests/fixtures, which write by steps of their own.
    pub fn with_fixture(self, job: &str) -> Self {
        for file in fs::read_dir(format!("{}/tests/fixtures/{job}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let file = file.unwrap();
            self.write(
                format!("queries/{job}/{}", file.file_name().display()),
                fs::read(file.path()).unwrap(),
            );
        }
        self
    }

    /// Writes a job of the project's own. Each file is named without `.cypher`.
    pub fn job(&self, name: &str, manifest: &str, files: &[(&str, &str)]) {
        self.write(format!("queries/{name}/job.toml"), format!("format = 1\n{manifest}"));
        for (file, cypher) in files {
            self.write(format!("queries/{name}/{file}.cypher"), cypher);
        }
    }

    /// Overrides select.cypher with the built-in one, in which `old` is replaced.
    #[track_caller]
    pub fn edit_select(&self, old: &str, new: &str) {
        self.write("queries/cluster/select.cypher", include_str!("../../../queries/cluster/select.cypher"));
        self.edit("queries/cluster/select.cypher", old, new);
    }

    /// Overrides select.cypher with the built-in one and a further condition on `d`.
    pub fn select_only(&self, condition: &str) {
        self.edit_select("WHERE {{", &format!("WHERE {condition} AND {{{{"));
    }

    /// Makes the community step run until it is stopped.
    pub fn stall_in_louvain(&self) {
        let endless = "UNWIND range(1, 10000000) AS outer UNWIND range(1, 10000000) AS inner
                       WITH inner WHERE rand() > 2 RETURN inner AS site, $graph AS community";
        self.write("queries/cluster/louvain.cypher", endless);
    }

    /// Starts a cluster run, and returns when it has stalled with its graph projected.
    pub fn stalled(&self, server: &Server, arguments: &[&str]) -> Child {
        self.stall_in_louvain();
        let child = start(&mut self.command(arguments));
        until(120, || {
            server.graphs().iter().any(|graph| graph.ends_with("mutual")) && server.is_running("rand() > 2")
        });
        fs::remove_file(self.path("queries/cluster/louvain.cypher")).unwrap();
        child
    }
}
