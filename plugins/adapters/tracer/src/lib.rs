//! Instruments the Node and Python processes of a trial, whatever their runner. It has no part in other runs.
//!
//! Invariant (only reading): describing a value runs none of the user's code. A probe's expressions are the exception.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::examiner::{Arrangement, Call, Coverage, Examiner, Function, Hit, Observations, Site, Start, Task};
use glassbox_sdk::{Attrs, AttrsExt, Confidence, Manifest, Plugin, Report, Result, export, key, manifest};
use runner::hooks::{self, Python};
use serde_json::Value;
use std::collections::BTreeMap;

const NAME: &str = "tracer";
/// Of all tests together.
const MOST_SITES: usize = 2_000_000;
const NODE_MODULES: [(&str, &str); 8] = [
    ("calls.cjs", include_str!("../hooks/calls.cjs")),
    ("coverage.cjs", include_str!("../hooks/coverage.cjs")),
    ("describe.cjs", include_str!("../hooks/describe.cjs")),
    ("inspector.cjs", include_str!("../hooks/inspector.cjs")),
    ("probe.cjs", include_str!("../hooks/probe.cjs")),
    ("scripts.cjs", include_str!("../hooks/scripts.cjs")),
    ("secrets.cjs", include_str!("../hooks/secrets.cjs")),
    ("source-map.cjs", include_str!("../hooks/source-map.cjs")),
];
const PYTHON: Python<'_> = Python {
    modules: &[
        ("glassbox_describe", include_str!("../hooks/glassbox_describe.py")),
        ("glassbox_probe", include_str!("../hooks/glassbox_probe.py")),
        ("glassbox_sources", include_str!("../hooks/glassbox_sources.py")),
        ("glassbox_tracer", include_str!("../hooks/glassbox_tracer.py")),
    ],
    // Every process has `sys`, and so a server is probed too.
    on_import: &[
        ("sys", "glassbox_sources.watch"),
        ("sys", "glassbox_probe.watch"),
        ("glassbox_attempts", "glassbox_tracer.watch"),
    ],
    pytest_plugin: None,
};

struct Tracer;

impl Plugin for Tracer {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Tracer {
    fn detect(command: Command) -> Confidence {
        if command.attrs.has(key::TRIAL) { journal::command::POSSIBLE } else { 0 }
    }

    fn prepare(run: Run) -> Result<Launch> {
        let launch = hooks::node(Launch::default(), &run, NAME, include_str!("../hooks/preload.cjs"), &NODE_MODULES);
        Ok(hooks::python(launch, &run, &PYTHON))
    }

    fn parse(_: Run, _: Option<i32>) -> Result<Report> {
        Ok(Report::default())
    }
}

impl Examiner for Tracer {
    fn starts() -> Result<Vec<Start>> {
        Ok(Vec::new())
    }

    fn arrange(_: Option<Start>, task: Task) -> Result<Arrangement> {
        Ok(runner::examine::arrangement(&task, &[]))
    }

    fn observe() -> Result<Observations> {
        let mut reader = Reader::default();
        journal::each_line(NAME, |line| _ = reader.add(&line))?;
        Ok(reader.seen)
    }
}

#[derive(Default)]
struct Reader {
    seen: Observations,
    /// A function's place in `seen`, by its handle.
    functions: BTreeMap<String, u32>,
    sites: usize,
}

impl Reader {
    /// None for a damaged line.
    fn add(&mut self, line: &Value) -> Option<()> {
        let attempt = text(&line["attempt"]).unwrap_or_default();
        match line["type"].as_str()? {
            "coverage" if self.sites < MOST_SITES => {
                let mut sites = Vec::new();
                for ran in line["functions"].as_array()? {
                    let function = self.function(ran)?;
                    for site in ran["sites"].as_array()? {
                        sites.push(Site { function, line: number(&site[0])?, branch: number(&site[1])? });
                    }
                }
                self.sites += sites.len();
                self.seen.coverage.push(Coverage { attempt, sites });
            }
            "call" => {
                let call = Call {
                    attempt,
                    function: self.function(&line["function"])?,
                    arguments: pairs(&line["arguments"]),
                    returned: text(&line["returned"]),
                    raised: text(&line["raised"]),
                    locals: pairs(&line["locals"]),
                    lines: line["lines"].as_array()?.iter().filter_map(number).collect(),
                };
                self.seen.calls.push(call);
            }
            "hit" => {
                let values = line["values"].as_array()?.iter().filter_map(text).collect();
                self.seen.hits.push(Hit { time: (line["time"].as_f64()? * 1e6) as u64, values });
            }
            "probed" => self.seen.attrs.add(key::PROBED_LINE, number(&line["line"])?),
            "cut" => self.seen.attrs.add(key::HITS_CUT, ""),
            "loaded" => self.seen.attrs.add(key::LOADED_FILE, line["file"].as_str()?),
            _ => {}
        }
        Some(())
    }

    fn function(&mut self, json: &Value) -> Option<u32> {
        let handle = json["handle"].as_str()?;
        if !self.functions.contains_key(handle) {
            self.seen.functions.push(Function {
                file: text(&json["file"])?,
                name: text(&json["name"])?,
                first_line: number(&json["first"])?,
                last_line: number(&json["last"])?,
                handle: handle.to_owned(),
            });
            self.functions.insert(handle.to_owned(), self.seen.functions.len() as u32 - 1);
        }
        self.functions.get(handle).copied()
    }
}

fn text(json: &Value) -> Option<String> {
    json.as_str().map(str::to_owned)
}

fn number(json: &Value) -> Option<u32> {
    json.as_u64()?.try_into().ok()
}

fn pairs(json: &Value) -> Attrs {
    json.as_array().into_iter().flatten().filter_map(|pair| text(&pair[0]).zip(text(&pair[1]))).collect()
}

export!(Tracer: adapter, examiner);
