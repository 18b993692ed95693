//! The `glassbox` command.

mod chat_text;
mod commands;
mod entry_text;
mod logging;
mod markdown;
mod options;
mod output;
mod signals;
mod summary;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    backup, chat, completions, digest, doctor, examine, hook, init, job, kb, logs, man, mcp, migrate, open, openapi,
    plugin, push, query, review, run, runs, savepoint, serve, sync, token,
};
use std::path::PathBuf;
use std::process::ExitCode;

/// As `timeout` and `docker run` have it, so that it is not mistaken for the command's own code.
const OWN_ERROR: u8 = 125;

/// Runs a failing test and answers with the evidence that names the cause
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Cli {
    /// Where runs, entries and the config are stored [default: $GLASSBOX_BASE_DIR, or ./.glassbox]
    #[arg(long, global = true, value_name = "DIR")]
    base_dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Query(query::Args),
    Examine(examine::Args),
    Runs(runs::Args),
    Open(open::Args),
    Digest(digest::Args),
    Logs(logs::Args),
    Push(push::Args),
    Kb(kb::Args),
    Review(review::Args),
    Savepoint(savepoint::Args),
    Plugin(plugin::Args),
    Mcp(mcp::Args),
    Hook(hook::Args),
    Init(init::Args),
    Sync(sync::Args),
    Serve(serve::Args),
    Token(token::Args),
    Chat(chat::Args),
    Openapi(openapi::Args),
    Doctor(doctor::Args),
    Backup(backup::Args),
    Migrate(migrate::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Man(man::Args),
    #[command(hide = true)]
    Job(job::Args),
}

fn main() -> ExitCode {
    glassbox::supervise_if_asked();
    glassbox_workspace::launch_if_asked();
    let is_run = || Cli::command().ignore_errors(true).get_matches().subcommand_name() == Some("run");
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && is_run() => {
            let _ = error.print();
            return ExitCode::from(OWN_ERROR);
        }
        Err(error) => error.exit(),
    };
    logging::install();
    let failure = if matches!(cli.command, Command::Run(_)) { OWN_ERROR } else { 1 };
    ExitCode::from(execute(cli).unwrap_or_else(|error| {
        eprintln!("{} {error}", console::style("error:").for_stderr().red().bold());
        failure
    }))
}

fn execute(Cli { base_dir, command }: Cli) -> anyhow::Result<u8> {
    // The heavy work is on blocking threads; two workers keep the recorder prompt on any machine.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Run(args) => return run::execute(args, base_dir).await,
            Command::Query(args) => query::execute(args, base_dir).await,
            Command::Examine(args) => return examine::execute(args, base_dir).await,
            Command::Runs(args) => runs::execute(&args, base_dir),
            Command::Open(args) => open::execute(args, base_dir).await,
            Command::Digest(args) => digest::execute(args, base_dir).await,
            Command::Logs(args) => logs::execute(&args),
            Command::Kb(args) => kb::execute(args, base_dir),
            Command::Review(args) => review::execute(args, base_dir),
            Command::Savepoint(args) => savepoint::execute(args).await,
            Command::Plugin(args) => tokio::task::block_in_place(|| plugin::execute(args)),
            Command::Hook(args) => hook::execute(&args, base_dir),
            Command::Init(args) => init::execute(&args, base_dir).await,
            Command::Sync(args) => sync::execute(&args, base_dir).await,
            Command::Serve(args) => serve::execute(args, base_dir).await,
            Command::Openapi(args) => openapi::execute(&args),
            Command::Chat(args) => return chat::execute(args, base_dir).await,
            Command::Doctor(args) => return doctor::execute(&args, &options::home(base_dir)?).await,
            Command::Backup(args) => backup::execute(&args, base_dir),
            Command::Push(args) => push::execute(&args, base_dir),
            Command::Token(args) => token::execute(args, base_dir),
            Command::Migrate(args) => migrate::execute(&args, base_dir),
            Command::Completions(args) => completions::execute(&args, Cli::command()),
            Command::Man(args) => man::execute(&args, Cli::command()),
            Command::Job(args) => return job::execute(args).await,
            Command::Mcp(args) => mcp::execute(&args, base_dir).await,
        }
        .map(|()| 0)
    });
    // A thread may still be waiting for standard input, and would hold up a plain drop.
    runtime.shutdown_background();
    result
}
