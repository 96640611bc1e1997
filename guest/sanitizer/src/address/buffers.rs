//! Whether the objects that an MPI call is given have room for what it touches.

use core::ops::Range;

use wasmpi_mpi::check;
use wasmpi_mpi::datatype::Datatype;
use wasmpi_mpi::prelude::*;

use super::edge::descriptors::Kind;
use super::objects::{self, Bytes, Home, Object};
use super::{access, types};

pub fn check_room(name: &str, address: usize, length: u64) {
    let bytes = address..address.saturating_add(length as usize);
    let Some(object) = objects::at(address).filter(|_| length > 0) else { return };
    if !object.holds(&bytes) {
        too_small(name, &object, &bytes, &advice_on_argument(name, &object));
    }
    // Data may run on through a COMMON block, but a status or an array of counts does not.
    if let Some(block) =
        object.ty.get().filter(|_| object.variable().is_some_and(|it| it.is_common_block()))
        && !["buf", "base"].iter().any(|data| name.contains(data))
        && let offset = address - object.start
        && let Some(member) = block.members().iter().rfind(|member| member.offset <= offset)
        && let Some(room @ 1..) = (member.offset + member.ty.size).checked_sub(offset)
        && room < bytes.len()
    {
        let (needed, room) = (Bytes(bytes.len()), Bytes(room));
        let message = format!(
            "{name} is too small: the call needs {needed}, but `{}` has {room}",
            member.name
        );
        object
            .remark(Finding::new("buffer-too-small", message))
            .help(&advice_on_argument(name, &object))
            .fail(None);
    }
}

fn advice_on_argument(name: &str, object: &Object) -> String {
    let is_fortran = object.variable().is_some_and(|variable| variable.line.is_fortran());
    match name {
        "status" if is_fortran => "declare it as INTEGER status(MPI_STATUS_SIZE)".into(),
        _ if name.ends_with("statuses") => {
            "give a status for each request, or MPI_STATUSES_IGNORE".into()
        }
        _ => pointer_slip(object)
            .unwrap_or_else(|| "check its type, and how many elements the call uses".into()),
    }
}

fn too_small(name: &str, object: &Object, bytes: &Range<usize>, help: &str) -> ! {
    if object.ending.get().is_some() {
        access::ended(object, name);
    }
    let needed = Bytes(bytes.len());
    let message = match bytes.start.wrapping_sub(object.start) as isize {
        0 => format!("{name} is too small: the call needs {needed}, but it is {object}"),
        offset => {
            format!("{name} is too small: the call needs {needed} from byte {offset} of {object}")
        }
    };
    object.remark(Finding::new("buffer-too-small", message)).help(help).fail(None)
}

fn bytes_at(origin: usize, offset: i64, length: u64) -> Range<usize> {
    let start = origin.wrapping_add(offset as usize);
    start..start.saturating_add(length as usize)
}

/// From the first byte of some data to its last, if it has any.
fn hull(origin: usize, count: u64, datatype: &Datatype) -> Option<Range<usize>> {
    let reach = datatype.reach(count).ok().filter(|reach| !reach.is_empty())?;
    Some(bytes_at(origin, reach.start, reach.end.abs_diff(reach.start)))
}

pub fn check_block(name: &str, origin: usize, offset: i64, count: u64, datatype: &Datatype) {
    // Displacements may be differences of pointers, which lead to other objects.
    if (datatype.counts_in_elements() || datatype.is_dense(count))
        && let Some(block) = hull(origin.wrapping_add(offset as usize), count, datatype)
        && objects::holding(&block).is_none()
        && let Some(named) = objects::pointed_to(origin)
    {
        let help = likely_slip(name, &named, origin, count, datatype);
        too_small(name, &named, &(origin.min(block.start)..block.end), &help);
    }
}

