//! Turns the names that bundlers give to sources into the paths that a developer knows.

use super::disk::Disk;
use super::map::Home;
use percent_encoding::percent_decode_str;
use std::path::{Component, Path, PathBuf};
use url::Url;

/// Stands for a source whose name the map leaves out.
const UNNAMED: &str = "<unnamed>";

pub fn shorten(source: &str, home: &Home, disk: &Disk) -> String {
    let project = disk.project();
    if source.is_empty() {
        return UNNAMED.to_owned();
    }
    if let Some(at) = source.rfind("node_modules/") {
        return source[at..].to_owned();
    }
    // A copy under a hidden build folder is not the file to edit.
    if let Some(path) = on_disk(source, home).filter(|path| disk.is_file(path))
        && let Some(relative) = path.strip_prefix(project).ok().and_then(Path::to_str)
        && !relative.starts_with('.')
    {
        return relative.to_owned();
    }
    let path = without_scheme(source);
    let path = Path::new(path.split('?').next().unwrap_or_default());
    match home {
        _ if path.is_absolute() => path.strip_prefix(project).unwrap_or(path).display().to_string(),
        // A development server maps each module to a bare file name.
        Home::Served(url) if Path::new(url.path()).file_name() == Some(path.as_os_str()) => of_script(url, project),
        _ => normalize(path).display().to_string(),
    }
}

/// The path of a script that is its own source. A page's address keeps its leading slash, as it is no file.
pub fn of_script(url: &Url, project: &Path) -> String {
    let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
    let path = Path::new(decoded.as_ref());
    let base = if url.scheme() == "file" { project } else { Path::new("/") };
    path.strip_prefix(base).ok().filter(|_| path.extension().is_some()).unwrap_or(path).display().to_string()
}

/// Where the source of a map on disk would lie.
pub fn on_disk(source: &str, home: &Home) -> Option<PathBuf> {
    let Home::File(map) = home else { return None };
    if source.contains("://") {
        return Url::parse(source).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
    }
    Some(normalize(&map.parent()?.join(source)))
}

/// Without `.` and `..`; those that would lead out of a relative path are dropped.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// `webpack://app/./src/a.ts` as `./src/a.ts`.
fn without_scheme(source: &str) -> &str {
    match source.split_once("://") {
        None => source,
        Some(("file", path)) => path,
        Some((_, rest)) => {
            // A namespace may be a scoped package's name, with a slash of its own.
            let path = rest.split_once("/./").or(rest.split_once('/')).map_or(rest, |(_, path)| path);
            path.trim_start_matches("[project]/")
        }
    }
}
