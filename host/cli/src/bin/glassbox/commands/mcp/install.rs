use crate::output;
use anyhow::Context;
use glassbox_config::{Added, McpClient, McpServer};
use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

/// VS Code and Cursor put the open folder in its place.
pub const WORKSPACE: &str = "${workspaceFolder}";
/// Variables that tests often need, and that may be set only later, or only in some folders.
#[rustfmt::skip]
const USUAL_VARIABLES: [&str; 24] = [
    "BASE_URL", "CARGO_HOME", "CI", "CONDA_PREFIX", "DATABASE_URL", "DISPLAY", "DJANGO_SETTINGS_MODULE", "DOCKER_HOST",
    "GEM_HOME", "GOPATH", "JAVA_HOME", "NODE_ENV", "NODE_OPTIONS", "PGDATABASE", "PGHOST", "PGPASSWORD", "PGPORT", "PGUSER",
    "PLAYWRIGHT_BROWSERS_PATH", "PYTHONPATH", "REDIS_URL", "RUSTUP_HOME", "TEST_DATABASE_URL", "VIRTUAL_ENV",
];
/// A shell sets these anew.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// Add this server to a client's config, and keep the rest of that file
#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    client: Client,
    /// For all of your projects, not only for the working directory
    #[arg(long)]
    user: bool,
    /// How the client starts glassbox, such as "uvx --from /opt/glassbox.whl glassbox" [default: this program]
    #[arg(long, value_name = "LINE")]
    command: Option<String>,
    /// Replace the command of an entry that is there already
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    Cursor,
    #[value(aliases = ["vs-code", "code"])]
    Vscode,
    Codex,
}

pub fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (client, next_step) = match args.client {
        Client::ClaudeCode if args.user => (McpClient::ClaudeCode, "restart Claude Code"),
        Client::ClaudeCode => (McpClient::ClaudeCode, "restart Claude Code, and approve the server when it asks"),
        Client::Cursor => (McpClient::Cursor, "switch it on in Cursor's MCP settings"),
        Client::Vscode => (McpClient::VsCode, "start it with \"MCP: List Servers\" in VS Code"),
        Client::Codex if args.user => (McpClient::Codex, "restart Codex"),
        Client::Codex => (McpClient::Codex, "restart Codex; it reads this file only in a project that you trust"),
    };
    let mut words = match &args.command {
        Some(line) => words_of(line)?,
        None => vec![this_program(args.user)?],
    };
    if !words[1..].iter().any(|word| word == "mcp") {
        words.push("mcp".to_owned());
    }
    if let Some(base_dir) = base_dir {
        words.extend(["--base-dir".to_owned(), unicode(&std::path::absolute(base_dir)?)?]);
    }
    let earlier_args = words[1..].to_vec();
    // These start a user's servers in the home folder.
    if args.user && matches!(client, McpClient::Cursor | McpClient::VsCode) && !words.iter().any(|word| word == "--cwd")
    {
        words.extend(["--cwd".to_owned(), WORKSPACE.to_owned()]);
    }
    let file = if args.user { client.user_file()? } else { client.project_file().into() };
    let (place, line) = (file.display(), shlex::try_join(words.iter().map(String::as_str))?);
    let server =
        McpServer { command: &words[0], args: &words[1..], earlier_args: &earlier_args, variables: variable_names() };
    let passes = match client {
        McpClient::Codex => {
            "\n  Codex passes on only the variables that env_vars names; after you set a new one, install again"
        }
        _ => "",
    };
    Ok(output::print(&match client.add_server(&file, &server, args.force)? {
        Added::Now => format!("{place} now starts: {line}{passes}\n  {next_step}"),
        Added::Before => format!("{place} already starts: {line}"),
    })?)
}

/// Those that the user has now, and the usual ones. npm sets its own for the script that may have started this.
fn variable_names() -> BTreeSet<String> {
    let is_plain =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !name.starts_with("npm_");
    let present = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let present = present.filter(|name| is_plain(name) && !SHELL_VARIABLES.contains(&name.as_str()));
    present.chain(USUAL_VARIABLES.map(String::from)).collect()
}

/// No shell stands between a client and its server, so `~/` is expanded here.
pub fn words_of(line: &str) -> anyhow::Result<Vec<String>> {
    let words = shlex::split(line).filter(|words| !words.is_empty());
    let expanded = |word: String| match (word.strip_prefix("~/"), env::home_dir()) {
        (Some(rest), Some(home)) => unicode(&home.join(rest)),
        _ => Ok(word),
    };
    words.context("--command is empty, or has a quote that is not closed")?.into_iter().map(expanded).collect()
}

/// A project's file is shared, so it gets the bare name where that finds this program. A user's gets the path, since an
/// editor that is started from the desktop may not have the shell's `PATH`.
pub fn this_program(for_user: bool) -> anyhow::Result<String> {
    let program = env::current_exe()?.canonicalize()?;
    let lies_in = |names: &[&str]| program.iter().any(|part| names.iter().any(|name| part == *name));
    if lies_in(&["_npx", "archive-v0"]) {
        output::warn(
            "this program lies in the cache of npx or uvx, which may be cleared; install it, or give --command",
        );
        return unicode(&program);
    }
    let folders = env::var_os("PATH").unwrap_or_default();
    // Only npm's scripts have this folder on their `PATH`.
    let mut folders = env::split_paths(&folders).filter(|folder| !folder.ends_with("node_modules/.bin"));
    let found = folders.find_map(|folder| folder.join("glassbox").canonicalize().ok());
    let behind_wheels_launcher =
        |found: &Path| found.with_file_name("../libexec/glassbox/glassbox").canonicalize().ok();
    let is_found =
        found.is_some_and(|found| found == program || behind_wheels_launcher(&found).as_ref() == Some(&program));
    if is_found && !for_user { Ok("glassbox".to_owned()) } else { unicode(&program) }
}

pub fn unicode(path: &Path) -> anyhow::Result<String> {
    let problem = || format!("a config cannot name {}, which is not UTF-8; rename it", path.display());
    path.to_str().map(str::to_owned).with_context(problem)
}
