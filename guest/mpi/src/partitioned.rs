//! Partitioned communication (MPI 5.0, chapter 4).
//!
//! The buffer travels as one message once its last partition is ready. The standard allows that,
//! and with one copy between ranks there is nothing to gain from sending it sooner.

use core::any::Any;
use core::cell::OnceCell;

use transport::SendMode;

use crate::objects::comm::Purpose;
use crate::objects::request::{Activity, Persistent, Request};
use crate::point_to_point::{Incoming, Outgoing, Receiving, Sending, check_tag};
use crate::prelude::*;
use crate::progress::Pending;

/// The context of the caller's next partitioned message between two ranks with this tag. The two
/// sides match in the order of their `_init` calls, and never match an ordinary message.
fn next_context(comm: &Comm, sender: u32, receiver: u32, tag: i32, sending: bool) -> u64 {
    let route = Purpose::Partitioned.context(comm.context, [sender, receiver, tag as u32]);
    // A rank that sends to itself counts both sides, apart. Contexts are even.
    let ordinal = comm.ordinals.next(route | u64::from(sending));
    Purpose::Partitioned.context(route, [ordinal])
}

/// The count of the whole buffer.
fn total(partitions: i32, count: i64, info: InfoHandle) -> Result<i64> {
    info.check()?;
    non_negative(partitions, MPI_ERR_ARG)?;
    non_negative(count, MPI_ERR_COUNT)?;
    Ok(count.saturating_mul(partitions.into()))
}

fn check_partition(partition: i32, partitions: usize) -> Result<usize> {
    let exists = (partition as usize) < partitions;
    ensure!(exists, MPI_ERR_ARG, "there is no partition {partition}: the request has {partitions}");
    Ok(partition as usize)
}

fn cannot_free() -> Result {
    Err(error!(MPI_ERR_REQUEST, "an active partitioned request cannot be freed"))
}

struct SendPlan {
    outgoing: Outgoing,
    partitions: usize,
}

/// One round of a partitioned send.
struct SendRound {
    plan: Rc<SendPlan>,
    ready: RefCell<Scratch>,
    missing: Cell<usize>,
    sending: OnceCell<Sending>,
}

impl Persistent for SendPlan {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        let (ready, missing) =
            (Scratch::new(self.partitions as u32)?.into(), self.partitions.into());
        let round = SendRound { plan: self, ready, missing, sending: OnceCell::new() };
        round.send_if_full()?;
        Ok(Rc::new(round))
    }
}

impl SendRound {
    fn mark(&self, partition: i32) -> Result {
        let index = check_partition(partition, self.plan.partitions)?;
        let before = core::mem::replace(&mut self.ready.borrow_mut()[index], 1);
        ensure!(before == 0, MPI_ERR_ARG, "partition {partition} is already marked as ready");
        self.missing.set(self.missing.get() - 1);
        self.send_if_full()
    }

    fn send_if_full(&self) -> Result {
        if self.missing.get() == 0 {
            let sending = self.plan.outgoing.begin_watched()?;
            self.sending.get_or_init(|| sending);
            // Another thread may be waiting for the request.
            task::notify();
        }
        Ok(())
    }
}

impl Activity for SendRound {
    fn is_done(&self) -> bool {
        self.sending.get().is_some_and(Sending::is_done)
    }

    fn conclude(&self) -> (Status, Result) {
        self.sending.get().expect("the send is done").conclude()
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.sending.get().is_some_and(|sending| sending.awaits(pending))
    }

    fn detach(self: Rc<Self>) -> Result {
        cannot_free()
    }
}

struct ReceivePlan {
    incoming: Incoming,
    partitions: usize,
}

/// One round of a partitioned receive.
struct ReceiveRound {
    receiving: Receiving,
    partitions: usize,
}

impl Persistent for ReceivePlan {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        Ok(Rc::new(ReceiveRound {
            receiving: self.incoming.clone().post()?,
            partitions: self.partitions,
        }))
    }
}

