//! Gets an adapter's hook into every Node process of a run.
//!
//! The scratch folder mirrors `plugins/`, so a hook finds the writer by the same path in both:
//! `require("../../../lib/journal/hooks/journal.cjs").open("NAME")`.

use crate::{command, shim};
use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::files::{self, Root};
use serde_json::Value;

const SHIM_FOLDER: &str = "lib/journal/bin";
/// Names the innermost run, when glassbox runs under glassbox. The preloads of the others stay inert.
const OWNER: &str = "GLASSBOX_HOOKS";

/// Writes `source` to `adapters/ADAPTER/hooks/preload.cjs` and has Node require it first. What it
/// throws is dropped. It runs in every process and worker thread, so it should load the rest lazily.
#[must_use]
pub fn preload(launch: Launch, run: &Run, adapter: &str, source: &str) -> Launch {
    let path = format!("adapters/{adapter}/hooks/preload.cjs");
    let option = require_option(&run.scratch_path(&path));
    let owner = run.scratch_path("adapters");
    let launch = launch
        .set(OWNER, &owner)
        .file("lib/journal/hooks/journal.cjs", include_str!("../hooks/journal.cjs"))
        .file(&path, guarded(adapter, source, &owner, &option))
        .file(&format!("adapters/{adapter}/node-option"), format!("{option}\n"))
        .append("NODE_OPTIONS", &option, " ");
    if !expects_node(run) {
        return launch;
    }
    launch
        .executable(&format!("{SHIM_FOLDER}/node"), shim::script(include_str!("../hooks/restore-node-options.sh")))
        .prepend("PATH", &run.scratch_path(SHIM_FOLDER), ":")
}

fn guarded(adapter: &str, source: &str, owner: &str, option: &str) -> String {
    let guard = include_str!("../hooks/guard.cjs");
    let (owner, option) = (Value::from(owner), Value::from(option));
    // Named like a library, so that its frames in a stack are not taken for the user's code.
    format!(
        "{guard}try {{ if (admits({owner}, {option})) {{ {source}\n}} }} catch {{}}\n\
         //# sourceURL=node_modules/glassbox/{adapter}\n"
    )
}

/// On a machine without Node, the shim would fool a test that looks for it.
fn expects_node(run: &Run) -> bool {
    command::names_any(&run.command, &["node", "npm", "npx", "pnpm", "yarn", "NODE_OPTIONS"])
        || cfg!(target_family = "wasm") && files::read(Root::Project, "package.json", 0, 1).is_ok()
}

/// With `=`, as Next.js joins the values of repeated options that have none into one path, and crashes on it.
fn require_option(path: &str) -> String {
    format!("--require=\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_is_quoted_as_node_reads_it() {
        assert_eq!(super::require_option(r#"/a b/"c"\d"#), r#"--require="/a b/\"c\"\\d""#);
    }
}
