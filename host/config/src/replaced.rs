//! The configs that `init --force` and imports have replaced. Each lies beside the config, as `config.json.old-N`.
//! On a fleet, that is its name among the settings.

use crate::shared::Part;
use crate::{Error, Home, Result, file};
use std::fs;
use std::path::PathBuf;

const MARK: &str = "old-";

impl Home {
    /// Answers where it now is. One that works is copied, so that it stays in force if the new one is never written.
    pub fn set_config_aside(&self, is_usable: bool) -> Result<PathBuf> {
        if let Some(shared) = &self.0.shared {
            let (name, text) =
                (format!("config.json.{MARK}{}", glassbox_model::now_ms()), self.read_part(Part::Config)?);
            shared.files.change(&name, &mut |_| Ok(text.clone().unwrap_or_default()))?;
            return Ok(name.into());
        }
        let path = self.config_path();
        let mut names = (1..).map(|number| path.with_added_extension(format!("{MARK}{number}")));
        let copy = names.find(|name| !name.exists()).unwrap_or_default();
        let kept = if is_usable {
            let copied = fs::copy(path, &copy).and_then(|_| fs::File::open(&copy)?.sync_all());
            copied.inspect_err(|_| drop(fs::remove_file(&copy)))
        } else {
            fs::rename(path, &copy)
        };
        kept.map_err(|source| Error::NoCopy { path: path.to_owned(), source })?;
        // It holds secrets, under a name that no list of the user's has.
        let _ = file::ignore_in_git(&copy);
        Ok(copy)
    }

    pub fn replaced_configs(&self) -> Vec<PathBuf> {
        let start = self.config_path().with_added_extension(MARK);
        let entries = fs::read_dir(start.with_file_name("")).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .filter(|path| path.to_string_lossy().starts_with(&*start.to_string_lossy()))
            .collect()
    }
}
