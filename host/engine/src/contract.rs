//! The types of the `job` and `transport` interfaces. The WIT documents them.

pub(crate) mod diagnostics;
pub mod races;
pub mod spawning;
pub mod threads;
pub mod tools;

use serde::{Deserialize, Serialize};

use crate::{Context, Rank, Token, text};

/// Whether a context carries what the library sends on a communicator's or a window's behalf.
pub(crate) fn is_internal(context: Context) -> bool {
    context % 2 == 1
}

/// A byte in some rank's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub rank: Rank,
    pub address: u32,
}

impl Place {
    pub(crate) fn offset(self, bytes: u32) -> Self {
        Self { address: self.address + bytes, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub rank: Rank,
    pub size: u32,
    pub application: u32,
    pub process: u32,
    pub first_local: Rank,
    pub local_size: u32,
    pub observed: bool,
    pub checked: bool,
    pub seeded: bool,
    pub cache_attributes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub address: u32,
    pub length: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u32)] // A completion then has no padding, and is copied in whole words.
pub enum Outcome {
    Done,
    Cancelled,
    Mismatched,
    OutOfRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completion {
    pub token: Token,
    pub outcome: Outcome,
    pub label: u32,
    pub tag: i32,
    pub length: u32,
}

impl Completion {
    /// The end of an operation that delivers no message.
    #[inline]
    pub(crate) fn bare(token: Token, outcome: Outcome) -> Self {
        Self { token, outcome, label: 0, tag: 0, length: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pattern {
    pub context: Context,
    pub source: i32,
    pub tag: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendMode {
    Standard,
    Synchronous,
    Buffered,
}

impl SendMode {
    /// Whether a message may be copied aside, so that its send completes before it is received.
    #[inline]
    pub(crate) fn may_copy(self, length: u32, eager_limit: u32) -> bool {
        match self {
            Self::Standard => length <= eager_limit,
            Self::Buffered => true,
            Self::Synchronous => false,
        }
    }
}

/// Where a message goes, and what a receive matches it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    /// Odd if the library sent the message for a collective or a window.
    pub context: Context,
    pub source: Rank,
    pub destination: Rank,
    /// The sender's rank in the communicator.
    pub label: u32,
    pub tag: i32,
    /// In bytes.
    pub length: u32,
}

/// The parameters of `transport.send`.
#[derive(Clone, Copy, Debug)]
pub struct Sending {
    pub token: Token,
    pub context: Context,
    pub destination: Rank,
    pub label: u32,
    pub tag: i32,
    pub data: Span,
    pub mode: SendMode,
}

/// The parameters of `transport.cancel-send` or, if the message was `copied` so that its send is
/// complete, of `transport.recall-send`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Withdrawal {
    pub sender: Rank,
    pub token: Token,
    pub context: Context,
    pub destination: Rank,
    pub tag: i32,
    pub copied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Blocked,
    Polling,
    Turn,
    Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wakeup {
    Completed(Completion),
    Resumed,
    Questioned,
}

#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub context: Context,
    pub sequence: u32,
    pub members: u32,
    pub fingerprint: u32,
    pub name: Span,
    pub root: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reduction {
    pub operator: u16,
    pub datatype: u16,
}

impl Reduction {
    /// The kernel for `length` bytes of elements.
    #[inline]
    pub(crate) fn kernel(self, length: u32) -> Result<wasmpi_reduce::Reduction, Fault> {
        wasmpi_reduce::Reduction::new(self.operator, self.datatype)
            .filter(|kernel| (length as usize).is_multiple_of(kernel.width()))
            .ok_or(Fault::Invalid("the reduction is not defined for this data"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    Barrier,
    AllReduce(Reduction),
    AllToAll,
}

/// The parameters of `transport.collect`.
#[derive(Clone, Copy, Debug)]
pub struct Collecting {
    pub token: Token,
    pub meeting: Meeting,
    pub member: u32,
    pub exchange: Exchange,
    pub input: Span,
    pub output: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub offset: i64,
    pub length: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Update {
    Keep,
    Replace,
    Reduce(Reduction),
    ReplaceIfEqual(u32),
}

/// The parameters of `transport.access`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    pub token: Token,
    pub window: Context,
    pub target: Rank,
    pub displacement: i64,
    pub pieces: Vec<Piece>,
    pub update: Update,
    pub origin: u32,
    pub fetch: Option<u32>,
}

/// What a rank asks of the window of a `target`.
#[derive(Serialize, Deserialize)]
pub(crate) enum WindowRequest {
    Access(Access),
    Lock { token: Token, window: Context, target: Rank, exclusive: bool },
    Unlock { window: Context, target: Rank },
}

impl Access {
    /// The bytes of all pieces, unless no memory has so many.
    pub(crate) fn length(&self) -> Option<u32> {
        self.pieces.iter().try_fold(0u32, |sum, piece| sum.checked_add(piece.length))
    }

    /// The addresses that it reads in the caller's memory: the data, and the value to compare with.
    pub(crate) fn operands(&self) -> [Option<u32>; 2] {
        match self.update {
            Update::Keep => [None, None],
            Update::Replace | Update::Reduce(_) => [Some(self.origin), None],
            Update::ReplaceIfEqual(comparand) => [Some(self.origin), Some(comparand)],
        }
    }
}

/// A breach of the contract. The host traps the rank with this text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("a buffer lies outside the rank's memory")]
    OutsideMemory,
    #[error("the job has no such rank")]
    NoSuchRank,
    #[error("the host may keep no more than {} for the rank: see --memory", text::size(*.0))]
    OverBudget(u64),
    #[error("{0}")]
    Invalid(&'static str),
}

/// The completion of an operation, unless it is still pending.
pub type Begun = Result<Option<Completion>, Fault>;
