//! Builds the playground's page, for the command to embed.

pub fn build(_root: &std::path::Path, _out: &std::path::Path) -> anyhow::Result<()> {
    Ok(())
}
