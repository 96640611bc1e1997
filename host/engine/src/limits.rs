//! The bounds that keep a host's memory in proportion to its job. docs/running.md lists them.

/// Operations that one rank may have pending, with the completions that it has not collected.
pub const PENDING_OPERATIONS: u32 = 1 << 21;

/// Collectives that some members have entered and others have not, on one communicator.
pub const OPEN_COLLECTIVES: usize = 1 << 21;

/// Windows that one rank may have open, and regions that it may attach to one.
pub const WINDOWS: usize = 1 << 16;

/// The longest standard-mode message that is copied aside when no receive is posted.
pub const EAGER_BYTES: u32 = 16 << 10;

/// The bytes of copied messages that may wait for one rank, in a job of `ranks`. Past it, senders
/// wait for their receives.
pub fn queue_budget(ranks: u32) -> u64 {
    ((2 << 30) / u64::from(ranks.max(1))).clamp(256 << 10, 64 << 20)
}
