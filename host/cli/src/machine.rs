//! `--machine`, and `wasmpi calibrate`.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use wasmpi_scaling::{CALIBRATION, Machine, machines};

/// A built-in machine, or else the one in the file with this path.
pub fn load(name: &str) -> Result<Machine> {
    if let Some(machine) = machines::built_in(name) {
        return Ok(machine);
    }
    let mut bytes = Vec::new();
    let most = machines::LONGEST as u64 + 1;
    File::open(name).and_then(|file| file.take(most).read_to_end(&mut bytes)).with_context(
        || {
            let names = machines::BUILT_IN.map(|machine| machine.0).join(", ");
            format!("{name} is not a built-in machine ({names}), and cannot be read as a file")
        },
    )?;
    machines::parse(name, &String::from_utf8_lossy(&bytes))
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CalibrateArgs {
    /// Where the C source goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  wasmpi calibrate -o calibrate.c
  mpicc -O2 calibrate.c -o calibrate         on the cluster, with its own MPI
  mpiexec ./calibrate > cluster.toml         on every core of two nodes
  wasmpi scale --machine cluster.toml heat.c";

pub fn calibrate(args: CalibrateArgs) -> Result<ExitCode> {
    match args.output {
        Some(path) => {
            wasmpi_toolchain::remove_old_output(&path);
            let written = std::fs::write(&path, CALIBRATION);
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        None => crate::print(CALIBRATION)?,
    }
    Ok(ExitCode::SUCCESS)
}
