use crate::output;
use crate::signals::Signals;
use anyhow::Context;
use glassbox_docker::{Docker, Savepoint};

#[derive(clap::Args)]
pub struct Args {
    /// The container, or its Compose service
    #[arg(long, global = true, value_name = "NAME", env = "GLASSBOX_SAVEPOINT_CONTAINER")]
    container: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Save the container's present state; it is stopped meanwhile
    Create { name: String },
    /// Put the container back as it was saved
    Restore { name: String },
    /// List the container's savepoints
    List {
        /// Print an array of JSON objects
        #[arg(long)]
        json: bool,
    },
    /// Delete a savepoint
    Remove { name: String },
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    let container = args.container.filter(|name| !name.trim().is_empty());
    let container = container.context("no container is named; give --container or set GLASSBOX_SAVEPOINT_CONTAINER")?;
    // Leaving midway would keep the container stopped until the next savepoint call mends it.
    let mut signals = Signals::listen()?;
    let interrupted_twice = async {
        signals.next().await;
        output::warn("finishing this step first, so that the container runs again; interrupt again to leave it");
        signals.again().await;
    };
    tokio::select! {
        said = act(args.action, &container) => Ok(output::print(&output::plain(&said?))?),
        () = interrupted_twice => anyhow::bail!("interrupted; the next savepoint command for {container} puts it in order"),
    }
}

async fn act(action: Action, container: &str) -> anyhow::Result<String> {
    let docker = Docker::default();
    Ok(match action {
        Action::Create { name } => {
            let savepoint = docker.create_savepoint(container, &name).await?;
            [format!("saved {container} as {name:?}")]
                .into_iter()
                .chain(savepoint.notes)
                .collect::<Vec<_>>()
                .join("\n  ")
        }
        Action::Restore { name } => {
            let warning = docker.restore_savepoint(container, &name).await?;
            format!("restored {container} to {name:?}{}", warning.map(|it| format!("\n  {it}")).unwrap_or_default())
        }
        Action::Remove { name } => {
            docker.remove_savepoint(container, &name).await?;
            format!("removed {name:?}")
        }
        Action::List { json } => match docker.savepoints(container).await? {
            savepoints if json => serde_json::to_string(&savepoints)?,
            savepoints if savepoints.is_empty() => {
                format!("{container} has no savepoints; make one with: glassbox savepoint create NAME")
            }
            savepoints => savepoints.iter().map(row).collect::<Vec<_>>().join("\n"),
        },
    })
}

fn row(savepoint: &Savepoint) -> String {
    format!("{}  {}  {}", output::local_time(savepoint.created), savepoint.name, savepoint.volumes.join(", "))
}
