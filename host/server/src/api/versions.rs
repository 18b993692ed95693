//! `ETag` and `If-Match`, by which a client changes only what it has seen.

use super::{Describe, Failure, Json, Operation, Result};
use crate::app::App;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::{ETAG, IF_MATCH};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

const DIGITS: usize = 24;

/// An answer with the version of what it is about.
pub struct Versioned<T> {
    answer: T,
    version: String,
}

impl<T> Versioned<T> {
    pub fn of(subject: &impl Serialize, answer: T) -> Versioned<T> {
        Versioned { version: version_of(subject), answer }
    }
}

impl<T: Serialize> Versioned<T> {
    pub fn new(answer: T) -> Versioned<T> {
        Versioned { version: version_of(&answer), answer }
    }
}

impl<T: Serialize> IntoResponse for Versioned<T> {
    fn into_response(self) -> Response {
        ([(ETAG, format!("\"{}\"", self.version))], Json(self.answer)).into_response()
    }
}

impl<T: JsonSchema> Describe for Versioned<T> {
    fn describe(operation: &mut Operation<'_>) {
        Json::<T>::describe(operation);
    }
}

pub struct IfMatch(Option<String>);

impl IfMatch {
    /// A proxy that compresses marks a tag as weak (nginx) or adds to it (Caddy), so ours is looked for inside.
    pub fn allows(&self, present: &impl Serialize) -> bool {
        self.0.as_ref().is_none_or(|tags| tags == "*" || tags.contains(&version_of(present)))
    }
}

impl FromRequestParts<App> for IfMatch {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let tags = parts.headers.get(IF_MATCH).filter(|tags| !tags.is_empty());
        Ok(IfMatch(tags.map(|tags| String::from_utf8_lossy(tags.as_bytes()).into_owned())))
    }
}

impl Describe for IfMatch {
    fn describe(operation: &mut Operation<'_>) {
        let description = "The ETag of an earlier answer. If that is out of date, nothing is changed.";
        operation.parameter("header", "If-Match", false, json!({"type": "string", "description": description}));
        operation.fails(StatusCode::PRECONDITION_FAILED);
    }
}

fn version_of(subject: &impl Serialize) -> String {
    glassbox_plugins::sha256_of(json!(subject).to_string().as_bytes())[..DIGITS].to_owned()
}
