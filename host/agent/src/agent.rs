//! The front door: takes messages, and starts and stops their rounds.

use crate::briefing::{Attachments, DIGESTED, pasted};
use crate::live::Live;
use crate::record::Record;
use crate::workers::Workers;
use crate::workspace_cache::WorkspaceCache;
use crate::{Error, Question, Result, Session, Status, Usage, locked, named_run, round, text};
use glassbox_config::Home;
use glassbox_model::now_ms;
use glassbox_runs::Runs;
use glassbox_workspace::{Load, Queue, Turn};
use serde_json::json;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

/// Of a follow-up, a command, and what is kept of a question. A longer question is taken for a log, whatever it holds.
const LONGEST_MESSAGE: usize = 32 << 10;
const LONGEST_LOG: usize = 32 << 20;
/// At shutdown. The next process closes a conversation that takes longer.
const TIME_TO_END: Duration = Duration::from_secs(10);
/// While another process has claimed a conversation and not yet begun its round.
const CLAIM_POLL: Duration = Duration::from_millis(50);

/// Cheap to clone.
#[derive(Clone)]
pub struct Agent(pub(crate) Arc<AgentState>);

/// What all conversations of one agent use.
pub(crate) struct AgentState {
    pub home: Home,
    pub runs: Runs,
    pub workspaces: WorkspaceCache,
    pub record: Record,
    /// For reading and searching repositories.
    pub files: Workers,
    /// For digesting logs and querying runs.
    pub digests: Workers,
    /// For the knowledge base, whose every search instantiates a plugin.
    pub searches: Workers,
    pub totals: Mutex<Usage>,
    pub live: Mutex<HashMap<String, Arc<Live>>>,
    /// Held between claiming a conversation and making it live, when it would look like an orphan.
    pub claiming: tokio::sync::Mutex<()>,
    /// Whether a task looks out for orders. It changes only under the lock of `live`.
    pub is_obeying: AtomicBool,
    pub last_recovery: Mutex<Instant>,
    queue: Queue,
    is_closing: AtomicBool,
}

impl Agent {
    pub fn new(runs: Runs) -> Agent {
        let home = runs.home().clone();
        Agent(Arc::new(AgentState {
            workspaces: WorkspaceCache::new(runs.clone()),
            record: Record::new(&home, runs.store()),
            queue: Queue::new(home.clone(), runs.store().clone(), "questions"),
            home,
            runs,
            files: Workers::new(4),
            digests: Workers::new(2),
            searches: Workers::new(2),
            totals: Mutex::default(),
            live: Mutex::default(),
            claiming: tokio::sync::Mutex::default(),
            is_obeying: AtomicBool::new(false),
            last_recovery: Mutex::new(Instant::now()),
            is_closing: AtomicBool::new(false),
        }))
    }

    /// The question is stored when this returns, and is worked on whether or not anybody listens.
    pub async fn ask(&self, Question { repo, question, log, run_id, command }: Question) -> Result<Session> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (log, run_id, command) = (given(log), given(run_id), given(command));
        let repo = self.0.home.config()?.repo(&repo)?.name.clone();
        check("question", &question, LONGEST_LOG)?;
        log.iter().try_for_each(|log| check("log", log, LONGEST_LOG))?;
        command.iter().try_for_each(|command| check("command", command, LONGEST_MESSAGE))?;
        let run_id = match run_id {
            Some(id) => Some(named_run::find(&self.0, &repo, id.trim()).await?),
            None => None,
        };
        let (masker, is_small) = (self.0.home.masker()?, log.is_none() && question.len() <= LONGEST_MESSAGE);
        let masked_command = command.as_deref().map(|command| masker.mask(command).into_owned());
        let mut secrets = self.0.home.known_secrets()?;
        let prepare = move || {
            // Once masked, a line no longer tells the digest which bare words are secrets too.
            [&question].into_iter().chain(&log).for_each(|text| secrets.learn_from_lines(text));
            let masker = secrets.masker();
            let (question, log) = (masker.mask(question.trim()), log.as_deref().map(|log| masker.mask(log)));
            let whole = || pasted::log_in(&question).unwrap_or_else(|| pasted::apart(&question)).log;
            let pasted = (question.len() > LONGEST_MESSAGE).then(|| whole().into());
            let log = pasted.into_iter().chain(log).reduce(|pasted, log| pasted + "\n" + log).map(String::from);
            let attachments = Attachments { log, run_id, command: masked_command };
            let question = text::cut_middle(&question, LONGEST_MESSAGE, DIGESTED);
            (question.into_owned(), (attachments != Attachments::default()).then(|| json!(attachments).to_string()))
        };
        let (question, attachments) = if is_small { prepare() } else { self.0.files.run(prepare).await? };

