//! Works out what a diagnosis and the run's page need of the checkout, and the ties, so that neither is needed again.

mod source_lines;

pub use source_lines::read_source;

use crate::confinement::reach_of;
use crate::{correlate, learn_env_files};
use glassbox_browser::SourceMaps;
use glassbox_logs::PluginParsers;
use glassbox_model::{Attrs, Level, Masker, Secrets, cut_middle, stack};
use glassbox_plugins::Plugins;
use glassbox_sealed::log::{Parsers, Record};
use glassbox_sealed::{Original, RecordedLine, SealedRun, note_frame, resolve_text};
use glassbox_sources::Reach;
use rustc_hash::{FxHashSet, FxHasher};
use source_lines::Checkout;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io;

/// Of one log. The frames of further records are resolved only where these have them too.
const MOST_SAMPLES: usize = 2_000;
/// Of all a run's logs.
const MOST_SAMPLE_BYTES: usize = 32 << 20;
const LONGEST_SAMPLE: usize = 64 << 10;

/// The records of a log whose frames are to be resolved: the first for each set of places in the code.
#[derive(Default)]
pub struct StackSamples {
    texts: Vec<String>,
    /// With those of the earlier logs.
    bytes: usize,
    seen: FxHashSet<u64>,
}

impl StackSamples {
    pub fn after(earlier: &[StackSamples]) -> StackSamples {
        StackSamples { bytes: earlier.last().map_or(0, |last| last.bytes), ..StackSamples::default() }
    }

    pub fn note(&mut self, sealed: &SealedRun, record: &Record<'_>) {
        let is_warning_with_stack = || record.level >= Level::WARN && record.text.contains('\n');
        if !(sealed.resolves_frames_at(record.level) || is_warning_with_stack())
            || self.texts.len() >= MOST_SAMPLES
            || self.bytes >= MOST_SAMPLE_BYTES
        {
            return;
        }
        let (text, mut places) = (unescaped(record.text), None);
        for place in stack::places(&text) {
            // What stands before a path in the same line may be taken for a part of it, and differs between records.
            let name = place.file.rsplit(['/', ' ', '"', '=']).next();
            (name, place.line, place.column).hash(places.get_or_insert_with(FxHasher::default));
        }
        if places.is_some_and(|places| self.seen.insert(places.finish())) {
            self.texts.push(cut_middle(record.text, LONGEST_SAMPLE).into_owned());
            self.bytes += record.text.len().min(LONGEST_SAMPLE);
        }
    }
}

/// Enough to see the places in a coloured line, and in a Python traceback within JSON.
fn unescaped(text: &str) -> Cow<'_, str> {
    match memchr::memchr2(0x1b, b'\\', text.as_bytes()) {
        Some(_) => console::strip_ansi_codes(text).replace("\\\"", "\"").into(),
        None => text.into(),
    }
}

/// The source maps on the disk.
pub fn source_maps(sealed: &SealedRun, reach: &Reach) -> SourceMaps {
    SourceMaps::within(sealed.run.cwd.clone().into(), sealed.details.source_maps.clone(), reach.clone())
}

/// Fills in the run's seal, all but its baseline. `samples` are by log.
pub fn seal(
    sealed: &mut SealedRun,
    samples: &[StackSamples],
    parsers: &PluginParsers,
    reach: &Reach,
) -> io::Result<()> {
    let mut warnings = Vec::new();
    sealed.seal.ties = correlate::tie_records(sealed, &mut warnings)?;
    sealed.details.warnings.extend(warnings);
    let (maps, mut checkout) = (source_maps(sealed, reach), Checkout::new(sealed, &parsers.masker, reach));
    checkout.add_tests_and_events();
    let mut originals = BTreeMap::new();
    let mut resolve = |text: &str| {
        resolve_text(text, |mention| {
            if !originals.contains_key(mention.text) {
                originals.insert(mention.text.to_owned(), masked(maps.look_up(mention)?, &parsers.masker));
            }
            originals.get(mention.text).cloned()
        })
    };
    for (log, StackSamples { texts, .. }) in
        sealed.details.logs.iter().zip(samples).filter(|(_, of)| !of.texts.is_empty())
    {
        let raw = Vec::from_iter(texts.iter().map(String::as_str));
        for (raw, worded) in raw.iter().zip(parsers.display(&sealed.open(log)?, &raw)) {
            // Queries show a record as it was logged, and a diagnosis as its parser words it.
            resolve(&console::strip_ansi_codes(raw));
            let (resolved, mut frame) = (resolve(&worded), Attrs::default());
            note_frame(&mut frame, resolved.frames.iter());
            checkout.add_frames(&resolved.text, RecordedLine::in_attrs(&frame));
        }
    }
    (sealed.seal.source_lines, sealed.seal.originals) = (checkout.into_lines(), originals);
    Ok(())
}

fn masked(mut original: Original, masker: &Masker) -> Original {
    let texts = [&mut original.text, &mut original.frame.file].into_iter();
    texts.chain(&mut original.frame.code).chain(&mut original.frame.name).for_each(|text| masker.mask_in_place(text));
    original
}

/// Migrates a run that version 0.1.0 stored without a seal, from its logs and from its checkout if that is still there.
pub fn seal_stored_run(sealed: &mut SealedRun, plugins: Plugins, mut secrets: Secrets) -> io::Result<()> {
    let (reach, mut samples) = (reach_of(sealed.details.fence.as_ref()), Vec::new());
    learn_env_files(&mut secrets, sealed.run.cwd.as_ref(), &sealed.run.command, &reach);
    for log in &sealed.details.logs {
        let mut of_log = StackSamples::after(&samples);
        if log.info.worst_level >= Level::WARN || sealed.resolves_frames_at(log.info.worst_level) {
            sealed.scan(log, |record| of_log.note(sealed, record))?;
        }
        samples.push(of_log);
    }
    seal(sealed, &samples, &PluginParsers { plugins, masker: secrets.masker() }, &reach)
}
