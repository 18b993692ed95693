//! Images that declare where their data is, and what a savepoint's own image gives away.

use super::{names_of_savepoints, savepoint};
use crate::engine::{Container, IDLE, docker};
use crate::support::{Project, assert_shows};
use std::sync::Once;

const DATABASE: &str = "glassbox-test-database";

/// A container whose image has `VOLUME /lib/data /tmp`. `HOST` in a flag stands for a folder of the project.
fn database(project: &Project, flags: &[&str]) -> Container {
    static MAKE: Once = Once::new();
    MAKE.call_once(|| {
        let changes = ["--change=VOLUME /lib/data/ /tmp", "--change=ENV DATA=/lib/data MODE=usual"];
        docker(&["commit", changes[0], changes[1], &Container::run(&[], IDLE).name, DATABASE]);
    });
    project.write("data/file", "");
    let flags = Vec::from_iter(flags.iter().map(|flag| flag.replace("HOST", project.path("data").to_str().unwrap())));
    Container::run_image(DATABASE, &Vec::from_iter(flags.iter().map(String::as_str)), IDLE)
}

#[test]
#[ignore = "needs Docker"]
fn a_savepoint_that_cannot_bring_the_data_back_is_refused() {
    let project = Project::new();
    for (flag, cause) in [
        ("--volume=HOST:/lib/data", "/lib/data is the host's"),
        ("--mount=type=bind,source=HOST,target=/lib/data/wal", "/lib/data/wal is the host's"),
        ("--tmpfs=/lib/data", "/lib/data is a tmpfs"),
        (
            "--mount=type=volume,source=NAME,target=/lib/data,volume-opt=type=none,volume-opt=o=bind,volume-opt=device=HOST",
            "stands for",
        ),
    ] {
        let container = database(&project, &[flag]);
        let started = container.inspect("{{.State.StartedAt}}");
        let error = savepoint(&container, &["create", "s"]).unwrap_err();
        assert_shows(&error.into(), &[cause, "mount a named volume", "nothing was changed"]);
        assert_eq!((container.inspect("{{.State.StartedAt}}"), names_of_savepoints(&container)), (started, vec![]));
    }
}

#[test]
#[ignore = "needs Docker"]
fn mounts_that_hold_none_of_the_data_are_no_obstacle() {
    let above = "--volume=HOST:/lib";
    let inside = ["--volume=HOST/file:/lib/data/config:ro", "--tmpfs=/lib/data/statistics"];
    let (project, beside) = (Project::new(), ["--volume=HOST:/init", "--tmpfs=/tmp"]);
    let container = database(&project, &[&[above][..], &inside, &beside].concat());
    container.shell("echo saved >/lib/data/rows");
    savepoint(&container, &["create", "s"]).unwrap();
    container.shell("echo changed >/lib/data/rows");
    savepoint(&container, &["restore", "s"]).unwrap();
    assert_eq!(container.shell("cat /lib/data/rows"), "saved");
}

#[test]
#[ignore = "needs Docker"]
fn an_earlier_savepoint_without_the_data_is_not_restored() {
    let project = Project::new();
    let container = database(&project, &["--volume=HOST:/lib/data"]);
    // As the first release made it.
    let name = &container.name;
    let manifest = serde_json::json!({
        "name": name, "container": name, "created": 1, "volumes": [], "notes": [], "data": null, "was_running": true,
    });
    docker(&["commit", "--message", &manifest.to_string(), name, &format!("glassbox_savepoint:{name}")]);
    assert_shows(&savepoint(&container, &["restore", name]).unwrap_err().into(), &["a bind mount", "named volume"]);

    docker(&["rm", "--force", "--volumes", name]);
    docker(&["run", "--detach", "--network=none", "--name", name, DATABASE, "sh", "-c", IDLE]);
    assert_shows(
        &savepoint(&container, &["restore", name]).unwrap_err().into(),
        &["does not hold the data in /lib/data"],
    );
}

#[test]
#[ignore = "needs Docker"]
fn a_savepoints_image_does_not_hold_the_containers_environment() {
    let project = Project::new();
    let container = database(&project, &["--rm", "--env=DB_PASSWORD=tundra-8810", "--env=MODE=moss-4471"]);
    let name = &container.name;
    for _ in ["of the first container", "of a restored one"] {
        savepoint(&container, &["create", name]).unwrap();
        let exported = project.bare(&format!("docker save glassbox_savepoint:{name}")).stdout;
        let exported = String::from_utf8_lossy(&exported);
        assert!(
            exported.contains("DATA=/lib/data") && !exported.contains("tundra-8810") && !exported.contains("moss-4471")
        );
        savepoint(&container, &["restore", name]).unwrap();
        assert_eq!(container.shell("echo $DB_PASSWORD $MODE $DATA"), "tundra-8810 moss-4471 /lib/data");
    }
    assert_eq!(
        docker(&["ps", "--all", "--quiet", "--filter", &format!("ancestor=glassbox_savepoint:{name}")]).lines().count(),
        1
    );
}
