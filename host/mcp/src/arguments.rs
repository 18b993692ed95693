//! Reads a call's arguments as the contract does: unknown ones are ignored, any JSON number is a
//! number, and a bad one is named in the error.

use glassbox_runs::{Budget, Levels, SummaryOptions};
use serde_json::{Map, Value};
use std::time::Duration;

pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a Map<String, Value>);

pub fn invalid(problem: impl std::fmt::Display) -> String {
    format!("MCP error -32602: Input validation error: {problem}")
}

impl<'a> Arguments<'a> {
    /// A null counts as absent, as models often send one for an argument that they do not need.
    fn read<T>(self, name: &str, expected: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.0.get(name).filter(|value| !value.is_null()) else { return Ok(None) };
        // The value itself is not repeated, as it may be a secret in the wrong place.
        let shown = match value {
            Value::String(text) if !text.is_empty() => "this string".to_owned(),
            Value::Array(_) => "this array".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            short => short.to_string(),
        };
        convert(value).map(Some).ok_or_else(|| invalid(format!("{name} must be {expected}, not {shown}")))
    }

    pub fn required<T>(self, name: &str, read: impl FnOnce(Self, &str) -> Result<Option<T>>) -> Result<T> {
        read(self, name)?.ok_or_else(|| invalid(format!("{name} is required")))
    }

    pub fn text(self, name: &str) -> Result<Option<String>> {
        self.read(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn word(self, name: &str) -> Result<Option<String>> {
        self.read(name, "a string that is not empty", word)
    }

    pub fn words(self, name: &str) -> Result<Vec<String>> {
        let words = self
            .read(name, "an array of strings that are not empty", |value| value.as_array()?.iter().map(word).collect());
        Ok(words?.unwrap_or_default())
    }

    /// An array of strings, in which a number stands for its digits.
    pub fn scalars(self, name: &str) -> Result<Vec<String>> {
        let scalar = |value: &Value| word(value).or_else(|| value.as_number().map(ToString::to_string));
        let all = self.read(name, "an array of strings that are not empty", |value| {
            value.as_array()?.iter().map(scalar).collect()
        });
        Ok(all?.unwrap_or_default())
    }

    pub fn flag(self, name: &str) -> Result<Option<bool>> {
        self.read(name, "true or false", Value::as_bool)
    }

    pub fn object(self, name: &str) -> Result<Option<Arguments<'a>>> {
        self.read(name, "an object", |value| value.as_object().map(Arguments))
    }

    pub fn number(self, name: &str) -> Result<Option<f64>> {
        self.read(name, "a number", Value::as_f64)
    }

    pub fn count(self, name: &str) -> Result<Option<u64>> {
        self.read(name, "a number from 0", |value| {
            value.as_f64().filter(|number| *number >= 0.0).map(|number| number.ceil() as u64)
        })
    }

    pub fn duration(self, name: &str) -> Result<Option<Duration>> {
        const A_YEAR_MS: u64 = 365 * 24 * 3_600_000;
        Ok(self.count(name)?.map(|milliseconds| Duration::from_millis(milliseconds.min(A_YEAR_MS))))
    }

    pub fn env(self) -> Result<Vec<(String, String)>> {
        let Some(Arguments(variables)) = self.object("env")? else { return Ok(Vec::new()) };
        let variable = |(name, value): (&String, &Value)| match value {
            Value::String(text) => Ok((name.clone(), text.clone())),
            Value::Number(_) | Value::Bool(_) => Ok((name.clone(), value.to_string())),
            _ => Err(invalid(format!("env.{name} must be a string"))),
        };
        variables.iter().map(variable).collect()
    }

    /// `"full"` is for queries only.
    pub fn summary_options(self, allows_full: bool) -> Result<SummaryOptions> {
        let expected = if allows_full { "an array of level names, or \"full\"" } else { "an array of level names" };
        let levels = self.read("backend_log_levels", expected, |value| match value {
            Value::String(text) if allows_full && text == "full" => Some(Ok(Levels::Full)),
            _ => Some(Levels::from_names(value.as_array()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?)),
        })?;
        Ok(SummaryOptions {
            budget: self
                .count("token_budget")?
                .map(Budget::new)
                .transpose()
                .map_err(|e| invalid(format!("token_budget: {e}")))?,
            body_chars: self.number("truncate_body_chars")?.map(|chars| chars as i64),
            levels: levels.transpose().map_err(|error| invalid(format!("backend_log_levels: {error}")))?,
        })
    }
}

fn word(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
