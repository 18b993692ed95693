//! The plugins that a run in a folder would have, and how each fared in the runs that are kept.

use crate::context::{Context, folder};
use crate::project::Project;
use crate::stored::Stored;
use crate::{Result, Runs};
use glassbox_model::{MILLISECOND, Masker, Run};
use glassbox_plugins::{About, Found, Grant, Kind, Manifest, Origin, Plugins, Usage, Wish};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::Path;

const RUNS_READ: u32 = 50;
const MOST_ERRORS: usize = 10;
const HIDDEN: &str = "********";

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginReport {
    name: String,
    version: String,
    description: String,
    kinds: Vec<&'static str>,
    /// `bundled`, `installed` or `file`; none if it is nowhere to be found.
    #[schemars(with = "Option<String>")]
    origin: Option<Origin>,
    /// Where it was installed from.
    source: Option<String>,
    sha256: String,
    /// False for one that is left out, not chosen, or broken.
    is_loaded: bool,
    /// False for one that is known only by its name or from runs in other folders. Its kinds and grants are then
    /// unknown, and so are the settings that it had there.
    is_inspected: bool,
    /// What it asks for.
    grants: Vec<PluginGrant>,
    /// What the project or the config sets, with secrets as `********`.
    settings: Map<String, Value>,
    /// In the latest runs that used it, the oldest first.
    timings: Vec<PluginTiming>,
    /// The newest first.
    errors: Vec<PluginError>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PluginGrant {
    name: &'static str,
    is_held: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PluginTiming {
    run_id: String,
    /// Epoch milliseconds.
    started_at: u64,
    /// Compiling included, if the cache did not have it.
    load_ms: f64,
    work_ms: f64,
    was_stopped: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PluginError {
    message: String,
    /// None for what is wrong now.
    run_id: Option<String>,
}

impl Runs {
    /// By name. Without a folder, those of the working directory. It loads every plugin.
    pub fn plugin_reports(&self, cwd: Option<&Path>) -> Result<Vec<PluginReport>> {
        let context = &self.0;
        let project = Project::around(&folder(cwd)?)?;
        let mut reports = Reports { context, masker: context.secrets().masker(), by_name: BTreeMap::new() };
        let mut problems = reports.add_loaded(&project)?;
        reports.add_the_rest(&mut problems);
        for wish in &project.wishes {
            reports.set(&wish.name, &wish.settings);
        }
        reports.mark_embedder();
        reports.add_errors(&problems, None);
        let newest = context.store.existing()?.map(|store| store.newest(None, RUNS_READ)).transpose()?;
        for run in newest.iter().flatten() {
            reports.add_run(run, context.store()?.details(&run.id)?.unwrap_or_default());
        }
        Ok(reports.by_name.into_values().map(|(report, _)| report).collect())
    }
}

struct Reports<'a> {
    context: &'a Context,
    masker: Masker,
    /// Each with the schema of its settings.
    by_name: BTreeMap<String, (PluginReport, Value)>,
}

impl Reports<'_> {
    /// Returns what went wrong in loading.
    fn add_loaded(&mut self, project: &Project) -> Result<Vec<String>> {
        let (plugins, mut problems) = (project.plugins(&self.context.catalog, &self.context.choice)?, Vec::new());
        let of_kinds = Kind::ALL.map(|kind| (kind, plugins.of_kind(kind, &mut problems)));
        let usage = plugins.usage();
        for (kind, plugin) in of_kinds.iter().flat_map(|(kind, plugins)| plugins.iter().map(move |one| (*kind, one))) {
            let Some(used) = usage.iter().find(|used| used.name == plugin.name()) else { continue };
            let report = self.describe(plugin.manifest(), used.origin, &used.sha256);
            report.kinds.push(kind.name());
            report.is_loaded |= kind != Kind::Embedder;
        }
        problems.extend(plugins.notices());
        Ok(problems)
    }

    /// Those that are installed or bundled, and not loaded.
    fn add_the_rest(&mut self, problems: &mut Vec<String>) {
        let catalog = &self.context.catalog;
        let bundled = catalog.bundled().iter().map(|bundled| bundled.name.to_owned());
        for name in catalog.library().names().into_iter().chain(bundled) {
            let about = |found: Found| match found {
                Found::Installed(installed) => Ok((installed.about, Origin::Installed, Some(installed.source))),
                _ => catalog.about(&found).map(|about| (about, Origin::Bundled, None)),
            };
            match catalog.find(&name).and_then(about) {
                Ok((About { manifest, kinds, sha256, .. }, origin, source)) => {
                    let source = source.map(|source| self.masker.mask(&source).into_owned());
                    let report = self.describe(&manifest, origin, &sha256);
                    if report.sha256 == sha256 {
                        (report.kinds, report.source) = (kinds.iter().map(|kind| kind.name()).collect(), source);
                    }
                }
                Err(error) => {
                    self.named(&name);
                    problems.push(error.to_string());
                }
            }
        }
    }

    /// The first plugin of a name is the one that counts.
    fn describe(&mut self, manifest: &Manifest, origin: Origin, sha256: &str) -> &mut PluginReport {
        let granted = self.context.catalog.library().granted(sha256);
        let is_held = |grant: Grant| origin == Origin::Bundled || !grant.needs_consent() || granted.contains(&grant);
        let (report, _) = self.by_name.entry(manifest.name.clone()).or_insert_with(|| {
            let report = PluginReport {
                name: manifest.name.clone(),
                version: manifest.version.clone(),
                description: manifest.description.clone(),
                origin: Some(origin),
                is_inspected: true,
                sha256: sha256.to_owned(),
                grants: manifest
                    .wanted()
                    .map(|grant| PluginGrant { name: grant.name(), is_held: is_held(grant) })
                    .collect(),
                ..PluginReport::default()
            };
            (report, serde_json::from_str(&manifest.config_schema).unwrap_or_default())
        });
        report
    }

    fn named(&mut self, name: &str) -> &mut (PluginReport, Value) {
        let unknown = || (PluginReport { name: name.to_owned(), ..PluginReport::default() }, Value::Null);
        self.by_name.entry(name.to_owned()).or_insert_with(unknown)
    }

    fn set(&mut self, name: &str, settings: &Map<String, Value>) {
        let schema = self.named(name).1.clone();
        let shown = settings
            .iter()
            .map(|(key, value)| (key.clone(), hide(key, value, &schema["properties"][key], &self.masker)));
        let shown: Vec<_> = shown.collect();
        self.named(name).0.settings.extend(shown);
    }

    /// An embedder is loaded only if the config names it.
    fn mark_embedder(&mut self) {
        let config = self.context.home.config().unwrap_or_default();
        let mut choice = match &config.knowledge.retrieval.embedder {
            Some(Value::Object(choice)) => choice.clone(),
            Some(name) => Map::from_iter([("plugin".to_owned(), name.clone())]),
            None => return,
        };
        let name = choice.remove("plugin").unwrap_or_default();
        if let Some(name) = name.as_str().filter(|name| self.by_name.contains_key(*name)) {
            self.named(name).0.is_loaded = true;
            self.set(name, &choice);
        }
    }

    /// Runs come newest first.
    fn add_run(&mut self, run: &Run, Stored { details, analysis }: Stored) {
        let milliseconds = |time: std::time::Duration| time.as_micros() as f64 / 1e3;
        for Usage { name, version, origin, sha256, loading, working, was_stopped } in analysis.plugins {
            let (report, _) = self.named(&name);
            if report.origin.is_none() {
                (report.version, report.origin, report.sha256) = (version, Some(origin), sha256);
            }
            let (run_id, started_at) = (run.id.clone(), run.started / MILLISECOND);
            let (load_ms, work_ms) = (milliseconds(loading), milliseconds(working));
            report.timings.insert(0, PluginTiming { run_id, started_at, load_ms, work_ms, was_stopped });
        }
        self.add_errors(&details.warnings, Some(&run.id));
    }

    /// Every message about a plugin names it in quotes.
    fn add_errors(&mut self, messages: &[String], run_id: Option<&String>) {
        for message in messages.iter().map(|message| self.masker.mask(message)) {
            let name = message.split_once("plugin \"").and_then(|(_, rest)| rest.split('"').next());
            let Some((report, _)) = name.and_then(|name| self.by_name.get_mut(name)) else { continue };
            if report.errors.len() < MOST_ERRORS && report.errors.iter().all(|known| known.message != message) {
                report.errors.push(PluginError { message: message.into_owned(), run_id: run_id.cloned() });
            }
        }
    }
}

/// For storing with a run: a setting that holds a secret is left out.
pub(crate) fn without_secrets(context: &Context, wish: &Wish, plugins: &Plugins) -> Wish {
    let mut wish = wish.clone();
    if !wish.settings.is_empty() {
        let (manifest, masker) = (plugins.manifest_of(&wish.name).unwrap_or_default(), context.secrets().masker());
        let schema: Value = serde_json::from_str(&manifest.config_schema).unwrap_or_default();
        wish.settings.retain(|name, value| hide(name, value, &schema["properties"][name], &masker) == *value);
    }
    wish
}

/// A value is secret if its schema says so, or if the masker takes it for one beside its name.
fn hide(name: &str, value: &Value, schema: &Value, masker: &Masker) -> Value {
    let is_masked = || {
        let pair = json!({name: value}).to_string();
        masker.mask(&pair) != pair
    };
    match value {
        _ if schema["writeOnly"] == true || schema["format"] == "password" => HIDDEN.into(),
        Value::Array(items) => items.iter().map(|item| hide(name, item, &schema["items"], masker)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key, hide(key, field, &schema["properties"][key], masker))).collect()
        }
        _ if is_masked() => HIDDEN.into(),
        _ => value.clone(),
    }
}
