use glassbox_sdk::files::{Root, read_text};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::value::outcome;
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, Test, export, manifest};

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl ReportReader for MyPlugin {
    fn recognize(name: String, _head: Vec<u8>) -> Confidence {
        if name.to_lowercase().ends_with(".sum") { 80 } else { 0 }
    }

    fn read_report(path: String) -> Result<Report> {
        Ok(Report { tests: read_text(Root::Run, &path)?.lines().filter_map(test).collect(), ..Report::default() })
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

export!(MyPlugin: reports);

#[test]
fn a_result_line_is_a_test() {
    assert_eq!(test("SKIP: slow.sh"), Some(Test::new("slow.sh", "skipped")));
    assert_eq!(test("make: *** Error 1"), None);
}
