//! Has a module keep the place of the MPI call that it is in, or of the sample that it takes, for a
//! browser whose stack traces have no offsets.

use anyhow::Result;
use wasm_encoder::{
    ConstExpr, ExportKind, ExportSection, GlobalSection, GlobalType, SectionId, ValType,
};
use wasmparser::Operator;

use crate::count::SAMPLER;
use crate::writer::Writer;
use crate::{Module, Moved};

/// The exported global: the offset in the original module of the call in progress, or 0.
pub const CALL_SITE: &str = "wasmpi-call-site";

/// Returns nothing for a module that does not name its functions.
pub fn keep(module: &Module) -> Result<Option<Moved>> {
    let needed = [SectionId::Global, SectionId::Export];
    if module.names.is_empty() || needed.iter().any(|&id| module.section(id).is_none()) {
        return Ok(None);
    }
    let is_mpi =
        |function| module.names.get(&function).is_some_and(|&it| is_procedure(it) || it == SAMPLER);
    let global = module.globals.len() as u32;
    let mut writer = Writer::new(module);
    writer.rewrite_code(|site| {
        let Operator::Call { function_index: callee } = site.operator else { return Ok(()) };
        let (offset, body) = module.place_of(site.bytes);
        if is_mpi(callee) && !is_mpi((module.imported_functions() + body) as u32) {
            // A callback's calls lie within another.
            let [outer] = site.scratch([ValType::I32]);
            let mut code = site.code();
            code.global_get(global).local_set(outer).i32_const(offset as i32).global_set(global);
            code.call(callee).local_get(outer).global_set(global);
        }
        Ok(())
    })?;

    let (mut globals, mut exports) = (GlobalSection::new(), ExportSection::new());
    let ty = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    globals.global(ty, &ConstExpr::i32_const(0));
    exports.export(CALL_SITE, ExportKind::Global, global);
    writer.extend_with(SectionId::Global, &globals)?;
    writer.extend_with(SectionId::Export, &exports)?;
    Moved::written_by(writer).map(Some)
}

/// As C or Fortran calls it.
fn is_procedure(name: &str) -> bool {
    let name = name.strip_prefix(['P', 'p']).unwrap_or(name);
    name.starts_with("MPI_") || name.starts_with("mpi_") && name.ends_with('_')
}
