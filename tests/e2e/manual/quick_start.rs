//! Follows the quick start, command by command. The README shows the same diagnosis.

use super::Manual;
use crate::support::{BINARY, Project, assert_shows};
use serde_json::json;
use std::net::TcpListener;
use std::path::Path;

/// The shop also takes the port after its own.
fn two_free_ports() -> u16 {
    let free = |port: u16| Some(TcpListener::bind(("127.0.0.1", port)).ok()?.local_addr().ok()?.port());
    std::iter::repeat_with(|| free(0).unwrap()).find(|port| free(port + 1).is_some()).unwrap()
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn the_quick_start_shows_what_it_says() {
    let manual = Manual::read();
    let page = manual.page("docs/quick-start.md");
    let project = Project::copy_of("examples/faultshop").with_node_modules("examples/faultshop");
    let (port, folder) = (two_free_ports().to_string(), Path::new(BINARY).parent().unwrap().display());

    let mut script = format!("set -e; PATH='{folder}':$PATH; trap './stack.sh down {port}' EXIT\n");
    // The first line installs the packages, which are linked here.
    for line in &page.script_lines()[1..] {
        let line = line.replace("4100", &port).replace("/tmp/", "");
        let must_fail = line.starts_with("glassbox run");
        script += &if must_fail { format!("code=0; {line} || code=$?; [ $code = 1 ]\n") } else { line + "\n" };
    }
    let output = project.bare(&script);
    assert!(output.status.success(), "{script}\n{output:?}");

    let printed = json!(String::from_utf8_lossy(&output.stdout).replace(&port, "4100"));
    for page in [page, manual.page("README.md")] {
        let (_, sample) = page.blocks.iter().find(|(language, _)| language == "text").unwrap();
        assert_shows(&printed, &sample.lines().flat_map(|line| line.split('…')).map(str::trim).collect::<Vec<_>>());
    }
    assert_eq!(
        printed.as_str().unwrap().matches("Use address.country").count(),
        2,
        "as it is added, and as a known issue"
    );
    assert!(project.path("failure.jpeg").is_file());
}
