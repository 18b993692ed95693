//! The shell text that a command is going to run, as far as it can be read beforehand: its line, and the shell scripts,
//! makefiles and scripts of `package.json` that it leads to.

use glassbox_sdk::adapter::Run;
use glassbox_sdk::files::{self, Root};
use serde_json::Value;
use std::collections::BTreeSet;

const MAX_FILE_BYTES: u32 = 256 * 1024;
const MAX_READS: usize = 200;
const PACKAGE_MANAGERS: [&str; 5] = ["npm", "pnpm", "yarn", "bun", "--run"];
const TASK_FILES: [(&str, &str); 6] = [
    ("make", "GNUmakefile"),
    ("make", "Makefile"),
    ("make", "makefile"),
    ("just", "justfile"),
    ("just", "Justfile"),
    ("task", "Taskfile.yml"),
];
const COMPOSE_FILES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/// Words of scripts that ask where a program is, and tools that ask for themselves.
const LOOKUPS: [&str; 16] = [
    "which",
    "whereis",
    "whence",
    "type",
    "hash",
    "configure",
    "autoreconf",
    "cmake",
    "ccmake",
    "meson",
    "scons",
    "waf",
    "bazel",
    "node-gyp",
    "cmake-js",
    "virtualenv",
];
/// They pass on the variables that they are told to.
const REMOTES: [&str; 7] = ["docker", "docker-compose", "podman", "podman-compose", "nerdctl", "kubectl", "ssh"];
/// They pass on all variables, to a program that sees other files.
const JAILS: [&str; 8] = ["chroot", "unshare", "bwrap", "firejail", "nsenter", "proot", "apptainer", "singularity"];
/// What stands before a variable that a shell or make tests.
const CONDITIONS: [&str; 12] =
    ["-z", "-n", "-v", "[", "[[", "ifdef", "ifndef", "ifeq", "ifneq", "$(if", "$(or", "$(origin"];

pub struct Scripts {
    /// Without comment lines.
    text: String,
    compose_files: String,
    /// Whether every shell script that the text names could be read.
    is_whole: bool,
}

impl Scripts {
    pub fn of(run: &Run) -> Scripts {
        let read = |path: &str| {
            let bytes = cfg!(target_family = "wasm").then(|| files::read(Root::Project, path, 0, MAX_FILE_BYTES))?;
            Some(String::from_utf8_lossy(&bytes.ok()?).trim_start_matches('\u{feff}').to_owned())
        };
        Scripts::read(&run.command.line, &read)
    }

    pub fn read(line: &str, read: &dyn Fn(&str) -> Option<String>) -> Scripts {
        let mut scripts = Scripts { text: String::new(), compose_files: String::new(), is_whole: true };
        let mut walk = Walk { read, folders: vec![String::new()], seen: BTreeSet::new(), pending: vec![line.into()] };
        while let Some(text) = walk.pending.pop() {
            let text = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
            scripts.is_whole &= walk.follow(&text);
            scripts.text += &text;
            scripts.text.push('\n');
        }
        if scripts.names_any(&["compose", "docker-compose", "podman-compose"]) {
            let named = words(&scripts.text).filter(|word| word.ends_with(".yml") || word.ends_with(".yaml"));
            let paths: Vec<&str> = named.chain(COMPOSE_FILES).collect();
            scripts.compose_files = paths.iter().filter_map(|path| walk.find(path)).map(|(_, text)| text).collect();
        }
        scripts
    }

    /// Their text, and that of the files of tox and nox if they name these.
    pub(crate) fn with_task_files(&self) -> String {
        let files = [("tox", "tox.ini"), ("tox", "tox.toml"), ("tox", "pyproject.toml"), ("nox", "noxfile.py")];
        let named = files.into_iter().filter(|(program, _)| self.names_any(&[program]));
        named
            .filter_map(|(_, path)| files::read_text(Root::Project, path).ok())
            .fold(self.text.clone(), |all, text| all + "\n" + &text)
    }

