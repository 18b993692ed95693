//! Maven's line for one test. Surefire selects no less than a method.

use crate::Declaration;

const FLAGS: [&str; 6] = ["-o", "--offline", "-q", "--quiet", "-B", "--batch-mode"];
const WITH_VALUE: [&str; 14] = [
    "-D",
    "--define",
    "-P",
    "--activate-profiles",
    "-s",
    "--settings",
    "-gs",
    "--global-settings",
    "-t",
    "--toolchains",
    "-gt",
    "--global-toolchains",
    "-f",
    "--file",
];
const SELECTORS: [&str; 2] = ["test=", "it.test="];
/// The phases and goals that lead to Failsafe.
const INTEGRATION: [&str; 5] = ["integration-test", "failsafe:integration-test", "verify", "install", "deploy"];
const NO_MATCH_IS_FINE: &str = "-Dsurefire.failIfNoSpecifiedTests=false";

pub struct Line {
    pub program: &'static str,
    /// As Maven tells of them: joined by spaces.
    pub arguments: String,
    /// The path of the tests' module, if it is not the top one.
    pub module: Option<String>,
}

impl Line {
    pub fn names_its_pom(&self) -> bool {
        self.arguments.split_whitespace().any(|word| word == "-f" || word.starts_with("--file"))
    }

    pub fn words(&self, test: &Declaration) -> Vec<String> {
        let selector = test.method.map_or_else(|| test.class.to_owned(), |method| format!("{}#{method}", test.class));
        let mut words = [vec![self.program], self.options()].concat();
        words.extend(self.module.iter().flat_map(|module| ["-pl", module, "-am"]));
        let property = if self.is_of_failsafe(test.class) {
            words.extend(["verify", "-Dtest=none", NO_MATCH_IS_FINE]);
            words.extend(self.module.as_ref().map(|_| "-Dfailsafe.failIfNoSpecifiedTests=false"));
            "it.test"
        } else {
            words.push("test");
            words.extend(self.module.as_ref().map(|_| NO_MATCH_IS_FINE));
            "test"
        };
        words.into_iter().map(str::to_owned).chain([format!("-D{property}={selector}")]).collect()
    }

    /// Those that a single test needs too.
    fn options(&self) -> Vec<&str> {
        let (mut kept, mut words) = (Vec::new(), self.arguments.split_whitespace());
        let selects = |property: &str| SELECTORS.iter().any(|start| property.starts_with(start));
        while let Some(word) = words.next() {
            let has_value = ["-D", "-P"].iter().any(|option| word.starts_with(option))
                || word.split_once('=').is_some_and(|(option, _)| WITH_VALUE.contains(&option));
            if WITH_VALUE.contains(&word) {
                kept.extend(words.next().filter(|value| !selects(value)).into_iter().flat_map(|value| [word, value]));
            } else if FLAGS.contains(&word) || has_value && !word.strip_prefix("-D").is_some_and(selects) {
                kept.push(word);
            }
        }
        kept
    }

    /// By Failsafe's default patterns.
    fn is_of_failsafe(&self, class: &str) -> bool {
        let name = class.rsplit('.').next().and_then(|name| name.split('$').next()).unwrap_or(class);
        (name.ends_with("IT") || name.ends_with("ITCase") || name.starts_with("IT") && !name.ends_with("Test"))
            && self.arguments.split_whitespace().any(|word| INTEGRATION.contains(&word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(arguments: &str, module: Option<&str>, class: &str, expected: &str) {
        let line = Line { program: "mvn", arguments: arguments.to_owned(), module: module.map(str::to_owned) };
        let test = Declaration { class, method: Some("m"), ..Declaration::default() };
        assert_eq!(line.words(&test).join(" "), expected);
    }

    #[test]
    fn settings_are_kept_and_goals_and_selectors_replaced() {
        check(
            " -o -s ci.xml clean package -T 2 -Pci -Dtest=A -D it.test=B -Dx=1 --settings=s",
            None,
            "a.BTest",
            "mvn -o -s ci.xml -Pci -Dx=1 --settings=s test -Dtest=a.BTest#m",
        );
    }

    #[test]
    fn a_module_is_built_with_those_that_it_needs() {
        let expected = format!("mvn -pl api -am test {NO_MATCH_IS_FINE} -Dtest=a.BTest#m");
        check("-pl api,web verify", Some("api"), "a.BTest", &expected);
    }

    #[test]
    fn an_integration_test_is_left_to_failsafe() {
        check("verify", None, "a.BIT", &format!("mvn verify -Dtest=none {NO_MATCH_IS_FINE} -Dit.test=a.BIT#m"));
    }
}
