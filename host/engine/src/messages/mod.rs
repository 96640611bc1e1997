//! Point-to-point matching, for every transport. It happens where the receiver is.

mod queue;
mod receiving;
mod sending;
mod stalled;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use queue::{Filed, Queue};

use crate::budget::Charge;
use crate::contract::Envelope;
use crate::contract::{Completion, Outcome, Pattern, Span};
use crate::events::Note;
use crate::fabric::{Body, Delivery, Eager, Fabric, Mailbox, Mailboxes, Message, Transport, via};
use crate::ranks::Ranks;
use crate::sync::AtomicBool;
use crate::{Host, Options, Place, Token};

pub struct Messages<H> {
    ranks: Arc<Ranks<H>>,
    fabric: Arc<Fabric<H>>,
    mailboxes: Box<[Mailbox<Queues>]>,
    /// The most that one rank's eager messages may cost.
    queue_bytes: u64,
    /// `--check` makes standard sends wait for their receives.
    holding: AtomicBool,
}

/// What waits at one rank.
pub struct Queues {
    posted: Queue<Posted>,
    unexpected: Queue<Message>,
    /// The cost of the messages in `unexpected` and `claimed`.
    cost: u64,
    charge: Charge,
    claimed: FxHashMap<Token, Message>,
}

/// A receive or a probe that no message has matched yet.
struct Posted {
    pattern: Pattern,
    token: Token,
    kind: Kind,
    note: Note,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Receive(Span),
    Probe,
    /// A matched probe.
    Claim,
}

impl Filed for Message {
    fn filed_under(&self) -> impl IntoIterator<Item = Pattern> {
        let Envelope { context, source, .. } = self.envelope;
        self.envelope.patterns().into_iter().chain([Pattern::of_send(context, source, self.token)])
    }
}

impl Filed for Posted {
    fn filed_under(&self) -> impl IntoIterator<Item = Pattern> {
        [self.pattern]
    }
}

impl Envelope {
    #[inline]
    fn completion(&self, token: Token) -> Completion {
        let Self { label, tag, length, .. } = *self;
        Completion { token, outcome: Outcome::Done, label, tag, length }
    }
}

impl Queues {
    #[inline(always)]
    fn uncount(&mut self, message: &Message) {
        self.cost -= message.cost();
        self.charge.trim(self.cost);
    }
}

impl<H: Host> Messages<H> {
    pub fn new(fabric: Arc<Fabric<H>>, options: &Options) -> Self {
        let ranks = fabric.ranks.clone();
        let mailbox = |rank| {
            let (posted, unexpected, cost, claimed) = Default::default();
            let charge = ranks[rank].budget.overdraw(0);
            let with_ring = fabric.has_rings() && ranks.local().contains(&rank);
            Mailbox::new(Queues { posted, unexpected, cost, charge, claimed }, with_ring)
        };
        let mailboxes = ranks.possible().map(mailbox).collect();
        let queue_bytes = fabric.queue_bytes;
        let holding = (options.check && !options.buffer_sends).into();
        Self { ranks, fabric, mailboxes, queue_bytes, holding }
    }

    /// Takes the oldest posted receive or claim that accepts a message, answering probes on the way.
    #[inline(always)]
    fn take_posted(&self, queues: &mut Queues, envelope: &Envelope) -> Option<Posted> {
        loop {
            let accepts = |posted: &Posted| posted.pattern.accepts(envelope);
            let posted = queues.posted.take(|| envelope.patterns(), accepts)?;
            if posted.kind != Kind::Probe {
                return Some(posted);
            }
            self.fabric.complete_here(envelope.destination, envelope.completion(posted.token));
        }
    }

    /// Stores a message that is not received yet, under its `claim` if it has one.
    #[inline(always)]
    fn keep<'a>(
        &self,
        queues: &'a mut Queues,
        message: Message,
        claim: Option<Posted>,
    ) -> &'a mut Message {
        queues.cost += message.cost();
        // What a ring or another process has already copied cannot be refused. Both are bounded.
        queues.charge.cover(queues.cost.min(self.queue_bytes));
        let Some(Posted { token, .. }) = claim else { return queues.unexpected.push(message) };
        self.fabric.complete_here(message.envelope.destination, message.envelope.completion(token));
        queues.claimed.entry(token).insert_entry(message).into_mut()
    }

    /// Moves a message into the buffer of the receive that has this `token` and `note`. Returns the
    /// completion, unless the data is still to come.
    #[inline(always)]
    fn deliver(
        &self,
        message: &Message,
        (token, buffer, note): (Token, Span, &Note),
        by_sender: bool,
    ) -> Option<Completion> {
        let envelope = &message.envelope;
        self.fabric.observe(|now| {
            let was_held = matches!(message.body, Body::Copied { was_held: true, .. });
            now.matched(envelope, buffer.length, [&message.note, note], was_held);
        });
        let to = Place { rank: envelope.destination, address: buffer.address };
        let (length, completion) = (envelope.length.min(buffer.length), envelope.completion(token));
        let delivery = Delivery { to, length, completion, by_sender };
        via!(self.fabric, envelope.source, |transport| transport.deliver(message, delivery))
    }

    /// Takes in a message for a rank of this process. If it is `eager`, it may be copied aside.
    /// Returns whether its send is complete.
    #[inline(always)]
    pub fn arrive(&self, message: &mut Message, eager: Eager) -> bool {
        let Envelope { source, destination, length, .. } = message.envelope;
        let mut queues = self.lock(destination);
        let posted = self.take_posted(&mut queues, &message.envelope);
        if let Some(Posted { token, kind: Kind::Receive(buffer), note, .. }) = &posted {
            drop(queues);
            let completion = self.deliver(message, (*token, *buffer, note), true);
            completion.inspect(|&completion| self.fabric.complete_here(destination, completion));
            return true;
        }
        let cost = queues.cost + u64::from(length);
        let mut copy_from = None;
        if let Body::Lent { address, held } = &mut message.body
            && eager != Eager::No
            && cost <= self.queue_bytes
            && queues.charge.cover(cost)
        {
            *held = eager == Eager::Held;
            copy_from = (!*held).then_some(Place { rank: source, address: *address });
        }
        let body = match copy_from {
            Some(_) => Body::Copied { bytes: room_for(length), was_held: false },
            None => std::mem::replace(&mut message.body, Body::Lent { address: 0, held: false }),
        };
        let message = Message { body, note: std::mem::take(&mut message.note), ..*message };
        // Filled where it stays.
        if let Body::Copied { bytes, .. } = &mut self.keep(&mut queues, message, posted).body {
            copy_from.inspect(|&from| self.ranks.host.read(from, bytes));
        }
        copy_from.is_some()
    }
}

#[inline(always)]
fn room_for(length: u32) -> crate::fabric::Bytes {
    match length as usize {
        length @ ..=16 => smallvec::SmallVec::from_buf_and_len([0; 16], length),
        length => vec![0; length].into(),
    }
}
