//! Every change to the registry's attributes goes through here, which keeps the look-up cache and
//! the list of running delete callbacks true.

use alloc::vec::Vec;

use crate::cache::Cache;
use crate::registry::{self, CallbackResult};
use crate::{Error, Keyval, Object, Value};

/// Names one run of a delete callback.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket(u64);

/// A value that is still set, and whose delete callback is running.
struct Dying {
    object: Object,
    keyval: Keyval,
    ticket: Ticket,
}

pub(crate) struct Store {
    pub cache: Cache,
    /// As long as callbacks are nested deep.
    dying: Vec<Dying>,
    tickets: u64,
    recording: Option<bool>,
}

impl Store {
    pub const fn new() -> Self {
        Self { cache: Cache::new(), dying: Vec::new(), tickets: 0, recording: None }
    }

    pub fn get(&mut self, object: Object, keyval: Keyval) -> Result<Option<Value>, Error> {
        if let Some(value) = self.cache.get(object, keyval) {
            return Ok(Some(value));
        }
        let value = registry::find(object, keyval)?.map(|attribute| attribute.value);
        Ok(value.inspect(|&value| self.cache.remember(object, keyval, value)))
    }

    pub fn put(
        &mut self,
        object: Object,
        keyval: Keyval,
        value: Value,
        copied_from: Option<u32>,
    ) -> Result<(), Error> {
        registry::put(object, keyval, value, copied_from)?;
        self.cache.remember(object, keyval, value);
        self.bury(object, keyval);
        Ok(())
    }

    pub fn remove(&mut self, object: Object, keyval: Keyval) {
        registry::remove(object, keyval);
        self.cache.forget(object, keyval);
        self.bury(object, keyval);
    }

    /// Removes all of an object's attributes, unless one has a delete callback.
    pub fn remove_all(&mut self, object: Object) -> bool {
        let removed = registry::remove_all(object);
        if removed {
            self.cache.forget_object(object);
        }
        removed
    }

    /// Notes that the delete callback of an attribute's present value is about to run. Returns
    /// `None` if it is running already, and so must not be started again.
    pub fn begin_deleting(&mut self, object: Object, keyval: Keyval) -> Option<Ticket> {
        if self.dying.iter().any(|dying| (dying.object, dying.keyval) == (object, keyval)) {
            return None;
        }
        self.tickets += 1;
        let ticket = Ticket(self.tickets);
        self.dying.push(Dying { object, keyval, ticket });
        Some(ticket)
    }

    /// Notes that a delete callback has returned. Returns whether its value is still set: the
    /// callback may have deleted or replaced it.
    pub fn end_deleting(&mut self, ticket: Ticket) -> bool {
        let index = self.dying.iter().rposition(|dying| dying.ticket == ticket);
        index.map(|index| self.dying.remove(index)).is_some()
    }

    pub fn record_callback(&mut self, object: Object, keyval: Keyval, result: CallbackResult) {
        if *self.recording.get_or_insert_with(registry::is_recording) {
            registry::record_callback(object, keyval, result);
        }
    }

    fn bury(&mut self, object: Object, keyval: Keyval) {
        self.dying.retain(|dying| (dying.object, dying.keyval) != (object, keyval));
    }
}
