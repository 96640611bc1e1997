//! Writes a module again, with instructions replaced and functions added.

use std::collections::BTreeMap;

use anyhow::Result;
use wasm_encoder::{
    Encode, FuncType, Function, InstructionSink, NameMap, NameSection, RawSection, Section,
    SectionId, ValType,
};
use wasmparser::{BinaryReader, FunctionBody, Operator};
use wasmpi_target::CODE_MAP_SECTION;

use crate::Module;
use crate::code_map::CodeMap;

/// The types and functions that the passes add after the module's own.
pub struct Additions {
    first_type: usize,
    types: Vec<FuncType>,
    first_function: usize,
    functions: Vec<(String, u32, Function)>,
}

impl Additions {
    /// Returns the new function's index.
    pub fn function(&mut self, name: &str, ty: FuncType, body: Function) -> u32 {
        let position = self.types.iter().position(|known| *known == ty).unwrap_or_else(|| {
            self.types.push(ty);
            self.types.len() - 1
        });
        self.functions.push((name.to_owned(), (self.first_type + position) as u32, body));
        (self.first_function + self.functions.len() - 1) as u32
    }
}

/// One instruction. If a pass writes any code here, that takes its place.
pub struct Site<'a> {
    pub operator: Operator<'a>,
    /// How it is encoded.
    pub bytes: &'a [u8],
    /// Whether the next instruction is `drop`.
    pub is_dropped: bool,
    /// Whether it may branch back to a loop's start. It has the loop's line, which `loop` lacks.
    pub repeats_loop: bool,
    pub additions: &'a mut Additions,
    replacement: &'a mut Vec<u8>,
    scratch: &'a mut Scratch,
}

/// The locals that the passes add to a function. The same types give the same locals throughout it.
struct Scratch {
    first: u32,
    types: Vec<ValType>,
}

/// For each open block, whether it is a loop.
#[derive(Default)]
struct Blocks(Vec<bool>);

impl Blocks {
    /// Must see each instruction of a body, in order.
    fn repeats_loop(&mut self, operator: &Operator) -> bool {
        use Operator::*;
        let is_loop = |depth: u32| self.0.iter().rev().nth(depth as usize) == Some(&true);
        match operator {
            Br { relative_depth } | BrIf { relative_depth } => return is_loop(*relative_depth),
            BrTable { targets } => {
                return targets.targets().flatten().chain([targets.default()]).any(is_loop);
            }
            Loop { .. } => self.0.push(true),
            Block { .. } | If { .. } | TryTable { .. } | Try { .. } => self.0.push(false),
            End | Delegate { .. } => _ = self.0.pop(),
            _ => {}
        }
        false
    }
}

impl Site<'_> {
    pub fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(self.replacement)
    }

    pub fn raw(&mut self) -> &mut Vec<u8> {
        self.replacement
    }

    /// Writes the instruction itself.
    pub fn keep(&mut self) {
        self.replacement.extend(self.bytes);
    }

    pub fn is_replaced(&self) -> bool {
        !self.replacement.is_empty()
    }

    /// Adds locals after the function's own, before any [`Self::scratch`].
    pub fn add_locals(&mut self, types: &[ValType]) {
        self.scratch.types.extend(types);
    }

    /// Distinct locals of these types.
    pub fn scratch<const N: usize>(&mut self, types: [ValType; N]) -> [u32; N] {
        let Scratch { first, types: known } = &mut *self.scratch;
        std::array::from_fn(|index| {
            let earlier = types[..index].iter().filter(|&&ty| ty == types[index]).count();
            let found = (0..known.len()).filter(|&at| known[at] == types[index]).nth(earlier);
            let position = found.unwrap_or_else(|| {
                known.push(types[index]);
                known.len() - 1
            });
            *first + position as u32
        })
    }
}

