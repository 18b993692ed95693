//! A PostgreSQL server and an S3 server of a test's own, which end with it.

use crate::support::{eventually, free_port};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};
use tempfile::TempDir;

const NOBODY: u32 = 65_534;
pub const PASSWORD: &str = "pw-of-the-database";

pub struct Postgres {
    pub port: u16,
    folder: TempDir,
    process: Option<Child>,
}

impl Postgres {
    pub fn start() -> Postgres {
        let mut postgres = Postgres { port: free_port(), folder: tempfile::tempdir().unwrap(), process: None };
        postgres.own(postgres.folder.path());
        fs::write(postgres.path("password"), PASSWORD).unwrap();
        let flags =
            ["-D", "data", "-U", "glassbox", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-sync"];
        succeed(postgres.program("initdb").args(flags).arg("--locale=C.UTF-8"));
        postgres.resume(&[]);
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://glassbox:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Without a checkpoint, as in a crash.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = kill(Pid::from_raw(process.id().cast_signed()), Signal::SIGQUIT);
            let _ = process.wait();
        }
    }

    /// The server, and then each of its processes.
    pub fn signal_sessions(&self, signal: &str) {
        let line = format!(
            "kill -{signal} {0} && kill -{signal} $(ps -o pid= --ppid {0}) 2>&-",
            self.process.as_ref().unwrap().id()
        );
        Command::new("sh").args(["-c", &line]).status().unwrap();
    }

    pub fn resume(&mut self, settings: &[&str]) {
        let mut server = self.program("postgres");
        server.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        // No test cuts the power.
        server.args(["fsync=off"].iter().chain(settings).flat_map(|setting| ["-c", setting]));
        self.process = Some(server.stderr(fs::File::create(self.path("log")).unwrap()).spawn().unwrap());
        eventually("PostgreSQL is ready", || {
            let log = fs::read_to_string(self.path("log")).unwrap();
            assert!(self.process.as_mut().unwrap().try_wait().unwrap().is_none(), "{log}");
            log.contains("ready to accept connections")
        });
    }

    /// The server refuses to run as root.
    pub fn own(&self, path: &Path) {
        if geteuid().is_root() {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    fn program(&self, name: &str) -> Command {
        let of_debian =
            fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|version| version.path());
        let mut command = Command::new(of_debian.max().map_or(name.into(), |folder| folder.join("bin").join(name)));
        command.current_dir(self.folder.path()).env("LC_ALL", "C").stdin(Stdio::null());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

const KEY_ID: &str = "GK0123456789abcdef01234567";
const KEY: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";

pub struct Garage {
    port: u16,
    folder: TempDir,
    process: Option<Child>,
}

impl Garage {
    pub fn start() -> Garage {
        let mut garage = Garage { port: free_port(), folder: tempfile::tempdir().unwrap(), process: None };
        let (rpc, s3) = (free_port(), garage.port);
        let config = format!(
            "metadata_dir = 'meta'\ndata_dir = 'data'\ndb_engine = 'sqlite'\nreplication_factor = 1\nrpc_secret = '{KEY}'
             rpc_bind_addr = '127.0.0.1:{rpc}'\nrpc_public_addr = '127.0.0.1:{rpc}'
             [s3_api]\ns3_region = 'garage'\napi_bind_addr = '127.0.0.1:{s3}'"
        );
        fs::write(garage.folder.path().join("garage.toml"), config).unwrap();
        garage.resume();
        let node = succeed(garage.program().args(["node", "id", "-q"]));
        for line in [
            &format!("layout assign -z here -c 1G {}", &node[..16]),
            "layout apply --version 1",
            "bucket create runs",
            &format!("key import --yes {KEY_ID} {KEY}"),
            &format!("bucket allow --read --write runs --key {KEY_ID}"),
        ] {
            succeed(garage.program().args(line.split(' ')));
        }
        garage
    }

    pub fn variables(&self) -> [(&'static str, String); 5] {
        [
            ("GLASSBOX_OBJECT_STORE", "s3://runs/of the/fleet".to_owned()),
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_REGION", "garage".to_owned()),
            ("AWS_ACCESS_KEY_ID", KEY_ID.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", KEY.to_owned()),
        ]
    }

    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }

    pub fn resume(&mut self) {
        let log = fs::File::create(self.folder.path().join("log")).unwrap();
        self.process = Some(self.program().arg("server").stderr(log).spawn().unwrap());
        eventually("garage listens", || {
            std::net::TcpStream::connect(("127.0.0.1", self.port)).is_ok()
                && self.program().arg("status").output().unwrap().status.success()
        });
    }

    /// `scripts/setup` puts it among the cluster's programs.
    fn program(&self) -> Command {
        let cache =
            env::var_os("XDG_CACHE_HOME").map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
        let mut command = Command::new(
            Some(cache.join("glassbox/cluster/bin/garage")).filter(|it| it.exists()).unwrap_or("garage".into()),
        );
        command
            .current_dir(self.folder.path())
            .args(["-c", "garage.toml"])
            .env("RUST_LOG", "warn")
            .stdin(Stdio::null());
        command
    }
}

impl Drop for Garage {
    fn drop(&mut self) {
        self.stop();
    }
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}
