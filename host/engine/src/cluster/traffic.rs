//! Messages and one-sided access between ranks of different processes.

use super::link::{Arrival, Content, Link, Packet};
use crate::contract::{Access, Completion, Outcome, SendMode, Update};
use crate::evidence::Envelope;
use crate::sync::Ordering::{Relaxed, SeqCst};
use crate::transport::{Body, MESSAGE_OVERHEAD, Withdrawal};
use crate::{Context, Host, Job, Place, Rank, Token, lock};

/// The bytes of copied messages that one process may have waiting in another.
const DEBT_LIMIT: u64 = 64 << 20;

/// Arrivals that one look takes in, so that a flood does not keep a rank from its own work.
const ARRIVALS_PER_LOOK: usize = 256;

impl<H: Host> Job<H> {
    /// The way to a rank that another process holds.
    #[inline]
    pub(crate) fn remote(&self, rank: Rank) -> Option<Remote<'_, H>> {
        let link = self.host.link().filter(|_| !self.local.contains(&rank))?;
        let process = self.options().share?.process_of(rank, self.size);
        Some(Remote { job: self, link, process })
    }

    pub(super) fn tell(&self, process: u32, content: Content) {
        if let Some(link) = self.host.link() {
            Remote { job: self, link, process }.post(content, &[]);
        }
    }

    /// Takes in what other processes have sent. The engine does so whenever a rank waits; a host
    /// must also do so now and then, since all its ranks may be computing.
    #[inline]
    pub fn progress(&self) {
        let Some(link) = self.host.link() else { return };
        let Ok(mut census) = self.cluster.census.try_lock() else { return };
        let mut storage = std::mem::take(&mut census.storage);
        for _ in 0..ARRIVALS_PER_LOOK {
            match link.fetch(&mut storage) {
                None => break,
                Some(Arrival::Transferred(rank, completion)) => self.complete(rank, completion),
                Some(Arrival::Packet { process, packet: Packet(content), .. })
                    if !content.is_counted() =>
                {
                    self.take_word(&mut census, process, content);
                    continue;
                }
                Some(Arrival::Packet { process, packet: Packet(content), payload }) => {
                    Remote { job: self, link, process }.take(content, payload);
                }
            }
            self.cluster.ended.fetch_add(1, SeqCst);
            // A rank that waits in place should not pay for one more look.
            if self.dedicated && self.local.clone().any(|rank| self.has_completion(rank)) {
                break;
            }
        }
        census.storage = storage;
    }
}

/// Another process.
pub(crate) struct Remote<'a, H> {
    job: &'a Job<H>,
    link: &'a dyn Link,
    process: u32,
}

