//! A pool of connections to PostgreSQL.
//!
//! It prepares no statement, and no answer depends on a session's settings, so a pooler in transaction mode may stand in between.

use crate::{RUNTIME, block_on, tls};
use deadpool_postgres::{ClientWrapper, Hook, HookError, Manager, Object, Pool, PoolError, Runtime};
use glassbox_http::root_cause;
use glassbox_store::services::{Connection, Database, Row, Value};
use glassbox_store::{Error, Result};
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;
use tokio_postgres::config::Host;
use tokio_postgres::types::{ToSql, Type};

const CONNECTIONS: usize = 16;
const CONNECT_TIME: Duration = Duration::from_secs(5);
/// For a free connection, and for a server whose machine has vanished.
const PATIENCE: Duration = Duration::from_secs(15);
const STATEMENT_TIME: Duration = Duration::from_secs(120);
/// PostgreSQL's text holds no NUL, so this noncharacter stands for it.
const NUL: char = '\u{FDD0}';
/// The starts of the codes for a lost connection, a conflict, a lack of resources, a shutdown and a standby.
const PASSING: [&str; 6] = ["08", "40", "533", "57P", "25006", "25P03"];

pub struct Postgres {
    pool: Pool,
    for_leases: Pool,
    place: Arc<str>,
}

impl Postgres {
    /// Connects on first use. The error says what is wrong with the URL.
    pub fn new(url: &str) -> std::result::Result<Postgres, String> {
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        if !matches!(scheme.as_deref(), Some("postgres" | "postgresql")) {
            return Err("give a URL such as postgres://user:password@host/database".to_owned());
        }
        let (url, mode, tls) = tls::split(url)?;
        let mut config: tokio_postgres::Config = url.parse().map_err(|error| root_cause(&error))?;
        config.ssl_mode(mode).keepalives_idle(PATIENCE).tcp_user_timeout(PATIENCE);
        if config.get_application_name().is_none() {
            config.application_name("glassbox");
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => return Err("it names no host; give one, as in postgres://user:password@host/database".to_owned()),
        };
        let (port, name) = (config.get_ports().first().unwrap_or(&5432), config.get_dbname().or(config.get_user()));
        let place = format!("postgres://{host}:{port}/{}", name.unwrap_or_default()).into();
        let pool = |size| {
            let builder =
                Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(size).runtime(Runtime::Tokio1);
            builder
                .create_timeout(Some(CONNECT_TIME))
                .wait_timeout(Some(PATIENCE))
                .post_create(Hook::async_fn(|client, _| Box::pin(turn_off_jit(client))))
                .build()
                .map_err(|error| error.to_string())
        };
        Ok(Postgres { pool: pool(CONNECTIONS)?, for_leases: pool(1)?, place })
    }

    fn take(&self, pool: &Pool) -> Result<Box<dyn Connection>> {
        let (pool, place) = (pool.clone(), self.place.clone());
        let client = block_on(async move { pool.get().await }).map_err(|error| match error {
            PoolError::Backend(error) => explain(&place, &error),
            _ => unavailable(&place, "no connection was had in time"),
        })?;
        Ok(Box::new(Taken { client: Some(Arc::new(client)), place, state: Cell::new(State::Idle) }))
    }
}

/// PostgreSQL compiles queries on large tables just in time, which takes five times as long as running them.
/// This is a statement because poolers may refuse start-up options.
async fn turn_off_jit(client: &ClientWrapper) -> std::result::Result<(), HookError> {
    let answer = tokio::time::timeout(CONNECT_TIME, client.batch_execute("SET jit = off")).await;
    answer.map_err(|_| HookError::message("no answer"))?.map_err(HookError::Backend)
}

impl Database for Postgres {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        self.take(&self.pool)
    }

    fn connect_for_leases(&self) -> Result<Box<dyn Connection>> {
        self.take(&self.for_leases)
    }

    fn location(&self) -> String {
        self.place.to_string()
    }
}

struct Taken {
    /// None only while it is dropped.
    client: Option<Arc<Object>>,
    place: Arc<str>,
    state: Cell<State>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    InTransaction,
    /// It does not go back to the pool.
    Broken,
}

type Params = Vec<(Box<dyn ToSql + Send + Sync>, Type)>;

impl Taken {
    fn ask<T: Send + 'static, F>(&self, work: impl FnOnce(Arc<Object>) -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, tokio_postgres::Error>> + Send + 'static,
    {
        let work = work(self.client.clone().expect("it is there until the drop"));
        let answer = match block_on(async { tokio::time::timeout(STATEMENT_TIME, work).await }) {
            Ok(answer) => answer.map_err(|error| explain(&self.place, &error)),
            Err(_) => Err(unavailable(&self.place, "a statement got no answer in time")),
        };
        if let Err(Error::Unavailable(_)) = answer {
            self.state.set(State::Broken);
        }
        answer
    }

