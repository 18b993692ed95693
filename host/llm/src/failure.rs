//! What went wrong with one request: in words, and whether to try again.

use crate::{Client, Error};
use glassbox_config::key_variables;
use glassbox_http::root_cause;
use reqwest::header::HeaderMap;
use serde_json::Value;
use std::time::{Duration, SystemTime};

const LONGEST_QUOTE: usize = 400;
const TOO_LONG: [&str; 8] = [
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "maximum prompt length",
    "exceeds the maximum number of tokens",
];

pub enum Failure {
    Answered {
        status: u16,
        body: String,
        wait: Option<Duration>,
    },
    Unreachable(String),
    Silent,
    /// The stream ended early, or made no sense.
    Broken(String),
    /// A filter of the provider's ended the reply, for this reason.
    Filtered(String),
}

impl From<genai::Error> for Failure {
    fn from(error: genai::Error) -> Failure {
        match error {
            genai::Error::HttpError { status, body, headers, .. } => {
                Failure::Answered { status: status.as_u16(), wait: wait_asked(&headers, &body), body }
            }
            // An error inside a stream that began well.
            genai::Error::ChatResponse { body, .. } => {
                let inner = body.get("error").unwrap_or(&body);
                let status = inner["code"].as_u64().and_then(|code| u16::try_from(code).ok());
                let by_type = if inner["type"] == "invalid_request_error" { 400 } else { 500 };
                let status = status.filter(|status| (400..600).contains(status)).unwrap_or(by_type);
                Failure::Answered { status, body: body.to_string(), wait: None }
            }
            genai::Error::WebStream { error, .. } => match error.downcast::<genai::Error>() {
                Ok(inner) => Failure::from(*inner),
                Err(error) if error.is::<genai::webc::StreamTimeout>() => Failure::Silent,
                Err(error) if error.downcast_ref().is_some_and(reqwest::Error::is_connect) => {
                    Failure::Unreachable(root_cause(&*error))
                }
                Err(error) => Failure::Broken(root_cause(&*error)),
            },
            genai::Error::StreamParse { .. } => Failure::Broken("an event was not JSON".to_owned()),
            other => Failure::Broken(other.to_string()),
        }
    }
}

impl Failure {
    pub fn may_pass(&self) -> bool {
        match self {
            Failure::Answered { status, body, .. } => {
                matches!(status, 408 | 409 | 429 | 500 | 502..)
                    && !is_unpaid(*status, body)
                    && !is_too_long(*status, body)
            }
            Failure::Unreachable(reason) => !reason.contains("certificate"),
            Failure::Silent | Failure::Broken(_) => true,
            Failure::Filtered(_) => false,
        }
    }

    pub fn wait(&self) -> Option<Duration> {
        if let Failure::Answered { wait, .. } = self { *wait } else { None }
    }

    pub fn explain(&self, client: &Client, tries: u32) -> Error {
        let place = client.endpoint.shown();
        let (mut problem, remedy) = match self {
            Failure::Answered { status, body, .. } if is_too_long(*status, body) => {
                return Error::ContextTooLong(quote(&message_of(body), client));
            }
            Failure::Answered { status, body, wait } => {
                // The text of a 401 quotes a part of the key.
                let said = if *status == 401 { "unauthorized".to_owned() } else { quote(&message_of(body), client) };
                let problem = format!("{place} answered {status} for {}: {said}", client.name());
                (problem.trim_end_matches([':', ' ']).to_owned(), remedy(*status, body, *wait, client))
            }
            Failure::Unreachable(reason) => {
                let remedy = if self.may_pass() {
                    "check that the server runs, and model.baseUrl; a proxy is named in HTTPS_PROXY"
                } else {
                    "add its authority to the system's certificates, or name a file of them in SSL_CERT_FILE"
                };
                (format!("cannot reach {place}: {}", quote(reason, client)), remedy.to_owned())
            }
            Failure::Silent => (
                format!("{place} sent nothing for {:?}", client.idle_time),
                "try again later; for a slow model, raise GLASSBOX_MODEL_IDLE_MS".to_owned(),
            ),
            Failure::Broken(reason) => (
                format!("{place} gave no complete reply: {}", quote(reason, client)),
                "try again; if it stays so, check that model.provider and model.baseUrl belong together".to_owned(),
            ),
            Failure::Filtered(reason) => (
                format!("{} declined to answer ({reason})", client.name()),
                "reword the question, or choose another model".to_owned(),
            ),
        };
        if tries > 1 {
            problem += &format!(" (tried {tries} times)");
        }
        if self.may_pass() { Error::Unavailable { problem, remedy } } else { Error::Refused { problem, remedy } }
    }
}

fn remedy(status: u16, body: &str, wait: Option<Duration>, client: &Client) -> String {
    let is_about_key = matches!(status, 401 | 403) || body.contains("API_KEY_INVALID");
    let provider = &client.model.provider;
    match (status, wait) {
        _ if is_about_key && let Some(why) = &client.key_withheld => why.clone(),
        _ if is_about_key => {
            let which = if client.key.is_some() { "a valid" } else { "a" };
            let variable = key_variables(provider).swap_remove(0);
            format!("give {which} key for {provider}: in auth.json, which comes first, or in {variable}")
        }
        _ if is_unpaid(status, body) => "check the account's credit and quota with the provider".to_owned(),
        (300..400, _) => "redirects are not followed; set model.baseUrl to the final address".to_owned(),
        (404 | 405, _) => "check model.id and model.baseUrl".to_owned(),
        (_, Some(wait)) if wait.as_secs() > 0 => format!("it asks for a wait of {} s; try again then", wait.as_secs()),
        (429, _) => "try again later, or lower agent.maxRunning".to_owned(),
        (500.., _) => "try again later".to_owned(),
        _ => "check that model.id names a chat model that can call tools".to_owned(),
    }
}

fn is_unpaid(status: u16, body: &str) -> bool {
    status == 402 || body.contains("insufficient_quota") || body.contains("credit balance")
}

fn is_too_long(status: u16, body: &str) -> bool {
    let body = body.to_lowercase();
    status == 413 || (status != 429 && TOO_LONG.iter().any(|phrase| body.contains(phrase)))
}

fn message_of(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/message", "/error", "/detail"];
    places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body).to_owned()
}

/// One short line, without the key.
fn quote(text: &str, client: &Client) -> String {
    let text = client.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key.expose(), "[key]"));
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(LONGEST_QUOTE).collect()
}

fn wait_asked(headers: &HeaderMap, body: &str) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let until = |date: &str| {
        // By the server's own clock, where it gives one.
        let now = header("date").and_then(|now| httpdate::parse_http_date(now).ok()).unwrap_or_else(SystemTime::now);
        Some(httpdate::parse_http_date(date).ok()?.duration_since(now).unwrap_or_default())
    };
    let in_gemini_details = || {
        let json: Value = serde_json::from_str(body).ok()?;
        let details = json["error"]["details"].as_array()?;
        details.iter().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    };
    let precise = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    precise
        .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
        .or_else(in_gemini_details)
}
