//! Sends a stored run to the team's service.

use super::Extra;
use crate::context::Context;
use crate::{Delivery, Error, Finished, Result, Runs};
use glassbox_model::Status;
use glassbox_sealed::bundle;
use glassbox_team::{CommitFacts, Kind, Parcel, Patience, Team, Visit};

pub struct Pushed {
    /// Where the run's page is, or will be.
    pub page: String,
    /// Whether the service took it only now. If that failed, the run waits in the outbox, unless it was refused.
    pub is_new: glassbox_team::Result<bool>,
    /// What else waited in the outbox.
    pub others: Vec<Delivery>,
}

impl Runs {
    /// Fails unless `GLASSBOX_SERVER` is set.
    pub fn required_team(&self) -> Result<&Team> {
        let unset = "no service is named; set GLASSBOX_SERVER to its address, and GLASSBOX_TOKEN to your token";
        self.team().ok_or_else(|| Error::Invalid(unset.to_owned()))
    }

    /// It blocks.
    pub fn push(&self, run_id: &str) -> Result<Pushed> {
        let team = self.required_team()?;
        self.0.push(team, run_id, &team.visit(Patience::Long))
    }

    /// Waits for the service no longer than the run has left of its time for that. It blocks.
    pub fn push_finished(&self, Finished { run, time_for_team, .. }: &Finished) -> Result<Pushed> {
        let team = self.required_team()?;
        self.0.push(team, &run.id, &team.visit(Patience::Brief).after(time_for_team.clone()))
    }
}

impl Context {
    fn push(&self, team: &Team, run_id: &str, visit: &Visit<'_>) -> Result<Pushed> {
        let parcel = self.pack(team, run_id)?;
        let is_new = visit.send(&parcel).map(|answer| answer["isNew"] == true);
        Ok(Pushed { page: team.page(&format!("#/runs/{}", parcel.id)), is_new, others: visit.flush(Some(&parcel)) })
    }

    fn pack(&self, team: &Team, run_id: &str) -> Result<Parcel> {
        let run = self.find(run_id)?;
        if run.status == Status::Running || self.store()?.summary(&run.id)?.is_none() {
            return Err(Error::Invalid(format!("the run {} has not finished, so it has nothing to push", run.id)));
        }
        let (mut sealed, mut analysis) = self.load(run)?;
        // Version 0.1.0 stored the reply alone.
        if analysis.diagnosis.is_none() {
            let again = self.diagnose(&sealed, &self.plugins_of(&sealed)?, &sealed.details.options)?;
            (analysis.diagnosis, analysis.causes) = (Some(again.diagnosis), again.fingerprints);
        }
        let details = &mut sealed.details;
        details.ci = details.ci.take().or_else(glassbox_team::ci_job);
        details.repo = self.settings.repo.clone().unwrap_or(std::mem::take(&mut details.repo));
        let commit =
            details.commit().map(|commit| CommitFacts::read(sealed.run.cwd.as_ref(), commit, details.branch()));
        let extra = Extra { analysis, commit: commit.unwrap_or_default() };
        Ok(team.pack(Kind::Run, &sealed.run.id, |file| bundle::write(&sealed, &extra, &[], file))?)
    }
}
