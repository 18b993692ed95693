//! Each runner points at the function that gave the wrong value, and reads its values without running the user's code.

use super::{places, run, shop, with_node};
use crate::support::{Project, assert_hides, assert_shows, repository};
use serde_json::json;

#[track_caller]
fn check(project: &Project, line: &str, function: &str, place: &str) {
    let summary = run(project, line);
    let (file, number) = place.split_once(':').unwrap();
    let expected = json!({
        "cause": 1, "function": function, "file": file, "line": number.parse::<u32>().unwrap(),
        "why": "only failing tests run this line", "values": format!("{function}(country='de') → 0"),
    });
    assert_eq!(summary["suspects"][0].to_string(), expected.to_string(), "{line}: {summary:#}");
    assert_eq!(summary["causes"][0]["experiment"], "fails alone", "{line}: {summary:#}");
    assert_shows(&summary["suspects"], &["total(country='de', items=[", "→ 20"]);
    assert_eq!((&summary["tests"]["failed"], summary.get("warnings")), (&json!(1), None), "{line}: {summary:#}");
}

#[test]
#[ignore = "needs pytest"]
fn python() {
    for line in ["pytest", "pytest -n 2", "python -m unittest", "coverage run -m unittest test_pricing"] {
        check(&shop("tests"), line, "rate_for", "pricing.py:7");
    }
}

#[test]
#[ignore = "needs Jest in several versions"]
fn jest() {
    for (packages, flags) in
        [("tests", ""), ("tests/year-old", ""), ("tests/oldest", ""), ("tests/oldest", "--testRunner=jest-jasmine2")]
    {
        check(&shop(packages), &format!("node_modules/.bin/jest {flags} pricing.test.js"), "rateFor", "pricing.js:7");
    }
}

#[test]
#[ignore = "needs Vitest in several versions"]
fn vitest() {
    for (packages, pool) in [("tests", "forks"), ("tests", "threads"), ("tests", "vmThreads")] {
        let line = format!("node_modules/.bin/vitest run --globals --pool={pool} typed");
        check(&shop(packages), &line, "rateFor", "typed/pricing.mts:9");
    }
    check(
        &with_node(shop("tests/newest"), "node22"),
        "npx vitest run --globals typed",
        "rateFor",
        "typed/pricing.mts:9",
    );
}

