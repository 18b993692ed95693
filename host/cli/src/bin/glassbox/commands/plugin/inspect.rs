use super::consent::{grant_lines, headline, held, kind_names};
use crate::output;
use glassbox_plugins::{Found, Grant, Origin};
use serde_json::{Value, json};

/// Show what a plugin is, what it may do, and its settings
#[derive(clap::Args)]
pub struct Args {
    /// An installed or bundled plugin, or a .wasm file, which is run only to describe itself
    #[arg(value_name = "NAME|FILE")]
    plugin: String,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let catalog = glassbox::wiring::catalog();
    let found = catalog.find(&args.plugin)?;
    let about = catalog.about(&found)?;
    let (origin, source, assets) = match found {
        Found::Bundled(_) => (Origin::Bundled, "bundled".to_owned(), Vec::new()),
        Found::Installed(installed) => (Origin::Installed, installed.source, installed.asset_names),
        Found::File(_) => (Origin::File, args.plugin.clone(), Vec::new()),
    };
    let granted =
        if origin == Origin::Bundled { Grant::ALL.to_vec() } else { catalog.library().granted(&about.sha256) };
    let manifest = &about.manifest;
    let schema: Value = serde_json::from_str(&manifest.config_schema).unwrap_or_default();
    if args.json {
        let entry = json!({
            "name": manifest.name, "kinds": kind_names(&about.kinds), "origin": origin, "version": manifest.version,
            "description": manifest.description, "sha256": about.sha256, "bytes": about.bytes, "source": source,
            "wants": manifest.wants, "grants": held(&about, &granted), "assets": assets, "attrs": manifest.attrs.0,
            "settings_schema": schema,
        });
        return Ok(output::print(&entry.to_string())?);
    }
    let mut lines = vec![headline(&about), format!("  {}", manifest.description)];
    let mut field = |name: &str, value: &str| {
        lines.push(format!("  {:<9} {}", name.replace('\n', " "), value.replace('\n', "\n            ")));
    };
    field("source", &source);
    field("sha256", &about.sha256);
    field("size", &format!("{} kB", about.bytes.div_ceil(1000)));
    assets.iter().for_each(|asset| field("asset", asset));
    manifest.attrs.0.iter().for_each(|(key, value)| field("attr", &format!("{key} = {value}")));
    field("settings", &if schema.is_null() { "none".to_owned() } else { format!("{schema:#}") });
    lines.extend(grant_lines(&about, &granted, &args.plugin));
    Ok(output::print(&output::plain(&lines.join("\n")))?)
}