impl Activity for ReceiveRound {
    fn is_done(&self) -> bool {
        self.receiving.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        self.receiving.conclude()
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.receiving.awaits(pending)
    }

    fn detach(self: Rc<Self>) -> Result {
        cannot_free()
    }
}

pub fn psend_init(
    buf: Buffer,
    partitions: i32,
    count: i64,
    datatype: DatatypeHandle,
    dest: i32,
    tag: i32,
    comm: CommHandle,
    info: InfoHandle,
    request: Out<RequestHandle>,
) -> Result {
    let count = total(partitions, count, info)?;
    let mut outgoing =
        Outgoing::new((buf, count, datatype), (dest, tag, comm), SendMode::Standard)?;
    let comm = outgoing.comm.clone();
    if let Some(envelope) = &mut outgoing.envelope {
        envelope.context =
            next_context(&comm, host::placement().rank, envelope.destination, tag, true);
    }
    let plan = SendPlan { outgoing, partitions: partitions as usize };
    request.set(request::publish_persistent(Rc::new(plan), &comm.target)?);
    Ok(())
}

pub fn precv_init(
    buf: Buffer,
    partitions: i32,
    count: i64,
    datatype: DatatypeHandle,
    source: i32,
    tag: i32,
    comm: CommHandle,
    info: InfoHandle,
    request: Out<RequestHandle>,
) -> Result {
    let count = total(partitions, count, info)?;
    let mut incoming = Incoming::new((buf, count, datatype), (source, tag, comm))?;
    ensure!(source != MPI_ANY_SOURCE, MPI_ERR_RANK, "source cannot be MPI_ANY_SOURCE here");
    check_tag(tag)?;
    let comm = incoming.comm.clone();
    if let Some(pattern) = &mut incoming.pattern {
        pattern.context =
            next_context(&comm, pattern.source as u32, host::placement().rank, tag, false);
    }
    let plan = ReceivePlan { incoming, partitions: partitions as usize };
    request.set(request::publish_persistent(Rc::new(plan), &comm.target)?);
    Ok(())
}

/// Works on the round that a request is in, raising errors on the request's communicator.
fn with_round<T: Activity>(
    request: RequestHandle,
    what: &str,
    work: impl FnOnce(&T) -> Result,
) -> Result {
    let Request { activity, target, .. } = request::get(request)?;
    let round = activity.as_deref().and_then(|activity| (activity as &dyn Any).downcast_ref());
    let round =
        round.ok_or_else(|| error!(MPI_ERR_REQUEST, "request is not an active partitioned {what}"));
    round.and_then(work).map_err(|error| error.on_any(target.as_ref()))
}

pub fn pready(partition: i32, request: RequestHandle) -> Result {
    pready_range(partition, partition, request)
}

pub fn pready_range(low: i32, high: i32, request: RequestHandle) -> Result {
    with_round(request, "send", |round: &SendRound| {
        ensure!(low <= high, MPI_ERR_ARG, "partition_low is {low}, which is above partition_high");
        check_partition(high, round.plan.partitions)?;
        (low..=high).try_for_each(|partition| round.mark(partition))
    })
}

pub fn pready_list(length: i32, partitions: Array<i32>, request: RequestHandle) -> Result {
    with_round(request, "send", |round: &SendRound| {
        let partitions = partitions.view(non_negative(length, MPI_ERR_ARG)? as usize)?;
        partitions.iter().try_for_each(|partition| round.mark(partition))
    })
}

pub fn parrived(request: RequestHandle, partition: i32, flag: Out<bool>) -> Result {
    if request == RequestHandle::NULL || request::get(request)?.activity.is_none() {
        flag.set(true);
        return Ok(());
    }
    with_round(request, "receive", |round: &ReceiveRound| {
        check_partition(partition, round.partitions)?;
        let arrived = progress::test(|| round.is_done(), &|pending| round.awaits(pending));
        flag.set(arrived);
        if arrived { round.conclude().1 } else { Ok(()) }
    })
}
