//! Reads what a command left: its output, its reports, its browsers' recording and its backend's logs.

use crate::adapters::Adapters;
use crate::collector::Collector;
use crate::read_ahead::ReadAhead;
use crate::reports::{Readers, written_since};
use crate::sources::Followed;
use crate::time_limit::Exceeded;
use crate::{learn_env_files, verdict};
use glassbox_browser::{Recording, SourceMaps};
use glassbox_logs::Input;
use glassbox_model::key;
use glassbox_model::value::stream;
use glassbox_plugins::Roots;
use glassbox_sealed::{Screenshot, SealedRun};
use glassbox_sources::{Collected, Spool};

pub struct Results {
    pub adapters: Adapters,
    /// With a scratch folder that the command cannot write to, if it is confined.
    pub own_roots: Roots,
    pub exit_code: Option<i32>,
    pub exceeded: Option<Exceeded>,
    pub spools: [Spool; 2],
    pub followed: Vec<Followed>,
    pub recording: Option<Recording>,
}

impl Results {
    pub fn gather(self, mut collector: Collector, maps: &SourceMaps) -> SealedRun {
        let Results { adapters, own_roots, exit_code, exceeded, spools, mut followed, recording } = self;
        for (stream, spool) in [stream::STDOUT, stream::STDERR].into_iter().zip(spools) {
            match spool.finish() {
                Ok(log) if log.bytes == 0 => {}
                Ok(log) => {
                    let collected = Collected { name: stream.to_owned(), log, ..Collected::default() };
                    followed.push(Followed { stream, collected });
                }
                Err(error) => collector.warn(format!("{stream} was lost: {error}")),
            }
        }
        collector.report.append(adapters.parse(exit_code));
        if collector.report.tests.is_empty() {
            let paths = written_since(&own_roots, &adapters.collect, collector.sealed.run.started);
            if !paths.is_empty() {
                let readers = Readers::new(&collector.plugins, &own_roots, &mut collector.report.warnings);
                collector.report.append(readers.read_all(&paths));
            }
        }
        if let Some(exceeded) = exceeded {
            let output = followed.iter().filter(|source| [stream::STDOUT, stream::STDERR].contains(&source.stream));
            let printed = output.flat_map(|output| &output.collected.log.arrivals).map(|arrival| arrival.time);
            exceeded.clear_bystanders(&mut collector.report, collector.sealed.run.started, printed);
        } else if exit_code == Some(0) {
            verdict::mark_reruns(&mut collector.report.tests);
        }
        if let Some(recording) = recording {
            add_recording(&mut collector, recording);
        }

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
        sealed.details.reason = exceeded.map(|exceeded| exceeded.reason(&sealed.run));
        if exit_code == Some(0) {
            verdict::find_hidden_failure(&mut sealed);
        }
        sealed
    }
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
