//! Shapes and bounds that are known only from a descriptor.

use crate::abi::{Address, Descriptor, Dimension, Source};

fn lower_bound(dimension: &Dimension) -> i64 {
    if dimension.extent == 0 { 1 } else { dimension.lower }
}

/// Stores one integer for each dimension.
fn list(result: Address, array: Descriptor, kind: i32, value: fn(&Dimension) -> i64) {
    for (axis, dimension) in array.read().dimensions.iter().enumerate() {
        result.plus(axis * kind as usize).set_integer(kind as usize, value(dimension));
    }
}

fn dimension(array: Descriptor, dim: i32, source: Source) -> Dimension {
    let array = array.read();
    array.dimensions[array.axis(dim, source)]
}

#[unsafe(no_mangle)]
extern "C" fn _FortranALbound(result: Address, array: Descriptor, kind: i32, _: Address, _: i32) {
    list(result, array, kind, lower_bound);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAUbound(result: Address, array: Descriptor, kind: i32, _: Address, _: i32) {
    list(result, array, kind, |dimension| lower_bound(dimension) + dimension.extent as i64 - 1);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAShape(result: Address, array: Descriptor, kind: i32, _: Address, _: i32) {
    list(result, array, kind, |dimension| dimension.extent as i64);
    if array.is_assumed_size() {
        result.plus((array.rank() - 1) * kind as usize).set_integer(kind as usize, -1);
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranALboundDim(array: Descriptor, dim: i32, file: Address, line: i32) -> i64 {
    lower_bound(&dimension(array, dim, Source(file, line)))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASizeDim(array: Descriptor, dim: i32, file: Address, line: i32) -> i64 {
    if array.is_assumed_size() && dim as usize == array.rank() {
        return -1;
    }
    dimension(array, dim, Source(file, line)).extent as i64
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
