//! The knowledge base as a run's user meets it: recording a diagnosis, and asking for earlier ones.

use crate::context::{Context, folder};
use crate::stored::Stored;
use crate::{Error, Patience, Result, Runs, Team, TeamError};
use glassbox_budget::{Budget, largest};
use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_inspect::Analysis;
use glassbox_kb::{Added, Concluded, Draft, Entry, Found, Hit, Knowledge, Outcome, Search, Status};
use glassbox_model::{Caller, Run, cut};
use glassbox_plugins::Plugins;
use glassbox_store::StoredRun;
use glassbox_team::Kind;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const SEARCH_BUDGET: Budget = Budget(1_500);
const SHORTEST_TEXT: usize = 200;
const LONGEST_TEXT: usize = 4_000;
/// It goes in a URL.
const LONGEST_QUERY_SENT: usize = 2_000;
/// Of those after a failure, for one that confirms its fix.
const LATER_RUNS_READ: u32 = 50;
/// Of those before a green run, for the failure that it has mended.
const EARLIER_RUNS_READ: u32 = 1_000;

/// What someone found out about a run's cause.
pub struct Fix {
    /// A run that failed, or a later one of its workspace that passed.
    pub run_id: String,
    /// As the summary numbers them; the first unless given.
    pub cause: Option<usize>,
    /// The run gives the repository, the problem and the repro, where these are empty.
    pub draft: Draft,
}

pub struct Recorded {
    pub added: Added,
    pub whereabouts: Whereabouts,
    cause: usize,
    /// How many the run has.
    causes: usize,
    against: Fingerprint,
}

/// Where a new entry is.
pub enum Whereabouts {
    Here,
    /// At the team's service, with the address of its page.
    Team(String),
    /// With the reason why it could not be sent.
    Outbox(String),
}

impl Recorded {
    /// The reply, as compact JSON.
    pub fn reply(&self) -> String {
        let (Added { entry, outcome }, against) = (&self.added, &self.against);
        let mut reply = json!({
            "id": entry.id, "status": entry.status, "outcome": outcome, "repo": entry.repo, "run_id": against.run_id,
            "cause": self.cause, "failure": against.headline, "confirmed": entry.confirmed_by.is_some(),
        });
        if let Some(other) = entry.duplicate_of.as_ref().filter(|_| *outcome == Outcome::Flagged) {
            reply["duplicate_of"] = other.as_str().into();
        }
        if self.causes > 1 {
            reply["note"] = format!("the run has {} causes; name another with `cause`", self.causes).into();
        }
        let review = match &self.whereabouts {
            Whereabouts::Here => "with `glassbox review`".to_owned(),
            Whereabouts::Team(page) => format!("at {page}"),
            Whereabouts::Outbox(why) => {
                reply["warnings"] = json!([format!("{why}; the fix waits in the outbox, and goes with a later run")]);
                "at the team's service".to_owned()
            }
        };
        if against.is_symptom() {
            reply["next"] = "this failure shows only a symptom, which other faults show too; so the entry is for \
                             search_knowledge, and no summary will offer it"
                .into();
        } else if entry.status == Status::Pending {
            reply["next"] = format!("summaries show it once a person has approved it {review}").into();
        }
        Budget::SUMMARY.fit_json(reply)
    }
}

impl Runs {
    /// The repository of a folder, or of the working directory.
    pub fn repo_at(&self, cwd: Option<&Path>) -> Result<String> {
        Ok(self.0.repo_at(&folder(cwd)?))
    }

    /// A `caller` is one of the service's. Without one, the entry goes to the team's service, if there is one.
    pub fn record(&self, caller: Option<&Caller>, Fix { run_id, cause, mut draft }: Fix) -> Result<Recorded> {
        let context = &self.0;
        let (failed, Stored { details, analysis }) = failure_behind(context, &context.find(&run_id)?)?;
        let fingerprint = numbered(&analysis, cause)?;
        let given = [
            (&mut draft.repo, &details.repo),
            (&mut draft.problem, &fingerprint.headline),
            (&mut draft.repro, &failed.command),
        ];
        given.into_iter().filter(|(own, _)| own.trim().is_empty()).for_each(|(own, of_run)| own.clone_from(of_run));
        (draft.source_run_id, draft.causes) = (Some(failed.id.clone()), vec![fingerprint.clone()]);
        let (added, whereabouts) = match self.team().filter(|_| caller.is_none()) {
            Some(team) => self.send(team, draft, confirming_run(context, &failed, fingerprint)?)?,
            None => {
                let added = self.knowledge_for(caller).add(draft)?;
                (Added { entry: confirmed_since(context, &failed, added.entry)?, ..added }, Whereabouts::Here)
            }
        };
        let (cause, causes) = (cause.unwrap_or(1), analysis.causes.len());
        Ok(Recorded { added, whereabouts, cause, causes, against: fingerprint.clone() })
    }

