use super::hook::routed;
use crate::options::{PluginFlags, ReplyFlags, duration};
use crate::signals::Signals;
use crate::{output, summary};
use futures::future::OptionFuture;
use glassbox_model::Status;
use glassbox_runs::{RunRequest, SecondPass};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const TIMED_OUT: u8 = 124;
const REDRAW: Duration = Duration::from_millis(120);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    reply: ReplyFlags,
    /// Follow the logs of this container, Compose service or Compose project
    #[arg(long, value_name = "NAME")]
    container: Vec<String>,
    /// Follow the logs, restarts and warning events of the Kubernetes pods with this name or these labels
    #[arg(long, value_name = "[NAMESPACE/]SELECTOR")]
    pod: Vec<String>,
    /// Follow this log file
    #[arg(long, value_name = "PATH")]
    log_file: Vec<PathBuf>,
    /// Look for source maps under this folder too
    #[arg(long, value_name = "DIR")]
    source_maps: Option<PathBuf>,
    /// End the command after this long, as 90s, 5m, 1h or milliseconds; 0 never does
    /// [default: after 120 s with neither output nor test progress, or after an hour]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Do not run failed tests again to find suspects
    #[arg(long)]
    no_examine: bool,
    /// The most time for running them again [default: as long as the command took, from 10s to 60s]
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "no_examine")]
    examine_time: Option<Duration>,
    /// Label the workspace; runs with the same label are compared [default: the working directory]
    #[arg(long, value_name = "ID")]
    sandbox_id: Option<String>,
    /// Pass the command's own output on to standard error as it comes, not masked
    #[arg(long)]
    show_output: bool,
    /// Fit the text form into so many lines, for `head` or `tail`
    #[arg(long, value_name = "N")]
    lines: Option<NonZero<usize>>,
    /// Send the run to the team's service, and print the address of its page
    #[arg(long)]
    push: bool,
    #[command(flatten)]
    plugins: PluginFlags,
    #[command(flatten)]
    hook: routed::Flags,
    /// The program and its arguments, or one quoted line for the shell
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<String>,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<u8> {
    let (line, is_routed) = (shell_line(&args.command)?, args.hook.routed);
    let unstarted = |error: anyhow::Error| if is_routed { routed::run_bare(&line, &error) } else { error };
    let answer_by = args.hook.time_to_answer().map(|time| Instant::now() + time);
    let runs = args.plugins.runs(base_dir.clone()).map_err(unstarted)?;
    let mut signals = Signals::listen()?;
    let request = RunRequest {
        command: line.clone(),
        // The command's prompts are not shown, so at a terminal it would wait for an answer that nobody knows to give.
        inherits_stdin: !std::io::stdin().is_terminal(),
        shows_output: args.show_output,
        sandbox_id: args.sandbox_id,
        containers: args.container,
        pods: args.pod,
        log_files: args.log_file,
        source_maps: args.source_maps,
        timeout: args.timeout.or(is_routed.then_some(Duration::ZERO)),
        summary: args.reply.options(),
        second_pass: SecondPass {
            is_wanted: args.no_examine.then_some(false).or(args.examine_time.map(|_| true)),
            allowance: args.examine_time,
            answer_by,
        },
        ..RunRequest::default()
    };
    let mut started = runs.start(request).await.map_err(|error| unstarted(error.into()))?;

    let progress = if args.show_output { ProgressBar::hidden() } else { ProgressBar::new_spinner() }
        .with_style(ProgressStyle::with_template("{spinner:.cyan} {elapsed:>3} {wide_msg:.dim}")?);
    let (mut interrupted, mut tell_at) = (None, answer_by.filter(|_| args.lines.is_none() && !args.show_output));
    let finished = loop {
        tokio::select! {
            finished = started.finished() => break finished,
            code = signals.next() => {
                // At the second signal, leave the tree to its supervisor and the evidence unread.
                if interrupted.replace(code).is_some() {
                    progress.finish_and_clear();
                    return Ok(code);
                }
                started.cancel();
            }
            Some(()) = OptionFuture::from(tell_at.map(|time| tokio::time::sleep_until(time.into()))) => {
                tell_at = None;
                routed::tell_progress(&tokio::task::block_in_place(|| started.so_far()));
            }
            () = tokio::time::sleep(REDRAW), if !progress.is_hidden() => {
                let line = if interrupted.is_some() { "stopping…".to_owned() } else { started.last_line() };
                progress.set_message(output::plain(line.trim()));
                progress.tick();
            }
        }
    };
    progress.finish_and_clear();
    let finished = finished.map_err(|error| match started.never_ran(&error) && interrupted.is_none() {
        true => unstarted(error.into()),
        false => error.into(),
    })?;
    let occasion = summary::Occasion {
        printed: finished.printed.as_deref().filter(|_| !args.show_output),
        budget: args.reply.options().budget,
        is_routed,
        lines: args.lines.map(NonZero::get),
        base_dir: Some(runs.home().base_dir()).filter(|_| base_dir.is_some() || args.hook.moved),
    };
    summary::print(&finished.diagnosis, args.reply.format().unwrap_or_default(), &occasion)?;
    if args.push {
        super::push::after(&runs, &finished, args.reply.format().unwrap_or_default());
    }
    Ok(interrupted.unwrap_or(match finished.run.status {
        Status::Timeout => TIMED_OUT,
        _ => finished.run.signal.map_or(finished.run.exit_code, |signal| 128 + signal) as u8,
    }))
}

/// Several words are an argument vector, kept as they are; leading `NAME=value` words still set variables.
fn shell_line(words: &[String]) -> anyhow::Result<String> {
    if let [line] = words
        && !(line.contains(' ') && std::path::Path::new(line).is_file())
    {
        return Ok(line.clone());
    }
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let assignments = words.iter().map_while(|word| word.split_once('=').filter(|(name, _)| is_name(name)));
    let mut quoted = assignments
        .map(|(name, value)| Ok(format!("{name}={}", shlex::try_quote(value)?)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    quoted.push(shlex::try_join(words[quoted.len()..].iter().map(String::as_str))?);
    Ok(quoted.join(" "))
}
