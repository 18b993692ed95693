//! Rewrites the frames in a text to the sources that they were built from.
//!
//! Invariant (no network): served scripts and maps are handed in by the recorder, while their server is alive.
//! Invariant (no guess): a position that its map does not cover stays as it was.

mod disk;
mod function_name;
mod map;
mod source_path;

use crate::lock;
use disk::Disk;
use glassbox_model::stack::is_library;
use glassbox_sealed::{Frame, Mention, Original, Resolved};
use glassbox_sources::Reach;
use map::{Home, Map, Position};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use url::Url;

pub(crate) use map::{Link, MAX_MAP_BYTES};

/// All the scripts and maps that a run's browsers may hand in.
const MAX_SERVED_BYTES: usize = 128 << 20;
/// Compiler, bundler, minifier, and one to spare.
const MAX_CHAINED_MAPS: usize = 4;
/// Of a longer source line, the part around the column is shown.
const MAX_CODE_CHARS: usize = 200;

/// What the recorder has learnt of a script that a page ran.
enum Served {
    Mapped(Arc<Map>),
    Plain(Arc<str>),
}

#[derive(Default)]
struct ServedScripts {
    by_url: HashMap<String, Served>,
    bytes: usize,
}

/// The source maps of one run: those that were served, those under a folder, and those beside local files.
pub struct SourceMaps {
    disk: Disk,
    served: Mutex<ServedScripts>,
}

impl SourceMaps {
    pub fn new(project: PathBuf, folder: Option<PathBuf>) -> SourceMaps {
        SourceMaps::within(project, folder, Reach::default())
    }

    /// Reads no file beyond `reach`, whatever a frame or a map names.
    pub fn within(project: PathBuf, folder: Option<PathBuf>, reach: Reach) -> SourceMaps {
        SourceMaps { disk: Disk::new(project, folder, reach), served: Mutex::default() }
    }

    /// Rewrites every `url-or-path:line[:column]` in `text` that has a map.
    pub fn resolve_text(&self, text: &str) -> Resolved {
        glassbox_sealed::resolve_text(text, |mention| self.look_up(mention))
    }

    /// A page's script that needs no map is its own original.
    pub fn look_up(&self, mention: &Mention) -> Option<Original> {
        match self.original(mention) {
            Some((frame, function)) => Some(mention.mapped_to(frame, function.as_deref())),
            None => Some(Original { text: mention.text.to_owned(), frame: self.unmapped(mention)? }),
        }
    }

    /// The URLs of the scripts that the frames of `text` lie in.
    pub(crate) fn script_urls(text: &str) -> impl Iterator<Item = &str> {
        Mention::all(text).map(|mention| mention.script).filter(|script| script.contains("://"))
    }

    /// Whether a download can be spared. Only a map that lies beside the very same script beats the script's link.
    pub(crate) fn folder_has_map(&self, url: &Url, script: Option<&str>, is_linked: bool) -> bool {
        let is_its_own = |map: &Map| script.is_some() && self.disk.script_beside(map).as_deref() == script;
        self.disk.map_in_folder(url.path()).is_some_and(|map| !is_linked || is_its_own(&map))
    }

    /// Takes the map of a served script. Returns whether it is a map, and there was room for it.
    pub(crate) fn add_map(&self, script: &str, url: &Url, json: &[u8]) -> bool {
        let Some(map) = Map::parse(json, Home::Served(url.clone())) else { return false };
        self.add(script, json.len(), Served::Mapped(Arc::new(map)))
    }

    /// Takes the text of a served script or document that has no map.
    pub(crate) fn add_plain(&self, script: &str, text: Arc<str>) {
        self.add(script, text.len(), Served::Plain(text));
    }

    fn add(&self, script: &str, bytes: usize, entry: Served) -> bool {
        let mut served = lock(&self.served);
        let fits = served.bytes + bytes <= MAX_SERVED_BYTES;
        if fits {
            served.bytes += bytes;
            served.by_url.insert(script.to_owned(), entry);
        }
        fits
    }

    pub(crate) fn mappings_of(&self, script: &str) -> Option<sourcemap::SourceMap> {
        self.map_of(script).map(|map| map.mappings.clone())
    }

    fn map_of(&self, script: &str) -> Option<Arc<Map>> {
        if let Some(Served::Mapped(map)) = lock(&self.served).by_url.get(script) {
            return Some(map.clone());
        }
        self.disk.map_of(script)
    }

    /// Follows maps of maps to the first source. Also gives the name of the function there.
    fn original(&self, mention: &Mention) -> Option<(Frame, Option<String>)> {
        let mut map = self.map_of(mention.script)?;
        let mut position = map.look_up(mention.line.checked_sub(1)?, mention.column.map(|c| c.saturating_sub(1)))?;
        for _ in 1..MAX_CHAINED_MAPS {
            let Some(next) = self.disk.map_of_source(&map, &position) else { break };
            let Some(earlier) = next.look_up(position.line, Some(position.column)) else { break };
            (map, position) = (next, earlier);
        }
        Some(self.describe(&map, position, mention))
    }

    fn describe(&self, map: &Map, position: Position, mention: &Mention) -> (Frame, Option<String>) {
        let source = map.source(&position);
        let file = source_path::shorten(source, &map.home, &self.disk);
        let from_disk = map.content(&position).is_none().then(|| self.disk.read_source(source, &map.home, &file));
        let content = map.content(&position).or(from_disk.as_ref().and_then(Option::as_deref));
        let function = content
            .filter(|_| mention.function.is_some_and(function_name::is_minified))
            .and_then(|content| function_name::enclosing(content, position.line as usize));
        let frame = Frame {
            line: position.line.saturating_add(1),
            column: position.column.saturating_add(1),
            code: content.and_then(|content| code_at(content, position.line, position.column)),
            is_library: map.is_ignored(&position) || is_library(source),
            name: position.name,
            file,
        };
        (frame, function)
    }

    fn unmapped(&self, mention: &Mention) -> Option<Frame> {
        let text = match lock(&self.served).by_url.get(mention.script)? {
            Served::Plain(text) => text.clone(),
            Served::Mapped(_) => return None,
        };
        let url = Url::parse(mention.script).ok()?;
        let column = mention.column.unwrap_or(1);
        Some(Frame {
            file: source_path::of_script(&url, self.disk.project()),
            line: mention.line,
            column,
            code: code_at(&text, mention.line.checked_sub(1)?, column.saturating_sub(1)),
            name: None,
            is_library: is_library(url.path()),
        })
    }
}

/// Line and column count from 0.
fn code_at(content: &str, line: u32, column: u32) -> Option<String> {
    let line = content.lines().nth(line as usize)?.trim_start_matches('\u{feff}');
    if line.trim().chars().nth(MAX_CODE_CHARS).is_none() {
        return Some(line.trim().to_owned()).filter(|code| !code.is_empty());
    }
    let start = (column as usize).saturating_sub(MAX_CODE_CHARS / 2);
    let mut rest = line.chars().skip(start);
    let window: String = rest.by_ref().take(MAX_CODE_CHARS).collect();
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    Some(format!("{}{}{}", mark(start > 0), window.trim(), mark(rest.next().is_some())))
}
