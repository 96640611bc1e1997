//! Barriers and short reductions among a few ranks that each have a core.
//!
//! Every member pushes its share into every other's lane and reduces for itself, which takes one
//! cache-line transfer where a meeting's lock takes several in turn. A huddle completes only if all
//! members made the very same call. Any other case stalls the job, and the huddles are then moved
//! to meetings, which know what to say.

use super::chores::{reduce_tree, tree_depth};
use super::lane;
use super::meetings::{Guest, Service};
use super::port::Mailbox;
use crate::contract::{Collecting, Completion, Exchange, Meeting, Outcome};
use crate::evidence::{Awaited, Pending, Snapshot};
use crate::{Host, Job, Rank};

const MOST_MEMBERS: usize = 8;
const SHARE_BYTES: usize = 32;

/// Marks a lane parcel as a share. A message has its tag in that word, which is never so high.
const SHARE: u64 = 1 << 63;

pub(super) fn is_share(header: lane::Header) -> bool {
    header[2] & SHARE != 0
}

/// One rank's view of a huddle. It is filed under its shares' header, less the member.
#[derive(Default)]
pub(super) struct Huddle {
    /// A bit for each member whose share is here.
    present: u32,
    shares: [[u8; SHARE_BYTES]; MOST_MEMBERS],
    own: Option<(Meeting, Service, Guest)>,
}

impl<H: Host> Job<H> {
    /// Carries out a collective as a huddle, if it is of that kind.
    #[inline]
    pub(super) fn huddle(
        &self,
        rank: Rank,
        call: &Collecting,
        service: Service,
        guest: Guest,
    ) -> bool {
        let Collecting { meeting, member, exchange, input, .. } = *call;
        let (length, reduction) = match exchange {
            Exchange::Barrier => (0, 0),
            Exchange::AllReduce(reduction) => (
                input.length as usize,
                u64::from(reduction.operator) << 16 | u64::from(reduction.datatype),
            ),
            Exchange::AllToAll => return false,
        };
        // Only for the whole process does the engine know who the members are.
        let everyone = meeting.members as usize == self.local.len();
        if !(self.lanes && everyone && self.local.len() <= MOST_MEMBERS && length <= SHARE_BYTES) {
            return false;
        }
        let mut payload = [0; lane::PAYLOAD_BYTES];
        self.host.read(guest.buffers.input, &mut payload[..length]);
        let header = [
            meeting.context,
            u64::from(meeting.sequence) << 32 | u64::from(meeting.fingerprint),
            SHARE | reduction << 16 | (length as u64) << 8 | u64::from(member),
        ];
        let share = &payload[..length];
        for other in self.local.clone().filter(|&other| other != rank) {
            if !self.push(other, header, &payload, length) {
                self.take_share(other, &mut self.mailbox(other), header, share);
            }
        }
        self.file_share(
            rank,
            &mut self.own_mailbox(rank),
            header,
            share,
            Some((meeting, service, guest)),
        );
        true
    }

    #[inline]
    pub(super) fn take_share(
        &self,
        rank: Rank,
        mailbox: &mut Mailbox,
        header: lane::Header,
        share: &[u8],
    ) {
        self.file_share(rank, mailbox, header, share, None);
    }

    fn file_share(
        &self,
        rank: Rank,
        mailbox: &mut Mailbox,
        [context, call, terms]: lane::Header,
        share: &[u8],
        own: Option<(Meeting, Service, Guest)>,
    ) {
        let (key, member) = ([context, call, terms >> 8], terms as u8 as usize);
        let huddle = mailbox.huddles.entry(key).or_default();
        huddle.present |= 1 << member;
        huddle.shares[member][..share.len()].copy_from_slice(share);
        if own.is_some() {
            huddle.own = own;
        }
        let whole = huddle.present.count_ones() as usize == self.local.len();
        let Some((_, service, guest)) = huddle.own.as_ref().filter(|_| whole) else { return };
        if let Service::AllReduce { kernel, length } = *service {
            let mut scratch = [0; SHARE_BYTES * tree_depth(MOST_MEMBERS)];
            let load = |member: usize, into: &mut [u8]| {
                into.copy_from_slice(&huddle.shares[member][..into.len()]);
            };
            let result =
                reduce_tree(kernel, 0..self.local.len(), length as usize, &mut scratch, &load);
            self.host.write(guest.buffers.output, result);
        }
        let completion = Completion::bare(guest.token, Outcome::Done);
        mailbox.huddles.remove(&key);
        self.complete_in(rank, mailbox, completion);
    }

    /// Moves the huddles of a stalled job to meetings. Returns whether there were any.
    pub(crate) fn dissolve_huddles(&self) -> bool {
        let mut calls = Vec::new();
        for rank in self.local.clone() {
            let huddles = std::mem::take(&mut self.mailbox(rank).huddles);
            calls.extend(huddles.into_values().filter_map(|huddle| Some((rank, huddle.own?))));
        }
        calls.sort_by_key(|&(rank, (meeting, ..))| (meeting.sequence, meeting.context, rank));
        for &(rank, (meeting, service, guest)) in &calls {
            if self.attend(rank, meeting, service, Some(guest)) != Ok(true) {
                break;
            }
        }
        !calls.is_empty()
    }

    /// Adds a rank's unfinished huddles to a snapshot.
    pub(crate) fn list_huddles(&self, rank: Rank, snapshot: &mut Snapshot) {
        for (meeting, _, guest) in
            self.mailbox(rank).huddles.values().filter_map(|huddle| huddle.own)
        {
            let awaits = Awaited::Meeting { context: meeting.context, sequence: meeting.sequence };
            snapshot.pending.push(Pending {
                rank,
                token: guest.token,
                awaits,
                note: Default::default(),
            });
        }
    }
}
