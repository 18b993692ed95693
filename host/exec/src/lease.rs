//! The host's hold on a supervisor.

use crate::scratch;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Child;

/// Keeps a run's scratch folder. It is removed when this is dropped, or by the supervisor if this process dies first.
#[derive(Debug)]
pub struct Lease {
    scratch: PathBuf,
    supervisor: Option<(Child, UnixStream)>,
    tree_is_gone: bool,
}

impl Lease {
    pub(crate) fn new(scratch: PathBuf) -> Lease {
        Lease { scratch, supervisor: None, tree_is_gone: false }
    }

    pub(crate) fn hold(&mut self, supervisor: Child, socket: UnixStream) {
        self.supervisor = Some((supervisor, socket));
    }

    pub(crate) fn mark_tree_gone(&mut self) {
        self.tree_is_gone = true;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        match self.supervisor.take() {
            None => scratch::remove(&self.scratch),
            Some((mut supervisor, _socket)) if self.tree_is_gone => {
                scratch::remove(&self.scratch);
                let _ = supervisor.kill();
                let _ = supervisor.wait();
            }
            Some((mut supervisor, socket)) => {
                // Ending the tree can take seconds, which the supervisor spends without us.
                let _ = socket.shutdown(Shutdown::Both);
                let _ = std::thread::Builder::new().spawn(move || supervisor.wait());
            }
        }
    }
}
