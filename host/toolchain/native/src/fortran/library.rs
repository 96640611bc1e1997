//! MPI's modules, and the archive of the bindings and the runtime. They are built from the
//! SDK's `fortran/` folder when Fortran is first compiled, so that C programs never wait for them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use wasmpi_cache::{Cache, Key};
use wasmpi_driver::{FORTRAN_LIBRARY as NAME, flags};
use wasmpi_retarget::{Libraries, MpiProcedures, Target};

use super::flang::Flang;
use super::text;
use crate::{Language, Session, Toolchain, packages};

/// The symbols that the runtime defines.
const ENTRIES: &str = "entries.txt";
/// See common/table/src/fortran/signatures.rs.
const PROCEDURES: &str = "procedures.txt";

pub struct Library {
    folder: PathBuf,
    sdk: PathBuf,
    target: Target,
}

fn build(toolchain: &Toolchain, sdk: &Path, flang: &Flang, session: &mut Session) -> Result<()> {
    let (sources, folder) = (sdk.join("fortran"), session.folder().to_owned());
    let [module, f08, bindings, extensions, runtime] =
        ["mpi.f90", "mpi_f08.f90", "bindings.c", "extensions.c", "runtime.o"]
            .map(|name| text(&sources.join(name)));
    flang.run(&["-fsyntax-only".into(), module, f08], session)?;
    if flang.target == Target::Wasm64 {
        fs::copy(sources.join("omp_lib.h"), folder.join("omp_lib.h"))?;
    }
    let own = [flang.target.flag(), "-Os", "-c", &bindings, &extensions].map(String::from);
    let command = [&flags::FOR_LIBRARIES.map(String::from)[..], &own].concat();
    toolchain.compile(Language::C, &command, session)?;
    let members = ["bindings.o", "extensions.o"];
    let command =
        ["rcs", &format!("lib{NAME}.a"), members[0], members[1], &runtime].map(String::from);
    toolchain.tool("ar", &command, session)?;
    members.iter().try_for_each(|member| fs::remove_file(folder.join(member)))?;

    let mut listing = Session::capturing(&folder);
    toolchain.tool("nm", &["-gUj".into(), runtime], &mut listing)?;
    fs::write(folder.join(ENTRIES), listing.output())?;
    Ok(fs::copy(sources.join(PROCEDURES), folder.join(PROCEDURES)).map(drop)?)
}

impl Library {
    pub fn open(toolchain: &Toolchain, flang: &Flang) -> Result<Self> {
        let sdk = toolchain.sdk_for(flang.target)?;
        let sources =
            (wasmpi_sdk::read_tree(&sdk.join("fortran"))?, fs::read(sdk.join("include/mpi.h"))?);
        let key = Key::of((packages::JSON, flags::REVISION, &flang.executable, sources));
        let folder = Cache::open()?.entry("fortran", &key, |folder: &Path| {
            let mut session = Session::capturing(folder);
            build(toolchain, &sdk, flang, &mut session).map_err(|error| {
                anyhow!("cannot build the Fortran library: {error:#}\n{}", session.output())
            })
        })?;
        Ok(Self { folder, sdk, target: flang.target })
    }

    /// Where flang finds MPI's modules, `mpif.h` and `omp_lib.h`.
    pub fn include_flags(&self) -> [String; 2] {
        [&self.folder, &self.sdk.join("include")].map(|it| format!("-I{}", it.display()))
    }

    pub fn archive(&self) -> String {
        text(&self.folder.join(format!("lib{NAME}.a")))
    }

    pub fn link_flags(&self) -> Vec<String> {
        // On wasm32 a call that disagrees with its procedure traps, and the linker would only warn.
        let strict = (self.target == Target::Wasm32).then(|| "-Wl,--fatal-warnings".into());
        let own = [format!("-L{}", self.folder.display()), format!("-l{NAME}")];
        own.into_iter().chain(strict).collect()
    }

    pub fn contents(&self) -> Result<Libraries> {
        let read = |name| fs::read_to_string(self.folder.join(name));
        Ok(Libraries {
            runtime: read(ENTRIES)?.lines().map(String::from).collect(),
            mpi: MpiProcedures::parse(&read(PROCEDURES)?).context("the SDK is damaged")?,
        })
    }
}
