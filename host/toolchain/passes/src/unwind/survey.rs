//! Where in a function the calls are that may unwind, and what is on the operand stack on the way.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use wasm_encoder::ValType;
use wasmparser::{BlockType, FuncToValidate, Operator, ValidatorResources};

use super::graph::Unwinders;
use crate::Module;
use crate::module::encodable;

/// A value on the operand stack: how many lie under it in the whole function, and its type.
pub type Slot = (u32, ValType);

/// A call that may unwind, or a block, a loop, an `if` or a `try_table` with one inside.
pub struct Step {
    pub instruction: usize,
    /// The number of its last call. Calls count from 1.
    pub last_call: u32,
    /// For an `if`, that of the last call before its `else`.
    pub last_of_then: u32,
    /// What its arm has on the stack before it.
    pub stack: Vec<Slot>,
    /// How many of those outlast it. The rest are its operands.
    pub kept: usize,
}

/// The instructions of the function, of a block, or of one half of an `if`.
#[derive(Default)]
pub struct Arm {
    pub parameters: Vec<Slot>,
    pub steps: Vec<Step>,
}

pub struct Instruction<'a> {
    pub operator: Operator<'a>,
    pub offset: usize,
    pub bytes: &'a [u8],
}

pub struct Survey<'a> {
    pub instructions: Vec<Instruction<'a>>,
    /// Those with steps, by their first instructions.
    pub arms: HashMap<usize, Arm>,
    /// The instruction of each call.
    pub calls: Vec<usize>,
    pub locals: Vec<ValType>,
    pub parameters: usize,
    pub results: &'a [ValType],
}

/// An arm that has not ended, and the step that its block would be.
struct Open {
    start: usize,
    arm: Arm,
    step: Step,
    calls_before: u32,
    /// No code in it can run.
    is_dead: bool,
}

impl<'a> Survey<'a> {
    pub fn of(
        module: &'a Module<'a>,
        body: usize,
        function: FuncToValidate<ValidatorResources>,
        unwinders: &Unwinders,
    ) -> Result<Self> {
        use Operator::*;
        let (body, ty) = (&module.bodies[body], module.type_of(function.index));
        let mut validator = function.into_validator(Default::default());
        validator.read_locals(&mut body.get_binary_reader())?;
        let locals = (0..validator.len_locals()).filter_map(|it| validator.get_local_type(it));
        let mut survey = Self {
            instructions: Vec::new(),
            arms: HashMap::new(),
            calls: Vec::new(),
            locals: encodable(&Vec::from_iter(locals))?,
            parameters: ty.params().len(),
            results: ty.results(),
        };
        let parameters_of = |block: &BlockType| match *block {
            BlockType::FuncType(ty) => module.types[ty as usize].params().len(),
            _ => 0,
        };
        let step = |instruction, stack: Vec<Slot>, operands: usize| Step {
            instruction,
            last_call: 0,
            last_of_then: 0,
            kept: stack.len().saturating_sub(operands),
            stack,
        };
        let whole = step(0, Vec::new(), 0);
        let mut open = vec![Open {
            start: 0,
            arm: Arm::default(),
            step: whole,
            calls_before: 0,
            is_dead: false,
        }];

        let mut operators = body.get_operators_reader()?;
        while !operators.eof() {
            let (operator, offset) = operators.read_with_offset()?;
            let (index, calls) = (survey.instructions.len(), survey.calls.len() as u32);
            let frame = validator.get_control_frame(0).context("code follows a function's end")?;
            let is_dead = frame.unreachable || open.last().is_some_and(|it| it.is_dead);
            let stack = || -> Result<Vec<Slot>> {
                let height = validator.operand_stack_height();
                let heights = frame.height as u32..if is_dead { 0 } else { height };
                let ty = |at: u32| validator.get_operand_type((height - 1 - at) as usize).flatten();
                let types = encodable(&Vec::from_iter(heights.clone().filter_map(ty)))?;
                Ok(heights.zip(types).collect())
            };
            match &operator {
                Block { blockty: ty }
                | Loop { blockty: ty }
                | If { blockty: ty }
                | TryTable { try_table: wasmparser::TryTable { ty, .. } } => {
                    let condition = usize::from(matches!(operator, If { .. }));
                    let step = step(index, stack()?, parameters_of(ty) + condition);
                    let parameters =
                        step.stack[step.kept..].iter().copied().take(parameters_of(ty));
                    let arm = Arm { parameters: parameters.collect(), steps: Vec::new() };
                    open.push(Open { start: index + 1, arm, step, calls_before: calls, is_dead });
                }
                Else => {
                    let block = open.last_mut().context("an `else` stands alone")?;
                    let next = Arm { parameters: block.arm.parameters.clone(), steps: Vec::new() };
                    survey.close(block.start, std::mem::replace(&mut block.arm, next));
                    (block.start, block.step.last_of_then) = (index + 1, calls);
                }
                End => {
                    let Open { start, arm, mut step, calls_before, .. } =
                        open.pop().context("an `end` stands alone")?;
                    survey.close(start, arm);
                    step.last_call = calls;
                    if start == step.instruction + 1 {
                        step.last_of_then = calls;
                    }
                    if let Some(outer) = open.last_mut().filter(|_| calls > calls_before) {
                        outer.arm.steps.push(step);
                    }
                }
                _ if is_dead || !unwinders.may_unwind(&operator) => {}
                call => {
                    let operands = match *call {
                        Call { function_index } => module.type_of(function_index).params().len(),
                        CallIndirect { type_index, .. } => {
                            module.types[type_index as usize].params().len() + 1
                        }
                        _ => bail!("it has threads and tail calls; compile without -mtail-call"),
                    };
                    survey.calls.push(index);
                    let step = Step { last_call: calls + 1, ..step(index, stack()?, operands) };
                    open.last_mut().context("a call stands alone")?.arm.steps.push(step);
                }
            }
            validator.op(offset, &operator)?;
            let bytes = &module.bytes[offset..operators.original_position()];
            survey.instructions.push(Instruction { operator, offset, bytes });
        }
        Ok(survey)
    }

    fn close(&mut self, start: usize, arm: Arm) {
        if !arm.steps.is_empty() {
            self.arms.insert(start, arm);
        }
    }
}
