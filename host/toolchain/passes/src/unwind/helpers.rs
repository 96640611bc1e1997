//! The globals and the functions that unwinding stands on.

use anyhow::{Context, Result};
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BlockType, ConstExpr, FuncType, Function, GlobalSection, GlobalType, InstructionSink, RefType,
    SectionId, TableSection, TableType, ValType,
};
use wasmpi_target::{BIAS, STACK_OVERFLOW};

use crate::Module;
use crate::calls::STACK_POINTER;
use crate::narrow::to_offset;
use crate::writer::{Additions, Writer};

/// The values of [`Helpers::state`].
const RUNNING: i32 = 0;
const UNWINDING: i32 = 1;
const REWINDING: i32 = 2;

/// Code that goes before a function's own, and returns.
#[derive(Default)]
pub struct Body {
    pub locals: Vec<ValType>,
    pub code: Vec<u8>,
}

pub struct Helpers {
    pub state: u32,
    /// The global below which the running thread's stack pointer may not go. A thread's stack is a
    /// block of the heap, with nothing under it that would trap.
    limit: u32,
    overflow: u32,
    /// Each takes a frame's size, moves the stack pointer by it, and returns the frame's offset.
    pub push: u32,
    pub pop: u32,
    /// The table for exceptions, and the functions that use it once there are any.
    table: u32,
    exceptions: Option<[u32; 2]>,
}

impl Helpers {
    pub fn new(module: &Module, additions: &mut Additions) -> Self {
        let mut trap = Function::new([]);
        trap.instructions().unreachable().end();
        let overflow = additions.function(STACK_OVERFLOW, FuncType::new([], []), trap);
        let (state, table) = (module.globals.len() as u32, module.tables);
        let mut helpers =
            Self { state, limit: state + 1, overflow, push: 0, pop: 0, table, exceptions: None };

        let (mut push, mut pop) = (Function::new([]), Function::new([]));
        let code = &mut push.instructions();
        code.global_get(STACK_POINTER).local_get(0).i64_extend_i32_u().i64_sub();
        helpers.check_stack(code.global_set(STACK_POINTER));
        to_offset(code.global_get(STACK_POINTER)).end();
        let code = &mut pop.instructions();
        to_offset(code.global_get(STACK_POINTER));
        code.global_get(STACK_POINTER).local_get(0).i64_extend_i32_u().i64_add();
        code.global_set(STACK_POINTER).end();
        helpers.push = additions.function("push frame", FuncType::new([I32], [I32]), push);
        helpers.pop = additions.function("pop frame", FuncType::new([I32], [I32]), pop);
        helpers
    }

    pub fn check_stack(&self, code: &mut InstructionSink) {
        code.global_get(STACK_POINTER).global_get(self.limit).i64_lt_s();
        code.if_(BlockType::Empty).call(self.overflow).end();
    }

    pub fn unwind(&self) -> Body {
        let mut body = Body::default();
        let code = &mut InstructionSink::new(&mut body.code);
        code.i32_const(RUNNING).i32_const(UNWINDING).global_get(self.state).select();
        code.global_set(self.state).return_();
        body
    }

    /// It takes a thread's stack pointer, its limit, its thread-local variables, and whether it has
    /// run before. It returns the new stack pointer.
    pub fn resume(&self, thread_main: u32, tls_base: u32) -> Body {
        let mut body = Body::default();
        let code = &mut InstructionSink::new(&mut body.code);
        let swap = |code: &mut InstructionSink| {
            for (parameter, global) in (0..).zip([STACK_POINTER, self.limit, tls_base]) {
                code.global_get(global).local_get(parameter);
                code.global_set(global).local_set(parameter);
            }
        };
        swap(code);
        code.i32_const(REWINDING).i32_const(RUNNING).local_get(3).select().global_set(self.state);
        code.call(thread_main).i32_const(RUNNING).global_set(self.state);
        swap(code);
        code.local_get(0).return_();
        body
    }

    /// An exception cannot lie in memory. The first function puts one in a table and returns its
    /// index, and the second takes it out. Index 0 stays null.
    pub fn exceptions(&mut self, additions: &mut Additions) -> [u32; 2] {
        let (table, null) = (self.table, RefType::EXNREF.heap_type);
        *self.exceptions.get_or_insert_with(|| {
            let (mut park, [exception, index]) = (Function::new([(1, I32)]), [0, 1]);
            let code = &mut park.instructions();
            code.i32_const(0).local_get(exception).ref_is_null().br_if(0).drop();
            code.loop_(BlockType::Empty).local_get(index).i32_const(1).i32_add().local_tee(index);
            code.table_size(table).i32_eq().if_(BlockType::Empty);
            code.ref_null(null).i32_const(1).table_grow(table).drop().end();
            code.local_get(index).table_get(table).ref_is_null().i32_eqz().br_if(0).end();
            code.local_get(index).local_get(exception).table_set(table).local_get(index).end();

            let mut fetch = Function::new([]);
            let code = &mut fetch.instructions();
            code.local_get(0).table_get(table).local_get(0).ref_null(null).table_set(table).end();
            [
                additions.function("park", FuncType::new([ValType::EXNREF], [I32]), park),
                additions.function("fetch", FuncType::new([I32], [ValType::EXNREF]), fetch),
            ]
        })
    }

    pub fn declare(&self, writer: &mut Writer) -> Result<()> {
        let mut globals = GlobalSection::new();
        let mutable = |val_type| GlobalType { val_type, mutable: true, shared: false };
        globals.global(mutable(I32), &ConstExpr::i32_const(RUNNING));
        globals.global(mutable(I64), &ConstExpr::i64_const(0));
        writer.extend_with(SectionId::Global, &globals)?;
        if self.exceptions.is_some() {
            let element_type = RefType::EXNREF;
            let table = TableType {
                element_type,
                table64: false,
                minimum: 1,
                maximum: None,
                shared: false,
            };
            writer.extend_with(SectionId::Table, TableSection::new().table(table))?;
        }
        Ok(())
    }
}

/// The linker puts all thread-local variables in one segment.
pub fn tls_size(module: &Module, tls_base: u32) -> Result<Body> {
    let base = module.globals[tls_base as usize].and_then(|it| it.checked_sub(BIAS.into()));
    let segment = module.data.iter().find(|(address, _)| Some(*address) == base);
    let size = segment.context("its thread-local variables have no segment")?.1.len();
    let mut body = Body::default();
    InstructionSink::new(&mut body.code).i64_const(size as i64).return_();
    Ok(body)
}
