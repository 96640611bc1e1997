//! flang's descriptors: a `CFI_cdesc_t` whose sizes and bounds are 64 bits wide on either target,
//! and after its dimensions, an addendum that names a derived type.

use core::ptr::NonNull;

use super::array::MAX_RANK;
use super::{Address, Array, Category, DerivedType, Dimension, Type};

const CFI_VERSION: i32 = 20240719;
const HAS_ADDENDUM: u8 = 1;
const ADDENDUM_SIZE: usize = 16;
const MAX_SIZE: usize = size(MAX_RANK, true);

pub(super) const fn size(rank: usize, addendum: bool) -> usize {
    size_of::<Header>() + rank * size_of::<Bounds>() + if addendum { ADDENDUM_SIZE } else { 0 }
}

/// The `CFI_type_t` of each type. A size of 0 stands for any.
const TYPE_CODES: [(i8, Category, usize); 15] = [
    (9, Category::Integer, 4),
    (28, Category::Real, 8),
    (40, Category::Character, 0),
    (27, Category::Real, 4),
    (42, Category::Derived, 0),
    (7, Category::Integer, 1),
    (8, Category::Integer, 2),
    (10, Category::Integer, 8),
    (34, Category::Complex, 8),
    (35, Category::Complex, 16),
    (39, Category::Logical, 1),
    (13, Category::Logical, 2),
    (14, Category::Logical, 4),
    (15, Category::Logical, 8),
    (41, Category::Derived, 0),
];
const OTHER_TYPE_CODE: i8 = -1;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Header {
    pub(super) base: Address,
    pub(super) element_size: u64,
    version: i32,
    rank: u8,
    type_code: i8,
    attribute: u8,
    extra: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Bounds {
    lower: i64,
    /// -1 in the last dimension of an assumed-size array.
    pub(super) extent: i64,
    stride: i64,
}

#[derive(Clone, Copy)]
pub enum Attribute {
    None = 0,
    Pointer = 1,
    Allocatable = 2,
}

/// A descriptor in the program's memory.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Descriptor(NonNull<u8>);

impl Descriptor {
    pub fn at(address: Address) -> Self {
        Self(NonNull::new(address.0).expect("a descriptor has an address"))
    }

    fn address(self) -> Address {
        Address(self.0.as_ptr())
    }

    fn header(self) -> Header {
        self.address().read()
    }

    /// Where a dimension lies; the addendum follows the last.
    fn dimension_address(self, axis: usize) -> Address {
        self.address().plus(size(axis, false))
    }

    pub fn base(self) -> Address {
        self.header().base
    }

    /// An optional argument, unless it is absent or has no data.
    pub fn given(argument: Option<Self>) -> Option<Array> {
        argument.filter(|it| !it.base().is_null()).map(Self::read)
    }

    pub fn set_base(self, base: Address) {
        self.address().write(base);
    }

    pub fn rank(self) -> usize {
        self.header().rank.into()
    }

    pub fn is_allocatable(self) -> bool {
        self.header().attribute == Attribute::Allocatable as u8
    }

    pub fn has_addendum(self) -> bool {
        self.header().extra & HAS_ADDENDUM != 0
    }

    pub fn is_assumed_size(self) -> bool {
        self.rank() > 0 && self.dimension_address(self.rank() - 1).read::<Bounds>().extent == -1
    }

    pub fn element(self) -> Type {
        let header = self.header();
        let known = TYPE_CODES.iter().find(|(code, ..)| *code == header.type_code);
        let category = known.map_or(Category::Other, |&(_, category, _)| category);
        let described = category == Category::Derived && self.has_addendum();
        let derived = described.then(|| self.dimension_address(self.rank()).read()).flatten();
        Type { category, size: header.element_size as usize, derived }
    }

    pub fn read(self) -> Array {
        let dimensions = (0..self.rank()).map(|axis| {
            let Bounds { lower, extent, stride } = self.dimension_address(axis).read();
            let extent = extent.clamp(0, isize::MAX as i64) as usize;
            Dimension { lower, extent, stride: stride as isize }
        });
        Array { base: self.base(), element: self.element(), dimensions: dimensions.collect() }
    }

    pub fn set_dimension(self, axis: usize, dimension: Dimension) {
        let Dimension { lower, extent, stride } = dimension;
        let bounds = Bounds { lower, extent: extent as i64, stride: stride as i64 };
        self.dimension_address(axis).write(bounds);
    }

    /// Makes this describe `array`, and leaves its attribute as it is.
    pub fn write(self, array: &Array) {
        let Type { category, size, derived } = array.element;
        let known = TYPE_CODES.iter().find(|row| row.1 == category && [0, size].contains(&row.2));
        self.address().write(Header {
            base: array.base,
            element_size: size as u64,
            rank: array.rank() as u8,
            type_code: known.map_or(OTHER_TYPE_CODE, |&(code, ..)| code),
            ..self.header()
        });
        for (axis, &dimension) in array.dimensions.iter().enumerate() {
            self.set_dimension(axis, dimension);
        }
        if self.has_addendum() {
            self.dimension_address(array.rank()).write::<Option<&DerivedType>>(derived);
        }
    }

    /// Fills in a descriptor whose storage may hold anything.
    pub fn establish(self, array: &Array, attribute: Attribute, addendum: bool) {
        let extra = if addendum { HAS_ADDENDUM } else { 0 };
        let attribute = attribute as u8;
        self.address().write(Header { version: CFI_VERSION, attribute, extra, ..self.header() });
        self.write(array);
    }

    pub fn set_attribute(self, attribute: u8) {
        self.address().write(Header { attribute, ..self.header() });
    }

    pub fn set_lower_bound(self, axis: usize, lower: i64) {
        self.dimension_address(axis).write(lower);
    }

    /// Becomes an exact copy of `other`, for which there must be room.
    pub fn copy_from(self, other: Self) {
        self.address().copy_from(other.address(), size(other.rank(), other.has_addendum()));
    }
}

/// Room for any descriptor.
pub struct DescriptorStorage([u64; MAX_SIZE / 8]);

impl DescriptorStorage {
    pub fn new() -> Self {
        Self([0; MAX_SIZE / 8])
    }

    /// The descriptor in this storage, which must not move while it is in use.
    pub fn descriptor(&mut self) -> Descriptor {
        Descriptor::at(Address::of(&mut self.0))
    }
}
