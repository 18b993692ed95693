//! A fleet's leases. Only the database's clock judges them, and one thread renews all that a process holds.
//!
//! A process that was cut off may lose a lease and not know it. So what a lease guards is checked again where it is written.

use crate::Result;
use crate::services::Database;
use crate::sql::{Db, Value, params};
use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The view `live_leases` has the same.
const EXPIRY: &str = "clock_timestamp() + INTERVAL '10 s'";
const RENEWAL: Duration = Duration::from_secs(2);
/// Of the rows that nobody needs any more.
const CLEARING: Duration = Duration::from_secs(60);

type Names = Arc<Mutex<HashSet<String>>>;

pub struct Leases {
    holder: String,
    held: Names,
    released: Sender<String>,
}

pub struct Held {
    pub name: String,
    leases: Arc<Leases>,
}

impl Leases {
    pub fn start(database: Arc<dyn Database>) -> Arc<Leases> {
        let (released, releases) = mpsc::channel();
        let leases = Leases { holder: ulid::Ulid::generate().to_string(), held: Names::default(), released };
        let (holder, held) = (leases.holder.clone(), leases.held.clone());
        std::thread::spawn(move || keep(&*database, &holder, &held, &releases));
        Arc::new(leases)
    }

    /// None if it is held.
    pub fn take(self: &Arc<Self>, db: &Db<'_>, name: String) -> Result<Option<Held>> {
        let sql = format!(
            "INSERT INTO leases (name, holder, expires) VALUES (?1, ?2, {EXPIRY})
             ON CONFLICT (name) DO UPDATE SET holder = ?2, expires = excluded.expires
             WHERE leases.expires < clock_timestamp() AND NOT EXISTS (SELECT 1 FROM live_leases WHERE name = ?1)"
        );
        let is_taken = db.execute(&sql, &params![&name, &self.holder])? > 0 && locked(&self.held).insert(name.clone());
        Ok(is_taken.then(|| Held { name, leases: self.clone() }))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        locked(&self.leases.held).remove(&self.name);
        let _ = self.leases.released.send(std::mem::take(&mut self.name));
    }
}

/// A release that fails is made up for by the expiry, and a renewal by the next one.
fn keep(database: &dyn Database, holder: &str, held: &Names, releases: &Receiver<String>) {
    let execute = |sql: &str, params: &[Value<'_>]| {
        let _ = database
            .connect_for_leases()
            .and_then(|connection| Db::Postgres(connection, database).execute(sql, params));
    };
    let for_each = |sql: &str, names: Vec<String>| {
        if !names.is_empty() {
            execute(sql, &params![holder, names.join("\n")]);
        }
    };
    let release = "DELETE FROM leases WHERE holder = ?1 AND name = ANY (string_to_array(?2, E'\\n'))";
    let renew = format!(
        "INSERT INTO leases (name, holder, expires) SELECT unnest(string_to_array(?2, E'\\n')), ?1, {EXPIRY}
         ON CONFLICT (name) DO UPDATE SET expires = excluded.expires WHERE leases.holder = ?1"
    );
    let (mut due, mut cleared) = (Instant::now() + RENEWAL, Instant::now());
    loop {
        match releases.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(name) => for_each(release, [name].into_iter().chain(releases.try_iter()).collect()),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if Instant::now() >= due {
            due = Instant::now() + RENEWAL;
            let names = locked(held).iter().cloned().collect();
            for_each(&renew, names);
        }
        if cleared.elapsed() >= CLEARING {
            cleared = Instant::now();
            execute("DELETE FROM leases WHERE expires < now() - INTERVAL '10 min'", &[]);
            execute("DELETE FROM receipts WHERE at < now() - INTERVAL '10 min'", &[]);
        }
    }
}

fn locked(names: &Names) -> MutexGuard<'_, HashSet<String>> {
    names.lock().unwrap_or_else(PoisonError::into_inner)
}
