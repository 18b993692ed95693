//! `flaky` and `base`.

use super::{ask, commit, edit, shop};
use crate::support::{Project, assert_shows};
use serde_json::{Value, json};

#[test]
fn flaky_counts_the_failures_and_says_what_only_they_have() {
    let project = Project::new();
    let app = "const fs = require('fs');\nmodule.exports = (request, response) => {\n  fs.appendFileSync('../turns', '.');\n\
        if (fs.statSync('../turns').size % 2) {\n    response.statusCode = 503;\n  }\n  response.end('pool');\n};\n";
    let test = "require('node:test').test('stock', async (t) => {\n  const server = require('http').createServer(require('./app')).listen(0, '127.0.0.1');\n\
        t.after(() => server.close());\n  await require('events').once(server, 'listening');\n\
        require('assert').ok((await fetch(`http://127.0.0.1:${server.address().port}/stock`)).ok);\n});\n";
    project.write("app.js", app).write("a.test.js", test).run(&["--no-examine"], "node --test");
    let answer = ask(&project, &["flaky", "4"]);
    assert_eq!(answer["answer"], "failed 2 of 4 runs alone");
    assert_eq!(
        answer["only_when_failing"],
        json!(["GET /stock → 503 pool", "ran app.js:5  response.statusCode = 503;"])
    );
}

#[test]
#[ignore = "needs RSpec"]
fn flaky_and_base_work_through_a_rerun_line() {
    let project = Project::new();
    project.write("lib/sum.rb", "def sum(a, b) = a + b\n");
    project.write("spec/sum_spec.rb", "require 'sum'\ndescribe('sum') { it('adds') { expect(sum(2, 3)).to eq 5 } }\n");
    commit(&project);
    edit(&project, "lib/sum.rb", "a + b", "a - b");
    assert_eq!(project.run(&[], "rspec")["causes"][0].get("experiment"), None);
    assert_eq!(ask(&project, &["flaky", "2"])["answer"], "failed 2 of 2 runs alone, so it is not flaky");
    assert_shows(&ask(&project, &["base"]), &["passes at HEAD (", "cannot see which files"]);
    project.refuses(&["examine", "latest", "order"], &["`order` needs"]);
}

#[test]
#[ignore = "needs Jest and Vitest"]
fn base_runs_another_revision_and_touches_nothing() {
    let project = shop("tests");
    commit(&project);
    for file in ["pricing.js", "typed/pricing.mts"] {
        edit(&project, file, "return 0;", "return 0.19;");
    }
    commit(&project);
    for file in ["pricing.js", "typed/pricing.mts"] {
        edit(&project, file, "return 0.19;", "return 0.5;");
    }
    let state = || project.bare("find . -type f | sort | xargs sha256sum").stdout;
    for line in [
        "node_modules/.bin/jest pricing.test.js",
        "node_modules/.bin/vitest run --globals typed",
        "node --test pricing.test.js",
    ] {
        project.run(&["--no-examine"], line);
        let before = state();
        let answer = ask(&project, &["base"]);
        assert!(
            answer["answer"].as_str().unwrap().starts_with("passes at HEAD (") && answer.get("notes").is_none(),
            "{line}: {answer:#}"
        );
        assert!(state() == before, "{line}");
    }
    assert_shows(&ask(&project, &["base", "HEAD~1"]), &["fails at HEAD~1 (", "but differently", "20 !== 23.8"]);
    project.refuses(&["examine", "latest", "base", "nowhere"], &["no commit \"nowhere\""]);

    edit(&project, "pricing.test.js", "germany", "a new test");
    project.run(&["--no-examine"], "node --test pricing.test.js");
    assert_shows(&ask(&project, &["base"]), &["passes at HEAD", "today's pricing.test.js was used"]);
}

#[test]
#[ignore = "needs Python"]
fn base_follows_an_editable_install_to_the_copy_or_says_that_it_cannot() {
    let project = Project::new();
    project.write("src/shop/__init__.py", "def rate():\n    return 19\n");
    project.write("test_a.py", "import unittest, shop\nclass T(unittest.TestCase):\n    def test_rate(self): self.assertEqual(shop.rate(), 19)\n");
    commit(&project);
    edit(&project, "src/shop/__init__.py", "19", "20");
    let install = |what: &str| {
        let script = format!(
            "python3 -m venv --clear --without-pip .venv && cd .venv/lib/*/site-packages && P={} && {what}",
            project.dir().display()
        );
        assert!(project.bare(&script).status.success());
        assert_eq!(super::run(&project, ".venv/bin/python -m unittest")["suspects"][0]["file"], "src/shop/__init__.py");
    };
    // As pip writes one for a src layout.
    install("echo $P/src > __editable__.shop.pth");
    assert_shows(&ask(&project, &["base"])["answer"], &["passes at HEAD"]);

    install("cp -r $P/src/shop .");
    project.run(&["--no-examine"], ".venv/bin/python -m unittest");
    let output = project.glassbox(&["examine", "--json", "latest", "base"]);
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_shows(&answer["answer"], &["cannot make sure that the code at HEAD"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn base_follows_no_link_among_the_packages() {
    let project = Project::new();
    commit(project.write("a.test.js", "require('node:test').test('a', () => require('assert').fail());"));
    project.run(&["--no-examine"], "mkdir node_modules; ln -s . node_modules/@a; ln -s . node_modules/@b; node --test");
    assert_shows(&ask(&project, &["base", "HEAD"])["answer"], &["too, in the same way"]);
}
