//! Long copies, reductions and alltoalls, shared with the ranks and the workers that would otherwise
//! only wait for them.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use wasmpi_reduce::{Reduction, tree};

use super::Fabric;
use super::mailbox::ShortLock;
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{AtomicBool, AtomicU32};
use crate::{Host, Place, Rank};

/// Below this many bytes, calling for help costs more than it saves.
const WORTH_SHARING: u32 = 24 << 10;
const SMALLEST_PART: u32 = 8 << 10;
/// It also bounds the helpers, all of which write the task's one cache line.
const MOST_PARTS: u32 = 32;
/// What starting a copy costs, in bytes copied.
const COPY_OVERHEAD: u64 = 64;

/// The bytes of each member that a reduction works on at once: a tree of them fits the L1 cache.
const BLOCK: usize = 4 << 10;

/// One member's buffers in a collective.
#[derive(Clone, Copy)]
pub struct Buffers {
    pub input: Place,
    pub output: Place,
}

enum Work {
    Copy {
        from: Place,
        to: Place,
    },
    Reduce {
        kernel: Reduction,
        members: Vec<Buffers>,
    },
    /// Its parts are ranges of receivers, not of bytes.
    Transpose {
        block: u32,
        members: Vec<Buffers>,
    },
}

/// Where an idle worker finds a task.
#[derive(Default)]
pub(super) struct Invitation {
    bell: AtomicBool,
    task: ShortLock<Option<Arc<Task>>>,
}

pub(super) type Invitations = Box<[CachePadded<Invitation>]>;

pub(super) struct Task {
    work: Work,
    length: u32,
    part_length: u32,
    /// Ranks up to this one take parts from the front, and the others from the back. The same core
    /// then tends to get the same bytes each time, and finds them in its cache.
    pivot: Rank,
    /// The parts that nobody has taken: the first in the low half, the end in the high half.
    untaken: AtomicU32,
    unfinished: AtomicU32,
}

impl Task {
    fn new(work: Work, length: u32, pivot: Rank) -> Arc<Self> {
        let bytes =
            |element: u32| (length / MOST_PARTS).max(SMALLEST_PART).next_multiple_of(element * 64);
        let part_length = match &work {
            Work::Copy { .. } => bytes(1),
            Work::Reduce { kernel, .. } => bytes(kernel.width() as u32),
            Work::Transpose { .. } => length.div_ceil(MOST_PARTS),
        };
        let parts = length.div_ceil(part_length);
        let (untaken, unfinished) = (AtomicU32::new(parts << 16), AtomicU32::new(parts));
        Arc::new(Self { work, length, part_length, pivot, untaken, unfinished })
    }

    fn take(&self, rank: Rank) -> Option<Range<u32>> {
        let front = rank <= self.pivot;
        let shrink = |both: u32| {
            (both & 0xffff < both >> 16).then(|| if front { both + 1 } else { both - (1 << 16) })
        };
        let both = self.untaken.fetch_update(Relaxed, Relaxed, shrink).ok()?;
        let start = self.part_length * if front { both & 0xffff } else { (both >> 16) - 1 };
        Some(start..start.saturating_add(self.part_length).min(self.length))
    }
}

impl<H: Host> Fabric<H> {
    /// Copies a message for `rank`, which is one of its two ends.
    #[inline]
    pub(super) fn copy(&self, rank: Rank, from: Place, to: Place, length: u32) {
        if !self.dedicated || length < WORTH_SHARING || from.rank == to.rank {
            return self.ranks.host.copy(from, to, length);
        }
        let task = Task::new(Work::Copy { from, to }, length, from.rank.min(to.rank));
        self.invite(if rank == from.rank { to.rank } else { from.rank }, &task);
        self.see_through(rank, &task);
    }

    /// Reduces all members' inputs into all their outputs, for `rank`, which is one of them.
    pub fn reduce(&self, rank: Rank, kernel: Reduction, members: Vec<Buffers>, length: u32) {
        if length < WORTH_SHARING || self.invitations.len() == 1 {
            return self.reduce_part(kernel, &members, 0..length);
        }
        let ranks = ranks_of(&members);
        self.share(rank, &ranks, Work::Reduce { kernel, members }, length);
    }

