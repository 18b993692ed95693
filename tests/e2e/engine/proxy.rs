//! Stands between glassbox and the tests' engine, to break one chosen request or all connections, or to pose as another.

use super::{Guise, connect};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The engine never sees the request, and glassbox is told that the disk is full.
    Refuse,
    /// The engine gets the request, and glassbox never an answer.
    Hang,
}

#[derive(Default)]
struct State {
    /// The fault, and how many requests that change something pass before it.
    planned: Option<(Fault, usize)>,
    guise: Option<Guise>,
    requests: Vec<String>,
    broken_request: Option<String>,
    clients: Vec<UnixStream>,
    is_closed: bool,
}

pub struct Proxy {
    folder: TempDir,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn start(planned: Option<(Fault, usize)>) -> Proxy {
        let state = Arc::new(Mutex::new(State { planned, ..State::default() }));
        let proxy = Proxy { folder: tempfile::tempdir().unwrap(), state: state.clone() };
        let listener = UnixListener::bind(proxy.socket()).unwrap();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut locked = state.lock().unwrap();
                if locked.is_closed {
                    return;
                }
                locked.clients.extend(client.try_clone());
                let state = state.clone();
                thread::spawn(move || relay(client, &state));
            }
        });
        proxy
    }

    pub fn posing(guise: Guise) -> Proxy {
        let proxy = Proxy::start(None);
        proxy.state.lock().unwrap().guise = Some(guise);
        proxy
    }

    /// The first line of each, as glassbox sent it.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The value for `DOCKER_HOST`.
    pub fn host(&self) -> String {
        format!("unix://{}", self.socket().display())
    }

    /// The first line of the request that met the fault, once one has.
    pub fn broken_request(&self) -> Option<String> {
        self.state.lock().unwrap().broken_request.clone()
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("docker.sock")
    }
}

/// To glassbox, the engine goes away.
impl Drop for Proxy {
    fn drop(&mut self) {
        let mut state = self.state.lock().unwrap();
        state.is_closed = true;
        state.clients.drain(..).for_each(|client| _ = client.shutdown(Shutdown::Both));
        let _wake_the_listener = UnixStream::connect(self.socket());
    }
}

/// glassbox sends one request a connection.
fn relay(mut client: UnixStream, state: &Mutex<State>) -> io::Result<()> {
    let mut start = vec![0; 64 << 10];
    let length = client.read(&mut start)?;
    let request = String::from_utf8_lossy(&start[..length]).lines().next().unwrap_or_default().to_owned();
    state.lock().unwrap().requests.push(request.clone());
    let is_change = !request.starts_with("GET");
    let fault = match &mut state.lock().unwrap().planned {
        Some((_, passing @ 1..)) if is_change => {
            *passing -= 1;
            None
        }
        planned => planned.take_if(|_| is_change).map(|(fault, _)| fault),
    };
    if fault == Some(Fault::Refuse) {
        state.lock().unwrap().broken_request = Some(request);
        let body = r#"{"message":"no space left on device"}"#;
        write!(client, "HTTP/1.1 500 Internal Server Error\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
        return io::copy(&mut client, &mut io::sink()).map(drop);
    }
    let mut engine = connect()?;
    let guise = state.lock().unwrap().guise;
    match guise {
        Some(guise) if guise.relay(&start[..length], &mut client, &mut engine)? => {
            return client.shutdown(Shutdown::Both);
        }
        Some(_) => {}
        None => engine.write_all(&start[..length])?,
    }
    if fault == Some(Fault::Hang) {
        state.lock().unwrap().broken_request = Some(request);
    } else {
        let (mut engine, mut client) = (engine.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut engine, &mut client).and_then(|_| client.shutdown(Shutdown::Write)));
    }
    let _ = io::copy(&mut client, &mut engine);
    // `docker exec` closes its writing half at once, and then waits for the engine to close the other.
    engine.shutdown(Shutdown::Write)
}
