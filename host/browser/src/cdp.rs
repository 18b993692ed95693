//! A DevTools connection with untyped messages, as chromiumoxide's types lag behind Chromium.
//!
//! Invariant (order): commands leave in the order of the calls, and an event is handled before any later answer is
//! delivered. So once [`Client::flush`] returns, everything that the browser had sent has been seen.

use chromiumoxide::Connection;
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, EventMessage, Message, Method, MethodId};
use futures::StreamExt;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};

/// The session of the browser itself.
pub const ROOT: &str = "";
/// A page in an endless loop never answers.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// Reading messages without caring for what is absent.
pub trait Fields {
    fn text(&self, key: &str) -> &str;
    fn list(&self, key: &str) -> &[Value];
    fn is_set(&self, key: &str) -> bool;
}

impl Fields for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn is_set(&self, key: &str) -> bool {
        self[key] == true
    }
}

#[derive(Debug, Deserialize)]
pub struct Notification {
    pub method: String,
    #[serde(default, rename = "sessionId")]
    pub session: String,
    #[serde(default)]
    pub params: Value,
}

impl Method for Notification {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for Notification {
    fn session_id(&self) -> Option<&str> {
        Some(&self.session)
    }
}

struct Command {
    session: String,
    method: &'static str,
    params: Value,
    answer: oneshot::Sender<Value>,
}

pub struct Client(mpsc::UnboundedSender<Command>);

/// The receiving half, which must be run for calls to be answered.
pub struct Pump {
    connection: Connection<Notification>,
    commands: mpsc::UnboundedReceiver<Command>,
}

pub async fn connect(url: &str) -> Option<(Client, Pump)> {
    let connection = tokio::time::timeout(CALL_TIMEOUT, Connection::connect(url)).await.ok()?.ok()?;
    let (sender, commands) = mpsc::unbounded_channel();
    Some((Client(sender), Pump { connection, commands }))
}

impl Client {
    /// Sends at once. The answer is `None` if the browser refuses, or the target is gone or stuck.
    pub fn call(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Option<Value>> + use<> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Command { session: session.to_owned(), method, params, answer });
        async move { tokio::time::timeout(CALL_TIMEOUT, answered).await.ok()?.ok() }
    }

    pub fn send(&self, session: &str, method: &'static str, params: Value) {
        drop(self.call(session, method, params));
    }

    /// A round trip to the browser process, which no page can delay.
    pub async fn flush(&self) {
        self.call(ROOT, "Browser.getVersion", json!({})).await;
    }
}

impl Pump {
    /// Runs until the browser hangs up.
    pub async fn run(mut self, mut on_event: impl FnMut(Notification)) {
        let mut waiting: HashMap<CallId, (String, oneshot::Sender<Value>)> = HashMap::new();
        loop {
            let received = tokio::select! {
                biased;
                Some(Command { session, method, params, answer }) = self.commands.recv() => {
                    let target = (session != ROOT).then(|| session.clone().into());
                    if let Ok(id) = self.connection.submit_command(method.into(), target, params) {
                        waiting.insert(id, (session, answer));
                    }
                    continue;
                }
                received = self.connection.next() => received,
            };
            let message = match received {
                Some(Ok(message)) => Some(message),
                Some(Err(CdpError::InvalidMessage(raw, _))) => serde_json::from_str(&mend_surrogates(&raw)).ok(),
                Some(Err(CdpError::UnexpectedWsMessage(_))) => None,
                Some(Err(_)) | None => return,
            };
            match message {
                Some(Message::Response(response)) => match (waiting.remove(&response.id), response.result) {
                    (Some((_, answer)), Some(result)) => drop(answer.send(result)),
                    _ => tracing::debug!(error = ?response.error, "the browser refused a command"),
                },
                Some(Message::Event(event)) => {
                    if event.method == "Target.detachedFromTarget" {
                        waiting.retain(|_, (session, _)| session != event.params.text("sessionId"));
                    }
                    on_event(event);
                }
                None => {}
            }
        }
    }
}

/// A page that slices an emoji in half makes Chromium send half a surrogate pair, which is not valid in Rust.
fn mend_surrogates(json: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("the pattern is valid")
    });
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    ESCAPE.replace_all(json, mend).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let mended = mend_surrogates(r#""\ud83d \ud83d\ude00 \\ud83d \ude00""#);
        assert_eq!(serde_json::from_str::<String>(&mended).unwrap(), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}
