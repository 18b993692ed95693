//! What the runners of the JUnit Platform print: its console launcher, Maven's Surefire and Failsafe, and Gradle.

use crate::shape::{Shape, Totals};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{Report, Test, key};
use runner::jvm::{self, Sources};
use runner::output;

const MAIN_CLASS: &str = "org.junit.platform.console.ConsoleLauncher";

// None of them counts as named: a build may end before its tests, and then no hook is missing.
pub const CONSOLE: Shape = Shape {
    runner: "junit",
    programs: &[MAIN_CLASS, "java"],
    is_named: |_| false,
    no_tests: &[],
    totals: console_totals,
    failures: |printed| report(console_failures(printed)),
};
pub const SUREFIRE: Shape = Shape {
    runner: "surefire",
    programs: &["mvn", "mvnw", "mvnd"],
    totals: |printed| printed.lines().filter_map(surefire_totals).collect(),
    failures: |printed| report(surefire_failures(printed)),
    ..CONSOLE
};
pub const GRADLE: Shape = Shape {
    runner: "gradle",
    programs: &["gradle", "gradlew"],
    totals: |printed| printed.lines().filter_map(gradle_totals).collect(),
    failures: |printed| report(gradle_failures(printed)),
    ..CONSOLE
};

/// Each failed test comes with its class.
fn report(failures: Vec<(Test, String)>) -> Report {
    if failures.is_empty() {
        return Report::default();
    }
    let sources = Sources::of_project();
    let complete = |(mut test, class): (Test, String)| {
        test.attrs.extend(sources.of_class(&class, "").map(|file| (key::FILE.to_owned(), file.to_owned())));
        sources.locate(&mut test, "");
        test
    };
    Report { tests: failures.into_iter().map(complete).collect(), ..Report::default() }
}

/// `trace` is a throwable's message and frames, and perhaps what was printed after them.
fn failed(titles: &[&str], trace: &str) -> Test {
    let lines = Vec::from_iter(trace.lines());
    let (message, rest) =
        lines.split_at(lines.iter().position(|line| jvm::frame(line).is_some()).unwrap_or(lines.len()));
    let stack = rest.iter().take_while(|line| !line.is_empty()).filter(|line| line.trim() != "[...]");
    let message = message.join("\n").trim().to_owned();
    let is_timeout =
        message.lines().next().is_some_and(|line| line.contains("Exception: ") && line.contains(" timed out after "))
            && ["java.util.concurrent.TimeoutException", "org.junit."].iter().any(|class| message.starts_with(class));
    let test = Test::new(titles.join(" › "), if is_timeout { outcome::TIMED_OUT } else { outcome::FAILED });
    Test { message, stack: Vec::from_iter(stack.copied()).join("\n"), ..test }
}

/// `Test run finished after 9 ms`, then lines such as `[  3 tests successful  ]`.
fn console_totals(printed: &str) -> Vec<Totals> {
    let mut all = Vec::<Totals>::new();
    for line in printed.lines() {
        let words = line.strip_prefix('[').and_then(|line| line.trim_end().strip_suffix(']')).unwrap_or_default();
        let (count, outcome) = match Vec::from_iter(words.split_whitespace())[..] {
            _ if line.starts_with("Test run finished after ") => {
                all.push(Totals::at(line));
                continue;
            }
            [count, "tests", "successful"] => (count, "passed"),
            [count, "tests", "skipped" | "aborted"] => (count, "skipped"),
            [count, "tests" | "containers", "failed"] => (count, "failed"),
            _ => continue,
        };
        if let (Some(totals), Ok(count)) = (all.last_mut(), count.parse()) {
            totals.add(outcome, count);
        }
    }
    all
}

