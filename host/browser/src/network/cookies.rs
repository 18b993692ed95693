//! Tells of the cookies that the browser rejected or kept back, where that can matter.
//!
//! Invariant (no values): a cookie's value never enters these texts.

use crate::cdp::Fields;
use crate::text::words;
use crate::timeline::Scope;
use glassbox_model::value::{browser_issue, resource};
use glassbox_model::{Event, key};
use serde_json::Value;
use std::collections::HashSet;

/// Reasons that only say that a cookie is for another place, as most cookies are.
const OUT_OF_SCOPE: [&str; 2] = ["DomainMismatch", "NotOnPath"];
const MAX_REPORTED: usize = 1_000;

/// The cookie issues that have been told, so that each is told once an attempt and not once a request.
#[derive(Default)]
pub struct Reported(HashSet<(Scope, String)>);

impl Reported {
    pub fn is_news(&mut self, scope: &Scope, event: &Event) -> bool {
        if self.0.len() >= MAX_REPORTED {
            self.0.clear();
        }
        event.attrs.get(key::TYPE) != Some(browser_issue::COOKIE) || self.0.insert((scope.clone(), event.text.clone()))
    }
}

/// `sent` and `received` are the parameters of a hop's two `ExtraInfo` events.
pub fn issues(sent: &Value, received: &Value, status: Option<u64>, resource: &str) -> Vec<String> {
    let cookies = sent.list("associatedCookies");
    let was_sent =
        |name: &str| cookies.iter().any(|c| c.list("blockedReasons").is_empty() && c["cookie"].text("name") == name);
    let was_turned_away = matches!(status, Some(302 | 303 | 307 | 400 | 401 | 403 | 419 | 440));
    let matters = |entry: &&Value| {
        let is_for_here = !entry.list("blockedReasons").iter().any(|reason| OUT_OF_SCOPE.iter().any(|r| reason == r));
        [resource::DOCUMENT, resource::FETCH].contains(&resource)
            && (is_for_here || was_turned_away)
            && !was_sent(entry["cookie"].text("name"))
    };
    let kept_back = cookies.iter().filter(matters).map(|entry| {
        let cookie = &entry["cookie"];
        let (name, domain, path) = (cookie.text("name"), cookie.text("domain"), cookie.text("path"));
        format!("cookie \"{name}\" (Domain={domain}; Path={path}) was not sent: {}", reasons(entry))
    });
    let rejected = received.list("blockedCookies").iter().map(|entry| {
        let (pair, attributes) = entry.text("cookieLine").split_once(';').unwrap_or((entry.text("cookieLine"), ""));
        let name = pair.split_once('=').map_or("", |(name, _)| name.trim());
        let attributes = known_attributes(attributes);
        let attributes = if attributes.is_empty() { attributes } else { format!(" ({attributes})") };
        format!("cookie \"{name}\"{attributes} was rejected: {}", reasons(entry))
    });
    kept_back.chain(rejected).collect()
}

/// Anything else after a semicolon may be the rest of a badly encoded value.
fn known_attributes(attributes: &str) -> String {
    const KNOWN: [&str; 6] = ["domain", "path", "secure", "samesite", "partitioned", "max-age"];
    let is_known =
        |attribute: &&str| KNOWN.iter().any(|k| attribute.split('=').next().is_some_and(|n| n.eq_ignore_ascii_case(k)));
    attributes.split(';').map(str::trim).filter(is_known).collect::<Vec<_>>().join("; ")
}

fn reasons(entry: &Value) -> String {
    let explain = |reason: &str| match reason {
        "SecureOnly" => "it is Secure, and the connection is not".to_owned(),
        "SameSiteNoneInsecure" => "SameSite=None needs Secure".to_owned(),
        "InvalidDomain" | "DomainMismatch" => "its Domain does not match the host".to_owned(),
        "NotOnPath" => "its Path does not match the request".to_owned(),
        "InvalidPrefix" => "it breaks the rules of its __Host- or __Secure- prefix".to_owned(),
        _ if reason.ends_with("SameSiteStrict") => "it is SameSite=Strict, and the request is cross-site".to_owned(),
        _ if reason.contains("SameSite") && reason.ends_with("Lax") => {
            "it is SameSite=Lax, and the request is cross-site".to_owned()
        }
        other => words(other),
    };
    let mut reasons: Vec<String> = entry.list("blockedReasons").iter().filter_map(Value::as_str).map(explain).collect();
    reasons.dedup();
    reasons.join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_cookie_for_another_path_matters_only_when_the_request_is_turned_away() {
        let cookie = json!({"name": "sid", "value": "s3cret", "domain": "app.test", "path": "/login"});
        let sent = json!({"associatedCookies": [{"blockedReasons": ["NotOnPath"], "cookie": cookie}]});
        assert!(issues(&sent, &Value::Null, Some(200), "fetch").is_empty());
        assert_eq!(
            issues(&sent, &Value::Null, Some(401), "fetch"),
            ["cookie \"sid\" (Domain=app.test; Path=/login) was not sent: its Path does not match the request"]
        );
    }

    #[test]
    fn a_rejected_cookie_shows_no_part_of_its_value() {
        let line = "sid=s3;cret; SameSite=None; HttpOnly";
        let received = json!({"blockedCookies": [{"blockedReasons": ["SameSiteNoneInsecure"], "cookieLine": line}]});
        assert_eq!(
            issues(&Value::Null, &received, Some(200), "fetch"),
            ["cookie \"sid\" (SameSite=None) was rejected: SameSite=None needs Secure"]
        );
    }
}
