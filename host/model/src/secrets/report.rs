//! Masks the texts of a report.

use super::comparisons::Numbers;
use super::spelling::is_words;
use super::{MARK, Masker, colours, names, replace, scan, values};
use crate::{Attrs, Report, Test, key};
use std::borrow::Cow;

impl Masker {
    /// Masks every text of the report, and drops its `secret` and `environment-variable` attrs.
    pub fn mask_report(&self, report: &mut Report) {
        report.tests.iter_mut().for_each(|test| self.mask_test(test));
        for event in &mut report.events {
            self.mask_numbering(&mut event.text, &Numbers::default());
            self.mask_attrs(&mut event.attrs, &Numbers::default());
        }
        report.warnings.iter_mut().for_each(|warning| self.mask_in_place(warning));
        self.mask_attrs(&mut report.attrs, &Numbers::default());
    }

    /// A compared secret has one number in all the texts of a test.
    fn mask_test(&self, test: &mut Test) {
        let mut numbers = Numbers::default();
        for text in [&test.message, &test.stack].into_iter().filter(|text| !text.is_empty()) {
            let plain = colours::strip(text);
            let text = plain.as_ref().unwrap_or(text).as_bytes();
            numbers.extend(text, &scan::find_all(text, &self.known()));
        }
        self.mask_numbering(&mut test.message, &numbers);
        self.mask_numbering(&mut test.stack, &numbers);
        self.mask_name(&mut test.name);
        if let Some(location) = &mut test.location {
            self.mask_name(&mut location.file);
        }
        self.mask_attrs(&mut test.attrs, &numbers);
    }

    /// A word stays in the name of a test or its file, even if it is also some password.
    fn mask_name(&self, name: &mut String) {
        let mut finds = scan::find_all(name.as_bytes(), &self.known());
        finds.retain(|find| find.range.len() >= 16 || !is_words(&name.as_bytes()[find.range.clone()]));
        if !finds.is_empty() {
            *name = replace(name, &finds, &[]).0;
        }
    }

    fn mask_numbering(&self, text: &mut String, numbers: &Numbers) {
        let known = self.known();
        let masked = colours::mask_through(text, |text| {
            super::mask_finds(text, &known, scan::find_all(text.as_bytes(), &known), Some(numbers))
        });
        if let Cow::Owned(masked) = masked {
            *text = masked;
        }
    }

    fn mask_attrs(&self, attrs: &mut Attrs, numbers: &Numbers) {
        attrs.remove(key::SECRET);
        attrs.remove(key::ENVIRONMENT_VARIABLE);
        for (key, value) in &mut attrs.0 {
            if names::classify(key.as_bytes()).is_some_and(|kind| values::is_secret_variable(kind, value.as_bytes())) {
                *value = MARK.to_owned();
            }
            self.mask_numbering(value, numbers);
        }
    }
}