    fn run_script(&self, script: &str) -> Result<()> {
        let script = script.to_owned();
        self.ask(|client| async move { client.batch_execute(&script).await })
    }
}

impl Connection for Taken {
    fn query(&self, sql: &str, params: &[Value<'_>], visit: &mut dyn FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        let (sql, params) = (sql.to_owned(), typed(params));
        for row in self.ask(|client| async move { client.query_typed(&sql, &borrowed(&params)).await })? {
            let values = (0..row.len()).map(|index| value_at(&row, index).map_err(|_| Error::Mistyped));
            visit(Row(&values.collect::<Result<Vec<_>>>()?))?;
        }
        Ok(())
    }

    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        let (sql, params) = (sql.to_owned(), typed(params));
        self.ask(|client| async move { client.execute_typed(&sql, &borrowed(&params)).await })
    }

    fn begin(&self, script: &str) -> Result<()> {
        self.state.set(State::InTransaction);
        self.run_script(script)
    }

    fn commit(&self, script: &str) -> Result<()> {
        self.run_script(script).inspect(|()| self.state.set(State::Idle))
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        let (Some(client), state) = (self.client.take(), self.state.get()) else { return };
        if state != State::Idle {
            RUNTIME.spawn(async move {
                let rollback = || tokio::time::timeout(PATIENCE, client.batch_execute("ROLLBACK"));
                let is_sound = state != State::Broken && matches!(rollback().await, Ok(Ok(())));
                if !is_sound {
                    drop(Arc::into_inner(client).map(Object::take));
                }
            });
        }
    }
}

fn typed(params: &[Value<'_>]) -> Params {
    let typed = |value: &Value<'_>| -> (Box<dyn ToSql + Send + Sync>, Type) {
        match value {
            Value::Null => (Box::new(None::<String>), Type::UNKNOWN),
            Value::Bool(flag) => (Box::new(*flag), Type::BOOL),
            Value::Int(number) => (Box::new(*number), Type::INT8),
            Value::Real(number) => (Box::new(*number), Type::FLOAT8),
            Value::Text(text) => (Box::new(text.replace('\0', NUL.encode_utf8(&mut [0; 4]))), Type::TEXT),
            Value::Blob(bytes) => (Box::new(bytes.to_vec()), Type::BYTEA),
        }
    };
    params.iter().map(typed).collect()
}

fn borrowed(params: &Params) -> Vec<(&(dyn ToSql + Sync), Type)> {
    params.iter().map(|(value, kind)| (&**value as &(dyn ToSql + Sync), kind.clone())).collect()
}

fn value_at(row: &tokio_postgres::Row, index: usize) -> std::result::Result<Value<'_>, tokio_postgres::Error> {
    Ok(match *row.columns()[index].type_() {
        Type::BOOL => row.try_get::<_, Option<bool>>(index)?.into(),
        Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(i64::from).into(),
        Type::INT8 => row.try_get::<_, Option<i64>>(index)?.into(),
        Type::FLOAT8 => row.try_get::<_, Option<f64>>(index)?.into(),
        Type::BYTEA => row.try_get::<_, Option<&[u8]>>(index)?.map_or(Value::Null, |bytes| Value::Blob(bytes.into())),
        _ => row.try_get::<_, Option<&str>>(index)?.map(with_nuls).into(),
    })
}

/// JSON has no NUL of its own, so there the noncharacter is what it seems.
fn with_nuls(text: &str) -> Cow<'_, str> {
    if text.contains(NUL) && !text.starts_with(['{', '[', '"']) { text.replace(NUL, "\0").into() } else { text.into() }
}

fn explain(place: &str, error: &tokio_postgres::Error) -> Error {
    match error.as_db_error() {
        Some(said) if !PASSING.iter().any(|start| said.code().code().starts_with(start)) => Error::Refused(format!(
            "{place} refused: {}\n  check GLASSBOX_DATABASE_URL, the rights of its user, and the server's log",
            said.message()
        )),
        Some(said) => unavailable(place, said.message()),
        None => unavailable(place, &root_cause(error)),
    }
}

fn unavailable(place: &str, why: &str) -> Error {
    Error::Unavailable(format!("cannot reach {place}: {why}\n  try again; if it lasts, check GLASSBOX_DATABASE_URL"))
}
