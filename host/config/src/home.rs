//! A base directory and its live config.

use crate::lenient::{self, Read};
use crate::shared::{Part, Shared};
use crate::{Config, Error, Repo, Result, Secret, SharedFiles, document, file};
use glassbox_model::Masker;
use serde_json::{Value, json};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// The file is read on every use, so an edit holds at once. Clones share the last good config, so a program that keeps
/// running makes one and clones it.
#[derive(Clone)]
pub struct Home(pub(crate) Arc<HomeState>);

pub(crate) struct HomeState {
    base_dir: PathBuf,
    config_path: PathBuf,
    sessions_dir: PathBuf,
    last_good: Mutex<Option<(String, Arc<Config>)>>,
    first_good: OnceLock<Arc<Config>>,
    /// With the secrets that it was made from.
    pub masker: Mutex<Option<(Vec<Secret>, Masker)>>,
    pub shared: Option<Shared>,
}

impl Home {
    /// Honours `DEBUG_AGENT_CONFIG` and `PI_CODING_AGENT_DIR`.
    pub fn new(base_dir: &Path) -> Home {
        Home::with(base_dir, None)
    }

    /// With `shared`, the config and the keys are there, and not in files.
    pub fn with(base_dir: &Path, shared: Option<Box<dyn SharedFiles>>) -> Home {
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        let base_dir = absolute(base_dir.to_owned());
        let place = |variable, default| {
            let given = std::env::var_os(variable).filter(|path| !path.is_empty());
            given.map_or_else(|| base_dir.join(default), |path| absolute(path.into()))
        };
        let (config_path, sessions_dir) =
            (place("DEBUG_AGENT_CONFIG", "config.json"), place("PI_CODING_AGENT_DIR", "sessions"));
        Home(Arc::new(HomeState {
            base_dir,
            config_path,
            sessions_dir,
            last_good: Mutex::default(),
            first_good: OnceLock::new(),
            masker: Mutex::default(),
            shared: shared.map(Shared::new),
        }))
    }

    pub fn base_dir(&self) -> &Path {
        &self.0.base_dir
    }

    /// One that is missing is made private, and ignores itself in git. One that the user made is left as it is.
    pub fn create_base_dir(&self) -> std::io::Result<()> {
        file::create_folder(self.base_dir())
    }

    pub fn config_path(&self) -> &Path {
        &self.0.config_path
    }

    pub fn auth_path(&self) -> PathBuf {
        self.0.base_dir.join("auth.json")
    }

    pub fn sessions_dir(&self) -> &Path {
        &self.0.sessions_dir
    }

    pub fn repos_dir(&self) -> PathBuf {
        self.0.base_dir.join("repos")
    }

    /// A path of the config: from the base directory, or from `~`.
    pub fn path_of(&self, given: &str) -> PathBuf {
        match (Path::new(given).strip_prefix("~"), dirs::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.0.base_dir.join(given).components().collect(),
        }
    }

    pub fn workdir(&self, repo: &Repo) -> PathBuf {
        repo.workdir.as_ref().map_or_else(|| self.repos_dir().join(&repo.name), |given| self.path_of(given))
    }

    /// Whether the working copy is a folder right under `repos/`, and so gives access to nothing else.
    pub fn is_in_its_place(&self, repo: &Repo) -> bool {
        let workdir = self.workdir(repo);
        workdir.parent() == Some(&self.repos_dir()) && workdir.components().next_back() != Some(Component::ParentDir)
    }

    pub fn is_configured(&self) -> bool {
        self.last_good().is_some() || self.has_config()
    }

    /// Whether there is one now, be it broken. In doubt there is, so that no outage opens a fleet to a first set-up.
    pub fn has_config(&self) -> bool {
        if self.is_shared() { !matches!(self.read_part(Part::Config), Ok(None)) } else { self.0.config_path.exists() }
    }

    /// The config for a program that keeps running: the last good one while the file is broken or
    /// gone, so that a slip in an editor never drops the token. The defaults if there never was one.
    pub fn config(&self) -> Result<Arc<Config>> {
        self.load().or_else(|error| match (&*self.last_good(), error) {
            (Some((_, config)), _) => Ok(config.clone()),
            (None, Error::Missing(_)) => Ok(Arc::default()),
            (None, error) => Err(error),
        })
    }

