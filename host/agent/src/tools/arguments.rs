//! A call's arguments, read with the leniency that weak models need.

use super::{Problem, Result};
use crate::text::strings_in;
use serde_json::{Map, Value};

/// A name matches in any letter case, with or without underscores. Null counts as left out.
pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn of(arguments: &Value) -> Result<Arguments> {
        match arguments {
            Value::Object(fields) => {
                Ok(Arguments(fields.iter().map(|(name, value)| (plain(name), value.clone())).collect()))
            }
            Value::Null => Ok(Arguments(Map::new())),
            _ => Err(Problem("the arguments are not a JSON object; call again with valid JSON".to_owned())),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(&plain(name)).filter(|value| !value.is_null())
    }

    /// It may be empty.
    pub fn exact(&self, name: &str) -> Result<&str> {
        self.get(name).and_then(Value::as_str).ok_or_else(|| missing(name))
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| missing(name))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(strings_in).filter(|text| !text.trim().is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>> {
        let parse = |text: String| text.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
        let bad = || Problem(format!("`{name}` must be a number from 0 up"));
        self.text(name)
            .map(|text| parse(text).map(|number| number.min(u32::MAX.into()) as usize).ok_or_else(bad))
            .transpose()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.text(name).is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    /// One value is a list of one, and a list may come as JSON in a string.
    pub fn list(&self, name: &str) -> Vec<Value> {
        match self.get(name) {
            None => Vec::new(),
            Some(Value::Array(items)) => items.clone(),
            Some(Value::String(text)) => {
                serde_json::from_str(text).unwrap_or_else(|_| text.lines().map(Value::from).collect())
            }
            Some(other) => vec![other.clone()],
        }
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        self.list(name).iter().map(|item| strings_in(item).trim().to_owned()).filter(|text| !text.is_empty()).collect()
    }
}

fn plain(name: &str) -> String {
    name.replace(['_', '-', ' '], "").to_lowercase()
}

fn missing(name: &str) -> Problem {
    Problem(format!("`{name}` is missing; call again with it, as a string"))
}
