//! What `lsof` tells of processes and their sockets, on a system without `/proc`. Without it too, no file is found.

use super::{Listener, MOST_FILES, OutputFile, POLL_INTERVAL};
use glassbox_exec::system;
use nix::fcntl::OFlag;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, TcpStream};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant, SystemTime};

/// A scan goes through every descriptor of the user's, so the pause grows to a tenth of the run's age.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const BACK_OFF: u32 = 10;
const CONNECT_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
struct Descriptor {
    pid: u32,
    program: String,
    kind: String,
    inode: Option<u64>,
    /// A path, or an address with its port.
    name: String,
}

pub fn listener_on(port: u16) -> Listener {
    let listeners = descriptors(&[&format!("-iTCP:{port}"), "-sTCP:LISTEN"], || true);
    match listeners.first() {
        Some(found) => Listener::Process(system::lineage(&system::processes().unwrap_or_default(), found.pid)),
        None if is_free(port) => Listener::Nobody,
        None => Listener::Unknown,
    }
}

/// `lsof` shows no other user's sockets.
fn is_free(port: u16) -> bool {
    let connect = |address: std::net::IpAddr| TcpStream::connect_timeout(&(address, port).into(), CONNECT_TIMEOUT);
    connect(Ipv4Addr::LOCALHOST.into()).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
        && connect(Ipv6Addr::LOCALHOST.into()).is_err()
}

/// The files that this user's listening processes print to.
pub fn watch_until(stopped: &Receiver<()>) -> Vec<OutputFile> {
    let (began, since, user) = (SystemTime::now(), Instant::now(), nix::unistd::geteuid().to_string());
    let (mut files, mut known) = (Vec::<OutputFile>::new(), BTreeSet::new());
    loop {
        let mut keep_polling = || {
            files.iter_mut().for_each(OutputFile::poll);
            stopped.try_recv() == Err(TryRecvError::Empty)
        };
        let sockets = descriptors(&["-u", &user, "-iTCP", "-sTCP:LISTEN"], &mut keep_polling);
        let port_of = |socket: &Descriptor| Some((socket.pid, socket.name.rsplit_once(':')?.1.parse::<u16>().ok()?));
        let listening = BTreeSet::from_iter(sockets.iter().filter_map(port_of));
        let pids = Vec::from_iter(listening.difference(&known).map(|(pid, _)| pid.to_string())).join(",");
        let outputs = if pids.is_empty() { Vec::new() } else { descriptors(&["-p", &pids, "-d", "1,2"], keep_polling) };
        for (pid, file) in outputs.into_iter().filter_map(|output| Some((output.pid, open(output, began)?))) {
            let ports = listening.iter().filter(|(owner, _)| *owner == pid).map(|(_, port)| *port);
            match files.iter().position(|other| other.identity == file.identity) {
                Some(place) => files[place].ports.extend(ports),
                None if files.len() < MOST_FILES => files.push(OutputFile { ports: ports.collect(), ..file }),
                None => {}
            }
        }
        known = listening;

        let next_scan = Instant::now() + SHORTEST_PAUSE.max(since.elapsed() / BACK_OFF);
        while let Some(left) = next_scan.checked_duration_since(Instant::now()) {
            let pause = if files.iter_mut().map(OutputFile::poll).count() > 0 { POLL_INTERVAL } else { left };
            if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                return files;
            }
        }
    }
}

/// The name may lead to another file by now, and then the inode differs.
fn open(output: Descriptor, began: SystemTime) -> Option<OutputFile> {
    let path = Some(unescaped(&output.name)).filter(|_| output.kind == "REG")?;
    let file = File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(&path).ok()?;
    OutputFile::new(path, output.program, file, began).filter(|file| Some(file.identity.1) == output.inode)
}

/// Those that meet all of the selection.
fn descriptors(selection: &[&str], is_wanted: impl FnMut() -> bool) -> Vec<Descriptor> {
    let args = [&["-n", "-P", "-w", "-F", "pcftin", "-a"], selection].concat();
    parse(&system::ask("lsof", &args, is_wanted).unwrap_or_default().1)
}

/// A field is a line that starts with its letter. `p` opens a process, and `f` one of its descriptors.
fn parse(fields: &str) -> Vec<Descriptor> {
    let (mut process, mut all) = (Descriptor::default(), Vec::new());
    for (letter, value) in fields.lines().filter_map(|field| field.split_at_checked(1)) {
        match (letter, all.last_mut()) {
            ("p", _) => process.pid = value.parse().unwrap_or_default(),
            ("c", _) => value.clone_into(&mut process.program),
            ("f", _) => all.push(process.clone()),
            ("t", Some(last)) => value.clone_into(&mut last.kind),
            ("i", Some(last)) => last.inode = value.parse().ok(),
            ("n", Some(last)) => value.clone_into(&mut last.name),
            _ => {}
        }
    }
    all
}

/// A byte that is not ASCII is printed as `\xe9`.
fn unescaped(name: &str) -> PathBuf {
    let mut parts = name.split("\\x");
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend(format!("\\x{part}").bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::TcpListener;

    #[test]
    #[ignore = "needs lsof and ps"]
    fn a_port_leads_to_its_process_and_a_closed_one_to_nobody() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        assert!(matches!(listener_on(port), Listener::Process(lineage) if lineage.contains(&std::process::id())));
        assert!(!is_free(port));
        // The connection keeps its own port from being given to a listener.
        let client = TcpStream::connect(("127.0.0.1", port)).unwrap();
        assert!(matches!(listener_on(client.local_addr().unwrap().port()), Listener::Nobody));
    }
}
