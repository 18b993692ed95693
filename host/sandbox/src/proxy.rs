//! Serves a sandbox's listeners from the host: an HTTP proxy, and a plain relay for each listed port.
//!
//! Invariant (one checkpoint): only [`connect`] opens a connection, and a name that is not listed is never looked up.

use crate::hosts::{self, Hosts};
use crate::sites::{self, MAX_HEAD_BYTES, Refused};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, copy};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::task::JoinSet;
use url::{Position, Url};

/// At once, on each listener. Further ones wait.
const MAX_CONNECTIONS: usize = 128;
/// The fatal alert `access_denied`.
const TLS_REFUSAL: [u8; 7] = [21, 3, 3, 0, 2, 2, 49];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// `listeners` are those of [`Hosts::ports`]. Dropping the answer closes them and their connections.
pub fn serve(hosts: &Hosts, listeners: Vec<std::net::TcpListener>) -> io::Result<JoinSet<()>> {
    let targets = hosts.routes().into_iter().map(|route| Some((route.host, route.inside.port())));
    let (hosts, mut tasks) = (Arc::new(hosts.clone()), JoinSet::new());
    for (listener, target) in listeners.into_iter().zip([None].into_iter().chain(targets)) {
        listener.set_nonblocking(true)?;
        tasks.spawn(accept(TcpListener::from_std(listener)?, target, hosts.clone()));
    }
    Ok(tasks)
}

async fn accept(listener: TcpListener, target: Option<(String, u16)>, hosts: Arc<Hosts>) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        let (target, hosts) = (target.clone(), hosts.clone());
        connections.spawn(async move {
            let Some((host, port)) = target else { return proxy(BufReader::new(client), &hosts).await };
            relay(client, &[], connect(&hosts, &host, port).await?, &hosts, (&host, port)).await
        });
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
    }
}

async fn proxy(mut client: BufReader<TcpStream>, hosts: &Hosts) -> io::Result<()> {
    let (mut head, mut limited) = (String::new(), (&mut client).take(MAX_HEAD_BYTES as u64));
    while limited.read_line(&mut head).await? > "\r\n".len() {}
    let Some(request) = Request::parse(&head) else {
        return refuse(client, "400 Bad Request", "this proxy takes CONNECT, or a request for an http:// URL").await;
    };
    let server = match connect(hosts, &request.host, request.port).await {
        Ok(server) => server,
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return refuse(client, "403 Forbidden", &error.to_string()).await;
        }
        Err(error) => return refuse(client, "502 Bad Gateway", &format!("{}: {error}", request.host)).await,
    };
    if request.head.is_none() {
        client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").await?;
    }
    let said = [request.head.unwrap_or_default().as_bytes(), client.buffer()].concat();
    relay(client.into_inner(), &said, server, hosts, (&request.host, request.port)).await
}

/// `said` is what has been read from the client already.
async fn relay(
    mut client: TcpStream,
    said: &[u8],
    mut server: TcpStream,
    hosts: &Hosts,
    (host, port): (&str, u16),
) -> io::Result<()> {
    let is_address = |host: &str| hosts::plain(host).parse::<IpAddr>().is_ok();
    // To list an address is to allow all that it serves.
    let is_listed = |site: &str| is_address(host) || is_address(site) || hosts.lists(site, port);
    let ((from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let (mut from_client, mut refused) = (BufReader::new(said.chain(from_client)), None);
    let asking = async {
        refused = sites::pass_on(&mut from_client, &mut to_server, is_listed).await?;
        if refused.is_some() { Err(io::ErrorKind::PermissionDenied.into()) } else { to_server.shutdown().await }
    };
    let answering = async {
        copy(&mut from_server, &mut to_client).await?;
        to_client.shutdown().await
    };
    let relayed = tokio::try_join!(asking, answering);
    match refused {
        None => relayed.map(drop),
        Some(Refused::Tls) => to_client.write_all(&TLS_REFUSAL).await,
        Some(Refused::Http(Some(site))) => refuse(to_client, "403 Forbidden", &unknown(&site, port)).await,
        Some(Refused::Http(None)) => refuse(to_client, "400 Bad Request", "the request's head is malformed").await,
    }
}

fn unknown(host: &str, port: u16) -> String {
    format!("{host}:{port} is not a known host; add it to the repository's `permissions.hosts`")
}

async fn refuse(mut client: impl AsyncWrite + Unpin, status: &str, why: &str) -> io::Result<()> {
    client.write_all(format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\nglassbox: {why}\n").as_bytes()).await
}

async fn connect(hosts: &Hosts, host: &str, port: u16) -> io::Result<TcpStream> {
    let mut addresses = Vec::new();
    if hosts.lists(host, port) {
        addresses.extend(lookup_host((hosts::plain(host), port)).await?);
        addresses.retain(|address| hosts.allows(host, port, address.ip()));
    }
    if addresses.is_empty() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, unknown(host, port)));
    }
    tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect(&addresses[..])).await?
}

struct Request {
    host: String,
    port: u16,
    /// For the server; None for a tunnel.
    head: Option<String>,
}

impl Request {
    fn parse(head: &str) -> Option<Request> {
        let mut lines = head.lines();
        let [method, target, version] = lines.next()?.split(' ').collect::<Vec<_>>()[..] else { return None };
        if method == "CONNECT" {
            let (host, port) = target.rsplit_once(':')?;
            return Some(Request { host: host.to_owned(), port: port.parse().ok()?, head: None });
        }
        let url = Url::parse(target).ok().filter(|url| url.scheme() == "http")?;
        let is_passed_on = |line: &&str| {
            let name = line.split(':').next().unwrap_or_default().to_lowercase();
            !name.is_empty() && name != "connection" && !name.starts_with("proxy-")
        };
        let headers: String = lines.filter(is_passed_on).map(|line| format!("{line}\r\n")).collect();
        let path = &url[Position::BeforePath..Position::AfterQuery];
        // The client's next request may be for another host, so it needs a connection of its own.
        let head = format!("{method} {path} {version}\r\n{headers}connection: close\r\n\r\n");
        Some(Request { host: url.host_str()?.to_owned(), port: url.port_or_known_default()?, head: Some(head) })
    }
}
