//! Reads what a command left: its output, its reports, its browsers' recording and its backend's logs.

use crate::adapters::{Adapters, Reported};
use crate::collector::Collector;
use crate::read_ahead::ReadAhead;
use crate::reports::{Readers, written_since};
use crate::sources::Followed;
use crate::time_limit::Exceeded;
use crate::trials::Replay;
use crate::{learn_env_files, verdict};
use glassbox_browser::{Recording, SourceMaps};
use glassbox_logs::Input;
use glassbox_model::value::stream;
use glassbox_model::{Event, Report, Test, TestCounts, Unlisted, key};
use glassbox_plugins::Roots;
use glassbox_sealed::{Screenshot, SealedRun};
use glassbox_sources::{Collected, Spool};
use std::sync::Arc;

pub struct Results {
    pub adapters: Arc<Adapters>,
    /// With a scratch folder that the command cannot write to, if it is confined.
    pub own_roots: Roots,
    pub exit_code: Option<i32>,
    pub left_running: bool,
    pub exceeded: Option<Exceeded>,
}

impl Results {
    /// Puts the tests and events into the collector, and returns the command's output.
    pub fn read_reports(
        &self,
        collector: &mut Collector,
        spools: [Spool; 2],
        recording: Option<Recording>,
    ) -> Vec<Followed> {
        let &Results { exit_code, left_running, exceeded, .. } = self;
        let mut output = Vec::new();
        for (stream, spool) in [stream::STDOUT, stream::STDERR].into_iter().zip(spools) {
            match spool.finish() {
                Ok(log) if log.bytes == 0 => {}
                Ok(log) => {
                    let collected = Collected { name: stream.to_owned(), log, ..Collected::default() };
                    output.push(Followed { stream, collected });
                }
                Err(error) => collector.warn(format!("{stream} was lost: {error}")),
            }
        }
        let Reported { hooked, printed } = self.adapters.parse(exit_code, left_running);
        let written = if hooked.tests.is_empty() { self.read_files(collector) } else { Report::default() };
        collector.report.append(hooked);
        collector.report.append(better_of(written, printed));
        if let Some(exceeded) = exceeded {
            let printed = output.iter().flat_map(|output| &output.collected.log.arrivals).map(|arrival| arrival.time);
            exceeded.clear_bystanders(&mut collector.report, collector.sealed.run.started, printed);
        } else if exit_code == Some(0) {
            verdict::mark_reruns(&mut collector.report.tests);
        }
        if let Some(recording) = recording {
            add_recording(collector, recording);
        }
        output
    }

    fn read_files(&self, collector: &mut Collector) -> Report {
        let paths = written_since(&self.own_roots, &self.adapters.collect, collector.sealed.run.started);
        if paths.is_empty() {
            return Report::default();
        }
        Readers::new(&collector.plugins, &self.own_roots, &mut collector.report.warnings).read_all(&paths)
    }

    /// Adds the starts of the runners in which a test failed.
    pub fn note_runners(&self, replay: &mut Replay, Collector { report, secrets, .. }: &mut Collector) {
        let failed = report.tests.iter().filter(|test| test.outcome.had_failure());
        let mut ids = Vec::from_iter(failed.filter_map(|test| test.attrs.get(key::START)));
        ids.dedup();
        for start in self.adapters.starts(&ids, &mut report.warnings) {
            replay.add(start, &self.adapters.variables, &self.adapters.roots.run);
        }
        replay.learn(secrets);
    }

    pub fn seal(self, mut collector: Collector, followed: Vec<Followed>, maps: &SourceMaps) -> SealedRun {
        let Results { own_roots, exit_code, exceeded, .. } = self;
        // Logs are read last, so that a password seen in a request is masked in them too.
        let masker = collector.masker();
        // The command may have written such a file.
        learn_env_files(&mut collector.secrets, &own_roots.project, &collector.sealed.run.command, &own_roots.reach);
        let mut ahead = ReadAhead::new(&mut collector.secrets);
        followed.iter().for_each(|source| ahead.log(source.collected.log.reader()));
        for Followed { stream, collected: Collected { name, log, before_run, events, warnings } } in followed {
            collector.report.events.extend(events);
            if stream == stream::CONTAINER && log.bytes == 0 && !warnings.is_empty() {
                let why = masker.mask(&warnings.join("; ")).into_owned();
                collector.sealed.details.unread_containers.push((name.clone(), why));
            }
            collector
                .report
                .warnings
                .extend(warnings.into_iter().chain(log.warnings.iter().map(|w| format!("{name}: {w}"))));
            collector.add_log(
                &masker,
                Input { name, stream, reader: log.reader(), arrivals: log.arrivals },
                before_run,
            );
        }
        let mut sealed = collector.seal(&masker, maps);
        sealed.details.reason = exceeded.map(|exceeded| exceeded.reason(&sealed.run, &sealed.tests));
        if exit_code == Some(0) {
            verdict::find_hidden_failure(&mut sealed);
        }
        sealed
    }
}

/// Report files say more than the printed output, unless they lack some of its failures: then they are of another runner.
fn better_of(mut written: Report, printed: Report) -> Report {
    let failed = |report: &Report| {
        let unlisted = Unlisted::of(&report.tests, &report.attrs, false);
        TestCounts::of(&report.tests).failed + unlisted.failed
    };
    let problems = written.events.iter().filter_map(Event::problem_type).count() as u64;
    if written.tests.is_empty() || failed(&written) + problems < failed(&printed) {
        // Those that both have are counted by the printed totals.
        let is_printed =
            |test: &Test| !test.outcome.had_failure() || printed.tests.iter().any(|own| same_title(own, test));
        let copies =
            written.tests.iter().enumerate().filter(|(_, test)| is_printed(test)).map(|(index, _)| (index, None));
        written.remove_tests(&copies.collect());
        written.append(printed);
    }
    written
}

fn same_title(printed: &Test, written: &Test) -> bool {
    written.name.contains(printed.name.rsplit(" › ").next().unwrap_or_default())
}

fn add_recording(collector: &mut Collector, recording: Recording) {
    collector.report.events.extend(recording.events);
    collector.report.warnings.extend(recording.warnings);
    for (number, screenshot) in recording.screenshots.into_iter().enumerate() {
        let test = screenshot
            .attempt
            .as_deref()
            .and_then(|key| collector.report.tests.iter().position(|test| test.attrs.get(key::ATTEMPT) == Some(key)));
        let file = format!("screenshot-{number}");
        match collector.sealed.files.write(&file, &screenshot.bytes) {
            Ok(()) => {
                let (media_type, test) = (screenshot.media_type.to_owned(), test.map(|index| index as u32));
                collector.sealed.details.screenshots.push(Screenshot { file, media_type, test });
            }
            Err(error) => collector.warn(format!("a screenshot was lost: {error}")),
        }
    }
}
