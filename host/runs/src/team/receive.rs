//! Takes in a run that was pushed.
//!
//! Invariant (only data): nothing in such a run makes the service read a file, load a plugin or start a command.

use super::Extra;
use crate::context::Context;
use crate::{Error, Result, Runs};
use glassbox_inspect::Analysis;
use glassbox_model::{Caller, MARK, MILLISECOND, Run, SECOND, Status, now};
use glassbox_sealed::log::Writer;
use glassbox_sealed::{Details, Revision, SealedRun, bundle};
use glassbox_store::team::Facts;
use glassbox_store::{Claim, Folder, Origin, RunFilter, Store};
use glassbox_team::CommitFacts;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

const DAY: u64 = 24 * 3600 * SECOND;
const LONGEST_REPO: usize = 200;
const LONGEST_BRANCH: usize = 500;
/// Lists read these parts of every run that they show.
const MAX_DETAILS_MIB: usize = 8;
const MAX_LOG_TEXT_GIB: u64 = 8;
/// A shorter one may be an ordinary word.
const SHORTEST_SECRET: usize = 12;
const USUAL_MAIN_BRANCHES: [&str; 3] = ["main", "master", "trunk"];
/// Of its branch, for the fixes that a run confirms.
const FAILED_RUNS_COMPARED: u32 = 100;
/// Longer than a lease lasts.
const TIME_FOR_ANOTHER_PUSH: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(100);

#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RunReceived")]
pub struct Received {
    pub id: String,
    /// False if the service had it already.
    pub is_new: bool,
}

impl Runs {
    /// Stores the run in a bundle under its id. It blocks.
    pub fn receive(&self, caller: &Caller, id: &str, input: impl Read) -> Result<Received> {
        let (context, store) = (&self.0, self.0.store()?);
        let unwritable = glassbox_capture::Error::io("unpack the run");
        let scratch = crate::ScratchFolder::create()?;
        let (mut sealed, extra) = match bundle::read(input, &[], Arc::new(Folder(scratch.path().to_owned()))) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => return Err(unfit(&error)),
            read => read.map_err(unwritable)?,
        };
        let Extra { mut analysis, commit } = extra;
        check(id, &sealed, &analysis).map_err(|problem| unfit(&problem))?;
        caller.check_repo(&sealed.details.repo)?;
        disarm(&mut sealed.details, caller);
        context.mask_own_secrets(&mut sealed, &mut analysis, scratch.path())?;

        let Some(claim) = claim(store, &sealed.run, &sealed.details.repo)? else {
            return Ok(Received { id: id.to_owned(), is_new: false });
        };
        let kept = context.keep_pushed(&mut sealed, &analysis, &commit, scratch.path(), &claim);
        kept.inspect_err(|_| drop(store.abandon(id, Some(&claim))))?;
        // The run is stored, so a failure here costs only a confirmation.
        let _ = context.confirm_on_its_branch(&sealed);
        Ok(Received { id: id.to_owned(), is_new: true })
    }

    /// Makes room after a run has been received. It blocks.
    pub fn evict_after(&self, id: &str) -> Result<()> {
        Ok(self.0.store()?.evict(id, self.0.settings.runs_kept)?)
    }
}

impl Context {
    fn keep_pushed(
        &self,
        sealed: &mut SealedRun,
        analysis: &Analysis,
        commit: &CommitFacts,
        unpacked: &Path,
        claim: &Claim,
    ) -> Result<()> {
        for file in std::fs::read_dir(unpacked).map_err(Error::Unreadable)? {
            let copied = file.and_then(|file| std::fs::copy(file.path(), claim.folder().join(file.file_name())));
            copied.map_err(|source| glassbox_store::Error::Files { path: claim.folder().to_owned(), source })?;
        }
        sealed.files = claim.files();
        let summary = analysis.diagnosis.as_ref().map(|diagnosis| diagnosis.to_json()).unwrap_or_default();
        Ok(self.keep(sealed, analysis, &summary, Some(self.facts(sealed, analysis, commit)?))?)
    }

