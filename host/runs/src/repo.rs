//! The name of the repository that a folder belongs to, which scopes the knowledge base.

use glassbox_config::Home;
use std::path::{Path, PathBuf};

/// The configured repository that holds the folder or has its `origin`; else the name in that URL,
/// so that clones agree; else that of the checkout's folder.
pub fn name_at(home: &Home, folder: &Path) -> String {
    let root = folder.ancestors().find(|parent| parent.join(".git").exists());
    let origin = root.and_then(origin_of).map(|url| last_names(&url));
    let config = home.config().unwrap_or_default();
    let holding = config
        .repos
        .iter()
        .find(|repo| home.workdir(repo).canonicalize().is_ok_and(|workdir| folder.starts_with(workdir)));
    let cloned = || config.repos.iter().find(|repo| origin.is_some() && repo.url.as_deref().map(last_names) == origin);
    let of_folder = || Some(root.unwrap_or(folder).file_name()?.to_string_lossy().into_owned());
    let name = holding.or_else(cloned).map(|repo| repo.name.clone());
    let name = name.or_else(|| origin.clone()?.into_iter().next()).or_else(of_folder);
    name.map(|name| name.replace(char::is_control, " ")).unwrap_or_else(|| "default".to_owned())
}

/// A URL's last two parts, the last first, which its SSH and HTTPS forms share.
fn last_names(url: &str) -> Vec<String> {
    let path = url.trim().trim_matches('"').trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    path.rsplit(['/', ':']).filter(|part| !part.is_empty()).take(2).map(String::from).collect()
}

/// Read from git's files, which is quicker than starting git for every run.
fn origin_of(root: &Path) -> Option<String> {
    let read = |path: PathBuf| std::fs::read_to_string(path).ok();
    // A worktree or a submodule names its git folder, and a worktree's names the main one.
    let linked = read(root.join(".git")).and_then(|link| Some(root.join(link.strip_prefix("gitdir:")?.trim())));
    let own = linked.unwrap_or_else(|| root.join(".git"));
    let config = read(own.join(read(own.join("commondir")).unwrap_or_default().trim()).join("config"))?;
    let section = config.split_once("[remote \"origin\"]")?.1.split("\n[").next()?;
    section
        .lines()
        .filter_map(|line| line.split_once('='))
        .find(|(key, _)| key.trim() == "url")
        .map(|(_, url)| url.to_owned())
}
