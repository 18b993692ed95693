//! Finds the places in the code that a text names, and the repository's files that they mean.

use glassbox_model::stack::{self, Frame, Syntax};

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

/// The innermost frame of a stack comes first.
pub fn named_in(text: &str) -> Vec<Place> {
    // Any kind of file will do, as `locate` drops what the repository does not have.
    let (traceback, places): (Vec<_>, Vec<_>) =
        stack::places_where(text, has_extension).partition(|frame| frame.syntax == Syntax::Python);
    traceback.iter().rev().chain(&places).map(|frame| Place { path: path_of(frame), line: frame.line }).collect()
}

fn has_extension(path: &str) -> bool {
    const MAX_EXTENSION_BYTES: usize = 10;
    let length = path.bytes().rev().take(MAX_EXTENSION_BYTES).take_while(u8::is_ascii_alphanumeric).count();
    let (stem, extension) = path.split_at(path.len() - length);
    stem.ends_with('.') && extension.starts_with(|c: char| c.is_ascii_alphabetic())
}

fn path_of(frame: &Frame<'_>) -> String {
    let file = frame.file.replace('\\', "/");
    if frame.syntax == Syntax::Python {
        return file;
    }
    // A JVM frame names its folder by its package.
    let package = frame.function.and_then(|method| method.rsplit('/').next()?.rsplitn(3, '.').nth(2));
    let folder = package.map(|package| package.replace('.', "/") + "/").unwrap_or_default();
    let without_query = file.rsplit_once('?').filter(|(path, _)| has_extension(path)).map_or(&*file, |(path, _)| path);
    folder + without_prose(without_query)
}

/// Prose may touch a path: `caller=main.go`, or a sentence in a script that has no spaces.
fn without_prose(path: &str) -> &str {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_.@~+$[]-".contains(c);
    let path = path.rsplit(|c: char| c.is_ascii() && !is_plain(c)).next().unwrap_or(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    if name.is_ascii() { path } else { name.rsplit(|c: char| !c.is_ascii()).next().unwrap_or(name) }
}

/// The one file whose path ends most like this one, which may be from another machine.
pub fn locate<'a>(path: &str, files: &'a [String]) -> Option<&'a str> {
    if stack::is_library(path) {
        return None;
    }
    let parts = || path.rsplit('/').map(|part| part.trim_start_matches('[')).filter(|part| !["", "."].contains(part));
    let likeness = |file: &str| {
        let shared =
            file.rsplit('/').zip(parts()).take_while(|(ours, theirs)| ours.trim_start_matches('[') == *theirs).count();
        let is_whole = shared > 0 && shared == file.split('/').count();
        (is_whole || shared >= parts().count().clamp(1, 2)).then_some((shared, is_whole))
    };
    let mut alike: Vec<_> = files.iter().filter_map(|file| Some((likeness(file)?, file.as_str()))).collect();
    alike.sort();
    let (best, file) = alike.pop()?;
    alike.last().is_none_or(|(next, _)| *next < best).then_some(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let files = ["index.js", "api/src/pay.js", "web/src/pay.js", "app/jobs.py", "app/db.py", "web/[id]/page.tsx"];
        let more = ["src/main/java/com/a/Cart.java", "src/main/java/com/b/Cart.java", "Shop/Order.cs", "cmd/main.go"];
        let files: Vec<String> = files.into_iter().chain(more).map(String::from).collect();
        let found = named_in(text)
            .into_iter()
            .filter_map(|place| Some(format!("{}:{}", locate(&place.path, &files)?, place.line)));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{text}");
    }

    #[test]
    fn frames_of_many_runtimes_lead_to_the_repositorys_files() {
        check("at charge (/srv/api/src/pay.js:7:11)\n at /srv/index.js:3:1", &["api/src/pay.js:7", "index.js:3"]);
        check("at http://localhost:5173/web/[id]/page.tsx?t=17:9:2", &["web/[id]/page.tsx:9"]);
        check(
            "File \"/x/app/jobs.py\", line 4, in run\nFile \"/x/app/db.py\", line 9",
            &["app/db.py:9", "app/jobs.py:4"],
        );
        check("\tat com.b.Cart.total(Cart.java:31)", &["src/main/java/com/b/Cart.java:31"]);
        check(r"at Shop.Order.Pay() in C:\build\Shop\Order.cs:line 12", &["Shop/Order.cs:12"]);
        check("level=error caller=cmd/main.go:40 see `app/db.py:2`", &["cmd/main.go:40", "app/db.py:2"]);
        check("[main.go:40] panic; 请看db.py:2。", &["cmd/main.go:40", "app/db.py:2"]);
    }

    #[test]
    fn libraries_hosts_and_ambiguous_names_lead_nowhere() {
        check("at /srv/node_modules/x/index.js:3:1 via db.example.com:5432 at 12:30:45", &[]);
        check("at /srv/src/pay.js:7 and pay.js:8 and /opt/other/db.py:1", &[]);
    }
}
