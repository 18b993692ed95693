//! The lines around a frame, read from the project as it is now.
//!
//! Invariant (a log chooses the path, so it is confined): only source code inside the run's own folder is read,
//! also through links, never a file that holds secrets, and what is read is masked.

use super::RunView;
use super::stacks::Recorded;
use crate::text;
use glassbox_model::{MILLISECOND, Masker, saved_text};
use glassbox_plugins::is_secret;
use glassbox_sources::Reach;
use schemars::JsonSchema;
use serde::Serialize;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const LINES_AROUND: usize = 4;
const LONGEST_LINE: usize = 300;
const LARGEST_FILE: u64 = 1 << 20;
const MOST_FILES: usize = 100;
const SOURCE_EXTENSIONS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro html py pyi rb erb go rs java kt kts scala \
    groovy clj cs fs c h cc cpp hpp m mm swift dart php ex exs erl lua pl r zig hs ml sh feature";

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceLines {
    first_line: u32,
    lines: Vec<String>,
    /// The file was written after the run, so the frame may point at another line.
    has_changed: bool,
}

pub struct Sources<'a> {
    /// The run's folder first. A source map's paths may start at the folder above its own.
    roots: Vec<PathBuf>,
    ended: SystemTime,
    masker: &'a Masker,
    reach: &'a Reach,
    files: RefCell<HashMap<PathBuf, Option<Rc<File>>>>,
}

struct File {
    text: String,
    has_changed: bool,
}

impl RunView {
    pub(super) fn sources(&self) -> Sources<'_> {
        let run = &self.evidence.run;
        let beside_maps = self.evidence.details.source_maps.as_deref().and_then(Path::parent).map(Path::to_owned);
        Sources {
            roots: [PathBuf::from(&run.cwd)].into_iter().chain(beside_maps).collect(),
            ended: UNIX_EPOCH + Duration::from_millis(run.started / MILLISECOND + run.duration_ms),
            masker: &self.masker,
            reach: &self.evidence.reach,
            files: RefCell::default(),
        }
    }
}

impl Sources<'_> {
    pub fn shorten(&self, file: &str) -> String {
        let path = Path::new(file.strip_prefix("file://").unwrap_or(file));
        let path = path.strip_prefix(&self.roots[0]).or(path.strip_prefix(".")).unwrap_or(path);
        path.to_string_lossy().into_owned()
    }

    /// A file that does not hold the `recorded` line is not the one that ran; then only that line is known.
    pub fn around(&self, file: &str, line: u32, recorded: Option<Recorded<'_>>) -> Option<SourceLines> {
        let holds_recorded = |file: &Rc<File>| {
            recorded.is_none_or(|Recorded { line, code, .. }| {
                let now = line.checked_sub(1).and_then(|index| file.text.lines().nth(index as usize));
                now.is_some_and(|now| now.contains(code.trim_matches(['…', ' '])))
            })
        };
        let Some(file) = self.roots.iter().filter_map(|root| self.file(root.join(file))).find(holds_recorded) else {
            let code = recorded.filter(|recorded| recorded.line == line)?.code;
            return Some(SourceLines { first_line: line, lines: vec![code.to_owned()], has_changed: false });
        };
        let index = (line as usize).checked_sub(1)?;
        let first = index.saturating_sub(LINES_AROUND);
        let lines = file.text.lines().take(index + LINES_AROUND + 1).skip(first);
        let lines: Vec<String> = lines.map(|line| text::cut(line.trim_end(), LONGEST_LINE).into_owned()).collect();
        let has_changed = file.has_changed && recorded.is_none_or(|recorded| recorded.line != line);
        (first + lines.len() > index).then_some(SourceLines { first_line: first as u32 + 1, lines, has_changed })
    }

    fn file(&self, path: PathBuf) -> Option<Rc<File>> {
        let mut files = self.files.borrow_mut();
        if files.len() >= MOST_FILES {
            return files.get(&path)?.clone();
        }
        files.entry(path).or_insert_with_key(|path| self.read(path).map(Rc::new)).clone()
    }

    fn read(&self, path: &Path) -> Option<File> {
        let real = path.canonicalize().ok()?;
        let inside = real.strip_prefix(&self.roots[0]).ok()?;
        let extension = inside.extension()?.to_str()?.to_ascii_lowercase();
        let is_source = SOURCE_EXTENSIONS.split(' ').any(|known| known == extension);
        let located = self.reach.locate_without_links(&real).ok().filter(|_| is_source && !is_secret(inside))?;
        let metadata = located.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
        let bytes = std::fs::read(&*located).ok()?;
        Some(File {
            text: self.masker.mask(&saved_text(&bytes)).into_owned(),
            has_changed: metadata.modified().is_ok_and(|modified| modified > self.ended),
        })
    }
}
