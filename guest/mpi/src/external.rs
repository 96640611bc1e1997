//! Generalized requests (MPI 5.0, chapter 13).

use core::any::Any;

use crate::objects::request::{Activity, REQUESTS, Request};
use crate::prelude::*;
use crate::progress::Pending;

struct Generalized {
    query: Callback,
    free: Callback,
    cancel: Callback,
    state: usize,
    done: Cell<bool>,
    /// The program freed the request before it said that the work was done.
    abandoned: Cell<bool>,
}

impl Activity for Generalized {
    fn is_done(&self) -> bool {
        self.done.get()
    }

    fn conclude(&self) -> (Status, Result) {
        let status = Cell::new(Status::EMPTY.store());
        let code = self.query.call((self.state, address_of(&status)));
        (Status::load(status.get()), Error::check_callback(code, "the query callback"))
    }

    fn awaits(&self, _: Pending) -> bool {
        false
    }

    fn cancel(&self) -> Result {
        let code = self.cancel.call((self.state, i32::from(self.done.get())));
        Error::check_callback(code, "the cancel callback")
    }

    fn release(&self) -> Result {
        Error::check_callback(self.free.call((self.state,)), "the free callback")
    }

    fn detach(self: Rc<Self>) -> Result {
        self.abandoned.set(true);
        if self.done.get() { self.release() } else { Ok(()) }
    }

    fn needs_handle(&self) -> bool {
        !self.done.get()
    }
}

pub fn grequest_start(
    query: Callback,
    free: Callback,
    cancel: Callback,
    state: usize,
    request: Out<RequestHandle>,
) -> Result {
    for (callback, name) in [(query, "query_fn"), (free, "free_fn"), (cancel, "cancel_fn")] {
        ensure!(!callback.is_null(), MPI_ERR_ARG, "{name} is NULL");
    }
    let (done, abandoned) = Default::default();
    request.set(request::publish(
        Rc::new(Generalized { query, free, cancel, state, done, abandoned }),
        None,
    )?);
    Ok(())
}

pub fn grequest_complete(request: RequestHandle) -> Result {
    let Request { activity, target, .. } = request::get(request)?;
    let work = activity
        .as_deref()
        .and_then(|activity| (activity as &dyn Any).downcast_ref::<Generalized>());
    let work = work.ok_or_else(|| {
        error!(MPI_ERR_REQUEST, "request is not a generalized request").on_any(target.as_ref())
    })?;
    ensure!(!work.done.replace(true), MPI_ERR_REQUEST, "the request is already complete");
    // Another thread may be waiting for it.
    task::notify();
    if work.abandoned.get() {
        REQUESTS.remove(request)?;
        work.release()?;
    }
    Ok(())
}

pub fn status_set_cancelled(status: Out<Status>, cancelled: bool) -> Result {
    status.set(Status { cancelled, ..status.get() });
    Ok(())
}
