//! The transport of a simulated machine: it delays what it carries, and serves it when it arrives.

mod algorithms;
mod gates;
mod links;
mod traffic;

pub use traffic::Traffic;
use traffic::{Channel, Continuation, Event, Flow, Payload};

use super::{Body, Bytes, Delivery, Eager, Fabric, Message, Server, Transport};
use super::{Operands, shared::Lender};
use crate::contract::diagnostics::Collective;
use crate::contract::{Completion, Envelope, Outcome, SendMode, WindowRequest, Withdrawal};
use crate::limits::cost;
use crate::ranks::Dependency;
use crate::sync::Mutex;
use crate::{Context, Host, Place, Rank, lock};

/// What a rank's eager messages may cost that have not left it yet. Past that, a send waits for its
/// link, as on a socket.
const SEND_BUFFER: u64 = 1 << 20;

pub struct Network<'a, H> {
    fabric: &'a Fabric<H>,
    traffic: &'a Mutex<Traffic>,
}

impl<H> Fabric<H> {
    #[inline(always)]
    pub fn network(&self) -> Option<Network<'_, H>> {
        self.traffic.as_deref().map(|traffic| Network { fabric: self, traffic })
    }
}

/// What an eager message takes of a buffer or a queue.
fn weight(envelope: &Envelope) -> u64 {
    cost::queued_message(envelope.length)
}

