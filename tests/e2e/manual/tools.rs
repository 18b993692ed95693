//! The MCP tools and the query types, against `tools/list`.

use super::Mistake::Changed;
use super::page::{Cell, Style};
use super::{Manual, check, differences};
use crate::support::{Mcp, Project};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

const PAGE: &str = "docs/mcp.md";
const QUERIES: &str = "docs/summary.md";

fn texts(list: &Value) -> BTreeSet<String> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().to_owned()).collect()
}

fn arguments(schema: &Value) -> BTreeSet<String> {
    schema["properties"].as_object().unwrap().keys().cloned().collect()
}

fn styled(cell: &Cell, styles: &[Style]) -> BTreeSet<String> {
    cell.spans.iter().filter(|(_, style)| styles.contains(style)).map(|(name, _)| name.clone()).collect()
}

/// An argument that is not listed shows that it is read by being refused for its type.
fn is_refused(mcp: &mut Mcp, tool: &str, given: &Value, argument: &str) -> bool {
    mcp.order(json!({"call": tool, "arguments": given})).to_string().contains(&format!("{argument} must be"))
}

fn wrong_tools(mcp: &mut Mcp, manual: &Manual) -> Vec<String> {
    let (tools, rows) = (mcp.tools(), manual.page(PAGE).rows("Tool"));
    let listed = tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
    let mut problems = differences(PAGE, &rows.iter().map(|row| row[0].text.clone()).collect(), &listed);
    for row in rows {
        let (name, cell) = (&row[0].text, &row[1]);
        let Some(tool) = tools.iter().find(|tool| tool["name"] == *name) else { continue };
        let (schema, required) = (&tool["inputSchema"], texts(&tool["inputSchema"]["required"]));
        problems.extend(differences(name, &styled(cell, &[Style::Plain, Style::Bold]), &arguments(schema)));
        problems.extend(differences(&format!("{name} requires"), &styled(cell, &[Style::Bold]), &required));
        for unlisted in styled(cell, &[Style::Italic]) {
            let mut given = Map::from_iter([("text".to_owned(), json!("log")), (unlisted.clone(), json!([[]]))]);
            for name in &required {
                let is_flag = schema["properties"][name]["type"] == "boolean";
                given.insert(name.clone(), if is_flag { json!(false) } else { json!("true") });
            }
            if !is_refused(mcp, name, &given.into(), &unlisted) {
                problems.push(format!("{name}: {unlisted} is not read"));
            }
        }
    }
    problems
}

fn wrong_queries(mcp: &mut Mcp, manual: &Manual) -> Vec<String> {
    let tool = mcp.tools().into_iter().find(|tool| tool["name"] == "query_telemetry").unwrap();
    let (query, page) = (&tool["inputSchema"]["properties"]["query"], manual.page(QUERIES));
    let types = page.rows("type").iter().flat_map(|row| row[0].names()).collect();
    let mut problems = differences("query types", &types, &texts(&query["properties"]["type"]["enum"]));
    for argument in arguments(query).iter().filter(|argument| !page.spans.contains(argument)) {
        problems.push(format!("query: {argument} is not documented"));
    }
    for row in page.rows("type") {
        for argument in row[1].names().filter(|name| !name.starts_with('"')) {
            let given = json!({"run_id": "latest", "query": {"type": row[0].names().next(), &argument: [[]]}});
            if !is_refused(mcp, "query_telemetry", &given, &argument) {
                problems.push(format!("query {}: {argument} is not read", row[0].text));
            }
        }
    }
    problems
}

#[test]
#[ignore = "needs the MCP client"]
fn the_tools_and_queries_are_those_that_are_listed() {
    let project = Project::new().with_env("GLASSBOX_SAVEPOINT_CONTAINER", "db");
    let mut mcp = project.mcp(&[]);
    check(
        |manual| wrong_tools(&mut mcp, manual),
        &[
            (Changed(PAGE, "`digest_logs`", "`digest`"), "digest_logs is not documented"),
            (Changed(PAGE, "`top_k`", "`top`"), "search_knowledge: top does not exist"),
            (Changed(PAGE, "**`fix`**", "`fix`"), "record_fix requires: fix is not documented"),
            (Changed(PAGE, "*`min_score`*", "*`least`*"), "least is not read"),
        ],
    );
    check(
        |manual| wrong_queries(&mut mcp, manual),
        &[
            (Changed(QUERIES, "`warnings`", "`notes`"), "warnings is not documented"),
            (Changed(QUERIES, "`request_url`", "`url`"), "request_url is not documented"),
            (Changed(QUERIES, "`request_url`", "`url`"), "url is not read"),
        ],
    );
}
