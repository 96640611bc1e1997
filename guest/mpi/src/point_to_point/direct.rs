//! The fast path for the usual message: valid, contiguous, and in a run that is neither observed
//! nor seeded. It stays in registers, where the general path builds several structures in memory.
//!
//! Each function declines any other message, having done nothing. The general path then takes it,
//! and words any error.

use transport::SendMode;

use super::receive::pattern;
use super::send::envelope;
use super::{Message, Route};
use crate::datatype::Data;
use crate::edge::arguments::View;
use crate::edge::frame::Procedure;
use crate::objects::request::{Activity, Entry, REQUESTS, Transfer};
use crate::objects::status::conclude;
use crate::prelude::*;
use crate::progress::budget;

#[inline(always)]
fn span_of(address: usize, count: i64, datatype: DatatypeHandle) -> Option<Span> {
    Span::new(address, Data::plain_length(count, datatype)?)
}

/// `address` is `envelope` for a send, and `pattern` for a receive.
#[inline(always)]
fn resolve<A>(
    (buf, count, datatype): Message,
    (peer, tag, comm): Route,
    address: impl FnOnce(&Comm, i32, i32) -> Result<Option<A>>,
) -> Option<(A, Span)> {
    let span = span_of(buf.address, count, datatype)?;
    let addressed = comm.visit(
        #[inline(always)]
        |comm| address(comm, peer, tag).ok()?,
    );
    Some((addressed??, span))
}

#[inline(always)]
pub fn send(message: Message, route: Route, mode: SendMode) -> Option<()> {
    let (envelope, span) = resolve(message, route, envelope)?;
    Operation::send(envelope, span, mode).wait_and_finish();
    Some(())
}

#[inline(always)]
pub fn recv(message: Message, route: Route, status: StatusOut) -> Option<Result> {
    let (pattern, span) = resolve(message, route, pattern)?;
    Some(status.conclude(conclude(Operation::receive_and_wait(pattern, span), span.len())))
}

/// The receive goes first, so that the partner's message can land without a copy.
#[inline(always)]
pub fn sendrecv(
    (outgoing, to): (Message, Route),
    (incoming, from): (Message, Route),
    status: StatusOut,
) -> Option<Result> {
    let (envelope, data) = resolve(outgoing, to, envelope)?;
    let (pattern, room) = resolve(incoming, from, pattern)?;
    let receive = Operation::receive(pattern, room);
    let send = Operation::send(envelope, data, SendMode::Standard);
    let awaited = |pending| receive.is(pending) || send.is(pending);
    progress::wait_until(|| receive.is_done() && send.is_done(), &awaited);
    Some(status.conclude(conclude(receive.wait(), room.len())))
}

/// Defines the shortcuts of the nonblocking calls, which can neither wait nor fail and so need no frame.
macro_rules! shortcuts {
    ($($name:ident = $route:ident, $begin:expr;)*) => {$(
        #[inline(always)]
        pub fn $name(
            procedure: &'static Procedure,
            buf: usize,
            count: impl Into<i64>,
            datatype: usize,
            peer: i32,
            tag: i32,
            comm: usize,
            request: usize,
        ) -> bool {
            let span = span_of(buf, count.into(), DatatypeHandle::load(datatype));
            let route = CommHandle::load(comm).visit(
                #[inline(always)]
                |comm| Some(($route(comm, peer, tag).ok()??, comm.target.clone())),
            );
            let (Some(span), Some(Some((route, target))), Some(request), Ok(())) =
                (span, route, Out::at(request), budget::require_room_for_request())
            else {
                return false;
            };
            let handle = REQUESTS.insert_with(
                (procedure, 0),
                #[inline(always)]
                || Entry::Direct($begin(route, span), target),
            );
            handle.map(|handle| request.set(handle)).is_some()
        }
    )*};
}

shortcuts! {
    isend_shortcut = envelope, |to, data| Transfer::send(to, data, SendMode::Standard);
    issend_shortcut = envelope, |to, data| Transfer::send(to, data, SendMode::Synchronous);
    irecv_shortcut = pattern, Transfer::receive;
}

/// Ends a request if it is a transfer that has succeeded.
#[inline(always)]
fn finish(handle: RequestHandle) -> Option<Status> {
    let mut status = None;
    let has_succeeded = |entry: &Entry| {
        let Entry::Direct(transfer, _) = entry else { return false };
        status = transfer.success();
        status.is_some()
    };
    match REQUESTS.take_if(handle, has_succeeded)? {
        Entry::Direct(transfer, _) => transfer.operation.finish(),
        Entry::General(_) => unreachable!(),
    }
    status
}

#[inline(always)]
fn visit<R>(handle: RequestHandle, look: impl FnOnce(&Transfer) -> R) -> Option<R> {
    let look = |entry: &mut Entry| match entry {
        Entry::Direct(transfer, _) => Some(look(transfer)),
        Entry::General(_) => None,
    };
    REQUESTS.visit(handle, look)?
}

/// Completes `requests` in their order, gives `report` the index and the status of each, and returns
/// how many it did. It does none unless each is null or a transfer, and stops at one that fails.
#[inline(always)]
pub fn wait(requests: View<RequestHandle>, mut report: impl FnMut(usize, Status)) -> usize {
    let is_direct = |handle| visit(handle, |_| ()).is_some() || handle == RequestHandle::NULL;
    // A task may call the program, which may use these very requests.
    if task::any_alive() || !requests.iter().all(is_direct) {
        return 0;
    }
    let awaited =
        |pending| requests.iter().any(|it| visit(it, |it| it.awaits(pending)) == Some(true));
    let mut next = 0;
    progress::wait_until(
        #[inline(always)]
        || {
            while next < requests.len() {
                let place = requests.at(next);
                let status = match finish(place.get()) {
                    Some(status) => status,
                    None => match visit(place.get(), Transfer::is_done) {
                        // With more to come, one call may bring several.
                        Some(false)
                            if requests.len() - next > 2 && progress::take_in_many(false) =>
                        {
                            continue;
                        }
                        Some(failed) => return failed,
                        // A handle that is listed twice is gone the second time.
                        None if !REQUESTS.contains(place.get()) => Status::EMPTY,
                        None => return true,
                    },
                };
                place.set(RequestHandle::NULL);
                report(next, status);
                next += 1;
            }
            true
        },
        &awaited,
    );
    next
}
