//! Sends in every mode and form.

use transport::{Outcome, SendMode};

use super::watch::{self, Checksum};
use super::{buffered, check_tag};
use crate::base::operation::{Envelope, Pending};
use crate::base::request::{Activity, Persistent};
use crate::datatype::Data;
use crate::prelude::*;

/// A send whose arguments have been checked.
pub(crate) struct Outgoing {
    pub comm: Rc<Comm>,
    pub data: Data,
    /// `None` for `MPI_PROC_NULL`.
    pub envelope: Option<Envelope>,
    pub mode: SendMode,
}

impl Outgoing {
    #[inline(always)]
    pub fn new(
        (buf, count, datatype): (Buffer, i64, DatatypeHandle),
        (dest, tag, comm): (i32, i32, CommHandle),
        mode: SendMode,
    ) -> Result<Outgoing> {
        let comm = comm.get()?;
        let data = Data::new(buf, count, datatype)?;
        check_tag(tag)?;
        let envelope = match dest {
            MPI_PROC_NULL => None,
            _ => {
                let destination = comm.peers().member(comm.check_peer(dest, MPI_ERR_RANK)?);
                Some(Envelope { context: comm.context, destination, label: comm.rank, tag })
            }
        };
        Ok(Outgoing { comm, data, envelope, mode })
    }

    /// With `copy`, the program's buffer is free again at once.
    #[inline(always)]
    pub fn begin(&self, copy: bool) -> Result<Sending> {
        let Some(envelope) = self.envelope else {
            return Ok(Sending {
                operation: Operation::done(),
                _packed: None,
                checksum: Cell::new(None),
            });
        };
        let (span, packed) = match self.data.contiguous() {
            Some(span) if !copy => (span, None),
            _ => self.data.pack().map(|packed| (packed.span(), Some(packed)))?,
        };
        progress::take_turn();
        if findings::checking() {
            watch::sending(&self.data);
        }
        let operation = Operation::send(envelope, span, self.mode);
        Ok(Sending { operation, _packed: packed, checksum: Cell::new(None) })
    }

    /// `begin`, for a call that returns while the buffer is still lent.
    pub fn begin_watched(&self) -> Result<Sending> {
        let sending = self.begin(false)?;
        if findings::checking() && self.envelope.is_some() {
            sending.checksum.set(Some(Checksum::of(&self.data)));
        }
        Ok(sending)
    }
}

impl Persistent for Outgoing {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        Ok(Rc::new(self.begin_watched()?))
    }
}

/// A send that has begun.
pub(crate) struct Sending {
    pub operation: Operation,
    _packed: Option<Scratch>,
    checksum: Cell<Option<Box<Checksum>>>,
}

impl Activity for Sending {
    fn is_done(&self) -> bool {
        self.operation.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        if let Some(checksum) = self.checksum.take() {
            checksum.verify();
        }
        let cancelled =
            self.operation.completion().is_some_and(|end| end.outcome == Outcome::Cancelled);
        (Status { cancelled, ..Status::EMPTY }, Ok(()))
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.operation.is(pending)
    }

    fn cancel(&self) -> Result {
        self.operation.cancel();
        Ok(())
    }

    fn detach(self: Rc<Self>) -> Result {
        if !self.is_done() {
            task::spawn(async move { (&self.operation).await });
        }
        Ok(())
    }
}

struct BufferedPlan(Outgoing);

impl Persistent for BufferedPlan {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        buffered::send_copy(&self.0)?;
        Ok(Rc::new(Status::EMPTY))
    }
}

fn publish(outgoing: Outgoing, request: Out<RequestHandle>) -> Result {
    request.set(request::publish(Rc::new(outgoing.begin_watched()?), Some(&outgoing.comm.target))?);
    Ok(())
}

fn publish_persistent(outgoing: Outgoing, request: Out<RequestHandle>) -> Result {
    let target = outgoing.comm.target.clone();
    request.set(request::publish_persistent(Rc::new(outgoing), &target)?);
    Ok(())
}

/// Defines functions that take a send's six arguments, and perhaps a request.
macro_rules! sends {
    ($($name:ident($mode:ident, |$outgoing:ident $(, $request:ident)?| $body:expr);)*) => {$(
        pub fn $name(
            buf: Buffer,
            count: i64,
            datatype: DatatypeHandle,
            dest: i32,
            tag: i32,
            comm: CommHandle,
            $($request: Out<RequestHandle>,)?
        ) -> Result {
            let $outgoing = Outgoing::new((buf, count, datatype), (dest, tag, comm), SendMode::$mode)?;
            $body
        }
    )*};
}

sends! {
    send(Standard, |outgoing| complete(outgoing));
    ssend(Synchronous, |outgoing| complete(outgoing));
    bsend(Buffered, |outgoing| buffered::send_copy(&outgoing));
    isend(Standard, |outgoing, request| publish(outgoing, request));
    issend(Synchronous, |outgoing, request| publish(outgoing, request));
    ibsend(Buffered, |outgoing, request| {
        buffered::send_copy(&outgoing)?;
        request::completed(Some(&outgoing.comm.target), Status::EMPTY).map(|done| request.set(done))
    });
    send_init(Standard, |outgoing, request| publish_persistent(outgoing, request));
    ssend_init(Synchronous, |outgoing, request| publish_persistent(outgoing, request));
    bsend_init(Buffered, |outgoing, request| {
        let target = outgoing.comm.target.clone();
        request::publish_persistent(Rc::new(BufferedPlan(outgoing)), &target).map(|plan| request.set(plan))
    });
}

#[inline(always)]
fn complete(outgoing: Outgoing) -> Result {
    outgoing.begin(false)?.operation.wait();
    Ok(())
}
