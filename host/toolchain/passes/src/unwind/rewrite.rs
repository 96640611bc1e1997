//! Rewrites one function so that it can unwind and rewind.
//!
//! An arm `A step B step C` becomes the following, so that it can be entered at either step. The
//! operand stack is in locals at each `end`.
//!
//! ```text
//! block block  (branch on the call to resume)  A  end step B  end step C
//! ```

use std::collections::{BTreeSet, HashMap};

use wasm_encoder::ValType::{F32, F64, I32, I64, V128};
use wasm_encoder::{BlockType, Catch, InstructionSink, MemArg, ValType};
use wasmparser::Operator;

use super::helpers::Helpers;
use super::liveness;
use super::survey::{Arm, Slot, Step, Survey};
use crate::writer::Additions;

pub struct Rewritten {
    /// They follow the function's own.
    pub locals: Vec<ValType>,
    pub prologue: Vec<u8>,
    /// What takes the place of instructions, by their offsets.
    pub edits: HashMap<usize, Vec<u8>>,
}

/// An arm that is being written.
struct Open<'a> {
    /// Those still to come.
    steps: &'a [Step],
    /// How many added blocks are open in it.
    added: u32,
}

struct Rewriter<'a> {
    survey: &'a Survey<'a>,
    /// The function's own, and then the added ones.
    locals: Vec<ValType>,
    slots: HashMap<Slot, u32>,
    saved: BTreeSet<u32>,
    /// The local with the number of the call to rewind to, or 0.
    target: u32,
    open: Vec<Open<'a>>,
    code: Vec<u8>,
}

impl<'a> Rewriter<'a> {
    fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    fn local_for(&mut self, slot: Slot) -> u32 {
        *self.slots.entry(slot).or_insert_with(|| {
            self.locals.push(slot.1);
            self.locals.len() as u32 - 1
        })
    }

    /// Has `between` run with an empty stack.
    fn around(&mut self, stack: &[Slot], between: impl FnOnce(&mut InstructionSink)) {
        let locals = Vec::from_iter(stack.iter().map(|&slot| self.local_for(slot)));
        let code = &mut self.code();
        locals.iter().rev().for_each(|&local| _ = code.local_set(local));
        between(code);
        locals.iter().for_each(|&local| _ = code.local_get(local));
    }

    fn begin_arm(&mut self, start: usize) {
        let Some(Arm { parameters, steps }) = self.survey.arms.get(&start) else {
            return self.open.push(Open { steps: &[], added: 0 });
        };
        // A step at the very start needs no block.
        let first = usize::from(steps[0].instruction == start);
        let (added, target) = ((steps.len() - first) as u32, self.target);
        self.open.push(Open { steps, added });
        if added == 0 {
            return;
        }
        self.around(parameters, |code| {
            (0..added).for_each(|_| _ = code.block(BlockType::Empty));
            code.local_get(target).if_(BlockType::Empty);
            for index in (first..steps.len()).rev() {
                let before = index.checked_sub(1).map_or(0, |before| steps[before].last_call);
                code.local_get(target).i32_const(before as i32).i32_gt_u();
                code.br_if((1 + index - first) as u32);
            }
            code.end();
        });
    }

    /// The step that is this instruction, once the code that leads into it is written.
    fn begin_step(&mut self, instruction: usize) -> Option<&'a Step> {
        let arm = self.open.last_mut()?;
        let (step, later) = arm.steps.split_first().filter(|it| it.0.instruction == instruction)?;
        arm.steps = later;
        let is_indirect =
            matches!(self.survey.instructions[instruction].operator, Operator::CallIndirect { .. });
        if arm.added as usize > later.len() {
            arm.added -= 1;
            self.around(&step.stack, |code| _ = code.end());
        }
        // The callee has its own arguments again, but the call needs its pointer.
        for &slot in step.stack[..step.kept].iter().chain(step.stack.last().filter(|_| is_indirect))
        {
            let local = self.local_for(slot);
            self.saved.insert(local);
        }
        Some(step)
    }

    /// The depth of a label, with the added blocks. The function's own lies outside one more.
    fn depth(&self, label: u32) -> u32 {
        let crossed = self.open.iter().rev().take(label as usize + 1);
        let is_function = label as usize + 1 == self.open.len();
        label + crossed.map(|arm| arm.added).sum::<u32>() + u32::from(is_function)
    }

    fn catch(&self, catch: &wasmparser::Catch) -> Catch {
        use wasmparser::Catch::*;
        match *catch {
            One { tag, label } => Catch::One { tag, label: self.depth(label) },
            OneRef { tag, label } => Catch::OneRef { tag, label: self.depth(label) },
            All { label } => Catch::All { label: self.depth(label) },
            AllRef { label } => Catch::AllRef { label: self.depth(label) },
        }
    }

    fn instruction(&mut self, index: usize, state: u32) {
        use Operator::*;
        let (instruction, target) = (&self.survey.instructions[index], self.target);
        let step = self.begin_step(index);
        match (&instruction.operator, step) {
            (&Br { relative_depth }, _) => {
                let depth = self.depth(relative_depth);
                self.code().br(depth);
            }
            (&BrIf { relative_depth }, _) => {
                let depth = self.depth(relative_depth);
                self.code().br_if(depth);
            }
            (BrTable { targets }, _) => {
                let depths = Vec::from_iter(targets.targets().flatten().map(|it| self.depth(it)));
                let default = self.depth(targets.default());
                self.code().br_table(depths, default);
            }
            (TryTable { try_table }, _) => {
                let catches = Vec::from_iter(try_table.catches.iter().map(|it| self.catch(it)));
                let ty = match try_table.ty {
                    wasmparser::BlockType::Empty => BlockType::Empty,
                    wasmparser::BlockType::FuncType(ty) => BlockType::FunctionType(ty),
                    wasmparser::BlockType::Type(ty) => {
                        BlockType::Result(crate::module::encodable(&[ty]).map_or(I32, |it| it[0]))
                    }
                };
                self.code().try_table(ty, catches);
            }
            (If { .. }, Some(step)) => {
                let code = &mut self.code();
                code.local_get(target).i32_const(step.last_of_then as i32).i32_le_u();
                code.local_get(target).i32_eqz().select();
                self.code.extend(instruction.bytes);
            }
            (Call { .. } | CallIndirect { .. }, Some(step)) => {
                self.code().i32_const(0).local_set(target);
                self.code.extend(instruction.bytes);
                let unwinding = self.depth(self.open.len() as u32 - 1) - 1;
                let code = &mut self.code();
                code.i32_const(step.last_call as i32).global_get(state).br_if(unwinding).drop();
            }
            _ => self.code.extend(instruction.bytes),
        }
        if matches!(instruction.operator, End | Else) {
            self.open.pop();
        }
        if let Block { .. } | Loop { .. } | If { .. } | TryTable { .. } | Else =
            instruction.operator
        {
            self.begin_arm(index + 1);
        }
    }
}

