//! Reads JSON that may be huge, cut off or written by a careless runner.
//!
//! Values are built in place, so what came before an error is still there after it.

mod mend;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
pub use serde_json::Value;
use std::fmt;
use std::io::{BufRead, BufReader};

const MAX_DEPTH: usize = 256;

/// What to do with the values of some keys, wherever they stand.
pub struct Plan<'a> {
    /// Arrays whose items go to `visit`, one at a time, and are not kept. The last may be incomplete.
    /// The empty key is the document itself. Nothing is streamed within an item.
    pub streamed: &'a [&'a str],
    pub skipped: &'a [&'a str],
    pub visit: &'a mut dyn FnMut(&str, Value),
}

/// As much of a document as could be read, and the reason if that was not all of it.
pub struct Document {
    pub value: Value,
    pub damage: Option<String>,
}

/// Reads the first value of `input`, and leaves there what follows an object or array.
pub fn read(input: &mut dyn BufRead, mut plan: Plan) -> Document {
    let mut deserializer = serde_json::Deserializer::from_reader(BufReader::new(mend::Mended::new(input)));
    deserializer.disable_recursion_limit();
    let mut value = Value::Null;
    let role = if plan.streamed.contains(&"") { Role::Streamed("") } else { Role::Outer };
    let result = Slot { value: &mut value, plan: &mut plan, depth: 0, role }.deserialize(&mut deserializer);
    let damage = result.err().map(|error| match error.is_eof() {
        true => "the JSON is cut off; what came before the cut was read".to_owned(),
        false => format!("the JSON is damaged ({error}); what came before that was read"),
    });
    Document { value, damage }
}

pub fn parse(text: &str) -> Document {
    read(&mut text.as_bytes(), Plan { streamed: &[], skipped: &[], visit: &mut |_, _| {} })
}

/// Reads an object's fields. One that is missing or of another type counts as empty.
pub trait Fields {
    fn text(&self, key: &str) -> &str;
    fn items(&self, key: &str) -> &[Value];
    fn number(&self, key: &str) -> f64;
    fn has(&self, key: &str) -> bool;

    /// The sum of the numbers under these keys.
    fn count(&self, keys: &[&str]) -> usize {
        keys.iter().map(|key| self.number(key)).sum::<f64>() as usize
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or("")
    }

    fn items(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn number(&self, key: &str) -> f64 {
        self[key].as_f64().or_else(|| self.text(key).parse().ok()).unwrap_or(0.0)
    }

    fn has(&self, key: &str) -> bool {
        !self[key].is_null()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role<'k> {
    Outer,
    Streamed(&'k str),
    WithinItem,
}

struct Slot<'s, 'p> {
    value: &'s mut Value,
    plan: &'s mut Plan<'p>,
    depth: usize,
    role: Role<'s>,
}

impl Slot<'_, '_> {
    fn set<E>(self, value: impl Into<Value>) -> Result<(), E> {
        *self.value = value.into();
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Slot<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(format_args!("it nests more than {MAX_DEPTH} levels deep")));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Slot<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.set(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.set(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.set(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.set(value)
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.set(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<(), A::Error> {
        let role = if self.role == Role::Outer { Role::Outer } else { Role::WithinItem };
        let mut items = Vec::new();
        let result = loop {
            let mut item = Value::Null;
            let read =
                sequence.next_element_seed(Slot { value: &mut item, plan: self.plan, depth: self.depth + 1, role });
            let is_whole = matches!(read, Ok(Some(())));
            match self.role {
                _ if !is_whole && item.is_null() => {}
                Role::Streamed(key) => (self.plan.visit)(key, item),
                _ => items.push(item),
            }
            if !is_whole {
                break read.map(drop);
            }
        };
        *self.value = Value::Array(items);
        result
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        *self.value = Value::Object(serde_json::Map::new());
        while let Some(key) = map.next_key::<String>()? {
            let role = match self.role {
                _ if self.plan.skipped.contains(&key.as_str()) => {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
                Role::Outer if self.plan.streamed.contains(&key.as_str()) => Role::Streamed(&key),
                Role::Outer => Role::Outer,
                _ => Role::WithinItem,
            };
            map.next_value_seed(Slot { value: &mut self.value[&key], plan: self.plan, depth: self.depth + 1, role })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str, damage: &str) {
        let document = parse(text);
        assert_eq!(document.value.to_string(), expected);
        assert_eq!(document.damage.as_deref().unwrap_or("").split(';').next(), Some(damage));
    }

    #[test]
    fn a_cut_keeps_what_came_before() {
        check(r#"{"a":[1,{"b":"x","c":"y"#, r#"{"a":[1,{"b":"x","c":null}]}"#, "the JSON is cut off");
    }

    #[test]
    fn half_an_emoji_and_raw_control_characters_are_tolerated() {
        check(r#"["\ud83d\ude00","\ud83d","\ude00\ud83d\n","\\ud83d"]"#, r#"["😀","�","��\n","\\ud83d"]"#, "");
        check("[\"a\tb\"] Done in 2s.", r#"["a\tb"]"#, "");
    }

    #[test]
    fn a_huge_string_is_shortened_and_reading_goes_on() {
        let document = parse(&format!(r#"["{}", 2]"#, r#"é\""#.repeat(400_000)));
        assert!(document.value[0].as_str().unwrap().len() <= 1024 * 1024);
        assert_eq!((document.value[1].as_u64(), document.damage), (Some(2), None));
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(parse(&"[".repeat(100_000)).damage.unwrap().contains("more than 256 levels"));
    }
}
