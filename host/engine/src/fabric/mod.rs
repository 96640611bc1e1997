//! How data travels between ranks. It knows nothing of matching, or of what a window allows.
//!
//! A [`Transport`] takes a message or a request to the process that holds its target. There the
//! room above serves it: at once through shared memory, or as a [`Server`] when a packet arrives
//! from another process or over a simulated machine's network.

mod completions;
mod cooperative;
mod mailbox;
mod network;
pub mod ring;
mod shared;
pub mod site;

use std::sync::Arc;

use smallvec::SmallVec;

use completions::Completions;
pub use cooperative::Buffers;
use cooperative::Invitations;
pub use mailbox::{Mailbox, Mailboxes};
use network::Traffic;
use site::Site;

use crate::contract::Envelope;
use crate::contract::{Completion, Fault, WindowRequest, Withdrawal};
use crate::events::{Events, Moment, Note};
use crate::limits::{self, cost};
use crate::link::Control;
use crate::ranks::Ranks;
use crate::scheduler::Scheduler;
use crate::sync::Mutex;
use crate::{Host, Options, Place, Rank, Token};

/// A copy of a message. A short one needs no allocation.
pub type Bytes = SmallVec<[u8; 16]>;

/// A message that no receive has taken yet. It is passed by reference, since moving bytes that were
/// only just written stalls the processor.
pub struct Message {
    pub envelope: Envelope,
    /// The token of its send.
    pub token: Token,
    pub body: Body,
    pub note: Note,
}

pub enum Body {
    /// Eager: the send is complete, and this is its data. If it `was_held`, that is only because the
    /// whole job stood still.
    Copied { bytes: Bytes, was_held: bool },
    /// Rendezvous: the send is pending, and its data lies in the sender's memory. If it is `held`,
    /// that is only because of `--check`.
    Lent { address: u32, held: bool },
}

impl Message {
    #[inline(always)]
    pub fn eager(envelope: Envelope, token: Token, bytes: &[u8]) -> Self {
        let body = Body::Copied { bytes: Bytes::from_slice(bytes), was_held: false };
        Self { envelope, token, body, note: Note::default() }
    }

    /// Moves it out of its place, where its envelope stays.
    pub fn take(&mut self) -> Self {
        let body = std::mem::replace(&mut self.body, Body::Lent { address: 0, held: false });
        Self { body, note: std::mem::take(&mut self.note), ..*self }
    }

    /// What it takes of its receiver's budget.
    #[inline]
    pub fn cost(&self) -> u64 {
        match &self.body {
            Body::Copied { bytes, .. } => cost::queued_message(bytes.len() as u32),
            Body::Lent { .. } => 0,
        }
    }
}

/// Whether a send may complete before it is received.
#[derive(Clone, Copy, PartialEq)]
pub enum Eager {
    Yes,
    /// It could, but for `--check`.
    Held,
    No,
}

/// Where a matched message goes.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub to: Place,
    pub length: u32,
    pub completion: Completion,
    /// The sender is still in its call, which needs no completion.
    pub by_sender: bool,
}

/// The side of a one-sided access that is not the window.
pub trait Operands {
    fn read(&self, address: u32, into: &mut [u8]);
    fn put(&self, address: u32, to: Place, length: u32);
    fn fetch(&mut self, from: Place, address: u32, length: u32);
}

/// The way to one other rank.
pub trait Transport {
    /// Takes a lent message to `arrive`. Returns whether the send is complete.
    fn send(
        &self,
        message: &mut Message,
        eager: Eager,
        arrive: impl FnOnce(&mut Message) -> bool,
    ) -> bool;

    /// Moves the data of a message from that rank. Returns the receive's completion, unless it is
    /// still to come.
    fn deliver(&self, message: &Message, delivery: Delivery) -> Option<Completion>;

    /// A message from that rank has left its queue.
    fn release(&self, message: &Message);

    fn withdraw(&self, withdrawal: Withdrawal, serve: impl FnOnce(Withdrawal));

    /// Takes `rank`'s request to `serve`. Returns its completion, unless it is still to come.
    fn request(
        &self,
        rank: Rank,
        request: WindowRequest,
        serve: impl FnOnce(WindowRequest, &mut dyn Operands) -> Option<Completion>,
    ) -> Option<Completion>;

    fn complete(&self, rank: Rank, completion: Completion);
}

/// Who serves what arrives later.
pub trait Server {
    fn arrive(&self, message: Message);
    fn withdraw(&self, withdrawal: Withdrawal);
    fn serve(
        &self,
        rank: Rank,
        request: WindowRequest,
        with: &mut dyn Operands,
    ) -> Option<Completion>;
    fn control(&self, process: u32, control: Control);
}

/// Evaluates an expression with the [`Transport`] to a rank. A virtual call would show in a
/// message's latency.
macro_rules! via {
    ($fabric:expr, $rank:expr, |$transport:ident| $body:expr) => {
        match $fabric.peer_of($rank) {
            Some($transport) => $body,
            None if let Some($transport) = $fabric.network() => $body,
            None => {
                let $transport = $fabric.shared_memory();
                $body
            }
        }
    };
}
pub(crate) use via;

pub struct Fabric<H> {
    pub ranks: Arc<Ranks<H>>,
    pub scheduler: Arc<Scheduler<H>>,
    /// `None` unless the job is observed.
    pub events: Option<Arc<Events>>,
    /// Every rank has a core to itself, so waiting in place is quicker than parking.
    dedicated: bool,
    completions: Box<[Completions]>,
    /// By worker.
    invitations: Invitations,
    /// The most that one rank's eager messages may cost.
    pub queue_bytes: u64,
    pub site: Site,
    /// `None` but on a simulated machine.
    traffic: Option<Box<Mutex<Traffic>>>,
}

impl<H: Host> Fabric<H> {
    pub fn new(
        ranks: Arc<Ranks<H>>,
        scheduler: Arc<Scheduler<H>>,
        events: Option<Arc<Events>>,
        options: &Options,
    ) -> Self {
        let dedicated = options.spin && options.local_room() <= options.workers;
        let completions = ranks.possible().map(|_| Completions::default()).collect();
        let queue_bytes = limits::queue_bytes(ranks.local().len() as u32, options.budget());
        let traffic = options.machine.as_ref().map(|machine| Traffic::new(machine, options));
        let (site, traffic) = (Site::new(options), traffic.map(|it| Mutex::new(it).into()));
        let invitations = (0..options.workers.max(1)).map(|_| <_>::default()).collect();
        Self {
            ranks,
            scheduler,
            events,
            dedicated,
            completions,
            invitations,
            queue_bytes,
            site,
            traffic,
        }
    }

    /// Whether mailboxes have rings, which carry no notes and so cannot serve an observed job.
    #[inline]
    pub fn has_rings(&self) -> bool {
        self.dedicated && self.events.is_none()
    }

    /// Tells the observers something, if there are any.
    #[inline]
    pub fn observe<T: Default>(&self, tell: impl FnOnce(Moment) -> T) -> T {
        self.events.as_ref().map_or_else(T::default, |events| tell(events.at(self.ranks.time())))
    }

    /// See [`Moment::note`].
    #[inline]
    pub fn note(&self, rank: Rank, collective: bool) -> Result<Note, Fault> {
        let Some(events) = &self.events else { return Ok(Note::default()) };
        self.ranks[rank].budget.require_margin()?;
        Ok(events.at(self.ranks.time()).note(rank, collective))
    }

    /// Ends an operation of any rank of the job.
    pub fn complete(&self, rank: Rank, completion: Completion) {
        via!(self, rank, |transport| transport.complete(rank, completion));
    }
}
