//! What a sample shows about its headers that no single line can: which column holds the level,
//! where a program's tag stands, and whether words before the time stamp are columns too.
//!
//! Lines are grouped by the style of their time stamp, so that formats which share a stream each
//! get their own layout. Columns count from the stamp, or from the start in lines without one.

use super::columns::{Columns, Kind, MAX_COLUMNS};
use super::{first_time, has_pid};
use crate::level::Needs;
use crate::time::Style;

/// Fewer lines than this show no habit.
const MIN_LINES: u32 = 3;
const LEVEL_PERCENT: u32 = 60;
const TAG_PERCENT: u32 = 25;
const DOMINANT_PERCENT: u32 = 80;

#[derive(Clone, Copy, Default)]
pub struct Habits {
    pub level_column: Option<usize>,
    pub tag_column: Option<usize>,
    /// Nearly all lines have such a stamp, so it is no part of a message.
    pub is_dominant: bool,
}

#[derive(Default)]
pub struct Layout {
    families: Vec<(Option<Style>, Habits)>,
}

impl Layout {
    /// None if the sample had too few such lines to tell.
    pub fn habits(&self, style: Option<Style>) -> Option<Habits> {
        self.families.iter().find(|family| family.0 == style).map(|family| family.1)
    }
}

#[derive(Default)]
struct Counts {
    style: Option<Style>,
    lines: u32,
    levels: [u32; MAX_COLUMNS],
    /// The one level that a column has shown, or `u8::MAX` once it has shown several.
    only_level: [u8; MAX_COLUMNS],
    /// Levels whose words mean little else.
    plain_levels: [u32; MAX_COLUMNS],
    tags: [u32; MAX_COLUMNS],
}

#[derive(Default)]
pub struct Tally {
    families: Vec<Counts>,
}

impl Tally {
    pub fn add(&mut self, line: &[u8]) {
        let columns = Columns::of(line, |_| false);
        let time = first_time(&columns);
        let style = time.map(|(_, style)| style);
        let index = self.families.iter().position(|counts| counts.style == style).unwrap_or_else(|| {
            self.families.push(Counts { style, ..Counts::default() });
            self.families.len() - 1
        });
        let counts = &mut self.families[index];
        counts.lines += 1;
        let mut in_prose = false;
        for (index, column) in columns[time.map_or(0, |(index, _)| index)..].iter().enumerate() {
            let text = &line[column.span.clone()];
            counts.tags[index] += u32::from(column.has_colon && has_pid(text));
            // A level word that a flood of one message repeats stands after that message's first word.
            if let Some(word) = column.level.filter(|word| !in_prose || word.in_capitals) {
                counts.levels[index] += 1;
                counts.plain_levels[index] +=
                    u32::from(!in_prose && (word.needs == Needs::AnyMark || text.len() == 1 && style.is_some()));
                let only = &mut counts.only_level[index];
                *only = if *only == 0 || *only == word.level { word.level } else { u8::MAX };
                if word.needs == Needs::AnyMark {
                    break;
                }
            }
            let is_lone_word = column.kind == Kind::Word && !column.is_delimited && !column.has_colon;
            let is_capitalised = matches!(text, [b'A'..=b'Z', b'a'..=b'z', ..]);
            in_prose |= style.is_none() && !column.is_delimited && (column.has_colon || column.kind == Kind::Number);
            in_prose |=
                is_lone_word && (is_capitalised || style.is_none() || index > 1 && text[0].is_ascii_lowercase());
        }
    }

    pub fn layout(self) -> Layout {
        let total: u32 = self.families.iter().map(|counts| counts.lines).sum();
        let habits = |counts: &Counts| {
            let reaches = |count: u32, percent: u32| count * 100 >= counts.lines * percent;
            let holds_levels = |&column: &usize| {
                reaches(counts.levels[column], LEVEL_PERCENT)
                    && (counts.plain_levels[column] > 0 || counts.only_level[column] == u8::MAX)
            };
            Habits {
                level_column: (0..MAX_COLUMNS).find(holds_levels),
                tag_column: counts.tags.iter().position(|&count| reaches(count, TAG_PERCENT)),
                is_dominant: counts.lines * 100 >= total * DOMINANT_PERCENT,
            }
        };
        let known = self.families.iter().filter(|counts| counts.lines >= MIN_LINES);
        Layout { families: known.map(|counts| (counts.style, habits(counts))).collect() }
    }
}
