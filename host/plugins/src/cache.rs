//! Keeps compiled code between runs. An entry is wasmtime's serialized component and a CRC-32.
//!
//! Invariant (only a cache): whatever goes wrong here costs a compilation and nothing else.
//! Invariant (private): the entries are machine code that runs unconfined, so a folder that
//! another user could write to is not used.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use wasmtime::Engine;
use wasmtime::component::Component;

const FOLDER: &str = "compiled-plugins";
const MAX_TOTAL_BYTES: u64 = 512 << 20;
const MAX_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);
/// An entry's modification time is that of its last use, to within this.
const USE_RESOLUTION: Duration = Duration::from_secs(24 * 3600);
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// The user's folder for what can be made or fetched again.
pub fn cache_dir() -> Option<PathBuf> {
    let chosen = std::env::var_os("GLASSBOX_CACHE_DIR").filter(|dir| !dir.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("glassbox")))
}

pub(crate) struct Cache {
    folder: PathBuf,
    engine: Engine,
    /// Differs between engines that cannot run each other's code.
    compatibility: u64,
}

impl Cache {
    pub fn open(cache_dir: &Path, engine: &Engine) -> io::Result<Cache> {
        let folder = cache_dir.join(FOLDER);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        if !is_private(&fs::metadata(&folder)?) {
            return Err(io::Error::other("another user can write to it"));
        }
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Ok(Cache { folder, engine: engine.clone(), compatibility: hasher.finish() })
    }

    pub fn load_or_compile(&self, wasm: &[u8], sha256: &str) -> wasmtime::Result<Component> {
        let key = format!("{sha256}-{:016x}", self.compatibility);
        match self.load(&key) {
            Ok(component) => return Ok(component),
            Err(error) => tracing::debug!("compiling {key}: {error}"),
        }
        let component = Component::from_binary(&self.engine, wasm)?;
        if let Err(error) = self.store(&key, &component).and_then(|()| self.prune()) {
            tracing::warn!("cannot keep compiled plugins in {}: {error}", self.folder.display());
        }
        Ok(component)
    }

    /// Reads the file rather than mapping it, so that a later change cannot reach running code.
    fn load(&self, key: &str) -> io::Result<Component> {
        let mut file = File::open(self.folder.join(key))?;
        let metadata = file.metadata()?;
        if !is_private(&metadata) {
            return Err(io::Error::other("another user can write to the entry"));
        }
        let mut entry = Vec::new();
        file.read_to_end(&mut entry)?;
        let intact = entry.split_last_chunk().filter(|(code, stored)| checksum(key, code) == **stored);
        let (code, _) = intact.ok_or_else(|| io::Error::other("the entry is damaged"))?;
        // SAFETY: only this user can write the entry, and its checksum shows that it is what
        // `store` serialized for this key. wasmtime itself refuses the code of another engine.
        #[allow(unsafe_code)]
        let component = unsafe { Component::deserialize(&self.engine, code) }.map_err(io::Error::other)?;
        if age(&metadata) > USE_RESOLUTION {
            // A cache on a read-only disk still serves.
            let _ = file.set_modified(SystemTime::now());
        }
        Ok(component)
    }

    fn store(&self, key: &str, component: &Component) -> io::Result<()> {
        let code = component.serialize().map_err(io::Error::other)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&code)?;
        file.write_all(&checksum(key, &code))?;
        file.persist(self.folder.join(key))?;
        Ok(())
    }

    /// Removes what was not used for long, then the least recently used down to the size limit.
    fn prune(&self) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter_map(|entry| entry.metadata().ok().map(|metadata| (age(&metadata), metadata.len(), entry.path())))
            .collect();
        entries.sort();
        let mut total = 0;
        for (age, size, path) in entries {
            total += size;
            if age > MAX_UNUSED || total > MAX_TOTAL_BYTES {
                // Another process may be pruning too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Covers the key, so that one plugin's code does not pass under another's name.
fn checksum(key: &str, code: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(code);
    hasher.finalize().to_le_bytes()
}

fn is_private(metadata: &fs::Metadata) -> bool {
    metadata.uid() == nix::unistd::geteuid().as_raw() && metadata.mode() & WRITABLE_BY_OTHERS == 0
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}
