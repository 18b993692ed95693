//! Keeps the entries' vectors in step with the configured embedder.
//!
//! Invariant (resumable): each batch is stored as it is made, so an interruption loses one batch of each instance.

mod choice;
mod endpoint;
mod weights;

use crate::row::digest;
use crate::{Entry, Error, Knowledge, Result};
use choice::Choice;
use glassbox_config::{Endpoint, Secret, key_variables};
use glassbox_model::key;
use glassbox_plugins::{Bundled, Catalog, Embedder, Found, Kind, Resources};
use glassbox_store::kb::{Scope, StoredModel};
use serde_json::Value;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

/// A search embeds this many new entries itself, so that a fresh approval needs no further step.
const EMBEDDED_BY_A_SEARCH: u32 = 8;
const READ_AT_ONCE: u32 = 1_024;
/// Each instance loads the model anew, which costs time and memory.
const ENTRIES_PER_INSTANCE: usize = 16;
const MAX_INSTANCES: usize = 8;
const BYTES_EMBEDDED: usize = 4_000;

/// Faults that share nothing but their trade. How near a model puts them is its zero.
const UNRELATED: [&str; 6] = [
    "The invoice total is rounded down when the customer pays in yen",
    "Kernel module fails to load after the graphics driver was upgraded",
    "Dropdown menu stays open on touch screens in dark mode",
    "Nightly backup job runs out of disk space on the replica",
    "Password reset mail is never delivered to addresses with a plus sign",
    "The compiler warns about an unused import in generated code",
];

pub enum Progress<'a> {
    /// In bytes.
    Downloading { file: &'a str, done: u64, total: Option<u64> },
    /// In entries.
    Embedding { done: u32, total: u32 },
}

