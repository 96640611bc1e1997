//! What happens when a job stands still, or only polls.
//!
//! A correct run tells the engine nothing about calls or lines. When the engine needs them, it
//! wakes the ranks with a question, which each answers from inside its call.

use super::Job;
use crate::evidence::{Awaited, Cause, Pending, Snapshot, Standing, Testimony};
use crate::ranks::Ranks;
use crate::scheduler::Scheduler;
use crate::{Host, Rank, lock};

/// Nanoseconds between surveys of a polling job.
const SURVEY_INTERVAL: u64 = 250_000_000;
/// Surveys that must find nothing changed before the warning: two seconds' worth.
const QUIET_SURVEYS: u32 = 8;
/// And before [`crate::Options::limit_polling`] ends the job: ten seconds' worth.
const ENDLESS_SURVEYS: u32 = 40;
/// Fewer polls than this between surveys, and a rank is taken to be computing.
const BUSY_POLLS: u32 = 16;

#[derive(Default)]
pub(super) struct Watch {
    /// The job's activity when its stalled ranks were questioned.
    questioned_at: Option<u32>,
    next_survey: u64,
    activity: u32,
    polls: Vec<u32>,
    quiet_surveys: u32,
}

impl Watch {
    /// If a survey is due: how many in a row have found every live rank blocked or polling in vain.
    fn survey<H: Host>(&mut self, ranks: &Ranks<H>, scheduler: &Scheduler<H>) -> Option<u32> {
        let now = Some(scheduler.polling_time()).filter(|&now| now >= self.next_survey)?;
        let polls: Vec<_> = ranks.local().map(|rank| ranks[rank].polls.get()).collect();
        let stuck = |(rank, (now, before)): (Rank, (&u32, &u32))| match ranks[rank].standing() {
            Standing::Polling => now.wrapping_sub(*before) >= BUSY_POLLS,
            standing => matches!(standing, Standing::Blocked | Standing::Exited(_)),
        };
        let activity = ranks.activity();
        let quiet = activity == self.activity
            && !self.polls.is_empty()
            && !scheduler.expects_events()
            && ranks.local().zip(polls.iter().zip(&self.polls)).all(stuck);
        self.quiet_surveys = if quiet { self.quiet_surveys.saturating_add(1) } else { 0 };
        (self.activity, self.polls, self.next_survey) =
            (activity, polls, now.saturating_add(SURVEY_INTERVAL));
        Some(self.quiet_surveys)
    }
}

impl<H: Host> Job<H> {
    /// No rank runs, and none can be woken.
    pub(super) fn stalled(&self) {
        if !self.is_ending() && !self.ranks.all_exited() {
            match self.collectives.compare_all() {
                Err(cause) => return self.end(*cause),
                Ok(moved) if moved || self.collectives.relax_pace() => return,
                Ok(_) => {}
            }
            let activity = self.ranks.activity();
            if lock(&self.watch).questioned_at.replace(activity) != Some(activity) {
                return self.scheduler.question_all();
            }
            let held = |one: &Pending| matches!(one.awaits, Awaited::Receiver { held: true, .. });
            let snapshot = self.options.check.then(|| self.snapshot());
            if let Some(snapshot) = snapshot.filter(|snapshot| snapshot.pending.iter().any(held)) {
                self.observers.diagnosis().suspect_buffering(&snapshot);
                lock(&self.watch).questioned_at = None;
                return self.messages.release_held_sends(true);
            }
            self.testify(Testimony::Cause(Cause::Deadlock));
        }
        self.scheduler.dismiss();
    }

    /// Warns once if every live rank only polls or is blocked, and nothing changes.
    pub(super) fn survey_pollers(&self) {
        let Ok(mut watch) = self.watch.try_lock() else { return };
        let Some(quiet @ 1..) = watch.survey(&self.ranks, &self.scheduler) else {
            return;
        };
        if let Err(cause) = self.collectives.flatten() {
            return self.end(*cause);
        }
        // One process cannot tell whether the ranks of another are working.
        if self.collectives.relax_pace() || self.host().link().is_some() {
        } else if quiet == QUIET_SURVEYS - 1 {
            self.scheduler.question_all();
        } else if quiet == QUIET_SURVEYS {
            let snapshot = self.snapshot();
            self.observers.diagnosis().only_polling(&snapshot);
            self.host().attend();
            self.messages.release_held_sends(false);
        } else if quiet == ENDLESS_SURVEYS && self.options.limit_polling {
            self.end(Cause::EndlessPolling);
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let standings = self.ranks.all().map(|rank| self.ranks[rank].standing()).collect();
        let mut snapshot = Snapshot { standings, ..Snapshot::default() };
        self.messages.list(&mut snapshot);
        self.collectives.list(&mut snapshot);
        self.windows.list(&mut snapshot);
        snapshot.sort();
        snapshot
    }
}
