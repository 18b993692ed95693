//! TF-IDF whose scale does not depend on the size of the store.
//!
//! A term's share of the entries is estimated from the store together with a prior, which a small
//! store mostly follows: among three entries, "the" and "error" are common though two lack them.

use glassbox_sdk::{Result, kb};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

const TITLE_WEIGHT: f64 = 3.0;
/// A stack trace repeats its package names without being more about them.
const REPEATS_COUNTED: f64 = 3.0;
/// The share of a likeness that compares the two titles alone.
const TITLES: f64 = 0.25;
/// The power of how much of the query an entry covers, against that of the angle between them.
const COVERAGE: f64 = 0.3;
/// Below this coverage a likeness fades out: a word in common by chance is no match.
const LEAST_COVERAGE: f64 = 0.4;
/// The prior counts as this many entries.
const PRIOR_ENTRIES: f64 = 50.0;
const LEAST_SHARE: f64 = 1e-4;
const FILLER_WEIGHT: f64 = 0.3;
const FIRST_OF_HAN_AND_HANGUL: char = '\u{3400}';

/// As the index stems them.
static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a an the of to in on at for and or but is are was were be been it this that these those with as by from we i you they \
     he she not no do doe did have has had will would should could can may if than then so there here when what which how whi \
     into our my me s t 的 了 是 在 什么 为什 怎么 如何 没有 一个 这个 可以 我们 请问 帮忙 一下 排查 解决 \
     して ます した です する ない れる され 니다 습니 합니"
        .split(' ')
        .collect()
});
static OF_THE_TRADE: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "error fail failur test fix issu bug problem caus except use get set run add chang code file work return call valu expect \
     after befor need make new all some onli becaus also up out null true fals src http https java js ts py line \
     错误 失败 报错 异常 问题 测试 修复 原因 导致 エラ ラー 失敗 오류 실패 에러"
        .split(' ')
        .collect()
});

/// How often each term stands in a text's title, and in its body.
pub struct Counts(BTreeMap<String, [f64; 2]>);

impl Counts {
    pub fn new(title: Vec<String>, body: Vec<String>) -> Counts {
        let mut counts = BTreeMap::<String, [f64; 2]>::new();
        for (part, terms) in [title, body].into_iter().enumerate() {
            terms.into_iter().for_each(|term| counts.entry(term).or_default()[part] += 1.0);
        }
        Counts(counts)
    }

    pub fn telling_terms(&self) -> Vec<String> {
        self.0.keys().filter(|term| !FILLERS.contains(term.as_str())).cloned().collect()
    }
}

pub struct Rarity<'a>(HashMap<&'a str, f64>);

impl<'a> Rarity<'a> {
    pub fn of(
        texts: impl Iterator<Item = &'a Counts>,
        count: impl FnOnce(&[String]) -> Result<kb::Statistics>,
    ) -> Result<Rarity<'a>> {
        let mut terms: Vec<&str> = texts.flat_map(|counts| counts.0.keys()).map(String::as_str).collect();
        terms.sort_unstable();
        terms.dedup();
        let statistics = count(&terms.iter().map(|&term| term.to_owned()).collect::<Vec<_>>())?;
        let weight = |term: &str, containing: u64| {
            let prior = if OF_THE_TRADE.contains(term) || term.len() == 1 { 0.3 } else { 0.01 };
            let share = (containing as f64 + PRIOR_ENTRIES * prior) / (statistics.entries as f64 + PRIOR_ENTRIES);
            if FILLERS.contains(term) { FILLER_WEIGHT } else { 1.0 - share.max(LEAST_SHARE).ln() }
        };
        Ok(Rarity(
            terms.into_iter().zip(&statistics.containing).map(|(term, &count)| (term, weight(term, count))).collect(),
        ))
    }

    pub fn weigh(&self, counts: &'a Counts) -> Weighed<'a> {
        let damped = |count: f64| if count > 0.0 { 1.0 + count.ln() } else { 0.0 };
        let weigh = |(term, &[title, body]): (&'a String, &[f64; 2])| {
            let both = [TITLE_WEIGHT * title + body.min(REPEATS_COUNTED), TITLE_WEIGHT * title];
            (term.as_str(), both.map(|count| damped(count) * self.0.get(term.as_str()).unwrap_or(&0.0)))
        };
        let mut weights: BTreeMap<&str, [f64; 2]> = counts.0.iter().map(weigh).collect();
        for part in 0..2 {
            let length = weights.values().map(|weight| weight[part].powi(2)).sum::<f64>().sqrt().max(f64::EPSILON);
            weights.values_mut().for_each(|weight| weight[part] /= length);
        }
        Weighed(weights)
    }
}

