//! Adds up time and bytes, by call and by rank.

use crate::diagnosis::{Stats, Totals};
use crate::events::{Event, Observer};

/// More than MPI has procedures, so that only made-up names are left out.
const NAME_LIMIT: usize = 2048;

impl Observer for Stats {
    fn observe(&mut self, time: u64, event: &Event) {
        let (rank, visit, [calls, nanoseconds, sent, received]) = match *event {
            Event::Entered { rank, visit } => (rank, &**visit, [1, 0, 0, 0]),
            Event::Left { rank, visit, start, .. } => {
                (rank, &**visit, [0, time.saturating_sub(start), 0, 0])
            }
            Event::Sent { envelope, send } => {
                (send.rank, &*send.visit, [0, 0, envelope.length.into(), 0])
            }
            Event::Matched { envelope, capacity, receive, .. } => {
                (receive.rank, &*receive.visit, [0, 0, 0, envelope.length.min(capacity).into()])
            }
            Event::Accessed { rank, visit, bytes_out, bytes_in, .. } => {
                (rank, visit, [0, 0, bytes_out, bytes_in])
            }
            Event::Joined { .. } | Event::Switched { .. } | Event::Attribute { .. } => return,
        };
        let add = |totals: &mut Totals| {
            totals.calls += calls;
            totals.nanoseconds = totals.nanoseconds.saturating_add(nanoseconds);
            totals.bytes_sent = totals.bytes_sent.saturating_add(sent);
            totals.bytes_received = totals.bytes_received.saturating_add(received);
        };
        let name = &visit.call.name;
        if let Some(known) = self.calls.get_mut(name) {
            add(known);
        } else if !name.is_empty() && self.calls.len() < NAME_LIMIT {
            add(self.calls.entry(name.clone()).or_default());
        }
        // The time of a nested call is already in its rank's outer call.
        if !matches!(event, Event::Left { outer: Some(_), .. }) {
            add(self.ranks.entry(rank).or_default());
        }
    }
}
