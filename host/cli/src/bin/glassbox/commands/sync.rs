use crate::output;
use crate::signals::Signals;
use console::style;
use glassbox_repos::{Action, Error, Synced};
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Only these [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print an array of JSON objects
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (home, store) = &crate::options::home_and_store(base_dir)?;
    let config = home.load()?;
    let repos = config.repos_named(&args.names)?;
    if repos.is_empty() && !args.json {
        let path = home.config_place();
        return Ok(output::print(&format!("no repository is configured; add one to `repos` in {path}"))?);
    }
    let cancel = Signals::listen()?.into_token();
    let width = repos.iter().map(|repo| console::measure_text_width(&repo.name)).max().unwrap_or_default();
    let (mut entries, mut failed) = (Vec::new(), Vec::new());
    for repo in repos {
        let name = console::pad_str(&repo.name, width, console::Alignment::Left, None);
        let spinner = indicatif::ProgressBar::new_spinner().with_message(format!("syncing {}", repo.name));
        spinner.enable_steady_tick(Duration::from_millis(100));
        let synced = glassbox_repos::sync(home, repo, cancel.clone()).await;
        spinner.finish_and_clear();
        if store.is_shared() {
            store.open()?.request_sync(&repo.name)?;
        }
        anyhow::ensure!(!matches!(synced, Err(Error::Canceled)), "interrupted; {} is as it was", repo.name);
        if !args.json {
            output::print(&format!("{name}  {}", row(&synced).replace('\n', &format!("\n{:1$}", "", width + 11))))?;
        }
        entries.push(match synced {
            Ok(synced) => json!({"name": repo.name, "status": "completed", "result": synced}),
            Err(error) => {
                failed.push(repo.name.as_str());
                json!({"name": repo.name, "status": "failed", "error": error.to_string()})
            }
        });
    }
    if args.json {
        output::print(&json!(entries).to_string())?;
    }
    anyhow::ensure!(failed.is_empty(), "could not sync {}", failed.join(", "));
    Ok(())
}

fn row(synced: &Result<Synced, Error>) -> String {
    let Synced { action, branch, commit, note } = match synced {
        Ok(synced) => synced,
        Err(error) => return format!("{}  {}", style("failed   ").red(), output::plain(&error.to_string())),
    };
    let action = match action {
        Action::Cloned => style("cloned   ").green(),
        Action::Updated => style("updated  ").green(),
        Action::Unchanged => style("unchanged").dim(),
        Action::Skipped => style("skipped  ").yellow(),
    };
    let place = commit.as_ref().map(|commit| format!("{} at {commit:.10}", branch.as_deref().unwrap_or("no branch")));
    let lines: Vec<_> = place.into_iter().chain(note.clone()).collect();
    format!("{action}  {}", output::plain(&lines.join("\n  ")))
}
