//! Gathers a run's evidence, from a live command or from files.
//!
//! Invariant (secrets): all evidence passes through [`Gathered::seal`] or the masking log reader
//! on its way to the store, the filters and the user.

mod adapters;
mod aftermath;
mod attempts;
mod digest;
mod env_files;
mod inputs;
mod lasting;
mod live;
mod progress;
mod read_ahead;
mod reports;
mod scratch;
mod sources;
mod time_limit;
mod variables;
mod verdict;

pub use digest::{digest, read_log};
pub use env_files::learn_env_files;
pub use live::Live;
pub use progress::Progress;
pub use scratch::ScratchFolder;
pub use verdict::is_gap_in_report;

use crate::confinement::reach_of;
use crate::correlate::tie_events;
use crate::evidence::{Evidence, Log};
use crate::{Confinement, RunRequest};
use glassbox_browser::SourceMaps;
use glassbox_logs::Input;
use glassbox_model::{Attrs, Event, Level, Masker, Report, Secrets, Status, TestCounts, Unlisted, kind};
use glassbox_plugins::Plugins;
use std::path::Path;

const MOST_WARNINGS: usize = 100;

/// Evidence that is being put together.
struct Gathered<'a> {
    plugins: &'a Plugins,
    evidence: Evidence,
    /// Not masked yet.
    report: Report,
    secrets: Secrets,
}

impl Gathered<'_> {
    fn warn(&mut self, warning: impl ToString) {
        self.report.warnings.push(warning.to_string());
    }

    /// Whether the log was read.
    fn add_log(&mut self, masker: &Masker, input: Input, is_before_run: bool) -> bool {
        let file = format!("log-{}", self.evidence.details.logs.len());
        let name = input.name.clone();
        match glassbox_logs::ingest(self.plugins, masker, input, &self.evidence.folder.join(&file)) {
            Ok(mut info) => {
                self.report.warnings.append(&mut info.warnings);
                info.name = masker.mask(&info.name).into_owned();
                self.evidence.details.logs.push(Log { file, info, is_before_run });
                true
            }
            Err(error) => {
                self.warn(format!("the log of {name} was lost: {error}"));
                false
            }
        }
    }

    /// Knows the secrets of the environment and of the report so far.
    fn masker(&mut self) -> Masker {
        self.secrets.learn_from_report(&self.report);
        self.secrets.masker()
    }

    /// Resolves the report's frames, masks it, and ties its events to their tests.
    fn seal(mut self, masker: &Masker, maps: &SourceMaps) -> Evidence {
        attempts::join(&mut self.report);
        for test in self.report.tests.iter_mut().filter(|test| test.outcome.had_failure()) {
            test.stack = maps.resolve_text(&test.stack).text;
        }
        for event in &mut self.report.events {
            resolve_frames(event, maps);
        }
        masker.mask_report(&mut self.report);
        let Report { tests, mut events, mut warnings, attrs } = self.report;
        events.sort_by_key(|event| event.time);
        tie_events(&tests, &mut events);
        let mut seen = std::collections::HashSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        warnings.truncate(MOST_WARNINGS);
        let mut evidence = Evidence { tests, events, ..self.evidence };
        evidence.run.tests = TestCounts::of(&evidence.tests);
        let was_stopped = matches!(evidence.run.status, Status::Timeout | Status::Killed);
        evidence.run.unlisted = Unlisted::of(&evidence.tests, &attrs, was_stopped);
        evidence.run.unlisted.has_uncounted_rest |= evidence.events.iter().any(is_gap_in_report);
        evidence.details.warnings = warnings;
        evidence
    }
}

fn resolve_frames(event: &mut Event, maps: &SourceMaps) {
    if ![kind::CONSOLE, kind::PAGE_ERROR, kind::PROBLEM].contains(&event.kind.as_str()) {
        return;
    }
    // A position in the message is what the message is about; the stack only says who logged it.
    let in_text = maps.resolve_text(&event.text);
    let in_stack = event.attrs.get("stack").map(|stack| maps.resolve_text(stack));
    let frames = in_text
        .frames
        .iter()
        .chain(in_stack.iter().filter(|_| event.level >= Level::ERROR).flat_map(|resolved| &resolved.frames));
    note_frame(&mut event.attrs, frames);
    if event.text.contains('\n') {
        event.text = in_text.text;
    }
    if let Some(resolved) = in_stack {
        event.attrs.set("stack", resolved.text);
    }
}

/// Sets the `frame-*` attrs to the first frame of the user's own code, or else the first of all.
pub fn note_frame<'a>(attrs: &mut Attrs, frames: impl Iterator<Item = &'a glassbox_browser::Frame>) {
    let Some(frame) = frames.min_by_key(|frame| frame.is_library) else { return };
    attrs.set("frame-file", &frame.file);
    attrs.set("frame-line", frame.line);
    attrs.set("frame-column", frame.column);
    if let Some(code) = &frame.code {
        attrs.set("frame-code", code.trim());
    }
}

/// Those of our own environment, of what the request adds to it, and of its command line, `.env` files and repository.
pub fn secrets_for(request: &RunRequest, cwd: &Path, confinement: Option<&Confinement>) -> Secrets {
    let mut secrets = Secrets::of_environment();
    learn_env_files(&mut secrets, cwd, &request.command, &reach_of(confinement.map(Confinement::fence).as_ref()));
    for (name, value) in &request.env {
        secrets.learn_from_env(name, value);
    }
    secrets.learn_from_text(&request.command);
    confinement.iter().flat_map(|confinement| &confinement.secrets).for_each(|secret| secrets.add(secret));
    secrets
}
