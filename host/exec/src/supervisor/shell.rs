//! Hands a command line to the shell.
//!
//! A shell that waits for its last command turns death by a signal into the exit code 128 + n, which a program may
//! also choose. So where it changes nothing else, that command replaces the shell through `exec`, as bash does unasked.

use crate::protocol::{SCRATCH_VARIABLE, Start};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const SH: &str = "/bin/sh";
const BASH: &str = "/bin/bash";
/// Built-in commands that leave the shell nothing to do at its exit. Some also exist as programs, which differ.
const PLAIN_BUILTINS: [&str; 13] =
    ["[", "cd", "echo", "export", "false", "kill", "printf", "pwd", "test", "true", "ulimit", "umask", "unset"];
/// Words that mean something to the shell, though a program of that name may exist.
const SHELL_WORDS: [&str; 9] = ["alias", "command", "getopts", "hash", "jobs", "read", "time", "type", "wait"];

pub fn command(start: &Start) -> Command {
    let given_path = start.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| OsString::from(value));
    let path = given_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    let is_on_path = |name: &str| std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
    let plain_line = with_exec(&start.line, is_on_path);
    let mut command = if plain_line.is_some() { shell_for_a_plain_line(&start.env) } else { Command::new(SH) };
    command.env_remove(SCRATCH_VARIABLE);
    let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let exports = loader_exports(own.chain(start.env.iter().cloned()));
    command.arg("-c").arg(exports + plain_line.as_deref().unwrap_or(&start.line));
    command.envs(start.env.iter().cloned());
    command
}

/// dash drops a variable such as `app.mode`, whose name no shell could set. bash passes it on, and as `sh` it reads a
/// plain line alike. `added` are the variables that the command gets beside this process's.
pub fn shell_for_a_plain_line(added: &[(String, String)]) -> Command {
    let own = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    let mut names = own.chain(added.iter().map(|(name, _)| name.clone()));
    let needs_bash = names.any(|name| !is_name(&name)) && Path::new(BASH).is_file();
    let mut shell = Command::new(if needs_bash { BASH } else { SH });
    shell.arg0(SH);
    shell
}

/// macOS takes its loader's variables away from the system's shell, and so from a command that would have had them.
fn loader_exports(variables: impl Iterator<Item = (String, String)>) -> String {
    let is_of_loader = |name: &str| name.starts_with("DYLD_") && is_name(name);
    let kept = variables.filter(|(name, _)| is_of_loader(name));
    kept.filter_map(|(name, value)| Some(format!("export {name}={}; ", shlex::try_quote(&value).ok()?))).collect()
}

fn with_exec(line: &str, is_on_path: impl Fn(&str) -> bool) -> Option<String> {
    let is_program = |name: &str| {
        let is_shells = PLAIN_BUILTINS.contains(&name) || SHELL_WORDS.contains(&name);
        !is_shells && !name.contains(['$', '<', '>']) && (name.contains('/') || is_on_path(name))
    };
    let names = command_names(line)?;
    let (&(at, last), earlier) = names.split_last()?;
    let is_plain = earlier.iter().all(|(_, name)| PLAIN_BUILTINS.contains(name) || is_program(name));
    (is_plain && is_program(last)).then(|| format!("{}exec {}", &line[..at], &line[at..]))
}

/// Where each command's name starts, and that name, if the line is only simple commands joined by `;`, `&&` or `||`.
fn command_names(line: &str) -> Option<Vec<(usize, &str)>> {
    let mut names = Vec::new();
    let mut is_named = false;
    let mut at = 0;
    while let Some(rest) = line.get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with([' ', '\t']) {
            at += 1;
        } else if let Some(joint) = [";", "&&", "||"].into_iter().find(|joint| rest.starts_with(joint)) {
            is_named = false;
            at += joint.len();
        } else {
            let word = first_word(rest)?;
            if !is_named && !is_assignment(word) {
                names.push((at, word));
                is_named = true;
            }
            at += word.len();
        }
    }
    is_named.then_some(names)
}

/// `None` at any syntax other than quotes and redirections.
fn first_word(text: &str) -> Option<&str> {
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => _ = characters.next(),
            (None | Some('"'), '`') => return None,
            (None | Some('"'), '(' | '{') | (None, '\'') if text[..at].ends_with('$') => return None,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, '&') if text[..at].ends_with('>') => {}
            (None, ' ' | '\t' | ';' | '&' | '|') => return (at > 0).then(|| &text[..at]),
            (None, '(' | ')' | '#' | '\n') => return None,
            (None, _) => {}
        }
    }
    quote.is_none().then_some(text)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// Whether a shell can set a variable of this name.
fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

#[cfg(test)]
mod tests {
    use super::{loader_exports, with_exec};

    #[track_caller]
    fn check(line: &str, expect: Option<&str>) {
        assert_eq!(with_exec(line, |name| ["npm", "echo", "time"].contains(&name)).as_deref(), expect, "{line}");
    }

    #[test]
    fn the_last_program_of_a_plain_list_replaces_the_shell() {
        check("npm test", Some("exec npm test"));
        check("npm x '`a` $(b)\n$$'", Some("exec npm x '`a` $(b)\n$$'"));
        check("CI=1 A='b c' ./t.sh >log 2>&1", Some("CI=1 A='b c' exec ./t.sh >log 2>&1"));
        check(
            "cd é && npm ci; npm t -- 'a; b' \"c\\\" | d\"",
            Some("cd é && npm ci; exec npm t -- 'a; b' \"c\\\" | d\""),
        );
    }

    #[test]
    fn a_shell_that_lost_the_loaders_variables_sets_them_again() {
        let given = [("DYLD_LIBRARY_PATH", "/it's $(here)"), ("DYLD_;exit", ""), ("OTHER", "1")];
        let exports = loader_exports(given.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
        let line = format!("{exports}printenv DYLD_LIBRARY_PATH OTHER");
        let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "/it's $(here)\n");
    }

    #[test]
    fn anything_else_is_left_as_written() {
        let builtins = ["", "exit 3", "echo a", "time npm t", "missing", "npm t; A=1", "$RUN/x", ">/tmp/x cd ."];
        let lists = ["npm t | npm x", "npm x & npm t", "trap ./x EXIT; npm t", ". ./env; npm t", "npm t # ; npm x"];
        let nested = ["(npm t)", "if npm t; then npm x; fi", "npm \"$(a \"; npm x\")\"", "npm 'open", "npm a\nnpm b"];
        builtins.into_iter().chain(lists).chain(nested).for_each(|line| check(line, None));
    }
}
