//! A server on loopback that answers as a test says, and remembers what it was asked.

use serde_json::Value;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    fn read(stream: &TcpStream) -> Option<Request> {
        let mut reader = BufReader::new(stream);
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let path = head.next()?.split(' ').nth(1)?.to_owned();
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: HashMap<String, String> = head.filter_map(header).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = vec![0; length];
        reader.read_exact(&mut body).ok()?;
        Some(Request { path, headers, body: String::from_utf8_lossy(&body).into_owned() })
    }
}

/// The body is whatever is written after the head, and ends with the connection.
pub struct Reply(TcpStream);

impl Reply {
    pub fn head(mut self, status: u16, headers: &[(&str, &str)]) -> Reply {
        let lines: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        self.write(&format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{lines}\r\n"));
        self
    }

    /// False if the client has gone.
    pub fn write(&mut self, text: &str) -> bool {
        self.write_bytes(text.as_bytes())
    }

    /// Sent at once, so a client sees the pieces.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> bool {
        self.0.set_nodelay(true).and_then(|()| self.0.write_all(bytes)).is_ok()
    }

    pub fn json(self, status: u16, body: &Value) {
        self.head(status, &[("content-type", "application/json")]).write(&body.to_string());
    }
}

pub struct HttpServer {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl HttpServer {
    /// `answer` is also told how many requests came before.
    pub fn start(answer: impl Fn(&Request, usize, Reply) + Send + Sync + 'static) -> HttpServer {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = HttpServer { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let shared = Arc::new((answer, server.requests.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let (answer, requests) = &*shared;
                    let Some(request) = Request::read(&stream) else { return };
                    let earlier =
                        requests.lock().map(|mut requests| (requests.len(), requests.push(request.clone())).0);
                    answer(&request, earlier.unwrap(), Reply(stream));
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