    fn facts(
        &self,
        SealedRun { run, details, .. }: &SealedRun,
        analysis: &Analysis,
        commit: &CommitFacts,
    ) -> Result<Facts> {
        let (config, job) = (self.home.config()?, details.ci.as_ref());
        let configured = config.repo(&details.repo).ok().and_then(|repo| repo.branch.as_deref());
        let named = configured.or(job.and_then(|job| job.main_branch.as_deref())).or(commit.main_branch.as_deref());
        let is_main = |branch: &&str| named.map_or(USUAL_MAIN_BRANCHES.contains(branch), |main| main == *branch);
        let has_edits = |revision: &&Revision| revision.is_dirty && !revision.has_only_leftovers;
        // A CI job's edits, such as generated code, follow from its commit. Still, only equal code is compared.
        let is_as_committed = |revision: &&Revision| job.is_some() || !has_edits(revision);
        let edits = details.revision.as_ref().filter(has_edits).map(|it| it.work_tree.as_ref().unwrap_or(&run.id));
        let causes = analysis.causes.iter().filter(|_| run.status.is_failure());
        let started = (run.started / MILLISECOND) as i64;
        let place =
            job.map_or(run.workspace().to_owned(), |job| format!("{:?}", (&job.name, &job.leg, &run.sandbox_id)));
        // Between two runs on a laptop, anything may have changed.
        let attempt = job.map_or("", |job| if job.attempt.is_empty() { &run.id } else { &job.attempt });
        let is_published = details.branch_of_job().is_some() || !commit.is_unpublished;
        Ok(Facts {
            suite: format!("{place}\n{}\n{edits:?}", run.command),
            commit: details.revision.as_ref().filter(is_as_committed).and_then(|revision| revision.commit.clone()),
            // A commit from the future would stay the newest.
            committed: commit.committed_at.unwrap_or(started).min(started),
            attempt: attempt.to_owned(),
            main: details
                .branch()
                .filter(is_main)
                .filter(|_| is_published && job.is_none_or(|job| !job.is_for_review))
                .map(String::from),
            is_ci: job.is_some(),
            causes: causes.map(|cause| (cause.id(), serde_json::json!(cause).to_string())).collect(),
        })
    }

    /// A test that passes on another branch says nothing of a fix.
    fn confirm_on_its_branch(&self, SealedRun { run, tests, details, .. }: &SealedRun) -> Result<()> {
        let Some(branch) = details.branch() else { return Ok(()) };
        let repos = Some(std::slice::from_ref(&details.repo));
        let filter = RunFilter { repos, branch: Some(branch), has_failed: true, ..RunFilter::default() };
        let failed = self.store()?.matching(&filter, FAILED_RUNS_COMPARED)?;
        if !failed.is_empty() {
            self.knowledge
                .confirm_those(&details.repo, run, tests, |cause| failed.iter().any(|it| it.id == cause.run_id))?;
        }
        Ok(())
    }

