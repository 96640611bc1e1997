//! Sums and products: SUM, PRODUCT, NORM2, DOT_PRODUCT, MATMUL and powers of complex numbers.
//! Each adds in array element order and in the precision of its result, as gfortran does.
//!
//! flang has a `Matmul` for each pair of types, which the toolchain maps to the one here.

use alloc::vec;
use alloc::vec::Vec;

use num_complex::{Complex, Complex32, Complex64};

use super::reduction::{Selected, along, export_reduction, total};
use crate::abi::{Address, Array, Category, Descriptor, Scalar, Source, Type, system};
use crate::termination::fail;

/// A type in which to add and multiply. Integers of all kinds are `i64`, and LOGICAL is `bool`.
trait Number: Copy {
    const ZERO: Self;
    const ONE: Self;
    /// Converts an element of this or a lower type.
    fn load(from: Scalar) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    fn store(self, to: Scalar) {
        to.address.write(self);
    }

    fn conjugate(self) -> Self {
        self
    }
}

macro_rules! number {
    ($type:ty: $zero:expr, $one:expr, $load:expr, $plus:expr, $times:expr $(, $extra:item)?) => {
        impl Number for $type {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            fn load(from: Scalar) -> Self { $load(from) }
            fn plus(self, other: Self) -> Self { $plus(self, other) }
            fn times(self, other: Self) -> Self { $times(self, other) }
            $($extra)?
        }
    };
}

macro_rules! floating {
    ($($real:ty),*) => {$(
        number!($real: 0.0, 1.0, |it: Scalar| it.real() as _, |a, b| a + b, |a, b| a * b);
        number!(Complex<$real>: Complex::new(0.0, 0.0), Complex::new(1.0, 0.0),
            |it: Scalar| Complex::new(it.real() as _, it.imaginary() as _),
            |a, b| a + b, |a, b| a * b, fn conjugate(self) -> Self { self.conj() });
    )*};
}

floating!(f32, f64);
number!(i64: 0, 1, Scalar::integer, i64::wrapping_add, i64::wrapping_mul,
    fn store(self, to: Scalar) { to.set_integer(self) });
number!(bool: false, true, Scalar::is_true, |a, b| a | b, |a, b| a & b,
    fn store(self, to: Scalar) { to.set_integer(self.into()) });

/// Calls a generic function with the `Number` that suits a type or a scalar.
macro_rules! for_type {
    ($element:expr, $function:ident $arguments:tt) => {
        match ($element.category, $element.size) {
            (Category::Real, 4) => $function::<f32> $arguments,
            (Category::Real, _) => $function::<f64> $arguments,
            (Category::Complex, 8) => $function::<Complex32> $arguments,
            (Category::Complex, _) => $function::<Complex64> $arguments,
            (Category::Logical, _) => $function::<bool> $arguments,
            _ => $function::<i64> $arguments,
        }
    };
}

fn sum(values: Selected, result: Scalar) {
    fn add<T: Number>(values: Selected, result: Scalar) {
        values.fold(T::ZERO, |sum, (_, value)| sum.plus(T::load(value))).store(result);
    }
    for_type!(result, add(values, result));
}

fn product(values: Selected, result: Scalar) {
    fn multiply<T: Number>(values: Selected, result: Scalar) {
        values.fold(T::ONE, |product, (_, value)| product.times(T::load(value))).store(result);
    }
    for_type!(result, multiply(values, result));
}

// A complex result comes back through a first argument, whether flang names it or the ABI adds it.
export_reduction!(sum, _FortranASumDim, _FortranASumInteger1 -> i8, _FortranASumInteger2 -> i16,
    _FortranASumInteger4 -> i32, _FortranASumInteger8 -> i64, _FortranASumReal4 -> f32,
    _FortranASumReal8 -> f64, _FortranACppSumComplex4 -> Complex32,
    _FortranACppSumComplex8 -> Complex64);
export_reduction!(product, _FortranAProductDim, _FortranAProductInteger1 -> i8,
    _FortranAProductInteger2 -> i16, _FortranAProductInteger4 -> i32,
    _FortranAProductInteger8 -> i64, _FortranAProductReal4 -> f32, _FortranAProductReal8 -> f64,
    _FortranACppProductComplex4 -> Complex32, _FortranACppProductComplex8 -> Complex64);

