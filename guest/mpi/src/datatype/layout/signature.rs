//! Type signatures: the sequence of predefined datatypes in a layout, wherever they lie.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::{Basic, Layout, Shape};

/// Consecutive elements of one predefined datatype, never a pair.
pub type Run = (&'static Basic, u64);

/// The most runs that a spelled-out signature may have.
const RUN_LIMIT: usize = 4096;

/// A polynomial hash of a signature. It composes, so equal signatures hash alike however their
/// datatypes were built, and a repetition costs only its logarithm.
#[derive(Clone, Copy)]
struct Digest {
    value: u64,
    shift: u64,
}

impl Digest {
    const EMPTY: Digest = Digest { value: 0, shift: 1 };
    /// A prime below 2³², so that products fit in 64 bits.
    const MODULUS: u64 = 4_294_967_291;
    const BASE: u64 = 1_000_003;

    fn then(self, next: Digest) -> Digest {
        Digest {
            value: (self.value * next.shift + next.value) % Self::MODULUS,
            shift: self.shift * next.shift % Self::MODULUS,
        }
    }

    fn times(mut self, mut count: u64) -> Digest {
        let mut whole = Digest::EMPTY;
        while count > 0 {
            if count & 1 == 1 {
                whole = whole.then(self);
            }
            (self, count) = (self.then(self), count >> 1);
        }
        whole
    }
}

impl Layout {
    /// The datatype of every element, if they all have the same and it is no pair.
    pub fn element(&self) -> Option<&'static Basic> {
        self.uniform.filter(|basic| basic.members().is_none())
    }

    /// The children of one instance, in order, each with how many times it comes.
    fn children(&self) -> impl Iterator<Item = (&Layout, u64)> {
        let (repeat, entries) = match &self.shape {
            Shape::Repeat { child, .. } if self.size > 0 => {
                (Some((&**child, self.size / child.size)), &[][..])
            }
            Shape::List(list) => (None, &list.entries[..]),
            _ => (None, &[][..]),
        };
        let mut start = 0;
        repeat.into_iter().chain(entries.iter().map(move |entry| {
            let length = entry.end - core::mem::replace(&mut start, entry.end);
            (&*entry.child, length / entry.child.size)
        }))
    }

    /// How many elements one instance has. A pair has two.
    pub fn elements(&self) -> u64 {
        self.elements
    }

    /// Visits the runs of `count` instances in order, until `visit` breaks.
    pub fn runs(
        &self,
        count: u64,
        visit: &mut dyn FnMut(Run) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if count == 0 || self.size == 0 {
            return ControlFlow::Continue(());
        }
        if let Some(basic) = self.element() {
            return visit((basic, count * self.elements));
        }
        (0..count).try_for_each(|_| {
            self.children().try_for_each(|(child, times)| child.runs(times, visit))
        })
    }

    /// The signature of `count` instances, as runs and how often they repeat, unless that takes
    /// thousands of runs.
    pub fn signature(&self, count: u64) -> Option<(Vec<Run>, u64)> {
        if let Some(basic) = self.element() {
            return Some((alloc::vec![(basic, count * self.elements)], 1));
        }
        let mut children = self.children();
        if let (Some((child, times)), None) = (children.next(), children.next()) {
            return child.signature(count * times);
        }
        let (mut runs, mut visited) = (Vec::<Run>::new(), 0);
        let flow = self.runs(1, &mut |run| {
            match runs.last_mut() {
                Some(last) if last.0 == run.0 => last.1 += run.1,
                _ => runs.push(run),
            }
            visited += 1;
            if visited > RUN_LIMIT { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        flow.is_continue().then_some((runs, count))
    }

    /// A number that is the same for equal signatures of `count` instances, and rarely otherwise.
    pub fn signature_digest(&self, count: u64) -> u32 {
        self.digest().times(count).value as u32
    }

    fn digest(&self) -> Digest {
        match self.element() {
            Some(basic) => {
                Digest { value: basic.handle.into(), shift: Digest::BASE }.times(self.elements)
            }
            None => self
                .children()
                .fold(Digest::EMPTY, |sum, (child, times)| sum.then(child.digest().times(times))),
        }
    }

    /// Whether any element, or member of a pair, satisfies `test`.
    pub fn contains(&self, test: &dyn Fn(&'static Basic) -> bool) -> bool {
        self.weigh(&|basic| test(basic).into()) > 0
    }

    /// Sums `weight` over the elements of one instance.
    pub(super) fn weigh(&self, weight: &dyn Fn(&'static Basic) -> u64) -> u64 {
        match self.element() {
            Some(basic) => self.elements * weight(basic),
            None => self.children().map(|(child, times)| times * child.weigh(weight)).sum(),
        }
    }

    /// How many elements the first `bytes` packed bytes hold, unless they end inside one.
    pub fn elements_in(&self, bytes: u64) -> Option<u64> {
        self.convert(bytes, |layout| (layout.size, layout.elements))
    }

    /// How many packed bytes the first `elements` elements take.
    pub fn bytes_of(&self, elements: u64) -> u64 {
        self.convert(elements, |layout| (layout.elements, layout.size)).unwrap_or(0)
    }

    /// Restates a prefix of tiled instances in another unit. `measure` gives an instance in both.
    fn convert(&self, amount: u64, measure: fn(&Layout) -> (u64, u64)) -> Option<u64> {
        let (from, to) = measure(self);
        if from == 0 {
            return (amount == 0).then_some(0);
        }
        let (mut converted, mut left) = ((amount / from).saturating_mul(to), amount % from);
        if left == 0 {
            return Some(converted);
        }
        for (child, times) in self.children() {
            let (from, to) = measure(child);
            if left < times * from {
                return Some(converted.saturating_add(child.convert(left, measure)?));
            }
            (converted, left) = (converted.saturating_add(times * to), left - times * from);
        }
        None
    }
}
