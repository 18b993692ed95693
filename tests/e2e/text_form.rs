//! The text form of a summary, beside what the runners print themselves.

use crate::support::Project;
use glassbox_budget::count_tokens;

const CART: &str = "exports.total = (price, count) => price + count;";
const ASSERTS: &str = "it('adds up', () => {\n  assert.strictEqual(total(2, 3), 6);\n});";
const EXPECTS: &str = "test('adds up', () => {\n  expect(total(2, 3)).toBe(6);\n});";

fn text(project: &Project, args: &[&str]) -> String {
    String::from_utf8(project.glassbox(&[&["run"], args].concat()).stdout).unwrap()
}

/// `line` has one failing test. Its summary holds each of `facts` once, and is no longer than its own output.
#[track_caller]
fn check(project: Project, files: &[(&str, &str)], line: &str, facts: &[&str]) {
    let project = project.with_env("NO_COLOR", "1").with_env("RUST_BACKTRACE", "0");
    files.iter().for_each(|(path, text)| _ = project.write(path, text));
    let own = String::from_utf8(project.bare(&format!("{line} 2>&1")).stdout).unwrap();
    let ours = text(&project, &["--no-examine", "--", line]);
    assert!(ours.len() <= own.len() && count_tokens(&ours) <= count_tokens(&own), "{ours}\n{own}");
    for fact in facts.iter().chain(&["FAILED: 1 failed", "more: glassbox query "]) {
        assert_eq!(ours.matches(fact).count(), 1, "{fact:?} in\n{ours}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn it_is_no_longer_than_pythons_runners() {
    let source = "def test_total():\n    assert 2 + 3 == 6\n";
    let facts = ["test_total at test_cart.py:2", "AssertionError"];
    check(Project::new().with_python(), &[("test_cart.py", source)], "pytest -q --tb=short", &facts);
    let source =
        "import unittest\nclass Cart(unittest.TestCase):\n  def test_total(self):\n    self.assertEqual(2 + 3, 6)\n";
    let facts = ["test_total at test_cart.py:4", "5 != 6"];
    check(Project::new().with_python(), &[("test_cart.py", source)], "python -m unittest", &facts);
}

#[test]
#[ignore = "needs Jest, Vitest and Mocha"]
fn it_is_no_longer_than_nodes_runners() {
    for (line, imports, test, values) in [
        ("node_modules/.bin/jest", "const", EXPECTS, "Received: 5"),
        ("node_modules/.bin/vitest run --globals", "const", EXPECTS, "expected 5 to be 6"),
        ("node_modules/.bin/mocha cart.test.js", "const assert = require('assert'),", ASSERTS, "5 !== 6"),
        ("node --test", "const assert = require('assert'), { it } = require('node:test'),", ASSERTS, "5 !== 6"),
    ] {
        let source = format!("{imports} {{ total }} = require('./cart.js');\n{test}");
        let files = [("package.json", "{}"), ("cart.js", CART), ("cart.test.js", &source)];
        check(Project::new().with_node_modules("tests"), &files, line, &["adds up at cart.test.js:3", values]);
    }
}

#[test]
fn it_is_no_longer_than_cargos_quiet_form() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'cart'\nedition = '2021'"),
        ("src/lib.rs", "#[test]\nfn total() {\n    assert_eq!(2 + 3, 6);\n}"),
    ];
    let project = Project::new().with_env("CARGO_TARGET_DIR", "target");
    check(project, &files, "cargo test -q", &["total at src/lib.rs:3", "left: 5"]);
}

#[test]
#[ignore = "needs Go"]
fn it_is_no_longer_than_gos() {
    let source =
        "package cart\nimport \"testing\"\nfunc TestTotal(t *testing.T) {\n\tt.Errorf(\"got %d, want 6\", 2+3)\n}";
    let files = [("go.mod", "module shop/cart"), ("cart_test.go", source)];
    check(Project::new(), &files, "go test -vet=off ./...", &["TestTotal", "cart_test.go:4", "got 5, want 6"]);
}

