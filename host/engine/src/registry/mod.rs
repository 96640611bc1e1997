//! The authority on every rank's keyvals and attributes: the implementation of `wit/registry.wit`.
//!
//! It stores, numbers, counts and orders. When callbacks run is decided in `guest/attributes`.

mod convert;
mod entries;
mod event;
mod keyvals;
mod list;
mod types;

use std::sync::{Arc, Mutex, OnceLock};

use crossbeam_utils::CachePadded;

pub use entries::Entries;
pub use event::{Copying, Event};
pub use types::{
    Attribute, Callback, CallbackResult, CopyRule, Definition, Error, Keyval, Kind, Object, Value,
};

use crate::budget::Budget;
use crate::limits::DEFAULT_BUDGET;

/// How many keyvals a rank may have at once, counting freed ones that are still attached.
pub const MAX_KEYVALS: u32 = 1 << 20;

/// How many attributes a rank may have at once, on all its objects together.
pub const MAX_ATTRIBUTES: u32 = 1 << 21;

type Observer = dyn Fn(u32, Event) + Send + Sync;

/// Made when its rank first uses it, and padded so that ranks on different cores share no line.
type Slot = OnceLock<Box<CachePadded<Mutex<entries::State>>>>;

/// The keyvals and attributes of all ranks of a job. Each rank has a lock of its own.
pub struct Registry {
    ranks: Box<[(Slot, Arc<Budget>)]>,
    observer: Option<Box<Observer>>,
}

impl Registry {
    /// An empty registry for ranks 0 to `ranks - 1`.
    pub fn new(ranks: u32) -> Self {
        Self::charged_to((0..ranks).map(|_| Budget::new(DEFAULT_BUDGET, 0)).collect())
    }

    /// The same for ranks that have these budgets.
    pub(crate) fn charged_to(budgets: Vec<Arc<Budget>>) -> Self {
        Self {
            ranks: budgets.into_iter().map(|budget| (Slot::new(), budget)).collect(),
            observer: None,
        }
    }

    /// Switches recording on: `observer` gets every event with its rank, on that rank's thread and
    /// while that rank's entries are locked.
    #[must_use]
    pub fn observed(self, observer: impl Fn(u32, Event) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Locks and returns one rank's entries, or `None` if there is no such rank.
    pub fn of(&self, rank: u32) -> Option<Entries<'_>> {
        let (slot, budget) = self.ranks.get(rank as usize)?;
        let state = slot.get_or_init(|| Box::new(Mutex::new(entries::State::new(budget)).into()));
        Some(Entries {
            state: crate::lock(state),
            recorder: Recorder { rank, observer: self.observer.as_deref() },
        })
    }
}

/// Where one rank's events go.
#[derive(Clone, Copy)]
struct Recorder<'a> {
    rank: u32,
    observer: Option<&'a Observer>,
}

impl Recorder<'_> {
    fn is_on(self) -> bool {
        self.observer.is_some()
    }

    fn record(self, event: impl FnOnce() -> Event) {
        if let Some(observer) = self.observer {
            observer(self.rank, event());
        }
    }
}
