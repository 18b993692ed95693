//! An error as a caller gets it, and the status that each part's errors have.

use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use std::fmt::Display;

/// A message may quote what the caller sent.
const MESSAGE_CHARS: usize = 2_000;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    status: StatusCode,
    message: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct FailureBody {
    error: Detail,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Detail {
    code: &'static str,
    /// The cause and the remedy.
    message: String,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Failure {
        Failure { status, message: message.to_string().chars().take(MESSAGE_CHARS).collect() }
    }

    pub fn invalid(message: impl Display) -> Failure {
        Failure::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Display) -> Failure {
        Failure::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Display) -> Failure {
        Failure::new(StatusCode::NOT_FOUND, message)
    }

    pub fn internal(message: impl Display) -> Failure {
        Failure::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    pub fn unavailable(message: impl Display) -> Failure {
        Failure::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn no_route() -> Failure {
        Failure::not_found("there is no such route; /docs lists them")
    }

    pub fn wrong_method() -> Failure {
        Failure::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method; see the Allow header")
    }

    fn of_store(error: &glassbox_store::Error) -> Failure {
        // A run exists and is not stored while another push of it is under way.
        let may_pass = error.is_passing() || matches!(error, glassbox_store::Error::Exists(_));
        if may_pass { Failure::unavailable(error) } else { Failure::internal(error) }
    }

    fn code(&self) -> &'static str {
        match self.status.as_u16() {
            400 => "invalid_request",
            401 => "unauthorized",
            403 => "forbidden",
            404 => "not_found",
            405 => "method_not_allowed",
            408 => "too_slow",
            409 => "conflict",
            412 => "changed",
            413 => "too_large",
            429 => "busy",
            503 => "unavailable",
            _ => "internal",
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let header = match self.status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "5")]),
            StatusCode::INTERNAL_SERVER_ERROR => {
                crate::log(&format!("error: {}", self.message));
                None
            }
            _ => None,
        };
        let error = Detail { code: self.code(), message: self.message };
        (self.status, header, super::Json(FailureBody { error })).into_response()
    }
}

impl From<glassbox_config::Error> for Failure {
    fn from(error: glassbox_config::Error) -> Failure {
        use glassbox_config::Error;
        match error {
            Error::Invalid(_) => Failure::invalid(error),
            Error::UnknownRepo { .. } => Failure::not_found(error),
            Error::Changed => Failure::new(StatusCode::PRECONDITION_FAILED, error),
            Error::BadFile { .. } => {
                Failure::unavailable(format!("{error}\n  correct that file; no restart is needed"))
            }
            Error::Forbidden(error) => error.into(),
            Error::Missing(_) | Error::Read { .. } | Error::Shared(_) => Failure::unavailable(error),
            _ => Failure::internal(error),
        }
    }
}

impl From<glassbox_kb::Error> for Failure {
    fn from(error: glassbox_kb::Error) -> Failure {
        use glassbox_kb::Error;
        match error {
            Error::Invalid(_) => Failure::invalid(error),
            Error::NotFound(_) | Error::NoTie { .. } => Failure::not_found(error),
            Error::Changed => Failure::new(StatusCode::PRECONDITION_FAILED, error),
            Error::Config(error) => error.into(),
            Error::Forbidden(error) => error.into(),
            Error::Store(error) => error.into(),
            _ => Failure::internal(error),
        }
    }
}

impl From<glassbox_model::Forbidden> for Failure {
    fn from(error: glassbox_model::Forbidden) -> Failure {
        Failure::forbidden(error)
    }
}

impl From<glassbox_store::Error> for Failure {
    fn from(error: glassbox_store::Error) -> Failure {
        Failure::of_store(&error)
    }
}

impl From<crate::tokens::Error> for Failure {
    fn from(error: crate::tokens::Error) -> Failure {
        use crate::tokens::Error;
        match error {
            Error::Invalid(_) => Failure::invalid(error),
            Error::Taken(_) => Failure::new(StatusCode::CONFLICT, error),
            Error::NotFound(_) => Failure::not_found(error),
            Error::Store(error) => error.into(),
        }
    }
}

impl From<glassbox_runs::Error> for Failure {
    fn from(error: glassbox_runs::Error) -> Failure {
        use glassbox_runs::Error;
        match error {
            Error::Invalid(_) | Error::Capture(glassbox_runs::CaptureError::Input(_)) | Error::Plugin(_) => {
                Failure::invalid(error)
            }
            Error::RunNotFound(_) | Error::AmbiguousRun { .. } | Error::NoLatest(_) => Failure::not_found(error),
            Error::Knowledge(error) => error.into(),
            Error::Config(error) => error.into(),
            Error::Forbidden(error) => error.into(),
            Error::Store(error) => error.into(),
            Error::Unreadable(error) if error.kind() == glassbox_store::services::UNREACHABLE => {
                Failure::unavailable(error)
            }
            _ => Failure::internal(error),
        }
    }
}

impl From<glassbox_model::Invalid> for Failure {
    fn from(error: glassbox_model::Invalid) -> Failure {
        Failure::invalid(error)
    }
}

impl From<glassbox_workspace::Error> for Failure {
    fn from(error: glassbox_workspace::Error) -> Failure {
        use glassbox_workspace::Error;
        match error {
            Error::Config(error) => error.into(),
            Error::Run(error) => error.into(),
            Error::NotSynced { .. } => Failure::new(StatusCode::CONFLICT, error),
            Error::Refused(_) => Failure::forbidden(error),
            Error::Unconfined(_) => Failure::unavailable(error),
        }
    }
}

impl From<glassbox_workspace::QueueError> for Failure {
    fn from(error: glassbox_workspace::QueueError) -> Failure {
        match error {
            glassbox_workspace::QueueError::Full => Failure::new(StatusCode::TOO_MANY_REQUESTS, error),
            glassbox_workspace::QueueError::Store(error) => error.into(),
        }
    }
}

impl From<glassbox_agent::Error> for Failure {
    fn from(error: glassbox_agent::Error) -> Failure {
        use glassbox_agent::Error;
        match error {
            Error::Busy | Error::Unheard(_) => Failure::new(StatusCode::TOO_MANY_REQUESTS, error),
            Error::ShuttingDown => Failure::unavailable(error),
            Error::NotFound(_) => Failure::not_found(error),
            Error::TakenOver(_) | Error::UnderWay(_) => Failure::new(StatusCode::CONFLICT, error),
            Error::Invalid(_) => Failure::invalid(error),
            Error::Config(error) => error.into(),
            Error::Workspace(error) => error.into(),
            Error::Store(error) => Failure::of_store(&error),
            Error::Run(error) => error.into(),
            _ => Failure::internal(error),
        }
    }
}

impl From<glassbox_llm::Error> for Failure {
    fn from(error: glassbox_llm::Error) -> Failure {
        match error {
            glassbox_llm::Error::Config(error) => error.into(),
            _ => Failure::invalid(error),
        }
    }
}
