//! Where a run learns its secrets from. What the rules find in a text is tested in `host/model`.

use crate::support::{Project, assert_hides, assert_shows};
use serde_json::{Value, json};

/// Nothing that glassbox keeps or answers holds any of `secrets`.
#[track_caller]
fn assert_nowhere(project: &Project, summary: &Value, secrets: &[&str]) {
    assert_hides(&json!([summary, project.query(&["full_telemetry"]), project.query(&["output"])]), secrets);
    let files = walkdir::WalkDir::new(project.base_dir()).into_iter().flatten();
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let stored = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!(secrets.iter().all(|secret| !stored.contains(secret)), "{:?}", file.path());
    }
}

#[test]
fn env_files_around_the_working_directory_teach_their_secrets() {
    let project = Project::new();
    let utf16: Vec<u8> = "\u{feff}MAIL_TOKEN=made-up-5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project
        .write(".git/HEAD", "")
        .write(".env", "\u{feff}export API_KEY=\"made-up-1\"\r\n\r\nHOST=shop-db-1\r\n")
        .write("web/.env.test.local", "DATABASE_URL=postgres://app:made-up-2@db/shop")
        .write("web/api/config/prod.env", "DB_PASSWORD='made-up-3'")
        .write("other/my settings", "JWT_SECRET=made-up-4")
        .write("web/.env.windows", utf16)
        .write("web/.env.example", "API_KEY=sample-key-1");
    let said = "ERROR refused made-up-1 made-up-2 made-up-3 made-up-5 by shop-db-1 as sample-key-1";
    let shown = "refused [redacted] [redacted] [redacted] [redacted] by shop-db-1 as sample-key-1";
    project.write("web/app.log", said);
    let in_web = |args: &[&str]| {
        String::from_utf8(project.command(args).current_dir(project.path("web")).output().unwrap().stdout).unwrap()
    };
    for args in [&["digest", "--json", "app.log"][..], &["logs", "app.log"]] {
        assert!(in_web(args).contains(shown), "{}", in_web(args));
    }
    let line = "true --env-file='../other/my settings'; echo TOKEN=made''-up-6 > .env; \
        echo $(cat app.log) made-up-4 made''-up-6; exit 1";
    let summary = serde_json::from_str(&in_web(&["run", "--json", "--", line])).unwrap();
    assert_shows(&summary, &[&format!("{shown} [redacted] [redacted]")]);
    assert_hides(&summary, &["made-up"]);
}

#[test]
fn what_one_line_names_is_masked_in_all_of_a_run() {
    let project = Project::new();
    let filler = "INFO all is well, and has been for quite some time\n".repeat(6_000);
    project
        .write("1.log", "ERROR login refused with Made77up and Other41up\n")
        .write("2.log", format!("ERROR early Made77up\n{filler}INFO loaded password=Made77up\n"))
        .write(
            "3.xml",
            "<testsuite><testcase name='a'><failure>sent Made77up, api_key=Other41up</failure></testcase></testsuite>",
        );
    let secrets = ["Made77up", "Other41up"];
    assert_nowhere(&project, &project.digest(&["1.log", "2.log", "3.xml"]), &secrets);
    assert!(project.succeeds(&["logs", "2.log"]).starts_with("ERROR early [redacted]\n"));

    let summary =
        project.run(&["--log-file", "app.log"], "cat 1.log >> app.log; cat 2.log >&2; cp 3.xml junit.xml; exit 1");
    assert_shows(&summary, &["login refused with [redacted] and [redacted]", "sent [redacted]"]);
    assert_nowhere(&project, &summary, &secrets);
}

#[test]
#[ignore = "needs Node.js"]
fn a_comparison_keeps_its_difference() {
    let project = Project::new().with_env("OLD_API_KEY", "made-up-1").with_env("NEW_API_KEY", "made-up-2");
    project.write(
        "a.test.js",
        "const { test } = require('node:test'), assert = require('node:assert'), { env } = process;
        test('keys', () => assert.strictEqual(env.OLD_API_KEY, env.NEW_API_KEY));
        test('lexes password: short1', () => assert.deepStrictEqual({ token: 'Ident' + 'ifier' }, { token: 'Keyword' }));",
    );
    let summary = project.run(&[], "node --test");
    assert_shows(&summary, &["[redacted#1]", "[redacted#2]", "Identifier", "Keyword", "lexes password: short1"]);
    assert_nowhere(&project, &summary, &["made-up"]);
}

/// The files set `VENDOR_API_KEY` from one that nothing marks as secret; the test sets `DB_PASSWORD`, and fails with both.
#[track_caller]
fn check_loaded(project: Project, line: &str, files: &[(&str, &str)]) {
    project.write("settings.txt", "made-up-1");
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    let summary = project.run(&[], line);
    assert_shows(&summary, &["refused [redacted] and [redacted]"]);
    assert_nowhere(&project, &summary, &["made-up"]);
}

const NODE_LOADS: &str = "process.env.VENDOR_API_KEY = require('fs').readFileSync('settings.txt', 'utf8');";
const NODE_FAILS: &str = "process.env.DB_PASSWORD = ['made', 'up', 2].join('-');
    throw new Error(`refused ${process.env.VENDOR_API_KEY} and ${process.env.DB_PASSWORD}`);";

#[test]
#[ignore = "needs Node.js, Jest and Vitest"]
fn what_a_node_process_loads_is_learned() {
    let project = || Project::new().with_node_modules("tests");
    let test = format!("test('a', () => {{ {NODE_FAILS} }})");
    check_loaded(project(), "node a.js", &[("a.js", &format!("{NODE_LOADS}\n{NODE_FAILS}"))]);
    check_loaded(project(), "node --test", &[("a.test.js", &format!("{NODE_LOADS} require('node:test').{test}"))]);
    let jest = [("package.json", "{}"), ("setup.js", NODE_LOADS), ("a.test.js", &test)];
    check_loaded(project(), "npx jest --setupFiles ./setup.js", &jest);
    let config = "export default { test: { globals: true, setupFiles: './setup.js' } }";
    let vitest = [("vitest.config.mjs", config), ("setup.js", NODE_LOADS), ("a.test.js", &test)];
    check_loaded(project(), "npx vitest run", &vitest);
}

#[test]
#[ignore = "needs pytest"]
fn what_pytest_loads_is_learned() {
    let loads = "import os\nos.environ['VENDOR_API_KEY'] = open('settings.txt').read()";
    let test = "import os, unittest.mock
@unittest.mock.patch.dict(os.environ, DB_PASSWORD='-'.join(['made', 'up', '2']))
def test_a():
    raise OSError(f\"refused {os.environ['VENDOR_API_KEY']} and {os.environ['DB_PASSWORD']}\")";
    check_loaded(Project::new().with_python(), "pytest", &[("conftest.py", loads), ("test_a.py", test)]);
}

#[test]
fn a_known_value_is_masked_in_output_of_mixed_encodings() {
    let project = Project::new().with_env("DB_PASSWORD", "Zugangswört-91x7");
    let among_latin_1 =
        r"printf 'Gr\366\337e \374ber f\374nf St\374ck, s\374\337e \304pfel\n'; echo error: $DB_PASSWORD; exit 1";
    let among_utf_8 = r"echo Größe über fünf; printf 'error: Zugangsw\366rt-9''1x7\n'; exit 1";
    for line in [among_latin_1, among_utf_8] {
        assert_shows(&project.run(&[], line)["output"], &["error: [redacted]"]);
    }
}
