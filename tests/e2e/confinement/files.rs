//! What a command can read and write.

use super::{SECRET, Site, committed, configure, node, write};
use crate::support::{Project, Service, assert_shows, eventually};
use serde_json::json;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

#[test]
fn a_test_in_a_read_only_repository_writes_to_a_copy() {
    let project = committed(Project::new());
    project.write("old/file", "");
    let site = Site::start(project, json!({}));
    let changes = "echo changed >a.txt && echo new >b.txt && rm -r old && mkdir old && grep changed a.txt && pwd";
    assert!(site.succeeds(changes).contains(site.project.dir().to_str().unwrap()));
    site.succeeds("grep original a.txt && test ! -e b.txt && git log");
    assert_eq!(fs::read_to_string(site.project.path("a.txt")).unwrap(), "original\n");
    assert!(site.project.path("old/file").exists() && !site.project.path("b.txt").exists());
    assert_eq!(fs::read_dir(site.project.tmp_dir()).unwrap().count(), 0, "a copy was left behind");

    site.permit(json!({"mode": "read-write"}));
    site.succeeds(changes);
    assert_eq!(fs::read_to_string(site.project.path("a.txt")).unwrap(), "changed\n");
}

#[test]
fn a_read_write_repository_gives_no_way_to_run_code_later() {
    let site = Site::start(committed(Project::new()), json!({"mode": "read-write"}));
    let outside = site.project.dir().with_file_name("outside");
    site.attempt(&format!("touch {}", outside.display()));
    assert!(!outside.exists());
    site.prevents_each([
        "touch tool && chmod u+s tool",
        "git config core.fsmonitor ./tool",
        "mkdir -p .git/hooks && touch .git/hooks/post-merge",
        "mv .git old",
    ]);
}

/// They lie beside the repository, in it, and in a folder of the `PATH`: the last two are otherwise in sight.
#[test]
fn glassboxs_files_keys_and_other_repositories_cannot_be_read() {
    for place in ["beside", "project/deep", "bin"] {
        let project = committed(Project::new());
        let top = project.dir().with_file_name(place);
        let (base, key, other) = (top.join("state"), top.join("deploy"), top.join("billing"));
        let path = format!("{}:{}", project.dir().with_file_name("bin").display(), std::env::var("PATH").unwrap());
        let project = project.with_env("GLASSBOX_BASE_DIR", base.to_str().unwrap()).with_env("PATH", &path);
        let repos = json!([
            {"name": "app", "workdir": project.dir(), "permissions": {"mode": "read-write", "bash": {"allow": [""]}}},
            {"name": "billing", "url": "git@example.test:billing", "workdir": other, "auth": {"sshKey": key}},
        ]);
        write(&base.join("config.json"), &json!({"repos": repos}).to_string());
        write(&base.join("auth.json"), &json!({"openai": SECRET}).to_string());
        for file in [
            &key,
            &other.join("a.txt"),
            &base.join("sessions/log"),
            &base.join("config.json.old-1"),
            &top.join("harmless"),
        ] {
            write(file, SECRET);
        }
        let site = Site { service: Service::start(&project), project };
        assert_eq!(site.attempt(&format!("cat {}/harmless", top.display())).0, place != "beside");
        assert!(!site.attempt("mv deep moved").0, "the next command would find them there");
        let own = ["config.json", "config.json.old-1", "auth.json", "glassbox.sqlite", "sessions/log"]
            .map(|name| base.join(name));
        let files = own.into_iter().chain([key, other.join("a.txt")]);
        site.prevents_each(files.map(|file| format!("grep -c '' {}", file.display())));
    }
}

#[test]
fn nothing_runs_in_a_repository_that_is_the_base_directory() {
    let project = Project::new();
    configure(&project, json!({}), json!({"repos": [{"name": "app", "workdir": "."}]}));
    let site = Site { service: Service::start(&project), project };
    site.post(json!({"command": "cat config.json"})).refuses(403, &["own files", "move the base directory"]);
}

#[test]
fn one_run_cannot_see_anothers_scratch_folder() {
    let site = Site::start(Project::new(), json!({"mode": "read-write"}));
    let waiting = "touch $GLASSBOX_SCRATCH/mine /tmp/mine; echo $GLASSBOX_SCRATCH >a; mv a scratch; \
                   until test -e done; do sleep 0.05; done";
    site.post(json!({"command": waiting, "waitMs": 1})).ok();
    eventually("the first run waits", || site.project.path("scratch").exists());
    site.prevents("cat $(cat scratch)/mine");
    site.succeeds("test ! -e /tmp/mine && touch done");
}

#[test]
fn toolchains_in_the_home_run_without_the_credentials_beside_them() {
    let project = Project::new();
    let home = project.dir().with_file_name("user");
    let tools = [(".cargo/bin/one", ".rustup/toolchains/x"), (".nvm/versions/v1/bin/two", ".nvm/versions/v1/lib/x")];
    let mut path = std::env::var("PATH").unwrap();
    for (program, library) in tools {
        write(&home.join(program), &format!("#!/bin/sh\ncat ~/{library}"));
        fs::set_permissions(home.join(program), fs::Permissions::from_mode(0o755)).unwrap();
        write(&home.join(library), "");
        path = format!("{}:{path}", home.join(program).parent().unwrap().display());
    }
    let credentials = [".cargo/credentials.toml", ".npmrc", ".ssh/id_ed25519", ".local/share/keyrings/login"];
    credentials.iter().for_each(|file| write(&home.join(file), SECRET));
    let path = format!("{0}:{0}/bin:{0}/.local/bin:{path}", home.display());
    let project = project.with_env("HOME", home.to_str().unwrap()).with_env("PATH", &path);
    let site = Site::start(project.with_env("RUSTUP_HOME", home.join(".rustup").to_str().unwrap()), json!({}));
    site.succeeds("one && two && touch ~/.cache-of-a-tool");
    assert!(!home.join(".cache-of-a-tool").exists());
    site.prevents_each(credentials.map(|file| format!("cat ~/{file}")));
    site.prevents("touch ~/.cargo/bin/git");
}

#[test]
fn a_link_leads_only_to_a_folder_that_the_config_file_names() {
    let project = Project::new();
    let [packages, private] = ["store/node_modules", "private/.venv"].map(|name| project.dir().with_file_name(name));
    write(&packages.join("answer.js"), "");
    write(&private.join("key"), SECRET);
    symlink(&packages, project.path("node_modules")).unwrap();
    symlink(&private, project.path(".venv")).unwrap();
    let site = Site::start(project, json!({}));
    let line = format!("{} && mkdir node_modules/.cache", node(r#"require("answer")"#));
    let summary = site.summary(json!({"command": line}));
    assert_eq!(summary["status"], "FAILED");
    assert_shows(&summary["warnings"][0], &[packages.to_str().unwrap(), "permissions.folders"]);
    let named = json!({"folders": [packages]});
    site.service.put("/api/repos/app", &json!({"permissions": named})).refuses(400, &["config file itself"]);

    site.permit(named);
    site.succeeds(&line);
    assert!(!packages.join(".cache").exists());
    site.prevents("cat .venv/key");
    for (folder, problem) in [(site.project.path(".venv"), "in the repository"), (site.project.base_dir(), "own")] {
        site.permit(json!({"folders": [folder]}));
        site.post(json!({"command": "true"})).refuses(403, &["permissions.folders", problem]);
    }
}