    /// Adds an entry that is tied to no cause: at the team's service, if there is one.
    pub fn add_entry(&self, draft: Draft) -> Result<(Added, Whereabouts)> {
        match self.team() {
            Some(team) => self.send(team, draft, None),
            None => Ok((self.0.knowledge.add(draft)?, Whereabouts::Here)),
        }
    }

    fn send(&self, team: &Team, draft: Draft, confirmed_by: Option<String>) -> Result<(Added, Whereabouts)> {
        let (fix, entry) = self.0.knowledge.prepare(draft, confirmed_by)?;
        let parcel = team.pack(Kind::Fix, &fix.id, |file| Ok(serde_json::to_writer(file, &fix)?))?;
        let visit = team.visit(Patience::Brief);
        match visit.send(&parcel) {
            Ok(answer) => {
                visit.flush(None);
                let added = serde_json::from_value(answer).unwrap_or(Added { entry, outcome: Outcome::Created });
                let page = team.page(&format!("#/kb/{}", added.entry.id));
                Ok((added, Whereabouts::Team(page)))
            }
            Err(refusal @ TeamError::Refused(_)) => Err(refusal.into()),
            Err(why) => Ok((Added { entry, outcome: Outcome::Created }, Whereabouts::Outbox(why.to_string()))),
        }
    }

    fn knowledge_for(&self, caller: Option<&Caller>) -> Knowledge {
        caller.map_or_else(|| self.0.knowledge.clone(), |caller| self.0.knowledge.for_caller(caller))
    }

    /// Searches this store's entries, and the team's. A service that does not answer is a warning.
    pub fn search_entries(&self, plugins: &Plugins, search: &Search) -> Result<Found> {
        #[derive(serde::Deserialize)]
        struct Answer {
            items: Vec<Hit>,
            warnings: Vec<String>,
        }
        let mut found = self.0.knowledge.search(plugins, search)?;
        let Some(team) = self.team().filter(|_| !search.text.trim().is_empty()) else { return Ok(found) };
        let (top, text) = (self.0.knowledge.top(search)?, self.0.home.masker()?.mask(&search.text).into_owned());
        let mut query = vec![("q", cut(&text, LONGEST_QUERY_SENT).into_owned()), ("topK", top.to_string())];
        query.extend(search.repo.clone().map(|repo| ("repo", repo)));
        query.extend(search.min_score.map(|score| ("minScore", score.to_string())));
        match team.visit(Patience::Brief).get("api/kb/search", &query) {
            Ok(Answer { items, warnings }) => found.merge(Found { hits: items, warnings }, top),
            Err(error) => found.warnings.push(format!("{error}; its entries are left out")),
        }
        Ok(found)
    }

    /// Ties an entry to a run's cause, which is numbered as in the summary, and the first unless given.
    pub fn tie(&self, caller: Option<&Caller>, entry_id: &str, run_id: &str, cause: Option<usize>) -> Result<Entry> {
        let context = &self.0;
        let (failed, Stored { analysis, .. }) = failure_behind(context, &context.find(run_id)?)?;
        let tied = self.knowledge_for(caller).tie(entry_id, numbered(&analysis, cause)?)?;
        confirmed_since(context, &failed, tied)
    }

    /// In the summary's order. Empty if the run is gone.
    pub fn fingerprints(&self, run_id: &str) -> Result<Vec<Fingerprint>> {
        Ok(self.0.store()?.details::<Stored>(run_id)?.map(|stored| stored.analysis.causes).unwrap_or_default())
    }

    /// Stores what the agent concluded. The cause's run gives the repro, if that is empty.
    pub fn remember(&self, mut concluded: Concluded) -> Result<Option<Entry>> {
        let context = &self.0;
        let failed = concluded.cause.as_ref().and_then(|cause| context.find(&cause.run_id).ok());
        if let Some((draft, failed)) = concluded.draft.as_mut().zip(failed.as_ref())
            && draft.repro.trim().is_empty()
            && !failed.is_digest
        {
            draft.repro.clone_from(&failed.command);
        }
        Ok(match (context.knowledge.conclude(&concluded)?, failed) {
            // The entry is stored by now, and the next run that passes confirms it too.
            (Some(entry), Some(failed)) => Some(confirmed_since(context, &failed, entry.clone()).unwrap_or(entry)),
            (entry, _) => entry,
        })
    }

