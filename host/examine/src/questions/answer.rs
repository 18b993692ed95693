//! An answer, and how it is fitted to a budget.

use glassbox_budget::{Budget, largest};
use glassbox_model::cut;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The lengths to which values are cut, in turn, before any entry is left out.
const VALUE_BYTES: [usize; 3] = [1_000, 300, 120];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub run_id: String,
    pub test: String,
    #[serde(rename = "answer")]
    pub sentence: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hits: Vec<Hits>,
    /// What every failing run had, and no passing one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_when_failing: Vec<String>,
    /// The other way round.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_when_passing: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// How many hits or differences were left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<usize>,
    /// The sentence says why the question stays open.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inconclusive: bool,
}

/// The hits of a probe that gave the same values.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hits {
    /// The number of the first of them, from 1.
    pub hit: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// By expression.
    pub values: Map<String, Value>,
}

impl Answer {
    pub(super) fn new(sentence: impl ToString) -> Answer {
        Answer { sentence: sentence.to_string(), ..Answer::default() }
    }

    pub(super) fn open(sentence: impl ToString) -> Answer {
        Answer { inconclusive: true, ..Answer::new(sentence) }
    }

    pub(super) fn not_run(why: Option<String>) -> Answer {
        Answer::open(format!(
            "the test did not run again: {}",
            why.as_deref().unwrap_or("it was renamed, skipped or removed")
        ))
    }

    /// Of the hits, the first and the last are kept: a failure usually follows the last.
    #[must_use]
    pub fn within(self, budget: Budget) -> Answer {
        let all = self.hits.len().max(self.only_when_failing.len()).max(self.only_when_passing.len());
        let fits = |answer: &Answer| budget.holds(&json!(answer).to_string());
        let shortest = VALUE_BYTES[VALUE_BYTES.len() - 1];
        let whole = VALUE_BYTES.into_iter().map(|bytes| self.shortened(all, bytes)).find(fits);
        whole.unwrap_or_else(|| self.shortened(largest(all, |most| fits(&self.shortened(most, shortest))), shortest))
    }

    pub fn to_json(&self, budget: Budget) -> String {
        budget.fit_json(json!(self.clone().within(budget)))
    }

    fn shortened(&self, most: usize, bytes: usize) -> Answer {
        let mut short = self.clone();
        let middle = most / 2..short.hits.len().saturating_sub(most.div_ceil(2)).max(most / 2);
        let hits = if short.hits.len() > most {
            short.hits.drain(middle).map(|hits| hits.count.unwrap_or(1)).sum()
        } else {
            0
        };
        let lists = [&mut short.only_when_failing, &mut short.only_when_passing];
        let lines: usize = lists.into_iter().map(|list| list.drain(most.min(list.len())..).count()).sum();
        for value in short.hits.iter_mut().flat_map(|hits| hits.values.values_mut()) {
            *value = cut(value.as_str().unwrap_or_default(), bytes).into();
        }
        Answer { omitted: Some(hits + lines + self.omitted.unwrap_or_default()).filter(|&count| count > 0), ..short }
    }
}
