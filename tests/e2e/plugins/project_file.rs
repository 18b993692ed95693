//! `glassbox.toml`.

use super::*;
use crate::support::{assert_hides, assert_shows};
use std::os::unix::fs::symlink;

#[test]
fn it_gives_the_defaults_of_a_run_and_flags_win() {
    let project = Project::new();
    project
        .write("glassbox.toml", "[run]\nlog_files = ['app.log']\nlevels = ['INFO']\ntimeout_ms = 1500\nbudget = 300\n");
    let line = "echo 'INFO cart opened' >> app.log; echo 'ERROR card declined' >> app.log; echo 'INFO b' >> b.log";
    let summary = project.run(&[], &format!("{line}; sleep 60"));
    assert_shows(&summary, &["TIMEOUT", "cart opened"]);
    assert_hides(&summary, &["card declined"]);
    assert_shows(
        &project.run(&["--levels=ERROR", "--timeout=0"], &format!("{line}; sleep 2; false")),
        &["FAILED", "card declined"],
    );
    assert_hides(&project.run(&["--log-file=b.log"], &format!("{line}; false")), &["cart opened"]);
    let length =
        |flags| project.run(flags, "seq -f 'error: item %g is missing' 400 | tr 0-9 a-j; false").to_string().len();
    assert!(length(&[]) < length(&["--budget=1000"]));

    project.write("glassbox.toml", "[run]\ncontainers = 'shop-api'\nsource_maps = 'dist'\n");
    let project = project.with_env("DOCKER_HOST", "unix:///nonexistent/docker.sock");
    project.run(&[], "false");
    assert_shows(&project.query(&["warnings"]), &["shop-api", "dist does not exist"]);
}

