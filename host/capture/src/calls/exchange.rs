//! Puts an exchange together from its frames, and makes it a `network` event.

use flate2::read::{GzDecoder, ZlibDecoder};
use glassbox_model::value::resource;
use glassbox_model::{Attrs, Event, Level, key, kind};
use serde::Deserialize;
use std::io::{ErrorKind, Read};

const MOST_BODY_BYTES: usize = 64 << 10;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Roughly what an exchange takes in memory beyond its texts.
const OVERHEAD: usize = 512;

/// A step of an exchange, or the news that an attempt has `passed`. Headers are `name: value` lines.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Among the exchanges of its writer.
    pub id: u64,
    /// In milliseconds since the epoch.
    time: f64,
    pub request: Option<Request>,
    status: Option<u16>,
    /// Of the response.
    headers: Option<String>,
    failure: Option<String>,
    /// Which body the bytes after the line belong to.
    body: Part,
    pub bytes: usize,
    /// They are decompressed, and replace the earlier ones.
    decoded: bool,
    pub passed: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    worker: u32,
    /// The keys of those that were running.
    pub attempts: Vec<String>,
    method: String,
    url: String,
    headers: String,
    in_process: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    Sent,
    #[default]
    Received,
}

#[derive(Clone, Default)]
pub struct Exchange {
    request: Request,
    began: f64,
    /// The time of its last frame.
    ended: f64,
    status: Option<u16>,
    headers: String,
    failure: Option<String>,
    sent: Body,
    received: Body,
}

#[derive(Clone, Default)]
struct Body {
    bytes: Vec<u8>,
    is_decoded: bool,
}

impl Exchange {
    pub fn new(request: Request, frame: &Frame) -> Exchange {
        Exchange { request, began: frame.time, ..Exchange::default() }
    }

    pub fn add(&mut self, frame: Frame, bytes: &[u8]) {
        self.ended = frame.time;
        self.status = frame.status.filter(|&status| status > 0).or(self.status);
        self.failure = frame.failure.or(self.failure.take());
        if let Some(headers) = frame.headers {
            self.headers = headers;
        }
        let body = match frame.body {
            Part::Sent => &mut self.sent,
            Part::Received => &mut self.received,
        };
        if frame.decoded {
            *body = Body { bytes: Vec::new(), is_decoded: true };
        }
        body.bytes.extend_from_slice(&bytes[..bytes.len().min(MOST_BODY_BYTES - body.bytes.len())]);
    }

    pub fn is_answered(&self) -> bool {
        self.status.is_some() || self.failure.is_some()
    }

    pub fn size(&self) -> usize {
        let Request { method, url, headers, attempts, .. } = &self.request;
        let texts = [method, url, headers, &self.headers].into_iter().chain(attempts).chain(&self.failure);
        OVERHEAD + texts.map(String::len).sum::<usize>() + self.sent.bytes.len() + self.received.bytes.len()
    }

    pub fn into_event(self) -> Event {
        let (is_answered, request) = (self.is_answered(), self.request);
        let mut attrs = Attrs(Vec::with_capacity(32));
        let mut add =
            |key: &str, value: Option<String>| attrs.0.extend(value.map(|value| (key.to_owned(), plain(value))));
        add(key::RESOURCE, Some(resource::API.to_owned()));
        add(key::WORKER, Some(request.worker.to_string()));
        add(key::ATTEMPT, <[String; 1]>::try_from(request.attempts).ok().map(|[only]| only));
        add(key::METHOD, Some(request.method));
        add(key::URL, Some(request.url));
        add(key::STATUS, self.status.map(|status| status.to_string()));
        let level = match self.status {
            _ if self.failure.is_some() => Level::ERROR,
            Some(500..) => Level::ERROR,
            Some(400..) | None => Level::WARN,
            Some(_) => Level::INFO,
        };
        add(key::FAILURE, self.failure);
        add(key::UNANSWERED, (!is_answered).then(String::new));
        add(key::DURATION_MS, is_answered.then(|| ((self.ended - self.began).round() as u64).to_string()));
        add(key::IN_PROCESS, request.in_process.then(String::new));
        for (key, headers) in [(key::REQUEST_HEADER, &request.headers), (key::RESPONSE_HEADER, &self.headers)] {
            for mut line in headers.lines().map(str::to_owned) {
                let name = line.find(": ").unwrap_or(0);
                line[..name].make_ascii_lowercase();
                add(key, Some(line));
            }
        }
        add(key::REQUEST_BODY, self.sent.into_text(&request.headers).ok().filter(|text| !text.is_empty()));
        let text = self.received.into_text(&self.headers).unwrap_or_else(|why| {
            add(key::BODY_MISSING, Some(why));
            String::new()
        });
        let time = ((self.began * 1e3) as u64).saturating_mul(1000);
        Event { kind: kind::NETWORK.to_owned(), time, level, test: None, text: plain(text), attrs }
    }
}

impl Body {
    /// Or why it has none.
    fn into_text(self, headers: &str) -> Result<String, String> {
        let is_encoding = |(name, _): &(&str, &str)| name.eq_ignore_ascii_case("content-encoding");
        let encoding = || Some(headers.lines().filter_map(|line| line.split_once(':')).find(is_encoding)?.1.trim());
        let is_as_sent = !self.is_decoded && !self.bytes.is_empty();
        let bytes = match is_as_sent.then(encoding).flatten().filter(|name| !["", "identity"].contains(name)) {
            Some(name) => inflate(&self.bytes).ok_or_else(|| format!("it is compressed with {name}"))?,
            None => self.bytes,
        };
        if memchr::memchr(0, &bytes).is_some() {
            return Err("binary".to_owned());
        }
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}

/// Takes a body that is cut short too.
fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    let decoder: Box<dyn Read> = if bytes.starts_with(&GZIP_MAGIC) {
        Box::new(GzDecoder::new(bytes))
    } else {
        Box::new(ZlibDecoder::new(bytes))
    };
    let mut inflated = Vec::new();
    let error = decoder.take(MOST_BODY_BYTES as u64).read_to_end(&mut inflated).err();
    error.is_none_or(|error| error.kind() == ErrorKind::UnexpectedEof).then_some(inflated)
}

fn plain(text: String) -> String {
    if memchr::memchr(0x1b, text.as_bytes()).is_some() { console::strip_ansi_codes(&text).into_owned() } else { text }
}
