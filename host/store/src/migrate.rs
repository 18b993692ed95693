//! Copies the store of a base directory to a fleet's.
//!
//! Invariant (repeatable): each run, entry and conversation arrives whole or not at all, and what the fleet has stays.

use crate::files::RUNS;
use crate::kb::{self, Writer};
use crate::services::Services;
use crate::sql::{Db, Value, params};
use crate::{Error, Result, Snapshot, Store};
use std::path::Path;

const ENTRIES_AT_ONCE: usize = 500;
/// SQLite has no type for these, and PostgreSQL takes no number for one.
const FLAGS: [&str; 2] = ["is_", "was_"];

/// Each with its columns but the first, which names its run.
const PARTS_OF_A_RUN: [(&str, &str); 6] = [
    ("run_heads", "repo, origin, started, is_finished, is_ok, bytes, branch, commit_id, folded"),
    ("tests", "position, identity, outcome, test"),
    ("events", "position, event"),
    ("team_runs", "repo, suite, commit_id, attempt, main, is_ok, committed"),
    ("team_causes", "cause, repo, is_main, started, duration, fingerprint"),
    ("team_failures", "test, identity, repo, was_retried, is_flaky, is_ci, started, duration"),
];
const PARTS_OF_A_CONVERSATION: [(&str, &str); 3] = [
    ("conversation_events", "id, name, at, data"),
    ("conversation_messages", "position, message"),
    ("conversation_attachments", "attachments"),
];

#[derive(Default)]
pub struct Moved {
    pub runs: Tally,
    pub entries: Tally,
    pub conversations: Tally,
    pub tokens: Tally,
    /// Those whose folder was missing.
    pub runs_without_files: Vec<String>,
    /// The names of those whose name another token of the fleet has.
    pub tokens_left: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub copied: u64,
    /// The fleet had them.
    pub present: u64,
}

impl Tally {
    fn count(&mut self, is_copied: bool) {
        *if is_copied { &mut self.copied } else { &mut self.present } += 1;
    }
}

