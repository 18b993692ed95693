//! Adds the evidence in the traces of browsers that the recorder cannot join.

use glassbox_sdk::files::{self, File, Root};
use glassbox_sdk::value::resource;
use glassbox_sdk::{AttrsExt, Event, Report, Result, key, kind};

/// The worker's hook names each trace after its attempt.
const FAILED: &str = "playwright-traces/";
/// A few of these show what also occurs where all is well.
const PASSED: &str = "playwright-traces-passed/";
/// No further trace is read once their evidence has reached this size.
const MAX_EVIDENCE_BYTES: usize = 16 << 20;

pub fn add(report: &mut Report) -> Result<()> {
    let (mut bytes, mut unread) = (0, 0);
    let find = |folder| files::find(Root::Run, &format!("{folder}*.zip"));
    for file in find(FAILED)?.into_iter().chain(find(PASSED)?) {
        let has_failed = file.path.starts_with(FAILED);
        if bytes > MAX_EVIDENCE_BYTES {
            unread += usize::from(has_failed);
            continue;
        }
        let attempt =
            file.path.trim_start_matches(FAILED).trim_start_matches(PASSED).trim_end_matches(".zip").to_owned();
        let trace = playwright_trace::read(File::buffered(Root::Run, file));
        for warning in trace.warnings {
            if has_failed && !report.warnings.contains(&warning) {
                report.warnings.push(warning);
            }
        }
        for event in page_events(trace.events, &attempt) {
            bytes += event.text.len() + event.attrs.iter().map(|(_, value)| value.len()).sum::<usize>();
            report.events.push(event);
        }
    }
    if unread > 0 {
        report
            .warnings
            .push(format!("{unread} trace(s) were not read: the others hold {} MiB", MAX_EVIDENCE_BYTES >> 20));
    }
    Ok(())
}

/// The reporter has told the actions already, and the `http-client` adapter the calls of the `request` fixture.
fn page_events(events: Vec<Event>, attempt: &str) -> Vec<Event> {
    // What is wrong with a trace is no problem of the run, and is among the warnings.
    let is_told = |event: &Event| {
        [kind::ACTION, kind::PROBLEM].contains(&event.kind.as_str())
            || event.attrs.value(key::RESOURCE) == Some(resource::API)
    };
    let (told, events): (Vec<_>, Vec<_>) = events.into_iter().partition(is_told);
    let mut events: Vec<Event> =
        events.into_iter().map(|event| Event { test: None, ..event }.attr(key::ATTEMPT, attempt)).collect();
    if let Some(carrier) = events.first_mut() {
        told.iter()
            .flat_map(|event| event.attrs.values(key::SECRET))
            .for_each(|secret| carrier.attrs.add(key::SECRET, secret));
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_sdk::level;

    #[test]
    fn a_dropped_action_still_gives_its_secret() {
        let events = vec![
            Event::new("action", level::INFO, "fill").attr("secret", "hunter22"),
            Event { test: Some(0), ..Event::new("console", level::INFO, "hello") },
        ];
        let [event] = &page_events(events, "7-a-0")[..] else { panic!("one event stays") };
        assert_eq!((event.test, event.attrs.value("attempt")), (None, Some("7-a-0")));
        assert_eq!(event.attrs.value("secret"), Some("hunter22"));
    }
}
