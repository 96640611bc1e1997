//! Reductions of a whole array or along one dimension: the common walk, and those on bits and
//! truth values.

use crate::abi::{Address, Array, Descriptor, Scalar, Source, Type};
use crate::termination::fail;

/// The elements that a MASK= lets through, each with its index in array element order.
pub type Selected<'a> = &'a mut dyn Iterator<Item = (usize, Scalar)>;

/// Reduces the selected elements into a result.
pub type Reducer<'a> = &'a dyn Fn(Selected, Scalar);

fn read_mask(mask: Option<Descriptor>, array: &Array, source: Source) -> Option<Array> {
    let mask = Descriptor::given(mask)?.broadcast(array);
    if !mask.same_shape(array) {
        fail(source, format_args!("MASK= has another shape than its array"));
    }
    Some(mask)
}

fn select(array: &Array, mask: Option<&Array>, reduce: Reducer, result: Scalar) {
    let mut flags = mask.map(Array::scalars);
    let mut passes = || flags.as_mut().is_none_or(|it| it.next().is_some_and(Scalar::is_true));
    reduce(&mut array.scalars().enumerate().filter(|_| passes()), result);
}

/// Reduces a whole array to a `T`, which holds one `element`.
pub fn total<T: Default>(
    array: Descriptor,
    mask: Option<Descriptor>,
    element: Type,
    reduce: Reducer,
    source: Source,
) -> T {
    let (array, mut value) = (array.read(), T::default());
    let result = Array::scalar(Address::of(&mut value), element).first();
    select(&array, read_mask(mask, &array, source).as_ref(), reduce, result);
    value
}

/// Reduces each line along `dim` to one `element` of a new array.
pub fn along(
    array: Descriptor,
    dim: i32,
    mask: Option<Descriptor>,
    element: Type,
    reduce: Reducer,
    source: Source,
) -> Array {
    let array = array.read();
    let axis = array.axis(dim, source);
    let (starts, mut line) = array.split(axis);
    let (mask_starts, mut mask) = read_mask(mask, &array, source).map(|it| it.split(axis)).unzip();
    let mut mask_starts = mask_starts.iter().flat_map(Array::addresses);
    let result = Array::new(element, &starts.extents(), source);
    for (start, reduced) in starts.addresses().zip(result.scalars()) {
        line.base = start;
        if let Some((mask, start)) = mask.as_mut().zip(mask_starts.next()) {
            mask.base = start;
        }
        select(&line, mask.as_ref(), reduce, reduced);
    }
    result
}

/// Exports a reduction whose result has the array's type: an entry for DIM=, and one for each
/// type that it returns by value.
macro_rules! export_reduction {
    ($reduce:expr, $along:ident $(, $total:ident -> $type:ty)*) => {
        #[unsafe(no_mangle)]
        extern "C" fn $along(
            result: Descriptor, array: Descriptor, dim: i32, file: Address, line: i32,
            mask: Option<Descriptor>,
        ) {
            result.write(&along(array, dim, mask, array.element(), &$reduce, Source(file, line)));
        }
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $total(
                array: Descriptor, file: Address, line: i32, _dim: i32, mask: Option<Descriptor>,
            ) -> $type {
                total(array, mask, array.element(), &$reduce, Source(file, line))
            }
        )*
    };
}
pub(super) use export_reduction;

fn bitwise(start: i64, combine: fn(i64, i64) -> i64) -> impl Fn(Selected, Scalar) {
    move |values, result| result.set_integer(values.map(|it| it.1.integer()).fold(start, combine))
}

export_reduction!(bitwise(-1, |a, b| a & b), _FortranAIAllDim, _FortranAIAll1 -> i8,
    _FortranAIAll2 -> i16, _FortranAIAll4 -> i32, _FortranAIAll8 -> i64);
export_reduction!(bitwise(0, |a, b| a | b), _FortranAIAnyDim, _FortranAIAny1 -> i8,
    _FortranAIAny2 -> i16, _FortranAIAny4 -> i32, _FortranAIAny8 -> i64);
export_reduction!(bitwise(0, |a, b| a ^ b), _FortranAIParityDim, _FortranAIParity1 -> i8,
    _FortranAIParity2 -> i16, _FortranAIParity4 -> i32, _FortranAIParity8 -> i64);

/// A reduction that follows from how many values are true and how many there are.
fn tally(verdict: fn(i64, i64) -> i64) -> impl Fn(Selected, Scalar) {
    move |values, result| {
        let count = |(yes, all), (_, it): (_, Scalar)| (yes + i64::from(it.is_true()), all + 1);
        let (yes, all) = values.fold((0, 0), count);
        result.set_integer(verdict(yes, all));
    }
}

macro_rules! export_logical {
    ($($total:ident, $along:ident: $verdict:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $total(array: Descriptor, file: Address, line: i32, _dim: i32) -> bool {
            total(array, None, Type::integer(1), &tally($verdict), Source(file, line))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $along(
            result: Descriptor, array: Descriptor, dim: i32, file: Address, line: i32,
        ) {
            let reduce = tally($verdict);
            result.write(&along(array, dim, None, array.element(), &reduce, Source(file, line)));
        }
    )*};
}

export_logical! {
    _FortranAAll, _FortranAAllDim: |yes, all| (yes == all).into();
    _FortranAAny, _FortranAAnyDim: |yes, _| (yes > 0).into();
    _FortranAParity, _FortranAParityDim: |yes, _| yes % 2;
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACount(array: Descriptor, file: Address, line: i32, _dim: i32) -> i64 {
    total(array, None, Type::integer(8), &tally(|yes, _| yes), Source(file, line))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACountDim(
    result: Descriptor,
    array: Descriptor,
    dim: i32,
    kind: i32,
    file: Address,
    line: i32,
) {
    let reduce = tally(|yes, _| yes);
    result.write(&along(array, dim, None, Type::integer(kind), &reduce, Source(file, line)));
}
