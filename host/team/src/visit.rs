//! The requests that one command makes, within the time that it may wait for them all.

use crate::{Error, Result, Team};
use glassbox_http::root_cause;
use glassbox_model::cut;
use reqwest::blocking::{Body, Client, ClientBuilder};
use reqwest::{Method, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

const LONG: Duration = Duration::from_secs(60);
/// A large upload takes the service time to check, which is not the service being slow.
const BYTES_CHECKED_A_SECOND: f64 = (2 << 20) as f64;
/// What checking takes at most for a small upload, which is given no further time.
const SMALL_CHECK: Duration = Duration::from_millis(200);
const LONGEST_ANSWER: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Someone waits for a verdict.
    Brief,
    /// Talking to the service is what was asked for. Its first answer must still come soon.
    Long,
    /// For a command that no script of tests waits for.
    Full,
}

/// After a request has found the service down or slow, the others fail at once.
pub struct Visit<'a> {
    pub(crate) team: &'a Team,
    pub(crate) patience: Patience,
    left: Cell<Duration>,
    trouble: RefCell<Option<Error>>,
}

pub(crate) enum Content {
    None,
    Json(Vec<u8>),
    Bundle(File, u64),
}

enum News {
    /// More of the body has left.
    Progress,
    Answer(std::result::Result<(StatusCode, Vec<u8>), String>),
}

impl Team {
    pub fn visit(&self, patience: Patience) -> Visit<'_> {
        // The last fifth is for the command's own work, such as packing the run.
        let brief = self.timeout * 4 / 5;
        let left = Cell::new(if patience == Patience::Full { LONG.max(brief) } else { brief });
        Visit { team: self, patience, left, trouble: RefCell::new(None) }
    }
}

