//! Intrinsics on strings.

use core::cmp::Ordering;

use crate::abi::{Address, Array, Descriptor, Source, Type};
use crate::termination::fail;

/// Without trailing blanks.
pub fn trimmed(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
}

/// Compares as if the shorter string were padded with blanks.
pub fn compare(x: &[u8], y: &[u8]) -> Ordering {
    let length = x.len().max(y.len());
    let padded = |text: &[u8], index| text.get(index).copied().unwrap_or(b' ');
    (0..length).map(|index| padded(x, index)).cmp((0..length).map(|index| padded(y, index)))
}

/// The position, from 1, of the first or last index below `count` that passes; else 0.
fn search(count: usize, back: bool, passes: impl Fn(&usize) -> bool) -> u64 {
    let found = if back { (0..count).rfind(passes) } else { (0..count).find(passes) };
    found.map_or(0, |index| index as u64 + 1)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACharacterCompareScalar1(x: Address, y: Address, m: u64, n: u64) -> i32 {
    compare(x.text(m), y.text(n)) as i32
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAIndex1(text: Address, m: u64, part: Address, n: u64, back: bool) -> u64 {
    let (text, part) = (text.text(m), part.text(n));
    search((text.len() + 1).saturating_sub(part.len()), back, |&at| text[at..].starts_with(part))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAScan1(text: Address, m: u64, set: Address, n: u64, back: bool) -> u64 {
    search(m as usize, back, |&at| set.text(n).contains(&text.text(m)[at]))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAVerify1(text: Address, m: u64, set: Address, n: u64, back: bool) -> u64 {
    search(m as usize, back, |&at| !set.text(n).contains(&text.text(m)[at]))
}

/// The forms that flang calls when BACK= is itself an optional argument.
macro_rules! with_optional_back {
    ($($name:ident: $scalar:ident),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            result: Descriptor, text: Descriptor, other: Descriptor, back: Option<Descriptor>,
            kind: i32, file: Address, line: i32,
        ) {
            let back = Descriptor::given(back).is_some_and(|it| it.first().is_true());
            let [m, n] = [text, other].map(|string| string.element().size as u64);
            let position = Array::new(Type::integer(kind), &[], Source(file, line));
            position.first().set_integer($scalar(text.base(), m, other.base(), n, back) as i64);
            result.write(&position);
        }
    )*};
}

with_optional_back!(
    _FortranAIndex: _FortranAIndex1, _FortranAScan: _FortranAScan1, _FortranAVerify: _FortranAVerify1
);

#[unsafe(no_mangle)]
extern "C" fn _FortranATrim(result: Descriptor, text: Descriptor, file: Address, line: i32) {
    let length = trimmed(text.read().first().bytes()).len();
    result.write(&Array::scalar(text.base(), Type::character(length)).packed(Source(file, line)));
}

fn adjust(result: Descriptor, text: Descriptor, source: Source, shift: fn(&mut [u8])) {
    let copy = text.read().packed(source);
    copy.addresses().for_each(|at| shift(at.bytes_mut(copy.element.size)));
    result.write(&copy);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAdjustl(result: Descriptor, text: Descriptor, file: Address, line: i32) {
    adjust(result, text, Source(file, line), |text| {
        text.rotate_left(text.iter().take_while(|&&byte| byte == b' ').count());
    });
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAdjustr(result: Descriptor, text: Descriptor, file: Address, line: i32) {
    adjust(result, text, Source(file, line), |text| text.rotate_left(trimmed(text).len()));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARepeat(
    result: Descriptor,
    text: Descriptor,
    copies: i64,
    file: Address,
    line: i32,
) {
    let (text, source) = (text.read(), Source(file, line));
    let Ok(copies) = usize::try_from(copies) else {
        fail(source, format_args!("REPEAT cannot make {copies} copies"))
    };
    let repeated = Array::new(text.element, &[copies], source);
    repeated.copy_from(&text.broadcast(&repeated));
    result.write(&Array::scalar(repeated.base, Type::character(copies * repeated.element.size)));
}
