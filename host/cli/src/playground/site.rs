//! The playground's files: the embedded page, and what is made from the toolchain when asked for.
//!
//! `examples/` holds each example compiled. `compiler/` holds clang and the SDK, gzipped, in folders
//! named after their versions, and `manifest.json`, which leads web/host/compiler to them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};
use wasmpi_cache::Key;
use wasmpi_toolchain::{ADAPTER, FLAGS_JSON, Language, Session, Toolchain, compiler_package};

static PAGE: Dir = include_dir!("$OUT_DIR/page");
static EXAMPLES: Dir = include_dir!("$OUT_DIR/examples");

/// Not `.gz`, which some servers declare as an encoding, so that the browser would inflate it too.
const GZIPPED: &str = ".gzip";

pub struct Site {
    compression: Compression,
    compiler: Mutex<Option<Arc<Compiler>>>,
}

struct Compiler {
    toolchain: Toolchain,
    /// By their paths in the site, and not yet compressed.
    files: BTreeMap<String, Contents>,
}

enum Contents {
    Bytes(Vec<u8>),
    File(std::path::PathBuf),
}

impl Site {
    pub fn new(compression: Compression) -> Result<Self> {
        ensure!(
            PAGE.contains("index.html"),
            "this wasmpi has no playground: it was built with WASMPI_SKIP_PAGE set"
        );
        Ok(Self { compression, compiler: Mutex::default() })
    }

    /// Fetches and prepares the compiler now, if the cache lacks it.
    pub fn prepare(&self) -> Result<()> {
        self.compiler().map(drop)
    }

    pub fn paths(&self) -> Result<Vec<String>> {
        let page = PAGE.files().chain(PAGE.dirs().flat_map(Dir::files));
        let examples =
            EXAMPLES.files().map(|file| format!("examples/{}.wasm", file.path().display()));
        let own = page.map(|file| file.path().display().to_string()).chain(examples);
        Ok(own.chain(self.compiler()?.files.keys().cloned()).collect())
    }

    /// The file at one of [`Site::paths`]. No other path reaches the disk.
    pub fn get(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if let Some(name) =
            path.strip_prefix("examples/").and_then(|name| name.strip_suffix(".wasm"))
        {
            return EXAMPLES
                .get_file(name)
                .map(|source| self.compiler()?.compile(source))
                .transpose();
        }
        if !path.starts_with("compiler/") {
            return Ok(PAGE.get_file(path).map(|file| file.contents().to_vec()));
        }
        let bytes = match self.compiler()?.files.get(path) {
            Some(Contents::Bytes(bytes)) => bytes.clone(),
            Some(Contents::File(file)) => fs::read(file)?,
            None => return Ok(None),
        };
        if !path.ends_with(GZIPPED) {
            return Ok(Some(bytes));
        }
        let mut encoder = GzEncoder::new(Vec::new(), self.compression);
        encoder.write_all(&bytes)?;
        Ok(Some(encoder.finish()?))
    }

    fn compiler(&self) -> Result<Arc<Compiler>> {
        let mut slot = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
        let compiler = slot.clone().map_or_else(|| Compiler::open().map(Arc::new), Ok)?;
        Ok(slot.insert(compiler).clone())
    }
}

impl Compiler {
    fn open() -> Result<Self> {
        let toolchain = Toolchain::open()?;
        let flags: Value = serde_json::from_str(FLAGS_JSON)?;
        let mut files = BTreeMap::new();

        let clang = format!("clang-{}/", flags["version"].as_str().unwrap_or_default());
        for entry in fs::read_dir(compiler_package()?.join("gen"))? {
            let entry = entry?;
            let name = entry.file_name().display().to_string();
            let suffix = if name.ends_with(".js") { "" } else { GZIPPED };
            files.insert(format!("compiler/{clang}{name}{suffix}"), Contents::File(entry.path()));
        }

        let sdk_files: BTreeMap<_, _> = (wasmpi_sdk::read_tree(toolchain.sdk())?.into_iter())
            .map(|(path, bytes)| (path.display().to_string(), bytes))
            .filter(|(path, _)| is_used_by_c(path, &flags))
            .collect();
        let sdk = format!("sdk-{:.16}/", Key::of((&sdk_files, ADAPTER)).to_string());
        let manifest = json!({ "clang": clang, "sdk": sdk, "sdkFiles": Vec::from_iter(sdk_files.keys()), "flags": flags });
        files.insert("compiler/manifest.json".into(), Contents::Bytes(manifest.to_string().into()));
        for (path, bytes) in sdk_files.into_iter().chain([("adapter.wasm".into(), ADAPTER.into())])
        {
            files.insert(format!("compiler/{sdk}{path}{GZIPPED}"), Contents::Bytes(bytes));
        }
        Ok(Self { toolchain, files })
    }

    /// Compiles an example as the page would.
    fn compile(&self, source: &include_dir::File) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let name = source.path().display().to_string();
        fs::write(folder.path().join(&name), source.contents())?;
        let language = if name.ends_with(".c") { Language::C } else { Language::Cxx };
        let args =
            ["-O2", "-fdebug-compilation-dir=/", "-o", "program.wasm", &name].map(String::from);
        let mut session = Session::capturing(folder.path());
        (self.toolchain.compile(language, &args, &mut session))
            .map_err(|error| anyhow!("cannot compile {name}: {error:#}\n{}", session.output()))?;
        Ok(fs::read(folder.path().join("program.wasm"))?)
    }
}

/// Whether a file of the SDK is a header, or a library that every program is linked with.
fn is_used_by_c(path: &str, flags: &Value) -> bool {
    let library = path.strip_prefix("lib/lib").and_then(|name| name.strip_suffix(".a"));
    let is_linked = |name| {
        flags["libraries"].as_array().is_some_and(|all| all.contains(&format!("-l{name}").into()))
    };
    path.starts_with("include/") || library.is_some_and(is_linked)
}
