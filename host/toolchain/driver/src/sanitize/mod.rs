//! `-fsanitize=address` and `-fsanitize=undefined`, whose run-time library is guest/sanitizer.
//!
//! LLVM's own AddressSanitizer is not used. Its shadow needs an eighth of the address space from the
//! start, and can neither mark single bytes nor allow reads where it forbids writes, as a lent buffer
//! needs. Nor does it know types. Instead, two passes over LLVM's text serve C, C++ and Fortran:
//!
//! ```text
//! clang or flang ─▶ prepare ─▶ LLVM's optimizer ─▶ instrument ─▶ repairs, and code
//! ```

mod debug;
mod descriptors;
mod frames;
mod globals;
mod instrument;
mod layout;
mod library;
mod polls;
mod prepare;
mod survey;
mod text;

use anyhow::Result;
use wasmpi_target::Target;

use crate::plan::Step;
use crate::{Tools, strings};

/// The option that compiles a program with the checks of its memory.
pub const ADDRESS: &str = "-fsanitize=address";

/// An interface that only an instrumented program imports. Unlike a symbol, it survives stripping.
const SIGN: &[u8] = b"wasmpi:check/sources@";

/// Whether any of a component's code was compiled with [`ADDRESS`].
pub fn is_sanitized(component: &[u8]) -> bool {
    component.windows(SIGN.len()).any(|bytes| bytes == SIGN)
}

/// Returns a user's arguments as clang's driver, which refuses [`ADDRESS`], should see them.
pub(crate) fn translate(args: Vec<String>, target: Target, tools: &mut dyn Tools) -> Vec<String> {
    let (mut translated, mut has_address, mut has_undefined) = (Vec::new(), false, false);
    for arg in args {
        let Some((option @ ("-fsanitize" | "-fno-sanitize"), list)) = arg.split_once('=') else {
            // These tune LLVM's pass or choose its library.
            let is_moot = arg.starts_with("-fsanitize-address-") || arg.ends_with("-libasan");
            translated.extend((!is_moot).then_some(arg));
            continue;
        };
        let is_on = option == "-fsanitize";
        if list.split(',').any(|name| name == "address" || name == "all") {
            has_address = is_on;
        }
        let others = Vec::from_iter(list.split(',').filter(|it| !["address", "leak"].contains(it)));
        has_undefined |= is_on && !others.is_empty();
        translated.extend((!others.is_empty()).then(|| format!("{option}={}", others.join(","))));
    }
    let mut own = Vec::new();
    match target {
        _ if !has_address => {}
        Target::Wasm64 => own.extend(["-Xclang", ADDRESS]),
        Target::Wasm32 => tools.say("wasmpi: warning: memory is not checked under -m32\n"),
    }
    // A program that asks for nothing but traps needs no library.
    let traps = |arg: &String| {
        matches!(arg.strip_prefix("-fsanitize-trap"), Some("" | "=all" | "=undefined"))
    };
    if has_undefined && !translated.iter().any(traps) {
        own.extend(["-fsanitize-minimal-runtime", "-fno-sanitize=function,vptr"]);
        own.extend(["-fno-sanitize-merge", "-fno-sanitize-link-runtime"]);
    }
    if !own.is_empty() {
        let quietly = [&["--start-no-unused-arguments"], &own[..], &["--end-no-unused-arguments"]];
        translated.extend(strings(&quietly.concat()));
    }
    translated
}

/// Whether a step is to be instrumented. clang itself must not learn of that.
pub(crate) fn take_option(step: &mut Step) -> bool {
    step.args.extract_if(.., |arg| arg == ADDRESS).count() > 0
}

/// Runs `front_end` and then `optimize`, which read and write the IR in the file `between`, and
/// returns that IR instrumented.
pub(crate) fn compile(
    tools: &mut dyn Tools,
    mut front_end: Step,
    between: &str,
    optimize: impl FnOnce(&mut dyn Tools, &str, &[&str]) -> Result<()>,
) -> Result<String> {
    let kind = front_end.args.iter().rev().find_map(|it| it.strip_prefix("-debug-info-kind="));
    let keeps_types = kind.is_some_and(|kind| !kind.starts_with("line-"));
    front_end.args.push("-disable-llvm-passes".into());
    front_end.args.extend((!keeps_types).then(|| "-debug-info-kind=limited".into()));
    tools.run(&front_end.tool, &front_end.args)?;
    let (ir, prepared) = prepare::prepare(str::from_utf8(&tools.read(between)?)?, keeps_types);
    let input = tools.temporary("prepared.ll");
    tools.write(&input, ir.as_bytes())?;
    // Interleaved loads would read the bytes between those that a loop uses.
    optimize(tools, &input, &["-mllvm", "-enable-interleaved-mem-accesses=false"])?;
    Ok(instrument::instrument(str::from_utf8(&tools.read(between)?)?, &prepared))
}
