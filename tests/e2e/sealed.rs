//! What a run keeps of its checkout, so that it answers alike anywhere.

use crate::support::{Project, Service, assert_hides, assert_shows, repository};
use serde_json::{Value, json};
use std::fs;

const GIT: &str = "git -c user.name=test -c user.email=test@example.test";

fn revisions_of(project: &Project, runs: &[Value]) -> Vec<Value> {
    let service = Service::of(project, project.command(&["open", "--no-browser"]));
    let revision = |run: &Value| service.get(&format!("/api/runs/{}", run["run_id"].as_str().unwrap())).ok();
    runs.iter().map(|run| revision(run)["revision"].take()).collect()
}

#[test]
fn a_run_names_its_commit_and_hashes_its_work_tree() {
    let project = Project::new();
    let mut runs = vec![project.run(&[], "true")];
    project.write("a.js", "one").write(".gitignore", "*.log");
    let commit = project.bare(&format!("git init -qb trunk && git add . && {GIT} commit -qm a && git rev-parse HEAD"));
    for (file, text) in [("a.log", "ignored"), ("a.js", "two"), ("a.js", "three"), ("a.js", "two"), ("a.js", "one")] {
        runs.push(project.write(file, text).run(&[], "true"));
    }

    let revisions = revisions_of(&project, &runs);
    let [outside, clean, two, three, two_again, restored] = &revisions[..] else { unreachable!() };
    assert_eq!(outside, &Value::Null);
    assert_eq!(clean["commit"], String::from_utf8(commit.stdout).unwrap().trim());
    assert_eq!([&clean["branch"], &clean["isDirty"], &two["isDirty"]], [&json!("trunk"), &json!(false), &json!(true)]);
    assert_eq!((clean, two), (restored, two_again));
    assert!(two["workTree"] != three["workTree"] && two["workTree"] != clean["workTree"], "{revisions:?}");
}

#[test]
fn reading_the_commit_starts_nothing_that_the_checkout_names() {
    let project = Project::new();
    // The filter's name is no UTF-8, which a pattern for names would miss.
    project.write("a.js", "one").write(".gitattributes", b"*.js filter=\xff");
    let config = r#"git config core.fsmonitor 'touch ../monitored; :' &&
        git config "$(printf 'filter.\377.clean')" 'touch ../filtered; cat'"#;
    assert!(project.bare(&format!("git init -q && git add . && {GIT} commit -qm a && {config}")).status.success());
    let project = project.with_env("LC_ALL", "C.UTF-8");
    let run = project.write("a.js", "two").run(&[], "true");
    let marks = || ["../monitored", "../filtered"].map(|mark| project.path(mark).exists());
    assert_eq!((marks(), &revisions_of(&project, &[run])[0]["isDirty"]), ([false; 2], &json!(true)));
    project.bare("git status");
    assert_eq!(marks(), [true; 2], "git itself starts them");
}

#[test]
fn a_summary_is_made_again_with_its_own_plugins_and_source_maps_when_the_checkout_is_gone() {
    let project = Project::new();
    let map =
        json!({"version": 3, "sources": ["../src/pay.ts"], "sourcesContent": ["charge(card);"], "mappings": "AAAA"});
    project.write("dist/app.js", "c(d);\n//# sourceMappingURL=app.js.map").write("dist/app.js.map", map.to_string());
    let thrown = format!("ERROR card declined\n    at c ({}:1:1)\n", project.path("dist/app.js").display());
    project
        .write("app.log", format!("INFO tick\n{thrown}"))
        .write("glassbox.toml", "[plugins.rank]\nenabled = false\n");
    let first = project.digest(&["app.log"]);
    assert_shows(&first, &["src/pay.ts", "charge(card);", "tick"]);
    assert_hides(&project.digest(&["--plugin", "rank", "app.log"]), &["tick"]);

    fs::remove_dir_all(project.dir()).unwrap();
    fs::create_dir(project.dir()).unwrap();
    let again = project.json(&["query", "--json", first["run_id"].as_str().unwrap(), "summary", "--budget", "1000"]);
    assert_eq!(again["summary"], first);
}

#[test]
fn a_damaged_seal_is_a_warning() {
    let project = Project::new();
    let first = project.write("app.log", "ERROR card declined\n").digest(&["app.log"]);
    fs::write(project.base_dir().join("runs").join(first["run_id"].as_str().unwrap()).join("seal.json"), "{").unwrap();
    let again = project.query(&["summary", "--budget", "900"]);
    assert_shows(&again["summary"], &["card declined", "seal.json", "run the command or the digest again"]);
}

#[test]
fn a_filter_chooses_what_is_held_of_a_long_output() {
    let project = Project::new();
    let line = "seq 1 30000; echo 'error: the linker ran out of memory'; seq 1 30000; exit 1";
    assert_shows(&project.run(&[], line)["output"], &["the linker ran out of memory"]);
    let untrimmed = project.run(&["--without", "trim"], line);
    assert_hides(&untrimmed["output"], &["linker"]);
    assert_shows(&untrimmed["output"], &["30000"]);
}

#[test]
fn the_stored_choice_of_plugins_keeps_a_pin_and_no_secret() {
    let project = Project::new();
    let [filter, embedder] =
        ["fold", "openai-embeddings"].map(|name| fs::read(repository(&format!("plugins/dist/{name}.wasm"))).unwrap());
    let pin = glassbox_plugins::sha256_of(&filter);
    let choice = format!(
        "[plugins.fold]\nfile = 'f.wasm'\nsha256 = '{pin}'\n[plugins.openai-embeddings]\nsettings = {{ queryPrefix = 'made-up-Kq71zz' }}"
    );
    project.write("glassbox.toml", choice).write("f.wasm", filter).write(".env", "API_TOKEN=made-up-Kq71zz");
    let first = project.write("app.log", "ERROR card declined\n").digest(&["app.log"]);
    assert_eq!(first.get("warnings"), None);
    let database = rusqlite::Connection::open(project.base_dir().join("glassbox.sqlite")).unwrap();
    let stored: String = database.query_row("SELECT details FROM runs", [], |row| row.get(0)).unwrap();
    assert!(stored.contains("openai-embeddings") && !stored.contains("Kq71zz"), "{stored}");

    project.write("f.wasm", embedder);
    assert_shows(&project.query(&["summary", "--budget", "900"])["summary"], &["card declined", "the pin is"]);
}
