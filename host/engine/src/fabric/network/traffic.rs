//! What is under way on a simulated machine, in the order of time.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::algorithms::{self, Stage};
use super::gates::{GateKey, Gates};
use super::links::{Link, LinkId, Topology};
use crate::contract::diagnostics::Collective;
use crate::contract::{Completion, WindowRequest, Withdrawal};
use crate::fabric::Message;
use crate::machine::Machine;
use crate::ranks::Dependency;
use crate::{Place, Rank};

/// How many collectives' plans are kept, since programs repeat a few.
const PLANS_KEPT: usize = 16;

pub enum Payload {
    /// An eager message, or only the envelope of one that waits for its receive.
    Message(Message),
    /// An eager message that is still in its sender's memory, which has too much under way.
    Unsent(Message),
    /// The data of a message that has met its receive, and the completions of both ends.
    Data {
        from: Place,
        to: Place,
        length: u32,
        completions: [Completion; 2],
    },
    Withdrawal(Withdrawal),
    Request(WindowRequest),
    Completion(Completion),
}

/// Within one channel from one rank to another, flows go one after the other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Envelopes,
    Data,
    Windows,
}

/// Something on its way from one rank to another.
pub struct Flow {
    pub from: Rank,
    pub to: Rank,
    pub channel: Channel,
    pub bytes: u32,
    /// Whether it arrives a latency after its links have served it, or at once.
    pub has_latency: bool,
    pub dependency: Dependency,
    pub payload: Payload,
}

/// What follows the last stage of a collective.
pub enum Continuation {
    Complete(Vec<(Rank, Completion)>),
    Open(GateKey),
}

pub struct RunningCollective {
    plan: Arc<[Stage]>,
    next: usize,
    pub dependency: Dependency,
    pub continuation: Continuation,
}

pub enum Event {
    Start(Box<Flow>),
    Link(LinkId, u64),
    /// The flow's links have served it.
    Leave(Box<Flow>),
    Arrive(Box<Flow>),
    /// All members have entered a collective that libmpi carries out.
    Gathered(GateKey, Vec<Rank>, Dependency),
    Stage(Box<RunningCollective>),
    Finish(Box<RunningCollective>),
}

/// What is on some links, and what follows how long after the last has served it.
struct Transfer {
    links: usize,
    delay: u64,
    then: Event,
}

pub struct Traffic {
    pub topology: Topology,
    pub gates: Gates,
    /// By rank: the cost of the eager messages that are for it and not yet received, and the bytes
    /// of its own that have not yet left.
    pub unreceived: Box<[u64]>,
    pub buffered: Box<[u64]>,
    /// By time, and then in the order in which they were made.
    events: BTreeMap<(u64, u64), Event>,
    tickets: u64,
    links: Box<[Link]>,
    transfers: FxHashMap<u64, Transfer>,
    /// The channels that have a flow on their links, with those that wait behind it.
    channels: FxHashMap<(Rank, Rank, Channel), VecDeque<Flow>>,
    plans: FxHashMap<(Collective, u32, Vec<Rank>), Arc<[Stage]>>,
}

impl Traffic {
    pub fn new(machine: &Machine, job: &crate::Options) -> Self {
        let (topology, ranks) = (Topology::new(machine, job), job.capacity());
        let links = (0..topology.links()).map(|_| Link::default()).collect();
        let [unreceived, buffered] = [(); 2].map(|()| vec![0; ranks as usize].into());
        let (gates, events, tickets, transfers, channels, plans) = Default::default();
        Self {
            topology,
            gates,
            unreceived,
            buffered,
            events,
            tickets,
            links,
            transfers,
            channels,
            plans,
        }
    }

    pub fn next_due(&self) -> Option<u64> {
        self.events.first_key_value().map(|((instant, _), _)| *instant)
    }

    pub fn schedule(&mut self, instant: u64, event: Event) {
        self.tickets += 1;
        self.events.insert((instant, self.tickets), event);
    }

