//! Turns an entry of an HTTP archive into a `network` event. HAR files and Playwright traces both hold them.

use base64::Engine;
use glassbox_sdk::value::resource;
use glassbox_sdk::{AttrsExt, Event, key, kind, level, view};
use reporting::json::{Fields, Value};
use reporting::{text, time};

/// How Chromium, Firefox and WebKit say that the page dropped a request.
const CANCELLATIONS: [&str; 4] = ["net::ERR_ABORTED", "NS_BINDING_ABORTED", "cancelled", "canceled"];

/// `attached` gives the bytes of a body that is kept beside the entry, from its `content` or `postData`.
/// An entry that is cut off before its URL, or is about a `data:` URL, gives no event.
pub fn event(entry: &Value, attached: &mut dyn FnMut(&Value) -> Option<Vec<u8>>) -> Option<Event> {
    let (request, response) = (&entry["request"], &entry["response"]);
    let url = Some(request.text("url")).filter(|url| !url.is_empty() && !url.starts_with("data:"))?;
    let (status, resource) = (response.number("status") as u16, resource(entry));
    let mut event =
        Event::new(kind::NETWORK, level::INFO, "").attr(key::METHOD, request.text("method")).attr(key::URL, url);
    event.time = time::parse(entry.text("startedDateTime"));
    event.attrs.add(key::RESOURCE, resource);
    if status > 0 {
        event.attrs.add(key::STATUS, status);
    }
    let failure = [response.text("_failureText"), response.text("_error")].into_iter().find(|text| !text.is_empty());
    match failure {
        Some(failure) if CANCELLATIONS.iter().any(|words| failure.ends_with(words)) => {
            event.attrs.add(key::CANCELED, "")
        }
        Some(failure) => event.attrs.add(key::FAILURE, failure),
        None if status == 0 => event.attrs.add(key::UNANSWERED, ""),
        None => {}
    }
    let exchange = view::Request::new(&event.attrs);
    if status >= 500 || exchange.failure().is_some() {
        event.level = level::ERROR;
    } else if exchange.is_failure() {
        event.level = level::WARN;
    }
    if entry.number("time") > 0.0 {
        event.attrs.add(key::DURATION_MS, entry.number("time").round() as u64);
    }
    for (key, message) in [(key::REQUEST_HEADER, request), (key::RESPONSE_HEADER, response)] {
        for header in message.items("headers").iter().filter(|header| !header.text("name").starts_with(':')) {
            event.attrs.add(key, format!("{}: {}", header.text("name").to_ascii_lowercase(), header.text("value")));
        }
    }
    if let Some(sent) = body(&request["postData"], attached).ok().or_else(|| form(&request["postData"])) {
        event.attrs.add(key::REQUEST_BODY, sent);
    }
    let is_asset =
        matches!(resource, resource::SCRIPT | resource::STYLESHEET | resource::IMAGE | resource::FONT) && status < 400;
    let has_body = status >= 200 && !matches!(status, 204 | 300..400) && response["content"]["size"] != 0;
    match if is_asset { Err("a static asset") } else { body(&response["content"], attached) } {
        Ok(received) => event.text = received,
        Err(reason) if has_body => event.attrs.add(key::BODY_MISSING, reason),
        Err(_) => {}
    }
    Some(event)
}

fn resource(entry: &Value) -> &str {
    const BY_MEDIA_TYPE: [(&str, &str); 6] = [
        ("html", resource::DOCUMENT),
        ("javascript", resource::SCRIPT),
        ("css", resource::STYLESHEET),
        ("image/", resource::IMAGE),
        ("font", resource::FONT),
        ("json", resource::FETCH),
    ];
    let media_type = entry["response"]["content"].text("mimeType");
    match entry.text("_resourceType") {
        _ if entry.has("_apiRequest") || entry.has("_apiRequestRef") => resource::API,
        known @ (resource::DOCUMENT
        | resource::FETCH
        | resource::SCRIPT
        | resource::STYLESHEET
        | resource::IMAGE
        | resource::FONT
        | resource::WEBSOCKET) => known,
        "xhr" | "eventsource" => resource::FETCH,
        "" => {
            let mut headers = entry["request"].items("headers").iter();
            let destination = headers.find(|header| header.text("name").eq_ignore_ascii_case("sec-fetch-dest"));
            match destination.map(|header| header.text("value")) {
                Some("empty") => resource::FETCH,
                Some("style") => resource::STYLESHEET,
                Some(known @ ("document" | "script" | "image" | "font")) => known,
                // Without a response there is no media type, and a request that never ends is rarely for an asset.
                _ if entry["response"].number("status") <= 0.0 => resource::FETCH,
                _ => BY_MEDIA_TYPE
                    .iter()
                    .find(|(part, _)| media_type.contains(part))
                    .map_or(resource::OTHER, |(_, kind)| kind),
            }
        }
        _ => resource::OTHER,
    }
}

fn body(content: &Value, attached: &mut dyn FnMut(&Value) -> Option<Vec<u8>>) -> Result<String, &'static str> {
    let inline = content.text("text");
    let bytes = if inline.is_empty() {
        attached(content).ok_or("it was not recorded")?
    } else if content.text("encoding") == "base64" {
        let start = &inline.as_bytes()[..inline.len().min(text::MAX_TEXT_BYTES)];
        base64::engine::general_purpose::STANDARD.decode(start).map_err(|_| "its base64 is damaged")?
    } else {
        return Ok(inline.to_owned());
    };
    if bytes.contains(&0) { Err("it is binary") } else { Ok(String::from_utf8_lossy(&bytes).into_owned()) }
}

fn form(post_data: &Value) -> Option<String> {
    let fields =
        post_data.items("params").iter().map(|field| format!("{}={}", field.text("name"), field.text("value")));
    Some(fields.collect::<Vec<_>>().join("&")).filter(|form| !form.is_empty())
}
