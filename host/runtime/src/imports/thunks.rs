//! Core modules that stand between a program and the entries.

use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    Module, RefType, TableSection, TableType, TypeSection,
};
use wasmpi_imports::{List, Returns, Signature};

use super::{
    ENTRIES, NARROWEST, WIDEST, carrier, deliver_name, entry_name, needs_thunk, rows, width,
};

/// What the thunks call the program's allocator.
pub(super) const REALLOC: &str = "realloc";

/// How the thunk of a list reaches the program's allocator.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Realloc {
    Unused,
    Imported,
    /// Through an exported table, for thunks that are instantiated before their program.
    InTable,
}

/// The thunks that a program needs when it runs without its component.
pub(crate) fn of_module() -> Vec<u8> {
    module(&Vec::from_iter(rows().filter(|row| needs_thunk(row.1))), Realloc::InTable).finish()
}

/// A module that exports a thunk for each of these rows of the table, under its entry's name.
pub(super) fn module(rows: &[(usize, Signature)], realloc: Realloc) -> Module {
    let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
    let mut import = |module, name: &str, parameters: &[_], result| {
        imports.import(module, name, EntityType::Function(types.len()));
        types.ty().function(parameters.iter().copied(), [result]);
    };
    for &(index, signature) in rows {
        import(ENTRIES, &entry_name(index), &[I64; WIDEST][..width(signature)], I64);
    }
    let deliver = rows.len() as u32;
    import(ENTRIES, &deliver_name(), &[I64; NARROWEST], I64);
    let (mut tables, mut exports) = (TableSection::new(), ExportSection::new());
    if realloc == Realloc::Imported {
        import(REALLOC, REALLOC, &[I32; 4], I32);
    } else if realloc == Realloc::InTable {
        types.ty().function([I32; 4], [I32]);
        let (element_type, maximum) = (RefType::FUNCREF, Some(1));
        tables.table(TableType {
            element_type,
            table64: false,
            minimum: 1,
            maximum,
            shared: false,
        });
        exports.export(REALLOC, ExportKind::Table, 0);
    }
    let (mut functions, mut code) = (FunctionSection::new(), CodeSection::new());
    for (entry, &(index, signature)) in (0..).zip(rows) {
        exports.export(&entry_name(index), ExportKind::Func, imports.len() + entry);
        functions.function(types.len());
        let parameters =
            (0..signature.words).map(|it| if signature.is_wide(it) { I64 } else { I32 });
        let result = match signature.returns {
            Returns::I32 => Some(I32),
            Returns::I64 => Some(I64),
            Returns::Nothing | Returns::List | Returns::Later => None,
        };
        types.ty().function(parameters, result);
        code.function(&thunk(signature, entry, deliver, realloc));
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&tables);
    module.section(&exports).section(&code);
    module
}

/// The allocator follows `deliver`, among the functions or the types.
fn thunk(signature: Signature, entry: u32, deliver: u32, realloc: Realloc) -> Function {
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    if signature.returns == Returns::List {
        // All that `realloc` takes but the size, which the entry returns.
        code.i32_const(0).i32_const(0).i32_const(List::ALIGN as i32);
    }
    for word in 0..width(signature) {
        if word >= signature.words {
            code.i64_const(0);
        } else if signature.is_wide(word) {
            code.local_get(word as u32);
        } else {
            code.local_get(word as u32).i64_extend_i32_u();
        }
        if carrier(signature) == Some(word) {
            code.local_get(WIDEST as u32).i64_extend_i32_u().i64_const(32).i64_shl().i64_or();
        }
    }
    code.call(entry);
    match signature.returns {
        Returns::I64 => code.end(),
        Returns::I32 => code.i32_wrap_i64().end(),
        Returns::Nothing | Returns::Later => code.drop().end(),
        Returns::List => {
            match realloc {
                Realloc::InTable => code.i32_wrap_i64().i32_const(0).call_indirect(0, deliver + 1),
                _ => code.i32_wrap_i64().call(deliver + 1),
            };
            code.i64_extend_i32_u().i64_const(0).call(deliver).drop().end()
        }
    };
    function
}
