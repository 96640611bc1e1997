//! ALLOCATE, DEALLOCATE and MOVE_ALLOC.
//!
//! flang has most entries twice, as `Allocatable…` and `Pointer…`. The descriptor says which it is,
//! so each pair shares its code.

use alloc::format;
use alloc::string::String;

use super::{derived, store};
use crate::abi::{
    Address, Array, Category, DerivedType, Descriptor, Dimension, Source, Type, system,
};
use crate::termination::fail;

// The `CFI_ERROR_…` values, which is what flang's own runtime gives to STAT=.
const NOT_ALLOCATED: i32 = 11;
const ALREADY_ALLOCATED: i32 = 12;
const NO_MEMORY: i32 = 19;
const OUT_OF_BOUNDS: i32 = 20;
const SAME_VARIABLE: i32 = 109;

type Outcome = Result<(), (i32, String)>;

/// Hands an outcome to STAT= and ERRMSG=, or ends the program if it failed without STAT=.
fn report(outcome: Outcome, has_stat: bool, message: Option<Descriptor>, source: Source) -> i32 {
    let Err((code, text)) = outcome else { return 0 };
    if !has_stat {
        fail(source, format_args!("{text}"));
    }
    if let Some(message) = message {
        message.read().first().set_text(text.as_bytes());
    }
    code
}

/// Provides storage for the type and bounds that the descriptor has been given.
fn allocate(object: Descriptor, value: Option<Descriptor>, source: Source) -> Outcome {
    if object.is_allocatable() && !object.base().is_null() {
        return Err((ALREADY_ALLOCATED, "ALLOCATE of a variable that is already allocated".into()));
    }
    let mut array = object.read();
    if let Some(bound) = array.dimensions.iter().find_map(Dimension::wide_bound) {
        return Err((OUT_OF_BOUNDS, format!("a bound is {bound}, but must fit in 32 bits")));
    }
    if !array.try_allocate() {
        let count =
            array.dimensions.iter().fold(1, |n, it| u64::saturating_mul(n, it.extent as u64));
        let size = array.element.size;
        return Err((NO_MEMORY, format!("no memory is left for {count} elements of {size} bytes")));
    }
    match value.map(Descriptor::read) {
        Some(value) if value.rank() > 0 && !value.same_shape(&array) => {
            fail(source, format_args!("SOURCE= has another shape than what is allocated"))
        }
        Some(value) => store(&array, &value, source),
        None => derived::initialize(&array),
    }
    object.write(&array);
    Ok(())
}

fn deallocate(object: Descriptor) -> Outcome {
    if object.base().is_null() {
        return Err((NOT_ALLOCATED, "DEALLOCATE of a variable that is not allocated".into()));
    }
    derived::finalize(&object.read());
    derived::discard(&object.read());
    object.set_base(Address::NULL);
    Ok(())
}

/// Gives a type to an allocatable that is not allocated, or to a pointer, which loses its target.
fn set_type(object: Descriptor, element: Type) {
    if !object.is_allocatable() || object.base().is_null() {
        object.write(&Array { base: Address::NULL, element, ..object.read() });
    }
}

fn set_intrinsic_type(object: Descriptor, category: i32, kind: i32, _: i32, _: i32) {
    set_type(object, Type::intrinsic(category, kind));
}

fn set_character_type(object: Descriptor, length: i64, _: i32, _: i32, _: i32) {
    set_type(object, Type::character(length.clamp(0, isize::MAX as i64) as usize));
}

fn set_derived_type(object: Descriptor, derived: &'static DerivedType, _: i32, _: i32) {
    set_type(object, Type::derived(Some(derived)));
}

fn apply_mold(object: Descriptor, mold: Descriptor, _rank: i32) {
    // Only a variable with an addendum can take on another type; a string takes the length.
    if object.has_addendum() || object.element().category == Category::Character {
        set_type(object, mold.element());
    }
    if mold.rank() == object.rank() && (!object.is_allocatable() || object.base().is_null()) {
        object.write(&Array { base: Address::NULL, element: object.element(), ..mold.read() });
    }
}

fn set_bounds(object: Descriptor, axis: i32, lower: i64, upper: i64) {
    if !object.is_allocatable() || object.base().is_null() {
        object.set_dimension(axis as usize, Dimension::between(lower, upper));
    }
}

/// Exports a function under several of flang's names.
macro_rules! export {
    ($function:ident $parameters:tt -> $result:ty: $($name:ident),+) => {
        $(export!(@one $function $parameters $result, $name);)+
    };
    (@one $function:ident ($($parameter:ident: $type:ty),*) $result:ty, $name:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> $result {
            $function($($parameter),*)
        }
    };
}

