//! Finds a project's `.env` files, whose secrets a test or its backend may print.

use crate::reports::NEVER_SEARCHED;
use crate::repository::folders_above;
use glassbox_model::{Secrets, saved_text};
use glassbox_sources::Reach;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

/// Reaches `apps/api/.env`.
const MAX_DEPTH: usize = 2;
const MOST_FOLDERS: usize = 200;
const MOST_ENTRIES_OF_A_FOLDER: usize = 2_000;
const MAX_BYTES: u64 = 1 << 20;
/// What the path of such a file follows on a command line.
const OPTIONS: [&str; 8] = [
    "--env-file",
    "--env-file-if-exists",
    "--envfile",
    "--dotenv",
    "DOTENV_CONFIG_PATH",
    "dotenv_config_path",
    "source",
    ".",
];
const EXAMPLES: [&str; 6] = ["example", "sample", "template", "dist", "tpl", "schema"];

/// From those in `cwd`, in the folders above it up to the project's root, in those just below it, and in `command`.
/// What cannot be read is passed over: the command cannot read it either.
pub fn learn_env_files(secrets: &mut Secrets, cwd: &Path, command: &str, reach: &Reach) {
    for path in named_in(command).into_iter().map(|path| cwd.join(path)).chain(found_around(cwd, reach)) {
        let is_readable = |file: fs::Metadata| file.is_file() && file.len() <= MAX_BYTES;
        let located = reach.locate(&path).ok().filter(|located| located.metadata().is_ok_and(is_readable));
        if let Some(bytes) = located.and_then(|located| fs::read(&*located).ok()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_example = name.split(['.', '-', '_']).any(|word| EXAMPLES.contains(&word));
            secrets.learn_from_env_file(&saved_text(&bytes), is_example);
        }
    }
}

fn is_env_file(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with(".env") || name.ends_with(".env") || [".flaskenv", ".dev.vars"].contains(&name.as_str())
}

fn found_around(cwd: &Path, reach: &Reach) -> Vec<PathBuf> {
    let mut folders: VecDeque<_> = folders_above(cwd).map(|folder| (folder.to_owned(), MAX_DEPTH)).collect();
    // What lies below these is no project, and macOS asks the user before a program may look into Documents.
    let general = [Some(std::env::temp_dir()), std::env::home_dir()].into_iter().flatten();
    let is_general = cwd.parent().is_none() || general.flat_map(fs::canonicalize).any(|folder| folder == cwd);
    folders.push_front((cwd.to_owned(), if is_general { MAX_DEPTH } else { 0 }));
    let mut files = Vec::new();
    for _ in 0..MOST_FOLDERS {
        let Some((folder, depth)) = folders.pop_front() else { break };
        let Ok(located) = reach.locate(&folder) else { continue };
        let mut entries = fs::read_dir(&*located).into_iter().flatten().flatten();
        for entry in entries.by_ref().take(MOST_ENTRIES_OF_A_FOLDER) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(is_env_file(&name).then(|| folder.join(&name)));
            } else if depth < MAX_DEPTH && !NEVER_SEARCHED.contains(&name.as_str()) {
                folders.push_back((folder.join(name), depth + 1));
            }
        }
        files.extend(entries.next().map(|_| folder.join(".env")));
    }
    files
}

/// The files of `--env-file` and the like, and any other argument that is named like such a file.
fn named_in(command: &str) -> Vec<&str> {
    let mut words = Vec::new();
    // Between two quotes lies one word, or a whole line for another shell.
    for (number, part) in command.split(['"', '\'']).enumerate() {
        words.extend((number % 2 == 1).then_some(part));
        words.extend(part.split([' ', '\t', '\n', '=', ';', '&']).filter(|word| !word.is_empty()));
    }
    let after_option = words.windows(2).filter(|pair| OPTIONS.contains(&pair[0])).map(|pair| pair[1]);
    let named_so = words.iter().copied().filter(|word| word.rsplit('/').next().is_some_and(is_env_file));
    after_option.chain(named_so).collect()
}