impl<H: Host> Network<'_, H> {
    /// Changes the traffic, and tells the scheduler when it is next due.
    fn change<T>(&self, change: impl FnOnce(&mut Traffic) -> T) -> T {
        let mut traffic = lock(self.traffic);
        let result = change(&mut traffic);
        let timeline = self.fabric.scheduler.timeline.iter();
        timeline.for_each(|timeline| lock(timeline).expect_transfer(traffic.next_due()));
        result
    }

    /// The caller's time, and the dependency of a transfer that it begins.
    fn present(&self) -> (u64, Dependency) {
        let clocks = self.fabric.ranks.clocks();
        (clocks.time(), clocks.dependency())
    }

    fn flow(
        &self,
        (from, to): (Rank, Rank),
        channel: Channel,
        bytes: u32,
        payload: Payload,
    ) -> Flow {
        Flow { from, to, channel, bytes, has_latency: true, dependency: self.present().1, payload }
    }

    /// Sends a flow at the caller's time, which the job may not have reached yet.
    fn post(&self, flow: Flow) {
        let clocks = self.fabric.ranks.clocks();
        let (instant, now) = (clocks.time(), clocks.now);
        drop(clocks);
        self.change(|traffic| match instant > now {
            true => traffic.schedule(instant, Event::Start(flow.into())),
            false => traffic.start(now, flow),
        });
    }

    /// Has a flow arrive after `delay`, past all links.
    fn arrive_after(&self, flow: Flow, delay: u64) {
        let instant = self.fabric.ranks.time().saturating_add(delay);
        self.change(|traffic| traffic.schedule(instant, Event::Arrive(flow.into())));
    }

    /// The same at once, for a collective whose algorithm began at `since` and has been paid for.
    fn arrive_free(&self, mut flow: Flow, since: u64) {
        flow.dependency.since = since;
        self.arrive_after(flow, 0);
    }

    /// Sends the envelope of a message that waits for its receive.
    fn offer(&self, message: Message) {
        let Envelope { source, destination, .. } = message.envelope;
        let paid_since = lock(self.traffic).gates.paid_since(&message.envelope);
        let flow =
            self.flow((source, destination), Channel::Envelopes, 0, Payload::Message(message));
        match paid_since {
            Some(since) => self.arrive_free(flow, since),
            None => self.post(flow),
        }
    }

    fn copy_aside(&self, message: &mut Message) {
        if let Body::Lent { address, .. } = message.body {
            let Envelope { source: rank, length, .. } = message.envelope;
            let mut bytes = Bytes::from_elem(0, length as usize);
            self.fabric.ranks.host.read(Place { rank, address }, &mut bytes);
            message.body = Body::Copied { bytes, was_held: false };
        }
    }

    fn complete_now(&self, rank: Rank, completion: Completion) {
        self.fabric.complete_here(rank, completion);
        self.fabric.scheduler.notify(rank);
    }

    /// The first member has entered a collective that libmpi carries out.
    pub fn announce(&self, context: Context, sequence: u32, name: &str) {
        if let Some(collective) = Collective::named(name) {
            lock(self.traffic).gates.set_up(gates::key_of_call(context, sequence), collective);
        }
    }

    /// The last has.
    pub fn gathered(&self, context: Context, sequence: u32, mut members: Vec<Rank>) {
        let (key, (instant, dependency)) = (gates::key_of_call(context, sequence), self.present());
        if lock(self.traffic).gates.is_shut(key) {
            members.sort_unstable();
            // A moment later, when that member has sent its first messages too.
            let event = Event::Gathered(key, members, dependency);
            self.change(|traffic| traffic.schedule(instant.saturating_add(1), event));
        }
    }

    /// Ends a collective that the engine has carried out, once its algorithm has had its time.
    pub fn finish(&self, collective: Collective, bytes: u32, completions: Vec<(Rank, Completion)>) {
        let (members, (instant, dependency)) = (completions.iter().map(|it| it.0), self.present());
        let call = (collective, bytes, members.collect());
        self.change(|traffic| {
            traffic.run(instant, call, dependency, Continuation::Complete(completions))
        });
    }

    /// For a job that stands still: lets the messages go on that wait for all members of their
    /// collectives, as a program may count on that. Returns whether there were any.
    pub fn lift_gates(&self) -> bool {
        let held = lock(self.traffic).gates.lift();
        let any = !held.is_empty();
        for mut message in held {
            let (Envelope { source, length, .. }, token) = (message.envelope, message.token);
            let limit = self.fabric.ranks[source].eager_limit.load(crate::sync::Ordering::Relaxed);
            let eager =
                if SendMode::Standard.may_copy(length, limit) { Eager::Yes } else { Eager::No };
            if self.send(&mut message, eager, |_| false) {
                self.complete_now(source, Completion::bare(token, Outcome::Done));
            }
        }
        any
    }

    /// Does what is due first.
    pub fn carry(&self, server: &impl Server) {
        let Some(event) = self.change(Traffic::step) else { return };
        let serve = |dependency: &Dependency| {
            let mut clocks = self.fabric.ranks.clocks();
            clocks.serving = Some(dependency.clone());
            clocks.now
        };
        match event {
            Event::Leave(mut flow) => {
                let now = serve(&flow.dependency);
                match &mut flow.payload {
                    Payload::Message(message @ Message { body: Body::Copied { .. }, .. }) => {
                        lock(self.traffic).buffered[flow.from as usize] -=
                            weight(&message.envelope);
                    }
                    Payload::Unsent(message) => {
                        self.copy_aside(message);
                        self.complete_now(
                            flow.from,
                            Completion::bare(message.token, Outcome::Done),
                        );
                    }
                    _ => {}
                }
                self.change(|traffic| traffic.pass_on(now, flow));
            }
            Event::Arrive(flow) => {
                serve(&flow.dependency);
                self.unload(*flow, server);
            }
            Event::Gathered(key, members, dependency) => {
                let now = serve(&dependency);
                self.change(|traffic| {
                    if let Some((collective, bytes)) = traffic.gates.measure(key, members.len()) {
                        traffic.run(
                            now,
                            (collective, bytes, members),
                            dependency,
                            Continuation::Open(key),
                        );
                    }
                });
            }
            Event::Finish(running) => {
                serve(&running.dependency);
                match running.continuation {
                    Continuation::Complete(completions) => {
                        completions.into_iter().for_each(|(rank, it)| self.complete_now(rank, it));
                    }
                    Continuation::Open(key) => {
                        let held = lock(self.traffic).gates.open(key, running.dependency.since);
                        held.into_iter().for_each(|message| self.offer(message));
                    }
                }
            }
            Event::Start(_) | Event::Link(..) | Event::Stage(_) => {}
        }
    }

    fn unload(&self, Flow { from, to, payload, .. }: Flow, server: &impl Server) {
        let host = &self.fabric.ranks.host;
        match payload {
            Payload::Message(message) | Payload::Unsent(message) => server.arrive(message),
            Payload::Data { from, to, length, completions: [sent, received] } => {
                host.copy(from, to, length);
                self.complete_now(from.rank, sent);
                self.fabric.complete_here(to.rank, received);
            }
            Payload::Withdrawal(withdrawal) => server.withdraw(withdrawal),
            Payload::Request(request) => {
                let fetched = match &request {
                    WindowRequest::Access(access) => access.fetch.and(access.length()),
                    _ => None,
                };
                if let Some(completion) = server.serve(from, request, &mut Lender(host, from)) {
                    let (bytes, payload) = (fetched.unwrap_or(0), Payload::Completion(completion));
                    self.post(self.flow((to, from), Channel::Data, bytes, payload));
                }
            }
            Payload::Completion(completion) => self.fabric.complete_here(to, completion),
        }
        self.fabric.scheduler.notify(to);
    }
}