    /// The reply, as compact JSON. Without a repository it searches that of `cwd`, or all if that has no entries.
    pub fn search_knowledge(
        &self,
        caller: Option<&Caller>,
        mut search: Search,
        cwd: Option<PathBuf>,
        budget: Option<Budget>,
    ) -> Result<String> {
        let (context, cwd, budget) = (&self.0, folder(cwd.as_deref())?, budget.unwrap_or(SEARCH_BUDGET));
        let (knowledge, plugins) = (self.knowledge_for(caller), context.plugins_in(&cwd)?);
        let (repos, own, has_team) =
            (knowledge.repos()?, context.repo_at(&cwd), caller.is_none() && context.team.is_some());
        let is_known = |name: &String| has_team || repos.iter().any(|repo| repo.eq_ignore_ascii_case(name.trim()));
        search.repo = search.repo.or(Some(own).filter(is_known));
        let mut found =
            if has_team { self.search_entries(&plugins, &search)? } else { knowledge.search(&plugins, &search)? };
        if search.repo.as_ref().is_some_and(|repo| !is_known(repo)) {
            found
                .warnings
                .push(cut(&format!("that repository has no entries; these have: {}", repos.join(", ")), 300).into());
        }
        let reply = |count: usize, bytes: usize| {
            let mut reply = json!({"repo": search.repo, "entries": Value::from_iter(found.hits[..count].iter().map(|hit| shown(hit, bytes)))});
            if count < found.hits.len() {
                reply["omitted"] = json!({"entries": found.hits.len() - count, "get_with": "a larger token_budget"});
            }
            if !found.warnings.is_empty() {
                reply["warnings"] = json!(found.warnings);
            }
            reply
        };
        let count = largest(found.hits.len(), |count| budget.holds(&reply(count, SHORTEST_TEXT).to_string()));
        let count = count.max(found.hits.len().min(1));
        let bytes = largest(LONGEST_TEXT, |bytes| budget.holds(&reply(count, bytes).to_string()));
        context.knowledge.count_showing(found.hits[..count].iter().map(|hit| hit.entry.id.as_str()))?;
        Ok(budget.fit_json(reply(count, bytes)))
    }
}

/// The fingerprint of the cause that the summary gives this number. Counting alone would miss that some have none.
fn numbered(Analysis { causes, diagnosis, .. }: &Analysis, number: Option<usize>) -> Result<&Fingerprint> {
    let (number, mut left) = (number.unwrap_or(1), causes.iter());
    let shown = diagnosis.iter().flat_map(|diagnosis| &diagnosis.causes);
    let mut all = Vec::from_iter(shown.map(|cause| cause.fingerprint.as_ref().and_then(|_| left.next())));
    all.extend(left.map(Some));
    match number.checked_sub(1).and_then(|index| all.get(index)) {
        Some(Some(fingerprint)) => Ok(*fingerprint),
        Some(None) => Err(Error::Invalid(format!(
            "cause {number} of that run has no fingerprint to know it by\n  run its test alone, and give that run"
        ))),
        None => Err(Error::Invalid(format!("that run has no cause {number}; give 1 to {}", all.len()))),
    }
}

/// The entry as the runs after `failed` leave it: a fix is usually tried before it is recorded.
fn confirmed_since(context: &Context, failed: &Run, entry: Entry) -> Result<Entry> {
    let store = context.store()?;
    for run in store.neighbours(failed, true, LATER_RUNS_READ)? {
        let StoredRun::<IgnoredAny> { run, tests, .. } = store.load(run)?;
        if context.knowledge.confirm(&entry.repo, &run, &tests)?.contains(&entry.id) {
            return Ok(context.knowledge.get(&entry.id)?);
        }
    }
    Ok(entry)
}

/// The first run after `failed` that shows the cause to be gone.
fn confirming_run(context: &Context, failed: &Run, cause: &Fingerprint) -> Result<Option<String>> {
    let store = context.store()?;
    for run in store.neighbours(failed, true, LATER_RUNS_READ)? {
        let StoredRun::<IgnoredAny> { run, tests, .. } = store.load(run)?;
        if glassbox_kb::is_mended(&run, &tests)(cause) {
            return Ok(Some(run.id));
        }
    }
    Ok(None)
}

/// The named run if it has causes, else the newest before it that has.
fn failure_behind(context: &Context, named: &Run) -> Result<(Run, Stored)> {
    let store = context.store()?;
    for run in [named.clone()].into_iter().chain(store.neighbours(named, false, EARLIER_RUNS_READ)?) {
        match store.details::<Stored>(&run.id)? {
            Some(stored) if !stored.analysis.causes.is_empty() => return Ok((run, stored)),
            _ if run.status == glassbox_model::Status::Ok => {}
            _ => break,
        }
    }
    Err(Error::Invalid(format!(
        "run {} has no cause to record a fix against\n  give the run_id of the run that failed",
        named.id
    )))
}

fn shown(Hit { entry, score }: &Hit, bytes: usize) -> Value {
    let mut shown = json!({"id": entry.id, "score": (score * 100.0).round() / 100.0, "repo": entry.repo});
    let evidence = entry.evidence.join(", ");
    let texts = [
        ("problem", &entry.problem),
        ("root_cause", &entry.root_cause),
        ("fix", &entry.fix),
        ("evidence", &evidence),
        ("repro", &entry.repro),
    ];
    for (name, said) in texts.into_iter().filter(|(_, said)| !said.is_empty()) {
        shown[name] = cut(said, bytes).into();
    }
    if entry.confirmed_by.is_some() {
        shown["confirmed"] = true.into();
    }
    shown
}
