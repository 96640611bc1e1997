//! Gives a wasm64 module a 32-bit memory and table.
//!
//! A true 64-bit memory needs a bounds check for each access, which doubles a loop's time. Here the
//! program keeps its 64-bit pointers, and each is cut to 32 bits, less [`BIAS`], where it is used.
//! The module must be linked so that nothing lies below `BIAS`. `memory.size` and `memory.grow`
//! count the pages that are really there.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::ValType::{F32, F64, I32, I64, V128};
use wasm_encoder::{
    ConstExpr, DataSection, ElementSection, Elements, Encode, FuncType, Function, InstructionSink,
    MemArg, MemorySection, MemoryType, RefType, TableSection, TableType, ValType,
};
use wasmparser::{BinaryReader, ExternalKind, Operator};
use wasmpi_target::BIAS;

use crate::writer::{Site, Writer};
use crate::{Module, atomics};

/// The linker's symbol for the end of the static data, which it must be told to export.
pub const HEAP_BASE: &str = "__heap_base";

const PAGE: u64 = 1 << 16;
const BIAS_PAGES: u64 = BIAS as u64 / PAGE;
/// A page less than there is room for, so that `NULL[-1]` traps too.
const MAX_PAGES: u64 = (1 << 32) / PAGE - BIAS_PAGES - 1;

const SIMD_PREFIX: u8 = 0xfd;
const ATOMIC_PREFIX: u8 = 0xfe;

/// Turns the pointer on the stack into an offset into the memory.
pub fn to_offset<'a, 'b>(code: &'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b> {
    code.i32_wrap_i64().i32_const(-BIAS.cast_signed()).i32_add()
}

/// The `offset=` of an access.
#[derive(Clone, Copy)]
pub struct Displacement(u32);

impl Displacement {
    /// Reads an access's alignment, which is returned too, and its displacement.
    pub fn read(reader: &mut BinaryReader) -> Result<(u32, Self)> {
        Ok((reader.read_var_u32()?, Self(reader.read_var_u64()? as u32)))
    }

    /// Narrows the address on the stack, and returns the displacement to use with it. One that is
    /// at least the bias is a symbol's address, and what is added to it is only an index.
    pub fn narrow(self, code: &mut InstructionSink) -> u32 {
        match self.0.checked_sub(BIAS) {
            Some(unbiased) => {
                code.i32_wrap_i64();
                unbiased
            }
            // The base may lie below the memory, as in `v = a - 5000000; v[5000000]`.
            None if u64::from(self.0) >= PAGE => {
                code.i32_wrap_i64().i32_const(self.0.wrapping_sub(BIAS).cast_signed()).i32_add();
                0
            }
            None => {
                to_offset(code);
                self.0
            }
        }
    }
}

/// The instructions on whole ranges, which each become a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bulk {
    Copy,
    Fill,
    Grow,
}

pub struct Narrowing {
    helpers: HashMap<Bulk, u32>,
    /// See [`atomics::turn`].
    turn: Option<u32>,
}

impl Narrowing {
    pub fn new(turn: Option<u32>) -> Self {
        Self { helpers: HashMap::new(), turn }
    }

    pub fn rewrite(&mut self, site: &mut Site) -> Result<()> {
        match site.operator {
            Operator::MemoryCopy { .. } => self.call(Bulk::Copy, site),
            Operator::MemoryFill { .. } => self.call(Bulk::Fill, site),
            Operator::MemoryGrow { .. } => self.call(Bulk::Grow, site),
            Operator::MemorySize { .. } => _ = site.code().memory_size(0).i64_extend_i32_u(),
            Operator::ReturnCallIndirect { type_index, table_index } => {
                site.code().i32_wrap_i64().return_call_indirect(table_index, type_index);
            }
            Operator::MemoryInit { .. } => bail!("it initializes its memory as it runs"),
            _ => return access(site, self.turn),
        }
        Ok(())
    }

    fn call(&mut self, bulk: Bulk, site: &mut Site) {
        let helper = *self.helpers.entry(bulk).or_insert_with(|| {
            let (name, ty, body) = match bulk {
                Bulk::Copy => ("memcpy", FuncType::new([I64, I64, I64], []), copy_or_fill(true)),
                Bulk::Fill => ("memset", FuncType::new([I64, I32, I64], []), copy_or_fill(false)),
                Bulk::Grow => ("memory.grow", FuncType::new([I64], [I64]), grow()),
            };
            site.additions.function(name, ty, body)
        });
        site.code().call(helper);
    }
}

