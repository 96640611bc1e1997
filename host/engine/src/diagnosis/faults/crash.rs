//! Words the end of a single rank: a trap, or an exit in the middle of MPI.

use wasmpi_target::{BIAS, STACK_OVERFLOW};

use crate::Rank;
use crate::diagnosis::report::{Label, Report};
use crate::evidence::Trap;
use crate::limits::RUNAWAY_DEPTH;
use crate::source::Frame;
use crate::source::{Place, Places, Visit};
use crate::text::{size, tidied};

/// How many frames a backtrace keeps.
const FRAMES_KEPT: usize = 20;

/// An address this close to null, on either side, is not taken for an overflow of the stack.
const SURELY_NULL: i32 = 1 << 16;

const UNCAUGHT: &str = "a C++ exception was thrown, and nothing caught it";
const OUT_OF_BOUNDS_ACCESS: &str = "out of bounds memory access";

/// Each host's words for an access outside a rank's memory.
const OUT_OF_BOUNDS: &[&str] =
    &["out of bounds memory", "memory access out of bounds", "index out of bounds"];

const LARGE_ARRAY_ADVICE: &str =
    "a large local array belongs on the heap: allocate it, or make it static";

const THREAD_STACK_ADVICE: &str =
    "OMP_STACKSIZE and pthread_attr_setstacksize set the stack of any thread but the first";

/// Library functions that trap on purpose, and what it means to find one on the stack.
const DELIBERATE: [(&str, &str); 5] = [
    ("__assert_fail", "an assertion failed"),
    ("__cxa_throw", "a C++ exception was thrown, and cannot be caught under -m32"),
    ("panic_fmt", "the program panicked"),
    ("raise", "the program raised a signal"),
    ("abort", "the program called abort"),
];

/// Words that either host uses for a trap, and what to try then.
const ADVICE: [(&[&str], &str); 4] = [
    (
        OUT_OF_BOUNDS,
        "natively this is a segmentation fault: look for a wild pointer, an index out of range, \
         or a local array too large for the stack",
    ),
    (&["by zero"], "check the divisor: a count divided among many ranks can be 0"),
    (
        &["indirect call", "signature mismatch", "table", "uninitialized element"],
        "a function pointer is null, or its function has other parameters than the call gives",
    ),
    (
        &["unreachable"],
        "look for undefined behaviour, such as a missing return, or a call that does not match \
         the function's definition",
    ),
];

pub fn trap(places: &mut Places, rank: Rank, trap: &Trap, stack: &[u32]) -> Report {
    let mut frames = places.frames(rank, stack);
    let symbols = places.symbols(rank).map(|symbols| &*symbols);
    let (message, pointer, memory_limit) = match trap {
        Trap::StackOverflow => ("", None, None),
        Trap::Uncaught => (UNCAUGHT, None, None),
        Trap::OutOfBounds { offset, memory_limit } => {
            (OUT_OF_BOUNDS_ACCESS, symbols.and_then(|it| it.pointer_to(*offset)), *memory_limit)
        }
        Trap::Other { message, memory_limit } => (message.as_str(), None, *memory_limit),
    };
    // To a host, an overflow of the C stack is an access out of bounds like any other.
    let out_of_bounds = OUT_OF_BOUNDS.iter().any(|words| message.contains(words));
    let overflows =
        || stack.len() >= RUNAWAY_DEPTH || symbols.is_some_and(|it| it.overflows(stack));
    let may_overflow = out_of_bounds && symbols.is_some_and(|it| it.has_variable_frame(stack));
    // The stack overflows into the same range that catches null pointers, from its far end.
    let reach = if may_overflow { SURELY_NULL } else { BIAS as i32 };
    let past_null = pointer.map(u32::cast_signed).filter(|it| (-SURELY_NULL..reach).contains(it));

    let is_checked_overflow = frames.first().is_some_and(|it| it.function == STACK_OVERFLOW);
    let mut report = match past_null {
        _ if is_checked_overflow => {
            frames.remove(0);
            stack_overflow(rank, &mut frames).help(THREAD_STACK_ADVICE)
        }
        Some(bytes @ ..SURELY_NULL) => null_pointer(rank, bytes, &frames),
        _ if matches!(trap, Trap::StackOverflow) || out_of_bounds && overflows() => {
            stack_overflow(rank, &mut frames)
        }
        Some(bytes) => null_pointer(rank, bytes, &frames),
        None if may_overflow && memory_limit.is_none() => {
            let mut report = other_trap(rank, message, &frames);
            report.message += ", probably a stack overflow";
            report.notes.push("a function here has a variable-length array".into());
            report.help = vec![LARGE_ARRAY_ADVICE.into()];
            report
        }
        None => other_trap(rank, message, &frames),
    };
    if let Some(limit) = memory_limit.map(size) {
        report.notes.push(format!("the rank had run out of memory: its limit is {limit}"));
        report.help = vec!["check what malloc returns, or allow more with --memory".into()];
    }
    report.backtrace = telling(frames);
    if report.backtrace.len() > FRAMES_KEPT {
        report.notes.push(format!("the backtrace stops after {FRAMES_KEPT} frames"));
        report.backtrace.truncate(FRAMES_KEPT);
    }
    report
}

