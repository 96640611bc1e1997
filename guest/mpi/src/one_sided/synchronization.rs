//! The calls that open, flush and close epochs (MPI 5.0, section 12.5).
//!
//! A call that closes an epoch does so even if an access in it turns out to have failed.

use super::Window;
use super::epoch::{Access, Exposure};
use crate::edge::host::races::Step;
use crate::prelude::*;

fn check_assertion(assert: i32, allowed: i32) -> Result {
    let stray = assert & !allowed;
    ensure!(stray == 0, MPI_ERR_ASSERT, "assert has the bits {stray:#x}, which this call lacks");
    Ok(())
}

/// Ends a call that a program may spin on, waiting for another rank's update.
pub(super) fn let_others_run() {
    progress::test(|| false, &|_| false);
}

impl Window {
    /// The window's ranks of a group's members.
    fn ranks_in(&self, group: &Group) -> Result<Vec<u32>> {
        let ranks = group.members().map(|member| self.comm.group.rank_of(member));
        let ranks = ranks.collect::<Option<_>>();
        ranks.ok_or_else(|| error!(MPI_ERR_GROUP, "group has a rank that win's group does not"))
    }

    fn exposure(&self) -> Result<Exposure> {
        self.epochs.exposure.borrow().clone().ok_or_else(|| {
            error!(MPI_ERR_RMA_SYNC, "no exposure epoch is open").help("call MPI_Win_post first")
        })
    }
}

pub fn win_fence(assert: i32, win: WinHandle) -> Result {
    let window = win.get()?;
    let allowed = MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
    check_assertion(assert, allowed)?;
    if !window.epochs.is_fenced() {
        window.epochs.check_all_closed()?;
    }
    let completed = window.complete_accesses(None);
    window.note(Step::Fence, None, assert);
    // Even with MPI_MODE_NOPRECEDE: an access lands at once, so its target must have come this far.
    window.comm.synchronize();
    let last = assert & MPI_MODE_NOSUCCEED != 0;
    window.epochs.enter(if last { Access::Closed } else { Access::MaybeFenced });
    completed
}

/// Notices are exchanged whatever is asserted, so two sides that assert differently still match.
pub fn win_post(group: GroupHandle, assert: i32, win: WinHandle) -> Result {
    let window = win.get()?;
    check_assertion(assert, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT)?;
    let origins = window.ranks_in(&*group.get()?)?;
    window.epochs.check_no_exposure()?;
    if window.epochs.is_fenced() {
        window.epochs.check_no_access()?;
    }
    window.note(Step::Post, None, assert);
    let notices = origins.into_iter().flat_map(|origin| {
        [window.completions.receive(origin, Span::EMPTY), window.posts.send(origin, Span::EMPTY)]
    });
    window.epochs.exposure.replace(Some(notices.collect()));
    Ok(())
}

pub fn win_start(group: GroupHandle, assert: i32, win: WinHandle) -> Result {
    let (window, group) = (win.get()?, group.get()?);
    check_assertion(assert, MPI_MODE_NOCHECK)?;
    let targets = window.ranks_in(&group)?;
    window.epochs.check_no_access()?;
    for target in targets {
        // The program's own synchronization must bear out MPI_MODE_NOCHECK, not this notice.
        let is_vouched = assert & MPI_MODE_NOCHECK != 0;
        if is_vouched {
            window.note(Step::Start, Some(target), assert);
        }
        window.posts.receive(target, Span::EMPTY).wait();
        if !is_vouched {
            window.note(Step::Start, Some(target), assert);
        }
    }
    window.epochs.enter(Access::Started(group));
    Ok(())
}

pub fn win_complete(win: WinHandle) -> Result {
    let window = win.get()?;
    let Access::Started(group) = window.epochs.access.borrow().clone() else {
        return Err(window.epochs.misuse(format_args!("no epoch from MPI_Win_start is open")));
    };
    let completed = window.complete_accesses(None);
    window.note(Step::Complete, None, 0);
    for target in window.ranks_in(&group)? {
        window.completions.send(target, Span::EMPTY).wait();
    }
    window.epochs.enter(Access::Closed);
    completed
}

pub fn win_wait(win: WinHandle) -> Result {
    let window = win.get()?;
    for notice in window.exposure()?.iter() {
        notice.wait();
    }
    window.epochs.exposure.take();
    window.note(Step::Wait, None, 0);
    Ok(())
}

pub fn win_test(win: WinHandle, flag: Out<bool>) -> Result {
    let window = win.get()?;
    let notices = window.exposure()?;
    let ended = progress::test(|| notices.iter().all(Operation::is_done), &|pending| {
        notices.iter().any(|notice| notice.is(pending))
    });
    if ended {
        window.epochs.exposure.take();
        window.note(Step::Wait, None, 0);
    }
    flag.set(ended);
    Ok(())
}

