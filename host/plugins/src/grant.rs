//! Invariant (usable = wanted and granted): a plugin can use only what its manifest asked for and
//! it was also given.

use crate::Manifest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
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

    pub fn from_name(name: &str) -> Option<Grant> {
        Grant::ALL.into_iter().find(|grant| grant.name().eq_ignore_ascii_case(name.trim()))
    }

    /// Completes "it may …".
    pub fn meaning(self) -> &'static str {
        match self {
            Grant::RunFiles => "read what the command printed and reported, before secrets are masked",
            Grant::ProjectFiles => "read the files of the project, except those that hold secrets",
            Grant::Launch => "run any code as you, by changing the test command's environment",
            Grant::Http => "send whatever it sees to the endpoint that you configure",
            Grant::Kb => "read the knowledge base; together with http, it can send the knowledge base out",
        }
    }

    /// The run's own files are what a plugin is chosen to work on, so choosing it grants them.
    pub fn needs_consent(self) -> bool {
        self != Grant::RunFiles
    }
}

/// The grants that a plugin can use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grants(Vec<Grant>);

impl Grants {
    pub fn usable(manifest: &Manifest, granted: &[Grant]) -> Grants {
        Grants(manifest.wanted().filter(|grant| !grant.needs_consent() || granted.contains(grant)).collect())
    }

    pub fn holds(&self, grant: Grant) -> bool {
        self.0.contains(&grant)
    }
}
