//! One transport operation in flight.

use core::pin::Pin;
use core::task::{Context, Poll};

use wasmpi_bindings::transport::{Completion, Outcome, Pattern, Pause, SendMode, Token};

use super::task::{self, Pending};
use super::tokens::{
    Envelope, FREE, RECEIVES_IN_A_ROW, Reservation, SLOTS, Slot, Withdrawal, complete,
};
use super::{burst, wait};
use crate::edge::host::transport;
use crate::edge::memory::Span;

const SHORTEST_BURST: u32 = 2;

const PLAINLY_DONE: Completion =
    Completion { token: 0, outcome: Outcome::Done, label: 0, tag: 0, length: 0 };

/// An operation that has been started. A task awaits it; other code calls `wait`.
///
/// Dropping one that is still pending withdraws it and waits for that, since the host may be using
/// its buffer.
#[must_use]
pub struct Operation(Option<Reservation>);

impl Operation {
    /// Starts any operation: `begin` makes the transport call with the token that it is given, and
    /// does nothing else. Call `progress::take_turn` first if another rank can see it.
    #[inline(always)]
    pub fn start(begin: impl FnOnce(Token) -> Option<Completion>) -> Operation {
        Operation::started(Withdrawal::Impossible, begin(FREE.get()))
    }

    /// `start` and `wait`, for a `begin` that spins. What ends meanwhile needs no reservation.
    #[inline(always)]
    pub fn start_and_wait(begin: impl FnOnce(Token) -> Option<Completion>) -> Completion {
        let token = FREE.get();
        match begin(token) {
            Some(completion) if completion.token == token => wait::keep_up(completion),
            other => Operation::started(Withdrawal::Impossible, other).wait_spinning(false),
        }
    }

    /// Follows a transport call under the first free token, which returned `completion`.
    #[inline(always)]
    fn started(withdrawal: Withdrawal, completion: Option<Completion>) -> Operation {
        if let Some(own) = completion.filter(|it| it.token == FREE.get()) {
            return Operation(Some(Reservation::new(Slot::Done(own))));
        }
        super::budget::count();
        let reservation = Reservation::new(Slot::Pending(task::current(), withdrawal));
        if let Some(completion) = completion {
            complete(completion);
        }
        Operation(Some(reservation))
    }

    /// An operation that needed nothing done.
    #[inline]
    pub fn done() -> Operation {
        Operation(None)
    }

    #[inline(always)]
    pub fn send(envelope: Envelope, data: Span, mode: SendMode) -> Operation {
        Operation::send_or(envelope, data, mode, Operation::done)
    }

    /// As `send`, for a message that can be cancelled even after it has been copied aside.
    #[inline(always)]
    pub fn send_cancellable(envelope: Envelope, data: Span, mode: SendMode) -> Operation {
        let sent = || Operation(Some(Reservation::new(Slot::Sent(envelope))));
        Operation::send_or(envelope, data, mode, sent)
    }

    #[inline(always)]
    fn send_or(
        envelope: Envelope,
        data: Span,
        mode: SendMode,
        complete: impl FnOnce() -> Operation,
    ) -> Operation {
        let Envelope { context, destination, label, tag } = envelope;
        if transport::send(FREE.get(), context, destination, label, tag, data.into(), mode) {
            return complete();
        }
        Operation::started(Withdrawal::Send(envelope), None)
    }

    #[inline(always)]
    pub fn receive(pattern: Pattern, buffer: Span) -> Operation {
        let completion = transport::receive(FREE.get(), pattern, buffer.into(), false);
        Operation::started(Withdrawal::Receive(pattern), completion)
    }

    /// As `receive`, for one that may be of a burst. Once a few have begun in a row, more will.
    #[inline(always)]
    pub fn receive_in_burst(pattern: Pattern, buffer: Span) -> Operation {
        if RECEIVES_IN_A_ROW.replace(RECEIVES_IN_A_ROW.get().wrapping_add(1)) < SHORTEST_BURST {
            burst::hand_over();
            return Operation::receive(pattern, buffer);
        }
        burst::post(FREE.get(), pattern, buffer);
        Operation::started(Withdrawal::Receive(pattern), None)
    }

    #[inline(always)]
    pub fn receive_and_wait(pattern: Pattern, buffer: Span) -> Completion {
        Operation::start_and_wait(|token| transport::receive(token, pattern, buffer.into(), true))
    }

