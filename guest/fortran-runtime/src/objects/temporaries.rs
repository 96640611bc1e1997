//! Temporaries whose size the compiler cannot know: array constructors, and the values that a
//! FORALL or a WHERE saves before it assigns.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;

use super::{deep_copy, derived, store};
use crate::abi::{Address, Array, Descriptor, DescriptorStorage, Dimension, Source, system};
use crate::termination::fail;

/// An array constructor in progress. The compiler reserves 80 bytes for it.
struct Constructor {
    result: Descriptor,
    /// The result was allocated at its final size.
    presized: bool,
    /// The first value gives the length of the strings.
    takes_length: bool,
    count: usize,
    capacity: usize,
    source: Source,
}

impl Constructor {
    fn push(&mut self, value: &Array) {
        let mut result = self.result.read();
        if core::mem::take(&mut self.takes_length) && !self.presized {
            result.element.size = value.element.size;
        }
        let (start, size) = (self.count, result.element.size);
        self.count += value.count();
        if !self.presized {
            if result.base.is_null() || self.count > self.capacity {
                self.capacity = self.count.max(2 * self.capacity);
                result.base = system::resize(result.base, self.capacity as u64 * size as u64);
            }
            if result.base.is_null() {
                fail(self.source, format_args!("no memory is left for an array constructor"));
            }
            result.dimensions[0] =
                Dimension { lower: 1, extent: self.count, stride: size as isize };
            self.result.write(&result);
        }
        result.base = result.base.offset(start as isize * result.dimensions[0].stride);
        result.dimensions[0].extent = value.count();
        store(&result, value, self.source);
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAInitArrayConstructorVector(
    constructor: &mut MaybeUninit<Constructor>,
    result: Descriptor,
    takes_length: bool,
    file: Address,
    line: i32,
) {
    let (presized, source) = (!result.base().is_null(), Source(file, line));
    constructor.write(Constructor {
        result,
        presized,
        takes_length,
        count: 0,
        capacity: 0,
        source,
    });
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPushArrayConstructorValue(constructor: &mut Constructor, value: Descriptor) {
    constructor.push(&value.read());
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPushArrayConstructorSimpleScalar(
    constructor: &mut Constructor,
    value: Address,
) {
    constructor.push(&Array::scalar(value, constructor.result.element()));
}

/// Saved descriptors, which in a value stack own copies of their data.
struct Stack(Vec<DescriptorStorage>);

#[unsafe(no_mangle)]
extern "C" fn _FortranACreateDescriptorStack(_: Address, _: i32) -> Box<Stack> {
    Box::new(Stack(Vec::new()))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPushDescriptor(stack: &mut Stack, descriptor: Descriptor) {
    stack.0.push_mut(DescriptorStorage::new()).descriptor().copy_from(descriptor);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranADescriptorAt(stack: &mut Stack, index: u64, result: Descriptor) {
    result.copy_from(stack.0[index as usize].descriptor());
}

#[unsafe(no_mangle)]
extern "C" fn _FortranADestroyDescriptorStack(_: Box<Stack>) {}

#[unsafe(no_mangle)]
extern "C" fn _FortranACreateValueStack(file: Address, line: i32) -> Box<Stack> {
    _FortranACreateDescriptorStack(file, line)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPushValue(stack: &mut Stack, value: Descriptor) {
    let saved = stack.0.push_mut(DescriptorStorage::new()).descriptor();
    saved.copy_from(value);
    saved.write(&deep_copy(&value.read(), Source::UNKNOWN));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAValueAt(stack: &mut Stack, index: u64, result: Descriptor) {
    _FortranADescriptorAt(stack, index, result);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranADestroyValueStack(mut stack: Box<Stack>) {
    stack.0.iter_mut().for_each(|saved| derived::discard(&saved.descriptor().read()));
}
