//! Runs one step of clang's plan. For wasm64, code is generated from IR that has been repaired.

use anyhow::Result;
use wasmpi_target::Target;

use crate::plan::Step;
use crate::{ToolFailed, Tools, ir, sanitize, strings};

/// The actions that generate code.
const GENERATING: [&str; 2] = ["-emit-obj", "-S"];

/// The options that only the front end may see, each with its number of values.
const FRONT_END_ONLY: [(&str, usize); 5] =
    [("-discard-value-names", 0), ("-dependency-file", 1), ("-v", 0), ("-x", 2), ("-verify", 0)];

pub fn run(tools: &mut dyn Tools, mut step: Step, target: Target) -> Result<()> {
    let is_sanitized = sanitize::take_option(&mut step);
    let is_compiler = step.args.first().is_some_and(|arg| arg == "-cc1");
    let action = step.args.iter().position(|arg| GENERATING.contains(&arg.as_str()));
    let output = step.args.iter().rposition(|arg| arg == "-o");
    let (Some(action), Some(output), true) =
        (action, output, is_compiler && target == Target::Wasm64)
    else {
        return run_optimizer(tools, step);
    };

    let between = tools.temporary("repaired.ll");
    let mut front_end = step.clone();
    front_end.args[action] = "-emit-llvm".to_owned();
    front_end.args[output + 1] = between.clone();
    let ir = if is_sanitized {
        sanitize::compile(tools, front_end.clone(), &between, |tools, input, options| {
            run_optimizer(tools, on_ir(front_end, input, options))
        })?
    } else {
        run_optimizer(tools, front_end)?;
        String::from_utf8(tools.read(&between)?)?
    };
    tools.write(&between, ir::repair(&ir, ir::Spins::of(&step.args))?.as_bytes())?;
    let back_end = on_ir(step, &between, &["-disable-llvm-passes"]);
    tools.run(&back_end.tool, &back_end.args)
}

/// A step with the IR in the file `input` in place of its source, and with more options.
fn on_ir(step: Step, input: &str, options: &[&str]) -> Step {
    let (mut kept, mut args) = (Vec::new(), step.args.into_iter());
    while let Some(arg) = args.next() {
        match FRONT_END_ONLY.iter().find(|(option, _)| *option == arg) {
            Some(&(_, values)) => args.by_ref().take(values).for_each(drop),
            None => kept.push(arg),
        }
    }
    kept.extend(strings(&[options, &["-x", "ir", input]].concat()));
    Step { args: kept, ..step }
}

/// The loop vectorizer of clang 22 fails one of its own assertions on a few correct loops.
fn run_optimizer(tools: &mut dyn Tools, mut step: Step) -> Result<()> {
    let outcome = tools.run(&step.tool, &step.args);
    let crashed = outcome.as_ref().is_err_and(|error| !error.is::<ToolFailed>());
    if crashed && step.args.extract_if(.., |arg| arg == "-vectorize-loops").count() > 0 {
        tools.say("wasmpi: note: clang crashed; compiling again without its loop vectorizer\n");
        return tools.run(&step.tool, &step.args);
    }
    outcome
}