    /// Reads every log to its end, too. The sender has masked all else, but does not know the service's secrets.
    fn mask_own_secrets(&self, sealed: &mut SealedRun, analysis: &mut Analysis, folder: &Path) -> Result<()> {
        let mut secrets = self.own_secrets();
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        let mut room = MAX_LOG_TEXT_GIB << 30;
        for log in &sealed.details.logs {
            let (stored, mut holds_one) = (sealed.open(log).map_err(|error| unfit(&error))?, false);
            let read = stored.for_each(|record| {
                holds_one |= secrets.iter().any(|secret| record.text.contains(secret));
                room = room.saturating_sub(record.text.len() as u64 + 1);
                if room == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            read.map_err(|error| unfit(&error))?;
            if room == 0 {
                return Err(unfit(&format!("its logs may hold at most {MAX_LOG_TEXT_GIB} GiB of text")));
            } else if holds_one {
                let blot =
                    |text: &mut String| secrets.iter().for_each(|it| *text = text.replace(it, &"*".repeat(it.len())));
                let copied = Writer::create(&*sealed.files, "masked").and_then(|copy| stored.copy_to(copy, blot));
                copied
                    .and_then(|()| std::fs::rename(folder.join("masked"), folder.join(&log.file)))
                    .map_err(Error::Unreadable)?;
            }
        }
        let SealedRun { run, tests, events, details, seal, .. } = sealed;
        mask(run, &secrets)?;
        mask(tests, &secrets)?;
        mask(events, &secrets)?;
        mask(details, &secrets)?;
        mask(seal, &secrets)?;
        mask(analysis, &secrets)
    }
}

/// None if the run is stored already. It waits for another push of it, which may be a dead replica's.
fn claim(store: &Store, run: &Run, repo: &str) -> Result<Option<Claim>> {
    let began = Instant::now();
    loop {
        match store.repo_of(&run.id)? {
            Some((other, _)) if !other.eq_ignore_ascii_case(repo) => {
                return Err(unfit(&"another repository's run has its id"));
            }
            Some((_, true)) => return Ok(None),
            Some((_, false)) => store.abandon(&run.id, None)?,
            None => {}
        }
        match store.begin(run, repo, Origin::Pushed) {
            Err(glassbox_store::Error::Exists(_)) if began.elapsed() < TIME_FOR_ANOTHER_PUSH => {
                std::thread::sleep(POLL)
            }
            claim => return Ok(Some(claim?)),
        }
    }
}

fn mask<T: Serialize + DeserializeOwned>(part: &mut T, secrets: &[String]) -> Result<()> {
    let json = serde_json::to_string(part).map_err(|error| unfit(&error))?;
    let escaped = secrets.iter().map(|secret| serde_json::json!(secret).to_string());
    let held =
        Vec::from_iter(escaped.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).filter(|it| json.contains(it)));
    if !held.is_empty() {
        let masked = held.iter().fold(json, |json, secret| json.replace(secret, MARK));
        *part = serde_json::from_str(&masked).map_err(|_| unfit(&"it holds a secret of the service's"))?;
    }
    Ok(())
}

fn disarm(details: &mut Details, caller: &Caller) {
    (details.fence, details.base_dir, details.has_snapshot, details.is_sealed) = (None, None, false, true);
    details.plugin_choice.retain(|wish| wish.is_left_out);
    details.plugin_choice.iter_mut().for_each(|wish| wish.file = None);
    details.pushed_by = Some(caller.name.clone());
}

fn check(id: &str, sealed: &SealedRun, analysis: &Analysis) -> std::result::Result<(), String> {
    let SealedRun { run, details, .. } = sealed;
    let Run { status, started, duration_ms, .. } = *run;
    let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    let is_name = |name: &str, longest| (1..=longest).contains(&name.len()) && !name.contains(char::is_control);
    let is_hash = |commit: &str| commit.len() <= 64 && commit.bytes().all(|digit| b"0123456789abcdef".contains(&digit));
    let diagnosis = analysis.diagnosis.as_ref().filter(|it| it.run_id == run.id && it.status == status);

    require(uuid::Uuid::try_parse(id).is_ok_and(|uuid| uuid.to_string() == id), "its id is no UUID")?;
    require(run.id == id, "it has another id than its address")?;
    require(status != Status::Running, "it has not finished")?;
    require(diagnosis.is_some(), "it lacks its diagnosis")?;
    require(started <= now() + DAY, "it began in the future; set its machine's clock")?;
    require(duration_ms <= 30 * DAY / MILLISECOND, "it may have taken at most 30 days")?;
    require(
        is_name(&details.repo, LONGEST_REPO) && details.repo == details.repo.trim(),
        "its repository needs a name of at most 200 bytes; set GLASSBOX_REPO",
    )?;
    require(
        details.branch().is_none_or(|name| is_name(name, LONGEST_BRANCH)),
        "its branch has no name of at most 500 bytes",
    )?;
    require(details.commit().is_none_or(is_hash), "its commit is no hash")?;
    sealed.check()?;
    require(analysis.causes.len() <= glassbox_diagnose::CAUSES_RECALLED, "it has more fingerprints than a run can")?;
    let size = serde_json::to_vec(&(run, details, analysis)).map_or(usize::MAX, |json| json.len());
    require(
        size <= MAX_DETAILS_MIB << 20,
        &format!("its command, details and diagnosis may take at most {MAX_DETAILS_MIB} MiB"),
    )
}

fn unfit(problem: &dyn std::fmt::Display) -> Error {
    Error::Invalid(format!("the run was not stored: {problem}"))
}
