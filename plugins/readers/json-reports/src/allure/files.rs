//! The files of Allure's folders, by their names. Those that hold no result are claimed too, or each would be read
//! as a log.

use glassbox_sdk::{Event, Report, key, kind, level};
use reporting::{Findings, lines, text};
use std::io::BufRead;

/// What a generated report has at its top.
const GENERATED: [&str; 12] = [
    "data",
    "widgets",
    "history",
    "export",
    "assets",
    "plugin",
    "plugins",
    "index.html",
    "app.js",
    "styles.css",
    "favicon.ico",
    "summary.json",
];

/// What follows the UUID in a name such as `<uuid>-result.json`.
fn kind(path: &str) -> Option<&str> {
    let (id, kind) = file_name(path).rsplit_once('-')?;
    (id.len() >= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')).then_some(kind)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn claims(path: &str, head: &[u8]) -> bool {
    let holds = |key: &str| String::from_utf8_lossy(head).contains(key);
    let parts: Vec<&str> = path.split('/').collect();
    let is_in_results = parts.iter().rev().skip(1).take(2).any(|folder| folder.to_ascii_lowercase().contains("allure"));
    let is_sidecar = match file_name(path) {
        "environment.properties" => true,
        "categories.json" => is_in_results || holds("\"matchedStatuses\"") || holds("\"messageRegex\""),
        "executor.json" => is_in_results || holds("\"buildName\"") || holds("\"buildOrder\""),
        "environment.xml" => is_in_results,
        name => {
            (name == "history.json" || name.ends_with("-trend.json")) && parts.iter().rev().nth(1) == Some(&"history")
        }
    };
    is_sidecar
        || kind(path)
            .is_some_and(|kind| ["result.json", "container.json"].contains(&kind) || kind.starts_with("attachment"))
        || parts.windows(2).any(|pair| pair[0].starts_with("allure-report") && GENERATED.contains(&pair[1]))
}

/// None, with nothing read, if the name does not say what the file is.
pub fn read(path: &str, input: &mut dyn BufRead) -> Option<Report> {
    let mut findings = Findings::default();
    match kind(path)? {
        "result.json" | "container.json" => super::read(input, &mut findings),
        "attachment.txt" | "attachment.log" => {
            let mut printed = String::new();
            if let Err(error) = lines::each(input, |line| text::append_line(&mut printed, line)) {
                findings.warn(format!("it could not be read to its end: {error}"));
            }
            let printed = text::clip(text::clean(printed.trim_end()), 16 * 1024);
            findings.event(Event::new(kind::ATTACHMENT, level::INFO, printed).attr(key::NAME, file_name(path)));
        }
        kind if kind.starts_with("attachment") => {}
        _ => return None,
    }
    Some(findings.of_recording())
}
