//! The recorder of one run: its socket, its tasks and its end.

use crate::launches::Launches;
use crate::machine::{Enclosure, Machine};
use crate::source_maps::SourceMaps;
use crate::timeline::{Recording, Timeline};
use crate::{PageProbe, hooks, lock, processes};
use futures::future::join_all;
use std::collections::HashSet;
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio_util::sync::{CancellationToken, DropGuard};

/// `sockaddr_un` holds 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH_BYTES: usize = 100;
const SOCKET_NAME: &str = "socket";

pub struct RecorderOptions {
    /// A folder that lasts as long as the run.
    pub scratch: PathBuf,
    /// Gets the maps that the recorded stacks need.
    pub source_maps: Arc<SourceMaps>,
    /// Sent as `X-Agent-Trace-Id` with navigations, and with the requests of a page to its own origin.
    pub trace_id: Option<String>,
    pub probe: Option<PageProbe>,
}

/// What the tasks of one recorder share.
pub(crate) struct RecorderState {
    pub timeline: Mutex<Timeline>,
    pub source_maps: Arc<SourceMaps>,
    /// The scripts whose maps have been looked for.
    pub scripts_looked_up: Mutex<HashSet<String>>,
    pub trace_id: Option<String>,
    pub probe: Option<PageProbe>,
    pub machine: Machine,
    stop: CancellationToken,
}

impl RecorderState {
    /// Runs a task for as long as the recorder lives.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(task));
    }
}

/// Records the browsers of one run. Dropping it stops it.
pub struct Recorder {
    shared: Arc<RecorderState>,
    launches: Arc<Launches>,
    socket: Socket,
    _stop: DropGuard,
}

impl Recorder {
    /// Needs a tokio runtime. The command must get [`Recorder::socket`] as `GLASSBOX_RECORDER`.
    pub fn start(options: RecorderOptions) -> io::Result<Recorder> {
        let socket = Socket::under(&options.scratch)?;
        let listener = UnixListener::bind(&socket.path)?;
        let stop = CancellationToken::new();
        let shared = Arc::new(RecorderState {
            timeline: Mutex::default(),
            source_maps: options.source_maps,
            scripts_looked_up: Mutex::default(),
            trace_id: options.trace_id,
            probe: options.probe,
            machine: Machine::default(),
            stop: stop.clone(),
        });
        let launches = Arc::new(Launches::new(shared.clone()));
        shared.spawn(hooks::serve(listener, shared.clone(), launches.clone()));
        let watcher = launches.clone();
        shared.spawn(processes::watch(shared.clone(), socket.path.clone(), move |launch| watcher.add(launch)));
        Ok(Recorder { shared, launches, socket, _stop: stop.drop_guard() })
    }

    pub fn socket(&self) -> &Path {
        &self.socket.path
    }

    /// The socket's path from the scratch folder, for a command that has that folder elsewhere.
    pub fn socket_in_scratch(&self) -> PathBuf {
        Path::new(self.socket.folder.path().file_name().unwrap_or_default()).join(SOCKET_NAME)
    }

    /// For a command in a sandbox; call it before the command starts.
    pub fn enter(&self, enclosure: Arc<dyn Enclosure>) {
        self.shared.machine.enter(enclosure);
    }

    /// Returns at once if the browsers have gone, and within about a second if one is still there.
    pub async fn finish(self) -> Recording {
        join_all(self.launches.browsers().iter().map(|browser| browser.finish())).await;
        let seen = self.shared.probe.as_ref().map(PageProbe::finish).unwrap_or_default();
        Recording { seen, ..std::mem::take(&mut *lock(&self.shared.timeline)).finish() }
    }
}

/// A short path for a socket, in a folder that only this user can enter.
struct Socket {
    path: PathBuf,
    folder: TempDir,
    _handle: Option<File>,
}

impl Socket {
    fn under(scratch: &Path) -> io::Result<Socket> {
        let private_folder = |parent: &Path| {
            tempfile::Builder::new().prefix("recorder-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
        };
        let folder = private_folder(scratch)?;
        let path = folder.path().join(SOCKET_NAME);
        if path.as_os_str().len() <= MAX_SOCKET_PATH_BYTES {
            return Ok(Socket { path, folder, _handle: None });
        }
        // Reached through its descriptor, the socket stays in the scratch folder, and goes with it even after a kill.
        let handle = File::open(folder.path())?;
        let alias = PathBuf::from(format!("/proc/{}/fd/{}", std::process::id(), handle.as_raw_fd()));
        if alias.is_dir() {
            return Ok(Socket { path: alias.join(SOCKET_NAME), folder, _handle: Some(handle) });
        }
        let folder = private_folder(Path::new("/tmp"))?;
        Ok(Socket { path: folder.path().join(SOCKET_NAME), folder, _handle: None })
    }
}
