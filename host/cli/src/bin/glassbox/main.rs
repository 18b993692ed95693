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

// Deferred, so that a start builds only the flags of its own command.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run a test command and show the cause of its failure
    ///
    /// Exits as the command did; 124 on a timeout, 125 on an error of glassbox's own.
    Run(run::Args),
    /// Get detail from a stored run
    Query(query::Args),
    /// Run a failed test again to answer a question about it
    ///
    /// Exits with 0 when it has an answer.
    Examine(examine::Args),
    /// List the stored runs, newest first
    Runs(runs::Args),
    /// Show a run in the browser
    Open(open::Args),
    /// Summarise logs, reports and traces that exist already, and store them as a run
    Digest(digest::Args),
    /// Parse one log and print its records, with their secrets masked
    Logs(logs::Args),
    /// Send a run to the team's service, and print the address of its page
    ///
    /// GLASSBOX_SERVER names the service, and GLASSBOX_TOKEN is your token. What waits in the outbox is sent too.
    Push(push::Args),
    /// Search and keep the knowledge base of reviewed diagnoses
    Kb(kb::Args),
    /// Approve, correct or reject the entries that wait for review
    Review(review::Args),
    /// Save and restore a container with its volumes
    Savepoint(savepoint::Args),
    /// Install, list and write plugins
    Plugin(plugin::Args),
    /// Serve the tools over MCP on standard input and output
    Mcp(mcp::Args),
    /// Have an agent's test commands run through glassbox
    Hook(hook::Args),
    /// Write the config and store the provider's key, by prompts or from a file
    Init(init::Args),
    /// Clone or update the configured repositories
    Sync(sync::Args),
    /// Run the HTTP service and the workbench
    Serve(serve::Args),
    /// Make, list and revoke the service's named tokens
    ///
    /// With GLASSBOX_SERVER set it asks that service, which needs an administrator's GLASSBOX_TOKEN. Otherwise it works on
    /// this base directory's store, also while the service runs.
    Token(token::Args),
    /// Ask the agent about a repository, with no service running
    ///
    /// From a pipe, each line is a message, sent when the one before it has been answered.
    Chat(chat::Args),
    /// Print the HTTP API's OpenAPI 3.0 document
    Openapi(openapi::Args),
    /// Check the config and what glassbox needs of this machine
    Doctor(doctor::Args),
    /// Copy the base directory, also while the service runs
    ///
    /// The copy holds the config, the keys, the database, the runs' files and the agent's logs, but not the repositories.
    /// It is a base directory itself: to restore it, put it in the old one's place and run `glassbox sync`.
    Backup(backup::Args),
    /// Copy the base directory to PostgreSQL and the object store
    ///
    /// GLASSBOX_DATABASE_URL and GLASSBOX_OBJECT_STORE name them. Stop the service first. The base directory stays as it is,
    /// and after an interruption the same command goes on where it was.
    Migrate(migrate::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the man pages, for a package
    #[command(hide = true)]
    Man(man::Args),
    /// What runs in the pod of a Job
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
