//! What can be seen of the Claude Code that calls: its settings, its flags and its shell. It only reads.

use glassbox_config::{McpClient, claude_code_folder};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const MANAGED_FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
/// A policy that is not read here, and may turn the user's allow rules off.
const MANAGED_PREFERENCES: &str = "/Library/Managed Preferences/com.anthropic.claudecode.plist";

pub struct Session {
    /// Its permission mode.
    pub mode: String,
    pub sources: Vec<Source>,
    cwd: PathBuf,
    project: PathBuf,
}

/// A settings file.
pub struct Source {
    pub settings: Value,
    scope: Scope,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Managed,
    User,
    Project,
}

impl Session {
    pub fn of(event: &Value) -> Session {
        let cwd = PathBuf::from(event["cwd"].as_str().unwrap_or("."));
        let project = env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| cwd.clone(), PathBuf::from);
        let mut files = vec![
            (project.join(".claude/settings.json"), Scope::Project),
            (project.join(".claude/settings.local.json"), Scope::Project),
            (root_of(&project).join(".claude/settings.local.json"), Scope::Project),
        ];
        if let Ok(folder) = claude_code_folder() {
            files.push((folder.join("settings.json"), Scope::User));
            files.push((folder.join("remote-settings.json"), Scope::Managed));
        }
        for folder in MANAGED_FOLDERS.map(Path::new) {
            let parts =
                entries(&folder.join("managed-settings.d")).filter(|file| file.extension() == Some("json".as_ref()));
            files.extend(parts.chain([folder.join("managed-settings.json")]).map(|file| (file, Scope::Managed)));
        }
        let sources = files.into_iter().filter_map(|(file, scope)| Some(Source { settings: read(&file)?, scope }));
        let mode = event["permission_mode"].as_str().unwrap_or("default").to_owned();
        Session { mode, sources: sources.collect(), cwd, project }
    }

    /// Whether someone is there to answer a prompt, as nobody is with `claude -p` or the SDK.
    pub fn is_attended(&self) -> bool {
        !env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"))
    }

    pub fn may_have_other_allow_rules(&self) -> bool {
        let flags = command_line();
        ["--allowedTools", "--allowed-tools", "--settings"].iter().any(|flag| flags.contains(flag))
    }

    /// Those whose allow rules are sure to count.
    pub fn honoured_sources(&self) -> impl Iterator<Item = &Source> {
        let names_all = |rest: &str| {
            let list = rest.trim_start_matches(['=', ' ']).split(' ').next().unwrap_or_default();
            ["user", "project", "local"].iter().all(|name| list.contains(name))
        };
        let is_in_doubt = !command_line().split("--setting-sources").skip(1).all(names_all)
            || self.sources.iter().any(|source| source.settings["allowManagedPermissionRulesOnly"] == true)
            || Path::new(MANAGED_PREFERENCES).exists();
        let is_trusted = self.is_trusted();
        // Of several managed sources, Claude Code may use only one.
        self.sources.iter().filter(move |source| match source.scope {
            Scope::Managed => false,
            Scope::User => !is_in_doubt,
            Scope::Project => !is_in_doubt && is_trusted,
        })
    }

    /// `folder` is from the shell's working directory.
    pub fn lies_in_project(&self, folder: &str) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        real(&self.cwd.join(folder)).zip(real(&self.project)).is_some_and(|(it, project)| it.starts_with(project))
    }

    /// Whether it is an alias or a function of the user's shell, which glassbox could not start. Claude Code keeps
    /// these in a script that it runs before each command.
    pub fn shell_defines(&self, name: &str) -> bool {
        let scripts = claude_code_folder().into_iter().flat_map(|folder| entries(&folder.join("shell-snapshots")));
        let newest = scripts.max_by_key(|script| script.metadata().and_then(|data| data.modified()).ok());
        let script = newest.and_then(|script| fs::read(script).ok()).unwrap_or_default();
        let starts = [format!("alias -- {name}="), format!("{name} ()"), format!("eval $'{name} ()")];
        script.split(|&byte| byte == b'\n').any(|line| starts.iter().any(|start| line.starts_with(start.as_bytes())))
    }

    /// Whether the user has accepted the project's own allow rules.
    fn is_trusted(&self) -> bool {
        let state = McpClient::ClaudeCode.user_file().ok().and_then(|file| read(&file)).unwrap_or_default();
        state["projects"][&*root_of(&self.project).to_string_lossy()]["hasTrustDialogAccepted"] == true
    }
}

/// The main checkout of the folder's repository; outside one, the folder.
fn root_of(folder: &Path) -> PathBuf {
    let Some(checkout) = folder.ancestors().find(|folder| folder.join(".git").exists()) else { return folder.into() };
    let link = fs::read_to_string(checkout.join(".git")).unwrap_or_default();
    let main = link.strip_prefix("gitdir: ").and_then(|path| path.split_once("/.git/worktrees/"));
    main.map_or(checkout.to_owned(), |(main, _)| checkout.join(main))
}

/// Claude Code's own, with spaces between its words. Empty if it is not known.
fn command_line() -> String {
    let Some(pid) = env::var("CLAUDE_PID").ok().filter(|pid| pid.parse::<u32>().is_ok()) else { return String::new() };
    let from_ps = |_| Command::new("ps").args(["-ww", "-o", "args=", "-p", &pid]).output().map(|ps| ps.stdout);
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).or_else(from_ps).unwrap_or_default();
    String::from_utf8_lossy(&bytes).replace(['\0', '\n'], " ")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn read(file: &Path) -> Option<Value> {
    // A pipe of that name would hold up every test command.
    let bytes = fs::read(Some(file).filter(|file| file.is_file())?).ok()?;
    serde_json::from_str(&glassbox_model::saved_text(&bytes)).ok()
}
