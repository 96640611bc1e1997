//! Lets a stack unwind into memory and rewind, so that a rank's threads can take turns on one.
//!
//! It needs nothing of a host. Each function that may be on the stack at a switch looks, after each
//! call that may lead to one, whether the stack is unwinding. It then pushes its locals on the thread's
//! own C stack, and returns. When it is called to rewind, it pops them and goes straight to that call.
//!
//! guest/threads/c/contexts.c declares the functions that get their bodies here.

mod graph;
mod helpers;
mod liveness;
mod rewrite;
mod survey;

use std::collections::HashMap;

use anyhow::{Context, Result};
use wasmparser::{
    BinaryReader, ExternalKind, GlobalSectionReader, Operator, Parser, ValidPayload, Validator,
};

use crate::Module;
use crate::writer::Writer;
use graph::Unwinders;
use helpers::Helpers;
use survey::Survey;

/// Begins to unwind the stack, and returns once that has been rewound.
const UNWIND: &str = "wasmpi_unwind";
/// Starts or rewinds a thread, and returns once that has unwound.
const RESUME: &str = "wasmpi_resume";
/// The outermost function of every thread.
const THREAD_MAIN: &str = "wasmpi_thread_main";
const TLS_SIZE: &str = "wasmpi_tls_size";
const TLS_BASE: &str = "__tls_base";

/// What the linker must export for this pass.
pub const SYMBOLS: [&str; 5] = [UNWIND, RESUME, THREAD_MAIN, TLS_SIZE, TLS_BASE];

/// Returns a narrowed module with threads, or nothing if it does not export the [`SYMBOLS`].
pub fn add(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let plain = Module::read(bytes)?;
    let Some(tls_base) = plain.export(TLS_BASE, ExternalKind::Global) else { return Ok(None) };
    if plain.export(RESUME, ExternalKind::Func).is_none() {
        return Ok(None);
    }
    let bytes = with_mutable_global(&plain, tls_base)?;
    let module = Module::read(&bytes)?;
    let function = |name| module.export(name, ExternalKind::Func).context(name);
    let (unwind, resume) = (function(UNWIND)?, function(RESUME)?);
    let unwinders = Unwinders::find(&module, unwind, resume)?;

    let mut writer = Writer::new(&module);
    let mut helpers = Helpers::new(&module, writer.additions());
    let bodies = HashMap::from([
        (unwind, helpers.unwind()),
        (resume, helpers.resume(function(THREAD_MAIN)?, tls_base)),
        (function(TLS_SIZE)?, helpers::tls_size(&module, tls_base)?),
    ]);

    // The validator knows the types on the operand stack.
    let (mut validator, mut functions) = (Validator::new(), Vec::new());
    for payload in Parser::new(0).parse_all(&bytes) {
        if let ValidPayload::Func(function, _) = validator.payload(&payload?)? {
            functions.push(function);
        }
    }
    let (mut functions, mut current) = (functions.into_iter(), None);
    let (mut edits, mut raises_stack) = (HashMap::new(), false);
    writer.rewrite_code(|site| {
        let (offset, body) = module.place_of(site.bytes);
        if current.replace(body) != Some(body) {
            let function = functions.next().context("it has too few functions")?;
            edits.clear();
            if let Some(replacement) = bodies.get(&function.index) {
                site.add_locals(&replacement.locals);
                site.raw().extend(&replacement.code);
            } else if unwinders.has(function.index) {
                let survey = Survey::of(&module, body, function, &unwinders)?;
                let rewritten = rewrite::function(&survey, &mut helpers, site.additions);
                site.add_locals(&rewritten.locals);
                site.raw().extend(rewritten.prologue);
                edits = rewritten.edits;
            }
        }
        match edits.remove(&offset) {
            Some(edit) => site.raw().extend(edit),
            None if matches!(site.operator, Operator::GlobalSet { global_index: 0 })
                && !raises_stack =>
            {
                site.keep();
                helpers.check_stack(&mut site.code());
            }
            None if site.is_replaced() => site.keep(),
            None => {}
        }
        raises_stack = matches!(site.operator, Operator::I64Add);
        Ok(())
    })?;
    helpers.declare(&mut writer)?;
    writer.finish().map(Some)
}

/// Without a shared memory, the linker takes the base of thread-local variables for a constant.
fn with_mutable_global(module: &Module, global: u32) -> Result<Vec<u8>> {
    let range = module.section(wasm_encoder::SectionId::Global).context("it has no globals")?;
    let section = BinaryReader::new(&module.bytes[range.clone()], range.start);
    let entry = GlobalSectionReader::new(section)?.into_iter_with_offsets().nth(global as usize);
    let mut bytes = module.bytes.to_vec();
    // The flag follows the type.
    bytes[entry.context("it imports a global")??.0 + 1] = 1;
    Ok(bytes)
}