    /// Completes when a message is waiting.
    pub fn start_probe(pattern: Pattern, claim: bool) -> Operation {
        let completion = transport::probe(FREE.get(), pattern, claim, true);
        Operation::started(Withdrawal::Receive(pattern), completion)
    }

    /// Waits for a message without receiving it. With `claim`, it is set aside under the
    /// reservation that is returned.
    pub fn probe(pattern: Pattern, claim: bool) -> (Completion, Reservation) {
        let mut probe = Operation::start_probe(pattern, claim);
        (probe.wait(), probe.0.take().expect("a started probe has a token"))
    }

    /// As `probe`, if a message is already waiting.
    pub fn try_probe(pattern: Pattern, claim: bool) -> Option<(Completion, Reservation)> {
        let found = transport::probe(FREE.get(), pattern, claim, false)?;
        Some((found, Reservation::new(Slot::Done(found))))
    }

    pub fn receive_claimed(claim: Reservation, buffer: Span) -> Operation {
        SLOTS.borrow_mut()[claim.0 as usize] =
            match transport::receive_claimed(claim.0, buffer.into()) {
                Some(completion) => Slot::Done(completion),
                None => Slot::Pending(task::current(), Withdrawal::Impossible),
            };
        Operation(Some(claim))
    }

    /// How it ended, if that is known. It does not ask the host.
    #[inline(always)]
    pub fn completion(&self) -> Option<Completion> {
        let Some(Reservation(token)) = self.0 else { return Some(PLAINLY_DONE) };
        match SLOTS.borrow()[token as usize] {
            Slot::Done(completion) => Some(completion),
            Slot::Sent(_) => Some(PLAINLY_DONE),
            _ => None,
        }
    }

    /// Gives up one that is known to have completed.
    #[inline(always)]
    pub fn finish(mut self) {
        // With its token gone, there is nothing to drop.
        drop(self.0.take());
        core::mem::forget(self);
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.completion().is_some()
    }

    pub fn is(&self, pending: Pending) -> bool {
        self.0.as_ref().is_some_and(|reservation| reservation.0 == pending.token)
    }

    /// Blocks until it completes, while all other work goes on.
    #[inline(always)]
    pub fn wait(&self) -> Completion {
        self.wait_spinning(true)
    }

    #[inline(always)]
    pub fn wait_and_finish(self) {
        self.wait();
        self.finish();
    }

    #[inline(always)]
    fn wait_spinning(&self, spin: bool) -> Completion {
        loop {
            match (self.completion(), &self.0) {
                (Some(completion), _) => break wait::keep_up(completion),
                (None, reservation) => block(reservation.as_ref().map_or(0, |own| own.0), spin),
            }
        }
    }

    /// Asks the host to withdraw it. Its completion says whether that was in time.
    pub fn cancel(&self) {
        self.0.as_ref().inspect(|reservation| cancel(reservation.0));
    }

    /// Has its completion wake the running task, and says whether it has completed.
    fn watch(&self) -> Poll<Completion> {
        if let Some(Reservation(token)) = self.0
            && let Slot::Pending(owner, _) = &mut SLOTS.borrow_mut()[token as usize]
        {
            *owner = task::current();
        }
        self.completion().map_or(Poll::Pending, Poll::Ready)
    }
}

#[inline(always)]
fn is_done(token: Token) -> bool {
    matches!(SLOTS.borrow()[token as usize], Slot::Done(_) | Slot::Sent(_))
}

#[inline(never)]
fn block(token: Token, spin: bool) {
    wait::block(spin, || is_done(token), &|pending| pending.token == token);
}

fn cancel(token: Token) {
    let slot = &mut SLOTS.borrow_mut()[token as usize];
    match *slot {
        Slot::Pending(_, Withdrawal::Receive(pattern)) => transport::cancel_receive(token, pattern),
        Slot::Pending(_, Withdrawal::Send(Envelope { context, destination, tag, .. })) => {
            transport::cancel_send(token, context, destination, tag);
        }
        Slot::Sent(Envelope { context, destination, tag, .. }) => {
            *slot = Slot::Pending(task::current(), Withdrawal::Impossible);
            transport::recall_send(token, context, destination, tag);
        }
        _ => {}
    }
}

#[cold]
#[inline(never)]
fn abandon(token: Token) {
    cancel(token);
    while !is_done(token) {
        wait::pause(Pause::Blocked, &|pending| pending.token == token);
    }
}

impl Drop for Operation {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(Reservation(token)) = self.0
            && !is_done(token)
        {
            abandon(token);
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
