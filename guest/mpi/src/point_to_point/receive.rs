//! Receives in every form.

use transport::{Completion, Outcome, Pattern};

use super::check_tag;
use super::watch::{self, Claim};
use crate::base::operation::Pending;
use crate::base::request::{Activity, Persistent};
use crate::datatype::Data;
use crate::prelude::*;

/// Checks what a receive or a probe accepts. `None` stands for `MPI_PROC_NULL`.
#[inline(always)]
pub(super) fn pattern(comm: &Comm, source: i32, tag: i32) -> Result<Option<Pattern>> {
    if tag != MPI_ANY_TAG {
        check_tag(tag)?;
    }
    let source = match source {
        MPI_PROC_NULL => return Ok(None),
        MPI_ANY_SOURCE => source,
        _ => comm.peers().member(comm.check_peer(source, MPI_ERR_RANK)?) as i32,
    };
    Ok(Some(Pattern { context: comm.context, source, tag }))
}

/// What a receive or a probe found.
#[inline(always)]
pub(super) fn status_of(found: Completion) -> Status {
    Status {
        source: found.label as i32,
        tag: found.tag,
        bytes: found.length.into(),
        ..Status::EMPTY
    }
}

/// A receive whose arguments have been checked.
#[derive(Clone)]
pub(crate) struct Incoming {
    pub comm: Rc<Comm>,
    pub data: Data,
    pub pattern: Option<Pattern>,
}

impl Incoming {
    #[inline(always)]
    pub fn new(
        (buf, count, datatype): (Buffer, i64, DatatypeHandle),
        (source, tag, comm): (i32, i32, CommHandle),
    ) -> Result<Incoming> {
        let comm = comm.get()?;
        let data = Data::new(buf, count, datatype)?;
        Ok(Incoming { pattern: pattern(&comm, source, tag)?, comm, data })
    }

    /// `linger` is for a caller that will wait at once.
    #[inline(always)]
    pub fn begin(self, linger: bool) -> Result<Receiving> {
        let Some(pattern) = self.pattern else { return Ok(Receiving::nothing(self.data)) };
        progress::take_turn_to_match(pattern);
        Receiving::begin(self.data, |buffer| Operation::receive(pattern, buffer, linger))
    }

    /// `begin`, for callers to whom its code matters more than its last nanoseconds.
    #[inline(never)]
    pub fn post(self) -> Result<Receiving> {
        self.begin(false)
    }
}

impl Persistent for Incoming {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        Ok(Rc::new(Incoming::clone(&self).post()?))
    }
}

/// A receive that has begun.
pub(crate) struct Receiving {
    pub operation: Operation,
    /// Where the message lands if the program's buffer has gaps, until it is unpacked.
    packed: Cell<Option<Scratch>>,
    data: Data,
    claim: Cell<Option<Box<Claim>>>,
    site: Site,
    from_nobody: bool,
}

impl Receiving {
    /// `receive` starts the operation, into the span that it is given.
    #[inline(always)]
    pub fn begin(data: Data, receive: impl FnOnce(Span) -> Operation) -> Result<Receiving> {
        let (span, packed) = match data.contiguous() {
            Some(span) => (span, None),
            None => Scratch::new(data.len()).map(|packed| (packed.span(), Some(packed)))?,
        };
        let claim = findings::checking().then(|| watch::receiving(&data));
        let (packed, claim) = (Cell::new(packed), Cell::new(claim));
        Ok(Receiving {
            operation: receive(span),
            packed,
            data,
            claim,
            site: call::site(),
            from_nobody: false,
        })
    }

    /// A receive from `MPI_PROC_NULL`.
    pub fn nothing(data: Data) -> Receiving {
        let (packed, claim) = (Cell::new(None), Cell::new(None));
        Receiving { operation: Operation::done(), packed, data, claim, site: 0, from_nobody: true }
    }

    /// Hands the message over to the program.
    #[inline(always)]
    pub fn deliver(&self, completion: Completion) -> (Status, Result) {
        self.release_claim();
        if self.from_nobody {
            return (Status::NO_PROCESS, Ok(()));
        }
        if completion.outcome == Outcome::Cancelled {
            return (Status { cancelled: true, ..Status::EMPTY }, Ok(()));
        }
        if let Some(packed) = self.packed.take() {
            self.data.unpack(packed.span().slice(0, completion.length));
        }
        let (status, room) = (status_of(completion), self.data.len());
        if completion.length > room {
            let error = truncated(completion, room, self.site);
            return (Status { bytes: room.into(), ..status }, Err(error));
        }
        (status, Ok(()))
    }

    /// With the request freed, nothing can return an error, so the standard makes it fatal.
    pub async fn deliver_unobserved(&self) {
        (&self.operation).await;
        if let (_, Err(error)) = self.conclude() {
            Target::new(CommHandle::NULL).handle_error(error);
        }
    }

    #[inline(always)]
    pub fn release_claim(&self) {
        self.claim.take();
    }
}

#[cold]
fn truncated(Completion { label, tag, length, .. }: Completion, room: u32, site: Site) -> Error {
    error!(
        MPI_ERR_TRUNCATE,
        "a message of {length} bytes from rank {label} with tag {tag} was truncated to fit a buffer \
         of {room} bytes"
    )
    .remark(if site == call::site() { 0 } else { site }, "the receive was started here")
    .help("receive with a larger count, or learn the size first with MPI_Probe and MPI_Get_count")
}

impl Activity for Receiving {
    fn is_done(&self) -> bool {
        self.operation.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        self.deliver(self.operation.completion().expect("the receive is done"))
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.operation.is(pending)
    }

    fn cancel(&self) -> Result {
        self.operation.cancel();
        Ok(())
    }

    fn detach(self: Rc<Self>) -> Result {
        self.release_claim();
        task::spawn(async move { self.deliver_unobserved().await });
        Ok(())
    }
}

pub fn recv(
    buf: Buffer,
    count: i64,
    datatype: DatatypeHandle,
    source: i32,
    tag: i32,
    comm: CommHandle,
    status: StatusOut,
) -> Result {
    let receiving = Incoming::new((buf, count, datatype), (source, tag, comm))?.begin(true)?;
    status.conclude(receiving.deliver(receiving.operation.wait_after_lingering()))
}

pub fn irecv(
    buf: Buffer,
    count: i64,
    datatype: DatatypeHandle,
    source: i32,
    tag: i32,
    comm: CommHandle,
    request: Out<RequestHandle>,
) -> Result {
    let incoming = Incoming::new((buf, count, datatype), (source, tag, comm))?;
    let target = incoming.comm.target.clone();
    request.set(request::publish(Rc::new(incoming.post()?), Some(&target))?);
    Ok(())
}

pub fn recv_init(
    buf: Buffer,
    count: i64,
    datatype: DatatypeHandle,
    source: i32,
    tag: i32,
    comm: CommHandle,
    request: Out<RequestHandle>,
) -> Result {
    let incoming = Incoming::new((buf, count, datatype), (source, tag, comm))?;
    let target = incoming.comm.target.clone();
    request.set(request::publish_persistent(Rc::new(incoming), &target)?);
    Ok(())
}