impl Store {
    /// The base directory is left as it is. None if it has no database. `progress` hears the runs done, and their number.
    pub fn copy_from(&self, base_dir: &Path, mut progress: impl FnMut(usize, usize)) -> Result<Option<Moved>> {
        self.check_objects()?;
        // Only a copy is brought to the present schema.
        let draft = tempfile::tempdir().map_err(|source| Error::Files { path: std::env::temp_dir(), source })?;
        let Some(_no_eviction) = Snapshot::take(base_dir, draft.path())? else { return Ok(None) };
        let source = Store::open(draft.path(), Services::default())?;
        let (from, mut moved) = (source.db()?, Moved::default());

        let sql = "SELECT seq, id, details IS NOT NULL FROM runs ORDER BY seq";
        let runs: Vec<(i64, String, bool)> = from.all(sql, &[], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        for (done, (seq, id, is_finished)) in runs.iter().enumerate() {
            progress(done, runs.len());
            let (is_new, folder) = (self.repo_of(id)?.is_none(), base_dir.join(RUNS).join(id));
            if is_new && *is_finished && folder.exists() {
                self.keep_files(id, &folder)?;
            } else if is_new && *is_finished {
                moved.runs_without_files.push(id.clone());
            }
            moved.runs.count(is_new && self.copy_run(&from, *seq)?);
        }
        self.copy_entries(&from, &mut moved.entries)?;
        for seq in from.column("SELECT seq FROM conversations ORDER BY seq", &[])? {
            moved.conversations.count(self.copy_conversation(&from, seq)?);
        }
        self.copy_the_rest(&from, &mut moved)?;
        Ok(Some(moved))
    }

    fn copy_run(&self, from: &Db<'_>, seq: i64) -> Result<bool> {
        let (to, columns) = (self.db()?.transaction()?, "id, workspace, run, details, summary");
        let mut run = rows(from, columns, "runs WHERE seq = ?", &params![seq])?.concat();
        run[1] = key(&to, &run[1]);
        let sql =
            format!("INSERT INTO runs ({columns}) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING seq");
        let Some(new_seq) = to.one(&sql, &run)? else { return Ok(false) };
        copy_parts(from, &to, &PARTS_OF_A_RUN, "run", [seq, new_seq])?;
        to.commit().map(|()| true)
    }

    /// One that had an owner keeps it, and so is closed as any other whose process has died.
    fn copy_conversation(&self, from: &Db<'_>, seq: i64) -> Result<bool> {
        let (to, columns) = (self.db()?.transaction()?, "id, repo, status, owner, folded, session, inbox");
        let head = rows(from, columns, "conversations WHERE seq = ?", &params![seq])?.concat();
        let sql = format!(
            "INSERT INTO conversations ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING seq"
        );
        let Some(new_seq) = to.one(&sql, &head)? else { return Ok(false) };
        copy_parts(from, &to, &PARTS_OF_A_CONVERSATION, "conversation", [seq, new_seq])?;
        let columns = "id, conversation, url, attempts, due";
        let owed = rows(from, columns, "webhooks WHERE conversation = ?", &head[..1])?;
        to.insert(&format!("webhooks ({columns})"), owed, "ON CONFLICT (id) DO NOTHING")?;
        to.commit().map(|()| true)
    }

    fn copy_entries(&self, from: &Db<'_>, tally: &mut Tally) -> Result<()> {
        // In their order, which decides between entries of equal score.
        let repos: Vec<String> = from.column("SELECT name FROM kb_repos ORDER BY number", &[])?;
        self.write_kb(|to| repos.iter().try_for_each(|repo| kb::index::shelf_of(to.0, repo, true).map(drop)))?;
        for seqs in from.column::<i64>("SELECT seq FROM kb_entries ORDER BY seq", &[])?.chunks(ENTRIES_AT_ONCE) {
            let copied =
                self.write_kb(|to| seqs.iter().map(|&seq| copy_entry(from, to, seq)).collect::<Result<Vec<_>>>());
            copied?.into_iter().for_each(|is_copied| tally.count(is_copied));
        }
        Ok(())
    }

    fn copy_the_rest(&self, from: &Db<'_>, moved: &mut Moved) -> Result<()> {
        let to = self.db()?.transaction()?;
        for mut baseline in rows(from, "workspace, command, started, templates", "baselines", &[])? {
            (baseline[0], baseline[1]) = (key(&to, &baseline[0]), key(&to, &baseline[1]));
            to.insert("baselines", [baseline], "ON CONFLICT DO NOTHING")?;
        }
        for token in rows(from, "hash, name, token", "tokens", &[])? {
            let is_copied = to.execute("INSERT INTO tokens VALUES (?, ?, ?) ON CONFLICT DO NOTHING", &token)? > 0;
            match (to.scalar("SELECT EXISTS (SELECT 1 FROM tokens WHERE hash = ?)", &token[..1])?, &token[1]) {
                (false, Value::Text(name)) => moved.tokens_left.push(name.to_string()),
                _ => moved.tokens.count(is_copied),
            }
        }
        for change in rows(from, "at, who, what", "audit ORDER BY seq", &[])? {
            let sql = "INSERT INTO audit (at, who, what) SELECT ?1, ?2, ?3
                       WHERE NOT EXISTS (SELECT 1 FROM audit WHERE at = ?1 AND who = ?2 AND what = ?3)";
            to.execute(sql, &change)?;
        }
        to.commit()
    }
}

fn copy_entry(from: &Db<'_>, to: &mut Writer<'_>, seq: i64) -> Result<bool> {
    let sql =
        "SELECT id, repo, status, is_deleted, is_awaiting, created, digest, entry, folded, tags, coalesce(place, 0),
                      coalesce(problem, ''), coalesce(rest, '')
               FROM kb_entries LEFT JOIN kb_index ON kb_index.rowid = place WHERE seq = ?";
    let clues = from.column("SELECT clue FROM kb_clues WHERE entry = ?", &params![seq])?;
    let mut found = from.all(sql, &params![seq], |row| {
        let entry = kb::Row {
            id: row.get(0)?,
            repo: row.get(1)?,
            status: row.get(2)?,
            is_deleted: row.get(3)?,
            is_awaiting: row.get(4)?,
            created: row.get(5)?,
            digest: row.get(6)?,
            json: row.get(7)?,
            folded: row.get(8)?,
            is_approved: kb::index::is_approved(row.get(10)?),
            terms: [row.get(11)?, row.get(12)?],
            clues: clues.clone(),
            tags: Vec::new(),
        };
        Ok((entry, row.get::<String>(9)?))
    })?;
    let (entry, tags) = found.pop().ok_or(Error::Mistyped)?;
    let (id, digest) = (entry.id.clone(), entry.digest.clone());
    if to.entry::<serde::de::IgnoredAny>(&id)?.is_some() {
        return Ok(false);
    }
    to.put_with_tags(entry, &tags)?;
    let sql = "SELECT id, unrelated, vector FROM kb_vectors JOIN kb_models ON number = model WHERE entry = ?";
    from.each(sql, &params![seq], |row| {
        let model = to.add_model(row.get(0)?, row.get(1)?)?;
        to.put_quantized(&id, &digest, model, row.get::<&[u8]>(2)?.to_vec())
    })?;
    Ok(true)
}

/// `parent` is the column that names what they are parts of, and has the two values.
fn copy_parts(from: &Db<'_>, to: &Db<'_>, parts: &[(&str, &str)], parent: &str, [old, new]: [i64; 2]) -> Result<()> {
    for (table, columns) in parts {
        let mut rows = rows(from, columns, &format!("{table} WHERE {parent} = ?"), &params![old])?;
        rows.iter_mut().for_each(|row| row.push(new.into()));
        to.insert(&format!("{table} ({columns}, {parent})"), rows, "")?;
    }
    Ok(())
}

fn rows(db: &Db<'_>, columns: &str, from: &str, params: &[Value<'_>]) -> Result<Vec<Vec<Value<'static>>>> {
    let typed = |(value, column): (&Value<'_>, &str)| match value {
        Value::Int(number) if FLAGS.iter().any(|start| column.starts_with(start)) => Value::Bool(*number != 0),
        other => other.clone().into_owned(),
    };
    db.all(&format!("SELECT {columns} FROM {from}"), params, |row| {
        Ok(row.0.iter().zip(columns.split(", ")).map(typed).collect())
    })
}

fn key(db: &Db<'_>, value: &Value<'_>) -> Value<'static> {
    match value {
        Value::Text(text) => db.key(text).into_owned().into(),
        other => other.clone().into_owned(),
    }
}
