//! Where every rank is at one moment, and what it needs in order to go on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::threads;
use crate::contract::diagnostics::CallKind;
use crate::contract::is_internal;
use crate::contract::threads::{Description, Need};
use crate::diagnosis::report::RankSet;
use crate::diagnosis::report::{Label, Report};
use crate::evidence::{Awaited, OpenCollective, Pending, Snapshot, Standing};
use crate::source::Visit;
use crate::text::counted;
use crate::{Context, Rank, Token};

/// Where a rank was when it was questioned or interrupted.
#[derive(Clone, Default)]
pub struct Whereabouts {
    /// Its call has no name if the rank was outside MPI. Of several threads, it is that of the first
    /// in MPI.
    pub visit: Arc<Visit>,
    pub awaited: Vec<Token>,
    pub threads: Vec<(Description, Arc<Visit>)>,
}

impl Whereabouts {
    /// How many of a rank's threads are kept.
    const THREAD_LIMIT: usize = 1024;

    /// Takes in an explanation, which is for the whole rank or for one `thread`.
    pub fn update(&mut self, thread: Option<Description>, visit: Arc<Visit>, awaited: Vec<Token>) {
        if thread.is_none_or(|thread| thread.is_first) {
            *self = Self { visit: visit.clone(), ..Self::default() };
        }
        if self.threads.len() < Self::THREAD_LIMIT {
            if self.visit.call.name.is_empty() && !visit.call.name.is_empty() {
                self.visit = visit.clone();
            }
            let known = BTreeSet::from_iter(self.awaited.iter().copied());
            self.awaited.extend(awaited.into_iter().filter(|token| !known.contains(token)));
            self.threads.extend(thread.map(|thread| (thread, visit)));
        }
    }
}

/// A snapshot of the transport, joined with what the ranks said of themselves.
pub struct Scene<'a> {
    pub snapshot: &'a Snapshot,
    whereabouts: BTreeMap<Rank, Whereabouts>,
    pending: BTreeMap<(Rank, Token), &'a Pending>,
    collectives: BTreeMap<(Context, u32), &'a OpenCollective>,
}

impl<'a> Scene<'a> {
    pub fn new(snapshot: &'a Snapshot, whereabouts: BTreeMap<Rank, Whereabouts>) -> Self {
        let pending = snapshot.pending.iter().map(|one| ((one.rank, one.token), one)).collect();
        let collectives =
            snapshot.collectives.iter().map(|one| ((one.context, one.sequence), one)).collect();
        Self { snapshot, whereabouts, pending, collectives }
    }

    pub fn size(&self) -> Rank {
        self.snapshot.standings.len() as Rank
    }

    pub fn standing(&self, rank: Rank) -> Standing {
        self.snapshot.standings.get(rank as usize).copied().unwrap_or(Standing::Unstarted)
    }

    pub fn visit(&self, rank: Rank) -> Option<&Visit> {
        self.whereabouts.get(&rank).map(|known| &*known.visit)
    }

    /// Empty if the rank has one thread, and that is in MPI or running.
    pub fn threads(&self, rank: Rank) -> &[(Description, Arc<Visit>)] {
        match self.whereabouts.get(&rank).map_or(&[][..], |known| &known.threads) {
            [(Description { thread: 0, need: Need::Mpi | Need::Nothing, .. }, _)] => &[],
            threads => threads,
        }
    }

