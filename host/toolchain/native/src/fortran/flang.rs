//! Finds the user's flang, and runs it.
//!
//! flang reads its intrinsic modules only from beside its own executable, and each target needs
//! them changed. So what runs is a copy in the cache, with the changed modules and our
//! `omp_lib` beside it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wasmpi_cache::{Cache, Key};
use wasmpi_retarget::Target;

use super::{modules, say_with_notes, text};
use crate::{Session, ToolFailed, Toolchain};

/// The runtime interface changes from one version to the next, so only this one will do.
const VERSION: &str = "22";
/// The variable that names the executable.
const VARIABLE: &str = "WASMPI_FLANG";
const ADVICE: &str = "Install it with `apt install flang-22` or `conda install -c conda-forge \
                      flang=22`, or set WASMPI_FLANG to its path";
/// It is about a flag of ours, which the user cannot change, and no flag turns it off.
const OPENMP_WARNING: &str =
    "warning: OpenMP support for version 51 in flang is still incomplete\n";

fn locate() -> Result<PathBuf> {
    let found = match env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        Some(path) => which::which(path).ok(),
        None => ["flang-22", "flang"].iter().find_map(|name| which::which(name).ok()),
    };
    let found = found
        .with_context(|| format!("Fortran needs flang {VERSION}, which was not found. {ADVICE}"))?;
    Ok(found.canonicalize()?)
}

fn check_version(path: &Path) -> Result<()> {
    let output = Command::new(path).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", path.display()))?.stdout;
    let banner = String::from_utf8_lossy(&output);
    ensure!(
        banner.contains(&format!("flang version {VERSION}.")),
        "Fortran needs flang {VERSION}, but {} is \"{}\". {ADVICE}",
        path.display(),
        banner.lines().next().unwrap_or_default()
    );
    Ok(())
}

/// The path of the flang that compiles Fortran. The error says how to get one.
pub fn find_compiler() -> Result<PathBuf> {
    let path = locate()?;
    check_version(&path).map(|()| path)
}

pub struct Flang {
    /// The copy in the cache.
    pub executable: PathBuf,
    /// The folder of the original's shared libraries.
    libraries: PathBuf,
    pub target: Target,
}

impl Flang {
    pub fn open(toolchain: &Toolchain, target: Target) -> Result<Self> {
        let openmp = toolchain.sdk_for(target)?.join("fortran/omp_lib.f90");
        let openmp_text = (target == Target::Wasm64).then(|| fs::read(&openmp)).transpose()?;
        let original = locate()?;
        let prefix = original.ancestors().nth(2).unwrap_or(Path::new("/"));
        let metadata = fs::metadata(&original)?;
        let version = (&original, metadata.len(), metadata.modified()?);
        let key = Key::of((modules::REVISION, target, version, &openmp_text));
        let libraries = prefix.join("lib");
        let at = |home: &Path| Self {
            executable: home.join("bin/flang"),
            libraries: libraries.clone(),
            target,
        };
        let home = Cache::open()?.entry("flang", &key, |home| {
            check_version(&original)?;
            fs::create_dir(home.join("bin"))?;
            fs::copy(&original, home.join("bin/flang"))?;
            let intrinsic = home.join("include/flang");
            modules::adapt(&prefix.join("include/flang"), &intrinsic, target)?;
            if openmp_text.is_some() {
                at(home).run(
                    &["-fsyntax-only".into(), text(&openmp)],
                    &mut Session::capturing(&intrinsic),
                )?;
            }
            Ok(())
        })?;
        Ok(at(&home))
    }

    /// Runs flang's front end. Its driver cannot stop at flang's own IR.
    pub fn run(&self, args: &[String], session: &mut Session) -> Result<()> {
        const SEARCH_PATH: &str = if cfg!(target_os = "macos") {
            "DYLD_FALLBACK_LIBRARY_PATH"
        } else {
            "LD_LIBRARY_PATH"
        };
        let front_end = [&["-fc1"], wasmpi_retarget::flang_options(self.target)].concat();
        let inherited = env::var_os(SEARCH_PATH);
        let folders =
            [self.libraries.clone()].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        let output = Command::new(&self.executable)
            .env(SEARCH_PATH, env::join_paths(folders)?)
            .current_dir(session.folder())
            .args(if args.iter().any(|arg| arg == "--version") { &[][..] } else { &front_end })
            .args(args)
            .stdout(if session.is_capturing() { Stdio::piped() } else { Stdio::inherit() })
            .output()
            .context("cannot run flang")?;
        session.say(output.stdout);
        say_with_notes(
            &String::from_utf8_lossy(&output.stderr).replace(OPENMP_WARNING, ""),
            session,
        );
        ensure!(output.status.success(), ToolFailed { tool: "flang".into() });
        Ok(())
    }
}
