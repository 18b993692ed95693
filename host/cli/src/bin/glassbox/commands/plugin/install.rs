use super::consent::{self, GrantFlags};
use crate::output;
use anyhow::{Context, anyhow, ensure};
use glassbox_plugins::{Catalog, MAX_COMPONENT_BYTES, parse_sha256, sha256_of};
use glassbox_registry::Fetched;
use std::path::{Path, PathBuf};

/// Install a plugin for this user; a run uses it once --plugin or glassbox.toml names it
#[derive(clap::Args)]
pub struct Args {
    /// A .wasm file, an https:// URL, or oci://HOST/NAME:TAG or …@sha256:DIGEST
    source: String,
    /// The component's SHA-256; a URL needs it
    #[arg(long, value_name = "HEX", value_parser = sha256)]
    sha256: Option<String>,
    /// Install this file with it, for the plugin to read
    #[arg(long, value_name = "FILE")]
    asset: Vec<PathBuf>,
    #[command(flatten)]
    grants: GrantFlags,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let catalog = glassbox::wiring::catalog();
    let nothing_installed = |error: anyhow::Error| anyhow!("{error}\n  nothing was installed");
    let Fetched { bytes, source } = fetch(&catalog, args).map_err(nothing_installed)?;
    let about = catalog.examine(&source, &bytes).map_err(|error| nothing_installed(error.into()))?;
    let grants = args.grants.decide(&about, catalog.library()).map_err(nothing_installed)?;
    catalog.library().install(&about, &bytes, &source, &args.asset)?;
    catalog.library().set_granted(&about.sha256, &grants)?;

    let name = &about.manifest.name;
    let mut lines = vec![format!("installed {}", consent::headline(&about)), format!("  from {source}")];
    if catalog.bundled().iter().any(|bundled| bundled.name == name) {
        lines.push("  where it is chosen, it replaces the bundled plugin of that name".to_owned());
    }
    lines.extend(consent::grant_lines(&about, &grants, name));
    lines.push(format!("use it with `--plugin {name}`, or put this in glassbox.toml:\n"));
    let key = if name.contains('.') { format!("{name:?}") } else { name.clone() };
    lines.push(format!("[plugins.{key}]\nsha256 = {:?}", about.sha256));
    if source.contains("://") {
        lines.push(format!("source = {source:?}"));
    }
    Ok(output::print(&output::plain(&lines.join("\n")))?)
}

fn fetch(catalog: &Catalog, Args { source, sha256, .. }: &Args) -> anyhow::Result<Fetched> {
    let fetched = match source.split_once("://") {
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("oci") => {
            glassbox_registry::pull(source, MAX_COMPONENT_BYTES)?
        }
        Some(_) => {
            let sha256 =
                sha256.as_ref().context("a URL needs --sha256 with the hash that the plugin's author published")?;
            glassbox_registry::download(source, sha256, MAX_COMPONENT_BYTES)?
        }
        None => {
            let bytes = catalog.read(Path::new(source))?;
            Fetched { bytes, source: std::fs::canonicalize(source)?.to_string_lossy().into_owned() }
        }
    };
    if let Some(expected) = sha256 {
        let actual = sha256_of(&fetched.bytes);
        ensure!(actual == *expected, "{} has the SHA-256 {actual}, not {expected}", fetched.source);
    }
    Ok(fetched)
}

fn sha256(text: &str) -> anyhow::Result<String> {
    parse_sha256(text).context("give 64 hex digits, as sha256sum prints them")
}
