//! The checked types in which a procedure gets its pointer arguments.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ptr;

use wasmpi_table::constants::*;

use super::memory::{self, Plain, Span, with_capacity};
use super::sanitizer;
use crate::errors::{Error, Result};
use crate::{ensure, error};

/// A parameter's name, one word wide so that a wrapper travels in registers.
pub type Name = &'static &'static str;

/// Something that the program keeps in its memory.
pub trait Value: Copy {
    /// How C stores it.
    type Stored: Plain;

    fn load(stored: Self::Stored) -> Self;
    fn store(self) -> Self::Stored;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        // SAFETY: it is an integer.
        unsafe impl Plain for $integer {}

        impl Value for $integer {
            type Stored = Self;

            #[inline(always)]
            fn load(stored: Self) -> Self {
                stored
            }

            #[inline(always)]
            fn store(self) -> Self {
                self
            }
        }
    )*};
}

integers!(u8, i32, u32, i64, u64, isize, usize);

impl Value for bool {
    type Stored = i32;

    #[inline(always)]
    fn load(stored: i32) -> bool {
        stored != 0
    }

    #[inline(always)]
    fn store(self) -> i32 {
        self.into()
    }
}

#[cold]
fn bad_address(class: i32, name: Name, address: usize, length: u64) -> Error {
    match address {
        0 => error!(class, "{name} is NULL"),
        MPI_IN_PLACE if class == MPI_ERR_BUFFER => {
            error!(class, "{name} cannot be MPI_IN_PLACE here")
        }
        _ => error!(class, "{name} is outside the rank's memory: {length} bytes at {address:#x}"),
    }
}

/// In a program with the sanitizer, ends the job unless an argument's object has room for it.
#[inline(always)]
fn check_room(name: Name, address: usize, length: u64) {
    if let Some(sanitizer) = sanitizer::get() {
        sanitizer.check_room(name, address, length);
    }
}

/// Where to put one result, or one value that is read and then replaced.
#[derive(Clone, Copy)]
pub struct Out<T>(usize, PhantomData<T>);

impl<T: Value> Out<T> {
    const SIZE: u32 = size_of::<T::Stored>() as u32;

    #[inline(always)]
    pub fn new(address: usize, name: Name) -> Result<Self> {
        check_room(name, address, Self::SIZE.into());
        match Span::new(address, Self::SIZE) {
            Some(_) => Ok(Out(address, PhantomData)),
            None => Err(bad_address(MPI_ERR_ARG, name, address, Self::SIZE.into())),
        }
    }

    /// As `new`, without the cost of an error.
    #[inline(always)]
    pub fn at(address: usize) -> Option<Self> {
        Span::new(address, Self::SIZE).map(|_| Out(address, PhantomData))
    }

    #[inline(always)]
    pub fn get(self) -> T {
        // SAFETY: the range was checked, and any bits are a `Plain` value.
        T::load(unsafe { ptr::with_exposed_provenance::<T::Stored>(self.0).read_unaligned() })
    }

    #[inline(always)]
    pub fn set(self, value: T) {
        let place = ptr::with_exposed_provenance_mut::<T::Stored>(self.0);
        // SAFETY: the range was checked.
        unsafe { place.write_unaligned(value.store()) }
    }
}

impl<T: Value + Default> Out<T> {
    /// The value at an address, or 0 if there is none.
    #[inline(always)]
    pub fn peek(address: usize) -> T {
        Out::at(address).map_or_else(T::default, Out::get)
    }
}

impl Out<usize> {
    /// A value and a flag, in one quick check that only aligned addresses pass.
    #[inline(always)]
    pub fn both(value: usize, flag: usize) -> Option<(Out<usize>, Out<bool>)> {
        let misaligned = (value % size_of::<usize>()) | (flag % size_of::<i32>());
        (misaligned == 0 && memory::contains(value) && memory::contains(flag))
            .then_some((Out(value, PhantomData), Out(flag, PhantomData)))
    }
}

