//! Copies the lines around the user's frames out of the checkout.
//!
//! Invariant (a log chooses the path, so it is confined): only source code inside the run's own folder is read,
//! also through links, never a file that holds secrets, and what is read is masked.

use glassbox_model::{Event, MILLISECOND, Masker, cut, key, kind, saved_text, stack};
use glassbox_plugins::is_secret;
use glassbox_sealed::{LINES_AROUND, RecordedLine, SealedRun, SourceLines, relative_path};
use glassbox_sources::Reach;
use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

const LONGEST_LINE: usize = 300;
const LARGEST_FILE: u64 = 1 << 20;
const MOST_FILES_READ: usize = 200;
const MOST_PATHS_TRIED: usize = 5_000;
/// Of one text, and of the whole run.
const MOST_FRAMES: usize = 30;
const MOST_LINES: usize = 20_000;
const SOURCE_EXTENSIONS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro html py pyi rb erb go rs java kt kts scala \
    groovy clj cs fs c h cc cpp hpp m mm swift dart php ex exs erl lua pl r zig hs ml sh feature";

pub struct Checkout<'a> {
    sealed: &'a SealedRun,
    masker: &'a Masker,
    reach: &'a Reach,
    /// The run's folder first. A source map's paths may start at the folder above its own.
    roots: Vec<PathBuf>,
    files: HashMap<PathBuf, Option<File>>,
    files_read: usize,
    kept: SourceLines,
    lines_kept: usize,
}

struct File {
    lines: Vec<String>,
    has_changed: bool,
}

impl<'a> Checkout<'a> {
    pub fn new(sealed: &'a SealedRun, masker: &'a Masker, reach: &'a Reach) -> Checkout<'a> {
        let beside_maps = sealed.details.source_maps.as_deref().and_then(Path::parent).map(Path::to_owned);
        let roots = [PathBuf::from(&sealed.run.cwd)].into_iter().chain(beside_maps).collect();
        let (files, kept) = (HashMap::new(), SourceLines::default());
        Checkout { sealed, masker, reach, roots, files, files_read: 0, kept, lines_kept: 0 }
    }

    /// What belongs to a failure comes first, as there may not be room for all.
    pub fn add_tests_and_events(&mut self) {
        let SealedRun { tests, events, .. } = self.sealed;
        for test in tests.iter().filter(|test| test.outcome.had_failure()) {
            let recorded = RecordedLine::of_test(test);
            test.location.iter().for_each(|place| self.add(&place.file, place.line, recorded));
            self.add_frames(&format!("{}\n{}", test.message, test.stack), recorded);
        }
        let has_frames =
            |event: &&Event| ![kind::NETWORK, kind::SQL, kind::DOM, kind::ACCESSIBILITY_TREE].contains(&&*event.kind);
        let mut events = Vec::from_iter(events.iter().filter(has_frames));
        events.sort_by_key(|event| event.test.is_some_and(|test| !tests[test as usize].outcome.had_failure()));
        for Event { text, attrs, .. } in events {
            let stack = attrs.get(key::STACK).unwrap_or_default();
            self.add_frames(&format!("{text}\n{stack}"), RecordedLine::in_attrs(attrs));
            if let Some((file, line)) = attrs.get(key::LOCATION).and_then(|place| place.rsplit_once(':')) {
                self.add(file, line.parse().unwrap_or_default(), None);
            }
        }
    }

    pub fn add_frames(&mut self, text: &str, recorded: Option<RecordedLine<'_>>) {
        let (text, cwd) = (console::strip_ansi_codes(text), &self.sealed.run.cwd);
        for frame in
            stack::frames(&text).filter(|frame| !stack::is_library(&relative_path(frame.file, cwd))).take(MOST_FRAMES)
        {
            self.add(frame.file, frame.line, recorded);
        }
    }

    pub fn into_lines(self) -> SourceLines {
        self.kept
    }

    fn add(&mut self, file: &str, line: u32, recorded: Option<RecordedLine<'_>>) {
        let cwd = &self.sealed.run.cwd;
        let name = relative_path(file, cwd);
        let recorded = recorded.filter(|recorded| relative_path(recorded.file, cwd) == name);
        if self.lines_kept >= MOST_LINES || stack::is_library(&name) {
            return;
        }
        for path in Vec::from_iter(self.roots.iter().map(|root| root.join(&name))) {
            self.load(&path);
            let Some(Some(file)) = self.files.get(&path) else { continue };
            let text_at = |line: u32| file.lines.get(line.checked_sub(1)? as usize).map(String::as_str);
            if text_at(line).is_none() || recorded.is_some_and(|recorded| !recorded.is_in(text_at(recorded.line))) {
                continue;
            }
            let kept = self.kept.0.entry(name).or_default();
            let before = kept.lines.len();
            let wanted = (line.saturating_sub(LINES_AROUND)..=line + LINES_AROUND).chain(recorded.map(|at| at.line));
            kept.lines.extend(wanted.filter_map(|line| Some((line, text_at(line)?.to_owned()))));
            kept.has_changed = file.has_changed;
            return self.lines_kept += kept.lines.len() - before;
        }
    }

    fn load(&mut self, path: &Path) {
        if !self.files.contains_key(path) && self.files_read < MOST_FILES_READ && self.files.len() < MOST_PATHS_TRIED {
            let file = self.read(path);
            self.files_read += usize::from(file.is_some());
            self.files.insert(path.to_owned(), file);
        }
    }

    fn read(&self, path: &Path) -> Option<File> {
        let (run, (text, metadata)) = (&self.sealed.run, read_source(path, &self.roots[0], self.reach)?);
        let ended = UNIX_EPOCH + Duration::from_millis(run.started / MILLISECOND + run.duration_ms + 1);
        Some(File {
            lines: self
                .masker
                .mask(&text)
                .lines()
                .map(|line| cut(line.trim_end(), LONGEST_LINE).into_owned())
                .collect(),
            has_changed: metadata.modified().is_ok_and(|modified| modified > ended),
        })
    }
}

/// Not masked yet. None unless it is source code inside `root`.
pub fn read_source(path: &Path, root: &Path, reach: &Reach) -> Option<(String, Metadata)> {
    let real = path.canonicalize().ok()?;
    let inside = real.strip_prefix(root).ok()?;
    let extension = inside.extension()?.to_str()?.to_ascii_lowercase();
    let is_source = SOURCE_EXTENSIONS.split(' ').any(|known| known == extension);
    let located = reach.locate_without_links(&real).ok().filter(|_| is_source && !is_secret(inside))?;
    let metadata = located.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
    Some((saved_text(&std::fs::read(&*located).ok()?), metadata))
}
