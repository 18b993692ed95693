//! Fills a budget, always with the line that now adds the most for its cost.
//!
//! Invariant: a line's worth only falls as others are chosen, so a stale entry of the queue is an
//! upper bound, and only the top one needs weighing again.
//! Invariant (monotone): filling stops at the first line that does not fit, so a larger budget keeps all that a
//! smaller one does.

use crate::leads::{self, Lead, Role};
use crate::novelty::{Seen, form, shape};
use crate::output::Output;
use crate::{context, report};
use diagnostics::Kind;
use glassbox_sdk::host::count_tokens;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// Below this a line is noise, even with room to spare.
const MIN_WORTH: f32 = 1.3;
/// What each finding that is shown adds to the divisor of the next of its kind, and of its form.
const KIND_FALL: f32 = 0.1;
const FORM_FALL: f32 = 0.25;
/// The mark of a cut and its line break.
const CUT_TOKENS: u32 = 2;
/// A line with this share of a finding's worth is part of what that says.
const TELLING_SHARE: f32 = 0.45;
/// Of the lines that differ only in numbers, the rest are counted.
const MOST_ALIKE: u16 = 24;
const BYTES_PER_TOKEN: usize = 4;

pub struct Packer<'a> {
    output: &'a Output<'a>,
    /// Most important first.
    pub chosen: Vec<usize>,
    pub seen: Seen,
    is_chosen: Vec<bool>,
    is_expanded: Vec<bool>,
    /// Unchanged lines of a diff, markup and the like.
    is_filler: Vec<bool>,
    is_full: bool,
    shapes_shown: BTreeMap<u64, u16>,
    findings_shown: [u16; Kind::Verdict as usize + 1],
    forms_shown: BTreeMap<u64, u16>,
    spent: u32,
}

