//! The transport between processes, over the site's MPI.

use std::time::Duration;

use smallvec::SmallVec;

use super::{Body, Delivery, Eager, Fabric, Message, Operands, Server, Transport};
use crate::contract::{Completion, Outcome, Update, WindowRequest, Withdrawal};
use crate::limits::cost;
use crate::link::{Arrival, Content, Control, Link, Packet};
use crate::sync::Ordering::{Relaxed, SeqCst};
use crate::sync::{AtomicU64, Mutex};
use crate::{Host, Options, Place, Rank, Share, limits, lock};

/// How long a thread sleeps between looks at the link, since an arrival wakes nobody.
pub const NAP: Duration = Duration::from_micros(100);

/// Arrivals that one look takes in, so that a flood does not keep a rank from its own work.
const ARRIVALS_PER_LOOK: usize = 256;

/// One process's dealings with the others.
pub struct Site {
    pub share: Share,
    /// The bytes of eager messages that one process may have waiting in another.
    debt_limit: u64,
    /// By process: those that it may still be holding for us, and those of its own that were
    /// received here since we last told it.
    accounts: Box<[(AtomicU64, AtomicU64)]>,
    /// Packets that can set ranks going, and bulk transfers, that this process has begun.
    pub begun: AtomicU64,
    /// Those that have ended here.
    pub ended: AtomicU64,
    /// Keeps bulk receives in the order of their acceptances.
    accepting: Mutex<()>,
    /// Held by the one thread that takes in arrivals.
    storage: Mutex<Vec<u8>>,
}

impl Site {
    pub fn new(options: &Options) -> Self {
        let share = options.share.unwrap_or(Share { process: 0, processes: 1 });
        let accounts = (0..share.processes).map(|_| Default::default()).collect();
        let (begun, ended, accepting, storage) = Default::default();
        let debt_limit = limits::queue_bytes(1, options.budget());
        Self { share, debt_limit, accounts, begun, ended, accepting, storage }
    }
}

impl<H: Host> Fabric<H> {
    /// The process that holds a rank, unless this one does.
    #[inline(always)]
    pub fn peer_of(&self, rank: Rank) -> Option<Peer<'_, H>> {
        let link = self.ranks.host.link().filter(|_| !self.ranks.local().contains(&rank))?;
        let process = self.site.share.process_of(rank, self.ranks.all().end);
        Some(Peer { fabric: self, link, process })
    }

    pub fn tell(&self, process: u32, control: Control) {
        if let Some(link) = self.ranks.host.link() {
            Peer { fabric: self, link, process }.post(Content::Control(control), &[]);
        }
    }

    /// Takes in what other processes have sent.
    #[inline]
    pub fn progress(&self, server: &impl Server) {
        let Some(link) = self.ranks.host.link() else { return };
        let Ok(mut storage) = self.site.storage.try_lock() else { return };
        for _ in 0..ARRIVALS_PER_LOOK {
            let mut counted = true;
            match link.fetch(&mut storage) {
                None => break,
                Some(Arrival::Transferred(rank, completion)) => {
                    self.complete_here(rank, completion)
                }
                Some(Arrival::Packet { process, packet: Packet(content), payload }) => {
                    counted = content.is_counted();
                    Peer { fabric: self, link, process }.take(content, payload, server);
                }
            }
            self.site.ended.fetch_add(counted.into(), SeqCst);
            // A rank that waits in place should not pay for one more look.
            if self.dedicated && self.ranks.local().any(|rank| self.has_completion(rank)) {
                break;
            }
        }
    }
}

/// Another process.
pub struct Peer<'a, H> {
    fabric: &'a Fabric<H>,
    link: &'a dyn Link,
    process: u32,
}

