//! The `host` interface, which needs no grant.

use super::{Answer, State, refusal};
use crate::bindings::host;
use crate::error::excerpt;
use glassbox_model::{Level, cut};
use wasmtime::component::{HasSelf, Linker};

const MAX_MESSAGES_PER_INSTANCE: u32 = 100;
/// Far more than is printed, so that a secret in the part that is printed is still whole when it is masked.
const MAX_MESSAGE_BYTES: usize = 16 << 10;

pub(crate) struct Log {
    plugin: String,
    messages_left: u32,
    /// The SDK logs a panic as fatal just before it traps.
    pub last_fatal: Option<String>,
}

impl Log {
    pub fn new(plugin: &str) -> Log {
        Log { plugin: plugin.to_owned(), messages_left: MAX_MESSAGES_PER_INSTANCE, last_fatal: None }
    }
}

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    host::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl host::Host for State {
    fn log(&mut self, level: u8, message: String) {
        let (log, level) = (&mut self.log, Level(level));
        if level >= Level::FATAL {
            log.last_fatal = Some(excerpt(&message));
        }
        let Some(left) = log.messages_left.checked_sub(1) else { return };
        log.messages_left = left;
        let text = console::strip_ansi_codes(&cut(&message, MAX_MESSAGE_BYTES)).replace(char::is_control, " ");
        let plugin = &log.plugin;
        match level {
            // The error of the call that traps next quotes it, so the operator need not see it twice.
            _ if level >= Level::FATAL => tracing::info!("plugin {plugin}: {text}"),
            _ if level >= Level::ERROR => tracing::error!("plugin {plugin}: {text}"),
            _ if level >= Level::WARN => tracing::warn!("plugin {plugin}: {text}"),
            _ if level >= Level::INFO => tracing::info!("plugin {plugin}: {text}"),
            _ => tracing::debug!("plugin {plugin}: {text}"),
        }
    }

    fn count_tokens(&mut self, texts: Vec<String>) -> Vec<u32> {
        texts.iter().map(|text| glassbox_budget::count_tokens(text)).collect()
    }

    fn read_asset(&mut self, name: String, offset: u64, length: u32) -> Answer<Vec<u8>> {
        let missing = || refusal("not-found", format!("no asset {name} is installed with the plugin"));
        let path = self.identity.assets.as_ref().filter(|_| crate::is_name(&name)).ok_or_else(missing)?.join(&name);
        let size = path.metadata().map_err(|_| missing())?.len();
        self.read_range(&name, &path, size, offset, length)
    }
}
