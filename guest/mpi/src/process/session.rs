//! Sessions and their process sets.

use super::{HIGHEST_THREAD_LEVEL, MAIN_THREAD, THREAD_LEVELS};
use crate::handle::Kind;
use crate::info::{Info, MEMORY_KINDS};
use crate::objects::session::{PROCESS_SETS, SESSIONS, Session, process_set};
use crate::prelude::*;
use crate::report::describe::quoted;

pub fn session_init(
    info: InfoHandle,
    errhandler: ErrhandlerHandle,
    session: Out<SessionHandle>,
) -> Result {
    let target = Target::with_handler(SessionHandle::NULL, errhandler.get_for(Kind::Session)?);
    let info = info.get()?;
    let asked = info.get("thread_level").unwrap_or(b"MPI_THREAD_MULTIPLE");
    let Some(&(level, thread_level)) = THREAD_LEVELS.iter().find(|it| it.1.as_bytes() == asked)
    else {
        return Err(error!(MPI_ERR_ARG, "{} is not a thread level", quoted(asked)));
    };
    HIGHEST_THREAD_LEVEL.update(|highest| highest.max(level));
    if call::WORLD.get() == call::World::Unborn {
        MAIN_THREAD.set(progress::threads::current());
    }
    let handle = SESSIONS.insert(Rc::new(Session { target: target.clone(), thread_level }))?;
    target.handle.set(handle.0);
    session.set(handle);
    super::begin_use();
    Ok(())
}

pub fn session_finalize(session: Out<SessionHandle>) -> Result {
    crate::point_to_point::session_flush_buffer(session.get())?;
    crate::point_to_point::forget_buffer(session.get().0);
    SESSIONS.remove(session.get())?;
    super::end_use();
    session.set(SessionHandle::NULL);
    Ok(())
}

pub fn session_get_info(session: SessionHandle, info: Out<InfoHandle>) -> Result {
    info.set(Info::of(&[("thread_level", session.get()?.thread_level), MEMORY_KINDS]).publish()?);
    Ok(())
}

pub fn session_get_num_psets(session: SessionHandle, info: InfoHandle, count: Out<i32>) -> Result {
    session.get()?;
    info.check()?;
    count.set(PROCESS_SETS.len() as i32);
    Ok(())
}

pub fn session_get_nth_pset(
    session: SessionHandle,
    info: InfoHandle,
    n: i32,
    length: Out<i32>,
    name: Text,
) -> Result {
    session.get()?;
    info.check()?;
    let count = PROCESS_SETS.len();
    ensure!((n as usize) < count, MPI_ERR_ARG, "n is {n}, but there are {count} process sets");
    name.write_sized(PROCESS_SETS[n as usize].as_bytes(), length)
}

pub fn session_get_pset_info(session: SessionHandle, name: Text, info: Out<InfoHandle>) -> Result {
    session.get()?;
    let size = process_set(&name.read()?)?.size();
    info.set(Info::of(&[("mpi_size", &size.to_string())]).publish()?);
    Ok(())
}
