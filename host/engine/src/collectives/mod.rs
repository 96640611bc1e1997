//! Compares the calls of a collective's members, and carries out the hot collectives itself.

mod combining;
mod direct;
mod hosted;

use std::collections::hash_map::Entry;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use rustc_hash::FxHashMap;

use combining::{LOCKS, Node};
use direct::Direct;
use hosted::{Algorithm, Member};

use crate::budget::Charge;
use crate::contract::{Collecting, Completion, Fault, Meeting, Outcome};
use crate::events::Note;
use crate::evidence::{Awaited, Cause, CollectiveCall, OpenCollective, Pending, Snapshot};
use crate::fabric::{Fabric, Mailboxes};
use crate::limits::{self, cost};
use crate::ranks::Ranks;
use crate::sync::{AtomicBool, AtomicU32, Mutex, MutexGuard, Ordering::Relaxed};
use crate::{Context, Host, Options, Place, Rank, Token, lock};

const LONGEST_NAME: u32 = 64;

#[derive(Default)]
struct Table {
    /// By context, sequence number and node.
    nodes: FxHashMap<(Context, u32, Node), Open>,
    /// How often its lock was taken for an arrival.
    visits: u64,
}

pub struct Collectives<H> {
    ranks: Arc<Ranks<H>>,
    fabric: Arc<Fabric<H>>,
    open: Box<[CachePadded<Mutex<Table>>]>,
    workers: u32,
    /// Every member goes straight to the root, where it is compared with all before it.
    is_flat: AtomicBool,
    direct: Option<Direct<H>>,
    /// How many collectives a rank that keeps pace may be ahead of another.
    lead: AtomicU32,
}