    /// Begins a collective at `instant`.
    pub fn run(
        &mut self,
        instant: u64,
        call: (Collective, u32, Vec<Rank>),
        dependency: Dependency,
        continuation: Continuation,
    ) {
        if self.plans.len() == PLANS_KEPT && !self.plans.contains_key(&call) {
            self.plans.clear();
        }
        let plan = self.plans.entry(call).or_insert_with_key(|(collective, bytes, members)| {
            algorithms::plan(&self.topology, *collective, members, *bytes).into()
        });
        let running = RunningCollective { plan: plan.clone(), next: 0, dependency, continuation };
        self.schedule(instant, Event::Stage(running.into()));
    }

    /// Does what is due first. Returns it if it concerns ranks, for the caller to do.
    pub fn step(&mut self) -> Option<Event> {
        let ((now, _), event) = self.events.pop_first()?;
        match event {
            Event::Start(flow) => self.start(now, *flow),
            Event::Link(link, version) if self.links[link].version == version => {
                let served = self.links[link].take(now)?;
                self.watch(link);
                let Entry::Occupied(mut transfer) = self.transfers.entry(served) else {
                    return None;
                };
                transfer.get_mut().links -= 1;
                if transfer.get().links == 0 {
                    let Transfer { delay, then, .. } = transfer.remove();
                    self.schedule(now.saturating_add(delay), then);
                }
            }
            Event::Link(..) => {}
            Event::Stage(mut running) => {
                let plan = running.plan.clone();
                let Some(stage) = plan.get(running.next) else {
                    return Some(Event::Finish(running));
                };
                running.next += 1;
                self.load(now, &stage.loads, stage.delay, Event::Stage(running));
            }
            Event::Leave(_) | Event::Arrive(_) | Event::Gathered(..) | Event::Finish(_) => {
                return Some(event);
            }
        }
        None
    }

    /// Puts a flow in its channel. The job's time is `now`.
    pub fn start(&mut self, now: u64, flow: Flow) {
        match self.channels.entry((flow.from, flow.to, flow.channel)) {
            Entry::Occupied(mut channel) => channel.get_mut().push_back(flow),
            Entry::Vacant(channel) => {
                channel.insert(VecDeque::new());
                self.transmit(now, flow);
            }
        }
    }

    fn transmit(&mut self, now: u64, flow: Flow) {
        let (interconnect, links) = self.topology.route(flow.from, flow.to);
        let work = interconnect.work(flow.bytes.into());
        let loads = links.map(|link| (link, work));
        self.load(now, if work > 0.0 { &loads } else { &[] }, 0, Event::Leave(flow.into()));
    }

    /// Sends on a flow that has left its links, and lets the next of its channel on them.
    pub fn pass_on(&mut self, now: u64, flow: Box<Flow>) {
        let (channel, interconnect) =
            ((flow.from, flow.to, flow.channel), self.topology.route(flow.from, flow.to).0);
        let delay = if flow.has_latency { interconnect.delay() } else { 0 };
        self.schedule(now.saturating_add(delay), Event::Arrive(flow));
        match self.channels.get_mut(&channel).and_then(VecDeque::pop_front) {
            Some(next) => self.transmit(now, next),
            None => _ = self.channels.remove(&channel),
        }
    }

    fn load(&mut self, now: u64, loads: &[(LinkId, f64)], delay: u64, then: Event) {
        if loads.is_empty() {
            return self.schedule(now.saturating_add(delay), then);
        }
        self.tickets += 1;
        let transfer = self.tickets;
        self.transfers.insert(transfer, Transfer { links: loads.len(), delay, then });
        for &(link, work) in loads {
            self.links[link].add(now, transfer, work);
            self.watch(link);
        }
    }

    fn watch(&mut self, link: LinkId) {
        if let Some(instant) = self.links[link].next_end() {
            self.schedule(instant, Event::Link(link, self.links[link].version));
        }
    }
}
