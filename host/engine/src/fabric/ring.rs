//! A ring through which short cells reach a rank in one cache-line transfer.
//!
//! Matching in the sender would drag the receiver's lock, queue and buffer across cores and back.
//! Any rank may push. Only the holder of the receiver's mailbox lock may pop.

use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{AtomicBool, AtomicU64};

const HEADER_WORDS: usize = 3;
const PAYLOAD_WORDS: usize = 28;
/// The words of a payload that share a cache line with the stamp and the header.
const NEAR_WORDS: usize = 4;

/// How far ahead a sender asks for a slot's cache line. A claim waits for all stores before it, so
/// each message of a burst would otherwise wait for the line of the last.
const PREFETCHED: u64 = 4;

/// The longest payload.
pub const PAYLOAD_BYTES: usize = 8 * PAYLOAD_WORDS;

/// What a cell says of itself, in its users' own encoding.
pub type Header = [u64; HEADER_WORDS];

#[inline(always)]
pub fn pack(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
pub fn unpack(word: u64) -> (u32, u32) {
    ((word >> 32) as u32, word as u32)
}

#[repr(C, align(256))]
struct Slot {
    /// The cell's number plus one, shifted over the length of its payload. It is stored last.
    stamp: AtomicU64,
    header: [AtomicU64; HEADER_WORDS],
    payload: [AtomicU64; PAYLOAD_WORDS],
}

impl Slot {
    #[inline(always)]
    fn store<const WORDS: usize>(&self, length: usize, fill: impl FnOnce(&mut [u8])) {
        let mut words = [[0; 8]; WORDS];
        fill(&mut words.as_flattened_mut()[..length]);
        for (word, bytes) in self.payload.iter().zip(&words).take(words_for(length)) {
            word.store(u64::from_ne_bytes(*bytes), Relaxed);
        }
    }

    #[inline(always)]
    fn load<const WORDS: usize, T>(
        &self,
        header: Header,
        length: usize,
        take: impl FnOnce(Header, &[u8]) -> T,
    ) -> T {
        let mut words = [[0; 8]; WORDS];
        for (word, bytes) in self.payload.iter().zip(&mut words).take(words_for(length)) {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
        take(header, &words.as_flattened()[..length])
    }
}

/// The first cache line moves whole, which takes no loop.
#[inline(always)]
fn words_for(length: usize) -> usize {
    length.div_ceil(8).max(NEAR_WORDS)
}

#[repr(align(128))]
struct Line<T>(T);

/// In the tail: no slot can be claimed. A claim thus learns whether the receiver will come, and a
/// sender needs no fence after its stores, which would make it wait for their cache line.
const CLOSED: u64 = 1 << 63;

struct Writers {
    tail: AtomicU64,
    /// The tail may reach this without a look at the reader's line.
    room: AtomicU64,
}

struct Reader {
    head: AtomicU64,
    /// What the tail says too, on a line that is not the writers'.
    is_open: AtomicBool,
}

pub struct Ring {
    slots: Box<[Slot]>,
    writers: Line<Writers>,
    reader: Line<Reader>,
}

impl Ring {
    /// `slots` is a power of two.
    pub fn with_slots(slots: u64) -> Self {
        let zero = || AtomicU64::new(0);
        let slot = |_| Slot {
            stamp: zero(),
            header: std::array::from_fn(|_| zero()),
            payload: std::array::from_fn(|_| zero()),
        };
        Self {
            slots: (0..slots).map(slot).collect(),
            writers: Line(Writers { tail: zero(), room: AtomicU64::new(slots) }),
            reader: Line(Reader { head: zero(), is_open: AtomicBool::new(true) }),
        }
    }

    #[inline]
    fn slot(&self, number: u64) -> &Slot {
        &self.slots[number as usize & (self.slots.len() - 1)]
    }

    /// Offers a cell whose payload is the first `length` bytes that `fill` writes. Returns false if
    /// the ring is full or closed.
    #[inline(always)]
    pub fn push(&self, header: Header, length: usize, fill: impl FnOnce(&mut [u8])) -> bool {
        let Some(number) = self.claim() else { return false };
        let slot = self.slot(number);
        branches::prefetch_write_data::<_, 0>(self.slot(number + PREFETCHED));
        // The header goes first, so that the cache line is on its way while `fill` runs.
        for (word, value) in slot.header.iter().zip(header) {
            word.store(value, Relaxed);
        }
        if length <= 8 * NEAR_WORDS {
            slot.store::<NEAR_WORDS>(length, fill);
        } else {
            slot.store::<PAYLOAD_WORDS>(length, fill);
        }
        slot.stamp.store((number + 1) << 8 | length as u64, Release);
        true
    }

    #[inline]
    fn claim(&self) -> Option<u64> {
        let Writers { tail, room } = &self.writers.0;
        let step = |number| {
            if number & CLOSED != 0 {
                return None;
            }
            if number >= room.load(Acquire) {
                let limit = self.reader.0.head.load(Acquire) + self.slots.len() as u64;
                if number >= limit {
                    return None;
                }
                room.fetch_max(limit, Release);
            }
            Some(number + 1)
        };
        tail.fetch_update(Relaxed, Relaxed, step).ok()
    }

    #[inline(always)]
    fn next(&self) -> Option<(u64, &Slot, usize)> {
        let number = self.popped();
        self.length_of(number).map(|length| (number, self.slot(number), length))
    }

    /// That of a cell's payload, once the cell is written.
    #[inline(always)]
    fn length_of(&self, number: u64) -> Option<usize> {
        let stamp = self.slot(number).stamp.load(Acquire);
        (stamp >> 8 == number + 1).then_some((stamp & 0xff) as usize)
    }

    /// Whether `pop` would find a cell.
    #[inline(always)]
    pub fn ready(&self) -> bool {
        self.next().is_some()
    }

    /// How many cells `pop` would find, up to `most`. Their cache lines all travel at once here.
    #[inline(always)]
    pub fn count_ready(&self, most: u32) -> u32 {
        let is_written = |&number: &u64| self.length_of(number).is_some();
        (self.popped()..).take(most as usize).take_while(is_written).count() as u32
    }

    /// Shows `take` the oldest cell, if there is one, and removes it.
    #[inline(always)]
    pub fn pop<T>(&self, take: impl FnOnce(Header, &[u8]) -> T) -> Option<T> {
        let (number, slot, length) = self.next()?;
        let header = std::array::from_fn(|index| slot.header[index].load(Relaxed));
        let taken = if length <= 8 * NEAR_WORDS {
            slot.load::<NEAR_WORDS, T>(header, length, take)
        } else {
            slot.load::<PAYLOAD_WORDS, T>(header, length, take)
        };
        self.reader.0.head.store(number + 1, Release);
        Some(taken)
    }

    /// How many slots were ever claimed. One that is claimed but unwritten hides those behind it,
    /// so a sender must pop up to here before it can be sure that its own cells are through.
    pub fn claimed(&self) -> u64 {
        self.writers.0.tail.load(Relaxed) & !CLOSED
    }

    #[inline(always)]
    pub fn popped(&self) -> u64 {
        self.reader.0.head.load(Relaxed)
    }

    /// Once it is closed, the caller must pop all that was claimed before the receiver sleeps.
    #[inline]
    pub fn set_open(&self, is_open: bool) {
        if self.reader.0.is_open.load(Relaxed) != is_open {
            self.reader.0.is_open.store(is_open, Relaxed);
            self.writers.0.tail.fetch_xor(CLOSED, Relaxed);
        }
    }
}
