//! Puts a run's evidence together, from a command and from files alike, and masks it.

use crate::correlate::tie_events;
use crate::seal::{self, StackSamples};
use crate::{Capture, attempts};
use glassbox_browser::SourceMaps;
use glassbox_logs::{Input, PluginParsers};
use glassbox_model::{Event, Level, Masker, Report, Secrets, Status, TestCounts, Unlisted, key, kind};
use glassbox_plugins::Plugins;
use glassbox_sealed::log::Writer;
use glassbox_sealed::{Log, SealedRun, note_frame};
use glassbox_sources::Reach;
use std::collections::HashSet;

const MOST_WARNINGS: usize = 100;

pub struct Collector {
    pub plugins: Plugins,
    /// With its logs and screenshots so far.
    pub sealed: SealedRun,
    /// Not masked yet.
    pub report: Report,
    pub secrets: Secrets,
    reach: Reach,
    own_secrets: Vec<String>,
    revision: crate::revision::Pending,
    /// By log.
    samples: Vec<StackSamples>,
}

impl Collector {
    pub fn new(capture: Capture, warnings: Vec<String>) -> Collector {
        let Capture { plugins, sealed, reach, secrets, own_secrets, revision, .. } = capture;
        let report = Report { warnings, ..Report::default() };
        Collector { plugins, sealed, report, secrets, reach, own_secrets, revision, samples: Vec::new() }
    }

    pub fn warn(&mut self, warning: impl ToString) {
        self.report.warnings.push(warning.to_string());
    }

    /// Whether the log was read.
    pub fn add_log(&mut self, masker: &Masker, input: Input, is_before_run: bool) -> bool {
        let (file, name) = (format!("log-{}", self.sealed.details.logs.len()), input.name.clone());
        let mut samples = StackSamples::after(&self.samples);
        let ingested = Writer::create(&*self.sealed.files, &file).and_then(|writer| {
            glassbox_logs::ingest(&self.plugins, masker, input, writer, |record| samples.note(&self.sealed, record))
        });
        match ingested {
            Ok(mut info) => {
                self.report.warnings.append(&mut info.warnings);
                masker.mask_in_place(&mut info.name);
                self.sealed.details.logs.push(Log { file, info, is_before_run });
                self.samples.push(samples);
                true
            }
            Err(error) => {
                self.warn(format!("the log of {name} was lost: {error}"));
                false
            }
        }
    }

    /// Knows the secrets of the environment and of the report so far.
    pub fn masker(&mut self) -> Masker {
        self.secrets.learn_from_report(&self.report);
        self.secrets.masker()
    }

    /// Resolves the report's frames, masks it, fixes the order of its events, and ties the evidence together.
    pub fn seal(mut self, masker: &Masker, maps: &SourceMaps) -> SealedRun {
        attempts::join(&mut self.report);
        for test in self.report.tests.iter_mut().filter(|test| test.outcome.had_failure()) {
            test.stack = maps.resolve_text(&test.stack).text;
        }
        for event in &mut self.report.events {
            resolve_frames(event, maps);
        }
        let is_missing = |folder: &std::path::Path| !self.reach.locate(folder).is_ok_and(|folder| folder.is_dir());
        if let Some(folder) = self.sealed.details.source_maps.as_deref().filter(|folder| is_missing(folder)) {
            self.warn(format!(
                "the source map folder {} does not exist; give the build's output folder",
                folder.display()
            ));
        }
        masker.mask_report(&mut self.report);
        let Report { tests, mut events, mut warnings, attrs } = self.report;
        events.sort_by_key(|event| event.time);
        tie_events(&tests, &mut events);
        let mut seen = HashSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        warnings.truncate(MOST_WARNINGS);

        let mut sealed = SealedRun { tests, events, ..self.sealed };
        sealed.run.tests = TestCounts::of(&sealed.tests);
        let was_stopped = matches!(sealed.run.status, Status::Timeout | Status::Killed);
        sealed.run.unlisted = Unlisted::of(&sealed.tests, &attrs, was_stopped);
        sealed.run.unlisted.has_uncounted_rest |= sealed.events.iter().any(Event::is_gap_in_report);
        sealed.details.warnings = warnings;
        let tree = futures::executor::block_on(self.revision);
        sealed.details.revision = tree.revision.clone();
        sealed.details.sources_hash = tree.hash.clone().filter(|_| tree.revision.is_none());

        self.own_secrets.iter().for_each(|secret| self.secrets.add(secret));
        let masker = if self.own_secrets.is_empty() { masker.clone() } else { self.secrets.masker() };
        for wish in &mut sealed.details.plugin_choice {
            wish.settings.retain(|_, value| masker.mask(&value.to_string()) == value.to_string());
        }
        if let Err(error) =
            seal::seal(&mut sealed, &self.samples, &PluginParsers { plugins: self.plugins, masker }, &self.reach)
        {
            sealed.details.warnings.push(error.to_string());
        }
        sealed
    }
}

fn resolve_frames(event: &mut Event, maps: &SourceMaps) {
    if ![kind::CONSOLE, kind::PAGE_ERROR, kind::PROBLEM].contains(&event.kind.as_str()) {
        return;
    }
    // A position in the message is what the message is about; the stack only says who logged it.
    let in_text = maps.resolve_text(&event.text);
    let in_stack = event.attrs.get(key::STACK).map(|stack| maps.resolve_text(stack));
    let frames = in_text
        .frames
        .iter()
        .chain(in_stack.iter().filter(|_| event.level >= Level::ERROR).flat_map(|resolved| &resolved.frames));
    note_frame(&mut event.attrs, frames);
    if event.text.contains('\n') {
        event.text = in_text.text;
    }
    if let Some(resolved) = in_stack {
        event.attrs.set(key::STACK, resolved.text);
    }
}
