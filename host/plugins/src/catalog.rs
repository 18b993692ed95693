//! Every plugin that a process can reach: bundled, installed or in a file.
//!
//! Invariant (fresh): a loaded file is reused only while it is unchanged, and nothing of the
//! library is remembered, so a service sees each change at its next run.

use crate::capability::Identity;
use crate::component::Component;
use crate::kind::kinds_of;
use crate::runtime::Runtime;
use crate::{About, Contents, Error, Fault, Installed, Kind, Library, Limits, Origin, cache, sha256_of};
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fmt, fs, io};

pub const MAX_COMPONENT_BYTES: u64 = 256 << 20;
const MAX_FILES_REMEMBERED: usize = 64;

/// A component that is built into the binary.
#[derive(Clone, Copy)]
pub struct Bundled {
    pub name: &'static str,
    pub contents: Contents<'static>,
}

impl Bundled {
    /// Needs no compiling.
    pub fn kinds(&self) -> Result<Vec<Kind>, Error> {
        kinds_of(self.contents).map_err(|fault| fault.of(self.name))
    }

    /// For tests.
    #[doc(hidden)]
    pub const fn of_wasm(name: &'static str, wasm: &'static [u8]) -> Bundled {
        Bundled { name, contents: Contents::Wasm(wasm) }
    }

