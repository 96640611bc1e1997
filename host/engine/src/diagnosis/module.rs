//! The layout of a program's core module, as far as reports need it.

use std::collections::BTreeMap;
use std::ops::Range;

use wasmparser::{
    BinaryReader, FunctionBody, KnownCustom, Name, Operator, Parser, Payload, TypeRef,
};

use super::text::tidied;

/// The core module that holds the program. Positions count from the start of the component.
#[derive(Default)]
pub struct Module {
    pub start: usize,
    pub code: Range<usize>,
    imported_functions: u32,
    bodies: Vec<Range<usize>>,
    pub names: BTreeMap<u32, String>,
    pub custom_sections: BTreeMap<String, Range<usize>>,
    /// The C stack lies first in memory, so the stack pointer starts at its size.
    pub stack_size: Option<u32>,
}

impl Module {
    /// Finds the core module that defines a memory: adapters and shims only import one.
    pub fn find(component: &[u8]) -> wasmparser::Result<Self> {
        let (mut module, mut has_memory) = (Self::default(), false);
        for payload in Parser::new(0).parse_all(component) {
            match payload? {
                Payload::Version { range, .. } => {
                    module = Self { start: range.start, ..Self::default() };
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        module.imported_functions +=
                            u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::MemorySection(_) => has_memory = true,
                Payload::GlobalSection(globals) => {
                    if let Some(stack_pointer) = globals.into_iter().next() {
                        let first = stack_pointer?.init_expr.get_operators_reader().read()?;
                        if let Operator::I32Const { value } = first {
                            module.stack_size = Some(value as u32);
                        }
                    }
                }
                Payload::CodeSectionStart { range, .. } => module.code = range,
                Payload::CodeSectionEntry(body) => module.bodies.push(body.range()),
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(names) = section.as_known() {
                        module.read_names(names);
                    } else {
                        let start = section.data_offset();
                        let range = start..start + section.data().len();
                        module.custom_sections.insert(section.name().into(), range);
                    }
                }
                Payload::End(_) if has_memory => break,
                _ => {}
            }
        }
        Ok(module)
    }

    /// The body of the function with this index, unless it is imported.
    pub fn body(&self, index: u32) -> Option<&Range<usize>> {
        self.bodies.get(index.checked_sub(self.imported_functions)? as usize)
    }

    /// The index and the body of the function at a position.
    pub fn function_at(&self, position: usize) -> Option<(u32, Range<usize>)> {
        let index = self.bodies.partition_point(|body| body.end <= position);
        let body = self.bodies.get(index).filter(|body| body.start <= position)?;
        Some((self.imported_functions + index as u32, body.clone()))
    }

    /// The instructions of the function at a position, less those on its locals.
    fn operators<'a>(
        &self,
        component: &'a [u8],
        position: usize,
    ) -> impl Iterator<Item = Operator<'a>> + use<'a> {
        use Operator::{LocalGet, LocalSet, LocalTee};
        let body = self.function_at(position).and_then(|(_, body)| component.get(body));
        let reader = body.and_then(|body| {
            FunctionBody::new(BinaryReader::new(body, 0)).get_operators_reader().ok()
        });
        let all = reader.into_iter().flatten().map_while(Result::ok);
        all.filter(|it| !matches!(it, LocalGet { .. } | LocalSet { .. } | LocalTee { .. }))
    }

    /// Whether the function at a position lowers the stack pointer by an amount that it computes.
    pub fn has_variable_frame(&self, component: &[u8], position: usize) -> bool {
        use Operator::{GlobalSet, I32Const, I32Sub};
        Vec::from_iter(self.operators(component, position)).windows(3).any(|three| {
            matches!(three, [amount, I32Sub, GlobalSet { global_index: 0 }]
                if !matches!(amount, I32Const { .. }))
        })
    }

    /// The bytes of C stack that the prologue of the function at a position takes.
    pub fn frame_size(&self, component: &[u8], position: usize) -> Option<u32> {
        let mut prologue = self.operators(component, position);
        match [prologue.next()?, prologue.next()?, prologue.next()?] {
            [
                Operator::GlobalGet { global_index: 0 },
                Operator::I32Const { value },
                Operator::I32Sub,
            ] => Some(value as u32),
            _ => None,
        }
    }

    /// Hosts do not validate this section, so it is read only as far as it is sound.
    fn read_names(&mut self, section: wasmparser::NameSectionReader) {
        for part in section.map_while(Result::ok) {
            if let Name::Function(names) = part {
                let names = names.into_iter().map_while(Result::ok);
                self.names.extend(names.map(|naming| (naming.index, tidied(naming.name))));
            }
        }
    }
}
