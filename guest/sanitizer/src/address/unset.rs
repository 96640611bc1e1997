//! Warns of a reduction's input that still has the pattern of fresh memory.

use wasmpi_mpi::check;
use wasmpi_mpi::datatype::Data;
use wasmpi_mpi::prelude::*;

use super::edge::raw::UNSET;
use super::objects;

/// How far counting may have taken an `int` from the pattern. Programs mean no such value but the extremes.
const MOST_COUNTED: u32 = 1 << 22;

/// The index and the address of the first number of `size` bytes whose highest word passes `test`.
/// Arithmetic leaves that word alone in a NaN, and nearly always in a long integer.
fn find(data: &Data, size: usize, test: &dyn Fn(u32) -> bool) -> Option<(usize, usize)> {
    let passes =
        |number: &[u8]| number.last_chunk().is_some_and(|&it| test(u32::from_le_bytes(it)));
    let (mut seen, mut found) = (0, None);
    data.for_each_span(&mut |span| {
        let index = || span.with_bytes(|bytes| bytes.chunks_exact(size).position(passes));
        found = found.or_else(|| index().map(|index| (seen + index, span.address())));
        seen += span.len() as usize / size;
    });
    found
}

pub fn check_input(data: &Data, is_summed: bool) {
    let Some(basic) = data.datatype().element().filter(|basic| basic.size >= 4) else { return };
    let size = usize::from(basic.size);
    let is_far = |word: u32| {
        word.wrapping_sub(UNSET) >= MOST_COUNTED
            || [i32::MAX, i32::MIN].contains(&word.cast_signed())
    };
    let are_counters = is_summed
        && [MPI_INT, MPI_INTEGER].contains(&basic.handle.into())
        && find(data, size, &is_far).is_none();
    if let Some((index, address)) = find(data, size, &|word| are_counters || word == UNSET)
        && let Some(object) = objects::at(address)
        && check::is_news("unset-input", [call::site(), 0])
    {
        let message =
            format!("the input of a reduction is uninitialized: element {index} was never set");
        object
            .remark(Finding::new("unset-input", message))
            .help("set every element first: a sum starts from 0, which fresh memory does not hold")
            .warning();
    }
}
