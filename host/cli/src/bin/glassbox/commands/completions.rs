use crate::output;
use clap_complete::Shell;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn execute(args: &Args, mut cli: clap::Command) -> anyhow::Result<()> {
    let mut script = Vec::new();
    let is_alias = std::env::args_os().next().is_some_and(|called| Path::new(&called).ends_with("debug-agent"));
    clap_complete::generate(args.shell, &mut cli, if is_alias { "debug-agent" } else { "glassbox" }, &mut script);
    Ok(output::print(String::from_utf8(script)?.trim_end())?)
}
