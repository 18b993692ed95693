//! Gets the listener onto the class path of the tests. A command that leads to no JUnit gets nothing.

use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::files::{self, Root};
use glassbox_sdk::{AttrsExt, key};
use journal::lasting;
use journal::scripts::Scripts;
use std::collections::BTreeSet;

const JAR: &[u8] = include_bytes!("../hooks/listener.jar");
/// The shim and the listener know this path too.
const JAR_PATH: &str = "junit/listener.jar";
const SHIM: &str = include_str!("../hooks/java.sh");
const MAVEN_OPTS: &str = "MAVEN_OPTS";
const PROPERTY: &str = "maven.test.additionalClasspath";
const MOST_POMS: usize = 2_000;

pub fn launch(run: &Run) -> Launch {
    let (mut launch, scripts, jar) = (Launch::default(), Scripts::of(run), run.scratch_path(JAR_PATH));
    // Maven splits its variable at spaces and the property at commas, and Java an agent's path at `=`.
    if jar.contains(|c: char| c.is_whitespace() || ",:=*?[".contains(c)) {
        return launch;
    }
    if needs_shim(&scripts) {
        let folder = format!("shims/java-{}", lasting::version(SHIM));
        launch = launch.executable(&format!("{}/{folder}/java", lasting::FOLDER), SHIM);
        launch = launch.prepend("PATH", &lasting::path(run, &folder), ":");
    }
    let names_maven = scripts.names_any(&["mvn", "mvnw"]);
    let may_run_maven = names_maven || files::read(Root::Project, "pom.xml", 0, 1).is_ok();
    if may_run_maven && !scripts.mentions(PROPERTY) && !project_sets_property(names_maven) {
        // First, so that a value which the user's variable gives the property wins.
        launch = launch.prepend(maven_variable(&scripts), &format!("-D{PROPERTY}={jar}"), " ");
        launch.attrs.add(key::HIDDEN_FROM_TESTS, "");
    }
    if launch.env.is_empty() { launch } else { launch.file(JAR_PATH, JAR) }
}

/// A script that looks `java` up may derive `JAVA_HOME` from what it finds.
fn needs_shim(scripts: &Scripts) -> bool {
    scripts.calls("java") && scripts.mentions("junit") && !scripts.may_look_up_programs()
}

/// Maven passes both to its JVM, and scripts leave the second alone.
fn maven_variable(scripts: &Scripts) -> &'static str {
    if scripts.overwrites(MAVEN_OPTS) || scripts.tests_whether_set(MAVEN_OPTS) {
        "MAVEN_DEBUG_OPTS"
    } else {
        MAVEN_OPTS
    }
}

/// Our value would replace the project's. The modules are followed, as a search of the whole tree may take long.
fn project_sets_property(names_maven: bool) -> bool {
    let mut pending = Vec::from(["pom.xml", ".mvn/jvm.config", ".mvn/settings.xml", "settings.xml"].map(String::from));
    for glob in ["*/pom.xml", "*/*/pom.xml"].iter().filter(|_| names_maven) {
        pending.extend(files::find(Root::Project, glob).into_iter().flatten().map(|file| file.path));
    }
    let mut seen = BTreeSet::new();
    while let Some(path) = pending.pop().filter(|_| seen.len() < MOST_POMS) {
        let text = seen.insert(path.clone()).then(|| files::read_text(Root::Project, &path).ok()).flatten();
        let (text, folder) = (text.unwrap_or_default(), path.trim_end_matches("pom.xml"));
        if text.contains(PROPERTY) {
            return true;
        }
        let modules = text.split("<module>").skip(1).filter_map(|rest| rest.split('<').next());
        pending.extend(modules.map(|module| format!("{folder}{}/pom.xml", module.trim())));
    }
    false
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(line: &str, expected: bool) {
        assert_eq!(super::needs_shim(&super::Scripts::read(line, &|_| None)), expected);
    }

    #[test]
    fn only_a_java_that_may_start_junit_gets_a_shim() {
        check("java -jar lib/junit-platform-console-standalone-1.11.4.jar --scan-classpath", true);
        check("java -cp 'lib/*' org.junit.platform.console.ConsoleLauncher -p shop", true);
        check("java -jar app.jar", false);
        check("pytest --junitxml=report.xml", false);
        check("JAVA_HOME=$(dirname $(which java))/.. java -jar junit.jar", false);
    }
}
