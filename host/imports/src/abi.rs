//! The canonical ABI, from the host's side.
//!
//! Other ranks may be writing the caller's memory. So each list is copied out once, and only the
//! copy is checked and used.

use wasmpi_engine::contract::{Fault, Wakeup};
use wasmpi_engine::{Host, Job, Place, Rank};

use crate::{Reply, Returns, Signature, Word};

/// How a type is passed: as so many core values, or in so many bytes.
#[derive(Clone, Copy)]
pub struct Shape {
    words: usize,
    /// As in [`Signature`].
    wide: u32,
    size: usize,
    pub align: usize,
}

const fn larger(first: usize, second: usize) -> usize {
    if first > second { first } else { second }
}

impl Shape {
    const LIST: Self = Self { words: 2, wide: 0, size: 8, align: 4 };

    pub const fn record(mut fields: &[Self]) -> Self {
        let (mut words, mut wide, mut size, mut align) = (0, 0, 0usize, 1);
        while let [field, rest @ ..] = fields {
            size = size.next_multiple_of(field.align) + field.size;
            wide |= field.wide << words;
            (words, align, fields) = (words + field.words, larger(align, field.align), rest);
        }
        Self { words, wide, size: size.next_multiple_of(align), align }
    }

    /// For at most 256 cases, whose number then takes one byte.
    pub const fn variant(mut payloads: &[Self]) -> Self {
        let (mut words, mut wide, mut size, mut align) = (0, 0, 0, 1);
        while let [payload, rest @ ..] = payloads {
            (words, size) = (larger(words, payload.words), larger(size, payload.size));
            wide |= payload.wide << 1;
            (align, payloads) = (larger(align, payload.align), rest);
        }
        Self { words: 1 + words, wide, size: (align + size).next_multiple_of(align), align }
    }

    const fn scalar(size: usize) -> Self {
        Self { words: 1, wide: (size == 8) as u32, size, align: size }
    }

    /// That of a function which takes this record's fields, and returns an `A`.
    pub const fn signature<A: Answer>(self) -> Signature {
        assert!(self.words < crate::MOST_WORDS, "parameters that spill into memory are not read");
        Signature {
            words: self.words + A::IN_MEMORY as usize,
            wide: self.wide,
            returns: A::RETURNS,
        }
    }
}

pub trait Shaped {
    const SHAPE: Shape;
}

/// A type that ranks pass.
pub trait Lift: Shaped + Sized {
    fn lift<H: Host, W: Word>(reader: &mut Reader<H, W>) -> Result<Self, Fault>;
}

/// A type that ranks are given.
pub trait Store: Shaped {
    /// Fills the start of `bytes`, which are zeros.
    fn store(&self, bytes: &mut [u8]);

    /// Stores it as the field that follows `end`, which it moves on.
    #[inline(always)]
    fn store_after(&self, end: &mut usize, bytes: &mut [u8]) {
        let start = end.next_multiple_of(Self::SHAPE.align);
        self.store(&mut bytes[start..]);
        *end = start + Self::SHAPE.size;
    }
}

/// The caller's memory.
pub struct Memory<'a, H> {
    pub host: &'a H,
    pub rank: Rank,
}

impl<H> Copy for Memory<'_, H> {}

impl<H> Clone for Memory<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Host> Memory<'_, H> {
    #[inline(always)]
    fn place(self, address: u32, length: u64, align: usize) -> Result<Place, Fault> {
        if !(address as usize).is_multiple_of(align) {
            return Err(Fault::Invalid("a pointer is not aligned"));
        }
        let inside = u64::from(address) + length <= self.host.memory_size(self.rank);
        inside.then_some(Place { rank: self.rank, address }).ok_or(Fault::OutsideMemory)
    }

    #[inline(always)]
    fn store<T: Store>(self, address: u32, value: &T) -> Result<(), Fault> {
        const ROOM: usize = 96;
        const { assert!(T::SHAPE.size <= ROOM) };
        let (Shape { size, align, .. }, mut bytes) = (T::SHAPE, [0; ROOM]);
        value.store(&mut bytes);
        self.host.write(self.place(address, size as u64, align)?, &bytes[..size]);
        Ok(())
    }
}

