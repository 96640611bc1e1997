//! What happens in an observed job, as typed events for those who subscribe.
//!
//! A job that is not observed has no [`Events`], and its notes are empty.

mod signature;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use signature::{Difference, Signature};

use crate::budget::{Budget, Charge};
use crate::contract::Envelope;
use crate::contract::diagnostics::{Run, Term};
use crate::contract::threads::Thread;
use crate::source::Visit;
use crate::sync::{AtomicU64, Mutex, MutexGuard, Ordering::Relaxed};
use crate::text::tidied;
use crate::{Rank, lock, registry};

/// How deep MPI calls may nest, through callbacks, and still be followed.
const NESTING_LIMIT: usize = 256;
/// How many calls of a rank's waiting threads are followed.
const PARKED_LIMIT: usize = 1024;
/// How many terms of a collective are compared.
const TERM_LIMIT: usize = 16;

pub enum Event<'a> {
    /// A rank begins an MPI call.
    Entered {
        rank: Rank,
        visit: &'a Arc<Visit>,
    },
    /// It returns from the call that it began at `start`, to the `outer` one if that called back.
    Left {
        rank: Rank,
        visit: &'a Arc<Visit>,
        start: u64,
        outer: Option<&'a Arc<Visit>>,
    },
    /// What follows of a rank is this thread's, which is in the `current` call.
    Switched {
        rank: Rank,
        thread: Thread,
        current: Option<&'a Arc<Visit>>,
    },
    /// Also for the data of a collective that the engine carries out.
    Sent {
        envelope: &'a Envelope,
        send: &'a Origin,
    },
    /// A message met a receive of `capacity` bytes. It `was_held` if it was buffered only because
    /// the whole job stood still, and `in_call` says whether the receiver is inside MPI.
    Matched {
        envelope: &'a Envelope,
        capacity: u32,
        send: &'a Arc<Origin>,
        receive: &'a Arc<Origin>,
        was_held: bool,
        in_call: bool,
    },
    /// A member made the same collective call as the first did.
    Joined {
        first: &'a Origin,
        later: &'a Origin,
    },
    /// A one-sided access moved `bytes_out` to `target`, and `bytes_in` back.
    Accessed {
        rank: Rank,
        visit: &'a Visit,
        target: Rank,
        bytes_out: u64,
        bytes_in: u64,
    },
    Attribute {
        rank: Rank,
        visit: &'a Visit,
        event: &'a registry::Event,
    },
}

/// It may be called with any other lock held, so it must not call back.
pub trait Observer: Send {
    /// `time` is in nanoseconds since the job began.
    fn observe(&mut self, time: u64, event: &Event);
}

/// What travels with a message, a posted receive or a collective, for the other side to compare.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note {
    #[serde(skip)] // An observed job has one process.
    pub(crate) origin: Option<Arc<Origin>>,
}

/// Where an operation came from.
#[derive(Debug)]
pub struct Origin {
    /// No other has the same.
    pub id: u64,
    pub rank: Rank,
    pub thread: Thread,
    pub visit: Arc<Visit>,
    pub signature: Option<Signature>,
    pub terms: Vec<Term>,
    _charge: Charge,
}

/// A call in progress.
#[derive(Clone)]
pub struct OpenCall {
    pub rank: Rank,
    pub thread: Thread,
    pub visit: Arc<Visit>,
    pub start: u64,
}

/// What one rank is doing.
struct Calls {
    /// The running thread, and its calls, outermost first.
    thread: Thread,
    open: Vec<OpenCall>,
    /// Those of its other threads.
    parked: Vec<OpenCall>,
    /// How many more are in progress, past [`NESTING_LIMIT`].
    unfollowed: u64,
    signature: Option<Signature>,
    terms: Vec<Term>,
    budget: Arc<Budget>,
}

impl Calls {
    fn current(&self) -> Arc<Visit> {
        self.open.last().map(|call| call.visit.clone()).unwrap_or_default()
    }
}

pub struct Events {
    observers: Vec<Arc<Mutex<dyn Observer>>>,
    calls: Box<[Mutex<Calls>]>,
    last: AtomicU64,
    /// All ranks read one clock. On a simulated machine each has its own.
    has_one_clock: bool,
    notes: AtomicU64,
}

/// Events at one time.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    events: &'a Events,
    time: u64,
}

impl Events {
    /// `budgets` has one for each rank.
    pub fn new(
        observers: Vec<Arc<Mutex<dyn Observer>>>,
        budgets: &[Arc<Budget>],
        has_one_clock: bool,
    ) -> Self {
        let calls = budgets.iter().cloned().map(|budget| {
            let (thread, open, parked, unfollowed, signature, terms) = Default::default();
            Mutex::new(Calls { thread, open, parked, unfollowed, signature, terms, budget })
        });
        let (last, notes) = Default::default();
        Self { observers, calls: calls.collect(), last, has_one_clock, notes }
    }

