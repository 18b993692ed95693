//! Keeps a connection to a listed host from asking for another site at the same address, as a CDN has thousands.
//!
//! A client names the site in a TLS greeting or in each HTTP request. Other protocols name none, and pass unread.
//!
//! Invariant (no stall): bytes pass as they come. Only those that would complete a refused message are held back.

use httparse::{EMPTY_HEADER, ParserConfig, Status};
use rustls::server::Acceptor;
use std::io;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_buf};
use url::Url;

pub const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 256;
/// A handshake record of any version and length, whose first message is a ClientHello.
const TLS_START: [Option<u8>; 6] = [Some(0x16), Some(0x03), None, None, None, Some(0x01)];

#[derive(Debug, PartialEq)]
pub enum Refused {
    Tls,
    /// With the site, if it could be read.
    Http(Option<String>),
}

enum Opening {
    Incomplete,
    Request {
        length: usize,
        body: Body,
    },
    /// Nothing that follows can be read.
    Opaque,
}

enum Body {
    Bytes(u64),
    Chunked,
}

/// Until the client has no more to say, or asks for a site that is not listed.
pub async fn pass_on(
    client: &mut (impl AsyncBufRead + Unpin),
    server: &mut (impl AsyncWrite + Unpin),
    is_listed: impl Fn(&str) -> bool,
) -> io::Result<Option<Refused>> {
    let mut seen = Vec::new();
    loop {
        let before = seen.len();
        seen.extend(client.fill_buf().await?);
        let opening = match read(&seen, &is_listed) {
            _ if seen.len() == before => return Ok(None),
            Ok(opening) => opening,
            Err(refused) => return Ok(Some(refused)),
        };
        let end = if let Opening::Request { length, .. } = opening { length } else { seen.len() };
        server.write_all(&seen[before..end]).await?;
        client.consume(end - before);
        match opening {
            Opening::Incomplete => continue,
            Opening::Opaque => return copy_buf(client, server).await.map(|_| None),
            Opening::Request { body: Body::Bytes(count), .. } => pass_bytes(client, server, count).await?,
            Opening::Request { body: Body::Chunked, .. } => pass_chunks(client, server).await?,
        }
        seen.clear();
    }
}

async fn pass_bytes(
    client: &mut (impl AsyncBufRead + Unpin),
    server: &mut (impl AsyncWrite + Unpin),
    count: u64,
) -> io::Result<()> {
    copy_buf(&mut client.take(count), server).await.map(drop)
}

