//! Turns a sealed run into a [`Diagnosis`] that fits a token budget: its evidence becomes items, the filters rank them,
//! the knowledge base is asked about the causes, and what fits is kept.
//!
//! Invariant (no I/O): the run, the plugins and the knowledge base all come in as arguments.
//! Invariant (no invention): all evidence that is shown is a span of a stored item, which its id names.

mod chain;
mod diagnosis;
mod draft;
pub mod fingerprint;
mod fit;
mod items;
mod recall;
pub mod reply;
mod steps;
mod strategies;
#[cfg(test)]
mod tests;

pub use diagnosis::{
    Cause, Change, Clue, ClueKind, Diagnosis, Failure, KnownIssue, List, Omitted, Request, SourcePlace, Suspect,
    console_entry,
};
pub use recall::CAUSES_RECALLED;
pub use steps::FilterStep;
pub use strategies::{Filter, Filters, KnowledgeBase, Recollection, Selection, Stage, Strategies};

use chain::Chain;
use draft::Draft;
use fingerprint::{Evidence, Fingerprint};
use glassbox_model::{Attrs, Level, Levels, Run, key};
use glassbox_sealed::{SealedRun, SummaryOptions};

/// A diagnosis, and what else the store keeps of its making.
pub struct Diagnosed {
    pub diagnosis: Diagnosis,
    /// Of the causes in the order in which the diagnosis numbers them, then of those that it has no room for.
    pub fingerprints: Vec<Fingerprint>,
    /// Every template that occurred. Those of a green run are the baseline of later ones.
    pub templates: Vec<u64>,
    pub filter_steps: Vec<FilterStep>,
    /// Those that the run did not have before.
    pub warnings: Vec<String>,
}

/// Fails only if one of the run's files cannot be read.
pub fn diagnose(run: &SealedRun, options: &SummaryOptions, strategies: &Strategies<'_>) -> std::io::Result<Diagnosed> {
    let levels = options.levels.clone().unwrap_or_default();
    let mut chain = Chain::new(strategies.filters, request_attrs(&run.run, options, &levels));
    let items::Items { items, totals, templates } = items::collect(run, strategies.parsers, &mut chain, &levels)?;
    let evidence = Evidence::new(run, &items);
    let mut draft = Draft::new(run, options, &levels, totals);
    let room = draft.tokens_left();

    let ranked = chain.rank(items, room);
    draft.count_failures(&ranked);
    let recalled = recall::recall(run, &ranked, &evidence, strategies.knowledge, &mut chain.warnings);
    let room = room.saturating_sub(draft.add_known_issues(recalled));
    let room = room.saturating_sub(draft.add_suspects(room, &ranked));
    let cut = chain.cut(ranked, room, |items| draft.has_room_for(&Vec::from_iter(items)));

    let warnings = new_warnings(chain.warnings.into_iter().chain(strategies.filters.notices()), &run.details.warnings);
    draft.add_warnings(&warnings);
    let shown = fit::fit(&draft, cut);
    let (diagnosis, fingerprints) = draft.finish(&Vec::from_iter(&shown));
    Ok(Diagnosed { diagnosis, fingerprints, templates, filter_steps: chain.steps, warnings })
}

/// Those of `candidates` that neither a `known` warning nor an earlier candidate contains.
pub fn new_warnings(candidates: impl IntoIterator<Item = String>, known: &[String]) -> Vec<String> {
    let mut new: Vec<String> = Vec::new();
    for warning in candidates {
        if !known.iter().chain(&new).any(|earlier| earlier.contains(&warning)) {
            new.push(warning);
        }
    }
    new
}

/// What every filter is told about the run.
fn request_attrs(run: &Run, options: &SummaryOptions, levels: &Levels) -> Attrs {
    let mut attrs = Attrs::default().with(key::STATUS, run.status.name()).with(key::PASSED, run.tests.passed);
    let named = [Level::TRACE, Level::DEBUG, Level::INFO, Level::WARN, Level::ERROR, Level::FATAL];
    for name in named.into_iter().filter(|&level| levels.keeps(level)).filter_map(Level::name) {
        attrs.push(key::LOG_LEVEL, name);
    }
    for (flag, is_set) in [(key::STRICT_LEVELS, options.levels.is_some()), (key::DIGEST, run.is_digest)] {
        if is_set {
            attrs.flag(flag);
        }
    }
    attrs.with(key::BODY_CHARS, options.body_chars.unwrap_or_default())
}
