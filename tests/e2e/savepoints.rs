//! Savepoints, through the MCP tools and the command line.

mod data;
mod engines;
mod health;

use crate::engine::{Container, Fault, IDLE, Proxy, docker};
use crate::support::{Project, assert_shows, eventually};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

/// The flags of a container that keeps one word in its own files, a named volume and an anonymous one.
const VOLUMES: [&str; 2] = ["--volume=NAME:/named", "--volume=/anonymous"];

fn write_word(container: &Container, word: &str) {
    container.shell(&format!("mkdir -p /own; for at in /own /named /anonymous; do rm -rf $at/*; mkdir $at/{word}; echo {word} >$at/{word}/file; done"));
}

#[track_caller]
fn word_in(container: &Container) -> String {
    let found = container.shell("cat /own/*/file /named/*/file /anonymous/*/file");
    let word = found.lines().next().unwrap();
    assert_eq!(Vec::from_iter(found.lines()), [word; 3], "the container is a mix of states");
    word.to_owned()
}

/// What `glassbox savepoint ARGS` prints, or its error.
fn savepoint(container: &Container, args: &[&str]) -> Result<String, String> {
    savepoint_in(&Project::new(), container, args)
}

fn savepoint_in(project: &Project, container: &Container, args: &[&str]) -> Result<String, String> {
    let output = project.glassbox(&[&["savepoint", "--container", &container.name], args].concat());
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
fn names_of_savepoints(container: &Container) -> Vec<String> {
    let list: Vec<Value> = serde_json::from_str(&savepoint(container, &["list", "--json"]).unwrap()).unwrap();
    list.iter().map(|savepoint| savepoint["name"].as_str().unwrap().to_owned()).collect()
}

/// A container whose savepoint "s" holds the word "saved", and which now holds "changed".
fn changed_since_saved(flags: &[&str]) -> Container {
    let container = Container::run(&[&VOLUMES, flags].concat(), IDLE);
    write_word(&container, "saved");
    savepoint(&container, &["create", "s"]).unwrap();
    write_word(&container, "changed");
    container
}

#[test]
#[ignore = "needs Docker, PostgreSQL and Node"]
fn the_rows_of_a_postgresql_come_back_after_a_scenario() {
    let script = r#"
        echo postgres:x:70:70::/:/bin/sh >/etc/passwd; chown 70:70 /data; bin=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)
        [ -f /data/PG_VERSION ] || /bin/su postgres -c "$bin/initdb --no-sync --no-locale --auth=trust /data"
        exec /bin/su postgres -c "exec $bin/postgres -D /data -k /data -c listen_addresses= -c fsync=off""#;
    let of_the_host = ["/usr", "/lib", "/lib64"].into_iter().filter(|path| std::path::Path::new(path).exists());
    let mounts = Vec::from_iter(of_the_host.map(|path| format!("--volume={path}:{path}:ro")));
    let flags = ["--volume=NAME:/data", "--stop-signal=INT", "--env=PATH=/bin"];
    let database = Container::run(&Vec::from_iter(mounts.iter().map(String::as_str).chain(flags)), script);
    let psql = |sql: &str| {
        format!(
            "docker exec {} sh -c '/usr/lib/postgresql/*/bin/psql -h /data -U postgres -Atc \"{sql}\"'",
            database.name
        )
    };
    let project = Project::new().with_env("GLASSBOX_SAVEPOINT_CONTAINER", &database.name);
    let sql = |sql: &str| String::from_utf8(project.bare(&psql(sql)).stdout).unwrap();
    eventually("PostgreSQL is up", || sql("select 1") == "1\n");
    sql("create table orders as select generate_series(1, 1000) as id");

    let mut mcp = project.mcp(&[]);
    let created = mcp.text("create_sandbox_savepoint", json!({"savepoint_name": "seeded"}));
    assert_eq!(created, r#"{"ok":true,"message":"Savepoint \"seeded\" created."}"#);
    let mut scenario = |command: String, restores: bool| {
        let arguments = json!({"entry_command": command, "restore_savepoint_after": restores, "savepoint_name": "seeded", "timeout_ms": 3000});
        mcp.call("run_deterministic_scenario", arguments)["passed"].take()
    };
    assert_eq!(scenario(psql("delete from orders where id > 10"), false), true);
    assert_eq!(sql("select count(*) from orders"), "10\n");
    assert_eq!(scenario(format!("{}; sleep 600", psql("drop table orders; create table junk ()")), true), false);
    eventually("PostgreSQL is up again", || sql("select 1") == "1\n");
    assert_eq!(
        sql("select count(*), sum(id), (select count(*) from pg_stat_user_tables) from orders"),
        "1000|500500|1\n"
    );

    let mistyped = json!({"entry_command": "touch ran", "restore_savepoint_after": true, "savepoint_name": "seded"});
    let error = mcp.error("run_deterministic_scenario", mistyped);
    assert!(
        error.starts_with("Restore savepoint failed: no savepoint \"seded\"") && error.contains("savepoints: seeded"),
        "{error}"
    );
    assert!(!project.path("ran").exists());
}

#[test]
#[ignore = "needs Docker"]
fn a_restore_keeps_the_settings_and_leaves_the_hosts_folders_alone() {
    let project = Project::new();
    let bind = format!("--volume={}:/host", project.dir().display());
    let settings = [
        "--env=MODE=a b",
        "--label=team=shop",
        "--restart=unless-stopped",
        "--publish=127.0.0.1:4600:80",
        "--memory=64m",
    ];
    let container = Container::run(&[&VOLUMES[..], &settings, &[&bind, "--workdir=/bin"]].concat(), IDLE);
    write_word(&container, "saved");
    container.shell("chown -R 70:71 /named; chmod 750 /named");
    let created = savepoint(&container, &["create", "s"]).unwrap();
    assert!(created.contains("/host is the host's") && created.contains("it is not saved"), "{created}");
    write_word(&container, "changed");
    container.shell("touch /host/mine /named/.hidden; chmod 777 /named");
    let settings = || {
        let mut all: Value = serde_json::from_str(&container.inspect("{{json .}}")).unwrap();
        all["Mounts"].as_array_mut().unwrap().sort_by_key(|mount| mount["Destination"].to_string());
        let mounts = all["Mounts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|mount| json!([mount["Source"], mount["Destination"], mount["RW"]]));
        let mounts = Vec::from_iter(mounts);
        (all["Config"]["Image"], all["HostConfig"]["Mounts"]) = Default::default();
        (mounts, all["Name"].take(), all["Config"].take(), all["HostConfig"].take())
    };
    let before = settings();

    savepoint(&container, &["restore", "s"]).unwrap();
    assert_eq!(word_in(&container), "saved");
    assert_eq!(
        container.shell("ls -A /named; stat -c '%u:%g %a' /named; stat -c %u /named/saved/file"),
        "saved\n70:71 750\n70"
    );
    assert!(project.path("mine").exists());
    assert_eq!(settings(), before);
}

#[test]
#[ignore = "needs Docker"]
fn names_stay_distinct_and_reuse_replaces() {
    // These are paused rather than stopped, which is quicker.
    let [first, second] = [(); 2].map(|()| Container::run(&[&VOLUMES[..], &["--rm"]].concat(), IDLE));
    let (plain, spaced) = (format!("{}_b", first.name), format!("{} b", first.name));
    for (container, name, word) in [
        (&first, &plain, "replaced"),
        (&first, &spaced, "spaced"),
        (&first, &plain, "plain"),
        (&second, &plain, "other"),
    ] {
        write_word(container, word);
        savepoint(container, &["create", name]).unwrap();
    }
    assert_eq!(
        docker(&["run", "--rm", "--network=none", &format!("glassbox_savepoint:{plain}"), "ls", "/own"]),
        "plain"
    );
    assert_eq!(names_of_savepoints(&first), [spaced.as_str(), &plain]);
    for (name, word) in [(&spaced, "spaced"), (&plain, "plain")] {
        savepoint(&first, &["restore", name]).unwrap();
        assert_eq!(word_in(&first), word);
    }
    savepoint(&first, &["remove", &plain]).unwrap();
    assert_eq!((names_of_savepoints(&first), names_of_savepoints(&second)), (vec![spaced], vec![plain]));
}

#[test]
#[ignore = "needs Docker"]
fn a_restore_that_cannot_work_changes_nothing() {
    let container = changed_since_saved(&[]);
    let identity = container.inspect("{{.Id}} {{.State.StartedAt}}");
    let sharer = Container::run(&[&format!("--volume={}:/shared", container.name)], IDLE);
    let error = savepoint(&container, &["restore", "s"]).unwrap_err();
    assert_shows(&error.into(), &[&sharer.name, "volume at /named", "nothing was changed"]);
    assert_shows(
        &savepoint(&container, &["restore", "t"]).unwrap_err().into(),
        &["no savepoint \"t\"", "savepoints: s"],
    );
    assert_eq!(
        (container.inspect("{{.Id}} {{.State.StartedAt}}"), word_in(&container)),
        (identity, "changed".to_owned())
    );

    docker(&["stop", &sharer.name]);
    savepoint(&container, &["restore", "s"]).unwrap();
    assert_eq!(word_in(&container), "saved");
}

#[test]
#[ignore = "needs Docker"]
fn a_restored_container_that_crashes_gives_way_to_the_old_one() {
    let container =
        Container::run(&[&VOLUMES[..], &["--rm"]].concat(), &format!("[ -e /named/poison ] && exit 9; {IDLE}"));
    write_word(&container, "poison");
    savepoint(&container, &["create", "s"]).unwrap();
    write_word(&container, "changed");
    assert_shows(
        &savepoint(&container, &["restore", "s"]).unwrap_err().into(),
        &["exited at once", "back as they were"],
    );
    assert_eq!(word_in(&container), "changed");
}

/// Runs `glassbox savepoint ARGS` with a fault at one of its steps; at `Hang` it is killed. Returns the request that
/// met the fault and whether glassbox reported success, or `None` if the call has fewer steps.
fn break_step(container: &Container, args: &[&str], fault: Fault, step: usize) -> Option<(String, bool)> {
    let proxy = Proxy::start(Some((fault, step)));
    let mut command = Command::new(crate::support::BINARY);
    command.args(["savepoint", "--container", &container.name]).args(args).env("DOCKER_HOST", proxy.host());
    let mut glassbox = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the call ends or hangs", || {
        glassbox.try_wait().unwrap().is_some() || (fault == Fault::Hang && proxy.broken_request().is_some())
    });
    glassbox.kill().unwrap();
    let succeeded = glassbox.wait().unwrap().success();
    Some((proxy.broken_request()?, succeeded))
}

