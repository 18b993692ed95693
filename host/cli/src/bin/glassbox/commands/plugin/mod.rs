//! `glassbox plugin`: one module per action, each with its `Args` and `execute`.

mod build;
mod consent;
mod grant;
mod inspect;
mod install;
mod list;
mod new;
mod remove;
mod revoke;
mod test;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Install(install::Args),
    List(list::Args),
    Inspect(inspect::Args),
    Grant(grant::Args),
    Revoke(revoke::Args),
    Remove(remove::Args),
    New(new::Args),
    Build(build::Args),
    Test(test::Args),
}

pub fn execute(args: Args) -> anyhow::Result<()> {
    match args.action {
        Action::Install(args) => install::execute(&args),
        Action::List(args) => list::execute(&args),
        Action::Inspect(args) => inspect::execute(&args),
        Action::Grant(args) => grant::execute(args),
        Action::Revoke(args) => revoke::execute(&args),
        Action::Remove(args) => remove::execute(&args),
        Action::New(args) => new::execute(&args),
        Action::Build(args) => build::execute(&args),
        Action::Test(args) => test::execute(&args),
    }
}
