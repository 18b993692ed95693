//! The console launcher's line for one test.

use crate::Declaration;

pub const MAIN_CLASS: &str = "org.junit.platform.console.ConsoleLauncher";
const SHORT_SELECTORS: [&str; 9] = ["-c", "-d", "-f", "-i", "-m", "-o", "-p", "-r", "-u"];
/// How the options start that choose tests, or that would overwrite the reports of the whole run.
const DROPPED: [&str; 4] = ["--scan-", "--select", "--uid", "--reports-dir"];
const CLASS_PATH_OPTIONS: [&str; 4] = ["-jar", "-cp", "-classpath", "--class-path"];

pub struct Line {
    /// Without its choice of tests. None if that may be in a file.
    words: Option<Vec<String>>,
    /// Since JUnit 5.9.
    selects_iterations: bool,
}

impl Line {
    /// `noted` is what the shim wrote: `CLASSPATH` and the arguments of `java`, each ended by a NUL.
    pub fn new(noted: &str, selects_iterations: bool) -> Line {
        Line { words: without_selectors(&Vec::from_iter(noted.split_terminator('\0'))), selects_iterations }
    }

    pub fn words(&self, test: &Declaration) -> Option<Vec<String>> {
        let parameters = test.parameters.replace(' ', "");
        let parameters = if parameters.is_empty() { parameters } else { format!("({parameters})") };
        let method = test.method.map(|method| format!("{}#{method}{parameters}", test.class));
        let (option, value) = match (method, test.iteration.filter(|_| self.selects_iterations)) {
            (Some(method), Some(index)) => ("-i", format!("method:{method}[{index}]")),
            (Some(method), None) => ("-m", method),
            (None, _) => ("-c", test.class.to_owned()),
        };
        Some([self.words.clone()?, vec![option.to_owned(), value]].concat())
    }
}

fn without_selectors(noted: &[&str]) -> Option<Vec<String>> {
    let (class_path, arguments) = noted.split_first()?;
    let main = (0..arguments.len()).find(|&at| arguments[at] == MAIN_CLASS || at > 0 && arguments[at - 1] == "-jar")?;
    let (of_java, of_launcher) = arguments.split_at(main + 1);
    let mut words = vec!["java"];
    if !class_path.is_empty() && !of_java.iter().any(|word| CLASS_PATH_OPTIONS.contains(&option_name(word))) {
        words.extend(["-cp", class_path]);
    }
    words.extend(of_java);
    let mut is_dropped = false;
    for word in of_launcher {
        if word.starts_with('@') {
            return None;
        } else if word.starts_with('-') {
            let name = option_name(word);
            is_dropped = SHORT_SELECTORS.contains(&name) || DROPPED.iter().any(|start| name.starts_with(start));
        }
        words.extend((!is_dropped).then_some(word));
    }
    Some(words.into_iter().map(str::to_owned).collect())
}

fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: Declaration =
        Declaration { class: "a.B$C", method: Some("m"), parameters: "int, int", iteration: Some(1) };

    /// The first word of `noted` is `CLASSPATH`.
    #[track_caller]
    fn check(noted: &str, selects_iterations: bool, test: &Declaration, expected: &str) {
        let words = Line::new(&noted.replace(' ', "\0"), selects_iterations).words(test);
        assert_eq!(words.unwrap_or_default().join(" "), expected);
    }

    #[test]
    fn the_choice_of_tests_is_replaced_and_the_rest_kept() {
        check(
            "x -ea -jar junit.jar execute --scan-classpath out -cp out --reports-dir=r -t fast",
            true,
            &TEST,
            "java -ea -jar junit.jar execute -cp out -t fast -i method:a.B$C#m(int,int)[1]",
        );
        check(" -jar junit.jar -p=a --select-class a.B", false, &TEST, "java -jar junit.jar -m a.B$C#m(int,int)");
    }

    #[test]
    fn the_class_path_of_the_environment_is_written_out() {
        let class = Declaration { class: "a.B", ..Declaration::default() };
        check(&format!("lib/* {MAIN_CLASS} -p a"), true, &class, &format!("java -cp lib/* {MAIN_CLASS} -c a.B"));
    }

    #[test]
    fn there_is_no_line_if_the_choice_may_be_in_a_file() {
        check(" -jar junit.jar @options", true, &TEST, "");
        check("", true, &TEST, "");
    }
}