enum Source<'a, W> {
    Words(&'a [W]),
    /// The elements of a list.
    Bytes(&'a [u8]),
}

/// Takes values one after another.
pub struct Reader<'a, H, W> {
    memory: Memory<'a, H>,
    source: Source<'a, W>,
    position: usize,
    /// Lists may overlap, so their sum is bounded too.
    bytes_copied: u64,
}

impl<'a, H: Host, W: Word> Reader<'a, H, W> {
    #[inline(always)]
    pub fn of_words(memory: Memory<'a, H>, words: &'a [W]) -> Self {
        Self { memory, source: Source::Words(words), position: 0, bytes_copied: 0 }
    }

    #[inline(always)]
    pub fn take<T: Lift>(&mut self) -> Result<T, Fault> {
        let (start, length) = match self.source {
            Source::Words(_) => (self.position, T::SHAPE.words),
            Source::Bytes(_) => (self.position.next_multiple_of(T::SHAPE.align), T::SHAPE.size),
        };
        self.position = start;
        let value = T::lift(self)?;
        self.position = start + length;
        Ok(value)
    }

    #[inline(always)]
    fn scalar(&self, size: usize) -> u64 {
        match self.source {
            Source::Words(words) if size == 8 => words[self.position].wide(),
            Source::Words(words) => words[self.position].narrow().into(),
            Source::Bytes(bytes) => {
                let mut word = [0; 8];
                word[..size].copy_from_slice(&bytes[self.position..][..size]);
                u64::from_le_bytes(word)
            }
        }
    }

    /// Returns the number of a variant's case, and goes on to its payload.
    #[inline(always)]
    pub fn case(&mut self, variant: Shape) -> u32 {
        let number = self.scalar(1) as u32;
        self.position += if let Source::Words(_) = self.source { 1 } else { variant.align };
        number
    }

    /// An element takes `lifted` bytes in the host.
    fn copy_list(&mut self, element: Shape, lifted: usize) -> Result<Vec<u8>, Fault> {
        let (address, count) = (self.take()?, self.take::<u32>()?);
        let length = u64::from(count) * element.size as u64;
        let place = self.memory.place(address, length, element.align)?;
        self.bytes_copied += length.max(u64::from(count) * lifted as u64);
        let (mut bytes, most) = (Vec::new(), self.memory.host.memory_size(place.rank));
        if self.bytes_copied > most || bytes.try_reserve_exact(length as usize).is_err() {
            return Err(Fault::Invalid("a call's strings and lists are too long"));
        }
        bytes.resize(length as usize, 0);
        self.memory.host.read(place, &mut bytes);
        Ok(bytes)
    }
}

macro_rules! scalars {
    ($($type:ty: |$word:ident| $lifted:expr;)*) => {$(
        impl Shaped for $type {
            const SHAPE: Shape = Shape::scalar(size_of::<Self>());
        }

        impl Lift for $type {
            #[inline(always)]
            fn lift<H: Host, W: Word>(reader: &mut Reader<H, W>) -> Result<Self, Fault> {
                let $word = reader.scalar(size_of::<Self>());
                Ok($lifted)
            }
        }

        impl Store for $type {
            #[inline(always)]
            fn store(&self, bytes: &mut [u8]) {
                let size = size_of::<Self>();
                bytes[..size].copy_from_slice(&i128::from(*self).to_le_bytes()[..size]);
            }
        }
    )*};
}

scalars! {
    bool: |word| word as u32 != 0;
    u16: |word| word as u16;
    u32: |word| word as u32;
    i32: |word| word as i32;
    u64: |word| word;
    i64: |word| word as i64;
}

