//! The command line, environment variables, and the usual extensions that ask about the system.

use alloc::vec::Vec;

use super::trimmed;
use crate::abi::system::{self, Errno};
use crate::abi::{Address, Descriptor, Global, Scalar};

// Values for STATUS=.
const TOO_SHORT: i32 = -1;
const MISSING: i32 = 1;

static ARGUMENTS: Global<Vec<&[u8]>> = Global::new(Vec::new());

#[unsafe(no_mangle)]
extern "C" fn _FortranAProgramStart(count: i32, arguments: Address, _: Address, _: Address) {
    let argument =
        |index| arguments.plus(index * size_of::<Address>()).read::<Address>().c_string();
    *ARGUMENTS.get() = (0..count as usize).map(argument).collect();
    super::time::_FortranACpuTime();
}

fn argument(number: i32) -> Option<&'static [u8]> {
    ARGUMENTS.get().get(usize::try_from(number).ok()?).copied()
}

fn optional(argument: Option<Descriptor>) -> Option<Scalar> {
    Descriptor::given(argument).map(|it| it.first())
}

/// Fills in VALUE=, LENGTH= and ERRMSG=, and returns the STATUS=.
fn answer(text: Option<&[u8]>, [value, length, message]: [Option<Descriptor>; 3]) -> i32 {
    let found = text.unwrap_or_default();
    let value = optional(value).inspect(|value| value.set_text(found));
    optional(length).inspect(|length| length.set_integer(found.len() as i64));
    let (status, reason) = match text {
        None => (MISSING, "there is no such value"),
        Some(_) if value.is_some_and(|it| it.size < found.len()) => {
            (TOO_SHORT, "VALUE is too short")
        }
        Some(_) => return 0,
    };
    optional(message).inspect(|message| message.set_text(reason.as_bytes()));
    status
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAArgumentCount() -> i32 {
    ARGUMENTS.get().len().saturating_sub(1) as i32
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAGetCommandArgument(
    number: i32,
    value: Option<Descriptor>,
    length: Option<Descriptor>,
    message: Option<Descriptor>,
    _: Address,
    _: i32,
) -> i32 {
    answer(argument(number), [value, length, message])
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAGetCommand(
    value: Option<Descriptor>,
    length: Option<Descriptor>,
    message: Option<Descriptor>,
    _: Address,
    _: i32,
) -> i32 {
    answer(Some(&ARGUMENTS.get().join(&b' ')), [value, length, message])
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAGetarg(number: &i32, value: Address, length: usize) {
    value.set_text(length, argument(*number).unwrap_or_default());
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAGetEnvVariable(
    name: Descriptor,
    value: Option<Descriptor>,
    length: Option<Descriptor>,
    trim_name: bool,
    message: Option<Descriptor>,
    _: Address,
    _: i32,
) -> i32 {
    let name = name.read().first().bytes();
    let found = system::environment_variable(if trim_name { trimmed(name) } else { name });
    answer(found, [value, length, message])
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAGetPID() -> i32 {
    system::getpid()
}

fn status(outcome: Result<(), Errno>) -> i32 {
    outcome.err().map_or(0, |errno| errno.0)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAGetCwd(path: Descriptor, _: Address, _: i32) -> i32 {
    status(system::working_directory().map(|text| path.read().first().set_text(&text)))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAHostnm(name: Descriptor, _: Address, _: i32) -> i32 {
    status(system::host_name().map(|text| name.read().first().set_text(&text)))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAUnlink(path: Address, length: u64, _: Address, _: i32) -> i32 {
    status(system::remove(trimmed(path.text(length))))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARename(
    from: Descriptor,
    to: Descriptor,
    result: Option<Descriptor>,
    _: Address,
    _: i32,
) {
    let [from, to] = [from, to].map(|path| trimmed(path.read().first().bytes()));
    let code = status(system::rename(from, to));
    optional(result).inspect(|result| result.set_integer(code.into()));
}
