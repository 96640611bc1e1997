//! How C and Fortran see each other's values.
//!
//! On wasm32 a pointer, an `int` and an `MPI_Aint` are all one 32-bit word.

use alloc::collections::BTreeMap;
use core::ops::RangeInclusive;

use wasmpi_attributes::{Callback, Keyval, Object, Value};

use super::ATTRIBUTES;
use crate::prelude::*;

/// The convention of a call, and of the callbacks of the keyvals that it creates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    /// Fortran's MPI-1 calls, whose values are default integers.
    FortranInteger,
    /// Fortran's later calls, whose values are integers of `MPI_ADDRESS_KIND`.
    FortranAddress,
}

/// The integers to which C has been given pointers, by object and key.
type Lent = BTreeMap<(u32, Keyval), Box<Cell<u32>>>;

static LENT: Global<RefCell<Lent>> = Global(RefCell::new(BTreeMap::new()));

impl Language {
    /// The value that a program sets with `word`.
    pub(super) fn value(self, word: u32) -> Value {
        match self {
            Language::C => Value::Opaque(word.into()),
            Language::FortranInteger => Value::Integer(word as i32),
            Language::FortranAddress => Value::WideInteger((word as i32).into()),
        }
    }

    /// What a program reads of an attribute's value.
    #[inline(always)]
    pub(super) fn word(self, object: Object, keyval: Keyval, value: Value) -> u32 {
        let integer = match value {
            Value::Opaque(bits) => return bits as u32,
            Value::Integer(integer) => integer as u32,
            Value::WideInteger(integer) => integer as u32,
        };
        if self == Language::C { lend(object.id, keyval, integer) } else { integer }
    }

    /// The name under which the registry keeps a function of this language.
    pub(super) fn callback(self, function: u32) -> Callback {
        (self as u64) << 32 | u64::from(function)
    }

    /// The inverse of [`Language::callback`].
    pub(super) fn of(callback: Callback) -> (Language, u32) {
        let all = [Language::C, Language::FortranInteger, Language::FortranAddress];
        (all[(callback >> 32) as usize], callback as u32)
    }
}

#[cold]
#[inline(never)]
fn lend(id: u32, keyval: Keyval, integer: u32) -> u32 {
    let mut lent = LENT.borrow_mut();
    let cell = lent.entry((id, keyval)).or_default();
    cell.set(integer);
    address_of(cell)
}

/// Frees what was lent to C for those of these attributes that no longer exist.
pub(super) fn release_deleted(object: Object, keyvals: RangeInclusive<Keyval>) {
    let range = (object.id, *keyvals.start())..=(object.id, *keyvals.end());
    let is_gone = |&(_, keyval): &(u32, Keyval), _: &mut _| {
        !matches!(ATTRIBUTES.borrow_mut().get(object, keyval), Ok(Some(_)))
    };
    LENT.borrow_mut().extract_if(range, is_gone).for_each(drop);
}
