//! A DevTools connection with untyped messages, as chromiumoxide's types lag behind Chromium.
//!
//! Invariant (order): commands leave in the order of the calls, and an event is handled before any later answer is
//! delivered. So once [`Client::flush`] returns, everything that the browser had sent has been seen.

use crate::transport::Transport;
use chromiumoxide::types::{CallId, Message, MethodCall, Response};
use futures::{SinkExt, StreamExt};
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
/// On a shared pipe, the lower ids are the test's and the relay's.
const FIRST_CALL_ID: usize = (1 << 30) + 1;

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

/// A session that is not flattened: its messages travel as text inside those of [`ROOT`].
///
/// Chromium treats it as a connection of its own, whereas flattened sessions share some state with every other
/// session on their pipe, the test's among them.
#[derive(Clone)]
pub struct NestedSession(pub String);

struct Command {
    session: String,
    is_nested: bool,
    method: &'static str,
    params: Value,
    answer: oneshot::Sender<Value>,
}

pub struct Client(mpsc::UnboundedSender<Command>);

/// The receiving half, which must be run for calls to be answered.
pub struct Pump {
    transport: Transport,
    /// What the browser calls [`ROOT`].
    root: String,
    commands: mpsc::UnboundedReceiver<Command>,
    next_id: usize,
    waiting: HashMap<CallId, Command>,
}

/// `root` is the recorder's session with the browser itself: [`ROOT`], unless the connection is shared with the test.
pub fn connect(transport: Transport, root: &str) -> (Client, Pump) {
    let (sender, commands) = mpsc::unbounded_channel();
    let pump = Pump { transport, root: root.to_owned(), commands, next_id: FIRST_CALL_ID, waiting: HashMap::new() };
    (Client(sender), pump)
}

impl Client {
    /// Sends at once. The answer is `None` if the browser refuses, or the target is gone or stuck.
    pub fn call(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Option<Value>> + use<> {
        self.submit(session, false, method, params)
    }

    pub fn call_nested(
        &self,
        session: &NestedSession,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Option<Value>> + use<> {
        self.submit(&session.0, true, method, params)
    }

    fn submit(
        &self,
        session: &str,
        is_nested: bool,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Option<Value>> + use<> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Command { session: session.to_owned(), is_nested, method, params, answer });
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
        loop {
            tokio::select! {
                biased;
                Some(command) = self.commands.recv() => {
                    // If that fails, the browser's last messages are still to be read.
                    self.send(command).await;
                }
                received = self.transport.incoming.next() => {
                    let Some(Ok(bytes)) = received else { return };
                    self.receive(&bytes).into_iter().for_each(&mut on_event);
                }
            }
        }
    }

    async fn send(&mut self, mut command: Command) -> Option<()> {
        let id = CallId::new(self.next_id);
        self.next_id += 1;
        let encode = |session: &str, method: &'static str, params| {
            let session_id = (!session.is_empty()).then(|| session.to_owned());
            serde_json::to_string(&MethodCall { id, method: method.into(), session_id, params }).ok()
        };
        let (session, params) = (&command.session, command.params.take());
        let text = if command.is_nested {
            let envelope = json!({ "sessionId": session, "message": encode("", command.method, params)? });
            encode(&self.root, "Target.sendMessageToTarget", envelope)?
        } else {
            encode(if session == ROOT { &self.root } else { session }, command.method, params)?
        };
        self.transport.outgoing.feed(text).await.ok()?;
        self.waiting.insert(id, command);
        if self.commands.is_empty() {
            self.transport.outgoing.flush().await.ok()?;
        }
        Some(())
    }

    /// Delivers an answer, or returns an event.
    fn receive(&mut self, bytes: &[u8]) -> Option<Notification> {
        match parse(bytes)? {
            Message::Response(response) => {
                let is_for_envelope = response.result.is_some() && self.waiting.get(&response.id)?.is_nested;
                if !is_for_envelope {
                    self.deliver(response);
                }
            }
            Message::Event(event) if event.method == "Target.receivedMessageFromTarget" => {
                if let Message::Response(response) = parse(event.params.text("message").as_bytes())? {
                    self.deliver(response);
                }
            }
            Message::Event(mut event) => {
                if event.method == "Target.detachedFromTarget" {
                    self.waiting.retain(|_, command| command.session != event.params.text("sessionId"));
                }
                if event.session == self.root {
                    ROOT.clone_into(&mut event.session);
                }
                return Some(event);
            }
        }
        None
    }

    fn deliver(&mut self, response: Response) {
        match (self.waiting.remove(&response.id), response.result) {
            (Some(command), Some(result)) => drop(command.answer.send(result)),
            _ => tracing::debug!(error = ?response.error, "the browser refused a command"),
        }
    }
}

fn parse(bytes: &[u8]) -> Option<Message<Notification>> {
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&mend_surrogates(&String::from_utf8_lossy(bytes))))
        .ok()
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