/// Each step of the call meets one of four cases, which run side by side; with `GLASSBOX_TEST_EXHAUSTIVE` set, all four.
/// `check` sees the container after the next call, and whether the broken call reported success.
fn break_each_step(args: &[&str], check: impl Fn(&Container, Fault, bool) + Sync) {
    let cases =
        [(Fault::Hang, "--rm=false"), (Fault::Refuse, "--rm"), (Fault::Hang, "--rm"), (Fault::Refuse, "--rm=false")];
    let stride = if std::env::var_os("GLASSBOX_TEST_EXHAUSTIVE").is_some() { 1 } else { cases.len() };
    let run_case = |first_step: usize, fault: Fault, flag: &str| {
        let container = changed_since_saved(&[flag]);
        let mut broken = 0;
        while let Some((request, succeeded)) = break_step(&container, args, fault, first_step + broken * stride) {
            println!("{flag} {fault:?} at {request}");
            assert_eq!(names_of_savepoints(&container), ["s"], "{flag} {fault:?} at {request}");
            let containers = docker(&[
                "ps",
                "--all",
                "--format={{.Names}} {{.State}}",
                "--filter",
                &format!("name={}", container.name),
            ]);
            assert_eq!(containers, format!("{} running", container.name), "{flag} {fault:?} at {request}");
            check(&container, fault, succeeded);
            broken += 1;
        }
        assert!(broken * stride >= 8, "the proxy saw only {broken} steps");
        container
    };
    std::thread::scope(|scope| {
        for (index, (fault, flag)) in cases.into_iter().enumerate() {
            scope.spawn(move || run_case(index % stride, fault, flag));
        }
    });
}