    pub fn collective(&self, context: Context, sequence: u32) -> Option<&'a OpenCollective> {
        self.collectives.get(&(context, sequence)).copied()
    }

    /// A communicator's collectives that lack members, oldest first.
    pub fn collectives_on(
        &self,
        context: Context,
    ) -> impl DoubleEndedIterator<Item = &'a OpenCollective> {
        self.collectives.range((context, 0)..=(context, u32::MAX)).map(|(_, open)| *open)
    }

    /// The operations that a rank's current call waits for.
    pub fn awaited(&self, rank: Rank) -> impl Iterator<Item = &'a Pending> {
        let tokens = self.whereabouts.get(&rank).map_or(&[][..], |known| &known.awaited);
        tokens.iter().filter_map(move |&token| self.pending.get(&(rank, token)).copied())
    }

    /// Whether a rank is blocked in a system call.
    pub fn waits_outside_mpi(&self, rank: Rank) -> bool {
        let is_system_call = |visit: &Visit| visit.kind == CallKind::System;
        self.standing(rank) == Standing::Blocked && self.visit(rank).is_some_and(is_system_call)
    }

    /// The collective on whose behalf an operation is pending, if it still lacks members.
    pub fn collective_of(&self, pending: &Pending) -> Option<&'a OpenCollective> {
        let context = match pending.awaits {
            Awaited::Collective { context, sequence } => return self.collective(context, sequence),
            Awaited::Message { context, .. } => context,
            Awaited::Receiver { envelope, .. } => envelope.context,
            Awaited::Lock { .. } => return None,
        };
        let own = is_internal(context).then(|| context - 1)?;
        let has_rank = |open: &&OpenCollective| open.arrived.binary_search(&pending.rank).is_ok();
        self.collectives_on(own).rev().find(has_rank)
    }

    /// How a rank came to have nothing more to send or receive, if it did.
    pub fn finish(&self, rank: Rank) -> Option<&'static str> {
        let finalizes = self.visit(rank).is_some_and(|visit| visit.kind == CallKind::Finalize);
        match self.standing(rank) {
            Standing::Exited(_) => Some("has already exited"),
            _ if finalizes
                && self.threads(rank).is_empty()
                && self.awaited(rank).all(|one| self.collective_of(one).is_some()) =>
            {
                Some("has reached MPI_Finalize")
            }
            _ => None,
        }
    }

    /// Labels where each rank is: those in `first` before the others, and the finished last.
    pub fn label_ranks(&self, report: &mut Report, first: &[Rank]) {
        let (finished, busy): (Vec<Rank>, Vec<Rank>) =
            (0..self.size()).partition(|&rank| self.finish(rank).is_some());
        let mut first = first.to_vec();
        first.sort_unstable();
        let mut elsewhere = RankSet::default();
        let rest = busy.iter().filter(|rank| first.binary_search(rank).is_err());
        for &rank in first.iter().chain(rest).chain(&finished) {
            let is_alive = self.finish(rank).is_none();
            let of_thread = |(thread, visit): &(_, Arc<Visit>)| threads::label(rank, thread, visit);
            let mut labels =
                Vec::from_iter(self.threads(rank).iter().filter(|_| is_alive).map(of_thread));
            labels.extend(labels.is_empty().then(|| self.label(rank)));
            if labels.into_iter().filter(|label| report.add(label.clone())).count() == 0 {
                elsewhere.insert(rank);
            }
        }
        // A wait says little of itself, so show where its requests were started.
        for &rank in &busy {
            let origins = self.awaited(rank).filter_map(|pending| pending.note.origin.as_deref());
            for origin in origins {
                let mut visits = self.threads(rank).iter().map(|it| &*it.1).chain(self.visit(rank));
                if visits.all(|visit| visit.place != origin.visit.place) {
                    report.add(Label::on(rank, &origin.visit, "still pending").secondary());
                }
            }
        }
        if elsewhere.count() > 0 {
            let count = counted(elsewhere.count(), "more rank");
            report.notes.push(format!("{count} at other places: {elsewhere}"));
        }
    }

    fn label(&self, rank: Rank) -> Label {
        let nowhere = Visit::default();
        let visit = self.visit(rank).unwrap_or(&nowhere);
        let state = match self.standing(rank) {
            Standing::Exited(code) => {
                return Label::at(rank, &[], format!("exited with code {code}")).secondary();
            }
            _ if self.finish(rank).is_some() => {
                return Label::at(rank, &visit.place, "done, and in MPI_Finalize").secondary();
            }
            Standing::Unstarted => "not yet started",
            Standing::Blocked => "blocked",
            Standing::Polling => "polling",
            Standing::Away => "asleep or waiting for input",
            Standing::Running | Standing::Trapped => "running",
        };
        match visit.call.name.as_str() {
            "" => Label::on(rank, visit, state),
            name => Label::on(rank, visit, format!("{state} in {name}")),
        }
    }
}
