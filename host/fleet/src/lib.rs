//! Connects the store to PostgreSQL and to an object store. It knows none of their tables or keys.
//!
//! Invariant (no secret in a message): no error quotes a URL's password.

mod objects;
mod postgres;
mod tls;

pub use objects::ObjectStore;
pub use postgres::Postgres;

use std::sync::{LazyLock, mpsc};
use tokio::runtime::Runtime;

/// The store's callers block, some of them within another runtime, which then could not drive these connections.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("fleet").enable_all().build().expect("threads can be started")
});

fn block_on<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let (tell, told) = mpsc::sync_channel(1);
    RUNTIME.spawn(async move { drop(tell.send(work.await)) });
    told.recv().expect("the work did not panic")
}
