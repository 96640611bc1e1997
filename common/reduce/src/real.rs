//! Numbers as they lie in memory, and arithmetic on the floating-point ones.

use core::cmp::Ordering;

use rustc_apfloat::{Float, ieee};

/// A number held in `N` little-endian bytes.
pub trait Stored<const N: usize>: Copy + PartialOrd {
    fn load(bytes: [u8; N]) -> Self;
    fn store(self) -> [u8; N];
}

macro_rules! stored {
    ($($number:ty),*) => {$(
        impl Stored<{ size_of::<$number>() }> for $number {
            fn load(bytes: [u8; size_of::<$number>()]) -> Self {
                Self::from_le_bytes(bytes)
            }
            fn store(self) -> [u8; size_of::<$number>()] {
                self.to_le_bytes()
            }
        }
    )*};
}
stored!(i8, i16, i32, i64, i128, u8, u16, u32, u64, f32, f64);

/// IEEE 754 arithmetic, rounding to nearest.
pub trait Real<const N: usize>: Stored<N> {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn negated(self) -> Self;
}

macro_rules! hardware {
    ($($number:ty),*) => {$(
        impl Real<{ size_of::<$number>() }> for $number {
            fn plus(self, other: Self) -> Self {
                self + other
            }
            fn times(self, other: Self) -> Self {
                self * other
            }
            fn negated(self) -> Self {
                -self
            }
        }
    )*};
}
hardware!(f32, f64);

/// Declares a format that is computed in software. Its operations stay out of line, since they are
/// large and every program that reduces links them.
macro_rules! software {
    ($(#[$doc:meta])* $name:ident($bits:ty) = $float:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name($bits);

        impl $name {
            #[inline(never)]
            fn decode(self) -> $float {
                <$float>::from_bits(self.0.into())
            }
            #[inline(never)]
            fn encode(value: $float) -> Self {
                Self(value.to_bits() as $bits)
            }
        }

        impl Stored<{ size_of::<$bits>() }> for $name {
            fn load(bytes: [u8; size_of::<$bits>()]) -> Self {
                Self(<$bits>::from_le_bytes(bytes))
            }
            fn store(self) -> [u8; size_of::<$bits>()] {
                self.0.to_le_bytes()
            }
        }

        impl Real<{ size_of::<$bits>() }> for $name {
            #[inline(never)]
            fn plus(self, other: Self) -> Self {
                Self::encode((self.decode() + other.decode()).value)
            }
            #[inline(never)]
            fn times(self, other: Self) -> Self {
                Self::encode((self.decode() * other.decode()).value)
            }
            fn negated(self) -> Self {
                Self(self.0 ^ (1 << (<$bits>::BITS - 1)))
            }
        }

        impl PartialOrd for $name {
            #[inline(never)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.decode().partial_cmp(&other.decode())
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.partial_cmp(other) == Some(Ordering::Equal)
            }
        }
    };
}

software! {
    /// binary16: Fortran's `REAL*2`.
    Half(u16) = ieee::Half
}
software! {
    /// binary128: `long double` on both targets, and Fortran's `REAL*16`.
    Quad(u128) = ieee::Quad
}
