//! Turns a run's evidence into the items that filters choose among; `docs/evidence.md` describes them.
//!
//! Invariant (bounded): however large the run, the items take a fixed amount of memory. Which of a log's records they
//! hold is the choice of the trimming filters.

mod events;
mod failures;
mod logs;
mod output;
mod recurrence;
mod wording;

use crate::Omitted;
use crate::chain::Chain;
use glassbox_model::{Attrs, Item, Level, Levels, THINNED, cut, key, kind, view};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::Parsers;
use recurrence::Recurrence;
use std::io;
use wording::ProjectPaths;

/// What a filter sees of one text. The whole of it stays a query away.
const LONGEST_TEXT: usize = 48 * 1024;
const LONGEST_ATTR: usize = 1_000;

pub struct Items {
    pub items: Vec<Item>,
    /// How much evidence there is, whether or not it became an item.
    pub totals: Omitted,
    pub templates: Vec<u64>,
}

pub fn collect(sealed: &SealedRun, parsers: &dyn Parsers, chain: &mut Chain<'_>, levels: &Levels) -> io::Result<Items> {
    let mut recurrence = Recurrence::new(&sealed.tests, &sealed.seal.baseline);
    let failed = (0u32..).zip(&sealed.tests).filter(|(_, test)| test.outcome.had_failure());
    let mut totals = Omitted { tests: failed.clone().count() as u64, ..Omitted::default() };
    let mut items = failures::collect(failed);
    for event in sealed.events.iter().filter(|event| events::is_evidence(event)) {
        *tally(&mut totals, &event.kind, event.level, &event.attrs, levels) += 1;
    }
    items.extend(events::collect(sealed, &mut recurrence));

    for (number, log) in sealed.details.logs.iter().enumerate() {
        let records = if log.info.is_output {
            totals.output += log.info.records;
            output::collect(sealed, number, chain)?
        } else {
            let found = logs::collect(sealed, number, chain, &mut recurrence, levels)?;
            totals.backend_logs += found.wanted;
            totals.timeline += log.info.records - found.wanted;
            found.items
        };
        items.extend(wording::for_people(sealed, log, parsers, records)?);
    }

    let project = ProjectPaths::new(&sealed.run.cwd);
    for item in &mut items {
        project.shorten(&mut item.text);
        // A line that changes its folder needs its paths as they are.
        item.attrs.0.iter_mut().filter(|(key, _)| key != key::RERUN).for_each(|(_, value)| project.shorten(value));
        item.overhead = crate::draft::overhead(item);
    }
    Ok(Items { items, totals, templates: recurrence.into_templates() })
}

/// The count that evidence of this kind, level and attrs belongs to.
pub fn tally<'a>(counts: &'a mut Omitted, kind: &str, level: Level, attrs: &Attrs, levels: &Levels) -> &'a mut u64 {
    match kind {
        kind::TEST => &mut counts.tests,
        kind::NETWORK if view::Request::new(attrs).is_failure() => &mut counts.network_failures,
        kind::CONSOLE if level >= Level::WARN => &mut counts.console_errors,
        kind::PAGE_ERROR => &mut counts.page_errors,
        kind::LOG if levels.keeps(level) => &mut counts.backend_logs,
        kind::OUTPUT => &mut counts.output,
        _ => &mut counts.timeline,
    }
}

fn small_attrs(attrs: &Attrs) -> Attrs {
    const BULKY: [&str; 6] =
        [key::REQUEST_HEADER, key::RESPONSE_HEADER, key::REQUEST_BODY, key::STACK, key::OUTPUT, THINNED];
    let kept = attrs.iter().filter(|(key, _)| !BULKY.contains(&key.as_str()));
    Attrs(kept.map(|(key, value)| (key.clone(), cut(value, LONGEST_ATTR).into_owned())).collect())
}
