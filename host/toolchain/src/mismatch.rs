//! Mends calls whose type differs from the function's in a way that native code never notices.
//!
//! Old C has many: `void main()`, or a call to a `void` function that was not declared. The linker
//! warns, and sends each to a stub that traps. Here such a call goes to a new function instead,
//! which drops surplus arguments and fits the result. Any other mismatch still traps.

use std::collections::BTreeMap;

use anyhow::Result;
use wasm_encoder::{Encode, Function, Instruction, RawSection, SectionId};
use wasmparser::ValType::{I32, I64};
use wasmparser::{FuncType, KnownCustom, Name, Operator, Parser, Payload, TypeRef};

/// The name that the linker shows for both `main` and this, clang's name for `main(argc, argv)`.
const MAIN_WITH_ARGUMENTS: &str = "__main_argc_argv";
/// The linker writes a call as its opcode and a function's index padded to five bytes.
const INDEX_LENGTH: usize = 5;

/// The linker arguments that keep the stubs' real functions in the module, and name them for
/// [`mend`]. There are none if `module` has no stubs.
pub fn link_arguments(module: &[u8]) -> Result<Vec<String>> {
    let stubs = stubs(module)?;
    let symbols = stubs.values().flat_map(|name| symbols_for(name));
    Ok(symbols.map(|symbol| format!("--export-if-defined={symbol}")).collect())
}

/// Returns `module` with its harmless mismatches mended. No code moves, so line tables hold.
pub fn mend(module: &[u8]) -> Result<Vec<u8>> {
    let functions = Functions::read(module)?;
    let mut added = Added::default();
    let mut replacements = BTreeMap::new();
    for (stub, name) in stubs(module)? {
        let Some(&real) = symbols_for(name).find_map(|name| functions.exports.get(name)) else {
            continue;
        };
        if let Some(body) = forwarder(functions.type_of(stub), real, functions.type_of(real)) {
            replacements.insert(stub, functions.type_indices.len() as u32 + added.count);
            functions.type_indices[stub as usize].encode(&mut added.types);
            body.encode(&mut added.bodies);
            added.count += 1;
        }
    }
    append(&redirect_calls(module, &replacements)?, &added)
}

fn symbols_for(name: &str) -> impl Iterator<Item = &str> {
    std::iter::once(name).chain((name == "main").then_some(MAIN_WITH_ARGUMENTS))
}

/// Each stub's index, and the name of the function that it stands for.
fn stubs(module: &[u8]) -> Result<BTreeMap<u32, &str>> {
    let mut stubs = BTreeMap::new();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::CustomSection(section) = payload? else { continue };
        let KnownCustom::Name(subsections) = section.as_known() else { continue };
        for subsection in subsections {
            let Name::Function(names) = subsection? else { continue };
            for naming in names {
                let naming = naming?;
                let real = naming.name.strip_prefix("signature_mismatch:");
                stubs.extend(real.map(|real| (naming.index, real)));
            }
        }
    }
    Ok(stubs)
}

/// A module's functions, imported ones first.
#[derive(Default)]
struct Functions<'a> {
    types: Vec<FuncType>,
    type_indices: Vec<u32>,
    exports: BTreeMap<&'a str, u32>,
}

impl<'a> Functions<'a> {
    fn read(module: &'a [u8]) -> Result<Self> {
        let mut functions = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(types) => {
                    functions.types =
                        types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        if let TypeRef::Func(index) = import?.ty {
                            functions.type_indices.push(index);
                        }
                    }
                }
                Payload::FunctionSection(indices) => {
                    for index in indices {
                        functions.type_indices.push(index?);
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        if export.kind == wasmparser::ExternalKind::Func {
                            functions.exports.insert(export.name, export.index);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(functions)
    }

    fn type_of(&self, function: u32) -> &FuncType {
        &self.types[self.type_indices[function as usize] as usize]
    }
}

/// A function of type `called` that calls `real`, if the difference between them is harmless.
fn forwarder(called: &FuncType, real: u32, defined: &FuncType) -> Option<Function> {
    if !called.params().starts_with(defined.params()) {
        return None;
    }
    let fit_result = match (defined.results(), called.results()) {
        (given, wanted) if given == wanted => Instruction::Nop,
        ([_], []) => Instruction::Drop,
        ([], [I32]) => Instruction::I32Const(0),
        ([I64], [I32]) => Instruction::I32WrapI64,
        _ => return None,
    };
    let mut body = Function::new([]);
    for parameter in 0..defined.params().len() as u32 {
        body.instruction(&Instruction::LocalGet(parameter));
    }
    body.instruction(&Instruction::Call(real)).instruction(&fit_result);
    body.instruction(&Instruction::End);
    Some(body)
}

fn redirect_calls(module: &[u8], replacements: &BTreeMap<u32, u32>) -> Result<Vec<u8>> {
    let mut redirected = module.to_vec();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::CodeSectionEntry(body) = payload? else { continue };
        let mut operators = body.get_operators_reader()?;
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            let index_bytes = &mut redirected[start + 1..operators.original_position()];
            if let Operator::Call { function_index } = operator
                && let Some(replacement) = replacements.get(&function_index)
                && index_bytes.len() == INDEX_LENGTH
            {
                for (place, byte) in index_bytes.iter_mut().enumerate() {
                    let more = if place + 1 < INDEX_LENGTH { 0x80 } else { 0 };
                    *byte = (replacement >> (7 * place)) as u8 & 0x7f | more;
                }
            }
        }
    }
    Ok(redirected)
}

/// New functions, encoded for the two sections that describe them.
#[derive(Default)]
struct Added {
    count: u32,
    types: Vec<u8>,
    bodies: Vec<u8>,
}

fn append(module: &[u8], added: &Added) -> Result<Vec<u8>> {
    let mut result = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(module) {
        let Some((id, range)) = payload?.as_section() else { continue };
        let section = &module[range];
        let data = match id {
            _ if id == SectionId::Function as u8 => extend(section, added.count, &added.types)?,
            _ if id == SectionId::Code as u8 => extend(section, added.count, &added.bodies)?,
            _ => section.to_vec(),
        };
        result.section(&RawSection { id, data: &data });
    }
    Ok(result.finish())
}

/// `section`, which is a count and then its items, with `count` more `items`.
fn extend(section: &[u8], count: u32, items: &[u8]) -> Result<Vec<u8>> {
    let mut reader = wasmparser::BinaryReader::new(section, 0);
    let mut extended = Vec::new();
    (reader.read_var_u32()? + count).encode(&mut extended);
    extended.extend([&section[reader.current_position()..], items].concat());
    Ok(extended)
}
