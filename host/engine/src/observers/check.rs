//! Compares the sides of each message and collective, and keeps track of where ranks are.

use crate::diagnosis::{Diagnosis, mismatch};
use crate::events::{Event, Observer};

impl Observer for Diagnosis {
    fn observe(&mut self, _: u64, event: &Event) {
        let found = match *event {
            Event::Entered { rank, visit } => return self.seen(rank).current = Some(visit.clone()),
            Event::Left { rank, visit, outer, .. } => {
                let seen = self.seen(rank);
                return (seen.current, seen.last) = (outer.cloned(), Some(visit.clone()));
            }
            Event::Switched { rank, current, .. } => {
                return self.seen(rank).current = current.cloned();
            }
            Event::Matched { envelope, capacity, send, receive, was_held, .. } => {
                self.races.order.follow(envelope.destination, envelope.source, Some(send.id));
                if was_held {
                    self.verdict.confirm(envelope);
                }
                if envelope.length > capacity {
                    let sides = (envelope.length, send.clone(), receive.clone());
                    self.seen(envelope.destination).truncation = Some(sides);
                }
                mismatch::of_message(envelope, capacity, send, receive)
            }
            Event::Joined { first, later } => mismatch::of_terms(first, later),
            Event::Sent { send, .. } => return self.races.order.sent(send.id, send.rank),
            Event::Accessed { .. } | Event::Attribute { .. } => None,
        };
        found.into_iter().for_each(|report| self.verdict.find(report));
    }
}
