//! Links a program with wasmpi's libraries, runs the passes over it, and has it made a component.

use anyhow::{Context, Result};
use wasmpi_passes::{HEAP_BASE, Module, mismatched_symbols};
use wasmpi_target::Target;

use crate::archive::file_name;
use crate::ld::{Argument, Command};
use crate::plan::Step;
use crate::shared::{self, Libraries, Runtimes};
use crate::{Adapter, Folder, Tools, flags, strings, threads};

const STACK_BYTES: u64 = 8 << 20;
const STACK_OPTION: &str = "stack-size=";

const COMMON: &[&str] = &[
    // The standard ABI gives predefined callbacks small values, such as 1 for `MPI_COMM_DUP_FN`,
    // which would otherwise also be pointers to the program's functions.
    "--table-base=16",
    // The stack then overflows out of memory, and traps, not into static data.
    "--stack-first",
];

const WASM64: &[&str] = &[
    // `libmpi.a` describes the component, so every program needs it.
    "--undefined=wasmpi_rank",
    // See exceptions.cpp and stdio.c in guest/linux/src.
    "--wrap=_Unwind_RaiseException",
    "--wrap=vfprintf",
    "--wrap=fflush",
];

/// See guest/linux/src/conversions.c.
const CONVERSIONS: &[&str] =
    &["strtol", "strtoul", "strtoll", "strtoull", "strtof", "strtod", "strtold", "strftime"];

/// See guest/posix/src/start.c.
const WASM32: &[&str] = &["--wrap=__wasi_proc_exit", "--wrap=__stdio_read", "--wrap=sbrk"];
const WASM32_LIBRARIES: &[&[&str]] = &[
    &["-lposix", "-ldl", "-lsetjmp", "-lwasi-emulated-mman", "-lwasi-emulated-process-clocks"],
    &["-lwasi-emulated-signal", "-lc-printscan-long-double"],
];

#[derive(Clone, Copy)]
pub struct Options {
    pub target: Target,
    pub runtimes: Runtimes,
    pub is_standalone: bool,
}

pub struct Link {
    target: Target,
    /// Where the linker writes its core module.
    module: String,
    /// Where the component goes.
    output: String,
}

/// The folders of the libraries that every program gets.
pub fn own_folders(tools: &mut dyn Tools, target: Target) -> Result<Vec<String>> {
    let sysroot = (target == Target::Wasm64).then_some(Folder::Sysroot);
    let folders = [Folder::Compiler, Folder::Sdk(target)].into_iter().chain(sysroot);
    folders.map(|folder| tools.folder(folder)).collect()
}

/// Returns wasm-ld's arguments for `command`, with paths for its libraries and archives for the
/// shared ones. The run-time libraries that those need are added to `options`.
pub fn find_libraries(
    tools: &mut dyn Tools,
    command: &Command,
    options: &mut Options,
) -> Result<Vec<String>> {
    let whole = |path: &str| strings(&["--whole-archive", path, "--no-whole-archive"]);
    let (mut args, mut others) = (Vec::new(), Vec::new());
    // Where each shared library stands among `args`.
    let (mut libraries, mut positions) = (Libraries::default(), Vec::new());
    for argument in &command.arguments {
        match argument {
            Argument::Word(word) => args.push(word.clone()),
            Argument::Input(input) => match command.find(tools, input)? {
                // It may be one of wasmpi's, whose folders come later. If not, the linker says so.
                None => args.push(input.name.clone()),
                Some(file) => match libraries.take(tools, file)? {
                    None => positions.resize(libraries.count(), args.len()),
                    Some(file) => {
                        let path = &others.push_mut(file).path;
                        args.extend(if input.mode.is_whole {
                            whole(path)
                        } else {
                            vec![path.clone()]
                        });
                    }
                },
            },
        }
    }
    let mut needed = libraries.complete(tools, command)?;
    needed.cxx |= !options.runtimes.cxx && shared::any_wants_cxx(tools, &others)?;
    positions.resize(libraries.count(), args.len());
    for (path, position) in libraries.write(tools, &others)?.iter().zip(positions).rev() {
        args.splice(position..position, whole(path));
    }
    if needed.fortran || options.runtimes.fortran {
        args.extend(tools.fortran_library(options.target)?);
    }
    if needed.cxx && options.target == Target::Wasm32 {
        args.extend(strings(&["-lc++", "-lc++abi"]));
    }
    options.runtimes.cxx |= needed.cxx;
    Ok(args)
}

