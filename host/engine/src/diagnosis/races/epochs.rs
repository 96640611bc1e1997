//! The steps that open, flush and close epochs: what each completes, orders and asserts.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::Caller;
use super::history::End;
use super::order::{Knowledge, Moment};
use super::wording::{false_assertion, lock_in_fence};
use crate::contract::races::Step;
use crate::source::Visit;
use crate::{Context, Rank};

/// The assertions, as the MPI standard ABI has them.
const NOCHECK: u32 = 1024;
const NOPRECEDE: u32 = 2048;
pub const NOPUT: u32 = 4096;
const NOSTORE: u32 = 8192;
const NOSUCCEED: u32 = 16384;

/// A step that a rank took.
#[derive(Clone)]
pub struct Taken {
    pub rank: Rank,
    pub visit: Arc<Visit>,
    pub assertion: u32,
    moment: Moment,
}

impl Taken {
    pub fn deed(&self) -> (Rank, &Visit) {
        (self.rank, &self.visit)
    }

    pub fn asserts(&self, bit: u32) -> bool {
        self.assertion & bit != 0
    }
}

#[derive(Default)]
pub struct Window {
    pub parts: BTreeMap<Rank, Part>,
    /// By origin and target: the accesses that are not complete.
    pub open: BTreeMap<(Rank, Rank), Open>,
    /// The members that have reached the next fence.
    arrivals: Vec<Taken>,
    /// Whether the last fence closed an epoch, and whether it has opened one.
    was_accessed: bool,
    pub is_accessed: bool,
    /// The first lock since the last fence.
    lock: Option<Taken>,
    pub is_accessed_under_lock: bool,
}

#[derive(Default)]
pub struct Open {
    /// The end of those that return data, and of the others.
    pub ends: [End; 2],
    pub last: Arc<Visit>,
    /// Around the bytes of those that are atomic and return data. They may see any write until they
    /// are complete.
    pub fetched: Option<Range<u64>>,
}

/// One rank's part of a window.
#[derive(Default)]
pub struct Part {
    pub bytes: Range<u64>,
    pub unit: u64,
    /// What those knew who have written to it.
    pub written: Knowledge,
    /// What those knew who have released a shared lock, and an exclusive one.
    unlocked: [Knowledge; 2],
    /// Each with whether it holds the lock alone.
    holders: BTreeMap<Rank, (bool, Taken)>,
    /// The ends of the accesses that the owner's `MPI_Win_wait` will complete.
    awaited: Vec<End>,
    pub fence: Option<Taken>,
    pub post: Option<Taken>,
    /// The owner's first store since its last step.
    pub store: Option<Arc<Visit>>,
}

