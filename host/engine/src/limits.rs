//! The bounds that keep a host's memory in proportion to its job. docs/running.md lists them.

/// A rank's budget, unless its memory is limited. A 32-bit host has less room for all its ranks.
pub const DEFAULT_BUDGET: u64 = if usize::BITS == 64 { 4 << 30 } else { 3 << 29 };

/// What each thing costs of a budget, in bytes, with its share of the tables that hold it.
pub mod cost {
    /// With its completion, until the rank collects that.
    pub const OPERATION: u64 = 1024;
    /// Of a message that is copied aside.
    #[inline]
    pub const fn queued_message(length: u32) -> u64 {
        length as u64 + 256
    }
    /// Beside 4 bytes for each member. The member that enters it first pays.
    pub const OPEN_COLLECTIVE: u64 = 256;
    pub const WINDOW: u64 = 2048;
    pub const REGION: u64 = 64;
    /// Beside its bytes and its value's.
    pub const NAME: u64 = 128;
    /// For each byte of a spawned file, which is kept as it came, as a component and as code.
    pub const PROGRAM_BYTE: u64 = 4;
    pub const KEYVAL: u64 = 192;
    pub const ATTRIBUTE: u64 = 96;
    pub const OBJECT_WITH_ATTRIBUTES: u64 = 288;
}

/// How many collectives a rank may be ahead of another at first. libmpi asks once in so many.
pub const COLLECTIVES_AHEAD: u32 = 32;

/// The longest standard-mode message that is copied aside when no receive is posted.
pub const EAGER_BYTES: u32 = 16 << 10;

/// The bytes of copied messages that may wait for one rank, in a process of `ranks`. Past it,
/// senders wait for their receives.
pub fn queue_bytes(ranks: u32, budget: u64) -> u64 {
    ((2 << 30) / u64::from(ranks.max(1))).clamp(256 << 10, 64 << 20).min(budget / 2)
}

/// How far a rank may overdraw its budget: enough to exchange a message with every other.
pub fn margin(ranks: u32) -> u64 {
    (1 << 20) + 2 * cost::OPERATION * u64::from(ranks)
}

/// The least `MPI_UNIVERSE_SIZE` of a job that can spawn, as on a small machine.
pub const LEAST_UNIVERSE: u32 = 8;

/// A backtrace this deep may have lost its middle to the host, and no shallower one.
pub const RUNAWAY_DEPTH: usize = 2000;
