//! One start of a runner, and the shell line that starts it again for fewer tests.

use crate::shell::{Prefix, commands, is_assignment, program, quote};
use crate::text::relative;
use glassbox_sdk::Timestamp;
use serde_json::Value;

/// Programs that only give their command other variables, and so belong in front of it again.
const LOADERS: [&str; 3] = ["dotenv", "dotenvx", "env-cmd"];

#[derive(Default)]
pub struct Invocation {
    /// In milliseconds since the epoch.
    pub time: f64,
    /// Its working directory, in full.
    pub folder: String,
    /// The program, and those of its options that a single test needs too.
    pub words: Vec<String>,
    /// The script of `package.json` that started it.
    pub script: String,
    /// How many starts of its runner came before it.
    pub number: usize,
    /// Those that the project's scripts gave it, as far as the line and `script` may not show them.
    pub variables: Vec<(String, String)>,
}

impl Invocation {
    /// None unless the line has a `command`.
    pub(crate) fn of(line: &Value) -> Option<Invocation> {
        let text = |key: &str| line[key].as_str().unwrap_or_default().to_owned();
        let words = line["command"].as_array()?.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        let variables = line["variables"].as_object().into_iter().flatten();
        Some(Invocation {
            time: line["time"].as_f64().unwrap_or(0.0),
            folder: text("cwd"),
            words,
            script: text("script"),
            number: 0,
            variables: variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect(),
        })
    }

    /// That of the program `start[0]` in a command line, with those of its `options` that the line has.
    pub fn in_line(command: &str, cwd: &str, start: &[&str], options: &[&str]) -> Invocation {
        let (mut folder, mut words) = (cwd.to_owned(), Vec::from_iter(start.iter().map(ToString::to_string)));
        let unquoted = |word: &str| word.trim_matches(['\'', '"']).to_owned();
        let takes_value = |word: &str| options.iter().any(|option| option.strip_suffix('=') == Some(word));
        for given in commands(command) {
            if let ["cd", path] = given[..] {
                folder = if path.starts_with('/') { unquoted(path) } else { format!("{folder}/{}", unquoted(path)) };
            } else if given.contains(&start[0]) {
                let is_kept = |&(before, word): &(&&str, &&str)| {
                    options.contains(word) || takes_value(before) || takes_value(word.split('=').next().unwrap_or(word))
                };
                words.extend(given.iter().zip(&given[1..]).filter(is_kept).map(|(_, word)| unquoted(word)));
                break;
            }
        }
        Invocation { folder, words, ..Invocation::default() }
    }

