//! Reads what a command left: its output, its reports, its browsers' recording and its backend's logs.

use super::adapters::Adapters;
use super::read_ahead::ReadAhead;
use super::reports::{Readers, written_since};
use super::time_limit::Exceeded;
use super::{Gathered, learn_env_files, verdict};
use crate::evidence::{Evidence, Screenshot};
use glassbox_browser::{Recording, SourceMaps};
use glassbox_logs::Input;
use glassbox_plugins::Roots;
use glassbox_sources::{Collected, Spool};

pub struct Aftermath {
    pub adapters: Adapters,
    /// With a scratch folder that the command cannot write to, if it is confined.
    pub own_roots: Roots,
    pub exit_code: Option<i32>,
    pub exceeded: Option<Exceeded>,
    pub spools: [Spool; 2],
    pub collected: Vec<(&'static str, Collected)>,
    pub recording: Option<Recording>,
}

impl Aftermath {
    pub(super) fn gather(self, mut gathered: Gathered<'_>, maps: &SourceMaps) -> Evidence {
        let Aftermath { adapters, own_roots, exit_code, exceeded, spools, mut collected, recording } = self;
        for (stream, spool) in ["stdout", "stderr"].into_iter().zip(spools) {
            match spool.finish() {
                Ok(log) if log.bytes == 0 => {}
                Ok(log) => {
                    let name = stream.to_owned();
                    collected
                        .push((stream, Collected { name, log, before_run: false, events: vec![], warnings: vec![] }));
                }
                Err(error) => gathered.warn(format!("{stream} was lost: {error}")),
            }
        }
        gathered.report.append(adapters.parse(exit_code));
        if gathered.report.tests.is_empty() {
            let paths = written_since(&own_roots, &adapters.collect, gathered.evidence.run.started);
            if !paths.is_empty() {
                let readers = Readers::new(gathered.plugins, &own_roots, &mut gathered.report.warnings);
                gathered.report.append(readers.read_all(&paths));
            }
        }
        if let Some(exceeded) = exceeded {
            let output = collected.iter().filter(|(stream, _)| stream.starts_with("std"));
            let printed = output.flat_map(|(_, output)| &output.log.arrivals).map(|arrival| arrival.time);
            exceeded.clear_bystanders(&mut gathered.report, gathered.evidence.run.started, printed);
        } else if exit_code == Some(0) {
            verdict::mark_reruns(&mut gathered.report.tests);
        }
        if let Some(recording) = recording {
            add_recording(&mut gathered, recording);
        }

        // Logs are read last, so that a password seen in a request is masked in them too.
        let masker = gathered.masker();
        // The command may have written such a file.
        learn_env_files(&mut gathered.secrets, &own_roots.project, &gathered.evidence.run.command, &own_roots.reach);
        let mut ahead = ReadAhead::new(&mut gathered.secrets);
        collected.iter().for_each(|(_, source)| ahead.log(source.log.reader()));
        for (stream, Collected { name, log, before_run, events, warnings }) in collected {
            gathered.report.events.extend(events);
            if stream == "container" && log.bytes == 0 && !warnings.is_empty() {
                let why = masker.mask(&warnings.join("; ")).into_owned();
                gathered.evidence.details.unread_containers.push((name.clone(), why));
            }
            gathered
                .report
                .warnings
                .extend(warnings.into_iter().chain(log.warnings.iter().map(|w| format!("{name}: {w}"))));
            gathered.add_log(&masker, Input { name, stream, reader: log.reader(), arrivals: log.arrivals }, before_run);
        }
        let mut evidence = gathered.seal(&masker, maps);
        evidence.details.reason = exceeded.map(|exceeded| exceeded.reason(&evidence.run));
        if exit_code == Some(0) {
            verdict::find_hidden_failure(&mut evidence);
        }
        evidence
    }
}

fn add_recording(gathered: &mut Gathered<'_>, recording: Recording) {
    gathered.report.events.extend(recording.events);
    gathered.report.warnings.extend(recording.warnings);
    for (number, screenshot) in recording.screenshots.into_iter().enumerate() {
        let test = screenshot
            .attempt
            .as_deref()
            .and_then(|key| gathered.report.tests.iter().position(|test| test.attrs.get("attempt") == Some(key)));
        let file = format!("screenshot-{number}");
        match std::fs::write(gathered.evidence.folder.join(&file), screenshot.bytes) {
            Ok(()) => {
                let (media_type, test) = (screenshot.media_type.to_owned(), test.map(|index| index as u32));
                gathered.evidence.details.screenshots.push(Screenshot { file, media_type, test });
            }
            Err(error) => gathered.warn(format!("a screenshot was lost: {error}")),
        }
    }
}
