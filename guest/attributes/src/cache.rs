//! Answers look-ups without a call to the registry.
//!
//! It holds only attributes that exist, so a hit also proves that the keyval is valid. It is
//! direct-mapped: a look-up reads one slot, and consecutive keyvals of one object never collide.

use alloc::vec;
use alloc::vec::Vec;

use crate::{Keyval, Kind, Object, Value};

const FEWEST_SLOTS: usize = 16;
const MOST_SLOTS: usize = 8192;
/// Objects are hashed into 2^this groups, and a group's entries are forgotten together.
const GROUP_BITS: u32 = 6;
/// The step between epochs, which leaves room for a kind.
const EPOCH: u32 = 4;

const _: () = match Kind::Datatype {
    last @ (Kind::Communicator | Kind::Window | Kind::Datatype) => {
        assert!((last as u32) < EPOCH - 1)
    }
};

pub(crate) struct Cache {
    /// Empty while the cache is off, and otherwise a power of two long.
    slots: Vec<Entry>,
    /// An entry counts only while it has its group's epoch.
    epochs: [u32; 1 << GROUP_BITS],
    /// Entries pushed out since growth was last considered.
    evictions: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The object's id, and the keyval.
    key: u64,
    /// An epoch, plus the object's kind.
    stamp: u32,
    value: Value,
}

impl Entry {
    /// No kind has this number.
    const VACANT: Entry = Entry { key: 0, stamp: EPOCH - 1, value: Value::Opaque(0) };
}

#[inline]
fn key(object: Object, keyval: Keyval) -> u64 {
    u64::from(object.id) << 32 | u64::from(keyval)
}

#[inline]
fn scatter(id: u32) -> u32 {
    id.wrapping_mul(0x9e37_79b9)
}

#[inline]
fn group(id: u32) -> usize {
    (scatter(id) >> (u32::BITS - GROUP_BITS)) as usize
}

impl Cache {
    pub const fn new() -> Self {
        Self { slots: Vec::new(), epochs: [0; 1 << GROUP_BITS], evictions: 0 }
    }

    pub fn enable(&mut self) {
        if self.slots.is_empty() {
            self.slots = vec![Entry::VACANT; FEWEST_SLOTS];
        }
    }

    #[inline]
    pub fn get(&self, object: Object, keyval: Keyval) -> Option<Value> {
        let entry = self.slots.get(self.index(object, keyval))?;
        (entry.key == key(object, keyval) && entry.stamp == self.stamp(object))
            .then_some(entry.value)
    }

    pub fn remember(&mut self, object: Object, keyval: Keyval, value: Value) {
        let entry = Entry { key: key(object, keyval), stamp: self.stamp(object), value };
        let index = self.index(object, keyval);
        let Some(slot) = self.slots.get_mut(index) else { return };
        let evicted = core::mem::replace(slot, entry);
        if evicted.key != entry.key && self.is_current(&evicted) {
            self.grow_if_crowded();
        }
    }

    pub fn forget(&mut self, object: Object, keyval: Keyval) {
        if self.get(object, keyval).is_some() {
            let index = self.index(object, keyval);
            self.slots[index] = Entry::VACANT;
        }
    }

    pub fn forget_object(&mut self, object: Object) {
        let epoch = &mut self.epochs[group(object.id)];
        *epoch = epoch.wrapping_add(EPOCH);
        if *epoch == 0 {
            self.slots.fill(Entry::VACANT);
        }
    }

    /// Out of bounds while the cache is off.
    #[inline]
    fn index(&self, object: Object, keyval: Keyval) -> usize {
        keyval.wrapping_add(scatter(object.id) >> 16) as usize & self.slots.len().wrapping_sub(1)
    }

    #[inline]
    fn stamp(&self, object: Object) -> u32 {
        self.epochs[group(object.id)] + object.kind as u32
    }

    fn is_current(&self, entry: &Entry) -> bool {
        let epoch = self.epochs[group((entry.key >> 32) as u32)];
        entry.stamp.wrapping_sub(epoch) < Entry::VACANT.stamp
    }

    /// Collisions alone do not make it grow, so its size follows the attributes that exist.
    fn grow_if_crowded(&mut self) {
        let size = self.slots.len();
        self.evictions += 1;
        if self.evictions < size / 4 {
            return;
        }
        self.evictions = 0;
        let current = self.slots.iter().filter(|entry| self.is_current(entry));
        if size < MOST_SLOTS && current.count() > size / 2 {
            self.slots = vec![Entry::VACANT; 2 * size];
        }
    }
}
