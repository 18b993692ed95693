//! Keeps a config's secrets out of answers. A placeholder stands for each, and means "as it is" when it comes back.
//!
//! Invariant (the secret stays): a placeholder takes no secret to another server.

use super::config::Setting;
use serde_json::Value;
use url::Url;

/// The problem with a URL that [`restore_url`] could not fill.
pub const OF_ANOTHER_SERVER: &str =
    "its ******** keeps a secret only whole, and not for another server; type the secret again, or remove it";
const PLACEHOLDER: &str = "********";
/// The fields that say where the secrets beside them are sent.
const ADDRESSES: [&str; 2] = ["url", "baseUrl"];
const SECRET_ENDINGS: [&str; 5] = ["token", "secret", "password", "passphrase", "key"];

/// It goes by names, so that it also covers the fields that we keep without knowing them.
pub fn hide(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                match field {
                    Value::String(text) if names_a_secret(name) => PLACEHOLDER.clone_into(text),
                    _ => hide(field),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(hide),
        Value::String(text) => *text = hidden_in_url(text).unwrap_or_else(|| text.clone()),
        _ => {}
    }
}

/// Puts back what [`hide`] took from `old`. A placeholder is dropped if it stands for nothing there, is only a part of a
/// secret, or would take its secret to another server. Answers those.
pub fn restore(value: &mut Value, old: &Value) -> Vec<Setting> {
    let mut missing = Vec::new();
    restore_at(&Setting::default(), value, old, false, &mut missing);
    missing
}

/// Puts back the login and the query's secrets, if the server is still the same. Answers whether it had them all.
pub fn restore_url(text: &mut String, old: &str) -> bool {
    if hidden_in_url(old).as_ref() == Some(text) {
        old.clone_into(text);
        return true;
    }
    let filled = Some(with_secrets_of(text, old)).filter(|(filled, _)| is_same_server(old, filled));
    let (restored, is_whole) = filled.unwrap_or_else(|| with_secrets_of(text, ""));
    *text = restored;
    is_whole
}

/// `has_moved`: the address beside it, or beside an object that holds it, is now another server's.
fn restore_at(place: &Setting, value: &mut Value, old: &Value, has_moved: bool, missing: &mut Vec<Setting>) {
    let address = |object: &Value| ADDRESSES.iter().find_map(|name| object[name].as_str()).unwrap_or("").to_owned();
    let has_moved = has_moved || (value.is_object() && !is_same_server(&address(old), &address(value)));
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            let (place, old) = (place.within(name), &old[name]);
            let is_lost = if field == PLACEHOLDER {
                field.clone_from(old);
                has_moved || !old.is_string()
            } else {
                restore_at(&place, field, old, has_moved, missing);
                // The variable's token would follow as a stored one would.
                let would_follow = name == "tokenEnv" && has_moved && old.is_string() && field == old;
                would_follow || (names_a_secret(name) && field.as_str().is_some_and(|text| text.contains(PLACEHOLDER)))
            };
            missing.extend(is_lost.then_some(place));
            !is_lost
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let name = item["name"].as_str().map(str::to_owned);
                let place = if place.field == "repos" { Setting::of_repo(name) } else { place.clone() };
                let old = counterpart(item, index, old.as_array().map_or(&[], Vec::as_slice));
                restore_at(&place, item, old, has_moved, missing);
            }
        }
        Value::String(text) if text.contains("://") => {
            missing.extend((!restore_url(text, old.as_str().unwrap_or_default())).then(|| place.clone()));
        }
        _ => {}
    }
}

/// The old item of the same name. One without a name must be as it was shown, and in its place.
fn counterpart<'a>(item: &Value, index: usize, old: &'a [Value]) -> &'a Value {
    let name_of = |item: &Value| item["name"].as_str().map(str::to_lowercase);
    let is_as_shown = |old: &&Value| {
        let mut shown = (*old).clone();
        hide(&mut shown);
        shown == *item
    };
    let named = || name_of(item).and_then(|name| old.iter().find(|old| name_of(old).as_ref() == Some(&name)));
    old.get(index).filter(is_as_shown).or_else(named).unwrap_or(&Value::Null)
}

/// The URL with each placeholder filled from `old`, or else left out; and whether all were filled.
fn with_secrets_of(text: &str, old: &str) -> (String, bool) {
    let (url, mut is_whole) = match login_in(text).filter(|login| login.contains(PLACEHOLDER)) {
        None => (text.to_owned(), true),
        Some(given) => {
            let login = login_in(old).filter(|_| given == PLACEHOLDER).map(|login| format!("{login}@"));
            (text.replacen(&format!("{given}@"), login.as_deref().unwrap_or_default(), 1), login.is_some())
        }
    };
    let Some((path, query)) = url.split_once('?').filter(|(_, query)| query.contains(PLACEHOLDER)) else {
        return (url, is_whole);
    };
    let fill = |pair: &str| {
        let Some((start, rest)) = pair.split_once(PLACEHOLDER) else { return Some(pair.to_owned()) };
        let found = old.split_once('?').and_then(|(_, query)| query.split('&').find(|pair| pair.starts_with(start)));
        let found = found.filter(|_| start.ends_with('=') && rest.is_empty());
        is_whole &= found.is_some();
        found.map(str::to_owned)
    };
    let query = Vec::from_iter(query.split('&').filter_map(fill)).join("&");
    (if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }, is_whole)
}

/// A move from HTTP to HTTPS counts as the same, and the way back does not.
fn is_same_server(old: &str, new: &str) -> bool {
    let (Ok(before), Ok(after)) = (Url::parse(old), Url::parse(new)) else { return old == new };
    let [was, is] = [&before, &after].map(|url| (url.scheme(), url.port()));
    before.host() == after.host() && (was == is || [was, is] == [("http", None), ("https", None)])
}

fn login_in(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let is_secret = |login: &&str| login.contains(':') || scheme.to_lowercase().starts_with("http");
    rest.split(['/', '?']).next()?.rsplit_once('@').map(|(login, _)| login).filter(is_secret)
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    // `sshKey` is a path.
    name != "sshkey" && (name == "authorization" || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

fn hidden_in_url(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://")?;
    let url = login_in(text)
        .map_or_else(|| text.to_owned(), |login| format!("{scheme}://{PLACEHOLDER}{}", &rest[login.len()..]));
    let hide_value = |pair: &str| match pair.split_once('=') {
        Some((name, _)) if names_a_secret(name) || name == "sig" => format!("{name}={PLACEHOLDER}"),
        _ => pair.to_owned(),
    };
    Some(match url.split_once('?') {
        Some((path, query)) => format!("{path}?{}", query.split('&').map(hide_value).collect::<Vec<_>>().join("&")),
        None => url,
    })
}
