//! `glassbox mcp install`.

use crate::support::{BINARY, Mcp, Project};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

fn read(project: &Project, file: &str) -> String {
    fs::read_to_string(project.path(file)).unwrap()
}

fn read_json(project: &Project, file: &str) -> Value {
    serde_json::from_str(&read(project, file)).unwrap()
}

/// With glassbox on its `PATH`.
fn project() -> Project {
    Project::new().with_env("PATH", Path::new(BINARY).parent().unwrap().to_str().unwrap())
}

#[test]
fn each_client_gets_its_own_file() {
    let project = project();
    let entry = json!({"glassbox": {"type": "stdio", "command": "glassbox", "args": ["mcp"]}});
    for (client, file, list) in [
        ("claude-code", ".mcp.json", "mcpServers"),
        ("Cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
    ] {
        assert!(project.succeeds(&["mcp", "install", client]).contains(file));
        assert_eq!(read_json(&project, file), json!({list: entry}));
        assert!(project.succeeds(&["mcp", "install", client]).contains("already"));
    }
    project.succeeds(&["mcp", "install", "codex"]);
    let start = "[mcp_servers.glassbox]\ncommand = \"glassbox\"\nargs = [\"mcp\"]\nenv_vars = [";
    assert!(read(&project, ".codex/config.toml").starts_with(start));
    assert!(project.succeeds(&["mcp", "install", "codex"]).contains("already"));
    project.refuses(&["mcp", "install", "emacs"], &["emacs", "claude-code"]);
}

#[test]
#[ignore = "needs the MCP client"]
fn a_users_entry_starts_the_server_from_anywhere() {
    let project = Project::new();
    for (client, file) in [
        ("claude-code", ".claude.json"),
        ("cursor", ".cursor/mcp.json"),
        ("vscode", ".config/Code/User/mcp.json"),
        ("codex", ".codex/config.toml"),
    ] {
        let mut install = project.command(&["mcp", "install", client, "--user", "--base-dir", "my \"runs\""]);
        for variable in ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"] {
            install.env_remove(variable);
        }
        assert!(install.env("HOME", project.path("user")).output().unwrap().status.success());
        assert!(read(&project, &format!("user/{file}")).contains("--base-dir"));
    }
    let entry = &read_json(&project, "user/.claude.json")["mcpServers"]["glassbox"];
    let words = [&entry["command"]].into_iter().chain(entry["args"].as_array().unwrap());
    let mut server = Mcp::connect(&Project::new(), &Vec::from_iter(words.filter_map(Value::as_str)));
    assert!(!server.tools().is_empty());
    let words = json!(["mcp", "--base-dir", project.path("my \"runs\"")]);
    assert_eq!(entry["args"], words);
}

#[test]
#[ignore = "needs the MCP client"]
fn an_editor_that_starts_the_server_at_home_passes_its_workspace() {
    let (home, workspace) = (Project::new(), Project::new());
    let old = json!({"mcpServers": {"glassbox": {"type": "stdio", "command": "glassbox", "args": ["mcp"]}}});
    home.write(".cursor/mcp.json", old.to_string());
    let mut install = home.command(&["mcp", "install", "cursor", "--user", "--command", "glassbox"]);
    assert!(install.env("HOME", home.dir()).output().unwrap().status.success());
    let args = &read_json(&home, ".cursor/mcp.json")["mcpServers"]["glassbox"]["args"];
    assert_eq!(*args, json!(["mcp", "--cwd", "${workspaceFolder}"]));

    workspace.write("here", "");
    let status = |folder: &str| {
        let reply = home.mcp(&["--cwd", folder]).call("run_test_and_get_summary", json!({"entry_command": "ls here"}));
        reply["summary"]["status"].clone()
    };
    assert_eq!(status(workspace.dir().to_str().unwrap()), "OK");
    assert_eq!(status("${workspaceFolder}"), "FAILED", "a window without a folder still has a server");
    home.refuses(&["mcp", "--cwd", "nowhere"], &["nowhere", "--cwd"]);
}

#[test]
fn codex_is_told_the_names_of_the_users_variables_and_never_their_values() {
    let project = project();
    project.succeeds(&["mcp", "install", "codex"]);
    let project = project.with_env("SHOP_LICENCE", "made-up-value");
    project.succeeds(&["mcp", "install", "codex"]);
    let config = read(&project, ".codex/config.toml");
    assert_eq!(
        ["\"DATABASE_URL\"", "\"SHOP_LICENCE\"", "made-up-value"].map(|text| config.matches(text).count()),
        [1, 1, 0]
    );
}