type Watcher<'a> = &'a mut dyn FnMut(Progress<'_>);

/// Keeps the last instance, which may have loaded a model.
pub(crate) struct Embedders {
    catalog: Catalog,
    idle: Mutex<Option<Active>>,
}

struct Active {
    config: Value,
    embedder: Embedder,
    model: StoredModel,
    /// Whether it computes here, and not at an endpoint.
    is_local: bool,
}

impl Active {
    fn instances_for(&self, entries: usize) -> usize {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        if self.is_local { cores.min(MAX_INSTANCES).min(entries / ENTRIES_PER_INSTANCE) } else { 1 }
    }
}

impl Embedders {
    pub fn new(catalog: Catalog) -> Embedders {
        Embedders { catalog, idle: Mutex::default() }
    }
}

impl Knowledge {
    /// Downloads what the embedder needs and embeds the approved entries that lack its vectors.
    /// Returns how many those were; None if no embedder is configured.
    pub fn embed(&self, watcher: Watcher<'_>) -> Result<Option<u32>> {
        let Some(config) = self.embedder_config()? else { return Ok(None) };
        let mut active = self.start(config, Some(&mut *watcher))?;
        let (mut done, mut helpers) = (0, Vec::new());
        while let Some(scope) = self.scope(None)? {
            let missing = self.store.open()?.read_kb(|kb| kb.unembedded::<Entry>(scope, active.model, READ_AT_ONCE))?;
            let total = done + missing.total;
            if missing.entries.is_empty() {
                break;
            }
            // One that cannot start only leaves more to the others.
            let wanted = helpers.len() + 1..active.instances_for(missing.entries.len());
            helpers.extend(wanted.map_while(|_| self.start(active.config.clone(), None).ok()));
            let mut report = |more| watcher(Progress::Embedding { done: done + more, total });
            self.embed_side_by_side(&mut active, &mut helpers, &missing.entries, &mut report)?;
            done += missing.entries.len() as u32;
        }
        *self.embedders.idle.lock().unwrap_or_else(PoisonError::into_inner) = Some(active);
        Ok(Some(done))
    }

    pub(crate) fn embed_query(
        &self,
        text: &str,
        scope: Scope,
        warnings: &mut Vec<String>,
    ) -> Result<Option<(Vec<f32>, StoredModel)>> {
        let Some(config) = self.embedder_config()? else { return Ok(None) };
        let mut idle = self.embedders.idle.lock().unwrap_or_else(PoisonError::into_inner);
        // An instance that fails is not put back.
        let mut active = match idle.take().filter(|active| active.config == config) {
            Some(active) => active,
            None => self.start(config, None)?,
        };
        let vector = active.embedder.embed("query", &[cut(text)]).map_err(Error::embedder)?.remove(0);
        let missing =
            self.store.open()?.read_kb(|kb| kb.unembedded::<Entry>(scope, active.model, EMBEDDED_BY_A_SEARCH))?;
        if missing.total > EMBEDDED_BY_A_SEARCH {
            warnings
                .push(format!("{} entries are found by words alone until `glassbox kb embed` has run", missing.total));
        } else {
            let most = active.embedder.model().max_batch as usize;
            missing.entries.chunks(most).try_for_each(|batch| self.embed_batch(&mut active, batch))?;
        }
        Ok(Some((vector, idle.insert(active).model)))
    }

    fn embedder_config(&self) -> Result<Option<Value>> {
        let is_none = |value: &Value| value.is_null() || *value == false || *value == "" || *value == "none";
        Ok(self.home.config()?.knowledge.retrieval.embedder.clone().filter(|value| !is_none(value)))
    }

    /// Each instance takes the next batch, on a thread of its own. `report` hears how many entries are done.
    fn embed_side_by_side(
        &self,
        active: &mut Active,
        helpers: &mut [Active],
        entries: &[Entry],
        report: &mut dyn FnMut(u32),
    ) -> Result<()> {
        let batches = Mutex::new(entries.chunks(active.embedder.model().max_batch as usize));
        let waiting = || batches.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || waiting().next();
        let done = AtomicU32::new(0);
        let work = |active: &mut Active, report: &mut dyn FnMut(u32)| -> Result<()> {
            while let Some(batch) = next() {
                report(done.load(Ordering::Relaxed));
                self.embed_batch(active, batch).inspect_err(|_| *waiting() = [].chunks(1))?;
                done.fetch_add(batch.len() as u32, Ordering::Relaxed);
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads = Vec::from_iter(helpers.iter_mut().map(|helper| scope.spawn(|| work(helper, &mut |_| {}))));
            work(active, report)?;
            threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    fn embed_batch(&self, active: &mut Active, batch: &[Entry]) -> Result<()> {
        let text = |entry: &Entry| cut(&[entry.symptom(), &entry.root_cause, &entry.fix].join("\n"));
        let vectors =
            active.embedder.embed("document", &batch.iter().map(text).collect::<Vec<_>>()).map_err(Error::embedder)?;
        Ok(self.store.open()?.write_kb(|kb| {
            batch
                .iter()
                .zip(&vectors)
                .try_for_each(|(entry, vector)| kb.put_vector(&entry.id, &digest(entry), active.model, vector))
        })?)
    }

    /// Whether a value of `knowledge.retrieval.embedder` names an embedder. Nothing is downloaded or called.
    pub fn check_embedder(&self, config: &Value) -> Result<()> {
        let (catalog, choice) = (&self.embedders.catalog, Choice::read(config)?);
        let about = self.find_embedder(&choice).and_then(|found| catalog.about(&found).map_err(Error::embedder));
        if about.is_ok_and(|about| about.kinds.contains(&Kind::Embedder)) {
            return Ok(());
        }
        let is_embedder = |bundled: &&Bundled| bundled.kinds().is_ok_and(|kinds| kinds.contains(&Kind::Embedder));
        let bundled = Vec::from_iter(catalog.bundled().iter().filter(is_embedder).map(|bundled| bundled.name));
        Err(Error::Embedder(format!(
            "knowledge.retrieval.embedder: there is no embedder {:?}; give {}, or one that is installed",
            glassbox_model::cut(&choice.plugin, 100),
            bundled.join(", ")
        )))
    }

    fn find_embedder(&self, choice: &Choice) -> Result<Found> {
        Ok(match self.embedders.catalog.find(&choice.plugin).map_err(Error::embedder)? {
            Found::File(_) => Found::File(self.home.path_of(&choice.plugin)),
            found => found,
        })
    }

    fn start(&self, config: Value, watcher: Option<Watcher<'_>>) -> Result<Active> {
        let (catalog, choice) = (&self.embedders.catalog, Choice::read(&config)?);
        let found = self.find_embedder(&choice)?;
        let manifest = catalog.about(&found).map_err(Error::embedder)?.manifest;
        let wanted = choice.provider.as_deref().zip(choice.url.as_deref().and_then(Endpoint::parse));
        let key = wanted.map(|(provider, endpoint)| self.key_of(provider, &endpoint)).transpose()?;
        let endpoint = choice.url.map(|url| {
            let (url, path) =
                (url.trim().trim_end_matches('/'), manifest.attrs.get(key::ENDPOINT_PATH).unwrap_or_default());
            // What the plugin adds must not lead to another host.
            let is_added = path.starts_with('/') && !url.ends_with(path) && !url.contains('?');
            Arc::new(endpoint::Url { url: if is_added { format!("{url}{path}") } else { url.to_owned() }, key }) as _
        });
        let is_local = endpoint.is_none();
        let assets = weights::folder(&self.home, &manifest, choice.weights.as_deref(), watcher)?;
        let plugin = catalog.embedder(&found, Resources { settings: choice.settings, endpoint, assets });
        let mut embedder = plugin.and_then(|plugin| plugin.start_embedder()).map_err(Error::embedder)?;

        let id = format!("{} {} {}", manifest.name, embedder.model().id, embedder.model().dimensions);
        let model = match self.read(|kb| kb.model(&id))? {
            Some(model) => model,
            None => {
                let unrelated = unrelated_cosine(&mut embedder)?;
                self.store.open()?.write_kb(|kb| kb.add_model(&id, unrelated))?
            }
        };
        Ok(Active { config, embedder, model, is_local })
    }

    fn key_of(&self, provider: &str, endpoint: &Endpoint) -> Result<Secret> {
        let variable = key_variables(provider).join(" or ");
        let missing =
            || Error::Embedder(format!("there is no key for {provider}\n  set {variable}, or add it to auth.json"));
        Ok(self.home.key_for(provider, endpoint)?.ok_or_else(missing)?.secret)
    }
}

fn cut(text: &str) -> String {
    text[..text.floor_char_boundary(BYTES_EMBEDDED)].trim().to_owned()
}

fn unrelated_cosine(embedder: &mut Embedder) -> Result<f64> {
    let mut vectors = Vec::new();
    for batch in UNRELATED.map(String::from).chunks(embedder.model().max_batch as usize) {
        vectors.extend(embedder.embed("document", batch).map_err(Error::embedder)?);
    }
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>();
    let cosine = |a: &[f32], b: &[f32]| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE);
    let pairs = (0..vectors.len()).flat_map(|first| (0..first).map(move |second| (first, second)));
    let cosines: Vec<f64> = pairs.map(|(first, second)| cosine(&vectors[first], &vectors[second])).collect();
    Ok(cosines.iter().sum::<f64>() / cosines.len() as f64)
}
