use crate::support::*;
use expect_test::{Expect, expect};
use glassbox_plugins::{Choice, Kind, Plugins, Roots};
use std::fs;
use std::os::unix::fs::symlink;
use tempfile::TempDir;

fn tree() -> (TempDir, Roots) {
    let dir = TempDir::new().unwrap();
    let files = [
        "outside/private.txt",
        "run/stdout",
        "run/a.json",
        "run/deep/b.json",
        "run/deep/er/c.json",
        "run/odd[1]{a,b}*.txt",
        "run/.env",
        "project/app.js",
        "project/.env",
        "project/.env.local",
        "project/api/.ENV",
        "project/tls/server.key",
        "project/.git/config",
        "project/auth.json",
        "project/.glassbox/runs.db",
        "project/.ssh/notes",
        "project/id_ed25519",
    ];
    for file in files {
        let path = dir.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file).unwrap();
    }
    let links = [
        ("run/inner.json", "deep/b.json"),
        ("run/leak.txt", "../outside/private.txt"),
        ("run/door", "../outside"),
        ("run/circle", "."),
        ("project/notes.txt", ".env"),
        ("project/history", ".git"),
    ];
    for (link, target) in links {
        symlink(target, dir.path().join(link)).unwrap();
    }
    nix::unistd::mkfifo(&dir.path().join("run/pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let roots = roots_in(dir.path());
    (dir, roots)
}

#[track_caller]
fn check(orders: &[&str], expect: Expect) {
    let (_dir, roots) = tree();
    expect.assert_eq(&table(orders, |order| ask(unruly(), &roots, order)));
}

#[test]
fn globs_match_files_in_order() {
    let orders = [
        "find run *.json",
        "find run **/*.json",
        "find run deep/*",
        "find run ./de*/*/?.json",
        "find run {stdout,deep/b.json}",
        "find run stdout",
        "find run missing",
        "find run missing/*",
        "find run deep",
        "find run [",
        "open run odd[1]{a,b}*.txt",
    ];
    check(
        &orders,
        expect![[r#"
        "find run *.json" => a.json:10 inner.json:15
        "find run **/*.json" => a.json:10 deep/b.json:15 deep/er/c.json:18 inner.json:15
        "find run deep/*" => deep/b.json:15
        "find run ./de*/*/?.json" => deep/er/c.json:18
        "find run {stdout,deep/b.json}" => deep/b.json:15 stdout:10
        "find run stdout" => stdout:10
        "find run missing" =>
        "find run missing/*" =>
        "find run deep" =>
        "find run [" => failed: error parsing glob '[': unclosed character class; missing ']' (invalid)
        "open run odd[1]{a,b}*.txt" => run/odd[1]{a,b}*.txt
    "#]],
    );
}

#[test]
fn reads_are_ranged() {
    let orders = [
        "read run stdout",
        "range run stdout 4 3",
        "range run stdout 18446744073709551615 3",
        "read run nothing",
        "read run pipe",
    ];
    check(
        &orders,
        expect![[r#"
        "read run stdout" => run/stdout
        "range run stdout 4 3" => std
        "range run stdout 18446744073709551615 3" =>
        "read run nothing" => failed: no file nothing (not-found)
        "read run pipe" => failed: pipe is not a regular file (not-found)
    "#]],
    );
}

#[test]
fn one_read_is_limited() {
    let (_dir, roots) = tree();
    fs::File::create(roots.run.join("huge")).unwrap().set_len(65 << 20).unwrap();
    assert_eq!(ask(unruly(), &roots, "read run huge"), "failed: one read is at most 64 MiB (limit)");
}

#[test]
fn no_path_leaves_its_root() {
    let orders = [
        "read run ../outside/private.txt",
        "read run deep/../../outside/private.txt",
        "read run leak.txt",
        "read run door/private.txt",
        "read run inner.json",
        "find run ../outside/*",
        "find run \\.\\./outside/*",
        "find run door/*",
        "find run leak.txt",
        "find run **/*.txt",
    ];
    check(
        &orders,
        expect![[r#"
        "read run ../outside/private.txt" => failed: ../outside/private.txt lies outside its root (denied)
        "read run deep/../../outside/private.txt" => failed: deep/../../outside/private.txt lies outside its root (denied)
        "read run leak.txt" => failed: leak.txt lies outside its root (denied)
        "read run door/private.txt" => failed: door/private.txt lies outside its root (denied)
        "read run inner.json" => run/deep/b.json
        "find run ../outside/*" => failed: ../outside/* lies outside its root (denied)
        "find run \\.\\./outside/*" =>
        "find run door/*" =>
        "find run leak.txt" =>
        "find run **/*.txt" => odd[1]{a,b}*.txt:20
    "#]],
    );

    let (dir, roots) = tree();
    for request in ["read", "find"] {
        let answer = ask(unruly(), &roots, &format!("{request} run {}/outside/private.txt", dir.path().display()));
        assert!(answer.ends_with("lies outside its root (denied)"), "{answer}");
    }
}

#[test]
fn the_project_hides_its_secrets() {
    let orders = [
        "find project **",
        "find project .git/*",
        "find project history/*",
        "find project .env",
        "read project app.js",
        "read project api/.ENV",
        "read project notes.txt",
        "read project history/config",
        "read run .env",
    ];
    check(
        &orders,
        expect![[r#"
        "find project **" => app.js:14
        "find project .git/*" =>
        "find project history/*" =>
        "find project .env" =>
        "read project app.js" => project/app.js
        "read project api/.ENV" => failed: api/.ENV may hold secrets (denied)
        "read project notes.txt" => failed: notes.txt may hold secrets (denied)
        "read project history/config" => failed: history/config may hold secrets (denied)
        "read run .env" => run/.env
    "#]],
    );
}

#[test]
fn the_other_capabilities_answer_without_trapping() {
    // The fixture wants "kb" but not "http".
    check(
        &["tokens hello world", "asset rules.txt", "kb words", "post", "variables"],
        expect![[r#"
        "tokens hello world" => 2
        "asset rules.txt" => failed: no asset rules.txt is installed with the plugin (not-found)
        "kb words" => failed: there is no knowledge base (unavailable)
        "post" => failed: the plugin does not hold the "http" grant (denied)
        "variables" => 0
    "#]],
    );
}

#[test]
fn what_a_plugin_prints_is_dropped() {
    const CHILD: &str = "GLASSBOX_TEST_PRINT";
    if std::env::var_os(CHILD).is_some() {
        return assert_eq!(ask(unruly(), &no_roots(), "print from-the-plugin"), "true");
    }
    let mut this_test = std::process::Command::new(std::env::current_exe().unwrap());
    let output = this_test.args(["what_a_plugin_prints_is_dropped", "--nocapture"]).env(CHILD, "").output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(printed.contains("1 passed") && !printed.contains("from-the-plugin"), "{printed}");
}

#[test]
fn a_plugin_from_a_file_holds_only_run_files() {
    let (_dir, roots) = tree();
    let file = repository().join("tests/fixtures/plugins/unruly.wasm").display().to_string();
    let plugins = Plugins::with_options(vec![], &Choice { with: vec![file], without: vec![] }, options()).unwrap();
    let plugin = &plugins.of_kind(Kind::TestAdapter, &mut vec![])[0];
    let orders = ["read run stdout", "read project app.js", "find project *", "kb words"];
    expect![[r#"
        "read run stdout" => run/stdout
        "read project app.js" => failed: the plugin does not hold the "project-files" grant (denied)
        "find project *" => failed: the plugin does not hold the "project-files" grant (denied)
        "kb words" => failed: the plugin does not hold the "kb" grant (denied)
    "#]]
    .assert_eq(&table(&orders, |order| ask(plugin, &roots, order)));
    assert!(
        shown(plugin.prepare(&run("env A"), &roots)).starts_with("was denied \"launch\", which lets it run any code")
    );
}
