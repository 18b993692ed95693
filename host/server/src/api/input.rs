//! A handler's arguments. Each refuses bad input in the API's own error shape.

use super::{Describe, Failure, Operation, Result};
use crate::app::App;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use futures::StreamExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::marker::PhantomData;

const MAX_JSON_MIB: usize = 16;
const DEFAULT_PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 500;

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Path(path.0)).map_err(|rejection| Failure::invalid(rejection.body_text()))
    }
}

impl<T> Describe for Path<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.fails(StatusCode::BAD_REQUEST);
        operation.fails(StatusCode::NOT_FOUND);
    }
}

/// An empty parameter counts as absent, as forms send those.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let is_set = |pair: &&str| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty());
        let query = parts.uri.query().unwrap_or_default().split('&').filter(is_set).collect::<Vec<_>>().join("&");
        let pairs = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
        let parsed = serde_path_to_error::deserialize(pairs);
        parsed.map(Query).map_err(|error| Failure::invalid(format!("the query does not fit: {error}; see /docs")))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// 50 unless given; more than 500 counts as 500.
    limit: Option<u32>,
    offset: Option<u32>,
}

impl Paging {
    pub fn limit(self) -> u32 {
        self.limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE)
    }

    pub fn offset(self) -> u32 {
        self.offset.unwrap_or_default()
    }
}

/// A JSON object, whatever the `Content-Type` says, since `curl -d` sends that of a form. No body is an empty object.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &App) -> Result<Self> {
        let text = without_half_characters(glassbox_model::saved_text(&read(request, MAX_JSON_MIB).await?));
        let value = if text.trim().is_empty() { Ok(json!({})) } else { serde_json::from_str::<Value>(&text) };
        let value = value.map_err(|error| Failure::invalid(format!("the body is not valid JSON: {error}")))?;
        if !value.is_object() {
            return Err(Failure::invalid("the body must be a JSON object; see /docs"));
        }
        let parsed = serde_path_to_error::deserialize(value);
        parsed.map(Body).map_err(|error| Failure::invalid(format!("the body does not fit: {error}; see /docs")))
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.json_body::<T>();
    }
}

/// The bytes of a file that holds a `T`, for a reader that is more lenient than the schema.
pub struct Document<T, const MAX_MIB: usize = MAX_JSON_MIB>(pub Vec<u8>, pub PhantomData<fn() -> T>);

impl<T, const MAX_MIB: usize> FromRequest<App> for Document<T, MAX_MIB> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &App) -> Result<Self> {
        Ok(Document(read(request, MAX_MIB).await?, PhantomData))
    }
}

impl<T: JsonSchema, const MAX_MIB: usize> Describe for Document<T, MAX_MIB> {
    fn describe(operation: &mut Operation<'_>) {
        operation.json_body::<T>();
    }
}

/// 0 when the client has seen no event.
pub struct LastEventId(pub u64);

impl FromRequestParts<App> for LastEventId {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let Some(header) = parts.headers.get("last-event-id").filter(|header| !header.is_empty()) else {
            return Ok(LastEventId(0));
        };
        let id = header.to_str().ok().and_then(|id| id.trim().parse::<u32>().ok());
        id.map(|id| LastEventId(id.into())).ok_or_else(|| Failure::invalid("Last-Event-ID must be an event's number"))
    }
}

impl Describe for LastEventId {
    fn describe(operation: &mut Operation<'_>) {
        let schema = json!({"type": "integer", "minimum": 0, "description": "Resumes after this event."});
        operation.parameter("header", "Last-Event-ID", false, schema);
    }
}

impl Describe for HeaderMap {
    fn describe(_: &mut Operation<'_>) {}
}

/// JavaScript can cut a string in the middle of an emoji, and writes the half as an escape that serde refuses.
fn without_half_characters(mut json: String) -> String {
    let unit_at = |json: &str, at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += offset;
        match (unit_at(&json, at), unit_at(&json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 6,
            (Some(0xd800..=0xdfff), _) => json.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    json
}

async fn read(request: Request, max_mib: usize) -> Result<Vec<u8>> {
    check_length(request.headers(), max_mib)?;
    let (mut chunks, mut bytes) = (request.into_body().into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        bytes.extend_from_slice(
            &chunk.map_err(|_| Failure::invalid("the body was cut off or came too slowly; send it again"))?,
        );
        if bytes.len() > max_mib << 20 {
            return Err(too_large(max_mib));
        }
    }
    Ok(bytes)
}

pub fn check_length(headers: &HeaderMap, max_mib: usize) -> Result<()> {
    let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > max_mib << 20) { Err(too_large(max_mib)) } else { Ok(()) }
}

pub fn too_large(max_mib: usize) -> Failure {
    let remedy = match max_mib {
        MAX_JSON_MIB => "upload a large log to /api/runs/digest, and pass the runId that it answers",
        _ => "compress or split it, or use the command line on the server",
    };
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("this body may hold at most {max_mib} MiB; {remedy}"))
}