    /// Whether one of `names` is a word, or the end of a path.
    pub fn names_any(&self, names: &[&str]) -> bool {
        words(&self.text).any(|word| names.contains(&file_name(word)))
    }

    /// Whether `part` occurs at all, as within the name of a versioned file.
    pub fn mentions(&self, part: &str) -> bool {
        self.text.contains(part)
    }

    /// Whether a program is named without a path, and so is looked for on `PATH`.
    pub fn calls(&self, program: &str) -> bool {
        words(&self.text).any(|word| word == program)
    }

    pub fn calls_by_path(&self, programs: &[&str]) -> bool {
        words(&self.text).any(|word| word.contains("bin/") && programs.contains(&file_name(word)))
    }

    /// Whether a line sets or unsets a variable without regard to its value.
    pub fn overwrites(&self, variable: &str) -> bool {
        let is_named = |part: &str| words(part).any(|word| word.trim_end_matches(':') == variable);
        self.text.split(['\n', ';', '&']).any(|part| is_named(part) && uses_of(part, variable).next().is_none())
    }

    /// Whether the text acts otherwise if a variable is unset, as by giving it a default.
    pub fn tests_whether_set(&self, variable: &str) -> bool {
        let is_tested = |(at, _): (usize, &str)| {
            let (before, after) = (&self.text[..at], &self.text[at + variable.len()..]);
            let default = after.strip_prefix(':').unwrap_or(after).strip_prefix(['-', '=', '?']);
            let has_default = before.ends_with("${") && default.is_some_and(|text| !text.starts_with('}'));
            let previous = before.trim_end_matches([' ', '\t', '"', '\'', '$', '{', '(', ',']);
            let previous = previous.rsplit([' ', '\t', '\n']).next().unwrap_or_default();
            !after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                && (has_default || after.trim_start().starts_with("?=") || CONDITIONS.contains(&previous))
        };
        self.text.match_indices(variable).any(is_tested)
    }

    /// Whether a list gets an empty entry if the variable is unset, as by `PYTHONPATH=src:$PYTHONPATH`.
    pub fn joins_blindly(&self, variable: &str) -> bool {
        let is_blind = |line: &str| {
            !line.contains(":+")
                && uses_of(line, variable).any(|(before, after)| {
                    let after = after.trim_start_matches(":-").trim_start_matches(['}', ')', '"']);
                    before.trim_end_matches('"').ends_with(':') || after.starts_with(':')
                })
        };
        self.text.lines().any(is_blind)
    }

    /// Whether a variable may be handed to a container or another machine, which lacks our files.
    pub fn may_forward(&self, variable: &str) -> bool {
        let is_forwarded = |text: &str| {
            let is_bare = |(at, _): (usize, &str)| {
                let value = text[at + variable.len()..].trim_start_matches(' ');
                !value.starts_with(['=', ':']) || value.starts_with(":\n") || value.starts_with(":\r")
            };
            uses_of(text, variable).next().is_some() || text.match_indices(variable).any(is_bare)
        };
        let lists_all = |line: &str| words(line).any(|word| ["env", "printenv"].contains(&word));
        let is_remote = |line: &&str| words(line).any(|word| REMOTES.contains(&file_name(word)));
        let text = self.text.replace("\\\n", " ");
        self.names_any(&JAILS)
            || is_forwarded(&self.compose_files)
            || text.lines().filter(is_remote).any(is_forwarded)
            || text.lines().any(|line| is_remote(&line)) && text.contains("--env-file") && text.lines().any(lists_all)
    }

    pub fn may_look_up_programs(&self) -> bool {
        let words: Vec<&str> = words(&self.text).collect();
        let asks = |pair: &[&str]| pair[0] == "command" && pair[1].starts_with('-');
        !self.is_whole || self.names_any(&LOOKUPS) || words.windows(2).any(asks)
    }
}

/// The search for the texts that other texts lead to.
struct Walk<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    /// Where a relative path may start: each ends in a slash, but for the project's own.
    folders: Vec<String>,
    seen: BTreeSet<String>,
    pending: Vec<String>,
}

