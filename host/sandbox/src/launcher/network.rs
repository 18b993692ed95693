//! The sandbox's network: a loopback device, and listeners on it that the host serves.

use crate::{protocol, sys};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::net::{SocketAddrV4, TcpListener};
use std::os::unix::net::UnixStream;

pub fn open(ports: &[SocketAddrV4]) -> io::Result<Vec<TcpListener>> {
    sys::raise_loopback()?;
    // The command has no capabilities, and its servers may want port 80.
    let _ = std::fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
    let foreign: BTreeSet<_> = ports.iter().map(|port| *port.ip()).filter(|address| !address.is_loopback()).collect();
    for (number, address) in foreign.into_iter().enumerate() {
        sys::add_address(&format!("lo:{number}"), address)?;
    }
    ports.iter().map(TcpListener::bind).collect()
}

/// A socket stays in the network where it was made, so with these the host reaches the command's servers.
pub fn serve_sockets(mut host: UnixStream) -> io::Result<()> {
    loop {
        host.read_exact(&mut [0])?;
        let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
        protocol::send_descriptor(&host, socket(AddressFamily::Inet, SockType::Stream, flags, None)?)?;
    }
}
