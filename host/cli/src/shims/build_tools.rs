//! The user's `cmake`, `meson` and `pkg-config`, as trusted shims run them. Left alone, they would
//! pick this machine's compiler and libraries.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

/// The hidden subcommand.
pub const BUILD_TOOL: &str = "build-tool";

/// Each tool, with the variables that it gets unless the user has set them. Their values are paths
/// in the shims' folder.
pub const TOOLS: [(&str, &[(&str, &str)]); 3] = [
    ("cmake", &[("CMAKE_TOOLCHAIN_FILE", "toolchain.cmake")]),
    ("meson", &[("CC", "mpicc"), ("CXX", "mpicxx"), ("FC", "mpifort")]),
    ("pkg-config", &[("PKG_CONFIG_LIBDIR", "pkgconfig")]),
];

/// What a shell exits with.
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// The shim's path, then the tool's arguments
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn execute(Args { words }: Args) -> Result<ExitCode> {
    let shim = PathBuf::from(&words[0]);
    let tool = TOOLS.iter().find(|(name, _)| shim.ends_with(name));
    let (name, variables) = tool.with_context(|| format!("{} is no build tool", shim.display()))?;
    let Some(path) = which::which_all(name)?.find(|path| !is_shim(path)) else {
        eprintln!("wasmpi: error: {name} is not installed");
        return Ok(NOT_FOUND.into());
    };
    let mut command = Command::new(&path);
    for (variable, file) in variables.iter().filter(|(name, _)| std::env::var_os(name).is_none()) {
        let value = shim.with_file_name(file);
        // Meson splits a compiler's command as a shell does.
        match *name {
            "meson" => command.env(variable, super::quote(&value)?),
            _ => command.env(variable, value),
        };
    }
    Err(command.args(&words[1..]).exec()).with_context(|| format!("cannot run {}", path.display()))
}

/// The `PATH` may have more than one folder of shims.
fn is_shim(path: &Path) -> bool {
    let start = File::open(path).map(crate::files::start_of).unwrap_or_default();
    let start = String::from_utf8_lossy(&start);
    start.starts_with(super::SCRIPT_START) && start.contains(&format!(" {BUILD_TOOL} "))
}