export!(set_intrinsic_type(object: Descriptor, category: i32, kind: i32, rank: i32, corank: i32)
    -> (): _FortranAAllocatableInitIntrinsicForAllocate, _FortranAPointerNullifyIntrinsic);
export!(set_character_type(object: Descriptor, length: i64, kind: i32, rank: i32, corank: i32)
    -> (): _FortranAAllocatableInitCharacterForAllocate, _FortranAPointerNullifyCharacter);
export!(set_derived_type(object: Descriptor, derived: &'static DerivedType, rank: i32, corank: i32)
    -> (): _FortranAAllocatableInitDerivedForAllocate, _FortranAPointerNullifyDerived);
export!(apply_mold(object: Descriptor, mold: Descriptor, rank: i32)
    -> (): _FortranAAllocatableApplyMold, _FortranAPointerApplyMold);
export!(set_bounds(object: Descriptor, axis: i32, lower: i64, upper: i64)
    -> (): _FortranAAllocatableSetBounds, _FortranAPointerSetBounds);
export!(allocate_source(object: Descriptor, value: Descriptor, has_stat: bool,
    message: Option<Descriptor>, file: Address, line: i32)
    -> i32: _FortranAAllocatableAllocateSource, _FortranAPointerAllocateSource);
export!(deallocate_statement(object: Descriptor, has_stat: bool, message: Option<Descriptor>,
    file: Address, line: i32)
    -> i32: _FortranAAllocatableDeallocate, _FortranAPointerDeallocate);
export!(deallocate_polymorphic(object: Descriptor, declared: Option<&'static DerivedType>,
    has_stat: bool, message: Option<Descriptor>, file: Address, line: i32)
    -> i32: _FortranAAllocatableDeallocatePolymorphic, _FortranAPointerDeallocatePolymorphic);

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAllocate(
    object: Descriptor,
    has_stat: bool,
    message: Option<Descriptor>,
    file: Address,
    line: i32,
    _device_copy: Address,
) -> i32 {
    report(allocate(object, None, Source(file, line)), has_stat, message, Source(file, line))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAllocatableAllocate(
    object: Descriptor,
    _device_stream: Address,
    has_stat: bool,
    message: Option<Descriptor>,
    file: Address,
    line: i32,
    device_copy: Address,
) -> i32 {
    _FortranAPointerAllocate(object, has_stat, message, file, line, device_copy)
}

fn allocate_source(
    object: Descriptor,
    value: Descriptor,
    has_stat: bool,
    message: Option<Descriptor>,
    file: Address,
    line: i32,
) -> i32 {
    report(allocate(object, Some(value), Source(file, line)), has_stat, message, Source(file, line))
}

fn deallocate_statement(
    object: Descriptor,
    has_stat: bool,
    message: Option<Descriptor>,
    file: Address,
    line: i32,
) -> i32 {
    report(deallocate(object), has_stat, message, Source(file, line))
}

fn deallocate_polymorphic(
    object: Descriptor,
    declared: Option<&'static DerivedType>,
    has_stat: bool,
    message: Option<Descriptor>,
    file: Address,
    line: i32,
) -> i32 {
    let code = deallocate_statement(object, has_stat, message, file, line);
    set_type(object, Type::derived(declared));
    code
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAMoveAlloc(
    to: Descriptor,
    from: Descriptor,
    declared: Option<&'static DerivedType>,
    has_stat: bool,
    message: Option<Descriptor>,
    file: Address,
    line: i32,
) -> i32 {
    if to == from && !to.base().is_null() {
        let outcome = Err((SAME_VARIABLE, "MOVE_ALLOC from a variable to itself".into()));
        return report(outcome, has_stat, message, Source(file, line));
    }
    // Detached first, because it may be a component of what `to` holds.
    let moved = from.read();
    from.set_base(Address::NULL);
    if declared.is_some() {
        set_type(from, Type::derived(declared));
    }
    if !to.base().is_null() {
        report(deallocate(to), has_stat, message, Source(file, line));
    }
    if !moved.base.is_null() {
        to.write(&moved);
    }
    0
}

/// Stands in for `malloc` in compiled code, which would not notice that it failed.
#[unsafe(no_mangle)]
extern "C" fn _FortranAAllocateTemporary(bytes: u64) -> Address {
    system::allocate(bytes).present().unwrap_or_else(|| {
        fail(Source::UNKNOWN, format_args!("no memory is left for an array of {bytes} bytes"))
    })
}
