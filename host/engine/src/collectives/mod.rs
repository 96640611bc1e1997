//! Compares the calls of a collective's members, and carries out the hot collectives itself.

mod direct;
mod hosted;

use std::collections::hash_map::Entry;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use rustc_hash::FxHashMap;

use direct::Direct;
use hosted::{Algorithm, Member};

use crate::budget::Charge;
use crate::contract::{Collecting, Completion, Fault, Meeting, Outcome};
use crate::events::Note;
use crate::evidence::{Awaited, Cause, CollectiveCall, OpenCollective, Pending, Snapshot};
use crate::fabric::{Fabric, Mailboxes};
use crate::limits::{self, cost};
use crate::ranks::Ranks;
use crate::sync::{AtomicU32, Mutex, MutexGuard, Ordering::Relaxed};
use crate::{Context, Host, Place, Rank, Token, lock};

/// Communicators share this many locks.
const SHARDS: usize = 64;
const LONGEST_NAME: u32 = 64;

/// By context and sequence number.
type Table = FxHashMap<(Context, u32), Open>;

pub struct Collectives<H> {
    ranks: Arc<Ranks<H>>,
    fabric: Arc<Fabric<H>>,
    open: [CachePadded<Mutex<Table>>; SHARDS],
    direct: Option<Direct<H>>,
    /// How many collectives a rank that keeps pace may be ahead of another.
    lead: AtomicU32,
}

/// A collective that some members have entered.
struct Open {
    first: (Rank, Meeting, Note),
    arrived: Vec<Rank>,
    /// What the engine is to do, unless members differ in that.
    algorithm: Option<Algorithm>,
    /// Those that wait for it to.
    members: Vec<Member>,
    /// Ranks that are far ahead, and wait for the rest to get here.
    ahead: Vec<(Rank, Token)>,
    _charge: Charge,
}

/// Two members made different calls, and the job must end for this cause.
pub type Disagreement = Box<Cause>;

impl<H: Host> Collectives<H> {
    pub fn new(fabric: Arc<Fabric<H>>) -> Self {
        let (ranks, direct) = (fabric.ranks.clone(), Direct::new(&fabric));
        let open = std::array::from_fn(|_| Default::default());
        Self { ranks, fabric, open, direct, lead: limits::COLLECTIVES_AHEAD.into() }
    }

