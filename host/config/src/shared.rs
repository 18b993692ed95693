//! `config.json` and `auth.json` on a fleet, where they are rows that all replicas share.

use crate::{Home, Result, file};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Named texts. Every call blocks.
pub trait SharedFiles: Send + Sync {
    /// Those of them that exist.
    fn read(&self, names: &[&str]) -> Result<HashMap<String, String>>;

    /// Replaces the text with what `change` makes of it, and answers that. Others' changes wait meanwhile.
    fn change(&self, name: &str, change: &mut dyn FnMut(Option<String>) -> Result<String>) -> Result<String>;

    fn location(&self) -> String;
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    Config,
    Keys,
}

impl Part {
    const ALL: [Part; 2] = [Part::Config, Part::Keys];

    fn name(self) -> &'static str {
        match self {
            Part::Config => "config.json",
            Part::Keys => "auth.json",
        }
    }
}

pub(crate) struct Shared {
    pub files: Box<dyn SharedFiles>,
    known: Mutex<Known>,
}

/// The texts as they were last seen, so that reading the config never waits for the network.
#[derive(Default)]
struct Known {
    texts: Option<HashMap<String, String>>,
    /// Counts the readings that were begun, and the changes.
    begun: u64,
    /// The number of the one that gave `texts`. An earlier one that ends later must not bring back what was replaced.
    newest: u64,
}

impl Shared {
    pub fn new(files: Box<dyn SharedFiles>) -> Shared {
        Shared { files, known: Mutex::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fetch(&self) -> Result<HashMap<String, String>> {
        let number = {
            let mut known = self.known();
            known.begun += 1;
            known.begun
        };
        let texts = self.files.read(&Part::ALL.map(Part::name))?;
        let mut known = self.known();
        if number > known.newest {
            (known.texts, known.newest) = (Some(texts.clone()), number);
        }
        Ok(texts)
    }

    pub fn change(&self, name: &str, change: impl FnOnce(Option<String>) -> Result<String>) -> Result<()> {
        let mut change = Some(change);
        self.files
            .change(name, &mut |text| {
                // `change` may read the config, which must be the text that it is about to replace.
                self.note(name, text.clone());
                change.take().map_or(Ok(String::new()), |change| change(text))
            })
            .map(|text| self.note(name, Some(text)))
    }

    fn note(&self, name: &str, text: Option<String>) {
        let mut known = self.known();
        known.begun += 1;
        known.newest = known.begun;
        known.texts.iter_mut().zip(text).for_each(|(texts, text)| drop(texts.insert(name.to_owned(), text)));
    }
}

impl Home {
    /// Whether the settings are those of a fleet.
    pub fn is_shared(&self) -> bool {
        self.0.shared.is_some()
    }

    /// Reads what other replicas have changed. It blocks.
    pub fn refresh(&self) -> Result<()> {
        self.0.shared.iter().try_for_each(|shared| shared.fetch().map(drop))
    }

    /// Gives a fleet that lacks them the config and the keys of this base directory.
    /// Answers the files that differ from what the fleet has, and so do not count.
    pub fn seed(&self) -> Result<Vec<PathBuf>> {
        let (Some(shared), mut unused) = (&self.0.shared, Vec::new()) else { return Ok(Vec::new()) };
        for part in Part::ALL {
            let path = self.path_of_part(part);
            let Some(own) = file::read(&path)? else { continue };
            shared.change(part.name(), |text| match (text, part) {
                (Some(text), _) => {
                    unused.extend((text != own).then(|| path.clone()));
                    Ok(text)
                }
                (None, Part::Config) => Home::preview(&path).map(|_| own),
                (None, Part::Keys) => self.entries(&own).map(|_| own),
            })?;
        }
        Ok(unused)
    }

    /// Where the config is, for people.
    pub fn config_place(&self) -> String {
        self.0
            .shared
            .as_ref()
            .map_or_else(|| self.config_path().display().to_string(), |shared| shared.files.location())
    }

    pub(crate) fn read_part(&self, part: Part) -> Result<Option<String>> {
        let Some(shared) = &self.0.shared else { return file::read(&self.path_of_part(part)) };
        let known = shared.known().texts.as_ref().map(|texts| texts.get(part.name()).cloned());
        known.map_or_else(|| Ok(shared.fetch()?.remove(part.name())), Ok)
    }

    pub(crate) fn change_part(&self, part: Part, change: impl FnOnce(Option<String>) -> Result<String>) -> Result<()> {
        match &self.0.shared {
            Some(shared) => {
                self.read_part(part)?;
                shared.change(part.name(), |text| change(text).and_then(file::within_limit))
            }
            None => file::change(&self.path_of_part(part), |text| Ok((change(text)?, ()))),
        }
    }

    fn path_of_part(&self, part: Part) -> PathBuf {
        match part {
            Part::Config => self.config_path().to_owned(),
            Part::Keys => self.auth_path(),
        }
    }
}