#[test]
#[ignore = "needs Mocha and Node in several versions"]
fn mocha_and_node() {
    check(&shop("tests/oldest"), "node_modules/.bin/mocha --parallel pricing.test.js", "rateFor", "pricing.js:7");
    check(&shop("tests"), "node --test pricing.test.js", "rateFor", "pricing.js:7");
    for line in ["node_modules/.bin/mocha typed/*.test.mts", "node --test typed/*.test.mts"] {
        check(&with_node(shop("tests"), "node26"), line, "rateFor", "typed/pricing.mts:9");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_raise_shows_its_locals() {
    let project = Project::new().with_python();
    project.write("mean.py", "def mean(all):\n    count = len(all)\n    return sum(all) / count\n");
    project.write("test_mean.py", "from mean import mean\ndef test_none(): mean([])\n");
    let suspect = run(&project, "pytest")["suspects"][0].take();
    assert_eq!((&suspect["line"], &suspect["why"]), (&json!(3), &json!("on the stack")));
    assert_shows(&suspect, &["mean(all=[]) raised ZeroDivisionError(", "with count=0"]);

    project.write("conftest.py", "import pytest\npytest.register_assert_rewrite('mean')\n");
    project.write("mean.py", "def mean(all):\n    count = len(all)\n    assert count > 0\n");
    let suspect = run(&project, "pytest")["suspects"][0].take();
    assert_shows(&suspect, &["mean(all=[]) raised AssertionError(", "with count=0"]);
    assert_hides(&suspect, &["@py_"]);

    project.write("first.js", "exports.first = function (all) {\n  const [one] = all, count = all.length;\n  one.id++;\n  return count;\n};\n");
    project.write("a.test.js", "require('node:test').test('none', () => require('./first').first([]));");
    let suspect = run(&project, "node --test")["suspects"][0].take();
    assert_eq!((&suspect["line"], &suspect["why"]), (&json!(3), &json!("on the stack")));
    assert_shows(&suspect, &["first(all=[]) raised TypeError(", "with count=0"]);
}

#[test]
#[ignore = "needs pytest"]
fn reading_values_runs_none_of_the_users_code() {
    let project = Project::new().with_python();
    project.write("use.py", "def use(a, b, c, d):\n    return a\n").write(
        "test_use.py",
        r#"
from use import use
def loud(*args):
    open("touched", "w")
class Meta(type):
    __eq__ = __instancecheck__ = __repr__ = loud
    __hash__ = type.__hash__
class Plain(metaclass=Meta):
    __repr__ = __str__ = __getattr__ = __len__ = __iter__ = loud
    __class__ = __dict__ = size = property(loud)
class Table(dict):
    items = keys = __iter__ = __repr__ = __len__ = loud
class Text(str):
    __repr__ = __getitem__ = __len__ = loud
def numbers():
    yield loud()
def test_use():
    use(Plain(), Table(k=1), Text("t"), numbers())
    assert 1 == 2
"#,
    );
    assert_shows(
        &run(&project, "pytest --tb=line")["suspects"],
        &["use(a=<Plain>, b=Table{'k': 1}, c='t', d=<generator>)"],
    );

    project.write("use.js", "exports.use = function (a, b, c, d) {\n  return 1;\n};\n").write(
        "use.test.js",
        r#"
const loud = () => require("fs").writeFileSync("touched", "");
class Lazy { get size() { loud(); } toString() { loud(); } toJSON() { loud(); } [Symbol.for("nodejs.util.inspect.custom")]() { loud(); } }
const proxy = new Proxy({}, new Proxy({}, { get: () => loud }));
require("node:test").test("use", () => {
  require("./use").use(new Lazy(), proxy, { get k() { loud(); }, proxy }, (function* () { yield loud(); })());
  throw new Error("no");
});
"#,
    );
    assert_shows(
        &run(&project, "node --test")["suspects"],
        &["use(a=Lazy, b=Proxy, c={k: [getter], proxy: Proxy}, d="],
    );
    assert!(!project.path("touched").exists());
}

#[test]
#[ignore = "needs pytest"]
fn values_are_masked_wherever_they_stand() {
    let (long, project) =
        ("Zq7".repeat(150), Project::new().with_python().with_env("SHOP_API_KEY", &"Zq7".repeat(150)));
    project.write(
        "login.py",
        "def digest(text):\n    return text\ndef login(user, password, extra):\n    return digest(password) == user\n",
    );
    let test = "import os, login\ndef test_login():\n    ok = login.login('ann', 'plum' + '-Orchard-42', [os.environ['SHOP_API_KEY']])\n    assert ok\n";
    project.write("test_login.py", test);
    let summary = run(&project, "export DB_PASSWORD=$(echo tulip-Garden-77 | rev); pytest --tb=line");
    assert_shows(&summary["suspects"], &["login(user='ann', password='[redacted]'", "digest(text='[redacted]')"]);
    let probed = super::ask(&project, &["probe", "login.py:2", "text"]);
    for reply in [&summary, &project.query(&["suspects"]), &probed] {
        assert_hides(reply, &["Orchard", &long[..12]]);
    }
    assert_shows(&probed, &["the whole command was run"]);
    let stored = project.bare(&format!("grep -rlE '77-nedraG|Zq7Zq7' {}", project.base_dir().display()));
    assert_eq!(String::from_utf8_lossy(&stored.stdout), "");
}

#[test]
#[ignore = "needs pytest"]
fn suspects_fit_any_budget_and_the_ranking_can_be_left_out() {
    let project = shop("tests");
    assert_eq!(places(&run(&project, "pytest")).len(), 3);
    let small = project.query(&["summary", "--budget", "330"])["summary"].take();
    assert_eq!(
        (places(&small), &small["omitted"]["suspects"]),
        (vec!["rate_for pricing.py:7".to_owned()], &json!(2)),
        "{small:#}"
    );
    assert_shows(&small["causes"], &["20 != 23.8"]);
    assert_shows(&project.query(&["suspects"])["suspects"][0], &["return 0", "rate_for(country='de') → 0"]);

    let unranked = project.run(&[&super::TIME[..], &["--without", "suspects"]].concat(), "pytest");
    assert_eq!((unranked.get("suspects"), &unranked["causes"][0]["experiment"]), (None, &json!("fails alone")));
}

#[test]
#[ignore = "needs pytest"]
fn a_value_that_only_a_caller_names_as_a_secret_is_masked() {
    let project = Project::new().with_python();
    project.write("digest.py", "def digest(text, salt):\n    return len(text + salt)\n");
    project.write("digest.js", "exports.digest = function (text, salt) {\n  return (text + salt).length;\n};\n");
    let python = "from digest import digest\nAPI_TOKEN = 'Vb51' + 'nRw83yPe'\ndef run():\n    password = 'Zq8w' + 'Lm41xTk9'\n\
        \x20   return digest(password, API_TOKEN)\ndef test_a():\n    assert run() == 1\n";
    let node = "const apiToken = 'Vb51' + 'nRw83yPe';\nrequire('node:test').test('a', () => {\n  const password = 'Zq8w' + 'Lm41xTk9';\n\
        require('assert').equal(require('./digest').digest(password, apiToken), 1);\n});\n";
    project.write("test_a.py", python).write("a.test.js", node);
    for line in ["pytest", "node --test"] {
        assert_shows(&run(&project, line)["suspects"], &["digest(text='[redacted]', salt='[redacted]') → 24"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn values_are_those_of_a_call_that_ran_the_line() {
    let project = Project::new().with_python();
    project.write("scale.py", "def scale(x):\n    if x > 900:\n        return -x\n    return x\n");
    let tests = "from scale import scale\ndef test_few(): scale(1)\ndef test_many():\n    assert sum(map(scale, range(902))) == 406351\n";
    assert_shows(&run(project.write("test_a.py", tests), "pytest")["suspects"][0], &["scale(x=901) → -901"]);

    let twice = "exports.twice = function (s) {\n  let v;\n  try { v = JSON.parse(s); } catch { return 0; }\n  return v * 2 + 1;\n};\n";
    let tests = "const { twice } = require('./twice'), { test } = require('node:test');\ntest('bad', () => twice('no'));\n\
        test('sum', () => require('assert').equal(twice('2') + twice('oops'), 4));";
    project.write("twice.js", twice).write("a.test.js", tests);
    assert_shows(&run(&project, "node --test")["suspects"][0], &["twice(s='2') → 5"]);
}

#[test]
#[ignore = "needs Mocha and esbuild"]
fn an_async_function_that_is_compiled_to_a_generator_keeps_its_name_and_arguments() {
    let project = Project::new().with_node_modules("tests");
    let source = "export enum Tier { Basic, Gold }\nexport async function discount(code: string, tier: Tier) {\n\
        await Promise.resolve();\n  if (tier === Tier.Gold) {\n    return code.length;\n  }\n  return 0;\n}\n";
    let tests = "const { discount } = require('./cart');\nit('basic', () => discount('A', 0));\n\
        it('gold', async () => require('assert').equal(await discount('TEN', 1), 10));\n";
    project.write("cart.ts", source).write("a.test.js", tests);
    let esbuild = repository("web/node_modules/.bin/esbuild");
    let build = format!("{} cart.ts --target=es2016 --format=cjs --sourcemap --outdir=.", esbuild.display());
    let summary = run(&project, &format!("{build} && node_modules/.bin/mocha a.test.js"));
    assert_eq!(places(&summary), ["discount cart.ts:5"]);
    assert_eq!(summary["suspects"][0]["values"], "discount(code='TEN', tier=1) → 3");
}

#[test]
#[ignore = "needs pytest"]
fn a_doctest_and_a_subtest_point_at_the_code_that_they_ran() {
    let project = Project::new().with_python();
    project.write("m.py", "def norm(all):\n    '''\n    >>> norm([2, 1])\n    [1, 2]\n    '''\n    return all\n");
    project
        .write("other.py", "def same(x):\n    return x\n")
        .write("test_a.py", "import other\ndef test_a(): assert other.same(0)\n");
    assert!(places(&run(&project, "pytest --doctest-modules")).contains(&"norm m.py:6".to_owned()));

    project.write(
        "half.js",
        "module.exports = function half(n) {\n  if (n % 2) {\n    return null;\n  }\n  return n / 2;\n};\n",
    );
    let tests = "require('node:test').test('half', async (t) => {\n  for (const n of [2, 3, 4]) {\n\
        await t.test(`of ${n}`, () => require('assert').equal(require('./half')(n), n / 2));\n  }\n});\n";
    let summary = run(project.write("a.test.js", tests), "node --test");
    assert_eq!(summary["causes"].as_array().unwrap().len(), 1, "{summary:#}");
    assert_shows(&summary["suspects"][0], &["only failing tests run this line", "half(n=3) → null"]);
}