#[test]
fn the_rest_of_the_file_stays_as_it_was_saved() {
    let json =
        "{\n\t// Ours.\n\t\"servers\": {\n\t\t\"db\": { \"command\": \"db\" }, /* é */\n\t},\n\t\"n\": 1.0e400\n}\n";
    let toml = "# Ours.\nmodel   = 'o3' # é\n\n[mcp_servers.db]\ncommand = \"db\"\n\n[tui]\nquiet = true\n";
    let inline = "mcp_servers = { db = { command = \"db\" } }\n";
    for (client, file, text) in [
        ("vscode", ".vscode/mcp.json", json),
        ("codex", ".codex/config.toml", toml),
        ("codex", ".codex/config.toml", inline),
    ] {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let project = project();
            fs::create_dir(project.path(file).parent().unwrap()).unwrap();
            symlink(project.write("dotfile", &text).path("dotfile"), project.path(file)).unwrap();
            fs::set_permissions(project.path("dotfile"), fs::Permissions::from_mode(0o660)).unwrap();
            project.succeeds(&["mcp", "install", client]);

            let new = read(&project, "dotfile");
            let start = text.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
            assert!(new.contains("glassbox") && new.ends_with(&text[start..]), "not one insertion:\n{new}");
            assert_eq!(new.matches('\r').count(), if text.contains('\r') { new.matches('\n').count() } else { 0 });
            assert_eq!(project.path("dotfile").metadata().unwrap().permissions().mode() & 0o777, 0o660);
            assert!(project.succeeds(&["mcp", "install", client]).contains("already"));
        }
    }
}

#[test]
fn another_command_is_replaced_only_by_force() {
    let project = project();
    project
        .write(".mcp.json", r#"{"mcpServers": {"glassbox": {"type": "http", "url": "http://x", "env": {"A": "1"}}}}"#);
    project.write(".codex/config.toml", "[mcp_servers.glassbox]\ncommand = \"old\" # Ours.\nenv = { A = \"1\" }\n");
    for client in ["claude", "codex"] {
        project.refuses(&["mcp", "install", client], &["nothing was changed", "--force"]);
        project.succeeds(&["mcp", "install", client, "--force", "--command", "npx -y 'my dir/a.tgz'"]);
    }
    let entry = json!({"type": "stdio", "env": {"A": "1"}, "command": "npx", "args": ["-y", "my dir/a.tgz", "mcp"]});
    assert_eq!(read_json(&project, ".mcp.json")["mcpServers"]["glassbox"], entry);
    let start = "[mcp_servers.glassbox]\ncommand = \"npx\" # Ours.\nenv = { A = \"1\" }\nargs = [\"-y\", \"my dir/a.tgz\", \"mcp\"]\n";
    assert!(read(&project, ".codex/config.toml").starts_with(start));
}

#[test]
fn a_command_is_taken_as_a_shell_would_take_it() {
    let project = project().with_env("HOME", "/home/me");
    symlink("dotfile", project.path(".mcp.json")).unwrap();
    project.succeeds(&["mcp", "install", "claude", "--command", "~/bin/glassbox mcp"]);
    let entry = json!({"type": "stdio", "command": "/home/me/bin/glassbox", "args": ["mcp"]});
    assert_eq!(read_json(&project, "dotfile")["mcpServers"]["glassbox"], entry);
}

#[test]
fn a_command_that_only_npm_finds_is_named_by_its_path() {
    let project = Project::new();
    let folder = project.path("node_modules/.bin");
    fs::create_dir_all(&folder).unwrap();
    symlink(BINARY, folder.join("glassbox")).unwrap();
    assert!(project.command(&["mcp", "install", "claude"]).env("PATH", folder).output().unwrap().status.success());
    let command = &read_json(&project, ".mcp.json")["mcpServers"]["glassbox"]["command"];
    assert_eq!(command, fs::canonicalize(BINARY).unwrap().to_str().unwrap());
}

#[test]
fn a_file_that_is_not_understood_is_left_alone() {
    for (client, file, text, problem) in [
        ("cursor", ".cursor/mcp.json", "{\n\"mcpServers\": {", "line 2"),
        ("cursor", ".cursor/mcp.json", r#"{"a": 1 "b": 2}"#, "line 1"),
        ("cursor", ".cursor/mcp.json", "[1]", "JSON object"),
        ("cursor", ".cursor/mcp.json", r#"{"mcpServers": ["a"]}"#, "not an object"),
        ("cursor", ".cursor/mcp.json", r#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
        ("codex", ".codex/config.toml", "a = 1\nkey = \"open", "line 2"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "not a table"),
    ] {
        let project = project();
        project
            .write(file, text)
            .refuses(&["mcp", "install", client, "--force"], &[file, problem, "nothing was changed"]);
        assert_eq!(read(&project, file), text);
    }
}
