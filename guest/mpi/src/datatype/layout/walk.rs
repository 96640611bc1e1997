//! Finds the bytes that hold a range of packed offsets, without visiting those before it.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Layout, Shape};

/// A run of bytes.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: i64,
    pub length: u64,
}

impl Piece {
    /// Takes in `next` if it begins where this ends.
    fn absorb(&mut self, next: Piece) -> bool {
        let adjoins = next.offset == self.offset.wrapping_add(self.length as i64);
        if adjoins {
            self.length += next.length;
        }
        adjoins
    }

    pub(super) fn append_to(self, pieces: &mut Vec<Piece>) {
        if !pieces.last_mut().is_some_and(|last| last.absorb(self)) {
            pieces.push(self);
        }
    }
}

/// `pieces`, `count` times over and `stride` apart from `origin`: bytes that are consecutive when
/// packed.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub origin: i64,
    pub pieces: &'a [Piece],
    pub count: u64,
    pub stride: i64,
}

/// `count` runs of `length` bytes, `stride` apart from `offset`.
#[derive(Clone, Copy)]
pub struct Strip {
    pub offset: i64,
    pub length: u64,
    pub count: u64,
    pub stride: i64,
}

/// The offset of instance `index`. A view tiles without end, so this may wrap.
fn step(origin: i64, index: u64, stride: i64) -> i64 {
    origin.wrapping_add((index as i64).wrapping_mul(stride))
}

impl Layout {
    /// Visits, in order, the patterns that hold the `packed` bytes of instances tiled from offset 0.
    pub fn patterns(&self, packed: Range<u64>, visit: &mut dyn FnMut(Pattern)) {
        if self.size > 0 && !packed.is_empty() {
            self.tile(0, self.extent(), packed, visit);
        }
    }

    /// As [`Layout::patterns`], but only a single piece is left repeated.
    pub fn strips(&self, packed: Range<u64>, visit: &mut dyn FnMut(Strip)) {
        self.patterns(packed, &mut |Pattern { origin, pieces, count, stride }| {
            let (rounds, count) = if pieces.len() == 1 { (1, count) } else { (count, 1) };
            for origin in (0..rounds).map(|round| step(origin, round, stride)) {
                for &Piece { offset, length } in pieces {
                    visit(Strip { offset: origin.wrapping_add(offset), length, count, stride });
                }
            }
        });
    }

    /// As [`Layout::patterns`], but one offset and length at a time, with adjoining pieces merged.
    pub fn pieces(&self, packed: Range<u64>, visit: &mut dyn FnMut(i64, u64)) {
        let mut open = Piece { offset: 0, length: 0 };
        let mut close = |Piece { offset, length }| {
            if length > 0 {
                visit(offset, length);
            }
        };
        self.strips(packed, &mut |Strip { offset, length, count, stride }| {
            for index in 0..count {
                let next = Piece { offset: step(offset, index, stride), length };
                if !open.absorb(next) {
                    close(core::mem::replace(&mut open, next));
                }
            }
        });
        close(open);
    }

    /// Walks instances that lie `stride` apart. Neither this layout nor `packed` is empty.
    fn tile(&self, origin: i64, stride: i64, packed: Range<u64>, visit: &mut dyn FnMut(Pattern)) {
        let size = self.size;
        let mut left = packed.end - packed.start;
        if self.unbroken && stride == size as i64 {
            let pieces = &[Piece { offset: step(self.data.lower, packed.start, 1), length: left }];
            return visit(Pattern { origin, pieces, count: 1, stride: 0 });
        }
        let whole = [Piece { offset: self.data.lower, length: size }];
        let flat = match &self.shape {
            _ if self.unbroken => Some(&whole[..]),
            Shape::List(list) => list.pieces.as_deref(),
            _ => None,
        };
        let (mut index, mut skipped) = (packed.start / size, packed.start % size);
        while left > 0 {
            let origin = step(origin, index, stride);
            let (count, taken) = match flat {
                Some(pieces) if skipped == 0 && left >= size => {
                    let count = left / size;
                    visit(Pattern { origin, pieces, count, stride });
                    (count, count * size)
                }
                _ => {
                    let taken = left.min(size - skipped);
                    self.descend(origin, skipped..skipped + taken, visit);
                    (1, taken)
                }
            };
            (index, skipped, left) = (index + count, 0, left - taken);
        }
    }

    /// Walks part of one instance.
    fn descend(&self, origin: i64, packed: Range<u64>, visit: &mut dyn FnMut(Pattern)) {
        match &self.shape {
            Shape::Repeat { stride, child } if !self.unbroken => {
                child.tile(origin, *stride, packed, visit);
            }
            Shape::List(list) if !self.unbroken => {
                let entries = &list.entries;
                let first = entries.partition_point(|entry| entry.end <= packed.start);
                let mut start = first.checked_sub(1).map_or(0, |before| entries[before].end);
                for entry in &entries[first..] {
                    let part = packed.start.max(start) - start..packed.end.min(entry.end) - start;
                    let origin = origin.wrapping_add(entry.displacement);
                    entry.child.tile(origin, entry.child.extent(), part, visit);
                    if entry.end >= packed.end {
                        break;
                    }
                    start = entry.end;
                }
            }
            _ => self.tile(origin, self.size as i64, packed, visit),
        }
    }
}
