use crate::options::PluginFlags;
use crate::signals::Signals;
use console::style;
use glassbox_config::Home;
use glassbox_server::{Options, Server};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on [default: $HOST, or the config's]
    #[arg(long)]
    host: Option<String>,
    /// The port; 0 takes a free one [default: $PORT, or the config's]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    plugins: PluginFlags,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let variable =
        |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    let number = |port: String| port.parse().map_err(|_| anyhow::anyhow!("PORT is {port:?}; give 0 to 65535"));
    let port = args.port.map(Ok).or_else(|| variable("PORT").map(number)).transpose()?;
    let (host, runs) = (args.host.or_else(|| variable("HOST")), args.plugins.runs(base_dir)?);
    let (home, signals) = (runs.home().clone(), Signals::listen()?);
    let server = Server::bind(Options { runs, host, port, viewing: false }).await?;
    // A service goes on when nobody reads its output.
    let _ = writeln!(std::io::stdout(), "{}", banner(&server, &home)?);

    signals.shut_down_gracefully(async |stop| server.serve(stop).await).await;
    Ok(())
}

/// The config's token is never printed, as this output becomes a log.
fn banner(server: &Server, home: &Home) -> anyhow::Result<String> {
    let (url, config, console_token) = (server.url(), home.config()?, server.console_token());
    let fragment = console_token.as_ref().map(|token| format!("#token={}", token.expose())).unwrap_or_default();
    let mut lines = vec![
        format!("{} is listening on http://{}\n", style("glassbox").bold(), server.address()),
        format!("  Workbench  {url}/{fragment}"),
        format!("  API docs   {url}/docs"),
        format!("  MCP        {url}/mcp"),
        format!("  Config     {}\n", home.config_place()),
    ];
    let token = match (&console_token, &config.server.auth_token) {
        (Some(token), _) if home.is_configured() => {
            lines.push("The config has no server.authToken, and others can reach this address.".to_owned());
            lines.push("So the token above is needed, until you set one or restart.\n".to_owned());
            Some(token.expose())
        }
        (Some(token), _) => {
            lines.push("There is no config yet. Open the workbench to set it up, or run `glassbox init`.".to_owned());
            lines.push("The token above holds only until then.\n".to_owned());
            Some(token.expose())
        }
        (None, Some(_)) => {
            lines.push("With TOKEN set to server.authToken of the config:\n".to_owned());
            Some("$TOKEN")
        }
        (None, None) => None,
    };
    // `echo` is part of the shell, so the token is on no command line, where other users could read it.
    let curl = token.map_or("curl".to_owned(), |token| format!("echo \"Authorization: Bearer {token}\" | curl -H @-"));
    lines.push(match config.repos.first() {
        Some(repo) => {
            let question =
                serde_json::json!({"repo": repo.name, "question": "Why does the build fail?", "stream": false});
            let body = question.to_string().replace('\'', r"'\''");
            format!("  {curl} {url}/debug \\\n    -H 'Content-Type: application/json' -d '{body}'")
        }
        None => format!("  {curl} {url}/api/status"),
    });
    Ok(lines.join("\n") + "\n")
}
