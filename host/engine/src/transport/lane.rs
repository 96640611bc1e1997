//! A ring through which short parcels reach a rank in one cache-line transfer.
//!
//! Matching in the sender would drag the receiver's lock, queue and buffer across cores and back.
//! Any rank may push. Only the holder of the receiver's mailbox lock may pop.

use crate::sync::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sync::{AtomicBool, AtomicU64, fence};

const HEADER_WORDS: usize = 3;
const PAYLOAD_WORDS: usize = 28;

/// The longest payload.
pub const PAYLOAD_BYTES: usize = 8 * PAYLOAD_WORDS;

/// What a parcel says of itself, in its users' own encoding.
pub type Header = [u64; HEADER_WORDS];
pub type Payload = [u8; PAYLOAD_BYTES];

/// The stamp, the header and 32 bytes of payload share a cache line.
#[repr(C, align(256))]
struct Slot {
    /// The parcel's number plus one, shifted over the length of its payload. It is stored last.
    stamp: AtomicU64,
    header: [AtomicU64; HEADER_WORDS],
    payload: [AtomicU64; PAYLOAD_WORDS],
}

#[repr(align(128))]
struct Line<T>(T);

struct Writers {
    tail: AtomicU64,
    /// The tail may reach this without a look at the reader's line.
    room: AtomicU64,
}

pub struct Lane {
    slots: Box<[Slot]>,
    writers: Line<Writers>,
    head: Line<AtomicU64>,
    /// The receiver will look at the ring before it sleeps.
    attended: Line<AtomicBool>,
}

/// What became of a parcel.
#[derive(Debug, PartialEq, Eq)]
pub enum Pushed {
    /// The receiver will find it.
    Attended,
    /// It is in the ring, but the receiver may have gone: the sender must empty the ring for it.
    Unattended,
    /// It is not in the ring.
    Refused,
}

impl Lane {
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
            head: Line(zero()),
            attended: Line(AtomicBool::new(true)),
        }
    }

    #[inline]
    fn slot(&self, number: u64) -> &Slot {
        &self.slots[number as usize & (self.slots.len() - 1)]
    }

    /// Offers the first `length` bytes of `payload`.
    #[inline(always)]
    pub fn push(&self, header: Header, payload: &Payload, length: usize) -> Pushed {
        if !self.attended.0.load(Relaxed) {
            return Pushed::Refused;
        }
        let Some(number) = self.claim() else { return Pushed::Refused };
        let slot = self.slot(number);
        for (word, bytes) in slot.payload.iter().zip(payload.as_chunks().0).take(length.div_ceil(8))
        {
            word.store(u64::from_ne_bytes(*bytes), Relaxed);
        }
        for (word, value) in slot.header.iter().zip(header) {
            word.store(value, Relaxed);
        }
        slot.stamp.store((number + 1) << 8 | length as u64, Release);
        // Pairs with the fence in `set_attended`.
        fence(SeqCst);
        if self.attended.0.load(Relaxed) { Pushed::Attended } else { Pushed::Unattended }
    }

    #[inline]
    fn claim(&self) -> Option<u64> {
        let Writers { tail, room } = &self.writers.0;
        let step = |number| {
            if number >= room.load(Acquire) {
                let limit = self.head.0.load(Acquire) + self.slots.len() as u64;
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
        let number = self.head.0.load(Relaxed);
        let slot = self.slot(number);
        let stamp = slot.stamp.load(Acquire);
        (stamp >> 8 == number + 1).then_some((number, slot, (stamp & 0xff) as usize))
    }

    /// Whether `pop` would find a parcel.
    #[inline(always)]
    pub fn ready(&self) -> bool {
        self.next().is_some()
    }

    /// Takes the next parcel, and returns its header and the length of its payload.
    #[inline]
    pub fn pop(&self, payload: &mut Payload) -> Option<(Header, usize)> {
        let (number, slot, length) = self.next()?;
        let header = std::array::from_fn(|index| slot.header[index].load(Relaxed));
        let words = payload.as_chunks_mut().0.iter_mut().zip(&slot.payload);
        for (bytes, word) in words.take(length.div_ceil(8)) {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
        self.head.0.store(number + 1, Release);
        Some((header, length))
    }

    /// How many slots were ever claimed. One that is claimed but unwritten hides those behind it,
    /// so a sender must pop up to here before it can be sure that its own parcels are through.
    pub fn claimed(&self) -> u64 {
        self.writers.0.tail.load(Relaxed)
    }

    pub fn popped(&self) -> u64 {
        self.head.0.load(Relaxed)
    }

    /// After this says false, the caller must pop once more.
    #[inline]
    pub fn set_attended(&self, attended: bool) {
        if self.attended.0.load(Relaxed) != attended {
            self.attended.0.store(attended, Relaxed);
            fence(SeqCst);
        }
    }
}
