//! Evidence from files that exist already.

use super::read_ahead::ReadAhead;
use super::reports::Readers;
use super::scratch::ScratchFolder;
use super::{Gathered, inputs, secrets_for, verdict};
use crate::evidence::Evidence;
use crate::request::DigestInput;
use crate::{Confinement, DigestRequest, Error, Result, RunRequest};
use glassbox_logs::{Input, JsonArray, Member, Record};
use glassbox_model::{Masker, Report};
use glassbox_plugins::{Plugins, Roots};
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

const BASE_DIRECTORY: &str = "belongs to a base directory, whose runs are summarised already; unpack it if need be, \
                              and run `glassbox query --base-dir FOLDER latest summary`";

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
    let sources = || request.inputs().chain(request.text.as_deref().map(DigestInput::Text));
    sources().for_each(|source| ahead.input(&source, Some(&roots)));
    let (mut failures, mut outcomes) = (Vec::new(), Vec::new());
    for source in sources() {
        let mut input = verdict::Input::new(&gathered.evidence);
        let mut visit = |member: Member<'_>| {
            if is_own_database(&member.name, &member.head) {
                input.losses.push(format!("{} {BASE_DIRECTORY}", member.name));
            } else if let Some(reader) = readers.choose(&member.name, &member.head, &mut gathered.report.warnings) {
                let name = member.name.clone();
                let report = readers.read(reader, member)?;
                gathered.secrets.learn_from_report(&report);
                input.add_report(&name, &report);
                gathered.report.append(report);
            } else if member.head.is_empty() {
                input.skipped.push(format!("{} is empty", member.name));
            } else if member.is_text {
                add_text(&mut gathered, &masker, member, &mut input);
            } else {
                input.skipped.push(format!("{} is neither text nor a known report, and was skipped", member.name));
            }
            Ok(())
        };
        let is_report = |name: &str, head: &[u8]| {
            is_own_database(name, head) || readers.choose(name, head, &mut Vec::new()).is_some()
        };
        match inputs::unpack_input(Some(&roots), &source, &mut visit, &is_report) {
            Ok(skipped) => {
                input.losses.extend(skipped.losses);
                input.skipped.extend(skipped.others);
            }
            Err(error) => {
                input.losses.push(error.to_string());
                failures.push(error);
            }
        }
        outcomes.push(input);
    }
    if failures.len() == outcomes.len() && !failures.is_empty() {
        return Err(failures.swap_remove(0).into());
    }
    gathered
        .report
        .warnings
        .extend(outcomes.iter().flat_map(|input| input.losses.iter().chain(&input.skipped)).cloned());
    let mut evidence = gathered.seal(&masker, &maps);
    let (status, reason) = verdict::of_digest(&evidence, &outcomes);
    let reason = reason.map(|reason| masker.mask(&reason).into_owned());
    evidence.details.warnings.retain(|warning| !reason.as_ref().is_some_and(|reason| reason.contains(warning)));
    (evidence.run.status, evidence.details.reason) = (status, reason);
    Ok(evidence)
}

fn add_text(gathered: &mut Gathered<'_>, masker: &Masker, member: Member<'_>, input: &mut verdict::Input) {
    let mut records = JsonArray::new(&member.head, member.reader);
    if !gathered.add_log(masker, file_input(member.name.clone(), Box::new(&mut records)), false) {
        input.losses.push(format!("{} could not be read", member.name));
    } else if records.is_cut_off() {
        input.losses.push(format!("{} is cut off before the end of its array", member.name));
    }
    input.logs.end = gathered.evidence.details.logs.len();
}

fn is_own_database(name: &str, head: &[u8]) -> bool {
    name.ends_with("glassbox.sqlite") && head.starts_with(b"SQLite format 3")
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
    ReadAhead::new(&mut secrets).input(&DigestInput::Path(path), None);
    let masker = secrets.masker();
    let mut warnings = Vec::new();
    let mut visit_member = |member: Member<'_>| {
        let records = Box::new(JsonArray::new(&member.head, member.reader));
        let info = glassbox_logs::ingest(plugins, &masker, file_input(member.name, records), &stored)?;
        warnings.extend(info.warnings);
        glassbox_logs::StoredLog::open(&stored)?.for_each(&mut visit)
    };
    let skipped = glassbox_logs::unpack(path, &mut visit_member, &|_, _| false)?;
    warnings.extend(skipped.into_warnings());
    Ok(warnings)
}

fn file_input<'a>(name: String, reader: Box<dyn io::Read + Send + 'a>) -> Input<'a> {
    Input { name, stream: "file", reader, arrivals: Vec::new() }
}