#[test]
#[ignore = "needs Docker"]
fn no_failure_or_kill_during_a_restore_loses_the_container_or_its_data() {
    break_each_step(&["restore", "s"], |container, fault, succeeded| {
        let word = word_in(container);
        if fault == Fault::Refuse {
            assert_eq!(word, if succeeded { "saved" } else { "changed" });
        }
        write_word(container, "changed");
    });
}

#[test]
#[ignore = "needs Docker"]
fn no_failure_or_kill_during_a_save_loses_the_container_or_the_earlier_savepoint() {
    break_each_step(&["create", "s"], |container, _, _| {
        assert_eq!(word_in(container), "changed");
        // Files and volumes are of one moment, whichever of the two savepoints stands.
        savepoint(container, &["restore", "s"]).unwrap();
        word_in(container);
        write_word(container, "changed");
    });
}

fn killed_while_emptying_the_volumes() -> Container {
    let container = changed_since_saved(&[]);
    let (request, _) = break_step(&container, &["restore", "s"], Fault::Hang, 14).unwrap();
    assert!(request.starts_with("PUT"), "{request}");
    std::thread::sleep(std::time::Duration::from_secs(1));
    container
}

#[test]
#[ignore = "needs Docker"]
fn work_done_after_a_killed_restore_is_not_undone() {
    let container = killed_while_emptying_the_volumes();
    docker(&["start", &container.name]);
    write_word(&container, "later");

    assert_shows(
        &savepoint(&container, &["list"]).unwrap_err().into(),
        &["interrupted", "left alone", "before-restore-"],
    );
    assert_eq!(word_in(&container), "later");
    savepoint(&container, &["restore", &names_of_savepoints(&container)[1]]).unwrap();
    assert_eq!(word_in(&container), "changed");
}

