//! Shapes and bounds that are known only from a descriptor.

use crate::abi::{Address, Descriptor, Dimension, Source};

/// The lower bound and the extent along an axis. An assumed size counts as -1.
fn bounds(array: Descriptor, axis: usize) -> (i64, i64) {
    let Dimension { lower, extent, .. } = array.read().dimensions[axis];
    match extent {
        _ if array.is_assumed_size() && axis + 1 == array.rank() => (lower, -1),
        0 => (1, 0),
        _ => (lower, extent as i64),
    }
}

/// Stores one integer for each dimension.
fn list(result: Address, array: Descriptor, kind: i32, value: fn((i64, i64)) -> i64) {
    for axis in 0..array.rank() {
        result.plus(axis * kind as usize).set_integer(kind as usize, value(bounds(array, axis)));
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranALbound(result: Address, array: Descriptor, kind: i32, _: Address, _: i32) {
    list(result, array, kind, |(lower, _)| lower);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAUbound(result: Address, array: Descriptor, kind: i32, _: Address, _: i32) {
    list(result, array, kind, |(lower, extent)| lower + extent - 1);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAShape(result: Address, array: Descriptor, kind: i32, _: Address, _: i32) {
    list(result, array, kind, |(_, extent)| extent);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranALboundDim(array: Descriptor, dim: i32, file: Address, line: i32) -> i64 {
    bounds(array, array.read().axis(dim, Source(file, line))).0
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASizeDim(array: Descriptor, dim: i32, file: Address, line: i32) -> i64 {
    bounds(array, array.read().axis(dim, Source(file, line))).1
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASize(array: Descriptor, file: Address, line: i32) -> i64 {
    (1..=array.rank() as i32).map(|dim| _FortranASizeDim(array, dim, file, line)).product()
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAIsContiguous(array: Descriptor) -> bool {
    array.read().is_contiguous()
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAIsContiguousUpTo(array: Descriptor, rank: i32) -> bool {
    array.read().is_contiguous_up_to(rank as usize)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAIsAssumedSize(array: Descriptor) -> bool {
    array.is_assumed_size()
}
