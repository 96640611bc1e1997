//! How x86-64 passes values: integers in one row of registers, and reals in another. A call is
//! harmless if the function finds what it reads in the registers where it looks.

use wasm_encoder::ValType::{F32, F64, I32, I64};
use wasm_encoder::{FuncType, InstructionSink, ValType};

/// The types of the unused parameters that the driver puts before the `...` of a wasm64 function.
/// Without them, its pointer to the further arguments would look like any `long`.
const VARIADIC_MARK: [ValType; 3] = [F64, F32, F64];

/// The linker makes it the first global. It also stands for the further arguments of a call that has
/// none, which a function may read all the same.
pub const STACK_POINTER: u32 = 0;

/// What an argument that the caller leaves out reads as, if it has 64 bits: the usual hidden length
/// of a Fortran CHARACTER argument, and a pointer that traps.
const MISSING_WORD: i64 = 1;

/// A function's type, as C would declare it.
#[derive(Clone, Copy)]
pub struct Prototype<'a> {
    /// The parameters before any `...`.
    pub fixed: &'a [ValType],
    pub is_variadic: bool,
    pub result: Option<ValType>,
}

/// Which of a call's arguments a function reads.
pub struct Pairing {
    /// For each of the function's fixed parameters.
    pub sources: Vec<Option<u32>>,
    /// The fixed arguments that none of them takes, in order.
    pub surplus: Vec<u32>,
}

impl Pairing {
    pub fn lacks_arguments(&self) -> bool {
        self.sources.contains(&None)
    }
}

pub fn is_real(ty: ValType) -> bool {
    matches!(ty, F32 | F64)
}

impl<'a> Prototype<'a> {
    /// Returns nothing for a type with vectors, references or several results.
    pub fn of(ty: &'a FuncType) -> Option<Self> {
        let is_scalar = |ty: &ValType| matches!(ty, I32 | I64 | F32 | F64);
        let marked =
            ty.params().strip_suffix(&[I64]).and_then(|it| it.strip_suffix(&VARIADIC_MARK));
        (ty.params().iter().chain(ty.results()).all(is_scalar) && ty.results().len() < 2).then(
            || {
                let (fixed, result) =
                    (marked.unwrap_or(ty.params()), ty.results().first().copied());
                Self { fixed, is_variadic: marked.is_some(), result }
            },
        )
    }

    /// The parameter of a variadic function that points to its further arguments.
    pub fn rest(self) -> u32 {
        (self.fixed.len() + VARIADIC_MARK.len()) as u32
    }

    /// Pairs the arguments of a call of this type with `parameters`, by row and in order.
    pub fn pair(self, parameters: &[ValType]) -> Pairing {
        let mut surplus = Vec::from_iter(0..self.fixed.len() as u32);
        let take = |&parameter: &ValType| {
            let in_row = |&index: &u32| is_real(self.fixed[index as usize]) == is_real(parameter);
            surplus.iter().position(in_row).map(|position| surplus.remove(position))
        };
        Pairing { sources: parameters.iter().map(take).collect(), surplus }
    }

    /// Whether a call of this type and a function of type `defined` mean the same by each value.
    pub fn agrees_with(self, defined: Prototype, uses_result: bool) -> bool {
        let agree = |left, right| left == right || !is_real(left) && !is_real(right);
        let pairing = self.pair(defined.fixed);
        let mut pairs = pairing.sources.iter().zip(defined.fixed);
        let arguments_agree = pairs.all(|(source, &parameter)| {
            source.is_none_or(|index| agree(self.fixed[index as usize], parameter))
        });
        // A value in the wrong row, as an `int` for a `double`, is one too many and one too few.
        let is_crossed = pairing.lacks_arguments() && !pairing.surplus.is_empty();
        let results_agree = match (self.result.filter(|_| uses_result), defined.result) {
            (None, _) => true,
            (Some(wanted), None) => !is_real(wanted),
            (Some(wanted), Some(given)) => agree(wanted, given),
        };
        arguments_agree && !is_crossed && results_agree
    }

    /// Pushes the argument that `source` names as a `parameter`, or else a missing one.
    pub fn push(self, code: &mut InstructionSink, source: Option<u32>, parameter: ValType) {
        match source {
            Some(index) => convert(code.local_get(index), self.fixed[index as usize], parameter),
            None => push_missing(code, parameter),
        }
    }
}

fn push_missing(code: &mut InstructionSink, ty: ValType) {
    match ty {
        I64 => code.i64_const(MISSING_WORD),
        F32 => code.f32_const(f32::NAN.into()),
        F64 => code.f64_const(f64::NAN.into()),
        _ => code.i32_const(0),
    };
}

/// Pushes what stands between a variadic function's fixed arguments and the pointer to the rest.
pub fn push_mark(code: &mut InstructionSink) {
    VARIADIC_MARK.into_iter().for_each(|ty| push_missing(code, ty));
}

/// Converts the value on the stack. An integer keeps its value, and a real its bits.
pub fn convert(code: &mut InstructionSink, from: ValType, to: ValType) {
    if from == to {
        return;
    }
    match from {
        I32 => code.i64_extend_i32_s(),
        F32 => code.i32_reinterpret_f32().i64_extend_i32_u(),
        F64 => code.i64_reinterpret_f64(),
        _ => &mut *code,
    };
    match to {
        I32 => code.i32_wrap_i64(),
        F32 => code.i32_wrap_i64().f32_reinterpret_i32(),
        F64 => code.f64_reinterpret_i64(),
        _ => &mut *code,
    };
}

/// Turns the result that is `given` into the one that is `wanted`. A missing one is 0.
pub fn convert_result(code: &mut InstructionSink, given: Option<ValType>, wanted: Option<ValType>) {
    match (given, wanted) {
        (Some(given), Some(wanted)) => convert(code, given, wanted),
        (Some(_), None) => _ = code.drop(),
        (None, Some(wanted)) => convert(code.i32_const(0), I32, wanted),
        (None, None) => {}
    }
}
