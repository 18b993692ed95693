use crate::options::{PluginFlags, WorkspaceFlag, budget, duration};
use crate::output::{self, labelled, plain, text};
use crate::signals::Signals;
use console::{Style, style};
use glassbox_runs::{Answer, Budget, ExamineRequest, Question};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
#[command(after_help = "Questions:
  probe FILE:LINE EXPR…  The values of the expressions each time that the test reaches the line
  order                  The test that pollutes this one
  flaky [N]              How many of N runs fail, and what differs when they do [default: 10]
  base [REF]             Whether it fails there too [default: HEAD, or HEAD~1 if nothing is edited]")]
pub struct Args {
    /// A run's id, the start of one, or `latest`
    #[arg(value_name = "RUN")]
    run_id: String,
    /// probe, order, flaky or base
    question: String,
    /// Put `--` before an expression that begins with a dash
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
    /// A part of the failed test's name [default: the first test of the first cause]
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// Print what an MCP client would get
    #[arg(long)]
    json: bool,
    /// The most tokens that the answer may take
    #[arg(long, value_name = "TOKENS", value_parser = budget, default_value = "1000")]
    budget: Budget,
    /// Answer with what is known after this time; 0 for no limit
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10m")]
    timeout: Duration,
    #[command(flatten)]
    workspace: WorkspaceFlag,
    #[command(flatten)]
    plugins: PluginFlags,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<u8> {
    let mut question = Question::parse(&args.question, &args.arguments)?;
    // A path that a shell has completed is from here, which need not be the run's folder.
    if let Question::Probe(probe) = &mut question
        && let Ok(path) = Path::new(&probe.file).canonicalize()
    {
        probe.file = path.display().to_string();
    }
    let (runs, mut signals, cancel) = (args.plugins.runs(base_dir)?, Signals::listen()?, CancellationToken::new());
    let run_id = runs.resolve(&args.run_id, &args.workspace.scope())?;
    let request = ExamineRequest {
        run_id,
        question,
        test: args.test,
        timeout: Some(args.timeout).filter(|time| !time.is_zero()),
    };
    let mut answer = std::pin::pin!(runs.examine(request, cancel.clone()));
    let answer = tokio::select! {
        answer = &mut answer => answer?,
        code = signals.next() => {
            cancel.cancel();
            tokio::select! { _ = answer => {}, _ = signals.next() => {} }
            return Ok(code);
        }
    };
    output::print(&if args.json {
        answer.to_json(args.budget)
    } else {
        for_terminal(&answer.clone().within(args.budget))
    })?;
    Ok(u8::from(answer.inconclusive))
}

fn for_terminal(answer: &Answer) -> String {
    let mut lines = vec![style(plain(&answer.sentence)).bold().to_string(), String::new()];
    let mut row = |label: &str, colour: Style, text: &str| lines.extend(labelled(label, &colour, &plain(text)));
    row("test", Style::new(), &answer.test);
    for hits in &answer.hits {
        let values =
            Vec::from_iter(hits.values.iter().map(|(expression, value)| format!("{expression} = {}", text(value))));
        let times = hits.count.map(|count| format!(" ×{count}")).unwrap_or_default();
        row(&format!("hit {}", hits.hit), Style::new().cyan(), &(values.join("\n") + &times));
    }
    row("failing", Style::new().red(), &answer.only_when_failing.join("\n"));
    row("passing", Style::new().green(), &answer.only_when_passing.join("\n"));
    row("note", Style::new().yellow(), &answer.notes.join("\n"));
    row(
        "more",
        Style::new().dim(),
        &answer.omitted.map(|count| format!("{count} left out; give a larger --budget")).unwrap_or_default(),
    );
    lines.join("\n")
}
