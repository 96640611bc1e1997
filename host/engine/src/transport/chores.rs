//! Long copies and reductions, shared with the ranks that would otherwise only wait for them.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use wasmpi_reduce::Reduction;

use crate::sync::AtomicU32;
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::{Host, Job, Place, Rank};

/// Below this many bytes, calling for help costs more than it saves.
const WORTH_SHARING: u32 = 24 << 10;
const SMALLEST_PART: u32 = 8 << 10;
const MOST_PARTS: u32 = 32;

/// The bytes of each member that a reduction works on at once: a tree of them fits the L1 cache.
const BLOCK: usize = 4 << 10;

/// One member's buffers in a collective.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    pub input: Place,
    pub output: Place,
}

enum Work {
    Copy { from: Place, to: Place },
    Reduce { kernel: Reduction, members: Vec<Buffers> },
}

pub(super) struct Chore {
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

impl Chore {
    fn new(work: Work, length: u32, element: u32, pivot: Rank) -> Arc<Self> {
        let part_length = (length / MOST_PARTS).max(SMALLEST_PART).next_multiple_of(element * 64);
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

impl<H: Host> Job<H> {
    /// Copies a message for `rank`, which is one of its two ends.
    pub(super) fn copy_together(&self, rank: Rank, from: Place, to: Place, length: u32) {
        if !self.dedicated || length < WORTH_SHARING || from.rank == to.rank {
            return self.host.copy(from, to, length);
        }
        let chore = Chore::new(Work::Copy { from, to }, length, 1, from.rank.min(to.rank));
        self.invite(if rank == from.rank { to.rank } else { from.rank }, &chore);
        self.see_through(rank, &chore);
    }

    /// Reduces all members' inputs into all their outputs, for `rank`, which is one of them.
    pub(super) fn reduce_together(
        &self,
        rank: Rank,
        kernel: Reduction,
        members: Vec<Buffers>,
        length: u32,
    ) {
        if !self.dedicated || length < WORTH_SHARING {
            return self.reduce(kernel, &members, 0..length);
        }
        let ranks: Vec<_> = members.iter().map(|member| member.input.rank).collect();
        let pivot = ranks[(ranks.len() - 1) / 2];
        let chore =
            Chore::new(Work::Reduce { kernel, members }, length, kernel.width() as u32, pivot);
        ranks
            .into_iter()
            .filter(|&other| other != rank)
            .for_each(|other| self.invite(other, &chore));
        self.see_through(rank, &chore);
    }

    fn see_through(&self, rank: Rank, chore: &Chore) {
        self.help(rank, chore);
        let backoff = crossbeam_utils::Backoff::new();
        while chore.unfinished.load(Acquire) > 0 {
            backoff.snooze();
        }
    }

    /// Does parts of a chore until none is left to take.
    pub(super) fn help(&self, rank: Rank, chore: &Chore) {
        let mut done = 0;
        while let Some(part) = chore.take(rank) {
            match &chore.work {
                Work::Copy { from, to } => {
                    self.host.copy(
                        from.offset(part.start),
                        to.offset(part.start),
                        part.end - part.start,
                    );
                }
                Work::Reduce { kernel, members } => self.reduce(*kernel, members, part),
            }
            done += 1;
        }
        chore.unfinished.fetch_sub(done, Release);
    }

    fn reduce(&self, kernel: Reduction, members: &[Buffers], bytes: Range<u32>) {
        thread_local!(static SCRATCH: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let block = BLOCK / kernel.width() * kernel.width();
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(scratch.len().max(block * tree_depth(members.len())), 0);
            for start in bytes.clone().step_by(block) {
                let length = block.min((bytes.end - start) as usize);
                let load = |member: usize, into: &mut [u8]| {
                    self.host.read(members[member].input.offset(start), into);
                };
                let result = reduce_tree(kernel, 0..members.len(), length, scratch, &load);
                members
                    .iter()
                    .for_each(|member| self.host.write(member.output.offset(start), result));
            }
        });
    }
}

/// How many operands [`reduce_tree`] holds at once.
pub(super) const fn tree_depth(members: usize) -> usize {
    members.next_power_of_two().ilog2() as usize + 1
}

/// Combines `members` as `((0 1) (2 3)) 4`, and returns the result, at the start of `scratch`.
pub(super) fn reduce_tree<'a>(
    kernel: Reduction,
    members: Range<usize>,
    length: usize,
    scratch: &'a mut [u8],
    load: &impl Fn(usize, &mut [u8]),
) -> &'a [u8] {
    if members.len() == 1 {
        load(members.start, &mut scratch[..length]);
    } else {
        let middle = members.start + members.len().next_power_of_two() / 2;
        reduce_tree(kernel, middle..members.end, length, scratch, load);
        let (right, rest) = scratch.split_at_mut(length);
        kernel.apply(reduce_tree(kernel, members.start..middle, length, rest, load), right);
    }
    &scratch[..length]
}