/// Below `Failures (2):`, each has its path of display names, its source, and `=>` before its throwable.
fn console_failures(printed: &str) -> Vec<(Test, String)> {
    let mut failures = Vec::new();
    for list in printed.split("Failures (").skip(1).filter_map(|rest| rest.split_once("\nTest run finished after ")) {
        let lines = Vec::from_iter(list.0.lines());
        let has = |at: usize, start: &str| lines.get(at).is_some_and(|line| line.starts_with(start));
        // A message may have lines of any indentation.
        let is_title = |&at: &usize| {
            has(at, "  ")
                && !has(at, "   ")
                && (has(at + 1, "    => ") || has(at + 1, "    ") && has(at + 2, "    => "))
        };
        let starts = Vec::from_iter((0..lines.len()).filter(is_title).chain([lines.len()]));
        for block in starts.windows(2).map(|pair| lines[pair[0]..pair[1]].join("\n")) {
            let (head, trace) = block.split_once("\n    => ").unwrap_or_default();
            let field = |name: &str| head.split_once(name).and_then(|(_, rest)| rest.split('\'').next());
            let titles = console_titles(head.lines().next().unwrap_or_default().trim(), field("methodName = '"));
            let test = failed(&Vec::from_iter(titles.iter().map(String::as_str)), trace);
            failures.push((test, field("className = '").unwrap_or_default().to_owned()));
        }
    }
    failures
}

/// As the hook has them: without the engine's, and a method's without its parameter types.
fn console_titles(path: &str, method: Option<&str>) -> Vec<String> {
    let mut titles = Vec::<String>::new();
    for part in path.split_once(':').map_or(path, |(_, rest)| rest).split(':') {
        let is_method = |method: &&str| part.strip_prefix(method).is_some_and(|rest| rest.starts_with('('));
        match titles.last_mut().filter(|last| part.starts_with(' ') || last.starts_with('[')) {
            Some(last) => *last = format!("{last}:{part}"),
            None => titles.push(method.filter(is_method).unwrap_or(part).to_owned()),
        }
    }
    titles
}

/// What follows Maven's level, if the line has one.
fn logged(line: &str) -> Option<&str> {
    ["[INFO]", "[WARNING]", "[WARN]", "[ERROR]"].iter().find_map(|level| Some(line.split_once(level)?.1.trim()))
}

/// `Tests run: 9, Failures: 2, Errors: 3, Skipped: 1`. The line of a single class goes on with its time.
fn surefire_totals(line: &str) -> Option<Totals> {
    let text = logged(line).unwrap_or(line);
    let counts = text.starts_with("Tests run: ").then(|| text.split(", "))?;
    let counts: Option<Vec<u32>> = counts.map(|count| count.split_once(": ")?.1.trim().parse().ok()).collect();
    let [run, failures, errors, skipped, ref flakes @ ..] = Vec::from_iter(counts?.into_iter().map(u64::from))[..]
    else {
        return None;
    };
    let passed = run.saturating_sub(failures + errors + skipped + flakes.iter().sum::<u64>());
    Some(Totals { passed, failed: failures + errors, skipped, ..Totals::at(text) })
        .filter(|_| run > 0 && !text.contains("Time"))
}

/// Below the line of its class, each has `NAME -- Time elapsed: 0.1 s <<< FAILURE!` and its throwable.
fn surefire_failures(printed: &str) -> Vec<(Test, String)> {
    let title = |line| Some(logged(line).unwrap_or(line)).filter(|text| text.contains("Time elapsed: "));
    let ends = |line: &str| logged(line).is_some() || line.starts_with("Running ") || line.starts_with("Results :");
    let flakes = output::blocks(
        printed,
        |line| logged(line).filter(|text| *text == "Flakes:"),
        |line| line.contains("Tests run: "),
    );
    let flakes = flakes.iter().flat_map(|(_, list)| list.lines().filter_map(logged));
    let flakes = Vec::from_iter(flakes.filter(|text| !text.is_empty()).map(|name| surefire_name(name, "")));
    let (mut failures, mut suite) = (Vec::<(Test, String)>::new(), "");
    for (title, trace) in output::blocks(printed, title, ends) {
        if title.starts_with("Tests run: ") {
            suite = title.rsplit_once("- in ").map_or("", |(_, class)| class);
        } else if title.ends_with("<<< FAILURE!") || title.ends_with("<<< ERROR!") {
            let name = title.split("Time elapsed: ").next().unwrap_or_default().trim_end_matches([' ', '-']);
            let (mut class, method, index) = surefire_name(name, suite);
            // Surefire 2 names only the outermost class.
            let owners = trace.lines().filter_map(|line| jvm::frame(line)?.0.strip_suffix(method)?.strip_suffix('.'));
            class = owners.into_iter().find(|owner| owner.starts_with(&format!("{class}$"))).unwrap_or(class);
            let classes = class.rsplit('.').next().unwrap_or(class).split('$');
            let mut test = failed(&Vec::from_iter(classes.chain([method, index]).filter(|it| !it.is_empty())), &trace);
            if flakes.contains(&(class, method, index)) {
                outcome::FLAKY.clone_into(&mut test.outcome);
            }
            // Each retry is printed.
            failures.retain(|(known, of)| known.name != test.name || of != class);
            failures.push((test, class.to_owned()));
        }
    }
    failures
}

