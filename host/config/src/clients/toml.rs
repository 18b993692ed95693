use super::{Edit, McpServer, SERVER};
use toml_edit::{Array, DocumentMut, Item, Table, Value, value};

const LIST: &str = "mcp_servers";
/// Codex gives a server a few variables of its own choice, and those that this list names.
const VARIABLES: &str = "env_vars";
const NAMES_PER_LINE: usize = 5;
/// Codex refuses these beside a command.
const OF_HTTP: [&str; 4] = ["url", "bearer_token_env_var", "http_headers", "env_http_headers"];

pub fn edit(text: &str, server: &McpServer<'_>) -> Result<Edit, String> {
    let &McpServer { command, args, .. } = server;
    // The parser's own display quotes the line, which may hold a key.
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("line {}: this is not valid TOML: {}", before.matches('\n').count() + 1, error.message())
    })?;
    let servers = document.entry(LIST).or_insert_with(|| {
        let mut servers = Table::new();
        servers.set_implicit(true);
        Item::Table(servers)
    });
    let fresh = if servers.is_table() { toml_edit::table() } else { value(toml_edit::InlineTable::new()) };
    let servers = servers.as_table_like_mut().ok_or_else(|| format!("{LIST} is not a table"))?;
    let is_new = !servers.contains_key(SERVER);
    let entry = servers.entry(SERVER).or_insert(fresh);
    let entry = entry.as_table_like_mut().ok_or_else(|| format!("{LIST}.{SERVER} is not a table"))?;
    let old_args = entry.get("args").and_then(Item::as_array);
    let is_same = entry.get("command").and_then(Item::as_str) == Some(command)
        && old_args.is_some_and(|old| old.iter().map(Value::as_str).eq(args.iter().map(|arg| Some(arg.as_str()))));
    for name in OF_HTTP {
        entry.remove(name);
    }
    for (name, mut new) in [("command", Value::from(command)), ("args", Array::from_iter(args).into())] {
        if let Some(old) = entry.get(name).and_then(Item::as_value) {
            *new.decor_mut() = old.decor().clone();
        }
        *entry.entry(name).or_insert(value("")) = Item::Value(new);
    }
    let passed = entry.entry(VARIABLES).or_insert(value(Array::new())).as_array_mut();
    let has_grown = add_names(passed.ok_or_else(|| format!("{LIST}.{SERVER}.{VARIABLES} is not a list"))?, server);
    Ok(match document.to_string() {
        _ if is_same && !has_grown => Edit::Needless,
        text if is_new || is_same => Edit::New(text),
        text => Edit::Replacing(text),
    })
}

/// Says whether the list lacked any. An entry may also be a table with a `name`.
fn add_names(list: &mut Array, server: &McpServer<'_>) -> bool {
    let name_of = |entry: &Value| {
        entry.as_inline_table().and_then(|table| table.get("name")).unwrap_or(entry).as_str().map(String::from)
    };
    let known = list.iter().filter_map(name_of).collect();
    let missing = Vec::from_iter(server.variables.difference(&known));
    for (index, name) in missing.iter().enumerate() {
        list.push_formatted(Value::from(*name).decorated(if index % NAMES_PER_LINE == 0 { "\n  " } else { " " }, ""));
    }
    !missing.is_empty()
}
