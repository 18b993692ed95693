//! `glassbox serve` on a free port, and a client for it.

use super::Project;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use reqwest::blocking;
use reqwest::header::HeaderMap;
use serde_json::Value;
use std::io::{BufRead, BufReader, Lines};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{env, fs};

/// Killed when it is dropped.
pub struct Service {
    pub url: String,
    /// The config's, else the one on the console, else empty.
    pub token: String,
    process: Child,
    log: tempfile::NamedTempFile,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Response {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The JSON of a success.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "{self:?}");
        self.json()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, mentions: &[&str]) {
        assert_eq!(self.status, status, "{self:?}");
        let error = &self.json()["error"];
        let message = error["message"].as_str().unwrap();
        assert!(error["code"].is_string() && mentions.iter().all(|word| message.contains(word)), "{self:?}");
    }
}

impl Service {
    pub fn start(project: &Project) -> Service {
        Service::of(project, project.command(&["serve"]))
    }

    /// For a command that prints the service's address.
    pub fn of(project: &Project, mut command: Command) -> Service {
        let log = tempfile::NamedTempFile::new().unwrap();
        let output = || fs::File::options().append(true).open(log.path()).unwrap();
        // What this machine has must not choose the address, nor pay for a test.
        let is_own = |name: &String| command.get_envs().all(|(set, _)| set != name.as_str());
        let names = env::vars().map(|(name, _)| name).filter(|name| name == "HOST" || name.ends_with("_API_KEY"));
        for name in names.filter(is_own).collect::<Vec<_>>() {
            command.env_remove(name);
        }
        let process = command.env("PORT", "0").stdout(output()).stderr(output()).spawn().unwrap();
        let mut service = Service { url: String::new(), token: String::new(), process, log };
        super::eventually("the service listens", || {
            assert!(service.process.try_wait().unwrap().is_none(), "it has ended: {}", service.log());
            service.log().contains("http://127.0.0.1:") && service.log().ends_with('\n')
        });
        let log = service.log();
        let after = |start: &str| {
            let rest = log.split_once(start).map_or("", |(_, rest)| rest);
            rest.chars().take_while(char::is_ascii_alphanumeric).collect::<String>()
        };
        service.url = format!("http://127.0.0.1:{}", after("http://127.0.0.1:"));
        service.token = configured_token(project.base_dir()).unwrap_or_else(|| after("token="));
        service
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Response {
        self.send("POST", path, &[], body.to_string())
    }

    pub fn put(&self, path: &str, body: &Value) -> Response {
        self.send("PUT", path, &[], body.to_string())
    }

    pub fn delete(&self, path: &str) -> Response {
        self.send("DELETE", path, &[], "")
    }

    /// Sends files, each a name and a text, to be digested.
    pub fn upload(&self, query: &str, files: &[(&str, &str)]) -> Response {
        let part = |(name, text): &(&str, &str)| {
            format!("--cut\r\ncontent-disposition: form-data; name=\"files\"; filename=\"{name}\"\r\n\r\n{text}\r\n")
        };
        let form = files.iter().map(part).collect::<String>() + "--cut--\r\n";
        let headers = [("content-type", "multipart/form-data; boundary=cut")];
        self.send("POST", &format!("/api/runs/digest{query}"), &headers, form)
    }

    /// With the token, unless `headers` name an authorization.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Response {
        let response = self.open(method, path, headers, body.as_ref());
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Response { status, headers, text: String::from_utf8_lossy(&response.bytes().unwrap()).into() }
    }

    #[track_caller]
    pub fn stream(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> EventStream {
        let response = self.open(method, path, headers, body.as_ref());
        let headers = response.headers().clone();
        assert_eq!(headers["content-type"], "text/event-stream", "{:?}", response.text());
        EventStream { headers, lines: BufReader::new(response).lines() }
    }

    /// Sends SIGTERM and waits.
    pub fn stop(&mut self) -> ExitStatus {
        kill(Pid::from_raw(self.process.id().cast_signed()), Signal::SIGTERM).unwrap();
        self.process.wait().unwrap()
    }

    fn open(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> blocking::Response {
        let url = if path.starts_with("http:") { path.to_owned() } else { format!("{}{path}", self.url) };
        let client = glassbox_http::client_builder().no_proxy().no_gzip().tls_certs_only([]);
        let client = blocking::ClientBuilder::from(client).timeout(None).build().unwrap();
        let mut request = client.request(method.parse().unwrap(), url).timeout(Duration::from_secs(300));
        if !self.token.is_empty() && headers.iter().all(|(name, _)| *name != "authorization") {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let sent = if body.is_empty() { request } else { request.body(body.to_vec()) }.send();
        sent.unwrap_or_else(|error| panic!("{method} {path}: {error:?}\n{}", self.log()))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn configured_token(base_dir: PathBuf) -> Option<String> {
    Some(glassbox_config::Home::new(&base_dir).load().ok()?.server.auth_token.as_ref()?.expose().to_owned())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: u64,
    pub name: String,
    pub data: Value,
}

/// Its events, as they arrive.
pub struct EventStream {
    pub headers: HeaderMap,
    pub lines: Lines<BufReader<blocking::Response>>,
}

impl EventStream {
    /// Those up to the next one of this name, and that one.
    #[track_caller]
    pub fn until(&mut self, name: &str) -> Vec<Event> {
        let mut events: Vec<Event> = Vec::new();
        while events.last().is_none_or(|last| last.name != name) {
            events.push(self.next().unwrap_or_else(|| panic!("no {name} event came: {events:#?}")));
        }
        events
    }
}

impl Iterator for EventStream {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = Event { id: 0, name: String::new(), data: Value::Null };
        loop {
            match self.lines.next()?.ok()?.split_once(": ") {
                Some(("id", id)) => event.id = id.parse().unwrap(),
                Some(("event", name)) => event.name = name.to_owned(),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                None if !event.name.is_empty() => return Some(event),
                _ => {}
            }
        }
    }
}
