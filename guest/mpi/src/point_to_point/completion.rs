//! The wait, test and get-status families: one, all, any or some of a list of requests.

use super::direct;
use crate::edge::arguments::View;
use crate::objects::call;
use crate::objects::request::{REQUESTS, Request};
use crate::prelude::*;
use crate::progress::Pending;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// Blocks, then completes.
    Wait,
    /// Polls, then completes.
    Test,
    /// Polls, and leaves the requests as they are.
    Peek,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Running,
    Done,
}

/// Requests whose handles have been checked.
#[derive(Clone, Copy)]
struct List {
    requests: View<RequestHandle>,
    manner: Manner,
    /// Those before this one need no look: none is done, or a wait for all has completed them.
    first: usize,
    any_active: bool,
}

impl List {
    #[inline(always)]
    fn new(count: i32, requests: Array<RequestHandle>, manner: Manner) -> Result<List> {
        List::of(requests.view(non_negative(count, MPI_ERR_COUNT)? as usize)?, manner)
    }

    #[inline(always)]
    fn of(requests: View<RequestHandle>, manner: Manner) -> Result<List> {
        let mut any_active = false;
        for handle in requests.iter() {
            if handle != RequestHandle::NULL {
                any_active |= request::update(handle, |request| request.activity.is_some())?;
            }
        }
        Ok(List { requests, manner, first: 0, any_active })
    }

    /// For a call that completes one request. A loop of those goes over a long list again and again,
    /// so a plain run checks such a list only as far as the first request that is done.
    fn up_to_done(count: i32, requests: Array<RequestHandle>, manner: Manner) -> Result<List> {
        const ALWAYS_CHECKED: usize = 64;
        let requests = requests.view(non_negative(count, MPI_ERR_COUNT)? as usize)?;
        if requests.len() <= ALWAYS_CHECKED || !call::is_plain() {
            return List::of(requests, manner);
        }
        while progress::take_in_many(false) {}
        let mut list = List { requests, manner, first: 0, any_active: false };
        while let Some(index) = list.next_handle(list.first) {
            let is_done = |request: &mut Request| request.activity.as_ref().map(|it| it.is_done());
            let is_done = request::update(requests.at(index).get(), is_done)?;
            list.any_active |= is_done.is_some();
            if is_done == Some(true) {
                return Ok(List { first: index, ..list });
            }
            list.first = index + 1;
        }
        Ok(List { first: 0, ..list })
    }

    /// The first place from `index` on that is not null.
    #[inline(always)]
    fn next_handle(self, index: usize) -> Option<usize> {
        self.requests.position_of_other(index, RequestHandle::NULL)
    }

    /// The first active request from `index` on that is at this stage. A callback may have freed
    /// one since it was checked, which leaves nothing to wait for.
    #[inline(always)]
    fn find(self, mut from: usize, wanted: Stage) -> Option<usize> {
        while let Some(index) = self.next_handle(from) {
            let is_done = |request: &mut Request| Some(request.activity.as_ref()?.is_done());
            if request::visit(self.requests.at(index).get(), is_done).flatten()
                == Some(wanted == Stage::Done)
            {
                return Some(index);
            }
            from = index + 1;
        }
        None
    }

    /// Waits or polls for a condition, and says whether it holds.
    #[inline(always)]
    fn reach(self, condition: impl FnMut() -> bool) -> bool {
        let awaited = |pending: Pending| {
            let mut activities =
                self.requests.iter().filter_map(|handle| request::get(handle).ok()?.activity);
            activities.any(|activity| activity.awaits(pending))
        };
        if self.manner != Manner::Wait {
            return progress::test(condition, &awaited);
        }
        progress::wait_until(condition, &awaited);
        progress::keep_up(true)
    }

    #[inline(always)]
    fn reach_all(self) -> bool {
        let mut running = Some(0);
        self.reach(
            #[inline(always)]
            || {
                running = running.and_then(|from| self.find(from, Stage::Running));
                running.is_none()
            },
        )
    }

