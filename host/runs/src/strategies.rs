//! Answers what a diagnosis asks with a run's plugins and the knowledge base.

use crate::context::Context;
use crate::team::Memory;
use crate::{Error, Result, SummaryOptions};
use glassbox_diagnose::fingerprint::Symptoms;
use glassbox_diagnose::{Diagnosed, Filter, Filters, KnowledgeBase, Recollection, Selection, Stage, Strategies};
use glassbox_logs::PluginParsers;
use glassbox_model::{Item, Masker, SelectionRequest, key, value};
use glassbox_plugins::{Kind, Plugin, Plugins};
use glassbox_sealed::SealedRun;

impl Context {
    pub fn parsers(&self, plugins: Plugins) -> PluginParsers {
        PluginParsers { plugins, masker: self.secrets().masker() }
    }

    pub fn with_filters<T>(&self, plugins: &Plugins, work: impl FnOnce(&dyn Filters) -> T) -> T {
        work(&Host { plugins, masker: &self.secrets().masker() })
    }

    pub fn diagnose(&self, sealed: &SealedRun, plugins: &Plugins, options: &SummaryOptions) -> Result<Diagnosed> {
        self.diagnose_with(sealed, plugins, options, &Memory::new(self, &sealed.details))
    }

    pub fn diagnose_with(
        &self,
        sealed: &SealedRun,
        plugins: &Plugins,
        options: &SummaryOptions,
        memory: &Memory<'_>,
    ) -> Result<Diagnosed> {
        let parsers = self.parsers(plugins.clone());
        let host = Host { plugins, masker: &parsers.masker };
        let strategies = Strategies { filters: &host, parsers: &parsers, knowledge: &Known(&host, memory) };
        glassbox_diagnose::diagnose(sealed, options, &strategies).map_err(Error::Unreadable)
    }
}

struct Host<'a> {
    plugins: &'a Plugins,
    masker: &'a Masker,
}

impl Filters for Host<'_> {
    fn of_stage(&self, stage: Stage, warnings: &mut Vec<String>) -> Vec<Box<dyn Filter + '_>> {
        let stage_of = |plugin: &Plugin| match plugin.manifest().attrs.get(key::STAGE) {
            Some(value::stage::TRIM) => Stage::Trim,
            Some(value::stage::SUSPECTS) => Stage::Suspects,
            _ => Stage::Select,
        };
        let mut failures = Vec::new();
        let plugins = self.plugins.of_kind(Kind::TelemetryFilter, &mut failures).into_iter();
        warnings.extend(failures.iter().map(|failure| self.masker.mask(failure).into_owned()));
        let of_stage = plugins.filter(|plugin| stage_of(plugin) == stage);
        of_stage.map(|plugin| Box::new(PluginFilter { plugin, masker: self.masker }) as Box<dyn Filter>).collect()
    }

    fn notices(&self) -> Vec<String> {
        self.plugins.notices().iter().map(|notice| self.masker.mask(notice).into_owned()).collect()
    }
}

struct PluginFilter<'a> {
    plugin: Plugin,
    masker: &'a Masker,
}

impl Filter for PluginFilter<'_> {
    fn select(&self, request: &SelectionRequest, items: &[Item], warnings: &mut Vec<String>) -> Option<Selection> {
        let mut failures = Vec::new();
        let answer =
            self.plugin.ask_or_fall_back(Kind::TelemetryFilter, &mut failures, |filter| filter.select(request, items));
        let remedy = if answer.is_some() { "with the bundled one" } else { "without it" };
        warnings.extend(
            failures.iter().map(|failure| format!("{}; the summary was made {remedy}", self.masker.mask(failure))),
        );
        answer.map(|(filter, picks)| Selection { filter: filter.name().to_owned(), picks })
    }

    fn is_monotone(&self) -> bool {
        self.plugin.manifest().attrs.has(key::MONOTONE)
    }
}

struct Known<'a>(&'a Host<'a>, &'a Memory<'a>);

impl KnowledgeBase for Known<'_> {
    fn recall(&self, repo: &str, causes: &[Symptoms], warnings: &mut Vec<String>) -> Vec<Recollection> {
        let (Known(Host { plugins, masker }, memory), mut troubles) = (self, Vec::new());
        let known = memory.recall(plugins, repo, causes, masker, &mut troubles);
        warnings.extend(troubles.iter().map(|trouble| masker.mask(trouble).into_owned()));
        known
    }
}
