//! Records calls, messages and attribute events, in bounded memory.

mod chrome;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::contract::Envelope;
use crate::contract::diagnostics::CallKind;
use crate::contract::threads::Thread;
use crate::events::{self, Observer};
use crate::source::{Location, Visit};
use crate::{Rank, registry};

/// A thread of a rank.
type Lane = (Rank, Thread);

/// How many events a trace keeps. Later ones are only counted.
const EVENT_LIMIT: usize = 500_000;
/// How many bytes of calls' names and arguments it keeps.
const TEXT_LIMIT: usize = 128 << 20;
/// How many pairs of ranks the traffic table keeps.
const PAIR_LIMIT: usize = 1 << 20;

/// Polls further apart than this, in nanoseconds, have work between them and are not folded.
const POLL_GAP: u64 = 50_000;
/// How many different polls one loop may make.
const LOOP_LIMIT: usize = 64;

/// Times are nanoseconds since the job began.
enum Event {
    /// `repeats` is above 1 for a run of polls, of which `visit` is the first.
    Call {
        lane: Lane,
        visit: Arc<Visit>,
        start: u64,
        end: u64,
        repeats: u64,
    },
    /// If it `matched`: when, with which thread's receive, and whether that was inside MPI.
    Message {
        envelope: Envelope,
        sender: Thread,
        sent: u64,
        matched: Option<(u64, Thread, bool)>,
    },
    Access {
        origin: Lane,
        target: Rank,
        bytes_out: u64,
        bytes_in: u64,
        time: u64,
    },
    Attribute {
        lane: Lane,
        event: Box<registry::Event>,
        line: Option<Arc<Location>>,
        time: u64,
    },
}

/// The polls that a rank has made since anything else happened to it.
#[derive(Default)]
struct PollingLoop {
    polls: Vec<Arc<Visit>>,
    last_end: u64,
    /// The event that stands for every turn after the first.
    fold: Option<usize>,
}

#[derive(Default)]
pub struct Trace {
    events: Vec<Event>,
    dropped: u64,
    text: usize,
    /// The events of the messages that have not matched yet, by their sends.
    unmatched: FxHashMap<u64, usize>,
    /// Messages and bytes, by source and destination.
    traffic: BTreeMap<(Rank, Rank), (u64, u64)>,
    loops: FxHashMap<Lane, PollingLoop>,
    /// The running thread of each rank that has switched.
    threads: FxHashMap<Rank, Thread>,
    /// The latest time of any event.
    end: u64,
}

impl Observer for Trace {
    fn observe(&mut self, time: u64, event: &events::Event) {
        use events::Event::{Accessed, Attribute, Entered, Joined, Left, Matched, Sent, Switched};
        match *event {
            Left { rank, visit, start, .. } => {
                self.call(self.lane(rank), visit.clone(), start, time)
            }
            Switched { rank, thread, .. } => _ = self.threads.insert(rank, thread),
            Sent { envelope, send } => {
                self.count(envelope.source, envelope.destination, envelope.length.into());
                let (envelope, sender) = (*envelope, send.thread);
                let index =
                    self.push(time, Event::Message { envelope, sender, sent: time, matched: None });
                self.unmatched.extend(index.map(|index| (send.id, index)));
            }
            Matched { envelope, send, receive, in_call, .. } => {
                self.loops.remove(&(envelope.destination, receive.thread));
                self.end = self.end.max(time);
                let sent = self.unmatched.remove(&send.id).map(|index| &mut self.events[index]);
                if let Some(Event::Message { matched, .. }) = sent {
                    *matched = Some((time, receive.thread, in_call));
                }
            }
            Accessed { rank: origin, target, bytes_out, bytes_in, .. } => {
                for (from, to, bytes) in [(origin, target, bytes_out), (target, origin, bytes_in)] {
                    if bytes > 0 {
                        self.count(from, to, bytes);
                    }
                }
                let origin = self.lane(origin);
                self.push(time, Event::Access { origin, target, bytes_out, bytes_in, time });
            }
            Attribute { rank, visit, event } => {
                let (event, line) = (Box::new(event.clone()), visit.place.first().cloned());
                self.push(time, Event::Attribute { lane: self.lane(rank), event, line, time });
            }
            Entered { .. } | Joined { .. } => {}
        }
    }
}

