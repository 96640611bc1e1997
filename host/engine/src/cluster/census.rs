//! Finds out that a job which spans processes stands still.
//!
//! A stalled process can be set going only by a packet or a transfer. So if two censuses in a row
//! find every process stalled, with the same counts, and as much ended as was begun, then nothing
//! was in flight between them and nothing ever will be.

use serde::{Deserialize, Serialize};

use super::LEADER;
use super::link::Content;
use crate::evidence::Cause;
use crate::sync::Ordering::SeqCst;
use crate::{Host, Job, lock};

/// Nanoseconds between censuses while the leader's own ranks wait.
const INTERVAL: u64 = 2_000_000;

/// What stalled processes have to show, added up.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Count {
    begun: u64,
    ended: u64,
    /// Processes with a rank that has not exited.
    unfinished: u32,
}

#[derive(Default)]
pub(super) struct Census {
    /// Kept between looks at the link, to save allocations.
    pub storage: Vec<u8>,
    /// The value of `ended` at which this process was last known to be stalled.
    stalled_at: Option<u64>,
    /// The rest is the leader's.
    next: u64,
    awaited: u32,
    sum: Option<Count>,
    previous: Option<Count>,
    questioned: bool,
}

impl<H: Host> Job<H> {
    /// To be read before a worker rests, and given to [`Job::stalled_here`].
    pub(crate) fn arrivals(&self) -> u64 {
        self.cluster.ended.load(SeqCst)
    }

    /// No rank of this process can run unless something arrives after the first `arrivals`.
    pub(crate) fn stalled_here(&self, arrivals: u64) {
        let mut census = lock(&self.cluster.census);
        census.stalled_at = Some(arrivals);
        if self.is_leader() && census.awaited == 0 && self.time() >= census.next {
            census.awaited = self.others().count() as u32;
            census.sum = self.count(&census);
            self.others().for_each(|process| self.tell(process, Content::Census));
        }
    }

    fn count(&self, census: &Census) -> Option<Count> {
        let (begun, ended) = (self.cluster.begun.load(SeqCst), self.arrivals());
        let count = || Count { begun, ended, unfinished: u32::from(!self.all_exited()) };
        (census.stalled_at == Some(ended)).then(count)
    }

    /// Takes a packet that is about the job as a whole.
    pub(super) fn take_word(&self, census: &mut Census, process: u32, content: Content) {
        match content {
            Content::Census => self.tell(LEADER, Content::Counted(self.count(census))),
            Content::Counted(count) => {
                census.sum = census.sum.zip(count).map(|(sum, count)| Count {
                    begun: sum.begun + count.begun,
                    ended: sum.ended + count.ended,
                    unfinished: sum.unfinished + count.unfinished,
                });
                census.awaited -= 1;
                if census.awaited == 0 {
                    self.close_census(census);
                }
            }
            Content::Dismiss => self.dismiss(),
            content => self.take_last_word(process, content),
        }
    }

    fn close_census(&self, census: &mut Census) {
        let sum = census.sum.filter(|sum| sum.begun == sum.ended);
        let previous = std::mem::replace(&mut census.previous, sum);
        census.next = if sum.is_some() { 0 } else { self.time() + INTERVAL };
        let Some(sum) = sum.filter(|_| sum == previous && !self.is_over()) else { return };
        let deadlocked = sum.unfinished > 0 && !self.is_ending();
        if deadlocked && !std::mem::replace(&mut census.questioned, true) {
            // To the leader as well, so that its own waking is counted like any other.
            (0..=self.others().count() as u32)
                .for_each(|process| self.tell(process, Content::Question));
            return;
        }
        if deadlocked {
            self.testify(super::Testimony::Cause(Cause::Deadlock));
        }
        self.others().for_each(|process| self.tell(process, Content::Dismiss));
        self.dismiss();
    }
}
