use super::RUN;
use crate::engine::{Container, IDLE, Proxy};
use crate::support::{Project, assert_shows, eventually};
use serde_json::json;
use std::fs;

/// `sources` has the same fault on the command line.
#[test]
#[ignore = "needs Docker"]
fn a_server_outlives_its_engine_and_reads_from_the_next() {
    let (project, container) = (Project::new(), Container::run(&[], IDLE));
    let socket = project.path("docker.sock");
    let start_engine = || {
        let proxy = Proxy::start(None);
        let _ = fs::remove_file(&socket);
        std::os::unix::fs::symlink(proxy.host().trim_start_matches("unix://"), &socket).unwrap();
        proxy
    };
    let host = format!("DOCKER_HOST=unix://{}", socket.display());
    let mut mcp = crate::support::Mcp::connect(&project, &["env", &host, crate::support::BINARY, "mcp"]);
    let mut run = |line: &str| {
        let arguments = json!({"entry_command": line, "target_containers": [container.name], "wait_ms": 0});
        mcp.call(RUN, arguments)["summary"].take()
    };

    let engine = start_engine();
    let summary = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the command has started", || project.path("started").exists());
            drop(engine);
            project.write("gone", "");
        });
        run("touch started; until [ -e gone ]; do sleep 0.05; done; exit 3")
    });
    assert_eq!(summary["exit_code"], 3);
    assert_shows(&summary["warnings"], &[&container.name, "engine went away"]);

    let summary = run("exit 4");
    assert_eq!(summary["exit_code"], 4);
    assert_shows(&summary["warnings"], &[&container.name, "start Docker"]);

    // The command inherits the server's DOCKER_HOST, and so reaches the new engine too.
    // The pause fails the test every time, not by chance, if `docker exec` returns before its script has ended.
    let _engine = start_engine();
    let summary = run(&format!("{}; exit 5", container.logging("sleep 0.5; echo ERROR heard again")));
    assert_shows(&summary["backend_logs"], &["heard again"]);
}
