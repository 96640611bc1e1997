//! Registrations for events. The host keeps the events, and their callbacks run as an MPI call returns.

use alloc::collections::BTreeMap;

use super::catalogue::{EVENTS, at, elements_of};
use super::handles::Handles;
use super::{failure, give};
use crate::edge::host::tools;
use crate::info::Info;
use crate::prelude::*;

/// The host's kind for events that it had no room for.
const DROPPED: u32 = 31;
const SOURCE: i32 = 0;

#[derive(Default)]
struct Registration {
    kind: u32,
    /// Each with its state, by its level of safety. No level is required here, so the lowest is called.
    callbacks: BTreeMap<i32, (Callback, usize)>,
    on_dropped: Option<Callback>,
}

static REGISTRATIONS: Handles<Registration> = Handles::new(MPI_T_ERR_INVALID_HANDLE);
/// The event whose callback is running, as the host gives it. Its handle is its address.
static CURRENT: Global<Cell<Option<[u32; 6]>>> = Global(Cell::new(None));

/// Has the host keep what is registered for. Returns whether it can.
fn listen() -> bool {
    let all = REGISTRATIONS.objects.borrow();
    let kinds = all
        .values()
        .filter(|it| !it.callbacks.is_empty())
        .fold(0, |kinds, it| kinds | 1 << it.kind);
    call::set_after_call((kinds != 0).then_some(deliver));
    tools::listen(kinds)
}

/// Registrations end with the interface, and so do the events that were kept for them.
pub(super) fn end() {
    if !REGISTRATIONS.objects.take().is_empty() {
        listen();
        tools::take_events();
    }
}

fn deliver() {
    // A callback's own calls come back here.
    if CURRENT.get().is_some() {
        return;
    }
    for &event in tools::take_events().as_chunks::<6>().0 {
        CURRENT.set(Some(event));
        let [kind, _, _, lost_kind, lost, _] = event;
        let handles = Vec::from_iter(REGISTRATIONS.objects.borrow().keys().copied());
        for handle in handles {
            let parts = |it: &mut Registration| {
                Some((it.kind, *it.callbacks.values().next()?, it.on_dropped))
            };
            let Ok(Some((own, (callback, state), on_dropped))) =
                REGISTRATIONS.update(handle, parts)
            else {
                continue;
            };
            if own == kind {
                callback.call::<()>((address_of(&CURRENT), handle, MPI_T_CB_REQUIRE_NONE, state));
            } else if let Some(on_dropped) =
                on_dropped.filter(|_| (kind, lost_kind) == (DROPPED, own))
            {
                on_dropped.call::<()>((
                    i64::from(lost),
                    handle,
                    SOURCE,
                    MPI_T_CB_REQUIRE_NONE,
                    state,
                ));
            }
        }
    }
    CURRENT.set(None);
}

pub fn t_event_handle_alloc(
    index: i32,
    _object: usize,
    info: InfoHandle,
    registration: usize,
) -> Result {
    at(&EVENTS, index)?;
    info.check()?;
    ensure!(listen(), MPI_T_ERR_NOT_ACCESSIBLE, "");
    REGISTRATIONS
        .insert(Registration { kind: index as u32, ..Registration::default() }, registration)
}

pub fn t_event_handle_free(registration: usize, state: usize, callback: Callback) -> Result {
    deliver();
    REGISTRATIONS.remove(registration)?;
    listen();
    if !callback.is_null() {
        callback.call::<()>((registration, MPI_T_CB_REQUIRE_NONE, state));
    }
    Ok(())
}

pub fn t_event_register_callback(
    registration: usize,
    safety: i32,
    info: InfoHandle,
    state: usize,
    callback: Callback,
) -> Result {
    info.check()?;
    deliver();
    REGISTRATIONS.update(registration, |it| match callback.is_null() {
        true => it.callbacks.remove(&safety),
        false => it.callbacks.insert(safety, (callback, state)),
    })?;
    listen();
    Ok(())
}

pub fn t_event_set_dropped_handler(registration: usize, callback: Callback) -> Result {
    REGISTRATIONS
        .update(registration, |it| it.on_dropped = Some(callback).filter(|it| !it.is_null()))
}

/// No hint has a use here, so none is kept.
pub fn t_event_handle_set_info(registration: usize, info: InfoHandle) -> Result {
    REGISTRATIONS.update(registration, |_| info.check())?
}

pub fn t_event_handle_get_info(registration: usize, info: Option<Out<InfoHandle>>) -> Result {
    REGISTRATIONS.update(registration, |_| ())?;
    give(info, Info::new().publish()?)
}

pub fn t_event_callback_set_info(registration: usize, _safety: i32, info: InfoHandle) -> Result {
    t_event_handle_set_info(registration, info)
}

pub fn t_event_callback_get_info(
    registration: usize,
    _safety: i32,
    info: Option<Out<InfoHandle>>,
) -> Result {
    t_event_handle_get_info(registration, info)
}

/// The time and the elements of the event whose callback is running.
fn instance(handle: usize) -> Result<(u64, Vec<u32>)> {
    let event = CURRENT.get().filter(|event| handle == address_of(&CURRENT) && event[0] != DROPPED);
    let [kind, low, high, values @ ..] = event.ok_or_else(|| failure(MPI_T_ERR_INVALID_HANDLE))?;
    Ok((u64::from(high) << 32 | u64::from(low), values[..elements_of(kind as usize)].into()))
}

pub fn t_event_read(event: usize, element: i32, buffer: Buffer) -> Result {
    give(Out::at(buffer.address), *at(&instance(event)?.1, element)?)
}

pub fn t_event_copy(event: usize, buffer: Buffer) -> Result {
    Array::new(buffer.address, &"buffer").write(&instance(event)?.1)
}

pub fn t_event_get_timestamp(event: usize, timestamp: Option<Out<i64>>) -> Result {
    // The host sets the events of one tick nanoseconds apart, which may pass the clock.
    give(timestamp, instance(event)?.0.min(job::now()) as i64)
}

pub fn t_event_get_source(event: usize, index: Option<Out<i32>>) -> Result {
    instance(event)?;
    give(index, SOURCE)
}
