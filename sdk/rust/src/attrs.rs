use crate::Attrs;
use std::str::FromStr;

/// Reading and writing [`Attrs`] by key.
pub trait AttrsExt {
    /// The first value of `key`.
    fn value(&self, key: &str) -> Option<&str>;

    fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str>;

    fn add(&mut self, key: &str, value: impl ToString);

    fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.value(key)?.parse().ok()
    }
}

impl AttrsExt for Attrs {
    fn value(&self, key: &str) -> Option<&str> {
        self.iter().find(|(k, _)| k == key).map(|(_, value)| value.as_str())
    }

    fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.iter().filter(move |(k, _)| k == key).map(|(_, value)| value.as_str())
    }

    fn add(&mut self, key: &str, value: impl ToString) {
        self.push((key.to_owned(), value.to_string()));
    }
}
