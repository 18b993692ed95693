//! Adds glassbox to the config file of an MCP client.
//!
//! Invariant (the file is the user's): only our entry changes. Comments, line ends, owner, mode and links stay, and a
//! file that cannot be understood is not written.

mod json;
mod toml;

use crate::{Error, Result, file};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const SERVER: &str = "glassbox";
/// Claude Code keeps its history in the same file.
const MAX_BYTES: usize = 64 << 20;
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

enum Edit {
    /// The entry starts this command already.
    Needless,
    /// Also of an entry that only lacked something.
    New(String),
    /// Of an entry that started something else.
    Replacing(String),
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
        let given = |variable| std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let in_home = |folder| dirs::home_dir().map(|home| home.join(folder));
        let (folder, name) = match self {
            McpClient::ClaudeCode => (given("CLAUDE_CONFIG_DIR").or_else(dirs::home_dir), ".claude.json"),
            McpClient::Cursor => (in_home(".cursor"), "mcp.json"),
            McpClient::VsCode => (dirs::config_dir(), "Code/User/mcp.json"),
            McpClient::Codex => (given("CODEX_HOME").or_else(|| in_home(".codex")), "config.toml"),
        };
        Ok(folder.ok_or_else(|| Error::Invalid("there is no home folder; set HOME".to_owned()))?.join(name))
    }

    /// With `force`, an entry that starts something else is changed, and keeps its other fields.
    pub fn add_server(self, path: &Path, server: &McpServer<'_>, force: bool) -> Result<Added> {
        let unwritable = |source| Error::Write { path: path.to_owned(), source };
        let refused = |problem, remedy| file::bad(path, format!("{problem}; nothing was changed\n  {remedy}"));
        let target = file::behind_links(path).map_err(unwritable)?;
        let folder = file::lock_folder_of(&target, |folder| fs::create_dir_all(folder)).map_err(unwritable)?;
        let bytes = file::read_bytes(path, MAX_BYTES)?.unwrap_or_default();
        let text = glassbox_model::saved_text(&bytes);
        let edit = match self {
            McpClient::ClaudeCode | McpClient::Cursor => json::edit(&text, "mcpServers", server),
            McpClient::VsCode => json::edit(&text, "servers", server),
            McpClient::Codex => toml::edit(&text, server),
        };
        let text = match edit.map_err(|problem| refused(problem, "mend the file, and try again"))? {
            Edit::Needless => return Ok(Added::Before),
            Edit::Replacing(_) if !force => {
                let problem = format!("it has a server {SERVER:?} that is started in another way");
                return Err(refused(problem, "to replace its command and arguments, add --force"));
            }
            Edit::New(text) | Edit::Replacing(text) => text,
        };
        let mode = fs::metadata(&target).map_or(0o600, |file| file.permissions().mode() & 0o777);
        file::replace(&target, &saved_like(&bytes, &text), mode)
            .and_then(|()| folder.sync_all())
            .map_err(unwritable)?;
        Ok(Added::Now)
    }
}

fn saved_like(old: &[u8], text: &str) -> String {
    let bom = if old.starts_with(BOM.as_bytes()) { BOM } else { "" };
    let line_end = if old.contains(&b'\r') { "\r\n" } else { "\n" };
    format!("{bom}{}", text.replace('\n', line_end))
}
