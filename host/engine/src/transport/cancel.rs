//! Taking back receives and messages that nothing has matched.

use serde::{Deserialize, Serialize};

use super::messages::{Body, Message, Posted};
use crate::contract::{Completion, Fault, Outcome, Pattern};
use crate::{Context, Host, Job, Rank, Token};

/// A sender's wish to have a message back.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Withdrawal {
    sender: Rank,
    token: Token,
    context: Context,
    destination: Rank,
    tag: i32,
    /// The send is complete, so no other completion is to come.
    copied: bool,
}

impl<H: Host> Job<H> {
    /// `transport.cancel-receive`.
    pub fn cancel_receive(&self, rank: Rank, token: Token, pattern: Pattern) {
        let pattern = pattern.normalized();
        let mut mailbox = self.own_mailbox(rank);
        let same = |posted: &Posted| posted.token == token && posted.pattern == pattern;
        if mailbox.posted.take(|| [pattern], same).is_some() {
            self.complete_in(rank, &mut mailbox, Completion::bare(token, Outcome::Cancelled));
        }
    }

    /// `transport.cancel-send`.
    pub fn cancel_send(
        &self,
        sender: Rank,
        token: Token,
        context: Context,
        destination: Rank,
        tag: i32,
    ) -> Result<(), Fault> {
        self.route(Withdrawal { sender, token, context, destination, tag, copied: false })
    }

    /// `transport.recall-send`.
    pub fn recall_send(
        &self,
        sender: Rank,
        token: Token,
        context: Context,
        destination: Rank,
        tag: i32,
    ) -> Result<(), Fault> {
        self.vitals(sender).begin()?;
        self.route(Withdrawal { sender, token, context, destination, tag, copied: true })
    }

    fn route(&self, withdrawal: Withdrawal) -> Result<(), Fault> {
        self.require_rank(withdrawal.destination)?;
        match self.remote(withdrawal.destination) {
            Some(remote) => remote.withdraw(withdrawal),
            None => self.withdraw(withdrawal),
        }
        Ok(())
    }

    /// Carries out a withdrawal where the receiver is.
    pub(crate) fn withdraw(&self, withdrawal: Withdrawal) {
        let Withdrawal { sender, token, context, destination, tag, copied } = withdrawal;
        let pattern = Pattern::of_send(context, sender, token);
        let same = |message: &Message| {
            (message.token, message.envelope.tag) == (token, tag)
                && matches!(message.body, Body::Copied(_)) == copied
        };
        let mut mailbox = self.mailbox(destination);
        // Older copies may have had the same token. They match first, so none outlasts this one.
        let newest = mailbox.unexpected.under(pattern).rfind(|(_, message)| same(message));
        let message = newest.map(|(at, _)| at).and_then(|at| mailbox.unexpected.remove(at));
        mailbox.buffered_bytes -= message.as_ref().map_or(0, Message::cost);
        drop(mailbox);
        match message {
            Some(message) => {
                if let Some(remote) = self.remote(sender).filter(|_| copied) {
                    remote.credit(message.envelope.length);
                }
                self.complete(sender, Completion::bare(token, Outcome::Cancelled));
            }
            None if copied => self.complete(sender, Completion::bare(token, Outcome::Done)),
            None => {}
        }
    }
}
