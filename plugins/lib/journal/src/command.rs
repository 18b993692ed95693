//! Whether a command line names a runner.

use glassbox_sdk::Confidence;
use glassbox_sdk::adapter::Command;

/// The command names the adapter's runner.
pub const NAMED: Confidence = 90;
/// Any command may start any runner, through `npm test`, `make` or a script.
pub const POSSIBLE: Confidence = 10;

pub fn confidence(named: bool) -> Confidence {
    if named { NAMED } else { POSSIBLE }
}

/// The words of the line, each without its folder, version or script extension.
pub fn words(command: &Command) -> impl Iterator<Item = &str> {
    command.line.split(|c: char| c.is_whitespace() || "\"';&|()=".contains(c)).filter(|word| !word.is_empty()).map(
        |word| {
            let name = word.rsplit('/').next().unwrap_or(word);
            let name = name.split('@').next().unwrap_or(name);
            [".js", ".mjs", ".cjs"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
        },
    )
}

pub fn names_any(command: &Command, programs: &[&str]) -> bool {
    words(command).any(|word| programs.contains(&word))
}

/// Whether `argument` follows `program`, as in `cargo +nightly test`.
pub fn names_with(command: &Command, program: &str, argument: &str) -> bool {
    words(command).skip_while(|&word| word != program).any(|word| word == argument)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, expected: bool) {
        let command = Command { line: line.to_owned(), argv: Vec::new(), attrs: Vec::new() };
        assert_eq!(names_any(&command, &["jest"]), expected);
    }

    #[test]
    fn a_runner_is_named_by_a_whole_word() {
        check("npx jest@29 --ci", true);
        check("cd web&&node node_modules/jest/bin/jest.js", true);
        check("npm run test:jest", false);
        check("cat jest.config.js", false);
    }
}
