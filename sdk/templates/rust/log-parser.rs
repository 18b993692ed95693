use glassbox_sdk::lines::{Line, LineParser};
use glassbox_sdk::{Manifest, Plugin, export, level, manifest, timestamp};

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl LineParser for MyPlugin {
    /// `2026-03-01T12:00:00Z|E|req-7|payment failed`
    fn parse(line: &str) -> Option<Line<'_>> {
        let [time, letter, correlation, message] = line.splitn(4, '|').collect::<Vec<_>>()[..] else { return None };
        let level = match letter {
            "E" => level::ERROR,
            "W" => level::WARN,
            _ => level::INFO,
        };
        Some(Line { time: timestamp(time)?, level, correlation, message })
    }
}

export!(MyPlugin: lines);

#[test]
fn a_stack_stays_with_its_error() {
    let log = "2026-03-01T12:00:00Z|E|req-7|payment failed\n  at charge\n";
    let records = glassbox_sdk::testing::records::<glassbox_sdk::lines::Lines<MyPlugin>>(log);
    let [(record, shown)] = &records[..] else { panic!("{records:?}") };
    assert_eq!((record.level, shown.as_str()), (level::ERROR, "payment failed\n  at charge"));
}
