//! Checks each cited `path:line` against the working copy.

use crate::checkout::Checkout;
use crate::round::Round;
use crate::{Citation, Conclusion, Result, places, text};
use regex::Regex;
use std::sync::LazyLock;

/// How far from its line a quoted piece of code may stand.
const NEAR: usize = 2;
const LONGEST_SOURCE: usize = 300;
const HOST_ENDINGS: [&str; 9] = ["com", "org", "net", "io", "dev", "cn", "local", "internal", "test"];

/// Evidence as it is asked for. Unlike a place in running text, its path may be any name.
static AS_ASKED: LazyLock<Regex> = LazyLock::new(|| {
    let lines = r"(?<line>[0-9]{1,9})(?:[-–](?<last>[0-9]{1,9})|:[0-9]+)?";
    Regex::new(&format!(r"^`?(?<path>[^:`]+):{lines}`?[ :–—-]*(?:`(?<code>[^`]+)`)?")).expect("a valid pattern")
});

struct Cited {
    path: String,
    line: u32,
    last: u32,
    code: Option<String>,
}

pub async fn check_citations(round: &Round<'_>, conclusion: &mut Conclusion) -> Result<()> {
    let (evidence, is_claim) = (conclusion.evidence.clone(), conclusion.model_used);
    let checked =
        round.in_checkout(move |checkout| evidence.iter().map(|item| check(Some(checkout), item, is_claim)).collect());
    let checked: Vec<Option<Citation>> = match checked.await? {
        Some(checked) => checked,
        None => {
            let note =
                format!("The code was not read, as {} has not been synced; `glassbox sync` gets it.", round.repo);
            conclusion.summary.push_str(&format!("\n\n{note}"));
            conclusion.evidence.iter().map(|item| check(None, item, is_claim)).collect()
        }
    };
    for (item, citation) in conclusion.evidence.iter_mut().zip(checked) {
        if let Some(reason) = citation.as_ref().and_then(|citation| citation.reason.as_ref()) {
            item.push_str(&format!(" (unverified: {reason})"));
        }
        conclusion.citations.extend(citation);
    }
    Ok(())
}

/// Not a host with its port, nor a URL.
pub fn looks_like_a_file(path: &str) -> bool {
    let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
    let has_file_ending =
        ending.starts_with(char::is_alphabetic) && !ending.contains(' ') && !HOST_ENDINGS.contains(&ending);
    !path.starts_with("//") && !path.contains(' ') && (path.contains('/') || has_file_ending)
}

/// None if the item names no place. Output that is merely quoted claims nothing, so it is never marked.
fn check(checkout: Option<&Checkout>, item: &str, is_claim: bool) -> Option<Citation> {
    if !is_claim && AS_ASKED.find(item).is_none_or(|place| place.len() < item.len()) {
        return None;
    }
    let exists =
        |path: &str| checkout.is_some_and(|checkout| checkout.workspace.resolve(path).is_ok_and(|path| path.is_file()));
    let as_asked = AS_ASKED.captures(item).and_then(|found| {
        let number = |name| found.name(name)?.as_str().parse().ok();
        let (line, code) = (number("line")?, found.name("code").map(|code| code.as_str().to_owned()));
        Some(Cited {
            path: found["path"].replace('\\', "/"),
            line,
            last: number("last").unwrap_or(line).max(line),
            code,
        })
    });
    let in_text =
        places::named_in(item).into_iter().map(|at| Cited { path: at.path, line: at.line, last: at.line, code: None });
    let mut cited =
        as_asked.into_iter().chain(in_text).find(|cited| exists(&cited.path) || looks_like_a_file(&cited.path))?;
    let source =
        checkout.ok_or("the repository is not synced".to_owned()).and_then(|checkout| source(checkout, &mut cited));
    let Cited { path, line, .. } = cited;
    Some(Citation { path, line, verified: source.is_ok(), reason: source.clone().err(), source: source.ok() })
}

/// The cited line, or why the citation does not hold. Completes a path that names one file by its end.
fn source(checkout: &Checkout, cited: &mut Cited) -> std::result::Result<String, String> {
    let mut path = checkout.workspace.resolve(&cited.path).map_err(|_| "it is outside the repository")?;
    if !path.exists() {
        let ending = format!("/{}", cited.path);
        let whole = places::locate(&cited.path, checkout.files()).filter(|file| file.ends_with(&ending));
        path = whole.and_then(|file| checkout.workspace.resolve(file).ok()).unwrap_or(path);
    }
    cited.path = checkout.relative(&path);
    let (text, line) = (checkout.text_of(&path)?, cited.line as usize);
    let around = checkout.lines(&text, line.saturating_sub(NEAR)..=cited.last as usize + NEAR);
    let missing = || format!("the file has {} lines", text.lines().count());
    let (_, source) = around.iter().find(|(number, _)| *number == line).ok_or_else(missing)?;
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let near: String = around.iter().map(|(_, line)| squeezed(line)).collect();
    let quoted = squeezed(cited.code.as_deref().unwrap_or_default()).replace('…', "...");
    if !quoted.split("...").all(|part| near.contains(part)) {
        return Err("the quoted code is not there".to_owned());
    }
    Ok(text::cut(source.trim(), LONGEST_SOURCE).into_owned())
}
