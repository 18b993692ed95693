//! The files of a working copy that git runs or obeys when its owner uses it: no command or edit may change them.

use crate::Workspace;
use crate::git_folders::GitFolders;
use crate::own_files::real;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// The ends of the names of git's settings whose value is a command line.
const PROGRAM_SETTINGS: [&str; 19] = [
    "askpass",
    "browser",
    "clean",
    "cmd",
    "command",
    "difffilter",
    "driver",
    "editor",
    "external",
    "fsmonitor",
    "gitproxy",
    "helper",
    "pager",
    "process",
    "program",
    "receivepack",
    "smudge",
    "textconv",
    "uploadpack",
];
const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", "node", "python", "python3", "ruby", "perl", "php"];

impl Workspace {
    /// They need not exist. A link is given with where it leads. It blocks.
    pub(crate) fn guarded(&self) -> Vec<PathBuf> {
        let git = GitFolders::around(&self.root);
        // Git runs its programs at the top of the checkout.
        let top = git.as_ref().and_then(|git| git.mark.parent()).unwrap_or(&self.root);
        let from_top = |path: &str| if path.starts_with("~/") { self.home.path_of(path) } else { top.join(path) };
        let mut paths: Vec<PathBuf> = Vec::new();
        let mut hook_folders = Vec::from_iter(git.as_ref().map(|git| git.common.join("hooks")));
        for (file, name, value) in self.git_settings() {
            if name == "core.hookspath" {
                hook_folders.push(from_top(&value));
            } else if name.starts_with("include") && name.ends_with(".path") {
                let beside = from_top(&file).with_file_name("").join(&value);
                paths.push(if value.starts_with("~/") { from_top(&value) } else { beside });
            } else if value.starts_with('!')
                || name.starts_with("pager.")
                || PROGRAM_SETTINGS.iter().any(|end| name.ends_with(end))
            {
                paths.extend(scripts_in(&value).iter().map(|script| from_top(script)));
            }
        }
        for folder in hook_folders {
            paths.extend(fs::read_dir(&folder).into_iter().flatten().flatten().map(|hook| hook.path()));
            // Husky's hooks in `.husky/_` run those of the same name beside that folder.
            paths.extend(folder.parent().filter(|_| folder.ends_with("_")).map(PathBuf::from));
            paths.push(folder);
        }
        let as_named = |path: &PathBuf| Some(real(path.parent()?).join(path.file_name()?));
        let paths =
            paths.iter().flat_map(|path| as_named(path).into_iter().chain([real(path), path.components().collect()]));
        let is_in_working_copy = |path: &PathBuf| {
            let inside = path.strip_prefix(&self.root).ok().filter(|inside| inside.file_name().is_some());
            inside.is_some_and(|inside| inside.iter().all(|name| name != ".git" && name != ".."))
        };
        paths.filter(is_in_working_copy).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The file, name and value of each, the user's own included. Listing them runs no program that they name.
    fn git_settings(&self) -> Vec<(String, String, String)> {
        let mut git = Command::new("git");
        git.args(["-c", "safe.directory=*", "config", "--list", "--includes", "--show-origin", "--null"]);
        git.current_dir(&self.root).env_remove("GIT_DIR").env_remove("GIT_CONFIG").stdin(Stdio::null());
        let listed =
            String::from_utf8_lossy(&git.output().map(|output| output.stdout).unwrap_or_default()).into_owned();
        let parts: Vec<&str> = listed.split('\0').collect();
        let setting = |pair: &[&str]| {
            let (name, value) = pair[1].split_once('\n')?;
            Some((pair[0].strip_prefix("file:")?.to_owned(), name.to_owned(), value.to_owned()))
        };
        parts.chunks_exact(2).filter_map(setting).collect()
    }
}

/// The words of a shell line that name a file to run: a path that starts a command, and an interpreter's script.
fn scripts_in(line: &str) -> Vec<String> {
    let mut scripts = Vec::new();
    for command in line.trim_start_matches('!').split([';', '&', '|', '\n', '{', '(']) {
        let words = shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(String::from).collect());
        let mut words = words.into_iter().filter(|word| !word.starts_with('-') && !word.contains('='));
        let Some(program) = words.find(|word| word != "env" && word != "exec") else { continue };
        if INTERPRETERS.contains(&program.rsplit('/').next().unwrap_or_default()) {
            // After `-c` it is a line in turn.
            scripts.extend(
                words
                    .next()
                    .into_iter()
                    .flat_map(|word| if word.contains(' ') { scripts_in(&word) } else { vec![word] }),
            );
        }
        scripts.extend(Some(program).filter(|program| program.contains('/')));
    }
    scripts
}

#[cfg(test)]
mod tests {
    use super::scripts_in;

    #[test]
    fn scripts_are_told_from_arguments() {
        assert_eq!(scripts_in("./tools/watch --since src/a.js"), ["./tools/watch"]);
        assert_eq!(
            scripts_in("!f() { git add src/; A=1 python3 -u lint.py %f && 'my tools/x'; }; f"),
            ["lint.py", "my tools/x"]
        );
        assert_eq!(scripts_in("sh -c 'bin/merge %A'"), ["bin/merge"]);
        assert!(scripts_in("git-lfs clean -- %f").is_empty());
    }
}
