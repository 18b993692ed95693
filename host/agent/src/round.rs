//! The work from a message of the user's to its `final` event.

use crate::agent::AgentState;
use crate::briefing::{Attachments, Briefing};
use crate::checkout::Checkout;
use crate::conclusion::{self, Claim};
use crate::dialogue::Dialogue;
use crate::live::Live;
use crate::transcript::Transcript;
use crate::{Conclusion, Error, Failure, KbHit, Result, Status, event, prompt, text};
use futures::FutureExt;
use glassbox_config::Config;
use glassbox_llm::{Client, Message};
use glassbox_model::Masker;
use glassbox_workspace::{Turn, Workspace};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::OnceCell;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// The most of `agent.maxSeconds` that is kept for the model's last reply.
const TIME_TO_CONCLUDE: Duration = Duration::from_secs(60);
/// For work that was told to stop, to end its processes and hand in what it has.
const TIME_TO_STOP: Duration = Duration::from_secs(2);
const LONGEST_HIT_TEXT: usize = 2_000;

pub struct Round<'a> {
    pub agent: &'a AgentState,
    pub live: &'a Live,
    pub config: Arc<Config>,
    pub masker: Masker,
    pub repo: String,
    /// Or why there is none.
    pub workspace: std::result::Result<Workspace, String>,
    /// Fires when the round is stopped, or when it is time to conclude.
    pub halt: CancellationToken,
    pub deadline: Instant,
    /// Held from the first command or edit in a read-write repository.
    pub edit_lock: OnceCell<glassbox_store::Lease>,
    /// Once the model has been asked for its size.
    context_tokens: OnceLock<u32>,
    _alarm: AbortOnDropHandle<()>,
}

pub enum Outcome {
    Concluded(Claim),
    /// With what could be said all the same.
    Failed(Failure, Option<Conclusion>),
    Stopped,
}

/// `command` is the one that came with the question.
pub async fn run(agent: &AgentState, live: &Live, turn: Turn, command: Option<String>) {
    let worked = AssertUnwindSafe(work(agent, live, &turn, command)).catch_unwind().await;
    let outcome = worked.unwrap_or_else(|_| Err(Error::Bug("the agent panicked".to_owned()))).unwrap_or_else(|error| {
        let code = if matches!(error, Error::Config(_) | Error::Workspace(_)) { "bad_config" } else { "internal" };
        Outcome::Failed(Failure { code: code.to_owned(), message: error.to_string() }, None)
    });
    drop(turn);
    let stored = live.end(|session, stopped_as| {
        (session.status, session.result, session.error) = match outcome {
            Outcome::Concluded(claim) => (Status::Completed, Some(claim.conclusion), None),
            Outcome::Failed(failure, result) if stopped_as.is_none() => (Status::Failed, result, Some(failure)),
            _ => (stopped_as.unwrap_or(Status::Interrupted), None, None),
        };
    });
    // If even this cannot be stored, the next reader finds an orphan and closes it.
    let _ = stored.await;
}

async fn work(agent: &AgentState, live: &Live, turn: &Turn, mut command: Option<String>) -> Result<Outcome> {
    if live.stopped.run_until_cancelled(turn.called()).await.is_none() {
        return Ok(Outcome::Stopped);
    }
    if live.session().status == Status::Queued {
        let started = live.update(|state, change| {
            state.session.status = Status::Running;
            change.events.push(event::of_session(&state.session, None));
        });
        started.await?;
    }
    let mut transcript = Transcript::load(&agent.record, &live.id).await?;
    loop {
        let round = Round::new(agent, live)?;
        match Box::pin(round.answer(&mut transcript, command.take())).await? {
            _ if live.stopped.is_cancelled() => return Ok(Outcome::Stopped),
            Outcome::Concluded(_) | Outcome::Failed(..) if !live.stop_listening() => {}
            Outcome::Concluded(mut claim) => {
                conclusion::check_citations(&round, &mut claim).await?;
                conclusion::remember(&round, &mut claim).await?;
                return Ok(Outcome::Concluded(claim));
            }
            Outcome::Failed(failure, Some(result)) => {
                let mut claim = Claim::from(result);
                conclusion::check_citations(&round, &mut claim).await?;
                return Ok(Outcome::Failed(failure, Some(claim.conclusion)));
            }
            other => return Ok(other),
        }
    }
}

/// None if `work` does not end soon after `stop` fires.
pub async fn unless_stuck<T>(stop: &CancellationToken, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        result = work => Some(result),
        () = stop.cancelled().then(|()| tokio::time::sleep(TIME_TO_STOP)) => None,
    }
}

