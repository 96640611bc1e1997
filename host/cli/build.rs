//! Builds what the command embeds.

#[path = "build/page.rs"]
mod page;

use std::path::Path;

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=build");
    let guest = wasmpi_sdk::Guest::for_build_script()?;
    page::build(guest.repository(), Path::new(&std::env::var("OUT_DIR")?))
}
