//! MPI's rules for keyvals and attributes, once for every kind of object and every language.
//!
//! This is the implementation of `wit/attributes.wit`, which documents each function, on top of the
//! imported `registry`. It runs no callback: a change that needs one returns an [`Operation`], and
//! the caller, holding no borrow meanwhile, runs each [`Step`] and gives [`Attributes::answer`] the
//! result.
//!
//! A module that links this crate must declare the world `REGISTRY_USER` of `wasmpi_bindings`.
#![no_std]

extern crate alloc;

mod cache;
mod error;
mod operation;
pub mod predefined;
mod store;

use alloc::vec::Vec;

pub use error::Error;
pub use operation::{Call, Leniency, OnFailure, Operation, Reply, Step};
pub use registry::{Callback, CopyRule, Definition, Keyval, Kind, Object, Value};
use store::Store;
use wasmpi_bindings::registry;

/// One rank's keyvals and attributes. There must be only one for each rank of a registry.
pub struct Attributes {
    store: Store,
}

impl Attributes {
    /// Starts with the look-up cache off.
    pub const fn new() -> Self {
        Self { store: Store::new() }
    }

    /// Lets `get` answer from memory of its own, which is sound because a rank is the only writer
    /// of its entries.
    pub fn enable_cache(&mut self) {
        self.store.cache.enable();
    }

    pub fn create_keyval(&mut self, definition: Definition) -> Result<Keyval, Error> {
        Ok(registry::create_keyval(definition)?)
    }

    /// Returns the leniency that the call relied on, if any.
    pub fn free_keyval(&mut self, kind: Kind, keyval: Keyval) -> Result<Option<Leniency>, Error> {
        predefined::refuse(keyval)?;
        let first_time = registry::free_keyval(kind, keyval)?;
        Ok((!first_time).then_some(Leniency::FreedAgain))
    }

    /// The quick part of `get`. `None` says nothing about the attribute.
    #[inline]
    pub fn cached(&self, object: Object, keyval: Keyval) -> Option<Value> {
        self.store.cache.get(object, keyval)
    }

    pub fn get(&mut self, object: Object, keyval: Keyval) -> Result<Option<Value>, Error> {
        match predefined::kind_of(keyval) {
            Some(kind) if kind == object.kind => Ok(None),
            Some(kind) => Err(Error::WrongKind(kind)),
            None => self.store.get(object, keyval),
        }
    }

    pub fn set(
        &mut self,
        object: Object,
        keyval: Keyval,
        value: Value,
    ) -> Result<Operation, Error> {
        predefined::refuse(keyval)?;
        Operation::set(&mut self.store, object, keyval, value)
    }

    pub fn delete(&mut self, object: Object, keyval: Keyval) -> Result<Operation, Error> {
        predefined::refuse(keyval)?;
        Operation::delete(&mut self.store, object, keyval)
    }

    pub fn duplicate(&mut self, source: Object, target: u32) -> Result<Operation, Error> {
        Operation::duplicate(&mut self.store, source, target)
    }

    pub fn clear(&mut self, object: Object, on_failure: OnFailure) -> Result<Operation, Error> {
        Operation::clear(&mut self.store, object, on_failure, None)
    }

    /// Takes the result of the operation's current step, and moves it on.
    pub fn answer(&mut self, operation: &mut Operation, reply: Reply) -> Result<(), Error> {
        operation.answer(&mut self.store, reply)
    }

    /// Ends an operation whose current step will not be answered.
    pub fn abandon(&mut self, operation: &mut Operation) {
        operation.abandon(&mut self.store);
    }

    /// The ids of the objects of one kind that have attributes, in rising order.
    pub fn objects(&self, kind: Kind) -> Vec<u32> {
        registry::objects(kind)
    }
}

impl Default for Attributes {
    fn default() -> Self {
        Self::new()
    }
}
