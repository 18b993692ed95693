//! Backend logs, from files and from containers.

use crate::engine::{Container, IDLE, IMAGE, Proxy, docker};
use crate::support::{Project, assert_shows, eventually, flatten};
use serde_json::Value;
use std::process::Stdio;

/// The records of the latest run's backend, without the names of their sources.
fn records(project: &Project) -> Vec<String> {
    let reply = project.query(&["backend_logs", "--levels", "full"]);
    let entries = reply["backend_logs"].as_array().unwrap().iter().map(flatten);
    entries.filter(|entry| !entry.starts_with('[')).collect()
}

fn line_of(project: &Project, text: &str) -> Value {
    project.query(&["search", text])["matches"][0]["line"].clone()
}

#[test]
fn a_file_is_followed_from_the_start_of_the_run_through_rotation_and_truncation() {
    let project = Project::new();
    project.write("app.log", "ERROR before\n");
    let line = "echo ERROR one >>app.log; mv app.log app.log.1; echo ERROR two >app.log; sleep 0.5; \
                cp app.log app.log.2; echo ERROR three, and longer >app.log; echo ERROR late >new.log";
    project.run(&["--log-file", "app.log", "--log-file", "new.log"], line);
    assert_eq!(records(&project), ["ERROR one", "ERROR two", "ERROR three, and longer", "ERROR late"]);
}

#[test]
fn a_silent_file_gives_its_last_words() {
    let project = Project::new();
    project.write("app.log", format!("FATAL long ago\n{}FATAL port is taken\n", "INFO serving\n".repeat(60)));
    project.run(&["--log-file", "app.log"], "false");
    assert_eq!((line_of(&project, "port is taken"), line_of(&project, "long ago")), (50.into(), Value::Null));
    assert_eq!(records(&project), [""; 0], "they are not the run's");
}

#[test]
fn a_file_that_cannot_be_followed_costs_only_itself() {
    let project = Project::new();
    project.bare("mkdir folder; mkfifo pipe");
    let files = ["missing.log", "folder", "pipe", "app.log"].map(|name| ["--log-file", name]).concat();
    let summary = project.run(&files, "echo ERROR kept >app.log");
    assert_eq!(summary["status"], "OK");
    assert_eq!(records(&project), ["ERROR kept"]);
    assert_shows(
        &project.query(&["warnings"]),
        &["missing.log\" does not exist", "folder\" is a folder", "pipe\" is a pipe"],
    );
}

#[test]
fn without_an_engine_only_the_container_is_missing() {
    let project = Project::new();
    let host = format!("unix://{}", project.path("none.sock").display());
    let summary = project.with_env("DOCKER_HOST", &host).run(&["--container", "api"], "exit 3");
    assert_eq!(summary["exit_code"], 3);
    assert_shows(&summary["warnings"], &["container api", "none.sock", "start Docker, or set DOCKER_HOST"]);
}

#[test]
#[ignore = "needs Docker"]
fn a_container_gives_exactly_the_lines_of_the_run_with_or_without_a_terminal() {
    for terminal in ["--tty=false", "--tty"] {
        let (project, container) = (Project::new(), Container::run(&[terminal], IDLE));
        project.bare(&container.logging("seq 300; echo ERROR before"));
        eventually("the engine has the old lines", || docker(&["logs", &container.name]).contains("before"));
        let long_line = "printf ERROR; printf \" %s\" $(seq 9000); echo";
        project.run(
            &["--container", &container.name],
            &container.logging(&format!("echo ERROR first; {long_line}; sleep 0.2; echo ERROR last >&2")),
        );
        assert_eq!(
            ["ERROR first", "ERROR 1 2 3", "8999 9000", "ERROR last"].map(|text| line_of(&project, text)),
            [1, 2, 2, 3]
        );
        assert_eq!(line_of(&project, "before"), Value::Null);
        assert_eq!(line_of(&project, "Z "), Value::Null, "a stamp of the engine's was left in");
    }
}

#[test]
#[ignore = "needs Docker"]
fn a_burst_at_the_very_end_is_kept_whole() {
    let (project, container) = (Project::new(), Container::run(&[], IDLE));
    project.run(&["--container", &container.name], &container.logging("seq 100000 | sed \"s/.*/INFO line &./\""));
    assert_eq!(line_of(&project, "line 100000."), 100_000);
}

