//! Runs the look-ups of <https://github.com/tc39/source-map-tests> through [`SourceMaps::resolve_text`], and feeds it
//! every invalid map.
//!
//! ```sh
//! cargo run -p glassbox-browser --example source_map_conformance -- PATH/TO/source-map-tests
//! ```

use glassbox_browser::SourceMaps;
use serde::Deserialize;
use std::error::Error;
use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

#[derive(Deserialize)]
struct Suite {
    tests: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    name: String,
    source_map_file: String,
    source_map_is_valid: bool,
    #[serde(default)]
    test_actions: Vec<Action>,
}

/// Lines and columns count from 0.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Action {
    action_type: String,
    generated_line: u32,
    generated_column: u32,
    original_source: Option<String>,
    original_line: Option<u32>,
    original_column: Option<u32>,
    mapped_name: Option<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = fs::canonicalize(std::env::args().nth(1).ok_or("name the folder of the source-map-tests")?)?;
    let suite: Suite = serde_json::from_slice(&fs::read(folder.join("source-map-spec-tests.json"))?)?;
    let resources = folder.join("resources");
    let (mut right, mut look_ups, mut survived, mut invalid) = (0, 0, 0, 0);
    for case in &suite.tests {
        let script = case.source_map_file.trim_end_matches(".map");
        if !case.source_map_is_valid {
            invalid += 1;
            let frames = format!("at {script}:1:1\nat {script}:2\nat {script}:4294967295:4294967295");
            survived +=
                usize::from(catch_unwind(|| SourceMaps::new(resources.clone(), None).resolve_text(&frames)).is_ok());
        }
        for action in case.test_actions.iter().filter(|action| action.action_type.starts_with("checkMapping")) {
            look_ups += 1;
            match check(&resources, script, action) {
                Ok(()) => right += 1,
                Err(found) => println!("{}: expected {action:?}, found {found}", case.name),
            }
        }
    }
    println!("{right} of {look_ups} look-ups are right; {survived} of {invalid} invalid maps cause no panic");
    if right == look_ups && survived == invalid { Ok(()) } else { Err("not all cases pass".into()) }
}

fn check(resources: &Path, script: &str, action: &Action) -> Result<(), String> {
    let text = format!("at {script}:{}:{}", action.generated_line + 1, action.generated_column + 1);
    let frame = SourceMaps::new(resources.to_owned(), None).resolve_text(&text).frames.pop();
    let found = frame.map(|frame| (frame.file, frame.line - 1, frame.column - 1, frame.name));
    let source = action.original_source.clone().unwrap_or_else(|| "<unnamed>".to_owned());
    let place = action.original_line.zip(action.original_column);
    let expected = place.map(|(line, column)| (source, line, column, action.mapped_name.clone()));
    if found == expected { Ok(()) } else { Err(format!("{found:?}")) }
}
