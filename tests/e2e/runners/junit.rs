use super::{check, check_causes};
use crate::support::{Project, assert_hides, assert_shows, repository};
use serde_json::Value;

const LAUNCHER: &str = "-jar /usr/share/java/junit-platform-console-standalone.jar -cp out";
const MAVEN: &str = "mvn -o -Dmaven.repo.local=/usr/share/maven-repo";
const FAILURES: [&str; 5] = [
    "failed CartTest › WhenAlone › leaves src/main/java/shop/Cart.java:7",
    "failed CartTest › rounds src/test/java/shop/CartTest.java:16",
    "failed CartTest › splits › [2] 3 src/test/java/shop/CartTest.java:22",
    "failed StockTest src/test/java/shop/StockTest.java:9 setup",
    "timed-out CartTest › waits src/test/java/shop/CartTest.java:28",
];

fn project() -> Project {
    Project::copy_of("tests/fixtures/junit")
}

fn compiled() -> Project {
    let project = project();
    assert!(project.bare("make classes").status.success());
    project
}

/// Runs the `rerun` line of the cause whose test has `name` in its own, and expects just that failure.
#[track_caller]
fn check_rerun(project: &Project, summary: &Value, name: &str, expected: &str) {
    let is_wanted = |cause: &&Value| cause["tests"].to_string().contains(name);
    let cause = summary["causes"].as_array().unwrap().iter().find(is_wanted).unwrap();
    check(project, cause["rerun"].as_str().unwrap(), [0, 0], &[expected]);
}

#[test]
#[ignore = "needs JUnit"]
fn the_console_launcher_reports_from_behind_make() {
    let project = project();
    let summary = check(&project, "make test", [3, 1], &FAILURES);
    assert_shows(&summary["causes"], &["return total / people;", "but was: <3>", "IOException: refused"]);
    assert_eq!(project.query(&["test", "rounds"])["output"], "rounding down\n");
    check_rerun(&project, &summary, "splits", FAILURES[2]);
}

#[test]
#[ignore = "needs JUnit"]
fn the_launcher_prints_and_exits_as_it_would() {
    let project = compiled();
    let line = |file: &str| format!("java {LAUNCHER} -m 'shop.CartTest#rounds' >{file} 2>&1");
    let summary = check(&project, &line("hooked.txt"), [0, 0], &[FAILURES[1]]);
    assert_eq!(summary["exit_code"], project.bare(&line("bare.txt")).status.code().unwrap());
    let printed = |file: &str| project.bare(&format!("grep -v 'finished after' {file}")).stdout;
    assert_eq!(printed("hooked.txt"), printed("bare.txt"));
}

#[test]
#[ignore = "needs JUnit"]
fn a_backends_line_is_tied_to_the_test_that_was_running() {
    let project = project();
    project.write("app.log", "").write("src/test/java/shop/PayTest.java", PAY_TEST);
    let line = format!("make classes && java {LAUNCHER} -c shop.PayTest");
    let summary = project.run(&["--log-file", "app.log", "--timeout", "120000"], &line);
    assert_shows(&summary["causes"], &["card declined"]);
    assert_hides(&summary["causes"], &["cache miss"]);
}

const PAY_TEST: &str = r#"package shop;
import java.nio.file.*;
import org.junit.jupiter.api.*;
class PayTest {
  static void log(String text) throws Exception {
    Thread.sleep(300);
    Files.writeString(Path.of("app.log"), java.time.Instant.now() + " ERROR " + text + "\n", StandardOpenOption.APPEND);
    Thread.sleep(300);
  }
  @Test void browses() throws Exception { log("cache miss"); }
  @Test void pays() throws Exception { log("card declined"); Assertions.fail("unpaid"); }
}
"#;

#[test]
#[ignore = "needs JUnit"]
fn without_the_hook_the_printed_failures_are_read() {
    let line = format!("$(command -v java) {LAUNCHER} -c shop.CartTest --details=summary");
    let summary = check(&compiled(), &line, [3, 1], &[FAILURES[0], FAILURES[1], FAILURES[2], FAILURES[4]]);
    assert_shows(&summary, &["the junit hook never reported", "return total / people;"]);
}

#[test]
#[ignore = "needs Maven"]
fn surefire_reports_from_its_fork() {
    let project = project();
    let summary = check(&project, &format!("{MAVEN} test"), [3, 1], &FAILURES);
    check_rerun(&project, &summary, "leaves", FAILURES[0]);
}

#[test]
#[ignore = "needs Maven"]
fn a_compile_error_is_the_cause() {
    let project = project();
    project.write("src/main/java/shop/Cart.java", "package shop;\nclass Cart { int total = absent; }\n");
    for line in [format!("{MAVEN} test"), "make test".to_owned()] {
        check_causes(&project, &line, &["load-error", "src/main/java/shop/Cart.java:2", "cannot find symbol"]);
    }
}

#[test]
#[ignore = "needs JUnit"]
fn the_listener_passes_its_lint_and_is_built_from_its_sources() {
    let output = Project::new().program(repository("plugins/adapters/junit/hooks/build")).arg("--check").output();
    assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
}
