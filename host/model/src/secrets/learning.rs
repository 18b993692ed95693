//! Gathers the values that are known to be secret, so that they are also masked where nothing gives them away.

use super::known::{self, Known};
use super::names::{self, Kind};
use super::scan::{self, Find, Origin};
use super::spelling::is_id;
use super::{Masker, colours, env_file, headers, values, words};
use crate::value::resource;
use crate::{Event, Report, key, kind};
use std::sync::RwLockWriteGuard;

/// Bounds the memory for what requests hold. Further values count as those of log lines do.
const MAX_CERTAIN_VALUES: usize = 2_000;
/// Past that, passwords have this much room of their own: a fresh token in each request must not crowd them out.
const ROOM_FOR_PASSWORDS: usize = 2_000;

/// Values known to be secret.
#[derive(Clone, Default)]
pub struct Secrets(Masker);

impl Secrets {
    /// Those in this process's variables, which a command inherits.
    pub fn of_environment() -> Secrets {
        let mut secrets = Secrets::default();
        for (name, value) in std::env::vars_os() {
            secrets.learn_from_env(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    /// It shares what is known, and so also masks what is learned later.
    pub fn masker(&self) -> Masker {
        self.0.clone()
    }

    fn known(&mut self) -> RwLockWriteGuard<'_, Known> {
        self.0.known_mut()
    }

    /// A value of several lines counts line by line.
    pub fn add(&mut self, value: &str) {
        add(&mut self.known(), value);
    }

    /// Learns the value of a secret-named variable, and what any other holds, such as a URL's password.
    pub fn learn_from_env(&mut self, name: &str, value: &str) {
        let is_secret = |kind| values::is_secret_variable(kind, value.as_bytes());
        let is_working_directory = name == "PWD" && value.starts_with('/');
        if !is_working_directory && names::classify(name.as_bytes()).is_some_and(is_secret) {
            self.add(value);
        }
        self.learn_from_text(value);
    }

    /// Learns from the text of a `.env` file, whose lines end in `\n`. Of an example, only what looks real counts.
    pub fn learn_from_env_file(&mut self, text: &str, is_example: bool) {
        for (name, value) in env_file::variables(text) {
            let bytes = value.as_bytes();
            let is_key = bytes.len() >= 20
                && values::is_secret(Kind::Doubtful, bytes)
                && bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(&byte));
            if !is_example {
                self.learn_from_setting(name, &value);
            } else if is_key {
                self.learn_from_env(name, &value);
            }
            // Such a file is where keys are kept, whatever they are called.
            let is_short_key = names::is_key(name.as_bytes())
                && values::looks_secret(bytes)
                && !bytes.iter().any(|byte| b"./:".contains(byte));
            if (is_short_key || (is_key && !is_id(bytes)))
                && !is_example
                && !names::is_description(name.as_bytes())
                && !names::is_public(name.as_bytes())
            {
                self.add(&value);
            }
        }
    }

    /// For a variable that a project or its tests set. A stand-in such as `your-key-here` may be the very fault.
    fn learn_from_setting(&mut self, name: &str, value: &str) {
        if !values::is_stand_in(value.as_bytes()) {
            self.learn_from_env(name, value);
        }
    }

    /// Learns all that the rules find in a command, a variable or a request.
    pub fn learn_from_text(&mut self, text: &str) {
        let finds = scan::by_rules(text.as_bytes(), &Known::default()).finds;
        if finds.is_empty() {
            return;
        }
        let known = &mut self.known();
        for find in &finds {
            let is_password = matches!(find.origin, Origin::Password | Origin::Secret | Origin::Basic);
            if known.count() < MAX_CERTAIN_VALUES + if is_password { ROOM_FOR_PASSWORDS } else { 0 } {
                for_each_reading(text, find, |value, _| add(known, value));
            } else {
                learn_candidate(known, text, std::slice::from_ref(find));
            }
        }
    }

    /// Learns what the rules find in a log or a message, unless masking it everywhere would hide ordinary text.
    pub fn learn_from_lines(&mut self, text: &str) {
        let plain = colours::strip(text);
        let (text, known) = (plain.as_deref().unwrap_or(text), &mut self.known());
        let finds = scan::by_rules(text.as_bytes(), known).finds;
        learn_candidate(known, text, &finds);
    }

    /// Learns from `secret` and `environment-variable` attrs, from requests, and from what tests and pages say.
    pub fn learn_from_report(&mut self, report: &Report) {
        for test in &report.tests {
            let known = &mut self.known();
            let finds = scan::by_rules(test.name.as_bytes(), known).finds;
            known.test_names.add(&test.name, &finds);
        }
        let of_tests = report.tests.iter().map(|test| &test.attrs);
        let of_events = report.events.iter().map(|event| &event.attrs);
        for attrs in of_tests.chain(of_events).chain([&report.attrs]) {
            attrs.all(key::SECRET).for_each(|value| self.add(value));
            for (name, value) in attrs.all(key::ENVIRONMENT_VARIABLE).filter_map(|variable| variable.split_once('=')) {
                self.learn_from_setting(name, value);
            }
        }
        for test in &report.tests {
            let texts = [test.message.as_str(), &test.stack].into_iter().chain(test.attrs.all(key::OUTPUT));
            texts.filter(|text| !text.is_empty()).for_each(|text| self.learn_from_lines(text));
        }
        // What was thinned out has been learned before.
        report.events.iter().filter(|event| !event.is_thinned()).for_each(|event| self.learn_from_event(event));
    }

    /// Learns from its text, and from the attrs of a request.
    pub fn learn_from_event(&mut self, event: &Event) {
        if event.kind == kind::NETWORK {
            event.attrs.0.iter().for_each(|(_, value)| self.learn_from_text(value));
        }
        match event.attrs.get(key::RESOURCE) {
            // They are full of pairs such as `password: "Password"` that hold no secret.
            Some(resource::SCRIPT | resource::STYLESHEET) => {}
            resource if event.kind == kind::NETWORK && resource != Some(resource::DOCUMENT) => {
                self.learn_from_text(&event.text);
            }
            _ => self.learn_from_lines(&event.text),
        }
    }
}

fn add(known: &mut Known, value: &str) {
    let lines = value.lines().map(str::trim);
    let secret = lines.filter(|line| !values::is_placeholder(line.as_bytes()) && !line.starts_with("-----"));
    secret.for_each(|line| known.add(line));
}

pub fn learn_candidate(known: &mut Known, text: &str, finds: &[Find]) {
    let bytes = text.as_bytes();
    for find in finds {
        let is_word = find.origin != Origin::Basic && words::is_short(&bytes[find.range.clone()]);
        if !is_word || words::is_only_secret(bytes, &find.range) {
            for_each_reading(text, find, |value, origin| known.learn_candidate(value, origin));
        }
    }
}

/// Visits what was found, and what that may be an encoding of.
fn for_each_reading(text: &str, find: &Find, mut visit: impl FnMut(&str, Origin)) {
    let value = &text[find.range.clone()];
    match find.origin {
        Origin::Incidental => return,
        Origin::Basic => visit(&headers::basic_password(value.as_bytes()).unwrap_or_default(), Origin::Password),
        origin => known::decodings(value)
            .filter(|decoded| !decoded.contains('\n'))
            .for_each(|decoded| visit(&decoded, origin)),
    }
    visit(value, find.origin);
}
