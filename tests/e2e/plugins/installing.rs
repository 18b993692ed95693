//! `glassbox plugin` with files, and the grants.

use super::*;
use crate::support::{BINARY, assert_hides, assert_shows};
use serde_json::json;

#[test]
fn a_plugin_is_installed_listed_inspected_and_removed() {
    let project = Project::new();
    let hash = sha256(fs::read(frozen("filter")).unwrap());
    assert!(project.succeeds(&["plugin", "install", &frozen("filter")]).contains(&hash));
    let list = project.json(&["plugin", "list", "--json"]);
    let kinds = |name| &list.as_array().unwrap().iter().find(|plugin| plugin["name"] == name).unwrap()["kinds"];
    assert_eq!([kinds("frozen-filter"), kinds("logfmt")], [&json!(["telemetry-filter"]), &json!(["log-parser"])]);
    assert_eq!(project.json(&["plugin", "inspect", "--json", "frozen-filter"])["sha256"], hash);
    assert!(project.succeeds(&["plugin", "inspect", "generic"]).contains("it may run any code as you"));
    assert_eq!(fs::read_dir(project.dir()).unwrap().count(), 0, "nothing goes into the project");
    assert!(!project.base_dir().exists());

    project.succeeds(&["plugin", "remove", "frozen-filter"]);
    assert!(walkdir::WalkDir::new(project.home()).into_iter().all(|entry| entry.unwrap().file_type().is_dir()));
    project.refuses(&["plugin", "remove", "frozen-filter"], &["no plugin \"frozen-filter\""]);
    project.refuses(&["plugin", "remove", "rank"], &["bundled", "--without"]);
}

#[test]
fn an_installed_plugin_is_not_even_read_until_it_is_chosen() {
    let project = Project::new();
    project.succeeds(&["plugin", "install", &frozen("filter")]);
    assert_hides(&project.run(&["--log-file=app.log", "--plugin=frozen-filter"], TWO_ERRORS), &["healthz"]);
    for file in walkdir::WalkDir::new(project.home().join("components")).min_depth(2) {
        fs::write(file.unwrap().path(), "overwritten").unwrap();
    }
    let summary = project.run(&["--log-file=app.log"], TWO_ERRORS);
    assert_shows(&summary, &["healthz"]);
    assert_hides(&summary, &["frozen"]);
    project.refuses(&["run", "--plugin=frozen-filter", "true"], &["frozen-filter", "changed since it was installed"]);
}

#[test]
fn what_cannot_be_installed_leaves_the_earlier_plugin() {
    let project = Project::new();
    project.succeeds(&["plugin", "install", &frozen("filter")]);
    let before = project.json(&["plugin", "list", "--json"]);
    project.write("page.wasm", "<html>").write("newer.wasm", unruly(&[("@0.1.0", "@0.2.0")]));
    for (args, mention) in [
        (&["page.wasm"][..], "is not WebAssembly"),
        (&["newer.wasm"], "version 0.2.0 of the plugin interface"),
        (&["gone.wasm"], "gone.wasm"),
        (&[&frozen("parser"), "--sha256", &"0".repeat(64)], "has the SHA-256"),
        (&[&frozen("parser"), "--grant", "launch"], "does not ask for \"launch\""),
        (&[&frozen("filter"), "--asset", "gone.txt"], "gone.txt"),
    ] {
        project.refuses(&[&["plugin", "install"], args].concat(), &[mention, "nothing was installed"]);
    }
    assert_eq!(project.json(&["plugin", "list", "--json"]), before);
    assert_eq!(fs::read_dir(project.home().join("components")).unwrap().count(), 1);
}

#[test]
fn a_plugin_reads_the_assets_installed_with_it() {
    let project = Project::new();
    project.write("word.txt", "declined\n").succeeds(&["plugin", "install", &frozen("filter"), "--asset", "word.txt"]);
    let summary = project.run(&["--log-file=app.log", "--plugin=frozen-filter"], TWO_ERRORS);
    assert_shows(&summary, &["healthz"]);
    assert_hides(&summary, &["declined"]);
}

#[test]
fn a_denied_launch_names_the_command_that_grants_it_to_that_build_alone() {
    let project = Project::new();
    let mut wasm = fs::read(frozen("adapter")).unwrap();
    project.write("checks", CHECKS).write("my adapter.wasm", &wasm);
    let run = || project.run(&["--plugin", "my adapter.wasm"], "sh checks");
    let denied = run();
    assert_hides(&denied, &["refund is booked"]);
    let warning = denied["warnings"][0].as_str().unwrap();
    let (meaning, arguments) = warning.split_once("run: glassbox").unwrap();
    assert!(meaning.contains("run any code as you"), "{warning}");
    assert!(project.bare(&format!("cd / && '{BINARY}' {arguments}")).status.success());
    assert_shows(&run(), &["refund is booked"]);

    project.succeeds(&["plugin", "revoke", "my adapter.wasm"]);
    assert_shows(&run(), &["was denied"]);
    project.succeeds(&["plugin", "grant", "my adapter.wasm", "--yes"]);
    // A custom section, which changes nothing but the hash.
    wasm.extend(b"\0\x02\x01x");
    project.write("my adapter.wasm", &wasm);
    assert_shows(&run(), &["was denied"]);
}

#[test]
fn a_script_grants_only_by_flag() {
    let project = Project::new();
    let install = |flags: &[&str]| project.succeeds(&[&["plugin", "install", &frozen("retriever")], flags].concat());
    let grants = || project.json(&["plugin", "inspect", "--json", &frozen("retriever")])["grants"].take();
    let said = install(&[]);
    assert!(said.contains("glassbox plugin grant frozen-retriever http kb"), "{said}");
    assert!(said.contains("can send the knowledge base out"), "{said}");
    assert_eq!(grants(), json!([]));
    project.refuses(&["plugin", "grant", "frozen-retriever"], &["no terminal", "--yes"]);
    install(&["--grant", "kb"]);
    assert_eq!(grants(), json!(["kb"]));
    install(&["--yes"]);
    assert_eq!(grants(), json!(["http", "kb"]));
    project.succeeds(&["plugin", "remove", "frozen-retriever"]);
    assert_eq!(grants(), json!([]));
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_is_asked_about_each_grant() {
    let project = Project::new();
    let install = format!("{BINARY} plugin install {}", frozen("retriever"));
    let screen = project.bare(&format!("printf '\\nyes\\n' | script -qec '{install}' /dev/null")).stdout;
    assert!(String::from_utf8_lossy(&screen).contains("It asks to read the knowledge base"));
    assert_eq!(project.json(&["plugin", "inspect", "--json", "frozen-retriever"])["grants"], json!(["kb"]));
}

#[test]
fn the_library_is_in_the_users_data_directory_and_never_relative() {
    let data = tempfile::tempdir().unwrap();
    let home = data.path().to_str().unwrap();
    let project = Project::new().with_env("GLASSBOX_HOME", "").with_env("XDG_DATA_HOME", home).with_env("HOME", home);
    project.succeeds(&["plugin", "install", &frozen("filter")]);
    assert_eq!(fs::read_dir(home).unwrap().count(), 1);
    let project = project.with_env("GLASSBOX_HOME", "here");
    project.refuses(&["plugin", "install", &frozen("filter")], &["GLASSBOX_HOME", "absolute"]);
}
