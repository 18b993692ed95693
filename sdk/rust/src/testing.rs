//! For a plugin's native unit tests: each function drives it as the host would.

use crate::filter::{Filter, Item, Request};
use crate::logs::{Batch, LogParser, LogRecord};

/// Each record of a log, with what a summary shows of it. Panics if the records depend on where the chunks end.
#[track_caller]
pub fn records<P: LogParser>(log: &str) -> Vec<(LogRecord, String)> {
    let parse = |chunk_bytes: usize| {
        let mut parser = P::open(&Vec::new(), log.as_bytes()).expect("the parser refused the log");
        let mut batch = Batch::default();
        log.as_bytes().chunks(chunk_bytes).for_each(|chunk| parser.feed(chunk, &mut batch));
        parser.finish(&mut batch);
        let shown = |record: &LogRecord| parser.display(&log[record.offset as usize..][..record.length as usize]);
        batch.records.iter().map(|record| (*record, shown(record))).collect::<Vec<_>>()
    };
    let whole = parse(usize::MAX);
    assert_eq!(whole, parse(1), "the size of the chunks changed the records");
    whole
}

/// The texts that a filter keeps, in its order, with `…` between the spans of one.
#[track_caller]
pub fn kept<F: Filter>(token_budget: u32, items: &[Item]) -> Vec<String> {
    let picks = F::select(Request { token_budget, attrs: Vec::new() }, items.to_vec()).expect("the filter failed");
    let mut texts = Vec::new();
    for pick in picks {
        let text = &items[pick.index as usize].text;
        let spans: Vec<_> = pick.spans.iter().map(|span| &text[span.start as usize..span.end as usize]).collect();
        texts.push(if spans.is_empty() { text.clone() } else { spans.join("…") });
    }
    texts
}