/// Narrows the instruction if it is a load or a store.
fn access(site: &mut Site, turn: Option<u32>) -> Result<()> {
    let mut reader = BinaryReader::new(site.bytes, 0);
    // What lies above the address on the stack.
    let operand: Option<ValType> = match reader.read_u8()? {
        0x28..=0x35 => None,
        0x36 | 0x3a | 0x3b => Some(I32),
        0x37 | 0x3c..=0x3e => Some(I64),
        0x38 => Some(F32),
        0x39 => Some(F64),
        SIMD_PREFIX => match reader.read_var_u32()? {
            0..=10 | 92 | 93 => None,
            11 | 84..=91 => Some(V128),
            _ => return Ok(()),
        },
        ATOMIC_PREFIX => {
            atomics::lower(site, reader)?;
            turn.inspect(|&turn| _ = site.code().call(turn));
            return Ok(());
        }
        _ => return Ok(()),
    };
    let opcode = &site.bytes[..reader.current_position()];
    let (alignment, displacement) = Displacement::read(&mut reader)?;
    let lane = &site.bytes[reader.current_position()..];

    let set_aside = operand.map(|ty| site.scratch([ty])[0]);
    set_aside.inspect(|&local| _ = site.code().local_set(local));
    let displacement = displacement.narrow(&mut site.code());
    set_aside.inspect(|&local| _ = site.code().local_get(local));
    let code = site.raw();
    code.extend(opcode);
    alignment.encode(code);
    displacement.encode(code);
    code.extend(lane);
    Ok(())
}

/// Pushes a 64-bit local as 32 bits, or as the most that they hold, which no memory has room for.
fn saturated(code: &mut InstructionSink, local: u32) {
    code.local_get(local).i32_wrap_i64().i32_const(-1);
    code.local_get(local).i64_const(u32::MAX.into()).i64_le_u().select();
}

fn copy_or_fill(is_copy: bool) -> Function {
    let [to, from, length] = [0, 1, 2];
    let mut body = Function::new([]);
    let mut code = body.instructions();
    code.local_get(length).i64_eqz().br_if(0);
    // A host tells the address at which a load traps, and not that at which a copy does.
    for pointer in [to].into_iter().chain(is_copy.then_some(from)) {
        let byte = MemArg { offset: 0, align: 0, memory_index: 0 };
        to_offset(code.local_get(pointer)).i32_load8_u(byte).drop();
    }
    to_offset(code.local_get(to)).local_get(from);
    if is_copy {
        to_offset(&mut code);
    }
    saturated(&mut code, length);
    if is_copy { code.memory_copy(0, 0) } else { code.memory_fill(0) }.end();
    body
}

fn grow() -> Function {
    let mut body = Function::new([]);
    let mut code = body.instructions();
    saturated(&mut code, 0);
    code.memory_grow(0).i64_extend_i32_s().end();
    body
}

/// The offset into the narrowed memory at which the program's static data ends.
pub fn data_end(module: &Module) -> Result<u64> {
    let global = module.export(HEAP_BASE, ExternalKind::Global);
    let address = global.and_then(|index| *module.globals.get(index as usize)?);
    unbiased(address.with_context(|| format!("it does not export {HEAP_BASE}"))?)
}

fn unbiased(address: u64) -> Result<u64> {
    address.checked_sub(BIAS.into()).context("it has data where null pointers must trap")
}

/// Narrows the memory and the table. The table gets `functions`, and `trailer` follows the data.
pub fn sections(
    writer: &mut Writer,
    functions: &BTreeMap<u64, u32>,
    trailer: Vec<u8>,
) -> Result<()> {
    let module = writer.module;
    let data_end = data_end(module)?;
    let pages = (data_end + trailer.len() as u64).div_ceil(PAGE);
    let pages = pages.max(module.memory_pages.saturating_sub(BIAS_PAGES));
    ensure!(
        pages <= MAX_PAGES,
        "its stack and its static data take {} MiB, and a rank has at most {} MiB",
        (pages * PAGE) >> 20,
        (MAX_PAGES * PAGE) >> 20
    );
    writer.replace(MemorySection::new().memory(MemoryType {
        minimum: pages,
        maximum: Some(MAX_PAGES),
        memory64: false,
        shared: false,
        page_size_log2: None,
    }));

    let at = |offset: u64| ConstExpr::i32_const(offset as i32);
    let mut data = DataSection::new();
    for &(address, bytes) in &module.data {
        data.active(0, &at(unbiased(address)?), bytes.iter().copied());
    }
    writer.replace(data.active(0, &at(data_end), trailer));
    writer.replace(&wasm_encoder::DataCountSection { count: data.len() });

    writer.replace(TableSection::new().table(TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: module.table_size,
        maximum: Some(module.table_size),
        shared: false,
    }));
    let mut elements = ElementSection::new();
    for run in Vec::from_iter(functions).chunk_by(|left, right| left.0 + 1 == *right.0) {
        let indices = run.iter().map(|(_, function)| **function).collect();
        elements.active(None, &at(*run[0].0), Elements::Functions(indices));
    }
    writer.replace(&elements);
    Ok(())
}
