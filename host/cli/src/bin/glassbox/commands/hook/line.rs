//! Reads a shell line with tree-sitter's grammar of bash: its commands, and where the output of each one goes.
//!
//! That grammar hangs a redirection on a whole list or pipeline, so only the order of its nodes is relied on.

use std::ops::Range;
use tree_sitter::{Node, Parser};

const LONGEST: usize = 10_000;
/// A line with one of these is more than a plain call of tests. `&` starts a background job.
const INTRICATE: [&str; 5] =
    ["command_substitution", "process_substitution", "heredoc_redirect", "function_definition", "&"];
/// These change what later commands mean, or where their output goes.
const REDEFINING: [&str; 2] = ["alias", "exec"];
/// Of `head` and `tail`.
const DEFAULT_LINES: usize = 10;

pub struct Line<'a> {
    pub text: &'a str,
    /// In order. Those in loops and conditions are left out.
    pub commands: Vec<Command<'a>>,
    /// Whether it is nothing but `commands` on one line, with no group, comment or escape.
    pub is_flat: bool,
}

pub struct Command<'a> {
    /// The assignments before its name.
    pub variables: Vec<Word<'a>>,
    /// Never empty.
    pub words: Vec<Word<'a>>,
    /// None if a file or a program takes its output, or another command gives it input.
    pub outlet: Option<Outlet>,
    /// Whether it only passes on the first, the last or all lines of a pipe.
    pub is_pager: bool,
}

/// Output that reaches whoever typed the line.
#[derive(Clone, Copy, Default)]
pub struct Outlet {
    /// The most that `head` and `tail` let through.
    pub lines: Option<usize>,
}

pub struct Word<'a> {
    pub typed: &'a str,
    pub place: Range<usize>,
    /// Without its quotes.
    pub text: String,
    /// Whether the shell expands nothing in it but file names.
    pub is_literal: bool,
}

struct Stage<'t> {
    node: Node<'t>,
    /// Whether it has a redirection other than `2>&1` and `</dev/null`.
    is_redirected: bool,
    feeds_next: bool,
}

impl<'a> Line<'a> {
    /// None if it is not valid, or too intricate to be changed safely.
    pub fn parse(text: &'a str) -> Option<Line<'a>> {
        if text.len() > LONGEST || text.contains(|c: char| c.is_control() && !"\n\t".contains(c)) {
            return None;
        }
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        let tree = parser.parse(text, None).filter(|tree| !tree.root_node().has_error())?;
        let mut line = Line { text, commands: Vec::new(), is_flat: !text.trim_end().contains(['\n', '\\']) };
        line.read(tree.root_node(), Some(Outlet::default()));
        let redefines = line.commands.iter().any(|command| REDEFINING.contains(&command.name()));
        (!redefines && !holds(tree.root_node(), &|node| INTRICATE.contains(&node.kind()))).then_some(line)
    }

    /// `outlet` is that of the whole group.
    fn read(&mut self, group: Node<'_>, outlet: Option<Outlet>) {
        let mut stages = Vec::new();
        self.flatten(group, &mut stages);
        for pipeline in stages.split_inclusive(|stage| !stage.feeds_next) {
            let mut commands = Vec::from_iter(pipeline.iter().map(|stage| self.command(stage.node)));
            let mut outlet = outlet.filter(|_| pipeline.iter().all(|stage| !stage.is_redirected));
            for command in &mut commands[1..] {
                let passed = command.as_ref().and_then(Command::as_pager);
                command.iter_mut().for_each(|command| command.is_pager = passed.is_some());
                let narrower = |(a, b): (Outlet, Outlet)| Outlet { lines: a.lines.into_iter().chain(b.lines).min() };
                outlet = outlet.zip(passed).map(narrower);
            }
            self.is_flat &= commands.iter().all(Option::is_some);
            match &mut commands[0] {
                Some(first) => first.outlet = outlet,
                None if pipeline[0].node.kind() == "subshell" => self.read(pipeline[0].node, outlet),
                None => {}
            }
            self.commands.extend(commands.into_iter().flatten());
        }
    }

    fn flatten<'t>(&mut self, node: Node<'t>, stages: &mut Vec<Stage<'t>>) {
        for child in children(node) {
            match (child.kind(), stages.last_mut()) {
                ("list" | "pipeline" | "redirected_statement", _) => self.flatten(child, stages),
                ("|" | "|&", Some(last)) => last.feeds_next = true,
                ("comment", _) => self.is_flat = false,
                (kind, Some(last)) if kind.ends_with("_redirect") => {
                    let is_harmless = ["2>&1", "</dev/null", "< /dev/null"].contains(&&self.text[child.byte_range()]);
                    last.is_redirected |= !is_harmless;
                    self.is_flat &= is_harmless;
                }
                _ if child.is_named() => stages.push(Stage { node: child, is_redirected: false, feeds_next: false }),
                _ => {}
            }
        }
    }

    /// None for anything but a simple command that has no redirection among its words.
    fn command(&self, node: Node<'_>) -> Option<Command<'a>> {
        let parts = children(node);
        if node.kind() != "command" || parts.iter().any(|part| part.kind().ends_with("_redirect")) {
            return None;
        }
        let (variables, words) = parts.split_at(parts.iter().position(|part| part.kind() == "command_name")?);
        let [variables, words] = [variables, words].map(|parts| parts.iter().map(|part| self.word(*part)).collect());
        Some(Command { variables, words, outlet: None, is_pager: false })
    }

    fn word(&self, node: Node<'_>) -> Word<'a> {
        let typed = &self.text[node.byte_range()];
        let expands = |part: Node<'_>| match part.kind() {
            "word" => self.text[part.byte_range()].contains(['{', '~', '$', '`']),
            "ansi_c_string" | "translated_string" | "brace_expression" | "array" | "subscript" | "+=" | "$" => true,
            kind => kind.ends_with("expansion"),
        };
        let unquoted = shlex::split(typed).filter(|words| words.len() == 1).and_then(|mut words| words.pop());
        let is_literal = unquoted.is_some() && !holds(node, &expands);
        Word { typed, place: node.byte_range(), text: unquoted.unwrap_or_else(|| typed.to_owned()), is_literal }
    }
}

impl Command<'_> {
    pub fn name(&self) -> &str {
        &self.words[0].text
    }

    /// From its first variable to its last word.
    pub fn place(&self) -> Range<usize> {
        self.variables.first().unwrap_or(&self.words[0]).place.start..self.words[self.words.len() - 1].place.end
    }

    fn as_pager(&self) -> Option<Outlet> {
        let count = match texts(&self.words)[..] {
            _ if !self.variables.is_empty() => return None,
            ["cat"] => return Some(Outlet::default()),
            ["head" | "tail"] => return Some(Outlet { lines: Some(DEFAULT_LINES) }),
            ["head" | "tail", "-n" | "--lines", count] => count,
            ["head" | "tail", option] => ["--lines=", "-n", "-"].iter().find_map(|start| option.strip_prefix(start))?,
            _ => return None,
        };
        // `tail -n +5` counts from the start.
        let lines = count.parse().ok().filter(|&lines| lines > 0 && !count.starts_with('+'))?;
        Some(Outlet { lines: Some(lines) })
    }
}

pub fn texts<'w>(words: &'w [Word<'_>]) -> Vec<&'w str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn holds(node: Node<'_>, is_wanted: &impl Fn(Node<'_>) -> bool) -> bool {
    is_wanted(node) || children(node).into_iter().any(|child| holds(child, is_wanted))
}
