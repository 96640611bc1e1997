//! The queues of a job that stands still.

use rustc_hash::FxHashMap;

use super::queue::{ANY, Queue};
use super::{Messages, Posted, Queues, room_for};
use crate::contract::{Completion, Outcome, Pattern};
use crate::evidence::{Awaited, Pending, Snapshot};
use crate::fabric::{Body, Mailboxes, Message};
use crate::sync::Ordering::Relaxed;
use crate::{Host, Place, Token};

/// The messages that wait at a rank, in an order that is the same in every run.
fn unreceived<'a>(
    claimed: &'a mut FxHashMap<Token, Message>,
    unexpected: &'a mut Queue<Message>,
) -> impl Iterator<Item = &'a mut Message> {
    let mut claimed = Vec::from_iter(claimed);
    claimed.sort_unstable_by_key(|(token, _)| **token);
    claimed.into_iter().map(|(_, message)| message).chain(unexpected.entries())
}

impl<H: Host> Messages<H> {
    /// Completes every send that `--check` holds back, and holds no more. `stalled` says that
    /// nothing else could have moved the job.
    pub fn release_held_sends(&self, stalled: bool) {
        self.holding.store(false, Relaxed);
        for rank in self.ranks.local() {
            let Queues { claimed, unexpected, cost: queued, charge, .. } = &mut *self.lock(rank);
            for message in unreceived(claimed, unexpected) {
                let Body::Lent { address, held: true } = message.body else { continue };
                let from = Place { rank: message.envelope.source, address };
                let mut bytes = room_for(message.envelope.length);
                let cost = *queued + bytes.len() as u64;
                // Without `--check` too, a send waits once its receiver's queue is full.
                if cost > self.queue_bytes || !charge.cover(cost) {
                    message.body = Body::Lent { address, held: false };
                    continue;
                }
                self.ranks.host.read(from, &mut bytes);
                message.body = Body::Copied { bytes, was_held: stalled };
                *queued += message.cost();
                self.fabric.complete(from.rank, Completion::bare(message.token, Outcome::Done));
            }
        }
    }

    /// Adds what waits in the queues to a snapshot.
    pub fn list(&self, snapshot: &mut Snapshot) {
        for rank in self.ranks.local() {
            let queues = &mut *self.lock(rank);
            for &mut Posted { pattern, token, ref note, .. } in queues.posted.entries() {
                let Pattern { context, source, tag } = pattern;
                let (source, tag) = (source.try_into().ok(), (tag != ANY).then_some(tag));
                let awaits = Awaited::Message { context, source, tag };
                snapshot.pending.push(Pending { rank, token, awaits, note: note.clone() });
            }
            for message in unreceived(&mut queues.claimed, &mut queues.unexpected) {
                let Message { envelope, token, ref body, ref note } = *message;
                snapshot.unreceived.push((envelope, note.clone()));
                if let Body::Lent { held, .. } = *body {
                    let (rank, awaits) = (envelope.source, Awaited::Receiver { envelope, held });
                    snapshot.pending.push(Pending { rank, token, awaits, note: note.clone() });
                }
            }
        }
    }
}
