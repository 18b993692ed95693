//! Checks what a conclusion cites against the working copy.
//!
//! Invariant (whole): an item of evidence is left unmarked only if each of its places and quotes holds.

use super::Claim;
use super::cited::{self, Lines, Place};
use super::quotes::{self, Cited};
use crate::checkout::Checkout;
use crate::round::Round;
use crate::{Citation, Result, text};
use std::collections::HashSet;

/// How far from its line a quoted piece of code may stand.
const NEAR: usize = 2;
const LONGEST_SOURCE: usize = 300;
const MOST_NAMESAKES_SHOWN: usize = 3;
/// Of a plain text's places that hold. All that do not are listed.
const MOST_HELD_OF_TEXT: usize = 20;
/// Some compilers count columns so.
const TAB_WIDTH: usize = 8;

type Checked<T> = std::result::Result<T, String>;

/// An item of evidence with its citations.
type Item = (String, Vec<Citation>);

pub async fn check_citations(round: &Round<'_>, claim: &mut Claim) -> Result<()> {
    let copy = claim.clone();
    let checked = round.in_checkout(move |checkout| check_all(Some(checkout), &copy)).await?;
    let is_synced = checked.is_some();
    let (items, conclusion) = (checked.unwrap_or_else(|| check_all(None, claim)), &mut claim.conclusion);
    if !is_synced {
        let note = format!("The code was not read, as {} has not been synced. Sync it, and ask again.", round.repo);
        conclusion.summary.push_str(&format!("\n\n{note}"));
    }
    conclusion.evidence.clear();
    for (item, citations) in items {
        let first = conclusion.citations.len();
        conclusion.evidence.push(marked(item, &citations));
        conclusion.evidence_citations.push((first..first + citations.len()).collect());
        conclusion.citations.extend(citations);
    }
    Ok(())
}

fn marked(item: String, citations: &[Citation]) -> String {
    let why = |Citation { path, line, end_line, reason, .. }: &Citation| {
        let lines = Lines { first: *line, last: end_line.unwrap_or(*line), column: None };
        reason
            .as_ref()
            .map(|reason| if citations.len() > 1 { format!("{path}:{lines}: {reason}") } else { reason.clone() })
    };
    let reasons = Vec::from_iter(citations.iter().filter_map(why));
    if reasons.is_empty() { item } else { format!("{item} (unverified: {})", reasons.join("; ")) }
}

fn check_all(checkout: Option<&Checkout>, claim: &Claim) -> Vec<Item> {
    let exists = |path: &str| checkout.is_some_and(|checkout| exists(checkout, &path.replace('\\', "/")));
    if claim.is_plain_text {
        let (mut seen, mut held) = (HashSet::new(), 0);
        let cited = quotes::in_prose(&claim.conclusion.summary, &exists).into_iter();
        let new = cited.map(|cited| (as_item(&cited), cited)).filter(|(item, _)| seen.insert(item.clone()));
        let checked = new.map(|(item, cited)| (item, check(checkout, &cited)));
        let is_listed = |(_, citations): &Item| {
            let holds = citations.iter().all(|citation| citation.verified);
            held += usize::from(holds);
            !holds || held <= MOST_HELD_OF_TEXT
        };
        return checked.filter(is_listed).collect();
    }
    let checked = |item: &String| {
        let cited = quotes::in_item(item, &exists);
        // Output that glassbox itself quotes claims nothing, so it is never marked.
        let is_claim = claim.is_diagnosis || matches!(&cited.places[..], [only] if only.at == (0..item.len()));
        (item.clone(), if is_claim { check(checkout, &cited) } else { Vec::new() })
    };
    claim.conclusion.evidence.iter().map(checked).collect()
}

fn as_item(Cited { places, quotes }: &Cited) -> String {
    let one_line = |code: &str| Vec::from_iter(code.split_whitespace()).join(" ");
    let quotes = quotes.iter().map(|quote| format!("`{}`", text::cut(&one_line(&quote.code), LONGEST_SOURCE)));
    Vec::from_iter(places.iter().map(Place::to_string).chain(quotes)).join(" ")
}

