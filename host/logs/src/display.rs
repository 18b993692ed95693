//! Has a stored log's parser word its records for a person.

use glassbox_model::Masker;
use glassbox_plugins::{Kind, Plugins};
use glassbox_sealed::log::{Parsers, StoredLog};

pub struct PluginParsers {
    pub plugins: Plugins,
    pub masker: Masker,
}

impl Parsers for PluginParsers {
    fn display(&self, log: &StoredLog, records: &[&str]) -> Vec<String> {
        let unparsed = || records.iter().map(|&record| record.to_owned()).collect();
        let mut texts = self.by_parser(log, records).unwrap_or_else(unparsed);
        // Removing escapes and colours can bring a secret to light.
        texts.iter_mut().for_each(|text| self.masker.mask_in_place(text));
        texts
    }
}

impl PluginParsers {
    fn by_parser(&self, log: &StoredLog, records: &[&str]) -> Option<Vec<String>> {
        let name = log.footer().parser.as_deref().filter(|_| !records.is_empty())?;
        let parsers = self.plugins.of_kind(Kind::LogParser, &mut Vec::new());
        let plugin = parsers.iter().find(|plugin| plugin.name() == name)?;
        plugin.open_parser(&log.footer().source, &log.sample()?).ok()?.display(records).ok()
    }
}
