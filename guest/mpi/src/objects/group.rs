//! Ordered sets of ranks, kept as strided runs so that a regular group takes a few words however
//! large the job is.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell};

use wasmpi_table::constants::*;

use crate::edge::host::{self, job};
use crate::errors::Result;
use crate::handle::{GroupHandle, SessionHandle, Table};

/// Groups with more runs than this are searched through an index.
const FEW_RUNS: usize = 8;

/// `length` ranks of the job, `stride` apart.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Run {
    pub first: u32,
    pub stride: i32,
    pub length: u32,
    /// The group rank of `first`.
    start: u32,
}

impl Run {
    /// The member at a step, if the run is so long.
    #[inline(always)]
    pub fn get(self, step: u32) -> Option<u32> {
        (step < self.length).then(|| self.at(step))
    }

    #[inline(always)]
    fn at(self, step: u32) -> u32 {
        self.first.wrapping_add((self.stride as u32).wrapping_mul(step))
    }

    fn rank_of(self, member: u32) -> Option<u32> {
        let distance = member.wrapping_sub(self.first) as i32;
        let step = distance.checked_div(self.stride)?;
        ((step as u32) < self.length && step * self.stride == distance)
            .then(|| self.start + step as u32)
    }
}

/// Members are ranks of the job. Equal sequences have equal runs.
#[derive(Default)]
pub struct Group {
    runs: Vec<Run>,
    size: u32,
    /// The session that it descends from.
    pub session: Cell<Option<SessionHandle>>,
    /// Each member with its rank, sorted.
    index: OnceCell<Vec<(u32, u32)>>,
}

impl Group {
    /// `length` consecutive ranks of the job.
    pub fn range(first: u32, length: u32) -> Group {
        let mut group = Group::default();
        group.push_run(first, 1, length);
        group
    }

    /// Appends a member, while the group is being built.
    pub fn push(&mut self, member: u32) {
        match self.runs.last_mut() {
            Some(run) if run.length == 1 => {
                (run.stride, run.length) = (member.wrapping_sub(run.first) as i32, 2);
            }
            Some(run) if run.at(run.length) == member => run.length += 1,
            _ => self.runs.push(Run { first: member, stride: 1, length: 1, start: self.size }),
        }
        self.size += 1;
    }

    /// Appends a run in constant time, with the same result as `push` of each member.
    pub fn push_run(&mut self, first: u32, stride: i32, length: u32) {
        // After three members, the last run has this stride whatever came before.
        let singly = length.min(3);
        (0..singly).for_each(|step| self.push(Run { first, stride, length, start: 0 }.at(step)));
        if let Some(run) = self.runs.last_mut() {
            run.length += length - singly;
            self.size += length - singly;
        }
    }

    #[inline]
    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The job rank of a group rank, which must be less than the size.
    #[inline]
    pub fn member(&self, rank: u32) -> u32 {
        let run = match &self.runs[..] {
            [only] => only,
            _ => self.run_of(rank),
        };
        run.at(rank - run.start)
    }

    #[inline(never)]
    fn run_of(&self, rank: u32) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.start <= rank) - 1]
    }

    pub fn members(&self) -> impl Iterator<Item = u32> {
        self.runs.iter().flat_map(|&run| (0..run.length).map(move |step| run.at(step)))
    }

    /// The calling rank's place in the group.
    pub fn own_rank(&self) -> Option<u32> {
        self.runs.iter().find_map(|run| run.rank_of(host::placement().rank))
    }

    /// The group rank of a job rank.
    pub fn rank_of(&self, member: u32) -> Option<u32> {
        if self.runs.len() <= FEW_RUNS {
            return self.runs.iter().find_map(|run| run.rank_of(member));
        }
        let index = self.index.get_or_init(|| {
            let mut index: Vec<_> = self.members().zip(0..).collect();
            index.sort_unstable();
            index
        });
        index.binary_search_by_key(&member, |entry| entry.0).ok().map(|found| index[found].1)
    }

    pub fn contains(&self, member: u32) -> bool {
        self.rank_of(member).is_some()
    }

    /// Whether all of `other`'s members are in this group.
    pub fn includes(&self, other: &Group) -> bool {
        match self.runs[..] {
            // A run that has its ends and its step in another lies wholly in it.
            [_] => other.runs.iter().all(|run| {
                [0, 1.min(run.length - 1), run.length - 1]
                    .iter()
                    .all(|&step| self.contains(run.at(step)))
            }),
            _ => self == other || other.members().all(|member| self.contains(member)),
        }
    }

    /// How many members the calling rank's process holds.
    pub fn local_members(&self) -> u32 {
        let job::Placement { first_local, local_size, size, .. } = *host::placement();
        if local_size == size {
            return self.size;
        }
        self.members().filter(|member| member.wrapping_sub(first_local) < local_size).count() as u32
    }

    /// The runs as words, to be sent or hashed.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.runs.iter().flat_map(|run| [run.first, run.stride as u32, run.length])
    }

    /// Reverses `words`.
    pub fn from_words(words: &[u32]) -> Group {
        let mut group = Group::default();
        for &[first, stride, length] in words.as_chunks().0 {
            group.push_run(first, stride as i32, length);
        }
        group
    }

    /// Gives the program a handle.
    pub fn publish(self: Rc<Self>) -> Result<GroupHandle> {
        if self.size == 0 { Ok(GroupHandle(MPI_GROUP_EMPTY)) } else { GROUPS.insert(self) }
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Group) -> bool {
        self.runs == other.runs
    }
}

impl FromIterator<u32> for Group {
    fn from_iter<I: IntoIterator<Item = u32>>(members: I) -> Group {
        let mut group = Group::default();
        members.into_iter().for_each(|member| group.push(member));
        group
    }
}

pub static GROUPS: Table<GroupHandle, Rc<Group>> = Table::new();

impl GroupHandle {
    pub fn get(self) -> Result<Rc<Group>> {
        if self.0 == MPI_GROUP_EMPTY { Ok(Rc::default()) } else { GROUPS.get(self) }
    }
}