    /// The first request that is done, once there is one.
    fn reach_any(self) -> Option<usize> {
        let (mut done, mut first) = (None, self.first);
        if self.any_active {
            self.reach(|| {
                done = self.find(core::mem::take(&mut first), Stage::Done);
                done.is_some()
            });
        }
        done
    }

    /// Takes the outcome of a request that is done, or gives `None` for one that is inactive.
    #[inline(always)]
    fn finish(self, index: usize) -> Option<(Status, Result)> {
        let place = self.requests.at(index);
        let handle = place.get();
        let completes = self.manner != Manner::Peek;
        let (activity, spent) = request::visit(handle, |request| match completes {
            true => Some((request.activity.take()?, request.persistent.is_none())),
            false => Some((request.activity.clone()?, false)),
        })??;
        let (status, mut result) = activity.conclude();
        if completes {
            result = result.and(activity.release());
        }
        let result = result.map_err(|error| {
            error.on_any(request::get(handle).ok().and_then(|request| request.target).as_ref())
        });
        if spent {
            REQUESTS.take(handle);
            place.set(RequestHandle::NULL);
        }
        Some((status, result))
    }

    fn finish_one(self, index: Option<usize>, status: StatusOut) -> Result {
        match index.and_then(|index| self.finish(index)) {
            Some(outcome) => status.conclude(outcome),
            None => {
                status.0.inspect(|status| status.set(Status::EMPTY));
                Ok(())
            }
        }
    }
}

/// The statuses of a call that completes several requests, each of which may fail.
struct Outcomes {
    statuses: Option<View<Status>>,
    count: usize,
    first_error: Option<Error>,
}

impl Outcomes {
    #[inline(always)]
    fn places(statuses: Array<Status>, count: usize) -> Result<Option<View<Status>>> {
        (statuses.address() != MPI_STATUSES_IGNORE).then(|| statuses.view(count)).transpose()
    }

    fn new(statuses: Array<Status>, list: List) -> Result<Outcomes> {
        let statuses = Outcomes::places(statuses, list.requests.len())?;
        Ok(Outcomes { statuses, count: 0, first_error: None })
    }

    #[inline(always)]
    fn push(&mut self, outcome: Option<(Status, Result)>) {
        let (status, result) = outcome.unwrap_or((Status::EMPTY, Ok(())));
        let error = result.as_ref().map_or_else(Error::code, |()| MPI_SUCCESS);
        if let Some(statuses) = self.statuses {
            statuses.at(self.count).set(Status { error, ..status });
        }
        self.count += 1;
        if let Err(error) = result {
            self.first_error.get_or_insert(error);
        }
    }

    fn result(self) -> Result {
        self.first_error.map_or(Ok(()), |error| Err(error.in_status()))
    }
}

#[inline(never)]
fn one(list: List, flag: Option<Out<bool>>, status: StatusOut) -> Result {
    let done = list.reach_all();
    flag.inspect(|flag| flag.set(done));
    if done { list.finish_one(Some(0), status) } else { Ok(()) }
}

#[inline(never)]
fn all(list: List, flag: Option<Out<bool>>, statuses: Array<Status>) -> Result {
    let mut outcomes = Outcomes { count: list.first, ..Outcomes::new(statuses, list)? };
    let done = list.reach_all();
    flag.inspect(|flag| flag.set(done));
    if done {
        (list.first..list.requests.len()).for_each(|index| outcomes.push(list.finish(index)));
    }
    outcomes.result()
}

fn any(list: List, index: Out<i32>, flag: Option<Out<bool>>, status: StatusOut) -> Result {
    let found = list.reach_any();
    let done = found.is_some() || !list.any_active;
    index.set(found.map_or(MPI_UNDEFINED, |found| found as i32));
    flag.inspect(|flag| flag.set(done));
    if done { list.finish_one(found, status) } else { Ok(()) }
}