pub fn win_lock(lock_type: i32, rank: i32, assert: i32, win: WinHandle) -> Result {
    let window = win.get()?;
    ensure!(
        matches!(lock_type, MPI_LOCK_EXCLUSIVE | MPI_LOCK_SHARED),
        MPI_ERR_LOCKTYPE,
        "lock_type is {lock_type}, but must be MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED"
    );
    check_assertion(assert, MPI_MODE_NOCHECK)?;
    let epochs = &window.epochs;
    let Some(rank) = window.member(rank)? else {
        epochs.null_locks.update(|locks| locks.saturating_add(1));
        return Ok(());
    };
    if !matches!(*epochs.access.borrow(), Access::Locked) {
        epochs.check_no_access()?;
    } else if epochs.locks.borrow().contains_key(&rank) {
        return Err(epochs.misuse(format_args!("the caller already holds rank {rank}'s lock")));
    }
    window.take_lock(rank, lock_type == MPI_LOCK_EXCLUSIVE, assert & MPI_MODE_NOCHECK == 0);
    epochs.enter(Access::Locked);
    Ok(())
}

pub fn win_unlock(rank: i32, win: WinHandle) -> Result {
    let window = win.get()?;
    let epochs = &window.epochs;
    let Some(rank) = window.member(rank)? else {
        epochs.null_locks.update(|locks| locks.saturating_sub(1));
        return Ok(());
    };
    let locked = matches!(*epochs.access.borrow(), Access::Locked);
    let Some(held) = locked.then(|| epochs.locks.borrow_mut().remove(&rank)).flatten() else {
        return Err(epochs.misuse(format_args!("rank {rank} was not locked with MPI_Win_lock")));
    };
    let completed = window.complete_accesses(Some(rank));
    window.note(Step::Unlock, Some(rank), 0);
    if held {
        window.host_window.unlock(rank);
    }
    if epochs.locks.borrow().is_empty() {
        epochs.enter(Access::Closed);
    }
    let_others_run();
    completed
}

pub fn win_lock_all(assert: i32, win: WinHandle) -> Result {
    let window = win.get()?;
    check_assertion(assert, MPI_MODE_NOCHECK)?;
    window.epochs.check_no_access()?;
    let checked = assert & MPI_MODE_NOCHECK == 0;
    // The caller's own lock cannot be put off, since it also guards plain loads and stores.
    window.take_lock(window.comm.rank, false, checked);
    window.epochs.enter(Access::LockedAll { checked });
    Ok(())
}

pub fn win_unlock_all(win: WinHandle) -> Result {
    let window = win.get()?;
    if !matches!(*window.epochs.access.borrow(), Access::LockedAll { .. }) {
        return Err(window.epochs.misuse(format_args!("no epoch from MPI_Win_lock_all is open")));
    }
    let completed = window.complete_accesses(None);
    window.note(Step::Unlock, None, 0);
    for (rank, _) in window.epochs.locks.take().into_iter().filter(|&(_, held)| held) {
        window.host_window.unlock(rank);
    }
    window.epochs.enter(Access::Closed);
    let_others_run();
    completed
}

/// Accesses are complete at both ends at once here. Only `--check` tells the two kinds of `step` apart.
#[inline]
fn flush(rank: i32, win: WinHandle, step: Step) -> Result {
    let window = win.get()?;
    let Some(rank) = window.member(rank)? else { return Ok(()) };
    window.epochs.check_passive()?;
    window.admit(rank)?;
    let_others_run();
    window.note(step, Some(rank), 0);
    window.complete_accesses(Some(rank))
}

#[inline]
fn flush_all(win: WinHandle, step: Step) -> Result {
    let window = win.get()?;
    window.epochs.check_passive()?;
    let_others_run();
    window.note(step, None, 0);
    window.complete_accesses(None)
}

pub fn win_flush(rank: i32, win: WinHandle) -> Result {
    flush(rank, win, Step::Flush)
}

pub fn win_flush_local(rank: i32, win: WinHandle) -> Result {
    flush(rank, win, Step::FlushLocal)
}

pub fn win_flush_all(win: WinHandle) -> Result {
    flush_all(win, Step::Flush)
}

pub fn win_flush_local_all(win: WinHandle) -> Result {
    flush_all(win, Step::FlushLocal)
}

/// A window has one copy of its data, so this need only give other ranks time to update it.
pub fn win_sync(win: WinHandle) -> Result {
    win.get()?.note(Step::Sync, None, 0);
    let_others_run();
    Ok(())
}

/// Completes the caller's accesses at their origin, in any epoch, so that a copy can stand for a buffer.
pub fn complete_locally(win: WinHandle) -> Result {
    let window = win.get()?;
    window.note(Step::FlushLocal, None, 0);
    window.complete_accesses(None)
}