/// Two unit vectors: of the whole text, and of its title.
pub struct Weighed<'a>(BTreeMap<&'a str, [f64; 2]>);

impl Weighed<'_> {
    /// Of this query to an entry, from 0 to 1.
    pub fn likeness(&self, entry: &Weighed<'_>) -> f64 {
        let (mut products, mut covered, mut shared) = ([0.0; 2], 0.0, 0.0);
        for (term, ours) in &self.0 {
            let Some(theirs) = entry.0.get(term) else { continue };
            products = [0, 1].map(|part| products[part] + ours[part] * theirs[part]);
            covered += ours[0].powi(2);
            shared += f64::from(!FILLERS.contains(term) && !OF_THE_TRADE.contains(term));
        }
        let [whole, title] = self.share_of_words(entry);
        let cosine = (1.0 - TITLES) * products[0] / whole.sqrt() + TITLES * products[1] / title.sqrt();
        covered /= whole;
        // A long query, such as a log, is mostly not covered even by the right entry; but it shares many terms.
        let sureness = (covered / LEAST_COVERAGE).max((shared - 1.0) / 4.0).min(1.0);
        sureness.powi(2) * cosine.powf(1.0 - COVERAGE) * covered.powf(COVERAGE)
    }

    /// How much of each squared vector stands for words. Chinese and Korean come as pairs of characters, and about every
    /// other pair straddles two words: surely so one that overlaps a word which is known.
    fn share_of_words(&self, entry: &Weighed<'_>) -> [f64; 2] {
        let pairs = self.0.iter().filter_map(|(term, weights)| Some((*term, syllable_pair(term)?, weights)));
        let (words, others): (Vec<_>, Vec<_>) =
            pairs.partition(|(term, ..)| entry.0.contains_key(term) || FILLERS.contains(term));
        let (starts, ends): (HashSet<char>, HashSet<char>) = words.iter().map(|(_, pair, _)| *pair).unzip();
        let straddling =
            |(first, last): &(char, char)| if ends.contains(first) || starts.contains(last) { 1.0 } else { 0.5 };
        [0, 1].map(|part| {
            let between: f64 = others.iter().map(|(_, pair, weights)| straddling(pair) * weights[part].powi(2)).sum();
            (1.0 - between).max(f64::EPSILON)
        })
    }
}

fn syllable_pair(term: &str) -> Option<(char, char)> {
    let mut characters = term.chars();
    let pair = (characters.next()?, characters.next()?);
    (pair.0.max(pair.1) >= FIRST_OF_HAN_AND_HANGUL && characters.next().is_none()).then_some(pair)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In a store of `entries`, where each term is in one of a thousand.
    fn likeness(query: &str, entry: &str, entries: u64) -> f64 {
        let counts = |text: &str| Counts::new(text.split(' ').map(String::from).collect(), Vec::new());
        let (query, entry) = (counts(query), counts(entry));
        let count = |terms: &[String]| {
            let share =
                |term: &String| if OF_THE_TRADE.contains(term.as_str()) { entries * 3 / 10 } else { entries / 1000 };
            let containing = terms.iter().map(|term| share(term) + u64::from(entry.0.contains_key(term))).collect();
            Ok(kb::Statistics { entries, mean_terms: 10.0, containing })
        };
        let rarity = Rarity::of([&query, &entry].into_iter(), count).unwrap();
        rarity.weigh(&query).likeness(&rarity.weigh(&entry))
    }

    #[test]
    fn a_score_means_the_same_at_any_size() {
        let entry = "the redi pool is exhaust and checkout fail";
        for query in ["redi pool exhaust", "checkout error", entry] {
            let (small, large) = (likeness(query, entry, 1), likeness(query, entry, 100_000));
            assert!(small > 0.2 && (small - large).abs() < 0.1, "{query}: {small} and {large}");
        }
    }

    #[test]
    fn common_words_and_one_by_chance_are_no_match() {
        for entries in [1, 100_000] {
            for query in ["the upload test fail", "how to clean a swim pool in winter"] {
                assert!(likeness(query, "the redi pool is exhaust and checkout fail", entries) < 0.1, "{query}");
            }
        }
    }
}