fn label(rank: Rank, frame: Option<&Frame>, text: &str) -> Label {
    Label::at(rank, frame.map(|frame| frame.location.as_slice()).unwrap_or_default(), text)
}

fn stack_overflow(rank: Rank, frames: &mut Vec<Frame>) -> Report {
    let report = Report::error("stack-overflow", "stack overflow");
    let Some(first_repeated) = frames.iter().position(|frame| frame.repeats > 1) else {
        let own = frames.iter().find(|frame| frame.location.is_some());
        return report.label(label(rank, own, "runs out of stack here")).help(LARGE_ARRAY_ADVICE);
    };
    // The innermost frames are only where the stack happened to end. The cause is what repeats.
    frames.drain(..first_repeated);
    let call = frames.iter().rev().max_by_key(|frame| (frame.location.is_some(), frame.repeats));
    report
        .label(label(rank, call, "recurses here until the stack is used up"))
        .help("check that the recursion reaches its base case")
}

fn null_pointer(rank: Rank, bytes: i32, frames: &[Frame]) -> Report {
    let own = frames.iter().position(|frame| frame.location.is_some());
    let callee = own.and_then(|own| frames.get(own.checked_sub(1)?));
    let text = callee.map_or("uses a null pointer here".into(), |callee| {
        format!("gives {} a null pointer here", callee.function)
    });
    let mut report = Report::error("trap", "read or write through a null pointer")
        .label(label(rank, own.map(|own| &frames[own]), &text))
        .help(
            "natively this is a segmentation fault: check what malloc and fopen return, and that \
             every rank sets the pointer",
        );
    report.notes.extend((bytes != 0).then(|| format!("the address is null {bytes:+} bytes")));
    report
}

fn other_trap(rank: Rank, message: &str, frames: &[Frame]) -> Report {
    let own = frames.iter().find(|frame| frame.location.is_some());
    let library = || frames.iter().take_while(|frame| frame.location.is_none());
    // Each C library makes some of these out of the others, so the outermost is the program's.
    let meaning = |frame: &Frame| DELIBERATE.iter().find(|(name, _)| frame.function == *name);
    let deliberate = library().filter_map(meaning).last().filter(|_| message != UNCAUGHT);
    let what = deliberate.map_or(message.trim_start_matches("wasm trap: "), |&(_, what)| what);
    let mut report = Report::error("trap", tidied(what)).label(label(rank, own, "trapped here"));
    if deliberate.is_none() {
        let advice = ADVICE.iter().find(|(words, _)| words.iter().any(|w| message.contains(w)));
        report.help.extend(advice.map(|&(_, advice)| advice.into()));
    }
    report
}

/// The user's frames, and the library function that each of them called. Without line tables
/// there is no telling them apart, and all frames stay.
fn telling(frames: Vec<Frame>) -> Vec<Frame> {
    if frames.iter().all(|frame| frame.location.is_none()) {
        return frames;
    }
    let is_own = |index: usize| frames.get(index).is_some_and(|frame| frame.location.is_some());
    let kept = frames.iter().enumerate().filter(|&(index, _)| is_own(index) || is_own(index + 1));
    kept.map(|(_, frame)| frame.clone()).collect()
}

/// `place` is where the rank called `exit`, if it did, and `last` is its last MPI call, if known.
pub fn early_exit(
    rank: Rank,
    code: i32,
    initialized: bool,
    place: &Place,
    last: Option<&Visit>,
) -> Report {
    let when = if initialized { "without calling MPI_Finalize" } else { "before MPI_Init" };
    let mut report = Report::error("early-exit", format!("exit with code {code} {when}"));
    report.add(match last {
        _ if !place.is_empty() => Label::at(rank, place, "exited here"),
        Some(visit) => Label::on(rank, visit, "exited after this, the last MPI call"),
        None => Label::at(rank, place, "exited"),
    });
    if initialized {
        report.help.push("call MPI_Finalize on every path, or MPI_Abort to end the job".into());
    }
    report
}
