//! Finds the project's files for the JVM's classes and frames, which name a package and a bare file at most.

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::{Location, Test};
use std::collections::BTreeMap;

const EXTENSIONS: [&str; 4] = ["java", "kt", "groovy", "scala"];
/// Of a source file, which declares its package after its licence.
const HEAD_BYTES: u32 = 8 * 1024;
/// The class of most failures, which tells nothing.
const ASSERTION: &str = "org.opentest4j.AssertionFailedError: ";
/// Frames that only lead to a test or to the throw of an assertion.
const MACHINERY: [&str; 8] = [
    "org.junit.",
    "org.apache.maven.",
    "org.codehaus.plexus.classworlds.",
    "org.gradle.",
    "java.lang.reflect.",
    "jdk.internal.reflect.",
    "sun.reflect.",
    "java.util.ArrayList.forEach",
];

/// The paths of the project's source files, by their names.
pub struct Sources(BTreeMap<String, Vec<String>>);

impl Sources {
    pub fn of_project() -> Sources {
        let find = |glob: &str| cfg!(target_family = "wasm").then(|| files::find(Root::Project, glob).ok()).flatten();
        let under = |folder: &str| find(&format!("{folder}**/*.{{{}}}", EXTENSIONS.join(",")));
        // The host refuses to search a very large tree at once.
        let found = under("").unwrap_or_else(|| {
            let builds = find("*/{pom.xml,build.gradle,build.gradle.kts}").unwrap_or_default();
            let modules = builds.iter().filter_map(|file| Some(format!("{}/src/", file.path.split_once('/')?.0)));
            modules.chain(["src/".to_owned()]).filter_map(|folder| under(&folder)).flatten().collect()
        });
        Sources::new(found.into_iter().map(|file| file.path))
    }

    pub fn new(paths: impl IntoIterator<Item = String>) -> Sources {
        let mut by_name = BTreeMap::<String, Vec<String>>::new();
        for path in paths {
            by_name.entry(path.rsplit('/').next().unwrap_or(&path).to_owned()).or_default().push(path);
        }
        Sources(by_name)
    }

    /// The file that is named after a class such as `shop.Cart$Line`. Of several, one under `folder` is preferred.
    pub fn of_class(&self, class: &str, folder: &str) -> Option<&str> {
        let (package, name) = class.rsplit_once('.').unwrap_or(("", class));
        let outermost = name.split('$').next()?;
        EXTENSIONS.iter().find_map(|extension| self.find(package, &format!("{outermost}.{extension}"), folder))
    }

    /// Gives the frames of a test's stack their paths, drops the runner's, and makes the first of the project its location.
    pub fn locate(&self, test: &mut Test, folder: &str) {
        if let Some(message) = test.message.strip_prefix(ASSERTION).filter(|message| !message.trim().is_empty()) {
            test.message = message.to_owned();
        }
        let (mut lines, mut location) = (Vec::new(), None);
        // Those frames of the runtime that follow the machinery's are a part of it.
        let mut in_machinery = false;
        for line in test.stack.lines().filter(|line| !line.trim().is_empty()) {
            let Some((method, place)) = frame(line) else {
                in_machinery = false;
                lines.push(line.to_owned());
                continue;
            };
            if let Some(own) = self.place(method, place, folder) {
                in_machinery = false;
                lines.push(format!("\tat {method}({}:{})", own.file, own.line));
                location.get_or_insert(own);
            } else {
                let is_machinery = MACHINERY.iter().any(|start| method.starts_with(start));
                in_machinery = is_machinery || in_machinery && method.starts_with("java.");
                lines.extend((!in_machinery).then(|| format!("\tat {method}({place})")));
            }
        }
        test.stack = lines.join("\n");
        test.location = location.or(test.location.take());
    }

    fn place(&self, method: &str, place: &str, folder: &str) -> Option<Location> {
        let (name, line) = place.split_once(':')?;
        let package = method.rsplitn(3, '.').nth(2).unwrap_or_default();
        Some(Location { file: self.find(package, name, folder)?.to_owned(), line: line.parse().ok()?, column: 0 })
    }

    fn find(&self, package: &str, name: &str, folder: &str) -> Option<&str> {
        let end = format!("/{}/{name}", package.replace('.', "/"));
        let is_in_package = |path: &&String| format!("/{path}").ends_with(&end) || declares(path, package);
        let is_copy = |path: &str| path.split('/').any(|part| ["target", "build"].contains(&part));
        let paths = self.0.get(name)?.iter().filter(is_in_package);
        paths.min_by_key(|path| (!path.starts_with(folder), is_copy(path))).map(String::as_str)
    }
}

/// The method and the place of `at app//shop.Cart.total(Cart.java:7)`. The console launcher prints no `at`.
pub fn frame(line: &str) -> Option<(&str, &str)> {
    let text = line.strip_prefix([' ', '\t'])?.trim();
    let (method, place) = text.strip_prefix("at ").unwrap_or(text).strip_suffix(')')?.rsplit_once('(')?;
    let file = place.split(':').next()?;
    let is_place = ["Native Method", "Unknown Source"].contains(&place)
        || file.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension));
    // Kotlin allows spaces in the name of a method.
    let is_method = method.split(' ').next()?.contains('.') && !method.contains(": ");
    (is_place && is_method).then(|| (method.rsplit('/').next().unwrap_or(method), place))
}

/// For a file whose folder is not named after its package.
fn declares(path: &str, package: &str) -> bool {
    let head = cfg!(target_family = "wasm").then(|| files::read(Root::Project, path, 0, HEAD_BYTES).ok()).flatten();
    head.is_some_and(|head| {
        let head = String::from_utf8_lossy(&head);
        let declared = head.lines().find_map(|line| line.trim().strip_prefix("package ")?.split(';').next());
        declared.unwrap_or_default().trim() == package
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources() -> Sources {
        let paths = ["api/src/shop/Cart.java", "web/src/shop/Cart.java", "web/src/shop/Assert.java"];
        Sources::new(paths.map(str::to_owned))
    }

    #[test]
    fn a_class_is_found_by_its_package_and_then_by_its_module() {
        assert_eq!(sources().of_class("shop.Cart$Line", "web/"), Some("web/src/shop/Cart.java"));
        assert_eq!(sources().of_class("shop.Assert", "api/"), Some("web/src/shop/Assert.java"));
        assert_eq!(sources().of_class("hop.Cart", ""), None);
    }

    #[test]
    fn the_first_frame_of_the_project_is_where_a_test_failed() {
        let stack = "\n\tat org.junit.Assert.fail(Assert.java:9)\n\tat java.base/java.util.Optional.map(Optional.java:1)\n\
            Caused by: java.lang.Error: no\n\tat java.base/java.util.List.get(List.java:3)\n\tat app//shop.Cart.add(Cart.java:7)";
        let mut test = Test { stack: stack.to_owned(), ..Test::new("adds", "failed") };
        sources().locate(&mut test, "api/");
        assert_eq!(
            test.stack,
            "Caused by: java.lang.Error: no\n\tat java.util.List.get(List.java:3)\n\tat shop.Cart.add(api/src/shop/Cart.java:7)"
        );
        assert_eq!(test.location.map(|at| (at.file, at.line)), Some(("api/src/shop/Cart.java".to_owned(), 7)));
    }
}
