//! Makes atomic instructions plain, since those who share memory never run at the same time.
//!
//! They take turns instead, and each atomic instruction is a place where a turn may end. Objects are
//! compiled with atomics, or LLVM would make them plain by itself, and thread-local variables too.

use anyhow::{Result, bail};
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{BlockType, Encode, FuncType, Function, ValType};
use wasmparser::BinaryReader;

use crate::Module;
use crate::calls::STACK_POINTER;
use crate::narrow::Displacement;
use crate::writer::{Additions, Site};

/// The function of libmpi that may let another thread or rank run. Only a program that can share
/// memory has it.
pub const TURN: &str = "wasmpi_turn";

/// A function that calls no other may have a frame of this size below the stack pointer.
const RED_ZONE: i64 = 128;

const FENCE: u32 = 0x03;
/// From here on, each operation has an opcode for each of the [`WIDTHS`].
const FIRST_ACCESS: u32 = 0x10;

/// The type on the stack, the bits in memory, and the opcodes of the plain load and store.
const WIDTHS: [(ValType, u32, u8, u8); 7] = [
    (I32, 32, 0x28, 0x36),
    (I64, 64, 0x29, 0x37),
    (I32, 8, 0x2d, 0x3a),
    (I32, 16, 0x2f, 0x3b),
    (I64, 8, 0x31, 0x3c),
    (I64, 16, 0x33, 0x3d),
    (I64, 32, 0x35, 0x3e),
];

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Load,
    Store,
    /// With the opcodes of its `i32` and `i64` arithmetic.
    Modify(u8, u8),
    Exchange,
    CompareExchange,
}

/// In the order of their opcodes. The arithmetic is `add`, `sub`, `and`, `or` and `xor`.
const OPERATIONS: [Operation; 9] = [
    Operation::Load,
    Operation::Store,
    Operation::Modify(0x6a, 0x7c),
    Operation::Modify(0x6b, 0x7d),
    Operation::Modify(0x71, 0x83),
    Operation::Modify(0x72, 0x84),
    Operation::Modify(0x73, 0x85),
    Operation::Exchange,
    Operation::CompareExchange,
];

/// Adds the function that is to follow each atomic instruction, if the module needs one.
pub fn turn(module: &Module, additions: &mut Additions) -> Option<u32> {
    let (turn, mut body) = (module.function_named(TURN)?, Function::new([]));
    let code = &mut body.instructions();
    code.global_get(STACK_POINTER).i64_const(RED_ZONE).i64_sub().global_set(STACK_POINTER);
    code.call(turn);
    code.global_get(STACK_POINTER).i64_const(RED_ZONE).i64_add().global_set(STACK_POINTER).end();
    Some(additions.function("atomic", FuncType::new([], []), body))
}

/// Replaces the instruction, whose prefix `reader` has read.
pub fn lower(site: &mut Site, mut reader: BinaryReader) -> Result<()> {
    let opcode = reader.read_var_u32()?;
    if opcode == FENCE {
        site.code().nop();
        return Ok(());
    }
    let index = opcode.wrapping_sub(FIRST_ACCESS) as usize;
    let Some(&operation) = OPERATIONS.get(index / WIDTHS.len()) else {
        bail!("it has the instruction {:?}, which needs threads", site.operator);
    };
    let (ty, bits, load, store) = WIDTHS[index % WIDTHS.len()];
    let (alignment, displacement) = Displacement::read(&mut reader)?;
    let access = |site: &mut Site, opcode, displacement: u32| {
        site.raw().push(opcode);
        alignment.encode(site.raw());
        displacement.encode(site.raw());
    };
    if operation == Operation::Load {
        let displacement = displacement.narrow(&mut site.code());
        access(site, load, displacement);
        return Ok(());
    }

    let [address, operand, expected, old] = site.scratch([I32, ty, ty, ty]);
    site.code().local_set(operand);
    if operation == Operation::CompareExchange {
        site.code().local_set(expected);
    }
    let displacement = displacement.narrow(&mut site.code());
    site.code().local_set(address);
    let access = |site: &mut Site, opcode| access(site, opcode, displacement);
    if operation != Operation::Store {
        site.code().local_get(address);
        access(site, load);
        site.code().local_tee(old);
    }
    match operation {
        Operation::Load => {}
        Operation::Store | Operation::Exchange => {
            site.code().local_get(address).local_get(operand);
            access(site, store);
        }
        Operation::Modify(narrow, wide) => {
            site.code().local_get(address).local_get(old).local_get(operand);
            site.raw().push(if ty == I32 { narrow } else { wide });
            access(site, store);
        }
        Operation::CompareExchange => {
            let (mask, mut code) = (u64::MAX >> (64 - bits), site.code());
            code.local_get(old).local_get(expected);
            match ty {
                I32 => code.i32_const(mask as i32).i32_and().i32_eq(),
                _ => code.i64_const(mask as i64).i64_and().i64_eq(),
            };
            code.if_(BlockType::Empty).local_get(address).local_get(operand);
            access(site, store);
            site.code().end();
        }
    }
    Ok(())
}
