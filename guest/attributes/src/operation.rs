//! The changes that may need callbacks, as state machines that stop at each one.
//!
//! A callback may do anything, to the same object too. So nothing that was read before it is
//! trusted after it, and a keyval that is needed afterwards is held across it.

use alloc::vec::IntoIter;
use core::mem;

use crate::registry::{self, Attribute, CallbackResult};
use crate::store::{Store, Ticket};
use crate::{Callback, CopyRule, Error, Keyval, Object, Value};

/// The arguments of one callback.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callback: Callback,
    pub object: Object,
    pub keyval: Keyval,
    pub value: Value,
    pub extra_state: u64,
}

/// A callback that the caller must run.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Copy(Call),
    Delete(Call),
}

/// How a callback ended.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    Done,
    Copied(Value),
    Failed(i32),
}

/// What `clear` does when a delete callback fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Stop,
    CarryOn,
}

/// Something that succeeds here, but that a portable program cannot rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leniency {
    /// A keyval that was freed but is still attached was freed again.
    FreedAgain,
    /// An attribute that is not set was deleted.
    DeletedUnset,
    /// An attribute was deleted while its own delete callback ran.
    DeletedByOwnCallback,
}

/// A change that has ended, or waits for one callback.
#[must_use = "its callbacks must be run"]
pub struct Operation(State);

enum State {
    Ended(Option<Leniency>),
    Deleting {
        call: Call,
        ticket: Ticket,
        purpose: Purpose,
    },
    /// The keyval of `call` is held.
    Copying {
        call: Call,
        duplication: Duplication,
    },
}

/// Why a value is being deleted.
enum Purpose {
    /// To put this one in its place. The keyval is held.
    Replace(Value),
    Delete,
    Clear {
        on_failure: OnFailure,
        failure: Option<Error>,
    },
}

struct Duplication {
    source: Object,
    target: Object,
    /// Of the keys that the source had at the start, those still to copy.
    remaining: IntoIter<Keyval>,
}

const ENDED: Operation = Operation(State::Ended(None));

impl Operation {
    /// The callback to run now, or `None` if the change has ended.
    pub fn next(&self) -> Option<Step> {
        match self.0 {
            State::Ended(_) => None,
            State::Deleting { call, .. } => Some(Step::Delete(call)),
            State::Copying { call, .. } => Some(Step::Copy(call)),
        }
    }

    /// The leniency that the change relied on, if any. It is known from the start.
    pub fn leniency(&self) -> Option<Leniency> {
        if let State::Ended(leniency) = self.0 { leniency } else { None }
    }

    pub(crate) fn set(
        store: &mut Store,
        object: Object,
        keyval: Keyval,
        value: Value,
    ) -> Result<Self, Error> {
        if let Some(old) = registry::find(object, keyval)?
            && let Some(waiting) =
                Self::before_deleting(store, object, old, Purpose::Replace(value))
        {
            registry::hold(keyval);
            return Ok(waiting);
        }
        store.put(object, keyval, value, None).map(|()| ENDED)
    }

    pub(crate) fn delete(store: &mut Store, object: Object, keyval: Keyval) -> Result<Self, Error> {
        let Some(attribute) = registry::find(object, keyval)? else {
            return Ok(Self(State::Ended(Some(Leniency::DeletedUnset))));
        };
        Ok(Self::before_deleting(store, object, attribute, Purpose::Delete).unwrap_or_else(|| {
            store.remove(object, keyval);
            Self(State::Ended(
                attribute.definition.on_delete.map(|_| Leniency::DeletedByOwnCallback),
            ))
        }))
    }

    /// `failure` is what to return at the end, in place of any later failure.
    pub(crate) fn clear(
        store: &mut Store,
        object: Object,
        on_failure: OnFailure,
        failure: Option<Error>,
    ) -> Result<Self, Error> {
        if store.remove_all(object) {
            return failure.map_or(Ok(ENDED), Err);
        }
        Self::clear_one_by_one(store, object, on_failure, failure)
    }

    pub(crate) fn duplicate(store: &mut Store, source: Object, target: u32) -> Result<Self, Error> {
        if registry::copy_all(source, target)? {
            return Ok(ENDED);
        }
        let target = Object { id: target, ..source };
        if registry::newest(target).is_some() {
            return Err(Error::TargetInUse);
        }
        Duplication { source, target, remaining: registry::keyvals(source).into_iter() }
            .resume(store)
    }