    /// The file as it is now; it must exist.
    pub fn load(&self) -> Result<Arc<Config>> {
        let mut last_good = self.last_good();
        let text = self.text()?;
        if let Some((_, config)) = last_good.as_ref().filter(|(known, _)| *known == text) {
            return Ok(config.clone());
        }
        let config = Arc::new(read(self.config_path(), &text)?.config);
        *last_good = Some((text, config.clone()));
        self.0.first_good.get_or_init(|| config.clone());
        Ok(config)
    }

    /// The first that this process read; until then, the defaults.
    pub(crate) fn first_config(&self) -> Arc<Config> {
        self.0.first_good.get().cloned().unwrap_or_default()
    }

    /// The whole config as JSON, with its defaults, its unknown fields and its secrets.
    pub fn document(&self) -> Result<Value> {
        Ok(whole(read(self.config_path(), &self.text()?)?))
    }

    /// The paths of the fields that are kept but mean nothing, which may be slips of the pen.
    pub fn unknown_fields(&self) -> Result<Vec<String>> {
        Ok(read(self.config_path(), &self.text()?)?.unknown)
    }

    /// Changes the config, or creates it from the defaults. If `edit` or a check fails, nothing is written.
    pub fn update(&self, edit: impl FnOnce(&mut Config) -> Result<()>) -> Result<Arc<Config>> {
        self.replace(|old| {
            let mut config = old.clone();
            edit(&mut config)?;
            Ok(json!(config))
        })
    }

    /// Makes the config what `new` answers, given the present one. The unknown fields of both are kept.
    pub fn replace(&self, new: impl FnOnce(&Config) -> Result<Value>) -> Result<Arc<Config>> {
        self.change_part(Part::Config, |text| {
            // A file that has gone is still in force, with its token.
            let text = text.or_else(|| self.last_good().as_ref().map(|(text, _)| text.clone()));
            let old = text.as_ref().map(|text| read(self.config_path(), text)).transpose()?.map(|read| read.config);
            let new = lenient::read(new(&old.clone().unwrap_or_default())?).map_err(Error::Invalid)?;
            let text = document::edit(&text.unwrap_or_default(), &json!(old), &whole(new)).map_err(Error::Invalid)?;
            read(self.config_path(), &text)?;
            Ok(text)
        })?;
        self.load()
    }

    /// Makes another file the config, comments and all, after `edit`.
    pub fn adopt(&self, source: &Path, edit: impl FnOnce(&mut Config)) -> Result<Arc<Config>> {
        let text = text_of(source)?;
        let mut config = read(source, &text)?.config;
        let before = json!(config);
        edit(&mut config);
        config.check().map_err(Error::Invalid)?;
        let text = document::edit(&text, &before, &json!(config)).map_err(Error::Invalid)?;
        self.change_part(Part::Config, |_| Ok(text))?;
        self.load()
    }

    /// Another file, read as [`Home::adopt`] would.
    pub fn preview(source: &Path) -> Result<Config> {
        Ok(read(source, &text_of(source)?)?.config)
    }

    /// Parses the text of a config file, which may have comments.
    pub fn parse(bytes: &[u8]) -> Result<Value> {
        document::parse(&glassbox_model::saved_text(bytes)).map_err(Error::Invalid)
    }

    fn text(&self) -> Result<String> {
        self.read_part(Part::Config)?.ok_or_else(|| Error::Missing(self.config_path().to_owned()))
    }

    fn last_good(&self) -> MutexGuard<'_, Option<(String, Arc<Config>)>> {
        self.0.last_good.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn text_of(source: &Path) -> Result<String> {
    file::read(source)?.ok_or_else(|| file::bad(source, "there is no such file".to_owned()))
}

fn read(path: &Path, text: &str) -> Result<Read> {
    document::parse(text).and_then(lenient::read).map_err(|problem| file::bad(path, problem))
}

fn whole(Read { config, value, .. }: Read) -> Value {
    let mut whole = json!(config);
    document::fill(&mut whole, value);
    whole
}