#[test]
#[ignore = "needs RSpec"]
fn it_is_no_longer_than_rspecs() {
    let source = "RSpec.describe 'cart' do\n  it 'adds up' do\n    expect(2 + 3).to eq(6)\n  end\nend";
    check(Project::new(), &[("spec/cart_spec.rb", source)], "rspec", &["adds up", "cart_spec.rb:3", "got: 5"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_green_run_is_two_lines_and_the_second_leads_to_its_output() {
    let project = Project::new().with_python();
    project.write("test_cart.py", "def test_total():\n    print('in stock')\n");
    let ours = text(&project, &["--base-dir", "my runs", "--", "pytest -s"]);
    let [verdict, more] = ours.lines().collect::<Vec<_>>()[..] else { panic!("{ours}") };
    assert!(verdict.starts_with("OK: 1 passed") && !verdict.contains("warning"), "{ours}");
    let words = shlex::split(more.strip_prefix("more: glassbox ").unwrap()).unwrap();
    assert!(project.succeeds(&Vec::from_iter(words[..5].iter().map(String::as_str))).contains("in stock"), "{more}");
    project.write("test_cart.py", "import warnings\ndef test_total():\n    warnings.warn('old', DeprecationWarning)\n");
    for line in ["pytest", "pytest -q"] {
        let ours = text(&project, &["--", line]);
        assert!(ours.contains("with warnings in the output\nmore: ") && ours.lines().count() == 2, "{ours}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_diff_keeps_its_columns_and_the_authors_message() {
    let project = Project::new().with_python();
    let test = r"self.assertEqual('top\nmid\n  b\nend\n', 'top\nmid\n    b\nend\n', 'user ' + str(17))";
    project.write("test_a.py", format!("import unittest\nclass A(unittest.TestCase):\n    def test_a(self): {test}"));
    for line in ["python -m unittest", "pytest"] {
        let ours = text(&project, &["--no-examine", "--", line]);
        let column = |part: &str| ours.lines().find_map(|line| Some(line[..line.find(part)?].chars().count())).unwrap();
        assert!(column("-   b") == column("+     b") && ours.contains(": user 17"), "{ours}");
    }
}

#[test]
#[ignore = "needs Jest, Vitest and Mocha"]
fn a_thrown_error_shows_the_fields_that_its_message_lacks() {
    let fields =
        "{ code: '23505', table: 'users', length: 212, detail: 'Key (email) exists', password: 'made-up-Pw-7731' }";
    let save = format!(
        "const fields = {fields};\nmodule.exports = () => {{\n  throw Object.assign(Error('Bad users'), fields);\n}};"
    );
    for (line, import) in [
        ("node --test", "const it = require('node:test');"),
        ("npx jest", ""),
        ("npx vitest --globals", ""),
        ("npx mocha a.test.js", ""),
    ] {
        let project = Project::new().with_node_modules("tests");
        project.write("package.json", "{}").write("save.js", &save);
        project.write("a.test.js", format!("{import}\nit('saves', () => require('./save')());"));
        let ours = text(&project, &["--no-examine", "--", line]);
        assert!(ours.contains(r#"{ code: "23505", detail: "Key (email) exists", password: "[redacted]" }"#), "{ours}");
    }
}

#[test]
fn a_command_that_ran_no_tests_shows_its_short_output_whole_and_masked() {
    let project = Project::new().with_env("SHOP_API_KEY", "made-up-Key-55821");
    let line = r"printf 'usage: t [-k KEY]\n\n  -k  now %s\n' $SHOP_API_KEY; echo 'no option -z' >&2; exit 64";
    let expected = "FAILED: exit 64\nusage: t [-k KEY]\n\n  -k  now [redacted]\nno option -z\n";
    assert_eq!(text(&project, &["--", line]), expected);
    let long = text(&project, &["--", "seq 3000; echo 'error: no rule for test'; exit 2"]);
    assert!(count_tokens(&long) <= 1_000 && long.contains("no rule") && long.contains("more: "), "{long}");
}

#[test]
fn few_lines_keep_the_verdict_the_first_failure_and_the_way_to_the_rest() {
    let project = Project::new();
    let case = |name| format!("<testcase name='{name}'><failure>{name} broke\nand said so</failure></testcase>");
    project.write("report", format!("<testsuite>{}</testsuite>", ["pays", "ships", "mails"].map(case).concat()));
    let within = |lines: &str| text(&project, &["--lines", lines, "--", "cp report junit.xml; exit 1"]);
    let (folded, cut) = (within("6"), within("2"));
    assert_eq!((folded.lines().count(), folded.matches("and said so").count()), (6, 3), "{folded}");
    assert!(cut.starts_with("FAILED: 3 failed\n1. ") && cut.lines().count() == 2, "{cut}");
    assert!(cut.contains("and said so") && cut.contains("more: glassbox query "), "{cut}");
}