macro_rules! records {
    ($([$($direction:ident)+] $name:ident $fields:tt)*) => {$(
        records!(@Shaped $name $fields);
        $(records!(@$direction $name $fields);)+
    )*};
    (@Shaped $name:ident { $($field:ident: $type:ty),* }) => {
        impl Shaped for $name {
            const SHAPE: Shape = Shape::record(&[$(<$type>::SHAPE),*]);
        }
    };
    (@Lift $name:ident { $($field:ident: $type:ty),* }) => {
        impl $crate::abi::Lift for $name {
            #[inline(always)]
            fn lift<H: Host, W: Word>(reader: &mut Reader<H, W>) -> Result<Self, Fault> {
                Ok(Self { $($field: reader.take::<$type>()?),* })
            }
        }
    };
    (@Store $name:ident { $($field:ident: $type:ty),* }) => {
        impl $crate::abi::Store for $name {
            #[inline(always)]
            fn store(&self, bytes: &mut [u8]) {
                let (Self { $($field),* }, mut end) = (self, 0);
                $(<$type>::store_after($field, &mut end, bytes);)*
            }
        }
    };
}

macro_rules! variants {
    ($([$($direction:ident)+] $name:ident $cases:tt)*) => {$(
        variants!(@Shaped $name <> $cases);
        $(variants!(@$direction $name <> $cases);)+
    )*};
    (@Shaped $name:ident <$($of:ident),*> { $($case:ident $(($payload:ident: $type:ty))?),* }) => {
        impl<$($of: Shaped),*> Shaped for $name<$($of),*> {
            const SHAPE: Shape = Shape::variant(&[$($(<$type>::SHAPE,)?)*]);
        }
    };
    (@Lift $name:ident <$($of:ident),*> { $($case:ident $(($payload:ident: $type:ty))?),* }) => {
        impl<$($of: Lift),*> $crate::abi::Lift for $name<$($of),*> {
            #[inline(always)]
            fn lift<H: Host, W: Word>(reader: &mut Reader<H, W>) -> Result<Self, Fault> {
                enum Number { $($case),* }
                match reader.case(Self::SHAPE) {
                    $(number if number == Number::$case as u32 => {
                        Ok(Self::$case $((reader.take::<$type>()?))?)
                    })*
                    _ => Err(Fault::Invalid("a variant has no such case")),
                }
            }
        }
    };
    (@Store $name:ident <$($of:ident),*> { $($case:ident $(($payload:ident: $type:ty))?),* }) => {
        impl<$($of: Store),*> $crate::abi::Store for $name<$($of),*> {
            #[inline(always)]
            fn store(&self, bytes: &mut [u8]) {
                enum Number { $($case),* }
                match self {
                    $(Self::$case $(($payload))? => {
                        bytes[0] = Number::$case as u8;
                        $($payload.store(&mut bytes[Self::SHAPE.align..]);)?
                    })*
                }
            }
        }
    };
}

pub(super) use {records, variants};

variants!(@Shaped Option<T> { None, Some(value: T) });
variants!(@Lift Option<T> { None, Some(value: T) });
variants!(@Store Option<T> { None, Some(value: T) });
variants!(@Shaped Result<T, E> { Ok(value: T), Err(error: E) });
variants!(@Store Result<T, E> { Ok(value: T), Err(error: E) });

impl Shaped for () {
    const SHAPE: Shape = Shape::record(&[]);
}

impl Store for () {
    fn store(&self, _: &mut [u8]) {}
}

impl Shaped for String {
    const SHAPE: Shape = Shape::LIST;
}

impl Lift for String {
    fn lift<H: Host, W: Word>(reader: &mut Reader<H, W>) -> Result<Self, Fault> {
        let bytes = reader.copy_list(bool::SHAPE, 1)?;
        Self::from_utf8(bytes).or(Err(Fault::Invalid("a string is not UTF-8")))
    }
}

impl<T> Shaped for Vec<T> {
    const SHAPE: Shape = Shape::LIST;
}

