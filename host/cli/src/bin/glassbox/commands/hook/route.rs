//! Puts `glassbox run` before the test commands of a shell line. The rest of the line stays as it was typed.

use super::line::{Command, Line, Word, texts};
use super::test_commands::{Kind, kind_of};

/// Set before a test command, it keeps the line as it is. So does `off` in the client's environment, for all lines.
pub const SWITCH: &str = "GLASSBOX_HOOK";

pub struct Test<'a> {
    pub command: &'a Command<'a>,
    lines: Option<usize>,
    kind: Kind,
}

/// The line's test commands whose output is only read. None if the line names the [`SWITCH`].
pub fn tests_of<'a>(line: &'a Line<'a>) -> Option<Vec<Test<'a>>> {
    let test = |command: &'a Command<'a>| {
        let (lines, kind) = (command.outlet?.lines, kind(command)?);
        // A few lines have no room for both the prints and a summary.
        (kind == Kind::Usual || lines.is_none()).then_some(Test { command, lines, kind })
    };
    (!line.text.contains(&format!("{SWITCH}="))).then(|| line.commands.iter().filter_map(test).collect())
}

/// `start` is the shell's words for `glassbox run` with its flags.
pub fn routed(line: &Line<'_>, tests: &[Test<'_>], start: &str) -> String {
    let has_moved = line.commands.iter().any(|command| ["cd", "pushd"].contains(&command.name()));
    let mut text = line.text.to_owned();
    for Test { command, lines, kind } in tests.iter().rev() {
        let flags = [
            lines.map(|lines| format!(" --lines {lines}")),
            (*kind == Kind::ShowsPrints).then(|| " --show-output".to_owned()),
            has_moved.then(|| " --moved".to_owned()),
        ];
        let flags = String::from_iter(flags.into_iter().flatten());
        text.insert_str(start_of_arguments(command), &format!("{start}{flags} -- "));
    }
    text
}

/// The line without the [`SWITCH`] before its test commands; None if it has none there.
pub fn without_switch(line: &Line<'_>) -> Option<String> {
    let mut text = line.text.to_owned();
    for command in line.commands.iter().rev().filter(|command| kind(command).is_some()) {
        let is_switch = |word: &&Word<'_>| word.is_literal && word.text.split('=').next() == Some(SWITCH);
        for Word { place, .. } in command.variables.iter().rev().filter(is_switch) {
            let rest = text[place.end..].trim_start_matches([' ', '\t']).len();
            text.replace_range(place.start..text.len() - rest, "");
        }
    }
    (text != line.text).then_some(text)
}

fn kind(command: &Command<'_>) -> Option<Kind> {
    kind_of(&texts(&command.variables), &texts(&command.words))
}

/// Variables are handed to `glassbox run` as words, so that they are part of the command that it records. Those that
/// the shell would expand differently as words stay before it.
fn start_of_arguments(command: &Command<'_>) -> usize {
    let stays_as_it_is = |word: &&Word<'_>| word.is_literal && !word.typed.contains(['*', '?', '[']);
    command.variables.iter().rev().take_while(stays_as_it_is).last().unwrap_or(&command.words[0]).place.start
}
