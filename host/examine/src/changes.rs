//! Of the edits since the last green run, those that failed tests ran.

use crate::Lab;
use crate::spectrum::{Line, Runners, Spectrum, TestFiles, Unit};
use crate::suspects::Sources;
use glassbox_capture::{Edits, Tried};
use glassbox_model::{is_masked, key};
use glassbox_sealed::Change;
use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

const MOST_CHANGES: usize = 10;
const MOST_LINES_A_SIDE: usize = 20;
/// Of a hunk that adds much, so many lines are shown before the first that ran.
const LINES_BEFORE: usize = 1;

/// The start of a statement that gives a module or a class a value, with its name.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let start =
        r"^\s*(?:(?:export|const|let|var|static|readonly|public|private)\s+)*(?:[\w$]+\.)*([\w$]+)\s*(?::[^=]+)?=[^=>]";
    Regex::new(start).expect("the pattern is valid")
});
const FUNCTION_SIGNS: [&str; 5] = ["def ", "lambda", "function", "=>", ") {"];

struct Hunk<'a> {
    removed: &'a [&'a str],
    /// Indices of the new lines.
    added: Range<usize>,
}

/// Marks the edited lines in the spectrum. What is edited in tests comes last.
pub fn ran(lab: &Lab<'_>, edits: &Edits, spectrum: &mut Spectrum, tried: &Tried, sources: &Sources<'_>) -> Vec<Change> {
    let (mut changes, test_files) = (Vec::new(), TestFiles::of(lab, &spectrum.failed));
    let loaded = BTreeSet::from_iter(tried.seen.attrs.all(key::LOADED_FILE).map(Path::new));
    for file in &edits.files {
        if !loaded.contains(file.as_path()) && spectrum.units.iter().all(|unit| unit.file != *file) {
            continue;
        }
        let Ok(before) = lab.wait_in_time(lab.trials.text_before(edits, file)) else { break };
        let now = sources.lines(file);
        let (old, new) =
            (Vec::from_iter(before.lines().map(str::trim_end)), Vec::from_iter(now.iter().map(|line| line.trim_end())));
        for (tag, removed, added) in
            capture_diff_slices(Algorithm::Patience, &old, &new).iter().map(|op| op.as_tag_tuple())
        {
            let hunk = Hunk { removed: &old[removed], added };
            // A new test is no suspect, and a line that the green run masked may well be the same.
            let is_news = match test_files.hold(file) {
                true => hunk.removed.iter().any(|line| is_code(line)),
                false => hunk.removed.iter().chain(&new[hunk.added.clone()]).any(|line| is_code(line)),
            };
            let is_masked_anew =
                hunk.removed.len() == hunk.added.len() && hunk.removed.iter().all(|line| is_masked(line));
            if tag == DiffTag::Equal || !is_news || is_masked_anew || new.is_empty() {
                continue;
            }
            let marked = mark(spectrum, file, &hunk, &new).or_else(|| mark_value(spectrum, file, &hunk, &new, sources));
            changes.extend(marked.map(|(test, line)| {
                let from = (line as usize - 1).saturating_sub(LINES_BEFORE).clamp(hunk.added.start, hunk.added.end);
                let from = if hunk.added.len() > 2 * LINES_BEFORE + 2 { from } else { hunk.added.start };
                let side = |sign, lines: &[&str]| {
                    Vec::from_iter(lines.iter().take(MOST_LINES_A_SIDE).map(|line| format!("{sign}{}", line.trim())))
                };
                let lines = [side('-', hunk.removed), side('+', &new[from..hunk.added.end])].concat();
                (test_files.hold(file), Change { test, file: lab.relative(file), line, lines })
            }));
        }
    }
    changes.sort_by_key(|(is_in_test, _)| *is_in_test);
    changes.into_iter().map(|(_, change)| change).take(MOST_CHANGES).collect()
}

