//! A conversation that this process works on, shared by its round and by those who steer or abort it.
//!
//! Invariant (order): a change is handed to the record under the lock, so the record has the order of the lock.

use crate::record::{self, Record};
use crate::{Error, Result, Session, Status, event, locked};
use glassbox_model::now_ms;
use glassbox_store::conversations::{Change, NewEvent};
use std::sync::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub const MOST_UNHEARD: usize = 32;

pub struct Live {
    pub id: String,
    /// Fires when the round is to stop.
    pub stopped: CancellationToken,
    /// Fires when the round is over and stored.
    pub gone: CancellationToken,
    pub changed: watch::Sender<()>,
    record: Record,
    state: Mutex<State>,
}

pub struct State {
    pub session: Session,
    /// The user's messages that the model has not been given yet.
    pub inbox: Vec<String>,
    /// False once the round has begun to end. A message then starts the next.
    is_listening: bool,
    stopped_as: Option<Status>,
}

impl Live {
    pub fn new(record: Record, session: Session, inbox: Vec<String>) -> Live {
        Live {
            id: session.id.clone(),
            stopped: CancellationToken::new(),
            gone: CancellationToken::new(),
            changed: watch::Sender::new(()),
            record,
            state: Mutex::new(State { session, inbox, is_listening: true, stopped_as: None }),
        }
    }

    pub fn session(&self) -> Session {
        locked(&self.state).session.clone()
    }

    pub fn inbox(&self) -> Vec<String> {
        locked(&self.state).inbox.clone()
    }

    pub fn is_steered(&self) -> bool {
        !locked(&self.state).inbox.is_empty()
    }

    /// Stores events that change nothing else.
    pub fn emit(&self, event: NewEvent) -> impl Future<Output = Result<u64>> + use<> {
        self.record.write(Change { id: self.id.clone(), events: vec![event], ..Change::default() }, &self.changed)
    }

    /// Stores the state as `edit` leaves it, together with the change that it describes.
    pub fn update(&self, edit: impl FnOnce(&mut State, &mut Change)) -> Stored {
        self.update_locked(&mut locked(&self.state), edit)
    }

    fn update_locked(&self, state: &mut State, edit: impl FnOnce(&mut State, &mut Change)) -> Stored {
        let mut change = Change { id: self.id.clone(), ..Change::default() };
        state.session.updated_at = now_ms();
        edit(state, &mut change);
        change.head = Some(record::head(&state.session, &state.inbox));
        Box::pin(self.record.write(change, &self.changed))
    }

    /// None if it is too late for this round. `order` is the one that has brought the message.
    pub fn tell(&self, message: &str, order: Option<i64>) -> Result<Option<Stored>> {
        let mut state = locked(&self.state);
        if !state.is_listening {
            return Ok(None);
        } else if state.inbox.len() >= MOST_UNHEARD {
            return Err(Error::Unheard(MOST_UNHEARD));
        }
        Ok(Some(self.update_locked(&mut state, |state, change| {
            state.receive(message, change);
            change.order = order;
        })))
    }

    /// Lets the round end, unless a message waits.
    pub fn stop_listening(&self) -> bool {
        let mut state = locked(&self.state);
        state.is_listening &= !state.inbox.is_empty();
        !state.is_listening
    }

    /// The first reason holds.
    pub fn stop(&self, status: Status) {
        let mut state = locked(&self.state);
        state.is_listening = false;
        state.stopped_as.get_or_insert(status);
        self.stopped.cancel();
    }

    /// `settle` gets the reason for which the round was stopped, if it was, and gives the session its last status.
    pub fn end(&self, settle: impl FnOnce(&mut Session, Option<Status>)) -> Stored {
        self.update(|state, change| {
            state.is_listening = false;
            settle(&mut state.session, state.stopped_as);
            change.events = event::ending(&state.session);
        })
    }
}

pub type Stored = futures::future::BoxFuture<'static, Result<u64>>;

impl State {
    pub fn receive(&mut self, message: &str, change: &mut Change) {
        self.inbox.push(message.to_owned());
        change.events.push(event::of_session(&self.session, Some(message)));
    }
}
