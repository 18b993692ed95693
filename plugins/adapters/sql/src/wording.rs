//! Words a statement for a reader: its text, its parameters under their columns' names, and its result.
//!
//! Invariant (secrets): a value is left out if it is meant for a column that is named like a secret, or may be.

use crate::tokens::{self, Kind};
use glassbox_sdk::{AttrsExt, Event, key};

const WRITES: [&str; 3] = ["insert", "update", "delete"];
/// A shorter value would be found in any message.
const SHORTEST_QUOTED: usize = 4;
const REDACTED: &str = "[redacted]";
/// Parts of the names of columns that hold secrets, and whole words of them.
const SECRET_PARTS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "apikey",
    "credential",
    "session_data",
    "session_key",
    "private_key",
];
const SECRET_WORDS: [&str; 9] = ["pass", "pwd", "pw", "token", "otp", "pin", "salt", "cvv", "identified"];
const SECRET_ENDS: [&str; 4] = ["token", "api_key", "access_key", "_digest"];
/// A value without a column is left out of a statement about such a table.
const SECRET_TABLES: [&str; 5] = ["user", "account", "session", "auth", "login"];

pub fn word(event: &mut Event) {
    let sql = std::mem::take(&mut event.text);
    let values = tokens::values(&sql);
    let mut names = sql.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_risky =
        names.any(|name| is_secret(name) || SECRET_TABLES.iter().any(|table| name.to_lowercase().contains(table)));
    // Django REST framework keeps its tokens in a column named `key`.
    let hides = |column: Option<&str>| {
        column.map_or(is_risky, |name| is_secret(name) || is_risky && ["key", "by"].contains(&&*name.to_lowercase()))
    };

    // Whether a backslash escapes a quote depends on the database, so from there on no value can be told from the text.
    let unclear = values.iter().find(|value| is_risky && sql[value.range.clone()].contains("\\'"));
    let clear_end = unclear.map_or(sql.len(), |value| value.range.start);
    let mut text = sql[..clear_end].to_owned() + if unclear.is_some() { REDACTED } else { "" };
    let mut hidden = Vec::new();
    for literal in values.iter().rev().filter(|value| value.kind == Kind::Literal && value.range.start < clear_end) {
        let value = &sql[literal.range.clone()];
        if hides(literal.column) && (value.starts_with('\'') || literal.column.is_some()) {
            text.replace_range(literal.range.clone(), REDACTED);
            hidden.push((value.to_owned(), literal.column.is_some_and(is_secret)));
        }
    }
    let mut lines = vec![Vec::from_iter(text.split_whitespace()).join(" ")];

    let placeholders = Vec::from_iter(values.iter().filter(|value| value.kind == Kind::Placeholder));
    let parameter = |(index, given): (usize, &str)| {
        let (name, value) = given.split_once('=').unwrap_or(("", given));
        let label = if name.is_empty() { (index + 1).to_string() } else { name.to_owned() };
        let is_its =
            |text: &str| text.trim_start_matches(['?', '$', ':', '@', '%', '(']).trim_end_matches(")s") == label;
        let by_label = placeholders.iter().find(|placeholder| is_its(&sql[placeholder.range.clone()]));
        let column = by_label.or(placeholders.get(index).filter(|_| name.is_empty())).and_then(|value| value.column);
        let is_text = value.starts_with(['\'', '[']) || column.is_some();
        let is_hidden = is_text && (hides(column) || is_secret(name) || unclear.is_some()) && value != "NULL";
        hidden.extend(is_hidden.then(|| (value.to_owned(), column.is_some_and(is_secret) || is_secret(name))));
        let value = if is_hidden { REDACTED } else { value };
        let name = Some(name).filter(|name| !name.is_empty()).or(column);
        name.map_or(value.to_owned(), |name| format!("{name}={value}")).replace('\n', "\\n")
    };
    let parameters = Vec::from_iter(event.attrs.values(key::PARAMETER).enumerate().map(parameter));
    lines.extend((!parameters.is_empty()).then(|| format!("with {}", parameters.join(", "))));

    // A database's message may quote a value, and after its first line repeats the statement and its row.
    for (_, error) in event.attrs.iter_mut().filter(|(key, _)| key == key::FAILURE) {
        error.truncate(error.find('\n').unwrap_or(error.len()));
        for value in
            hidden.iter().map(|(value, _)| value.trim_matches('\'')).filter(|value| value.len() >= SHORTEST_QUOTED)
        {
            *error = error.replace(value, REDACTED);
        }
    }
    let is_write = WRITES
        .iter()
        .any(|verb| sql.trim_start().get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb)));
    let undone = if is_write && event.attrs.has(key::ROLLED_BACK) { ", then rolled back" } else { "" };
    lines.extend(match (event.attrs.value(key::FAILURE), event.attrs.value(key::ROWS)) {
        (Some(error), _) => Some(format!("→ {error}")),
        (_, Some(rows)) => Some(format!("→ {rows} row{}{undone}", if rows == "1" { "" } else { "s" })),
        _ if !event.attrs.has(key::DURATION_MS) => Some("→ no answer yet".to_owned()),
        _ => None,
    });
    event.attrs.retain(|(key, _)| key != key::PARAMETER);
    // An ORM's error and a server's log repeat the values without their columns.
    let sure = hidden
        .iter()
        .filter(|(_, is_sure)| *is_sure)
        .filter_map(|(value, _)| value.strip_prefix('\'')?.strip_suffix('\''));
    sure.for_each(|value| event.attrs.add(key::SECRET, value));
    event.text = lines.join("\n");
}

