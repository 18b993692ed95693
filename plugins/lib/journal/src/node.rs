//! Gets an adapter's hook into every Node process of a run.
//!
//! The scratch folder mirrors `plugins/`, so a hook finds the writer by the same path in both:
//! `require("../../../lib/journal/hooks/journal.cjs").open("NAME")`.

use crate::scripts::Scripts;
use crate::{lasting, shim};
use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::{AttrsExt, key};

const VARIABLE: &str = "NODE_OPTIONS";
const ENTRY: &str = include_str!("../hooks/entry.cjs");
const MODULES: [(&str, &str); 4] = [
    ("children.cjs", include_str!("../hooks/children.cjs")),
    ("environment.cjs", include_str!("../hooks/environment.cjs")),
    ("journal.cjs", include_str!("../hooks/journal.cjs")),
    ("loader.cjs", include_str!("../hooks/loader.cjs")),
];
/// Before 22.17, Node's permission model denies it its own preloads.
const PERMISSION_FLAGS: [&str; 2] = ["--permission", "--experimental-permission"];
/// What may lead to a test runner in Node.
const LAUNCHERS: [&str; 9] = ["jest", "vitest", "playwright", "mocha", "--test", "npm", "npx", "pnpm", "yarn"];

/// Writes `source` to `adapters/ADAPTER/hooks/preload.cjs` and has Node run it first. What it
/// throws is dropped. It runs in every process and worker thread, so it should load the rest lazily.
#[must_use]
pub fn preload(mut launch: Launch, run: &Run, adapter: &str, source: &str) -> Launch {
    // Tools that transform or measure what Node loads leave a folder of this name alone.
    let entry = format!("preload-{}.cjs", lasting::version(ENTRY));
    let option = require_option(&lasting::path(run, "node_modules"), &run.scratch_dir, &entry);
    launch = launch
        .file(&format!("{}/node_modules/{entry}", lasting::FOLDER), ENTRY)
        .file("lib/journal/node-option", format!("{option}\n"))
        .file(&format!("adapters/{adapter}/hooks/preload.cjs"), source);
    for (name, source) in MODULES {
        launch = launch.file(&format!("lib/journal/hooks/{name}"), source);
    }
    launch.attrs.add(key::HIDDEN_FROM_TESTS, "");
    for flag in PERMISSION_FLAGS {
        launch.attrs.add(key::UNLESS_HOLDS, format!("{VARIABLE}={flag}"));
    }

    let scripts = Scripts::of(run);
    let would_break =
        scripts.names_any(&PERMISSION_FLAGS) || scripts.may_forward(VARIABLE) || scripts.tests_whether_set(VARIABLE);
    if !would_break {
        launch = launch.append(VARIABLE, &option, " ");
    }
    if (would_break || scripts.overwrites(VARIABLE)) && scripts.names_any(&LAUNCHERS) {
        launch = shim::install(launch, run, &scripts, &["node"]);
    }
    launch
}

/// The path names the scratch folder in a step that Node drops unread. Node 8 knows neither quotes nor `--require=`.
fn require_option(folder: &str, scratch: &str, entry: &str) -> String {
    let escape = |byte: u8| match byte {
        b'-' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("+{byte:02X}"),
    };
    let path = format!("{folder}/run{}/../{entry}", scratch.bytes().map(escape).collect::<String>());
    if path.contains([' ', '"', '\\']) {
        return format!("--require \"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""));
    }
    format!("--require {path}")
}

#[cfg(test)]
mod tests {
    use super::require_option;

    #[test]
    fn a_path_is_quoted_only_where_node_needs_it() {
        assert_eq!(require_option("/l", "/a b/é", "p.cjs"), "--require /l/run+2Fa+20b+2F+C3+A9/../p.cjs");
        assert_eq!(require_option(r#"/a b/"c"\d"#, "/s", "p.cjs"), r#"--require "/a b/\"c\"\\d/run+2Fs/../p.cjs""#);
    }
}
