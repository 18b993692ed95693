use crate::{options, output};
use glassbox_store::{Moved, RETENTION_FILE, Tally};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (home, store) = options::home_and_store(base_dir)?;
    anyhow::ensure!(store.is_shared(), "no database is named; set GLASSBOX_DATABASE_URL and GLASSBOX_OBJECT_STORE");
    // The database is tied to the first object store that it is used with.
    anyhow::ensure!(
        std::env::var("GLASSBOX_OBJECT_STORE").is_ok_and(|place| !place.trim().is_empty()),
        "no object store is named; set GLASSBOX_OBJECT_STORE to s3://BUCKET/PREFIX or file:///FOLDER"
    );
    let (store, base_dir) = (store.open()?, home.base_dir());
    let unused = home.seed()?;
    // First, so that no replica that is running evicts what this limit keeps.
    if let (Ok(limit), None) = (std::fs::read(base_dir.join(RETENTION_FILE)), store.setting(RETENTION_FILE)?) {
        store.set_setting(RETENTION_FILE, &glassbox_model::saved_text(&limit))?;
    }
    let progress = ProgressBar::new(0).with_style(ProgressStyle::with_template("{pos}/{len} runs {wide_bar}")?);
    let moved = store.copy_from(base_dir, |done, all| {
        progress.set_length(all as u64);
        progress.set_position(done as u64);
    });
    progress.finish_and_clear();
    let moved = moved.map_err(|error| anyhow::anyhow!("{error}\n  what was copied stays; migrate again to go on"))?;
    anyhow::ensure!(
        moved.is_some() || home.config_path().exists(),
        "{} has neither a config nor a database\n  name the base directory with --base-dir",
        base_dir.display()
    );
    for repo in home.config()?.repos.iter().filter(|repo| home.workdir(repo).exists()) {
        store.request_sync(&repo.name)?;
    }

    let Moved { runs, entries, conversations, tokens, runs_without_files, tokens_left } = moved.unwrap_or_default();
    for path in unused {
        output::warn(&format!(
            "{} was not copied, as the fleet has other settings\n  import it in Settings",
            path.display()
        ));
    }
    if let [id, ..] = &runs_without_files[..] {
        output::warn(&format!(
            "the base directory lacks the files of {}, such as {id}\n  if they are in another object store, copy its `runs/` to this one",
            output::counted(runs_without_files.len(), "run", "runs")
        ));
    }
    for name in tokens_left {
        output::warn(&format!(
            "the token {name:?} was not copied, as the fleet has another of that name\n  create a new one"
        ));
    }
    let line = |(name, Tally { copied, present }): (&str, Tally)| {
        let present = if present > 0 { format!(", and {present} there already") } else { String::new() };
        format!("  {name:<13}  {copied} copied{present}")
    };
    let lines = [("runs", runs), ("entries", entries), ("conversations", conversations), ("tokens", tokens)].map(line);
    Ok(output::print(&format!("{} is now in {}\n{}", base_dir.display(), home.config_place(), lines.join("\n")))?)
}