impl<T: Lift> Lift for Vec<T> {
    fn lift<H: Host, W: Word>(reader: &mut Reader<H, W>) -> Result<Self, Fault> {
        let bytes = reader.copy_list(T::SHAPE, size_of::<T>())?;
        let mut inner = Reader { source: Source::Bytes(&bytes), position: 0, ..*reader };
        let elements = (0..bytes.len() / T::SHAPE.size).map(|_| inner.take()).collect();
        reader.bytes_copied = inner.bytes_copied;
        elements
    }
}

/// What a function returns.
pub trait Answer {
    const RETURNS: Returns;
    /// Whether the caller passes an address for it, after the parameters.
    const IN_MEMORY: bool = true;

    fn reply<H: Host>(self, memory: Memory<H>, address: u32) -> Result<Reply, Fault>;
}

impl<T: Store> Answer for T {
    const RETURNS: Returns = match (T::SHAPE.words, T::SHAPE.size) {
        (1, 8) => Returns::I64,
        (1, _) => Returns::I32,
        _ => Returns::Nothing,
    };
    const IN_MEMORY: bool = T::SHAPE.words > 1;

    #[inline(always)]
    fn reply<H: Host>(self, memory: Memory<H>, address: u32) -> Result<Reply, Fault> {
        let mut word = [0; 8];
        if Self::IN_MEMORY {
            memory.store(address, &self)?
        } else {
            self.store(&mut word)
        }
        Ok(Reply::Done(u64::from_le_bytes(word)))
    }
}

/// A result that is to go into a block of the rank's, aligned to [`List::ALIGN`] bytes.
pub struct List {
    elements: Vec<u32>,
    result: Place,
}

impl List {
    pub const ALIGN: u32 = 4;

    /// How many bytes the block must have.
    pub fn size(&self) -> u32 {
        size_of_val(&self.elements[..]) as u32
    }

    /// Ends the call, now that the rank has a block at `address`.
    pub fn deliver(self, host: &impl Host, address: u32) -> Result<(), Fault> {
        let memory = Memory { host, rank: self.result.rank };
        let block = memory.place(address, self.size().into(), Self::ALIGN as usize)?;
        host.write(block, &Vec::from_iter(self.elements.iter().flat_map(|it| it.to_le_bytes())));
        let span = [address, self.elements.len() as u32].map(u32::to_le_bytes);
        host.write(self.result, span.as_flattened());
        Ok(())
    }
}

impl Answer for Vec<u32> {
    const RETURNS: Returns = Returns::List;

    fn reply<H: Host>(self, memory: Memory<H>, address: u32) -> Result<Reply, Fault> {
        let result = memory.place(address, Shape::LIST.size as u64, Shape::LIST.align)?;
        Ok(Reply::List(List { elements: self, result }))
    }
}

/// The result of [`Job::wait`].
pub struct Waiting(pub Option<Wakeup>);

/// A `wait` that has not ended.
#[derive(Clone, Copy)]
pub struct Suspended(Place);

impl Suspended {
    /// For a rank that has been picked again. Returns whether its call has ended.
    #[inline(always)]
    pub fn resume<H: Host>(self, job: &Job<H>) -> bool {
        let memory = Memory { host: job.host(), rank: self.0.rank };
        // The address was checked, and a memory does not shrink.
        job.resumed(memory.rank).map(|wakeup| memory.store(self.0.address, &wakeup)).is_some()
    }
}

impl Answer for Waiting {
    const RETURNS: Returns = Returns::Later;

    #[inline(always)]
    fn reply<H: Host>(self, memory: Memory<H>, address: u32) -> Result<Reply, Fault> {
        let Shape { size, align, .. } = Wakeup::SHAPE;
        match self.0 {
            Some(wakeup) => wakeup.reply(memory, address),
            None => Ok(Reply::Suspended(Suspended(memory.place(address, size as u64, align)?))),
        }
    }
}
