//! Records the HTTP calls that tests make without a browser, in Node and in Python, and the variables that their
//! processes load, which hold the secrets of those calls. It also notes which tests connect to other machines.
//!
//! The calls go to the host's spool and not to the journal, as the host must empty that while the tests run.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use runner::hooks::{self, Python};

const NAME: &str = "http-client";
const NODE_MODULES: [(&str, &str); 6] = [
    ("connections.cjs", include_str!("../hooks/connections.cjs")),
    ("exchange.cjs", include_str!("../hooks/exchange.cjs")),
    ("inject.cjs", include_str!("../hooks/inject.cjs")),
    ("node-http.cjs", include_str!("../hooks/node-http.cjs")),
    ("spool.cjs", include_str!("../hooks/spool.cjs")),
    ("undici.cjs", include_str!("../hooks/undici.cjs")),
];
const PYTHON: Python<'_> = Python {
    modules: &[
        ("glassbox_connections", include_str!("../hooks/glassbox_connections.py")),
        ("glassbox_http", include_str!("../hooks/glassbox_http.py")),
        ("glassbox_exchange", include_str!("../hooks/glassbox_exchange.py")),
        ("glassbox_http_client", include_str!("../hooks/glassbox_http_client.py")),
        ("glassbox_httpx", include_str!("../hooks/glassbox_httpx.py")),
        ("glassbox_spool", include_str!("../hooks/glassbox_spool.py")),
        ("glassbox_test_clients", include_str!("../hooks/glassbox_test_clients.py")),
        ("glassbox_variables", include_str!("../hooks/glassbox_variables.py")),
    ],
    on_import: &[("glassbox_attempts", "glassbox_http.watch"), ("glassbox_attempts", "glassbox_connections.watch")],
    pytest_plugin: None,
};

struct HttpClient;

impl Plugin for HttpClient {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for HttpClient {
    fn detect(_: Command) -> Confidence {
        journal::command::POSSIBLE
    }

    fn prepare(run: Run) -> Result<Launch> {
        let launch = hooks::node(Launch::default(), &run, NAME, include_str!("../hooks/preload.cjs"), &NODE_MODULES);
        Ok(hooks::python(launch, &run, &PYTHON))
    }

    fn parse(run: Run, _: Option<i32>) -> Result<Report> {
        let mut report = journal::read(&run, NAME)?;
        report.events.extend(journal::read(&run, "connections")?.events);
        report.attrs.extend(journal::read(&run, "variables")?.attrs);
        Ok(report)
    }
}

export!(HttpClient: adapter);
