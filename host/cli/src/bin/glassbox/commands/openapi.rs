use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// As YAML instead of JSON
    #[arg(long)]
    yaml: bool,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let document = if args.yaml { glassbox_server::openapi_yaml() } else { glassbox_server::openapi_json() };
    Ok(output::print(document.trim_end())?)
}
