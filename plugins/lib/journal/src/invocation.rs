//! One start of a runner, and the shell line that starts it again for fewer tests.

use crate::text::relative;
use serde_json::Value;

/// Programs that only give their command other variables, and so belong in front of it again.
const LOADERS: [&str; 3] = ["dotenv", "dotenvx", "env-cmd"];

pub struct Invocation {
    /// In milliseconds since the epoch.
    pub time: f64,
    /// Its working directory, in full.
    pub folder: String,
    /// The program, and those of its options that a single test needs too.
    pub words: Vec<String>,
    /// The script of `package.json` that started it.
    pub script: String,
}

impl Invocation {
    /// None unless the line has a `command`.
    pub(crate) fn of(line: &Value) -> Option<Invocation> {
        let text = |key: &str| line[key].as_str().unwrap_or_default().to_owned();
        let words = line["command"].as_array()?.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        Some(Invocation {
            time: line["time"].as_f64().unwrap_or(0.0),
            folder: text("cwd"),
            words,
            script: text("script"),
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
        Invocation { time: 0.0, folder, words, script: String::new() }
    }

    /// A path from the run's folder `cwd` as this runner sees it, if it lies in the runner's folder.
    pub fn path_of(&self, file: &str, cwd: &str) -> Option<String> {
        let whole =
            if file.starts_with('/') { file.to_owned() } else { format!("{}/{file}", cwd.trim_end_matches('/')) };
        Some(whole.strip_prefix(self.folder.trim_end_matches('/'))?.strip_prefix('/')?.to_owned())
    }

    /// The line for the run's folder `cwd`. `command` is the user's, and `runner` the word by which scripts name the runner.
    pub fn line(&self, selector: &[String], runner: &str, command: &str, cwd: &str) -> String {
        let (user, script) = (simple_command(command, runner), simple_command(&self.script, runner));
        let mut parts = Vec::new();
        if self.folder != cwd {
            parts.push(format!("cd {} &&", quote(&relative(&self.folder, cwd))));
        }
        parts.extend(user.iter().chain(&script).filter(|word| is_assignment(word)).map(|word| (*word).to_owned()));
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

/// The word as a shell needs it.
pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+:=@,%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}

/// The simple commands of a shell text, each as its words with their quotes.
fn commands(text: &str) -> Vec<Vec<&str>> {
    let (mut commands, mut words, mut start, mut open_quote) = (Vec::new(), Vec::new(), 0, None);
    for (at, c) in text.char_indices().chain([(text.len(), '\n')]) {
        match open_quote {
            Some(quote) => open_quote = open_quote.filter(|_| c != quote),
            None if "'\"".contains(c) => open_quote = Some(c),
            None if " \t;&|\n".contains(c) => {
                words.extend(Some(&text[start..at]).filter(|word| !word.is_empty()));
                start = at + 1;
                if !" \t".contains(c) && !words.is_empty() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            None => {}
        }
    }
    commands
}

/// The words in front of `runner`; where no command names it, the assignments in front of the only one that has any.
fn simple_command<'a>(text: &'a str, runner: &str) -> Vec<&'a str> {
    let names_it = |word: &&str| word.rsplit('/').next().is_some_and(|name| name.starts_with(runner));
    let commands = commands(text);
    let named = commands.iter().find_map(|words| Some(words[..words.iter().position(names_it)?].to_vec()));
    named.unwrap_or_else(|| match &Vec::from_iter(commands.iter().filter(|words| words[0] != "cd"))[..] {
        [only] => only.iter().copied().take_while(|word| is_assignment(word) || word.ends_with("env")).collect(),
        _ => Vec::new(),
    })
}

/// `name`, if a command of the text starts a program by that word.
fn program<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let programs = commands(text).into_iter().filter_map(|words| words.into_iter().find(|word| !is_assignment(word)));
    programs.into_iter().find(|program| *program == name)
}

fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, value)| is_name(name) && !value.contains(['(', '`']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(folder: &str, words: &[&str], script: &str, command: &str, expected: &str) {
        let words = words.iter().map(ToString::to_string).collect();
        let invocation = Invocation { time: 0.0, folder: folder.to_owned(), words, script: script.to_owned() };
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
    fn a_program_goes_by_its_name_only_if_the_user_started_it_so() {
        check("/shop", &["/shop/.venv/bin/pytest"], "", "cd . && CI=1 pytest", "CI=1 pytest");
        check("/shop", &["/shop/.venv/bin/pytest"], "", "uv run pytest", ".venv/bin/pytest");
    }
}
