//! Bodies that may be too large for memory: files sent as a form, and a run's bundle.

use super::input::{check_length, too_large};
use super::{Describe, Failure, Operation, Result};
use crate::app::App;
use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::StatusCode;
use futures::StreamExt;
use serde_json::json;
use std::collections::HashSet;
use std::sync::Arc;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

const MAX_MIB: usize = 1024;
const MAX_FILES: usize = 1000;
const NAME_BYTES: usize = 200;

pub struct Upload(Multipart);

impl Upload {
    /// Streams all the files into one that has no name, so that not even a kill leaves them behind.
    pub async fn save(mut self) -> Result<Vec<glassbox_runs::Upload>> {
        let spool = Arc::new(tempfile::tempfile().map_err(unwritable)?);
        let mut writer = tokio::fs::File::from_std(spool.try_clone().map_err(unwritable)?);
        let (mut uploads, mut end) = (Vec::new(), 0);
        while let Some(mut field) = self.0.next_field().await.map_err(unreadable)? {
            if uploads.len() == MAX_FILES {
                let message = format!("an upload may hold at most {MAX_FILES} files; send them as one archive");
                return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message));
            }
            let (name, start) = (distinct_name(field.file_name().unwrap_or_default(), &uploads), end);
            while let Some(chunk) = field.chunk().await.map_err(unreadable)? {
                writer.write_all(&chunk).await.map_err(unwritable)?;
                end += chunk.len() as u64;
            }
            uploads.push(glassbox_runs::Upload { name, spool: spool.clone(), range: start..end });
        }
        writer.flush().await.map_err(unwritable)?;
        if uploads.is_empty() { Err(no_files()) } else { Ok(uploads) }
    }
}

/// Keeps the last part of the name, by which readers know a report, and makes it differ from the others.
fn distinct_name(given: &str, others: &[glassbox_runs::Upload]) -> String {
    let last = given.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "_");
    let name = last[last.ceil_char_boundary(last.len().saturating_sub(NAME_BYTES))..].trim_start_matches('.');
    let name = if name.is_empty() { "upload" } else { name };
    let taken = HashSet::<&str>::from_iter(others.iter().map(|other| other.name.as_str()));
    let (mut distinct, mut number) = (name.to_owned(), 1);
    while taken.contains(distinct.as_str()) {
        number += 1;
        distinct = format!("{number}-{name}");
    }
    distinct
}

impl FromRequest<App> for Upload {
    type Rejection = Failure;

    async fn from_request(mut request: Request, app: &App) -> Result<Self> {
        check_length(request.headers(), MAX_MIB)?;
        DefaultBodyLimit::max(MAX_MIB << 20).apply(&mut request);
        Multipart::from_request(request, app).await.map(Upload).map_err(|_| no_files())
    }
}

impl Describe for Upload {
    fn describe(operation: &mut Operation<'_>) {
        let files = json!({"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}});
        let form = json!({"type": "object", "required": ["files"], "properties": {"files": files}});
        operation.body("multipart/form-data", true, form);
    }
}

/// A file as the whole body.
pub struct Spooled(Request);

impl Spooled {
    /// Into a file that has no name.
    pub async fn save(self) -> Result<std::fs::File> {
        let mut spool = tokio::fs::File::from_std(tempfile::tempfile().map_err(unwritable)?);
        let (mut chunks, mut length) = (self.0.into_body().into_data_stream(), 0);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| {
                Failure::new(StatusCode::REQUEST_TIMEOUT, "the body was cut off or came too slowly; send it again")
            })?;
            length += chunk.len();
            if length > MAX_MIB << 20 {
                return Err(too_large(MAX_MIB));
            }
            spool.write_all(&chunk).await.map_err(unwritable)?;
        }
        spool.flush().await.and(spool.rewind().await).map_err(unwritable)?;
        Ok(spool.into_std().await)
    }
}

impl FromRequest<App> for Spooled {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &App) -> Result<Self> {
        check_length(request.headers(), MAX_MIB).map(|()| Spooled(request))
    }
}

impl Describe for Spooled {
    fn describe(operation: &mut Operation<'_>) {
        operation.body("application/octet-stream", true, json!({"type": "string", "format": "binary"}));
    }
}

fn no_files() -> Failure {
    Failure::invalid("send the files as multipart/form-data, as with `curl -F files=@app.log`")
}

fn unreadable(error: MultipartError) -> Failure {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(MAX_MIB),
        _ => {
            Failure::invalid(format!("the upload is damaged or came too slowly: {}; send it again", error.body_text()))
        }
    }
}

fn unwritable(error: std::io::Error) -> Failure {
    Failure::internal(format!("cannot save the upload: {error}; check the free space in the server's TMPDIR"))
}
