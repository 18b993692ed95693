//! The team's history: what pushed runs say about a cause or a test. Times are epoch milliseconds.
//!
//! A suite is one command as one CI job, or one checkout, runs it. An attempt is one go of a pipeline at a commit. Legs of
//! a matrix that cannot be told apart share a suite and an attempt. So a test is flaky only if another attempt failed
//! it nowhere, and passed it in more legs than one that failed it did.

use crate::sql::{Conditions, Db, hash, params};
use crate::{Result, Store};
use glassbox_model::{MILLISECOND, Outcome, Run, Status, Test};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Of one run. When more fail, something broke them all.
const MOST_FAILURES_KEPT: usize = 200;
/// Of one suite at one commit.
const MOST_RUNS_COMPARED: u32 = 100;
const MOST_MAIN_RUNS: u32 = 1_000;

/// What is known of a run beside its tests.
#[derive(Clone, Default)]
pub struct Facts {
    pub suite: String,
    /// None if the code that ran was not that of a commit.
    pub commit: Option<String>,
    pub committed: i64,
    pub attempt: String,
    /// The name of the main branch, if it ran there.
    pub main: Option<String>,
    pub is_ci: bool,
    /// Each short name with its fingerprint's JSON.
    pub causes: Vec<(String, String)>,
}

pub struct MainRun {
    seq: i64,
    pub branch: String,
    pub commit: String,
    pub suite: String,
    pub is_ok: bool,
    pub has_cause: bool,
}

/// How often a test failed by chance.
pub struct Flakes {
    pub runs: u64,
    pub is_ci: bool,
}

/// What a cause, or a flaky test, has cost.
pub struct Cost<T> {
    pub repo: String,
    /// Its newest fingerprint, or the test's identity.
    pub subject: T,
    pub runs: u64,
    /// Of those runs, on the main branch; for a test, the runs that it turned red.
    pub runs_of_note: u64,
    /// Of all those runs.
    pub duration_ms: u64,
    pub last_seen: i64,
    pub last_run: String,
}

pub(crate) fn record(db: &Db<'_>, seq: i64, repo: &str, run: &Run, tests: &[Test], facts: &Facts) -> Result<()> {
    let Facts { suite, commit, committed, attempt, main, is_ci, causes } = facts;
    let (suite, started) = (hash(&format!("{}\n{suite}", repo.to_ascii_lowercase())), run.started / MILLISECOND);
    let main = main.as_ref().filter(|_| commit.is_some());
    let row = params![seq, repo, &suite, commit.as_ref(), attempt, main, run.status == Status::Ok, *committed];
    db.insert("team_runs", [row], "")?;
    let causes = BTreeMap::from_iter(causes.iter().rev().map(|(cause, json)| (cause, json)));
    let row = |(cause, json)| params![seq, cause, repo, main.is_some(), started, run.duration_ms, json];
    db.insert("team_causes", causes.into_iter().map::<[_; 7], _>(row), "")?;

    let failed = tests
        .iter()
        .filter(|test| test.outcome.had_failure() && test.outcome != Outcome::Interrupted)
        .take(MOST_FAILURES_KEPT);
    let failed = BTreeMap::from_iter(failed.map(|test| (test.identity(), test.outcome == Outcome::Flaky)));
    let rows = failed.iter().map(|(identity, &was_retried)| {
        params![seq, hash(identity), identity, repo, was_retried, was_retried, *is_ci, started, run.duration_ms]
    });
    db.insert("team_failures", rows, "")?;
    commit.iter().try_for_each(|commit| mark_flakes(db, &suite, commit))
}

