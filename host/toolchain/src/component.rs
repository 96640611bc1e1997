//! Wraps a linked core module as a component.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use wasi_preview1_component_adapter_provider as adapters;
use wit_component::ComponentEncoder;

/// The module that serves the C library's WASI preview 1 calls from WASI 0.2.
pub const ADAPTER: &[u8] = adapters::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER;

/// Writes the core module in the file `module` to `output` as a component.
pub fn write(module: &Path, output: &Path) -> Result<()> {
    let component = ComponentEncoder::default()
        .validate(true)
        .module(&fs::read(module)?)
        .and_then(|encoder| encoder.adapter(adapters::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, ADAPTER))
        .and_then(|mut encoder| encoder.encode())
        .context("the linked program does not make a component")?;
    fs::write(output, component).with_context(|| format!("cannot write {}", output.display()))?;

    // Build scripts ask whether what was linked is executable. The output may be /dev/null.
    let metadata = fs::metadata(output)?;
    if metadata.is_file() {
        let mode = metadata.permissions().mode();
        fs::set_permissions(output, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2)).ok();
    }
    Ok(())
}
