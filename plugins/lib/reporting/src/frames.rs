//! Finds places in source code in the stacks of the common languages.

use glassbox_sdk::Location;

const LIBRARY_PATHS: [&str; 14] = [
    "node_modules/",
    "node:",
    "site-packages/",
    "dist-packages/",
    "/lib/python",
    "vendor/",
    "/gems/",
    "/lib/ruby/",
    "/rustc/",
    "/.cargo/registry/",
    "/pkg/mod/",
    "/src/runtime/",
    "/src/testing/",
    "(internal/",
];
/// Frames of the JVM and .NET name a class, and at most a bare file.
const LIBRARY_NAMESPACES: [&str; 21] = [
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "kotlin.",
    "scala.",
    "android.",
    "androidx.",
    "junit.",
    "org.junit.",
    "org.testng.",
    "io.cucumber.",
    "org.opentest4j.",
    "org.hamcrest.",
    "org.assertj.",
    "org.mockito.",
    "org.springframework.",
    "System.",
    "Microsoft.",
    "Xunit.",
    "NUnit.",
];

/// The place that a line names, if that is in the user's own code.
pub fn own_location(line: &str) -> Option<Location> {
    let function = line.trim_start().trim_start_matches("at ").trim_start_matches("app//");
    let path = line.replace('\\', "/");
    let is_library = LIBRARY_NAMESPACES.iter().any(|namespace| function.starts_with(namespace))
        || LIBRARY_PATHS.iter().any(|library| path.contains(library));
    if is_library { None } else { location(line) }
}

/// The first place that a line names, as in `a.js:1:2`, `A.cs:line 1`, `a.php(1)`, `a.t line 1` or `"a.py", line 1`.
pub fn location(line: &str) -> Option<Location> {
    let mut start = 0;
    while let Some(found) = line[start..].find(|c: char| c.is_ascii_digit()) {
        let (before, digits) = line.split_at(start + found);
        let (number, after) = leading_number(digits);
        start = line.len() - after.len();
        let path_end = [":line ", "\", line ", " line ", ":", "("].iter().find_map(|mark| before.strip_suffix(mark));
        let is_port = after.starts_with('/');
        if let Some(path_end) = path_end.filter(|path| has_source_extension(path) && !is_port) {
            let column = after.strip_prefix([':', ',']).map_or(0, |column| leading_number(column).0);
            return Some(Location { file: path_ending(path_end).to_owned(), line: number, column });
        }
    }
    None
}

fn leading_number(text: &str) -> (u32, &str) {
    let after = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (text[..text.len() - after.len()].parse().unwrap_or(0), after)
}

/// A closed list, as `example.com:443` and `list.get(3)` have the shape of a place too.
pub fn has_source_extension(path: &str) -> bool {
    const EXTENSIONS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte html py java kt kts scala groovy clj cs fs vb \
        php phpt rb go rs c cc cpp cxx h hpp m mm swift dart ex exs erl lua pl pm t sh bash bats feature zig";
    let tail = &path[path.ceil_char_boundary(path.len().saturating_sub(8))..];
    tail.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.split(' ').any(|known| known == extension))
}

/// The path with which `text` ends. It may hold spaces and brackets if it is plain where it starts.
fn path_ending(text: &str) -> &str {
    let is_absolute = |path: &&str| path.starts_with('/') || path.starts_with("file:") || path.get(1..3) == Some(":\\");
    let marked = ["File \"", ") in ", " (", "at "].iter().filter_map(|mark| Some(text.split_once(mark)?.1));
    let path = marked.chain([text.trim_start()]).find(is_absolute);
    let path = path.unwrap_or_else(|| text.rsplit([' ', '\t', '(', '"', '\'', '[']).next().unwrap_or(text));
    path.strip_prefix("file://").unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, expected: &str) {
        let found = own_location(line).map(|at| format!("{} {} {}", at.file, at.line, at.column));
        assert_eq!(found.unwrap_or_default(), expected);
    }

    #[test]
    fn frames_of_each_language() {
        check("    at pay (/my shop/app/(cart)/v2/pay.ts:7:12)", "/my shop/app/(cart)/v2/pay.ts 7 12");
        check("    at file:///shop/pay.mjs:7:12", "/shop/pay.mjs 7 12");
        check("    at pay (http://shop.test:8080/pay.js:7:12)", "http://shop.test:8080/pay.js 7 12");
        check("\tat shop.PayTest.pays(PayTest.java:7)", "PayTest.java 7 0");
        check(r"   at Shop.Pay(Int32 a) in C:\My Shop\Pay.cs:line 7", r"C:\My Shop\Pay.cs 7 0");
        check("  File \"/shop/pay.py\", line 7, in pay", "/shop/pay.py 7 0");
        check("#0 /shop/Pay.php(7): pay()", "/shop/Pay.php 7 0");
        check("thread 'pays' panicked at src/pay.rs:7:12:", "src/pay.rs 7 12");
        check("  at t/pay.t line 7.", "t/pay.t 7 0");
    }

    #[test]
    fn libraries_and_lookalikes_are_passed_over() {
        check(r"    at run (C:\shop\node_modules\jest\run.js:1:2)", "");
        check("\tat app//org.junit.Assert.fail(Assert.java:89)", "");
        check("connect to db.example.com:5432 failed in list.get(3)", "");
    }
}
