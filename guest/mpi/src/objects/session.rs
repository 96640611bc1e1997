//! Sessions and process sets as the chapters use them.

use alloc::rc::Rc;

use wasmpi_table::constants::*;

use super::errhandler::Target;
use super::group::Group;
use crate::edge::host::{self, job};
use crate::error;
use crate::errors::Result;
use crate::handle::{SessionHandle, Table};
use crate::report::describe::quoted;

pub struct Session {
    pub target: Rc<Target>,
    pub(crate) thread_level: &'static str,
}

pub(crate) static SESSIONS: Table<SessionHandle, Rc<Session>> = Table::new();

impl SessionHandle {
    pub fn get(self) -> Result<Rc<Session>> {
        SESSIONS.get(self)
    }

    pub fn target(self) -> Option<Rc<Target>> {
        SESSIONS.find(self).map(|session| session.target.clone())
    }
}

pub(crate) const PROCESS_SETS: [&str; 2] = ["mpi://WORLD", "mpi://SELF"];

/// The members of a process set. Its name is a URI, so its letter case does not matter.
pub(crate) fn process_set(name: &[u8]) -> Result<Group> {
    let job::Placement { rank, size, .. } = *host::placement();
    match PROCESS_SETS.iter().position(|known| known.as_bytes().eq_ignore_ascii_case(name)) {
        Some(0) => Ok(Group::range(host::spawning::first_rank(), size)),
        Some(_) => Ok(Group::range(rank, 1)),
        None => Err(error!(MPI_ERR_ARG, "there is no process set {}", quoted(name))
            .help("the process sets are mpi://WORLD and mpi://SELF")),
    }
}
