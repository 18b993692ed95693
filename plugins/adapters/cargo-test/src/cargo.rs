//! What cargo itself says: the targets that it runs, build errors, and test programs that died.

use glassbox_sdk::value::problem;
use glassbox_sdk::{Event, key};
use runner::{output, source};

const MAX_BUILD_ERRORS: usize = 10;
/// What a test program prints as it aborts.
const LAST_WORDS: [&str; 4] = ["has overflowed its stack", "fatal runtime error", "memory allocation of", "aborting."];

#[derive(Default)]
pub struct Cargo {
    /// The source file of each test program, in the order of running.
    pub targets: Vec<String>,
    errors: Vec<String>,
    in_error: bool,
    build_failed: bool,
    last_words: String,
    crashes: Vec<Event>,
}

impl Cargo {
    pub fn read(&mut self, line: &str) {
        let text = line.trim();
        if let Some((target, _)) = text.strip_prefix("Running ").and_then(|rest| rest.split_once(" (")) {
            self.targets.push(target.trim_start_matches("unittests ").to_owned());
        } else if text.starts_with("Doc-tests ") {
            self.targets.push(String::new());
        } else if line.starts_with("error: could not compile") {
            (self.build_failed, self.in_error) = (true, false);
        } else if line.starts_with("error[") || line.starts_with("error: ") {
            self.build_failed |=
                line.starts_with("error: failed to ") || line.starts_with("error: no matching package");
            self.in_error = self.errors.len() < MAX_BUILD_ERRORS;
            self.errors.extend(self.in_error.then(|| format!("{line}\n")));
        } else if let Some(program) = text.strip_prefix("process didn't exit successfully: ")
            && !self.targets.is_empty()
            && !program.ends_with("(exit status: 101)")
        {
            let how = program.rsplit_once("` ").map_or(program, |(_, how)| how);
            let text = format!("the test program died {how}\n{}", std::mem::take(&mut self.last_words));
            self.crashes.push(
                Event::problem(problem::CRASH, text.trim_end()).attr(key::FILE, &self.targets[self.targets.len() - 1]),
            );
        } else if LAST_WORDS.iter().any(|words| line.contains(words)) {
            output::gather(&mut self.last_words, line);
        } else if line.starts_with(|c: char| c.is_ascii_alphabetic())
            && !["note", "help", "Caused by"].iter().any(|word| line.starts_with(word))
            || text.starts_with("Compiling ")
        {
            self.in_error = false;
        } else if let Some(error) = self.errors.last_mut().filter(|_| self.in_error) {
            output::gather(error, line);
        }
    }

    pub fn crashed(&self) -> bool {
        !self.crashes.is_empty()
    }

    pub fn finish(mut self) -> Vec<Event> {
        // A library is compiled twice, with and without its tests.
        let mut errors = Vec::new();
        for error in self.errors.iter().map(|error| error.trim_end()).filter(|_| self.build_failed) {
            if !errors.contains(&error) && !error.starts_with("error: command `") {
                errors.push(error);
            }
        }
        self.crashes.extend(errors.into_iter().map(build_error));
        self.crashes
    }
}

fn build_error(text: &str) -> Event {
    let event = Event::problem(problem::LOAD_ERROR, text);
    match text.lines().find_map(|line| source::location(line.trim().strip_prefix("--> ")?)) {
        Some(place) => event.attr(key::FILE, place.file),
        None => event,
    }
}
