//! Compiles Fortran: flang turns each source into LLVM IR, `wasmpi-retarget` rewrites that for
//! the target, and from there it is one more input for the C compiler.

mod dependencies;
mod flang;
mod library;
mod linked;
mod lowering;
mod modules;
mod options;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use wasmpi_retarget::{Target, clang_options, kinds};

use crate::{Language, Session, Toolchain};
use flang::Flang;
pub use flang::find_compiler;
use library::Library;
pub use linked::prelude_for;
use options::{Goal, Options};

/// A part of what flang says of a `.mod` file that uses another target's modules.
const OTHER_MODULE: &str = "is not the right module file for";

/// Advice for messages of flang and of the linker, by a part of their text.
const NOTES: &[(&str, &str)] = &[
    ("expected '>'\nerror: Could not parse FIR", "STRUCTURE is not supported; use a derived TYPE"),
    (
        "'INTEGER(4)' is not compatible with dummy argument type 'INTEGER(8)'",
        "MPI_ADDRESS_KIND, C_LONG and C_SIZE_T are 8, and with -m32 they are 4",
    ),
    (
        OTHER_MODULE,
        "a module may have been compiled for the other target; compile it again, or everything \
         with the same one of -m32 and -m64",
    ),
    (
        "error: function signature mismatch",
        "with -m32 a call must agree with its procedure on the result and on the number of \
         arguments, and CHARACTER may be passed only for CHARACTER. A BIND(C) function cannot \
         return COMPLEX(C_FLOAT)",
    ),
];

const MIXED_KINDS: &str = "wasmpi: warning: these kinds agree only where an address has 4 bytes, so \
                           the program is compiled with -m32. This is not portable\n";

const OLD_MODULE: &str = "wasmpi: warning: compiling with -m32, since a module that is used is from \
                          -m32 or an earlier wasmpi\n";

