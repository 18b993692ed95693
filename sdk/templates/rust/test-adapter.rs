use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::files::{Root, read_text};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, Test, export, manifest};

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl TestAdapter for MyPlugin {
    fn detect(command: Command) -> Confidence {
        if command.line.contains("make check") { 80 } else { 0 }
    }

    /// Called only with the grant "launch", to set variables and write hooks.
    fn prepare(_: Run) -> Result<Launch> {
        Ok(Launch::default())
    }

    fn parse(_: Run, _exit_code: Option<i32>) -> Result<Report> {
        Ok(Report { tests: read_text(Root::Run, "stdout")?.lines().filter_map(test).collect(), ..Report::default() })
    }
}

/// `FAIL: tests/refund.sh`
fn test(line: &str) -> Option<Test> {
    let (word, name) = line.split_once(": ")?;
    Some(match word {
        "PASS" | "XFAIL" => Test::new(name, outcome::PASSED),
        "SKIP" | "UNSUPPORTED" => Test::new(name, outcome::SKIPPED),
        "FAIL" | "XPASS" => Test { message: line.to_owned(), ..Test::new(name, outcome::FAILED) },
        _ => return None,
    })
}

export!(MyPlugin: adapter);

#[test]
fn a_result_line_is_a_test() {
    assert_eq!(test("SKIP: slow.sh"), Some(Test::new("slow.sh", "skipped")));
    assert_eq!(test("make: *** Error 1"), None);
}
