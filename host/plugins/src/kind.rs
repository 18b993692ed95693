//! Reads from a component's exports what kinds of plugin it is, without compiling it.

use crate::{Contents, Fault};
use serde::{Deserialize, Serialize};

pub(crate) const WIT_VERSION: &str = "0.1.0";
/// The releases of the interface that link with ours.
const COMPATIBLE_VERSIONS: &str = "0.1.";
const PACKAGE: &str = "glassbox:plugin/";

/// A world of `wit/plugin.wit`. One component may be of several kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    TestAdapter,
    ReportReader,
    LogParser,
    TelemetryFilter,
    KbRetriever,
    Embedder,
}

impl Kind {
    pub const ALL: [Kind; 6] = [
        Kind::TestAdapter,
        Kind::ReportReader,
        Kind::LogParser,
        Kind::TelemetryFilter,
        Kind::KbRetriever,
        Kind::Embedder,
    ];

    /// The name of the world.
    pub fn name(self) -> &'static str {
        match self {
            Kind::TestAdapter => "test-adapter",
            Kind::ReportReader => "report-reader",
            Kind::LogParser => "log-parser",
            Kind::TelemetryFilter => "telemetry-filter",
            Kind::KbRetriever => "kb-retriever",
            Kind::Embedder => "embedder",
        }
    }

    fn interface(self) -> &'static str {
        match self {
            Kind::TestAdapter => "adapter",
            Kind::ReportReader => "reports",
            Kind::LogParser => "logs",
            Kind::TelemetryFilter => "filter",
            Kind::KbRetriever => "retrieval",
            Kind::Embedder => "embedding",
        }
    }
}

pub(crate) fn kinds_of(contents: Contents) -> Result<Vec<Kind>, Fault> {
    let mut interfaces = Vec::new();
    for export in contents.exports()? {
        let Some(ours) = export.strip_prefix(PACKAGE) else { continue };
        let (interface, version) = ours.split_once('@').unwrap_or((ours, "(none)"));
        if !version.starts_with(COMPATIBLE_VERSIONS) {
            return Err(Fault::OtherVersion(crate::error::excerpt(version)));
        }
        interfaces.push(interface);
    }
    if !interfaces.contains(&"plugin") {
        return Err(Fault::NotAPlugin("glassbox:plugin/plugin"));
    }
    let kinds: Vec<Kind> = Kind::ALL.into_iter().filter(|kind| interfaces.contains(&kind.interface())).collect();
    if kinds.is_empty() { Err(Fault::NotAPlugin("the interface of any kind")) } else { Ok(kinds) }
}

/// Whether an adapter has the interface by which its tests are examined.
pub(crate) fn examines(contents: Contents) -> bool {
    contents.exports().is_ok_and(|names| names.iter().any(|name| name.starts_with(&format!("{PACKAGE}examiner@"))))
}