#[test]
#[ignore = "needs Docker"]
fn another_containers_work_after_a_killed_restore_is_not_undone() {
    let container = killed_while_emptying_the_volumes();
    let sharer = Container::run(&[&format!("--volume={}:/shared", container.name)], IDLE);
    sharer.shell("echo later >/shared/note");
    assert_shows(&savepoint(&container, &["list"]).unwrap_err().into(), &["left alone", "before-restore-"]);
    assert_eq!(sharer.shell("cat /shared/note"), "later");
}

#[test]
#[ignore = "needs Docker"]
fn volumes_that_cannot_be_put_back_are_not_started_on() {
    let container = killed_while_emptying_the_volumes();
    let undo = docker(&["images", "--format={{.Repository}}:{{.Tag}}", "glassbox_savepoint:before-restore-*"]);
    // Another test's image may be gone by now, so inspecting one may fail.
    let is_ours = |image: &&str| {
        let inspected = Command::new("docker").args(["inspect", image]).output().unwrap();
        String::from_utf8_lossy(&inspected.stdout).contains(&container.name)
    };
    docker(&["rmi", "--force", undo.lines().find(is_ours).unwrap()]);
    assert_shows(&savepoint(&container, &["list"]).unwrap_err().into(), &["has been deleted", "restore a savepoint"]);
    assert_eq!(container.inspect("{{.State.Running}}"), "false");
    savepoint(&container, &["restore", "s"]).unwrap();
    assert_eq!(word_in(&container), "saved");
}
