//! Reading, listing and searching files, a page at a time.

use super::{Arguments, Problem, Result};
use crate::checkout::Checkout;
use crate::text;
use regex::RegexBuilder;

const MOST_LINES: usize = 1_000;
const LONGEST_LINE: usize = 1_000;
const LONGEST_MATCH: usize = 240;

pub fn read(checkout: &Checkout, arguments: &Arguments, bytes: usize) -> Result<String> {
    let path = arguments.required("path")?;
    let refusal = |why| Problem(format!("{path}: {why}; list_files and search find files, and shell reads any"));
    let text = checkout.text_of(&checkout.workspace.resolve(&path)?).map_err(refusal)?;
    let (count, first) = (text.lines().count(), arguments.number("start_line")?.unwrap_or(1).max(1));
    let last = arguments.number("end_line")?.filter(|&last| last > 0).unwrap_or(count).min(count);
    if count == 0 {
        return Ok("The file is empty.".to_owned());
    } else if first > last {
        return Err(Problem(format!(
            "{path} has {count} lines; give a start_line up to that, and an end_line after it"
        )));
    }
    let lines = checkout.lines(&text, first..=last.min(first + MOST_LINES - 1));
    let numbered = lines.iter().map(|(number, line)| format!("{number}\t{}", text::cut(line, LONGEST_LINE)));
    let (page, shown, _) = page(numbered, bytes);
    let next = first + shown;
    Ok(if next > last {
        page
    } else {
        format!("{page}\n[The file has {count} lines; start_line={next} gets the next.]")
    })
}

pub fn list(checkout: &Checkout, arguments: &Arguments, bytes: usize) -> Result<String> {
    let depth = arguments.number("depth")?.filter(|&depth| depth > 0).or(arguments.text("glob").is_none().then_some(2));
    paged(chosen(checkout, arguments, depth)?.into_iter(), arguments, bytes, "No file matches.")
}

pub fn search(checkout: &Checkout, arguments: &Arguments, bytes: usize) -> Result<String> {
    let wanted = arguments.required("pattern")?;
    let build = |pattern: &str| {
        RegexBuilder::new(pattern).multi_line(true).case_insensitive(arguments.is_set("ignore_case")).build()
    };
    // Code such as `total(` is usually meant as it stands.
    let (pattern, none) = match build(&wanted) {
        Ok(pattern) => (pattern, "No line matches."),
        Err(_) => {
            (build(&regex::escape(&wanted))?, "That is no valid regular expression, and no line holds it as text.")
        }
    };
    let matches_in = |path: String| {
        let text = checkout.text_of(&checkout.workspace.root().join(&path)).ok().filter(|text| pattern.is_match(text));
        // Matching the masked text keeps a search from spelling out a secret.
        let masked = checkout.masker.mask(text.as_deref().unwrap_or_default());
        let shown = |(number, line): (usize, &str)| {
            let from = line.floor_char_boundary(pattern.find(line)?.start().saturating_sub(LONGEST_MATCH / 2));
            let mark = if from > 0 { "…" } else { "" };
            Some(format!("{path}:{number}: {mark}{}", text::cut(line[from..].trim(), LONGEST_MATCH)))
        };
        (1..).zip(masked.lines()).filter_map(shown).collect::<Vec<_>>()
    };
    let paths = chosen(checkout, arguments, None)?.into_iter().take_while(|_| !checkout.is_stopped());
    paged(paths.flat_map(matches_in), arguments, bytes, none)
}

/// The entries that `path` and `glob` allow.
fn chosen(checkout: &Checkout, arguments: &Arguments, depth: Option<usize>) -> Result<Vec<String>> {
    let path = arguments.text("path").filter(|path| path != "/").unwrap_or_default();
    let from = checkout.workspace.resolve(&path)?;
    if checkout.disk.metadata(&from).is_err() {
        return Err(Problem(format!(
            "{path}: there is no such file or folder; leave `path` out to start from the root"
        )));
    }
    let anywhere =
        |glob: String| globset::Glob::new(&format!("**/{}", glob.trim_start_matches("./").trim_start_matches('/')));
    let glob = arguments.text("glob").map(anywhere).transpose()?.map(|glob| glob.compile_matcher());
    Ok(checkout.entries(&from, depth).filter(|path| glob.as_ref().is_none_or(|glob| glob.is_match(path))).collect())
}

fn paged(lines: impl Iterator<Item = String>, arguments: &Arguments, bytes: usize, none: &str) -> Result<String> {
    let offset = arguments.number("offset")?.unwrap_or(0);
    Ok(match page(lines.skip(offset), bytes) {
        (_, 0, _) => none.to_owned(),
        (page, _, false) => page,
        (page, shown, true) => {
            format!("{page}\n[There are more; narrow the call, or offset={} gets the next.]", offset + shown)
        }
    })
}

/// As many lines as fit and at least one, their number, and whether there are more.
fn page(lines: impl Iterator<Item = String>, bytes: usize) -> (String, usize, bool) {
    let (mut kept, mut length) = (Vec::new(), 0);
    for line in lines {
        length += line.len() + 1;
        if length > bytes && !kept.is_empty() {
            return (kept.join("\n"), kept.len(), true);
        }
        kept.push(line);
    }
    (kept.join("\n"), kept.len(), false)
}
