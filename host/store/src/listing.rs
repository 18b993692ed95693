//! Lists of runs, newest first.

use crate::sql::{Conditions, Db, Value, params};
use crate::{Origin, Result, Store};
use glassbox_model::Run;
use serde::de::DeserializeOwned;

/// Counting further would make a page's cost grow with the store.
const MOST_COUNTED: u64 = 10_000;

/// What is unset holds for every run.
#[derive(Default)]
pub struct RunFilter<'a> {
    /// Any of these.
    pub repos: Option<&'a [String]>,
    /// With `repos`, the runs of these origins count too.
    pub or_origins: &'a [Origin],
    pub workspace: Option<&'a str>,
    pub branch: Option<&'a str>,
    /// The start of it.
    pub commit: Option<&'a str>,
    /// The start of it.
    pub id: Option<&'a str>,
    /// Neither green nor under way.
    pub has_failed: bool,
    /// In lower case. Each is found in the id, the command, the repository or the headline.
    pub words: &'a [&'a str],
}

pub struct RunPage<D> {
    /// Each with its repository, and its details if it has finished.
    pub runs: Vec<(Run, String, Option<D>)>,
    /// Those that match, counted up to some way past the page.
    pub total: u64,
    pub has_more: bool,
}

impl Store {
    /// The newest `most` of the runs whose ids start so.
    pub fn starting_with(&self, start: &str, most: u32) -> Result<Vec<Run>> {
        let mut which = Conditions::default();
        which.starts_with("id", start);
        self.runs(&format!("WHERE {which} ORDER BY seq + 0 DESC LIMIT ?"), &which.params_and([most.into()]))
    }

    pub fn list(&self, workspace: Option<&str>) -> Result<Vec<Run>> {
        self.newest(workspace, u32::MAX)
    }

    /// The first `most` of [`Store::list`].
    pub fn newest(&self, workspace: Option<&str>, most: u32) -> Result<Vec<Run>> {
        let mut which = Conditions::default();
        which.add_if("workspace = ?", workspace.map(|workspace| self.db().map(|db| db.key(workspace))).transpose()?);
        self.runs(&format!("WHERE {which} ORDER BY seq DESC LIMIT ?"), &which.params_and([most.into()]))
    }

    /// The nearest `most` of the runs that a run is compared with: before it, newest first, or after it, oldest first.
    pub fn neighbours(&self, run: &Run, are_later: bool, most: u32) -> Result<Vec<Run>> {
        let db = self.db()?;
        let Some((seqs, params)) = neighbours(&db, run, are_later, most)? else { return Ok(Vec::new()) };
        drop(db);
        self.runs(&format!("WHERE seq IN ({seqs}) ORDER BY seq {}", if are_later { "" } else { "DESC" }), &params)
    }

    pub fn matching(&self, filter: &RunFilter<'_>, most: u32) -> Result<Vec<Run>> {
        let (from, which) = self.source(&self.db()?, filter)?;
        let seqs = format!("SELECT run_heads.run FROM {from} WHERE {which} ORDER BY run_heads.run DESC LIMIT ?");
        self.runs(&format!("WHERE seq IN ({seqs}) ORDER BY seq DESC"), &which.params_and([most.into()]))
    }

    pub fn page<D: DeserializeOwned>(&self, filter: &RunFilter<'_>, limit: u32, offset: u32) -> Result<RunPage<D>> {
        let db = self.db()?;
        let (from, which) = self.source(&db, filter)?;
        let (seqs, most) =
            (format!("SELECT run_heads.run FROM {from} WHERE {which}"), u64::from(offset) + MOST_COUNTED);
        let counted: u64 =
            db.scalar(&format!("SELECT count(*) FROM ({seqs} LIMIT ?) found"), &which.params_and([(most + 1).into()]))?;
        let sql = format!(
            "SELECT runs.run, repo, details FROM runs JOIN run_heads ON run_heads.run = seq
             WHERE seq IN ({seqs} ORDER BY run_heads.run DESC LIMIT ? OFFSET ?) ORDER BY seq DESC"
        );
        let limit = counted.saturating_sub(offset.into()).min(limit.into());
        let rows = db.all(&sql, &which.params_and(params![limit, offset]), |row| {
            let details = row.get::<Option<&str>>(2)?.map(serde_json::from_str).transpose()?;
            Ok((row.json(0)?, row.get(1)?, details))
        })?;
        let runs = rows.into_iter().map(|(run, repo, details)| Ok((self.settled(&db, run)?, repo, details)));
        Ok(RunPage { runs: runs.collect::<Result<_>>()?, total: counted.min(most), has_more: counted > most })
    }

