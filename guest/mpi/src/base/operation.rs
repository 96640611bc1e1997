//! One transport operation in flight, and the table of tokens behind it.

use core::pin::Pin;
use core::task::{Context, Poll};

use transport::{Completion, Outcome, Pattern, Pause, SendMode, Token};

use super::task::{self, TaskId};
use crate::prelude::*;

enum Slot {
    /// With the next free token.
    Free(Token),
    /// With the task that its completion wakes.
    Pending(TaskId),
    Done(Completion),
}

/// Indexed by token.
static SLOTS: Global<RefCell<Vec<Slot>>> = Global(RefCell::new(Vec::new()));
/// The first free token, which is the length of `SLOTS` if all are in use.
static FREE: Global<Cell<Token>> = Global(Cell::new(0));

/// A token that no other operation has, until it is dropped.
pub struct Reservation(Token);

impl Reservation {
    #[inline]
    pub fn new() -> Reservation {
        let (token, pending) = (FREE.get(), Slot::Pending(task::current()));
        let mut slots = SLOTS.borrow_mut();
        match slots.get_mut(token as usize) {
            Some(slot @ &mut Slot::Free(next)) => {
                FREE.set(next);
                *slot = pending;
            }
            _ => {
                FREE.set(token + 1);
                slots.push(pending);
            }
        }
        Reservation(token)
    }
}

impl Default for Reservation {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        SLOTS.borrow_mut()[self.0 as usize] = Slot::Free(FREE.replace(self.0));
    }
}

/// Records a completion that the host returned.
pub(super) fn complete(completion: Completion) {
    let mut slots = SLOTS.borrow_mut();
    if let Some(slot @ &mut Slot::Pending(owner)) = slots.get_mut(completion.token as usize) {
        *slot = Slot::Done(completion);
        task::wake(owner);
    }
}

/// An operation that has not completed, as a wait sees it when it says what it is waiting for.
#[derive(Clone, Copy)]
pub struct Pending {
    pub(super) token: Token,
    pub(super) owner: TaskId,
}

