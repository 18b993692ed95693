//! What speaks for a function under one cause. `docs/examine.md` says how the weights were chosen.

use crate::words::{self, Rarity, Words};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key, stack};

const COVERAGE: Signal = Signal { weight: 1.5, full_at: f64::EPSILON };
const TEXT: Signal = Signal { weight: 1.5, full_at: 6.0 };
const WRONG_VALUE: Signal = Signal { weight: 1.0, full_at: 1.0 };
const STACK: Signal = Signal { weight: 0.75, full_at: f64::EPSILON };
const NAME: Signal = Signal { weight: 0.5, full_at: 4.0 };
const ONLY_OUTSIDE_TESTS: Signal = Signal { weight: -0.5, full_at: 1.0 };

/// Shares of a line's Ochiai score.
const ONCE_ONLY: f64 = 0.6;
const OUTSIDE_TESTS: f64 = 0.001;
/// A long function shares more words with any text, so its matches are divided by `(base + words) ^ power`.
const LENGTH_BASE: f64 = 10.0;
const LENGTH_POWER: f64 = 0.3;
/// Of a message; the rest is mostly a diff's context.
const MESSAGE_CHARS: usize = 600;
/// Too common to say where they came from.
const COMMON_VALUES: [&str; 7] = ["None", "True", "False", "null", "undefined", "true", "false"];
const SHORTEST_VALUE: usize = 3;

/// The cause's best function gets all of the weight, if its value is at least `full_at`: one shared word says little.
struct Signal {
    weight: f64,
    full_at: f64,
}

#[derive(Default)]
pub struct Function<'a> {
    /// With their indices among the items.
    pub lines: Vec<(usize, &'a Item)>,
}

#[derive(Default)]
pub struct Cause<'a> {
    pub tests: Vec<&'a Item>,
}

/// A function that the cause's tests ran.
pub struct Ranked {
    /// Its place among the functions.
    pub function: usize,
    /// The index of its most suspect line.
    pub line: usize,
    pub score: f64,
}

/// The words of a function, and of the lines of it that the cause's tests ran.
struct Text {
    name: Words,
    path: Words,
    all: Words,
}

fn attr<'a>(item: &'a Item, key: &str) -> &'a str {
    item.attrs.value(key).unwrap_or_default()
}

