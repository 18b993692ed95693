//! Reads the Test Anything Protocol, versions 12 to 14, and several streams of it as `prove -v` prints them.
//!
//! A test point that has subtests is a case of its own only if it failed for a reason of its own.

mod line;
mod point;
mod yaml;

use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Report, Test, key};
use line::Line;
use point::Point;
use reporting::{Findings, has_failed, lines, text, title_path};
use std::io::BufRead;

const MAX_DEPTH: usize = 64;

/// Whether `head` starts as TAP does. A log that only has TAP somewhere in it does not.
pub fn recognize(head: &str) -> bool {
    let lines = head.lines().filter(|line| !lines::is_banner(line)).map(|line| Line::parse(line.trim()));
    let mut lines = lines.filter(|line| !matches!(line, Line::Comment(_) | Line::Subtest(_) | Line::File(_)));
    match lines.next() {
        Some(Line::Version | Line::Plan { .. } | Line::BailOut(_)) => true,
        Some(Line::Point(point)) => point.number == Some(1) || lines.any(|line| matches!(line, Line::Plan { .. })),
        _ => false,
    }
}

pub fn read(input: impl BufRead) -> Report {
    let mut reader = Reader::default();
    if let Err(error) = lines::each(input, |line| reader.line(&text::clean(line).replace('\u{a0}', " "))) {
        reader.findings.incomplete(format!("the TAP could not be read to its end: {error}"));
    }
    reader.end_input();
    reader.findings.of_runner("tap")
}

/// The stream itself, or the subtests of one point.
#[derive(Default)]
struct Level {
    indentation: usize,
    /// From `# Subtest:`; the name of the subtests that follow, should their own point never come.
    announced: String,
    plan: Option<usize>,
    points: usize,
    tests: Vec<(Test, String)>,
}

#[derive(Default)]
struct Reader {
    findings: Findings,
    /// Outermost first.
    levels: Vec<Level>,
    /// The last point, whose diagnostics may still follow, and its subtests.
    open: Option<(Point, Option<Level>)>,
    /// The indentation of the YAML block that is being read.
    yaml: Option<usize>,
    /// What was printed since the last point and belongs to none yet.
    output: String,
    file: String,
    has_bailed_out: bool,
    /// Something that is not TAP was printed since the last point, as a dying program's last words are.
    has_last_words: bool,
    /// prove's verdict on all files, which also knows how each one exited.
    result: Option<String>,
    /// Node and tape end with the comments `pass N` and `fail N`.
    is_in_totals: bool,
    declared_failures: usize,
}

impl Reader {
    fn line(&mut self, raw: &str) {
        let (indentation, content) = (text::indentation(raw), raw.trim());
        if let (Some(block), Some((point, _))) = (self.yaml, &mut self.open) {
            let has_ended = indentation <= block && content == "...";
            if !has_ended && (indentation >= block || content.is_empty()) {
                return text::append_line(&mut point.yaml, raw.get(block..).unwrap_or(""));
            }
            self.yaml = None;
            if has_ended {
                return;
            }
        }
        match Line::parse(content) {
            Line::YamlStart if self.open.is_some() && indentation > 0 => self.yaml = Some(indentation),
            Line::Comment(comment) => self.comment(comment),
            Line::Other if content.is_empty() => {}
            Line::Other if !self.file.is_empty() && content.starts_with("Result: ") => {
                self.result = Some(content.to_owned());
            }
            Line::Other | Line::YamlStart => {
                let is_cut_line = ["ok", "not ok", "---", "1.."].iter().any(|start| start.starts_with(content));
                self.has_last_words |= !is_cut_line;
                text::append_line(&mut self.output, raw);
            }
            Line::Version if indentation > 0 => {}
            Line::Version => {
                if self.levels.iter().any(|level| level.points > 0) {
                    self.end_stream();
                }
                // So that a stream which is cut off here lacks its plan.
                self.enter(0);
            }
            Line::File(file) => {
                self.end_stream();
                file.clone_into(&mut self.file);
            }
            Line::Subtest(name) => {
                self.close_point();
                if let Some(level) = self.levels.last_mut().filter(|level| level.indentation >= indentation) {
                    name.clone_into(&mut level.announced);
                } else if self.enter(indentation) {
                    name.clone_into(&mut self.innermost().announced);
                }
            }
            Line::Plan { count } => {
                self.close_point();
                if indentation == 0 && self.has_met_plan() {
                    self.end_stream();
                }
                if self.enter(indentation) {
                    self.leave(indentation);
                    self.innermost().plan = Some(count);
                }
            }
            // prove follows the stream of a file that passed with a verdict of its own.
            Line::Point(_) if content == "ok" && !self.file.is_empty() => {}
            Line::Point(point) => self.point(point, indentation),
            Line::BailOut(_) if self.has_bailed_out => {}
            Line::BailOut(reason) => {
                self.has_bailed_out = true;
                self.findings.problem(problem::GLOBAL_ERROR, &format!("Bail out! {reason}"), &self.file);
            }
        }
    }

    /// A further plan or first point then starts another stream, as where files were joined.
    fn has_met_plan(&self) -> bool {
        matches!(&self.levels[..], [level] if level.indentation == 0 && level.plan == Some(level.points))
    }

