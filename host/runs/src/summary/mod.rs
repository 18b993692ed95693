//! The one reply that should name the cause: evidence becomes items, the filters choose among
//! them, and the host renders what fits.

mod chain;
mod items;
mod log_items;
mod output_items;
mod recall;
mod recurrence;
mod render;
mod shown;
mod steps;
mod wording;

pub use render::add_tests;
pub use shown::Shown;
pub use steps::FilterStep;

use crate::evidence::Evidence;
use crate::shared::Shared;
use crate::{Budget, Result, SummaryOptions, budget, text};
use glassbox_kb::Fingerprint;
use glassbox_model::{Attrs, Item, Level, MILLISECOND, Run, Secrets, SelectionRequest, Status};
use glassbox_plugins::{Plugins, count_tokens};
use recall::Recall;
use render::Renderer;
use serde_json::json;

/// After the first item that does not fit, this many more are tried in the room that is left.
const SMALLER_ONES_TRIED: usize = 40;

pub struct Summary {
    pub json: String,
    /// Every template that occurred, to tell noise from leads in later runs.
    pub templates: Vec<u64>,
    pub filters: Vec<FilterStep>,
    /// Those that the evidence does not have yet.
    pub warnings: Vec<String>,
    /// In the order in which the reply numbers them, then those that it has no room for.
    pub causes: Vec<Fingerprint>,
    /// The ids of the entries that it shows.
    pub known: Vec<String>,
    pub shown: Vec<Shown>,
}

pub fn summarize(shared: &Shared, plugins: &Plugins, evidence: &Evidence, options: &SummaryOptions) -> Result<Summary> {
    let levels = options.levels.clone().unwrap_or_default();
    let green = shared.store()?.baseline(&evidence.run)?;
    let items::Items { items, totals, templates } = items::collect(plugins, evidence, &levels, &green)?;

    let mut renderer = Renderer::new(evidence, &levels, options.body_chars, totals);
    let limit = options.budget.unwrap_or(Budget::SUMMARY);
    renderer.warn(&evidence.details.warnings, limit);
    let is_green = evidence.run.status == Status::Ok && evidence.run.tests.failed + evidence.run.tests.flaky == 0;
    let asks_for_evidence = evidence.run.is_digest || options.budget.is_some() || options.levels.is_some();
    let budget =
        if is_green && !asks_for_evidence { Budget(Budget::GREEN.0 + renderer.warning_tokens()) } else { limit };
    renderer.make_room(budget);

    let mut attrs =
        Attrs::default().with("status", evidence.run.status.name()).with("passed", evidence.run.tests.passed);
    let named = [Level::TRACE, Level::DEBUG, Level::INFO, Level::WARN, Level::ERROR, Level::FATAL];
    for name in named.into_iter().filter(|&level| levels.keeps(level)).filter_map(Level::name) {
        attrs.push("log-level", name);
    }
    if options.levels.is_some() {
        attrs.flag("strict-levels");
    }
    attrs.push("body-chars", options.body_chars.unwrap_or_default());
    let request =
        SelectionRequest { token_budget: budget.0.saturating_sub(count_tokens(&renderer.render(&[]))), attrs };
    let (mut filters, mut warnings) = (Vec::new(), Vec::new());
    let recall = Recall::new(shared, plugins, evidence, &items);
    let when_ranked = |items: &[Item], warnings: &mut _| renderer.recall(recall.causes(items, warnings), budget);
    let chosen = chain::select(plugins, request, items, &mut filters, &mut warnings, when_ranked);
    let warnings = unsaid(plugins, warnings, &evidence.details.warnings);
    renderer.warn(&warnings, limit);
    let budget = Budget((budget.0 + renderer.tokens_of(&warnings)).min(limit.0));
    let shown = fit(&renderer, chosen, budget);
    let shown: Vec<&Item> = shown.iter().collect();
    let json = Some(renderer.render(&shown)).filter(|json| budget.holds(json));
    let known = renderer.known_issues(&shown).filter(|_| json.is_some()).map(|(issue, _)| issue.id.clone()).collect();
    let json = json.unwrap_or_else(|| budget.fit_json(renderer.bare()));
    let causes = renderer.fingerprints(&shown);
    Ok(Summary { json, templates, filters, warnings, causes, known, shown: Shown::all(&shown) })
}

/// The filters' warnings and the plugins' notices, less what has been said.
pub fn unsaid(plugins: &Plugins, warnings: Vec<String>, said: &[String]) -> Vec<String> {
    let masker = std::cell::LazyCell::new(|| Secrets::of_environment().masker());
    let mut unsaid: Vec<String> = Vec::new();
    for warning in warnings.into_iter().chain(plugins.notices()) {
        let warning = masker.mask(&warning).into_owned();
        if !said.iter().chain(&unsaid).any(|earlier| earlier.contains(&warning)) {
            unsaid.push(warning);
        }
    }
    unsaid
}

/// Takes the items in order while they fit, then any smaller ones that still do.
fn fit(renderer: &Renderer<'_>, mut chosen: Vec<Item>, budget: Budget) -> Vec<Item> {
    let fits = |items: &[&Item]| budget.holds(&renderer.render(items));
    if !fits(&[]) {
        return Vec::new();
    }
    // Without a filter that cuts, the most important item may be too large by itself.
    if let Some(first) = chosen.first_mut().filter(|first| !fits(&[first])) {
        let cut = |bytes| Item { text: text::cut_middle(&first.text, bytes).into_owned(), ..first.clone() };
        let bytes = budget::largest(first.text.len().min(budget.most_bytes()), |bytes| fits(&[&cut(bytes)]));
        if bytes >= 80 {
            *first = cut(bytes);
        }
    }
    let all: Vec<&Item> = chosen.iter().take(budget.0 as usize / 2).collect();
    let prefix = budget::largest(all.len(), |count| fits(&all[..count]));
    let mut shown = all[..prefix].to_vec();
    for item in all.iter().skip(prefix + 1).take(SMALLER_ONES_TRIED) {
        shown.push(item);
        if !fits(&shown) {
            shown.pop();
        }
    }
    shown.into_iter().cloned().collect()
}

pub fn still_running(run: &Run) -> String {
    let elapsed = glassbox_model::now().saturating_sub(run.started) / MILLISECOND;
    let next = "call query_telemetry with the type summary, which waits for the run";
    let mut reply =
        json!({"run_id": run.id, "summary": {"status": Status::Running, "execution_time_ms": elapsed, "next": next}});
    if let Some(trace_id) = &run.trace_id {
        reply["trace_id"] = trace_id.as_str().into();
    }
    reply.to_string()
}
