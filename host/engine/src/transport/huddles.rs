//! Barriers and short reductions among a few ranks that each have a core.
//!
//! Every member pushes its share into every other's lane and reduces for itself, which takes one
//! cache-line transfer where a meeting's lock takes several in turn. A huddle completes only if all
//! members made the very same call. Any other case stalls the job, and the huddles are then moved
//! to meetings, which know what to say.

use rustc_hash::FxHashMap;
use wasmpi_reduce::Reduction;

use super::lane;
use super::meetings::{Guest, Service};
use super::port::Mailbox;
use crate::contract::{Collecting, Completion, Exchange, Meeting, Outcome};
use crate::evidence::{Awaited, Pending, Snapshot};
use crate::{Host, Job, Rank};

const MOST_MEMBERS: usize = 8;
const SHARE_BYTES: usize = 32;

/// Marks a lane parcel as a share. No message sets this bit.
const SHARE: u64 = 1 << 63;

type Share = [u8; SHARE_BYTES];
/// The call that a rank itself made.
type Own = (Meeting, Service, Guest);

#[inline]
pub(super) fn is_share(header: lane::Header) -> bool {
    header[2] & SHARE != 0
}

/// One rank's view of a huddle.
#[derive(Default)]
struct Huddle {
    /// Its shares' header, less the member.
    key: lane::Header,
    /// A bit for each member whose share is here.
    present: u32,
    shares: [Share; MOST_MEMBERS],
    own: Option<Own>,
}

/// A rank's unfinished huddles.
#[derive(Default)]
pub(super) struct Huddles {
    /// Blocking calls need no more: a member is at most one call ahead.
    usual: [Huddle; 2],
    others: FxHashMap<lane::Header, Huddle>,
}

impl Huddles {
    #[inline(always)]
    fn entry(&mut self, key: lane::Header) -> &mut Huddle {
        let usual = &mut self.usual[key[1] as usize & 1];
        let elsewhere = || !self.others.is_empty() && self.others.contains_key(&key);
        if usual.present == 0 && !elsewhere() {
            usual.key = key;
        } else if usual.present == 0 || usual.key != key {
            return Self::other(&mut self.others, key);
        }
        usual
    }

    #[cold]
    fn other(others: &mut FxHashMap<lane::Header, Huddle>, key: lane::Header) -> &mut Huddle {
        others.entry(key).or_insert_with(|| Huddle { key, ..Huddle::default() })
    }

    fn calls(&self) -> impl Iterator<Item = Own> {
        self.usual.iter().chain(self.others.values()).filter_map(|huddle| huddle.own)
    }
}

/// As `chores::reduce_tree`, in place. The result of a run of shares is left in its last.
#[inline]
fn reduce_shares(kernel: Reduction, shares: &mut [Share], length: usize) {
    let mut reach = 1;
    while reach < shares.len() {
        let mut first = 0;
        while first + reach < shares.len() {
            let (left, right) = shares[first..].split_at_mut(reach);
            let last = reach.min(right.len()) - 1;
            kernel.apply(&left[reach - 1][..length], &mut right[last][..length]);
            first += 2 * reach;
        }
        reach *= 2;
    }
}

impl<H: Host> Job<H> {
    /// The header of a call's shares, if it can be carried out as a huddle.
    #[inline(always)]
    pub(super) fn share_header(&self, call: &Collecting) -> Option<lane::Header> {
        let Collecting { meeting, member, exchange, input, .. } = *call;
        let (length, reduction) = match exchange {
            Exchange::Barrier => (0, 0),
            Exchange::AllReduce(reduction) => (
                input.length as usize,
                u64::from(reduction.operator) << 16 | u64::from(reduction.datatype),
            ),
            Exchange::AllToAll => return None,
        };
        // Only for the whole process does the engine know who the members are.
        let everyone = meeting.members as usize == self.local.len();
        let small = self.local.len() <= MOST_MEMBERS && length <= SHARE_BYTES;
        (self.lanes && everyone && small).then_some([
            meeting.context,
            u64::from(meeting.fingerprint) << 32 | u64::from(meeting.sequence),
            SHARE | reduction << 16 | (length as u64) << 8 | u64::from(member),
        ])
    }