/// If `step` links a program, adds wasmpi's options and libraries to it.
pub fn prepare(tools: &mut dyn Tools, step: &mut Step, options: Options) -> Result<Option<Link>> {
    let Options { target, runtimes, is_standalone } = options;
    let option = step.args.iter().rposition(|arg| arg == "-o").filter(|_| step.links_program());
    let Some(option) = option else { return Ok(None) };
    let (args, module) = (&mut step.args, tools.temporary("linked.wasm"));
    let output = std::mem::replace(args.get_mut(option + 1).context("-o")?, module.clone());

    // The first archive to define a symbol wins: the user's, then wasmpi's, then the system's.
    let sdk = tools.folder(Folder::Sdk(target))?;
    let mut libraries = vec![format!("-L{sdk}/lib"), format!("{sdk}/lib/libmpi.a")];
    let mut own = strings(COMMON);
    own.extend(strings(&["-z", &format!("{STACK_OPTION}{STACK_BYTES}")]));
    own.extend(is_standalone.then(|| format!("{sdk}/standalone.o")));
    match target {
        Target::Wasm64 => {
            own.extend(strings(WASM64).into_iter().chain([format!("--export={HEAP_BASE}")]));
            // clang has none for this target, and `liblinux.a` serves `--coverage`.
            args.retain(|arg| !arg.ends_with("/libclang_rt.profile.a"));
            own.extend(CONVERSIONS.iter().map(|name| format!("--wrap={name}")));
            libraries.push(format!("{sdk}/lib/liblinux.a"));
            if runtimes.cxx {
                let folder = tools.folder(Folder::CxxLibrary)?;
                own.push(format!("-L{folder}/lib"));
                libraries.push("-lc++".to_owned());
            }
            libraries.push(format!("{}/lib/libc.a", tools.folder(Folder::Sysroot)?));
            libraries.push(format!("{sdk}/builtins.a"));
            args.extend(libraries);
        }
        Target::Wasm32 => {
            own.extend(strings(WASM32));
            own.extend(is_standalone.then(|| "--wrap=__main_void".to_owned()));
            libraries.extend(strings(&WASM32_LIBRARIES.concat()));
            let mut system =
                args.iter().rposition(|arg| file_name(arg) == "libc.a").unwrap_or(option);
            while system > 0 && file_name(&args[system - 1]).starts_with("libc++") {
                system -= 1;
            }
            args.splice(system..system, libraries);
        }
    }
    args.splice(..0, own);
    // The part of the stack that lies below the bias is not there.
    for arg in args {
        if let Some(Ok(bytes)) = arg.strip_prefix(STACK_OPTION).map(parse_size) {
            *arg = format!("{STACK_OPTION}{}", bytes.saturating_add(target.bias().into()));
        }
    }
    Ok(Some(Link { target, module, output }))
}

fn parse_size(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}

/// The linker warns of each call of a Fortran procedure that leaves out the lengths of strings, has
/// some too many or of another width, or ignores a result. That is everyday Fortran, and gets an adapter.
fn without_fortran_mismatch(paragraph: &str) -> &str {
    fn result(line: &str) -> Option<&str> {
        let (parameters, rest) = line.strip_prefix(">>> defined as (")?.split_once(") -> ")?;
        rest.split(' ').next().filter(|_| !parameters.contains('f'))
    }
    let [.., title, first, second] = Vec::from_iter(paragraph.trim_end().lines())[..] else {
        return paragraph;
    };
    let is_fortran = title.contains("warning: ") && title.ends_with('_');
    match (result(first), result(second)) {
        (Some(one), Some(other))
            if is_fortran && (one == other || [one, other].contains(&"void")) =>
        {
            &paragraph[..paragraph.rfind(title).unwrap_or_default()]
        }
        _ => paragraph,
    }
}

impl Link {
    pub fn run(self, tools: &mut dyn Tools, mut step: Step) -> Result<()> {
        // Adapters and COMMON blocks go by what stripping would take away.
        let is_stripping = |arg: &mut String| ["-s", "--strip-all"].contains(&arg.as_str());
        if step.args.extract_if(.., is_stripping).count() > 0 {
            step.args.push("--strip-debug".to_owned());
        }
        let (messages, outcome) = tools.capture(&step.tool, &step.args);
        tools.say(&String::from_iter(
            messages.split_inclusive("\n\n").map(without_fortran_mismatch),
        ));
        outcome?;
        let mut linked = tools.read(&self.module)?;
        if let Some(prelude) = tools.prelude_for(&Module::read(&linked)?, self.target)? {
            let [source, object] = ["prelude.ll", "prelude.o"].map(|name| tools.temporary(name));
            tools.write(&source, prelude.as_bytes())?;
            let triple = flags::triple(self.target);
            let compile = ["-cc1", "-triple", triple, "-emit-obj", &source, "-o", &object];
            tools.run("clang", &strings(&compile))?;
            step.args.insert(0, object);
            linked = self.link_again(tools, &step, &[])?;
        }
        if self.target == Target::Wasm64 && threads::are_created_by(&Module::read(&linked)?) {
            step.args.extend(threads::arguments(&tools.folder(Folder::Sdk(self.target))?));
            linked = self.link_again(tools, &step, &[])?;
        }
        // Each function that is kept may bring in more mismatched calls.
        let mut kept = Vec::new();
        while let wanted = mismatched_symbols(&Module::read(&linked)?)
            && wanted.len() > kept.len()
        {
            kept = wanted;
            linked = self.link_again(tools, &step, &kept)?;
        }

        let module = Module::read(&linked)?;
        let finished = wasmpi_passes::finish(&module, self.target)
            .with_context(|| format!("cannot link {}", self.output))?;
        let adapter = match self.target {
            Target::Wasm64 => {
                module.imports_from("wasi_snapshot_preview1").then_some(Adapter::Reactor)
            }
            Target::Wasm32 => Some(Adapter::Command),
        };
        tools.write_component(&self.output, &finished, adapter)
    }

    /// Quietly: the first link has given its warnings.
    fn link_again(
        &self,
        tools: &mut dyn Tools,
        step: &Step,
        exports: &[String],
    ) -> Result<Vec<u8>> {
        let exports = exports.iter().map(|symbol| format!("--export-if-defined={symbol}"));
        let (messages, outcome) =
            tools.capture(&step.tool, &Vec::from_iter(step.args.iter().cloned().chain(exports)));
        outcome.inspect_err(|_| tools.say(&messages))?;
        tools.read(&self.module)
    }
}
