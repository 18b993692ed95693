//! Asks Linux for its listening TCP sockets, as `ss` does; see sock_diag(7).
//!
//! Reading `/proc/net/tcp` to its end walks the kernel's whole table of connections, which takes milliseconds even if
//! that is empty: too long for a question that is asked several times a second.

use nix::libc::{AF_INET, AF_INET6, IPPROTO_TCP, NLM_F_DUMP, NLM_F_REQUEST, NLMSG_DONE};
use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, socket};
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const TCP_LISTEN: u32 = 10;
/// The sizes of `nlmsghdr` and `inet_diag_req_v2`.
const HEADER: usize = 16;
const REQUEST: usize = 56;
/// Places in `inet_diag_msg`.
const PORT: usize = 4;
const INODE: usize = 68;

/// The port of each, by its inode. None where the kernel does not answer.
pub fn listening_sockets() -> Option<HashMap<u64, u16>> {
    let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
    let mut kernel =
        File::from(socket(AddressFamily::Netlink, SockType::Raw, flags, SockProtocol::NetlinkSockDiag).ok()?);
    let (mut sockets, mut buffer) = (HashMap::new(), vec![0; 32 << 10]);
    for family in [AF_INET, AF_INET6] {
        kernel.write_all(&request(family as u8)).ok()?;
        'answer: loop {
            let length = kernel.read(&mut buffer).ok().filter(|&length| length > 0)?;
            let mut rest = &buffer[..length];
            while !rest.is_empty() {
                let (length, kind) = (u32::from_ne_bytes(at(rest, 0)?) as usize, u16::from_ne_bytes(at(rest, 4)?));
                let body = rest.get(HEADER..length)?;
                match kind {
                    SOCK_DIAG_BY_FAMILY => {
                        sockets.insert(u32::from_ne_bytes(at(body, INODE)?).into(), u16::from_be_bytes(at(body, PORT)?))
                    }
                    // The end has an error number.
                    _ if i32::from(kind) == NLMSG_DONE && at(body, 0) == Some([0; 4]) => break 'answer,
                    _ => return None,
                };
                rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
            }
        }
    }
    Some(sockets)
}

fn request(family: u8) -> Vec<u8> {
    let mut request = [
        &((HEADER + REQUEST) as u32).to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &((NLM_F_REQUEST | NLM_F_DUMP) as u16).to_ne_bytes(),
        &[0; 8],
        &[family, IPPROTO_TCP as u8, 0, 0],
        &(1u32 << TCP_LISTEN).to_ne_bytes(),
    ]
    .concat();
    request.resize(HEADER + REQUEST, 0);
    request
}

fn at<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;

    #[test]
    fn a_listener_is_found_and_its_connections_are_not() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let _ends = (std::net::TcpStream::connect(address).unwrap(), listener.accept().unwrap());
        let mut sockets = super::listening_sockets().expect("this kernel lacks sock_diag");
        sockets.retain(|_, port| *port == address.port());
        assert_eq!(Vec::from_iter(sockets.into_keys()), [nix::sys::stat::fstat(listener.as_fd()).unwrap().st_ino]);
    }
}