impl Caller<'_> {
    pub fn synchronize(
        mut self,
        context: Context,
        step: Step,
        target: Option<Rank>,
        assertion: u32,
    ) {
        let Some(mut window) = self.races.windows.remove(&context) else { return };
        let (rank, moment) = (self.rank, self.races.order.now(self.rank));
        let taken = Taken { rank, visit: self.visit.clone(), assertion, moment };
        let store = window.parts.get_mut(&rank).and_then(|own| own.store.take());
        if let Some(store) = store.filter(|_| taken.asserts(NOSTORE)) {
            let witness = Some(((rank, &*store), "writes its own window here"));
            let fact = "the rank has stored to its window since it last synchronized";
            self.verdict.find(false_assertion("MPI_MODE_NOSTORE", fact, taken.deed(), witness));
        }
        let targets = target.map_or(0..=Rank::MAX, |target| target..=target);
        self.complete(&mut window, step, &taken, (rank, *targets.start())..=(rank, *targets.end()));
        if step == Step::Fence {
            self.fence(&mut window, taken);
        } else if matches!(step, Step::Post | Step::Wait) {
            if let Some(own) = window.parts.get_mut(&rank) {
                own.post = (step == Step::Post).then_some(taken);
                own.awaited.drain(..).for_each(|end| _ = end.set(moment));
            }
        } else if matches!(
            step,
            Step::Start | Step::LockShared | Step::LockExclusive | Step::Unlock
        ) {
            if matches!(step, Step::LockShared | Step::LockExclusive) {
                window.lock.get_or_insert_with(|| taken.clone());
            }
            window.parts.range_mut(targets).for_each(|(_, part)| self.approach(part, step, &taken));
        }
        self.races.windows.insert(context, window);
    }

    fn complete(
        &mut self,
        window: &mut Window,
        step: Step,
        taken: &Taken,
        pairs: std::ops::RangeInclusive<(Rank, Rank)>,
    ) {
        if !matches!(
            step,
            Step::Fence | Step::Complete | Step::Unlock | Step::Flush | Step::FlushLocal
        ) {
            return;
        }
        for ((_, target), open) in window.open.range_mut(pairs.clone()) {
            if let Some((part, bytes)) = window.parts.get(target).zip(open.fetched.take()) {
                self.races.order.acquire(taken.rank, &part.written);
                self.races.history.forget_updates(*target, bytes, taken.rank);
            }
        }
        if step == Step::FlushLocal {
            let ends = window.open.range_mut(pairs).map(|(_, it)| std::mem::take(&mut it.ends[0]));
            return ends.for_each(|end| _ = end.set(taken.moment));
        }
        for ((_, target), Open { ends: [reads, writes], last, .. }) in
            window.open.extract_if(pairs, |_, _| true)
        {
            if step == Step::Fence && taken.asserts(NOPRECEDE) {
                let witness = Some(((taken.rank, &*last), "this access comes before it"));
                let fact = "the fence completes an access";
                self.verdict.find(false_assertion(
                    "MPI_MODE_NOPRECEDE",
                    fact,
                    taken.deed(),
                    witness,
                ));
            }
            _ = reads.set(taken.moment);
            match window.parts.get_mut(&target) {
                Some(part)
                    if step == Step::Complete
                        && part.awaited.len() < super::RANK_LIMIT as usize =>
                {
                    part.awaited.push(writes);
                }
                _ => _ = writes.set(taken.moment),
            }
        }
    }

    /// A step towards one part: a start, a lock or an unlock.
    fn approach(&mut self, part: &mut Part, step: Step, taken: &Taken) {
        let (order, rank, is_unchecked) =
            (&mut self.races.order, taken.rank, taken.asserts(NOCHECK));
        let mut refute = |fact, promise: &Taken, other: Option<&Taken>| {
            let witness = other.map(|other| (other.deed(), "the other call"));
            self.verdict.find(false_assertion("MPI_MODE_NOCHECK", fact, promise.deed(), witness));
        };
        match (step, &part.post) {
            (Step::Start, Some(post)) if post.asserts(NOCHECK) != is_unchecked => {
                let (promise, other) = if is_unchecked { (taken, post) } else { (post, taken) };
                refute("only on one side of MPI_Win_post and MPI_Win_start", promise, Some(other));
            }
            (Step::Start, post) => {
                if is_unchecked && !post.as_ref().is_some_and(|it| order.is_past(it.moment, rank)) {
                    refute("nothing makes the target's MPI_Win_post come first", taken, None);
                }
            }
            (Step::Unlock, _) => {
                if let Some((is_alone, _)) = part.holders.remove(&rank) {
                    order.release(rank, &mut part.unlocked[usize::from(is_alone)]);
                }
            }
            _ => {
                let is_alone = step == Step::LockExclusive;
                if let Some((_, other)) = part.holders.values().find(|it| is_alone || it.0) {
                    let (promise, other) =
                        if is_unchecked { (taken, other) } else { (other, taken) };
                    refute("another rank holds a conflicting lock", promise, Some(other));
                }
                let excluded = &part.unlocked[usize::from(!is_alone)..];
                excluded.iter().filter(|_| !is_unchecked).for_each(|it| order.acquire(rank, it));
                part.holders.insert(rank, (is_alone, taken.clone()));
            }
        }
    }

    fn fence(&mut self, window: &mut Window, taken: Taken) {
        for (bit, name) in [(NOPRECEDE, "MPI_MODE_NOPRECEDE"), (NOSUCCEED, "MPI_MODE_NOSUCCEED")] {
            if let Some(first) =
                window.arrivals.first().filter(|it| it.asserts(bit) != taken.asserts(bit))
            {
                let (promise, other) =
                    if taken.asserts(bit) { (&taken, first) } else { (first, &taken) };
                let witness = Some((other.deed(), "does not assert it"));
                let fact = "not by every rank of the window";
                self.verdict.find(false_assertion(name, fact, promise.deed(), witness));
            }
        }
        let closes_nothing = taken.asserts(NOPRECEDE);
        window.arrivals.push(taken);
        if window.arrivals.len() < window.parts.len() {
            return;
        }
        // Locks may follow a fence that only closed an epoch, and precede one that only opens one.
        // Nor is there an epoch between two fences with no access.
        let was_locked = std::mem::take(&mut window.is_accessed_under_lock);
        let was_epoch = window.is_accessed || was_locked && !window.was_accessed && !closes_nothing;
        if let Some(lock) = window.lock.take().filter(|_| was_epoch)
            && let Some(fence) = window.parts.get(&lock.rank).and_then(|part| part.fence.as_ref())
            && !fence.asserts(NOSUCCEED)
        {
            self.verdict.find(lock_in_fence(lock.deed(), fence.deed()));
        }
        window.was_accessed = std::mem::take(&mut window.is_accessed);
        for fence in window.arrivals.drain(..) {
            if let Some(part) = window.parts.get_mut(&fence.rank) {
                part.fence = Some(fence);
            }
        }
    }
}
