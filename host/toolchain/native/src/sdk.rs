//! The SDKs: for each target, wasmpi's own headers and libraries.
//!
//! They are embedded as the `wasmpi-sdk` crate lays them out. No C compiler is at hand when wasmpi is
//! built, so their C parts are compiled on first use, and each `lib/NAME/` becomes `lib/libNAME.a`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wasmpi_cache::Key;
use wasmpi_driver::{Folder, Target, flags};
use wasmpi_sdk::{FOLDER_VARIABLE, Tree};

use crate::library::Builder;
use crate::{Toolchain, packages};

const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
/// Taken when wasmpi was built, since every start from a source asks for it.
const EMBEDDED_FINGERPRINT: u64 = include!(concat!(env!("OUT_DIR"), "/fingerprint.rs"));

/// Stands for both SDKs, the compiler and its flags.
pub fn key() -> Result<Key> {
    let fingerprint = match std::env::var_os(FOLDER_VARIABLE) {
        Some(folder) => wasmpi_sdk::fingerprint(&read(folder.as_ref())?),
        None => EMBEDDED_FINGERPRINT,
    };
    Ok(Key::of((packages::JSON, flags::REVISION, fingerprint)))
}

fn read(folder: &Path) -> Result<Tree> {
    wasmpi_sdk::read_tree(folder)
        .with_context(|| format!("cannot read {FOLDER_VARIABLE}, {}", folder.display()))
}

/// One target's SDK.
pub struct Sdk {
    target: Target,
    /// By their paths within it.
    pub files: Tree<Cow<'static, [u8]>>,
}

impl Sdk {
    pub fn select(target: Target) -> Result<Self> {
        let Some(folder) = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from) else {
            let own = |&(path, data): &(&str, &'static [u8])| {
                Some((Path::new(path).strip_prefix(target.name()).ok()?.into(), data.into()))
            };
            return Ok(Self { target, files: EMBEDDED.iter().filter_map(own).collect() });
        };
        let files = read(&folder.join(target.name()))?;
        Ok(Self {
            target,
            files: files.into_iter().map(|(path, data)| (path, data.into())).collect(),
        })
    }

    /// Returns a folder in the cache that holds the headers and the finished libraries.
    pub fn install(&self, toolchain: &Toolchain) -> Result<PathBuf> {
        let build = |folder: &Path| self.build(toolchain, folder);
        let key = Key::of((key()?, self.target));
        toolchain.cache.entry("sdk", &key, build).context("cannot build the MPI library")
    }

    fn build(&self, toolchain: &Toolchain, folder: &Path) -> Result<()> {
        wasmpi_sdk::write_tree(folder, &self.files)?;
        let mut libraries: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
        for path in self.files.keys().filter(|path| path.extension().is_some_and(|it| it != "h")) {
            if let Some(library) = path.strip_prefix("lib").ok().and_then(Path::parent) {
                libraries.entry(library).or_default().push(folder.join(path));
            }
        }
        let drafts = &[(Folder::Sdk(self.target), folder)];
        let builder = Builder { toolchain, target: self.target, drafts, flags: Vec::new() };
        for (library, members) in &libraries {
            builder.archive(members, &folder.join(format!("lib/lib{}.a", library.display())))?;
        }
        // Only now: one library may include a header of another.
        for library in libraries.keys() {
            fs::remove_dir_all(folder.join("lib").join(library))?;
        }
        Ok(())
    }
}
