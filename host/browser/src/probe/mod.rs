//! Stands a trial's probe in the scripts of pages. Each script is held until the probe is in it.

mod script;

use crate::browser::Browser;
use crate::cdp::Fields;
use crate::lock;
use glassbox_model::trial::{Hit, Observations, Probe};
use glassbox_model::{key, now};
use script::{Place, ProbedScript};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use url::Url;

const MOST_HITS: usize = 500;
const EVALUATION_MS: u64 = 1_000;
const DESCRIBE: &str = include_str!("describe.js");

pub struct PageProbe {
    probe: Probe,
    /// The text of its file, by which a script is known to be made from that.
    source: String,
    /// By session and script id: the parameters of `Debugger.scriptParsed`, for the scripts that have an address.
    parsed: Mutex<HashMap<(String, String), Value>>,
    /// By session and breakpoint id.
    placed: Mutex<HashMap<(String, String), Arc<ProbedScript>>>,
    seen: Mutex<Observations>,
}

impl PageProbe {
    pub fn new(probe: Probe, source: String) -> PageProbe {
        PageProbe { probe, source, parsed: Mutex::default(), placed: Mutex::default(), seen: Mutex::default() }
    }

    pub(crate) fn finish(&self) -> Observations {
        std::mem::take(&mut lock(&self.seen))
    }
}

impl Browser {
    pub(crate) fn enable_probe(&self, session: &str) {
        self.cdp.send(session, "Debugger.enable", json!({}));
        let before_each = json!({"instrumentation": "beforeScriptExecution"});
        self.cdp.send(session, "Debugger.setInstrumentationBreakpoint", before_each);
    }

    pub(crate) fn on_debugger_event(self: &Arc<Self>, session: &str, name: &str, params: &Value) {
        match (name, &self.shared.probe) {
            ("scriptParsed", None) => self.script_listed(params),
            ("scriptParsed", Some(probe)) if params.text("url").contains("://") => {
                lock(&probe.parsed).insert((session.to_owned(), params.text("scriptId").to_owned()), params.clone());
            }
            ("paused", Some(_)) => {
                let (browser, session, pause) = (self.clone(), session.to_owned(), params.clone());
                self.start_job(async move {
                    browser.paused(&session, &pause).await;
                    browser.cdp.send(&session, "Debugger.resume", json!({}));
                });
            }
            _ => {}
        }
    }

    async fn paused(&self, session: &str, pause: &Value) -> Option<()> {
        let (probe, frame) = (self.shared.probe.as_ref()?, pause.list("callFrames").first()?);
        let of_session = |id: &str| (session.to_owned(), id.to_owned());
        if pause.text("reason") == "instrumentation" {
            let parsed = lock(&probe.parsed).remove(&of_session(pause["data"].text("scriptId")))?;
            return self.place(probe, session, &parsed).await;
        }
        let script = lock(&probe.placed).get(&of_session(pause.list("hitBreakpoints").first()?.as_str()?))?.clone();
        let mut hit = Hit { time: now(), values: Vec::new() };
        for expression in &probe.probe.expressions {
            hit.values.push(self.evaluate(session, frame, &script.translated(expression, frame)).await);
        }
        let mut seen = lock(&probe.seen);
        seen.hits.push(hit);
        if seen.hits.len() >= MOST_HITS {
            seen.attrs.flag(key::HITS_CUT);
            self.cdp.send(session, "Debugger.disable", json!({}));
        }
        Some(())
    }

    async fn place(&self, probe: &PageProbe, session: &str, parsed: &Value) -> Option<()> {
        let (id, url) = (parsed.text("scriptId"), Url::parse(parsed.text("url")).ok()?);
        let answer = self.cdp.call(session, "Debugger.getScriptSource", json!({"scriptId": id})).await?;
        let text: Arc<str> = answer.text("scriptSource").into();
        let map = self.map_for_probe(session, &url, &text).await;
        let script = ProbedScript::find(&probe.probe, &probe.source, parsed, text, map)?;
        let mut line = 0;
        if let Some(Place { line: number, column }) = script.place_of(probe.probe.line) {
            let location = json!({"location": {"scriptId": id, "lineNumber": number, "columnNumber": column}});
            let set = self.cdp.call(session, "Debugger.setBreakpoint", location).await?;
            line = script.source_line(Place::of(&set["actualLocation"])).unwrap_or(probe.probe.line);
            lock(&probe.placed).insert((session.to_owned(), set.text("breakpointId").to_owned()), Arc::new(script));
        }
        lock(&probe.seen).attrs.push(key::PROBED_LINE, line);
        Some(())
    }

    async fn evaluate(&self, session: &str, frame: &Value, expression: &str) -> String {
        let expression = format!("(\n{DESCRIBE})({expression})");
        let call = json!({"callFrameId": frame["callFrameId"], "expression": expression, "silent": true, "timeout": EVALUATION_MS});
        match self.cdp.call(session, "Debugger.evaluateOnCallFrame", call).await {
            Some(answer) if answer.get("exceptionDetails").is_none() => answer["result"].text("value").to_owned(),
            Some(answer) => format!("[{}]", answer["result"].text("description").lines().next().unwrap_or("an error")),
            None => format!("[did not end within {EVALUATION_MS} ms]"),
        }
    }
}
