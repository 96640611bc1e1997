//! Barriers and short reductions among a few ranks that each have a core.
//!
//! Every member pushes its contribution into every other's ring and reduces for itself, which takes
//! one cache-line transfer where the table's lock takes several in turn. It completes only if all
//! members made the very same call. Any other case stalls the job, and the calls are then moved to
//! the table, which knows what to say.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosted::{Algorithm, Member};
use crate::contract::{Collecting, Completion, Exchange, Meeting, Outcome};
use crate::fabric::ring::{self, Header};
use crate::fabric::{Fabric, Mailbox, Mailboxes};
use crate::sync::{AtomicBool, Ordering::Relaxed};
use crate::{Host, Rank};

const MOST_MEMBERS: usize = 8;
const MOST_BYTES: usize = 32;

/// The call that a rank itself made.
type Own = (Meeting, Algorithm, Member);

pub struct Direct<H> {
    fabric: Arc<Fabric<H>>,
    first: Rank,
    mailboxes: Box<[Mailbox<Unfinished>]>,
    /// Calls have been moved to the table, where their other members must meet them.
    is_abandoned: AtomicBool,
}

/// One rank's view of a collective.
#[derive(Default)]
struct Partial {
    /// Its contributions' header, less the member.
    key: Header,
    /// A bit for each member whose contribution is here.
    present: u32,
    values: [[u8; MOST_BYTES]; MOST_MEMBERS],
    own: Option<Own>,
}

#[derive(Default)]
pub struct Unfinished {
    /// Blocking calls need no more: a member is at most one call ahead.
    usual: [Partial; 2],
    others: FxHashMap<Header, Partial>,
}

impl Unfinished {
    #[inline(always)]
    fn entry(&mut self, key: Header) -> &mut Partial {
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
    fn other(others: &mut FxHashMap<Header, Partial>, key: Header) -> &mut Partial {
        others.entry(key).or_insert_with(|| Partial { key, ..Partial::default() })
    }
}

impl<H: Host> Direct<H> {
    pub fn new(fabric: &Arc<Fabric<H>>) -> Option<Self> {
        let local = &fabric.ranks.local();
        (fabric.has_rings() && local.len() <= MOST_MEMBERS).then(|| {
            let mailboxes =
                local.clone().map(|_| Mailbox::new(Unfinished::default(), true)).collect();
            Self {
                fabric: fabric.clone(),
                first: local.start,
                mailboxes,
                is_abandoned: false.into(),
            }
        })
    }

    /// The header of a call's contributions, if it can be carried out here.
    #[inline(always)]
    pub fn header(&self, call: &Collecting) -> Option<Header> {
        let Collecting { meeting, member, exchange, input, .. } = *call;
        let (length, reduction) = match exchange {
            Exchange::Barrier => (0, 0),
            Exchange::AllReduce(it) => {
                (input.length, u32::from(it.operator) << 16 | u32::from(it.datatype))
            }
            Exchange::AllToAll => return None,
        };
        // Only for the whole process does the engine know who the members are.
        let everyone = meeting.members as usize == self.mailboxes.len();
        (everyone && length as usize <= MOST_BYTES && !self.is_abandoned.load(Relaxed)).then(|| {
            let call = ring::pack(meeting.fingerprint, meeting.sequence);
            [meeting.context, call, ring::pack(reduction, length << 8 | member)]
        })
    }

    /// Hands a rank's contribution to every member. Returns its completion if it came last.
    #[inline(always)]
    pub fn enter(&self, rank: Rank, header: Header, own: Own) -> Option<Completion> {
        let (mut value, length) = ([0; MOST_BYTES], usize::from((header[2] >> 8) as u8));
        self.fabric.ranks.host.read(own.2.buffers.input, &mut value[..length]);
        for other in self.fabric.ranks.local().filter(|&other| other != rank) {
            if !self.push(other, header, MOST_BYTES, |payload| payload.copy_from_slice(&value))
                && let Some(completion) = self.take(other, &mut self.lock(other), header, &value)
            {
                self.fabric.complete_here(other, completion);
            }
        }
        self.add(&mut self.lock_own(rank), header, &value, Some(own))
    }

    /// Returns the completion of the mailbox's rank, if this is the last contribution.
    #[inline(always)]
    fn add(
        &self,
        unfinished: &mut Unfinished,
        header: Header,
        value: &[u8],
        own: Option<Own>,
    ) -> Option<Completion> {
        let (key, member) = ([header[0], header[1], header[2] >> 8], header[2] as u8 as usize);
        let (partial, members) = (unfinished.entry(key), self.mailboxes.len());
        partial.present |= 1 << member;
        partial.values[member].copy_from_slice(value);
        if own.is_some() {
            partial.own = own;
        }
        let whole = partial.present == (1 << members) - 1;
        let (_, algorithm, own) = partial.own.take_if(|_| whole)?;
        if let Algorithm::AllReduce { kernel, length } = algorithm {
            let (values, length) = (&mut partial.values[..members], length as usize);
            kernel.apply_tree_in_place(values, length);
            self.fabric.ranks.host.write(own.buffers.output, &values[members - 1][..length]);
        }
        partial.present = 0;
        if !unfinished.others.is_empty() {
            unfinished.others.remove(&key);
        }
        Some(Completion::bare(own.token, Outcome::Done))
    }

    /// All ranks' unfinished calls, oldest first. It may `forget` them.
    pub fn calls(&self, forget: bool) -> Vec<Own> {
        let mut calls = Vec::new();
        for rank in self.fabric.ranks.local() {
            let mut unfinished = self.lock(rank);
            let partials = unfinished.usual.iter().chain(unfinished.others.values());
            calls.extend(partials.filter_map(|partial| partial.own.clone()));
            if forget {
                *unfinished = Unfinished::default();
            }
        }
        self.is_abandoned.fetch_or(forget && !calls.is_empty(), Relaxed);
        calls.sort_by_key(|(call, _, member)| (call.sequence, call.context, member.operation()));
        calls
    }
}

impl<H: Host> Mailboxes<H> for Direct<H> {
    type State = Unfinished;

    fn fabric(&self) -> &Fabric<H> {
        &self.fabric
    }

    #[inline(always)]
    fn mailbox(&self, rank: Rank) -> &Mailbox<Unfinished> {
        &self.mailboxes[(rank - self.first) as usize]
    }

    #[inline(always)]
    fn take(
        &self,
        _: Rank,
        state: &mut Unfinished,
        header: Header,
        value: &[u8],
    ) -> Option<Completion> {
        self.add(state, header, value, None)
    }
}