    /// Of its variables, keeps those that the text of a makefile, a script or `tox.ini` sets to this very value. So no
    /// value is repeated that the project's files do not hold.
    pub(crate) fn keep_variables_of(&mut self, text: &str) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        self.variables.retain(|(name, value)| {
            text.match_indices(name.as_str()).any(|(at, _)| {
                let after = &text[at + name.len()..];
                let given = after.trim_start_matches([' ', '\t', '"', '\'', ':', '?', '=']);
                let ends = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n', '"', '\'', ';']);
                let word = given.split_whitespace().next().unwrap_or_default();
                let is_of_tox =
                    ["{envname}", "{env_name}", "{toxinidir}", "{tox_root}"].iter().any(|part| word.contains(part));
                !text[..at].ends_with(is_word)
                    && after[..after.len() - given.len()].contains(['=', ':'])
                    && !value.is_empty()
                    && (given.strip_prefix(value.as_str()).is_some_and(ends) || is_of_tox && !word.contains("{env:"))
            })
        });
    }

    /// A path from the run's folder `cwd` as this runner sees it, if it lies in the runner's folder.
    pub fn path_of(&self, file: &str, cwd: &str) -> Option<String> {
        let whole =
            if file.starts_with('/') { file.to_owned() } else { format!("{}/{file}", cwd.trim_end_matches('/')) };
        Some(whole.strip_prefix(self.folder.trim_end_matches('/'))?.strip_prefix('/')?.to_owned())
    }

    /// The start that ran a file at `time`: that in the nearest folder above the file; then the last before that time.
    pub fn of_file<'a>(all: &'a [Invocation], file: &str, time: Timestamp, cwd: &str) -> Option<&'a Invocation> {
        all.iter().max_by_key(|invocation| {
            let was_started = invocation.time <= time as f64 / 1e6;
            let depth = invocation.path_of(file, cwd).map(|_| invocation.folder.len());
            (depth, was_started, if was_started { invocation.time as u64 } else { 0 })
        })
    }

    /// The line for the run's folder `cwd`. `command` is the user's, and `runner` the word by which scripts name the runner.
    pub fn line(&self, selector: &[String], runner: &str, command: &str, cwd: &str) -> String {
        let Prefix { before_cd, after_cd, words: user } = Prefix::of(command, runner, self.number);
        let script = Prefix::of(&self.script, runner, self.number).words;
        let mut steps = before_cd;
        steps.extend((self.folder != cwd).then(|| format!("cd {}", quote(&relative(&self.folder, cwd)))));
        let mut parts = Vec::from_iter(steps.into_iter().chain(after_cd).map(|step| step + " &&"));
        parts.extend(user.iter().chain(&script).filter(|word| is_assignment(word)).map(|word| (*word).to_owned()));
        let is_set =
            |name: &str| parts.iter().flat_map(|part| part.split(' ')).any(|word| word.split('=').next() == Some(name));
        let further = self.variables.iter().filter(|(name, _)| !is_set(name));
        let further = Vec::from_iter(further.map(|(name, value)| format!("{name}={}", quote(value))));
        parts.extend(further);
        let loader = script.iter().position(|word| LOADERS.contains(word));
        parts.extend(loader.map(|start| format!("npx {}", script[start..].join(" "))));
        for (index, word) in self.words.iter().chain(selector).enumerate() {
            let name = word.rsplit('/').next().unwrap_or(word);
            // The user's own `pytest` is the one on the PATH; that of `uv run pytest` or tox may not be.
            let is_users = index == 0 && program(command, name) == Some(name);
            parts.push(if is_users { name.to_owned() } else { quote(&relative(word, &self.folder)) });
        }
        parts.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(folder: &str, words: &[&str], script: &str, command: &str, expected: &str) {
        let words = words.iter().map(ToString::to_string).collect();
        let invocation = Invocation {
            folder: folder.to_owned(),
            words,
            script: script.to_owned(),
            number: 1,
            ..Invocation::default()
        };
        assert_eq!(
            invocation.line(&["it's a".to_owned()], "jest", command, "/shop"),
            format!("{expected} 'it'\\''s a'")
        );
    }

    #[test]
    fn a_line_keeps_the_folder_and_the_variables_of_its_runner() {
        let jest = ["npx", "jest"];
        check("/shop", &jest, "", "npx jest", "npx jest");
        check(
            "/shop/a b",
            &jest,
            "A=1 tsc && cross-env TZ='a b' jest x=1",
            "B=2 pnpm -r t",
            "cd 'a b' && B=2 TZ='a b' npx jest",
        );
        check("/shop", &jest, "dotenv -e .env.test -- jest", "npm t", "npx dotenv -e .env.test -- npx jest");
    }

    #[test]
    fn the_variables_are_those_that_the_shell_gave_this_start() {
        let check = |command, expected| check("/shop", &["jest"], "", command, expected);
        check("cd jest-demo && A=1 jest", "A=1 jest");
        check("A=1 jest a; A=2 jest b", "A=2 jest");
        check(r#"A=a\ b B="\" c" C=$(date +%F) jest"#, r#"A=a\ b B="\" c" C=$(date +%F) jest"#);
        check(". ./env; export A=1; B=7; C=$B jest; export D=1", ". ./env && export A=1 && B=7 && C=$B jest");
    }

    #[test]
    fn of_the_runners_variables_those_stay_that_a_file_sets() {
        let variables =
            [("TAX", "7"), ("MODE", "a b"), ("HOME", "/root"), ("AX", "7"), ("KEY", "made-up"), ("CI", "1")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let mut invocation = Invocation { words: vec!["jest".into()], variables, ..Invocation::default() };
        invocation.keep_variables_of("CI=1 make\nexport MODE := a b\ntest:\n\tTAX=7 KEY=$$(cat key) jest");
        assert_eq!(invocation.line(&[], "jest", "CI=1 make", ""), "CI=1 TAX=7 MODE='a b' jest");
    }

    #[test]
    fn a_program_goes_by_its_name_only_if_the_user_started_it_so() {
        check("/shop", &["/shop/.venv/bin/pytest"], "", "cd . && CI=1 pytest", "CI=1 pytest");
        check("/shop", &["/shop/.venv/bin/pytest"], "", "uv run pytest", ".venv/bin/pytest");
    }
}