/// Judges anew the failures of a suite at a commit, as its runs arrive in any order.
fn mark_flakes(db: &Db<'_>, suite: &str, commit: &str) -> Result<()> {
    db.lock(&format!("{suite} {commit}"))?;
    let sql = "SELECT run, attempt FROM team_runs WHERE commit_id = ? AND suite = ? ORDER BY run + 0 DESC LIMIT ?";
    let attempts = db.all(sql, &params![commit, suite, MOST_RUNS_COMPARED], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let attempts = HashMap::<i64, String>::from_iter(attempts);
    if HashSet::<&String>::from_iter(attempts.values()).len() < 2 {
        return Ok(());
    }
    let of_runs = || {
        let mut which = Conditions::default();
        which.one_of("run", attempts.keys().copied());
        which
    };
    let (which, sql) = (of_runs(), "SELECT run, identity, is_flaky FROM team_failures WHERE NOT was_retried AND");
    let failures: Vec<(i64, String, bool)> =
        db.all(&format!("{sql} {which}"), &which.params, |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    let failed_in = HashSet::<_>::from_iter(failures.iter().map(|(run, test, _)| (&attempts[run], test.as_str())));

    let (mut which, mut passes) = (of_runs(), HashMap::<(&String, String), u32>::new());
    which.one_of("identity", HashSet::<&String>::from_iter(failures.iter().map(|(_, test, _)| test)));
    let sql = format!("SELECT DISTINCT run, identity FROM tests WHERE outcome = 'passed' AND {which}");
    db.each(&sql, &which.params, |row| {
        *passes.entry((&attempts[&row.get(0)?], row.get(1)?)).or_default() += 1;
        Ok(())
    })?;
    let is_flaky = |&(attempt, test): &(&String, &str)| {
        let passes_in = |attempt| passes.get(&(attempt, test.to_owned())).copied().unwrap_or(0);
        attempts.values().any(|other| !failed_in.contains(&(other, test)) && passes_in(other) > passes_in(attempt))
    };
    let flaky = HashSet::<&str>::from_iter(failed_in.iter().filter(|it| is_flaky(it)).map(|(_, test)| *test));
    for (run, test, was_flaky) in
        failures.iter().filter(|(_, test, was_flaky)| flaky.contains(test.as_str()) != *was_flaky)
    {
        let sql = "UPDATE team_failures SET is_flaky = ? WHERE run = ? AND test = ?";
        db.execute(sql, &params![!was_flaky, *run, hash(test)])?;
    }
    Ok(())
}

impl Store {
    /// The fingerprint of a cause where it was last seen on the main branch.
    pub fn cause_on_main<F: DeserializeOwned>(&self, repo: &str, cause: &str) -> Result<Option<F>> {
        let sql = "SELECT fingerprint FROM team_causes WHERE is_main AND nocase(repo) = nocase(?) AND cause = ?
                   ORDER BY run DESC LIMIT 1";
        Ok(self.db()?.json(sql, &params![repo, cause])?.pop())
    }

    /// The last runs of the main branch, those of the newest commit first.
    pub fn main_runs(&self, repo: &str, cause: &str) -> Result<Vec<MainRun>> {
        let sql = "SELECT run, main, commit_id, suite, is_ok,
                          (SELECT count(*) FROM team_causes WHERE team_causes.run = newest.run AND cause = ?) > 0
                   FROM (SELECT * FROM team_runs WHERE main IS NOT NULL AND nocase(repo) = nocase(?)
                         ORDER BY committed DESC, run DESC LIMIT ?) newest
                   ORDER BY committed DESC, run DESC";
        self.db()?.all(sql, &params![cause, repo, MOST_MAIN_RUNS], |row| {
            let (suite, is_ok, has_cause) = (row.get(3)?, row.get(4)?, row.get(5)?);
            Ok(MainRun { seq: row.get(0)?, branch: row.get(1)?, commit: row.get(2)?, suite, is_ok, has_cause })
        })
    }

    /// Whether one of the tests ran to its end there; with none named, whether any did.
    pub fn has_run_any(&self, run: &MainRun, tests: &[String]) -> Result<bool> {
        let mut which = Conditions::default();
        which.add("run = ? AND outcome NOT IN ('skipped', 'interrupted')", params![run.seq]);
        if !tests.is_empty() {
            which.one_of("identity", tests);
        }
        self.db()?.scalar(&format!("SELECT EXISTS (SELECT 1 FROM tests WHERE {which})"), &which.params)
    }

    pub fn flakes(&self, repo: &str, test: &str, since: i64) -> Result<Flakes> {
        let sql = "SELECT count(*), count(CASE WHEN is_ci THEN 1 END) FROM team_failures
                   WHERE is_flaky AND nocase(repo) = nocase(?) AND test = ? AND started >= ?";
        let mut rows = self.db()?.all(sql, &params![repo, hash(test), since], |row| {
            let (all, in_ci) = (row.get(0)?, row.get(1)?);
            Ok(Flakes { runs: if in_ci > 0 { in_ci } else { all }, is_ci: in_ci > 0 })
        })?;
        rows.pop().ok_or(crate::Error::Mistyped)
    }

    /// Those whose runs took longest in all, first.
    pub fn costly_causes<F: DeserializeOwned>(
        &self,
        repos: Option<&[String]>,
        since: i64,
        most: u32,
    ) -> Result<Vec<Cost<F>>> {
        let sql =
            Costs { table: "team_causes", key: "cause", subject: "fingerprint", which: "TRUE", of_note: "is_main" };
        sql.read(&self.db()?, repos, since, most, |json| Ok(serde_json::from_str(json)?))
    }

    /// As [`Store::costly_causes`].
    pub fn costly_flakes(&self, repos: Option<&[String]>, since: i64, most: u32) -> Result<Vec<Cost<String>>> {
        let (table, of_note) = ("team_failures", "NOT was_retried");
        let sql = Costs { table, key: "test", subject: "identity", which: "is_flaky", of_note };
        sql.read(&self.db()?, repos, since, most, |identity| Ok(identity.to_owned()))
    }
}

/// The parts in which the statements for causes and for tests differ.
struct Costs {
    table: &'static str,
    key: &'static str,
    subject: &'static str,
    which: &'static str,
    of_note: &'static str,
}

impl Costs {
    fn read<T>(
        &self,
        db: &Db<'_>,
        repos: Option<&[String]>,
        since: i64,
        most: u32,
        read_subject: impl Fn(&str) -> Result<T>,
    ) -> Result<Vec<Cost<T>>> {
        let (Costs { table, key, subject, of_note, .. }, mut which) = (self, Conditions::default());
        which.add(format!("{} AND started >= ?", self.which), params![since]);
        which.of_repos("repo", repos);
        let sql = format!(
            "SELECT newest.repo, newest.{subject}, runs, of_note, total, last_seen, (SELECT id FROM runs WHERE seq = last_run)
             FROM (SELECT {key}, count(*) AS runs, count(CASE WHEN {of_note} THEN 1 END) AS of_note,
                          CAST(sum(duration) AS BIGINT) AS total, max(started) AS last_seen, max(run) AS last_run
                   FROM {table} WHERE {which} GROUP BY nocase(repo), {key}
                   ORDER BY total DESC, last_run DESC, {key} LIMIT ?) costs
             JOIN {table} newest ON newest.run = last_run AND newest.{key} = costs.{key}
             ORDER BY total DESC, last_run DESC, costs.{key}"
        );
        db.all(&sql, &which.params_and([most.into()]), |row| {
            Ok(Cost {
                repo: row.get(0)?,
                subject: read_subject(row.get(1)?)?,
                runs: row.get(2)?,
                runs_of_note: row.get(3)?,
                duration_ms: row.get(4)?,
                last_seen: row.get(5)?,
                last_run: row.get(6)?,
            })
        })
    }
}
