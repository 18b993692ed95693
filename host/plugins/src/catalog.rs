//! The set of plugins that a user chose, each loaded when its kind is first asked for.

use crate::kind::kinds_of;
use crate::plugin::Origin;
use crate::runtime::Runtime;
use crate::{Error, Fault, Kind, Limits, Plugin, cache};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs, io, thread};

/// Where a filter stands in the chain if its manifest does not say.
const DEFAULT_FILTER_ORDER: f64 = 55.0;
const MAX_FILE_BYTES: u64 = 256 << 20;

/// A component that is built into the binary.
#[derive(Clone, Copy)]
pub struct Bundled {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

impl Bundled {
    /// The `.wasm` files of a folder, for tests. Their memory is never freed.
    #[doc(hidden)]
    pub fn read_dir(dir: &Path) -> io::Result<Vec<Bundled>> {
        let mut all = Vec::new();
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".wasm") {
                all.push(Bundled { name: name.to_owned().leak(), bytes: fs::read(entry.path())?.leak() });
            }
        }
        all.sort_by_key(|bundled| bundled.name);
        Ok(all)
    }
}

impl fmt::Debug for Bundled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bundled").field(&self.name).finish()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// `--plugin NAME|FILE`
    pub with: Vec<String>,
    /// `--without NAME`
    pub without: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Without one, every process compiles anew.
    pub cache_dir: Option<PathBuf>,
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Options {
        Options { cache_dir: cache::default_dir(), limits: Limits::default() }
    }
}

pub struct Plugins {
    options: Options,
    runtime: OnceLock<Result<Arc<Runtime>, Fault>>,
    /// The chosen ones as they were given, then the rest by name.
    entries: Vec<Entry>,
}

enum Entry {
    Bundled { bundled: Bundled, is_chosen: bool, loaded: OnceLock<Result<Plugin, Fault>> },
    File { plugin: Plugin, kinds: Vec<Kind> },
}

impl Entry {
    fn bundled(bundled: Bundled, is_chosen: bool) -> Entry {
        Entry::Bundled { bundled, is_chosen, loaded: OnceLock::new() }
    }

    fn name(&self) -> &str {
        match self {
            Entry::Bundled { bundled, .. } => bundled.name,
            Entry::File { plugin, .. } => plugin.name(),
        }
    }

    /// One whose kinds cannot be read may be of any, so that loading it tells what is wrong.
    fn may_be(&self, kind: Kind) -> bool {
        match self {
            Entry::Bundled { bundled, .. } => kinds_of(bundled.bytes).map_or(true, |kinds| kinds.contains(&kind)),
            Entry::File { kinds, .. } => kinds.contains(&kind),
        }
    }

    fn is_pending(&self) -> bool {
        matches!(self, Entry::Bundled { loaded, .. } if loaded.get().is_none())
    }
}

impl Plugins {
    /// Checks the choice. Only a plugin that is given as a file is loaded now.
    pub fn new(bundled: Vec<Bundled>, choice: &Choice) -> Result<Plugins, Error> {
        Plugins::with_options(bundled, choice, Options::default())
    }

    pub fn with_options(mut bundled: Vec<Bundled>, choice: &Choice, options: Options) -> Result<Plugins, Error> {
        bundled.sort_by_key(|plugin| plugin.name);
        let known = || bundled.iter().map(|plugin| plugin.name.to_owned()).collect();
        let mut plugins = Plugins { options, runtime: OnceLock::new(), entries: Vec::new() };

        for (index, wanted) in choice.with.iter().enumerate() {
            if choice.with[..index].contains(wanted) {
                continue;
            }
            let entry = if let Some(&plugin) = bundled.iter().find(|plugin| plugin.name == wanted) {
                Entry::bundled(plugin, true)
            } else if wanted.contains('/') || wanted.ends_with(".wasm") || Path::new(wanted).is_file() {
                let unreadable = |error: io::Error| Error::Unreadable {
                    path: wanted.into(),
                    reason: error.to_string(),
                    known: known(),
                };
                let wasm = read_component(Path::new(wanted)).map_err(unreadable)?;
                let (plugin, kinds) = plugins.load(wanted, &wasm, Origin::File).map_err(|fault| fault.of(wanted))?;
                Entry::File { plugin, kinds }
            } else {
                return Err(Error::Unknown { name: wanted.clone(), known: known() });
            };
            if plugins.entry(entry.name()).is_some() {
                return Err(Error::SameName { name: entry.name().to_owned() });
            }
            plugins.entries.push(entry);
        }

        for name in &choice.without {
            match (plugins.entry(name), bundled.iter().any(|plugin| plugin.name == name)) {
                // A file of the same name has replaced the bundled plugin already.
                (None | Some(Entry::File { .. }), true) => {}
                (Some(_), _) => return Err(Error::ChosenAndExcluded { name: name.clone() }),
                (None, false) => return Err(Error::Unknown { name: name.clone(), known: known() }),
            }
        }

        for plugin in bundled {
            if plugins.entry(plugin.name).is_none() && !choice.without.iter().any(|name| name == plugin.name) {
                plugins.entries.push(Entry::bundled(plugin, false));
            }
        }
        Ok(plugins)
    }

    /// The chosen plugins first, then the rest by name; filters by their attr `order`.
    /// One that fails to load is left out, with a warning.
    pub fn of_kind(&self, kind: Kind, warnings: &mut Vec<String>) -> Vec<Plugin> {
        let entries: Vec<&Entry> = self.entries.iter().filter(|entry| entry.may_be(kind)).collect();
        self.load_in_parallel(entries.iter().copied().filter(|entry| entry.is_pending()).collect());
        let mut plugins = Vec::new();
        for entry in entries {
            match self.loaded(entry) {
                Ok(plugin) => plugins.push(plugin),
                Err(fault) => warnings.push(fault.of(entry.name()).to_string()),
            }
        }
        if kind == Kind::TelemetryFilter {
            let order = |plugin: &Plugin| plugin.manifest().attrs.number("order").unwrap_or(DEFAULT_FILTER_ORDER);
            plugins.sort_by(|a, b| order(a).total_cmp(&order(b)));
        }
        plugins
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name() == name)
    }

    fn load_in_parallel(&self, pending: Vec<&Entry>) {
        if pending.len() < 2 {
            return;
        }
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(entry) = pending.get(next.fetch_add(1, Ordering::Relaxed)) {
                // The entry keeps the result.
                let _ = self.loaded(entry);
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

    fn loaded(&self, entry: &Entry) -> Result<Plugin, Fault> {
        match entry {
            Entry::File { plugin, .. } => Ok(plugin.clone()),
            Entry::Bundled { bundled, is_chosen, loaded } => {
                let origin = Origin::Bundled { is_chosen: *is_chosen };
                loaded.get_or_init(|| Ok(self.load(bundled.name, bundled.bytes, origin)?.0)).clone()
            }
        }
    }

    fn load(&self, label: &str, wasm: &[u8], origin: Origin) -> Result<(Plugin, Vec<Kind>), Fault> {
        let kinds = kinds_of(wasm)?;
        let runtime = self.runtime.get_or_init(|| Runtime::new(&self.options).map(Arc::new)).clone()?;
        Ok((Plugin::load(runtime, label, wasm, origin)?, kinds))
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(Entry::name)).finish()
    }
}

fn read_component(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    fs::read(path)
}
