//! Intrinsics on the model of real numbers, and kind selection. Each works in double precision,
//! which is exact for REAL(4) too.

use crate::abi::system::{erfc, exp, fmod, frexp, scalbn};
use crate::abi::{Address, Source};
use crate::termination::fail;

/// Splits a finite number into its FRACTION and EXPONENT.
fn split(x: f64) -> (f64, i32) {
    let mut exponent = 0;
    (frexp(x, &mut exponent), exponent)
}

fn fraction(x: f64) -> f64 {
    if x.is_finite() { split(x).0 } else { f64::NAN }
}

fn scale(x: f64, exponent: i64) -> f64 {
    scalbn(x, exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

fn remainder(x: f64, y: f64, source: Source) -> f64 {
    if y == 0.0 {
        fail(source, format_args!("the second argument of MOD or MODULO is zero"));
    }
    fmod(x, y)
}

fn erfc_scaled(x: f64) -> f64 {
    if x < 5.0 || x.is_nan() {
        return exp(x * x) * erfc(x);
    }
    // Laplace's continued fraction, since the two factors above would leave the range.
    let denominator = (1..=60).rev().fold(x, |tail, term| x + f64::from(term) / 2.0 / tail);
    core::f64::consts::FRAC_2_SQRT_PI / 2.0 / denominator
}

macro_rules! export_for_kind {
    ($real:ty: $exponent:ident, $long_exponent:ident, $fraction:ident, $scale:ident,
     $set_exponent:ident, $spacing:ident, $reciprocal_spacing:ident, $remainder:ident,
     $modulo:ident, $erfc_scaled:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $exponent(x: $real) -> i32 {
            if x.is_finite() { split(x.into()).1 } else { i32::MAX }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $long_exponent(x: $real) -> i64 {
            $exponent(x).into()
        }

        #[unsafe(no_mangle)]
        extern "C" fn $fraction(x: $real) -> $real {
            fraction(x.into()) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $scale(x: $real, exponent: i64) -> $real {
            scale(x.into(), exponent) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set_exponent(x: $real, exponent: i64) -> $real {
            scale(fraction(x.into()), exponent) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $spacing(x: $real) -> $real {
            if !x.is_finite() {
                return <$real>::NAN;
            }
            let unit = if x == 0.0 { 0.0 } else { 1.0 };
            let spacing = scalbn(unit, $exponent(x) - <$real>::MANTISSA_DIGITS as i32);
            (spacing as $real).max(<$real>::MIN_POSITIVE)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $reciprocal_spacing(x: $real) -> $real {
            scalbn(fraction(x.into()).abs(), <$real>::MANTISSA_DIGITS as i32) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $remainder(x: $real, y: $real, file: Address, line: i32) -> $real {
            remainder(x.into(), y.into(), Source(file, line)) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $modulo(x: $real, y: $real, file: Address, line: i32) -> $real {
            match $remainder(x, y, file, line) {
                rest if rest == 0.0 => rest.copysign(y),
                rest if (rest < 0.0) != (y < 0.0) => rest + y,
                rest => rest,
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $erfc_scaled(x: $real) -> $real {
            erfc_scaled(x.into()) as $real
        }
    };
}

export_for_kind!(f32: _FortranAExponent4_4, _FortranAExponent4_8, _FortranAFraction4,
    _FortranAScale4, _FortranASetExponent4, _FortranASpacing4, _FortranARRSpacing4,
    _FortranAModReal4, _FortranAModuloReal4, _FortranAErfcScaled4);
export_for_kind!(f64: _FortranAExponent8_4, _FortranAExponent8_8, _FortranAFraction8,
    _FortranAScale8, _FortranASetExponent8, _FortranASpacing8, _FortranARRSpacing8,
    _FortranAModReal8, _FortranAModuloReal8, _FortranAErfcScaled8);

fn argument(address: Address, kind: i32) -> Option<i64> {
    address.present().map(|address| address.integer(kind as usize))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASelectedIntKind(_: Address, _: i32, range: Address, kind: i32) -> i32 {
    let range = range.integer(kind as usize);
    [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)]
        .iter()
        .find(|it| it.1 >= range)
        .map_or(-1, |it| it.0)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASelectedRealKind(
    _: Address,
    _: i32,
    precision: Address,
    precision_kind: i32,
    range: Address,
    range_kind: i32,
    radix: Address,
    radix_kind: i32,
) -> i32 {
    let precision = argument(precision, precision_kind).unwrap_or(0);
    let range = argument(range, range_kind).unwrap_or(0);
    match (precision, range) {
        _ if argument(radix, radix_kind).is_some_and(|radix| radix != 2) => -5,
        (..=6, ..=37) => 4,
        (..=15, ..=307) => 8,
        (_, ..=307) => -1,
        (..=15, _) => -2,
        _ => -3,
    }
}

// NEAREST and a few others raise IEEE flags. WebAssembly has none, and the toolchain refuses a
// program that would read them, so raising one has no effect to provide.

#[unsafe(no_mangle)]
extern "C" fn _FortranAMapException(flags: u32) -> u32 {
    flags
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAferaiseexcept(_: u32) {}
