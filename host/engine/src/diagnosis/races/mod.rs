//! Finds races in windows, and assertions that are false. `wit/check/races.wit` says what ranks tell.
//!
//! Each access is compared with the earlier ones to its bytes. It races with one that conflicts,
//! unless that one's completion is in its past by the vector clocks. So a race is found whichever of
//! the two happened first.

mod epochs;
mod history;
mod order;
mod wording;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use epochs::{NOPUT, Part, Window};
use history::{Access, History};
use order::Order;

use super::report::Report;
use super::verdict::Verdict;
use crate::contract::diagnostics::Severity;
use crate::contract::races::{Action, Effect, Epoch, Local, Remote};
use crate::source::{Places, Visit};
use crate::text::thousands;
use crate::{Context, Rank};

/// Every message costs time in proportion to the ranks, and the clocks take their square.
const RANK_LIMIT: u32 = 1024;
/// The most parts of windows, and the most collectives that lack members.
const OBJECT_LIMIT: usize = 1 << 14;

#[derive(Default)]
pub struct Races {
    pub order: Order,
    history: History,
    windows: FxHashMap<Context, Window>,
    /// Each rank's windows.
    parts: BTreeSet<(Rank, Context)>,
    /// A limit was passed. With a part of the order unknown, any pair might seem to race.
    has_given_up: bool,
}

/// One call of a rank's.
pub struct Caller<'a> {
    pub(super) rank: Rank,
    /// How many ranks the job has.
    pub(super) size: u32,
    pub(super) visit: Arc<Visit>,
    pub(super) races: &'a mut Races,
    pub(super) places: &'a Places,
    pub(super) verdict: &'a mut Verdict,
}

