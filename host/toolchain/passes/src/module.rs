//! Reads a module as wasm-ld writes it.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use wasm_encoder::{FuncType, SectionId, ValType};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FunctionBody, KnownCustom, Name,
    Operator, Parser, Payload, TypeRef,
};

/// What the passes need to know of a module.
#[derive(Default)]
pub struct Module<'a> {
    pub(crate) bytes: &'a [u8],
    /// Each with its id, in order.
    pub(crate) sections: Vec<(u8, Range<usize>)>,
    custom_sections: Vec<(&'a str, &'a [u8])>,
    pub(crate) types: Vec<FuncType>,
    /// The type of each function, imported ones first.
    pub(crate) functions: Vec<u32>,
    pub(crate) bodies: Vec<FunctionBody<'a>>,
    pub(crate) names: BTreeMap<u32, &'a str>,
    /// Where the section of names is in `sections`.
    pub(crate) name_section: Option<usize>,
    import_modules: Vec<&'a str>,
    /// The module and the name of each imported function.
    function_imports: Vec<(&'a str, &'a str)>,
    pub(crate) exports: Vec<wasmparser::Export<'a>>,
    /// The first value of each global that is an integer.
    pub(crate) globals: Vec<Option<u64>>,
    pub(crate) memory_pages: u64,
    pub(crate) data: Vec<(u64, &'a [u8])>,
    pub(crate) tables: u32,
    /// That of the first table.
    pub(crate) table_size: u64,
    /// The function that each function pointer stands for.
    pub(crate) table: BTreeMap<u64, u32>,
}

impl<'a> Module<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self { bytes, ..Self::default() };
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            let section = payload.as_section();
            module.take(payload)?;
            module.sections.extend(section);
        }
        Ok(module)
    }

    fn take(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                for function in types.into_iter_err_on_gc_types() {
                    let function = function?;
                    let (parameters, results) = (function.params(), function.results());
                    self.types.push(FuncType::new(encodable(parameters)?, encodable(results)?));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    self.import_modules.push(import.module);
                    match import.ty {
                        TypeRef::Func(index) => {
                            self.functions.push(index);
                            self.function_imports.push((import.module, import.name));
                        }
                        TypeRef::Global(_) => self.globals.push(None),
                        TypeRef::Table(_) => self.tables += 1,
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => self.functions.extend(all(types)?),
            Payload::TableSection(tables) => {
                self.tables += tables.count();
                self.table_size = all(tables)?.first().map_or(0, |table| table.ty.initial);
            }
            Payload::MemorySection(memories) => {
                self.memory_pages = all(memories)?.first().map_or(0, |memory| memory.initial);
            }
            Payload::GlobalSection(globals) => {
                self.globals.extend(all(globals)?.iter().map(|it| integer(&it.init_expr)));
            }
            Payload::ExportSection(exports) => self.exports = all(exports)?,
            Payload::ElementSection(segments) => {
                for segment in all(segments)? {
                    let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(items)) =
                        (segment.kind, segment.items)
                    else {
                        bail!("its table is not a plain list of functions");
                    };
                    let first = integer(&offset_expr).context("its table has no fixed place")?;
                    self.table.extend((first..).zip(all(items)?));
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(segments) => {
                for segment in all(segments)? {
                    let address = match &segment.kind {
                        DataKind::Active { offset_expr, .. } => integer(offset_expr),
                        DataKind::Passive => None,
                    };
                    self.data.push((address.context("its data has no fixed place")?, segment.data));
                }
            }
            Payload::CustomSection(section) => match section.as_known() {
                KnownCustom::Name(parts) => {
                    self.name_section = Some(self.sections.len());
                    for part in parts {
                        if let Name::Function(names) = part? {
                            self.names.extend(all(names)?.iter().map(|it| (it.index, it.name)));
                        }
                    }
                }
                _ => self.custom_sections.push((section.name(), section.data())),
            },
            _ => {}
        }
        Ok(())
    }

    pub fn custom_section(&self, name: &str) -> Option<&'a [u8]> {
        self.custom_sections.iter().find(|section| section.0 == name).map(|section| section.1)
    }

    /// The function that the section of names calls so.
    pub fn function_named(&self, name: &str) -> Option<u32> {
        self.names.iter().find(|(_, own)| **own == name).map(|(&index, _)| index)
    }

    pub fn imports_from(&self, module: &str) -> bool {
        self.import_modules.contains(&module)
    }

    /// The function of this name that it imports from a module whose name begins so.
    pub(crate) fn imported_function(&self, prefix: &str, name: &str) -> Option<u32> {
        let is_it = |import: &(&str, &str)| import.0.starts_with(prefix) && import.1 == name;
        self.function_imports.iter().position(is_it).map(|index| index as u32)
    }

    pub(crate) fn export(&self, name: &str, kind: ExternalKind) -> Option<u32> {
        self.exports.iter().find(|it| it.name == name && it.kind == kind).map(|it| it.index)
    }

    pub(crate) fn type_of(&self, function: u32) -> &FuncType {
        &self.types[self.functions[function as usize] as usize]
    }

    /// The parameters of the function that has the body with this index.
    pub(crate) fn parameters_of_body(&self, body: usize) -> &[ValType] {
        self.type_of((self.imported_functions() + body) as u32).params()
    }

    pub(crate) fn imported_functions(&self) -> usize {
        self.functions.len().saturating_sub(self.bodies.len())
    }

    /// The offset of one of the module's instructions, and the index of the body that has it.
    pub(crate) fn place_of(&self, instruction: &[u8]) -> (usize, usize) {
        let offset = instruction.as_ptr().addr() - self.bytes.as_ptr().addr();
        (offset, self.bodies.partition_point(|body| body.range().end <= offset))
    }

    /// Where the code section's offsets count from.
    pub(crate) fn code_start(&self) -> usize {
        self.section(SectionId::Code).unwrap_or_default().start
    }

    pub(crate) fn section(&self, id: impl Into<u8>) -> Option<Range<usize>> {
        let id = id.into();
        self.sections.iter().find(|section| section.0 == id).map(|section| section.1.clone())
    }
}

fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> wasmparser::Result<Vec<T>> {
    items.into_iter().collect()
}

pub(crate) fn encodable(types: &[wasmparser::ValType]) -> Result<Vec<ValType>> {
    use wasmparser::ValType as Read;
    let convert = |&ty| match ty {
        Read::I32 => Ok(ValType::I32),
        Read::I64 => Ok(ValType::I64),
        Read::F32 => Ok(ValType::F32),
        Read::F64 => Ok(ValType::F64),
        Read::V128 => Ok(ValType::V128),
        Read::FUNCREF => Ok(ValType::FUNCREF),
        Read::EXTERNREF => Ok(ValType::EXTERNREF),
        Read::EXNREF => Ok(ValType::EXNREF),
        Read::Ref(wasmparser::RefType::EXN) => Ok(ValType::EXNREF),
        Read::Ref(_) => bail!("it has a value of type {ty}"),
    };
    types.iter().map(convert).collect()
}

fn integer(expression: &ConstExpr) -> Option<u64> {
    match expression.get_operators_reader().read().ok()? {
        Operator::I32Const { value } => Some(value.cast_unsigned().into()),
        Operator::I64Const { value } => Some(value.cast_unsigned()),
        _ => None,
    }
}
