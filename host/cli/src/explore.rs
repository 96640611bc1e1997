//! `wasmpi explore`.

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("this wasmpi has no `explore`")
}
