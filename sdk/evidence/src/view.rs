//! Typed views over attrs. A view only borrows them, and looks a key up when it is asked.
//!
//! Each accessor is described by its constant in [`key`].

use crate::{key, kind};
use std::str::FromStr;

type Attrs = [(String, String)];

macro_rules! view {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a>(&'a Attrs);

        impl<'a> $name<'a> {
            /// For attrs whose kind is known already.
            pub fn new(attrs: &'a Attrs) -> Self {
                Self(attrs)
            }
        }
    };
}

view! {
    /// A `network` event or item: one exchange.
    Request
}

impl<'a> Request<'a> {
    /// The view, if the event or item is of its kind.
    pub fn cast(kind: &str, attrs: &'a Attrs) -> Option<Self> {
        (kind == kind::NETWORK).then_some(Self(attrs))
    }

    /// `GET` unless the attrs say otherwise.
    pub fn method(self) -> &'a str {
        get(self.0, key::METHOD).unwrap_or("GET")
    }

    /// Empty if unknown.
    pub fn url(self) -> &'a str {
        get(self.0, key::URL).unwrap_or_default()
    }

    pub fn path(self) -> &'a str {
        url_path(self.url())
    }

    /// An error status, no answer, or a failure that the client did not cause by canceling.
    pub fn is_failure(self) -> bool {
        let was_cut_short = self.failure().is_some() && !self.is_canceled();
        self.status().is_some_and(|status| status >= 400) || was_cut_short || self.is_unanswered()
    }

    pub fn request_headers(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        headers(self.0, key::REQUEST_HEADER)
    }

    pub fn response_headers(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        headers(self.0, key::RESPONSE_HEADER)
    }

    pub fn request_header(self, name: &str) -> Option<&'a str> {
        self.request_headers().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn response_header(self, name: &str) -> Option<&'a str> {
        self.response_headers().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn status(self) -> Option<u16> {
        number(self.0, key::STATUS)
    }

    pub fn failure(self) -> Option<&'a str> {
        get(self.0, key::FAILURE)
    }

    pub fn is_unanswered(self) -> bool {
        get(self.0, key::UNANSWERED).is_some()
    }

    pub fn is_canceled(self) -> bool {
        get(self.0, key::CANCELED).is_some()
    }

    pub fn resource(self) -> Option<&'a str> {
        get(self.0, key::RESOURCE)
    }

    pub fn duration_ms(self) -> Option<u64> {
        number(self.0, key::DURATION_MS)
    }

    pub fn request_body(self) -> Option<&'a str> {
        get(self.0, key::REQUEST_BODY)
    }

    pub fn body_missing(self) -> Option<&'a str> {
        get(self.0, key::BODY_MISSING)
    }

    pub fn number(self) -> Option<usize> {
        number(self.0, key::REQUEST)
    }

    pub fn redirect(self) -> Option<&'a str> {
        get(self.0, key::LOCATION)
    }
}

view! {
    /// An `action` event or item.
    Action
}

impl<'a> Action<'a> {
    /// The view, if the event or item is of its kind.
    pub fn cast(kind: &str, attrs: &'a Attrs) -> Option<Self> {
        (kind == kind::ACTION).then_some(Self(attrs))
    }

    pub fn duration_ms(self) -> Option<u64> {
        number(self.0, key::DURATION_MS)
    }

    pub fn location(self) -> Option<&'a str> {
        get(self.0, key::LOCATION)
    }

    pub fn has_failed(self) -> bool {
        get(self.0, key::FAILED).is_some()
    }

    pub fn is_unfinished(self) -> bool {
        get(self.0, key::UNFINISHED).is_some()
    }
}

view! {
    /// A test, or its item. Only the item has a name, an outcome and a location among its attrs.
    Test
}

impl<'a> Test<'a> {
    /// The view, if the event or item is of its kind.
    pub fn cast(kind: &str, attrs: &'a Attrs) -> Option<Self> {
        (kind == kind::TEST).then_some(Self(attrs))
    }

    pub fn name(self) -> Option<&'a str> {
        get(self.0, key::NAME)
    }

    pub fn outcome(self) -> Option<&'a str> {
        get(self.0, key::OUTCOME)
    }

    pub fn location(self) -> Option<&'a str> {
        get(self.0, key::LOCATION)
    }

    pub fn file(self) -> Option<&'a str> {
        get(self.0, key::FILE)
    }

    pub fn project(self) -> Option<&'a str> {
        get(self.0, key::PROJECT)
    }

    pub fn phase(self) -> Option<&'a str> {
        get(self.0, key::PHASE)
    }

    pub fn code(self) -> Option<&'a str> {
        get(self.0, key::CODE)
    }

    /// The failing statement, as far as it is known.
    pub fn statement(self) -> Option<&'a str> {
        get(self.0, key::STATEMENT).or(self.code())
    }

    pub fn output(self) -> Option<&'a str> {
        get(self.0, key::OUTPUT)
    }

    pub fn history(self) -> Option<&'a str> {
        get(self.0, key::HISTORY)
    }
}