    /// The `.wasm` files of a folder, for tests. Their memory is never freed.
    #[doc(hidden)]
    pub fn read_dir(dir: &Path) -> io::Result<Vec<Bundled>> {
        let mut all = Vec::new();
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".wasm") {
                all.push(Bundled::of_wasm(name.to_owned().leak(), fs::read(entry.path())?.leak()));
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

#[derive(Clone, Debug)]
pub struct Options {
    /// Without one, every process compiles the plugins that are not bundled anew.
    pub cache_dir: Option<PathBuf>,
    pub limits: Limits,
    /// Empty by default.
    pub library: Library,
}

impl Default for Options {
    fn default() -> Options {
        Options { cache_dir: cache::cache_dir(), limits: Limits::default(), library: Library::default() }
    }
}

/// Where a name or a path leads.
pub enum Found {
    Bundled(Bundled),
    Installed(Box<Installed>),
    File(PathBuf),
}

/// Cheap to create and to clone.
#[derive(Clone)]
pub struct Catalog(Arc<CatalogState>);

type Loaded = Result<Arc<Component>, Fault>;

struct CatalogState {
    options: Options,
    runtime: OnceLock<Result<Arc<Runtime>, Fault>>,
    /// By name.
    bundled: Vec<Bundled>,
    loaded_bundled: HashMap<&'static str, OnceLock<Loaded>>,
    loaded_files: Mutex<HashMap<FileVersion, (String, Loaded)>>,
}

/// Differs after any write to a file, and between files.
#[derive(PartialEq, Eq, Hash)]
struct FileVersion {
    device: u64,
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

impl Catalog {
    pub fn new(mut bundled: Vec<Bundled>, options: Options) -> Catalog {
        bundled.sort_by_key(|plugin| plugin.name);
        let loaded_bundled = bundled.iter().map(|plugin| (plugin.name, OnceLock::new())).collect();
        let (runtime, loaded_files) = (OnceLock::new(), Mutex::default());
        Catalog(Arc::new(CatalogState { options, runtime, bundled, loaded_bundled, loaded_files }))
    }

    pub fn library(&self) -> &Library {
        &self.0.options.library
    }

    pub fn bundled(&self) -> &[Bundled] {
        &self.0.bundled
    }

    pub(crate) fn bundled_named(&self, name: &str) -> Option<Bundled> {
        self.0.bundled.iter().find(|plugin| plugin.name == name).copied()
    }

    /// An installed plugin goes before a bundled one of its name.
    pub(crate) fn find_name(&self, name: &str) -> Result<Option<Found>, Error> {
        let installed = self.library().find(name)?.map(|installed| Found::Installed(Box::new(installed)));
        Ok(installed.or_else(|| self.bundled_named(name).map(Found::Bundled)))
    }

    pub fn find(&self, name_or_file: &str) -> Result<Found, Error> {
        let path = Path::new(name_or_file);
        match self.find_name(name_or_file)? {
            Some(found) => Ok(found),
            None if name_or_file.contains("://") => Err(Error::NotFetched { source_text: name_or_file.to_owned() }),
            None if name_or_file.contains('/') || name_or_file.ends_with(".wasm") || path.is_file() => {
                Ok(Found::File(path.to_owned()))
            }
            None => Err(self.unknown(name_or_file)),
        }
    }

    pub fn about(&self, found: &Found) -> Result<About, Error> {
        let component = match found {
            Found::Installed(installed) => return Ok(installed.about.clone()),
            Found::Bundled(bundled) => self.load_bundled(*bundled).map_err(|fault| fault.of(bundled.name))?,
            Found::File(path) => self.load_file(path, None)?,
        };
        Ok(component.about.clone())
    }

    /// Compiles a component and asks it for its manifest, with nothing granted.
    pub fn examine(&self, label: &str, wasm: &[u8]) -> Result<About, Error> {
        let component = self.load(Identity::new(label, Origin::File), Contents::Wasm(wasm), sha256_of(wasm));
        Ok(component.map_err(|fault| fault.of(label))?.about.clone())
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>, Error> {
        self.version_of(path)?;
        fs::read(path).map_err(|error| self.unreadable(path, error))
    }

    pub(crate) fn unknown(&self, name: &str) -> Error {
        Error::Unknown { name: name.to_owned(), known: self.names() }
    }

    pub(crate) fn load_bundled(&self, Bundled { name, contents }: Bundled) -> Loaded {
        let load = || self.load(Identity::new(name, Origin::Bundled), contents, contents.sha256());
        self.0.loaded_bundled[name].get_or_init(load).clone()
    }

    /// Of a file that is not the pinned one, nothing is compiled or run.
    pub(crate) fn load_file(&self, path: &Path, pin: Option<&str>) -> Result<Arc<Component>, Error> {
        let label = path.to_string_lossy();
        let files = || self.0.loaded_files.lock().unwrap_or_else(PoisonError::into_inner);
        let version = self.version_of(path)?;
        let remembered = files().get(&version).cloned();
        if let Some((sha256, loaded)) = remembered {
            return check_pin(&sha256, pin).and(loaded).map_err(|fault| fault.of(&label));
        }
        let wasm = self.read(path)?;
        let sha256 = sha256_of(&wasm);
        check_pin(&sha256, pin).map_err(|fault| fault.of(&label))?;
        let loaded = self.load(Identity::new(&label, Origin::File), Contents::Wasm(&wasm), sha256.clone());
        // On an overloaded machine a sound plugin may time out once.
        if !matches!(loaded, Err(Fault::Looped(_))) {
            let mut files = files();
            if files.len() >= MAX_FILES_REMEMBERED {
                files.clear();
            }
            files.insert(version, (sha256, loaded.clone()));
        }
        loaded.map_err(|fault| fault.of(&label))
    }

    fn load(&self, stranger: Identity, contents: Contents, sha256: String) -> Loaded {
        let runtime = self.0.runtime.get_or_init(|| Runtime::new(&self.0.options).map(Arc::new)).clone()?;
        Component::load(runtime, stranger, contents, sha256).map(Arc::new)
    }

    fn version_of(&self, path: &Path) -> Result<FileVersion, Error> {
        let file = fs::metadata(path).map_err(|error| self.unreadable(path, error))?;
        if !file.is_file() {
            return Err(self.unreadable(path, "it is not a regular file"));
        }
        if file.len() > MAX_COMPONENT_BYTES {
            return Err(self.unreadable(path, format!("it is larger than {} MiB", MAX_COMPONENT_BYTES >> 20)));
        }
        let changed = (file.ctime(), file.ctime_nsec());
        Ok(FileVersion { device: file.dev(), inode: file.ino(), length: file.len(), changed })
    }

    fn unreadable(&self, path: &Path, reason: impl ToString) -> Error {
        Error::Unreadable { path: path.to_owned(), reason: reason.to_string(), known: self.names() }
    }

    fn names(&self) -> Vec<String> {
        let mut names = self.library().names();
        names.extend(self.0.bundled.iter().map(|plugin| plugin.name.to_owned()));
        names.sort();
        names.dedup();
        names
    }
}

pub(crate) fn check_pin(actual: &str, pin: Option<&str>) -> Result<(), Fault> {
    match pin.filter(|pinned| *pinned != actual) {
        Some(pinned) => Err(Fault::OtherHash { actual: actual.to_owned(), pinned: pinned.to_owned() }),
        None => Ok(()),
    }
}