impl Caller<'_> {
    pub fn meet(self, context: Context, sequence: u32, members: u32) {
        if self.size <= RANK_LIMIT
            && self.races.order.meet(self.rank, (context, sequence), members.min(self.size))
                > OBJECT_LIMIT
        {
            // It is said if a window is opened, which is when it matters.
            let had_windows = !self.races.windows.is_empty();
            *self.races = Races { has_given_up: true, ..Races::default() };
            if had_windows {
                self.give_up();
            }
        }
    }

    pub fn follow(self, other: Rank) {
        self.races.order.follow(self.rank, other, None);
    }

    fn give_up(self) {
        *self.races = Races { has_given_up: true, ..Races::default() };
        let (ranks, objects) = (thousands(RANK_LIMIT.into()), thousands(OBJECT_LIMIT as u64));
        let message = format!(
            "races in windows are not looked for past {ranks} ranks, or past {objects} parts of \
             windows or unfinished collectives"
        );
        self.verdict.find(Report::new(Severity::Warning, "unchecked", message));
    }

    pub fn open(self, window: Context, base: u32, length: u32, unit: u64) {
        let Races { order, windows, parts, has_given_up, .. } = self.races;
        if *has_given_up || self.size > RANK_LIMIT || parts.len() == OBJECT_LIMIT {
            return self.give_up();
        }
        order.begin(self.size);
        let mut part = Part::default();
        (part.bytes, part.unit) = (base.into()..u64::from(base) + u64::from(length), unit);
        windows.entry(window).or_default().parts.insert(self.rank, part);
        parts.insert((self.rank, window));
    }

    pub fn close(self, context: Context) {
        self.races.parts.remove(&(self.rank, context));
        let Some(window) = self.races.windows.get_mut(&context) else { return };
        window.parts.remove(&self.rank);
        if window.parts.is_empty() {
            self.races.windows.remove(&context);
        }
    }

    pub fn access_remote(self, remote: &Remote) {
        let Self { rank, visit, races: Races { order, history, windows, .. }, verdict, .. } = self;
        let &Remote { target, effect, epoch, element_size, is_real, .. } = remote;
        let Some(window) = windows.get_mut(&remote.window) else { return };
        let Some(part) = window.parts.get_mut(&target) else { return };
        window.is_accessed |= epoch == Epoch::Fence;
        window.is_accessed_under_lock |= epoch == Epoch::Lock;
        let exposure = match epoch {
            Epoch::Fence => part.fence.as_ref(),
            Epoch::Start => part.post.as_ref(),
            Epoch::Lock => None,
        };
        if let Some(promise) = exposure.filter(|it| effect.writes() && it.asserts(NOPUT)) {
            let witness = Some(((rank, &*visit), "writes to that rank's window here"));
            let fact = "the rank's window is updated in the epoch";
            verdict.find(wording::false_assertion("MPI_MODE_NOPUT", fact, promise.deed(), witness));
        }
        // Programs build locks and flags from atomic calls, and those order what they guard.
        let open = window.open.entry((rank, target)).or_default();
        let fetches = effect.is_atomic() && effect.returns_data();
        if fetches {
            order.acquire(rank, &part.written);
        }
        open.last = visit.clone();
        let end = &open.ends[usize::from(!effect.returns_data())];
        let origin =
            i128::from(part.bytes.start) + i128::from(remote.displacement) * i128::from(part.unit);
        let (mut race, mut previous) = (None, None);
        for extent in remote.extents.iter().filter(|extent| extent.length > 0) {
            let start =
                origin.checked_add(extent.offset.into()).and_then(|it| u32::try_from(it).ok());
            let Some(start) = start.map(u64::from) else { continue };
            let bytes = start..start + u64::from(extent.length);
            // An access that leaves the window is refused, and that is its report.
            if bytes.start < part.bytes.start || bytes.end > part.bytes.end {
                continue;
            }
            if fetches {
                let all = open.fetched.get_or_insert(bytes.clone());
                *all = all.start.min(bytes.start)..all.end.max(bytes.end);
            }
            let elements = (element_size, is_real, start % u64::from(element_size.max(1)));
            let access = previous.take().filter(|it: &Arc<Access>| it.elements == elements);
            let access = previous.insert(access.unwrap_or_else(|| {
                let (visit, epoch, end) = (visit.clone(), Some(epoch), end.clone());
                Arc::new(Access { rank, visit, effect, epoch, elements, end })
            }));
            let found = history.add(target, bytes, access, order);
            race = race.or(found.map(|found| (access.clone(), found)));
        }
        if let Some((access, (earlier, bytes))) = race {
            verdict.find(wording::race(&earlier, &access, target, part.within(bytes)));
        }
        if effect.writes() {
            order.release(rank, &mut part.written);
        }
    }

    pub fn access_local(mut self, accesses: &[Local]) {
        let own = self.races.parts.range((self.rank, 0)..=(self.rank, Context::MAX));
        let own = Vec::from_iter(own.map(|it| it.1));
        // A poll may have seen a write that came after it was noted, so all polls count first.
        let (polls, others): (Vec<_>, Vec<_>) =
            accesses.iter().partition(|it| it.action == Action::Poll);
        polls.into_iter().chain(others).for_each(|local| self.touch(local, &own));
    }

    fn touch(&mut self, &Local { address, length, action, site }: &Local, own: &[Context]) {
        let (rank, Races { order, history, windows, .. }) = (self.rank, &mut *self.races);
        let bytes = u64::from(address)..u64::from(address) + u64::from(length);
        let visit = match site {
            0 => self.visit.clone(),
            site => Arc::new(Visit { place: self.places.of(site), ..Visit::default() }),
        };
        let mut home = None;
        for context in own {
            let part = windows.get_mut(context).and_then(|window| window.parts.get_mut(&rank));
            let Some(part) =
                part.filter(|it| it.bytes.start < bytes.end && bytes.start < it.bytes.end)
            else {
                continue;
            };
            match action {
                Action::Poll => order.acquire(rank, &part.written),
                Action::Signal => order.release(rank, &mut part.written),
                Action::Store if !part.is_dynamic() => _ = part.store.get_or_insert(visit.clone()),
                _ => {}
            }
            home = Some(*context);
        }
        let effect = match action {
            Action::Load => Effect::Read,
            Action::Store => Effect::Write,
            Action::Poll => return history.forget_writes(rank, bytes),
            Action::Signal => return,
        };
        let (elements, end) = (Default::default(), Arc::new(order.now(rank).into()));
        let access = Arc::new(Access { rank, visit, effect, epoch: None, elements, end });
        if let Some(part) = home.and_then(|context| windows.get(&context)?.parts.get(&rank))
            && let Some((earlier, bytes)) = history.add(rank, bytes, &access, order)
        {
            self.verdict.find(wording::race(&earlier, &access, rank, part.within(bytes)));
        }
    }
}

impl Part {
    fn is_dynamic(&self) -> bool {
        self.bytes.end - self.bytes.start == u64::from(u32::MAX)
    }

    /// Bytes of the rank's memory, as counted from the part's start.
    fn within(&self, bytes: Range<u64>) -> Option<Range<u64>> {
        let start = bytes.start.checked_sub(self.bytes.start).filter(|_| !self.is_dynamic())?;
        Some(start..start + (bytes.end - bytes.start))
    }
}
