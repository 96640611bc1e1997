//! Compiles Fortran.

use std::path::Path;

use anyhow::{Result, bail};

use crate::{Session, Toolchain};

/// Whether `path` names a Fortran source file.
pub fn is_source(_path: &Path) -> bool {
    false
}

/// Does what `mpifort` does with `args`.
pub fn drive(_toolchain: &Toolchain, _args: &[String], _session: &mut Session) -> Result<()> {
    bail!("this wasmpi cannot compile Fortran")
}