pub struct Writer<'a> {
    pub module: &'a Module<'a>,
    additions: Additions,
    /// The bodies so far, each after its length.
    code: Vec<u8>,
    /// Offsets into `code`, each with the offset into the old code section that it stands for.
    anchors: Vec<(usize, usize)>,
    /// Whole sections, by id, to write in place of the module's.
    replaced: BTreeMap<u8, Vec<u8>>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let additions = Additions {
            first_type: module.types.len(),
            types: Vec::new(),
            first_function: module.functions.len(),
            functions: Vec::new(),
        };
        Self { module, additions, code: Vec::new(), anchors: Vec::new(), replaced: BTreeMap::new() }
    }

    pub fn additions(&mut self) -> &mut Additions {
        &mut self.additions
    }

    /// Has `section` written in place of the module's own of that kind, if it has one.
    pub fn replace(&mut self, section: &impl Section) {
        let mut bytes = Vec::new();
        section.append_to(&mut bytes);
        self.replaced.insert(section.id(), bytes);
    }

    /// Shows `pass` every instruction.
    pub fn rewrite_code(&mut self, mut pass: impl FnMut(&mut Site) -> Result<()>) -> Result<()> {
        for (index, body) in self.module.bodies.iter().enumerate() {
            self.rewrite_body(body, self.module.parameters_of_body(index).len() as u32, &mut pass)?;
        }
        Ok(())
    }

    fn rewrite_body(
        &mut self,
        body: &FunctionBody,
        parameters: u32,
        pass: &mut impl FnMut(&mut Site) -> Result<()>,
    ) -> Result<()> {
        const DROP: u8 = 0x1a;
        let bytes = self.module.bytes;
        let mut locals = body.get_locals_reader()?;
        let (groups, declarations_start) = (locals.get_count(), locals.original_position());
        let mut scratch = Scratch { first: parameters, types: Vec::new() };
        for _ in 0..groups {
            scratch.first += locals.read()?.0;
        }

        let mut operators = body.get_operators_reader()?;
        let code_start = operators.original_position();
        let (mut code, mut replacement) = (Vec::new(), Vec::new());
        let mut anchors = vec![(0, code_start)];
        let mut blocks = Blocks::default();
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            let end = operators.original_position();
            pass(&mut Site {
                repeats_loop: blocks.repeats_loop(&operator),
                operator,
                bytes: &bytes[start..end],
                is_dropped: bytes.get(end) == Some(&DROP),
                additions: &mut self.additions,
                replacement: &mut replacement,
                scratch: &mut scratch,
            })?;
            if replacement.is_empty() {
                code.extend(&bytes[start..end]);
            } else {
                code.append(&mut replacement);
                anchors.push((code.len(), end));
            }
        }

        let mut declarations = Vec::new();
        (groups + scratch.types.len() as u32).encode(&mut declarations);
        declarations.extend(&bytes[declarations_start..code_start]);
        for ty in scratch.types {
            1u32.encode(&mut declarations);
            ty.encode(&mut declarations);
        }
        (declarations.len() + code.len()).encode(&mut self.code);
        let section_start = self.module.code_start();
        self.anchors.push((self.code.len(), body.range().start - section_start));
        self.code.extend(declarations);
        let moved = |(new, old)| (self.code.len() + new, old - section_start);
        self.anchors.extend(anchors.into_iter().map(moved));
        self.code.extend(code);
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.finish_with_map()?.0)
    }

    /// Also returns how this writer alone has moved the code.
    pub fn finish_with_map(mut self) -> Result<(Vec<u8>, CodeMap)> {
        let own = self.add_functions()?;
        let mut result = self.sections_but(CODE_MAP_SECTION);
        if self.module.custom_section(".debug_line").is_some() {
            let earlier = self.module.custom_section(CODE_MAP_SECTION).map(CodeMap::read);
            let whole = earlier.map(|earlier| own.after(&earlier));
            whole.as_ref().unwrap_or(&own).section().append_to(&mut result);
        }
        Ok((result, own))
    }

    /// The module, with the sections that have been replaced so far.
    pub fn sections(&self) -> Vec<u8> {
        self.sections_but("")
    }

    /// The same, without the custom section of this name.
    fn sections_but(&self, name: &str) -> Vec<u8> {
        let unwanted = self.module.custom_section(name).map(|data| data.as_ptr_range().end);
        let mut result = wasm_encoder::Module::new().finish();
        for (position, (id, range)) in self.module.sections.iter().enumerate() {
            match self.replaced.get(id) {
                Some(section) => result.extend(section),
                None if self.module.name_section == Some(position) => {
                    self.names().append_to(&mut result);
                }
                None => {
                    let data = &self.module.bytes[range.clone()];
                    if Some(data.as_ptr_range().end) != unwanted {
                        RawSection { id: *id, data }.append_to(&mut result);
                    }
                }
            }
        }
        result
    }

    /// Completes the sections that describe functions, and returns the code map.
    fn add_functions(&mut self) -> Result<CodeMap> {
        let (mut types, mut functions, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for ty in &self.additions.types {
            const FUNCTION_TYPE: u8 = 0x60;
            types.push(FUNCTION_TYPE);
            ty.params().encode(&mut types);
            ty.results().encode(&mut types);
        }
        for (_, ty, body) in &self.additions.functions {
            ty.encode(&mut functions);
            body.encode(&mut bodies);
        }
        let added = self.additions.functions.len();
        self.extend(SectionId::Type, self.additions.types.len(), &types)?;
        self.extend(SectionId::Function, added, &functions)?;

        let mut code = Vec::new();
        (self.module.bodies.len() + added).encode(&mut code);
        let code_map = self.code_map(code.len());
        code.extend([&self.code[..], &bodies].concat());
        self.replace(&RawSection { id: SectionId::Code.into(), data: &code });
        Ok(code_map)
    }

    /// Appends `count` `items` to a section that is a count and then its items.
    pub fn extend(&mut self, id: SectionId, count: usize, items: &[u8]) -> Result<()> {
        let old = &self.module.bytes[self.module.section(id).unwrap_or_default()];
        let mut reader = BinaryReader::new(old, 0);
        let mut data = Vec::new();
        (reader.read_var_u32()? as usize + count).encode(&mut data);
        data.extend([&old[reader.current_position()..], items].concat());
        self.replace(&RawSection { id: id.into(), data: &data });
        Ok(())
    }

    /// Appends the items of `added` to the module's section of that kind.
    pub fn extend_with(&mut self, id: SectionId, added: &dyn Section) -> Result<()> {
        let mut bytes = Vec::new();
        added.encode(&mut bytes);
        let mut reader = BinaryReader::new(&bytes, 0);
        let (_size, count) = (reader.read_var_u32()?, reader.read_var_u32()?);
        self.extend(id, count as usize, &bytes[reader.current_position()..])
    }

    /// See [`CODE_MAP_SECTION`]. `start` is where the first body lies in the new code section.
    fn code_map(&self, start: usize) -> CodeMap {
        let old_end = self.module.section(SectionId::Code).unwrap_or_default().len();
        let anchors = self.anchors.iter().copied().chain([(self.code.len(), old_end)]);
        CodeMap(anchors.map(|(new, old)| (start + new, old)).collect())
    }

    fn names(&self) -> NameSection {
        let mut names = NameMap::new();
        for (&index, name) in &self.module.names {
            names.append(index, name);
        }
        for (index, (name, ..)) in (self.additions.first_function..).zip(&self.additions.functions)
        {
            names.append(index as u32, name);
        }
        let mut section = NameSection::new();
        section.functions(&names);
        section
    }
}