impl<H: Host> Remote<'_, H> {
    fn post(&self, content: Content, payload: &[u8]) {
        if content.is_counted() {
            self.job.cluster.begun.fetch_add(1, SeqCst);
        }
        self.link.post(self.process, &Packet(content), payload);
    }

    fn read(&self, from: Place, length: u32, onto: &mut smallvec::SmallVec<[u8; 64]>) {
        let start = onto.len();
        onto.resize(start + length as usize, 0);
        self.job.host.read(from, &mut onto[start..]);
    }

    /// Returns whether the send is complete.
    pub fn send(&self, token: Token, from: Place, envelope: Envelope, mode: SendMode) -> bool {
        let debt = &self.job.cluster.debts[self.process as usize];
        let cost = u64::from(envelope.length) + MESSAGE_OVERHEAD;
        let eager = mode.may_copy(envelope.length) && debt.load(Relaxed) + cost <= DEBT_LIMIT;
        if eager {
            debt.fetch_add(cost, Relaxed);
            let mut payload = Default::default();
            self.read(from, envelope.length, &mut payload);
            self.post(Content::Message(envelope, token), &payload);
        } else {
            self.post(Content::Offer { envelope, address: from.address, token }, &[]);
        }
        eager
    }

    /// A copied message of this process's has been received.
    pub fn credit(&self, length: u32) {
        let credit = &self.job.cluster.credits[self.process as usize];
        if credit.fetch_add(u64::from(length) + MESSAGE_OVERHEAD, Relaxed) > DEBT_LIMIT / 16 {
            self.post(Content::Credit(credit.swap(0, Relaxed)), &[]);
        }
    }

    /// Fetches the data of an offer. `then` completes the receive.
    pub fn accept(&self, from: Place, token: Token, to: Place, length: u32, then: Completion) {
        let _order = lock(&self.job.cluster.accepting);
        self.job.cluster.begun.fetch_add(1, SeqCst);
        self.link.receive_bulk(self.process, to, length, then);
        self.post(Content::Accept { sender: from.rank, address: from.address, length, token }, &[]);
    }

    pub fn withdraw(&self, withdrawal: Withdrawal) {
        self.post(Content::Withdraw(withdrawal), &[]);
    }

    pub fn complete(&self, rank: Rank, completion: Completion) {
        self.post(Content::Complete(rank, completion), &[]);
    }

    /// Starts an access of `length` bytes.
    pub fn access(&self, rank: Rank, access: Access, length: u32) {
        let mut payload = Default::default();
        for address in access.operands().into_iter().flatten() {
            self.read(Place { rank, address }, length, &mut payload);
        }
        self.post(Content::Access(rank, access), &payload);
    }

    pub fn lock(&self, rank: Rank, token: Token, window: Context, target: Rank, exclusive: bool) {
        self.post(Content::Lock { rank, token, window, target, exclusive }, &[]);
    }

    pub fn unlock(&self, rank: Rank, window: Context, target: Rank) {
        self.post(Content::Unlock { rank, window, target }, &[]);
    }

    fn take(&self, content: Content, payload: &[u8]) {
        let job = self.job;
        match content {
            Content::Message(envelope, token) => {
                job.arrive(envelope, token, Body::Copied(payload.into()));
            }
            Content::Offer { envelope, address, token } => {
                job.arrive(envelope, token, Body::Lent { address, held: false });
            }
            Content::Accept { sender, address, length, token } => {
                job.cluster.begun.fetch_add(1, SeqCst);
                let (from, then) =
                    (Place { rank: sender, address }, Completion::bare(token, Outcome::Done));
                self.link.send_bulk(self.process, from, length, then);
            }
            Content::Credit(bytes) => {
                _ = job.cluster.debts[self.process as usize].fetch_sub(bytes, Relaxed)
            }
            Content::Withdraw(withdrawal) => job.withdraw(withdrawal),
            Content::Complete(rank, completion) => job.complete(rank, completion),
            Content::Access(rank, access) => self.serve(rank, access, payload),
            Content::Accessed { rank, completion, address } => {
                job.host.write(Place { rank, address }, payload);
                job.complete(rank, completion);
            }
            Content::Lock { rank, token, window, target, exclusive } => {
                if let Some(completion) = job.request_lock(rank, token, window, target, exclusive) {
                    self.complete(rank, completion);
                }
            }
            Content::Unlock { rank, window, target } => job.release_lock(rank, window, target),
            Content::Question => job.question_all(),
            Content::Ending { needs_answers } => _ = job.begin_ending_here(needs_answers),
            _ => {}
        }
    }

    /// Carries out another process's access. Its operands' addresses become offsets in the payload.
    fn serve(&self, rank: Rank, mut access: Access, payload: &[u8]) {
        let address = access.fetch.unwrap_or(0);
        (access.origin, access.fetch) = (0, access.fetch.map(|_| 0));
        if let Update::ReplaceIfEqual(comparand) = &mut access.update {
            *comparand = (payload.len() / 2) as u32;
        }
        let mut carried = Carried { host: &self.job.host, payload, fetched: Vec::new() };
        let completion = Completion::bare(access.token, self.job.apply(&access, &mut carried));
        self.post(Content::Accessed { rank, completion, address }, &carried.fetched);
    }
}

/// The operands of an access that came in a packet.
struct Carried<'a, H> {
    host: &'a H,
    payload: &'a [u8],
    fetched: Vec<u8>,
}

impl<H: Host> crate::transport::Origin for Carried<'_, H> {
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