#[test]
fn it_is_found_upwards_but_not_beyond_the_repository() {
    let project = Project::new();
    project.write("glassbox.toml", "[run]\nlog_files = ['api/app.log']\n").write("api/notes", "");
    let run_in_api = || {
        let output = project.command(&["run", "--json", TWO_ERRORS]).current_dir(project.path("api")).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    assert_shows(&run_in_api(), &["card declined"]);
    project.write("api/.git", "gitdir: elsewhere");
    assert_hides(&run_in_api(), &["card declined"]);
}

#[test]
fn it_chooses_orders_and_leaves_out_plugins() {
    let project = Project::new();
    project.write("tools/f.wasm", fs::read(frozen("filter")).unwrap());
    project.write(
        "glassbox.toml",
        "[plugins.frozen-filter]\nfile = 'tools/f.wasm'\norder = 99\n[plugins.fold]\nenabled = false\n",
    );
    let chain = |flag: &[&str]| {
        project.run(&[&["--log-file=app.log"], flag].concat(), TWO_ERRORS);
        let steps = project.query(&["plugins"])["filters"].take();
        steps.as_array().unwrap().iter().map(|step| step["filter"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let has = |chain: Vec<String>, name: &str| chain.iter().any(|filter| filter == name);
    let plain = chain(&[]);
    assert_eq!(plain.last().unwrap(), "frozen-filter");
    assert!(!has(plain, "fold"));
    assert!(has(chain(&["--plugin=fold"]), "fold"));
    assert!(!has(chain(&["--without=frozen-filter"]), "frozen-filter"));
}

#[test]
fn a_plugin_that_is_missing_or_not_the_pinned_one_is_left_out_and_never_fetched() {
    let project = Project::new();
    let run = |hash: &str| {
        let table = format!("[plugins.frozen-filter]\nsource = 'oci://localhost/acme/tool:1'\nsha256 = '{hash}'\n");
        project.write("glassbox.toml", table).run(&["--log-file=app.log"], TWO_ERRORS)
    };
    let hash = sha256(fs::read(frozen("filter")).unwrap());
    assert_shows(
        &run(&hash),
        &["healthz", &format!("glassbox plugin install oci://localhost/acme/tool:1 --sha256 {hash}")],
    );
    project.succeeds(&["plugin", "install", &frozen("filter")]);
    assert_hides(&run(&hash), &["healthz"]);
    assert_shows(&run(&"0".repeat(64)), &["healthz", "was not loaded", &hash]);
}

#[test]
fn a_mistake_is_told_with_its_line_and_key() {
    let project = Project::new();
    project.write("p.wasm", unruly(&[]));
    let unruly = "[plugins.unruly]\nfile = 'p.wasm'\n[plugins.unruly.settings]\n";
    for (text, line, mention) in [
        ("[run]\n\nbudget = ".to_owned(), 3, "not valid TOML"),
        ("[run]\nbugdet = 500".to_owned(), 2, "`bugdet`: no such key here; use one of: containers"),
        ("[run]\nbudget = 5".to_owned(), 2, "out of range"),
        ("[run]\ntimeout_ms = '5s'".to_owned(), 2, "`timeout_ms`: give a whole number"),
        ("[run]\nlevels = ['LOUD']".to_owned(), 2, "unknown log level"),
        ("[plugins.rank]\nsha256 = 'abc'".to_owned(), 2, "64 hex digits"),
        (format!("{unruly}as = 'filter'\norder = 7"), 5, "the setting `order`: want string"),
        (format!("{unruly}\n\nordre = ''"), 6, "the setting `ordre`"),
        ("[plugins.generic]\nsettings.loud = true".to_owned(), 2, "takes no settings"),
    ] {
        project
            .write("glassbox.toml", text)
            .refuses(&["run", "touch ran"], &[&format!("glassbox.toml:{line}: "), mention]);
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn it_reads_the_same_as_other_editors_save_it() {
    let project = Project::new();
    let clean = "# café\n[run]\nlog_files = ['logs/../app.log']\n";
    project.write("logs/notes", "");
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16,
        b"# caf\xe9\r[Run]\rLog-Files = 'logs\\..\\app.log'".to_vec(),
    ] {
        assert_shows(&project.write("glassbox.toml", saved).run(&[], TWO_ERRORS), &["card declined"]);
    }
}

#[test]
fn a_cloned_file_grants_nothing_and_reaches_nothing_outside() {
    let project = Project::new();
    project.write(".git/HEAD", "").write("../private.log", "dear diary");
    symlink("..", project.path("up")).unwrap();
    symlink("../later.log", project.path("later.log")).unwrap();
    let absolute = format!("[run]\nlog_files = [{:?}]", project.home());
    for (text, mention) in [
        ("[plugins.rank]\ngrants = ['launch']", "cannot grant anything"),
        ("[plugins.rank]\nsource = '--yes'", "https://"),
        ("[plugins.x]\nfile = '../p.wasm'", "leads out of the project"),
        ("[plugins.'../p.wasm']", "a plugin's name"),
        ("[run]\nlog_files = ['../private.log']", "leads out of the project"),
        ("[run]\nlog_files = ['up/private.log']", "leads out of the project"),
        ("[run]\nlog_files = ['new/../../private.log']", "leads out of the project"),
        (&absolute, "leads out of the project"),
        ("[run]\nlog_files = ['later.log']", "link to nothing"),
        ("[run]\nlog_files = ['.env']", "may hold secrets"),
        ("[run]\nsource_maps = 'up'", "leads out of the project"),
    ] {
        project.write("glassbox.toml", text).refuses(&["run", "true"], &[mention]);
    }

    project.write("checks", CHECKS).write("a.wasm", fs::read(frozen("adapter")).unwrap());
    project.write("glassbox.toml", "[plugins.frozen-adapter]\nfile = 'a.wasm'");
    assert_shows(&project.run(&[], "sh checks"), &["was denied \"launch\""]);

    fs::remove_file(project.path("glassbox.toml")).unwrap();
    symlink("../private.log", project.path("glassbox.toml")).unwrap();
    project.refuses(&["run", "true"], &["make it a plain file"]);
}
