//! The table of tokens, by which the host names the operations that it completes.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use wasmpi_bindings::transport::{Completion, Pattern, Token};

use super::task::{self, Pending, TaskId};
use crate::edge::global::Global;

#[repr(u32)] // A tag of its own is quicker to test than one that is packed into a field.
pub(super) enum Slot {
    /// With the next free token.
    Free(Token),
    /// With the task that its completion wakes.
    Pending(TaskId, Withdrawal),
    Done(Completion),
    /// A send that completed at once. Its message may still be recalled, by this token.
    Sent(Envelope),
}

#[derive(Clone, Copy)]
pub(super) enum Withdrawal {
    Impossible,
    Send(Envelope),
    Receive(Pattern),
}

/// Indexed by token.
pub(super) static SLOTS: Global<RefCell<Vec<Slot>>> = Global(RefCell::new(Vec::new()));
/// The first free token, which is the length of `SLOTS` if all are in use. An operation starts
/// under it, and reserves it only if it does not end at once.
pub(super) static FREE: Global<Cell<Token>> = Global(Cell::new(0));
/// How many nonblocking receives have begun since an operation was last given up.
pub(super) static RECEIVES_IN_A_ROW: Global<Cell<u32>> = Global(Cell::new(0));

/// A token that no other operation has, until it is dropped.
pub struct Reservation(pub(super) Token);

impl Reservation {
    /// Takes the first free token.
    #[inline(always)]
    pub(super) fn new(state: Slot) -> Reservation {
        #[cold]
        fn grow(slots: &mut Vec<Slot>) {
            slots.push(Slot::Free(slots.len() as Token + 1));
        }
        let (token, mut slots) = (FREE.get(), SLOTS.borrow_mut());
        if token as usize == slots.len() {
            grow(&mut slots);
        }
        let slot = &mut slots[token as usize];
        let Slot::Free(next) = *slot else { unreachable!() };
        FREE.set(next);
        *slot = state;
        Reservation(token)
    }
}

impl Drop for Reservation {
    #[inline(always)]
    fn drop(&mut self) {
        RECEIVES_IN_A_ROW.set(0);
        SLOTS.borrow_mut()[self.0 as usize] = Slot::Free(FREE.replace(self.0));
    }
}

/// Records a completion that the host returned.
#[inline(always)]
pub(super) fn complete(completion: Completion) {
    let mut slots = SLOTS.borrow_mut();
    if let Some(slot @ &mut Slot::Pending(owner, _)) = slots.get_mut(completion.token as usize) {
        *slot = Slot::Done(completion);
        task::wake(owner);
    }
}

pub(super) fn pending() -> Vec<Pending> {
    let slots = SLOTS.borrow();
    let pending = (0..).zip(slots.iter()).filter_map(|(token, slot)| match *slot {
        Slot::Pending(owner, _) => Some(Pending { token, owner }),
        _ => None,
    });
    pending.collect()
}

/// Where a message goes.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub context: u64,
    /// A rank in the job.
    pub destination: u32,
    /// The sender's rank in its communicator.
    pub label: u32,
    pub tag: i32,
}
