//! What only wasm64 needs.

mod convention;
pub mod kinds;

use crate::syntax::{Function, Role};
use crate::wide_loops::{self, Steps};
use crate::{MpiProcedures, Refusal, Warning};

/// RISC-V has wasm64's data layout, and no `REAL(10)`. None of flang's targets passes aggregates
/// as WebAssembly does, and each loses their types in its own way, so flang applies no convention.
pub const FLANG_OPTIONS: &[&str] =
    &["-triple", "riscv64-unknown-linux-gnu", "-mmlir", "--disable-target-rewrite"];

/// Strength reduction is off for C. In Fortran it takes the lower bound out of each subscript, which
/// saves a sparse product a sixth of its time.
pub const CLANG_OPTIONS: &[&str] = &["-mllvm", "-disable-lsr=false"];

/// One loop will do: no program lives to see step 2⁶².
const STEPS: Steps = Steps {
    opening: r#"
 %_most = "arith.constant"() <{value = 4611686018427387904 : KIND}> : () -> KIND
 %_capped = "arith.minui"(%_more, %_most) : (KIND, KIND) -> KIND
 %_final = "arith.select"(%_empty, %_none, %_capped) : (i1, KIND, KIND) -> KIND
 %_to = "fir.convert"(%_final) : (KIND) -> index
RESULT = "fir.do_loop"(%_from, %_to, %_by, FIRST)ATTRIBUTES"#,
    closing: "",
};

pub fn repair(fir: &str, mpi: &MpiProcedures) -> Result<(String, Vec<Warning>), Refusal> {
    kinds::convert(&wide_loops::recount(fir, &STEPS), mpi)
}

/// LLVM serves NINT by C's `lround`, and does not notice that this returns 64 bits here.
fn widen_rounding(line: &mut String) {
    let call = Function::parse(line).filter(|it| it.role == Role::Call);
    if call.is_some_and(|it| regex!(r"^llvm\.l(round|rint)\.i32\.").is_match(it.name))
        && let Some((result, call)) = line.trim_start().split_once(" = ")
    {
        let (wide, call) = (format!("%rounded.{}", &result[1..]), call.replacen("i32", "i64", 2));
        *line = format!("  {wide} = {call}\n  {result} = trunc i64 {wide} to i32");
    }
}

pub fn adapt_calls(lines: &mut Vec<String>) -> Result<(), Refusal> {
    lines.iter_mut().for_each(widen_rounding);
    *lines = lines.iter().flat_map(|it| it.split('\n')).map(String::from).collect();
    convention::apply(lines)
}
