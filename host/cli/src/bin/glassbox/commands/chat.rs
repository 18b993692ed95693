use crate::chat_text::Screen;
use crate::options::PluginFlags;
use crate::output;
use crate::signals::Signals;
use anyhow::{Context, bail};
use console::style;
use futures::StreamExt;
use glassbox_agent::{Agent, Question, Status};
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::mpsc;

const INTERRUPTED: u8 = 130;
/// At a terminal, lines that come this close together were pasted, and are one message.
const PASTE: Duration = Duration::from_millis(30);
/// More than the agent takes, so that it is the one to refuse.
const MOST_READ: u64 = 65 << 20;
const HELP: &str = "Type while it works to steer it. Ctrl-C stops an answer, /new starts over, Ctrl-D or /quit leaves.";

#[derive(clap::Args)]
pub struct Args {
    /// A repository of the config [default: the only one]
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Continue this conversation
    #[arg(long, value_name = "ID", conflicts_with_all = ["repo", "log", "run", "command"])]
    resume: Option<String>,
    /// Digest this log for the first question
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Start the first question from this stored run
    #[arg(long, value_name = "RUN_ID")]
    run: Option<String>,
    /// Run this in the repository for the first question
    #[arg(long, value_name = "LINE")]
    command: Option<String>,
    /// Print the events, one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plugins: PluginFlags,
}

struct Chat {
    agent: Agent,
    /// What the next conversation starts with.
    next: Question,
    id: Option<String>,
    lines: mpsc::Receiver<String>,
    is_typed: bool,
    signals: Signals,
    screen: Screen,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<u8> {
    let runs = args.plugins.runs(base_dir)?;
    let (config, agent) = (runs.home().load()?, Agent::new(runs.clone()));
    agent.recover().await?;
    let repo = match (&args.resume, &args.repo, config.repos.as_slice()) {
        (Some(id), ..) => agent.session(id).await?.repo,
        (_, Some(name), _) => config.repo(name)?.name.clone(),
        (.., [only]) => only.name.clone(),
        (.., []) => bail!("no repository is configured\n  add one to `repos` in the config"),
        (.., all) => {
            let names: Vec<&str> = all.iter().map(|repo| repo.name.as_str()).collect();
            bail!("name a repository with --repo\n  configured: {}", names.join(", "))
        }
    };
    let log = args.log.as_deref().map(read_log).transpose()?;
    let (is_typed, mut screen) = (io::stdin().is_terminal(), Screen::new(args.json));
    if is_typed {
        screen.remark(&format!("{}\n{}", style(format!("Ask about {repo}.")).bold(), style(HELP).dim()))?;
    }
    let next = Question { repo, log, run_id: args.run, command: args.command, ..Question::default() };
    let mut chat =
        Chat { agent, next, id: args.resume, lines: read_lines(), is_typed, signals: Signals::listen()?, screen };
    let code = chat.converse().await;
    chat.agent.shut_down(Duration::ZERO).await;
    runs.shut_down().await;
    if let Some(id) = chat.id {
        chat.screen.remark(&format!("\n{}", style(format!("To go on: glassbox chat --resume {id}")).dim()))?;
    }
    code
}

fn read_log(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MOST_READ).read_to_end(&mut bytes));
    read.map_err(|error| anyhow::anyhow!("cannot read {}: {error}\n  give a log file", path.display()))?;
    Ok(glassbox_model::saved_text(&bytes))
}

fn read_lines() -> mpsc::Receiver<String> {
    let (lines, read) = mpsc::channel(64);
    std::thread::spawn(move || {
        let mut line = Vec::new();
        while io::stdin().lock().take(MOST_READ).read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
            && lines.blocking_send(glassbox_model::saved_text(&std::mem::take(&mut line))).is_ok()
        {}
    });
    read
}

/// With the rest of a paste.
async fn whole(mut message: String, lines: &mut mpsc::Receiver<String>) -> String {
    while let Ok(Some(line)) = tokio::time::timeout(PASTE, lines.recv()).await {
        message.push_str(&line);
    }
    message
}

impl Chat {
    /// Answers the exit code, which from a pipe is 1 if a question failed.
    async fn converse(&mut self) -> anyhow::Result<u8> {
        let mut code = 0;
        loop {
            if self.is_typed {
                self.screen.prompt()?;
            }
            let line = tokio::select! {
                line = self.lines.recv() => line,
                signal = self.signals.next() => return Ok(signal),
            };
            let Some(line) = line else { return Ok(code) };
            let message = if self.is_typed { whole(line, &mut self.lines).await } else { line };
            match message.trim() {
                "" => {}
                "/quit" | "/exit" => return Ok(code),
                "/help" => self.screen.remark(HELP)?,
                "/new" => self.id = None,
                message => match self.send(message).await {
                    Ok(Ok(status)) if status == Status::Completed || self.is_typed => {}
                    Ok(Ok(_)) => code = 1,
                    Ok(Err(signal)) => return Ok(signal),
                    Err(error) if self.is_typed => output::warn(&error.to_string()),
                    Err(error) => return Err(error),
                },
            }
        }
    }

    /// Shows the answer. The inner error is a signal that ends the chat.
    async fn send(&mut self, message: &str) -> anyhow::Result<Result<Status, u8>> {
        let mut after = 0;
        if let Some(id) = &self.id {
            after = self.agent.steer(id, message).await?;
        } else {
            let plain = Question { repo: self.next.repo.clone(), ..Question::default() };
            let question = Question { question: message.to_owned(), ..std::mem::replace(&mut self.next, plain) };
            self.id = Some(self.agent.ask(question).await?.id);
        }
        let id = self.id.as_deref().context("the conversation has no id")?;
        let (mut events, mut signal) = (self.agent.events(id, after).boxed(), None);
        loop {
            tokio::select! {
                event = events.next() => {
                    let Some(event) = event.transpose()? else { break };
                    after = event.id;
                    self.screen.show(&event, self.is_typed)?;
                }
                Some(line) = self.lines.recv(), if self.is_typed => {
                    if let Err(error) = self.agent.steer(id, &whole(line, &mut self.lines).await).await {
                        output::warn(&error.to_string());
                    }
                    // The message may have come just after the end, where the old stream stops.
                    events = self.agent.events(id, after).boxed();
                }
                code = self.signals.next() => {
                    signal = Some(code).filter(|&code| code != INTERRUPTED || !self.is_typed);
                    drop(events);
                    self.agent.abort(id).await?;
                    events = self.agent.events(id, after).boxed();
                }
            }
        }
        let session = self.agent.session(id).await?;
        self.screen.footer(&session)?;
        Ok(signal.map_or(Ok(session.status), Err))
    }
}
