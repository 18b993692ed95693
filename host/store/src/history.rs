//! What earlier runs of a workspace say about a new one.

use crate::{Result, Store};
use glassbox_model::{Outcome, Run};
use rusqlite::{OptionalExtension, TransactionBehavior, params};
use std::collections::HashMap;

const RUNS_COMPARED: u32 = 20;
const BASELINES_KEPT: u32 = 200;

impl Store {
    /// Each test's outcomes in the runs before this one, with their ids, newest first, by its identity.
    pub fn earlier_results(&self, run: &Run) -> Result<HashMap<String, Vec<(String, Outcome)>>> {
        let connection = self.connection();
        let mut statement = connection.prepare_cached(
            "SELECT identity, outcome, id FROM tests JOIN runs ON seq = tests.run
             WHERE tests.run IN (SELECT seq FROM runs WHERE workspace = ?1 AND seq < (SELECT seq FROM runs WHERE id = ?2)
                                 ORDER BY seq DESC LIMIT ?3)
             ORDER BY tests.run DESC",
        )?;
        let mut rows = statement.query(params![run.workspace(), run.id, RUNS_COMPARED])?;
        let mut outcomes = HashMap::<String, Vec<_>>::new();
        while let Some(row) = rows.next()? {
            if let Some(outcome) = Outcome::from_name(&row.get::<_, String>(1)?) {
                outcomes.entry(row.get(0)?).or_default().push((row.get(2)?, outcome));
            }
        }
        Ok(outcomes)
    }

    /// Remembers the templates of a green run as what is normal for its command.
    pub fn set_baseline(&self, run: &Run, templates: impl IntoIterator<Item = u64>) -> Result<()> {
        let blob: Vec<u8> = templates.into_iter().flat_map(u64::to_le_bytes).collect();
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute(
            "INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?)",
            params![run.workspace(), run.command, run.started as i64, blob],
        )?;
        transaction.execute(
            "DELETE FROM baselines WHERE rowid NOT IN (SELECT rowid FROM baselines ORDER BY started DESC LIMIT ?)",
            [BASELINES_KEPT],
        )?;
        Ok(transaction.commit()?)
    }

    /// The templates of the last green run of the same command, if that came before this run.
    pub fn baseline(&self, run: &Run) -> Result<Vec<u64>> {
        let blob: Option<Vec<u8>> = self
            .connection()
            .query_row(
                "SELECT templates FROM baselines WHERE workspace = ? AND command = ? AND started < ?",
                params![run.workspace(), run.command, run.started as i64],
                |row| row.get(0),
            )
            .optional()?;
        Ok(blob.unwrap_or_default().as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }
}
