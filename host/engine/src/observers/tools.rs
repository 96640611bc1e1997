//! Counts traffic and keeps events for the tool information interface. `wit/runtime/tools.wit` gives
//! their form.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::contract::is_internal;
use crate::events::{Event, Observer};
use crate::{Rank, registry};

/// How many events may wait for one rank.
const EVENT_LIMIT: usize = 4096;
const MATCHED: u32 = 0;
const DROPPED: u32 = 31;

#[derive(Default)]
pub struct Record {
    /// Sent, then received.
    pub messages: [u64; 2],
    pub bytes: [u64; 2],
    pub kinds: u32,
    events: Vec<[u32; 6]>,
    /// By kind.
    dropped: BTreeMap<u32, u32>,
}

impl Record {
    fn keep(&mut self, kind: u32, time: u64, [a, b, c]: [u32; 3]) {
        if self.kinds >> kind & 1 == 0 {
        } else if self.events.len() < EVENT_LIMIT {
            self.events.push([kind, time as u32, (time >> 32) as u32, a, b, c]);
        } else {
            let count = self.dropped.entry(kind).or_default();
            *count = count.saturating_add(1);
        }
    }

    pub fn take_events(&mut self) -> Vec<u32> {
        let dropped = std::mem::take(&mut self.dropped).into_iter();
        let dropped = dropped.map(|(kind, count)| [DROPPED, 0, 0, kind, count, 0]);
        std::mem::take(&mut self.events).into_iter().chain(dropped).flatten().collect()
    }
}

#[derive(Default)]
pub struct Tools(FxHashMap<Rank, Record>);

impl Tools {
    pub fn of(&mut self, rank: Rank) -> &mut Record {
        self.0.entry(rank).or_default()
    }
}

impl Observer for Tools {
    fn observe(&mut self, time: u64, event: &Event) {
        use registry::Event::{Copy, CreateKeyval, Delete, FreeKeyval, Set};
        match *event {
            Event::Sent { envelope, .. } => {
                let record = self.of(envelope.source);
                record.messages[0] += 1;
                record.bytes[0] += u64::from(envelope.length);
            }
            Event::Matched { envelope, capacity, .. } => {
                let (record, length) =
                    (self.of(envelope.destination), envelope.length.min(capacity));
                record.messages[1] += 1;
                record.bytes[1] += u64::from(length);
                if !is_internal(envelope.context) {
                    record.keep(MATCHED, time, [envelope.label, envelope.tag as u32, length]);
                }
            }
            Event::Accessed { rank, bytes_out, bytes_in, .. } => {
                let [sent, received] = &mut self.of(rank).bytes;
                (*sent, *received) = (*sent + bytes_out, *received + bytes_in);
            }
            Event::Attribute { rank, event, .. } => {
                let (kind, keyval) = match *event {
                    CreateKeyval { keyval, .. } => (1, keyval),
                    FreeKeyval { keyval } => (2, keyval),
                    Set { keyval, .. } | Copy { keyval, .. } => (3, keyval),
                    Delete { keyval, .. } => (4, keyval),
                    _ => return,
                };
                self.of(rank).keep(kind, time, [keyval, 0, 0]);
            }
            _ => {}
        }
    }
}