/// The members of a collective that have come as far as one node.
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
    pub fn new(fabric: Arc<Fabric<H>>, options: &Options) -> Self {
        let (ranks, direct) = (fabric.ranks.clone(), Direct::new(&fabric));
        let (open, workers) = ((0..LOCKS).map(|_| Default::default()).collect(), options.workers);
        // Observers compare each member with the first, and spawning would move the places.
        let is_flat = (workers == 1 || fabric.events.is_some() || options.spare_ranks > 0).into();
        Self {
            ranks,
            fabric,
            open,
            workers,
            is_flat,
            direct,
            lead: limits::COLLECTIVES_AHEAD.into(),
        }
    }

    fn table(&self, context: Context, node: Node) -> MutexGuard<'_, Table> {
        lock(&self.open[((context >> 1) as usize % LOCKS + node.lock()) % LOCKS])
    }

    /// Where a rank arrives. In a collective of only some ranks, that needs its `index` among them.
    fn leaf(&self, rank: Rank, members: u32, index: Option<u32>) -> Node {
        let local = self.ranks.local();
        let place = if members as usize == local.len() { Some(rank - local.start) } else { index };
        let place = place.filter(|_| !self.is_flat.load(Relaxed));
        place.map_or(Node::ROOT, |place| Node::leaf(place, members, self.workers))
    }

    /// For each lock that collectives have taken, how often. Each has a cache line of its own.
    pub fn lock_counts(&self) -> Vec<u64> {
        self.open.iter().map(|table| lock(table).visits).filter(|&visits| visits > 0).collect()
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
        let (algorithm, member) = hosted.unzip();
        let leaf = self.leaf(rank, call.members, member.as_ref().map(|member| member.index));
        let (node, full) = self.join(leaf, (rank, call, note), algorithm, |open| {
            open.arrived.push(rank);
            open.members.extend(member);
        })?;
        full.map_or(Ok(()), |open| self.pass_up(rank, node, open))
    }

    /// Compares some members, for which `first` speaks, with those at a node, and has `add` put them
    /// there. Returns the node that they came to and, if that is now full, its members.
    fn join(
        &self,
        mut node: Node,
        first: (Rank, Meeting, Note),
        algorithm: Option<Algorithm>,
        add: impl FnOnce(&mut Open),
    ) -> Result<(Node, Option<Open>), Disagreement> {
        let (rank, call @ Meeting { context, sequence, .. }, _) = first;
        let mut table = self.table(context, node);
        if node != Node::ROOT && self.is_flat.load(Relaxed) {
            drop(table);
            (node, table) = (Node::ROOT, self.table(context, Node::ROOT));
        }
        table.visits += 1;
        let size = node.size(call.members);
        let mut entry = match table.nodes.entry((context, sequence, node)) {
            Entry::Vacant(entry) => {
                if let Some(network) = self.fabric.network().filter(|_| algorithm.is_none()) {
                    network.announce(context, sequence, &self.name(rank, &call));
                }
                let _charge =
                    self.ranks[rank].budget.overdraw(cost::OPEN_COLLECTIVE + 4 * size as u64);
                let (arrived, (members, ahead)) = (Vec::with_capacity(size), Default::default());
                entry.insert_entry(Open { first, arrived, algorithm, members, ahead, _charge })
            }
            Entry::Occupied(entry) => {
                let earlier = &entry.get().first;
                let key = |call: &Meeting| (call.fingerprint, call.root, call.members);
                if key(&earlier.1) != key(&call) {
                    let (first, second) = (self.describe(earlier), self.describe(&first));
                    return Err(Cause::Disagreement { context, sequence, first, second }.into());
                }
                self.fabric.observe(|now| now.joined(&earlier.2, &first.2));
                entry
            }
        };
        let open = entry.get_mut();
        open.algorithm.take_if(|known| Some(*known) != algorithm);
        add(open);
        Ok((node, (open.arrived.len() >= size).then(|| entry.remove())))
    }

    /// Has `rank` take the members of a node to its parent, or close the collective at the root.
    fn pass_up(&self, rank: Rank, node: Node, open: Open) -> Result<(), Disagreement> {
        let Open { first, algorithm, members, ahead, arrived, .. } = open;
        let Meeting { context, sequence, .. } = first.1;
        if let Some(parent) = node.parent(first.1.members) {
            let (parent, full) = self.join(parent, first, algorithm, |open| {
                open.arrived.extend(arrived);
                open.members.extend(members);
                open.ahead.extend(ahead);
            })?;
            return full.map_or(Ok(()), |open| self.pass_up(rank, parent, open));
        }
        if let Some(network) = self.fabric.network() {
            network.gathered(context, sequence, arrived);
        }
        hosted::run(&self.fabric, rank, context, algorithm, members);
        self.let_go(ahead);
        Ok(())
    }

    /// For a job that stands still or ends: brings all members to their roots, where they are compared
    /// and can be listed, now and from now on. Returns whether any had to move.
    pub fn flatten(&self) -> Result<bool, Disagreement> {
        self.is_flat.store(true, Relaxed);
        let mut below = Vec::new();
        for table in &self.open {
            below.extend(lock(table).nodes.extract_if(|key, _| key.2 != Node::ROOT));
        }
        below.sort_unstable_by_key(|(key, _)| *key);
        below.into_iter().try_fold(false, |_, ((_, _, node), open)| {
            self.pass_up(open.first.0, node, open).map(|()| true)
        })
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
        let (earlier, all) =
            (sequence.wrapping_sub(self.lead.load(Relaxed)), self.ranks.local().len() as u32);
        for node in std::iter::successors(Some(self.leaf(rank, all, None)), |node| node.parent(all))
        {
            if let Some(open) = self.table(context, node).nodes.get_mut(&(context, earlier, node)) {
                self.ranks[rank].begin()?;
                open.ahead.push((rank, token));
                return Ok(false);
            }
        }
        Ok(true)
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
            lock(shard).nodes.values_mut().for_each(|open| ahead.append(&mut open.ahead));
        }
        let any = !ahead.is_empty();
        self.lead.update(Relaxed, Relaxed, |lead| if any { lead.saturating_mul(2) } else { lead });
        ahead.sort_unstable();
        self.let_go(ahead);
        any || self.fabric.network().is_some_and(|network| network.lift_gates())
    }

    /// For a stalled job: flattens, and moves the direct collectives to the table too. Returns whether
    /// anything moved.
    pub fn compare_all(&self) -> Result<bool, Disagreement> {
        let moved = self.flatten()?;
        let calls = self.direct.iter().flat_map(|direct| direct.calls(true));
        calls.into_iter().try_fold(moved, |_, (call, algorithm, member)| {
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
            for (&(context, sequence, _), open) in
                lock(shard).nodes.iter().filter(|it| it.0.2 == Node::ROOT)
            {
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
