//! The `wasmpi` command.

mod cargo;
mod compile;
mod doctor;
mod explore;
mod files;
mod launcher_flags;
mod machine;
mod playground;
mod run;
mod scale;
mod shims;
mod show;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use wasmpi_engine::diagnosis::exit_code;
use wasmpi_toolchain::{Language, TimedOut, Toolchain, serve_confined};

/// Compiles MPI programs to WebAssembly components, and runs them on any number of ranks
#[derive(Parser)]
#[command(name = "wasmpi", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  wasmpi run -n 4 hello.c                 compile and run on 4 ranks
  wasmpi cc -O2 ring.c -o ring.wasm       compile once...
  wasmpi run -n 1000 ring.wasm            ...and run anywhere
  wasmpi run -n 4 --check ring.wasm       look for faults that a run may hide
  wasmpi explore -n 4 ring.wasm           try 100 schedules to find a race
  wasmpi scale -n 1,2,4,...,256 heat.c    see how it scales on a simulated cluster
  wasmpi shims ~/wasmpi-bin               get mpicc and mpiexec, for Make and CMake
  wasmpi cargo run -n 4                   run a Rust program that uses the mpi crate
  wasmpi playground                       do it in the browser";

#[derive(Subcommand)]
enum Command {
    /// Run a component, or source files, on a number of ranks
    #[command(version = env!("CARGO_PKG_VERSION"), args_override_self = true)]
    Run(run::Args),
    /// Run a program under many seeds, and stop at the first failure
    Explore(explore::Args),
    /// Show how a program scales on a simulated machine
    Scale(scale::Args),
    /// Write an MPI program that measures a real cluster, for --machine
    Calibrate(machine::CalibrateArgs),
    /// Compile and link C, as mpicc does
    Cc(compile::Args),
    /// Compile and link C++, as mpicxx does
    #[command(name = "c++")]
    Cxx(compile::Args),
    /// Compile and link Fortran, as mpifort does
    Fortran(compile::Args),
    /// Build, run or test a Rust program that uses the mpi crate
    Cargo(cargo::Args),
    #[command(hide = true, name = cargo::LINKER)]
    LinkRust(compile::Args),
    #[command(hide = true, name = run::CONFINED_COMPILER)]
    CompileConfined { order: String },
    /// Write the C and C++ libraries into a folder, for a release archive
    #[command(hide = true)]
    PackLibraries { folder: std::path::PathBuf },
    /// Write mpicc, mpiexec and their kin, and a CMake toolchain file, for existing projects
    Shims(shims::Args),
    #[command(hide = true, name = shims::BUILD_TOOL)]
    BuildTool(shims::build_tools::Args),
    /// Make or change a static library, as ar does
    Ar(compile::Args),
    /// Index a static library, as ranlib does
    Ranlib(compile::Args),
    /// List the symbols of an object, a library or a program, as nm does
    Nm(compile::Args),
    /// Take the debugging information out of a program, as strip does
    Strip(compile::Args),
    /// Serve the browser playground on this machine
    Playground(playground::Args),
    /// Show what is installed, and how to mend what is not
    Doctor,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let args = launcher_flags::translate(&Cli::command(), std::env::args_os().collect());
    args.and_then(|args| execute(&args)).unwrap_or_else(|error| {
        eprintln!("wasmpi: error: {error:#}");
        ExitCode::from(if error.is::<TimedOut>() { exit_code::TIMEOUT as u8 } else { 1 })
    })
}

fn execute(words: &[OsString]) -> Result<ExitCode> {
    let Cli { command } = Cli::parse_from(words);
    // Under `ulimit -f`, a write past the limit then fails, and does not kill this process.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default())?;
    match command {
        Command::Run(args) => run::execute(args),
        Command::Explore(args) => explore::execute(args, words),
        Command::Scale(args) => scale::execute(args),
        Command::Calibrate(args) => machine::calibrate(args),
        Command::Cc(args) => compile::execute(Language::C, args),
        Command::Cxx(args) => compile::execute(Language::Cxx, args),
        Command::Fortran(args) => compile::execute(Language::Fortran, args),
        Command::Cargo(args) => cargo::execute(args),
        Command::LinkRust(args) => cargo::link(args),
        Command::CompileConfined { order } => compile::exit_code(serve_confined(&order)),
        Command::PackLibraries { folder } => {
            Toolchain::open()?.pack_libraries(&folder).map(|()| ExitCode::SUCCESS)
        }
        Command::Shims(args) => shims::execute(args),
        Command::Ar(args) => compile::execute_tool("ar", args),
        Command::Ranlib(args) => compile::execute_tool("ranlib", args),
        Command::Nm(args) => compile::execute_with(Toolchain::nm, args),
        Command::Strip(args) => compile::execute_with(Toolchain::strip, args),
        Command::BuildTool(args) => shims::build_tools::execute(args),
        Command::Playground(args) => playground::execute(args),
        Command::Doctor => doctor::execute(),
        Command::Completions { shell } => {
            // Generated whole, since clap_complete panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wasmpi", &mut script);
            print(script).map(|()| ExitCode::SUCCESS)
        }
    }
}

/// Writes to standard output. Unlike `print!`, it lets a reader such as `head` leave early.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match std::io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
