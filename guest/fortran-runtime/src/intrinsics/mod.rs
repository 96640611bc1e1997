//! The intrinsic procedures that flang does not expand in line.

mod arithmetic;
mod character;
mod environment;
mod extrema;
mod inquiry;
mod numeric;
mod random;
mod reduction;
mod time;
mod transformation;

pub use character::trimmed;
