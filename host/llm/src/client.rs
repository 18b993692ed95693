//! Asks one model, and asks again when that may help.

use crate::endpoint::{Connections, Endpoint};
use crate::failure::{Failure, is_unknown_model};
use crate::provider::Format;
use crate::terms::Terms;
use crate::{Ending, Error, Reply, Request, Result, Signatures, Usage, allowance, catalog, incoming, ollama};
use glassbox_config::{Home, Model, Secret};
use reqwest::RequestBuilder;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::sync::OnceCell;

const MAX_TRIES: u32 = 5;
const MAX_SILENT_TRIES: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A server that asks for more is not asked again.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const IDLE_TIME: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Client {
    pub(crate) model: Model,
    pub(crate) endpoint: Endpoint,
    pub(crate) key: Option<Secret>,
    /// Why the provider's key is not sent to this endpoint, which may do without one.
    pub(crate) key_withheld: Option<String>,
    pub(crate) idle_time: Duration,
    pub(crate) connections: Connections,
    /// What Ollama says of the model.
    pub(crate) context_size: Arc<OnceCell<Option<u32>>>,
    terms: Arc<Mutex<Terms>>,
}

impl Client {
    /// None if a key is needed and there is none. It fails if one is needed, and the provider's is for another endpoint.
    pub fn new(home: &Home, model: &Model) -> Result<Option<Client>> {
        let endpoint = Endpoint::of(model)?;
        let place = glassbox_config::Endpoint::parse(endpoint.url.as_str()).ok_or(Error::BadUrl)?;
        match home.key_for(&model.provider, &place) {
            Ok(None) if endpoint.needs_key() => Ok(None),
            Err(why @ glassbox_config::Error::KeyElsewhere { .. }) if !endpoint.needs_key() => {
                Ok(Some(Client { key_withheld: Some(why.to_string()), ..Client::of(model, None)? }))
            }
            key => Client::of(model, key?.map(|key| key.secret)).map(Some),
        }
    }

    pub fn with_key(model: &Model, key: &Secret) -> Result<Client> {
        Client::of(model, Some(key.clone()).filter(|key| !key.expose().is_empty()))
    }

    fn of(model: &Model, key: Option<Secret>) -> Result<Client> {
        if key.as_ref().is_some_and(|key| key.expose().contains(|c: char| !c.is_ascii() || c.is_control())) {
            return Err(Error::BadKey(model.provider.clone()));
        }
        let endpoint = Endpoint::of(model)?;
        let idle_time = glassbox_config::duration_from_env("GLASSBOX_MODEL_IDLE_MS").unwrap_or(IDLE_TIME);
        let connections = endpoint.connections()?;
        let (terms, context_size) = (Arc::new(Mutex::new(Terms::new(&endpoint, &model.id))), Arc::default());
        Ok(Client {
            model: model.clone(),
            connections,
            endpoint,
            key,
            key_withheld: None,
            idle_time,
            context_size,
            terms,
        })
    }

    /// Why it sends no key though the provider has one, and the remedy.
    pub fn key_withheld(&self) -> Option<&str> {
        self.key_withheld.as_deref()
    }

    /// How long the server may send nothing.
    #[must_use]
    pub fn with_idle_time(self, idle_time: Duration) -> Client {
        Client { idle_time, ..self }
    }

