//! The three steps on runs in memory, with plain values for the plugins and the knowledge base.

use crate::fingerprint::Symptoms;
use crate::*;
use glassbox_budget::Budget;
use glassbox_model::{Event, EvidenceId, Item, Outcome, Pick, SelectionRequest, Span, Status, Test, kind};
use glassbox_sealed::log::{Parsers, StoredLog};

/// None is a filter that fails.
type Select = fn(&SelectionRequest, &[Item]) -> Option<Vec<Pick>>;

struct World {
    filters: Vec<Select>,
    known: Result<Vec<KnownIssue>, String>,
}

impl Filter for Select {
    fn select(&self, request: &SelectionRequest, items: &[Item], warnings: &mut Vec<String>) -> Option<Selection> {
        let picks = self(request, items);
        warnings.extend(picks.is_none().then(|| "a filter trapped".to_owned()));
        Some(Selection { filter: "test".to_owned(), picks: picks? })
    }

    fn is_monotone(&self) -> bool {
        true
    }
}

impl Filters for World {
    fn of_stage(&self, stage: Stage, _: &mut Vec<String>) -> Vec<Box<dyn Filter + '_>> {
        self.filters.iter().filter(|_| stage == Stage::Select).map(|&filter| Box::new(filter) as _).collect()
    }

    fn notices(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Parsers for World {
    fn display(&self, _: &StoredLog, records: &[&str]) -> Vec<String> {
        records.iter().map(|&record| record.to_owned()).collect()
    }
}

impl KnowledgeBase for World {
    fn recall(&self, _: &str, causes: &[Symptoms], warnings: &mut Vec<String>) -> Vec<crate::Recollection> {
        warnings.extend(self.known.clone().err().map(|error| format!("known issues were not looked up: {error}")));
        vec![crate::Recollection { known_issues: self.known.clone().unwrap_or_default(), team: None }; causes.len()]
    }
}

impl World {
    fn with(filters: &[Select]) -> World {
        World { filters: filters.to_vec(), known: Ok(Vec::new()) }
    }

    fn diagnose(&self, sealed: &SealedRun, budget: u32) -> Diagnosis {
        let options = SummaryOptions { budget: Some(Budget(budget)), ..SummaryOptions::default() };
        let strategies = Strategies { filters: self, parsers: self, knowledge: self };
        let diagnosis = diagnose(sealed, &options, &strategies).unwrap().diagnosis;
        assert!(Budget(budget).holds(&diagnosis.to_json()), "over {budget}: {}", diagnosis.to_json());
        diagnosis
    }
}

/// A test that passed, then one that failed for each message, the last of them with an error on its page.
fn failed_run(messages: &[&str]) -> SealedRun {
    let failed = |(number, message): (usize, &&str)| Test {
        name: format!("case {number}"),
        outcome: Outcome::Failed,
        message: (*message).to_owned(),
        ..Test::default()
    };
    let event = |kind: &str, level, text: &str| Event {
        kind: kind.to_owned(),
        level,
        test: Some(messages.len() as u32),
        text: text.to_owned(),
        ..Event::default()
    };
    SealedRun {
        tests: [Test::default()].into_iter().chain(messages.iter().enumerate().map(failed)).collect(),
        events: vec![event(kind::DOM, Level::INFO, "body"), event(kind::PAGE_ERROR, Level::ERROR, "cart is null")],
        ..SealedRun::empty(Run { status: Status::Failed, exit_code: 1, ..Run::default() })
    }
}

fn one_cause(_: &SelectionRequest, items: &[Item]) -> Option<Vec<Pick>> {
    Some((0..items.len() as u32).map(|index| Pick { index, cause: Some(7), ..Pick::default() }).collect())
}

#[test]
fn failures_and_clues_name_their_evidence_and_survive_the_store() {
    let diagnosis = World::with(&[one_cause]).diagnose(&failed_run(&["no total", "no tax"]), 1_000);
    let ([cause], [clue]) = (&diagnosis.causes[..], &diagnosis.clues[..]) else { panic!("{diagnosis:?}") };
    assert_eq!(Vec::from_iter(cause.failures.iter().map(|failure| failure.evidence)), [1, 2].map(EvidenceId::Test));
    assert_eq!((clue.evidence, clue.cause, clue.test), (EvidenceId::Event(1), Some(1), Some(2)));
    assert_eq!(serde_json::from_str::<Diagnosis>(&serde_json::to_string(&diagnosis).unwrap()).unwrap(), diagnosis);
}

#[test]
fn a_filter_cuts_and_folds_and_what_it_drops_is_counted() {
    let fold: Select =
        |_, _| Some(vec![Pick { index: 0, spans: vec![Span { start: 3, end: 8 }], group: vec![2], cause: None }]);
    let diagnosis = World::with(&[fold]).diagnose(&failed_run(&["no total here", "no tax", "no total there"]), 1_000);
    let failure = &diagnosis.causes[0].failures[0];
    assert_eq!((&*failure.error, failure.count, &*failure.tests), ("…total…", 2, &[1, 3][..]));
    assert_eq!(diagnosis.omitted, Omitted { tests: 1, page_errors: 1, ..Omitted::default() });
}

#[test]
fn without_filters_every_budget_is_kept_and_every_failure_is_shown_or_counted() {
    let long = "the ledger differs by 7 pence\n".repeat(2_000);
    let sealed = failed_run(&[&long, "no total", "no tax", &long]);
    for budget in [160, 200, 333, 1_000, 100_000] {
        let diagnosis = World::with(&[]).diagnose(&sealed, budget);
        assert_eq!(diagnosis.causes.len() as u64 + diagnosis.omitted.tests, 4, "{budget}");
        assert!(budget < 200 || diagnosis.causes[0].failures[0].error.starts_with("the ledger"), "{budget}");
    }
}

#[test]
fn a_failing_filter_or_knowledge_base_costs_a_warning() {
    let world = World { known: Err("it is locked".to_owned()), ..World::with(&[|_, _| None, one_cause, one_cause]) };
    let diagnosis = world.diagnose(&failed_run(&["no total"]), 1_000);
    assert_eq!(diagnosis.warnings, ["a filter trapped", "known issues were not looked up: it is locked"]);
    assert_eq!(diagnosis.causes[0].failures[0].error, "no total");
}

#[test]
fn a_known_issue_is_cut_to_its_share_and_names_its_cause() {
    let issue = KnownIssue { id: "k1".to_owned(), fix: "Seed the cart. ".repeat(500), ..KnownIssue::default() };
    let world = World { known: Ok(vec![issue]), ..World::with(&[one_cause, one_cause]) };
    let diagnosis = world.diagnose(&failed_run(&["no total"]), 400);
    let [issue] = &diagnosis.known_issues[..] else { panic!("{diagnosis:?}") };
    assert!(issue.cause == Some(1) && issue.fix.starts_with("Seed the cart.") && issue.fix.ends_with('…'), "{issue:?}");
    assert_eq!(diagnosis.clues.len(), 1);
}

#[test]
fn the_last_filter_gets_the_largest_budget_whose_reply_fits_and_a_cause_counts_all_its_failures() {
    // It takes a failure to cost 40 tokens, which is far too much.
    let wary: Select =
        |request, items| one_cause(request, &items[..items.len().min(request.token_budget as usize / 40)]);
    let (world, sealed) =
        (World::with(&[one_cause, wary]), failed_run(&["the total of the cart is not the sum of its rows"; 60]));
    let diagnosis = world.diagnose(&sealed, 600);
    let (cause, unused) = (&diagnosis.causes[0], 600 - glassbox_budget::count_tokens(&diagnosis.to_json()));
    assert!(cause.failures.len() > 600 / 40 && unused < 30, "{unused} unused: {}", diagnosis.to_json());
    assert_eq!((cause.failure_count(), cause.unlisted), (Some(60), diagnosis.omitted.tests));
}