impl<H: Host> Peer<'_, H> {
    fn post(&self, content: Content, payload: &[u8]) {
        self.fabric.site.begun.fetch_add(content.is_counted().into(), SeqCst);
        self.link.post(self.process, &Packet(content), payload);
    }

    /// Posts a packet whose payload is `length` bytes from each of `places`.
    fn post_from(&self, content: Content, places: impl Iterator<Item = Place>, length: u32) {
        let mut payload = SmallVec::<[u8; 64]>::new();
        for from in places {
            let start = payload.len();
            payload.resize(start + length as usize, 0);
            self.fabric.ranks.host.read(from, &mut payload[start..]);
        }
        self.post(content, &payload);
    }

    fn take(&self, content: Content, payload: &[u8], server: &impl Server) {
        let Fabric { site, ranks, .. } = self.fabric;
        match content {
            Content::Eager(envelope, token) => {
                server.arrive(Message::eager(envelope, token, payload))
            }
            Content::Offer(envelope, token, address) => {
                let body = Body::Lent { address, held: false };
                server.arrive(Message { envelope, token, body, note: Default::default() });
            }
            Content::Accept(from, token, length) => {
                site.begun.fetch_add(1, SeqCst);
                let then = Completion::bare(token, Outcome::Done);
                self.link.send_bulk(self.process, from, length, then);
            }
            Content::Credit(bytes) => {
                site.accounts[self.process as usize].0.fetch_sub(bytes, Relaxed);
            }
            Content::Withdraw(withdrawal) => server.withdraw(withdrawal),
            Content::Window(rank, mut request) => {
                let mut address = 0;
                // The operands' addresses become offsets in the payload.
                if let WindowRequest::Access(access) = &mut request {
                    access.origin = 0;
                    address = access.fetch.as_mut().map_or(0, std::mem::take);
                    if let Update::ReplaceIfEqual(comparand) = &mut access.update {
                        *comparand = (payload.len() / 2) as u32;
                    }
                }
                let mut carried = Carried { host: &ranks.host, payload, fetched: Vec::new() };
                if let Some(completion) = server.serve(rank, request, &mut carried) {
                    self.post(
                        Content::Complete(Place { rank, address }, completion),
                        &carried.fetched,
                    );
                }
            }
            Content::Complete(place, completion) => {
                ranks.host.write(place, payload);
                self.fabric.complete_here(place.rank, completion);
            }
            Content::Control(control) => server.control(self.process, control),
        }
    }
}

impl<H: Host> Transport for Peer<'_, H> {
    fn send(
        &self,
        message: &mut Message,
        eager: Eager,
        _: impl FnOnce(&mut Message) -> bool,
    ) -> bool {
        let Message { envelope, token, body: Body::Lent { address, .. }, .. } = *message else {
            return true;
        };
        let (site, cost) = (&self.fabric.site, cost::queued_message(envelope.length));
        let (debt, _) = &site.accounts[self.process as usize];
        let eager = eager != Eager::No && debt.load(Relaxed) + cost <= site.debt_limit;
        if eager {
            debt.fetch_add(cost, Relaxed);
            let from = Place { rank: envelope.source, address };
            self.post_from(Content::Eager(envelope, token), [from].into_iter(), envelope.length);
        } else {
            self.post(Content::Offer(envelope, token, address), &[]);
        }
        eager
    }

    fn deliver(&self, message: &Message, delivery: Delivery) -> Option<Completion> {
        let Body::Lent { address, .. } = message.body else {
            self.release(message);
            return self.fabric.shared_memory().deliver(message, delivery);
        };
        let Delivery { to, length, completion, .. } = delivery;
        let _order = lock(&self.fabric.site.accepting);
        self.fabric.site.begun.fetch_add(1, SeqCst);
        self.link.receive_bulk(self.process, to, length, completion);
        let from = Place { rank: message.envelope.source, address };
        self.post(Content::Accept(from, message.token, length), &[]);
        None
    }

    fn release(&self, message: &Message) {
        let (_, credit) = &self.fabric.site.accounts[self.process as usize];
        if credit.fetch_add(message.cost(), Relaxed) > self.fabric.site.debt_limit / 16 {
            self.post(Content::Credit(credit.swap(0, Relaxed)), &[]);
        }
    }

    fn withdraw(&self, withdrawal: Withdrawal, _: impl FnOnce(Withdrawal)) {
        self.post(Content::Withdraw(withdrawal), &[]);
    }

    fn request(
        &self,
        rank: Rank,
        request: WindowRequest,
        _: impl FnOnce(WindowRequest, &mut dyn Operands) -> Option<Completion>,
    ) -> Option<Completion> {
        let (operands, length) = match &request {
            WindowRequest::Access(access) => (access.operands(), access.length().unwrap_or(0)),
            _ => ([None; 2], 0),
        };
        let places = operands.into_iter().flatten().map(|address| Place { rank, address });
        self.post_from(Content::Window(rank, request), places, length);
        None
    }

    fn complete(&self, rank: Rank, completion: Completion) {
        self.post(Content::Complete(Place { rank, address: 0 }, completion), &[]);
    }
}

/// The operands of an access that came in a packet.
struct Carried<'a, H> {
    host: &'a H,
    payload: &'a [u8],
    fetched: Vec<u8>,
}

impl<H: Host> Operands for Carried<'_, H> {
    fn read(&self, address: u32, into: &mut [u8]) {
        into.copy_from_slice(&self.payload[address as usize..][..into.len()]);
    }

    fn put(&self, address: u32, to: Place, length: u32) {
        self.host.write(to, &self.payload[address as usize..][..length as usize]);
    }

    fn fetch(&mut self, from: Place, address: u32, length: u32) {
        self.fetched.resize((address + length) as usize, 0);
        self.host.read(from, &mut self.fetched[address as usize..]);
    }
}
