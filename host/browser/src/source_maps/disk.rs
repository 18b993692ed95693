//! Finds maps and sources on disk: beside a local script, or under the folder that the user gave.

use super::map::{Home, Link, MAX_MAP_BYTES, Map, Position};
use super::source_path;
use crate::lock;
use glassbox_model::stack::is_library;
use glassbox_sources::Reach;
use percent_encoding::percent_decode_str;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use url::Url;
use walkdir::WalkDir;

/// How many entries of the folder are looked at.
const MAX_FOLDER_ENTRIES: usize = 200_000;
/// How many scripts are remembered, so that a log full of distinct URLs cannot fill the memory.
const MAX_REMEMBERED_SCRIPTS: usize = 10_000;
/// A map names any file it likes; only these are read as sources.
const SOURCE_EXTENSIONS: [&str; 13] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "coffee", "html"];

pub struct Disk {
    project: PathBuf,
    reach: Reach,
    folder: Option<PathBuf>,
    by_script: Mutex<HashMap<String, Option<Arc<Map>>>>,
    by_file: Mutex<HashMap<PathBuf, Option<Arc<Map>>>>,
    /// Listed at the first need, as the command itself may build the maps.
    folder_maps: Mutex<Vec<PathBuf>>,
}

impl Disk {
    pub fn new(project: PathBuf, folder: Option<PathBuf>, reach: Reach) -> Disk {
        let folder = folder.map(|folder| source_path::normalize(&project.join(folder)));
        Disk {
            project,
            reach,
            folder,
            by_script: Mutex::default(),
            by_file: Mutex::default(),
            folder_maps: Mutex::default(),
        }
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    /// `script` is a URL or a path, as a stack gives it.
    pub fn map_of(&self, script: &str) -> Option<Arc<Map>> {
        if let Some(known) = lock(&self.by_script).get(script) {
            return known.clone();
        }
        let map = match Url::parse(script) {
            Ok(url) if url.scheme() == "file" => url.to_file_path().ok().and_then(|path| self.map_of_local(&path)),
            Ok(url) => self.map_in_folder(url.path()),
            Err(_) => self.map_of_local(&self.project.join(script)),
        };
        let mut by_script = lock(&self.by_script);
        if by_script.len() < MAX_REMEMBERED_SCRIPTS {
            by_script.insert(script.to_owned(), map.clone());
        }
        map
    }

    fn map_of_local(&self, path: &Path) -> Option<Arc<Map>> {
        let in_project = path.strip_prefix(&self.project).unwrap_or(path).to_string_lossy();
        let name = path.to_str().filter(|_| !is_library(&in_project))?;
        let script = self.read(path);
        self.map_beside(path, script.as_deref()).or_else(|| {
            let map = self.map_in_folder(name)?;
            // A map that lies beside a different script of this name is that script's.
            let is_anothers = script.is_some() && self.script_beside(&map).is_some_and(|beside| Some(beside) != script);
            (!is_anothers).then_some(map)
        })
    }

    /// The map that a script links to, or else `SCRIPT.map`.
    fn map_beside(&self, path: &Path, script: Option<&str>) -> Option<Arc<Map>> {
        let linked = script.and_then(Link::in_script).and_then(|link| match link {
            Link::Inline(json) => Map::parse(&json, Home::File(path.to_owned())).map(Arc::new),
            Link::Reference(target) => {
                self.load(&Url::from_file_path(path).ok()?.join(&target).ok()?.to_file_path().ok()?)
            }
        });
        linked.or_else(|| self.load(&path.with_added_extension("map")))
    }

    /// The map of a source that was itself generated.
    pub fn map_of_source(&self, map: &Map, position: &Position) -> Option<Arc<Map>> {
        let source = map.source(position);
        let next = match (&map.home, map.content(position)) {
            _ if !source.ends_with("js") => None,
            (Home::File(_), content) => {
                let path = source_path::on_disk(source, &map.home)?;
                let from_disk = if content.is_none() { self.read(&path) } else { None };
                self.map_beside(&path, content.or(from_disk.as_deref()))
            }
            (Home::Served(url), content) => match Link::in_script(content?)? {
                Link::Inline(json) => Map::parse(&json, Home::Served(url.join(source).ok()?)).map(Arc::new),
                Link::Reference(_) => None,
            },
        };
        next.filter(|next| next.home != map.home)
    }

    /// The map whose path shares the longest ending with `SCRIPT.map`; none if two do equally.
    pub fn map_in_folder(&self, script_path: &str) -> Option<Arc<Map>> {
        let folder = self.folder.as_ref()?;
        let wanted = PathBuf::from(format!("{}.map", percent_decode_str(script_path).decode_utf8_lossy()));
        let mut maps = lock(&self.folder_maps);
        if maps.is_empty() {
            *maps = self.list_maps(folder);
        }
        let fit = |map: &Path| {
            let shared = map.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
            // Between equal endings, the map with nothing more to its path inside the folder.
            (shared, map.iter().count() <= folder.iter().count() + shared)
        };
        let best = maps.iter().map(|map| fit(map)).max().filter(|&(shared, _)| shared > 0)?;
        let mut fitting = maps.iter().filter(|map| fit(map) == best);
        let (map, rival) = (fitting.next()?, fitting.next());
        if rival.is_some() { None } else { self.load(map) }
    }

    fn load(&self, path: &Path) -> Option<Arc<Map>> {
        let mut by_file = lock(&self.by_file);
        if let Some(known) = by_file.get(path) {
            return known.clone();
        }
        let map = Map::parse(self.read(path)?.as_bytes(), Home::File(path.to_owned())).map(Arc::new);
        by_file.insert(path.to_owned(), map.clone());
        map
    }

    /// A source that its map does not hold. A served map reaches only into the project.
    pub fn read_source(&self, source: &str, home: &Home, short_path: &str) -> Option<String> {
        let in_project = Some(source_path::normalize(&self.project.join(short_path)));
        let candidates =
            [source_path::on_disk(source, home), in_project.filter(|path| path.starts_with(&self.project))];
        let is_source =
            |path: &PathBuf| path.extension().is_some_and(|e| SOURCE_EXTENSIONS.iter().any(|known| e == *known));
        candidates.into_iter().flatten().filter(is_source).find_map(|path| self.read(&path))
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.reach.locate(path).is_ok_and(|path| path.is_file())
    }

    /// The script that a map on disk was built with, if it is still there.
    pub fn script_beside(&self, map: &Map) -> Option<String> {
        let Home::File(path) = &map.home else { return None };
        self.read(&path.with_extension(""))
    }

    fn list_maps(&self, folder: &Path) -> Vec<PathBuf> {
        let Ok(top) = self.reach.locate(folder) else { return Vec::new() };
        WalkDir::new(&*top)
            .into_iter()
            .filter_entry(|entry| {
                entry.depth() == 0 || !["node_modules", ".git"].iter().any(|name| entry.file_name() == *name)
            })
            .take(MAX_FOLDER_ENTRIES)
            .filter_map(|entry| Some(folder.join(entry.ok()?.path().strip_prefix(&*top).ok()?)))
            .filter(|path| path.extension().is_some_and(|extension| extension == "map"))
            .collect()
    }

    /// Only regular files: a stack can name a pipe or a device.
    fn read(&self, path: &Path) -> Option<String> {
        let path = &*self.reach.locate(path).ok()?;
        fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MAX_MAP_BYTES as u64)?;
        Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
    }
}
