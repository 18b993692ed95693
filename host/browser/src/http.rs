//! The recorder's own few requests: a browser's address, and a source map whose page has gone.

use crate::machine::Machine;
use http_body_util::{BodyExt, Limited};
use hyper::Request;
use hyper::header::HOST;
use hyper_util::rt::TokioIo;
use std::time::Duration;
use url::{Position, Url};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The body of a successful plain HTTP response of at most `max_bytes`. Uses no proxy and follows no redirect.
pub async fn get(machine: &Machine, url: &Url, max_bytes: usize) -> Option<Vec<u8>> {
    let request = Request::get(&url[Position::BeforePath..Position::AfterQuery])
        .header(HOST, &url[Position::BeforeHost..Position::AfterPort])
        .body(String::new());
    let request = request.ok().filter(|_| url.scheme() == "http")?;
    let exchange = async {
        let stream = TokioIo::new(machine.connect(url).await?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.ok()?;
        // It ends when the sender and the response are dropped.
        tokio::spawn(connection);
        let response = sender.send_request(request).await.ok().filter(|response| response.status().is_success())?;
        Some(Limited::new(response.into_body(), max_bytes).collect().await.ok()?.to_bytes().to_vec())
    };
    tokio::time::timeout(TIMEOUT, exchange).await.ok()?
}
