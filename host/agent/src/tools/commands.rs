//! The shell, and git's history.

use super::{Arguments, Output, Problem, Result, stopped};
use crate::round::Round;
use crate::text;
use glassbox_exec::Ending;
use glassbox_workspace::ShellOutput;
use std::time::Duration;

const SHELL_SECONDS: usize = 120;
const COMMITS_A_PAGE: usize = 20;
const DIFFS_A_PAGE: usize = 5;

pub async fn shell(round: &Round<'_>, arguments: &Arguments) -> Result<Output> {
    let seconds = arguments.number("timeout_seconds")?.filter(|&seconds| seconds > 0).unwrap_or(SHELL_SECONDS);
    let (line, timeout) = (arguments.required("command")?, Duration::from_secs(seconds as u64));
    let ShellOutput { ending, text } = round.synced()?.shell(&line, timeout, round.halt.clone()).await?;
    let ending = match ending {
        Ending::Exited(code) => format!("exit code {code}"),
        Ending::Signaled(signal) => format!("ended by signal {signal}"),
        Ending::TimedOut => format!("ended after {seconds} seconds; timeout_seconds allows more"),
        Ending::Canceled => return Err(stopped()),
    };
    let text = fitted(round, &text, "filter the output, or use run_test, whose whole output query_run pages through");
    Ok(format!("{text}\n[{ending}]").trim_start_matches('\n').to_owned().into())
}

pub async fn history(round: &Round<'_>, arguments: &Arguments) -> Result<Output> {
    let workspace = round.synced()?;
    let path = arguments.text("path").map(|path| workspace.resolve(&path)).transpose()?;
    let path = path
        .as_ref()
        .and_then(|path| path.strip_prefix(workspace.root()).ok()?.to_str())
        .filter(|path| !path.is_empty());
    let lines = path.zip(arguments.number("start_line")?);
    let (offset, commit) = (arguments.number("offset")?.unwrap_or(0), arguments.text("commit"));
    let count = if lines.is_some() { DIFFS_A_PAGE } else { COMMITS_A_PAGE };
    let mut args = vec!["--literal-pathspecs".to_owned()];
    if let Some(commit) = commit.as_deref().map(str::trim) {
        if commit.starts_with('-') || !commit.chars().all(|c| c.is_alphanumeric() || "._/~^-".contains(c)) {
            return Err(Problem("`commit` must be a hash or a name, such as HEAD~1".to_owned()));
        }
        // The hash of a file would show it, wherever in a larger checkout it lies.
        let commit = format!("{commit}^{{commit}}");
        args.extend(["show", "--stat", "--patch", "--no-ext-diff", "--no-textconv", &commit].map(String::from));
    } else {
        args.extend(["log", "--date=short", "--format=commit %h %ad %an: %s"].map(String::from));
        args.extend([format!("--max-count={count}"), format!("--skip={offset}")]);
        args.extend(arguments.text("text").map(|text| format!("-S{text}")));
    }
    match lines.filter(|_| commit.is_none()) {
        Some((path, first)) => {
            let first = first.max(1);
            args.push(format!("-L{first},{}:{path}", arguments.number("end_line")?.unwrap_or(first).max(first)));
        }
        // In a folder of a larger checkout, the rest is not this repository's.
        None => args.extend(["--", path.unwrap_or(".")].map(String::from)),
    }
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let ShellOutput { ending, text } = workspace.git(&args, round.halt.clone()).await?;
    let shown = fitted(round, &text, "give a `path`, or fewer lines");
    let listed = text.lines().filter(|line| line.starts_with("commit ")).count();
    match ending {
        Ending::Canceled => Err(stopped()),
        Ending::Exited(0) if shown.is_empty() => Ok("No commit matches.".to_owned().into()),
        Ending::Exited(0) if listed < count => Ok(shown.into()),
        Ending::Exited(0) => Ok(format!("{shown}\n[offset={} gets older commits.]", offset + count).into()),
        Ending::TimedOut => Err(Problem("git took too long; give a `path`".to_owned())),
        _ => Err(Problem(format!("git failed: {shown}"))),
    }
}

fn fitted(round: &Round<'_>, output: &str, remedy: &str) -> String {
    let plain = console::strip_ansi_codes(output);
    text::cut_middle(round.masker.mask(&plain).trim_end(), round.output_bytes(), remedy).into_owned()
}
