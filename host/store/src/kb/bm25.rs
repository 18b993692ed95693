//! BM25 with the constants of SQLite's FTS5, so that a search ranks alike in both databases.

use super::Statistics;

const K1: f64 = 1.2;
const B: f64 = 0.75;
const PROBLEM_WEIGHT: f64 = 3.0;
/// For a term that more than half of the entries hold.
const LEAST_IDF: f64 = 1e-6;

pub struct Scorer<'a> {
    terms: &'a [String],
    idfs: Vec<f64>,
    mean_length: f64,
}

impl<'a> Scorer<'a> {
    /// `all` is of the whole index.
    pub fn new(terms: &'a [String], all: &Statistics) -> Scorer<'a> {
        let idf = |&holding: &u64| ((all.entries as f64 - holding as f64 + 0.5) / (holding as f64 + 0.5)).ln();
        let idfs = all.containing.iter().map(idf).map(|idf| if idf > 0.0 { idf } else { LEAST_IDF }).collect();
        Scorer { terms, idfs, mean_length: all.terms as f64 / all.entries as f64 }
    }

    pub fn score(&self, problem: &str, rest: &str) -> f64 {
        let (mut frequencies, mut length) = (vec![0.0; self.terms.len()], 0.0);
        for (text, weight) in [(problem, PROBLEM_WEIGHT), (rest, 1.0)] {
            for word in text.split_ascii_whitespace() {
                length += 1.0;
                self.terms.iter().position(|term| term == word).into_iter().for_each(|at| frequencies[at] += weight);
            }
        }
        let damping = K1 * (1.0 - B + B * length / self.mean_length);
        self.idfs.iter().zip(frequencies).map(|(idf, often)| idf * (often * (K1 + 1.0) / (often + damping))).sum()
    }
}