    /// Gives each member its block of every input, for `rank`, which is one of them.
    pub fn transpose(&self, rank: Rank, members: Vec<Buffers>, block: u32) {
        let count = members.len() as u32;
        let cost = u64::from(count).pow(2).saturating_mul(u64::from(block) + COPY_OVERHEAD);
        if cost < 4 * u64::from(WORTH_SHARING) || self.invitations.len() == 1 {
            return self.transpose_part(&members, block, 0..count);
        }
        let ranks = ranks_of(&members);
        self.share(rank, &ranks, Work::Transpose { block, members }, count);
    }

    /// Members that linger on cores of their own are asked to help, and otherwise idle workers.
    fn share(&self, rank: Rank, members: &[Rank], work: Work, length: u32) {
        let task = Task::new(work, length, members[(members.len() - 1) / 2]);
        let helpers = task.unfinished.load(Relaxed) as usize;
        if self.dedicated {
            let others = members.iter().filter(|&&other| other != rank);
            others.take(helpers).for_each(|&other| self.invite(other, &task));
        } else {
            for invitation in self.invitations.iter().take(helpers) {
                *invitation.task.lock() = Some(task.clone());
                invitation.bell.store(true, Relaxed);
            }
            self.scheduler.workers.rouse_one();
        }
        self.see_through(rank, &task);
    }

    /// For a worker with no rank to run: helps with a task, if it has been invited to one.
    #[inline]
    pub fn help_out(&self, worker: u32) {
        let invitation = &self.invitations[worker as usize];
        if invitation.bell.load(Relaxed) {
            invitation.bell.store(false, Relaxed);
            let task = invitation.task.lock().take();
            if let Some(task) = task.filter(|task| task.unfinished.load(Relaxed) > 0) {
                self.scheduler.workers.rouse_one();
                self.help(
                    if 2 * worker < self.invitations.len() as u32 { 0 } else { Rank::MAX },
                    &task,
                );
            }
        }
    }

    fn see_through(&self, rank: Rank, task: &Task) {
        self.help(rank, task);
        let backoff = crossbeam_utils::Backoff::new();
        while task.unfinished.load(Acquire) > 0 {
            backoff.snooze();
        }
    }

    /// Does parts of a task until none is left to take.
    #[inline(never)]
    pub(super) fn help(&self, rank: Rank, task: &Task) {
        let mut done = 0;
        while let Some(part) = task.take(rank) {
            match &task.work {
                Work::Copy { from, to } => {
                    self.ranks.host.copy(
                        from.offset(part.start),
                        to.offset(part.start),
                        part.end - part.start,
                    );
                }
                Work::Reduce { kernel, members } => self.reduce_part(*kernel, members, part),
                Work::Transpose { block, members } => self.transpose_part(members, *block, part),
            }
            done += 1;
        }
        task.unfinished.fetch_sub(done, Release);
    }

    fn transpose_part(&self, members: &[Buffers], block: u32, receivers: Range<u32>) {
        for receiver in receivers {
            let output = members[receiver as usize].output;
            for (sender, Buffers { input, .. }) in (0..).zip(members) {
                self.ranks.host.copy(
                    input.offset(receiver * block),
                    output.offset(sender * block),
                    block,
                );
            }
        }
    }

    fn reduce_part(&self, kernel: Reduction, members: &[Buffers], bytes: Range<u32>) {
        thread_local!(static SCRATCH: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let block = BLOCK / kernel.width() * kernel.width();
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(scratch.len().max(block * tree::depth(members.len())), 0);
            for start in bytes.clone().step_by(block) {
                let length = block.min((bytes.end - start) as usize);
                let load = |member: u32, into: &mut [u8]| {
                    self.ranks.host.read(members[member as usize].input.offset(start), into);
                };
                let result = kernel.apply_tree(0..members.len() as u32, length, scratch, &load);
                members
                    .iter()
                    .for_each(|member| self.ranks.host.write(member.output.offset(start), result));
            }
        });
    }
}

fn ranks_of(members: &[Buffers]) -> Vec<Rank> {
    members.iter().map(|member| member.input.rank).collect()
}
