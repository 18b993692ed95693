//! Evidence from files that exist already.

use super::read_ahead::ReadAhead;
use super::reports::Readers;
use super::scratch::ScratchFolder;
use super::{Gathered, inputs, secrets_for};
use crate::evidence::Evidence;
use crate::request::DigestInput;
use crate::{Confinement, DigestRequest, Error, Result, RunRequest};
use glassbox_logs::{Input, Member, Record};
use glassbox_model::{Level, Report, Status, kind};
use glassbox_plugins::{Plugins, Roots};
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

/// Fills `evidence`, whose run and folder are set. It fails only if no input could be read.
pub fn digest(
    plugins: &Plugins,
    request: &DigestRequest,
    confinement: Option<&Confinement>,
    evidence: Evidence,
) -> Result<Evidence> {
    let scratch = tempfile::tempdir_in(&evidence.folder).map_err(Error::io("make a scratch folder"))?;
    let roots = Roots {
        run: scratch.path().to_owned(),
        project: evidence.run.cwd.clone().into(),
        reach: evidence.reach.clone(),
    };
    let maps = evidence.source_maps();
    std::thread::spawn(glassbox_plugins::warm_token_counter);
    let mut gathered = Gathered {
        plugins,
        evidence,
        report: Report::default(),
        secrets: secrets_for(&RunRequest::default(), &roots.project, confinement),
    };
    let readers = Readers::new(plugins, &roots, &mut gathered.report.warnings);
    let masker = gathered.masker();
    let mut ahead = ReadAhead::new(&mut gathered.secrets);
    request.text.iter().for_each(|text| ahead.log(text.as_bytes()));
    for (path, upload) in request.inputs() {
        ahead.input(path, upload.is_none().then_some(&roots));
    }
    let mut failures = Vec::new();
    for input in request.inputs() {
        let mut visit = |member: Member<'_>| {
            if let Some(reader) = readers.choose(&member.name, &member.head, &mut gathered.report.warnings) {
                let report = readers.read(reader, member)?;
                gathered.secrets.learn_from_report(&report);
                gathered.report.append(report);
            } else if member.head.is_empty() {
                gathered.warn(format!("{} is empty", member.name));
            } else if member.is_text {
                gathered.add_log(&masker, file_input(member.name, member.reader), false);
            } else {
                gathered.warn(format!("{} is neither text nor a known report, and was skipped", member.name));
            }
            Ok(())
        };
        let is_report = |name: &str, head: &[u8]| readers.choose(name, head, &mut Vec::new()).is_some();
        let unpacked = match input {
            DigestInput::Upload(file) => glassbox_logs::unpack_stream(file.clone(), &file.name, &mut visit, &is_report),
            DigestInput::Path(path) => inputs::unpack(&roots, path, &mut visit, &is_report),
        };
        match unpacked {
            Ok(warnings) => gathered.report.warnings.extend(warnings),
            Err(error) => failures.push(error),
        }
    }
    if let Some(text) = request.text.clone() {
        gathered.add_log(&masker, file_input("text".to_owned(), Box::new(io::Cursor::new(text))), false);
    } else if failures.len() == request.inputs().count() && !failures.is_empty() {
        return Err(failures.swap_remove(0).into());
    }
    gathered.report.warnings.extend(failures.iter().map(ToString::to_string));
    let mut evidence = gathered.seal(&masker, &maps);
    evidence.run.status = if shows_failure(&evidence) { Status::Failed } else { Status::Ok };
    Ok(evidence)
}

/// With no command to give a verdict, the reports give it, or else the errors in the evidence.
fn shows_failure(evidence: &Evidence) -> bool {
    let (problems, others): (Vec<_>, Vec<_>) = evidence.events.iter().partition(|event| event.kind == kind::PROBLEM);
    let mut levels =
        others.iter().map(|event| event.level).chain(evidence.details.logs.iter().map(|log| log.info.worst_level));
    evidence.run.tests.failed > 0
        || problems.iter().any(|problem| problem.attrs.get("type") != Some("no-tests"))
        || (evidence.tests.is_empty() && levels.any(|level| level >= Level::ERROR))
}

/// Parses the logs at `path` without storing a run, and returns the warnings.
pub fn read_log(
    plugins: &Plugins,
    path: &Path,
    mut visit: impl FnMut(&Record<'_>) -> ControlFlow<()>,
) -> Result<Vec<String>> {
    let scratch = ScratchFolder::create()?;
    let stored = scratch.path().join("log");
    let mut secrets = secrets_for(&RunRequest::default(), &std::env::current_dir().unwrap_or_default(), None);
    ReadAhead::new(&mut secrets).input(path, None);
    let masker = secrets.masker();
    let mut warnings = Vec::new();
    let mut visit_member = |member: Member<'_>| {
        let info = glassbox_logs::ingest(plugins, &masker, file_input(member.name, member.reader), &stored)?;
        warnings.extend(info.warnings);
        glassbox_logs::StoredLog::open(&stored)?.for_each(&mut visit)
    };
    let skipped = glassbox_logs::unpack(path, &mut visit_member, &|_, _| false)?;
    warnings.extend(skipped);
    Ok(warnings)
}

fn file_input<'a>(name: String, reader: Box<dyn io::Read + Send + 'a>) -> Input<'a> {
    Input { name, stream: "file", reader, arrivals: Vec::new() }
}
