use crate::options::PluginFlags;
use crate::output;
use console::style;
use glassbox_model::{KnownCounts, MILLISECOND, Run, Status};
use serde_json::json;
use std::path::PathBuf;

/// More would scroll the newest out of sight.
const ROWS_AT_A_TERMINAL: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// Print an array of JSON objects
    #[arg(long)]
    json: bool,
    /// Only the runs with this label
    #[arg(long, value_name = "ID")]
    sandbox_id: Option<String>,
}

pub fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let runs = PluginFlags::default().runs(base_dir)?.list(args.sandbox_id.as_deref())?;
    let text = if args.json {
        let entry = |run: &Run| {
            let mut entry = json!({
                "run_id": run.id, "status": run.status, "exit_code": run.exit_code, "execution_time_ms": run.duration_ms,
                "startedAtMs": run.started / MILLISECOND, "command": run.command, "cwd": run.cwd,
                "sandbox_id": run.sandbox_id.as_deref().unwrap_or_default(),
            });
            if let Some(tests) = run.known_tests() {
                entry["tests"] = json!(tests);
            }
            entry
        };
        json!(runs.iter().map(entry).collect::<Vec<_>>()).to_string()
    } else if runs.is_empty() {
        "no runs yet; start one with: glassbox run -- npm test".to_owned()
    } else if runs.len() > ROWS_AT_A_TERMINAL && console::user_attended() {
        let rest = format!("and {} more; `glassbox runs | less` shows all", runs.len() - ROWS_AT_A_TERMINAL);
        runs.iter().take(ROWS_AT_A_TERMINAL).map(row).chain([rest]).collect::<Vec<_>>().join("\n")
    } else {
        runs.iter().map(row).collect::<Vec<_>>().join("\n")
    };
    Ok(output::print(&text)?)
}

fn row(run: &Run) -> String {
    let status = style(format!("{:<7}", run.status.name()));
    let status = match run.status {
        Status::Ok => status.green(),
        Status::Running => status.cyan(),
        Status::Unknown => status.yellow(),
        _ => status.red(),
    };
    let tests = match run.known_tests() {
        Some(KnownCounts { failed: failed @ 1.., total: Some(total), .. }) => format!("{failed}/{total} failed"),
        Some(KnownCounts { failed: failed @ 1.., .. }) => format!("{failed} failed"),
        Some(KnownCounts { passed: Some(passed), flaky, .. }) if passed + flaky > 0 => {
            format!("{} passed", passed + flaky)
        }
        _ => String::new(),
    };
    let label = run.sandbox_id.as_ref().map_or(String::new(), |label| format!("[{label}] "));
    let command = output::plain(&format!("{label}{}", run.command)).replace('\n', " ");
    let when = style(output::local_time(run.started)).dim();
    format!("{}  {when}  {status}  {tests:<14} {}", run.id, console::truncate_str(&command, 70, "…"))
}
