//! What stays out of reach inside the folders that a command sees.

use super::agent_tools::results;
use super::machines::site_after;
use super::{SECRET, Site, write};
use crate::support::{Project, assert_shows, eventually};
use serde_json::json;
use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

/// With a folder on its `PATH`.
fn with_tools(project: Project) -> (Project, PathBuf) {
    let tools = project.dir().with_file_name("tools");
    write(&tools.join("public"), "");
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    (project.with_env("PATH", &path), tools)
}

/// In a user namespace the service is root without the right to map owners, as in a container.
#[test]
fn as_root_a_command_reads_only_what_anyone_may() {
    for is_real_root in [true, false].into_iter().filter(|&is_real| !is_real || nix::unistd::geteuid().is_root()) {
        let (project, tools) = with_tools(Project::new());
        for (file, private, mode) in [("key", "key", 0o640), ("vault/key", "vault", 0o700)] {
            write(&tools.join(file), SECRET);
            fs::set_permissions(tools.join(private), Permissions::from_mode(mode)).unwrap();
        }
        let site = if is_real_root { Site::start(project, json!({})) } else { site_after(project, "true", 0) };
        site.succeeds(&format!("cd {} && cat public && ! cat key && ! cat vault/key", tools.display()));
    }
}

#[test]
fn a_named_pipe_leads_to_no_program_outside() {
    let (project, tools) = with_tools(Project::new());
    let pipes = [project.path("pipe"), tools.join("pipe")].map(|path| {
        nix::unistd::mkfifo(&path, nix::sys::stat::Mode::from_bits_truncate(0o666)).unwrap();
        (File::options().read(true).write(true).open(&path).unwrap(), path)
    });
    for (mut pipe, path) in pipes {
        pipe.write_all(b"outside\n").unwrap();
        let line = format!("dd if={0} iflag=nonblock count=1; echo inside | dd of={0} oflag=nonblock", path.display());
        for mode in ["read-only", "read-write"] {
            let [said] = results(
                &project,
                json!({"mode": mode, "bash": {"allow": [""]}}),
                [("shell", json!({"command": line}))],
            );
            assert!(said.contains("dd") && !said.contains("outside"), "{said}");
        }
        let mut left = [0; 64];
        let length = pipe.read(&mut left).unwrap();
        assert_eq!(&left[..length], b"outside\n");
    }
}

#[test]
fn what_the_permissions_hide_is_seen_by_no_command_and_no_tool() {
    let project = Project::new();
    project.write("deploy/live.conf", SECRET).write("keys/a", SECRET);
    let permissions = json!({"hide": ["deploy/live.conf", "keys/"]});
    let calls = [("read_file", json!({"path": "keys/a"})), ("search", json!({"pattern": "plum"}))];
    let [read, found] = results(&project, permissions.clone(), calls);
    assert!(read.contains("permissions.hide") && found.contains("No line"), "{read}\n{found}");
    Site::start(project, permissions).prevents_each(["cat deploy/live.conf", "cat keys/a"]);
}

#[test]
fn a_hidden_file_that_is_replaced_stays_hidden_or_ends_the_command() {
    let site = Site::start(Project::new(), json!({}));
    let scratch = |name: &str| {
        let runs = fs::read_dir(site.project.tmp_dir()).unwrap().flatten();
        runs.map(|run| run.path().join("shared").join(name)).find(|file| file.exists())
    };
    site.project.write("key", "old");
    for (mode, status) in [("read-only", "OK"), ("read-write", "KILLED")] {
        site.permit(json!({"mode": mode, "hide": ["key"]}));
        let line = "cd $GLASSBOX_SCRATCH; touch waiting; while test -e waiting; do sleep 0.05; done; cd -; ! cat key";
        let summary = std::thread::scope(|scope| {
            let run = scope.spawn(|| site.summary(json!({"command": line})));
            eventually("the command waits", || scratch("waiting").is_some());
            fs::rename(site.project.write("new", SECRET).path("new"), site.project.path("key")).unwrap();
            if status == "OK" {
                fs::remove_file(scratch("waiting").unwrap()).unwrap();
            }
            run.join().unwrap()
        });
        assert_eq!(summary["status"], status, "{summary:#}");
        if status == "KILLED" {
            assert_shows(&summary["warnings"], &["hidden file"]);
        }
    }
}

#[test]
fn a_test_reads_its_env_file_and_the_model_gets_none_of_its_secrets() {
    let project = Project::new();
    project.write("api/.env.local", format!("export DB_PASSWORD=\"{SECRET}\"\r\nPORT=4711\r\n")).write("notes", SECRET);
    let line = json!({"command": "cut -d= -f2 api/.env.local"});
    let said = results(&project, json!({}), [("shell", line.clone()), ("read_file", json!({"path": "notes"}))]);
    assert!(said[0].contains("4711") && said.iter().all(|said| !said.contains(SECRET)), "{said:?}");
    let output = Site::start(project, json!({})).succeeds(line["command"].as_str().unwrap());
    assert!(output.contains("4711") && !output.contains(SECRET), "{output}");
}
