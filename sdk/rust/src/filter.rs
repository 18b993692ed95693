//! The `telemetry-filter` world.

use crate::Level;
pub use crate::bindings::filter::exports::glassbox::plugin::filter::{Guest as Filter, Item, Pick, Request, Span};
use std::ops::Range;

impl Pick {
    /// Keeps the item at `index` as it is.
    pub fn whole(index: usize) -> Pick {
        Pick { index: index as u32, spans: Vec::new(), group: Vec::new(), cause: None }
    }

    /// Keeps these byte ranges of the item's text.
    pub fn cut(index: usize, ranges: impl IntoIterator<Item = Range<usize>>) -> Pick {
        let spans = ranges.into_iter().map(|range| Span { start: range.start as u32, end: range.end as u32 });
        Pick { spans: spans.collect(), ..Pick::whole(index) }
    }

    /// Keeps the lines of the item's `text` that pass the test.
    pub fn lines(index: usize, text: &str, mut keep: impl FnMut(&str) -> bool) -> Pick {
        let (mut ranges, mut start) = (Vec::<Range<usize>>::new(), 0);
        for line in text.split_inclusive('\n') {
            let end = start + line.len();
            match (keep(line.trim_end_matches('\n')), ranges.last_mut()) {
                (true, Some(last)) if last.end == start => last.end = end,
                (true, _) => ranges.push(start..end),
                (false, _) => {}
            }
            start = end;
        }
        // No span at all would keep the whole text.
        let nothing = ranges.is_empty().then_some(0..0);
        Pick::cut(index, ranges.into_iter().chain(nothing))
    }
}

impl Item {
    /// An item that occurred once, for a filter's unit tests.
    pub fn new(kind: &str, level: Level, text: &str) -> Item {
        Item {
            kind: kind.to_owned(),
            source: String::new(),
            time: 0,
            level,
            template: 0,
            count: 1,
            tests: Vec::new(),
            cause: None,
            overhead: 0,
            text: text.to_owned(),
            attrs: Vec::new(),
        }
    }
}
