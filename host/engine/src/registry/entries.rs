//! One rank's part of the registry.

use std::sync::{Arc, MutexGuard};

use rustc_hash::FxHashMap;

use super::keyvals::Keyvals;
use super::list::AttributeList;
use super::{
    Attribute, CallbackResult, CopyRule, Definition, Error, Event, Keyval, Kind, MAX_ATTRIBUTES,
    MAX_KEYVALS, Object, Recorder, Value,
};
use crate::budget::{Budget, Charge};
use crate::limits::cost;

pub(super) struct State {
    keyvals: Keyvals,
    /// Holds no empty list.
    objects: FxHashMap<Object, AttributeList>,
    attribute_count: usize,
    charge: Charge,
}

impl State {
    pub fn new(budget: &Arc<Budget>) -> Self {
        let (keyvals, objects, attribute_count) = Default::default();
        Self { keyvals, objects, attribute_count, charge: budget.overdraw(0) }
    }

    fn cost(&self) -> u64 {
        cost::KEYVAL * self.keyvals.len() as u64
            + cost::ATTRIBUTE * self.attribute_count as u64
            + cost::OBJECT_WITH_ATTRIBUTES * self.objects.len() as u64
    }

    /// With its budget spent, a rank's limit is as many as it has.
    fn ensure_room(&self, more: usize) -> Result<(), Error> {
        if self.attribute_count + more > MAX_ATTRIBUTES as usize {
            return Err(Error::TooManyAttributes(MAX_ATTRIBUTES));
        }
        let covered = self.charge.cover(self.cost() + cost::ATTRIBUTE * more as u64);
        covered.then_some(()).ok_or(Error::TooManyAttributes(self.attribute_count as u32))
    }

    fn trim(&self) {
        self.charge.trim(self.cost());
    }
}

/// One rank's entries, locked. Its methods are the functions of `wit/registry.wit`, which
/// documents them.
pub struct Entries<'a> {
    pub(super) state: MutexGuard<'a, State>,
    pub(super) recorder: Recorder<'a>,
}

