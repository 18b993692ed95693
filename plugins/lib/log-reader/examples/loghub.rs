//! Scores levels and templates on Loghub's labelled samples, and names the templates that are off.
//!
//! `cargo run -p log-reader --example loghub -- DIR`, where DIR holds `<System>_2k.log` and
//! `<System>.labels.csv` (`LineId,Level,EventId`).

use glassbox_sdk::level::WARN;
use glassbox_sdk::logs::Batch;
use log_reader::{Format, Reader};
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::fs;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: loghub DIR")?;
    let (mut right, mut flagged, mut wanted, mut accuracies) = (0, 0, 0, Vec::new());
    for entry in fs::read_dir(folder)? {
        let path = entry?.path().display().to_string();
        let Some(system) = path.strip_suffix("_2k.log") else { continue };
        let log = fs::read_to_string(&path)?.replace("\r\n", "\n");
        let labels = fs::read_to_string(format!("{system}.labels.csv"))?;
        let found = parse(&log);

        let (mut ours, mut theirs) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (index, row) in labels.lines().skip(1).enumerate() {
            let [_, level, event] = row.split(',').collect::<Vec<_>>()[..] else { return Err(row.into()) };
            let is_wanted = ["warn", "warning", "error", "fatal", "severe", "w", "e"].contains(&&*level.to_lowercase());
            let is_flagged = found[index].is_some_and(|(level, _)| level >= WARN);
            wanted += u32::from(is_wanted);
            flagged += u32::from(is_flagged);
            right += u32::from(is_wanted && is_flagged);
            ours.entry(found[index].map(|(_, template)| template)).or_default().push(index);
            theirs.entry(event).or_default().push(index);
        }
        let lines: Vec<_> = log.lines().collect();
        let mut missed = 0;
        for members in theirs.values() {
            let group = &ours[&found[members[0]].map(|(_, template)| template)];
            if group != members {
                missed += members.len();
                let stray =
                    group.iter().chain(members).find(|index| !group.contains(index) || !members.contains(index));
                println!("{} lines:\n  {}\n  {}", members.len(), lines[members[0]], lines[*stray.unwrap_or(&0)]);
            }
        }
        accuracies.push(1.0 - missed as f64 / lines.len() as f64);
        println!("== {system}: {:.3}", accuracies[accuracies.len() - 1]);
    }
    println!("== levels: F1 {:.4}", f64::from(2 * right) / f64::from(wanted + flagged));
    println!("== groups: {:.4}", accuracies.iter().sum::<f64>() / accuracies.len() as f64);
    Ok(())
}

/// For each line, the level and merged template of the record that starts on it.
fn parse(log: &str) -> Vec<Option<(u8, u64)>> {
    let mut reader = Reader::open(Format::Text, &log.as_bytes()[..log.len().min(256 * 1024)]);
    let mut batch = Batch::default();
    reader.feed(log.as_bytes(), &mut batch);
    reader.finish(&mut batch);
    let mut records: HashMap<_, _> = batch.records.iter().map(|it| (it.offset, (it.level, it.template))).collect();
    while let Some((kept, merged)) = batch.merges.pop() {
        let rename = |template: &mut u64| *template = if *template == merged { kept } else { *template };
        records.values_mut().for_each(|(_, template)| rename(template));
        batch.merges.iter_mut().for_each(|(left, right)| [left, right].into_iter().for_each(rename));
    }
    log.lines().map(|line| records.get(&((line.as_ptr().addr() - log.as_ptr().addr()) as u64)).copied()).collect()
}