    /// With one clock, times rise strictly, so that a trace keeps the order of events that a seeded
    /// or coarse clock cannot tell apart.
    pub fn at(&self, now: u64) -> Moment<'_> {
        let after =
            |last: u64| if self.has_one_clock { now.max(last.saturating_add(1)) } else { now };
        Moment { events: self, time: after(self.last.update(Relaxed, Relaxed, after)) }
    }

    /// The time of the last event, for those who have no clock.
    pub fn latest(&self) -> Moment<'_> {
        Moment { events: self, time: self.last.load(Relaxed) }
    }

    fn calls(&self, rank: Rank) -> MutexGuard<'_, Calls> {
        lock(&self.calls[rank as usize])
    }

    /// The calls that a rank has not returned from.
    pub fn unfinished(&self, rank: Rank) -> Vec<OpenCall> {
        let calls = self.calls(rank);
        [&calls.open[..], &calls.parked].concat()
    }

    pub fn set_signature(&self, rank: Rank, runs: Vec<Run>, repeats: u64) {
        self.calls(rank).signature = Signature::new(runs, repeats);
    }

    pub fn set_terms(&self, rank: Rank, terms: Vec<Term>) {
        let tidy =
            |term: &Term| Term { subject: tidied(&term.subject), value: tidied(&term.value) };
        self.calls(rank).terms = terms.iter().take(TERM_LIMIT).map(tidy).collect();
    }
}

impl Moment<'_> {
    fn emit(self, event: Event) {
        self.events.observers.iter().for_each(|observer| lock(observer).observe(self.time, &event));
    }

    pub fn enter(self, rank: Rank, visit: Arc<Visit>) {
        self.emit(Event::Entered { rank, visit: &visit });
        let mut calls = self.events.calls(rank);
        if calls.open.len() < NESTING_LIMIT {
            let thread = calls.thread;
            calls.open.push(OpenCall { rank, thread, visit, start: self.time });
        } else {
            calls.unfollowed += 1;
        }
    }

    pub fn leave(self, rank: Rank) {
        let calls = &mut *self.events.calls(rank);
        if calls.unfollowed > 0 {
            calls.unfollowed -= 1;
        } else if let Some(OpenCall { visit, start, .. }) = calls.open.pop() {
            // What the call gave and did not use must not be taken for the next call's.
            (calls.signature, calls.terms) = (None, Vec::new());
            let outer = calls.open.last().map(|outer| &outer.visit);
            self.emit(Event::Left { rank, visit: &visit, start, outer });
        }
    }

    pub fn switch(self, rank: Rank, thread: Thread) {
        let calls = &mut *self.events.calls(rank);
        calls.parked.append(&mut calls.open);
        calls.open.extend(calls.parked.extract_if(.., |call| call.thread == thread));
        calls.parked.truncate(PARKED_LIMIT);
        calls.thread = thread;
        self.emit(Event::Switched { rank, thread, current: calls.open.last().map(|it| &it.visit) });
    }

    /// The note for a rank's next send or receive, or for its part in a `collective`.
    pub fn note(self, rank: Rank, collective: bool) -> Note {
        let calls = &mut *self.events.calls(rank);
        let (visit, signature) = (calls.current(), calls.signature.take_if(|_| !collective));
        let terms = if collective { std::mem::take(&mut calls.terms) } else { Vec::new() };
        let texts =
            terms.iter().map(|term| size_of::<Term>() + term.subject.len() + term.value.len());
        let bytes =
            size_of::<(Origin, Visit)>() + visit.call.name.len() + visit.call.arguments.len();
        let bytes = bytes + texts.sum::<usize>() + signature.as_ref().map_or(0, Signature::bytes);
        let (id, _charge) =
            (self.events.notes.fetch_add(1, Relaxed), calls.budget.overdraw(bytes as u64));
        let origin = Origin { id, rank, thread: calls.thread, visit, signature, terms, _charge };
        Note { origin: Some(Arc::new(origin)) }
    }

    pub fn sent(self, envelope: &Envelope, send: &Note) {
        send.origin.iter().for_each(|send| self.emit(Event::Sent { envelope, send }));
    }

    pub fn matched(self, envelope: &Envelope, capacity: u32, notes: [&Note; 2], was_held: bool) {
        let [Some(send), Some(receive)] = notes.map(|note| note.origin.as_ref()) else { return };
        let in_call = {
            let calls = self.events.calls(envelope.destination);
            calls.open.iter().chain(&calls.parked).any(|call| call.thread == receive.thread)
        };
        self.emit(Event::Matched { envelope, capacity, send, receive, was_held, in_call });
    }

    pub fn joined(self, first: &Note, later: &Note) {
        let (Some(first), Some(later)) = (&first.origin, &later.origin) else { return };
        self.emit(Event::Joined { first, later });
    }

    pub fn accessed(self, rank: Rank, target: Rank, bytes_out: u64, bytes_in: u64) {
        let visit = &self.events.calls(rank).current();
        self.emit(Event::Accessed { rank, visit, target, bytes_out, bytes_in });
    }

    pub fn attribute(self, rank: Rank, event: &registry::Event) {
        let visit = &self.events.calls(rank).current();
        self.emit(Event::Attribute { rank, visit, event });
    }
}
