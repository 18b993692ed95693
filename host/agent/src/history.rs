//! Reading and deleting conversations, whichever process works on them, and closing those that have lost theirs.

use crate::{Agent, Error, Event, Filter, Result, Session, Status, event, locked, record, text};
use futures::{Stream, TryStreamExt, stream};
use glassbox_model::{now_ms, search_words};
use glassbox_store::conversations::{self, Change, Page, StoredEvent};
use std::time::{Duration, Instant};

/// Another process cannot wake us.
const POLL: Duration = Duration::from_millis(200);
const RECOVERY_PAUSE: Duration = Duration::from_secs(1);
pub(crate) const CALL_INTERRUPTED: &str = "No result: glassbox ended before this call did.";

impl Agent {
    /// Marks what a dead process left as interrupted.
    pub async fn recover(&self) -> Result<()> {
        let (_claiming, agent) = (self.0.claiming.lock().await, self.0.clone());
        self.0.record.close_orphans(move |id| !locked(&agent.live).contains_key(id), interrupt).await
    }

    /// On a fleet most conversations are another replica's, and a lease is slow to expire anyway.
    pub async fn recover_if_due(&self) -> Result<()> {
        if self.0.runs.store().is_shared() {
            let is_due = {
                let mut last = locked(&self.0.last_recovery);
                (last.elapsed() >= RECOVERY_PAUSE).then(|| *last = Instant::now()).is_some()
            };
            // While the database is down, this waits for the next time.
            let _ = futures::future::OptionFuture::from(is_due.then(|| self.recover())).await;
            return Ok(());
        }
        self.recover().await
    }

    pub async fn session(&self, id: &str) -> Result<Session> {
        let session = self.stored(id).await?;
        if self.is_elsewhere(&session) { self.recover_if_due().await.and(self.stored(id).await) } else { Ok(session) }
    }

    /// Newest first, and how many there are in all.
    pub async fn sessions(&self, filter: Filter) -> Result<(Vec<Session>, u32)> {
        self.running().await?;
        let Filter { repos, status, text, limit, offset } = filter;
        let text = text.unwrap_or_default().to_lowercase();
        let list = move |store: &glassbox_store::Store| {
            let (repos, status) = (repos.as_deref(), status.map(Status::name));
            store.conversations(&conversations::Filter { repos, status, words: &search_words(&text) }, limit, offset)
        };
        self.0.record.read(list).await
    }

    /// The repositories that have a conversation.
    pub async fn repos(&self) -> Result<Vec<String>> {
        self.0.record.read(glassbox_store::Store::conversation_repos).await
    }

    /// For good, and only at rest. Its runs and entries stay.
    pub async fn delete(&self, id: &str) -> Result<Session> {
        let session = self.session(id).await?;
        // Its last events reach the log file after they are stored.
        if let Some(live) = self.live(id).filter(|live| live.session().status.is_at_rest()) {
            live.gone.cancelled().await;
        }
        if self.0.record.delete(session.id.clone()).await? { Ok(session) } else { Err(Error::UnderWay(session.id)) }
    }

    /// Those that are queued or running in any process, newest first.
    pub async fn running(&self) -> Result<Vec<Session>> {
        let owned = || self.0.record.read(|store| store.owned_conversations::<Session>());
        let mut sessions = owned().await?;
        if sessions.iter().any(|session| self.is_elsewhere(session)) {
            self.recover_if_due().await?;
            sessions = owned().await?;
        }
        sessions.retain(|session| !session.status.is_at_rest());
        Ok(sessions)
    }

    /// Waits until the conversation is at rest.
    pub async fn settled(&self, id: &str) -> Result<Session> {
        loop {
            if let Some(live) = self.live(id) {
                live.gone.cancelled().await;
            }
            let wanted = id.to_owned();
            let session = self.0.record.read_patiently(move |store| store.conversation::<Session>(&wanted));
            let session = session.await?.ok_or_else(|| not_found(id))?;
            if session.status.is_at_rest() {
                return Ok(session);
            } else if self.is_elsewhere(&session) {
                self.recover_if_due().await?;
                tokio::time::sleep(POLL).await;
            }
        }
    }

    /// The stored events after the one with the id `after`, then the new ones, until the conversation is at rest.
    /// Each page is read when it is asked for, so a slow reader holds up nobody.
    pub fn events(&self, id: &str, after: u64) -> impl Stream<Item = Result<Event>> + Send + 'static + use<> {
        let pages = stream::try_unfold((self.clone(), id.to_owned(), Some(after)), |(agent, id, after)| async move {
            let Some(after) = after else { return Result::Ok(None) };
            let Page { events, is_last, is_at_rest } = agent.next_page(&id, after).await?;
            let next = events.last().filter(|_| !(is_last && is_at_rest)).map(|event| event.id);
            Ok(Some((stream::iter(events.into_iter().map(|event| Ok(event.into()))), (agent, id, next))))
        });
        Box::pin(pages.try_flatten())
    }

    /// The events so far.
    pub async fn history(&self, id: &str) -> Result<Vec<Event>> {
        let mut events: Vec<Event> = Vec::new();
        loop {
            let page = self.page(id, events.last().map_or(0, |event| event.id)).await?;
            events.extend(page.events.into_iter().map(Event::from));
            if page.is_last {
                return Ok(events);
            }
        }
    }

    /// Empty only at rest.
    async fn next_page(&self, id: &str, after: u64) -> Result<Page> {
        loop {
            // Subscribed before reading, so that nothing is stored unnoticed in between.
            let followed = self.live(id).map(|live| (live.changed.subscribe(), live.gone.clone()));
            let page = self.page(id, after).await?;
            if page.is_at_rest || !page.events.is_empty() {
                return Ok(page);
            }
            match followed {
                Some((mut changes, gone)) => _ = gone.run_until_cancelled(changes.changed()).await,
                None => {
                    tokio::time::sleep(POLL).await;
                    self.recover_if_due().await?;
                }
            }
        }
    }

    async fn page(&self, id: &str, after: u64) -> Result<Page> {
        let wanted = id.to_owned();
        let page = self.0.record.read_patiently(move |store| store.conversation_events(&wanted, after));
        page.await?.ok_or_else(|| not_found(id))
    }

    async fn stored(&self, id: &str) -> Result<Session> {
        let wanted = id.to_owned();
        self.0.record.read(move |store| store.conversation(&wanted)).await?.ok_or_else(|| not_found(id))
    }

    fn is_elsewhere(&self, session: &Session) -> bool {
        !session.status.is_at_rest() && self.live(&session.id).is_none()
    }
}

fn not_found(id: &str) -> Error {
    Error::NotFound(text::cut(id, 100).into_owned())
}

/// One that is at rest was only claimed, and is given up as it is.
fn interrupt(mut session: Session, inbox: Vec<String>, last_of_tools: Option<StoredEvent>) -> Change {
    let mut events = Vec::new();
    if !session.status.is_at_rest() {
        (session.status, session.updated_at) = (Status::Interrupted, now_ms());
        let unanswered = last_of_tools.filter(|event| event.name == "tool_call").map(|StoredEvent { data, .. }| {
            let field = |name: &str| data[name].as_str().unwrap_or_default();
            event::tool_result(
                field("callId"),
                field("name"),
                &CALL_INTERRUPTED.to_owned().into(),
                event::CallEnding::Failed,
            )
        });
        events.extend(unanswered.into_iter().chain(event::ending(&session)));
    }
    Change { head: Some(record::head(&session, &inbox)), id: session.id, events, ..Change::default() }
}
