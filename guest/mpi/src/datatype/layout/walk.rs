//! Finds the bytes that hold a range of packed offsets, without visiting those before it.

use core::ops::Range;

use super::{Layout, Shape};

/// `count` runs of `length` bytes, `stride` apart from `offset`, which are consecutive when packed.
#[derive(Clone, Copy)]
pub struct Strip {
    pub offset: i64,
    pub length: u64,
    pub count: u64,
    pub stride: i64,
}

impl Strip {
    fn single(offset: i64, length: u64) -> Strip {
        Strip { offset, length, count: 1, stride: 0 }
    }
}

/// The offset of instance `index`. A view tiles without end, so this may wrap.
fn step(origin: i64, index: u64, stride: i64) -> i64 {
    origin.wrapping_add((index as i64).wrapping_mul(stride))
}

impl Layout {
    /// Visits, in order, the strips that hold the `packed` bytes of instances tiled from offset 0.
    pub fn strips(&self, packed: Range<u64>, visit: &mut dyn FnMut(Strip)) {
        if self.size > 0 && !packed.is_empty() {
            self.tile(0, self.extent(), packed, visit);
        }
    }

    /// As [`Layout::strips`], but one offset and length at a time, with adjoining runs merged.
    pub fn pieces(&self, packed: Range<u64>, visit: &mut dyn FnMut(i64, u64)) {
        let (mut start, mut length) = (0, 0);
        self.strips(packed, &mut |strip| {
            for index in 0..strip.count {
                let offset = step(strip.offset, index, strip.stride);
                if offset != step(start, length, 1) {
                    if length > 0 {
                        visit(start, length);
                    }
                    (start, length) = (offset, 0);
                }
                length += strip.length;
            }
        });
        if length > 0 {
            visit(start, length);
        }
    }

    /// Walks instances that lie `stride` apart. Neither this layout nor `packed` is empty.
    fn tile(&self, origin: i64, stride: i64, packed: Range<u64>, visit: &mut dyn FnMut(Strip)) {
        let size = self.size;
        let mut left = packed.end - packed.start;
        if self.unbroken && stride == size as i64 {
            let offset = step(origin.wrapping_add(self.data.lower), packed.start, 1);
            return visit(Strip::single(offset, left));
        }
        let (mut index, mut skipped) = (packed.start / size, packed.start % size);
        while left > 0 {
            let origin = step(origin, index, stride);
            let (count, taken) = if self.unbroken && skipped == 0 && left >= size {
                let (offset, count) = (origin.wrapping_add(self.data.lower), left / size);
                visit(Strip { offset, length: size, count, stride });
                (count, count * size)
            } else {
                let taken = left.min(size - skipped);
                self.descend(origin, skipped..skipped + taken, visit);
                (1, taken)
            };
            (index, skipped, left) = (index + count, 0, left - taken);
        }
    }

    /// Walks part of one instance.
    fn descend(&self, origin: i64, packed: Range<u64>, visit: &mut dyn FnMut(Strip)) {
        match &self.shape {
            Shape::Repeat { stride, child } if !self.unbroken => {
                child.tile(origin, *stride, packed, visit);
            }
            Shape::List(entries) if !self.unbroken => {
                let first = match packed.start {
                    0 => 0,
                    start => entries.partition_point(|entry| entry.end <= start),
                };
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
