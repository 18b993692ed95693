//! Accepts connections and serves HTTP on them.
//!
//! Invariant (only a client's delays count): no limit runs while a handler works or a stream has nothing to say.

mod pace;

use axum::Router;
use axum::body::Body;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// For a request's whole head, from when the connection was opened or last answered.
const HEAD_TIME: Duration = Duration::from_secs(20);
/// The same for a first request, when another connection waits for the place.
const HEAD_TIME_IN_A_CROWD: Duration = Duration::from_secs(1);
const MOST_CONNECTIONS: usize = 16_384;
const ASK_NEXT_TO_LEAVE: Duration = Duration::from_millis(2);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Half of the descriptors stay free for runs, files and the database.
pub fn most_within(descriptors: Option<usize>) -> usize {
    descriptors.map_or(MOST_CONNECTIONS, |descriptors| (descriptors / 2).min(MOST_CONNECTIONS))
}

/// Serves up to `most` connections at once until `stop` is cancelled, then waits for the answers under way.
pub async fn serve(listener: TcpListener, router: Router, most: usize, stop: CancellationToken) {
    let (places, crowded, tasks) = (Arc::new(Semaphore::new(most)), Arc::new(Notify::new()), TaskTracker::new());
    let admit = async || (accept(&listener).await, find_place(&places, &crowded).await);
    while let Some((stream, place)) = stop.run_until_cancelled(admit()).await {
        let answering = answer(stream, router.clone(), crowded.clone(), stop.clone());
        tasks.spawn(async move {
            answering.await;
            drop(place);
        });
    }
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

/// Outlasts a lack of descriptors or memory, while new connections wait in the kernel's queue.
async fn accept(listener: &TcpListener) -> TcpStream {
    let mut has_warned = false;
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            Err(error) => {
                if !std::mem::replace(&mut has_warned, true) {
                    crate::log(&format!("warning: new connections must wait: {error}\n  raise `ulimit -Hn`"));
                }
                sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// While all are taken, it asks one connection after another to leave, the oldest first.
async fn find_place(places: &Arc<Semaphore>, crowded: &Notify) -> OwnedSemaphorePermit {
    loop {
        match timeout(ASK_NEXT_TO_LEAVE, places.clone().acquire_owned()).await {
            Ok(Ok(place)) => return place,
            _ => crowded.notify_one(),
        }
    }
}

async fn answer(stream: TcpStream, router: Router, crowded: Arc<Notify>, stop: CancellationToken) {
    // Without it, the kernel would hold a small event back until the one before is acknowledged.
    let _ = stream.set_nodelay(true);
    let (opened, has_asked, router) = (Instant::now(), AtomicBool::new(false), TowerToHyperService::new(router));
    let service = service_fn(|request: hyper::Request<Incoming>| {
        has_asked.store(true, Ordering::Relaxed);
        router.call(request.map(|body| pace::body(Body::new(body))))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME);
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(pace::Socket::new(stream)), service));
    let displaced = async {
        crowded.notified().await;
        sleep_until(opened + HEAD_TIME_IN_A_CROWD).await;
    };
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = displaced => {}
        () = stop.cancelled() => {}
    }
    if has_asked.load(Ordering::Relaxed) {
        // An idle connection closes now, and a busy one after its answer.
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