impl<'a> Packer<'a> {
    pub fn new(output: &'a Output<'a>) -> Packer<'a> {
        let unmarked = vec![false; output.lines.len()];
        Packer {
            output,
            chosen: Vec::new(),
            seen: Seen::default(),
            is_chosen: unmarked.clone(),
            is_filler: unmarked.clone(),
            is_full: false,
            shapes_shown: BTreeMap::new(),
            is_expanded: unmarked,
            findings_shown: Default::default(),
            forms_shown: BTreeMap::new(),
            spent: 0,
        }
    }

    pub fn fill(&mut self, mut leads: Vec<Lead>, budget: u32) {
        let entry = |packer: &Self, lead: Lead, worth: f32, id: usize| {
            (packer.priority(lead.line, worth), Reverse((lead.line, id)))
        };
        let mut queue: BinaryHeap<_> =
            leads.iter().enumerate().map(|(id, &lead)| entry(self, lead, lead.worth, id)).collect();
        while let Some((_, Reverse((_, id)))) = queue.pop() {
            let lead = leads[id];
            let worth = self.worth_now(lead);
            if worth < MIN_WORTH && !self.is_news(lead) || self.is_filler[lead.line] && lead.role == Role::Context {
                continue;
            }
            let fresh = entry(self, lead, worth, id);
            if queue.peek().is_some_and(|next| *next > fresh) {
                queue.push(fresh);
            } else if !self.take(lead.line, budget) {
                return self.is_full = true;
            } else if lead.role == Role::Finding {
                for explanation in self.expand(lead, worth) {
                    queue.push(entry(self, explanation, explanation.worth, leads.len()));
                    leads.push(explanation);
                }
            }
        }
    }

    /// Notes that a finding is shown at `worth`, and returns the lines that explain it.
    fn expand(&mut self, finding: Lead, worth: f32) -> Vec<Lead> {
        let output = self.output;
        self.is_expanded[finding.line] = true;
        self.findings_shown[output.lines[finding.line].kind as usize] += 1;
        *self.forms_shown.entry(form(output.lines[finding.line].text)).or_default() += 1;
        let judged = report::shares(output, finding.line);
        let context =
            context::of(output, finding.line, &judged).into_iter().map(|(line, share)| (line, share, Role::Context));
        // Of a failure that repeats another, the same diff would say nothing new.
        let is_known = judged.iter().all(|(&line, &share)| share == 0.0 || self.seen.has_line(output.lines[line].text));
        let parts = judged.iter().map(|(&line, &share)| {
            (line, share, if is_known || share < TELLING_SHARE { Role::Context } else { Role::Part })
        });
        judged.iter().filter(|(_, share)| **share == 0.0).for_each(|(&line, _)| self.is_filler[line] = true);
        let test = Some(&output.lines[finding.line]).filter(|line| line.kind == Kind::FailedTest);
        let error =
            test.and_then(|test| (finding.line..test.record.end).find(|&i| output.lines[i].kind == Kind::Error));
        let new_error = error.filter(|&i| !self.seen.has_line(output.lines[i].text));
        let explanation = |(line, share, role): (usize, f32, Role)| {
            // However little a finding added, once it is shown it needs its place, and a test its own error.
            let is_own_place =
                output.lines[line].kind == Kind::Location && line >= output.lines[finding.line].record.start;
            let is_needed = is_own_place || Some(line) == new_error;
            let worth = share * if is_needed { (worth * finding.worth).sqrt() } else { worth };
            let role = if Some(line) == new_error { Role::Part } else { role };
            Lead { line, worth, role, is_telling: finding.is_telling && share >= TELLING_SHARE }
        };
        context.chain(parts).filter(|&(_, share, _)| share > 0.0).map(explanation).collect()
    }

    /// Whether a line that has lost its worth to others like it still has a value or a name of its own.
    fn is_news(&self, lead: Lead) -> bool {
        let text = self.output.lines[lead.line].text;
        let is_new = lead.role == Role::Part || !self.seen.has_line(text) || self.novelty_of_details(lead.line) > 0.0;
        let is_open =
            if lead.role == Role::Finding { !self.is_expanded[lead.line] } else { !self.is_chosen[lead.line] };
        lead.is_telling
            && is_open
            && is_new
            && self.shapes_shown.get(&shape(text)).is_none_or(|&count| count < MOST_ALIKE)
    }

    /// Adds what is left of the failed steps if all of it fits: a short output is best read whole.
    pub fn complete(&mut self, budget: u32) {
        let output = self.output;
        let weights = leads::step_weights(output);
        let failed = output.steps.iter().zip(weights).filter(|&(_, weight)| weight >= leads::FAILED_STEP);
        let is_idle = |i: usize| {
            self.is_filler[i] || output.lines[i].kind == Kind::LibraryFrame && output.has_own_frame(&output.lines[i])
        };
        let rest: Vec<usize> =
            failed.flat_map(|(step, _)| output.printed(step)).filter(|&i| !self.is_chosen[i] && !is_idle(i)).collect();
        let room = budget.saturating_sub(self.spent);
        let may_fit = rest.iter().map(|&i| self.estimate(i)).sum::<usize>() <= 2 * room as usize;
        if !self.is_full && may_fit && rest.iter().map(|&i| self.tokens(i)).sum::<u32>() <= room {
            for line in rest {
                self.take(line, budget);
            }
        }
    }

    fn worth_now(&self, lead: Lead) -> f32 {
        let line = &self.output.lines[lead.line];
        if lead.role == Role::Part {
            return if self.is_chosen[lead.line] { 0.0 } else { lead.worth };
        }
        if lead.role == Role::Context {
            // Context is news for where it stands, even in words that are all known.
            let is_repeat = self.is_chosen[lead.line] || self.seen.has_line(line.text);
            return lead.worth * if is_repeat { 0.1 } else { freshness(self.seen.novelty(line.text), 0.55) };
        }
        if self.is_expanded[lead.line] {
            return 0.0;
        }
        let freshness = match line.kind {
            _ if self.is_chosen[lead.line] => 1.0,
            _ if self.seen.has_line(line.text) => 0.9 * self.novelty_of_details(lead.line),
            Kind::Verdict => 1.0,
            Kind::FailedTest if self.has_known_error(lead.line) => 0.4,
            _ => freshness(self.seen.novelty(line.text).max(self.novelty_of_details(lead.line)), 0.3),
        };
        // A failure at a new place is no repeat, whatever its words.
        let mut places =
            self.output.lines[lead.line..line.record.end].iter().filter(|line| line.kind == Kind::Location);
        if line.kind >= Kind::Error && places.next().is_some_and(|place| !self.seen.has_line(place.text)) {
            return lead.worth * freshness / (1.0 + KIND_FALL * f32::from(self.findings_shown[line.kind as usize]));
        }
        let of_kind = f32::from(self.findings_shown[line.kind as usize]);
        let of_form = f32::from(self.forms_shown.get(&form(line.text)).copied().unwrap_or(0));
        lead.worth * freshness / (1.0 + KIND_FALL * of_kind + FORM_FALL * of_form)
    }

    fn has_known_error(&self, test: usize) -> bool {
        context::error_further_down(self.output, test)
            .is_some_and(|error| self.seen.has_line(self.output.lines[error].text))
    }

    /// A test or an error that was named before is still news where its assertion or another place follows.
    fn novelty_of_details(&self, index: usize) -> f32 {
        const DETAIL_LINES: usize = 4;
        let record = &self.output.lines[index].record;
        if index != record.start {
            return 0.0;
        }
        let details = &self.output.lines[index + 1..record.end.min(index + 1 + DETAIL_LINES)];
        if details.first().is_some_and(|next| next.kind == Kind::Location && !self.seen.has_line(next.text)) {
            return 1.0;
        }
        details.iter().map(|detail| self.seen.novelty(detail.text)).sum::<f32>() / details.len().max(1) as f32
    }

    /// The bits of a positive float sort as the float does.
    fn priority(&self, line: usize, worth: f32) -> u32 {
        const FLAT_COST: usize = 40;
        (worth / ((FLAT_COST + self.estimate(line)) as f32).sqrt()).to_bits()
    }

    fn estimate(&self, line: usize) -> usize {
        self.output.lines[line].text.len() / BYTES_PER_TOKEN + 1
    }

    /// What a line costs inside a JSON string.
    fn tokens(&self, line: usize) -> u32 {
        let escaped = self.output.lines[line].text.replace('\\', "\\\\").replace('"', "\\\"").replace('\t', "\\t");
        count_tokens(&[escaped + "\\n"]).first().copied().unwrap_or(0)
    }

    /// Whether the line is now among the chosen.
    fn take(&mut self, index: usize, budget: u32) -> bool {
        if self.is_chosen[index] {
            return true;
        }
        if self.spent as usize + self.estimate(index) / 2 > budget as usize {
            return false;
        }
        let line = &self.output.lines[index];
        let has_neighbour = [index.wrapping_sub(1), index + 1].iter().any(|&i| self.is_chosen.get(i) == Some(&true));
        let is_new_step = !self.chosen.iter().any(|&i| self.output.lines[i].step == line.step);
        let heading = self.output.steps[line.step].name.filter(|_| is_new_step).map_or(0, |name| name.len() / 3) as u32;
        let is_new_record = !self.is_chosen[line.record.clone()].contains(&true);
        let overhead = if is_new_record { self.output.items[line.item].overhead.saturating_sub(1) } else { 0 };
        let cost = self.tokens(index) + heading + overhead + if has_neighbour { 0 } else { CUT_TOKENS };
        if self.spent + cost > budget {
            return false;
        }
        self.spent += cost;
        self.is_chosen[index] = true;
        self.chosen.push(index);
        self.seen.add(line.text);
        *self.shapes_shown.entry(shape(line.text)).or_default() += 1;
        true
    }
}

/// What is left of a line's worth, given its novelty. One new word, such as a test's name, keeps much.
fn freshness(novelty: f32, least: f32) -> f32 {
    least + (1.0 - least) * novelty.sqrt()
}