fn some(list: List, outcount: Out<i32>, indices: Array<i32>, statuses: Array<Status>) -> Result {
    if !list.any_active {
        outcount.set(MPI_UNDEFINED);
        return Ok(());
    }
    let (indices, mut outcomes) =
        (indices.view(list.requests.len())?, Outcomes::new(statuses, list)?);
    progress::advance();
    let mut next = list.reach_any();
    while let Some(index) = next {
        indices.at(outcomes.count).set(index as i32);
        outcomes.push(list.finish(index));
        next = list.find(index + 1, Stage::Done);
    }
    outcount.set(outcomes.count as i32);
    outcomes.result()
}

pub fn wait(request: Out<RequestHandle>, status: StatusOut) -> Result {
    let active = request.get() != RequestHandle::NULL;
    if active && direct::wait(request.into(), |_, outcome| status.set(outcome)) == 1 {
        return Ok(());
    }
    one(List::of(request.into(), Manner::Wait)?, None, status)
}

pub fn test(request: Out<RequestHandle>, flag: Out<bool>, status: StatusOut) -> Result {
    one(List::of(request.into(), Manner::Test)?, Some(flag), status)
}

pub fn request_get_status(request: RequestHandle, flag: Out<bool>, status: StatusOut) -> Result {
    let request = Cell::new(request.store());
    let requests = Array::new(address_of(&request), &"request");
    one(List::new(1, requests, Manner::Peek)?, Some(flag), status)
}

pub fn waitall(count: i32, requests: Array<RequestHandle>, statuses: Array<Status>) -> Result {
    let requests = requests.view(non_negative(count, MPI_ERR_COUNT)? as usize)?;
    let places = Outcomes::places(statuses, requests.len())?;
    let first =
        direct::wait(requests, |at, status| _ = places.inspect(|all| all.at(at).set(status)));
    if first == requests.len() {
        return Ok(());
    }
    all(List { first, ..List::of(requests, Manner::Wait)? }, None, statuses)
}

pub fn testall(
    count: i32,
    requests: Array<RequestHandle>,
    flag: Out<bool>,
    statuses: Array<Status>,
) -> Result {
    all(List::new(count, requests, Manner::Test)?, Some(flag), statuses)
}

pub fn request_get_status_all(
    count: i32,
    requests: Array<RequestHandle>,
    flag: Out<bool>,
    statuses: Array<Status>,
) -> Result {
    all(List::new(count, requests, Manner::Peek)?, Some(flag), statuses)
}

pub fn waitany(
    count: i32,
    requests: Array<RequestHandle>,
    index: Out<i32>,
    status: StatusOut,
) -> Result {
    any(List::up_to_done(count, requests, Manner::Wait)?, index, None, status)
}

pub fn testany(
    count: i32,
    requests: Array<RequestHandle>,
    index: Out<i32>,
    flag: Out<bool>,
    status: StatusOut,
) -> Result {
    any(List::up_to_done(count, requests, Manner::Test)?, index, Some(flag), status)
}

pub fn request_get_status_any(
    count: i32,
    requests: Array<RequestHandle>,
    index: Out<i32>,
    flag: Out<bool>,
    status: StatusOut,
) -> Result {
    any(List::up_to_done(count, requests, Manner::Peek)?, index, Some(flag), status)
}

pub fn waitsome(
    incount: i32,
    requests: Array<RequestHandle>,
    outcount: Out<i32>,
    indices: Array<i32>,
    statuses: Array<Status>,
) -> Result {
    some(List::new(incount, requests, Manner::Wait)?, outcount, indices, statuses)
}

pub fn testsome(
    incount: i32,
    requests: Array<RequestHandle>,
    outcount: Out<i32>,
    indices: Array<i32>,
    statuses: Array<Status>,
) -> Result {
    some(List::new(incount, requests, Manner::Test)?, outcount, indices, statuses)
}

pub fn request_get_status_some(
    incount: i32,
    requests: Array<RequestHandle>,
    outcount: Out<i32>,
    indices: Array<i32>,
    statuses: Array<Status>,
) -> Result {
    some(List::new(incount, requests, Manner::Peek)?, outcount, indices, statuses)
}
