//! Each log of `endings.txt`, read by the parser that the host would choose, ends as its heading says.

use glassbox_sdk::logs::{Batch, LogParser};
use glassbox_sdk::{Attrs, AttrsExt};

fn read<P: LogParser>(source: &Attrs, log: &[u8], chunk_bytes: usize) -> (u8, String) {
    let (mut parser, mut batch) = (P::open(source, log).unwrap(), Batch::default());
    log.chunks(chunk_bytes).for_each(|chunk| parser.feed(chunk, &mut batch));
    parser.finish(&mut batch);
    let (_, attrs) = batch.attrs.pop().unwrap();
    let words = [attrs.value("outcome"), attrs.value("doubt")];
    (P::sniff(source, log), words.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

fn ending(log: &str, chunk_bytes: usize) -> String {
    let source = vec![("stream".to_owned(), "file".to_owned()), ("finished".to_owned(), String::new())];
    let parsers =
        [read::<console::Console>, read::<json_log::JsonLog>, read::<logfmt::Logfmt>, read::<text_log::TextLog>];
    parsers.map(|read| read(&source, log.as_bytes(), chunk_bytes)).into_iter().max().unwrap().1
}

#[test]
fn each_log_ends_as_its_heading_says() {
    let mut wrong = Vec::new();
    for case in include_str!("endings.txt").split("@@ ").skip(1) {
        let (heading, log) = case.split_once('\n').unwrap();
        let found = ending(log, usize::MAX);
        assert_eq!(found, ending(log, 7), "the chunk size changed the ending of {heading}");
        if heading.split_once(": ").unwrap().0 != found {
            wrong.push(format!("{heading}, but got {found}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
