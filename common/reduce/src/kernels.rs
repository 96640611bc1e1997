//! The loops. Operations whose result does not depend on sign or width share one.

use core::cmp::Ordering;

use crate::real::{Half, Quad, Real, Stored};
use crate::{Operator, Scalar};

/// `right = combine(left, right)` for each element, in a form that the compiler vectorises.
fn each<const N: usize, T: Stored<N>>(left: &[u8], right: &mut [u8], combine: impl Fn(T, T) -> T) {
    for (left, right) in left.as_chunks().0.iter().zip(right.as_chunks_mut().0) {
        *right = combine(T::load(*left), T::load(*right)).store();
    }
}

/// Applies an operation that works on one number at a time.
pub fn combine(operator: Operator, scalar: Scalar, left: &[u8], right: &mut [u8]) {
    use {Operator::*, Scalar::*};
    macro_rules! integer {
        ($number:ty) => {
            match operator {
                Sum => each(left, right, <$number>::wrapping_add),
                Product => each(left, right, <$number>::wrapping_mul),
                And => each(left, right, |a: $number, b| ((a != 0) & (b != 0)).into()),
                Or => each(left, right, |a: $number, b| ((a | b) != 0).into()),
                _ => each(left, right, |a: $number, b| ((a != 0) ^ (b != 0)).into()),
            }
        };
    }
    match (operator, scalar) {
        (BitAnd, _) => each(left, right, |a: u8, b| a & b),
        (BitOr, _) => each(left, right, |a: u8, b| a | b),
        (BitXor, _) => each(left, right, |a: u8, b| a ^ b),
        (Min | Max, _) => select(operator == Max, scalar, left, right),
        (_, I8 | U8) => integer!(i8),
        (_, I16 | U16) => integer!(i16),
        (_, I32 | U32) => integer!(i32),
        (_, I64 | U64) => integer!(i64),
        (_, I128) => integer!(i128),
        (_, F16) => sum_or_product::<_, Half>(operator, left, right),
        (_, F32) => sum_or_product::<_, f32>(operator, left, right),
        (_, F64) => sum_or_product::<_, f64>(operator, left, right),
        (_, F128) => sum_or_product::<_, Quad>(operator, left, right),
    }
}

fn sum_or_product<const N: usize, T: Real<N>>(operator: Operator, left: &[u8], right: &mut [u8]) {
    match operator {
        Operator::Sum => each(left, right, T::plus),
        _ => each(left, right, T::times),
    }
}

/// Calls a generic function with the Rust type of a [`Scalar`].
macro_rules! for_scalar {
    ($scalar:expr, $function:ident $arguments:tt) => {
        match $scalar {
            Scalar::I8 => $function::<_, i8> $arguments,
            Scalar::I16 => $function::<_, i16> $arguments,
            Scalar::I32 => $function::<_, i32> $arguments,
            Scalar::I64 => $function::<_, i64> $arguments,
            Scalar::I128 => $function::<_, i128> $arguments,
            Scalar::U8 => $function::<_, u8> $arguments,
            Scalar::U16 => $function::<_, u16> $arguments,
            Scalar::U32 => $function::<_, u32> $arguments,
            Scalar::U64 => $function::<_, u64> $arguments,
            Scalar::F16 => $function::<_, Half> $arguments,
            Scalar::F32 => $function::<_, f32> $arguments,
            Scalar::F64 => $function::<_, f64> $arguments,
            Scalar::F128 => $function::<_, Quad> $arguments,
        }
    };
}

/// `MPI_MIN` and `MPI_MAX`. On a tie or a NaN the right operand stays.
fn select(greatest: bool, scalar: Scalar, left: &[u8], right: &mut [u8]) {
    fn typed<const N: usize, T: Stored<N>>(greatest: bool, left: &[u8], right: &mut [u8]) {
        if greatest {
            each(left, right, |a: T, b| if a > b { a } else { b });
        } else {
            each(left, right, |a: T, b| if a < b { a } else { b });
        }
    }
    for_scalar!(scalar, typed(greatest, left, right));
}

/// `MPI_PROD` on complex numbers, each a real and then an imaginary `part`.
pub fn multiply_complex(part: Scalar, left: &[u8], right: &mut [u8]) {
    fn typed<const N: usize, T: Real<N>>(left: &[u8], right: &mut [u8]) {
        let left = left.as_chunks().0.as_chunks::<2>().0;
        let right = right.as_chunks_mut().0.as_chunks_mut::<2>().0;
        for (left, right) in left.iter().zip(right) {
            let [a, b, c, d] = [left[0], left[1], right[0], right[1]].map(T::load);
            right[0] = a.times(c).plus(b.times(d).negated()).store();
            right[1] = a.times(d).plus(b.times(c)).store();
        }
    }
    match part {
        Scalar::F16 => typed::<_, Half>(left, right),
        Scalar::F32 => typed::<_, f32>(left, right),
        Scalar::F64 => typed::<_, f64>(left, right),
        _ => typed::<_, Quad>(left, right),
    }
}

/// `MPI_MINLOC` and `MPI_MAXLOC`. Equal values keep the lower index.
pub fn locate(greatest: bool, value: Scalar, index: Scalar, left: &[u8], right: &mut [u8]) {
    let better = if greatest { Ordering::Greater } else { Ordering::Less };
    let split = value.width();
    let width = split + index.width();
    for (left, right) in left.chunks_exact(width).zip(right.chunks_exact_mut(width)) {
        let left_wins = match compare(value, left, right) {
            Some(Ordering::Equal) => {
                compare(index, &left[split..], &right[split..]) == Some(Ordering::Less)
            }
            order => order == Some(better),
        };
        if left_wins {
            right.copy_from_slice(left);
        }
    }
}

/// Orders the numbers with which `left` and `right` begin.
#[inline(never)]
fn compare(scalar: Scalar, left: &[u8], right: &[u8]) -> Option<Ordering> {
    fn typed<const N: usize, T: Stored<N>>(left: &[u8], right: &[u8]) -> Option<Ordering> {
        T::load(*left.first_chunk()?).partial_cmp(&T::load(*right.first_chunk()?))
    }
    for_scalar!(scalar, typed(left, right))
}
