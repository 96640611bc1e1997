//! What `mpicc` and `mpicxx` do with their arguments, for the command and the page alike.
//!
//! It asks clang for its plan, and carries that out with wasmpi's flags, repairs and libraries. It
//! does no I/O of its own: a [`Tools`] runs LLVM and keeps the files.

mod archive;
mod compatibility;
mod compile;
pub mod flags;
mod gcc;
mod inputs;
mod ir;
mod ld;
mod link;
pub mod pattern;
mod plan;
pub mod sanitize;
mod shared;
mod threads;

use anyhow::{Result, ensure};
pub use wasmpi_passes::Module;
pub use wasmpi_target::Target;

pub use inputs::{Source, expand_response_files, links, required_target, target_of};
pub use ir::syntax as llvm_text;
use plan::Plan;

/// The name of Fortran's bindings and run-time library, as `-l` takes it.
pub const FORTRAN_LIBRARY: &str = "wasmpi-fortran";

/// A tool refused its input, and has said why.
#[derive(Debug, thiserror::Error)]
#[error("{tool} failed")]
pub struct ToolFailed {
    pub tool: String,
}

/// A folder of headers or libraries that programs are built against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folder {
    /// The compiler's own headers, with wasm32's C and C++ libraries.
    Compiler,
    /// `mpi.h`, `libmpi.a`, and what a target's C library lacks.
    Sdk(Target),
    /// wasm64's C library, with the headers of C++ and of Linux.
    Sysroot,
    /// wasm64's C++ library.
    CxxLibrary,
}

impl Folder {
    /// Where the page's compiler finds it, from its root. The compiler's own is its package's.
    pub fn place_in_page(self) -> String {
        match self {
            Self::Compiler => "usr".to_owned(),
            Self::Sdk(target) => format!("wasmpi/{}", target.name()),
            Self::Sysroot => "wasmpi/sysroot".to_owned(),
            Self::CxxLibrary => "wasmpi/c++".to_owned(),
        }
    }
}

/// The module that serves a program's WASI preview 1 calls from WASI 0.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapter {
    /// It also starts the program.
    Command,
    Reactor,
}

/// LLVM's tools, and the files that they work on.
pub trait Tools {
    /// Runs a tool, whose messages go to the user. If it refuses, the error is a [`ToolFailed`].
    fn run(&mut self, tool: &str, args: &[String]) -> Result<()>;

    /// As `run`, but returns what the tool wrote to standard error, also if it failed.
    fn capture(&mut self, tool: &str, args: &[String]) -> (String, Result<()>);

    /// Tells the user something.
    fn say(&mut self, text: &str);

    fn read(&mut self, path: &str) -> Result<Vec<u8>>;

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()>;

    /// Writes a shared library, as a linker writes its output.
    fn write_linked(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.write(path, bytes)
    }

    /// A file's absolute path, without links.
    fn real_path(&self, path: &str) -> String {
        path.to_owned()
    }

    /// The path of [`FORTRAN_LIBRARY`], if there is a Fortran compiler to build it.
    fn fortran_library(&mut self, _target: Target) -> Result<Option<String>> {
        Ok(None)
    }

    /// The path of a temporary file.
    fn temporary(&self, name: &str) -> String;

    /// The path of a folder, which is made first if need be.
    fn folder(&mut self, folder: Folder) -> Result<String>;

    /// Wraps a finished module as a component, and writes that to `path`.
    fn write_component(
        &mut self,
        path: &str,
        module: &[u8],
        adapter: Option<Adapter>,
    ) -> Result<()>;

    /// Follows each compile that has written an object with line tables to `path`.
    fn finish_object(&mut self, _path: &str) -> Result<()> {
        Ok(())
    }

    /// LLVM IR that must be linked before all else in a `module`, if there is any. Fortran's COMMON
    /// blocks need that.
    fn prelude_for(&mut self, _module: &Module, _target: Target) -> Result<Option<String>> {
        Ok(None)
    }
}

/// How the options start that clang answers without compiling anything.
const QUERIES: [&str; 6] = ["--version", "--help", "-help", "-print-", "--print-", "-dump"];

/// Runs `driver`, which is `clang` or `clang++`, on a user's arguments, whose response files have
/// been [expanded](expand_response_files).
pub fn drive(tools: &mut dyn Tools, driver: &str, args: &[String]) -> Result<()> {
    let target = target_of(tools, args)?;
    let compatibility::Translated { mut args, is_shared, is_static, wants_fortran } =
        compatibility::translate(args, target, tools);
    let is_standalone = args.extract_if(.., |arg| arg == "--standalone").count() > 0;
    let has_cxx = driver == "clang++" || args.iter().any(|arg| arg == "-lc++");
    let runtimes = shared::Runtimes { cxx: has_cxx, fortran: wants_fortran };
    let mut options = link::Options { target, runtimes, is_standalone };
    let args = sanitize::translate(args, target, tools);
    let args = [flags::for_clang(tools, target, &args)?, args].concat();
    if args.iter().any(|arg| arg == "-###") {
        return tools.run(driver, &args);
    }

    let (text, outcome) = tools.capture(driver, &[&["-###".to_owned()], &args[..]].concat());
    let plan = Plan::parse(&text);
    let verbose = args.iter().any(|arg| arg == "-v" || arg == "--verbose");
    if verbose {
        tools.say(&plan.banner);
    }
    tools.say(&plan.messages);
    outcome?;
    // Asked for its plan, clang does not mind having nothing to compile.
    let is_query = |arg: &String| QUERIES.iter().any(|start| arg.starts_with(start));
    let has_work = !plan.steps.is_empty() || verbose || args.iter().any(is_query);
    ensure!(has_work, "no input files");

    for mut step in plan.steps {
        if step.is_link() {
            let command = ld::Command::parse(&step.args, is_static);
            if let Some(query) = command.query {
                return tools.run(&step.tool, &[query]);
            } else if is_shared {
                return shared::make(tools, &command, options);
            }
            step.args = link::find_libraries(tools, &command, &mut options)?;
        }
        let link = link::prepare(tools, &mut step, options)?;
        if verbose {
            let words = std::iter::once(&step.tool).chain(&step.args).map(String::as_str);
            tools.say(&format!(" {}\n", shlex::try_join(words)?));
        }
        match link {
            Some(link) => link.run(tools, step)?,
            None => {
                let object = step.object_with_line_tables().map(String::from);
                compile::run(tools, step, target)?;
                object.map_or(Ok(()), |path| tools.finish_object(&path))?;
            }
        }
    }
    Ok(())
}

/// The arguments with which `clang` makes one program of `inputs`, each in its own language.
pub fn program_arguments(inputs: &[String], output: &str) -> Vec<String> {
    let has_cxx = inputs.iter().any(|path| Source::of(path) == Some(Source::Cxx));
    let cxx_library = has_cxx.then(|| "-lstdc++".to_owned());
    // A file's name must not pass for an option or a response file.
    let as_path = |name: &String| match name.starts_with(['-', '@']) {
        true => format!("./{name}"),
        false => name.clone(),
    };
    strings(&["-O2", "-o", output])
        .into_iter()
        .chain(inputs.iter().map(as_path))
        .chain(cxx_library)
        .collect()
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
