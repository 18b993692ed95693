//! Invariant (usable = wanted and granted): a plugin can use only what its manifest asked for and
//! it was also given.

use crate::Manifest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grant {
    RunFiles,
    ProjectFiles,
    Launch,
    Http,
    Kb,
}

impl Grant {
    pub const ALL: [Grant; 5] = [Grant::RunFiles, Grant::ProjectFiles, Grant::Launch, Grant::Http, Grant::Kb];

    pub fn name(self) -> &'static str {
        match self {
            Grant::RunFiles => "run-files",
            Grant::ProjectFiles => "project-files",
            Grant::Launch => "launch",
            Grant::Http => "http",
            Grant::Kb => "kb",
        }
    }
}

/// The grants that a plugin can use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grants(Vec<Grant>);

impl Grants {
    pub fn usable(manifest: &Manifest, granted: &[Grant]) -> Grants {
        let is_wanted = |grant: &Grant| manifest.wants.iter().any(|wanted| wanted == grant.name());
        Grants(granted.iter().copied().filter(is_wanted).collect())
    }

    pub fn holds(&self, grant: Grant) -> bool {
        self.0.contains(&grant)
    }
}