    /// The repositories that have a run.
    pub fn run_repos(&self) -> Result<Vec<String>> {
        // It steps through the index from one name to the next, and so reads a row of each.
        let next = "SELECT repo FROM run_heads WHERE nocase(repo) > nocase(?) ORDER BY nocase(repo) LIMIT 1";
        let (db, mut repos) = (self.db()?, Vec::<String>::new());
        while let Some(repo) = db.one(next, &params![repos.last().map_or("", String::as_str)])? {
            repos.push(repo);
        }
        Ok(repos)
    }

    pub fn count_runs(&self) -> Result<u64> {
        self.db()?.scalar("SELECT count(*) FROM runs", &[])
    }

    /// The tables and the conditions.
    fn source<'a>(&self, db: &Db<'_>, filter: &RunFilter<'a>) -> Result<(&'static str, Conditions<'a>)> {
        let RunFilter { repos, or_origins, workspace, branch, commit, id, has_failed, words } = *filter;
        let [mut which, mut of_repos, mut of_origins] = <[Conditions<'_>; 3]>::default();
        of_repos.of_repos("repo", repos);
        of_origins.one_of("origin", or_origins.iter().map(|origin| origin.name()));
        let either = if or_origins.is_empty() { of_repos.to_string() } else { format!("{of_repos} OR {of_origins}") };
        which.add(either, of_repos.params_and(of_origins.params));
        which.add_if("workspace = ?", workspace.map(|workspace| db.key(workspace)));
        which.add_if("branch = ?", branch);
        commit.into_iter().for_each(|start| which.starts_with("commit_id", start));
        id.into_iter().for_each(|start| which.starts_with("id", start));
        let own_id = "(SELECT id FROM runs own WHERE own.seq = run_heads.run)";
        which.has_words(words, &format!("substr(folded, 1, length(folded) - length({own_id}))"), own_id, None);
        if has_failed {
            which.add("NOT is_ok", []);
            let unfinished = "SELECT seq, id FROM run_heads JOIN runs ON seq = run_heads.run WHERE NOT is_finished";
            for (seq, id) in db.all(unfinished, &[], |row| Ok((row.get::<i64>(0)?, row.get::<String>(1)?)))? {
                which.add_if("run_heads.run <> ?", self.is_claimed(db, &id)?.then_some(seq));
            }
        }
        let needs_runs = workspace.is_some() || id.is_some();
        Ok((if needs_runs { "run_heads JOIN runs ON seq = run_heads.run" } else { "run_heads" }, which))
    }

    fn runs(&self, rest: &str, params: &[Value<'_>]) -> Result<Vec<Run>> {
        let db = self.db()?;
        db.json(&format!("SELECT run FROM runs {rest}"), params)?
            .into_iter()
            .map(|run| self.settled(&db, run))
            .collect()
    }
}

/// A statement for the `seq` of each, and its parameters. None if the run is not stored.
///
/// They are those of its workspace. Anyone who sends a run can name any workspace, so such a run meets only its own
/// repository's.
pub fn neighbours<'a>(
    db: &Db<'_>,
    run: &'a Run,
    are_later: bool,
    most: u32,
) -> Result<Option<(String, Vec<Value<'a>>)>> {
    let sql = "SELECT seq, CASE WHEN origin <> 'local' THEN repo END
               FROM runs LEFT JOIN run_heads ON run_heads.run = seq WHERE id = ?";
    let own = db.all(sql, &params![&run.id], |row| Ok((row.get::<i64>(0)?, row.get::<Option<String>>(1)?)))?.pop();
    let Some((seq, repo)) = own else { return Ok(None) };
    let (mut which, (side, order)) = (Conditions::default(), if are_later { (">", "") } else { ("<", "DESC") });
    which.add(format!("workspace = ? AND seq {side} ?"), params![db.key(run.workspace()), seq]);
    which.add_if("(SELECT nocase(repo) = nocase(?) FROM run_heads WHERE run_heads.run = seq)", repo);
    Ok(Some((
        format!("SELECT seq FROM runs WHERE {which} ORDER BY seq {order} LIMIT ?"),
        which.params_and([most.into()]),
    )))
}
