//! Finds the compilers, interpreters and browsers outside the system's folders.
//!
//! Invariant (parts, not homes): a toolchain's folder is shown by its known parts, as credentials lie beside them.

use crate::environment;
use std::path::{Path, PathBuf};
use std::{env, fs};

const PROGRAM_FOLDERS: [&str; 3] = ["bin", "sbin", "shims"];
/// Beside a folder of programs on the `PATH`.
const PARTS: [&str; 14] = [
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "share",
    "pyvenv.cfg",
    "version",
    "versions",
    "installs",
    "plugins",
    "pyenv.d",
    "rbenv.d",
    "tools",
];
/// A folder with one of these is an unpacked SDK, and holds nothing of the user's.
const SDK_MARKS: [&str; 3] = ["pkg/tool", "lib/jvm.cfg", "host/fxr"];
/// A variable that names a folder, that folder's usual place in the home, and its parts.
const STORES: [(&str, &str, &[&str]); 8] = [
    ("RUSTUP_HOME", ".rustup", &["toolchains", "settings.toml"]),
    ("CARGO_HOME", ".cargo", &["bin", "registry"]),
    ("PYENV_ROOT", ".pyenv", &["versions"]),
    ("NVM_DIR", ".nvm", &["versions"]),
    ("GOPATH", "go", &["pkg/mod"]),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", &[""]),
    ("XDG_CACHE_HOME", ".cache", &["puppeteer", "node/corepack"]),
    ("XDG_DATA_HOME", ".local/share", &["uv/python", "uv/tools", "pipx/venvs", "mise/installs"]),
];
/// Their files keep the modes that they were published with.
const PACKAGE_CACHES: [&str; 3] = ["registry", "pkg/mod", ".m2/repository"];
/// Packages under /opt put links to their programs here.
const LINK_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/etc/alternatives"];

/// Not all of them exist.
pub fn paths() -> Vec<PathBuf> {
    let home = environment::home();
    let mut paths = vec![home.join(".m2/repository")];
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        paths.extend(around(&folder, &home));
    }
    for (variable, usual, parts) in STORES {
        let store = env::var_os(variable).map_or_else(|| home.join(usual), PathBuf::from);
        paths.extend(parts.iter().map(|part| store.join(part).components().collect()));
    }
    paths.extend(linked_packages());
    paths.retain(|path| path.is_absolute() && !home.starts_with(path));
    paths
}

pub fn is_package_cache(path: &Path) -> bool {
    PACKAGE_CACHES.iter().any(|name| path.ends_with(name))
}

fn around(programs: &Path, home: &Path) -> Vec<PathBuf> {
    let prefix = programs.parent().filter(|_| PROGRAM_FOLDERS.iter().any(|name| programs.ends_with(name)));
    let parts = match prefix {
        Some(prefix) if home.starts_with(prefix) => Vec::new(),
        // Its `share` holds the data of all the user's programs.
        Some(prefix) if prefix == home.join(".local") => vec![prefix.join("lib")],
        Some(prefix) if SDK_MARKS.iter().any(|mark| prefix.join(mark).exists()) => vec![prefix.to_owned()],
        Some(prefix) => PARTS.map(|part| prefix.join(part)).into(),
        None => Vec::new(),
    };
    [parts, vec![programs.to_owned()]].concat()
}

fn linked_packages() -> impl Iterator<Item = PathBuf> {
    let entries = LINK_FOLDERS.into_iter().flat_map(fs::read_dir).flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let targets = links.flat_map(|link| fs::read_link(link.path()));
    targets.filter_map(|target| Some(Path::new("/opt").join(target.strip_prefix("/opt").ok()?.iter().next()?)))
}
