//! The playground's files: the embedded page, and what is made from the toolchain when asked for.
//!
//! `examples/` holds each example compiled, in each of [`EXAMPLE_BUILDS`]. `compiler/` holds clang
//! and the libraries, gzipped and named after their versions, and `manifest.json`, which leads
//! web/host/compiler to them and gives their hashes.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use include_dir::{Dir, include_dir};
use serde_json::json;
use sha2::{Digest, Sha256};
use wasmpi_cache::Key;
use wasmpi_toolchain::{
    Folder, Language, Session, Target, Toolchain, compiler_package, compiler_version, sanitize,
};

static PAGE: Dir = include_dir!("$OUT_DIR/page");
static EXAMPLES: Dir = include_dir!("$OUT_DIR/examples");

/// What follows an example's name, and the flags with which that file is compiled.
const EXAMPLE_BUILDS: [(&str, &[&str]); 2] =
    [(".wasm", &[]), (".checked.wasm", &[sanitize::ADDRESS])];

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
    File(PathBuf),
}

impl Contents {
    fn read(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Bytes(bytes) => bytes.clone(),
            Self::File(file) => fs::read(file)?,
        })
    }
}

/// Each compiled example's path in the site, its source and its flags.
fn examples()
-> impl Iterator<Item = (String, &'static include_dir::File<'static>, &'static [&'static str])> {
    EXAMPLES.files().flat_map(|file| {
        let name = file.path().display();
        EXAMPLE_BUILDS.map(|(ending, flags)| (format!("examples/{name}{ending}"), file, flags))
    })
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
        let examples = examples().map(|(path, ..)| path);
        let own = page.map(|file| file.path().display().to_string()).chain(examples);
        Ok(own.chain(self.compiler()?.files.keys().cloned()).collect())
    }

    /// The file at one of [`Site::paths`]. No other path reaches the disk.
    pub fn get(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if let Some((_, source, flags)) = examples().find(|example| example.0 == path) {
            return self.compiler()?.compile(source, flags).map(Some);
        }
        if !path.starts_with("compiler/") {
            return Ok(PAGE.get_file(path).map(|file| file.contents().to_vec()));
        }
        let Some(bytes) = self.compiler()?.files.get(path).map(Contents::read).transpose()? else {
            return Ok(None);
        };
        if !path.ends_with(GZIPPED) {
            return Ok(Some(bytes));
        }
        let mut encoder = GzEncoder::new(Vec::new(), self.compression);
        encoder.write_all(&bytes)?;
        Ok(Some(encoder.finish()?))
    }

    fn compiler(&self) -> Result<Arc<Compiler>> {
        let mut slot = wasmpi_engine::lock(&self.compiler);
        let compiler = slot.clone().map_or_else(|| Compiler::open().map(Arc::new), Ok)?;
        Ok(slot.insert(compiler).clone())
    }
}

impl Compiler {
    fn open() -> Result<Self> {
        let toolchain = Toolchain::open()?;
        let mut files = BTreeMap::new();

        let clang = format!("clang-{}/", compiler_version().rsplit('@').next().unwrap_or_default());
        for entry in fs::read_dir(compiler_package()?.join("gen"))? {
            let entry = entry?;
            let name = entry.file_name().display().to_string();
            let suffix = if name.ends_with(".js") { "" } else { GZIPPED };
            files.insert(format!("compiler/{clang}{name}{suffix}"), Contents::File(entry.path()));
        }

        let (mut packed, mut lengths) = (Vec::new(), Vec::new());
        for folder in [Folder::Sdk(Target::Wasm64), Folder::Sysroot, Folder::CxxLibrary] {
            let tree = wasmpi_sdk::read_tree(&toolchain.folder(folder)?)?;
            for (path, bytes) in tree.into_iter().filter(|(path, _)| is_used_by_c(path)) {
                lengths
                    .push((format!("{}/{}", folder.place_in_page(), path.display()), bytes.len()));
                packed.extend(bytes);
            }
        }
        let libraries = format!("libraries-{:.16}", Key::of(&packed).to_string());
        files.insert(format!("compiler/{libraries}{GZIPPED}"), Contents::Bytes(packed));
        let mut hashes = BTreeMap::new();
        for (path, contents) in files.iter().filter(|(path, _)| path.ends_with(GZIPPED)) {
            let hash = format!("{:x}", Sha256::digest(contents.read()?));
            hashes.insert(path.trim_start_matches("compiler/"), hash);
        }
        let manifest =
            json!({ "clang": clang, "libraries": libraries, "files": lengths, "hashes": hashes });
        files.insert("compiler/manifest.json".into(), Contents::Bytes(manifest.to_string().into()));
        Ok(Self { toolchain, files })
    }

    /// Compiles an example as the page would.
    fn compile(&self, source: &include_dir::File, flags: &[&str]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let name = source.path().display().to_string();
        fs::write(folder.path().join(&name), source.contents())?;
        let language = if name.ends_with(".c") { Language::C } else { Language::Cxx };
        let args = ["-O2", "-fdebug-compilation-dir=/", "-o", "program.wasm", &name];
        let args = Vec::from_iter(args.iter().chain(flags).map(|&arg| arg.to_owned()));
        let mut session = Session::capturing(folder.path());
        (self.toolchain.compile(language, &args, &mut session))
            .map_err(|error| anyhow!("cannot compile {name}: {error:#}\n{}", session.output()))?;
        Ok(fs::read(folder.path().join("program.wasm"))?)
    }
}

/// Whether a file is a header or a library, and not for Fortran or for standalone programs.
fn is_used_by_c(path: &Path) -> bool {
    ["include", "lib", "builtins.a"].iter().any(|start| path.starts_with(start))
}
