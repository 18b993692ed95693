use super::{Edit, McpServer, SERVER};
use crate::document;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::json;

/// No client reads more than this.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// `list` names the object that holds the servers.
pub fn edit(text: &str, list: &str, server: &McpServer<'_>) -> Result<Edit, String> {
    let (root, top) = top_of(text, list)?;
    let servers = top.object_value_or_create(list).ok_or_else(|| format!("{list:?} is not an object"))?;
    let wanted = json!({"type": "stdio", "command": server.command, "args": server.args});
    let Some(field) = servers.get(SERVER) else {
        servers.append(SERVER, document::input(&wanted));
        return Ok(Edit::New(root.to_string()));
    };
    let old = field.to_serde_value().unwrap_or_default();
    if old["command"] == wanted["command"] && old["args"] == wanted["args"] {
        return Ok(Edit::Needless);
    }
    let entry = field.object_value_or_set();
    ["url", "headers"].into_iter().filter_map(|name| entry.get(name)).for_each(|field| field.remove());
    for (name, value) in wanted.as_object().into_iter().flatten() {
        match entry.get(name) {
            Some(field) => field.set_value(document::input(value)),
            None => drop(entry.append(name, document::input(value))),
        }
    }
    let is_earlier = old["command"] == wanted["command"] && old["args"] == json!(server.earlier_args);
    Ok(if is_earlier { Edit::New(root.to_string()) } else { Edit::Replacing(root.to_string()) })
}

/// The document and its outermost object, in which the field `list` is to be edited.
pub fn top_of(text: &str, list: &str) -> Result<(CstRootNode, CstObject), String> {
    let root = document::tree_of_dialect(text, &JSON_WITH_COMMENTS)?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    check_single(&top, list)?;
    Ok((root, top))
}

/// Of a name that comes twice, the client reads the last and an edit would change the first.
pub fn check_single(object: &CstObject, name: &str) -> Result<(), String> {
    let count = object.properties().iter().filter(|field| field.decoded_name().as_deref() == Some(name)).count();
    if count > 1 { Err(format!("{name:?} comes twice")) } else { Ok(()) }
}
