//! Brings what every process saw to the leader, whose observer explains the whole job.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::LEADER;
use super::link::Content;
use crate::diagnosis::{Call, Finding, Observer, Outcome};
use crate::evidence::{Cause, Snapshot, Stack};
use crate::{Host, Job, Rank, Share, Token, lock};

/// What the observer is told in a job that is not otherwise observed.
#[derive(Serialize, Deserialize)]
pub(crate) enum Testimony {
    Cause(Cause),
    Explanation { rank: Rank, call: Call, awaited: Vec<Token>, stack: Stack },
    Failure { rank: Rank, finding: Finding, exit_code: Option<i32>, stack: Stack },
    Interruption { rank: Rank, stack: Stack },
}

impl Testimony {
    fn give(self, observer: &Observer) {
        match self {
            Self::Cause(cause) => observer.record(cause),
            Self::Explanation { rank, call, awaited, stack } => {
                observer.explain(rank, call, awaited, stack)
            }
            Self::Failure { rank, finding, exit_code, stack } => {
                observer.fail(rank, finding, exit_code, stack)
            }
            Self::Interruption { rank, stack } => observer.interrupted(rank, stack),
        }
    }
}

#[derive(Default)]
pub(super) struct Verdict {
    /// This process's, until it parts.
    testimonies: Vec<Testimony>,
    /// The leader's, by process.
    partings: BTreeMap<u32, (Vec<Testimony>, Snapshot)>,
    exit_code: Option<i32>,
}

/// How many testimonies a process keeps for each of its ranks. A rank gives two at most, unless it
/// calls the imports itself.
const TESTIMONIES_PER_RANK: usize = 8;

impl<H: Host> Job<H> {
    pub(crate) fn is_leader(&self) -> bool {
        self.options().share.is_none_or(|share| share.process == LEADER)
    }

    /// Every process but this one.
    pub(super) fn others(&self) -> impl Iterator<Item = u32> + use<H> {
        let Share { process, processes } =
            self.options().share.unwrap_or(Share { process: 0, processes: 1 });
        (0..processes).filter(move |&other| other != process)
    }

    pub(crate) fn testify(&self, testimony: Testimony) {
        if self.is_leader() {
            return testimony.give(&self.observer);
        }
        let testimonies = &mut lock(&self.cluster.verdict).testimonies;
        if testimonies.len() < TESTIMONIES_PER_RANK * self.local.len() {
            testimonies.push(testimony);
        }
    }

    pub(crate) fn spread_ending(&self, needs_answers: bool) {
        self.others().for_each(|process| self.tell(process, Content::Ending { needs_answers }));
    }

    pub(super) fn take_last_word(&self, process: u32, content: Content) {
        let mut verdict = lock(&self.cluster.verdict);
        match content {
            Content::Parting(parting) => _ = verdict.partings.insert(process, *parting),
            Content::ExitCode(code) => verdict.exit_code = Some(code),
            _ => {}
        }
    }

    /// Waits for the other processes. Only the leader's outcome has reports.
    pub(crate) fn conclude_together(&self, mut snapshot: Snapshot) -> Outcome {
        if !self.is_leader() {
            let testimonies = std::mem::take(&mut lock(&self.cluster.verdict).testimonies);
            self.tell(LEADER, Content::Parting(Box::new((testimonies, snapshot))));
            let exit_code = self.await_verdict(|verdict| verdict.exit_code);
            return Outcome { exit_code, ..self.observer.conclude(&Snapshot::default()) };
        }
        let partings = self.await_verdict(|verdict| {
            (verdict.partings.len() == self.others().count())
                .then(|| std::mem::take(&mut verdict.partings))
        });
        for (process, (testimonies, theirs)) in partings {
            testimonies.into_iter().for_each(|testimony| testimony.give(&self.observer));
            let processes = self.others().count() as u32 + 1;
            for rank in (Share { process, processes }).ranks(self.size) {
                snapshot.standings[rank as usize] = theirs.standings[rank as usize];
            }
            snapshot.pending.extend(theirs.pending);
            snapshot.unreceived.extend(theirs.unreceived);
            snapshot.meetings.extend(theirs.meetings);
        }
        snapshot.sort();
        let outcome = self.observer.conclude(&snapshot);
        self.others().for_each(|process| self.tell(process, Content::ExitCode(outcome.exit_code)));
        outcome
    }

    fn await_verdict<T>(&self, ready: impl Fn(&mut Verdict) -> Option<T>) -> T {
        loop {
            self.progress();
            if let Some(found) = ready(&mut lock(&self.cluster.verdict)) {
                return found;
            }
            std::thread::sleep(crate::job::LINK_NAP);
        }
    }
}