/// An `Out` whose width depends on the form of the procedure, or on the target.
#[derive(Clone, Copy)]
pub enum OutCount {
    Narrow(Out<i32>),
    Wide(Out<i64>),
}

impl OutCount {
    #[inline]
    pub fn new(address: usize, name: Name, wide: bool) -> Result<Self> {
        if wide {
            Out::new(address, name).map(Self::Wide)
        } else {
            Out::new(address, name).map(Self::Narrow)
        }
    }

    #[inline]
    pub fn get(self) -> i64 {
        match self {
            Self::Narrow(out) => out.get().into(),
            Self::Wide(out) => out.get(),
        }
    }

    /// Writes `value`, or `MPI_UNDEFINED` if it does not fit.
    #[inline]
    pub fn set(self, value: i64) {
        match self {
            Self::Narrow(out) => out.set(value.try_into().unwrap_or(MPI_UNDEFINED)),
            Self::Wide(out) => out.set(value),
        }
    }
}

/// An array whose length other arguments give.
#[derive(Clone, Copy)]
pub struct Array<T> {
    address: usize,
    name: Name,
    element: PhantomData<T>,
}

impl<T: Value> Array<T> {
    #[inline]
    pub fn new(address: usize, name: Name) -> Self {
        Array { address, name, element: PhantomData }
    }

    /// For comparison with constants such as `MPI_UNWEIGHTED`.
    #[inline]
    pub fn address(self) -> usize {
        self.address
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// The first `length` elements, in place.
    #[inline]
    pub fn view(self, length: usize) -> Result<View<T>> {
        let bytes = (length as u64).saturating_mul(Out::<T>::SIZE.into());
        check_room(self.name, self.address, bytes);
        match u32::try_from(bytes).ok().and_then(|bytes| Span::new(self.address, bytes)) {
            Some(_) => Ok(View { first: Out(self.address, PhantomData), length }),
            None => Err(bad_address(MPI_ERR_ARG, self.name, self.address, bytes)),
        }
    }

    pub fn read(self, length: usize) -> Result<Vec<T>> {
        let view = self.view(length)?;
        let mut values = with_capacity(length)?;
        values.extend(view.iter());
        Ok(values)
    }

    pub fn write(self, values: &[T]) -> Result {
        let view = self.view(values.len())?;
        values.iter().enumerate().for_each(|(index, &value)| view.at(index).set(value));
        Ok(())
    }
}

/// An array whose bounds have been checked.
#[derive(Clone, Copy)]
pub struct View<T> {
    first: Out<T>,
    length: usize,
}

impl<T> From<Out<T>> for View<T> {
    #[inline]
    fn from(first: Out<T>) -> View<T> {
        View { first, length: 1 }
    }
}

impl<T: Value> View<T> {
    #[inline]
    pub fn len(self) -> usize {
        self.length
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// # Panics
    ///
    /// If `index` is past the end.
    #[inline]
    pub fn at(self, index: usize) -> Out<T> {
        assert!(index < self.length);
        Out(self.first.0 + index * Out::<T>::SIZE as usize, PhantomData)
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + Clone {
        (0..self.length).map(move |index| self.at(index).get())
    }

    /// The first index from `from` on whose element is not `usual`.
    #[inline]
    pub fn position_of_other(self, mut from: usize, usual: T) -> Option<usize>
    where
        T::Stored: PartialEq,
    {
        const STRIDE: usize = 8;
        let usual = usual.store();
        let is_other = |index: usize| {
            let address = self.first.0 + index * Out::<T>::SIZE as usize;
            // SAFETY: each index below is within the checked range, and any bits are a `Plain` value.
            unsafe { ptr::with_exposed_provenance::<T::Stored>(address).read_unaligned() != usual }
        };
        // Without a branch for each, a long run is passed over several times as fast.
        while from + STRIDE <= self.length
            && !is_other(from)
            && !(1..STRIDE).fold(false, |any, step| any | is_other(from + step))
        {
            from += STRIDE;
        }
        (from..self.length).find(|&index| is_other(index))
    }
}

/// An `Array` whose width depends on the form of the procedure, or on the target.
#[derive(Clone, Copy)]
pub enum Counts {
    Narrow(Array<i32>),
    Wide(Array<i64>),
}

impl Counts {
    #[inline]
    pub fn new(address: usize, name: Name, wide: bool) -> Self {
        if wide {
            Self::Wide(Array::new(address, name))
        } else {
            Self::Narrow(Array::new(address, name))
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Narrow(array) => array.name(),
            Self::Wide(array) => array.name(),
        }
    }

    pub fn read(self, length: usize) -> Result<Vec<i64>> {
        match self {
            Self::Wide(array) => array.read(length),
            Self::Narrow(array) => {
                let view = array.view(length)?;
                let mut values = with_capacity(length)?;
                values.extend(view.iter().map(i64::from));
                Ok(values)
            }
        }
    }
}

/// The address of the program's data, or `MPI_BOTTOM` or `MPI_IN_PLACE`.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub address: usize,
    name: Name,
}

impl Buffer {
    #[inline(always)]
    pub fn new(address: usize, name: Name) -> Buffer {
        Buffer { address, name }
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    #[inline]
    pub fn is_in_place(self) -> bool {
        self.address == MPI_IN_PLACE
    }

    /// The same parameter, `bytes` further on. Addresses wrap, as `MPI_Aint` sums do.
    #[inline]
    pub fn offset(self, bytes: i64) -> Buffer {
        Buffer { address: self.address.wrapping_add(bytes as usize), ..self }
    }

    /// As `span`, for a buffer that no datatype describes.
    pub fn bytes(self, length: u64) -> Result<Span> {
        check_room(self.name, self.address, length);
        self.span(length)
    }

    /// Its first `length` bytes, or `MPI_ERR_BUFFER`.
    #[inline(always)]
    pub fn span(self, length: u64) -> Result<Span> {
        match u32::try_from(length).ok().and_then(|length| Span::new(self.address, length)) {
            Some(span) => Ok(span),
            None => Err(bad_address(MPI_ERR_BUFFER, self.name, self.address, length)),
        }
    }
}

/// A C string, or the place for one. Its bytes need not be UTF-8.
#[derive(Clone, Copy)]
pub struct Text(Array<u8>);

impl Text {
    #[inline]
    pub fn new(address: usize, name: Name) -> Text {
        Text(Array::new(address, name))
    }

