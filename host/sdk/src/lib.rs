//! Builds the SDK, the files that MPI programs are compiled against, from `guest/` and the table.
//!
//! `include/` holds the headers. Each `lib/NAME/` holds the members of `libNAME.a`: objects from
//! Rust, and C sources, which the toolchain compiles when it has its compiler.

mod guest;
mod tree;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use guest::{Guest, require_target};
pub use tree::{Tree, read_tree, write_tree};

/// The guest packages that become objects, and where each goes in the SDK.
const OBJECTS: &[(&str, &str)] =
    &[("wasmpi-abi", "lib/mpi/mpi.o"), ("wasmpi-fortran-runtime", "fortran/runtime.o")];

/// Hand-written folders, and where each goes in the SDK.
const COPIED: &[(&str, &str)] =
    &[("posix/include", "include"), ("posix/src", "lib/posix"), ("fortran-runtime/c", "fortran")];

/// Returns the SDK's files.
pub fn build(guest: &Guest) -> Result<Tree> {
    let mut sdk: Tree = (wasmpi_table::generated_files().into_iter())
        .map(|(path, text)| (PathBuf::from(path), text.into_bytes()))
        .collect();
    for &(source, place) in COPIED {
        let files = read_tree(&guest.folder().join(source)).context(source)?;
        sdk.extend(files.into_iter().map(|(path, data)| (Path::new(place).join(path), data)));
    }
    for &(package, place) in OBJECTS {
        sdk.insert(place.into(), guest.object(package)?);
    }
    sdk.insert("standalone.o".into(), beside_libmpi(guest.object("wasmpi-standalone")?));
    Ok(sdk)
}

/// Renames the one symbol that wit-bindgen defines in every object, and that none of them uses.
fn beside_libmpi(mut object: Vec<u8>) -> Vec<u8> {
    const SHARED: &[u8] = b"cabi_realloc_wit_bindgen";
    if let Some(start) = object.windows(SHARED.len()).position(|bytes| bytes == SHARED) {
        object[start] = b'_';
    }
    object
}
