//! What the driver works with natively: LLVM under wasmtime, the real files, and the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use wasi_preview1_component_adapter_provider as adapters;
use wasmpi_driver::{Adapter, Folder, Module, Target, Tools};
use wit_component::ComponentEncoder;

use crate::source_hashes::Recorder;
use crate::{Session, Toolchain};

/// The tools for one command.
pub struct NativeTools<'a> {
    toolchain: &'a Toolchain,
    session: &'a mut Session,
    /// The folders that are being made, and so are not in the cache yet.
    drafts: &'a [(Folder, &'a Path)],
    scratch: TempDir,
    recorder: Recorder,
    /// The command that starts a linked program, if that is to be an executable.
    pub launcher: Option<String>,
}

impl<'a> NativeTools<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        session: &'a mut Session,
        drafts: &'a [(Folder, &'a Path)],
    ) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        Ok(Self {
            toolchain,
            session,
            drafts,
            scratch,
            recorder: Recorder::default(),
            launcher: None,
        })
    }

    pub fn recording(self, recorder: Recorder) -> Self {
        Self { recorder, ..self }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.session.folder().join(path)
    }
}

impl Tools for NativeTools<'_> {
    fn run(&mut self, tool: &str, args: &[String]) -> Result<()> {
        let read = match &self.session.clang {
            Some(clang) if args.first().is_some_and(|arg| arg == "-cc1") => {
                clang.compile(args, self.session)
            }
            _ => self.toolchain.llvm.run(tool, args, self.session),
        };
        read.map(|read| self.recorder.read.extend(read))
    }

    fn capture(&mut self, tool: &str, args: &[String]) -> (String, Result<()>) {
        self.toolchain.llvm.capture(tool, args, self.scratch.path(), self.session)
    }

    fn say(&mut self, text: &str) {
        self.session.say(text);
    }

    /// Only a regular file: to read a pipe would take its contents from the compiler.
    fn read(&mut self, path: &str) -> Result<Vec<u8>> {
        anyhow::ensure!(self.path(path).is_file(), "{path} is not a file");
        fs::read(self.path(path)).with_context(|| format!("cannot read {path}"))
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        fs::write(self.path(path), bytes).with_context(|| format!("cannot write {path}"))
    }

    fn temporary(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }

    fn folder(&mut self, folder: Folder) -> Result<String> {
        Ok(match self.drafts.iter().find(|draft| draft.0 == folder) {
            Some((_, path)) => path.display().to_string(),
            None => self.toolchain.folder(folder)?.display().to_string(),
        })
    }

    fn write_component(
        &mut self,
        path: &str,
        module: &[u8],
        adapter: Option<Adapter>,
    ) -> Result<()> {
        let component =
            wrap(module, adapter).context("the linked program does not make a component")?;
        let launcher = self.launcher.as_deref().filter(|_| !path.ends_with(".wasm"));
        let script = launcher.map(wasmpi_executable::script).transpose()?.unwrap_or_default();
        self.write_linked(path, &[script.as_bytes(), &component].concat())
    }

    fn write_linked(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        remove_old_output(&self.path(path));
        self.write(path, bytes)?;
        make_executable(&self.path(path));
        Ok(())
    }

    fn real_path(&self, path: &str) -> String {
        let path = self.path(path);
        path.canonicalize().unwrap_or(path).display().to_string()
    }

    fn fortran_library(&mut self, target: Target) -> Result<Option<String>> {
        crate::fortran::library_if_available(self.toolchain, target)
    }

    fn finish_object(&mut self, path: &str) -> Result<()> {
        let recorded = self.recorder.record(&self.path(path), self.toolchain.cache.root());
        recorded.with_context(|| format!("cannot write {path}"))
    }

    fn prelude_for(&mut self, module: &Module, target: Target) -> Result<Option<String>> {
        crate::fortran::prelude_for(module, target, self.session)
    }
}

fn wrap(module: &[u8], adapter: Option<Adapter>) -> Result<Vec<u8>> {
    let mut encoder = ComponentEncoder::default().module(module)?.validate(true);
    if let Some(adapter) = adapter {
        let adapter = match adapter {
            Adapter::Command => adapters::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
            Adapter::Reactor => adapters::WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
        };
        encoder = encoder.adapter(adapters::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter)?;
    }
    encoder.encode()
}

/// As linkers do, so that a link which a rank left there is replaced, and not written through.
/// Devices stay, and so do the system's links to streams, such as /dev/stdout.
pub fn remove_old_output(path: &Path) {
    let Ok(folder) = path.with_file_name("").canonicalize() else { return };
    let is_replaced = |old: fs::Metadata| old.is_file() || old.is_symlink();
    if folder != Path::new("/dev") && path.symlink_metadata().is_ok_and(is_replaced) {
        fs::remove_file(path).ok();
    }
}

/// Build scripts ask whether what was linked is executable. The output may be /dev/null, or on a
/// file system without permissions.
fn make_executable(path: &Path) {
    if let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) {
        let mode = metadata.permissions().mode();
        fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2)).ok();
    }
}
