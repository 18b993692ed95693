//! Reads the state of a run's checkout: its commit, and the files that differ from that. Without git, all its sources do.

use crate::confinement::reach_of;
use crate::git::{Git, entries};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use glassbox_model::stack;
use glassbox_plugins::is_secret;
use glassbox_sealed::{Fence, Revision};
use glassbox_sources::Reach;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Of the files that differ from the commit.
const MOST_FILES: usize = 2_000;
const MOST_BYTES: u64 = 32 << 20;
/// Of those among them whose text is kept.
const MOST_SOURCE_BYTES: usize = 1 << 20;
/// The languages whose lines a trial sees.
const TRACED_EXTENSIONS: [&str; 11] = ["py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"];

const STATUS: [&str; 7] =
    ["status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];

#[derive(Default)]
pub struct WorkTree {
    /// None outside a git repository.
    pub revision: Option<Revision>,
    /// Of the commit and the files that differ from it.
    pub hash: Option<String>,
    /// Without those that are no source files, as a run writes reports.
    pub hash_of_sources: Option<String>,
    /// Those files, from the root, if a trial can see their lines.
    pub changed: Vec<String>,
    /// Their contents, unless they are too large.
    pub sources: Option<BTreeMap<String, Vec<u8>>>,
}

/// The work goes on whether or not this is awaited.
pub type Pending = Shared<BoxFuture<'static, Arc<WorkTree>>>;

/// The root of the git repository that holds the folder.
pub fn checkout_of<'a>(cwd: &'a Path, fence: Option<&Fence>) -> Option<&'a Path> {
    let mut folders = cwd.ancestors().take_while(|folder| fence.is_none_or(|fence| folder.starts_with(&fence.root)));
    folders.find(|folder| folder.join(".git").exists())
}

pub fn start(cwd: &Path, fence: Option<&Fence>) -> Pending {
    let (root, cwd, reach) = (checkout_of(cwd, fence).map(Path::to_owned), cwd.to_owned(), reach_of(fence));
    let read = async move {
        let Some(root) = root else {
            return tokio::task::spawn_blocking(move || without_git(&cwd, &reach)).await.ok()?;
        };
        let status = Git::at(&root).await?.run(&STATUS).await?;
        tokio::task::spawn_blocking(move || with_git(&status, &root, &reach)).await.ok()
    };
    let task = tokio::spawn(async move { tokio::time::timeout(TIME_LIMIT, read).await.ok()? });
    task.map(|read| Arc::new(read.ok().flatten().unwrap_or_default())).boxed().shared()
}

/// For a run whose checkout is of no interest.
pub fn unknown() -> Pending {
    std::future::ready(Arc::default()).boxed().shared()
}

pub fn is_traced(path: &Path) -> bool {
    path.extension().is_some_and(|extension| TRACED_EXTENSIONS.iter().any(|known| extension == *known))
        && !is_secret(path)
        && !stack::is_library(&path.to_string_lossy())
}

/// `status` is in git's porcelain format 2.
fn with_git(status: &[u8], root: &Path, reach: &Reach) -> WorkTree {
    let header = |name: &str| {
        let value = str::from_utf8(entries(status).find_map(|entry| entry.strip_prefix(name.as_bytes()))?).ok()?;
        (!["(initial)", "(detached)"].contains(&value)).then(|| value.to_owned())
    };
    let mut changed = Vec::from_iter(entries(status).filter_map(|entry| {
        let fields_before_path = match entry.first()? {
            b'1' => 8,
            b'u' => 10,
            b'?' => 1,
            _ => return None,
        };
        Some(PathBuf::from(OsStr::from_bytes(entry.splitn(fields_before_path + 1, |&byte| byte == b' ').last()?)))
    }));
    changed.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    changed.dedup();
    let commit = header("# branch.oid ");
    let tree = read_files(commit.as_deref().unwrap_or_default(), &changed, root, reach).unwrap_or_default();
    let (branch, is_dirty, work_tree) = (header("# branch.head "), !changed.is_empty(), tree.hash.clone());
    let is_leftover = |entry: &[u8]| match entry.strip_prefix(b"? ") {
        Some(path) => !stack::has_source_extension(&String::from_utf8_lossy(path)),
        None => entry.first().is_none_or(|&sign| sign == b'#'),
    };
    let has_only_leftovers = is_dirty && entries(status).all(is_leftover);
    WorkTree { revision: Some(Revision { commit, branch, is_dirty, has_only_leftovers, work_tree }), ..tree }
}

/// Only source files count, as nothing says which of the others a run writes.
fn without_git(folder: &Path, reach: &Reach) -> Option<WorkTree> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = || stack::is_library(&format!("{name}/")) || entry.path().join("pyvenv.cfg").exists();
        entry.depth() == 0 || !(name.starts_with('.') || entry.file_type().is_dir() && is_foreign())
    };
    let walk = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own);
    let all = Vec::from_iter(walk.flatten().take(MOST_FILES + 1));
    let is_source = |path: &&Path| stack::has_source_extension(&path.to_string_lossy());
    let files = all.iter().filter_map(|entry| entry.path().strip_prefix(folder).ok()).filter(is_source);
    read_files("", &Vec::from_iter(files.map(Path::to_owned)), folder, reach).filter(|_| all.len() <= MOST_FILES)
}

/// A path that is gone or is no regular file counts by its name alone.
fn read_files(commit: &str, changed: &[PathBuf], root: &Path, reach: &Reach) -> Option<WorkTree> {
    if changed.len() > MOST_FILES {
        return None;
    }
    let (mut hash, mut bytes_left, mut sources) = (Sha256::new_with_prefix(commit), MOST_BYTES, BTreeMap::new());
    let mut of_sources = hash.clone();
    for path in changed {
        hash.update([&[0], path.as_os_str().as_bytes(), &[0]].concat());
        let Some(file) = reach.locate(&root.join(path)).ok().filter(|file| file.is_file()) else { continue };
        let mut content = Vec::new();
        std::fs::File::open(&*file).ok()?.take(bytes_left + 1).read_to_end(&mut content).ok()?;
        bytes_left = bytes_left.checked_sub(content.len() as u64)?;
        let digest = Sha256::digest(&content);
        hash.update(digest);
        if stack::has_source_extension(&path.to_string_lossy()) {
            of_sources.update(digest);
        }
        // A link may lead to any file.
        if is_traced(path) && !root.join(path).is_symlink() {
            sources.insert(path.to_string_lossy().into_owned(), content);
        }
    }
    let (changed, bytes) = (sources.keys().cloned().collect(), sources.values().map(Vec::len).sum::<usize>());
    let (hash, sources) = (Some(format!("{:x}", hash.finalize())), (bytes <= MOST_SOURCE_BYTES).then_some(sources));
    Some(WorkTree {
        revision: None,
        hash,
        hash_of_sources: Some(format!("{:x}", of_sources.finalize())),
        changed,
        sources,
    })
}
