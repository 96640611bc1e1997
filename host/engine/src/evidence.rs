//! What the engine knows when something goes wrong, as plain data for `diagnosis` to explain.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::contract::Envelope;
use crate::contract::diagnostics::{Call, Finding};
use crate::contract::threads::Description;
use crate::events::Note;
use crate::{Context, Rank, Token};

/// Code offsets into the program's main core module, innermost frame first.
pub type Stack = Vec<u32>;

/// What is said of a job that stalls or fails, observed or not.
#[derive(Serialize, Deserialize)]
pub(crate) enum Testimony {
    Cause(Cause),
    Explanation {
        rank: Rank,
        call: Call,
        awaited: Vec<Token>,
        stack: Stack,
        thread: Option<Description>,
    },
    Failure {
        rank: Rank,
        finding: Finding,
        exit_code: Option<i32>,
        stack: Stack,
    },
}

/// Why a job ends early, apart from what a rank reports through `diagnostics.fail`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cause {
    /// Every unfinished rank is blocked.
    Deadlock,
    /// Two members made different calls at the same point in a communicator's collectives.
    Disagreement { context: Context, sequence: u32, first: CollectiveCall, second: CollectiveCall },
    /// A rank trapped.
    Trap { rank: Rank, trap: Trap, stack: Stack },
    /// A rank exited while it was using MPI, or with a failure before it ever did.
    EarlyExit { rank: Rank, code: i32, initialized: bool, stack: Stack },
    /// The job ran for longer than this.
    Timeout(Duration),
    /// The host was told to stop, as by Ctrl-C or a closed pipe. There is nothing to report.
    Stopped { exit_code: i32 },
    /// The host itself could not go on, for example for want of memory.
    Host(String),
    /// Ranks did nothing but poll for too long, under [`crate::Options::limit_polling`].
    EndlessPolling,
}

/// What stopped a rank's code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Trap {
    /// The host's own stack is used up. An overflow of the C stack is an access out of bounds.
    StackOverflow,
    /// An access outside the memory, by a host that knows the offset at which it was.
    /// `memory_limit` is set if the rank had been refused memory beyond that many bytes.
    OutOfBounds { offset: u64, memory_limit: Option<u64> },
    /// Nothing caught a C++ exception. The stack is that of its throw.
    Uncaught,
    /// Anything else, in the host's words.
    Other { message: String, memory_limit: Option<u64> },
}

/// One member's call of a collective.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CollectiveCall {
    pub rank: Rank,
    /// The procedure, for example `MPI_Bcast`.
    pub name: String,
    pub root: Option<u32>,
    pub note: Note,
}

/// The state of a whole job at one moment. Every list has a fixed order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// By rank.
    pub standings: Vec<Standing>,
    /// Operations that have not completed, by rank and token.
    pub pending: Vec<Pending>,
    /// Messages that nobody has received, by destination and then in order of arrival.
    pub unreceived: Vec<(Envelope, Note)>,
    /// Collectives that some members have entered and others have not.
    pub collectives: Vec<OpenCollective>,
}

impl Snapshot {
    pub(crate) fn sort(&mut self) {
        self.pending.sort_by_key(|pending| (pending.rank, pending.token));
        self.collectives.sort_by_key(|open| (open.context, open.sequence));
    }
}

/// What a rank is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// It has not run yet.
    Unstarted,
    /// It is computing, or ready to.
    Running,
    /// It waits in an MPI call.
    Blocked,
    /// Its last pause was a poll that found nothing.
    Polling,
    /// It sleeps or waits for input.
    Away,
    /// It exited with this code.
    Exited(i32),
    /// It trapped, or the host interrupted it.
    Trapped,
}

/// An operation that has not completed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    pub rank: Rank,
    pub token: Token,
    pub awaits: Awaited,
    /// That of the call which began a send or a receive.
    pub note: Note,
}

/// What a pending operation needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Awaited {
    /// A receive or a probe needs a message. `None` is a wildcard.
    Message { context: Context, source: Option<Rank>, tag: Option<i32> },
    /// A send needs a receive. It is `held` if it would be complete but for `--check`.
    Receiver { envelope: Envelope, held: bool },
    /// A collective needs its other members.
    Collective { context: Context, sequence: u32 },
    /// A window lock needs its holders to release it.
    Lock { target: Rank, holders: Vec<Rank> },
}

/// A collective that waits for members.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCollective {
    pub context: Context,
    pub sequence: u32,
    /// How many ranks take part.
    pub members: u32,
    /// The member that came first.
    pub first: CollectiveCall,
    /// All that came, ascending.
    pub arrived: Vec<Rank>,
}
