//! What derived types add to an object: default values, storage that it owns, final procedures
//! and a dynamic type.

use crate::abi::{
    Address, Array, Attribute, Category, Component, DerivedType, Descriptor, Genre, Source, Special,
};

/// Gives a pointer or allocatable component no target and its declared type.
pub fn nullify(component: &Component, object: Address) {
    let absent = component.absent();
    let is_pointer = component.genre() == Genre::Pointer;
    let attribute = if is_pointer { Attribute::Pointer } else { Attribute::Allocatable };
    Descriptor::at(component.address(object)).establish(
        &absent,
        attribute,
        component.has_addendum(),
    );
}

/// Gives fresh storage its default values.
pub fn initialize(array: &Array) {
    let Some(derived) = array.element.derived.filter(|it| !it.needs_no_initialization) else {
        return;
    };
    for object in array.addresses() {
        for component in derived.components() {
            match (component.genre(), component.initial.present()) {
                (Genre::Data, None) => initialize(&component.data(object)),
                (Genre::Data, Some(initial)) => {
                    let data = component.data(object);
                    data.base.copy_from(initial, data.count() * data.element.size);
                }
                (Genre::Pointer, Some(initial)) => {
                    Descriptor::at(component.address(object)).copy_from(Descriptor::at(initial));
                }
                _ => nullify(component, object),
            }
        }
        for pointer in derived.procedure_pointers() {
            pointer.address(object).write(pointer.initial);
        }
    }
}

/// Visits each allocated component of each element, also inside components that are not
/// allocatable themselves.
fn for_each_allocation(array: &Array, visit: &mut dyn FnMut(&Component, Address, Descriptor)) {
    let Some(derived) = array.element.derived.filter(|it| !it.needs_no_destruction) else { return };
    for object in array.addresses() {
        for component in derived.components() {
            let descriptor = Descriptor::at(component.address(object));
            match component.genre() {
                Genre::Data if component.element().derived.is_some() => {
                    for_each_allocation(&component.data(object), visit);
                }
                Genre::Allocatable if !descriptor.base().is_null() => {
                    visit(component, object, descriptor);
                }
                _ => {}
            }
        }
    }
}

/// Turns a bitwise copy into a true one, with allocations of its own.
pub fn unshare(array: &Array, source: Source) {
    for_each_allocation(array, &mut |_, _, descriptor| {
        descriptor.write(&deep_copy(&descriptor.read(), source));
    });
}

/// A contiguous copy that shares no allocation with the original.
pub fn deep_copy(array: &Array, source: Source) -> Array {
    let copy = array.packed(source);
    unshare(&copy, source);
    copy
}

/// Deallocates the allocatable components, and finalizes nothing.
pub fn release_components(array: &Array) {
    for_each_allocation(array, &mut |component, object, descriptor| {
        discard(&descriptor.read());
        nullify(component, object);
    });
}

/// Frees an allocation with all that it owns, and finalizes nothing.
pub fn discard(array: &Array) {
    release_components(array);
    array.free();
}

fn call_final_procedure(array: &Array, derived: &DerivedType) {
    let for_rank = derived.special(Special::SCALAR_FINAL + array.rank() as u8);
    if let Some(procedure) = for_rank.or(derived.special(Special::ASSUMED_RANK_FINAL)) {
        if array.is_contiguous() {
            return procedure.finalize(array);
        }
        let packed = array.packed(Source::UNKNOWN);
        procedure.finalize(&packed);
        array.copy_from(&packed);
        packed.free();
    } else if let Some(procedure) = derived.special(Special::ELEMENTAL_FINAL) {
        array.addresses().for_each(|at| procedure.finalize(&Array::scalar(at, array.element)));
    }
}

/// Finalizes in the standard's order: the object, its components, then its parent.
pub fn finalize(array: &Array) {
    let Some(derived) = array.element.derived.filter(|it| !it.needs_no_finalization) else {
        return;
    };
    call_final_procedure(array, derived);
    let (parent, own) = derived.components().split_at(derived.has_parent.into());
    for object in array.addresses() {
        for component in own {
            let descriptor = Descriptor::at(component.address(object));
            match component.genre() {
                Genre::Data => finalize(&component.data(object)),
                Genre::Allocatable if !descriptor.base().is_null() => finalize(&descriptor.read()),
                _ => {}
            }
        }
    }
    if let [parent] = parent {
        finalize(&Array { element: parent.element(), ..array.clone() });
    }
}

/// Calls `act` on the object, if there is one.
fn if_present(object: Descriptor, act: impl Fn(&Array)) {
    if !object.base().is_null() {
        act(&object.read());
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAInitialize(object: Descriptor, _: Address, _: i32) {
    if_present(object, initialize);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAFinalize(object: Descriptor, _: Address, _: i32) {
    if_present(object, finalize);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranADestroy(object: Descriptor) {
    if_present(object, finalize);
    if_present(object, release_components);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranADestroyWithoutFinalization(object: Descriptor) {
    if_present(object, release_components);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAClassIs(object: Descriptor, ancestor: &DerivedType) -> bool {
    core::iter::successors(object.element().derived, |derived| derived.parent())
        .any(|derived| derived.same_as(ancestor))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASameTypeAs(a: Descriptor, b: Descriptor) -> bool {
    a.element().category != Category::Other && a.element().same_as(b.element())
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAExtendsTypeOf(object: Descriptor, mold: Descriptor) -> bool {
    let mold = mold.element();
    match mold.derived {
        Some(ancestor) => _FortranAClassIs(object, ancestor),
        None => mold.category == Category::Other || object.element().same_as(mold),
    }
}