fn is_code(line: &str) -> bool {
    !line.trim().is_empty() && !["#", "//", "/*", "* ", "*/"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Marks the hunk's lines that ran in a function. Gives a failed test that ran them, and the first.
fn mark(spectrum: &mut Spectrum, file: &Path, hunk: &Hunk<'_>, new: &[&str]) -> Option<(u32, u32)> {
    let added = Vec::from_iter(hunk.added.clone().filter(|&index| is_code(new[index])).map(|index| index as u32 + 1));
    let mut first = None;
    for unit in spectrum.units.iter_mut().filter(|unit| unit.file == file) {
        let has_run = |number: &u32| unit.lines.get(number).is_some_and(|line| !line.all.affected().is_empty());
        let mut edited = Vec::from_iter(added.iter().copied().filter(has_run));
        let inside = unit.first_line..=unit.last_line + u32::from(added.is_empty());
        if edited.is_empty() && inside.contains(added.first().unwrap_or(&(hunk.added.start as u32 + 1))) {
            edited.extend(stand_in(unit, hunk, added.is_empty(), new).filter(has_run));
        }
        for (number, line) in unit.lines.iter_mut().filter(|(number, _)| edited.contains(number)) {
            line.is_edited = true;
            first = first.or(line.all.affected().first().map(|&test| (test, *number)));
        }
    }
    first
}

/// The line that stands for an edit at which no line is seen to run: a removal, a signature or a statement's middle.
fn stand_in(unit: &Unit, hunk: &Hunk<'_>, is_removal: bool, new: &[&str]) -> Option<u32> {
    let above = (unit.first_line as usize - 1..hunk.added.start).rev().find(|&index| is_code(new[index]));
    let depth = |line: &str| line.len() - line.trim_start().len();
    if is_removal {
        // It would have run if the line before it did, at its depth or as the head of its block, or the one after it.
        let removed = depth(hunk.removed.iter().find(|line| is_code(line))?);
        let below = (hunk.added.end..new.len().min(unit.last_line as usize)).find(|&index| is_code(new[index]));
        let below = below.filter(|&index| depth(new[index]) == removed && unit.lines.contains_key(&(index as u32 + 1)));
        return below
            .or(above.filter(|&index| depth(new[index]) >= removed || below.is_none()))
            .filter(|_| above.is_some())
            .map(|index| index as u32 + 1);
    }
    // Brackets that are still open mean that the statement began above.
    let mut open = 0;
    for index in (unit.first_line as usize - 1..hunk.added.start).rev() {
        open += new[index].matches(['(', '[']).count() as i32 - new[index].matches([')', ']']).count() as i32;
        if open > 0 && !FUNCTION_SIGNS.iter().any(|sign| new[index].contains(sign)) {
            return Some(index as u32 + 1);
        } else if open > 0 {
            break;
        }
    }
    let first_run = *unit.lines.keys().next()?;
    let is_signature =
        new[hunk.added.clone()].iter().any(|line| line.contains("def ") || line.trim_start().starts_with('@'));
    (is_signature && (hunk.added.start as u32) < first_run).then_some(first_run)
}

/// Adds a module's or a class's value as a suspect, if the hunk is in it and a failed test ran a line that names it.
fn mark_value(
    spectrum: &mut Spectrum,
    file: &Path,
    hunk: &Hunk<'_>,
    new: &[&str],
    sources: &Sources<'_>,
) -> Option<(u32, u32)> {
    let at = hunk.added.clone().find(|&index| is_code(new[index])).unwrap_or(hunk.added.start).min(new.len() - 1);
    let depth = |index: usize| new[index].len() - new[index].trim_start().len();
    // The line itself, and each line above that is less deep than all below it.
    let mut around = vec![at];
    for index in (0..at).rev().filter(|&index| is_code(new[index])) {
        let is_closer = new[around[around.len() - 1]].trim_start().starts_with([')', ']', '}']);
        if depth(index) < depth(around[around.len() - 1]) + usize::from(is_closer) {
            around.push(index);
        }
    }
    if around.iter().any(|&index| FUNCTION_SIGNS.iter().any(|sign| new[index].contains(sign))) {
        return None;
    }
    let (start, name) =
        around.iter().rev().find_map(|&index| Some((index, ASSIGNMENT.captures(new[index])?.get(1)?.as_str())))?;
    // Of `module.exports = {…}`, the code names the key.
    let own_key =
        new[at].trim_start().trim_start_matches(['"', '\'']).split(|c| !is_word(c)).next().unwrap_or_default();
    let name = if name == "exports" { own_key } else { name };
    let names_it =
        |unit: &Unit, number: u32| sources.line(&unit.file, number).split(|c| !is_word(c)).any(|word| word == name);
    let users = spectrum.units.iter().flat_map(|unit| {
        unit.lines.iter().filter(move |(number, line)| !line.all.failed.is_empty() && names_it(unit, **number))
    });
    let mut all = Runners::default();
    for (_, line) in users {
        all.failed.extend(&line.all.failed);
        all.always.extend(&line.all.always);
        all.passed.extend(&line.all.passed);
    }
    let (test, number) = (*all.failed.first().filter(|_| !name.is_empty())?, at as u32 + 1);
    let lines = [(number, Line { all, is_edited: true, function: usize::MAX, ..Line::default() })].into();
    let (file, name) = (file.to_owned(), name.to_owned());
    spectrum.units.push(Unit {
        file,
        name,
        first_line: start as u32 + 1,
        last_line: number,
        lines,
        is_test_code: false,
    });
    Some((test, number))
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}
