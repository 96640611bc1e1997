//! Turns MPI source into a WebAssembly component, with no compiler installed.
//!
//! The compiler is clang built for WASI, run under wasmtime ([`llvm`]) as `wasmpi-driver` directs.
//! It compiles against the SDK that this crate embeds ([`sdk`]) and a C library ([`sysroot`]).

mod binutils;
mod confinement;
mod fortran;
mod installed_clang;
mod library;
mod llvm;
mod packages;
mod program;
mod progress;
mod sdk;
mod session;
mod source_hashes;
mod sysroot;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use wasmpi_cache::Cache;
pub use wasmpi_driver::{Folder, Target, ToolFailed, links, sanitize};

pub use confinement::{Confinement, TimedOut, serve_confined};
pub use fortran::find_compiler as find_fortran_compiler;
pub use installed_clang::InstalledClang;
use llvm::Llvm;
pub use llvm::package::{compiler_package, compiler_version};
pub use llvm::{Readiness, readiness};
pub use program::{build_program, is_source};
use sdk::Sdk;
pub use session::Session;
use source_hashes::Recorder;
use tools::NativeTools;
pub use tools::remove_old_output;

/// Makes a linked program an executable that the command at the path after it starts.
pub const EXECUTABLE_OPTION: &str = "--executable=";

/// The language whose compiler command is wanted: `mpicc`, `mpicxx` or `mpifort`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

/// The compiler and the libraries, ready to use from any number of threads.
pub struct Toolchain {
    cache: Cache,
    llvm: Llvm,
    /// The folders that have been found whole in the cache.
    known: Mutex<Vec<(Folder, PathBuf)>>,
}

impl Toolchain {
    /// Opens the toolchain in the user's cache. The first time, that fetches and prepares the
    /// compiler, which takes about a minute and shows its progress on standard error.
    pub fn open() -> Result<Self> {
        let cache = Cache::open()?;
        let llvm = Llvm::open(&cache)?;
        Ok(Self { cache, llvm, known: Mutex::default() })
    }

    /// Does what the language's compiler command does with `args`. What it links is a component.
    /// If the program is at fault, the error is a [`ToolFailed`] and the messages say why.
    pub fn compile(
        &self,
        language: Language,
        args: &[String],
        session: &mut Session,
    ) -> Result<()> {
        let mut args = self.expand(args, session)?;
        let driver = match language {
            Language::C => "clang",
            Language::Cxx => "clang++",
            Language::Fortran => {
                return fortran::drive(self, &source_hashes::with_fortran_options(&args), session);
            }
        };
        args.splice(..0, session.wants_colour().then(|| "-fcolor-diagnostics".to_owned()));
        let recorder = Recorder::from_args(&mut args, session.folder());
        let launcher = args.extract_if(.., |arg| arg.starts_with(EXECUTABLE_OPTION)).last();
        let launcher = launcher.filter(|_| !args.iter().any(|arg| arg == "--standalone"));
        let mut tools = NativeTools::new(self, session, &[])?.recording(recorder);
        tools.launcher = launcher.map(|option| option[EXECUTABLE_OPTION.len()..].to_owned());
        wasmpi_driver::drive(&mut tools, driver, &args)
    }

    /// Replaces each `@FILE` among a command's arguments by those in that file.
    pub fn expand(&self, args: &[String], session: &mut Session) -> Result<Vec<String>> {
        wasmpi_driver::expand_response_files(&mut NativeTools::new(self, session, &[])?, args)
    }

    /// The target of a compiler command: that of the objects which it links, or else the one that
    /// it asks for. Its arguments must have been [expanded](Self::expand).
    pub fn target_of(&self, args: &[String], session: &mut Session) -> Result<Target> {
        wasmpi_driver::target_of(&mut NativeTools::new(self, session, &[])?, args)
    }

    /// As [`target_of`](Self::target_of), but nothing if no object and no flag asks for one.
    pub fn required_target(
        &self,
        args: &[String],
        session: &mut Session,
    ) -> Result<Option<Target>> {
        wasmpi_driver::required_target(&mut NativeTools::new(self, session, &[])?, args)
    }

    /// Runs one of LLVM's tools: `ar`, `ranlib`, `nm`, `objcopy`, `objdump`, `strip`, `wasm-ld`.
    pub fn tool(&self, name: &str, args: &[String], session: &mut Session) -> Result<()> {
        self.llvm.run(name, args, session).map(drop)
    }

    /// A folder of headers or libraries. The first time, it may have to be built.
    pub fn folder(&self, folder: Folder) -> Result<PathBuf> {
        let known = || self.known.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some((_, path)) = known().iter().find(|it| it.0 == folder) {
            return Ok(path.clone());
        }
        let path = match folder {
            Folder::Compiler => self.sysroot().to_owned(),
            Folder::Sdk(Target::Wasm32) => Sdk::select(Target::Wasm32)?.install(self)?,
            Folder::Sdk(Target::Wasm64) => {
                // First, or else the threads that build the SDK would wait for it with all cores.
                self.folder(Folder::Sysroot)?;
                Sdk::select(Target::Wasm64)?.install(self)?
            }
            Folder::Sysroot => sysroot::C.open(self)?,
            Folder::CxxLibrary => {
                self.folder(Folder::Sysroot)?;
                sysroot::CXX.open(self)?
            }
        };
        known().push((folder, path.clone()));
        Ok(path)
    }

    /// The folder with a target's `include/mpi.h` and `lib/libmpi.a`.
    pub fn sdk_for(&self, target: Target) -> Result<PathBuf> {
        self.folder(Folder::Sdk(target))
    }

    /// The folder with wasm32's headers and libraries of C and C++.
    pub fn sysroot(&self) -> &Path {
        self.llvm.sysroot()
    }

    /// Writes wasm64's C and C++ libraries into `folder`, as a release archive has them, and musl's
    /// notices.
    pub fn pack_libraries(&self, folder: &Path) -> Result<()> {
        std::fs::copy(sysroot::notices(&self.cache)?, folder.join("musl-COPYRIGHT"))?;
        [sysroot::C, sysroot::CXX].iter().try_for_each(|library| library.pack(self, folder))
    }
}

/// Whether wasm64's C library is there, or is yet to be built. Fails if it could not be.
pub fn has_c_library() -> Result<bool> {
    Ok(sysroot::C.is_at_hand(&Cache::open()?)? || sysroot::find_pip().map(|_| false)?)
}
