//! The inner loops of packing and unpacking.
//!
//! A copy of constant length is a load and a store, while any other calls into the host. So short
//! pieces are copied in chunks of constant length.

use super::layout::{Pattern, Piece};
use crate::prelude::*;

/// From this length on, the host's copy is quicker.
const LONG: u32 = 192;

/// Copies patterns, one after another, between the program's data and its packed form.
pub struct Copier {
    /// The address from which the patterns' offsets count. The data lies within memory, so its
    /// addresses are right modulo 2³².
    pub origin: u32,
    /// The address of the next packed byte.
    pub packed: u32,
    pub packing: bool,
}

impl Copier {
    pub fn copy(&mut self, pattern: Pattern) {
        match pattern.pieces {
            [Piece { length: 4, .. }] => self.copy_regular::<4>(pattern),
            [Piece { length: 8, .. }] => self.copy_regular::<8>(pattern),
            [Piece { length: 16, .. }] => self.copy_regular::<16>(pattern),
            _ => self.copy_any(pattern),
        }
    }

    /// `spread` and `packed`, as the source and then the target.
    #[inline(always)]
    fn directed(&self, spread: u32, packed: u32) -> (u32, u32) {
        if self.packing { (spread, packed) } else { (packed, spread) }
    }

    fn copy_regular<const LENGTH: u32>(&mut self, pattern: Pattern) {
        let first = pattern.origin.wrapping_add(pattern.pieces[0].offset) as u32;
        let (mut from, mut to) = self.directed(self.origin.wrapping_add(first), self.packed);
        let (from_step, to_step) = self.directed(pattern.stride as u32, LENGTH);
        for _ in 0..pattern.count as u32 {
            copy_bytes(from, to, LENGTH);
            (from, to) = (from.wrapping_add(from_step), to.wrapping_add(to_step));
        }
        self.packed = self.packed.wrapping_add(LENGTH * pattern.count as u32);
    }

    fn copy_any(&mut self, pattern: Pattern) {
        let (mut origin, mut packed) =
            (self.origin.wrapping_add(pattern.origin as u32), self.packed);
        for _ in 0..pattern.count as u32 {
            for piece in pattern.pieces {
                let (from, to) = self.directed(origin.wrapping_add(piece.offset as u32), packed);
                let length = piece.length as u32;
                match length {
                    8..16 => copy_in_chunks::<8>(from, to, length),
                    4..8 => copy_in_chunks::<4>(from, to, length),
                    16..LONG => copy_in_chunks::<16>(from, to, length),
                    1..4 => copy_in_chunks::<1>(from, to, length),
                    _ => copy_bytes(from, to, length),
                }
                packed = packed.wrapping_add(length);
            }
            origin = origin.wrapping_add(pattern.stride as u32);
        }
        self.packed = packed;
    }
}

/// `length` is at least `CHUNK`. The last chunk may overlap the one before.
#[inline(always)]
fn copy_in_chunks<const CHUNK: u32>(from: u32, to: u32, length: u32) {
    let (mut offset, last) = (0, length - CHUNK);
    while offset < last {
        copy_bytes(from.wrapping_add(offset), to.wrapping_add(offset), CHUNK);
        offset += CHUNK;
    }
    copy_bytes(from.wrapping_add(last), to.wrapping_add(last), CHUNK);
}

#[inline(always)]
fn copy_bytes(from: u32, to: u32, length: u32) {
    if let Some(from) = Span::new(from as usize, length)
        && let Some(to) = Span::new(to as usize, length)
    {
        to.copy_from(from);
    }
}
