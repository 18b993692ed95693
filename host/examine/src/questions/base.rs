//! Whether a test fails on another revision too.

use super::{Answer, first_trial};
use crate::likeness::{Verdict, is_same_error, runs_of};
use crate::spectrum::TestFiles;
use crate::{Error, Lab, Result};
use glassbox_capture::{OtherRevision, Tried};
use glassbox_model::value::stream;
use glassbox_model::{Event, Test, cut, key};
use std::path::Path;

const SHORT_ID: usize = 8;

pub fn ask(lab: &Lab<'_>, subject: u32, name: Option<&str>) -> Result<Answer> {
    let name = name.unwrap_or_else(|| if lab.wait(lab.trials.has_edits()) { "HEAD" } else { "HEAD~1" });
    let Some(commit) = lab.wait(lab.trials.commit_named(name)) else {
        let (name, root) = (cut(name, 100), lab.trials.root.display());
        return Err(Error::Invalid(format!(
            "git knows no commit {name:?} in {root}; give a branch, a tag or a commit of that repository"
        )));
    };
    let there = format!("at {name} ({})", &commit[..SHORT_ID.min(commit.len())]);
    let mut revision = OtherRevision { commit, present_files: Vec::new() };
    let try_it = |revision: &OtherRevision| first_trial(lab, subject, |trial| trial.revision = Some(revision.clone()));
    let (mut verdict, mut tried) = try_it(&revision)?;
    let (mut notes, test_file) = (Vec::new(), lab.file_of(lab.test(subject)));
    if matches!(verdict, Verdict::NotRun(_)) && test_file.is_file() {
        revision.present_files.push(test_file.clone());
        (verdict, tried) = try_it(&revision)?;
        notes.push(format!(
            "the test did not run {there} as it is there, so today's {} was used",
            lab.relative(&test_file)
        ));
    }
    let is_alike = |again: &&Test| is_same_error(lab.test(subject), again);
    let sentence = match verdict {
        Verdict::NotRun(why) => {
            let why = why.map(|why| format!(": {why}")).unwrap_or_default();
            return Ok(Answer::open(format!("cannot tell, as the test does not run {there}{why}")));
        }
        Verdict::Passed => format!("passes {there}"),
        // Its lines may have moved.
        Verdict::FailedOtherwise(error) if !runs_of(lab, subject, &tried).iter().any(is_alike) => {
            format!("fails {there} too, but differently: {error}")
        }
        _ => format!("fails {there} too, in the same way"),
    };
    if let Some(doubt) = doubt(lab, subject, &tried) {
        return Ok(Answer::open(format!("cannot make sure that the code {there} is what ran: {doubt}")));
    }
    if !tried.seen.attrs.has(key::LOADED_FILE) {
        notes.push(
            "it ran in a copy of that revision, but glassbox cannot see which files this runner loads".to_owned(),
        );
    }
    Ok(Answer { notes, ..Answer::new(sentence) })
}

/// Why other code than that of the copy may have decided the test.
fn doubt(lab: &Lab<'_>, subject: u32, tried: &Tried) -> Option<String> {
    let loaded = Vec::from_iter(tried.seen.attrs.all(key::LOADED_FILE).map(Path::new));
    if let Some(file) = loaded.iter().find(|file| !file.starts_with(&tried.root)) {
        return Some(format!("{} was loaded from outside its copy", lab.relative(file)));
    }
    let is_sent = |event: &&Event| {
        event.as_request().is_some_and(|request| request.status().is_some()) && !event.attrs.has(key::IN_PROCESS)
    };
    let has_own_server = tried.sealed.backend_logs().any(|(_, log)| log.info.stream == stream::SERVER);
    if let Some(request) =
        tried.sealed.events.iter().filter(is_sent).find_map(Event::as_request).filter(|_| !has_own_server)
    {
        return Some(format!("{} was answered by a server that may run other code", cut(request.url(), 100)));
    }
    let test_files = TestFiles::of(lab, &[subject]);
    let is_tested_code = |file: &&Path| {
        file.strip_prefix(&tried.root).is_ok_and(|inside| !test_files.hold(&lab.trials.root.join(inside)))
    };
    let had_code = lab
        .first
        .seal
        .examination
        .suspects
        .iter()
        .any(|suspect| !test_files.hold(&Path::new(&lab.first.run.cwd).join(&suspect.file)));
    (had_code && !loaded.is_empty() && !loaded.iter().any(is_tested_code))
        .then(|| "only its tests were loaded from there".to_owned())
}