async fn pass_chunks(
    client: &mut (impl AsyncBufRead + Unpin),
    server: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let mut is_in_trailers = false;
    loop {
        let mut line = Vec::new();
        (&mut *client).take(MAX_HEAD_BYTES as u64).read_until(b'\n', &mut line).await?;
        server.write_all(&line).await?;
        match httparse::parse_chunk_size(&line) {
            _ if is_in_trailers && line.trim_ascii().is_empty() => return Ok(()),
            _ if is_in_trailers => {}
            Ok(Status::Complete((_, 0))) => is_in_trailers = true,
            Ok(Status::Complete((_, size))) => pass_bytes(client, server, size.saturating_add(2)).await?,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

fn read(bytes: &[u8], is_listed: &impl Fn(&str) -> bool) -> Result<Opening, Refused> {
    match bytes.iter().zip(TLS_START).all(|(byte, expected)| expected.is_none_or(|expected| expected == *byte)) {
        true if bytes.len() < TLS_START.len() => Ok(Opening::Incomplete),
        true => read_greeting(bytes, is_listed),
        false => read_request(bytes, is_listed),
    }
}

fn read_greeting(mut bytes: &[u8], is_listed: &impl Fn(&str) -> bool) -> Result<Opening, Refused> {
    let mut acceptor = Acceptor::default();
    while !bytes.is_empty() {
        acceptor.read_tls(&mut bytes).map_err(|_| Refused::Tls)?;
        if let Some(accepted) = acceptor.accept().map_err(|_| Refused::Tls)? {
            return match accepted.client_hello().server_name() {
                Some(site) if !is_listed(site) => Err(Refused::Tls),
                _ => Ok(Opening::Opaque),
            };
        }
    }
    Ok(Opening::Incomplete)
}

fn read_request(bytes: &[u8], is_listed: &impl Fn(&str) -> bool) -> Result<Opening, Refused> {
    let mut headers = [EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let mut parser = ParserConfig::default();
    let length = match parser.allow_multiple_spaces_in_request_line_delimiters(true).parse_request(&mut request, bytes)
    {
        Ok(Status::Complete(length)) => length,
        Ok(Status::Partial) if bytes.len() <= MAX_HEAD_BYTES => return Ok(Opening::Incomplete),
        // A server may make sense of a request that this parser does not.
        _ if request.version.is_some() => return Err(Refused::Http(None)),
        _ => return Ok(Opening::Opaque),
    };
    let values = |name: &'static str| {
        let named = request.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| String::from_utf8_lossy(header.value))
    };
    let in_target = request.path.filter(|target| !target.starts_with('/') && target.contains("://"));
    let of_url = |url: &str| Some(Url::parse(url).ok()?.host_str()?.to_owned());
    // Not as a URL, which may start with a login that a server would take for the site.
    let of_header = |host: &str| match host.strip_prefix('[') {
        Some(address) => address.split(']').next().map(str::to_owned),
        None => host.split(':').next().map(str::to_lowercase),
    };
    for site in values("host").map(|host| of_header(&host)).chain(in_target.map(of_url)) {
        if !site.as_deref().is_some_and(is_listed) {
            return Err(Refused::Http(site));
        }
    }
    let body = match (values("transfer-encoding").next(), values("content-length").next()) {
        (Some(_), _) => Body::Chunked,
        (None, length) => Body::Bytes(length.and_then(|length| length.trim().parse().ok()).unwrap_or(0)),
    };
    Ok(Opening::Request { length, body })
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::io::BufReader;

    /// What reaches the server when the client's bytes come in pieces of any size, and the refusal.
    async fn check(sent: &str, refused: Option<&str>) {
        for piece in [1, 7, 4096] {
            let (mut client, mut server) = (BufReader::with_capacity(piece, sent.as_bytes()), Vec::new());
            let outcome = pass_on(&mut client, &mut server, |site| site == "a.test").await.unwrap();
            assert_eq!(outcome, refused.map(|site| Refused::Http(Some(site.to_owned()))), "{sent}");
            assert!(sent.as_bytes().starts_with(&server));
            assert_eq!(server.len() == sent.len(), refused.is_none(), "{sent}");
        }
    }

    #[tokio::test]
    async fn every_request_of_a_connection_names_a_listed_site() {
        let other = "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n";
        let sized = format!("POST / HTTP/1.1\r\nhost: A.test:80\r\nContent-Length: {}\r\n\r\n{other}", other.len());
        let chunked = format!(
            "POST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{other}\r\n0\r\nA: b\r\n\r\n",
            other.len()
        );
        for first in ["", "\r\n", "GET /?u=http://b.test HTTP/1.0\r\n\r\n", &sized, &chunked] {
            check(first, None).await;
            check(&format!("{first}{other}"), Some("b.test")).await;
        }
        check("GET / HTTP/1.1\r\nHost: b.test:1@a.test\r\n\r\n", Some("b.test")).await;
        check("GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n", Some("b.test")).await;
    }

    #[tokio::test]
    async fn other_protocols_pass() {
        for sent in
            ["ping", "PING\r\n", "*1\r\n$4\r\nPING\r\n", "SSH-2.0-OpenSSH_9.2 Debian\r\n", "\x16\x03\0\0\x07\0\0"]
        {
            check(sent, None).await;
        }
    }
}
