//! Receives in every form.

use transport::{Outcome, Pattern};

use super::watch;
use super::{Message, Route, check_tag, data, direct};
use crate::check::{self, Loan};
use crate::datatype::Data;
use crate::objects::request::{Activity, Persistent};
use crate::objects::status::conclude;
use crate::prelude::*;
use crate::progress::Pending;

/// Checks what a receive or a probe accepts. `None` stands for `MPI_PROC_NULL`.
#[inline(always)]
pub(super) fn pattern(comm: &Comm, source: i32, tag: i32) -> Result<Option<Pattern>> {
    if tag != MPI_ANY_TAG {
        check_tag(tag)?;
    }
    let source = match source {
        MPI_PROC_NULL => return Ok(None),
        MPI_ANY_SOURCE => source,
        _ => comm.peer(source)? as i32,
    };
    Ok(Some(Pattern { context: comm.context, source, tag }))
}

/// A receive whose arguments have been checked.
#[derive(Clone)]
pub(crate) struct Incoming {
    pub comm: Rc<Comm>,
    pub data: Data,
    pub pattern: Option<Pattern>,
}

impl Incoming {
    #[inline(never)]
    pub fn new(message: Message, (source, tag, comm): Route) -> Result<Incoming> {
        let comm = comm.get()?;
        let data = data(source, message)?;
        Ok(Incoming { pattern: pattern(&comm, source, tag)?, comm, data })
    }

    pub fn post(self) -> Result<Receiving> {
        let Some(pattern) = self.pattern else { return Ok(Receiving::nothing(self.data)) };
        progress::take_turn_to_match(pattern);
        Receiving::begin(self.data, |buffer| Operation::receive(pattern, buffer))
    }

    #[inline(never)]
    fn complete(self, status: StatusOut) -> Result {
        let receiving = self.post()?;
        receiving.operation.wait();
        status.conclude(receiving.conclude())
    }

    #[inline(never)]
    fn publish(self) -> Result<RequestHandle> {
        let target = self.comm.target.clone();
        request::publish(Rc::new(self.post()?), Some(&target))
    }
}

impl Persistent for Incoming {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        check::check_kept(&self.data);
        Ok(Rc::new(Incoming::clone(&self).post()?))
    }
}

/// A receive that has begun.
pub(crate) struct Receiving {
    pub operation: Operation,
    /// Where the message lands if the program's buffer has gaps, until it is unpacked.
    packed: Cell<Option<Scratch>>,
    data: Data,
    loan: Cell<Option<Box<Loan>>>,
    from_nobody: bool,
}

impl Receiving {
    /// `receive` starts the operation, into the span that it is given.
    pub fn begin(data: Data, receive: impl FnOnce(Span) -> Operation) -> Result<Receiving> {
        let (span, packed) = match data.contiguous() {
            Some(span) => (span, None),
            None => Scratch::new(data.len()).map(|packed| (packed.span(), Some(packed)))?,
        };
        let loan = findings::checking().then(|| watch::receiving(&data));
        let (packed, loan) = (Cell::new(packed), Cell::new(loan));
        Ok(Receiving { operation: receive(span), packed, data, loan, from_nobody: false })
    }

    /// A receive from `MPI_PROC_NULL`.
    pub fn nothing(data: Data) -> Receiving {
        let (packed, loan) = (Cell::new(None), Cell::new(None));
        Receiving { operation: Operation::done(), packed, data, loan, from_nobody: true }
    }

    /// A message that ends inside an element was sent as another datatype. Into a contiguous buffer
    /// that is allowed, as it is elsewhere, since programs rely on it to move raw bytes.
    fn check_whole_elements(&self, bytes: i64) -> Result {
        let whole = self.data.contiguous().is_some()
            || self.data.datatype().elements_in(bytes as u64).is_some();
        ensure!(
            whole,
            MPI_ERR_TYPE,
            "datatype mismatch: a message of {bytes} bytes ends inside an element"
        );
        Ok(())
    }

    pub fn end_loan(&self) {
        self.loan.take();
    }
}

impl Activity for Receiving {
    fn is_done(&self) -> bool {
        self.operation.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        if self.from_nobody {
            return (Status::NO_PROCESS, Ok(()));
        }
        let completion = self.operation.completion().expect("the receive is done");
        if self.loan.take().is_some() {
            watch::received(&self.data, completion.length);
        }
        if let Some(packed) = self.packed.take().filter(|_| completion.outcome == Outcome::Done) {
            self.data.unpack(packed.span().slice(0, completion.length));
        }
        let (status, result) = conclude(completion, self.data.len());
        (status, result.and_then(|()| self.check_whole_elements(status.bytes)))
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.operation.is(pending)
    }

    fn cancel(&self) -> Result {
        self.end_loan();
        self.operation.cancel();
        Ok(())
    }

    fn detach(self: Rc<Self>) -> Result {
        if let Some(site) =
            self.loan.take().and_then(|loan| loan.site()).filter(|_| !self.data.is_empty())
        {
            watch::abandoning(site);
        }
        request::finish_unobserved(self.clone(), async move { _ = (&self.operation).await });
        Ok(())
    }
}

#[inline(always)]
pub fn recv(
    buf: Buffer,
    count: i64,
    datatype: DatatypeHandle,
    source: i32,
    tag: i32,
    comm: CommHandle,
    status: StatusOut,
) -> Result {
    let (message, route) = ((buf, count, datatype), (source, tag, comm));
    direct::recv(message, route, status)
        .unwrap_or_else(|| Incoming::new(message, route)?.complete(status))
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
    request.set(Incoming::new((buf, count, datatype), (source, tag, comm))?.publish()?);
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
