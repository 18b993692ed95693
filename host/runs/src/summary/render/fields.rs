//! Sorts items into the summary's lists. They follow the story: what the test did, what was asked and what came back,
//! what the backend said, what the page showed.

use super::causes::{add_to_cause, new_cause};
use super::frames::{first_frame, resolved_error};
use super::output::output;
use super::{Renderer, push, put, times};
use crate::evidence::{console_entry, is_network_failure, net};
use crate::text;
use glassbox_model::{Item, kind};
use serde::Serialize;
use serde_json::{Map, Value};

const LONGEST_URL: usize = 300;
/// A request that took less is not worth the tokens of saying so.
const SLOW_MS: u64 = 1_000;

/// The lists that the contract has are always there; ours only when they hold something.
#[derive(Default, Serialize)]
pub struct Fields {
    causes: Vec<Map<String, Value>>,
    pub network_failures: Vec<Map<String, Value>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    responses: Vec<Map<String, Value>>,
    pub backend_logs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    leads: Vec<String>,
    pub console_errors: Vec<String>,
    pub page_errors: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resolved_errors: Vec<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accessibility_tree: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
}

impl Renderer<'_> {
    pub(super) fn fields(&self, items: &[&Item]) -> Fields {
        let mut fields = Fields::default();
        let mut causes = Vec::<Option<u32>>::new();
        for item in items.iter().filter(|item| item.is_failure()) {
            match causes.iter().position(|&cause| cause == item.cause && cause.is_some()) {
                Some(index) => add_to_cause(&mut fields.causes[index], item),
                None => {
                    causes.push(item.cause);
                    let recalled =
                        self.recalled.iter().find(|recalled| recalled.cause == item.cause && item.cause.is_some());
                    fields.causes.push(new_cause(
                        causes.len(),
                        recalled.map(|recalled| recalled.fingerprint.id()),
                        item,
                    ));
                }
            }
        }
        let cause_of = |item: &Item| causes.iter().position(|&cause| cause == item.cause && cause.is_some());
        let mut evidence: Vec<&Item> = items.iter().copied().filter(|item| !item.is_failure()).collect();
        evidence
            .sort_by_key(|item| (cause_of(item).unwrap_or(usize::MAX), item.time, item.attrs.number::<u64>("line")));
        for item in &evidence {
            let place = Place { cause: cause_of(item), is_tagged: causes.len() > 1 };
            match item.kind.as_str() {
                kind::NETWORK => self.add_request(&mut fields, item, place, &evidence),
                kind::REQUEST_BODY | kind::OUTPUT => {}
                _ => self.add_text(&mut fields, item, place),
            }
        }
        fields.output = output(&evidence);
        for item in evidence.iter().filter(|item| item.kind == kind::OUTPUT) {
            fields.resolved_errors.extend(resolved_error(item, &item.text, "", None));
        }
        fields
    }

    fn add_request(&self, fields: &mut Fields, item: &Item, place: Place, evidence: &[&Item]) {
        let is_failure = is_network_failure(&item.attrs);
        // A filter may have kept a part from far inside the body, which a cut from its start would lose.
        let has_later_part = item.text.trim_end_matches(text::CUT_MARK).contains(text::CUT_MARK);
        let is_cut = has_later_part && self.body_chars.is_some_and(|units| units >= 200);
        let units = self.body_chars.filter(|_| !is_cut && !item.text.is_empty());
        let mut entry =
            net(&item.attrs, &units.map_or(item.text.as_str().into(), |units| text::cut_body(&item.text, units)));
        let is_its_body = |other: &&&Item| {
            other.kind == kind::REQUEST_BODY && other.attrs.get("request") == item.attrs.get("request")
        };
        entry["url"] = text::cut(item.attrs.get("url").unwrap_or_default(), LONGEST_URL).into();
        put(&mut entry, "request_body", evidence.iter().find(is_its_body).map(|body| body.text.as_str()));
        put(&mut entry, "location", item.attrs.get("location"));
        let duration = item.attrs.number::<f64>("duration-ms").map(|ms| ms as u64);
        put(&mut entry, "duration_ms", duration.filter(|&ms| ms >= SLOW_MS));
        put(&mut entry, "count", (item.count > 1).then_some(item.count));
        put(&mut entry, "cause", place.number());
        if is_failure { &mut fields.network_failures } else { &mut fields.responses }.push(entry);
    }

    fn add_text(&self, fields: &mut Fields, item: &Item, place: Place) {
        let cause = place.cause.map(|index| &mut fields.causes[index]);
        match (item.kind.as_str(), cause) {
            (kind::ACTION, Some(cause)) => {
                let state = ["failed", "unfinished"].into_iter().find(|flag| item.attrs.has(flag));
                push(cause, "steps", state.map_or(item.text.clone(), |state| format!("{} ({state})", item.text)));
            }
            (kind::TEST_OUTPUT, Some(cause)) => put(cause, "output", Some(item.text.as_str())),
            (kind::OBSTRUCTION, Some(cause)) => put(cause, "obstruction", Some(item.text.as_str())),
            (kind::ACCESSIBILITY_TREE, cause) => {
                let tree = item.attrs.get("missing").filter(|_| item.text.is_empty());
                let tree = tree.map_or(item.text.clone(), |reason| format!("(none: {reason})"));
                let later = fields.accessibility_tree.is_some().then(|| tree.clone());
                fields.accessibility_tree.get_or_insert(tree);
                if let Some(cause) = cause {
                    put(cause, "page_url", item.attrs.get("url").map(|url| text::cut(url, 150)));
                    put(cause, "accessibility_tree", later);
                }
            }
            (kind::LOG, _) => {
                let before = if item.attrs.has("before-run") { ", before the run" } else { "" };
                let line = place.tag(format!("[{}{before}] {}", item.source, item.text), item);
                if self.levels.keeps(item.level) { &mut fields.backend_logs } else { &mut fields.leads }.push(line);
                fields.resolved_errors.extend(resolved_error(item, &item.text, "", place.number()));
            }
            (kind::CONSOLE | kind::PAGE_ERROR, _) => {
                let frames = item.attrs.has("frame-file").then(|| first_frame(&item.text)).flatten();
                let (message, stack) = item.text.split_at(frames.unwrap_or(item.text.len()));
                let (list, entry) = match console_entry(item.level, message) {
                    _ if item.kind == kind::PAGE_ERROR => (&mut fields.page_errors, message.to_owned()),
                    Some(entry) => (&mut fields.console_errors, entry),
                    None => (&mut fields.leads, format!("[console] {message}")),
                };
                list.push(place.tag(entry.clone(), item));
                fields.resolved_errors.extend(resolved_error(item, &entry, stack, place.number()));
            }
            (kind, _) => {
                let label = if kind == kind::BROWSER_ISSUE { "browser" } else { kind };
                fields.leads.push(place.tag(format!("[{}] {}", text::cut(label, 40), item.text), item));
            }
        }
    }
}

/// Which cause a piece of evidence is told under.
#[derive(Clone, Copy)]
struct Place {
    cause: Option<usize>,
    /// With one cause, strings stay exactly as the contract has them.
    is_tagged: bool,
}

impl Place {
    fn number(self) -> Option<usize> {
        self.cause.map(|index| index + 1)
    }

    fn tag(self, text: String, item: &Item) -> String {
        let tag = self.number().filter(|_| self.is_tagged).map_or(String::new(), |number| format!(" (cause {number})"));
        format!("{text}{}{tag}", times(item))
    }
}