pub(super) fn pending() -> Vec<Pending> {
    let slots = SLOTS.borrow();
    let pending = (0..).zip(slots.iter()).filter_map(|(token, slot)| match *slot {
        Slot::Pending(owner) => Some(Pending { token, owner }),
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

#[derive(Clone, Copy)]
enum Withdrawal {
    Impossible,
    Send(Envelope),
    Receive(Pattern),
}

/// An operation that has been started. A task awaits it; other code calls `wait`.
///
/// Dropping one that is still pending withdraws it and waits for that, since the host may be using
/// its buffer.
#[must_use]
pub struct Operation {
    reservation: Option<Reservation>,
    withdrawal: Withdrawal,
}

impl Operation {
    /// Starts any operation: `begin` makes the transport call with the token that it is given. Call
    /// `progress::take_turn` first if another rank can see it.
    #[inline]
    pub fn start(begin: impl FnOnce(Token) -> Option<Completion>) -> Operation {
        Operation::start_with(Reservation::new(), Withdrawal::Impossible, begin)
    }

    #[inline(always)]
    fn start_with(
        reservation: Reservation,
        withdrawal: Withdrawal,
        begin: impl FnOnce(Token) -> Option<Completion>,
    ) -> Operation {
        if let Some(completion) = begin(reservation.0) {
            complete(completion);
        }
        Operation { reservation: Some(reservation), withdrawal }
    }

    /// An operation that needed nothing done.
    #[inline]
    pub fn done() -> Operation {
        Operation { reservation: None, withdrawal: Withdrawal::Impossible }
    }

    #[inline]
    pub fn send(envelope: Envelope, data: Span, mode: SendMode) -> Operation {
        let (Envelope { context, destination, label, tag }, reservation) =
            (envelope, Reservation::new());
        if transport::send(reservation.0, context, destination, label, tag, data.into(), mode) {
            return Operation::done();
        }
        Operation { reservation: Some(reservation), withdrawal: Withdrawal::Send(envelope) }
    }

    /// `linger` is for a caller that will wait at once.
    #[inline]
    pub fn receive(pattern: Pattern, buffer: Span, linger: bool) -> Operation {
        Operation::start_with(Reservation::new(), Withdrawal::Receive(pattern), |token| {
            transport::receive(token, pattern, buffer.into(), linger)
        })
    }

    /// Completes when a message is waiting.
    pub fn start_probe(pattern: Pattern, claim: bool) -> Operation {
        Operation::start_with(Reservation::new(), Withdrawal::Receive(pattern), |token| {
            transport::probe(token, pattern, claim, true)
        })
    }

    /// Waits for a message without receiving it. With `claim`, it is set aside under the
    /// reservation that is returned.
    pub fn probe(pattern: Pattern, claim: bool) -> (Completion, Reservation) {
        let mut probe = Operation::start_probe(pattern, claim);
        (probe.wait(), probe.reservation.take().expect("a started probe has a token"))
    }

    /// As `probe`, if a message is already waiting.
    pub fn try_probe(pattern: Pattern, claim: bool) -> Option<(Completion, Reservation)> {
        let reservation = Reservation::new();
        let found = transport::probe(reservation.0, pattern, claim, false)?;
        complete(found);
        Some((found, reservation))
    }

    pub fn receive_claimed(claim: Reservation, buffer: Span) -> Operation {
        SLOTS.borrow_mut()[claim.0 as usize] = Slot::Pending(task::current());
        Operation::start_with(claim, Withdrawal::Impossible, |token| {
            transport::receive_claimed(token, buffer.into())
        })
    }

    /// How it ended, if that is known. It does not ask the host.
    #[inline]
    pub fn completion(&self) -> Option<Completion> {
        let Some(Reservation(token)) = self.reservation else {
            return Some(Completion {
                token: 0,
                outcome: Outcome::Done,
                label: 0,
                tag: 0,
                length: 0,
            });
        };
        match SLOTS.borrow()[token as usize] {
            Slot::Done(completion) => Some(completion),
            _ => None,
        }
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.completion().is_some()
    }

    pub fn is(&self, pending: Pending) -> bool {
        self.reservation.as_ref().is_some_and(|reservation| reservation.0 == pending.token)
    }

    /// Blocks until it completes, while all other work goes on.
    #[inline]
    pub fn wait(&self) -> Completion {
        self.wait_lingering(true)
    }

    /// As `wait`, for an operation that was started with `linger`.
    #[inline]
    pub fn wait_after_lingering(&self) -> Completion {
        self.wait_lingering(false)
    }

    #[inline(always)]
    fn wait_lingering(&self, linger: bool) -> Completion {
        loop {
            match self.completion() {
                Some(completion) => break progress::keep_up(completion),
                None => self.block(linger),
            }
        }
    }

    #[inline(never)]
    fn block(&self, linger: bool) {
        progress::block(linger, &mut || self.is_done(), &|pending| self.is(pending));
    }

    /// Asks the host to withdraw it. Its completion says whether that was in time.
    pub fn cancel(&self) {
        let Some(Reservation(token)) = self.reservation else { return };
        if self.is_done() {
            return;
        }
        match self.withdrawal {
            Withdrawal::Impossible => {}
            Withdrawal::Receive(pattern) => transport::cancel_receive(token, pattern),
            Withdrawal::Send(Envelope { context, destination, tag, .. }) => {
                transport::cancel_send(token, context, destination, tag);
            }
        }
    }

    /// Has its completion wake the running task, and says whether it has completed.
    pub fn watch(&self) -> Poll<Completion> {
        if let Some(Reservation(token)) = self.reservation
            && let Slot::Pending(owner) = &mut SLOTS.borrow_mut()[token as usize]
        {
            *owner = task::current();
        }
        self.completion().map_or(Poll::Pending, Poll::Ready)
    }

    #[cold]
    fn abandon(&self) {
        self.cancel();
        while !self.is_done() {
            progress::pause(Pause::Blocked, &|pending| self.is(pending));
        }
    }
}

impl Drop for Operation {
    #[inline]
    fn drop(&mut self) {
        if !self.is_done() {
            self.abandon();
        }
    }
}

impl Future for &Operation {
    type Output = Completion;

    fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<Completion> {
        self.watch()
    }
}

impl Future for Operation {
    type Output = Completion;

    fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<Completion> {
        self.watch()
    }
}
