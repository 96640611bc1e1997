//! Point-to-point matching. Whichever side comes second makes the one copy.

use smallvec::SmallVec;

use super::lane;
use super::port::Mailbox;
use super::queue::{ANY, Filed, Position};
use crate::contract::{Completion, Fault, Outcome, Pattern, SendMode, Sending, Span};
use crate::diagnosis::Note;
use crate::evidence::{Awaited, Envelope, Pending, Snapshot};
use crate::sync::Ordering::Relaxed;
use crate::{Host, Job, Place, Rank, Token, limits, lock};

/// What a queued message costs beside its bytes, index entries included.
pub const MESSAGE_OVERHEAD: u64 = 256;

/// How many of the oldest messages a seeded wildcard draws among.
const WILDCARD_CANDIDATES: usize = 256;

/// In a lane, a tag shares a word with the token above it. That leaves the top bit clear.
const TAG_BITS: u32 = 31;

/// A queued message of up to this length needs no allocation.
const INLINE_BYTES: usize = 16;

/// A message that no receive has taken yet.
pub(super) struct Message {
    pub envelope: Envelope,
    /// The token of its send.
    pub token: Token,
    pub body: Body,
    note: Note,
    /// `--check` held it back until the whole job stood still.
    was_held: bool,
}

pub enum Body {
    /// The send is complete, and this is its data.
    Copied(SmallVec<[u8; INLINE_BYTES]>),
    /// The send is pending, and its data lies in the sender's memory.
    Lent { address: u32, held: bool },
}

#[inline(always)]
fn room_for(length: u32) -> SmallVec<[u8; INLINE_BYTES]> {
    match length as usize {
        length @ ..=INLINE_BYTES => SmallVec::from_buf_and_len([0; INLINE_BYTES], length),
        length => SmallVec::from_vec(vec![0; length]),
    }
}

/// A receive or a probe that no message has matched yet.
pub(super) struct Posted {
    pub pattern: Pattern,
    pub token: Token,
    wish: Wish,
}

enum Wish {
    Receive(Receive),
    Peek,
    Claim,
}

struct Receive {
    token: Token,
    buffer: Span,
    note: Note,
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

impl Message {
    fn unobserved(envelope: Envelope, token: Token, body: Body) -> Self {
        Self { envelope, token, body, note: Note::default(), was_held: false }
    }

    #[inline]
    pub fn cost(&self) -> u64 {
        match &self.body {
            Body::Copied(bytes) => bytes.len() as u64 + MESSAGE_OVERHEAD,
            Body::Lent { .. } => 0,
        }
    }
}

impl Envelope {
    #[inline(always)]
    fn of_parcel([context, sender, marks]: lane::Header, destination: Rank, length: usize) -> Self {
        let (source, label, tag) = ((sender >> 32) as Rank, sender as u32, marks as i32 & i32::MAX);
        Self { context, source, destination, label, tag, length: length as u32 }
    }

    #[inline]
    fn completion(&self, token: Token) -> Completion {
        let Self { label, tag, length, .. } = *self;
        Completion { token, outcome: Outcome::Done, label, tag, length }
    }
}

/// Who wants an arriving message.
enum Taker {
    Receive(Receive),
    Claim(Token),
    Nobody,
}

impl<H: Host> Job<H> {
    /// `transport.send`.
    #[inline]
    pub fn send(&self, rank: Rank, sending: Sending) -> Result<bool, Fault> {
        let Sending { token, context, destination, label, tag, data, mode } = sending;
        let from = self.lent(rank, data)?;
        self.require_rank(destination)?;
        if tag < 0 {
            return Err(Fault::Invalid("a message's tag is negative"));
        }
        let length = data.length;
        let envelope = Envelope { context, source: rank, destination, label, tag, length };
        let short = length as usize <= lane::PAYLOAD_BYTES && mode != SendMode::Synchronous;
        if short && self.lanes && self.send_short(token, from, &envelope) {
            self.vitals(rank).stir();
            return Ok(true);
        }
        self.vitals(rank).begin()?;
        let done = match self.remote(destination) {
            Some(remote) => remote.send(token, from, envelope, mode),
            None => self.send_to_mailbox(token, from, envelope, mode),
        };
        if done {
            self.vitals(rank).settle();
        }
        Ok(done)
    }

