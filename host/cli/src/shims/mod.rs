//! `wasmpi shims`: the commands that build files expect of an MPI, each a script that calls wasmpi.

pub mod build_tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use wasmpi_toolchain::{EXECUTABLE_OPTION, Folder, Target, Toolchain};

use crate::files;
pub use build_tools::BUILD_TOOL;

const SCRIPT_START: &str = "#!/bin/sh\nexec ";

/// Each command, and the subcommand that it stands for. Meson tries all the names of a compiler and
/// takes the highest version, so a name missing here would lead it to an installed MPI.
const SHIMS: [(&str, &str); 11] = [
    // First, so that `mpicc` replaces it in a folder that ignores case.
    ("mpiCC", "c++"),
    ("mpicc", "cc"),
    ("mpicxx", "c++"),
    ("mpic++", "c++"),
    ("mpifort", "fortran"),
    ("mpif90", "fortran"),
    ("mpif77", "fortran"),
    ("mpiexec", "run"),
    ("mpirun", "run"),
    ("ar", "ar"),
    ("ranlib", "ranlib"),
];

/// What trusted shims add, with their subcommands. With clang as the compiler, build systems look for
/// LLVM's names first.
fn binutils() -> impl Iterator<Item = (String, &'static str)> {
    let names = |tool| ["", "llvm-"].map(|prefix| (format!("{prefix}{tool}"), tool));
    ["ar", "ranlib", "nm", "strip"].into_iter().flat_map(names)
}

#[derive(clap::Args)]
pub struct Args {
    /// Look like an installed MPI: programs run as ./program, with your environment and files
    #[arg(long)]
    trusted: bool,

    /// Where to write them
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn execute(Args { folder, trusted }: Args) -> Result<ExitCode> {
    // Prepared now, the compiler does not hold up a build system's first probe, unseen.
    let toolchain = Toolchain::open()?;
    toolchain.sdk_for(Target::Wasm64)?;
    let folder = std::path::absolute(folder)?;
    write_all(&folder, &toolchain.folder(Folder::Sysroot)?, trusted)
        .with_context(|| format!("cannot write to {}", folder.display()))?;

    let folder = quote(&folder)?;
    let uses = match trusted {
        true => "./configure CC=mpicc\n  cmake -B build\n  meson setup build\n\n\
                 What they build runs with your environment and your files."
            .to_owned(),
        false => format!("cmake -B build --toolchain {folder}/toolchain.cmake"),
    };
    crate::print(format!(
        "Wrote mpicc, mpicxx, mpifort, mpiexec and their kin. To use them:

  export PATH={folder}:\"$PATH\"
  make CC=mpicc
  {uses}\n"
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn write_all(folder: &Path, sysroot: &Path, trusted: bool) -> Result<()> {
    fs::create_dir_all(folder)?;
    if trusted {
        let binutils = binutils().map(|(name, _)| name);
        let mut tools = binutils.chain(build_tools::TOOLS.map(|(tool, _)| tool.to_owned()));
        tools.try_for_each(|tool| spare_real_tool(&folder.join(tool)))?;
    }
    let executable = format!("{EXECUTABLE_OPTION}{}", quote(&std::env::current_exe()?)?);
    for (name, subcommand) in SHIMS {
        let option = match subcommand {
            "cc" | "c++" | "fortran" if trusted => format!(" {executable}"),
            "run" if trusted => " --trusted".to_owned(),
            _ => String::new(),
        };
        write(folder, name, &format!("{subcommand}{option}"))?;
    }
    let cmake =
        if trusted { include_str!("trusted.cmake") } else { include_str!("toolchain.cmake") };
    let cmake = cmake.replace("@SYSROOT@", &sysroot.to_string_lossy());
    files::replace(&folder.join("toolchain.cmake"), 0o666, cmake.as_bytes())?;
    if trusted { write_tools(folder) } else { Ok(()) }
}

/// A shim would replace the tool that it is meant to call. A link can be made again.
fn spare_real_tool(path: &Path) -> Result<()> {
    let is_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    ensure!(
        !is_file || files::start_of(fs::File::open(path)?).starts_with(SCRIPT_START.as_bytes()),
        "{} is no shim, and would be lost; give the shims a folder of their own",
        path.display()
    );
    Ok(())
}

fn write_tools(folder: &Path) -> Result<()> {
    for (name, tool) in binutils() {
        write(folder, &name, tool)?;
    }
    for (tool, _) in build_tools::TOOLS {
        write(folder, tool, &format!("{BUILD_TOOL} {}", quote(&folder.join(tool))?))?;
    }
    // The compilers need no flags to find MPI.
    let package =
        concat!("Name: mpi\nDescription: wasmpi\nVersion: ", env!("CARGO_PKG_VERSION"), "\n");
    fs::create_dir_all(folder.join("pkgconfig"))?;
    Ok(files::replace(&folder.join("pkgconfig/mpi.pc"), 0o666, package.as_bytes())?)
}

/// Writes the script `folder/name`, which runs this executable's `subcommand`.
pub fn write(folder: &Path, name: &str, subcommand: &str) -> Result<()> {
    let wasmpi = quote(&std::env::current_exe()?)?;
    let script = format!("{SCRIPT_START}{wasmpi} {subcommand} \"$@\"\n");
    Ok(files::replace(&folder.join(name), 0o777, script.as_bytes())?)
}

/// `path` as one word of a shell command.
pub fn quote(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
}
