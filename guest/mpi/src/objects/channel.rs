//! The start of a collective call, and the library's own messages within one.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use wasmpi_bindings::transport::{Completion, Exchange, Meeting, Outcome, Pattern, Token};
use wasmpi_reduce::tree::Node;
use wasmpi_table::constants::*;

use super::comm::{Comm, Purpose};
use super::group::Group;
use crate::edge::frame;
use crate::edge::host::{diagnostics, races, transport};
use crate::edge::memory::{Span, with_capacity};
use crate::ensure;
use crate::errors::Result;
use crate::progress::{self, Checkpoint, Link, Operation};
use crate::report::findings;

/// The root of a collective that has none.
pub const NO_ROOT: i32 = -1;

/// Carries the messages of one collective call, apart from those of every other.
///
/// Ranks are those of the remote group on an intercommunicator. Messages between two ranks arrive
/// in order, so a schedule needs no tags, and a persistent one can use its channel again.
#[derive(Clone)]
pub struct Channel {
    pub comm: Rc<Comm>,
    sequence: u32,
    /// Ranks are those of the caller's own group.
    local: bool,
}

impl Comm {
    /// Gives what all members must agree on in the next `announce` or `collect`, under `--check`.
    #[inline]
    pub fn set_terms(&self, terms: impl FnOnce() -> Vec<(&'static str, String)>) {
        #[cold]
        fn set(terms: Vec<(&'static str, String)>) {
            let term = |(subject, value): (&str, String)| diagnostics::Term {
                subject: subject.into(),
                value,
            };
            diagnostics::set_terms(&terms.into_iter().map(term).collect::<Vec<_>>());
        }
        if findings::checking() {
            set(terms());
        }
    }

    #[inline(always)]
    fn next_collective(&self, root: i32) -> Meeting {
        progress::take_turn();
        if findings::checking() {
            progress::threads::get().inspect(|threads| threads.begin_collective(self.context));
        }
        let procedure = frame::procedure();
        Meeting {
            context: self.context,
            sequence: self.sequence.replace(self.sequence.get().wrapping_add(1)),
            members: self.local_members,
            fingerprint: procedure.fingerprint,
            name: Span::of(procedure.name.as_bytes()).into(),
            root,
        }
    }

    /// Begins a collective that is carried out with messages. All members give the same `root`.
    pub fn announce(self: &Rc<Self>, root: i32) -> Channel {
        let collective = self.next_collective(root);
        if !transport::announce(collective) {
            findings::await_end();
        }
        if let Some(checkpoint) = Checkpoint::of(&collective) {
            match frame::procedure().nonblocking {
                true => self.checkpoint.set(Some(checkpoint)),
                false => _ = checkpoint.start().wait(),
            }
        }
        Channel { comm: self.clone(), sequence: collective.sequence, local: false }
    }

    /// The host's call for a collective, given a token and whether to spin.
    #[inline(always)]
    fn collecting(
        &self,
        exchange: Exchange,
        input: Span,
        output: Span,
    ) -> impl FnOnce(Token, bool) -> Option<Completion> {
        let collective = self.next_collective(NO_ROOT);
        if findings::checking() {
            races::meet(collective.context, collective.sequence, collective.members);
        }
        let member = match &self.remote {
            Some(remote) if remote.member(0) < self.group.member(0) => remote.size() + self.rank,
            _ => self.rank,
        };
        let (input, output) = (input.into(), output.offset());
        #[inline(always)]
        move |token, spin| {
            transport::collect(token, collective, member, exchange, input, output, spin)
        }
    }

    /// Begins a collective that the host carries out, on a communicator that `is_local`.
    pub fn collect(&self, exchange: Exchange, input: Span, output: Span) -> Operation {
        let collect = self.collecting(exchange, input, output);
        Operation::start(|token| collect(token, false))
    }

    #[inline(always)]
    pub fn collect_and_wait(&self, exchange: Exchange, input: Span, output: Span) -> Completion {
        let collect = self.collecting(exchange, input, output);
        Operation::start_and_wait(
            #[inline(always)]
            |token| collect(token, true),
        )
    }

    /// Begins a barrier in the quickest way. The channel is the caller's to use once it has ended.
    pub fn begin_barrier(self: &Rc<Self>) -> (Channel, impl Future<Output = ()> + use<>) {
        let (channel, collected) = if self.is_local() {
            let channel =
                Channel { comm: self.clone(), sequence: self.sequence.get(), local: false };
            (channel, Some(self.collect(Exchange::Barrier, Span::EMPTY, Span::EMPTY)))
        } else {
            (self.announce(NO_ROOT), None)
        };
        let own = channel.clone();
        (channel, async move {
            match collected {
                Some(operation) => drop(operation.await),
                None => own.barrier().await,
            }
        })
    }

    /// A blocking barrier.
    pub fn synchronize(self: &Rc<Self>) -> Channel {
        let (channel, barrier) = self.begin_barrier();
        progress::block_on(barrier);
        channel
    }
}

/// Checks how a `collect` ended.
#[inline]
pub fn check_collected(completion: Completion) -> Result {
    let agreed = completion.outcome == Outcome::Done;
    ensure!(agreed, MPI_ERR_TRUNCATE, "the ranks gave mismatched counts, datatypes or operations");
    Ok(())
}

impl Channel {
    /// The same channel within the caller's own group.
    pub fn local(&self) -> Channel {
        Channel { local: true, ..self.clone() }
    }

    pub fn peers(&self) -> &Group {
        if self.local { &self.comm.group } else { self.comm.peers() }
    }

    pub fn link(&self, rank: u32) -> Link {
        let (context, tag) = (self.comm.context | 1, self.sequence as i32 & i32::MAX);
        Link { context, peer: self.peers().member(rank), label: self.comm.rank, tag }
    }

    pub fn send(&self, rank: u32, data: Span) -> Operation {
        self.link(rank).send(data)
    }

    /// The completion's `length` is the message's, which may be more or less than the buffer's.
    pub fn receive(&self, rank: u32, buffer: Span) -> Operation {
        self.link(rank).receive(buffer)
    }

    /// Receives from any rank. The completion's `label` is the sender's rank in its group.
    pub fn receive_any(&self, buffer: Span) -> Operation {
        progress::take_turn();
        Operation::receive(Pattern { source: MPI_ANY_SOURCE, ..self.link(0).pattern() }, buffer)
    }

    /// A barrier made of messages, over both groups. It gathers along the tree of `broadcast`.
    pub async fn barrier(&self) {
        let (local, node) = (self.local(), Node::new(self.comm.rank, self.comm.size(), 0));
        let mut level = 0;
        while let Some(child) = node.child(level) {
            local.receive(child, Span::EMPTY).await;
            level += 1;
        }
        if let Some(parent) = node.parent() {
            local.send(parent, Span::EMPTY).await;
        } else if self.comm.is_inter() && !self.local {
            let sent = self.send(0, Span::EMPTY);
            self.receive(0, Span::EMPTY).await;
            sent.await;
        }
        local.broadcast(Span::EMPTY, 0).await;
    }

    /// Copies `root`'s bytes to all of the caller's own group, along a binomial tree. Returns the
    /// length of the message that arrived.
    pub async fn broadcast(&self, data: Span, root: u32) -> u32 {
        let (local, node) = (self.local(), Node::new(self.comm.rank, self.comm.size(), root));
        let mut length = data.len();
        if let Some(parent) = node.parent() {
            length = local.receive(parent, data).await.length;
        }
        let mut sends = Vec::new();
        for child in node.children() {
            sends.push(local.send(child, data.slice(0, length)));
        }
        for send in sends {
            send.await;
        }
        length
    }

    /// `broadcast` of words whose number only `root` knows.
    pub async fn broadcast_words(&self, mut words: Vec<u32>, root: u32) -> Result<Vec<u32>> {
        let mut length = [words.len() as u32];
        self.broadcast(Span::of_mut(&mut length), root).await;
        if self.comm.rank != root {
            words = with_capacity(length[0] as usize)?;
            words.resize(length[0] as usize, 0);
        }
        self.broadcast(Span::of_mut(&mut words), root).await;
        Ok(words)
    }

    /// A context that is new with this call. Members that give different colours get different ones.
    pub fn new_context(&self, colour: u32) -> u64 {
        Purpose::Child.context(self.comm.context, [self.sequence, colour])
    }

    /// The caller's new communicator, without a handle. Groups that are made in one call must be
    /// disjoint, and the caller a member of `group`.
    pub fn child(&self, group: Rc<Group>, remote: Option<Rc<Group>>) -> Rc<Comm> {
        let colour =
            group.member(0).min(remote.as_ref().map_or(u32::MAX, |remote| remote.member(0)));
        self.comm.offspring(self.new_context(colour), group, remote)
    }

    /// A new communicator of the same members, without a handle, a topology or attributes.
    pub fn duplicate(&self) -> Rc<Comm> {
        self.child(self.comm.group.clone(), self.comm.remote.clone())
    }
}
