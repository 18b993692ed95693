//! Renders the values of a page, as DevTools describes them, the way a console would.

use crate::cdp::Fields;
use serde_json::Value;

/// The key under which an object holds the answer of `Runtime.getProperties`, if that was asked.
pub const PROPERTIES: &str = "properties";
const MAX_PROPERTIES: usize = 50;
const FIRST_FRAME: &str = "\n    at ";

/// The arguments of a console call, with `%s` and its kin filled in.
pub fn format(arguments: &[Value]) -> String {
    let mut rest = arguments.iter();
    let mut text = String::new();
    if let Some(template) = arguments.first().and_then(|first| first["value"].as_str()) {
        rest.next();
        let mut chars = template.chars().peekable();
        while let Some(c) = chars.next() {
            match chars.next_if(|specifier| c == '%' && rest.len() > 0 && "sdifoOc".contains(*specifier)) {
                Some('c') => drop(rest.next()),
                Some(_) => text.extend(rest.next().map(render)),
                None => text.push(c),
            }
        }
    }
    Some(text).filter(|text| !text.is_empty()).into_iter().chain(rest.map(render)).collect::<Vec<_>>().join(" ")
}

/// A `Runtime.RemoteObject`. An error comes without its stack.
pub fn render(object: &Value) -> String {
    let description = object.text("description");
    match (object.text("type"), object.text("subtype")) {
        ("string", _) => object.text("value").to_owned(),
        ("undefined", _) => "undefined".to_owned(),
        ("function", _) => "[Function]".to_owned(),
        (_, "error") => error(object),
        ("object", "" | "array") if object.get(PROPERTIES).is_some() => {
            let own = object.list(PROPERTIES).iter().filter(|p| p.is_set("enumerable") && p.get("value").is_some());
            let entries: Vec<_> = own.map(|property| (property.text("name"), nested(&property["value"]))).collect();
            collection(object, entries.len() > MAX_PROPERTIES, entries.into_iter().take(MAX_PROPERTIES))
        }
        ("object", _) if object.get("preview").is_some() => preview(&object["preview"]),
        _ if description.is_empty() => object["value"].to_string(),
        _ => description.to_owned(),
    }
}

/// The frames of an error.
pub fn error_stack(object: &Value) -> Option<&str> {
    let description = Some(object.text("description")).filter(|_| object.text("subtype") == "error")?;
    Some(&description[description.find(FIRST_FRAME)? + 1..])
}

/// Whether the preview of a plain object leaves something out.
pub fn is_abridged(object: &Value) -> bool {
    let preview = &object["preview"];
    let is_cut =
        |p: &Value| (p.text("type") == "object" && p.text("subtype") != "null") || p.text("value").contains('…');
    matches!(object.text("subtype"), "" | "array")
        && (preview.is_set("overflow") || preview.list("properties").iter().any(is_cut))
}

fn without_stack(description: &str) -> &str {
    description.split(FIRST_FRAME).next().unwrap_or_default()
}

/// With its own fields, such as a code or a cause.
fn error(object: &Value) -> String {
    let message = without_stack(object.text("description"));
    let fields = object["preview"].list("properties").iter();
    let fields = fields
        .filter(|field| !["stack", "message", "name"].contains(&field.text("name")) && field.get("value").is_some());
    let fields: Vec<String> = fields.map(|field| format!("{}: {}", field.text("name"), property(field))).collect();
    if fields.is_empty() { message.to_owned() } else { format!("{message} {{{}}}", fields.join(", ")) }
}

fn nested(object: &Value) -> String {
    if object.text("type") == "string" { object["value"].to_string() } else { render(object) }
}

/// A `Runtime.ObjectPreview`.
fn preview(preview: &Value) -> String {
    let description = preview.text("description");
    match (preview.text("type"), preview.text("subtype")) {
        ("object", "map" | "set") => {
            let entry = |entry: &Value| {
                let key = entry.get("key").map(|key| format!("{} => ", self::preview(key))).unwrap_or_default();
                key + &self::preview(&entry["value"])
            };
            format!("{description} {{{}}}", preview.list("entries").iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        ("object", "" | "array" | "proxy" | "promise") => {
            let properties = preview.list("properties").iter().map(|p| (p.text("name"), property(p)));
            collection(preview, preview.is_set("overflow"), properties)
        }
        _ => description.to_owned(),
    }
}

/// A `Runtime.PropertyPreview`.
fn property(property: &Value) -> String {
    match (property.text("type"), property.text("value")) {
        ("string", _) => property["value"].to_string(),
        ("function", _) => "[Function]".to_owned(),
        ("accessor", _) => "[Getter]".to_owned(),
        ("object", "Object") => "{…}".to_owned(),
        (_, value) => without_stack(value).to_owned(),
    }
}

fn collection<'a>(object: &Value, has_more: bool, entries: impl Iterator<Item = (&'a str, String)>) -> String {
    let is_array = object.text("subtype") == "array";
    let entries = entries.map(|(name, value)| if is_array { value } else { format!("{name}: {value}") });
    let entries = entries.chain(has_more.then(|| "…".to_owned())).collect::<Vec<_>>().join(", ");
    match object.text("description") {
        _ if is_array => format!("[{entries}]"),
        "Object" => format!("{{{entries}}}"),
        class => format!("{class} {{{entries}}}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn string(value: &str) -> Value {
        json!({"type": "string", "value": value})
    }

    #[test]
    fn fills_in_specifiers_and_drops_styles() {
        let number = json!({"type": "number", "value": 3, "description": "3"});
        let null = json!({"type": "object", "subtype": "null", "value": null});
        let arguments = [string("%c%s has %d, 100%"), string("color: red"), string("cart"), number, null];
        assert_eq!(format(&arguments), "cart has 3, 100% null");
        assert_eq!(format(&[string("50%d off")]), "50%d off");
    }

    #[test]
    fn parts_an_error_from_its_stack() {
        let cause = json!({"name": "cause", "type": "object", "value": "RangeError: deep\n    at a.js:1:1"});
        let error = json!({
            "type": "object", "subtype": "error", "description": "Error: two\nlines\n    at f (a.js:2:1)",
            "preview": {"properties": [{"name": "stack", "type": "string", "value": "…"}, cause]},
        });
        assert_eq!(render(&error), "Error: two\nlines {cause: RangeError: deep}");
        assert_eq!(error_stack(&error), Some("    at f (a.js:2:1)"));
    }
}