/// Whether `path` names a Fortran source file.
pub fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["f", "for", "ftn", "f77", "fpp", "f90", "f95", "f03", "f08", "f18"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The path of the library that Fortran's objects need, if there is a flang to build it.
pub fn library_if_available(toolchain: &Toolchain, target: Target) -> Result<Option<String>> {
    if find_compiler().is_err() {
        return Ok(None);
    }
    Ok(Some(Library::open(toolchain, &Flang::open(toolchain, target)?)?.archive()))
}

/// The sources of a command, as IR for one target.
struct Lowered {
    target: Target,
    library: Library,
    /// The arguments for the C compiler.
    args: Vec<String>,
    /// What they say of their INTEGERs' kinds.
    summaries: String,
}

/// flang with the options that find a target's MPI.
fn open(
    toolchain: &Toolchain,
    options: &Options,
    target: Target,
) -> Result<(Flang, Library, Vec<String>)> {
    ensure!(
        target == Target::Wasm64 || !options.uses_openmp() || options.sources.is_empty(),
        "Fortran's -fopenmp needs threads, which -m32 does not have; leave out one of the two"
    );
    let flang = Flang::open(toolchain, target)?;
    let library = Library::open(toolchain, &flang)?;
    let flags = [&options.flang[..], &library.include_flags()].concat();
    Ok((flang, library, flags))
}

fn lower(
    toolchain: &Toolchain,
    options: &Options,
    target: Target,
    scratch: &Path,
    session: &mut Session,
) -> Result<Lowered> {
    let (flang, library, flags) = open(toolchain, options, target)?;
    let (mut args, libraries) = (options.clang.clone(), library.contents()?);
    let mut summaries = String::new();
    for (index, arg) in args.iter_mut().enumerate().filter(|it| options.sources.contains(&it.0)) {
        // A folder for each, since two sources may have one name, which names their objects.
        let folder = scratch.join(index.to_string());
        fs::create_dir_all(&folder)?;
        let ir = folder.join(Path::new(arg).with_extension("ll").file_name().unwrap_or_default());
        summaries += &lowering::to_llvm(&flang, &libraries, arg, &flags, &ir, session)?;
        *arg = text(&ir);
    }
    Ok(Lowered { target, library, args, summaries })
}

/// Whether flang has found an INTEGER(4) and an INTEGER(8) where it wants one kind.
fn finds_mixed_kinds(messages: &str) -> bool {
    messages.lines().any(|line| line.contains("INTEGER(4)") && line.contains("INTEGER(8)"))
}

/// Falls back on wasm32 for what is right only there: a source that uses its `.mod` files, or a whole
/// program that passes default INTEGERs for the addresses of its own procedures.
fn lower_for_either(
    toolchain: &Toolchain,
    options: &Options,
    scratch: &Path,
    session: &mut Session,
) -> Result<Lowered> {
    let attempt = |target: Target| {
        let mut held = Session::capturing(session.folder());
        let lowered = lower(toolchain, options, target, &scratch.join(target.name()), &mut held);
        (lowered, held.output())
    };
    let (lowered, messages) = attempt(Target::Wasm64);
    let has_old_module = messages.contains(OTHER_MODULE);
    let summaries = lowered.as_ref().ok().filter(|_| options.goal == Goal::Program);
    let verdict = summaries.map(|it| kinds::compare(&it.summaries)).unwrap_or_default();
    let is_mixed = options.goal == Goal::Program && finds_mixed_kinds(&messages);
    if (has_old_module || is_mixed || verdict.needs_wasm32())
        && let (Ok(narrow), others) = attempt(Target::Wasm32)
        && !finds_mixed_kinds(&others)
    {
        for fault in messages.lines().filter(|line| finds_mixed_kinds(line)) {
            session.say(fault.replace("error:", "warning:").replace("because:", "warning:") + "\n");
        }
        for kinds::Mismatch { place, message, .. } in &verdict.mismatches {
            session.say(format!("{place}: warning: {message}\n"));
        }
        session.say(others + if has_old_module { OLD_MODULE } else { MIXED_KINDS });
        return Ok(narrow);
    }
    session.say(messages);
    lowered
}

/// Does what `mpifort` does with `args`.
pub fn drive(toolchain: &Toolchain, args: &[String], session: &mut Session) -> Result<()> {
    let mut options = Options::parse(args, session)?;
    let required = toolchain.required_target(args, session)?;
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    if options.goal == Goal::Program && !options.keeps_modules && !has_modules(session.folder()) {
        options.flang.push(format!("-J{}", scratch.path().display()));
    }
    options.flang.extend(session.wants_colour().then(|| "-fcolor-diagnostics".into()));
    for &source in &options.sources {
        dependencies::note(Path::new(&options.clang[source]), &options.folders, session)?;
    }
    if options.goal == Goal::FlangAlone {
        let (flang, _, flags) = open(toolchain, &options, required.unwrap_or(Target::Wasm64))?;
        return flang.run(&[flags, options.for_flang_alone()].concat(), session);
    }

    let Lowered { target, library, mut args, .. } = match required {
        None => lower_for_either(toolchain, &options, scratch.path(), session)?,
        Some(target) => lower(toolchain, &options, target, scratch.path(), session)?,
    };
    let own = [&[target.flag(), "-Wno-unused-command-line-argument"], clang_options(target)];
    args.extend(own.concat().into_iter().map(String::from));
    // With no input there is nothing to link, and the C compiler says so.
    if options.goal == Goal::Objects || options.clang.iter().all(|arg| arg.starts_with('-')) {
        return toolchain.compile(Language::C, &args, session);
    }
    args.extend(library.link_flags());
    let mut linking = Session::capturing(session.folder());
    let outcome = toolchain.compile(Language::C, &args, &mut linking);
    linking.inputs().for_each(|path| session.depend_on(path));
    say_with_notes(&linking.output(), session);
    outcome
}

/// flang looks for modules in the working directory first. Where it has none, a build in one step
/// need not leave any there; where it has some, they may be stale and must be replaced.
fn has_modules(folder: &Path) -> bool {
    let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.any(|file| file.path().extension().is_some_and(|extension| extension == "mod"))
}

fn say_with_notes(messages: &str, session: &mut Session) {
    session.say(messages);
    for (_, note) in NOTES.iter().filter(|(sign, _)| messages.contains(sign)) {
        session.say(format!("wasmpi: note: {note}\n"));
    }
}

fn text(path: &Path) -> String {
    path.display().to_string()
}