/// The class, method and index of `a.B.m(int)[2]`, of Surefire 2's `m{int}[2]`, of JUnit 4's `m[2](a.B)`, or of `a.B`.
fn surefire_name<'a>(name: &'a str, suite: &'a str) -> (&'a str, &'a str, &'a str) {
    let (path, rest) = name.split_at(name.find(['(', '{', '[']).unwrap_or(name.len()));
    let index = rest.rfind('[').and_then(|at| rest[at..].split_inclusive(']').next()).filter(|index| *index != "[]");
    let in_brackets = rest.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map(|(_, class)| class);
    let (class, method) = match path.rsplit_once('.') {
        _ if path == suite || path.starts_with(&format!("{suite}$")) && !path[suite.len()..].contains('.') => {
            (path, "")
        }
        Some(both) => both,
        None => (in_brackets.filter(|class| class.contains('.')).unwrap_or(suite), path),
    };
    (class, method, index.unwrap_or_default())
}

/// `5 tests completed, 2 failed, 1 skipped`, which it prints only after a failure.
fn gradle_totals(line: &str) -> Option<Totals> {
    let (all, list) = line.split_once(" tests completed, ").or_else(|| line.split_once(" test completed, "))?;
    let (all, totals) = (all.parse::<u64>().ok()?, Totals::listed(line, list, ',')?);
    Some(Totals { passed: all.saturating_sub(totals.failed + totals.skipped), ..totals })
}