    #[inline(always)]
    fn send_short(&self, token: Token, from: Place, envelope: &Envelope) -> bool {
        let sender = u64::from(envelope.source) << 32 | u64::from(envelope.label);
        let marks = u64::from(token) << TAG_BITS | envelope.tag as u64;
        let (header, length) = ([envelope.context, sender, marks], envelope.length as usize);
        self.push(envelope.destination, header, length, |payload| self.host.read(from, payload))
    }

    /// Receives a short message, if it is for the oldest posted receive.
    #[inline(always)]
    pub(super) fn receive_awaited(
        &self,
        rank: Rank,
        mailbox: &mut Mailbox,
        parcel: lane::Parcel,
    ) -> Option<Completion> {
        let envelope = Envelope::of_parcel(parcel.header, rank, parcel.length);
        let posted = mailbox.posted.oldest().filter(|posted| posted.pattern.accepts(&envelope))?;
        let Wish::Receive(Receive { token, buffer, .. }) = posted.wish else { return None };
        mailbox.posted.discard_oldest();
        parcel.open(
            #[inline(always)]
            |bytes| self.fill(rank, buffer, bytes),
        );
        Some(envelope.completion(token))
    }

    /// Writes as much of a short message as fits in a rank's buffer.
    #[inline(always)]
    fn fill(&self, rank: Rank, buffer: Span, bytes: &[u8]) {
        let fitting = &bytes[..bytes.len().min(buffer.length as usize)];
        self.host.write(Place { rank, address: buffer.address }, fitting);
    }

    #[inline(always)]
    pub(super) fn take_short_message(
        &self,
        rank: Rank,
        mailbox: &mut Mailbox,
        header @ [.., marks]: lane::Header,
        bytes: &[u8],
    ) {
        let envelope = Envelope::of_parcel(header, rank, bytes.len());
        match self.find_taker(mailbox, &envelope) {
            Taker::Receive(Receive { token, buffer, .. }) => {
                self.fill(rank, buffer, bytes);
                self.complete_in(rank, mailbox, envelope.completion(token));
            }
            taker => {
                let body = Body::Copied(SmallVec::from_slice(bytes));
                let message = Message::unobserved(envelope, (marks >> TAG_BITS) as Token, body);
                self.keep(mailbox, message, &taker);
            }
        }
    }

    fn send_to_mailbox(
        &self,
        token: Token,
        from: Place,
        envelope: Envelope,
        mode: SendMode,
    ) -> bool {
        let note = self.note(|observer| observer.sending(&envelope, self.event_time()));
        let rank = envelope.destination;
        let mut mailbox = self.mailbox(rank);
        let taker = self.find_taker(&mut mailbox, &envelope);
        if let Taker::Receive(receive) = taker {
            self.note_match(&envelope, &note, &receive, false);
            let to = Place { rank, address: receive.buffer.address };
            let length = envelope.length.min(receive.buffer.length);
            if length <= limits::EAGER_BYTES {
                self.host.copy(from, to, length);
                self.complete_in(rank, &mut mailbox, envelope.completion(receive.token));
            } else {
                drop(mailbox);
                self.copy_together(from.rank, from, to, length);
                self.complete(rank, envelope.completion(receive.token));
            }
            return true;
        }
        let fits = mailbox.buffered_bytes + u64::from(envelope.length) <= self.queue_budget;
        let eager = fits && mode.may_copy(envelope.length);
        let held = eager && mode == SendMode::Standard && self.holding.load(Relaxed);
        let done = eager && !held;
        let body = if done {
            Body::Copied(room_for(envelope.length))
        } else {
            Body::Lent { address: from.address, held }
        };
        let message = Message { envelope, token, body, note, was_held: false };
        // Filled where it stays: moving bytes that were only just written stalls the processor.
        if let Body::Copied(bytes) = &mut self.keep(&mut mailbox, message, &taker).body {
            self.host.read(from, bytes);
        }
        done
    }

    /// Takes in a message from another process.
    pub(crate) fn arrive(&self, envelope: Envelope, token: Token, body: Body) {
        let message = Message::unobserved(envelope, token, body);
        let mut mailbox = self.mailbox(envelope.destination);
        match self.find_taker(&mut mailbox, &envelope) {
            Taker::Receive(receive) => {
                drop(mailbox);
                if let Some(completion) = self.deliver(message, &receive) {
                    self.complete(envelope.destination, completion);
                }
            }
            taker => _ = self.keep(&mut mailbox, message, &taker),
        }
    }

    fn copy_aside(&self, from: Place, length: u32) -> Body {
        let mut bytes = room_for(length);
        self.host.read(from, &mut bytes);
        Body::Copied(bytes)
    }

