//! Builds the SDKs, the files that MPI programs are compiled against, from `guest/` and the table.
//!
//! Each target has a folder. In it, `include/` holds the headers, and each `lib/NAME/` the members of
//! `libNAME.a`: objects from Rust, and C sources, which the toolchain compiles when it has its
//! compiler.

mod guest;
mod imports;
mod tree;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use wasmpi_target::Target;

pub use guest::{Guest, require_target};
pub use tree::{Tree, fingerprint, read_tree, write_tree};

/// The variable that names a folder written by `wasmpi-sdk`, to use in place of what [`build`] gives.
pub const FOLDER_VARIABLE: &str = "WASMPI_SDK";

/// The guest packages that become objects, and where each goes.
const OBJECTS: &[(&str, &str)] = &[
    ("wasmpi-abi", "lib/mpi/mpi.o"),
    ("wasmpi-fortran-runtime", "fortran/runtime.o"),
    ("wasmpi-standalone", "standalone.o"),
];

/// Hand-written folders, and where each goes.
fn copied(target: Target) -> Vec<(&'static str, &'static str)> {
    let mut folders = vec![("openmp/include", "include"), ("fortran-runtime/c", "fortran")];
    folders.extend_from_slice(match target {
        Target::Wasm64 => &[
            ("linux/include", "include"),
            ("linux/musl", "musl"),
            ("linux/src", "lib/linux"),
            ("openmp/src", "lib/linux"),
            ("openmp/fortran", "fortran"),
            ("threads/c", "lib/threads"),
        ],
        Target::Wasm32 => &[("posix/include", "include"), ("posix/src", "lib/posix")],
    });
    folders
}

/// Returns the files of both SDKs.
pub fn build(guest: &Guest) -> Result<Tree> {
    let mut both = Tree::new();
    for target in Target::ALL {
        let files = build_for(guest, target)?.into_iter();
        both.extend(files.map(|(path, data)| (Path::new(target.name()).join(path), data)));
    }
    Ok(both)
}

fn build_for(guest: &Guest, target: Target) -> Result<Tree> {
    let mut sdk: Tree = (wasmpi_table::generated_files(target).into_iter())
        .map(|(path, text)| (PathBuf::from(path), text.into_bytes()))
        .collect();
    for (source, place) in copied(target) {
        let files = read_tree(&guest.folder().join(source)).context(source)?;
        sdk.extend(files.into_iter().map(|(path, data)| (Path::new(place).join(path), data)));
    }
    for &(package, place) in OBJECTS {
        sdk.insert(place.into(), imports::name_imports(&guest.object(package, target)?)?);
    }
    if target == Target::Wasm64 {
        sdk.insert("builtins.a".into(), guest.archive("wasmpi-heap", target)?);
    }
    Ok(sdk)
}
