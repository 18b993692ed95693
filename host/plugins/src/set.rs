//! The plugins of one run. A bundled one is loaded when its kind is first asked for.

use crate::kind::kinds_of;
use crate::plugin::{Engaged, Terms};
use crate::{Bundled, Catalog, Choice, Error, Fault, Kind, Manifest, Options, Plugin, Usage, Wish};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use std::{fmt, thread};

/// Cheap to clone; clones share what they learn about their plugins.
#[derive(Clone)]
pub struct Plugins {
    /// The chosen ones as they were given, then the rest by name.
    pub(crate) entries: Arc<[Entry]>,
    pub(crate) wishes: Arc<[Wish]>,
    /// About those that were wanted and could not be had.
    pub(crate) warnings: Arc<[String]>,
}

pub(crate) enum Entry {
    Bundled { catalog: Catalog, bundled: Bundled, terms: Terms, loaded: OnceLock<Result<Plugin, Fault>> },
    Loaded(Plugin),
}

impl Entry {
    pub fn bundled(catalog: &Catalog, bundled: Bundled, terms: Terms) -> Entry {
        Entry::Bundled { catalog: catalog.clone(), bundled, terms, loaded: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        match self {
            Entry::Bundled { bundled, .. } => bundled.name,
            Entry::Loaded(plugin) => plugin.name(),
        }
    }

    /// One whose kinds cannot be read may be of any, so that loading it tells what is wrong.
    pub fn may_be(&self, kind: Kind) -> bool {
        match self {
            Entry::Bundled { bundled, .. } => kinds_of(bundled.contents).map_or(true, |kinds| kinds.contains(&kind)),
            Entry::Loaded(plugin) => plugin.kinds().contains(&kind),
        }
    }

    pub fn if_loaded(&self) -> Option<Plugin> {
        match self {
            Entry::Bundled { loaded, .. } => loaded.get()?.clone().ok(),
            Entry::Loaded(plugin) => Some(plugin.clone()),
        }
    }

    pub fn load(&self) -> Result<Plugin, Fault> {
        match self {
            Entry::Bundled { catalog, bundled, terms, loaded } => {
                let engage = || {
                    let began = Instant::now();
                    let (component, identity) = catalog.identify_bundled(*bundled)?;
                    let (identity, terms, loading) = (Arc::new(identity), terms.clone(), began.elapsed());
                    Ok(Plugin::new(Engaged { component, identity, terms, loading, fallback: None }))
                };
                loaded.get_or_init(engage).clone()
            }
            Entry::Loaded(plugin) => Ok(plugin.clone()),
        }
    }
}

impl Plugins {
    /// A set outside any project, for tests.
    #[doc(hidden)]
    pub fn with_options(bundled: Vec<Bundled>, choice: &Choice, options: Options) -> Result<Plugins, Error> {
        let catalog = Catalog::new(bundled, options);
        catalog.check(choice, &[])?;
        catalog.choose(choice, &[])
    }

    /// The chosen plugins first, then the rest by name; filters by their `order`. One that fails to
    /// load is left out, with a warning, and one that was stopped gives way to its fallback.
    pub fn of_kind(&self, kind: Kind, warnings: &mut Vec<String>) -> Vec<Plugin> {
        self.named(kind, |_| true, warnings)
    }

    /// As [`Plugins::of_kind`], without loading the others.
    pub fn named(&self, kind: Kind, is_wanted: impl Fn(&str) -> bool, warnings: &mut Vec<String>) -> Vec<Plugin> {
        let entries = Vec::from_iter(self.entries.iter().filter(|entry| is_wanted(entry.name()) && entry.may_be(kind)));
        load_in_parallel(entries.iter().copied().filter(|entry| entry.if_loaded().is_none()).collect());
        let mut plugins = Vec::new();
        for entry in entries {
            match entry.load() {
                Ok(plugin) if plugin.is_stopped() => plugins.extend(plugin.fallback(kind)),
                Ok(plugin) => plugins.push(plugin),
                Err(fault) => warnings.push(fault.of(entry.name()).to_string()),
            }
        }
        if kind == Kind::TelemetryFilter {
            plugins.sort_by(|a, b| a.order().total_cmp(&b.order()));
        }
        plugins
    }

    /// How the set differs from the bundled one, for [`Catalog::choose_again`]. Settings are as given, secrets included.
    pub fn wishes(&self) -> &[Wish] {
        &self.wishes
    }

    /// Only of a plugin that is loaded, as is each one that has settings.
    pub fn manifest_of(&self, name: &str) -> Option<Manifest> {
        Some(self.entries.iter().find(|entry| entry.name() == name)?.if_loaded()?.manifest().clone())
    }

    /// Which plugins are missing, and which misbehaved so far. A caller may have been told of some.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = self.warnings.to_vec();
        for plugin in self.loaded() {
            notices.extend(plugin.identity().tally.notices().cloned());
        }
        notices
    }

    /// Of each plugin that was loaded.
    pub fn usage(&self) -> Vec<Usage> {
        self.loaded().map(|plugin| plugin.usage()).collect()
    }

    fn loaded(&self) -> impl Iterator<Item = Plugin> {
        let with_fallback = |plugin: Plugin| [Some(plugin.clone()), plugin.loaded_fallback()];
        self.entries.iter().filter_map(Entry::if_loaded).flat_map(with_fallback).flatten()
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(Entry::name)).finish()
    }
}

fn load_in_parallel(pending: Vec<&Entry>) {
    if pending.len() < 2 {
        return;
    }
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(entry) = pending.get(next.fetch_add(1, Ordering::Relaxed)) {
            // The entry keeps the result.
            let _ = entry.load();
        }
    };
    let workers = thread::available_parallelism().map_or(1, usize::from).min(pending.len());
    thread::scope(|scope| {
        for _ in 1..workers {
            // This thread does the share of one that could not start.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
