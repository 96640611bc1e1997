//! How ranks leave their workers and come back.

use super::Job;
use crate::contract::{Completion, Pause, Wakeup};
use crate::fabric::{Mailboxes, site};
use crate::ranks::State;
use crate::scheduler::Rest;
use crate::{Host, Rank};

/// Polls between two looks at whether the whole job only polls.
const POLLS_PER_SURVEY: u32 = 64;

/// What a host with one thread and an event loop should do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Start or resume this rank.
    Run(Rank),
    /// Ask again after [`Job::rouse`], or when the clock reads `until`.
    Idle { until: Option<u64> },
    /// Call [`Job::conclude`].
    Over,
}

impl<H: Host> Job<H> {
    /// `transport.wait`. With `None`, the host must suspend the rank until it is picked again, and
    /// then call [`Job::resumed`].
    #[inline]
    pub fn wait(&self, rank: Rank, pause: Pause) -> Option<Wakeup> {
        let row = &self.ranks[rank];
        let deadline = row.take_deadline().filter(|_| pause == Pause::Blocked);
        if row.take_question() {
            return Some(Wakeup::Questioned);
        }
        if !self.scheduler.spend_grace(rank) {
            row.state.store(if pause == Pause::Blocked { State::Frozen } else { State::Halted });
            return None;
        }
        if let Some(deadline) = deadline {
            return self.doze(rank, deadline);
        }
        if pause == Pause::Blocked
            && let Some(completion) = self.take_completion(rank, true)
        {
            return Some(Wakeup::Completed(completion));
        }
        if pause == Pause::Polling {
            self.progress();
            if row.polled().is_multiple_of(POLLS_PER_SURVEY) {
                self.survey_pollers();
                self.scheduler.ring_alarms();
                std::thread::yield_now();
            }
        }
        self.scheduler.pause(rank, pause)
    }

    /// Waits for a completion or for `deadline`.
    #[cold]
    fn doze(&self, rank: Rank, deadline: u64) -> Option<Wakeup> {
        let is_due = self.sleep_until(rank, deadline);
        let completion = self.take_completion(rank, !is_due).map(Wakeup::Completed);
        let wakeup = completion.or(is_due.then_some(Wakeup::Resumed));
        if wakeup.is_none() {
            self.ranks[rank].state.store(State::Dozing);
        }
        wakeup
    }

    /// Returns a completion or, if there is none and the rank is to `sleep`, has the next wake it.
    #[inline(always)]
    fn take_completion(&self, rank: Rank, sleep: bool) -> Option<Completion> {
        let attend = |awake| {
            if self.fabric.has_rings() {
                self.messages.attend(rank, awake);
                self.collectives.attend(rank, awake);
            }
        };
        attend(!sleep);
        let completion = self.fabric.take_completion(rank, sleep);
        if sleep && completion.is_some() {
            attend(true);
        }
        completion
    }

    /// As [`Job::wait`], for a rank that another will [`Job::rouse`]. If none is left that could,
    /// the job is deadlocked.
    pub fn wait_for_peer(&self, rank: Rank) -> Option<Wakeup> {
        if self.ranks[rank].take_question() {
            return Some(Wakeup::Questioned);
        }
        self.ranks[rank].state.store(State::Held);
        None
    }

    /// The result of a `wait` that suspended. With `None`, the host must suspend the rank again.
    #[inline]
    pub fn resumed(&self, rank: Rank) -> Option<Wakeup> {
        let row = &self.ranks[rank];
        let before = row.state.load();
        let blocked = before == State::Paused(Pause::Blocked);
        let wakeup = match blocked.then(|| self.take_completion(rank, false)).flatten() {
            Some(completion) => Wakeup::Completed(completion),
            None if row.take_question() => Wakeup::Questioned,
            None if matches!(before, State::Frozen | State::Halted) => return None,
            None => Wakeup::Resumed,
        };
        row.state.store(State::Running);
        Some(wakeup)
    }

    /// Returns whether the clock has reached `deadline`. If not, the host must suspend the rank
    /// until it is picked again, and then ask once more.
    pub fn sleep_until(&self, rank: Rank, deadline: u64) -> bool {
        let due = self.time() >= deadline;
        if !due {
            self.scheduler.alarms.set(rank, deadline);
            self.scheduler.workers.rouse_one();
        }
        due
    }

    /// Makes a rank ready that was suspended for the host's own reasons, such as input. Until then
    /// the job is not taken for deadlocked. Any thread may call this.
    pub fn rouse(&self, rank: Rank) {
        self.scheduler.workers.wake(rank);
    }

    /// For a worker thread: sleeps until a rank is ready, and returns it, or `None` once the job is
    /// over. `suspended` is the rank that has just left this worker without ending.
    pub fn next(&self, worker: u32, mut suspended: Option<Rank>) -> Option<Rank> {
        while !self.is_over() {
            if let Some(rank) = self.pick(worker, suspended.take()) {
                return Some(rank);
            } else if self.host().link().is_some() {
                self.rest_on_link();
            } else if self.scheduler.rest() == Rest::Stalled {
                self.stalled();
            }
        }
        None
    }

    #[inline]
    fn pick(&self, worker: u32, suspended: Option<Rank>) -> Option<Rank> {
        match self.fabric.network().zip(self.scheduler.timeline.as_deref()) {
            None => self.scheduler.pick(worker, suspended, || {
                self.progress();
                self.fabric.help_out(worker);
            }),
            Some((network, timeline)) => {
                self.scheduler.pick_in_time(timeline, suspended, || network.carry(self))
            }
        }
    }

    /// Naps until some rank of this process is ready.
    fn rest_on_link(&self) {
        while !self.is_over() && !self.scheduler.workers.any_ready() {
            let arrivals = self.cluster.arrivals();
            if self.scheduler.workers.rest(|| Some(site::NAP)) == Rest::Stalled {
                self.cluster.stalled(arrivals);
                std::thread::sleep(site::NAP);
            }
            self.progress();
            self.scheduler.ring_alarms();
        }
    }

    /// As [`Job::next`], for a host with one thread that must not sleep.
    pub fn try_next(&self, mut suspended: Option<Rank>) -> Next {
        while !self.is_over() {
            if let Some(rank) = self.pick(0, suspended.take()) {
                return Next::Run(rank);
            }
            if self.scheduler.workers.awaits_outside() {
                return Next::Idle { until: self.scheduler.alarms.earliest() };
            }
            self.stalled();
        }
        Next::Over
    }
}
