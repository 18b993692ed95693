#[derive(clap::Args)]
pub struct Args {
    /// Only tell, by the exit code, whether this program speaks that protocol
    #[arg(long, value_name = "PROTOCOL")]
    speaks: Option<String>,
    /// Go on although the cluster does not enforce the pod's NetworkPolicy
    #[arg(long)]
    open_network: bool,
}

#[cfg(feature = "cluster")]
pub async fn execute(args: Args) -> anyhow::Result<u8> {
    use glassbox_runs::{JOB_PROTOCOL, Settings};
    use std::os::fd::AsFd;
    if let Some(protocol) = args.speaks {
        return Ok(u8::from(protocol != JOB_PROTOCOL));
    }
    // Past the line buffer of `Stdout`.
    let mut output = std::fs::File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    glassbox_kube::report_for_work(&mut output, args.open_network).await.map_err(anyhow::Error::msg)?;
    let runs = glassbox::wiring::runs(Settings::from_env(), None, &glassbox_plugins::Choice::default())?;
    runs.serve_job(Box::new(std::io::stdin()), Box::new(output)).await?;
    Ok(0)
}

#[cfg(not(feature = "cluster"))]
pub async fn execute(_: Args) -> anyhow::Result<u8> {
    use glassbox_runs::{Cluster, NoCluster};
    NoCluster.check().map(|()| 0).map_err(anyhow::Error::msg)
}
