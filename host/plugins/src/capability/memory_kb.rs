//! Searches the few entries of a test fixture, by going through all of them.

use crate::KbEntry;
use crate::bindings::kb::{Hit, Statistics};

/// BM25's usual parameters.
const K1: f64 = 1.2;
const B: f64 = 0.75;

pub fn tokenize(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn terms_of(entry: &KbEntry) -> Vec<String> {
    entry.fields.0.iter().flat_map(|(_, text)| tokenize(text)).collect()
}

pub fn statistics(entries: &[KbEntry], terms: &[String]) -> Statistics {
    let texts: Vec<_> = entries.iter().map(terms_of).collect();
    Statistics {
        entries: texts.len() as u64,
        mean_terms: texts.iter().map(Vec::len).sum::<usize>() as f64 / texts.len().max(1) as f64,
        containing: terms.iter().map(|term| texts.iter().filter(|text| text.contains(term)).count() as u64).collect(),
    }
}

pub fn search(entries: &[KbEntry], terms: &[String], limit: u32) -> Vec<Hit> {
    let Statistics { entries: total, mean_terms, containing } = statistics(entries, terms);
    best(entries, limit, |entry| {
        let text = terms_of(entry);
        let weight = |(term, &containing): (&String, &u64)| {
            let count = text.iter().filter(|word| *word == term).count() as f64;
            let rarity = (((total - containing) as f64 + 0.5) / (containing as f64 + 0.5)).ln_1p();
            rarity * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * text.len() as f64 / mean_terms))
        };
        Some(terms.iter().zip(&containing).map(weight).sum()).filter(|score| *score > 0.0)
    })
}

pub fn nearest(entries: &[KbEntry], vector: &[f32], limit: u32) -> Vec<Hit> {
    let alike = |stored: &Vec<f32>| (stored.len() == vector.len()).then(|| cosine(stored, vector));
    best(entries, limit, |entry| entry.vector.as_ref().and_then(alike))
}

/// 0 if either vector is all zeros.
pub fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>();
    let lengths = (dot(a, a) * dot(b, b)).sqrt();
    if lengths > 0.0 { dot(a, b) / lengths } else { 0.0 }
}

fn best(entries: &[KbEntry], limit: u32, score: impl Fn(&KbEntry) -> Option<f64>) -> Vec<Hit> {
    let mut hits: Vec<_> =
        entries.iter().filter_map(|entry| Some(Hit { id: entry.id.clone(), score: score(entry)? })).collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit as usize);
    hits
}
