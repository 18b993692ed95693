//! Prints the `tracing` events of glassbox and its plugins. They go to standard error, as standard output may carry MCP.

use crate::output;
use glassbox_config::Home;
use glassbox_model::{Secrets, cut};
use std::fmt;
use std::sync::OnceLock;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

const MAX_MESSAGE_BYTES: usize = 2_000;

static HOME: OnceLock<Home> = OnceLock::new();

/// From now on, this one's secrets are masked too.
pub fn mask_as(home: &Home) {
    HOME.get_or_init(|| home.clone());
}

/// `GLASSBOX_LOG` sets the level. The events of libraries are never shown: they quote requests and replies whole.
pub fn install() {
    let given = std::env::var("GLASSBOX_LOG").ok().filter(|level| !level.trim().is_empty());
    let level = given.map_or(Ok(LevelFilter::WARN), |level| level.trim().parse()).unwrap_or_else(|_| {
        output::warn("GLASSBOX_LOG is ignored; set it to off, error, warn, info or debug");
        LevelFilter::WARN
    });
    let lines = tracing_subscriber::fmt::layer().event_format(MaskedLine).with_writer(std::io::stderr);
    // Without this, a closed standard error would be a panic.
    let lines = lines.log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("glassbox", level)).init();
}

/// Formats an event as one line, without the secrets of the environment and of this base directory.
struct MaskedLine;

impl<S, N> FormatEvent<S, N> for MaskedLine
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let masker =
            HOME.get().and_then(|home| home.masker().ok()).unwrap_or_else(|| Secrets::of_environment().masker());
        // Cut last, as half a secret would not be recognised.
        let message = output::plain(&masker.mask(&message)).replace(['\n', '\t'], " ");
        let label = match *event.metadata().level() {
            Level::WARN => "warning".to_owned(),
            level => level.as_str().to_lowercase(),
        };
        writeln!(writer, "{label}: {}", cut(message.trim_end(), MAX_MESSAGE_BYTES))
    }
}
