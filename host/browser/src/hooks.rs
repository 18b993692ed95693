//! Serves the hooks inside the test's processes; the crate's `README.md` describes the protocol.
//!
//! Invariant (receipt): a request is acknowledged when it is read, however long the ones before it take.

use crate::launches::{Address, Launch, Launches};
use crate::page::{Area, Closing};
use crate::recorder::RecorderState;
use crate::timeline::Verdict;
use crate::transport::Transport;
use crate::{lock, processes};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedReadHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Mutex, mpsc};

/// A longer line ends its connection.
const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_QUEUED_REQUESTS: usize = 1_024;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
enum Request {
    Begin { attempt: String, pid: u32 },
    Failed { attempt: String, stack: Option<String> },
    Passed { attempt: String },
    End { attempt: String },
    Launched { pid: u32, parent: u32, arguments: Vec<String> },
    Target { browser: Address },
    Input { browser: Address },
    Typed { browser: Address },
    Aiming { browser: Address, area: Area },
    Closing { browser: Address, context: Option<String>, target: Option<String> },
}

/// As the first line of a connection, it turns the rest into a browser's pipe.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
enum Opening {
    Piped { pid: u32, parent: u32, session: String },
}

pub async fn serve(listener: UnixListener, shared: Arc<RecorderState>, launches: Arc<Launches>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => shared.spawn(serve_connection(stream, shared.clone(), launches.clone())),
            Err(error) => {
                return lock(&shared.timeline).warn(format!("the browser recorder stopped listening: {error}"));
            }
        }
    }
}

async fn serve_connection(stream: UnixStream, shared: Arc<RecorderState>, launches: Arc<Launches>) {
    let (reader, writer) = stream.into_split();
    let mut reader = BufReader::new(reader);
    let Some(first) = read_line(&mut reader).await else { return };
    if let Ok(Opening::Piped { pid, parent, session }) = Opening::deserialize(&first) {
        let transport = Transport::pipe(tokio::io::join(reader, writer));
        return launches.add_piped(lineage(&shared, pid, parent).await, transport, &session);
    }
    let writer = Mutex::new(writer);
    let answer = async |id: Option<u64>, state: &str| {
        if let Some(id) = id {
            // A hook that has hung up still gets its remaining requests carried out.
            let _ = writer.lock().await.write_all(format!("{{\"id\":{id},\"state\":\"{state}\"}}\n").as_bytes()).await;
        }
    };
    let (queue, mut queued) = mpsc::channel(MAX_QUEUED_REQUESTS);
    let read = async {
        let (queue, mut next) = (queue, Some(first));
        while let Some(message) = next {
            let id = message["id"].as_u64();
            answer(id, "received").await;
            let _ = queue.send((id, Request::deserialize(message).ok())).await;
            next = read_line(&mut reader).await;
        }
    };
    let work = async {
        while let Some((id, request)) = queued.recv().await {
            if let Some(request) = request {
                handle(request, &shared, &launches).await;
            }
            answer(id, "done").await;
        }
    };
    tokio::join!(read, work);
}

/// Null for a line that is not JSON.
async fn read_line(reader: &mut BufReader<OwnedReadHalf>) -> Option<Value> {
    let mut line = Vec::new();
    reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await.ok()?;
    line.ends_with(b"\n").then(|| serde_json::from_slice(&line).unwrap_or_default())
}

async fn lineage(shared: &RecorderState, pid: u32, parent: u32) -> Vec<u32> {
    [pid].into_iter().chain(processes::lineage(&shared.machine, parent).await).collect()
}

async fn handle(request: Request, shared: &RecorderState, launches: &Arc<Launches>) -> Option<()> {
    let serving = |attempt: &str| {
        let (browsers, timeline) = (launches.browsers(), lock(&shared.timeline));
        let scoped =
            browsers.into_iter().filter_map(|browser| Some((timeline.scope_for(attempt, &browser.lineage)?, browser)));
        scoped.collect::<Vec<_>>()
    };
    match request {
        Request::Begin { attempt, pid } => lock(&shared.timeline).begin(&attempt, pid),
        Request::Passed { attempt } => lock(&shared.timeline).judge(&attempt, Verdict::Passed),
        Request::Failed { attempt, stack } => {
            lock(&shared.timeline).judge(&attempt, Verdict::Failed);
            let stack = stack.unwrap_or_default();
            join_all(serving(&attempt).iter().map(|(scope, browser)| browser.capture_failure(scope, &stack))).await;
        }
        Request::End { attempt } => {
            serving(&attempt).iter().for_each(|(scope, browser)| browser.attempt_ended(scope));
            lock(&shared.timeline).end(&attempt);
        }
        Request::Launched { pid, parent, arguments } => {
            let mut launch = Launch::new(lineage(shared, pid, parent).await, &arguments.join("\0"))?;
            launch.is_announced = true;
            launches.add(launch);
        }
        Request::Target { browser } => launches.find(browser).await?.catch_up().await,
        Request::Input { browser } => launches.connected(browser)?.input_happened(),
        Request::Typed { browser } => launches.connected(browser)?.capture_fields().await,
        Request::Aiming { browser, area } => launches.connected(browser)?.aim_at(area),
        Request::Closing { browser, context, target } => {
            launches.connected(browser)?.capture_closing(&Closing { context, target }).await;
        }
    }
    Some(())
}
