//! The plugins that a user installed and the grants that they gave, in a folder of that user's.
//!
//! ```text
//! installed/NAME.json             kinds, manifest, hash and source
//! components/FOLDER/plugin.wasm   with assets/ beside it
//! grants/SHA256                   a grant a line
//! ```
//!
//! Invariant (atomic): a plugin is installed by the rename that puts its record in place, after
//! its files are on disk.

use crate::component::is_name;
use crate::{About, Error, Fault, Grant};
use serde::{Deserialize, Serialize};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

const MAX_ASSET_BYTES: u64 = 2 << 30;
const COMPONENT: &str = "plugin.wasm";
const ASSETS: &str = "assets";

/// The default has no folder: it holds nothing, and cannot be written to.
#[derive(Clone, Debug, Default)]
pub struct Library {
    home: Option<PathBuf>,
}

/// A stored format: fields are only added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    pub about: About,
    /// A path, a URL, or an `oci://` reference with its digest.
    pub source: String,
    pub asset_names: Vec<String>,
    /// Stored relative to `components`, so that the library can be moved.
    folder: PathBuf,
}

impl Installed {
    pub(crate) fn component(&self) -> PathBuf {
        self.folder.join(COMPONENT)
    }

    pub(crate) fn assets(&self) -> PathBuf {
        self.folder.join(ASSETS)
    }

    /// Tells a failure to load under the plugin's name, as the user does not know its path.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let fault = match error {
            Error::Plugin { fault: Fault::OtherHash { .. }, .. } => {
                Fault::Damaged("it changed since it was installed".into())
            }
            Error::Plugin { fault, .. } => fault,
            Error::Unreadable { reason, .. } => Fault::Damaged(reason),
            other => return other,
        };
        fault.of(&self.about.manifest.name)
    }
}

impl Library {
    /// `GLASSBOX_HOME`, or else `glassbox` in the user's data directory. A relative path would lie
    /// in whichever project glassbox runs in, and so counts as none.
    pub fn of_user() -> Library {
        let chosen = std::env::var_os("GLASSBOX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(dirs::data_dir()?.join("glassbox")));
        Library { home: home.filter(|home| home.is_absolute()) }
    }

    /// Sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = self.home.iter().flat_map(|home| fs::read_dir(home.join("installed"))).flatten().flatten();
        let name = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
        let mut names: Vec<String> = entries.filter_map(name).collect();
        names.sort();
        names
    }

    pub fn find(&self, name: &str) -> Result<Option<Installed>, Error> {
        let Some(home) = self.home.as_ref().filter(|_| is_name(name)) else { return Ok(None) };
        let damaged = |reason: String| Fault::Damaged(format!("its record cannot be read: {reason}")).of(name);
        let record = match fs::read(record_path(home, name)) {
            Ok(record) => record,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) => return Err(damaged(error.to_string())),
        };
        let installed: Installed = serde_json::from_slice(&record).map_err(|error| damaged(error.to_string()))?;
        let folder = installed.folder.file_name().ok_or_else(|| damaged("it names no folder".to_owned()))?;
        Ok(Some(Installed { folder: home.join("components").join(folder), ..installed.clone() }))
    }

    /// Replaces an installed plugin of the same name. Its grants go with it, unless the hash is the same.
    pub fn install(&self, about: &About, wasm: &[u8], source: &str, assets: &[PathBuf]) -> Result<(), Error> {
        let (home, name) = (self.home()?, &about.manifest.name);
        let mut asset_names = Vec::new();
        for asset in assets {
            asset_names.push(asset_name(asset, &asset_names)?);
        }
        let replaced = self.find(name).ok().flatten();
        let write = || {
            let components = private_folder(&home.join("components"))?;
            let staged = tempfile::Builder::new().prefix(&format!("{name}-")).tempdir_in(components)?;
            write_atomically(&staged.path().join(COMPONENT), wasm)?;
            for (asset, name) in assets.iter().zip(&asset_names) {
                let copy = private_folder(&staged.path().join(ASSETS))?.join(name);
                fs::copy(asset, &copy)?;
                File::open(copy)?.sync_all()?;
            }
            let folder = staged.path().file_name().unwrap_or_default().into();
            let record = Installed { about: about.clone(), source: source.to_owned(), asset_names, folder };
            write_atomically(&record_path(home, name), &serde_json::to_vec_pretty(&record)?)?;
            Ok(staged.keep())
        };
        write().map_err(unwritable(home))?;
        replaced.map_or(Ok(()), |old| self.discard(&old, old.about.sha256 != about.sha256))
    }

    /// Also forgets its grants. False if there is no such plugin.
    pub fn remove(&self, name: &str) -> Result<bool, Error> {
        let installed = match self.find(name) {
            Ok(None) => return Ok(false),
            found => found.ok().flatten(),
        };
        let home = self.home()?;
        fs::remove_file(record_path(home, name)).map_err(unwritable(home))?;
        installed.map_or(Ok(()), |installed| self.discard(&installed, true)).map(|()| true)
    }

    /// What the user agreed to for the component with this hash.
    pub fn granted(&self, sha256: &str) -> Vec<Grant> {
        let lines = self.home.as_ref().and_then(|home| fs::read_to_string(home.join("grants").join(sha256)).ok());
        lines.unwrap_or_default().lines().filter_map(Grant::from_name).collect()
    }

    pub fn set_granted(&self, sha256: &str, grants: &[Grant]) -> Result<(), Error> {
        let home = self.home()?;
        let path = home.join("grants").join(sha256);
        let lines: Vec<&str> = Grant::ALL.into_iter().filter(|grant| grants.contains(grant)).map(Grant::name).collect();
        let written = match lines.join("\n") {
            lines if !lines.is_empty() => write_atomically(&path, (lines + "\n").as_bytes()),
            _ if path.exists() => fs::remove_file(path),
            _ => Ok(()),
        };
        written.map_err(unwritable(home))
    }

    fn discard(&self, installed: &Installed, with_grants: bool) -> Result<(), Error> {
        // No record leads there any more, so what stays behind does no harm.
        let _ = fs::remove_dir_all(&installed.folder);
        if with_grants { self.set_granted(&installed.about.sha256, &[]) } else { Ok(()) }
    }

    fn home(&self) -> Result<&Path, Error> {
        self.home.as_deref().ok_or(Error::NoHome)
    }
}

fn record_path(home: &Path, name: &str) -> PathBuf {
    home.join("installed").join(format!("{name}.json"))
}

fn asset_name(path: &Path, taken: &[String]) -> Result<String, Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let reason = match fs::metadata(path) {
        Err(error) => error.to_string(),
        Ok(file) if !file.is_file() => "it is not a regular file".to_owned(),
        Ok(file) if file.len() > MAX_ASSET_BYTES => format!("it is larger than {} GiB", MAX_ASSET_BYTES >> 30),
        Ok(_) if !is_name(&name) => "its name may hold only letters, digits, `-`, `_` and `.`, up to 64".to_owned(),
        Ok(_) if taken.contains(&name) => "another asset has the same name".to_owned(),
        Ok(_) => return Ok(name),
    };
    Err(Error::Asset { path: path.to_owned(), reason })
}

fn private_folder(path: &Path) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map(|()| path.to_owned())
}

fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(private_folder(path.parent().unwrap_or(path))?)?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn unwritable(home: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Unwritable { home: home.to_owned(), reason: error.to_string() }
}
