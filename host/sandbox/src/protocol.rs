//! What the host and a launcher tell each other, through the folder that is the launcher's working directory.
//!
//! The launcher reads the [`Plan`] and connects. It sends the command's project, root, `/proc` and mount namespace,
//! then a listener for each port; or else why it failed. The host says [`GO`], and later asks for sockets.
//! If the command breaks a limit, the launcher leaves that in [`BREACH_FILE`].

use crate::limits::Limits;
use crate::sys;
use crate::view::View;
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use serde::{Deserialize, Serialize};
use std::io::{self, IoSlice, Read, Write};
use std::net::SocketAddrV4;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

pub const LAUNCHER_NAME: &str = "run-sandbox";
pub const PLAN_FILE: &str = "plan.json";
pub const SOCKET_FILE: &str = "socket";
/// Holds the breach, and whether the command was ended for it.
pub const BREACH_FILE: &str = "breach.json";

pub const GO: &[u8] = b"g";
pub const WANT_SOCKET: &[u8] = b"s";
const DESCRIPTOR: u8 = b'd';
const FAILURE: u8 = b'f';
const MAX_FAILURE_BYTES: u64 = 4096;

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub line: String,
    pub cwd: PathBuf,
    /// The whole environment.
    pub env: Vec<(String, String)>,
    pub project: PathBuf,
    pub mounts: View,
    pub limits: Limits,
    pub ports: Vec<SocketAddrV4>,
}

pub fn send_descriptor(socket: &UnixStream, descriptor: impl AsFd) -> io::Result<()> {
    let descriptors = [descriptor.as_fd().as_raw_fd()];
    let rights = [ControlMessage::ScmRights(&descriptors)];
    sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(&[DESCRIPTOR])], &rights, MsgFlags::MSG_NOSIGNAL, None)?;
    Ok(())
}

pub fn send_failure(mut socket: &UnixStream, why: &io::Error) {
    let _ = socket.write_all(&[&[FAILURE], why.to_string().as_bytes()].concat());
}

pub fn receive_descriptor(socket: &UnixStream) -> io::Result<OwnedFd> {
    match sys::receive(socket)? {
        (DESCRIPTOR, Some(descriptor)) => Ok(descriptor),
        (FAILURE, _) => Err(io::Error::other(io::read_to_string(socket.take(MAX_FAILURE_BYTES))?)),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
