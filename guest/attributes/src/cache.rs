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

pub(crate) struct Cache {
    /// Empty while the cache is off, and otherwise a power of two long.
    slots: Vec<Option<Entry>>,
    /// An entry counts only while it has its group's epoch.
    epochs: [u32; 1 << GROUP_BITS],
    /// Entries pushed out since growth was last considered.
    evictions: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    id: u32,
    keyval: Keyval,
    epoch: u32,
    kind: Kind,
    value: Value,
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
            self.slots = vec![None; FEWEST_SLOTS];
        }
    }

    #[inline]
    pub fn get(&self, object: Object, keyval: Keyval) -> Option<Value> {
        let entry = self.slots.get(self.index(object, keyval))?.as_ref()?;
        // One test for all, since Cranelift makes each test that passes a jump.
        let same_key = (entry.keyval == keyval) & (entry.id == object.id);
        let current = entry.epoch == self.epochs[group(object.id)];
        (same_key & (entry.kind == object.kind) & current).then_some(entry.value)
    }

    pub fn remember(&mut self, object: Object, keyval: Keyval, value: Value) {
        let (index, Object { kind, id }) = (self.index(object, keyval), object);
        let Some(slot) = self.slots.get_mut(index) else { return };
        let evicted =
            slot.replace(Entry { id, keyval, epoch: self.epochs[group(id)], kind, value });
        if evicted.is_some_and(|old| (old.id, old.keyval) != (id, keyval) && self.is_current(&old))
        {
            self.grow_if_crowded();
        }
    }

    pub fn forget(&mut self, object: Object, keyval: Keyval) {
        if self.get(object, keyval).is_some() {
            let index = self.index(object, keyval);
            self.slots[index] = None;
        }
    }

    pub fn forget_object(&mut self, object: Object) {
        let epoch = &mut self.epochs[group(object.id)];
        *epoch = epoch.wrapping_add(1);
        if *epoch == 0 {
            self.slots.fill(None);
        }
    }

    /// Out of bounds while the cache is off.
    #[inline]
    fn index(&self, object: Object, keyval: Keyval) -> usize {
        keyval.wrapping_add(scatter(object.id) >> 16) as usize & self.slots.len().wrapping_sub(1)
    }

    #[inline]
    fn is_current(&self, entry: &Entry) -> bool {
        entry.epoch == self.epochs[group(entry.id)]
    }

    /// Collisions alone do not make it grow, so its size follows the attributes that exist.
    fn grow_if_crowded(&mut self) {
        let size = self.slots.len();
        self.evictions += 1;
        if self.evictions < size / 4 {
            return;
        }
        self.evictions = 0;
        let current = self.slots.iter().flatten().filter(|entry| self.is_current(entry));
        if size < MOST_SLOTS && current.count() > size / 2 {
            self.slots = vec![None; 2 * size];
        }
    }
}
