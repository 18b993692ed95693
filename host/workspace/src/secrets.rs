//! The secrets that lie inside a repository.
//!
//! A test needs its `.env`, so commands read that, and its values are masked wherever they turn up. No test needs the
//! credentials in git's config, so commands get a copy without them.

use crate::files::small_text;
use crate::git_folders::GitFolders;
use crate::{Result, Workspace, secrets_of};
use glassbox_model::Masker;
use regex::Regex;
use std::path::PathBuf;
use std::sync::LazyLock;

/// The ends of the names of git's settings that hold a credential, or a line that may.
const CREDENTIAL_SETTINGS: [&str; 6] = ["extraheader", "helper", "pass", "password", "secret", "token"];
/// Shorter ones are taken out too, but masking them would erase ordinary words.
const SHORTEST_TOKEN: usize = 8;
const SHORTEST_TOKEN_AS_NAME: usize = 20;

static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?i)https?://([^/\s"]+)@"#).expect("a valid pattern"));

impl Workspace {
    /// For all that is shown of this repository. It blocks.
    pub fn masker(&self) -> Result<Masker> {
        self.masker_for("")
    }

    /// Also knows the `.env` files that a shell line names.
    pub(crate) fn masker_for(&self, line: &str) -> Result<Masker> {
        let mut secrets = self.home.known_secrets()?;
        glassbox_runs::learn_env_files(&mut secrets, &self.root, line, &self.reach()?);
        self.secrets_in_git().iter().for_each(|secret| secrets.add(secret));
        Ok(secrets.masker())
    }

    /// As a confined run takes them.
    pub(crate) fn secrets(&self) -> Result<Vec<String>> {
        Ok([secrets_of(&self.home)?, self.secrets_in_git()].concat())
    }

    fn secrets_in_git(&self) -> Vec<String> {
        let configs = GitFolders::around(&self.root).map(|git| git.configs()).unwrap_or_default();
        configs.iter().filter_map(|path| small_text(path)).flat_map(|text| without_credentials(&text).1).collect()
    }
}

/// Each config that holds a credential, and its text without.
pub fn cleaned_configs(git: &GitFolders) -> Vec<(PathBuf, String)> {
    let cleaned = |path: PathBuf| {
        let text = small_text(&path)?;
        let (clean, _) = without_credentials(&text);
        (clean != text).then_some((path, clean))
    };
    git.configs().into_iter().filter_map(cleaned).collect()
}

/// Also gives those that it took out.
fn without_credentials(config: &str) -> (String, Vec<String>) {
    let (mut clean, mut secrets) = (String::new(), Vec::new());
    for line in config.split_inclusive('\n') {
        let (name, value) = line.split_once('=').unwrap_or_default();
        let name = name.trim().to_lowercase();
        if CREDENTIAL_SETTINGS.iter().any(|end| name.ends_with(end)) {
            let last_word = value.split_whitespace().next_back().map(|word| word.trim_matches('"'));
            secrets
                .extend(last_word.filter(|word| name != "helper" && word.len() >= SHORTEST_TOKEN).map(str::to_owned));
            continue;
        }
        let mut line = line.to_owned();
        let logins: Vec<String> = LOGIN.captures_iter(&line).map(|found| found[1].to_owned()).collect();
        for login in logins {
            line = line.replace(&format!("{login}@"), "");
            secrets.extend(login.split(':').enumerate().filter(is_secret).map(|(_, part)| part.to_owned()));
        }
        clean.push_str(&line);
    }
    (clean, secrets)
}

/// A token may stand in the place of the user's name, with no password or with a fixed one.
fn is_secret((place, part): &(usize, &str)) -> bool {
    part.len() >= if *place == 0 { SHORTEST_TOKEN_AS_NAME } else { SHORTEST_TOKEN }
}