/// A citation for each line or range of each place.
fn check(checkout: Option<&Checkout>, Cited { places, quotes }: &Cited) -> Vec<Citation> {
    let mut all: Vec<(usize, Citation, Option<Excerpt>)> = Vec::new();
    for (index, place) in places.iter().enumerate() {
        let checkout = checkout.ok_or("the repository is not synced".to_owned());
        let file = checkout.and_then(|checkout| Ok((checkout, open(checkout, &place.path)?)));
        for &lines in &place.lines {
            let excerpt = file.as_ref().map_err(String::clone);
            let excerpt = excerpt.and_then(|(checkout, (_, text))| Excerpt::of(checkout, text, lines));
            let citation = Citation {
                path: file.as_ref().map_or(&place.path, |(_, (path, _))| path).clone(),
                line: lines.first,
                end_line: Some(lines.last).filter(|last| *last != lines.first),
                verified: excerpt.is_ok(),
                reason: excerpt.as_ref().err().cloned(),
                source: excerpt.as_ref().ok().map(|excerpt| excerpt.source.clone()),
            };
            all.push((index, citation, excerpt.ok()));
        }
    }
    for quote in quotes {
        let own = Vec::from_iter(all.iter_mut().filter(|(index, ..)| quote.places.contains(index)));
        // A place that could not be read has its own reason.
        if own.iter().all(|(.., excerpt)| excerpt.as_ref().is_some_and(|excerpt| !excerpt.has(&quote.code))) {
            for (_, citation, _) in own {
                (citation.verified, citation.source) = (false, None);
                citation.reason = Some("the quoted code is not there".to_owned());
            }
        }
    }
    all.into_iter().map(|(_, citation, _)| citation).collect()
}

/// Only a name with an extension counts as a short path: `redis:6379` does not cite `scripts/redis`.
fn exists(checkout: &Checkout, path: &str) -> bool {
    checkout.workspace.resolve(path).is_ok_and(|path| path.is_file())
        || (cited::may_be_a_file(path) && ending_in(checkout, path).next().is_some())
}

fn ending_in<'a>(checkout: &'a Checkout, path: &str) -> impl Iterator<Item = &'a str> {
    let ending = format!("/{}", path.trim_start_matches("./").trim_start_matches(".../"));
    checkout.files().iter().map(String::as_str).filter(move |file| file.ends_with(&ending))
}

/// The path from the root, and the text. A short path must be the end of exactly one file's.
fn open(checkout: &Checkout, cited: &str) -> Checked<(String, String)> {
    let resolve = |path: &str| checkout.workspace.resolve(path).map_err(|_| "it is outside the repository");
    let mut path = resolve(cited)?;
    if !path.exists() {
        match Vec::from_iter(ending_in(checkout, cited))[..] {
            [] => {}
            [only] => path = resolve(only)?,
            ref all => {
                let shown = all[..all.len().min(MOST_NAMESAKES_SHOWN)].join(", ");
                let more = if all.len() > MOST_NAMESAKES_SHOWN { ", …" } else { "" };
                return Err(format!("the path is ambiguous, as {} files end in it: {shown}{more}", all.len()));
            }
        }
    }
    Ok((checkout.relative(&path), checkout.text_of(&path)?))
}

/// What stands at some lines.
struct Excerpt {
    /// The first of them.
    source: String,
    /// With the lines around them, and without white space.
    near: String,
    /// The lines that open the blocks around them.
    headings: String,
}

impl Excerpt {
    fn of(checkout: &Checkout, text: &str, Lines { first, last, column }: Lines) -> Checked<Excerpt> {
        let (all, first, last) = (Vec::from_iter(text.lines()), first as usize, last as usize);
        if first == 0 {
            return Err("lines count from 1".to_owned());
        } else if first.max(last) > all.len() {
            return Err(format!("the file has {} {}", all.len(), if all.len() == 1 { "line" } else { "lines" }));
        } else if last < first {
            return Err("the range ends before it begins".to_owned());
        }
        let line = all[first - 1];
        let width = line.len() + line.matches('\t').count() * (TAB_WIDTH - 1);
        if let Some(column) = column.filter(|column| *column as usize > width + 1) {
            return Err(format!("the line ends before column {column}"));
        }
        let around = checkout.lines(text, first.saturating_sub(NEAR)..=last + NEAR);
        let source = around.iter().find(|(number, _)| *number == first).map_or("", |(_, source)| source.trim());
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut depth = indent(line);
        let headings = all[..first].iter().rev().filter(|line| {
            // A lone bracket belongs to the heading above it.
            let opens = line.trim_start().starts_with(|c| !"{})".contains(c)) && indent(line) < depth;
            depth = if opens { indent(line) } else { depth };
            opens
        });
        Ok(Excerpt {
            source: text::cut(source, LONGEST_SOURCE).into_owned(),
            near: around.iter().map(|(_, line)| squeezed(line)).collect(),
            headings: Vec::from_iter(headings.copied()).join("\n"),
        })
    }

    /// An ellipsis stands for anything. A bare name may also be that of a function or class around the lines.
    fn has(&self, quoted: &str) -> bool {
        let (code, mut rest) = (squeezed(quoted).replace('…', "..."), self.near.as_str());
        let is_near = code.split("...").all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some());
        let is_heading =
            |name: &str| self.headings.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        let mut names = quoted.trim_end_matches("()").split(['.', ':', '#']).filter(|name| !name.is_empty()).peekable();
        is_near || (names.peek().is_some() && names.all(is_heading))
    }
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}
