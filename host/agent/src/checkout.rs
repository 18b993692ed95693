//! Reading a working copy. Every call blocks.

use glassbox_model::Masker;
use glassbox_workspace::{Files, Workspace};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::path::Path;
use tokio_util::sync::CancellationToken;

const MOST_FILES_INDEXED: usize = 200_000;
/// A secret of several lines is only known by its first.
const LINES_MASKED_BEFORE: usize = 200;

pub struct Checkout {
    pub workspace: Workspace,
    pub masker: Masker,
    pub disk: Files,
    stopped: CancellationToken,
    files: OnceCell<Vec<String>>,
}

impl Checkout {
    pub fn new(workspace: Workspace, masker: Masker, stopped: CancellationToken) -> crate::Result<Checkout> {
        Ok(Checkout { disk: workspace.files()?, workspace, masker, stopped, files: OnceCell::new() })
    }

    /// Sorted paths from the root; those of folders end in a slash. What git ignores is left out,
    /// unless `from` itself is ignored. Links are listed, and not followed.
    pub fn entries(&self, from: &Path, depth: Option<usize>) -> impl Iterator<Item = String> {
        let mut listed = self.walk(from, depth, true).peekable();
        let ignored = (listed.peek().is_none() && from != self.workspace.root()).then(|| self.walk(from, depth, false));
        listed.chain(ignored.into_iter().flatten())
    }

    fn walk(&self, from: &Path, depth: Option<usize>, is_ignoring: bool) -> impl Iterator<Item = String> {
        let root = self.workspace.root();
        let deepest = depth.map_or(usize::MAX, |depth| depth.saturating_add(from.iter().count() - root.iter().count()));
        // Those of each folder above the entry.
        let mut rules: Vec<Gitignore> = Vec::new();
        let mut pending = vec![(root.to_owned(), true, 0)];
        std::iter::from_fn(move || {
            while let Some((path, is_folder, depth)) = pending.pop().filter(|_| !self.is_stopped()) {
                rules.truncate(depth);
                let nearest =
                    rules.iter().rev().map(|rules| rules.matched(&path, is_folder)).find(|rule| !rule.is_none());
                let is_on_the_way = path.starts_with(from) || from.starts_with(&path);
                if !is_on_the_way || path.ends_with(".git") || nearest.is_some_and(|rule| rule.is_ignore()) {
                    continue;
                }
                if is_folder && depth < deepest {
                    rules.extend(is_ignoring.then(|| self.ignore_rules(&path)));
                    let names = self.disk.list(&path).unwrap_or_default().into_iter().rev();
                    pending.extend(names.map(|(name, is_folder)| (path.join(name), is_folder, depth + 1)));
                }
                if path.starts_with(from) && !(is_folder && path == from) {
                    return Some(format!("{}{}", self.relative(&path), if is_folder { "/" } else { "" }));
                }
            }
            None
        })
    }

    /// The library's own reader would follow a link, and wait for ever at a named pipe.
    fn ignore_rules(&self, folder: &Path) -> Gitignore {
        let mut rules = GitignoreBuilder::new(folder);
        for line in self.text_of(&folder.join(".gitignore")).unwrap_or_default().lines() {
            // Like git, this passes over a line that is no pattern.
            let _ = rules.add_line(None, line);
        }
        rules.build().unwrap_or_else(|_| Gitignore::empty())
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.is_cancelled()
    }

    pub fn files(&self) -> &[String] {
        let all = || self.entries(self.workspace.root(), None).filter(|path| !path.ends_with('/'));
        self.files.get_or_init(|| all().take(MOST_FILES_INDEXED).collect())
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(self.workspace.root()).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Not masked.
    pub fn read(&self, path: &str) -> Option<String> {
        self.text_of(&self.workspace.resolve(path).ok()?).ok()
    }

    /// Not masked. The path must be free of links.
    pub fn text_of(&self, path: &Path) -> Result<String, &'static str> {
        let bytes = self.disk.read(path)?;
        let text = glassbox_model::saved_text(&bytes);
        if text.bytes().take(4_096).any(|byte| byte == 0) {
            return Err("it is not text");
        }
        Ok(text)
    }

    /// Those of the lines that exist, counted from 1, masked.
    pub fn lines(&self, text: &str, wanted: RangeInclusive<usize>) -> Vec<(usize, String)> {
        let first = wanted.start().saturating_sub(LINES_MASKED_BEFORE).max(1);
        let around: Vec<&str> = text.lines().take(*wanted.end()).skip(first - 1).collect();
        let masked = self.masker.mask(&around.join("\n")).into_owned();
        let numbered = (first..).zip(masked.split('\n').map(String::from)).take(around.len());
        numbered.filter(|(number, _)| wanted.contains(number)).collect()
    }
}
