//! Command lines and flags, against `--help`.

use super::Mistake::{Added, Changed};
use super::{Manual, Page, check};
use crate::support::Project;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// Flags of other programs that the manual names without their program.
const FOREIGN_FLAGS: [&str; 18] = [
    "--allowedTools",
    "--env-file",
    "--experimental-permission",
    "--no-sandbox",
    "--parallel",
    "--permission",
    "--privileged",
    "--remote-debugging-pipe",
    "--remote-debugging-port",
    "--repeat",
    "--require",
    "--rm",
    "--script-shell",
    "--security-opt",
    "--token",
    "--ui",
    "--user-data-dir",
    "--wildcards",
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

static FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[\s\[|])(--?[a-z][a-zA-Z0-9-]*)(?:[ =]([a-z][a-z|-]*))?"));
static HELP_ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ {2,6}(?:(-\w), )?(--[a-z0-9-]+)"));
static HELP_CHOICES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[possible\s+values:([^\]]+)"));
static HELP_COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^  ([a-z][a-z-]*)"));
static QUOTED_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'[^']*'|"[^"]*"|(^|\s)#.*"#));
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r" \| |&&|\|\||;|\$\("));
/// glassbox as the program of a command, also in a step of a CI job.
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:(?:-|run:|npx|uvx|\w+=\S*) )*glassbox (.*)"));

struct Help {
    /// Each with its possible values, if it has a fixed set.
    flags: BTreeMap<String, Vec<String>>,
    subcommands: Vec<String>,
}

/// By the words that name a command; the program itself has none.
struct Program(BTreeMap<String, Help>);

impl Program {
    fn ask() -> Program {
        let (project, mut program, mut waiting) = (Project::new(), BTreeMap::new(), vec![String::new()]);
        while let Some(name) = waiting.pop() {
            let help = Help::parse(&project.succeeds(&name.split_whitespace().chain(["-h"]).collect::<Vec<_>>()));
            waiting.extend(help.subcommands.iter().map(|word| joined(&name, word)));
            program.insert(name, help);
        }
        Program(program)
    }

    /// The commands that a line names, where `a|b` stands for both, and its first mistake.
    fn read(&self, line: &str) -> Result<Vec<String>, String> {
        let line = line.split(" -- ").next().unwrap();
        let (mut names, mut name) = (Vec::new(), String::new());
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            let known = &self.0[&name].subcommands;
            if word == "--base-dir" {
                words.next();
                continue;
            } else if known.is_empty() || !word.starts_with(|c: char| c.is_ascii_lowercase()) {
                break;
            } else if let Some(unknown) = word.split('|').find(|word| !known.iter().any(|known| known == word)) {
                return Err(format!("there is no command {unknown}"));
            }
            names.extend(word.split('|').map(|word| joined(&name, word)));
            name.clone_from(names.last().unwrap());
        }
        for shown in FLAG.captures_iter(line) {
            let choices = self.0[&name].flags.get(&shown[1]).ok_or(format!("it has no flag {}", &shown[1]))?;
            let mut values = shown.get(2).into_iter().flat_map(|values| values.as_str().split('|'));
            if let Some(value) = values.find(|value| !choices.is_empty() && !choices.iter().any(|known| known == value))
            {
                return Err(format!("{} cannot be {value}", &shown[1]));
            }
        }
        Ok(names)
    }

    /// What follows `glassbox` in each command that a page shows. Inline code may leave that word out.
    fn lines(&self, page: &Page) -> Vec<String> {
        let is_short = |span: &&String| self.0[""].subcommands.iter().any(|name| span.split(' ').next() == Some(name));
        let mut lines: Vec<String> = page.spans.iter().filter(is_short).cloned().collect();
        for line in page.spans.iter().chain(&page.script_lines()) {
            let line = QUOTED_OR_COMMENT.replace_all(line, " TEXT");
            lines.extend(SEPARATOR.split(&line).filter_map(|command| Some(CALL.captures(command)?[1].to_owned())));
        }
        lines
    }

    fn named_in(&self, page: &Page) -> BTreeSet<String> {
        self.lines(page).iter().flat_map(|line| self.read(line).unwrap_or_default()).collect()
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.0.values().any(|help| help.flags.contains_key(flag))
    }
}

impl Help {
    fn parse(text: &str) -> Help {
        let listed = text.split("\n\n").find(|section| section.starts_with("Commands:")).unwrap_or_default();
        let subcommands = HELP_COMMAND.captures_iter(listed).map(|found| found[1].to_owned());
        let mut flags = BTreeMap::new();
        for (entry, about) in HELP_ENTRY.captures_iter(text).zip(HELP_ENTRY.split(text).skip(1)) {
            let choices = HELP_CHOICES.captures(about).map(|found| found[1].replace(',', " ")).unwrap_or_default();
            for name in entry.iter().skip(1).flatten() {
                flags.insert(name.as_str().to_owned(), choices.split_whitespace().map(String::from).collect());
            }
        }
        Help { flags, subcommands: subcommands.filter(|name| name != "help").collect() }
    }
}

fn joined(name: &str, word: &str) -> String {
    format!("{name} {word}").trim_start().to_owned()
}

fn refused(program: &Program, manual: &Manual) -> Vec<String> {
    let mut problems = Vec::new();
    for page in &manual.pages {
        for line in program.lines(page) {
            problems.extend(program.read(&line).err().map(|why| format!("{}: `glassbox {line}`: {why}", page.path)));
        }
        let flags = page.spans.iter().filter(|span| span.starts_with("--")).flat_map(|span| FLAG.captures_iter(span));
        let unknown = flags.filter(|flag| !program.has_flag(&flag[1]) && !FOREIGN_FLAGS.contains(&&flag[1]));
        problems
            .extend(unknown.map(|flag| format!("{}: no command has {}, nor has FOREIGN_FLAGS", page.path, &flag[1])));
    }
    problems
}

fn undocumented(program: &Program, manual: &Manual) -> Vec<String> {
    let in_reference = program.named_in(manual.page("docs/cli.md"));
    let anywhere: BTreeSet<String> = manual.pages.iter().flat_map(|page| program.named_in(page)).collect();
    let commands = program.0[""].subcommands.iter().filter(|name| !in_reference.contains(*name));
    let subcommands = program.0.keys().filter(|name| name.contains(' ') && !anywhere.contains(*name));
    let problems = commands.map(|name| format!("docs/cli.md lacks `{name}`"));
    problems.chain(subcommands.map(|name| format!("no page shows `{name}`"))).collect()
}

#[test]
fn every_command_line_and_flag_exists() {
    let program = Program::ask();
    check(
        |manual| refused(&program, manual),
        &[
            (Added("`glassbox explain`"), "no command explain"),
            (Added("`kb list|purge`"), "no command purge"),
            (Added("```sh\ncat log | A=1 glassbox digest \\\n  --container api -\n```"), "no flag --container"),
            (Added("`glassbox plugin new x --lang cobol`"), "--lang cannot be cobol"),
            (Added("`--gone N`"), "--gone"),
        ],
    );
}

#[test]
fn every_command_is_documented() {
    let program = Program::ask();
    check(
        |manual| undocumented(&program, manual),
        &[
            (Changed("docs/cli.md", "openapi", "spec"), "openapi"),
            (Changed("docs/knowledge.md", "kb edit", "kb"), "kb edit"),
        ],
    );
}
