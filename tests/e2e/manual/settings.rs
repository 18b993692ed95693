//! The config's fields, the providers and the variables.

use super::Mistake::{Added, Changed};
use super::{Manual, check, differences};
use crate::support::repository;
use glassbox_config::{Config, Repo};
use regex::Regex;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;

const PAGE: &str = "docs/configuration.md";

/// What glassbox passes to its own processes, and nobody else sets or reads.
const INTERNAL_VARIABLES: [&str; 10] = [
    "GLASSBOX_GIT_TOKEN",
    "GLASSBOX_GIT_USER",
    "GLASSBOX_HOOKS",
    "GLASSBOX_HOOKS_LENT",
    "GLASSBOX_NODE_TEST",
    "GLASSBOX_OUTPUT_RECORDED",
    "GLASSBOX_PW_TEST_REPORTER",
    "GLASSBOX_SUPERVISED_FOLDER",
    "GLASSBOX_TEST_PRINT",
    "GLASSBOX_VITEST",
];

fn fields(schema: &Value, prefix: &str) -> BTreeSet<String> {
    let of_field = |(name, field): (&String, &Value)| match field["properties"] {
        Value::Object(_) => fields(field, &format!("{prefix}{name}.")),
        _ => BTreeSet::from([format!("{prefix}{name}")]),
    };
    schema["properties"].as_object().unwrap().iter().flat_map(of_field).collect()
}

/// The names in the first column of the tables, each with its own part of the second.
fn defaults(manual: &Manual, header: &str) -> Vec<(String, String)> {
    let mut defaults = Vec::new();
    for row in manual.page(PAGE).rows(header) {
        let parts: Vec<&str> = row[1].text.split(", ").collect();
        let default = |index: usize| parts.get(index).unwrap_or(&parts[0]).replace(',', "");
        defaults.extend(row[0].names().enumerate().map(|(index, name)| (name, default(index))));
    }
    defaults
}

fn wrong_default(name: &str, documented: &str, real: &Value) -> Option<String> {
    let real = match real {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(_) | Value::Bool(_) => real.to_string(),
        _ => return None,
    };
    (documented != real).then(|| format!("{PAGE}: the default of {name} is {real}, not {documented}"))
}

#[test]
fn the_config_has_the_documented_fields_and_defaults() {
    let settings = schemars::generate::SchemaSettings::openapi3().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Config>().to_value();
    let real = &fields(&schema, "") | &fields(&schema["properties"]["repos"]["items"], "");
    let real_defaults = [json!(Config::default()), json!(Repo::default())];
    let problems = |manual: &Manual| {
        let documented = defaults(manual, "Field");
        let mut problems = differences(PAGE, &documented.iter().map(|(name, _)| name.clone()).collect(), &real);
        for (name, default) in &documented {
            let real = real_defaults.iter().find_map(|real| real.pointer(&format!("/{}", name.replace('.', "/"))));
            problems.extend(real.and_then(|real| wrong_default(name, default, real)));
        }
        problems
    };
    check(
        problems,
        &[
            (Changed(PAGE, "`auth.sshKey`", "`auth.key`"), "auth.sshKey is not documented"),
            (Changed(PAGE, "`auth.sshKey`", "`auth.key`"), "auth.key does not exist"),
            (Changed(PAGE, "8787", "8080"), "server.port is 8787"),
            (Changed(PAGE, "`deny`", "`allow-known`"), "permissions.network is deny"),
        ],
    );
}

#[test]
fn the_providers_have_the_documented_variables() {
    const PROVIDERS: &str = "docs/agent.md";
    let of_provider = |known: &glassbox_llm::Provider| {
        format!("{} with {}", known.id, glassbox_config::key_variables(known.id).join(", "))
    };
    let real = glassbox_llm::providers().iter().map(of_provider).collect();
    let problems = |manual: &Manual| {
        let mut documented = BTreeSet::new();
        for row in manual.page(PROVIDERS).rows("provider") {
            for name in row[0].names() {
                let id = glassbox_llm::provider(&name).map_or(name.as_str(), |known| known.id);
                let variables = row[2].names().collect::<Vec<_>>().join(", ").replace("NAME", "OPENAI_COMPATIBLE");
                documented.insert(format!("{id} with {variables}"));
            }
        }
        differences(PROVIDERS, &documented, &real)
    };
    check(problems, &[(Changed(PROVIDERS, "GROQ_API_KEY", "GROQ_KEY"), "groq with GROQ_API_KEY is not documented")]);
}

fn variables_in_sources(name: &Regex, paths: &[&str]) -> BTreeSet<String> {
    let is_source = |entry: &walkdir::DirEntry| {
        !["target", "dist", "node_modules", "corpus"].iter().any(|built| entry.file_name() == *built)
    };
    let entries =
        paths.iter().flat_map(|path| walkdir::WalkDir::new(repository(path)).into_iter().filter_entry(is_source));
    let texts: Vec<String> = entries.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok()).collect();
    texts.iter().flat_map(|text| name.find_iter(text)).map(|found| found.as_str().to_owned()).collect()
}

#[test]
fn the_variables_are_those_of_the_sources() {
    let name = Regex::new("(GLASSBOX|DEBUG_AGENT|PI_CODING)(_[A-Z]+)+").unwrap();
    let mut of_program = variables_in_sources(&name, &["host", "plugins"]);
    of_program.retain(|variable| !INTERNAL_VARIABLES.contains(&variable.as_str()));
    let of_scripts = variables_in_sources(&name, &["scripts", "benches", "packaging", "deploy", "compose.yaml"]);
    let settings = glassbox_runs::Settings::from_env();
    let real_defaults = json!({
        "GLASSBOX_EXECUTE_TIMEOUT_MS": settings.timeout.map(|time| time.as_millis()),
        "GLASSBOX_WAIT_MS": settings.wait.map(|time| time.as_millis()),
        "GLASSBOX_TRUNCATE_BODY_CHARS": settings.body_chars,
    });
    let problems = |manual: &Manual| {
        let named =
            manual.pages.iter().flat_map(|page| name.find_iter(&page.text)).map(|found| found.as_str().to_owned());
        let documented = named.filter(|name| of_program.contains(name) || !of_scripts.contains(name)).collect();
        let mut problems = differences("variables (less INTERNAL_VARIABLES)", &documented, &of_program);
        for (name, default) in defaults(manual, "Variable") {
            problems.extend(wrong_default(&name, &default, &real_defaults[&name]));
        }
        problems
    };
    check(
        problems,
        &[
            (Added("`GLASSBOX_GONE`"), "GLASSBOX_GONE does not exist"),
            (Changed(PAGE, "GLASSBOX_SYNC_TIMEOUT_MS", "SYNC"), "GLASSBOX_SYNC_TIMEOUT_MS is not documented"),
            (Changed(PAGE, "55,000", "60,000"), "GLASSBOX_WAIT_MS is 55000"),
        ],
    );
}
