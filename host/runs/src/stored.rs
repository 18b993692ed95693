//! Brings a run back from the store.

use crate::context::Context;
use crate::project::Project;
use crate::{Diagnosis, Query, QueryType, Reply, Result, SummaryOptions};
use glassbox_inspect::{Analysis, EarlierResults, History, query};
use glassbox_model::Run;
use glassbox_plugins::Plugins;
use glassbox_sealed::{Details, Seal, SealedRun};
use glassbox_store::services::UNREACHABLE;
use glassbox_store::{LazyStore, StoredRun};
use serde::{Deserialize, Serialize};
use std::io;

const LOST: &str = "glassbox was killed during this run or could not store it, so its evidence is lost; run it again";
/// On each side of a run.
const RUNS_LISTED: u32 = 1_000;

/// The JSON that the store keeps beside a run's tests and events.
#[derive(Default, Serialize, Deserialize)]
pub struct Stored<D = Details, A = Analysis> {
    #[serde(flatten)]
    pub details: D,
    #[serde(flatten)]
    pub analysis: A,
}

impl Context {
    /// A seal that cannot be had is a warning, as the rest of the evidence is still of use.
    pub fn load(&self, run: Run) -> Result<(SealedRun, Analysis)> {
        let StoredRun { run, tests, events, details: stored, files } = self.store()?.load(run)?;
        let Some(Stored { details, analysis }) = stored else {
            let details = Details { warnings: vec![LOST.to_owned()], ..Details::default() };
            return Ok((SealedRun { details, files, ..SealedRun::empty(run) }, Analysis::default()));
        };
        let mut sealed = SealedRun { run, tests, events, details, seal: Seal::default(), files };
        let read = match sealed.details.is_sealed {
            true => Seal::read(&*sealed.files).map(|seal| sealed.seal = seal),
            false => self.seal_late(&mut sealed).map_err(io::Error::other),
        };
        match read {
            Err(error) if error.kind() == UNREACHABLE => return Err(crate::Error::Unreadable(error)),
            read => sealed.details.warnings.extend(read.err().map(|error| error.to_string())),
        }
        Ok((sealed, analysis))
    }

    /// Migrates a run of version 0.1.0, in memory: what it did not store comes from its project as that is now.
    fn seal_late(&self, sealed: &mut SealedRun) -> Result<()> {
        let project = Project::within(sealed.run.cwd.as_ref(), sealed.details.fence.as_ref());
        sealed.details.plugin_choice = project.unwrap_or_default().wishes;
        sealed.seal.baseline = self.store()?.baseline(&sealed.run)?;
        let plugins = self.plugins_of(sealed)?;
        glassbox_capture::seal_stored_run(sealed, plugins, self.secrets()).map_err(crate::Error::Unreadable)
    }

    /// Those that it was made with, unless this process's flags say otherwise.
    pub fn plugins_of(&self, sealed: &SealedRun) -> Result<Plugins> {
        Ok(self.catalog.choose_again(&self.choice, &sealed.details.plugin_choice)?)
    }

    /// The stored one unless there are `options`; with any, it is made again.
    pub fn diagnosis(&self, run: Run, options: &SummaryOptions) -> Result<Diagnosis> {
        let stored = self.store()?.details::<Analysis>(&run.id)?.and_then(|analysis| analysis.diagnosis);
        if let Some(diagnosis) = stored.filter(|_| *options == SummaryOptions::default()) {
            return Ok(diagnosis);
        }
        let (sealed, _) = self.load(run)?;
        let options = options.clone().or(sealed.details.options.clone());
        Ok(self.diagnose(&sealed, &self.plugins_of(&sealed)?, &options)?.diagnosis)
    }

    pub fn answer(&self, run: Run, query: &Query) -> Result<Reply> {
        if query.query_type == QueryType::Summary {
            // The very bytes that were sent, whichever version worded them.
            let sent = self.store()?.summary(&run.id)?.filter(|_| query.options == SummaryOptions::default());
            return sent.map_or_else(|| Ok(self.diagnosis(run, &query.options)?.to_json()), Ok).map(Reply::Json);
        }
        let ((sealed, analysis), history) = (self.load(run)?, StoredHistory(self.store.clone()));
        Ok(query::answer(&sealed, &analysis, &history, query, self.settings.summary_options())?)
    }
}

pub struct StoredHistory(pub LazyStore);

impl History for StoredHistory {
    fn runs(&self, run: &Run) -> io::Result<Vec<Run>> {
        let side = |are_later| self.0.open()?.neighbours(run, are_later, RUNS_LISTED);
        let (later, earlier) = (side(true).map_err(io::Error::other)?, side(false).map_err(io::Error::other)?);
        Ok(later.into_iter().rev().chain([run.clone()]).chain(earlier).collect())
    }

    fn earlier_results(&self, run: &Run) -> io::Result<EarlierResults> {
        self.0.open().and_then(|store| store.earlier_results(run)).map_err(io::Error::other)
    }
}
