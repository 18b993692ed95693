//! The sources as they were when a command was last green, or else at `HEAD`.

use super::Trials;
use crate::git::{Git, entries};
use crate::revision::{WorkTree, is_traced};
use glassbox_model::{Masker, saved_text};
use glassbox_sealed::{Details, RunFiles};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

/// An LZ4 block with its size, of a JSON object of paths and masked texts.
const FILE: &str = "snapshot";
const MOST_EDITED_FILES: usize = 200;

/// A state of the sources: a commit, and the texts of those that differed from it.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Snapshot {
    commit: Option<String>,
    texts: BTreeMap<String, String>,
}

impl Snapshot {
    /// Whether the run has one now. Where all is committed, that takes no file.
    pub(crate) fn write(tree: &WorkTree, masker: &Masker, files: &dyn RunFiles) -> io::Result<bool> {
        let Some(sources) = &tree.sources else { return Ok(false) };
        let texts =
            BTreeMap::from_iter(sources.iter().map(|(path, text)| (path, masker.mask(&saved_text(text)).into_owned())));
        if !texts.is_empty() {
            files.write(FILE, &lz4_flex::compress_prepend_size(&serde_json::to_vec(&texts)?))?;
        }
        Ok(true)
    }

    pub fn read(details: &Details, files: &dyn RunFiles) -> Option<Snapshot> {
        let texts = match files.read(FILE) {
            _ if !details.has_snapshot => return None,
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeMap::new(),
            bytes => serde_json::from_slice(&lz4_flex::decompress_size_prepended(&bytes.ok()?).ok()?).ok()?,
        };
        Some(Snapshot { commit: details.revision.as_ref().and_then(|revision| revision.commit.clone()), texts })
    }
}

/// The files that may differ from a snapshot.
#[derive(Default)]
pub struct Edits {
    pub files: Vec<PathBuf>,
    since: Snapshot,
}

impl Trials {
    /// None are known if there is neither a green run nor a commit.
    pub async fn edits(&self, green: Option<Snapshot>) -> Edits {
        let head = self.work_tree.revision.as_ref().and_then(|revision| revision.commit.clone());
        let Some(since) = green.or_else(|| Some(Snapshot { commit: Some(head.clone()?), ..Snapshot::default() }))
        else {
            return Edits::default();
        };
        let mut paths = BTreeSet::from_iter(self.work_tree.changed.iter().chain(since.texts.keys()).cloned());
        if let (Some(then), Some(now)) = (&since.commit, &head)
            && then != now
        {
            let args = ["diff-tree", "-r", "-z", "--name-only", "--end-of-options", then, now];
            // A rebase may have taken that commit away.
            let Some(names) = async { Git::at(&self.root).await?.run(&args).await }.await else {
                return Box::pin(self.edits(None)).await;
            };
            paths.extend(entries(&names).map(|name| String::from_utf8_lossy(name).into_owned()));
        }
        let files = paths.iter().map(Path::new).filter(|path| is_traced(path)).map(|path| self.root.join(path));
        Edits { files: files.take(MOST_EDITED_FILES).collect(), since }
    }

    /// Masked; empty if the file is new.
    pub async fn text_before(&self, Edits { since, .. }: &Edits, file: &Path) -> String {
        let path = file.strip_prefix(&self.root).unwrap_or(file).to_string_lossy();
        let committed = async {
            let object = format!("{}:{path}", since.commit.as_ref()?);
            Some(saved_text(&Git::at(&self.root).await?.run(&["cat-file", "--end-of-options", "blob", &object]).await?))
        };
        let text = match since.texts.get(&*path) {
            Some(text) => text.clone(),
            None => committed.await.unwrap_or_default(),
        };
        self.secrets.masker().mask(&text).into_owned()
    }
}
