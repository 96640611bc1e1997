//! Pointer association, and the descriptors of assumed-rank arguments.

use crate::abi::{Address, Array, DerivedType, Descriptor, Dimension, Source, Type};
use crate::termination::{_FortranAReportWideBound, fail};

/// Points at `target`, of which a pointer that is not polymorphic may see only the parent part.
fn associate(pointer: Descriptor, target: Array) {
    let element = if pointer.has_addendum() || target.element.derived.is_none() {
        target.element
    } else {
        pointer.element()
    };
    pointer.write(&Array { element, ..target });
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAssociate(pointer: Descriptor, target: Descriptor) {
    associate(pointer, target.read());
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAssociateScalar(pointer: Descriptor, target: Address) {
    pointer.set_base(target);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAssociateLowerBounds(
    pointer: Descriptor,
    target: Descriptor,
    bounds: Descriptor,
) {
    let mut target = target.read();
    for (dimension, lower) in target.dimensions.iter_mut().zip(bounds.read().scalars()) {
        dimension.lower = if dimension.extent == 0 { 1 } else { lower.integer() };
    }
    require_narrow_bounds(&target);
    associate(pointer, target);
}

fn require_narrow_bounds(array: &Array) {
    if let Some(bound) = array.dimensions.iter().find_map(Dimension::wide_bound) {
        _FortranAReportWideBound(bound)
    }
}

fn remap(pointer: Descriptor, element: Type, target: Array, bounds: Descriptor, source: Source) {
    let bounds: alloc::vec::Vec<_> = bounds.read().scalars().map(|it| it.integer()).collect();
    let dimensions = bounds.chunks_exact(2).map(|pair| Dimension::between(pair[0], pair[1]));
    let mut view = Array { base: target.base, element, dimensions: dimensions.collect() };
    require_narrow_bounds(&view);
    view.lay_out(target.dimensions.first().map_or(0, |dimension| dimension.stride));
    if view.count() > target.count() {
        let (wanted, held) = (view.count(), target.count());
        fail(source, format_args!("a pointer to {wanted} elements has a target of {held}"));
    }
    pointer.write(&view);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAssociateRemapping(
    pointer: Descriptor,
    target: Descriptor,
    bounds: Descriptor,
    file: Address,
    line: i32,
) {
    remap(pointer, target.element(), target.read(), bounds, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAssociateRemappingMonomorphic(
    pointer: Descriptor,
    target: Descriptor,
    bounds: Descriptor,
    file: Address,
    line: i32,
) {
    remap(pointer, pointer.element(), target.read(), bounds, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerIsAssociatedWith(
    pointer: Descriptor,
    target: Option<Descriptor>,
) -> bool {
    let pointer = pointer.read();
    let same = |target: Array| {
        let mut pairs = pointer.dimensions.iter().zip(&target.dimensions);
        pointer.base == target.base
            && pointer.same_shape(&target)
            && target.count() > 0
            && (target.element.size > 0 || target.element.derived.is_some())
            && pairs.all(|(this, that)| this.extent == 1 || this.stride == that.stride)
    };
    !pointer.base.is_null() && target.map(Descriptor::read).is_none_or(same)
}

/// `lower_bounds` is 0 to keep them, 1 to make them ones, and 2 to make them zeros.
#[unsafe(no_mangle)]
extern "C" fn _FortranACopyAndUpdateDescriptor(
    to: Descriptor,
    from: Descriptor,
    dynamic_type: Option<&'static DerivedType>,
    attribute: i32,
    lower_bounds: i32,
) {
    to.copy_from(from);
    to.set_attribute(attribute as u8);
    if dynamic_type.is_some() {
        to.write(&Array { element: Type::derived(dynamic_type), ..from.read() });
    }
    if lower_bounds != 0 {
        (0..to.rank()).for_each(|axis| to.set_lower_bound(axis, (lower_bounds == 1).into()));
    }
}
