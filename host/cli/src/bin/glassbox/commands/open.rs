use crate::options::PluginFlags;
use crate::signals::Signals;
use anyhow::Context;
use glassbox_runs::Viewer;
use glassbox_server::{Options, Server};
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use tempfile::TempDir;
use url::Url;

const SYSTEM_OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
/// How long the browser has to start and read the redirecting page.
const REDIRECT_LIFETIME: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, or the start of one [default: the latest run]
    #[arg(value_name = "RUN_ID")]
    run_id: Option<String>,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    workspace: crate::options::WorkspaceFlag,
    #[command(flatten)]
    plugins: PluginFlags,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (runs, signals) = (args.plugins.runs(base_dir)?, Signals::listen()?);
    let run_id = match &args.run_id {
        Some(id) => Some(Viewer::new(runs.clone()).find(&runs.resolve(id, &args.workspace.scope())?)?.id),
        // Without a run here, it shows the list of all.
        None => match runs.resolve("latest", &args.workspace.scope()) {
            Err(glassbox_runs::Error::NoLatest(_)) => None,
            found => Some(found?),
        },
    };
    let (host, port) = (Some("127.0.0.1".to_owned()), Some(args.port.unwrap_or(0)));
    let server = Server::bind(Options { runs, host, port, viewing: true }).await?;
    let page = run_id.map_or("runs".to_owned(), |id| format!("runs/{id}"));
    let token = server.console_token().map(|token| format!("?token={}", token.expose())).unwrap_or_default();
    let address = format!("{}/#/{page}{token}", server.url());
    // It goes on when nobody reads its output.
    let _ = writeln!(io::stdout(), "{address}");
    let _ = writeln!(io::stderr(), "The page is served until you press Ctrl-C.");
    let browse = async {
        if !args.no_browser
            && let Err(error) = open_through_file(&address).await
        {
            crate::output::warn(&format!("no browser was opened ({error}); open the address above"));
        }
        std::future::pending().await
    };
    tokio::select! {
        () = signals.shut_down_gracefully(async |stop| server.serve(stop).await) => {}
        () = browse => {}
    }
    Ok(())
}

/// Every user of the machine can read a command line, so the browser's names only a private file that redirects to the
/// address. The file is removed when this returns or is dropped.
async fn open_through_file(address: &str) -> anyhow::Result<()> {
    let folder = private_folder().context("cannot make a folder in TMPDIR")?;
    let path = std::path::absolute(folder.path().join("open.html"))?;
    // As a URL, it has no quotes or angle brackets.
    let address = Url::parse(address)?;
    writeln!(
        File::options().write(true).create_new(true).mode(0o600).open(&path)?,
        r#"<!doctype html><title>glassbox</title><meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Open the run</a>"#
    )?;
    let file = Url::from_file_path(&path).ok().with_context(|| format!("{} has no URL", path.display()))?;
    tokio::spawn(open_browser(file.into()));
    tokio::time::sleep(REDIRECT_LIFETIME).await;
    Ok(())
}

/// A browser from a snap, as on Ubuntu, has a `/tmp` of its own and reads only what is in the home folder and not hidden.
fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("glassbox-open-").permissions(Permissions::from_mode(0o700));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let has_snaps = std::env::split_paths(&path).any(|folder| folder.ends_with("snap/bin") && folder.is_dir());
    let in_home = std::env::home_dir().filter(|_| has_snaps).and_then(|home| builder.tempdir_in(home).ok());
    in_home.map_or_else(|| builder.tempdir(), Ok)
}

/// By convention `$BROWSER` is a list of commands to try, where `%s` stands for the address.
async fn open_browser(address: String) {
    let chosen = std::env::var("BROWSER").ok().filter(|commands| !commands.trim().is_empty());
    for command in chosen.as_deref().unwrap_or(SYSTEM_OPENER).split(':') {
        let is_program = Path::new(command).is_file();
        let mut words = shlex::split(command).filter(|_| !is_program).unwrap_or_else(|| vec![command.to_owned()]);
        if !words.iter().any(|word| word.contains("%s")) {
            words.push("%s".to_owned());
        }
        let [program, arguments @ ..] = &words[..] else { continue };
        let mut browser = tokio::process::Command::new(program);
        browser.args(arguments.iter().map(|word| word.replace("%s", &address)));
        // In a group of its own, so that Ctrl-C does not close the user's browser too.
        browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        if browser.status().await.is_ok_and(|status| status.success()) {
            return;
        }
    }
    crate::output::warn("no browser could be opened; open the address above, or name a browser in $BROWSER");
}