impl Entries<'_> {
    pub fn create_keyval(&mut self, definition: Definition) -> Result<Keyval, Error> {
        let count = self.state.keyvals.len() as u32;
        if count >= MAX_KEYVALS || !self.state.charge.cover(self.state.cost() + cost::KEYVAL) {
            return Err(Error::TooManyKeyvals(count));
        }
        Ok(self.state.keyvals.create(definition, self.recorder))
    }

    pub fn free_keyval(&mut self, kind: Kind, keyval: Keyval) -> Result<bool, Error> {
        self.state.keyvals.free(kind, keyval, self.recorder).inspect(|_| self.state.trim())
    }

    /// How many keyvals and how many attributes the rank has. It is no function of the WIT.
    pub(crate) fn counts(&self) -> [usize; 2] {
        [self.state.keyvals.len(), self.state.attribute_count]
    }

    pub fn hold(&mut self, keyval: Keyval) {
        self.state.keyvals.hold(keyval);
    }

    pub fn release(&mut self, keyval: Keyval) {
        self.state.keyvals.release(keyval, self.recorder);
    }

    pub fn find(&self, object: Object, keyval: Keyval) -> Result<Option<Attribute>, Error> {
        let definition = *self.state.keyvals.check(object.kind, keyval)?;
        let value = self.state.objects.get(&object).and_then(|list| list.get(keyval));
        Ok(value.map(|value| Attribute { keyval, value, definition }))
    }

    pub fn newest(&self, object: Object) -> Option<Attribute> {
        let (keyval, value) = self.state.objects.get(&object)?.newest_first().next()?;
        Some(Attribute { keyval, value, definition: *self.state.keyvals.definition(keyval)? })
    }

    pub fn keyvals(&self, object: Object) -> Vec<Keyval> {
        let list = self.state.objects.get(&object);
        list.into_iter().flat_map(AttributeList::oldest_first).map(|(keyval, _)| keyval).collect()
    }

    pub fn objects(&self, kind: Kind) -> Vec<u32> {
        let of_kind = self.state.objects.keys().filter(|object| object.kind == kind);
        let mut ids: Vec<u32> = of_kind.map(|object| object.id).collect();
        ids.sort_unstable();
        ids
    }

    pub fn put(
        &mut self,
        object: Object,
        keyval: Keyval,
        value: Value,
        copied_from: Option<u32>,
    ) -> Result<(), Error> {
        let is_new = self.find(object, keyval)?.is_none();
        let state = &mut *self.state;
        if is_new {
            state.ensure_room(1)?;
            state.attribute_count += 1;
            state.keyvals.attach(keyval);
        }
        let list = state.objects.entry(object).or_default();
        if let Some(old) = list.remove(keyval) {
            self.recorder.record(|| deleted(object, keyval, old));
        }
        list.push(keyval, value);
        self.recorder.record(|| stored(object, keyval, value, copied_from));
        Ok(())
    }

    pub fn remove(&mut self, object: Object, keyval: Keyval) {
        let state = &mut *self.state;
        let Some(list) = state.objects.get_mut(&object) else { return };
        let Some(value) = list.remove(keyval) else { return };
        if list.is_empty() {
            state.objects.remove(&object);
        }
        state.attribute_count -= 1;
        self.recorder.record(|| deleted(object, keyval, value));
        state.keyvals.detach(keyval, self.recorder);
        state.trim();
    }

    pub fn copy_all(&mut self, source: Object, target: u32) -> Result<bool, Error> {
        let state = &mut *self.state;
        let target = Object { id: target, ..source };
        if state.objects.contains_key(&target) {
            return Ok(false);
        }
        let Some(originals) = state.objects.get(&source) else { return Ok(true) };
        let mut skipped = Vec::new();
        for keyval in originals.unordered() {
            match state.keyvals.definition(keyval).map(|definition| definition.on_copy) {
                Some(CopyRule::Ask(_)) => return Ok(false),
                Some(CopyRule::SameValue) => {}
                Some(CopyRule::Skip) | None => skipped.push(keyval),
            }
        }
        if skipped.len() == originals.len() {
            return Ok(true);
        }
        state.ensure_room(originals.len() - skipped.len())?;

        // Cloning a table is much quicker than filling one.
        let mut copies = originals.clone();
        for keyval in skipped {
            copies.remove(keyval);
        }
        copies.unordered().for_each(|keyval| state.keyvals.attach(keyval));
        if self.recorder.is_on() {
            for (keyval, value) in copies.oldest_first() {
                self.recorder.record(|| stored(target, keyval, value, Some(source.id)));
            }
        }
        state.attribute_count += copies.len();
        state.objects.insert(target, copies);
        Ok(true)
    }

    pub fn remove_all(&mut self, object: Object) -> bool {
        let state = &mut *self.state;
        let Some(list) = state.objects.get(&object) else { return true };
        let mut definitions = list.unordered().filter_map(|key| state.keyvals.definition(key));
        if definitions.any(|definition| definition.on_delete.is_some()) {
            return false;
        }
        drop(definitions);
        for (keyval, value) in list.newest_first() {
            self.recorder.record(|| deleted(object, keyval, value));
            state.keyvals.detach(keyval, self.recorder);
        }
        state.attribute_count -= list.len();
        state.objects.remove(&object);
        state.trim();
        true
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_on()
    }

    pub fn record_callback(&self, object: Object, keyval: Keyval, result: CallbackResult) {
        self.recorder.record(|| Event::callback(object, keyval, result));
    }
}

fn stored(object: Object, keyval: Keyval, value: Value, copied_from: Option<u32>) -> Event {
    let from = copied_from.map(|id| Object { id, ..object }.to_string());
    let (object, value) = (object.to_string(), value.to_string());
    match from {
        Some(from) => Event::Copy { object, keyval, value, from },
        None => Event::Set { object, keyval, value },
    }
}

fn deleted(object: Object, keyval: Keyval, value: Value) -> Event {
    Event::Delete { object: object.to_string(), keyval, value: value.to_string() }
}
