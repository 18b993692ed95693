//! The variables that a confined command inherits: a list of the harmless, as no list of the secret is complete.

use crate::view;
use std::path::PathBuf;

const GENERAL: [&str; 8] = ["PATH", "LANG", "LANGUAGE", "TZ", "TERM", "USER", "LOGNAME", "CI"];
const TOOLCHAINS: [&str; 19] = [
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "CARGO_HOME",
    "CHROME_BIN",
    "DOTNET_ROOT",
    "GEM_HOME",
    "GOPATH",
    "GOROOT",
    "JAVA_HOME",
    "NVM_DIR",
    "PLAYWRIGHT_BROWSERS_PATH",
    "PUPPETEER_EXECUTABLE_PATH",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RBENV_ROOT",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "VIRTUAL_ENV",
    "VOLTA_HOME",
];
const CERTIFICATES: [&str; 6] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"];
const HOME_OF_THE_HOMELESS: &str = "/home/sandbox";

pub fn inherited_variables() -> Vec<(String, String)> {
    let is_harmless = |name: &String| {
        name.starts_with("LC_") || GENERAL.iter().chain(&TOOLCHAINS).chain(&CERTIFICATES).any(|known| known == name)
    };
    let ours =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let set = [
        ("HOME", home().to_string_lossy().into_owned()),
        ("TMPDIR", "/tmp".to_owned()),
        // The project is a mount of its own, and git's folder may lie above it.
        ("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1".to_owned()),
    ];
    ours.filter(|(name, _)| is_harmless(name)).chain(set.map(|(name, value)| (name.to_owned(), value))).collect()
}

/// The command's home is empty, but has the path of the user's, where toolchains expect themselves.
pub fn home() -> PathBuf {
    let is_usable = |home: &PathBuf| home.is_absolute() && !view::is_provided(home);
    std::env::home_dir().filter(is_usable).unwrap_or_else(|| HOME_OF_THE_HOMELESS.into())
}