/// Where each saved local lies in the frame, and the frame's size.
fn frame(saved: &BTreeSet<u32>, locals: &[ValType]) -> (Vec<(u32, ValType, MemArg)>, i32) {
    let mut size = 0;
    let place = |&local: &u32| {
        let (ty, offset) = (locals[local as usize], size);
        size += if ty == V128 { 16 } else { 8 };
        (local, ty, MemArg { offset, align: 0, memory_index: 0 })
    };
    (saved.iter().map(place).collect(), size.next_multiple_of(16) as i32)
}

pub fn function(survey: &Survey, helpers: &mut Helpers, additions: &mut Additions) -> Rewritten {
    let own = survey.locals.len();
    let [target, base] = [own as u32, own as u32 + 1];
    let mut rewriter = Rewriter {
        survey,
        locals: [&survey.locals[..], &[I32, I32]].concat(),
        slots: HashMap::new(),
        saved: liveness::saved_locals(survey).into_iter().chain([target]).collect(),
        target,
        open: Vec::new(),
        code: Vec::new(),
    };
    rewriter.code().block(BlockType::Result(I32));
    rewriter.begin_arm(0);
    let (opening, mut edits) = (std::mem::take(&mut rewriter.code), HashMap::new());
    let last = survey.instructions.len() - 1;
    for (index, instruction) in survey.instructions[..last].iter().enumerate() {
        rewriter.instruction(index, helpers.state);
        if rewriter.code != instruction.bytes {
            edits.insert(instruction.offset, rewriter.code.clone());
        }
        rewriter.code.clear();
    }

    let (places, size) = frame(&rewriter.saved, &rewriter.locals);
    let (mut prologue, mut epilogue) = (Vec::new(), Vec::new());
    let (pop, push) =
        (&mut InstructionSink::new(&mut prologue), &mut InstructionSink::new(&mut epilogue));
    pop.global_get(helpers.state).if_(BlockType::Empty);
    pop.i32_const(size).call(helpers.pop).local_set(base);
    push.return_().end().local_set(target).i32_const(size).call(helpers.push).local_set(base);
    for (local, ty, place) in places {
        let (pop, push) = (pop.local_get(base), push.local_get(base).local_get(local));
        match ty {
            I32 => (pop.i32_load(place), push.i32_store(place)),
            I64 => (pop.i64_load(place), push.i64_store(place)),
            F32 => (pop.f32_load(place), push.f32_store(place)),
            F64 => (pop.f64_load(place), push.f64_store(place)),
            V128 => (pop.v128_load(place), push.v128_store(place)),
            ValType::Ref(_) => {
                let [park, fetch] = helpers.exceptions(additions);
                (pop.i32_load(place).call(fetch), push.call(park).i32_store(place))
            }
        };
        pop.local_set(local);
    }
    pop.end();
    for result in survey.results {
        match *result {
            I32 => push.i32_const(0),
            I64 => push.i64_const(0),
            F32 => push.f32_const(0.0.into()),
            F64 => push.f64_const(0.0.into()),
            V128 => push.v128_const(0),
            ValType::Ref(ty) => push.ref_null(ty.heap_type),
        };
    }
    push.end();
    edits.insert(survey.instructions[last].offset, epilogue);
    prologue.extend(opening);
    Rewritten { locals: rewriter.locals.split_off(own), prologue, edits }
}
