//! Posts a conversation's answer to the callback that its question named.
//!
//! Invariant (at least once): a webhook is stored before its question is acknowledged, and removed only when it was
//! delivered or given up, or its conversation was deleted. Its id stays the same, so that a receiver can tell a repeat.
//! Invariant (one sender): only its owner posts it, and another takes it over only from a dead one.

pub mod address;
mod message;

use crate::api::{Failure, Result};
use crate::log;
use crate::metrics::Metrics;
use glassbox_agent::Agent;
use glassbox_agent::Error::NotFound;
use glassbox_config::Home;
use glassbox_http::{client_builder, root_cause};
use glassbox_model::now_ms;
use glassbox_store::{LazyStore, Owner, Store, Webhook, patiently};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use tokio_util::task::TaskTracker;
use url::Url;

/// The seconds to wait after each failed attempt.
const PAUSES: [u64; 9] = [1, 2, 5, 30, 120, 600, 3_600, 14_400, 43_200];
const LONGEST_ASKED_PAUSE: u64 = 3_600;
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Webhooks {
    home: Home,
    store: LazyStore,
    agent: Agent,
    metrics: Metrics,
    tasks: TaskTracker,
    owner: Arc<OnceLock<Owner>>,
    /// The ids of those that have a task.
    begun: Arc<Mutex<HashSet<String>>>,
}

struct Refusal {
    why: String,
    /// None if trying again is of no use; else the least seconds to wait.
    pause: Option<u64>,
}

impl Webhooks {
    pub fn new(home: Home, store: LazyStore, agent: Agent, metrics: Metrics) -> Webhooks {
        Webhooks {
            store,
            home,
            agent,
            metrics,
            tasks: TaskTracker::new(),
            owner: Arc::default(),
            begun: Arc::default(),
        }
    }

    /// Takes up those that a dead process owed, and those of this one that have met a failure of the store.
    pub async fn resume(&self) -> Result<()> {
        let webhooks = self.clone();
        let owed = tokio::task::spawn_blocking(move || match webhooks.store.existing()? {
            Some(store) if store.has_webhooks()? => store.adopt_webhooks(webhooks.owner(store)?),
            _ => Ok(Vec::new()),
        });
        owed.await.map_err(Failure::internal)??.into_iter().for_each(|webhook| self.start(webhook));
        Ok(())
    }

    pub async fn add(&self, conversation: &str, url: Url) -> Result<()> {
        let id = format!("msg_{}", uuid::Uuid::new_v4().simple());
        let webhook = Webhook { id, conversation: conversation.to_owned(), url: url.into(), attempts: 0, due: 0 };
        self.write(&webhook, Store::add_webhook).await?;
        self.start(webhook);
        Ok(())
    }

    /// Waits until none is owed.
    pub async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn start(&self, webhook: Webhook) {
        let webhooks = self.clone();
        if !self.begun().insert(webhook.id.clone()) {
            return;
        }
        self.tasks.spawn(async move {
            let Webhook { id, conversation, .. } = webhook.clone();
            if let Err(failure) = webhooks.deliver(webhook).await {
                let until = if webhooks.store.is_shared() { "the database" } else { "the next start" };
                log(&format!("warning: the webhook of {conversation} waits for {until}: {failure}"));
            }
            webhooks.begun().remove(&id);
        });
    }

    async fn deliver(&self, mut webhook: Webhook) -> Result<()> {
        // A conversation that was deleted is not sent on.
        let body = match self.agent.settled(&webhook.conversation).await {
            Err(NotFound(_)) => return self.remove(webhook).await,
            session => message::body(&session?),
        };
        loop {
            tokio::time::sleep(Duration::from_millis((webhook.due - now_ms()).max(0) as u64)).await;
            // Its conversation may have been deleted, or another replica may have taken this one for dead.
            if !self.write(&webhook, Store::update_webhook).await? {
                return Ok(());
            }
            let Err(Refusal { why, pause }) = self.post(&webhook, &body).await else {
                self.metrics.count_webhook("delivered");
                break;
            };
            // The URL stays out of the log, as it is all that Slack asks of a sender.
            let Some(pause) = pause.zip(PAUSES.get(webhook.attempts as usize)).map(|(asked, own)| asked.max(*own))
            else {
                log(&format!("warning: the webhook of {} is given up: {why}", webhook.conversation));
                self.metrics.count_webhook("given_up");
                break;
            };
            log(&format!("warning: the webhook of {} is tried again in {pause} s: {why}", webhook.conversation));
            self.metrics.count_webhook("retried");
            (webhook.attempts, webhook.due) = (webhook.attempts + 1, now_ms() + pause as i64 * 1000);
            self.write(&webhook, Store::update_webhook).await?;
        }
        self.remove(webhook).await
    }

    async fn remove(&self, webhook: Webhook) -> Result<()> {
        self.write(&webhook, |store, _, webhook| store.remove_webhook(&webhook.id)).await
    }

    async fn post(&self, webhook: &Webhook, body: &str) -> std::result::Result<(), Refusal> {
        let unsent = |error: reqwest::Error| Refusal { why: root_cause(&error.without_url()), pause: Some(0) };
        let seconds = now_ms() / 1000;
        let mut request = client()
            .map_err(unsent)?
            .post(&webhook.url)
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &webhook.id)
            .header("webhook-timestamp", seconds);
        let server = &self.home.config().unwrap_or_default().server;
        if let Some(secret) = server.webhook_secret.as_ref().or(server.auth_token.as_ref()) {
            request = request.header("webhook-signature", message::signature(secret, &webhook.id, seconds, body));
        }
        let response = request.body(body.to_owned()).send().await.map_err(unsent)?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        } else if status.is_redirection() {
            let why = format!("it answered {status}, and no redirect is followed; give the final URL");
            return Err(Refusal { why, pause: None });
        }
        let may_pass =
            status.is_server_error() || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
        let asked = response.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse::<u64>().ok());
        let pause = may_pass.then(|| asked.unwrap_or(0).min(LONGEST_ASKED_PAUSE));
        Err(Refusal { why: format!("it answered {status}"), pause })
    }

    async fn write<T: Send + 'static>(
        &self,
        webhook: &Webhook,
        change: fn(&Store, &Owner, &Webhook) -> glassbox_store::Result<T>,
    ) -> Result<T> {
        let (webhooks, webhook) = (self.clone(), webhook.clone());
        let write = move || {
            let store = webhooks.store.open()?;
            patiently(|| change(store, webhooks.owner(store)?, &webhook))
        };
        Ok(tokio::task::spawn_blocking(write).await.map_err(Failure::internal)??)
    }

    fn owner(&self, store: &Store) -> glassbox_store::Result<&Owner> {
        match self.owner.get() {
            Some(owner) => Ok(owner),
            None => store.become_owner().map(|owner| self.owner.get_or_init(|| owner)),
        }
    }

    fn begun(&self) -> MutexGuard<'_, HashSet<String>> {
        self.begun.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn client() -> reqwest::Result<reqwest::Client> {
    static CLIENT: OnceLock<reqwest::Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client.clone());
    }
    let client = client_builder().dns_resolver(address::Resolver).timeout(TIMEOUT).build()?;
    Ok(CLIENT.get_or_init(|| client).clone())
}