/// `CartTest > rounds() FAILED`, then indented `java.lang.Error at CartTest.java:16`, or the whole throwable.
fn gradle_failures(printed: &str) -> Vec<(Test, String)> {
    let title = |line| str::strip_suffix(line, " FAILED").filter(|path| path.contains(" > ") && !path.starts_with('>'));
    let failure = |(path, trace): (&str, String)| {
        let titles = Vec::from_iter(path.split(" > ").map(|title| title.strip_suffix("()").unwrap_or(title)));
        let mut test = failed(&titles, &trace);
        let place = test.message.lines().next().and_then(|line| line.rsplit_once(" at "));
        test.location = place.and_then(|(_, place)| runner::source::location(place));
        (test, titles[0].to_owned())
    };
    output::blocks(printed, title, |line| !line.is_empty() && !line.starts_with(' ')).into_iter().map(failure).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line for each failure, then `passed failed skipped` for each run.
    #[track_caller]
    fn check(shape: &Shape, printed: &str, expected: &[&str]) {
        let failures = (shape.failures)(printed).tests.into_iter();
        let failures = failures.map(|test| format!("{} {}: {}", test.outcome, test.name, test.message));
        let totals =
            (shape.totals)(printed).into_iter().map(|it| format!("{} {} {}", it.passed, it.failed, it.skipped));
        assert_eq!(Vec::from_iter(failures.chain(totals)), expected);
    }

    #[test]
    fn the_console_launcher_lists_tests_and_containers() {
        let printed = "
Failures (2):
  JUnit Jupiter:CartTest:splits(int):[2] 10:30
    MethodSource [className = 'shop.CartTest', methodName = 'splits', methodParameterTypes = 'int']
    => org.opentest4j.AssertionFailedError: Expecting:
  8

to be 6
       shop.CartTest.splits(CartTest.java:22)
       [...]
  JUnit Jupiter:StockTest
    ClassSource [className = 'shop.StockTest', filePosition = null]
    => java.util.concurrent.TimeoutException: connect() timed out after 1 second
       shop.StockTest.connect(StockTest.java:9)

Test run finished after 235 ms
[         6 containers successful ]
[         1 containers failed     ]
[         1 tests skipped         ]
[         1 tests aborted         ]
[         3 tests successful      ]
[         1 tests failed          ]
";
        let expected = [
            "failed CartTest › splits › [2] 10:30: Expecting:\n  8\n\nto be 6",
            "timed-out StockTest: java.util.concurrent.TimeoutException: connect() timed out after 1 second",
            "3 2 2",
        ];
        check(&CONSOLE, printed, &expected);
    }

    #[test]
    fn surefire_2_names_no_class_beside_a_method() {
        let printed = "\
[ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0, Time elapsed: 0.021 s <<< FAILURE! - in shop.StockTest
[ERROR] shop.StockTest  Time elapsed: 0.02 s  <<< ERROR!
java.lang.Error: no database

[ERROR] Tests run: 8, Failures: 2, Errors: 1, Skipped: 1, Time elapsed: 0.214 s <<< FAILURE! - in shop.CartTest
[ERROR] splits{int[]}[2]  Time elapsed: 0.006 s  <<< FAILURE!
a
[ERROR] leaves  Time elapsed: 0 s  <<< ERROR!
b
\tat shop.CartTest$WhenAlone.leaves(CartTest.java:44)

[ERROR] adds[0](shop.OldTest)  Time elapsed: 0 s  <<< FAILURE!
c
[INFO] Results:
[ERROR] Tests run: 9, Failures: 2, Errors: 2, Skipped: 1
";
        let expected = [
            "failed StockTest: java.lang.Error: no database",
            "failed CartTest › splits › [2]: a",
            "failed CartTest › WhenAlone › leaves: b",
            "failed OldTest › adds › [0]: c",
            "4 4 1",
        ];
        check(&SUREFIRE, printed, &expected);
    }

    #[test]
    fn surefire_3_prints_each_retry_and_lists_the_flakes() {
        let printed = "\
[ERROR] Tests run: 3, Failures: 2, Errors: 0, Skipped: 0, Time elapsed: 0.2 s <<< FAILURE! -- in shop.CartTest
[ERROR] shop.CartTest.splits(int)[2] -- Time elapsed: 0.006 s <<< FAILURE!
a
[ERROR] shop.CartTest.settles -- Time elapsed: 0.006 s <<< FAILURE!
b
[ERROR] shop.CartTest.splits(int)[2] -- Time elapsed: 0.006 s <<< FAILURE!
c
[WARNING] Flakes: 
[WARNING] shop.CartTest.settles
[INFO]   Run 2: PASS
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Flakes: 1
";
        check(&SUREFIRE, printed, &["flaky CartTest › settles: b", "failed CartTest › splits › [2]: c", "1 1 0"]);
    }

    #[test]
    fn gradle_counts_after_a_failure() {
        let printed = "> Task :test FAILED\n\nCartTest > rounds() FAILED\n    java.lang.Error at CartTest.java:16\n\n\
            5 tests completed, 1 failed, 1 skipped\n";
        check(&GRADLE, printed, &["failed CartTest › rounds: java.lang.Error at CartTest.java:16", "3 1 1"]);
    }

    #[test]
    fn the_counts_of_ant_and_of_junit_4_are_not_surefires() {
        check(&SUREFIRE, "Tests run: 3,  Failures: 1\nTests run: 3, Failures: 1, Errors: 0, Time elapsed: 1\n", &[]);
    }
}