impl<H: Host> Transport for Network<'_, H> {
    #[cold]
    #[inline(never)]
    fn send(
        &self,
        message: &mut Message,
        eager: Eager,
        _: impl FnOnce(&mut Message) -> bool,
    ) -> bool {
        let mut message = message.take();
        if let Body::Lent { held, .. } = &mut message.body {
            *held = eager == Eager::Held;
        }
        let (envelope, mut traffic) = (message.envelope, lock(self.traffic));
        let Some(mut message) = traffic.gates.hold(message) else { return false };
        let Envelope { source, destination, length, .. } = envelope;
        let unreceived = traffic.unreceived[destination as usize] + weight(&envelope);
        if eager != Eager::Yes
            || unreceived > self.fabric.queue_bytes
            || traffic.gates.paid_since(&envelope).is_some()
        {
            drop(traffic);
            self.offer(message);
            return false;
        }
        traffic.unreceived[destination as usize] = unreceived;
        let has_room = traffic.buffered[source as usize] < SEND_BUFFER;
        if has_room {
            traffic.buffered[source as usize] += weight(&envelope);
            self.copy_aside(&mut message);
        }
        drop(traffic);
        let payload = if has_room { Payload::Message(message) } else { Payload::Unsent(message) };
        self.post(self.flow((source, destination), Channel::Envelopes, length, payload));
        has_room
    }

    #[cold]
    #[inline(never)]
    fn deliver(&self, message: &Message, delivery: Delivery) -> Option<Completion> {
        let Body::Lent { address, .. } = message.body else {
            self.release(message);
            return self.fabric.shared_memory().deliver(message, delivery);
        };
        let Delivery { to, length, completion, by_sender } = delivery;
        let from = Place { rank: message.envelope.source, address };
        let completions = [Completion::bare(message.token, Outcome::Done), completion];
        let payload = Payload::Data { from, to, length, completions };
        let flow = self.flow((from.rank, to.rank), Channel::Data, length, payload);
        let paid_since = lock(self.traffic).gates.paid_since(&message.envelope);
        match paid_since {
            Some(since) => self.arrive_free(flow, since),
            // If the receive was waiting, the envelope has just had the message's latency.
            None => self.post(Flow { has_latency: !by_sender, ..flow }),
        }
        None
    }

    fn release(&self, message: &Message) {
        let unreceived = &mut lock(self.traffic).unreceived[message.envelope.destination as usize];
        *unreceived = unreceived.saturating_sub(message.cost());
    }

    fn withdraw(&self, withdrawal: Withdrawal, _: impl FnOnce(Withdrawal)) {
        let ends = (withdrawal.sender, withdrawal.destination);
        self.post(self.flow(ends, Channel::Envelopes, 0, Payload::Withdrawal(withdrawal)));
    }

    #[cold]
    #[inline(never)]
    fn request(
        &self,
        rank: Rank,
        request: WindowRequest,
        serve: impl FnOnce(WindowRequest, &mut dyn Operands) -> Option<Completion>,
    ) -> Option<Completion> {
        let (target, bytes) = match &request {
            WindowRequest::Access(access) => {
                (access.target, access.operands()[0].and(access.length()).unwrap_or(0))
            }
            WindowRequest::Lock { target, .. } | WindowRequest::Unlock { target, .. } => {
                (*target, 0)
            }
        };
        let interconnect = *lock(self.traffic).topology.route(rank, target).0;
        // What is served at once can be seen to be a poll.
        if rank == target || (interconnect.delay() == 0 && interconnect.work(1.0) == 0.0) {
            self.fabric.scheduler.notify(target);
            return self.fabric.shared_memory().request(rank, request, serve);
        }
        self.post(self.flow((rank, target), Channel::Windows, bytes, Payload::Request(request)));
        None
    }

    /// It is not told from where, so it takes the longest way.
    fn complete(&self, rank: Rank, completion: Completion) {
        let delay = lock(self.traffic).topology.widest_delay();
        self.arrive_after(
            self.flow((rank, rank), Channel::Data, 0, Payload::Completion(completion)),
            delay,
        );
    }
}
