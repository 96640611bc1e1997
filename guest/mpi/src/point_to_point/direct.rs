//! The fast path for the usual message: valid, contiguous, and in a run that is neither observed
//! nor seeded. It stays in registers, where the general path builds several structures in memory.
//!
//! Each function gives `None`, having done nothing, for any other message. The general path then
//! takes it, and words any error.

use transport::{Pattern, SendMode};

use super::receive::pattern;
use super::send::envelope;
use super::{Message, Route};
use crate::datatype::Data;
use crate::edge::arguments::View;
use crate::objects::request::{Activity, Entry, REQUESTS, Transfer};
use crate::objects::status::conclude;
use crate::prelude::*;
use crate::progress::Envelope;

#[inline(always)]
fn resolve((buf, count, datatype): Message, comm: CommHandle) -> Option<(Rc<Comm>, Span)> {
    let length = Data::plain_length(count, datatype)?;
    Some((comm.find()?, Span::new(buf.address, length)?))
}

#[inline(always)]
fn resolve_send(message: Message, (dest, tag, comm): Route) -> Option<(Rc<Comm>, Envelope, Span)> {
    let (comm, span) = resolve(message, comm)?;
    let envelope = envelope(&comm, dest, tag).ok()??;
    Some((comm, envelope, span))
}

#[inline(always)]
fn resolve_receive(
    message: Message,
    (source, tag, comm): Route,
) -> Option<(Rc<Comm>, Pattern, Span)> {
    let (comm, span) = resolve(message, comm)?;
    let pattern = pattern(&comm, source, tag).ok()??;
    Some((comm, pattern, span))
}

#[inline(always)]
pub fn send(message: Message, route: Route, mode: SendMode) -> Option<()> {
    let (_, envelope, span) = resolve_send(message, route)?;
    Operation::send(envelope, span, mode).wait_and_finish();
    Some(())
}

#[inline(always)]
pub fn recv(message: Message, route: Route, status: StatusOut) -> Option<Result> {
    let (_, pattern, span) = resolve_receive(message, route)?;
    Some(status.conclude(conclude(Operation::receive_and_wait(pattern, span), span.len())))
}

/// The receive goes first, so that the partner's message can land without a copy.
#[inline(always)]
pub fn sendrecv(
    (outgoing, to): (Message, Route),
    (incoming, from): (Message, Route),
    status: StatusOut,
) -> Option<Result> {
    let (_, envelope, data) = resolve_send(outgoing, to)?;
    let (_, pattern, room) = resolve_receive(incoming, from)?;
    let receive = Operation::receive(pattern, room);
    let send = Operation::send(envelope, data, SendMode::Standard);
    let awaited = |pending| receive.is(pending) || send.is(pending);
    progress::wait_until(|| receive.is_done() && send.is_done(), &awaited);
    Some(status.conclude(conclude(receive.wait(), room.len())))
}

#[inline(always)]
pub fn isend(message: Message, route: Route, mode: SendMode) -> Option<Result<RequestHandle>> {
    let (comm, envelope, span) = resolve_send(message, route)?;
    let operation = Operation::send_cancellable(envelope, span, mode);
    Some(publish(Transfer { operation, room: None }, &comm))
}

#[inline(always)]
pub fn irecv(message: Message, route: Route) -> Option<Result<RequestHandle>> {
    let (comm, pattern, span) = resolve_receive(message, route)?;
    let transfer =
        Transfer { operation: Operation::receive_in_burst(pattern, span), room: Some(span.len()) };
    Some(publish(transfer, &comm))
}

#[inline(always)]
fn publish(transfer: Transfer, comm: &Comm) -> Result<RequestHandle> {
    REQUESTS.insert_with(
        #[inline(always)]
        || Entry::Direct(transfer, comm.target.clone()),
    )
}

#[inline(always)]
fn take(handle: RequestHandle) -> Option<Transfer> {
    match REQUESTS.take_if(handle, |entry| matches!(entry, Entry::Direct(..)))? {
        Entry::Direct(transfer, _) => Some(transfer),
        Entry::General(_) => unreachable!(),
    }
}

#[inline(always)]
fn visit<R>(handle: RequestHandle, look: impl FnOnce(&Transfer) -> R) -> Option<R> {
    let look = |entry: &mut Entry| match entry {
        Entry::Direct(transfer, _) => Some(look(transfer)),
        Entry::General(_) => None,
    };
    REQUESTS.visit(handle, look)?
}

/// Completes all of `requests`, and gives `report` the index and the status of each. Returns false,
/// having at most waited, unless each is null or a transfer that succeeds.
#[inline(always)]
pub fn wait(requests: View<RequestHandle>, mut report: impl FnMut(usize, Status)) -> bool {
    // A task may call the program, which may use these very requests.
    if task::any_alive() {
        return false;
    }
    let mut running = None;
    for (index, handle) in requests.iter().enumerate() {
        match visit(handle, |transfer| running.is_some() || transfer.succeeded()) {
            Some(false) => running = running.or(Some(index)),
            None if handle != RequestHandle::NULL => return false,
            _ => {}
        }
    }
    if running.is_some_and(|first| !all_succeed(requests, first)) {
        return false;
    }
    for index in 0..requests.len() {
        let place = requests.at(index);
        // A handle that is listed twice is gone the second time.
        let Some(transfer) = take(place.get()) else {
            report(index, Status::EMPTY);
            continue;
        };
        place.set(RequestHandle::NULL);
        report(index, transfer.finish());
    }
    true
}

/// Waits for the requests from `next` on, and stops at one that fails.
#[inline(always)]
fn all_succeed(requests: View<RequestHandle>, mut next: usize) -> bool {
    let awaited =
        |pending| requests.iter().any(|it| visit(it, |it| it.awaits(pending)) == Some(true));
    progress::wait_until(
        #[inline(always)]
        || {
            while next < requests.len() {
                match visit(requests.at(next).get(), |it| (it.succeeded(), it.is_done())) {
                    // With more to come, one call may bring several.
                    Some((false, false))
                        if requests.len() - next > 2 && progress::take_in_many(false) => {}
                    Some((false, done)) => return done,
                    _ => next += 1,
                }
            }
            true
        },
        &awaited,
    );
    next == requests.len()
}
