//! Fingerprints a run's causes, asks the knowledge base about each, and cuts its answers to their share of the budget.

use crate::fingerprint::{Evidence, Fingerprint, Symptoms};
use crate::{KnowledgeBase, KnownIssue, Recollection};
use glassbox_budget::{Budget, largest};
use glassbox_model::{Item, cut, cut_middle};
use glassbox_sealed::SealedRun;
use serde_json::json;

pub const CAUSES_RECALLED: usize = 10;
const MOST_SHOWN: usize = 3;
const LONGEST_NAME: usize = 100;
const LONGEST_HISTORY: usize = 200;
const LONGEST_TEXT: usize = 500;
/// An issue whose texts are cut shorter than this is no help.
const SHORTEST_TEXT: usize = 60;

/// The filters' number for a cause. None stands for the whole of a run that failed without a failed test.
pub type CauseKey = Option<u32>;

pub struct Recalled {
    pub cause: CauseKey,
    pub fingerprint: Fingerprint,
    /// Best first.
    pub issues: Vec<KnownIssue>,
    pub team: Option<String>,
}

/// `items` are ranked. A knowledge base that cannot be read costs only its hints.
pub fn recall(
    sealed: &SealedRun,
    items: &[Item],
    evidence: &Evidence<'_>,
    knowledge: &dyn KnowledgeBase,
    warnings: &mut Vec<String>,
) -> Vec<Recalled> {
    let SealedRun { run, details, .. } = sealed;
    let mut causes: Vec<CauseKey> = Vec::new();
    for failure in items.iter().filter(|item| item.is_failure()) {
        if causes.len() < CAUSES_RECALLED && !causes.contains(&failure.cause) {
            causes.push(failure.cause);
        }
    }
    if causes.is_empty() && run.status.is_failure() {
        causes.push(None);
    }
    let symptoms = causes.into_iter().flat_map(|cause| {
        let own: Vec<&Item> = items.iter().filter(|item| item.cause == cause).collect();
        evidence.causes(&own).into_iter().map(move |symptoms| (cause, symptoms))
    });
    let (causes, symptoms): (Vec<CauseKey>, Vec<Symptoms>) = symptoms.take(CAUSES_RECALLED).unzip();
    let known = if symptoms.is_empty() { Vec::new() } else { knowledge.recall(&details.repo, &symptoms, warnings) };
    let recalled = |((cause, symptoms), Recollection { known_issues, team }): ((CauseKey, Symptoms), _)| {
        let test = symptoms.test.as_deref().map(|test| cut_middle(test, LONGEST_NAME).into_owned());
        let issues = known_issues.into_iter().map(|issue| KnownIssue { test: test.clone(), ..issue }).collect();
        let team = team.map(|said: String| cut(&said, LONGEST_HISTORY).into_owned());
        Recalled { cause, issues, team, fingerprint: symptoms.fingerprint }
    };
    let known = known.into_iter().chain(std::iter::repeat(Recollection::default()));
    causes.into_iter().zip(symptoms).zip(known).map(recalled).collect()
}

/// As many as fit, each cause's best first. Each is counted with a cause's number, which the caller sets.
pub fn choose_issues(recalled: &[Recalled], room: Budget) -> Vec<(CauseKey, KnownIssue)> {
    let of_rank = |rank| recalled.iter().filter_map(move |recalled| Some((recalled.cause, recalled.issues.get(rank)?)));
    let mut wanted: Vec<(CauseKey, &KnownIssue)> = Vec::new();
    for (cause, issue) in (0..MOST_SHOWN).flat_map(of_rank) {
        if wanted.len() < MOST_SHOWN && wanted.iter().all(|(_, other)| other.id != issue.id) {
            wanted.push((cause, issue));
        }
    }
    for count in (1..=wanted.len()).rev() {
        let cut_to = |bytes| wanted[..count].iter().map(move |&(cause, issue)| (cause, shortened(issue, bytes)));
        let fits = |bytes| room.holds(&json!(Vec::from_iter(cut_to(bytes).map(|(_, issue)| issue))).to_string());
        let bytes = largest(LONGEST_TEXT, fits);
        if bytes >= SHORTEST_TEXT {
            return cut_to(bytes).collect();
        }
    }
    Vec::new()
}

fn shortened(issue: &KnownIssue, bytes: usize) -> KnownIssue {
    // The diagnosis tells the problem already.
    let problem = if issue.root_cause.is_empty() { issue.problem.as_str() } else { "" };
    let [root_cause, problem, fix] = [&issue.root_cause, problem, &issue.fix].map(|text| cut(text, bytes).into_owned());
    KnownIssue { root_cause, problem, fix, cause: Some(1), ..issue.clone() }
}
