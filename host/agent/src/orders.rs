//! Steering and stopping a conversation that another process works on, by way of the store.

use crate::live::MOST_UNHEARD;
use crate::{Agent, Error, Result, Status, locked};
use glassbox_store::conversations::{Order, OrderState};
use std::sync::atomic::Ordering;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(100);

impl Agent {
    /// Has the owner take a message, or stop for None. Answers the id of the last event before the message's own, or
    /// None if the conversation is at rest by then.
    pub(crate) async fn order(&self, id: &str, message: Option<&str>) -> Result<Option<u64>> {
        let (id, message) = (id.to_owned(), message.map(str::to_owned));
        let given = self.0.record.read(move |store| store.give_order(&id, message.as_deref())).await?;
        let Some(number) = given else { return Ok(None) };
        loop {
            tokio::time::sleep(POLL).await;
            match self.0.record.read_patiently(move |store| store.order_state(number).map(Some)).await? {
                Some(OrderState::Taken(before)) => return Ok(Some(before)),
                Some(OrderState::Refused) => return Err(Error::Unheard(MOST_UNHEARD)),
                Some(OrderState::Waiting) => self.recover_if_due().await?,
                Some(OrderState::Void) | None => return Ok(None),
            }
        }
    }

    /// Looks out for orders for as long as this process has a live conversation.
    pub(crate) async fn obey(self) {
        loop {
            tokio::time::sleep(POLL).await;
            for order in self.0.record.orders().await.unwrap_or_default() {
                self.carry_out(order).await;
            }
            let all = locked(&self.0.live);
            if all.is_empty() {
                return self.0.is_obeying.store(false, Ordering::SeqCst);
            }
        }
    }

    /// One that comes too late for the round is left, and becomes void when that has ended.
    async fn carry_out(&self, Order { number, conversation, message }: Order) {
        let Some(live) = self.live(&conversation) else { return };
        match message.map(|message| live.tell(&message, Some(number))) {
            None => live.stop(Status::Aborted),
            Some(Ok(Some(stored))) => {
                // The message is in the round's inbox by now, and must not get there twice.
                if stored.await.is_err() {
                    live.stop(Status::Interrupted);
                }
            }
            Some(Ok(None)) => {}
            Some(Err(_)) => drop(self.0.record.read(move |store| store.refuse_order(number)).await),
        }
    }
}