pub fn check_data(name: &str, origin: usize, count: u64, datatype: &Datatype) {
    let Some(hull) = hull(origin, count, datatype) else { return };
    let fail = |object: &Object, bytes: &Range<usize>| {
        too_small(name, object, bytes, &likely_slip(name, object, origin, count, datatype))
    };
    // Displacements in bytes may be differences of addresses, which lead anywhere.
    let named = || objects::pointed_to(origin).filter(|_| datatype.counts_in_elements());
    if objects::holding(&hull).is_some() {
    } else if datatype.is_dense(count) || datatype.is_regular() {
        named().or_else(|| objects::at(hull.start)).inspect(|object| fail(object, &hull));
    } else {
        let length = datatype.size().saturating_mul(count).min(u32::MAX.into());
        datatype.pieces(0..length, &mut |offset, length| {
            let piece = bytes_at(origin, offset, length);
            if objects::holding(&piece).is_none()
                && let Some(object) = named().or_else(|| objects::at(piece.start))
            {
                fail(&object, if object.bytes().contains(&hull.start) { &hull } else { &piece });
            }
        });
    }
    if findings::checking()
        && let Some(mismatch) = types::compare(origin, count, datatype)
        && check::is_news("buffer-type", [call::site(), 0])
    {
        let finding =
            Finding::new("buffer-type", format!("type mismatch: {name} {}", mismatch.fact));
        let help = pointer_slip(&mismatch.object).unwrap_or(mismatch.help);
        mismatch.object.remark(finding).help(&help).error();
    }
}

/// The advice if an object holds the addresses of data, where a call wants the data.
fn pointer_slip(object: &Object) -> Option<String> {
    let ty = object.ty.get()?;
    match (ty.element().kind, object.variable()) {
        (Kind::Pointer, Some(variable)) if ty.kind == Kind::Pointer => {
            Some(format!("`{0}` is a pointer: pass {0}, not &{0}", variable.name))
        }
        (Kind::Pointer, _) => Some(format!("it holds pointers to rows, not the rows: {ONE_BLOCK}")),
        (Kind::Structure, Some(variable)) if ty.name.bytes().starts_with(b"vector<") => {
            Some(format!("a vector's elements are elsewhere: pass {}.data()", variable.name))
        }
        _ => None,
    }
}

const ONE_BLOCK: &str = "allocate the matrix as one block, or send a row at a time";

fn likely_slip(
    name: &str,
    object: &Object,
    origin: usize,
    count: u64,
    datatype: &Datatype,
) -> String {
    let procedure = call::procedure().name.to_lowercase();
    let has_blocks = procedure.contains("alltoall")
        || procedure.contains("gather") && name == "recvbuf"
        || procedure.contains("scatter") && name == "sendbuf";
    let (size, needed) = (object.size.get(), (datatype.size() * count) as usize);
    let is_sibling = |other: &Object| match (other.home, object.home) {
        (Home::Heap(Some(ours)), Home::Heap(Some(theirs))) => {
            ours.is_same_statement(theirs)
                && other.start != object.start
                && other.holds(&(other.start..other.start + size))
        }
        _ => false,
    };
    if let Some(advice) = pointer_slip(object) {
        advice
    } else if let Some(mismatch) = types::compare(origin, count, datatype) {
        format!("it {}: {}", mismatch.fact, mismatch.help)
    } else if needed >= 2 * size && needed.is_multiple_of(size) && objects::any(is_sibling) {
        format!("rows that are allocated separately do not lie end to end: {ONE_BLOCK}")
    } else if has_blocks
        && procedure.trim_end_matches("_c").trim_end_matches("_init").ends_with(['v', 'w'])
    {
        "it needs room for every rank's block: check the counts, and the displacements in elements"
            .into()
    } else if has_blocks {
        "it needs room for all ranks, and the count is that of one rank, not the total".into()
    } else if count == size as u64 && datatype.size() > 1 {
        "a count is in elements and a size is in bytes: look for a sizeof too many or too few"
            .into()
    } else if !datatype.is_dense(count) {
        "the datatype describes where the data lies in this buffer: check its sizes, strides and extent".into()
    } else {
        "give a smaller count, or a larger buffer".into()
    }
}
