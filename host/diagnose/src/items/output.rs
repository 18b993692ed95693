//! A program's output as items, one for each record that the trimming filters keep.
//!
//! They choose from an outline, which stays small however long the output is: beyond [`MOST_OUTLINE_ITEMS`] records, each
//! of its items stands for a block of adjacent ones.

use super::LONGEST_TEXT;
use crate::chain::Chain;
use glassbox_model::{Attrs, EvidenceId, Item, cut, cut_middle, key, kind};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::Record;
use std::io;

/// Of one output. Where a run has many, each gets less, down to a tenth.
const MOST_RECORDS: u64 = 20_000;
const MOST_BYTES: usize = 16 << 20;
const MOST_OUTLINE_ITEMS: u64 = 50_000;
const LONGEST_OUTLINE_TEXT: usize = 200;
const LONGEST_STEP: usize = 200;

/// What holding a block would cost.
#[derive(Default)]
struct Size {
    records: u64,
    bytes: usize,
}

pub fn collect(sealed: &SealedRun, number: usize, chain: &mut Chain<'_>) -> io::Result<Vec<Item>> {
    let log = &sealed.details.logs[number];
    let block_length = log.info.records.div_ceil(MOST_OUTLINE_ITEMS).max(1);
    let most_records = MOST_RECORDS / (sealed.details.logs.len() as u64).div_ceil(4).min(10);
    let (outline, sizes) = outline(sealed, number, block_length)?;

    // What is left of the room when a block does not fit goes to its last records.
    let (mut records_held, mut room) = (vec![0; sizes.len()], Size { records: most_records, bytes: MOST_BYTES });
    for block in chain.trim(outline, most_records) {
        let Size { records, bytes } = sizes[block];
        let bytes_each = bytes.div_ceil(records as usize).max(1);
        let held = records.min(room.records).min((room.bytes / bytes_each) as u64);
        (room.records, room.bytes) = (room.records - held, room.bytes - held as usize * bytes_each);
        records_held[block] = held;
    }

    let (mut items, mut step, mut position) = (Vec::new(), None, 0);
    sealed.scan(log, |record| {
        step = step_started_by(record).map(|name| cut(name, LONGEST_STEP).into_owned()).or(step.take());
        let (block, place) = ((position / block_length) as usize, position % block_length);
        position += 1;
        if place + records_held[block] >= sizes[block].records {
            let mut item = new_item(number, &log.info.name, record, cut_middle(record.text, LONGEST_TEXT).into_owned());
            item.attrs
                .0
                .extend(record.attrs.iter().flat_map(|own| &own.0).filter(|(name, _)| name != key::STEP).cloned());
            step.iter().for_each(|step| item.attrs.push(key::STEP, step));
            items.push(item);
        }
    })?;
    Ok(items)
}

/// An item for each block, made from the first of its gravest records.
fn outline(sealed: &SealedRun, number: usize, block_length: u64) -> io::Result<(Vec<Item>, Vec<Size>)> {
    let log = &sealed.details.logs[number];
    let mut blocks = Vec::<(Item, Size, bool)>::new();
    sealed.scan(log, |record| {
        let item = || new_item(number, &log.info.name, record, cut(record.text, LONGEST_OUTLINE_TEXT).into_owned());
        if blocks.last().is_none_or(|(_, size, _)| size.records == block_length) {
            blocks.push((item(), Size::default(), false));
        }
        let (gravest, size, starts_step) = blocks.last_mut().expect("one was just added");
        if record.level > gravest.level {
            *gravest = item();
        }
        (size.records, size.bytes) = (size.records + 1, size.bytes + record.text.len().min(LONGEST_TEXT));
        *starts_step |= step_started_by(record).is_some();
    })?;
    let finished = blocks.into_iter().map(|(mut item, size, starts_step)| {
        item.count = size.records;
        if starts_step {
            item.attrs.flag(key::STARTS_STEP);
        }
        (item, size)
    });
    Ok(finished.unzip())
}

fn step_started_by<'a>(record: &Record<'a>) -> Option<&'a str> {
    record.attrs?.get(key::STEP)
}

fn new_item(log: usize, source: &str, record: &Record<'_>, text: String) -> Item {
    Item {
        id: EvidenceId::Record { log, line: record.line },
        kind: kind::OUTPUT.to_owned(),
        source: source.to_owned(),
        time: record.time,
        level: record.level,
        template: record.template,
        count: 1,
        text,
        attrs: Attrs::default().with(key::LINE, record.line),
        ..Item::default()
    }
}