/// Squares are taken relative to the largest value so far, so that they cannot overflow.
fn norm(values: Selected, result: Scalar) {
    let (mut largest, mut squares) = (0.0, 0.0);
    for value in values.map(|(_, value)| value.real().abs()).filter(|&value| value != 0.0) {
        if value > largest {
            squares = 1.0 + squares * (largest / value) * (largest / value);
            largest = value;
        } else {
            squares += (value / largest) * (value / largest);
        }
    }
    result.set_real(largest * system::sqrt(squares));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranANorm2_4(array: Descriptor, file: Address, line: i32, _dim: i32) -> f32 {
    total(array, None, array.element(), &norm, Source(file, line))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranANorm2_8(array: Descriptor, file: Address, line: i32, _dim: i32) -> f64 {
    total(array, None, array.element(), &norm, Source(file, line))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranANorm2Dim(
    result: Descriptor,
    array: Descriptor,
    dim: i32,
    file: Address,
    line: i32,
) {
    result.write(&along(array, dim, None, array.element(), &norm, Source(file, line)));
}

fn dot_product<T: Number>(x: Descriptor, y: Descriptor, source: Source) -> T {
    let (x, y) = (x.read(), y.read());
    if x.count() != y.count() {
        fail(source, format_args!("DOT_PRODUCT of {} and {} elements", x.count(), y.count()));
    }
    let terms = x.scalars().zip(y.scalars()).map(|(x, y)| T::load(x).conjugate().times(T::load(y)));
    terms.fold(T::ZERO, T::plus)
}

macro_rules! export_dot_product {
    ($($name:ident: $number:ty $(as $narrow:ty)? => $result:ty),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: Descriptor, y: Descriptor, file: Address, line: i32) -> $result {
            dot_product::<$number>(x, y, Source(file, line)) $(as $narrow)?
        }
    )*};
}

export_dot_product!(
    _FortranADotProductInteger1: i64 as i8 => i8, _FortranADotProductInteger2: i64 as i16 => i16,
    _FortranADotProductInteger4: i64 as i32 => i32, _FortranADotProductInteger8: i64 => i64,
    _FortranADotProductReal4: f32 => f32, _FortranADotProductReal8: f64 => f64,
    _FortranACppDotProductComplex4: Complex32 => Complex32,
    _FortranACppDotProductComplex8: Complex64 => Complex64,
    _FortranADotProductLogical: bool => bool
);

/// The type of the product of two elements.
fn promoted(x: Type, y: Type) -> Type {
    let category = if x.category > y.category { x.category } else { y.category };
    let kind = |it: Type| match it.category {
        Category::Complex => it.size / 2,
        Category::Integer if category != Category::Integer => 0,
        _ => it.size,
    };
    Type::new(category, kind(x).max(kind(y)) * if category == Category::Complex { 2 } else { 1 })
}

/// Builds each column of the result from whole columns of `x`, a loop that vectorizes.
fn multiply_matrices<T: Number>(result: &Array, x: &Array, y: &Array, rows: usize, inner: usize) {
    let x: Vec<T> = x.scalars().map(T::load).collect();
    let (mut factors, mut results) = (y.scalars().map(T::load), result.scalars());
    let mut column = vec![T::ZERO; rows];
    for _ in 0..result.count() / rows {
        column.fill(T::ZERO);
        for (terms, factor) in x.chunks_exact(rows).take(inner).zip(&mut factors) {
            for (sum, term) in column.iter_mut().zip(terms) {
                *sum = sum.plus(term.times(factor));
            }
        }
        column.iter().zip(&mut results).for_each(|(sum, to)| sum.store(to));
    }
}

fn matmul(x: &Array, y: &Array, source: Source) -> Array {
    let (mut extents, right) = (x.extents(), y.extents());
    let inner = extents.pop().unwrap_or(0);
    if inner != right[0] {
        fail(source, format_args!("MATMUL of shapes {:?} and {right:?}", x.extents()));
    }
    let rows = extents.first().copied().unwrap_or(1);
    extents.extend(right.get(1));
    let result = Array::new(promoted(x.element, y.element), &extents, source);
    if rows > 0 {
        for_type!(result.element, multiply_matrices(&result, x, y, rows, inner));
    }
    result
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAMatmul(
    result: Descriptor,
    x: Descriptor,
    y: Descriptor,
    file: Address,
    line: i32,
) {
    result.write(&matmul(&x.read(), &y.read(), Source(file, line)));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAMatmulTranspose(
    result: Descriptor,
    x: Descriptor,
    y: Descriptor,
    file: Address,
    line: i32,
) {
    let mut x = x.read();
    x.dimensions.reverse();
    result.write(&matmul(&x, &y.read(), Source(file, line)));
}

fn power<T: Number>(mut base: T, mut exponent: u64) -> T {
    let mut result = T::ONE;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = result.times(base);
        }
        (base, exponent) = (base.times(base), exponent / 2);
    }
    result
}

macro_rules! export_power {
    ($($name:ident($complex:ty, $integer:ty)),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(base: $complex, exponent: $integer) -> $complex {
            power(if exponent < 0 { base.inv() } else { base }, exponent.unsigned_abs().into())
        }
    )*};
}

export_power!(
    _FortranAcpowi(Complex32, i32),
    _FortranAcpowk(Complex32, i64),
    _FortranAzpowi(Complex64, i32),
    _FortranAzpowk(Complex64, i64)
);
