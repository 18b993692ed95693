//! Reads a config as people type it, guided by its schema: any letter case in names and choices,
//! quoted numbers, and `null` or `""` for what is not set.

use crate::Config;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};
use std::sync::LazyLock;

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let settings = SchemaSettings::openapi3().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Config>().to_value()
});

pub struct Read {
    pub config: Config,
    /// What was given, unknown fields included, in the schema's spelling.
    pub value: Value,
    /// The paths of the fields that mean nothing to us.
    pub unknown: Vec<String>,
}

pub fn read(value: Value) -> Result<Read, String> {
    if !value.is_object() {
        return Err("a config is a JSON object, such as {\"version\": 1, \"repos\": []}".to_owned());
    }
    let mut unknown = Vec::new();
    let value = tidy(value, &SCHEMA, "", &mut unknown)?;
    let config: Config = serde_path_to_error::deserialize(&value).map_err(|error| error.to_string())?;
    config.check()?;
    Ok(Read { config, value, unknown })
}

/// Whether it names a setting that we know, as other programs' files do not. A version is no setting.
pub fn has_a_setting(value: &Value) -> bool {
    let known = |fields: &Value, schema: &'static Value| {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let given = |name| fields.as_object()?.iter().find(|(given, _)| is_same_name(given, name));
        Vec::from_iter(properties.filter_map(|(name, schema)| Some((given(name)?.1.clone(), schema))))
    };
    let is_filled = |(section, schema): &(Value, &'static Value)| match schema["type"].as_str() {
        Some("array") => section.is_array(),
        _ => !known(section, schema).is_empty(),
    };
    known(value, &SCHEMA).iter().any(is_filled)
}

pub fn is_same_name(a: &str, b: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    plain(a) == plain(b)
}

fn tidy(value: Value, schema: &Value, path: &str, unknown: &mut Vec<String>) -> Result<Value, String> {
    Ok(match (value, schema["type"].as_str().unwrap_or_default()) {
        (Value::Object(fields), "object") if schema["properties"].is_object() => {
            Value::Object(tidy_fields(fields, &schema["properties"], path, unknown)?)
        }
        (Value::Array(items), "array") => {
            let tidy_item = |(index, item)| tidy(item, &schema["items"], &format!("{path}[{index}]"), unknown);
            items.into_iter().enumerate().map(tidy_item).collect::<Result<_, _>>()?
        }
        // Serde would fill a struct from a list by position.
        (Value::Array(_), "object") => return Err(format!("{path}: give an object, not a list")),
        // Serde's message would quote the text, which may be a secret in the wrong place.
        (Value::String(_), "object") => return Err(format!("{path}: give an object, not a string")),
        (Value::String(_), "array") => return Err(format!("{path}: give a list, not a string")),
        (value, kind @ ("integer" | "number" | "boolean")) => {
            let value = scalar(value, kind).map_err(|wanted| format!("{path}: give {wanted}"))?;
            let most = schema["maximum"].as_u64().unwrap_or(u32::MAX.into());
            if kind == "integer" && value.as_u64() > Some(most) {
                return Err(format!("{path}: give a number up to {most}"));
            }
            value
        }
        (Value::String(text), "string") => {
            let mut choices = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
            // A pattern's spaces count.
            let text = if path.contains(".bash.") { &text } else { text.trim() };
            choices.find(|choice| is_same_name(choice, text)).unwrap_or(text).into()
        }
        (value, _) => value,
    })
}

/// It may be quoted, and a whole number may have a point, as JavaScript allows.
fn scalar(value: Value, kind: &str) -> Result<Value, &'static str> {
    let value = value.as_str().and_then(|text| serde_json::from_str(&text.to_lowercase()).ok()).unwrap_or(value);
    match (kind, value.as_f64()) {
        ("integer", Some(number)) if number.fract() == 0.0 && number >= 0.0 => Ok((number as u64).into()),
        ("integer", _) => Err("a whole number that is not negative"),
        ("number", Some(_)) => Ok(value),
        ("number", None) => Err("a number"),
        _ => value.as_bool().map(Value::Bool).ok_or("true or false"),
    }
}

fn tidy_fields(
    fields: Map<String, Value>,
    properties: &Value,
    path: &str,
    unknown: &mut Vec<String>,
) -> Result<Map<String, Value>, String> {
    let path_of = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    let mut tidied = Map::new();
    for (name, value) in fields {
        let Some((name, schema)) =
            properties.as_object().into_iter().flatten().find(|(known, _)| is_same_name(known, &name))
        else {
            unknown.push(path_of(&name));
            tidied.insert(name, value);
            continue;
        };
        let is_unset = value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
        if !is_unset && tidied.insert(name.clone(), tidy(value, schema, &path_of(name), unknown)?).is_some() {
            return Err(format!("{}: it is given twice; keep one", path_of(name)));
        }
    }
    Ok(tidied)
}
