//! The OpenAPI document, judged by the tools that users feed it to.

use super::{TOKEN, serve};
use crate::support::{BINARY, Project, repository};
use serde_json::{Value, json};
use std::process::Output;

#[track_caller]
fn succeeded(output: Output) -> String {
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn the_command_prints_what_the_service_serves() {
    let (project, service) = serve(json!({}));
    let document: Value = service.get("/openapi.json").ok();
    assert_eq!(document["openapi"], "3.0.3");
    assert_eq!(project.json(&["openapi"]), document);
    assert_eq!(project.succeeds(&["openapi", "--yaml"]), service.get("/openapi.yaml").text);
}

#[test]
#[ignore = "needs openapi-typescript"]
fn a_generated_client_compiles_and_calls_the_service() {
    let (_served, service) = serve(json!({}));
    let client = Project::copy_of("tests/api/client").with_node_modules("tests/api/client");
    client.write("openapi.yaml", service.get("/openapi.yaml").text);
    let line =
        "PATH=node_modules/.bin:$PATH; openapi-typescript openapi.yaml -o schema.d.ts && tsc && node out/calls.js";
    let said = succeeded(client.bare(&format!("{line} {} {TOKEN}", service.url)));
    assert!(said.contains("completed approved not_found"), "{said}");
}

#[test]
#[ignore = "needs schemathesis and user namespaces"]
fn schemathesis_finds_no_server_error_and_no_mismatch() {
    let project = Project::new();
    // It makes up callbacks and remotes, so it and the service get a network that holds only themselves.
    let mut fuzz = project.program("unshare");
    fuzz.args(["--map-root-user", "--net"])
        .args(["tests/api/.venv/bin/python", "tests/api/fuzz.py"].map(repository))
        .arg(BINARY);
    succeeded(fuzz.output().unwrap());
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn swagger_ui_works_without_the_internet() {
    let (project, service) = serve(json!({}));
    succeeded(project.program("node").arg(repository("tests/api/swagger.mjs")).arg(&service.url).output().unwrap());
}
