//! A sender's side: starting a message, and taking it back.

use super::{Kind, Messages, Posted, Queues};
use crate::contract::Envelope;
use crate::contract::{Completion, Fault, Outcome, Pattern, SendMode, Sending, Span, Withdrawal};
use crate::fabric::{Body, Eager, Fabric, Mailbox, Mailboxes, Message, Transport, ring, via};
use crate::sync::Ordering::Relaxed;
use crate::{Context, Host, Place, Rank, Token};

impl<H: Host> Messages<H> {
    #[inline]
    pub fn send(&self, rank: Rank, sending: Sending) -> Result<bool, Fault> {
        let Sending { token, context, destination, label, tag, data, mode } = sending;
        let from = self.ranks.lent(rank, data)?;
        self.ranks.require(destination)?;
        if tag < 0 {
            return Err(Fault::Invalid("a message's tag is negative"));
        }
        let (row, length) = (&self.ranks[rank], data.length);
        let may_copy = mode.may_copy(length, row.eager_limit.load(Relaxed));
        if length as usize <= ring::PAYLOAD_BYTES && may_copy {
            let header = [context, ring::pack(rank, label), ring::pack(token, tag as u32)];
            let fill = |payload: &mut [u8]| self.ranks.host.read(from, payload);
            if self.fabric.has_rings() && self.push(destination, header, length as usize, fill) {
                row.stir();
                return Ok(true);
            }
        }
        row.begin()?;
        let note = self.fabric.note(rank, false)?;
        let envelope = Envelope { context, source: rank, destination, label, tag, length };
        let body = Body::Lent { address: data.address, held: false };
        let mode = if may_copy { mode } else { SendMode::Synchronous };
        let done = self.send_lent(&mut Message { envelope, token, body, note }, mode);
        if done {
            row.settle();
        }
        Ok(done)
    }

    #[inline(never)]
    fn send_lent(&self, message: &mut Message, mode: SendMode) -> bool {
        // The sender pays for a note, so it must not leave them in others' queues without end.
        let must_wait = self.fabric.observe(|now| {
            now.sent(&message.envelope, &message.note);
            self.ranks[message.envelope.source].budget.is_half_spent()
        });
        let eager = match mode {
            _ if must_wait || mode == SendMode::Synchronous => Eager::No,
            SendMode::Standard if self.holding.load(Relaxed) => Eager::Held,
            _ => Eager::Yes,
        };
        let arrive = |message: &mut Message| self.arrive(message, eager);
        via!(self.fabric, message.envelope.destination, |way| way.send(message, eager, arrive))
    }

    /// Returns the token and the buffer of the receive that takes a ring's message, or else keeps it.
    #[inline(never)]
    fn match_or_keep(
        &self,
        queues: &mut Queues,
        (envelope, token): (Envelope, Token),
        bytes: &[u8],
    ) -> Option<(Token, Span)> {
        let posted = self.take_posted(queues, &envelope);
        if let Some(Posted { token, kind: Kind::Receive(buffer), .. }) = posted {
            return Some((token, buffer));
        }
        self.keep(queues, Message::eager(envelope, token, bytes), posted);
        None
    }

    pub fn cancel_send(
        &self,
        sender: Rank,
        token: Token,
        context: Context,
        to: Rank,
        tag: i32,
    ) -> Result<(), Fault> {
        self.request(Withdrawal { sender, token, context, destination: to, tag, copied: false })
    }

    pub fn recall_send(
        &self,
        sender: Rank,
        token: Token,
        context: Context,
        to: Rank,
        tag: i32,
    ) -> Result<(), Fault> {
        self.ranks[sender].begin()?;
        self.request(Withdrawal { sender, token, context, destination: to, tag, copied: true })
    }

    fn request(&self, withdrawal: Withdrawal) -> Result<(), Fault> {
        self.ranks.require(withdrawal.destination)?;
        let serve = |withdrawal| self.withdraw(withdrawal);
        via!(self.fabric, withdrawal.destination, |transport| transport
            .withdraw(withdrawal, serve));
        Ok(())
    }

    /// Carries out a withdrawal where the receiver is.
    pub fn withdraw(&self, withdrawal: Withdrawal) {
        let Withdrawal { sender, token, context, destination, tag, copied } = withdrawal;
        let pattern = Pattern::of_send(context, sender, token);
        let same = |message: &Message| {
            (message.token, message.envelope.tag) == (token, tag)
                && matches!(message.body, Body::Copied { .. }) == copied
        };
        let mut queues = self.lock(destination);
        // Older copies may have had the same token. They match first, so none outlasts this one.
        let newest = queues.unexpected.under(pattern).rfind(|(_, message)| same(message));
        let message = newest.map(|(at, _)| at).and_then(|at| queues.unexpected.remove(at));
        message.iter().for_each(|message| queues.uncount(message));
        drop(queues);
        if let Some(message) = message {
            via!(self.fabric, sender, |transport| transport.release(&message));
            self.fabric.complete(sender, Completion::bare(token, Outcome::Cancelled));
        } else if copied {
            self.fabric.complete(sender, Completion::bare(token, Outcome::Done));
        }
    }
}

/// A short message goes through its receiver's ring, and the receiver matches it.
impl<H: Host> Mailboxes<H> for Messages<H> {
    type State = Queues;

    fn fabric(&self) -> &Fabric<H> {
        &self.fabric
    }

    #[inline(always)]
    fn mailbox(&self, rank: Rank) -> &Mailbox<Queues> {
        &self.mailboxes[rank as usize]
    }

    #[inline(always)]
    fn take(
        &self,
        rank: Rank,
        queues: &mut Queues,
        header: ring::Header,
        bytes: &[u8],
    ) -> Option<Completion> {
        let ((source, label), (token, tag)) = (ring::unpack(header[1]), ring::unpack(header[2]));
        let (context, tag, length) = (header[0], tag as i32, bytes.len() as u32);
        let envelope = Envelope { context, source, destination: rank, label, tag, length };
        let awaited = |posted: &Posted| match posted.kind {
            Kind::Receive(buffer) if posted.pattern.accepts(&envelope) => {
                Some((posted.token, buffer))
            }
            _ => None,
        };
        let (token, buffer) = match queues.posted.consume_oldest(awaited) {
            Some(receive) => receive,
            None => self.match_or_keep(queues, (envelope, token), bytes)?,
        };
        let fitting = &bytes[..length.min(buffer.length) as usize];
        self.ranks.host.write(Place { rank, address: buffer.address }, fitting);
        Some(envelope.completion(token))
    }

    #[inline(always)]
    fn is_full(&self, queues: &Queues) -> bool {
        queues.cost > self.queue_bytes
    }
}
