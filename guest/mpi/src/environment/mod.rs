//! Environmental management (MPI 5.0, chapter 9).

mod codes;
mod descriptions;
mod handlers;
mod memory;

pub use codes::*;
pub use handlers::*;
pub use memory::*;

use crate::info::Info;
use crate::prelude::*;

pub fn get_version(version: Out<i32>, subversion: Out<i32>) -> Result {
    version.set(MPI_VERSION);
    subversion.set(MPI_SUBVERSION);
    Ok(())
}

pub fn get_library_version(version: Text, length: Out<i32>) -> Result {
    let (release, target) = (env!("CARGO_PKG_VERSION"), wasmpi_target::Target::CURRENT.name());
    let text = format!("wasmpi {release}, MPI 5.0 standard ABI, {target}");
    length.set(version.write(text.as_bytes(), MPI_MAX_LIBRARY_VERSION_STRING)?);
    Ok(())
}

/// The host's own name is not the rank's to know. Each process of a cluster counts as a machine.
pub fn get_processor_name(name: Text, length: Out<i32>) -> Result {
    let text = match host::placement().process {
        0 => "wasmpi".into(),
        process => format!("wasmpi-{process}"),
    };
    length.set(name.write(text.as_bytes(), MPI_MAX_PROCESSOR_NAME)?);
    Ok(())
}

/// A rank is bound to no hardware.
pub fn get_hw_resource_info(info: Out<InfoHandle>) -> Result {
    info.set(Info::new().publish()?);
    Ok(())
}

const NANOSECOND: f64 = 1e-9;

pub fn wtime() -> f64 {
    if progress::count_call() {
        progress::catch_up();
    }
    job::now() as f64 * NANOSECOND
}

pub fn wtick() -> f64 {
    host::clock_resolution() as f64 * NANOSECOND
}
