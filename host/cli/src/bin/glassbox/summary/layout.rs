//! Arranges a summary for people: the verdict, then each cause with its evidence.
//!
//! It is drawn from the JSON reply, so a person sees just what a model would.

use crate::output::text;
use console::Style;
use serde_json::Value;

pub struct Layout {
    pub status: String,
    /// Such as "1 failed, 3 passed"; empty if no tests were reported.
    pub counts: String,
    /// Such as "exit 1, 2.5 s".
    pub ending: String,
    pub sections: Vec<Section>,
}

#[derive(Default)]
pub struct Section {
    /// Empty unless it is about one cause.
    pub title: String,
    pub notes: Vec<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub label: &'static str,
    pub colour: Style,
    /// Untrusted, and never blank.
    pub text: String,
}

impl Layout {
    pub fn of(reply: &Value) -> Layout {
        let summary = &reply["summary"];
        let mut page = Page { summary, sections: Vec::new() };
        page.sections.push(Section::default());
        page.row("reason", Style::new().yellow(), &text(&summary["reason"]));
        let causes = list(&summary["causes"]);
        for cause in causes {
            page.cause(cause, causes.len());
        }
        page.sections.push(Section::default());
        page.evidence(if causes.len() == 1 { Scope::Nothing } else { Scope::Untagged });
        page.row("output", Style::new(), &texts(&summary["output"]).collect::<Vec<_>>().join("\n"));
        page.known_issues(Scope::Untagged);
        page.sections.push(Section::default());
        page.row("fixed", Style::new().green(), &texts(&summary["newly_fixed"]).collect::<Vec<_>>().join("\n"));
        for warning in texts(&summary["warnings"]) {
            page.row("warning", Style::new().yellow(), &warning);
        }
        page.footer(&text(&reply["run_id"]));
        page.sections.retain(|section| !section.title.is_empty() || !section.rows.is_empty());
        Layout {
            status: text(&summary["status"]),
            counts: counts(summary),
            ending: ending(summary),
            sections: page.sections,
        }
    }
}

fn counts(summary: &Value) -> String {
    let count = |key: &str| {
        summary["tests"][key]
            .as_u64()
            .filter(|&count| count > 0)
            .map(|count| format!("{count} {}", key.replace('_', " ")))
    };
    ["failed", "flaky", "passed", "skipped", "not_run"].into_iter().filter_map(count).collect::<Vec<_>>().join(", ")
}

fn ending(summary: &Value) -> String {
    let seconds = summary["execution_time_ms"].as_f64().unwrap_or_default() / 1000.0;
    let exit =
        summary["exit_code"].as_i64().filter(|&code| code != 0).map_or(String::new(), |code| format!("exit {code}, "));
    format!("{exit}{seconds:.1} s")
}

/// Which evidence belongs in a section.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    All,
    Cause(u64),
    Untagged,
    Nothing,
}

impl Scope {
    fn holds(self, cause: Option<u64>) -> bool {
        self == Scope::All || self == cause.map_or(Scope::Untagged, Scope::Cause)
    }
}

struct Page<'a> {
    summary: &'a Value,
    sections: Vec<Section>,
}