    pub(crate) fn answer(&mut self, store: &mut Store, reply: Reply) -> Result<(), Error> {
        let result = match (&self.0, reply) {
            (State::Copying { .. }, Reply::Copied(_)) => CallbackResult::Copied,
            (State::Copying { .. }, Reply::Done) => CallbackResult::NotCopied,
            (State::Copying { .. }, Reply::Failed(code)) => CallbackResult::CopyFailed(code),
            (State::Deleting { .. }, Reply::Done) => CallbackResult::Deleted,
            (State::Deleting { .. }, Reply::Failed(code)) => CallbackResult::DeleteFailed(code),
            _ => return Err(Error::UnexpectedReply),
        };
        if let State::Copying { call, .. } | State::Deleting { call, .. } = &self.0 {
            store.record_callback(call.object, call.keyval, result);
        }
        let outcome = match reply {
            Reply::Done => Ok(None),
            Reply::Copied(value) => Ok(Some(value)),
            Reply::Failed(code) => Err(Error::CallbackFailed(code)),
        };
        *self = match mem::replace(self, ENDED).0 {
            State::Ended(_) => ENDED,
            State::Copying { call, duplication } => {
                duplication.copied(store, call.keyval, outcome)?
            }
            State::Deleting { call, ticket, purpose } => {
                Self::after_deleting(store, call, ticket, purpose, outcome.err())?
            }
        };
        Ok(())
    }

    pub(crate) fn abandon(&mut self, store: &mut Store) {
        match mem::replace(self, ENDED).0 {
            State::Ended(_) => {}
            State::Copying { call, .. } => registry::release(call.keyval),
            State::Deleting { call, ticket, purpose } => {
                store.end_deleting(ticket);
                if let Purpose::Replace(_) = purpose {
                    registry::release(call.keyval);
                }
            }
        }
    }

    fn clear_one_by_one(
        store: &mut Store,
        object: Object,
        on_failure: OnFailure,
        failure: Option<Error>,
    ) -> Result<Self, Error> {
        while let Some(attribute) = registry::newest(object) {
            let purpose = Purpose::Clear { on_failure, failure };
            if let Some(waiting) = Self::before_deleting(store, object, attribute, purpose) {
                return Ok(waiting);
            }
            store.remove(object, attribute.keyval);
        }
        failure.map_or(Ok(ENDED), Err)
    }

    /// Waits for the attribute's delete callback, unless it has none or that is already running.
    fn before_deleting(
        store: &mut Store,
        object: Object,
        attribute: Attribute,
        purpose: Purpose,
    ) -> Option<Self> {
        let call = Call::new(attribute.definition.on_delete?, object, attribute);
        let ticket = store.begin_deleting(object, attribute.keyval)?;
        Some(Self(State::Deleting { call, ticket, purpose }))
    }

    fn after_deleting(
        store: &mut Store,
        Call { object, keyval, .. }: Call,
        ticket: Ticket,
        purpose: Purpose,
        error: Option<Error>,
    ) -> Result<Self, Error> {
        let still_set = store.end_deleting(ticket);
        match (purpose, error) {
            (Purpose::Replace(value), _) => {
                let next = match error {
                    Some(error) => Err(error),
                    None if still_set => store.put(object, keyval, value, None).map(|()| ENDED),
                    // The callback may have set another value, which is owed its own callback.
                    None => Self::set(store, object, keyval, value),
                };
                registry::release(keyval);
                next
            }
            (Purpose::Delete | Purpose::Clear { on_failure: OnFailure::Stop, .. }, Some(error)) => {
                Err(error)
            }
            (purpose, _) => {
                if still_set {
                    store.remove(object, keyval);
                }
                let Purpose::Clear { on_failure, failure } = purpose else { return Ok(ENDED) };
                Self::clear_one_by_one(store, object, on_failure, failure.or(error))
            }
        }
    }
}

impl Call {
    fn new(callback: Callback, object: Object, attribute: Attribute) -> Self {
        let Attribute { keyval, value, definition } = attribute;
        Self { callback, object, keyval, value, extra_state: definition.extra_state }
    }
}

impl Duplication {
    fn resume(mut self, store: &mut Store) -> Result<Operation, Error> {
        while let Some(keyval) = self.remaining.next() {
            // An earlier callback may have deleted the attribute, and the keyval with it.
            let Ok(Some(attribute)) = registry::find(self.source, keyval) else { continue };
            match attribute.definition.on_copy {
                CopyRule::Skip => {}
                CopyRule::SameValue => {
                    if let Err(error) = self.put(store, keyval, attribute.value) {
                        return self.roll_back(store, error);
                    }
                }
                CopyRule::Ask(callback) => {
                    registry::hold(keyval);
                    let call = Call::new(callback, self.source, attribute);
                    return Ok(Operation(State::Copying { call, duplication: self }));
                }
            }
        }
        Ok(ENDED)
    }

    fn copied(
        self,
        store: &mut Store,
        keyval: Keyval,
        outcome: Result<Option<Value>, Error>,
    ) -> Result<Operation, Error> {
        let stored =
            outcome.and_then(|copy| copy.map_or(Ok(()), |value| self.put(store, keyval, value)));
        registry::release(keyval);
        match stored {
            Ok(()) => self.resume(store),
            Err(error) => self.roll_back(store, error),
        }
    }

    fn put(&self, store: &mut Store, keyval: Keyval, value: Value) -> Result<(), Error> {
        store.put(self.target, keyval, value, Some(self.source.id))
    }

    fn roll_back(self, store: &mut Store, error: Error) -> Result<Operation, Error> {
        Operation::clear(store, self.target, OnFailure::CarryOn, Some(error))
    }
}
