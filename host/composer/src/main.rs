//! Turns what cargo built of the guest workspace into the components of `target/components/`.
//!
//! Usage: `wasmpi-composer GUEST_TARGET_FOLDER OUTPUT_FOLDER`

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use wac_graph::types::Package;
use wac_graph::{CompositionGraph, EncodeOptions};
use wit_component::ComponentEncoder;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [built, output] = arguments.as_slice() else {
        bail!("usage: wasmpi-composer GUEST_TARGET_FOLDER OUTPUT_FOLDER");
    };
    let modules = built.join("wasm32-unknown-unknown/release");
    let attributes = component_of(&modules.join("wasmpi_attributes_component.wasm"))?;
    let registry = component_of(&modules.join("wasmpi_registry_component.wasm"))?;
    let standalone = plug(&registry, &attributes)?;
    let client = read(&built.join("wasm32-wasip2/release/attributes-client.wasm"))?;
    let client = plug(&standalone, &client)?;

    fs::create_dir_all(output).with_context(|| format!("cannot make {}", output.display()))?;
    for (name, bytes) in [
        ("attributes.wasm", attributes),
        ("registry.wasm", registry),
        ("attributes-standalone.wasm", standalone),
        ("attributes-client.wasm", client),
    ] {
        let path = output.join(name);
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Wraps a core module in the world that wit-bindgen recorded in it.
fn component_of(module: &Path) -> Result<Vec<u8>> {
    ComponentEncoder::default().validate(true).module(&read(module)?)?.encode()
}

/// Serves the imports of `user` with the exports of `provider`. The result exports what `user` does.
fn plug(provider: &[u8], user: &[u8]) -> Result<Vec<u8>> {
    let mut graph = CompositionGraph::new();
    let mut register = |name, bytes: &[u8]| -> Result<_> {
        let package = Package::from_bytes(name, None, bytes, graph.types_mut())?;
        Ok(graph.register_package(package)?)
    };
    let (provider, user) = (register("wasmpi:provider", provider)?, register("wasmpi:user", user)?);
    wac_graph::plug(&mut graph, vec![provider], user)?;
    Ok(graph.encode(EncodeOptions::default())?)
}
