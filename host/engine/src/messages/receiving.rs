//! A receiver's side: receives and probes.

use super::queue::{ANY, Position};
use super::{Kind, Messages, Posted, Queues};
use crate::contract::{Begun, Completion, Fault, Outcome, Pattern, Span};
use crate::events::Note;
use crate::fabric::{Mailboxes, Message};
use crate::{Host, Rank, Token, lock};

/// How many of the oldest messages a seeded wildcard draws among.
const WILDCARD_CANDIDATES: usize = 256;

impl<H: Host> Messages<H> {
    #[inline]
    pub fn receive(&self, rank: Rank, token: Token, pattern: Pattern, buffer: Span) -> Begun {
        let note = self.begin_receive(rank, buffer)?;
        let mut queues = self.lock_own(rank);
        let found = self.take_or_post(rank, &mut queues, (token, pattern, buffer), note);
        drop(queues);
        let deliver = |(message, note)| self.deliver(&message, (token, buffer, &note), false);
        Ok(self.ranks[rank].settled(found.and_then(deliver)))
    }

    /// What is in the ring is newer than the queue, and matches as well later. To look now would take
    /// cache lines from a sender that is still writing them.
    #[inline]
    pub fn post(
        &self,
        rank: Rank,
        receives: impl IntoIterator<Item = (Token, Pattern, Span)>,
    ) -> Result<(), Fault> {
        let mut locked = None;
        for receive @ (token, _, buffer) in receives {
            let note = self.begin_receive(rank, buffer)?;
            let queues = locked.get_or_insert_with(|| self.lock_past_ring(rank));
            if let Some((message, note)) = self.take_or_post(rank, queues, receive, note) {
                // The copy may be long.
                locked = None;
                let completion = self.deliver(&message, (token, buffer, &note), false);
                completion.inspect(|&completion| self.fabric.complete_here(rank, completion));
            }
        }
        Ok(())
    }

    /// Returns the message that a receive takes, and its `note` again, or else posts it.
    #[inline(always)]
    fn take_or_post(
        &self,
        rank: Rank,
        queues: &mut Queues,
        (token, pattern, buffer): (Token, Pattern, Span),
        note: Note,
    ) -> Option<(Message, Note)> {
        let (pattern, kind) = (pattern.normalized(), Kind::Receive(buffer));
        let Some(message) = self.take_message(queues, pattern) else {
            queues.posted.push(Posted { pattern, token, kind, note: Note::default() }).note = note;
            return None;
        };
        queues.uncount(&message);
        self.reopen(rank, queues);
        Some((message, note))
    }

    #[inline(always)]
    fn begin_receive(&self, rank: Rank, buffer: Span) -> Result<Note, Fault> {
        self.ranks.lent(rank, buffer)?;
        self.ranks[rank].begin()?;
        self.fabric.note(rank, false)
    }

    #[inline(always)]
    fn take_message(&self, queues: &mut Queues, pattern: Pattern) -> Option<Message> {
        if self.ranks.simulation.is_none() {
            return queues.unexpected.take(|| [pattern], |found| pattern.accepts(&found.envelope));
        }
        self.find_message(queues, pattern).and_then(|position| queues.unexpected.remove(position))
    }

    /// The message that a pattern takes: the oldest or, under a seed, any sender's oldest.
    fn find_message(&self, queues: &mut Queues, pattern: Pattern) -> Option<Position> {
        let Some(random) = self.fabric.scheduler.random.as_ref().filter(|_| pattern.source == ANY)
        else {
            return queues.unexpected.find(|| [pattern], |found| pattern.accepts(&found.envelope));
        };
        let oldest = queues.unexpected.under(pattern).take(WILDCARD_CANDIDATES);
        let mut firsts: Vec<_> = oldest.map(|(at, found)| (found.envelope.source, at)).collect();
        firsts.sort_unstable();
        firsts.dedup_by_key(|(source, _)| *source);
        (!firsts.is_empty()).then(|| firsts[lock(random).below(firsts.len())].1)
    }

    pub fn probe(
        &self,
        rank: Rank,
        token: Token,
        pattern: Pattern,
        claim: bool,
        stay: bool,
    ) -> Begun {
        let (pattern, mut queues) = (pattern.normalized(), self.lock_own(rank));
        let Some(position) = self.find_message(&mut queues, pattern) else {
            if stay {
                self.ranks[rank].begin()?;
                let kind = if claim { Kind::Claim } else { Kind::Probe };
                queues.posted.push(Posted { pattern, token, kind, note: Note::default() });
            }
            return Ok(None);
        };
        let found = queues.unexpected.get(position).map(|found| found.envelope.completion(token));
        if claim && let Some(message) = queues.unexpected.remove(position) {
            queues.claimed.insert(token, message);
        }
        Ok(found)
    }

    pub fn receive_claimed(&self, rank: Rank, token: Token, buffer: Span) -> Begun {
        let (note, mut queues) = (self.begin_receive(rank, buffer)?, self.lock_own(rank));
        let message = queues.claimed.remove(&token);
        let message = message.ok_or(Fault::Invalid("no message was claimed under this token"))?;
        queues.uncount(&message);
        drop(queues);
        Ok(self.ranks[rank].settled(self.deliver(&message, (token, buffer, &note), false)))
    }

    /// How many receives and how many messages wait at a rank.
    pub fn queue_lengths(&self, rank: Rank) -> [usize; 2] {
        let queues = self.lock_own(rank);
        [queues.posted.length(), queues.unexpected.length()]
    }

    pub fn cancel_receive(&self, rank: Rank, token: Token, pattern: Pattern) {
        let pattern = pattern.normalized();
        let same = |posted: &Posted| posted.token == token && posted.pattern == pattern;
        if self.lock_own(rank).posted.take(|| [pattern], same).is_some() {
            self.fabric.complete_here(rank, Completion::bare(token, Outcome::Cancelled));
        }
    }
}
