//! Follows each browser from its launch until the recorder is connected to it.

use crate::browser::Browser;
use crate::cdp::{self, Fields, ROOT};
use crate::machine::Machine;
use crate::recorder::RecorderState;
use crate::transport::Transport;
use crate::{http, lock, processes};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::Notify;
use url::Url;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The pause between polls grows to this fraction of the time waited.
const POLL_BACK_OFF: u32 = 50;
const MAX_START_TIME: Duration = Duration::from_secs(60);
/// How long a hook is kept waiting for a browser that is still starting.
const MAX_WAIT: Duration = Duration::from_secs(4);
/// File times are coarser than the clock.
const FILE_TIME_SLACK: Duration = Duration::from_secs(2);
const MAX_PORT_FILE_BYTES: u64 = 4 << 10;
const MAX_VERSION_BYTES: usize = 64 << 10;

/// How a hook names a browser: by the process that it started, or by the port that it connected to.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Address {
    Pid(u32),
    Port(u16),
}

#[derive(Debug, PartialEq)]
enum Endpoint {
    /// The browser picks a port, and writes it into this profile folder.
    Profile(String),
    Port(u16),
    /// A hook's relay will call the recorder.
    Pipe,
}

pub struct Launch {
    /// The browser's process, then its ancestors.
    lineage: Vec<u32>,
    endpoint: Endpoint,
    /// By a hook. One that was found by its arguments may be no browser, but a script that passes them on.
    pub is_announced: bool,
}

impl Launch {
    /// The arguments are parted by NUL, or by spaces once Chromium has made them its title.
    pub fn new(lineage: Vec<u32>, command_line: &str) -> Option<Launch> {
        if command_line == "--remote-debugging-pipe" {
            return Some(Launch { lineage, endpoint: Endpoint::Pipe, is_announced: false });
        }
        let switch = |name: &str| command_line.rsplit_once(name)?.1.split('\0').next()?.split(" --").next();
        let endpoint = match switch("--remote-debugging-port=")?.split(' ').next()?.parse().ok()? {
            0 => Endpoint::Profile(switch("--user-data-dir=")?.to_owned()),
            port => Endpoint::Port(port),
        };
        Some(Launch { lineage, endpoint, is_announced: false })
    }

    async fn url(&self, machine: &Machine, not_before: SystemTime) -> Option<Url> {
        let pid = self.lineage[0];
        let (port, path) = match &self.endpoint {
            Endpoint::Profile(profile) => {
                // In a title, the start page may follow the folder's name.
                let ends = [profile.len()].into_iter().chain(profile.rmatch_indices(' ').map(|(at, _)| at));
                ends.into_iter().find_map(|end| read_port_file(machine, pid, profile[..end].as_ref(), not_before))?
            }
            Endpoint::Port(port) if processes::listens_on(machine, pid, *port).await => {
                let url = Url::parse(&format!("http://127.0.0.1:{port}/json/version")).ok()?;
                let version: Value =
                    serde_json::from_slice(&http::get(machine, &url, MAX_VERSION_BYTES).await?).ok()?;
                (*port, Url::parse(version.text("webSocketDebuggerUrl")).ok()?.path().to_owned())
            }
            Endpoint::Port(_) | Endpoint::Pipe => return None,
        };
        Url::parse(&format!("ws://127.0.0.1:{port}")).ok().map(|mut url| {
            url.set_path(&path);
            url
        })
    }
}

/// An older file is that of a browser which is not the run's.
fn read_port_file(machine: &Machine, pid: u32, profile: &Path, not_before: SystemTime) -> Option<(u16, String)> {
    let file = machine.open(pid, &profile.join("DevToolsActivePort")).ok()?;
    file.metadata().ok()?.modified().ok().filter(|&written| written >= not_before)?;
    let text = io::read_to_string(file.take(MAX_PORT_FILE_BYTES)).ok()?;
    let (port, path) = text.split_once('\n')?;
    Some((port.parse().ok()?, path.trim().to_owned()))
}

enum Progress {
    Starting {
        is_announced: bool,
        is_piped: bool,
    },
    /// A wrapper script and the browser that it starts are two launches of one browser. A pipe has no URL.
    Connected(Option<Url>, Arc<Browser>),
}

pub struct Launches {
    shared: Arc<RecorderState>,
    started: SystemTime,
    by_pid: Mutex<HashMap<u32, Progress>>,
    connecting: tokio::sync::Mutex<()>,
    changed: Notify,
}

impl Launches {
    pub fn new(shared: Arc<RecorderState>) -> Launches {
        let started = SystemTime::now() - FILE_TIME_SLACK;
        Launches { shared, started, by_pid: Mutex::default(), connecting: Default::default(), changed: Notify::new() }
    }

    pub fn add(self: &Arc<Self>, launch: Launch) {
        let (pid, launches) = (launch.lineage[0], self.clone());
        let mut by_pid = lock(&self.by_pid);
        by_pid.retain(|_, progress| !matches!(progress, Progress::Connected(_, browser) if browser.is_gone()));
        let is_piped = launch.endpoint == Endpoint::Pipe;
        match by_pid.get(&pid) {
            None => {}
            Some(Progress::Starting { is_piped: false, .. }) if is_piped => {}
            Some(_) => return,
        }
        by_pid.insert(pid, Progress::Starting { is_announced: launch.is_announced, is_piped });
        self.shared.spawn(async move {
            launches.follow(&launch).await;
            let is_own =
                |progress: &Progress| matches!(progress, Progress::Starting { is_piped: its, .. } if *its == is_piped);
            lock(&launches.by_pid).retain(|&other, progress| other != pid || !is_own(progress));
            launches.changed.notify_waiters();
        });
    }