    fn table(&self, context: Context) -> MutexGuard<'_, Table> {
        lock(&self.open[(context >> 1) as usize % SHARDS])
    }

    #[inline]
    fn begin(&self, rank: Rank, call: &Meeting) -> Result<Note, Fault> {
        self.ranks.lent(rank, call.name)?;
        if !(1..=self.ranks.local().len() as u32).contains(&call.members) {
            return Err(Fault::NoSuchRank);
        }
        self.fabric.note(rank, true)
    }

    pub fn announce(&self, rank: Rank, call: Meeting) -> Result<Result<(), Disagreement>, Fault> {
        let note = self.begin(rank, &call)?;
        self.ranks[rank].stir();
        self.ranks[rank].budget.require_margin()?;
        Ok(self.enter(rank, call, note, None))
    }

    /// Returns the rank's completion, if it has that at once.
    #[inline]
    pub fn collect(
        &self,
        rank: Rank,
        call: Collecting,
    ) -> Result<Result<Option<Completion>, Disagreement>, Fault> {
        let note = self.begin(rank, &call.meeting)?;
        let (algorithm, buffers) = Algorithm::of(&self.ranks, rank, &call)?;
        self.ranks[rank].begin()?;
        let member = Member { index: call.member, token: call.token, buffers, note: note.clone() };
        Ok(match self.direct.as_ref().and_then(|direct| Some((direct, direct.header(&call)?))) {
            Some((direct, header)) => {
                let completion = direct.enter(rank, header, (call.meeting, algorithm, member));
                Ok(self.ranks[rank].settled(completion))
            }
            None => self.enter(rank, call.meeting, note, Some((algorithm, member))).map(|()| None),
        })
    }

    /// Enters a collective, and closes it if the rank comes last.
    fn enter(
        &self,
        rank: Rank,
        call: Meeting,
        note: Note,
        hosted: Option<(Algorithm, Member)>,
    ) -> Result<(), Disagreement> {
        let (Meeting { context, sequence, .. }, (algorithm, member)) = (call, hosted.unzip());
        let mut table = self.table(context);
        let mut entry = match table.entry((context, sequence)) {
            Entry::Vacant(entry) => {
                if let Some(network) = self.fabric.network().filter(|_| member.is_none()) {
                    network.announce(context, sequence, &self.name(rank, &call));
                }
                let bytes = cost::OPEN_COLLECTIVE + 4 * u64::from(call.members);
                let (first, _charge) =
                    ((rank, call, note), self.ranks[rank].budget.overdraw(bytes));
                let (members, ahead) = Default::default();
                let arrived = Vec::with_capacity(call.members as usize);
                entry.insert_entry(Open { first, arrived, algorithm, members, ahead, _charge })
            }
            Entry::Occupied(entry) => {
                let first = &entry.get().first;
                let key = |call: &Meeting| (call.fingerprint, call.root, call.members);
                if key(&first.1) != key(&call) {
                    let (first, second) =
                        (self.describe(first), self.describe(&(rank, call, note)));
                    return Err(Cause::Disagreement { context, sequence, first, second }.into());
                }
                self.fabric.observe(|now| now.joined(&first.2, &note));
                entry
            }
        };
        let open = entry.get_mut();
        open.algorithm.take_if(|known| Some(*known) != algorithm);
        open.arrived.push(rank);
        open.members.extend(member);
        if open.arrived.len() == call.members as usize {
            let Open { algorithm, members, ahead, arrived, .. } = entry.remove();
            drop(table);
            if let Some(network) = self.fabric.network() {
                network.gathered(context, sequence, arrived);
            }
            hosted::run(&self.fabric, rank, context, algorithm, members);
            self.let_go(ahead);
        }
        Ok(())
    }

    /// Completes once all members have entered a collective some way before this one. What the host
    /// holds for a loop of collectives then does not grow with its steps.
    pub fn keep_pace(
        &self,
        rank: Rank,
        token: Token,
        context: Context,
        sequence: u32,
    ) -> Result<bool, Fault> {
        let mut table = self.table(context);
        let Some(open) = table.get_mut(&(context, sequence.wrapping_sub(self.lead.load(Relaxed))))
        else {
            return Ok(true);
        };
        self.ranks[rank].begin()?;
        open.ahead.push((rank, token));
        Ok(false)
    }

    fn let_go(&self, ahead: Vec<(Rank, Token)>) {
        for (rank, token) in ahead {
            self.fabric.complete_here(rank, Completion::bare(token, Outcome::Done));
        }
    }

    /// For a job that stands still: lets ranks run twice as far ahead, as a program may count on
    /// that. Returns whether any was waiting.
    pub fn relax_pace(&self) -> bool {
        let mut ahead = Vec::new();
        for shard in &self.open {
            lock(shard).values_mut().for_each(|open| ahead.append(&mut open.ahead));
        }
        let any = !ahead.is_empty();
        self.lead.update(Relaxed, Relaxed, |lead| if any { lead.saturating_mul(2) } else { lead });
        ahead.sort_unstable();
        self.let_go(ahead);
        any || self.fabric.network().is_some_and(|network| network.lift_gates())
    }

    /// For a stalled job: moves the direct collectives to the table, where they are compared.
    /// Returns whether there were any.
    pub fn compare_direct(&self) -> Result<bool, Disagreement> {
        let calls = self.direct.iter().flat_map(|direct| direct.calls(true));
        calls.into_iter().try_fold(false, |_, (call, algorithm, member)| {
            let rank = member.buffers.input.rank;
            self.enter(rank, call, Note::default(), Some((algorithm, member))).map(|()| true)
        })
    }

    /// See [`Mailboxes::look`].
    #[inline(always)]
    pub fn look(&self, rank: Rank) -> Option<Completion> {
        self.direct.as_ref()?.look(rank)
    }

    /// See [`Mailboxes::attend`].
    pub fn attend(&self, rank: Rank, awake: bool) {
        self.direct.iter().for_each(|direct| direct.attend(rank, awake));
    }

    fn name(&self, rank: Rank, call: &Meeting) -> String {
        let mut name = vec![0; call.name.length.min(LONGEST_NAME) as usize];
        self.ranks.host.read(Place { rank, address: call.name.address }, &mut name);
        String::from_utf8_lossy(&name).into_owned()
    }

    fn describe(&self, (rank, call, note): &(Rank, Meeting, Note)) -> CollectiveCall {
        let name = self.name(*rank, call);
        CollectiveCall { rank: *rank, name, root: call.root.try_into().ok(), note: note.clone() }
    }

    /// Adds the collectives that wait for members to a snapshot.
    pub fn list(&self, snapshot: &mut Snapshot) {
        let mut wait = |(rank, token), &Meeting { context, sequence, .. }: &Meeting| {
            let awaits = Awaited::Collective { context, sequence };
            snapshot.pending.push(Pending { rank, token, awaits, note: Note::default() });
        };
        for (call, _, member) in self.direct.iter().flat_map(|direct| direct.calls(false)) {
            wait(member.operation(), &call);
        }
        for shard in &self.open {
            for (&(context, sequence), open) in lock(shard).iter() {
                let waiting = open.members.iter().map(Member::operation).chain(open.ahead.clone());
                waiting.for_each(|operation| wait(operation, &open.first.1));
                let mut arrived = open.arrived.clone();
                arrived.sort_unstable();
                let (members, first) = (open.first.1.members, self.describe(&open.first));
                snapshot.collectives.push(OpenCollective {
                    context,
                    sequence,
                    members,
                    first,
                    arrived,
                });
            }
        }
    }
}
