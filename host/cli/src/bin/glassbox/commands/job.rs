/// What runs in the pod of a Job
#[derive(clap::Args)]
pub struct Args {}

pub async fn execute(_: Args) -> anyhow::Result<u8> {
    todo!()
}