    pub fn is_null(self) -> bool {
        self.0.address == 0
    }

    /// The bytes before the terminator.
    pub fn read(self) -> Result<Vec<u8>> {
        let Array { address, name, .. } = self.0;
        let terminator = (address..=usize::MAX)
            .take_while(|&next| memory::contains(next))
            .find(|&next| Out::<u8>(next, PhantomData).get() == 0)
            .ok_or_else(|| bad_address(MPI_ERR_ARG, name, address, 1))?;
        self.0.read(terminator - address)
    }

    /// Writes as much of `text` as fits in `capacity` bytes with a terminator, and returns how much
    /// that was. With no capacity it writes nothing.
    pub fn write(self, text: &[u8], capacity: i32) -> Result<i32> {
        if capacity <= 0 {
            return Ok(0);
        }
        let length = text.len().min(capacity as usize - 1);
        self.0.view(length + 1)?.at(length).set(0);
        self.0.write(&text[..length])?;
        Ok(length as i32)
    }

    /// The convention of `MPI_Info_get_string`: `length` brings the capacity, and takes away the
    /// capacity that all of `text` needs.
    pub fn write_sized(self, text: &[u8], length: Out<i32>) -> Result {
        let capacity = length.get();
        ensure!(capacity >= 0, MPI_ERR_ARG, "the length of {} is {capacity}", self.0.name);
        self.write(text, capacity)?;
        length.set(text.len() as i32 + 1);
        Ok(())
    }
}
