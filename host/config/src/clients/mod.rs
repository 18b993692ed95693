//! Adds glassbox to the files of a coding agent: as an MCP server, as a hook or as a note.
//!
//! Invariant (the file is the user's): only our entry changes. Comments, line ends, owner, mode and links stay, and a
//! file that cannot be understood is not written.

mod hook;
mod json;
mod note;
mod toml;

pub use hook::Hook;
pub use note::{add_note, remove_note};

use crate::{Error, Result, file};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const SERVER: &str = "glassbox";
/// Claude Code keeps its history in the same file.
const MAX_BYTES: usize = 64 << 20;
/// A config may come to hold keys.
const PRIVATE: u32 = 0o600;
const BOM: &str = "\u{feff}";

#[derive(Clone, Copy)]
pub enum McpClient {
    ClaudeCode,
    Cursor,
    VsCode,
    Codex,
}

/// How a client is to start glassbox.
pub struct McpServer<'a> {
    pub command: &'a str,
    pub args: &'a [String],
    /// An entry that has these in place of `args` is brought up to date, unasked.
    pub earlier_args: &'a [String],
    /// The names of the variables to pass on, for a client that passes on only those that it is told to.
    pub variables: BTreeSet<String>,
}

pub enum Added {
    Now,
    Before,
}

enum Edit<T = String> {
    /// The entry is as wanted already.
    Needless,
    /// Also of an entry that only lacked something.
    New(T),
    /// Of an entry that started or said something else, or of what the user has changed.
    Replacing(T),
}

/// A problem is what keeps the file from being understood.
type Edited<T> = std::result::Result<T, String>;

impl Edit {
    fn saved_like(self, old: &[u8]) -> Edit<Vec<u8>> {
        match self {
            Edit::Needless => Edit::Needless,
            Edit::New(text) => Edit::New(saved_like(old, &text)),
            Edit::Replacing(text) => Edit::Replacing(saved_like(old, &text)),
        }
    }
}

/// Where Claude Code keeps its user's settings.
pub fn claude_code_folder() -> Result<PathBuf> {
    given("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude")).ok_or_else(no_home)
}

impl McpClient {
    /// From the project's root.
    pub fn project_file(self) -> &'static str {
        match self {
            McpClient::ClaudeCode => ".mcp.json",
            McpClient::Cursor => ".cursor/mcp.json",
            McpClient::VsCode => ".vscode/mcp.json",
            McpClient::Codex => ".codex/config.toml",
        }
    }

    pub fn user_file(self) -> Result<PathBuf> {
        let (folder, name) = match self {
            McpClient::ClaudeCode => (given("CLAUDE_CONFIG_DIR").or_else(dirs::home_dir), ".claude.json"),
            McpClient::Cursor => (in_home(".cursor"), "mcp.json"),
            McpClient::VsCode => (dirs::config_dir(), "Code/User/mcp.json"),
            McpClient::Codex => (given("CODEX_HOME").or_else(|| in_home(".codex")), "config.toml"),
        };
        Ok(folder.ok_or_else(no_home)?.join(name))
    }

    /// With `force`, an entry that starts something else is changed, and keeps its other fields.
    pub fn add_server(self, path: &Path, server: &McpServer<'_>, force: bool) -> Result<Added> {
        let conflict = format!("it has a server {SERVER:?} that is started in another way");
        let remedy = "to replace its command and arguments, add --force";
        edit_file(path, PRIVATE, (!force).then_some((&conflict, remedy)), |bytes| {
            let text = glassbox_model::saved_text(bytes);
            let edit = match self {
                McpClient::ClaudeCode | McpClient::Cursor => json::edit(&text, "mcpServers", server),
                McpClient::VsCode => json::edit(&text, "servers", server),
                McpClient::Codex => toml::edit(&text, server),
            };
            Ok(edit?.saved_like(bytes))
        })
    }
}

fn given(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

fn in_home(folder: &str) -> Option<PathBuf> {
    dirs::home_dir().map(|home| home.join(folder))
}

fn no_home() -> Error {
    Error::Invalid("there is no home folder; set HOME".to_owned())
}

/// `mode` is that of a new file. `conflict` is the problem and the remedy with which a replacement is refused. A file
/// that is left empty is removed, unless a link names it.
fn edit_file(
    path: &Path,
    mode: u32,
    conflict: Option<(&str, &str)>,
    edit: impl FnOnce(&[u8]) -> Edited<Edit<Vec<u8>>>,
) -> Result<Added> {
    let unwritable = |source| Error::Write { path: path.to_owned(), source };
    let refused = |problem: &str, remedy| file::bad(path, format!("{problem}; nothing was changed\n  {remedy}"));
    let target = file::behind_links(path).map_err(unwritable)?;
    let folder = file::lock_folder_of(&target, |folder| fs::create_dir_all(folder)).map_err(unwritable)?;
    let old = file::read_bytes(path, MAX_BYTES)?.unwrap_or_default();
    let new = match (edit(&old).map_err(|problem| refused(&problem, "mend the file, and try again"))?, conflict) {
        (Edit::Needless, _) => return Ok(Added::Before),
        (Edit::Replacing(_), Some((problem, remedy))) => return Err(refused(problem, remedy)),
        (Edit::New(bytes) | Edit::Replacing(bytes), _) => bytes,
    };
    let mode = fs::metadata(&target).map_or(mode, |file| file.permissions().mode() & 0o777);
    let saved = if new.is_empty() && !is_linked(path) {
        fs::remove_file(path)
    } else if file::has_hard_links(&target) || file::has_acl(&target) {
        file::overwrite(&target, &new)
    } else {
        file::replace(&target, new, mode)
    };
    saved.and_then(|()| folder.sync_all()).map_err(unwritable)?;
    Ok(Added::Now)
}

fn is_linked(path: &Path) -> bool {
    path.is_symlink() || file::has_hard_links(path)
}

/// Says whether `remove` found anything to take out. It answers `Replacing` if the user's own words would go too.
fn remove_from(path: &Path, conflict: &str, remove: impl FnOnce(&[u8]) -> Edited<Edit<Vec<u8>>>) -> Result<bool> {
    let conflict = Some((conflict, "take it out by hand"));
    Ok(path.try_exists().unwrap_or(true) && matches!(edit_file(path, PRIVATE, conflict, remove)?, Added::Now))
}

fn saved_like(old: &[u8], text: &str) -> Vec<u8> {
    let bom = if old.starts_with(BOM.as_bytes()) { BOM } else { "" };
    let parts = |end: u8| old.split(|&byte| byte == end).count() - 1;
    let line_end = if parts(b'\r') * 2 > parts(b'\n') { "\r\n" } else { "\n" };
    format!("{bom}{}", text.replace('\n', line_end)).into_bytes()
}
