//! The `mpi` module, and the archive of the bindings and the runtime. They are built from the
//! SDK's `fortran/` folder when Fortran is first compiled, so that C programs never wait for them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use wasmpi_cache::{Cache, Key};
use wasmpi_retarget::{Libraries, MpiProcedure};

use super::flang::Flang;
use super::text;
use crate::flags::{self, FLAGS};
use crate::{Language, Session, Toolchain};

const NAME: &str = "wasmpi-fortran";
/// The symbols that the runtime defines.
const ENTRIES: &str = "entries.txt";
/// See `signature` in common/table/src/fortran/mod.rs.
const PROCEDURES: &str = "procedures.txt";

pub struct Library {
    folder: PathBuf,
}

fn build(toolchain: &Toolchain, flang: &Flang, session: &mut Session) -> Result<()> {
    let (sources, folder) = (toolchain.sdk().join("fortran"), session.folder().to_owned());
    let [module, bindings, extensions, runtime] =
        ["mpi.f90", "bindings.c", "extensions.c", "runtime.o"]
            .map(|name| text(&sources.join(name)));
    flang.run(&["-fsyntax-only".into(), module], session)?;
    let command = [&FLAGS.parts[..], &["-Os".into(), "-c".into(), bindings, extensions]].concat();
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
        let sdk = toolchain.sdk();
        let sources =
            (wasmpi_sdk::read_tree(&sdk.join("fortran"))?, fs::read(sdk.join("include/mpi.h"))?);
        let key = Key::of((flags::JSON, &flang.executable, sources));
        let folder = Cache::open()?.entry("fortran", &key, |folder: &Path| {
            let mut session = Session::capturing(folder);
            build(toolchain, flang, &mut session).map_err(|error| {
                anyhow!("cannot build the Fortran library: {error:#}\n{}", session.output())
            })
        })?;
        Ok(Self { folder })
    }

    /// Where flang finds `mpi.mod` and `mpif.h`.
    pub fn include_flags(&self, toolchain: &Toolchain) -> [String; 2] {
        [&self.folder, &toolchain.sdk().join("include")].map(|it| format!("-I{}", it.display()))
    }

    /// The linker would only warn of a call that disagrees with its procedure, which then traps.
    pub fn link_flags(&self) -> [String; 3] {
        [format!("-L{}", self.folder.display()), format!("-l{NAME}"), "-Wl,--fatal-warnings".into()]
    }

    pub fn contents(&self) -> Result<Libraries> {
        let procedure = |line: &str| {
            let mut words = line.split_whitespace().map(String::from);
            let (name, strings) = (words.next()?, words.next()?.parse().ok()?);
            Some((name, MpiProcedure { strings, arguments: words.collect() }))
        };
        Ok(Libraries {
            runtime: fs::read_to_string(self.folder.join(ENTRIES))?
                .lines()
                .map(String::from)
                .collect(),
            mpi: fs::read_to_string(self.folder.join(PROCEDURES))?
                .lines()
                .filter_map(procedure)
                .collect(),
        })
    }
}
