//! Compares a datatype with the types that the source gives to the memory that it describes.
//!
//! Where those are unknown or more than one, nothing is said. Bytes and characters match anything.

use core::ops::ControlFlow;

use wasmpi_mpi::datatype::{Basic, Datatype};
use wasmpi_mpi::prelude::*;

use super::edge::descriptors::{Kind, Member, Type};
use super::objects::{self, Bytes, Object};

/// How many runs of like numbers are compared. A mistake shows in the first few, and repeats.
const MOST_RUNS: u64 = 256;

/// What lies at an offset, and for how many bytes the same goes on.
struct Found {
    content: Content,
    run: usize,
    /// The innermost member that it is in, and that member's structure.
    member: Option<(&'static Member, &'static Type)>,
}

enum Content {
    Anything,
    Padding,
    Scalar(&'static Type),
    /// A byte of one, other than its first.
    Inside(&'static Type),
}

/// A last array of one element or none stands for whatever was allocated after it.
fn flexible_member(ty: &'static Type) -> Option<&'static Member> {
    ty.members().last().filter(|it| it.ty.kind == Kind::Array && it.ty.size <= it.ty.element().size)
}

/// Whether a structure has members or elements of this size, at any depth.
fn has_part(ty: &'static Type, size: usize) -> bool {
    let mut parts = ty.members().iter().map(|member| member.ty.element());
    parts.any(|part| part.size == size || part.kind == Kind::Structure && has_part(part, size))
}

/// `room` bytes from `offset` on are filled by `ty`, over and over.
fn find(ty: &'static Type, offset: usize, room: usize) -> Found {
    let ty = ty.element();
    let found = |content, run| Found { content, run, member: None };
    let Some(within) = offset.checked_rem(ty.size) else { return found(Content::Anything, room) };
    match ty.kind {
        Kind::Opaque | Kind::Character | Kind::Array => found(Content::Anything, room),
        Kind::Structure => {
            if flexible_member(ty).is_some_and(|last| offset >= last.offset) {
                return found(Content::Anything, room);
            }
            let has = |it: &&Member| (it.offset..it.offset + it.ty.size).contains(&within);
            // A member of a C++ class may lie in the padding at the end of its base.
            let Some(member) = ty.members().iter().rfind(has) else {
                return found(Content::Padding, 1);
            };
            let inner = find(
                member.ty,
                within - member.offset,
                room.min(member.offset + member.ty.size - within),
            );
            Found { member: inner.member.or(Some((member, ty))), ..inner }
        }
        _ if within > 0 => found(Content::Inside(ty), 1),
        _ => found(Content::Scalar(ty), room),
    }
}

/// Whether one `view`, at `offset` among `room` bytes of `ty`, has its numbers where `ty` has the same.
pub fn agree(ty: &'static Type, offset: usize, room: usize, view: &'static Type) -> bool {
    let (mut at, end) = (0, view.size.min(room));
    for _ in 0..MOST_RUNS {
        if at >= end {
            break;
        }
        let (ours, theirs) = (find(ty, offset + at, end - at), find(view, at, end - at));
        match (ours.content, theirs.content) {
            (Content::Anything, _) | (_, Content::Padding) => {}
            (Content::Scalar(ours), Content::Scalar(theirs))
                if (ours.kind, ours.size) == (theirs.kind, theirs.size) => {}
            _ => return false,
        }
        at += ours.run.min(theirs.run);
    }
    true
}

/// The program regards some memory as `view`, or as it pleases. If that is not its object's type, the
/// object is a pool or a workspace, and has none from now on.
pub fn regard(address: usize, view: Option<&'static Type>) {
    if let Some(object) = objects::pointed_to(address)
        && let Some(ty) = object.ty.get()
        && !view.is_some_and(|view| agree(ty, address - object.start, object.end() - address, view))
    {
        object.ty.set(None);
    }
}

pub struct Mismatch {
    pub object: Rc<Object>,
    /// What follows the buffer's name in a sentence.
    pub fact: String,
    pub help: String,
}

fn suits(basic: &Basic, ty: &Type) -> bool {
    ty.size == usize::from(basic.part_size())
        && match ty.kind {
            Kind::Real => basic.is_real(),
            // An address may be sent on purpose, but the address of just such integers is a slip.
            Kind::Pointer => {
                let is_slip = ty.members().first().is_some_and(|target| target.ty.size == ty.size);
                !basic.is_real() && (u32::from(basic.handle) == MPI_AINT || !is_slip)
            }
            _ => !basic.is_real(),
        }
}

/// The first place in `length` bytes of `basic` from `start` that holds something else.
fn compare_run(
    start: usize,
    length: usize,
    basic: &Basic,
    is_dense: bool,
) -> Option<(Rc<Object>, Found)> {
    let object = objects::pointed_to(start)?;
    let (ty, step) = (object.ty.get()?, usize::from(basic.part_size()));
    let (mut at, end) = (start, object.end().min(start + length));
    for _ in 0..MOST_RUNS {
        let found = find(ty, at - object.start, end.checked_sub(at).filter(|&left| left > 0)?);
        match found.content {
            Content::Anything => {}
            // A structure of like numbers is often sent as an array of them, padding and all.
            Content::Padding if is_dense => {}
            Content::Scalar(scalar) if suits(basic, scalar) => {}
            _ => return Some((object, found)),
        }
        at += found.run.next_multiple_of(step);
    }
    None
}

pub fn compare(origin: usize, count: u64, datatype: &Datatype) -> Option<Mismatch> {
    let is_plain = datatype.element().is_some() && datatype.is_dense(count);
    let (mut packed, mut runs, mut first) = (0, 0, None);
    _ = datatype.runs(count, &mut |(basic, elements)| {
        let size = u64::from(basic.size);
        let compared = if is_plain || datatype.element().is_none() {
            elements
        } else {
            elements.min(MOST_RUNS)
        };
        if !basic.is_raw() {
            datatype.pieces(packed..packed + compared * size, &mut |offset, length| {
                runs += 1;
                if first.is_none() && runs <= MOST_RUNS {
                    let start = origin.wrapping_add(offset as usize);
                    first = compare_run(start, length as usize, basic, is_plain)
                        .map(|it| (it, basic, packed));
                }
            });
        }
        (packed, runs) = (packed + elements * size, runs + u64::from(basic.is_raw()));
        if first.is_some() || runs >= MOST_RUNS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let extent = wrong_extent(origin, count, datatype);
    match first {
        Some(((object, found), basic, packed)) if packed < datatype.size() || extent.is_none() => {
            Some(mismatch(object, &found, basic))
        }
        _ => extent.or_else(|| part_of_a_pointer(origin, count, datatype)),
    }
}

/// Bytes match anything, but nobody means to send some of an address.
fn part_of_a_pointer(origin: usize, count: u64, datatype: &Datatype) -> Option<Mismatch> {
    let basic = datatype.element().filter(|basic| basic.is_raw() && datatype.is_dense(count))?;
    let object = objects::pointed_to(origin).filter(|it| it.variable().is_some())?;
    let ty = object.ty.get()?.element();
    let is_part = !datatype.size().wrapping_mul(count).is_multiple_of(ty.size as u64);
    let found = Found { content: Content::Scalar(ty), run: ty.size, member: None };
    (ty.kind == Kind::Pointer && is_part).then(|| mismatch(object, &found, basic))
}

/// A datatype for a structure, with several of which it does not keep step.
fn wrong_extent(origin: usize, count: u64, datatype: &Datatype) -> Option<Mismatch> {
    let object = objects::pointed_to(origin).filter(|_| count > 1 && datatype.is_structure())?;
    let ty = object.ty.get()?.element();
    let extent = usize::try_from(datatype.extent()).ok()?;
    let is_array = ty.kind == Kind::Structure
        && ty.size > 0
        && object.size.get() >= 2 * ty.size
        && flexible_member(ty).is_none();
    let keeps_step =
        extent.is_multiple_of(ty.size) || ty.size.is_multiple_of(extent) && has_part(ty, extent);
    let is_within_one = datatype.reach(count).is_ok_and(|it| it.end <= ty.size as i64);
    (is_array && !keeps_step && !is_within_one).then(|| Mismatch {
        fact: format!(
            "holds {} of {}, but the datatype's extent is {}",
            name_of(ty),
            Bytes(ty.size),
            Bytes(extent)
        ),
        help: format!("give the datatype the extent {} with MPI_Type_create_resized", ty.size),
        object,
    })
}

fn name_of(ty: &Type) -> String {
    if ty.name.bytes().is_empty() { "a structure".into() } else { ty.name.to_string() }
}

fn mismatch(object: Rc<Object>, found: &Found, basic: &Basic) -> Mismatch {
    let place = match found.member {
        Some((member, structure)) => {
            format!(", in the member `{}` of {}", member.name, name_of(structure))
        }
        None => String::new(),
    };
    let offsets = "take the displacements from offsetof or MPI_Get_address";
    let (holds, help) = match found.content {
        Content::Scalar(ty) if ty.kind == Kind::Pointer => (
            format!("holds a pointer ({})", ty.name),
            "an address means nothing on another rank: send what it points to",
        ),
        Content::Scalar(ty) => (
            format!("holds {} ({})", name_of(ty), Bytes(ty.size)),
            "give the datatype of what the buffer holds, or change its type",
        ),
        Content::Inside(ty) => (format!("has the middle of {}", name_of(ty)), offsets),
        _ => ("has padding".into(), offsets),
    };
    let fact = format!(
        "{holds}{place}, where the datatype has {} ({})",
        basic.name(),
        Bytes(basic.size.into())
    );
    Mismatch { object, fact, help: help.into() }
}