    fn comment(&mut self, comment: &str) {
        let total = |word: &str| comment.strip_prefix(word)?.trim().parse::<usize>().ok();
        if std::mem::replace(&mut self.is_in_totals, total("pass ").is_some()) {
            self.declared_failures = self.declared_failures.max(total("fail ").unwrap_or(0));
        }
        match &mut self.open {
            _ if comment.starts_with("Looks like you") => {}
            Some((point, _)) if !point.is_ok && point.yaml.is_empty() => {
                text::append_line(&mut point.comments, comment)
            }
            _ => text::append_line(&mut self.output, comment),
        }
    }

    fn point(&mut self, mut point: Point, indentation: usize) {
        self.close_point();
        if indentation == 0 && point.number == Some(1) && self.has_met_plan() {
            self.end_stream();
        }
        self.has_last_words = false;
        if !self.enter(indentation) {
            return;
        }
        let subtests = self.leave_to_subtests(indentation);
        point.output = std::mem::take(&mut self.output);
        self.innermost().points += 1;
        self.open = Some((point, subtests));
    }

    fn innermost(&mut self) -> &mut Level {
        self.levels.last_mut().expect("`enter` has made a level")
    }

    /// Makes sure that there is a level with this indentation, unless there are too many.
    fn enter(&mut self, indentation: usize) -> bool {
        let Err(position) = self.levels.binary_search_by_key(&indentation, |level| level.indentation) else {
            return true;
        };
        if self.levels.len() == MAX_DEPTH {
            self.findings.incomplete(format!("subtests nested more than {MAX_DEPTH} levels deep were skipped"));
            return false;
        }
        self.levels.insert(position, Level { indentation, ..Level::default() });
        true
    }

    /// Ends the levels deeper than `indentation`, and gives the outermost of them.
    fn leave_to_subtests(&mut self, indentation: usize) -> Option<Level> {
        let first = self.levels.iter().find(|level| level.indentation > indentation)?.indentation;
        self.leave(first);
        self.levels.pop()
    }

    /// Ends the levels deeper than `indentation`, whose own points never came.
    fn leave(&mut self, indentation: usize) {
        while self.levels.len() > 1 && self.innermost().indentation > indentation {
            let orphans = self.levels.pop().unwrap_or_default();
            let name = self.innermost().announced.clone();
            self.adopt(&name, orphans);
        }
    }

    fn adopt(&mut self, name: &str, subtests: Level) {
        for (mut test, output) in subtests.tests {
            test.name = title_path([name, &test.name]);
            self.innermost().tests.push((test, output));
        }
    }

    fn close_point(&mut self) {
        let Some((point, subtests)) = self.open.take() else { return };
        let subtests = subtests.filter(|subtests| subtests.points > 0 || !subtests.tests.is_empty());
        let has_failed_subtest = subtests.as_ref().map(|level| level.tests.iter().any(|(test, _)| has_failed(test)));
        let ordinal = self.innermost().points;
        if let Some(mut subtests) = subtests {
            for (test, _) in subtests.tests.iter_mut().filter(|(test, _)| point.is_excused && has_failed(test)) {
                outcome::SKIPPED.clone_into(&mut test.outcome);
            }
            self.check_plan(&subtests);
            self.adopt(&point.description, subtests);
        }
        if let Some(test) = point.conclude(ordinal, has_failed_subtest, &mut self.findings) {
            self.innermost().tests.push(test);
        }
    }

    fn check_plan(&mut self, level: &Level) {
        if let Some(planned) = level.plan.filter(|&planned| planned != level.points && !self.has_bailed_out) {
            let text =
                format!("planned {planned} tests but ran {}\n{}", level.points, std::mem::take(&mut self.output));
            self.findings.problem(
                if level.points < planned { problem::CRASH } else { problem::GLOBAL_ERROR },
                &text,
                &self.file,
            );
        }
    }

    fn end_input(&mut self) {
        if let Some(level) = self.levels.first_mut().filter(|_| !self.has_bailed_out)
            && let Some(planned) = level.plan.filter(|&planned| planned > level.points)
        {
            let ran = level.points;
            self.findings.incomplete(format!("the TAP is cut off after {ran} of its {planned} planned tests"));
            if !self.has_last_words {
                level.plan = Some(ran);
            }
        }
        self.end_stream();
        match self.result.as_deref() {
            Some("Result: FAIL") => self.findings.expect_failure("prove says \"Result: FAIL\""),
            None if !self.file.is_empty() && !self.has_bailed_out => {
                self.findings.incomplete("prove's output is cut off before its result");
            }
            _ => {}
        }
        // A to-do test that fails is listed as skipped.
        let listed = self.findings.tests().iter().filter(|test| test.outcome != outcome::PASSED).count();
        self.findings.expect_failures(self.declared_failures, listed);
    }

    fn end_stream(&mut self) {
        self.close_point();
        self.leave(0);
        if let Some(level) = self.levels.pop() {
            self.check_plan(&level);
            if level.plan.is_none() && !self.has_bailed_out {
                self.findings.incomplete("the TAP has no plan (1..N), so it may be cut off");
            }
            for (mut test, output) in level.tests {
                if !self.file.is_empty() {
                    test.attrs.add(key::FILE, &self.file);
                }
                if let Some(index) = self.findings.test(test) {
                    self.findings.output(index, &output);
                }
            }
        }
        self.output.clear();
    }
}

#[cfg(test)]
mod tests;
