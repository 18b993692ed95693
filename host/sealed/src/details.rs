//! What a run knows of itself besides its tests and events. It is small, and is read without the run's files.

use crate::log::LogInfo;
use glassbox_budget::Budget;
use glassbox_model::{Levels, Wish};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// A log's place here is its number in an [`EvidenceId`](glassbox_model::EvidenceId).
    pub logs: Vec<Log>,
    pub screenshots: Vec<Screenshot>,
    pub warnings: Vec<String>,
    /// Why the run has its status, where neither the exit code nor a cause says so.
    pub reason: Option<String>,
    /// The name of each container whose log could not be read, and why.
    pub unread_containers: Vec<(String, String)>,
    /// The folder that the user named for them.
    pub source_maps: Option<PathBuf>,
    /// Those of its first summary.
    pub options: SummaryOptions,
    /// The knowledge base's name for its repository.
    pub repo: String,
    /// Where the store was when it took the run.
    pub base_dir: Option<PathBuf>,
    /// Of a confined run.
    pub fence: Option<Fence>,
    /// None outside a git repository, or if git did not answer.
    pub revision: Option<Revision>,
    /// Outside a git repository: a SHA-256 of the source files, unless they were too many.
    pub sources_hash: Option<String>,
    /// Whether the sources that differed from the commit are among its files, as they are for a green run.
    pub has_snapshot: bool,
    /// How its plugins differed from the bundled set, less the settings that are secret.
    pub plugin_choice: Vec<Wish>,
    /// Whether its [`Seal`](crate::Seal) is among its files. Version 0.1.0 stored runs without one.
    pub is_sealed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ci: Option<CiJob>,
    /// The name of the token that it came to the service with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed_by: Option<String>,
}

impl Details {
    /// A CI job often checks out a bare commit, and then only it knows the branch.
    pub fn branch(&self) -> Option<&str> {
        self.branch_of_job().or_else(|| self.revision.as_ref()?.branch.as_deref())
    }

    /// None if the job has checked out another commit than it was started for, as one for a comment does.
    pub fn branch_of_job(&self) -> Option<&str> {
        let is_elsewhere = |job: &CiJob| job.commit.as_deref().zip(self.commit()).is_some_and(|(its, own)| its != own);
        self.ci.as_ref().filter(|job| job.is_for_review || !is_elsewhere(job))?.branch.as_deref()
    }

    pub fn commit(&self) -> Option<&str> {
        self.revision.as_ref()?.commit.as_deref()
    }

    /// Equal for runs of the same code. None if that cannot be told.
    pub fn code(&self) -> Option<&str> {
        self.revision.as_ref().map_or(&self.sources_hash, |revision| &revision.work_tree).as_deref()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Log {
    /// Its name among the run's files.
    pub file: String,
    pub info: LogInfo,
    /// The source was silent during the run, and these are its last lines from before.
    pub is_before_run: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Screenshot {
    /// Its name among the run's files.
    pub file: String,
    pub media_type: String,
    pub test: Option<u32>,
}

/// The part of the file system that the host may read on behalf of a confined run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fence {
    pub root: PathBuf,
    pub hidden: Vec<PathBuf>,
}

/// The state of the checkout when the run began.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    /// None before the first commit.
    pub commit: Option<String>,
    /// None if `HEAD` is detached.
    pub branch: Option<String>,
    /// Whether any file that git does not ignore differed from the commit.
    pub is_dirty: bool,
    /// Whether all that differed were new files that are no sources, such as reports.
    pub has_only_leftovers: bool,
    /// A SHA-256 of the commit and those files, so equal for equal code. None if they were too many or too large.
    pub work_tree: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CiJob {
    pub name: String,
    pub url: Option<String>,
    /// The same for the legs of a matrix, and another when they are run again. Empty if that cannot be told.
    pub attempt: String,
    /// What tells the legs of a matrix apart, where they share a name.
    pub leg: String,
    /// The one that it was started for.
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// It runs for a pull request, whose branch may be a fork's of any name.
    pub is_for_review: bool,
    pub main_branch: Option<String>,
}

/// What a caller may choose about a reply. What is unset has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SummaryOptions {
    pub budget: Option<Budget>,
    /// A negative number drops that many from the end.
    pub body_chars: Option<i64>,
    pub levels: Option<Levels>,
}

impl SummaryOptions {
    /// Takes from `other` what is unset here.
    #[must_use]
    pub fn or(self, other: SummaryOptions) -> SummaryOptions {
        SummaryOptions {
            budget: self.budget.or(other.budget),
            body_chars: self.body_chars.or(other.body_chars),
            levels: self.levels.or(other.levels),
        }
    }
}
