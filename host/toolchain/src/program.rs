//! Source files to a component in one step, cached: what `wasmpi run program.c` does first.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wasmpi_cache::{Cache, Key};

use crate::sdk::Sdk;
use crate::{Language, Session, ToolFailed, Toolchain, fortran};

const COMPONENT: &str = "program.wasm";
/// Every path that the compiler read or looked for, with a fingerprint of what was there.
const INPUTS: &str = "inputs.json";

/// Whether `path` is named as a C, C++ or Fortran source file.
pub fn is_source(path: &Path) -> bool {
    language_of(path).is_some()
}

/// Compiles and links `sources` at `-O2`, with `flags` after them, and returns the component.
/// The compiler's messages go to standard error. The result is kept until a source, a header or a
/// library changes.
pub fn build_program(sources: &[PathBuf], flags: &[String]) -> Result<Vec<u8>> {
    let read =
        |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let texts = sources.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut session = Session::inheriting()?;
    let recipe = (env!("CARGO_PKG_VERSION"), Sdk::select()?.key());
    let key = Key::of((recipe, session.folder(), sources, texts, flags));

    let cache = Cache::open()?;
    let folder = cache.current_entry("programs", &key, inputs_are_unchanged, |folder| {
        compile(sources, flags, &folder.join(COMPONENT), &mut session)?;
        let inputs: BTreeMap<_, _> = (session.inputs())
            .filter(|path| !path.starts_with(cache.root()))
            .map(|path| (path, fingerprint(path)))
            .collect();
        Ok(fs::write(folder.join(INPUTS), serde_json::to_vec(&inputs)?)?)
    })?;
    Ok(fs::read(folder.join(COMPONENT))?)
}

fn compile(
    sources: &[PathBuf],
    flags: &[String],
    output: &Path,
    session: &mut Session,
) -> Result<()> {
    let uses = |language| sources.iter().any(|path| language_of(path) == Some(language));
    let mut args = vec!["-O2".to_owned(), "-o".to_owned(), output.display().to_string()];
    args.extend(sources.iter().map(|path| path.display().to_string()));
    args.extend_from_slice(flags);
    // The C driver compiles each file in its own language, where `clang++` would take C for C++.
    args.extend(uses(Language::Cxx).then(|| "-lstdc++".to_owned()));
    let language = if uses(Language::Fortran) { Language::Fortran } else { Language::C };
    Toolchain::open()?.compile(language, &args, session).map_err(|error| {
        if error.is::<ToolFailed>() {
            anyhow::anyhow!("the program did not compile")
        } else {
            error
        }
    })
}

fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "c" => Some(Language::C),
        "C" | "cc" | "cpp" | "cxx" | "c++" => Some(Language::Cxx),
        _ => fortran::is_source(path).then_some(Language::Fortran),
    }
}

fn inputs_are_unchanged(folder: &Path) -> bool {
    let inputs = fs::read(folder.join(INPUTS)).unwrap_or_default();
    serde_json::from_slice::<BTreeMap<PathBuf, Option<String>>>(&inputs)
        .is_ok_and(|inputs| inputs.iter().all(|(path, before)| fingerprint(path) == *before))
}

/// The hash of the file at `path`, or nothing if no regular file is there.
fn fingerprint(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read(path).ok()).flatten().map(|bytes| Key::of(bytes).to_string())
}
