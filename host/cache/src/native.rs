//! Native code that wasmtime compiled, kept so that it is mapped rather than compiled again.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use crate::{Cache, Key};

const FILE_NAME: &str = "native.cwasm";

impl Cache {
    /// Returns `wasm` compiled by `engine`. It is compiled afresh if the cache cannot be written,
    /// so that a finished program also runs from a read-only home folder.
    pub fn component(&self, engine: &Engine, wasm: &[u8]) -> Result<Component> {
        let compile = || engine.precompile_component(wasm).map_err(from_wasmtime);
        let cached = self.native_code("components", engine, &Key::of(wasm), compile).and_then(
            #[allow(unsafe_code)]
            // SAFETY: see `native_code`.
            |file| unsafe { Component::deserialize_file(engine, file) }.map_err(from_wasmtime),
        );
        cached.or_else(|_| Component::new(engine, wasm).map_err(from_wasmtime))
    }

    /// As [`component`](Self::component), for a core module.
    pub fn program_module(&self, engine: &Engine, wasm: &[u8]) -> Result<Module> {
        let compile = || engine.precompile_module(wasm).map_err(from_wasmtime);
        let cached = self.native_code("components", engine, &Key::of(wasm), compile);
        let cached = cached.and_then(|file| map_module(engine, &file));
        cached.or_else(|_| Module::new(engine, wasm).map_err(from_wasmtime))
    }

    /// Returns a module too large to read on every use. `identity` stands for its bytes, and
    /// `load` gives them when they must be compiled.
    pub fn module(
        &self,
        engine: &Engine,
        identity: &Key,
        load: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Module> {
        let file = self.native_code("modules", engine, identity, || {
            engine.precompile_module(&load()?).map_err(from_wasmtime)
        })?;
        map_module(engine, &file)
    }

    /// Whether [`module`](Self::module) would return without compiling.
    pub fn has_module(&self, engine: &Engine, identity: &Key) -> bool {
        self.find("modules", &key(engine, identity)).is_some()
    }

    /// Returns a file that is safe to deserialize: it holds what `compile` gave for a compatible
    /// engine, it matches its manifest, and it is never written again, only replaced. The cache
    /// folder is trusted as the user's own programs are.
    fn native_code(
        &self,
        shelf: &str,
        engine: &Engine,
        identity: &Key,
        compile: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<PathBuf> {
        let make = |folder: &Path| {
            let code = compile()?;
            let mut file = File::create(folder.join(FILE_NAME))?;
            file.write_all(&code)?;
            // After a power cut, a file that was not flushed may have its length but not its bytes.
            Ok(file.sync_data()?)
        };
        Ok(self.entry(shelf, &key(engine, identity), make)?.join(FILE_NAME))
    }
}

/// Takes a file that `native_code` returned.
#[allow(unsafe_code)]
fn map_module(engine: &Engine, file: &Path) -> Result<Module> {
    // SAFETY: see `native_code`.
    unsafe { Module::deserialize_file(engine, file) }.map_err(from_wasmtime)
}

fn key(engine: &Engine, identity: &Key) -> Key {
    Key::of((engine.precompile_compatibility_hash(), identity))
}

/// Converts wasmtime's error, keeping its chain of causes.
pub fn from_wasmtime(error: wasmtime::Error) -> anyhow::Error {
    anyhow::Error::from_boxed(error.into_boxed_dyn_error())
}