    /// Takes the oldest posted receive that accepts a message, answering probes on the way.
    #[inline(always)]
    fn find_taker(&self, mailbox: &mut Mailbox, envelope: &Envelope) -> Taker {
        let accepts = |posted: &Posted| posted.pattern.accepts(envelope);
        while let Some(Posted { token, wish, .. }) =
            mailbox.posted.take(|| envelope.patterns(), accepts)
        {
            match wish {
                Wish::Receive(receive) => return Taker::Receive(receive),
                Wish::Claim => return Taker::Claim(token),
                Wish::Peek => {
                    self.complete_in(envelope.destination, mailbox, envelope.completion(token));
                }
            }
        }
        Taker::Nobody
    }

    /// Stores a message that is not received yet.
    #[inline(always)]
    fn keep<'a>(
        &self,
        mailbox: &'a mut Mailbox,
        message: Message,
        taker: &Taker,
    ) -> &'a mut Message {
        mailbox.buffered_bytes += message.cost();
        let Taker::Claim(token) = *taker else { return mailbox.unexpected.push(message) };
        self.complete_in(message.envelope.destination, mailbox, message.envelope.completion(token));
        mailbox.claimed.entry(token).insert_entry(message).into_mut()
    }

    /// `transport.receive`.
    #[inline]
    pub fn receive(
        &self,
        rank: Rank,
        token: Token,
        pattern: Pattern,
        buffer: Span,
        linger: bool,
    ) -> Result<Option<Completion>, Fault> {
        let receive = self.begin_receive(rank, token, buffer)?;
        let pattern = pattern.normalized();
        let mut mailbox = self.own_mailbox(rank);
        if let Some(message) = self.take_message(&mut mailbox, pattern) {
            mailbox.buffered_bytes -= message.cost();
            self.reopen_lane(rank, &mailbox);
            drop(mailbox);
            return Ok(self.settled(rank, self.deliver(message, &receive)));
        }
        mailbox.posted.push(Posted { pattern, token, wish: Wish::Receive(receive) });
        drop(mailbox);
        Ok(if linger { self.poll(rank, true) } else { None })
    }

    #[inline]
    fn begin_receive(&self, rank: Rank, token: Token, buffer: Span) -> Result<Receive, Fault> {
        self.lent(rank, buffer)?;
        self.vitals(rank).begin()?;
        Ok(Receive { token, buffer, note: self.note(|observer| observer.receiving(rank)) })
    }

    #[inline(always)]
    fn take_message(&self, mailbox: &mut Mailbox, pattern: Pattern) -> Option<Message> {
        if self.lottery.is_none() {
            return mailbox.unexpected.take(|| [pattern], |found| pattern.accepts(&found.envelope));
        }
        self.find_message(mailbox, pattern).and_then(|position| mailbox.unexpected.remove(position))
    }

    /// The message that a pattern takes: the oldest or, under a seed, any sender's oldest.
    fn find_message(&self, mailbox: &mut Mailbox, pattern: Pattern) -> Option<Position> {
        let Some(lottery) = self.lottery.as_ref().filter(|_| pattern.source == ANY) else {
            return mailbox.unexpected.find(|| [pattern], |found| pattern.accepts(&found.envelope));
        };
        let oldest = mailbox.unexpected.under(pattern).take(WILDCARD_CANDIDATES);
        let mut firsts: Vec<_> = oldest.map(|(at, found)| (found.envelope.source, at)).collect();
        firsts.sort_unstable();
        firsts.dedup_by_key(|(source, _)| *source);
        (!firsts.is_empty()).then(|| firsts[lock(lottery).below(firsts.len())].1)
    }

    /// Moves a message into its receive. Returns the completion, unless the data is still to come.
    #[inline(always)]
    fn deliver(&self, message: Message, receive: &Receive) -> Option<Completion> {
        let Message { envelope, token, body, note, was_held } = message;
        self.note_match(&envelope, &note, receive, was_held);
        let to = Place { rank: envelope.destination, address: receive.buffer.address };
        let length = envelope.length.min(receive.buffer.length);
        let completion = envelope.completion(receive.token);
        let remote = self.remote(envelope.source);
        match body {
            Body::Copied(bytes) => {
                self.host.write(to, &bytes[..length as usize]);
                remote.inspect(|remote| remote.credit(envelope.length));
            }
            Body::Lent { address, .. } => {
                let from = Place { rank: envelope.source, address };
                if let Some(remote) = remote {
                    remote.accept(from, token, to, length, completion);
                    return None;
                }
                self.copy_together(to.rank, from, to, length);
                self.complete(from.rank, Completion::bare(token, Outcome::Done));
            }
        }
        Some(completion)
    }

    #[inline]
    fn note_match(&self, envelope: &Envelope, sent: &Note, receive: &Receive, was_held: bool) {
        let Receive { buffer, note, .. } = receive;
        self.note(|observer| {
            observer.matched(envelope, buffer.length, sent, note, was_held, self.event_time())
        });
    }

    /// `transport.probe`.
    pub fn probe(
        &self,
        rank: Rank,
        token: Token,
        pattern: Pattern,
        claim: bool,
        stay: bool,
    ) -> Result<Option<Completion>, Fault> {
        let pattern = pattern.normalized();
        let mut mailbox = self.own_mailbox(rank);
        if mailbox.claimed.len() >= limits::PENDING_OPERATIONS as usize {
            return Err(Fault::TooManyOperations);
        }
        let Some(position) = self.find_message(&mut mailbox, pattern) else {
            if stay {
                self.vitals(rank).begin()?;
                let wish = if claim { Wish::Claim } else { Wish::Peek };
                mailbox.posted.push(Posted { pattern, token, wish });
            }
            return Ok(None);
        };
        let found = mailbox.unexpected.get(position).map(|found| found.envelope.completion(token));
        if claim && let Some(message) = mailbox.unexpected.remove(position) {
            mailbox.claimed.insert(token, message);
        }
        Ok(found)
    }

    /// `transport.receive-claimed`.
    pub fn receive_claimed(
        &self,
        rank: Rank,
        token: Token,
        buffer: Span,
    ) -> Result<Option<Completion>, Fault> {
        let receive = self.begin_receive(rank, token, buffer)?;
        let mut mailbox = self.own_mailbox(rank);
        let message = mailbox.claimed.remove(&token);
        let message = message.ok_or(Fault::Invalid("no message was claimed under this token"))?;
        mailbox.buffered_bytes -= message.cost();
        drop(mailbox);
        Ok(self.settled(rank, self.deliver(message, &receive)))
    }

    /// Completes every send that `--check` holds back, and holds no more. `stalled` says that
    /// nothing else could have moved the job.
    pub(crate) fn release_held_sends(&self, stalled: bool) {
        self.holding.store(false, Relaxed);
        for rank in self.local.clone() {
            let (mut released, mut cost) = (Vec::new(), 0);
            let mut mailbox = self.mailbox(rank);
            for message in mailbox.unexpected.entries() {
                if let Body::Lent { address, held: true } = message.body {
                    let from = Place { rank: message.envelope.source, address };
                    message.body = self.copy_aside(from, message.envelope.length);
                    message.was_held = stalled;
                    cost += message.cost();
                    released.push((from.rank, message.token));
                }
            }
            mailbox.buffered_bytes += cost;
            drop(mailbox);
            for (sender, token) in released {
                self.complete(sender, Completion::bare(token, Outcome::Done));
            }
        }
    }

    /// Adds what waits in a rank's mailbox to a snapshot.
    pub(crate) fn list_messages(&self, rank: Rank, snapshot: &mut Snapshot) {
        let mailbox = &mut *self.mailbox(rank);
        for &mut Posted { pattern, token, ref wish } in mailbox.posted.entries() {
            let Pattern { context, source, tag } = pattern;
            let (source, tag) = (source.try_into().ok(), (tag != ANY).then_some(tag));
            let note = if let Wish::Receive(receive) = wish {
                receive.note.clone()
            } else {
                Note::default()
            };
            snapshot.pending.push(Pending {
                rank,
                token,
                awaits: Awaited::Message { context, source, tag },
                note,
            });
        }
        let mut claimed: Vec<_> = mailbox.claimed.iter_mut().collect();
        claimed.sort_unstable_by_key(|(token, _)| **token);
        let claimed = claimed.into_iter().map(|(_, message)| message);
        for &mut Message { envelope, token, ref body, ref note, .. } in
            claimed.chain(mailbox.unexpected.entries())
        {
            snapshot.unreceived.push((envelope, note.clone()));
            if let Body::Lent { held, .. } = *body {
                let awaits = Awaited::Receiver { envelope, held };
                snapshot.pending.push(Pending {
                    rank: envelope.source,
                    token,
                    awaits,
                    note: note.clone(),
                });
            }
        }
    }
}