#[test]
#[ignore = "needs Docker"]
fn a_container_is_followed_through_exit_restart_and_re_creation() {
    let project = Project::new();
    let container = Container::run(&[], "echo INFO up; trap 'echo FATAL down; exit 3' TERM; sleep 1000 & wait");
    let name = &container.name;
    eventually("it is up", || !docker(&["logs", name]).is_empty());
    let again = format!("docker run --network=none --name {name} {IMAGE} echo INFO anew");
    let line =
        format!("docker restart {name}; sleep 0.5; docker stop {name}; sleep 0.5; docker rm {name}; {again}; false");
    let summary = project.run(&["--container", name], &line);
    assert_eq!(records(&project), ["FATAL down", "INFO up", "FATAL down", "INFO anew"]);
    assert_shows(&summary, &["exited with code 3"]);
    assert_shows(&project.query(&["search", "restarted"]), &[&format!("container {name} restarted")]);
}

#[test]
#[ignore = "needs Docker"]
fn a_container_that_the_command_starts_is_followed_though_it_removes_itself() {
    let (project, container) = (Project::new(), Container::unstarted());
    let greedy = "echo INFO loading; sleep 1; exec tail /dev/zero";
    let line = format!(
        "docker run --rm --network=none -m 16m --memory-swap 16m --name {} {IMAGE} sh -c '{greedy}'",
        container.name
    );
    let summary = project.run(&["--container", &container.name], &line);
    assert_eq!(records(&project), ["INFO loading"]);
    assert_shows(&summary, &["ran out of memory", "exited with code 137"]);
}

#[test]
#[ignore = "needs Docker"]
fn a_container_that_died_before_the_run_says_why() {
    let (project, container) = (Project::new(), Container::run(&[], "echo FATAL no database; exit 7"));
    docker(&["wait", &container.name]);
    assert_shows(
        &project.run(&["--container", &container.name], "false"),
        &["not running", "code 7", "FATAL no database"],
    );
}

#[test]
#[ignore = "needs Docker"]
fn containers_go_by_compose_names_and_ids_and_an_unknown_name_lists_near_ones() {
    let (project, shop) = (Project::new(), Container::unstarted());
    let in_shop = format!("--label=com.docker.compose.project={}", shop.name);
    let [api, worker] = ["api", "NAME-worker"]
        .map(|service| Container::run(&[&in_shop, &format!("--label=com.docker.compose.service={service}")], IDLE));
    let line = format!("{}; {}", api.logging("echo INFO api"), worker.logging("echo INFO worker"));
    let heard = |name: &str| {
        project.run(&["--container", name], &line);
        std::collections::BTreeSet::from_iter(records(&project)).into_iter().collect::<Vec<_>>()
    };
    assert_eq!(heard(&shop.name), ["INFO api", "INFO worker"]);
    assert_eq!(heard(&format!("{}/api", shop.name)), ["INFO api"]);
    assert_eq!(heard(&format!("{}-worker", worker.name)), ["INFO worker"]);
    assert_eq!(heard(&api.inspect("{{.Id}}")[..12]), ["INFO api"]);
    let mistyped = format!("{}x", api.name);
    assert_shows(
        &project.run(&["--container", &mistyped], "false")["warnings"],
        &[&mistyped, &format!("containers: {}", api.name)],
    );
}

#[test]
#[ignore = "needs Docker"]
fn an_engine_that_goes_away_costs_only_the_rest_of_the_log() {
    let (project, container, proxy) = (Project::new(), Container::run(&[], IDLE), Proxy::start(None));
    let line = "touch started; until [ -e gone ]; do sleep 0.05; done; exit 3";
    let mut command = project.command(&["run", "--json", "--container", &container.name, "--", line]);
    let glassbox = command.env("DOCKER_HOST", proxy.host()).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the command has started", || project.path("started").exists());
    project.bare(&format!("{}; sleep 1", container.logging("echo ERROR heard")));
    drop(proxy);
    project.write("gone", "");
    assert_eq!(glassbox.wait_with_output().unwrap().status.code(), Some(3));
    assert_eq!(records(&project), ["ERROR heard"]);
    assert_shows(&project.query(&["warnings"]), &[&container.name, "engine went away"]);
}