fn is_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_PARTS.iter().any(|part| name.contains(part))
        || SECRET_ENDS.iter().any(|end| name.ends_with(end))
        || name.split('_').any(|word| SECRET_WORDS.contains(&word)) && !name.ends_with("_id") && !name.ends_with("_at")
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_sdk::{kind, level};

    #[track_caller]
    fn check(sql: &str, parameters: &[&str], expected: &str) {
        let event = Event::new(kind::SQL, level::INFO, sql).attr(key::DURATION_MS, 0);
        let mut event = parameters.iter().fold(event, |event, parameter| event.attr(key::PARAMETER, parameter));
        word(&mut event);
        assert_eq!(event.text.lines().last(), Some(expected));
    }

    #[test]
    fn a_parameter_is_named_after_its_column() {
        check("UPDATE a SET n = ? WHERE \"a\".\"id\" IN (?, ?)", &["=1", "=2", "=3"], "with n=1, id=2, id=3");
        check("select * from a where b = $2 and c like $1::text", &["='x%'", "=7"], "with c='x%', b=7");
        check("INSERT INTO a (b, c) VALUES (%s, f(%s, 1)), (%s, 2)", &["=1", "=2", "=3"], "with b=1, c=2, b=3");
        check(r"select 1 from users where a like ? ESCAPE '\' and b = ?", &["='x'", "='y'"], "with a='x', b='y'");
        check("select %(low)s", &["low=1"], "with low=1");
        check("select 1 from a where ? = b", &["=1"], "with 1");
    }

    #[test]
    fn an_error_does_not_quote_a_secret() {
        let event = Event::new(kind::SQL, level::ERROR, "insert into a (token) values (?)");
        let mut event = event.attr(key::PARAMETER, "='k7x41'").attr(key::FAILURE, "Duplicate entry 'k7x41'\nin k7x41");
        word(&mut event);
        assert!(event.text.ends_with("→ Duplicate entry '[redacted]'"));
        assert_eq!(
            [key::FAILURE, key::SECRET].map(|key| event.attrs.value(key).unwrap()),
            ["Duplicate entry '[redacted]'", "k7x41"]
        );
    }

    #[test]
    fn what_is_meant_for_a_secret_column_is_left_out() {
        check(
            "INSERT INTO a (b, `passwordHash`) VALUES (?, ?)",
            &["='x'", "='y'"],
            "with b='x', passwordHash=[redacted]",
        );
        check(
            "insert into a (b, pin) values ('it''s', 'y')",
            &[],
            "insert into a (b, pin) values ('it''s', [redacted])",
        );
        check("select 1 where api_token = crypt(:p)", &["p='y'"], "with p=[redacted]");
        check("update a set pin = case when id = ? then ? end", &["=1", "='y'"], "with id=1, [redacted]");
        check("insert into a (b, pin) select * from (values (?, ?))", &["=1", "='y'"], "with 1, [redacted]");
        check("update a /* why? */ set pin = ?, b = ?", &["='x'", "='y'"], "with pin=[redacted], b='y'");
        check("update a set (pin, b) = (?, ?)", &["='x'", "='y'"], "with [redacted], [redacted]");
        check("update a set pin = 4815 where b = 2", &[], "update a set pin = [redacted] where b = 2");
        check("insert into a (b, pin) values ('C:\\', 'y')", &[], "insert into a (b, pin) values ([redacted]");
        check("insert into users values (?, ?)", &["=1", "='y'"], "with 1, [redacted]");
        check("create role a identified by 'y'", &[], "create role a identified by [redacted]");
    }
}