    /// `provider/id`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.model.provider, self.model.id)
    }

    /// How many tokens a prompt may take: `wanted`, or fewer if the server says that the model's context is too small
    /// for them and a reply. Only Ollama is asked, as the others refuse a prompt that is too long.
    pub async fn context_tokens(&self, wanted: u32) -> u32 {
        let is_ollama = locked(&self.terms).format == Format::Ollama;
        let size = if is_ollama { ollama::context_size(self).await } else { None };
        size.map_or(wanted, |size| wanted.min(allowance::prompt_tokens(size)))
    }

    /// `on_text` gets the reply's text as it arrives, each piece once. Dropping the future ends the request.
    pub async fn reply(&self, request: &Request<'_>, on_text: &mut (dyn FnMut(&str) + Send)) -> Result<Reply> {
        let (mut text, mut tries) = (String::new(), 0);
        loop {
            tries += 1;
            let failure = match self.try_once(request, &mut text, on_text).await {
                Ok(reply) => return Ok(reply),
                Err(failure @ Failure::Filtered(_)) => {
                    let ending = Ending::Refused(failure.explain(self, 1).to_string());
                    return Ok(incoming::unfinished(&text, Usage::default(), ending));
                }
                // Another try would say it all again.
                Err(failure) if !text.is_empty() => {
                    let ending = match failure.explain(self, tries) {
                        Error::ContextTooLong(_) => Ending::ContextFull,
                        error => Ending::Broken(error.to_string()),
                    };
                    return Ok(incoming::unfinished(&text, Usage::default(), ending));
                }
                Err(failure) => failure,
            };
            let most = if matches!(failure, Failure::Silent) { MAX_SILENT_TRIES } else { MAX_TRIES };
            let wait = failure.wait().unwrap_or_else(|| back_off(tries));
            if !failure.may_pass() || tries >= most || wait > LONGEST_WAIT {
                return Err(self.error(&failure, tries).await);
            }
            tokio::time::sleep(wait).await;
        }
    }

    /// A refusal that names something which the request can do without does not count as the try.
    pub(crate) async fn try_once(
        &self,
        request: &Request<'_>,
        text: &mut String,
        on_text: &mut (dyn FnMut(&str) + Send),
    ) -> std::result::Result<Reply, Failure> {
        let mut terms = locked(&self.terms).clone();
        loop {
            let outcome = match terms.format {
                Format::Ollama => ollama::reply(self, &mut terms, request, text, on_text).await,
                _ => self.through_genai(&terms, request, text, on_text).await,
            };
            let failure = outcome.as_ref().err().filter(|_| text.is_empty());
            match failure.and_then(|failure| terms.after(failure, &self.endpoint, &self.model.id, request)) {
                Some(next) => terms = next,
                None => {
                    // Terms that did not help are not kept.
                    if outcome.is_ok() {
                        *locked(&self.terms) = terms;
                    }
                    return outcome;
                }
            }
        }
    }

    /// For a model that is gone, the remedy names some that the endpoint serves.
    pub(crate) async fn error(&self, failure: &Failure, tries: u32) -> Error {
        match (failure, failure.explain(self, tries)) {
            (Failure::Answered { status, body, .. }, Error::Refused { problem, .. })
                if is_unknown_model(*status, body) =>
            {
                let is_ollama = locked(&self.terms).format == Format::Ollama;
                let cause = if is_ollama {
                    format!("run `ollama pull {}`, or", self.model.id)
                } else {
                    "the model is retired, misspelt, or closed to this key;".to_owned()
                };
                let listed = self.listed_models().await.unwrap_or_default();
                Error::Refused { problem, remedy: format!("{cause} {}", catalog::way_out(&self.model, &listed)) }
            }
            (_, error) => error,
        }
    }

    /// The signatures of the message at this index, if they are to be sent.
    pub(crate) fn own<'a>(&self, signatures: &'a Signatures, index: usize, terms: &Terms) -> Option<&'a Signatures> {
        (index >= terms.thoughts_from && signatures.model == self.name()).then_some(signatures)
    }

    /// For the requests that genai does not make.
    pub(crate) fn with_key_in(&self, request: RequestBuilder) -> RequestBuilder {
        let Some(key) = self.key.as_ref().map(Secret::expose) else { return request };
        match self.endpoint.provider.format {
            Format::Messages => request.header("x-api-key", key).header("anthropic-version", "2023-06-01"),
            Format::Gemini => request.header("x-goog-api-key", key),
            _ => request.bearer_auth(key),
        }
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The pause after so many failures in a row.
pub fn back_off(failures: u32) -> Duration {
    (FIRST_WAIT * (1 << (failures.clamp(1, MAX_TRIES) - 1))).mul_f64(0.75 + fastrand::f64() / 2.0)
}

/// Not for a local OpenAI-compatible endpoint, nor for a provider of the user's own. Fails if the model has no address.
pub fn needs_key(model: &Model) -> Result<bool> {
    Ok(Endpoint::of(model)?.needs_key())
}
