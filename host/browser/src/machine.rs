//! Where the test's processes, files and ports are: on this machine, or in a sandbox on it.
//!
//! Invariant (inside only): whatever address a sandboxed test names, the recorder reaches only that sandbox.

use std::fs::File;
use std::io;
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use tokio::net::{TcpSocket, TcpStream};
use url::Url;

/// A sandbox with process ids, files and a network of its own.
pub trait Enclosure: Send + Sync {
    /// Its `/proc`.
    fn processes(&self) -> PathBuf;
    fn open(&self, path: &Path) -> io::Result<File>;
    /// A TCP socket of its network: not connected, and not blocking.
    fn socket(&self) -> io::Result<OwnedFd>;
}

#[derive(Default)]
pub struct Machine(OnceLock<Arc<dyn Enclosure>>);

impl Machine {
    pub fn enter(&self, enclosure: Arc<dyn Enclosure>) {
        self.0.get_or_init(|| enclosure);
    }

    pub fn is_enclosed(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn processes(&self) -> PathBuf {
        self.0.get().map_or_else(|| "/proc".into(), |enclosure| enclosure.processes())
    }

    pub fn process(&self, pid: u32) -> PathBuf {
        self.processes().join(pid.to_string())
    }

    /// The file that a process means by `path`.
    pub fn open(&self, pid: u32, path: &Path) -> io::Result<File> {
        let cwd = self.process(pid).join("cwd");
        match self.0.get() {
            None => File::open(cwd.join(path)),
            Some(enclosure) => enclosure.open(&cwd.read_link().unwrap_or_default().join(path)),
        }
    }

    /// Connects to the server that the test means by `url`.
    pub async fn connect(&self, url: &Url) -> Option<TcpStream> {
        let (host, port) = (url.host_str()?, url.port_or_known_default()?);
        let stream = match self.0.get().cloned() {
            None => TcpStream::connect((host.trim_matches(['[', ']']), port)).await.ok()?,
            Some(enclosure) if matches!(host, "127.0.0.1" | "localhost") => {
                let socket = tokio::task::spawn_blocking(move || enclosure.socket()).await.ok()?.ok()?;
                TcpSocket::from_std_stream(socket.into()).connect((Ipv4Addr::LOCALHOST, port).into()).await.ok()?
            }
            Some(_) => return None,
        };
        stream.set_nodelay(true).ok()?;
        Some(stream)
    }
}
