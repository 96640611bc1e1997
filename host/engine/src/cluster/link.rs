//! What processes say to each other, and what carries it.

use serde::{Deserialize, Serialize};

use super::Testimony;
use super::census::Count;
use crate::contract::{Access, Completion};
use crate::evidence::{Envelope, Snapshot};
use crate::transport::Withdrawal;
use crate::{Context, Place, Rank, Token};

/// Carries packets and bulk data between processes, each kind in order for each pair. Any thread may
/// call it, and no call waits for another process.
pub trait Link {
    /// Sends a packet, and bytes that go with it.
    fn post(&self, process: u32, packet: &Packet, payload: &[u8]);

    /// Sends straight from a rank's memory. `then` arrives here once the memory is free.
    fn send_bulk(&self, process: u32, from: Place, length: u32, then: Completion);

    /// Receives straight into a rank's memory. `then` arrives here once the data has.
    fn receive_bulk(&self, process: u32, to: Place, length: u32, then: Completion);

    /// Returns the next arrival, if there is one. `storage` holds its payload.
    fn fetch<'a>(&self, storage: &'a mut Vec<u8>) -> Option<Arrival<'a>>;
}

pub enum Arrival<'a> {
    Packet {
        process: u32,
        packet: Packet,
        payload: &'a [u8],
    },
    /// A bulk transfer to or from this rank has ended.
    Transferred(Rank, Completion),
}

/// Processes of one job run the same build, so this format needs no version.
#[derive(Serialize, Deserialize)]
pub struct Packet(pub(super) Content);

#[derive(Serialize, Deserialize)]
pub(super) enum Content {
    /// A message whose data is the payload.
    Message(Envelope, Token),
    /// A message whose data stays with the sender until it is accepted.
    Offer {
        envelope: Envelope,
        address: u32,
        token: Token,
    },
    /// A bulk receive is posted for an offer.
    Accept {
        sender: Rank,
        address: u32,
        length: u32,
        token: Token,
    },
    /// So many bytes of copied messages have been received.
    Credit(u64),
    Withdraw(Withdrawal),
    Complete(Rank, Completion),
    /// The payload is the origin's data, then the value to compare with.
    Access(Rank, Access),
    /// The payload is what was fetched, which belongs at `address`.
    Accessed {
        rank: Rank,
        completion: Completion,
        address: u32,
    },
    Lock {
        rank: Rank,
        token: Token,
        window: Context,
        target: Rank,
        exclusive: bool,
    },
    Unlock {
        rank: Rank,
        window: Context,
        target: Rank,
    },
    /// Have every rank say where it is.
    Question,
    /// Something went wrong in the sender's process.
    Ending {
        needs_answers: bool,
    },

    // The rest set no rank going, so the census does not count them.
    /// The leader asks whether this process stands still.
    Census,
    Counted(Option<Count>),
    /// The whole job stands still for good.
    Dismiss,
    /// The last that a process says to the leader.
    Parting(Box<(Vec<Testimony>, Snapshot)>),
    /// The last that the leader says.
    ExitCode(i32),
}

impl Content {
    pub fn is_counted(&self) -> bool {
        use Content::{Census, Counted, Dismiss, ExitCode, Parting};
        !matches!(self, Census | Counted(_) | Dismiss | Parting(_) | ExitCode(_))
    }
}