impl Cause<'_> {
    pub fn score(&self, functions: &[Function<'_>], reads_test_names: bool) -> Vec<Ranked> {
        let ran = functions.iter().enumerate().map(|(place, function)| {
            (place, Vec::from_iter(function.lines.iter().copied().filter(|(_, line)| self.ochiai(line) > 0.0)))
        });
        let ran = Vec::from_iter(ran.filter(|(_, lines)| !lines.is_empty()));
        let texts = Vec::from_iter(ran.iter().map(|(_, lines)| Text::of(lines)));
        let frames =
            Vec::from_iter(self.tests.iter().map(|test| Vec::from_iter(stack::frames(attr(test, key::STACK)))));
        let on_stack = |line: &Item| {
            let is_there = |frame: &stack::Frame<'_>| {
                line.attrs.number(key::LINE) == Some(frame.line) && frame.is_in(attr(line, key::FILE))
            };
            let depth = frames.iter().filter_map(|frames| frames.iter().position(is_there)).min();
            depth.map_or(0.0, |depth| (1.0 + depth as f64).sqrt().recip())
        };
        let best = |signal: &dyn Fn(&Item) -> f64| {
            Vec::from_iter(ran.iter().map(|(_, lines)| lines.iter().map(|(_, line)| signal(line)).fold(0.0, f64::max)))
        };

        let of_tests = |text: &dyn Fn(&Item) -> String| {
            Words::from_iter(self.tests.iter().flat_map(|test| words::of(&text(test))))
        };
        let names = of_tests(&|test| if reads_test_names { attr(test, key::NAME).to_owned() } else { String::new() });
        let titles = &names | &of_tests(&|test| attr(test, key::FILE).to_owned());
        let said = &names
            | &of_tests(&|test| {
                attr(test, key::CODE).chars().chain([' ']).chain(test.text.chars().take(MESSAGE_CHARS)).collect()
            });
        let in_names = Rarity::among(texts.iter().map(|text| &text.name | &text.path));
        let in_texts = Rarity::among(texts.iter().map(|text| text.all.clone()));
        let by_name = |text: &Text| in_names.shared(&text.name, &titles) + in_names.shared(&text.path, &titles) / 2.0;
        let by_text = |text: &Text| {
            (in_texts.shared(&text.all, &said) + in_texts.shared(&text.all, &names))
                / (LENGTH_BASE + text.all.len() as f64).powf(LENGTH_POWER)
        };
        let is_outside = |(_, lines): &(usize, Vec<(usize, &Item)>)| {
            lines.iter().all(|(_, line)| line.attrs.has(key::OUTSIDE_TESTS))
        };
        let coverage = best(&|line| self.ochiai(line));
        let (most, gave_it) = (
            coverage.iter().copied().fold(0.0, f64::max),
            best(&|line| f64::from(self.has_returned_wrong_value(line))),
        );
        let wrong_value = gave_it.iter().zip(&coverage).map(|(gave_it, coverage)| gave_it * coverage / most).collect();
        let signals = [
            (COVERAGE, coverage),
            (TEXT, texts.iter().map(by_text).collect()),
            (WRONG_VALUE, wrong_value),
            (STACK, best(&on_stack)),
            (NAME, texts.iter().map(by_name).collect()),
            (ONLY_OUTSIDE_TESTS, ran.iter().map(|function| f64::from(is_outside(function))).collect()),
        ];
        let scales = signals
            .each_ref()
            .map(|(signal, values)| signal.weight / values.iter().copied().fold(signal.full_at, f64::max));

        // Among lines that the same tests ran: a whole line before a branch, then the one that says most, in the body.
        let suspicion = |line: &Item| {
            let is_in_body = attr(line, key::LINE) != attr(line, key::FIRST_LINE);
            let flags = [line.attrs.has(key::EDITED), on_stack(line) > 0.0];
            (
                flags,
                self.ochiai(line),
                is_in_body,
                !line.attrs.has(key::BRANCH),
                in_texts.shared(&words::of(&line.text), &said),
            )
        };
        let ranked = ran.iter().enumerate().filter_map(|(at, (function, lines))| {
            let all = lines.iter().rev().map(|&(index, line)| (suspicion(line), index));
            let (_, line) = all.max_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal))?;
            let score = signals.iter().zip(scales).map(|((_, values), scale)| values[at] * scale).sum();
            Some(Ranked { function: *function, line, score })
        });
        ranked.collect()
    }

    fn ochiai(&self, line: &Item) -> f64 {
        let failed =
            self.tests.iter().filter(|test| test.tests.iter().any(|own| line.tests.contains(own))).count() as f64;
        let passed = line.attrs.number::<f64>(key::PASSING).unwrap_or_default();
        match failed / (self.tests.len() as f64 * (failed + passed)).sqrt() {
            _ if failed == 0.0 => 0.0,
            _ if line.attrs.has(key::OUTSIDE_TESTS) => OUTSIDE_TESTS,
            score if line.attrs.has(key::ONCE_ONLY) => score * ONCE_ONLY,
            score => score,
        }
    }

    /// A value that the error shows, and that the test's own code does not hold, is the one that came out wrong.
    /// The function that the test calls returns it in any case.
    fn has_returned_wrong_value(&self, line: &Item) -> bool {
        let value = attr(line, key::RETURNED).trim_matches(['\'', '"']);
        let name = attr(line, key::FUNCTION).rsplit('.').next().unwrap_or_default();
        let is_in_test = |word: &str| self.tests.iter().any(|test| words::holds(attr(test, key::CODE), word));
        value.len() >= SHORTEST_VALUE
            && !COMMON_VALUES.contains(&value)
            && self.tests.first().is_some_and(|test| words::holds(&test.text, value))
            && !is_in_test(value)
            && !is_in_test(name)
    }
}

impl Text {
    fn of(lines: &[(usize, &Item)]) -> Text {
        let (name, file) = (words::of(attr(lines[0].1, key::FUNCTION)), attr(lines[0].1, key::FILE));
        let all = lines.iter().flat_map(|(_, line)| words::of(&line.text)).chain(name.iter().cloned()).collect();
        Text { name, path: words::of(file.rsplit_once('.').map_or(file, |(stem, _)| stem)), all }
    }
}
