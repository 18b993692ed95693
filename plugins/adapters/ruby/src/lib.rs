//! RSpec and minitest. `RUBYOPT` gets one small file into every Ruby, which loads the hooks while their run lasts.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{AttrsExt, Confidence, Manifest, Plugin, Report, Result, export, key, manifest};
use journal::scripts::Scripts;
use journal::{command, lasting};
use runner::Hooked;

const VARIABLE: &str = "RUBYOPT";
const ENTRY: &str = include_str!("../hooks/entry.rb");
const HOOKS: [(&str, &str); 12] = [
    ("attempts", include_str!("../hooks/attempts.rb")),
    ("command", include_str!("../hooks/command.rb")),
    ("environment", include_str!("../hooks/environment.rb")),
    ("exchange", include_str!("../hooks/exchange.rb")),
    ("failure", include_str!("../hooks/failure.rb")),
    ("journal", include_str!("../hooks/journal.rb")),
    ("main", include_str!("../hooks/main.rb")),
    ("minitest_run", include_str!("../hooks/minitest_run.rb")),
    ("net_http", include_str!("../hooks/net_http.rb")),
    ("rack_test", include_str!("../hooks/rack_test.rb")),
    ("rspec_run", include_str!("../hooks/rspec_run.rb")),
    ("trace", include_str!("../hooks/trace.rb")),
];
/// The hooks give each test its selector.
const RUNNERS: [Hooked; 2] = [
    Hooked {
        name: "rspec",
        examined: None,
        is_named: |line| command::names_any(line, &["rspec"]),
        no_tests: &["No examples found", "All examples were filtered out"],
        select: |_, _| Vec::new(),
    },
    Hooked {
        name: "minitest",
        examined: None,
        is_named: |line| command::words(line).any(|word| word == "minitest" || word.ends_with("_test.rb")),
        no_tests: &["Nothing ran for filter"],
        select: |_, _| Vec::new(),
    },
];

struct Ruby;

impl Plugin for Ruby {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Ruby {
    fn detect(line: Command) -> Confidence {
        command::confidence(RUNNERS.iter().any(|runner| (runner.is_named)(&line)))
    }

    fn prepare(run: Run) -> Result<Launch> {
        let entry = format!("ruby/entry-{}.rb", lasting::version(ENTRY));
        let Some(option) = require_option(&lasting::path(&run, &entry), &Scripts::of(&run)) else {
            return Ok(Launch::default());
        };
        let mut launch = Launch::default().file(&format!("{}/{entry}", lasting::FOLDER), ENTRY);
        for (name, source) in HOOKS {
            launch = launch.file(&format!("adapters/ruby/hooks/{name}.rb"), source);
        }
        launch.attrs.add(key::HIDDEN_FROM_TESTS, "");
        Ok(launch.append(VARIABLE, &option, " "))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        let mut report = Report::default();
        for runner in &RUNNERS {
            append(&mut report, runner.parse(&run, exit_code)?);
        }
        Ok(report)
    }
}

/// None where it would break the command: Ruby dies of a file that it cannot load, and its variable knows no quotes.
fn require_option(entry: &str, scripts: &Scripts) -> Option<String> {
    let would_break =
        entry.contains(char::is_whitespace) || scripts.may_forward(VARIABLE) || scripts.tests_whether_set(VARIABLE);
    (!would_break).then(|| format!("-r{entry}"))
}

fn append(report: &mut Report, mut part: Report) {
    for index in part.events.iter_mut().filter_map(|event| event.test.as_mut()) {
        *index += report.tests.len() as u32;
    }
    report.tests.append(&mut part.tests);
    report.events.append(&mut part.events);
    report.warnings.append(&mut part.warnings);
    report.attrs.append(&mut part.attrs);
}

export!(Ruby: adapter);

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(entry: &str, line: &str, expected: Option<&str>) {
        assert_eq!(require_option(entry, &Scripts::read(line, &|_| None)).as_deref(), expected);
    }

    #[test]
    fn the_variable_is_left_alone_where_it_would_break_the_command() {
        check("/l/e.rb", "bundle exec rspec", Some("-r/l/e.rb"));
        check("/a b/e.rb", "rspec", None);
        check("/l/e.rb", "docker run -e RUBYOPT shop rspec", None);
        check("/l/e.rb", "RUBYOPT=${RUBYOPT:--W0} rspec", None);
    }
}
