//! ComponentizeJS, from the project's `node_modules`. It is called directly and drives jco itself, as
//! `jco componentize` loses the plugin's imports of its own files.

use super::{WIT, printed_by, run};
use crate::Project;
use anyhow::ensure;
use std::path::Path;

const OLDEST_NODE: u32 = 20;
const GET_NODE: &str = "install Node.js 20 or later, with npm: https://nodejs.org";

pub fn build(project: &Project, output: &Path) -> anyhow::Result<()> {
    let version = printed_by(project.tool("node").args(["--print", "process.versions.node"]), GET_NODE)?;
    let major = version.split('.').next().and_then(|major| major.parse().ok());
    ensure!(major >= Some(OLDEST_NODE), "Node.js {version} is too old; nothing was built\n  {GET_NODE}");
    project.install_once("package.json", "node_modules", || {
        let flags = ["--include=dev", "--no-audit", "--no-fund", "--loglevel=error", "--prefix=."];
        run(project.tool("npm").arg("install").args(flags), GET_NODE).map(drop)
    })?;
    let mut componentize = project.tool(project.dir.join("node_modules/.bin/componentize-js"));
    componentize.arg(project.dir.join(project.language.source()));
    componentize.args(["--wit", WIT, "--world-name", project.kind.name()]);
    // These two import wasi:http, which the host does not link.
    componentize.args(["--disable", "http", "fetch-event", "--out"]).arg(output);
    run(&mut componentize, "list @bytecodealliance/componentize-js in package.json, and delete node_modules").map(drop)
}
