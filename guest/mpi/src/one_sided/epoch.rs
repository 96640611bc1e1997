//! The epochs that are open on a window (MPI 5.0, section 12.5), and what they allow.

use alloc::collections::{BTreeMap, BTreeSet};

use crate::edge::host::races::Step;
use crate::prelude::*;

/// The caller's access epoch.
#[derive(Clone, Default)]
pub enum Access {
    #[default]
    Closed,
    /// After a fence. It is an epoch if an access comes next, and `Closed` to anything else.
    MaybeFenced,
    Fenced,
    /// To these ranks of the job.
    Started(Rc<Group>),
    /// To the ranks in `Epochs::locks`.
    Locked,
    /// Each rank's lock is taken at the first access to it, unless the program vouches that there
    /// is no conflict.
    LockedAll {
        checked: bool,
    },
}

/// The notices of an exposure epoch: one sent to each origin, and one awaited from each.
pub type Exposure = Rc<[Operation]>;

#[derive(Default)]
pub struct Epochs {
    pub access: RefCell<Access>,
    pub exposure: RefCell<Option<Exposure>>,
    /// The ranks that the caller has locked, each with whether the host knows.
    pub locks: RefCell<BTreeMap<u32, bool>>,
    /// The ranks for whose deferred lock a thread is waiting.
    asked: RefCell<BTreeSet<u32>>,
    /// Locks on `MPI_PROC_NULL`, which conflict with nothing but make a passive-target epoch.
    pub null_locks: Cell<u32>,
    /// The call that last opened or closed the access epoch.
    changed: Cell<Site>,
}

impl Epochs {
    pub fn enter(&self, access: Access) {
        self.access.replace(access);
        self.changed.set(call::site());
    }

    /// The error of a call that does not suit the access epoch.
    #[cold]
    pub fn misuse(&self, problem: core::fmt::Arguments) -> Error {
        let event = match *self.access.borrow() {
            Access::Closed => "the last epoch ended here",
            _ => "the epoch began here",
        };
        Error::new(MPI_ERR_RMA_SYNC, problem).remark(self.changed.get(), event)
    }

    /// Fails if an access epoch is open, saying what would close it.
    pub fn check_no_access(&self) -> Result {
        let (opener, closer) = match *self.access.borrow() {
            Access::Closed | Access::MaybeFenced => return Ok(()),
            Access::Fenced => ("MPI_Win_fence", "MPI_Win_fence"),
            Access::Started(_) => ("MPI_Win_start", "MPI_Win_complete"),
            Access::Locked => ("MPI_Win_lock", "MPI_Win_unlock"),
            Access::LockedAll { .. } => ("MPI_Win_lock_all", "MPI_Win_unlock_all"),
        };
        Err(self
            .misuse(format_args!("the epoch that {opener} began is still open"))
            .help(&format!("call {closer} first")))
    }

    pub fn check_no_exposure(&self) -> Result {
        if self.exposure.borrow().is_some() {
            return Err(error!(
                MPI_ERR_RMA_SYNC,
                "the epoch that MPI_Win_post began is still open"
            )
            .help("call MPI_Win_wait first"));
        }
        Ok(())
    }

    pub fn check_all_closed(&self) -> Result {
        self.check_no_access().and_then(|()| self.check_no_exposure())
    }

    pub fn is_fenced(&self) -> bool {
        matches!(*self.access.borrow(), Access::Fenced)
    }

    pub fn check_passive(&self) -> Result {
        let locked = matches!(*self.access.borrow(), Access::Locked | Access::LockedAll { .. });
        if !locked && self.null_locks.get() == 0 {
            return Err(self
                .misuse(format_args!("the call is outside a passive-target epoch"))
                .kind("outside-epoch")
                .help("put it between MPI_Win_lock and MPI_Win_unlock, or their _all forms"));
        }
        Ok(())
    }
}

impl super::Window {
    /// Checks that the caller may access `rank` now, and takes a lock that was put off.
    #[inline]
    pub(super) fn admit(&self, rank: u32) -> Result {
        let epochs = &self.epochs;
        let is_locked = || epochs.locks.borrow().contains_key(&rank);
        let access = epochs.access.borrow().clone();
        let lack = match access {
            Access::Closed => "none is open",
            Access::Started(group) if !group.contains(self.comm.group.member(rank)) => {
                "it is not in the group given to MPI_Win_start"
            }
            Access::Locked if !is_locked() => "it is not among the ranks that are locked",
            Access::LockedAll { checked: true } if !is_locked() => {
                self.take_deferred_lock(rank);
                return Ok(());
            }
            Access::MaybeFenced => {
                epochs.access.replace(Access::Fenced);
                return Ok(());
            }
            _ => return Ok(()),
        };
        Err(epochs
            .misuse(format_args!("rank {rank}'s window is accessed outside an epoch: {lack}"))
            .kind("outside-epoch")
            .help("begin one with MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all"))
    }

    /// Only one thread asks: a second request could queue behind a rank that waits for this epoch's end.
    #[inline(never)]
    fn take_deferred_lock(&self, rank: u32) {
        let asked = &self.epochs.asked;
        if asked.borrow_mut().insert(rank) {
            self.take_lock(rank, false, true);
            asked.borrow_mut().remove(&rank);
            task::notify();
        } else {
            progress::block_on(task::until(|| !asked.borrow().contains(&rank)));
        }
    }

    pub(super) fn take_lock(&self, rank: u32, exclusive: bool, checked: bool) {
        if checked {
            self.host_window.lock(rank, exclusive);
        }
        let step = if exclusive { Step::LockExclusive } else { Step::LockShared };
        self.note(step, Some(rank), if checked { 0 } else { MPI_MODE_NOCHECK });
        self.epochs.locks.borrow_mut().insert(rank, checked);
    }
}