    /// Records a browser through `session`, which a relay has opened for the recorder on the test's pipe.
    pub fn add_piped(&self, lineage: Vec<u32>, transport: Transport, session: &str) {
        let pid = lineage[0];
        let browser = Browser::record(cdp::connect(transport, session), self.shared.clone(), lineage);
        lock(&self.by_pid).insert(pid, Progress::Connected(None, browser));
        self.changed.notify_waiters();
    }

    /// Returns when the browser is connected, or never will be.
    async fn follow(&self, launch: &Launch) {
        let (pid, since) = (launch.lineage[0], Instant::now());
        while self.is_wanted(launch) && !processes::has_exited(&self.shared.machine, pid) {
            if let Some(url) = launch.url(&self.shared.machine, self.started).await
                && self.connect(launch, url).await
            {
                return;
            }
            if since.elapsed() > MAX_START_TIME {
                if launch.is_announced {
                    lock(&self.shared.timeline).warn("a browser was not recorded: it never answered".to_owned());
                }
                return;
            }
            tokio::time::sleep(POLL_INTERVAL.max(since.elapsed() / POLL_BACK_OFF)).await;
        }
    }

    /// A wrapper script may add a port to a browser that is recorded over its pipe. That port is left alone.
    fn is_wanted(&self, launch: &Launch) -> bool {
        let by_pid = lock(&self.by_pid);
        let is_piped = |pid| {
            matches!(by_pid.get(pid), Some(Progress::Starting { is_piped: true, .. } | Progress::Connected(None, _)))
        };
        matches!(by_pid.get(&launch.lineage[0]), Some(Progress::Starting { .. }))
            && (launch.endpoint == Endpoint::Pipe || !launch.lineage.iter().any(is_piped))
    }

    async fn connect(&self, launch: &Launch, url: Url) -> bool {
        let _one_at_a_time = self.connecting.lock().await;
        let known = lock(&self.by_pid).values().find_map(|progress| match progress {
            Progress::Connected(Some(known), browser) if *known == url && !browser.is_gone() => Some(browser.clone()),
            _ => None,
        });
        let browser = match known {
            Some(browser) => browser,
            None => {
                let Some(transport) = Transport::web_socket(&self.shared.machine, &url).await else { return false };
                Browser::record(cdp::connect(transport, ROOT), self.shared.clone(), launch.lineage.clone())
            }
        };
        lock(&self.by_pid).insert(launch.lineage[0], Progress::Connected(Some(url), browser));
        true
    }

    pub fn browsers(&self) -> Vec<Arc<Browser>> {
        let mut browsers: Vec<Arc<Browser>> = Vec::new();
        for progress in lock(&self.by_pid).values() {
            if let Progress::Connected(_, browser) = progress
                && !browsers.iter().any(|listed| Arc::ptr_eq(listed, browser))
            {
                browsers.push(browser.clone());
            }
        }
        browsers
    }

    pub fn connected(&self, address: Address) -> Option<Arc<Browser>> {
        lock(&self.by_pid).iter().find_map(|(&pid, progress)| match progress {
            Progress::Connected(url, browser) if !browser.is_gone() => (address == Address::Pid(pid)
                || Some(address) == url.as_ref().and_then(Url::port).map(Address::Port))
            .then(|| browser.clone()),
            _ => None,
        })
    }

    /// Waits for the browser if it may be one of those that are starting.
    pub async fn find(&self, address: Address) -> Option<Arc<Browser>> {
        let may_be = |(&pid, progress): (&u32, &Progress)| match (address, progress) {
            (Address::Port(_), Progress::Starting { is_announced, is_piped }) => *is_announced && !is_piped,
            (Address::Pid(wanted), Progress::Starting { .. }) => wanted == pid,
            (_, Progress::Connected(..)) => false,
        };
        let wait = async {
            loop {
                let changed = self.changed.notified();
                let is_starting = lock(&self.by_pid).iter().any(may_be);
                match self.connected(address) {
                    None if is_starting => changed.await,
                    found => return found,
                }
            }
        };
        tokio::time::timeout(MAX_WAIT, wait).await.ok()?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(command_line: &str, expected: Option<Endpoint>) {
        assert_eq!(Launch::new(vec![1], command_line).map(|launch| launch.endpoint), expected);
    }

    #[test]
    fn reads_the_endpoint_from_arguments_or_a_title() {
        let profile = |path: &str| Some(Endpoint::Profile(path.to_owned()));
        check("chrome\0--user-data-dir=/tmp/a b\0--remote-debugging-port=0\0", profile("/tmp/a b"));
        check("chrome --user-data-dir=/tmp/a b --remote-debugging-port=0 about:blank", profile("/tmp/a b"));
        check("chrome --remote-debugging-port=9222 data:,", Some(Endpoint::Port(9222)));
        check("chrome --remote-debugging-pipe", None);
        check("--remote-debugging-pipe", Some(Endpoint::Pipe));
    }
}
