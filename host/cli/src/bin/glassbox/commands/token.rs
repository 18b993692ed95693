use crate::{options, output};
use console::style;
use glassbox_model::{MILLISECOND, Role};
use glassbox_runs::{Patience, Team};
use glassbox_server::tokens::{self, CreatedToken, NewToken};
use glassbox_store::{Store, Token};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token, and print it this once
    Create {
        /// Reviews and changes are recorded under it
        name: String,
        /// read, contribute or administer
        #[arg(long)]
        role: Role,
        /// Only for this repository; may repeat [default: all]
        #[arg(long, value_name = "NAME")]
        repo: Option<Vec<String>>,
    },
    /// List the tokens, the revoked ones too
    List,
    /// Refuse a token from now on
    Revoke { name: String },
}

pub fn execute(Args { json, command }: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (home, store) = options::home_and_store(base_dir)?;
    let (team, user) = (Team::from_env(&home), options::user().name);
    let visit = team.as_ref().map(|team| team.visit(Patience::Full));
    let text = match command {
        Command::Create { name, role, repo } => {
            let asked = NewToken { name, role, repos: repo };
            let created: CreatedToken = match &visit {
                Some(visit) => visit.post("api/tokens", &asked)?,
                None => tokens::create(store.open()?, &user, asked)?,
            };
            if json { json!(created).to_string() } else { created.token.expose().to_owned() }
        }
        Command::List => {
            let all: Vec<Token> = match &visit {
                Some(visit) => serde_json::from_value(visit.get::<Value>("api/tokens", &[])?["items"].take())?,
                None => store.existing()?.map(Store::tokens).transpose()?.unwrap_or_default(),
            };
            if json { json!(all).to_string() } else { table(&all) }
        }
        Command::Revoke { name } => {
            let revoked: Token = match &visit {
                Some(visit) => visit.delete("api/tokens", &name)?,
                None => tokens::revoke(store.open()?, &user, &name)?,
            };
            if json { json!(revoked).to_string() } else { table(&[revoked]) }
        }
    };
    Ok(output::print(&text)?)
}

fn table(tokens: &[Token]) -> String {
    if tokens.is_empty() {
        return "no tokens yet; make one with: glassbox token create ci --role contribute".to_owned();
    }
    let width = tokens.iter().map(|token| console::measure_text_width(&token.caller.name)).max().unwrap_or_default();
    let day = |at: i64| output::local_time(at.unsigned_abs().saturating_mul(MILLISECOND))[..10].to_owned();
    let line = |Token { caller, created_at, created_by, revoked_at }: &Token| {
        let name = console::pad_str(&caller.name, width, console::Alignment::Left, None);
        let repos = caller.repos.as_ref().map_or("all repositories".to_owned(), |repos| repos.join(", "));
        let state = match revoked_at {
            Some(at) => style(format!("revoked on {}", day(*at))).red(),
            None => style(output::plain(&format!("made on {} by {created_by}", day(*created_at)))).dim(),
        };
        format!("{}  {state}", output::plain(&format!("{name}  {:<10}  {repos}", caller.role.name())))
    };
    Vec::from_iter(tokens.iter().map(line)).join("\n")
}
