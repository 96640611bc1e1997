//! The types of `wit/runtime/threads.wit`, which documents them.

use serde::{Deserialize, Serialize};

/// A thread's number in its rank.
pub type Thread = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Nothing,
    Mpi,
    Lock,
    Condition,
    Join,
    Barrier,
    Semaphore,
    Time,
    Other,
}

/// The parameters of `describe`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Description {
    pub thread: Thread,
    pub is_first: bool,
    pub need: Need,
    pub holder: Option<Thread>,
}