view! {
    /// A `log` or `output` item.
    LogRecord
}

impl<'a> LogRecord<'a> {
    /// The view, if the event or item is of its kind.
    pub fn cast(kind: &str, attrs: &'a Attrs) -> Option<Self> {
        (kind == kind::LOG || kind == kind::OUTPUT).then_some(Self(attrs))
    }

    /// Whether the same words also occur when tests pass.
    pub fn is_routine(self) -> bool {
        (get(self.0, key::PASSING).is_some() || self.is_green()) && !self.is_novel()
    }

    pub fn line(self) -> Option<u64> {
        number(self.0, key::LINE)
    }

    pub fn step(self) -> Option<&'a str> {
        get(self.0, key::STEP)
    }

    pub fn starts_step(self) -> bool {
        get(self.0, key::STARTS_STEP).is_some()
    }

    pub fn request(self) -> Option<usize> {
        number(self.0, key::REQUEST)
    }

    pub fn tie(self) -> Option<&'a str> {
        get(self.0, key::TIE)
    }

    pub fn total(self) -> Option<u64> {
        number(self.0, key::TOTAL)
    }

    pub fn passing(self) -> Option<u64> {
        number(self.0, key::PASSING)
    }

    pub fn is_only_passing(self) -> bool {
        get(self.0, key::ONLY_PASSING).is_some()
    }

    pub fn is_green(self) -> bool {
        get(self.0, key::GREEN).is_some()
    }

    pub fn is_novel(self) -> bool {
        get(self.0, key::NOVEL).is_some()
    }

    pub fn is_last(self) -> bool {
        get(self.0, key::LAST).is_some()
    }

    pub fn is_last_of_source(self) -> bool {
        get(self.0, key::LAST_OF_SOURCE).is_some()
    }

    pub fn is_before_run(self) -> bool {
        get(self.0, key::BEFORE_RUN).is_some()
    }
}

/// The `frame-*` attrs: the first frame of the user's own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: Option<u32>,
    pub code: Option<&'a str>,
}

impl<'a> Frame<'a> {
    pub const KEYS: [&'static str; 4] = [key::FRAME_FILE, key::FRAME_LINE, key::FRAME_COLUMN, key::FRAME_CODE];

    /// The frame, if the attrs have its file and line.
    pub fn cast(attrs: &'a Attrs) -> Option<Self> {
        let (file, line) = (get(attrs, key::FRAME_FILE)?, number(attrs, key::FRAME_LINE)?);
        Some(Frame { file, line, column: number(attrs, key::FRAME_COLUMN), code: get(attrs, key::FRAME_CODE) })
    }
}

/// A URL without its origin, query and fragment.
pub fn url_path(url: &str) -> &str {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    match url.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('/') => rest.find('/').map_or("/", |slash| &rest[slash..]),
        _ => url,
    }
}

fn get<'a>(attrs: &'a Attrs, key: &str) -> Option<&'a str> {
    attrs.iter().find(|(other, _)| other == key).map(|(_, value)| value.as_str())
}

fn number<T: FromStr>(attrs: &Attrs, key: &str) -> Option<T> {
    get(attrs, key)?.parse().ok()
}

fn headers<'a>(attrs: &'a Attrs, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    attrs.iter().filter(move |(other, _)| other == key).filter_map(|(_, header)| header.split_once(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attrs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
        pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    #[test]
    fn a_request_that_its_client_canceled_is_no_failure() {
        let is_failure = |pairs: &[(&str, &str)]| Request::new(&attrs(pairs)).is_failure();
        assert!(
            is_failure(&[("status", "404")])
                && is_failure(&[("failure", "reset")])
                && is_failure(&[("unanswered", "")])
        );
        assert!(!is_failure(&[("status", "302")]) && !is_failure(&[("failure", "aborted"), ("canceled", "")]));
    }

    #[test]
    fn headers_are_found_in_any_case_on_their_own_side() {
        let attrs = attrs(&[("request-header", "accept: a: b"), ("response-header", "etag: 1")]);
        let request = Request::cast("network", &attrs).unwrap();
        assert_eq!((request.request_header("Accept"), request.request_header("etag")), (Some("a: b"), None));
        assert!(Request::cast("log", &attrs).is_none());
    }

    #[test]
    fn paths_of_urls() {
        let urls = ["http://a.test:80/b/c?d=/e#f", "https://a.test?b=/c", "/go/http://a.test/b", ""];
        assert_eq!(urls.map(url_path), ["/b/c", "/", "/go/http://a.test/b", ""]);
    }
}
