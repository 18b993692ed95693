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
