mod prompts;

use crate::output;
use glassbox_config::{Config, Home, Secret};
use serde_json::json;
use std::io::{IsTerminal, Read};
use std::path::PathBuf;

const LONGEST_KEY: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// Take the config from this file, and ask nothing
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The key of the config's provider; `-` reads it from standard input
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    api_key: Option<String>,
    /// Replace a different config; the old one is kept beside it
    #[arg(long)]
    force: bool,
}

pub async fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (home, store) = &crate::options::home_and_store(base_dir)?;
    home.refresh()?;
    let path = &home.config_place();
    let mut key = args.api_key.as_deref().map(given_key).transpose()?;
    let is_attended = std::io::stdin().is_terminal() && console::user_attended_stderr();
    let is_kept = home.has_config() && !args.force;
    let mut config = match &args.from {
        Some(source) => Home::preview(source)?,
        None if is_kept && key.is_some() => Config::clone(&*home.load()?),
        None if is_kept => return Err(exists(path)),
        None if is_attended => prompts::ask(home, &mut key).await?,
        None if key.is_some() => Config::default(),
        None => anyhow::bail!("there is no terminal to ask at\n  give --from FILE, --api-key KEY, or both"),
    };
    glassbox_llm::needs_key(&config.model)?;

    // Clients that hold the present token go on working.
    let old = home.load().ok();
    let old_token = old.as_ref().and_then(|old| old.server.auth_token.clone());
    config.server.auth_token = config.server.auth_token.or(old_token);
    let is_same = old.as_ref().is_some_and(|old| **old == config);
    if is_kept && !is_same {
        return Err(exists(path));
    }
    let new_token = config.server.auth_token.is_none().then(Secret::random);
    config.server.auth_token = config.server.auth_token.or(new_token.clone());

    if old.is_some() && !is_same {
        home.bind_keys()?;
    }
    if let Some(key) = &key {
        home.set_key(&config.model.provider, key, &config.endpoints_of(&config.model.provider))?;
    }
    let backup = (home.has_config() && !is_same).then(|| home.set_config_aside(old.is_some())).transpose()?;
    let token = config.server.auth_token.clone();
    match &args.from {
        Some(source) if !is_same => home.adopt(source, |adopted| adopted.server.auth_token = token)?,
        _ if is_same && new_token.is_none() => home.load()?,
        _ => home.replace(|_| Ok(json!(config)))?,
    };
    if let Some(store) = store.existing()?.filter(|_| !is_same || key.is_some()) {
        store.audit(&crate::options::user().name, "changed the config or its key with `glassbox init`")?;
    }
    for field in home.unknown_fields()? {
        output::warn(&format!("{field} is no field that glassbox knows; it is kept, and has no effect"));
    }
    if let Some((problem, remedy)) = glassbox_llm::known_retirement(&config.model) {
        output::warn(&format!("{problem}\n  {remedy}"));
    }

    let mut lines = vec![format!("config  {path}{}", if is_same { " (it was in place)" } else { "" })];
    lines.extend(backup.map(|backup| format!("        the one before is {}", backup.display())));
    lines.push(format!("model   {}/{}", config.model.provider, config.model.id));
    lines.push(format!("key     {}", key_in_words(home, &config)?));
    // Output that nobody watches becomes a log.
    lines.push(match new_token {
        Some(token) if console::user_attended() => format!("token   {} (server.authToken)", token.expose()),
        Some(_) => "token   a new one, in server.authToken of the config".to_owned(),
        None => "token   in server.authToken of the config".to_owned(),
    });
    let first = if config.repos.is_empty() { "add a repository to `repos` in the config, then " } else { "" };
    lines.push(format!("\nnext: {first}`glassbox sync`, then `glassbox serve`"));
    Ok(output::print(&output::plain(&lines.join("\n")))?)
}

fn exists(path: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "{path} exists already; nothing was changed\n  edit it, or give --force to replace it and keep a copy"
    )
}

fn given_key(argument: &str) -> anyhow::Result<Secret> {
    let mut bytes = argument.as_bytes().to_vec();
    if argument == "-" {
        bytes.clear();
        std::io::stdin().take(LONGEST_KEY).read_to_end(&mut bytes)?;
    }
    let key = Secret::new(&glassbox_model::saved_text(&bytes));
    anyhow::ensure!(
        !key.expose().is_empty(),
        "--api-key is empty; nothing was changed\n  give the key, or leave the flag out"
    );
    anyhow::ensure!(!key.expose().starts_with("--"), "--api-key is followed by another flag\n  give the key after it");
    Ok(key)
}

fn key_in_words(home: &Home, config: &Config) -> anyhow::Result<String> {
    let provider = &config.model.provider;
    // As the next process will see it: this one may have read an earlier config.
    let next = crate::options::home(Some(home.base_dir().to_owned()))?;
    let key = match config.endpoints_of(provider).first().map_or(Ok(None), |endpoint| next.key_for(provider, endpoint))
    {
        Err(why @ glassbox_config::Error::KeyElsewhere { .. }) => return Ok(format!("none: {why}")),
        key => key?,
    };
    Ok(match key {
        Some(key) => format!("in {}", super::doctor::place_of(&key, home)),
        None if !glassbox_llm::needs_key(&config.model)? => "none is needed".to_owned(),
        None => {
            format!("none, so answers come from the evidence alone; {}", super::doctor::how_to_give_a_key(provider))
        }
    })
}
