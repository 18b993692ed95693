//! The files and folders of a project that hold secrets, by name.

use globset::{GlobBuilder, GlobSet};
use std::path::Path;
use std::sync::LazyLock;

const SECRET_NAMES: [&str; 7] = [
    "{.env*,*.env,.dev.vars}",
    "*.{pem,key,p8,p12,pfx,jks,keystore,ppk,gpg,kdbx}",
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "{.git,.hg,.svn,.glassbox,.ssh,.gnupg,.aws,.azure,.kube,.docker,.terraform,.auth,.secrets}",
    "{.netrc,.npmrc,.yarnrc.yml,.pypirc,.pgpass,.htpasswd,.git-credentials,.mcp.json}",
    "{auth.json,credentials,credentials.{json,toml},secrets.{json,toml,yaml,yml},service-account*.json}",
    "*.{tfstate,tfstate.backup,tfvars}",
];

static SECRETS: LazyLock<GlobSet> = LazyLock::new(|| {
    let globs = SECRET_NAMES.map(|name| GlobBuilder::new(name).case_insensitive(true).build().expect("a valid glob"));
    GlobSet::new(globs).expect("valid globs")
});

/// Whether the path, relative to the project, is a secret file or lies in a secret folder.
pub fn is_secret(path: &Path) -> bool {
    path.iter().any(|name| SECRETS.is_match(name))
}