impl Visit<'_> {
    /// How much longer it may wait, or how the service has failed to answer.
    pub fn time_left(&self) -> Result<Duration> {
        self.trouble.borrow().clone().map_or(Ok(self.left.get()), Err)
    }

    /// Goes on from the [`Visit::time_left`] of an earlier one.
    #[must_use]
    pub fn after(self, time_left: Result<Duration>) -> Self {
        Visit { left: Cell::new(time_left.clone().unwrap_or_default()), trouble: RefCell::new(time_left.err()), ..self }
    }

    /// `path` is from the service's root, without a slash at its start.
    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, String)]) -> Result<T> {
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        self.request(Method::GET, &format!("{path}?{query}"), Content::None)
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.request(Method::POST, path, Content::Json(serde_json::json!(body).to_string().into()))
    }

    /// `name` is the last part of the path, and may hold any character.
    pub fn delete<T: DeserializeOwned>(&self, path: &str, name: &str) -> Result<T> {
        let name = String::from_iter(url::form_urlencoded::byte_serialize(name.as_bytes())).replace('+', "%20");
        self.request(Method::DELETE, &format!("{path}/{name}"), Content::None)
    }

    pub(crate) fn request<T: DeserializeOwned>(&self, method: Method, path: &str, content: Content) -> Result<T> {
        self.time_left()?;
        let answer = self.exchange(method, path, content).and_then(|(status, bytes)| self.read(status, &bytes));
        match &answer {
            Err(trouble @ Error::Unreachable(_)) => *self.trouble.borrow_mut() = Some(trouble.clone()),
            _ if self.patience != Patience::Brief => self.left.set(LONG.max(self.team.timeout)),
            _ => {}
        }
        answer
    }

    /// On a thread that is left behind when time is up, as not even looking up a name can be cut short.
    fn exchange(&self, method: Method, path: &str, content: Content) -> Result<(StatusCode, Vec<u8>)> {
        self.team.url.as_ref().map_err(|problem| Error::Unreachable(format!("is not used: {problem}")))?;
        let (url, token, (tell, told)) = (self.team.page(path), self.team.token.clone(), mpsc::channel());
        let bytes = if let Content::Bundle(_, length) = content { length } else { 0 };
        std::thread::spawn(move || {
            let answer = send(method, &url, token.as_ref().map(|token| token.expose()), content, &tell);
            let _ = tell.send(News::Answer(answer.map_err(|error| root_cause(&*error))));
        });
        // Sending takes as long as it does; only the waits in between, and for the answer, count.
        let grace = Duration::from_secs_f64(bytes as f64 / BYTES_CHECKED_A_SECOND).saturating_sub(SMALL_CHECK);
        loop {
            let since = Instant::now();
            match told.recv_timeout(self.left.get() + grace) {
                Ok(News::Progress) => {
                    self.left.set(self.left.get().saturating_sub(since.elapsed().saturating_sub(grace)))
                }
                Ok(News::Answer(answer)) => {
                    self.left.set(self.left.get().saturating_sub(since.elapsed().saturating_sub(grace)));
                    return answer.map_err(|why| self.unreachable(&format!("cannot be reached: {why}")));
                }
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                    return Err(self.unreachable("did not answer in time"));
                }
            }
        }
    }

    fn read<T: DeserializeOwned>(&self, status: StatusCode, bytes: &[u8]) -> Result<T> {
        if status.is_success() {
            return serde_json::from_slice(bytes).map_err(|_| self.unreachable("does not answer as glassbox does"));
        }
        let json = serde_json::from_slice::<Value>(bytes).unwrap_or_default();
        let said = json["error"]["message"].as_str().map(|message| cut(message, 500).into_owned());
        Err(match (status.as_u16(), said) {
            (401 | 403, Some(said)) => Error::Denied(said),
            (404 | 405, Some(said)) if said.contains("route") => self.unreachable("is too old for this; upgrade it"),
            (400 | 404 | 409 | 413, Some(said)) => Error::Refused(said),
            (413, None) => Error::Failed("is behind a proxy that refuses so large a request; raise its limit".into()),
            (500, Some(said)) => Error::Failed(format!("answered {status}: {said}")),
            (_, Some(said)) => self.unreachable(&format!("answered {status}: {said}")),
            (_, None) => self.unreachable(&format!("answered {status}")),
        })
    }

    fn unreachable(&self, how: &str) -> Error {
        Error::Unreachable(format!("at {} {how}", self.team.page("").trim_end_matches('/')))
    }
}

fn send(
    method: Method,
    url: &str,
    token: Option<&str>,
    content: Content,
    tell: &Sender<News>,
) -> std::result::Result<(StatusCode, Vec<u8>), Box<dyn std::error::Error>> {
    let request =
        token.into_iter().fold(client(url)?.request(method, url), |request, token| request.bearer_auth(token));
    let request = match content {
        Content::None => request,
        Content::Json(bytes) => request.header("content-type", "application/json").body(bytes),
        Content::Bundle(file, length) => request
            .header("content-type", "application/octet-stream")
            .body(Body::sized(Watched(file, tell.clone()), length)),
    };
    let (response, mut bytes) = (request.send().map_err(reqwest::Error::without_url)?, Vec::new());
    let status = response.status();
    response.take(LONGEST_ANSWER).read_to_end(&mut bytes)?;
    Ok((status, bytes))
}

/// A process has one service.
fn client(url: &str) -> reqwest::Result<Client> {
    static CLIENT: OnceLock<Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client.clone());
    }
    let mut builder = glassbox_http::client_builder().connect_timeout(LONG).tcp_keepalive(LONG);
    if url.starts_with("http:") {
        // Reading the system's certificates takes longer than the request.
        builder = builder.tls_certs_only([]);
    }
    let client = ClientBuilder::from(builder).timeout(LONG * 60).build()?;
    Ok(CLIENT.get_or_init(|| client).clone())
}

/// Tells of each read, and ends the upload when nobody listens any more.
struct Watched(File, Sender<News>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.send(News::Progress).map_err(|_| io::ErrorKind::TimedOut)?;
        self.0.read(buffer)
    }
}
