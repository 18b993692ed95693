//! Words why a request failed, with the reason that Chromium keeps apart from its error code.

use crate::cdp::Fields;
use crate::text::words;
use serde_json::Value;
use url::Url;

/// From the parameters of `Network.loadingFailed`; `None` if the page only dropped the request.
pub fn describe(params: &Value, document_url: &str) -> Option<String> {
    let code = params.text("errorText");
    let reason = match (params.get("corsErrorStatus"), params.text("blockedReason")) {
        (Some(cors), _) => format!("blocked by CORS: {}", cors_reason(cors, document_url)),
        (None, "csp") => "blocked by the Content Security Policy".to_owned(),
        (None, "" | "other") if params.is_set("canceled") || code == "net::ERR_ABORTED" => return None,
        (None, "" | "other") if !code.is_empty() => return Some(code.to_owned()),
        (None, reason) => format!("blocked: {}", reason.replace('-', " ")),
    };
    Some(if code.is_empty() { reason } else { format!("{code}, {reason}") })
}

fn cors_reason(status: &Value, document_url: &str) -> String {
    let (error, value) = (status.text("corsError"), status.text("failedParameter"));
    let (error, stage) = error.strip_prefix("Preflight").map_or((error, ""), |error| (error, " (preflight)"));
    let origin = Url::parse(document_url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    let reason = match error {
        "AllowOriginMismatch" => format!("Access-Control-Allow-Origin is {value}, but the page is {origin}"),
        "MissingAllowOriginHeader" => format!("no Access-Control-Allow-Origin for {origin}"),
        "WildcardOriginNotAllowed" => "Access-Control-Allow-Origin is *, but the request has credentials".to_owned(),
        "InvalidAllowCredentials" => format!("Access-Control-Allow-Credentials is \"{value}\", not \"true\""),
        "HeaderDisallowedByPreflightResponse" => format!("Access-Control-Allow-Headers lacks {value}"),
        "MethodDisallowedByPreflightResponse" => format!("Access-Control-Allow-Methods lacks {value}"),
        other => format!("{} {value}", words(other)).trim_end().to_owned(),
    };
    reason + stage
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[track_caller]
    fn check(params: Value, expected: Option<&str>) {
        assert_eq!(describe(&params, "http://app.test/page").as_deref(), expected);
    }

    #[test]
    fn words_each_kind_of_failure() {
        check(json!({"errorText": "net::ERR_ABORTED", "canceled": true}), None);
        check(json!({"errorText": "net::ERR_CONNECTION_REFUSED"}), Some("net::ERR_CONNECTION_REFUSED"));
        check(json!({"errorText": "", "blockedReason": "mixed-content"}), Some("blocked: mixed content"));
        check(
            json!({"errorText": "net::ERR_FAILED", "corsErrorStatus": {"corsError": "PreflightInvalidStatus"}}),
            Some("net::ERR_FAILED, blocked by CORS: invalid status (preflight)"),
        );
    }
}