        let id = format!("rec_{}", ulid::Ulid::generate());
        let session = Session { id, repo, question: question.clone(), created_at: now_ms(), ..Session::default() };
        let live = Live::new(self.0.record.clone(), session, Vec::new());
        Ok(self.begin(live, self.0.queue.join().await?, Opening { message: question, attachments, command })?.await?.0)
    }

    /// Steers a conversation that runs, or continues one that has ended.
    /// Answers the id of the last event before the message's own.
    pub async fn steer(&self, id: &str, message: &str) -> Result<u64> {
        check("message", message, LONGEST_MESSAGE)?;
        let mut secrets = self.0.home.known_secrets()?;
        secrets.learn_from_lines(message);
        let message = secrets.masker().mask(message.trim()).into_owned();
        loop {
            if let Some(live) = self.live(id) {
                match live.tell(&message, None)? {
                    Some(stored) => return stored.await,
                    None => live.gone.cancelled().await,
                }
                continue;
            }
            if !self.session(id).await?.status.is_at_rest() {
                match self.order(id, Some(&message)).await? {
                    Some(before) => return Ok(before),
                    None => continue,
                }
            }
            // In a task of its own, so that a caller who hangs up cannot leave a claim behind.
            let reopened = tokio::spawn(self.clone().reopen(id.to_owned(), message.clone()));
            if let Some(before) = reopened.await?? {
                return Ok(before);
            } else if self.live(id).is_none() {
                tokio::time::sleep(CLAIM_POLL).await;
            }
        }
    }

    /// None if another message has reopened it meanwhile, here or in another process.
    async fn reopen(self, id: String, message: String) -> Result<Option<u64>> {
        let repo = self.session(&id).await?.repo;
        self.0.home.config()?.repo(&repo)?;
        self.recover().await?;
        let claiming = self.0.claiming.lock().await;
        if self.live(&id).is_some() {
            return Ok(None);
        }
        self.check_open()?;
        let turn = self.0.queue.join().await?;
        let Some((session, inbox)) = self.0.record.claim(id).await? else { return Ok(None) };
        let live = Live::new(self.0.record.clone(), Session { result: None, error: None, ..session }, inbox);
        let stored = self.begin(live, turn, Opening { message, attachments: None, command: None })?;
        drop(claiming);
        Ok(Some(stored.await?.1))
    }

    /// Makes the conversation live at once. Answers it as it was stored, with the id of the event before the message.
    fn begin(
        &self,
        live: Live,
        turn: Turn,
        Opening { message, attachments, command }: Opening,
    ) -> Result<impl Future<Output = Result<(Session, u64)>> + use<>> {
        let (live, mut all) = (Arc::new(live), locked(&self.0.live));
        self.check_open()?;
        let stored = live.update(|state, change| {
            state.session.status = if turn.is_called() { Status::Running } else { Status::Queued };
            state.receive(&message, change);
            change.attachments = attachments.map(Some);
        });
        let (session, agent, (tell, told)) = (live.session(), self.0.clone(), oneshot::channel());
        all.insert(live.id.clone(), live.clone());
        if !self.0.is_obeying.swap(true, Ordering::SeqCst) {
            tokio::spawn(self.clone().obey());
        }
        tokio::spawn(async move {
            let stored = stored.await;
            let is_stored = stored.is_ok();
            let _ = tell.send(stored);
            if is_stored {
                round::run(&agent, &live, turn, command).await;
            }
            locked(&agent.live).remove(&live.id);
            live.gone.cancel();
        });
        Ok(async { Ok((session, told.await.map_err(|_| Error::ShuttingDown)??)) })
    }

    /// One that has ended already stays as it is.
    pub async fn abort(&self, id: &str) -> Result<Session> {
        if let Some(live) = self.live(id) {
            live.stop(Status::Aborted);
            live.gone.cancelled().await;
            return Ok(live.session());
        }
        let session = self.session(id).await?;
        if session.status.is_at_rest() {
            return Ok(session);
        }
        self.order(id, None).await?;
        self.session(id).await
    }

    /// Of this process.
    pub fn load(&self) -> Load {
        self.0.queue.load()
    }

    /// Of all replicas. It blocks.
    pub fn whole_load(&self) -> Result<Load> {
        Ok(self.0.queue.whole_load()?)
    }

    /// Since this process began.
    pub fn totals(&self) -> Usage {
        *locked(&self.0.totals)
    }

    /// Takes no more questions, gives those that run the time to end, and marks the rest as interrupted.
    pub async fn shut_down(&self, grace: Duration) {
        self.0.is_closing.store(true, Ordering::SeqCst);
        let all: Vec<Arc<Live>> = locked(&self.0.live).values().cloned().collect();
        let all_gone = || futures::future::join_all(all.iter().map(|live| live.gone.cancelled()));
        let queued = all.iter().filter(|live| live.session().status == Status::Queued);
        queued.for_each(|live| live.stop(Status::Interrupted));
        if tokio::time::timeout(grace, all_gone()).await.is_err() {
            all.iter().for_each(|live| live.stop(Status::Interrupted));
            let _ = tokio::time::timeout(TIME_TO_END, all_gone()).await;
        }
    }

    pub(crate) fn live(&self, id: &str) -> Option<Arc<Live>> {
        locked(&self.0.live).get(id).cloned()
    }

    fn check_open(&self) -> Result<()> {
        if self.0.is_closing.load(Ordering::SeqCst) { Err(Error::ShuttingDown) } else { Ok(()) }
    }
}

struct Opening {
    message: String,
    attachments: Option<String>,
    /// As it was given: the stored one is masked.
    command: Option<String>,
}

fn check(field: &str, text: &str, longest: usize) -> Result<()> {
    if text.trim().is_empty() {
        Err(Error::Invalid(format!("{field}: it is empty; say what you want to know")))
    } else if text.len() > longest {
        let most = if longest >= 1 << 20 { format!("{} MiB", longest >> 20) } else { format!("{} KiB", longest >> 10) };
        Err(Error::Invalid(format!(
            "{field}: it is longer than {most}; shorten it, or digest it and give the run's id"
        )))
    } else {
        Ok(())
    }
}