impl Trace {
    fn lane(&self, rank: Rank) -> Lane {
        (rank, self.threads.get(&rank).copied().unwrap_or(0))
    }

    fn call(&mut self, lane: Lane, visit: Arc<Visit>, start: u64, end: u64) {
        if visit.kind != CallKind::Poll {
            self.loops.remove(&lane);
        } else if self.loops.len() < EVENT_LIMIT && self.fold(lane, &visit, start, end) {
            return;
        }
        self.text = self.text.saturating_add(visit.call.name.len() + visit.call.arguments.len());
        self.push(end, Event::Call { lane, visit, start, end, repeats: 1 });
    }

    /// Returns true if an earlier event now stands for this poll too.
    fn fold(&mut self, lane: Lane, visit: &Arc<Visit>, start: u64, now: u64) -> bool {
        let run = self.loops.entry(lane).or_default();
        if start.saturating_sub(run.last_end) > POLL_GAP || run.polls.len() == LOOP_LIMIT {
            *run = PollingLoop::default();
        }
        run.last_end = now;
        let same = |poll: &Arc<Visit>| poll.place == visit.place && poll.call == visit.call;
        if !run.polls.iter().any(same) {
            run.polls.push(visit.clone());
            run.fold = None;
            return false;
        }
        let index = *run.fold.get_or_insert(self.events.len());
        let Some(Event::Call { end, repeats, .. }) = self.events.get_mut(index) else {
            return false;
        };
        (*end, *repeats, self.end) = (now, *repeats + 1, self.end.max(now));
        true
    }

    fn count(&mut self, source: Rank, destination: Rank, bytes: u64) {
        let pair = (source, destination);
        if self.traffic.len() < PAIR_LIMIT || self.traffic.contains_key(&pair) {
            let totals = self.traffic.entry(pair).or_default();
            *totals = (totals.0 + 1, totals.1.saturating_add(bytes));
        }
    }

    /// Returns where the event is, unless it is dropped.
    fn push(&mut self, time: u64, event: Event) -> Option<usize> {
        self.end = self.end.max(time);
        let index =
            Some(self.events.len()).filter(|&index| index < EVENT_LIMIT && self.text <= TEXT_LIMIT);
        self.dropped += u64::from(index.is_none());
        index.inspect(|_| self.events.push(event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnosis::Call;

    fn record(calls: impl IntoIterator<Item = (&'static str, u64)>) -> Trace {
        let mut trace = Trace::default();
        for (name, start) in calls {
            let call = Call { name: name.into(), arguments: String::new() };
            trace.call(
                (0, 0),
                Arc::new(Visit { call, kind: CallKind::of(name), ..Visit::default() }),
                start,
                start + 1,
            );
        }
        trace
    }

    fn repeats(trace: &Trace) -> Vec<u64> {
        let calls = trace.events.iter().filter_map(|event| match event {
            Event::Call { repeats, .. } => Some(*repeats),
            _ => None,
        });
        calls.collect()
    }

    #[test]
    fn a_polling_loop_is_its_first_turn_and_one_more_event() {
        let polls = ["MPI_Iprobe", "MPI_Wtime"].into_iter().cycle().take(1000);
        let trace = record(polls.chain(["MPI_Recv", "MPI_Iprobe"]).zip((0..).step_by(2)));
        assert_eq!(repeats(&trace), [1, 1, 998, 1, 1]);
    }

    #[test]
    fn polls_with_work_between_them_stay_apart() {
        let trace = record((0..4).map(|turn| ("MPI_Test", turn * 2 * POLL_GAP)));
        assert_eq!(repeats(&trace), [1, 1, 1, 1]);
    }

    #[test]
    fn events_past_the_limit_are_only_counted() {
        let trace = record((0..EVENT_LIMIT as u64 + 7).map(|time| ("MPI_Send", time)));
        assert_eq!((trace.events.len(), trace.dropped), (EVENT_LIMIT, 7));
    }
}
