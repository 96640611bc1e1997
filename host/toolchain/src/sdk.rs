//! The SDK: the headers and libraries that programs are built against.
//!
//! It is embedded as the `wasmpi-sdk` crate lays it out. No C compiler is at hand when wasmpi is
//! built, so its C parts are compiled on first use, and each `lib/NAME/` becomes `lib/libNAME.a`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wasmpi_cache::{Cache, Key};

use crate::flags::{self, FLAGS};
use crate::llvm::Llvm;
use crate::{Session, driver};

/// The variable that names a folder written by `wasmpi-sdk`, to use in place of the embedded one.
const FOLDER_VARIABLE: &str = "WASMPI_SDK";

const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// An SDK's files, by their paths within it.
pub struct Sdk(BTreeMap<PathBuf, Cow<'static, [u8]>>);

impl Sdk {
    pub fn select() -> Result<Self> {
        let Some(folder) = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from) else {
            return Ok(Self(
                EMBEDDED.iter().map(|&(path, data)| (path.into(), data.into())).collect(),
            ));
        };
        let files = wasmpi_sdk::read_tree(&folder)
            .with_context(|| format!("cannot read {FOLDER_VARIABLE}, {}", folder.display()))?;
        Ok(Self(files.into_iter().map(|(path, data)| (path, data.into())).collect()))
    }

    /// Stands for the SDK, the compiler and its flags.
    pub fn key(&self) -> Key {
        Key::of((flags::JSON, &self.0))
    }

    /// Returns a folder in the cache that holds the headers and the finished libraries.
    pub fn install(&self, cache: &Cache, llvm: &Llvm) -> Result<PathBuf> {
        cache.entry("sdk", &self.key(), |folder| {
            let mut session = Session::capturing(folder);
            self.build(cache, llvm, &mut session).map_err(|error| {
                anyhow::anyhow!("cannot build the MPI library: {error:#}\n{}", session.output())
            })
        })
    }

    fn build(&self, cache: &Cache, llvm: &Llvm, session: &mut Session) -> Result<()> {
        let folder = session.folder().to_owned();
        wasmpi_sdk::write_tree(&folder, &self.0)?;
        let is_header = |path: &Path| path.extension().is_some_and(|extension| extension == "h");
        let headers = Key::of(Vec::from_iter(self.0.iter().filter(|(path, _)| is_header(path))));

        let mut libraries: BTreeMap<&Path, Vec<String>> = BTreeMap::new();
        for (path, data) in self.0.iter().filter(|(path, _)| !is_header(path)) {
            let Some(library) = path.strip_prefix("lib").ok().and_then(Path::parent) else {
                continue;
            };
            let object = if path.extension().is_some_and(|extension| extension == "o") {
                path.clone()
            } else {
                let key = Key::of((flags::JSON, headers, path, data));
                compile(cache, llvm, &key, path, session)?
            };
            libraries.entry(library).or_default().push(object.display().to_string());
        }
        for (library, objects) in libraries {
            let command = ["rcs".to_owned(), format!("lib/lib{}.a", library.display())];
            llvm.run("ar", &[&command, &objects[..]].concat(), session)?;
            fs::remove_dir_all(folder.join("lib").join(library))?;
        }
        Ok(())
    }
}

/// Compiles one of the SDK's sources, unless another SDK had the same, and returns the object.
fn compile(
    cache: &Cache,
    llvm: &Llvm,
    key: &Key,
    source: &Path,
    session: &mut Session,
) -> Result<PathBuf> {
    let name = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
    let sdk = session.folder().to_owned();
    let entry = cache.entry("objects", key, |entry| {
        let (source, object) = (source.display().to_string(), entry.join(&name));
        let command = ["-c".to_owned(), source, "-o".to_owned(), object.display().to_string()];
        driver::run(llvm, &sdk, "clang", &[&FLAGS.parts[..], &command].concat(), session)
    })?;
    Ok(entry.join(name))
}