impl Walk<'_> {
    /// False if the text runs a shell script that cannot be read.
    fn follow(&mut self, text: &str) -> bool {
        let words: Vec<&str> = words(text).collect();
        let mut is_whole = true;
        for (index, &word) in words.iter().enumerate() {
            let previous = if index > 0 { words[index - 1] } else { "" };
            let is_script = [".sh", ".bash", ".mk"].iter().any(|end| word.ends_with(end))
                || ["sh", "bash", "zsh"].contains(&previous) && !word.starts_with('-');
            if ["cd", "-C", "--prefix", "--cwd", "--dir"].contains(&previous) {
                self.enter(&format!("{}/", word.trim_start_matches("./").trim_end_matches('/')));
            } else if is_script || word.contains('/') || [".", "source", "include"].contains(&previous) {
                is_whole &= self.follow_script(word, is_script) || !is_script;
            }
        }
        for (_, file) in TASK_FILES.iter().filter(|(program, _)| words.contains(program)) {
            for folder in self.folders.clone() {
                let text = self.read_once(&format!("{folder}{file}"));
                self.pending.extend(text);
            }
        }
        if words.iter().any(|word| PACKAGE_MANAGERS.contains(word) || word.starts_with("run-")) {
            self.follow_package_scripts(&words);
        }
        is_whole && self.seen.len() < MAX_READS
    }

    fn follow_script(&mut self, path: &str, is_script: bool) -> bool {
        if !self.seen.insert(path.to_owned()) || self.seen.len() > MAX_READS {
            return true;
        }
        // What follows a variable, as in `$(dirname "$0")/run.sh`, is tried as a relative path.
        let relative = if path.starts_with('$') { path.split_once('/').map_or(path, |(_, rest)| rest) } else { path };
        let Some((path, text)) = self.find(relative.trim_start_matches('/')) else { return false };
        let first_line = text.lines().next().unwrap_or_default();
        let has_shebang = first_line.starts_with("#!") && words(first_line).any(|word| word.ends_with("sh"));
        if is_script || has_shebang && !path.contains("node_modules/") {
            self.enter(&path[..path.len() - file_name(&path).len()]);
            self.pending.push(text);
        }
        true
    }

    fn follow_package_scripts(&mut self, words: &[&str]) {
        let is_called = |name: &str| {
            let names = [Some(name), name.strip_prefix("pre"), name.strip_prefix("post")];
            names.into_iter().flatten().any(|name| words.contains(&name) || name == "test" && words.contains(&"t"))
        };
        for folder in &self.folders {
            let package = (self.read)(&format!("{folder}package.json"));
            let package: Value = package.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
            for (name, script) in package["scripts"].as_object().into_iter().flatten() {
                if is_called(name) && self.seen.insert(format!("{folder}package.json {name}")) {
                    self.pending.extend(script.as_str().map(str::to_owned));
                }
            }
        }
    }

    fn enter(&mut self, folder: &str) {
        if !self.folders.iter().any(|known| known == folder) && self.seen.insert(format!("cd {folder}")) {
            self.folders.push(folder.to_owned());
        }
    }

    fn read_once(&mut self, path: &str) -> Option<String> {
        self.seen.insert(format!("tasks {path}")).then(|| (self.read)(path))?
    }

    fn find(&self, path: &str) -> Option<(String, String)> {
        let paths = self.folders.iter().map(|folder| format!("{folder}{}", path.trim_start_matches("./")));
        paths.into_iter().find_map(|path| (self.read)(&path).map(|text| (path, text)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`;&|()<>=".contains(c));
    // Make and just mark a silent command with `@`.
    words.map(|word| word.trim_start_matches('@')).filter(|word| !word.is_empty())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The text before and after each `$NAME`, `${NAME` and `$(NAME`.
fn uses_of<'a>(text: &'a str, variable: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    text.match_indices(variable).filter_map(|(at, _)| {
        let before = text[..at].trim_end_matches(['{', '(']).strip_suffix('$')?;
        Some((before.trim_end_matches('$'), &text[at + variable.len()..]))
    })
}

#[cfg(test)]
mod tests;
