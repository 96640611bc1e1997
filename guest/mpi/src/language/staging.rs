//! Array sections that are not contiguous. A call works on a copy, which must last as long as its request.

use core::any::Any;

use crate::objects::request::{Activity, Persistent};
use crate::prelude::*;
use crate::progress::Pending;

/// A contiguous copy of a program's data.
pub trait Stage: Any {
    /// Reads the data again.
    fn refresh(&self);
    /// Stores what has changed in the copy.
    fn write_back(&self);
}

struct Staged<T: ?Sized> {
    inner: Rc<T>,
    stage: Rc<dyn Stage>,
}

impl Activity for Staged<dyn Activity> {
    fn is_done(&self) -> bool {
        self.inner.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        let outcome = self.inner.conclude();
        self.stage.write_back();
        outcome
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.inner.awaits(pending)
    }

    fn cancel(&self) -> Result {
        self.inner.cancel()
    }

    fn release(&self) -> Result {
        self.inner.release()
    }

    fn detach(self: Rc<Self>) -> Result {
        self.inner.clone().detach()?;
        task::spawn(async move {
            task::until(|| self.inner.is_done()).await;
            self.stage.write_back();
        });
        Ok(())
    }
}

impl Persistent for Staged<dyn Persistent> {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        self.stage.refresh();
        Ok(Rc::new(Staged { inner: self.inner.clone().start()?, stage: self.stage.clone() }))
    }
}

/// Has a request keep a stage, and use it whenever it is started or completed.
pub fn attach(request: RequestHandle, stage: Rc<dyn Stage>) {
    request::visit(request, |request| {
        request.activity = request
            .activity
            .take()
            .map(|inner| Rc::new(Staged { inner, stage: stage.clone() }) as _);
        request.persistent =
            request.persistent.take().map(|inner| Rc::new(Staged { inner, stage }) as _);
    });
}
