//! The manual against the program. Each check lists its disagreements, and must also notice planted ones.

mod commands;
mod links;
mod page;
mod plugins;
mod quick_start;
mod routes;
mod settings;
mod tools;

use crate::support::repository;
use page::Page;
use std::collections::BTreeSet;
use std::fs;

#[derive(Clone)]
struct Manual {
    pages: Vec<Page>,
}

impl Manual {
    fn read() -> Manual {
        let in_folder = |folder: &str, suffix: &str| -> Vec<String> {
            let names = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().file_name());
            names.map(|name| format!("{folder}/{}{suffix}", name.to_string_lossy())).collect()
        };
        let at_root = ["README.md", "CONTRIBUTING.md"].map(String::from).to_vec();
        let beside_code = ["examples", "host", "plugins/lib"].map(|folder| in_folder(folder, "/README.md")).concat();
        let paths = [at_root, in_folder("docs", ""), beside_code].concat();
        let pages = paths.iter().filter(|path| path.ends_with(".md") && repository(path).is_file());
        Manual { pages: pages.map(|path| Page::parse(path, &fs::read_to_string(repository(path)).unwrap())).collect() }
    }

    #[track_caller]
    fn page(&self, path: &str) -> &Page {
        self.pages.iter().find(|page| page.path == path).expect("the page exists")
    }

    fn with(&self, mistake: &Mistake) -> Manual {
        let (path, text) = match *mistake {
            Mistake::Added(text) => {
                ("docs/quick-start.md", format!("{text}\n\n{}", self.page("docs/quick-start.md").text))
            }
            Mistake::Changed(path, old, new) => (path, self.page(path).text.replace(old, new)),
        };
        let changed = |page: &Page| if page.path == path { Page::parse(path, &text) } else { page.clone() };
        Manual { pages: self.pages.iter().map(changed).collect() }
    }
}

#[derive(Debug)]
enum Mistake {
    /// A paragraph more.
    Added(&'static str),
    /// In a page, one text in place of another.
    Changed(&'static str, &'static str, &'static str),
}

/// `problems` must find none in the manual, and for each mistake one that holds the words beside it.
#[track_caller]
fn check(mut problems: impl FnMut(&Manual) -> Vec<String>, mistakes: &[(Mistake, &str)]) {
    let manual = Manual::read();
    let found = problems(&manual);
    assert!(found.is_empty(), "mend the manual:\n{}", found.join("\n"));
    for (mistake, words) in mistakes {
        let found = problems(&manual.with(mistake));
        assert!(found.iter().any(|problem| problem.contains(words)), "{mistake:?} went unnoticed: {found:?}");
    }
}

/// What only one of the two has.
fn differences(subject: &str, documented: &BTreeSet<String>, real: &BTreeSet<String>) -> Vec<String> {
    let missing = real.difference(documented).map(|name| format!("{subject}: {name} is not documented"));
    missing.chain(documented.difference(real).map(|name| format!("{subject}: {name} does not exist"))).collect()
}