    /// Hands a rank's share to every member. Returns its completion if it came last.
    #[inline(always)]
    pub(super) fn huddle(&self, rank: Rank, header: lane::Header, own: Own) -> Option<Completion> {
        let (mut share, length) = (Share::default(), usize::from((header[2] >> 8) as u8));
        self.host.read(own.2.buffers.input, &mut share[..length]);
        for other in self.local.clone().filter(|&other| other != rank) {
            if !self.push(other, header, SHARE_BYTES, |payload| payload.copy_from_slice(&share)) {
                self.take_share(other, &mut self.mailbox(other), header, &share);
            }
        }
        self.file_share(&mut self.own_mailbox(rank), header, &share, Some(own))
    }

    #[inline]
    pub(super) fn take_share(
        &self,
        rank: Rank,
        mailbox: &mut Mailbox,
        header: lane::Header,
        share: &[u8],
    ) {
        if let Some(completion) = self.file_share(mailbox, header, share, None) {
            self.complete_in(rank, mailbox, completion);
        }
    }

    /// Returns the completion of the mailbox's rank, if this is the last share.
    #[inline(always)]
    pub(super) fn file_share(
        &self,
        mailbox: &mut Mailbox,
        [context, call, terms]: lane::Header,
        share: &[u8],
        own: Option<Own>,
    ) -> Option<Completion> {
        let (key, member) = ([context, call, terms >> 8], terms as u8 as usize);
        let huddles = mailbox.huddles.get_or_insert_default();
        let huddle = huddles.entry(key);
        huddle.present |= 1 << member;
        huddle.shares[member].copy_from_slice(share);
        if own.is_some() {
            huddle.own = own;
        }
        let members = self.local.len();
        let whole = huddle.present == (1 << members) - 1;
        let (_, service, guest) = huddle.own.take_if(|_| whole)?;
        if let Service::AllReduce { kernel, length } = service {
            reduce_shares(kernel, &mut huddle.shares[..members], length as usize);
            self.host.write(guest.buffers.output, &huddle.shares[members - 1][..length as usize]);
        }
        huddle.present = 0;
        if !huddles.others.is_empty() {
            huddles.others.remove(&key);
        }
        Some(Completion::bare(guest.token, Outcome::Done))
    }

    /// Moves the huddles of a stalled job to meetings. Returns whether there were any.
    pub(crate) fn dissolve_huddles(&self) -> bool {
        let mut calls = Vec::new();
        for rank in self.local.clone() {
            let huddles = self.mailbox(rank).huddles.take();
            calls.extend(huddles.iter().flat_map(|huddles| huddles.calls()).map(|own| (rank, own)));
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
            self.mailbox(rank).huddles.iter().flat_map(|huddles| huddles.calls())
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

#[cfg(test)]
mod tests {
    use super::super::chores::{reduce_tree, tree_depth};
    use super::*;

    #[test]
    fn a_huddle_rounds_as_a_meeting_does() {
        const SUM_OF_DOUBLES: (u16, u16) = (33, 532);
        let kernel = Reduction::new(SUM_OF_DOUBLES.0, SUM_OF_DOUBLES.1).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for members in (1..=MOST_MEMBERS).cycle().take(200) {
            let mut shares = vec![Share::default(); members];
            for number in shares.as_flattened_mut().as_chunks_mut().0 {
                *number = (1.0 / f64::from(rng.i32(-1000..1000) | 1)).to_le_bytes();
            }
            let mut scratch = [0; SHARE_BYTES * tree_depth(MOST_MEMBERS)];
            let load = |member: usize, into: &mut [u8]| into.copy_from_slice(&shares[member]);
            let expected = reduce_tree(kernel, 0..members, SHARE_BYTES, &mut scratch, &load);
            reduce_shares(kernel, &mut shares, SHARE_BYTES);
            assert_eq!(shares[members - 1], expected);
        }
    }
}
