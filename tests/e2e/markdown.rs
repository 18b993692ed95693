//! `--format markdown`, and the CI recipes that use it.

use crate::support::{BINARY, Project, Service, repository};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;
use std::path::Path;
use std::{env, fs};

/// The text inside code, and the rest. Fails on anything but headings, rules and lists with bold labels.
fn code_and_prose(markdown: &str) -> (String, String) {
    let (mut code, mut prose, mut in_block) = (String::new(), String::new(), false);
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Code(text) => code += &format!("{text}\n"),
            Event::Text(text) if in_block => code += &text,
            Event::Text(text) => prose += &text,
            Event::Start(Tag::Heading { .. } | Tag::List(_) | Tag::Item | Tag::Strong)
            | Event::End(_)
            | Event::Rule => {}
            other => panic!("{other:?} in\n{markdown}"),
        }
    }
    (code, prose)
}

#[test]
fn users_text_stays_text() {
    let project = Project::new();
    let name = "`` <img src=planted> [planted](http://example.com) @planted`";
    let lines =
        ["planted ``` one", "```", "````", "# planted", "</details><b>planted</b>", "/close planted", "![planted](x)"];
    let report = format!(
        "<testsuite><testcase name=\"{}\"><failure><![CDATA[{}]]></failure></testcase></testsuite>",
        name.replace('<', "&lt;"),
        lines.join("\n")
    );
    project.write("r.xml", report).write("app.log", "ERROR **planted** | `a | \x1b[2J<script>\n");
    let summary = project.succeeds(&["digest", "--format", "markdown", "r.xml", "app.log"]);
    assert!(summary.starts_with("## FAILED: 1 failed"), "{summary}");
    for markdown in [summary, project.succeeds(&["query", "latest", "test", "planted", "--format", "Markdown"])] {
        let (code, prose) = code_and_prose(&markdown);
        assert!(code.contains(name) && lines.iter().all(|line| code.contains(line)), "{markdown}");
        assert!(!prose.contains("planted") && !markdown.contains("\n/") && !markdown.contains('\x1b'), "{markdown}");
    }
}

#[test]
fn the_format_is_chosen_once() {
    let project = Project::new();
    assert_eq!(project.json(&["run", "--format", "json", "--", "true"])["summary"]["status"], "OK");
    assert!(project.succeeds(&["query", "latest", "--format", "text"]).starts_with("OK"));
    project.refuses(&["query", "latest", "--format", "text", "--json"], &["--format", "--json"]);
    project.refuses(&["query", "latest", "--format", "html"], &["html", "markdown"]);
}

#[test]
#[ignore = "needs npm"]
fn the_recipes_show_the_output_and_the_diagnosis_link_to_the_run_and_fail_the_job() {
    let page = fs::read_to_string(repository("docs/recipes.md")).unwrap();
    let recipe = |block: &str| yaml_serde::from_str::<Value>(block.split("```").next().unwrap()).unwrap();
    let [github, gitlab] = &page.split("```yaml").skip(1).map(recipe).collect::<Vec<_>>()[..] else { panic!() };
    let items = |list: &Value| list.as_array().unwrap().clone();
    let github = Vec::from_iter(items(&github["steps"]).iter().map(|step| step["run"].clone()));
    let gitlab = [items(&gitlab["test"]["script"]), items(&gitlab["test"]["after_script"])].concat();
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    for steps in [github, gitlab] {
        let home = Project::new();
        home.configure(r#"{"server": {"authToken": "5d1f07c3a9e2-the-administrator"}}"#);
        let token = home.succeeds(&["token", "create", "ci", "--role", "contribute", "--repo", "sums"]);
        let service = Service::start(&home);
        let project = Project::new().with_env("PATH", &path).with_env("GITHUB_STEP_SUMMARY", "diagnosis.md");
        let project = project.with_env("GLASSBOX_SERVER", &service.url).with_env("GLASSBOX_TOKEN", token.trim());
        let project = project.with_env("GLASSBOX_REPO", "sums");
        project.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
        project.write("sum.test.js", "require('node:test')('adds', () => { throw new Error('off by one') })");
        let run = |line| project.program("bash").args(["-ec", line]).output().unwrap();
        let outputs = Vec::from_iter(steps.iter().filter_map(Value::as_str).map(run));
        assert!(!outputs[0].status.success() && outputs[1..].iter().all(|step| step.status.success()), "{outputs:?}");
        let log = String::from_utf8_lossy(&outputs[0].stderr);
        assert!(log.contains("> node --test") && log.contains("duration_ms"), "{log}");
        let page =
            format!("{}/#/runs/{}", service.url, service.get("/api/runs").ok()["items"][0]["id"].as_str().unwrap());
        let markdown = fs::read_to_string(project.path("diagnosis.md")).unwrap();
        let (diagnosis, link) = markdown.trim().rsplit_once('\n').unwrap();
        assert!(link.contains(&page) && !diagnosis.contains("duration_ms"), "{markdown}");
        let (code, prose) = code_and_prose(diagnosis);
        assert!(prose.contains("1 failed") && code.contains("off by one"), "{code}{prose}");
        assert!(String::from_utf8_lossy(&outputs[1].stdout).contains("off by one"));
        assert!(project.succeeds(&["query", "--base-dir", "evidence", "latest", "output"]).contains("off by one"));
    }
}