impl<'a> Round<'a> {
    fn new(agent: &'a AgentState, live: &'a Live) -> Result<Round<'a>> {
        let (config, repo) = (agent.home.config()?, live.session().repo);
        let workspace = match agent.workspaces.open(&repo) {
            Err(error @ glassbox_workspace::Error::NotSynced { .. }) => Err(error.to_string()),
            opened => Ok(opened?),
        };
        let time = Duration::from_secs(config.agent.max_seconds.into());
        let (halt, deadline) = (live.stopped.child_token(), Instant::now() + time);
        let (alarm, rings_at) = (halt.clone(), deadline - TIME_TO_CONCLUDE.min(time / 4));
        let _alarm =
            AbortOnDropHandle::new(tokio::spawn(tokio::time::sleep_until(rings_at).map(move |()| alarm.cancel())));
        let masker = match &workspace {
            Ok(workspace) => workspace.masker()?,
            Err(_) => agent.home.masker()?,
        };
        let (edit_lock, context_tokens) = (OnceCell::new(), OnceLock::new());
        Ok(Round { agent, live, config, masker, repo, workspace, halt, deadline, edit_lock, context_tokens, _alarm })
    }

    async fn answer(&self, transcript: &mut Transcript, command: Option<String>) -> Result<Outcome> {
        let stopped = if command.is_none() { self.drop_stopped_command().await? } else { None };
        let mut briefing = Briefing::gather(self, command).await?;
        briefing.warnings.extend(stopped.as_deref().map(prompt::command_stopped));
        if self.live.stopped.is_cancelled() {
            return Ok(Outcome::Stopped);
        }
        transcript.push(Message::user(briefing.for_the_model()));
        let client = Client::new(&self.agent.home, &self.config.model);
        let stored = self.live.update(|state, change| {
            state.inbox.drain(..briefing.messages.len());
            state.session.model = client.as_ref().ok().and_then(Option::as_ref).map(Client::name);
            (change.messages, change.attachments) = (transcript.unstored(), Some(None));
        });
        stored.await?;
        match client {
            Ok(Some(client)) => Dialogue::new(self, &client, transcript, &briefing).await?.run().await,
            Err(error) => self.fail(&briefing, &error).await,
            Ok(None) => {
                let why = format!(
                    "No model was used, as there is no key for {}: this answer comes from the evidence alone.",
                    self.config.model.provider
                );
                let conclusion = conclusion::from_evidence(self, &briefing, &why).await?;
                transcript.push(Message::assistant(conclusion.summary.clone(), Vec::new()));
                self.live.update(|_, change| change.messages = transcript.unstored()).await?;
                Ok(Outcome::Concluded(Claim::from(conclusion)))
            }
        }
    }

    /// The most that a prompt should take.
    pub fn context_tokens(&self) -> u32 {
        self.context_tokens.get().copied().unwrap_or(self.config.agent.context_tokens)
    }

    /// Lowers that to what the model holds, where its server tells.
    pub async fn learn_context_tokens(&self, client: &Client) -> u32 {
        let wanted = self.config.agent.context_tokens;
        let told = self.live.stopped.run_until_cancelled(client.context_tokens(wanted)).await;
        *self.context_tokens.get_or_init(|| told.unwrap_or(wanted))
    }

    /// A command runs only in the round of its question. One that is still attached later was stopped, and stays so.
    async fn drop_stopped_command(&self) -> Result<Option<String>> {
        let id = self.live.id.clone();
        let attached = self.agent.record.read_patiently(move |store| store.conversation_attachments(&id)).await?;
        let mut attached: Attachments = attached.unwrap_or_default();
        let Some(command) = attached.command.take() else { return Ok(None) };
        let rest = serde_json::json!(attached).to_string();
        self.live.update(|_, change| change.attachments = Some(Some(rest))).await?;
        Ok(Some(command))
    }

    pub async fn fail(&self, briefing: &Briefing, error: &(impl std::fmt::Display + Sync)) -> Result<Outcome> {
        let failure = Failure { code: "model_failed".to_owned(), message: self.masker.mask(&error.to_string()).into() };
        let why = "The model failed, so this answer comes from the evidence alone.";
        Ok(Outcome::Failed(failure, Some(conclusion::from_evidence(self, briefing, why).await?)))
    }

    /// Runs `work` on a thread. None without a working copy. A read that blocks is left behind at a stop.
    pub async fn in_checkout<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Checkout) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let Ok(workspace) = self.workspace.clone() else { return Ok(None) };
        let (masker, stopped) = (self.masker.clone(), self.live.stopped.clone());
        let reading = self.agent.files.run(move || Ok(Some(work(&Checkout::new(workspace, masker, stopped)?))));
        unless_stuck(&self.live.stopped, reading).await.ok_or(Error::Stopped)??
    }

    /// Records the entries that this conversation has not been shown before.
    pub async fn note_hits(&self, hits: &[KbHit]) -> Result<()> {
        if hits.is_empty() {
            return Ok(());
        }
        let stored = self.live.update(|state, change| {
            for hit in hits {
                if state.session.kb_hits.iter().all(|known| known.id != hit.id) {
                    state.session.kb_hits.push(hit.clone());
                    change.events.push(event::new(event::Payload::KbHit(hit)));
                }
            }
        });
        stored.await.map(drop)
    }

    pub fn hit(&self, entry: &glassbox_kb::Entry, score: f64) -> KbHit {
        let [problem, root_cause, fix] = [&entry.problem, &entry.root_cause, &entry.fix]
            .map(|said| text::cut(&self.masker.mask(said), LONGEST_HIT_TEXT).into_owned());
        KbHit { id: entry.id.clone(), score, problem, root_cause, fix }
    }
}