impl Page<'_> {
    fn cause(&mut self, cause: &Value, causes: usize) {
        let id = cause["id"].as_u64().unwrap_or_default();
        let failures = cause["failures"].as_u64().filter(|&count| count > 1).map(|count| format!("{count} failures"));
        let notes = ["type", "phase", "project", "history"].map(|key| text(&cause[key]));
        let notes: Vec<String> = failures.into_iter().chain(notes).filter(|note| !note.is_empty()).collect();
        let title = if causes > 1 { format!("Cause {id}") } else { "Cause".to_owned() };
        self.sections.push(Section { title, notes, rows: Vec::new() });

        self.row("test", Style::new().bold(), &texts(&cause["tests"]).collect::<Vec<_>>().join("\n"));
        self.row("at", Style::new().cyan(), &format!("{}  {}", text(&cause["at"]), text(&cause["code"])));
        self.row("error", Style::new(), &text(&cause["error"]));
        for also in list(&cause["also"]) {
            let lines: Vec<String> = texts(&also["tests"]).chain([text(&also["error"])]).collect();
            self.row("also", Style::new().dim(), &lines.join("\n"));
        }
        self.row("steps", Style::new(), &texts(&cause["steps"]).collect::<Vec<_>>().join("\n"));
        self.row("printed", Style::new(), &text(&cause["output"]));
        self.row("covered", Style::new().red(), &text(&cause["obstruction"]));
        self.evidence(if causes > 1 { Scope::Cause(id) } else { Scope::All });
        let owns_first_tree = |cause: &&Value| !cause["page_url"].is_null() && cause["accessibility_tree"].is_null();
        let first = list(&self.summary["causes"])
            .iter()
            .find(owns_first_tree)
            .map_or(1, |cause| cause["id"].as_u64().unwrap_or(1));
        let tree = if first == id { &self.summary["accessibility_tree"] } else { &cause["accessibility_tree"] };
        self.row("page", Style::new().dim(), &format!("{}\n{}", text(&cause["page_url"]), text(tree)));
        self.known_issues(Scope::Cause(id));
    }

    fn evidence(&mut self, scope: Scope) {
        let summary = self.summary;
        let objects = |key: &str| list(&summary[key]).iter().filter(move |entry| scope.holds(entry["cause"].as_u64()));
        for (key, colour) in [("responses", Style::new()), ("network_failures", Style::new().red())] {
            for request in objects(key) {
                self.request(request, &colour);
            }
        }
        let lists = [
            ("leads", "lead", Style::new().yellow()),
            ("backend_logs", "backend", Style::new().red()),
            ("console_errors", "console", Style::new().yellow()),
            ("page_errors", "thrown", Style::new().red()),
        ];
        for (key, label, colour) in lists {
            for entry in texts(&summary[key]) {
                let tagged = entry.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (cause "));
                let (entry, cause) =
                    tagged.map_or((entry.as_str(), None), |(entry, cause)| (entry, cause.parse().ok()));
                if scope.holds(cause) {
                    self.row(label, colour.clone(), entry);
                }
            }
        }
        for error in objects("resolved_errors") {
            let place = format!(
                "{}:{}  {}\n{}",
                text(&error["source"]),
                error["line"],
                text(&error["code"]),
                text(&error["stack"])
            );
            self.row("source", Style::new().cyan(), &place);
        }
    }

    fn request(&mut self, request: &Value, colour: &Style) {
        let mut line = format!("{} {}", text(&request["method"]), text(&request["url"]));
        let parts = [
            (" → ", "status"),
            (" → ", "location"),
            (" ×", "count"),
            ("\nsent ", "request_body"),
            ("\n", "response_body"),
        ];
        for (separator, key) in parts.into_iter().filter(|(_, key)| !request[key].is_null()) {
            line = format!("{line}{separator}{}", text(&request[key]));
        }
        self.row("request", colour.clone(), &line);
    }

    fn footer(&mut self, run_id: &str) {
        let id = run_id.get(..8).unwrap_or(run_id);
        let omitted = self.summary["omitted"].as_object().into_iter().flatten();
        let counts: Vec<String> =
            omitted.filter_map(|(query, count)| Some(format!("{query} ({})", count.as_u64()?))).collect();
        let hint = if counts.is_empty() {
            format!("run {id}")
        } else {
            format!("glassbox query {id} TYPE, for: {}", counts.join(", "))
        };
        self.row("more", Style::new().dim(), &hint);
    }

    fn known_issues(&mut self, scope: Scope) {
        for issue in list(&self.summary["known_issues"]).iter().filter(|issue| scope.holds(issue["cause"].as_u64())) {
            self.row("known", Style::new().bold(), &(text(&issue["root_cause"]) + &text(&issue["problem"])));
            self.row("fix", Style::new().green().bold(), &text(&issue["fix"]));
            let confirmed = if issue["confirmed"] == true { ", confirmed by a later run" } else { "" };
            self.row("from", Style::new().dim(), &format!("{}{confirmed}", text(&issue["id"])));
        }
    }

    fn row(&mut self, label: &'static str, colour: Style, text: &str) {
        if let Some(section) = self.sections.last_mut().filter(|_| !text.trim().is_empty()) {
            section.rows.push(Row { label, colour, text: text.to_owned() });
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn texts(value: &Value) -> impl Iterator<Item = String> {
    list(value).iter().map(text)
}
