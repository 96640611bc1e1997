//! Intrinsic assignment, and the copies made to pass an array section as a contiguous argument.

use super::derived::{self, deep_copy, unshare};
use crate::abi::{
    Address, Array, Attribute, Category, DerivedType, Descriptor, Genre, Source, Special, Type,
};
use crate::termination::fail;

/// What an assignment may do to its variable, besides giving it a value.
#[derive(Clone, Copy, PartialEq)]
enum Variable {
    /// Nothing: the compiler made it, and it holds no value yet.
    Temporary,
    /// Reallocate it to the shape of the value.
    FixedLength,
    /// Reallocate it to the shape and length of the value.
    Ordinary,
    /// Reallocate it to the shape, length and type of the value.
    Polymorphic,
}

/// Copies bits, but pads or cuts strings. The two have one shape and do not overlap.
fn copy_values(to: &Array, from: &Array) {
    if to.element.category == Category::Character && to.element.size != from.element.size {
        to.scalars().zip(from.scalars()).for_each(|(to, from)| to.set_text(from.bytes()));
    } else {
        // A value of an extended type gives its parent's part.
        to.copy_from(&Array { element: to.element, ..from.clone() });
    }
}

/// Gives a value to storage that holds none. A scalar fills an array.
pub fn store(to: &Array, from: &Array, source: Source) {
    copy_values(to, &from.clone().broadcast(to));
    unshare(to, source);
}

/// Assigns a component, through its type's defined assignment if it has one.
fn assign_component(to: &Array, from: &Array, source: Source) {
    let Some(derived) = to.element.derived else { return to.copy_from(from) };
    let bound = |which| derived.special(which).filter(|special| special.type_bound != 0);
    let scalar = bound(Special::SCALAR_ASSIGNMENT).filter(|_| to.rank() == 0);
    let defined = scalar.or(bound(Special::ELEMENTAL_ASSIGNMENT));
    for (left, right) in to.addresses().zip(from.addresses()) {
        match defined {
            Some(procedure) => procedure
                .assign(&Array::scalar(left, to.element), &Array::scalar(right, from.element)),
            None => assign_components(derived, left, right, source),
        }
    }
}

fn assign_components(derived: &DerivedType, to: Address, from: Address, source: Source) {
    for component in derived.components() {
        let [left, right] = [to, from].map(|object| Descriptor::at(component.address(object)));
        match component.genre() {
            Genre::Data => assign_component(&component.data(to), &component.data(from), source),
            Genre::Pointer => left.copy_from(right),
            Genre::Allocatable => {
                if !left.base().is_null() {
                    derived::discard(&left.read());
                }
                left.copy_from(right);
                if !right.base().is_null() {
                    let fresh = right.read().allocated(source);
                    derived::initialize(&fresh);
                    left.write(&fresh);
                    assign_component(&fresh, &right.read(), source);
                }
            }
        }
    }
    for pointer in derived.procedure_pointers() {
        pointer.address(to).write(pointer.address(from).read::<Address>());
    }
}

/// Assigns to a variable that holds a value, of which `from` may be a part.
fn overwrite(to: &Array, from: &Array, finalize: bool, source: Source) {
    let derived = to.element.derived;
    let defined = derived.filter(|it| !it.has_no_defined_assignment);
    let owns_storage = derived.is_some_and(|it| !it.needs_no_destruction);
    if defined.is_none() && !owns_storage && !to.may_overlap(from) {
        return store(to, from, source);
    }
    let value = to.clone().allocated(source);
    store(&value, from, source);
    if finalize {
        derived::finalize(to);
    }
    if let Some(derived) = defined {
        for (left, right) in to.addresses().zip(value.addresses()) {
            assign_components(derived, left, right, source);
        }
        derived::discard(&value);
    } else {
        derived::release_components(to);
        to.copy_from(&value);
        value.free();
    }
}

/// The type that an allocatable variable has after the assignment.
fn type_after(to: Type, from: Type, variable: Variable) -> Type {
    match variable {
        Variable::Polymorphic => from,
        Variable::FixedLength => to,
        _ if to.category == Category::Character => from,
        _ => to,
    }
}

fn reallocate(descriptor: Descriptor, element: Type, from: &Array, source: Source) {
    let old = descriptor.read();
    let shape = if from.rank() == 0 { &old } else { from };
    let fresh = Array { element, ..shape.clone() }.allocated(source);
    if element.derived.is_some_and(|it| !it.has_no_defined_assignment) {
        derived::initialize(&fresh);
        overwrite(&fresh, from, false, source);
    } else {
        store(&fresh, from, source);
    }
    if !old.base.is_null() {
        derived::finalize(&old);
        derived::discard(&old);
    }
    descriptor.write(&fresh);
}

fn assign(descriptor: Descriptor, from: Descriptor, variable: Variable, source: Source) {
    let (to, from) = (descriptor.read(), from.read());
    let conforms = from.rank() == 0 || to.same_shape(&from);
    if from.base.is_null() && from.count() * from.element.size > 0 {
        fail(source, format_args!("the value of an assignment is not allocated"));
    }
    if descriptor.is_allocatable() {
        if to.base.is_null() && to.rank() > from.rank() {
            fail(source, format_args!("a scalar is assigned to an array that is not allocated"));
        }
        let element = type_after(to.element, from.element, variable);
        let same_type = element.same_as(to.element) && element.size == to.element.size;
        if to.base.is_null() || !conforms || !same_type {
            return reallocate(descriptor, element, &from, source);
        }
    } else if from.rank() > 0 && to.count() != from.count() {
        let (left, right) = (to.count(), from.count());
        fail(source, format_args!("{right} elements are assigned to an array of {left}"));
    }
    match variable {
        Variable::Temporary => store(&to, &from, source),
        _ => overwrite(&to, &from, true, source),
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAssign(to: Descriptor, from: Descriptor, file: Address, line: i32) {
    assign(to, from, Variable::Ordinary, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAssignExplicitLengthCharacter(
    to: Descriptor,
    from: Descriptor,
    file: Address,
    line: i32,
) {
    assign(to, from, Variable::FixedLength, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAssignPolymorphic(
    to: Descriptor,
    from: Descriptor,
    file: Address,
    line: i32,
) {
    assign(to, from, Variable::Polymorphic, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAssignTemporary(to: Descriptor, from: Descriptor, file: Address, line: i32) {
    if to.is_allocatable() && to.base().is_null() && to.rank() == from.rank() {
        return to.write(&deep_copy(&from.read(), Source(file, line)));
    }
    assign(to, from, Variable::Temporary, Source(file, line));
}

/// The copy takes over the section's allocatable components until it is copied back.
#[unsafe(no_mangle)]
extern "C" fn _FortranACopyInAssign(
    copy: Descriptor,
    section: Descriptor,
    file: Address,
    line: i32,
) {
    let packed = section.read().packed(Source(file, line));
    copy.establish(&packed, Attribute::Allocatable, section.has_addendum());
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACopyOutAssign(
    section: Option<Descriptor>,
    copy: Descriptor,
    _: Address,
    _: i32,
) {
    let packed = copy.read();
    if let Some(section) = section {
        section.read().copy_from(&packed);
    }
    packed.free();
    copy.set_base(Address::NULL);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAShallowCopyDirect(to: Descriptor, from: Descriptor, _: Address, _: i32) {
    to.read().copy_from(&from.read());
}
