//! What earlier runs of a workspace say about a new one.

use crate::listing::neighbours;
use crate::sql::params;
use crate::{Result, Store};
use glassbox_model::{Outcome, Run, Test};
use std::collections::{HashMap, HashSet};

const RUNS_COMPARED: u32 = 20;
const BASELINES_KEPT: u32 = 200;

type EarlierResults = HashMap<String, Vec<(String, Outcome)>>;

impl Store {
    /// Each test's outcomes in the runs before this one, with their ids, newest first, by its identity.
    pub fn earlier_results(&self, run: &Run) -> Result<EarlierResults> {
        self.earlier_results_where(run, |_| true)
    }

    /// As [`Store::earlier_results`], of the tests that have failed in this run or in one of those. In a large suite
    /// that is a few, and after a row of green runs none.
    pub fn earlier_results_of_failed(&self, run: &Run, tests: &[Test]) -> Result<EarlierResults> {
        let mut failed =
            HashSet::<String>::from_iter(tests.iter().filter(|test| test.outcome.had_failure()).map(Test::identity));
        let db = self.db()?;
        if let Some((seqs, params)) = neighbours(&db, run, false, RUNS_COMPARED)? {
            let sql = format!(
                "SELECT identity FROM tests WHERE outcome NOT IN ('passed', 'skipped')
                 AND run IN (SELECT run FROM run_heads WHERE NOT is_ok AND run IN ({seqs}))"
            );
            failed.extend(db.column::<String>(&sql, &params)?);
        }
        drop(db);
        if failed.is_empty() {
            return Ok(EarlierResults::new());
        }
        self.earlier_results_where(run, |identity| failed.contains(identity))
    }

    fn earlier_results_where(&self, run: &Run, is_wanted: impl Fn(&str) -> bool) -> Result<EarlierResults> {
        let (db, mut outcomes) = (self.db()?, EarlierResults::new());
        let Some((seqs, params)) = neighbours(&db, run, false, RUNS_COMPARED)? else { return Ok(outcomes) };
        let sql = format!(
            "SELECT identity, outcome, id FROM tests JOIN runs ON seq = tests.run
             WHERE tests.run IN ({seqs}) ORDER BY tests.run DESC"
        );
        db.each(&sql, &params, |row| {
            if is_wanted(row.get(0)?)
                && let Some(outcome) = Outcome::from_name(row.get(1)?)
            {
                outcomes.entry(row.get(0)?).or_default().push((row.get(2)?, outcome));
            }
            Ok(())
        })?;
        Ok(outcomes)
    }

    /// Remembers the templates of a green run as what is normal for its command.
    pub fn set_baseline(&self, run: &Run, templates: impl IntoIterator<Item = u64>) -> Result<()> {
        let blob: Vec<u8> = templates.into_iter().flat_map(u64::to_le_bytes).collect();
        let db = self.db()?.transaction()?;
        db.lock("baselines")?;
        db.execute(
            "INSERT INTO baselines VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (workspace, command) DO UPDATE SET started = ?3, templates = ?4",
            &params![db.key(run.workspace()), db.key(&run.command), run.started, blob],
        )?;
        db.execute(
            "DELETE FROM baselines WHERE started <= (SELECT started FROM baselines ORDER BY started DESC LIMIT 1 OFFSET ?)",
            &params![BASELINES_KEPT],
        )?;
        db.commit()
    }

    /// The templates of the last green run of the same command, if that came before this run.
    pub fn baseline(&self, run: &Run) -> Result<Vec<u64>> {
        let db = self.db()?;
        let sql = "SELECT templates FROM baselines WHERE workspace = ? AND command = ? AND started < ?";
        let mut found = db.all(sql, &params![db.key(run.workspace()), db.key(&run.command), run.started], |row| {
            Ok(row.get::<&[u8]>(0)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
        })?;
        Ok(found.pop().unwrap_or_default())
    }
}
