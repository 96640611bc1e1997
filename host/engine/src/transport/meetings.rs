//! Where the members of a collective meet: to be compared, and for the hot ones, to be served.

use std::collections::hash_map::Entry;

use crossbeam_utils::CachePadded;
use rustc_hash::FxHashMap;

use super::chores::Buffers;
use crate::contract::{Collecting, Completion, Exchange, Fault, Meeting, Outcome, Span};
use crate::diagnosis::Note;
use crate::evidence::{Attendance, Awaited, Cause, Envelope, OpenMeeting, Pending, Snapshot};
use crate::sync::Mutex;
use crate::{Context, Host, Job, Place, Rank, Token, limits, lock};

/// Communicators share this many locks.
const SHARDS: usize = 64;
const LONGEST_NAME: u32 = 64;

/// Open collectives, by context and sequence number.
type Rooms = FxHashMap<(Context, u32), Room>;

pub struct Meetings([CachePadded<Mutex<Rooms>>; SHARDS]);

impl Default for Meetings {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Default::default()))
    }
}

/// What the engine is to do at a meeting. Members that differ here cannot be served.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    Nothing,
    Barrier,
    AllReduce { kernel: wasmpi_reduce::Reduction, length: u32 },
    AllToAll { block: u32 },
}

/// A member that waits to be served.
#[derive(Clone, Copy)]
pub(super) struct Guest {
    pub member: u32,
    pub token: Token,
    pub buffers: Buffers,
}

/// A collective that some members have entered.
struct Room {
    first: (Rank, Meeting, Note),
    service: Service,
    mismatched: bool,
    arrivals: Vec<(Rank, Option<Guest>)>,
}

impl<H: Host> Job<H> {
    /// `transport.announce`.
    pub fn announce(&self, rank: Rank, meeting: Meeting) -> Result<bool, Fault> {
        self.require_meeting(rank, &meeting)?;
        self.vitals(rank).stir();
        self.attend(rank, meeting, Service::Nothing, None)
    }

    /// `transport.collect`.
    #[inline]
    pub fn collect(
        &self,
        rank: Rank,
        call: Collecting,
        linger: bool,
    ) -> Result<Option<Completion>, Fault> {
        let Collecting { token, meeting, member, exchange, input, output } = call;
        self.require_meeting(rank, &meeting)?;
        let length = input.length;
        let buffers = Buffers {
            input: self.lent(rank, input)?,
            output: self.lent(rank, Span { address: output, length })?,
        };
        let service = match exchange {
            _ if member >= meeting.members => return Err(Fault::NoSuchRank),
            Exchange::Barrier => Service::Barrier,
            Exchange::AllReduce(reduction) => {
                Service::AllReduce { kernel: reduction.kernel(length)?, length }
            }
            Exchange::AllToAll if length.is_multiple_of(meeting.members) => {
                Service::AllToAll { block: length / meeting.members }
            }
            Exchange::AllToAll => return Err(Fault::Invalid("the blocks are not of equal length")),
        };
        self.vitals(rank).begin()?;
        let guest = Guest { member, token, buffers };
        if let Some(header) = self.share_header(&call) {
            match self.huddle(rank, header, (meeting, service, guest)) {
                Some(completion) if linger => return Ok(self.settled(rank, Some(completion))),
                Some(completion) => self.complete(rank, completion),
                None => {}
            }
        } else {
            self.attend(rank, meeting, service, Some(guest))?;
        }
        Ok(if linger { self.poll(rank, true) } else { None })
    }

    #[inline]
    fn require_meeting(&self, rank: Rank, meeting: &Meeting) -> Result<(), Fault> {
        self.lent(rank, meeting.name)?;
        let possible = (1..=self.local.len() as u32).contains(&meeting.members);
        possible.then_some(()).ok_or(Fault::NoSuchRank)
    }

    /// Enters a meeting, and serves it if the rank comes last. Returns whether the rank agrees with
    /// the first member.
    pub(super) fn attend(
        &self,
        rank: Rank,
        meeting: Meeting,
        service: Service,
        guest: Option<Guest>,
    ) -> Result<bool, Fault> {
        let bytes = match service {
            Service::Nothing | Service::Barrier => 0,
            Service::AllReduce { length, .. } => length,
            // A trace has its blocks as messages, which count themselves.
            Service::AllToAll { .. } if self.options().trace => 0,
            Service::AllToAll { block } => block * meeting.members,
        };
        let note = self.note(|observer| observer.meeting(rank, bytes));
        let mut rooms = lock(&self.meetings.0[(meeting.context >> 1) as usize % SHARDS]);
        let crowded = rooms.len() >= limits::OPEN_COLLECTIVES;
        let mut entry = match rooms.entry((meeting.context, meeting.sequence)) {
            Entry::Vacant(_) if crowded => return Err(Fault::TooManyCollectives),
            Entry::Vacant(entry) => {
                let (first, arrivals) = ((rank, meeting, note), Vec::new());
                entry.insert_entry(Room { first, service, mismatched: false, arrivals })
            }
            Entry::Occupied(entry) => {
                let room = entry.get();
                let key = |meeting: &Meeting| (meeting.fingerprint, meeting.root, meeting.members);
                if key(&room.first.1) != key(&meeting) {
                    let first = self.attendance(&room.first);
                    let second = self.attendance(&(rank, meeting, note));
                    drop(rooms);
                    let Meeting { context, sequence, .. } = meeting;
                    self.end(Cause::Disagreement { context, sequence, first, second });
                    return Ok(false);
                }
                self.note(|observer| observer.met(&room.first.2, &note));
                entry
            }
        };
        let room = entry.get_mut();
        room.mismatched |= room.service != service;
        room.arrivals.push((rank, guest));
        if room.arrivals.len() == meeting.members as usize {
            let room = entry.remove();
            drop(rooms);
            self.serve(rank, room);
        }
        Ok(true)
    }

    fn serve(&self, rank: Rank, room: Room) {
        let mut guests: Vec<_> = room.arrivals.into_iter().filter_map(|(_, guest)| guest).collect();
        guests.sort_unstable_by_key(|guest| guest.member);
        let whole = guests.iter().zip(0..).all(|(guest, member)| guest.member == member);
        let outcome = if whole && !room.mismatched { Outcome::Done } else { Outcome::Mismatched };
        let members = || guests.iter().map(|guest| guest.buffers);
        match room.service {
            _ if outcome != Outcome::Done => {}
            Service::Nothing | Service::Barrier => {}
            Service::AllReduce { kernel, length } => {
                self.reduce_together(rank, kernel, members().collect(), length);
            }
            Service::AllToAll { block } => {
                for (to, column) in members().zip(0..) {
                    for (from, row) in members().zip(0..) {
                        let from = from.input.offset(column * block);
                        self.host.copy(from, to.output.offset(row * block), block);
                        if self.options().trace {
                            self.trace_block(&room.first.1, from.rank, to.output.rank, block);
                        }
                    }
                }
            }
        }
        for guest in guests {
            self.complete(guest.buffers.input.rank, Completion::bare(guest.token, outcome));
        }
    }

    #[cold]
    fn trace_block(&self, meeting: &Meeting, source: Rank, destination: Rank, length: u32) {
        let context = meeting.context | 1;
        let envelope = Envelope { context, source, destination, label: source, tag: 0, length };
        let sent = self.observer.sending(&envelope, self.event_time());
        let received = self.observer.receiving(destination);
        self.observer.matched(&envelope, length, &sent, &received, false, self.event_time());
    }

    fn attendance(&self, (rank, meeting, note): &(Rank, Meeting, Note)) -> Attendance {
        let mut name = vec![0; meeting.name.length.min(LONGEST_NAME) as usize];
        self.host.read(Place { rank: *rank, address: meeting.name.address }, &mut name);
        let name = String::from_utf8_lossy(&name).into_owned();
        Attendance { rank: *rank, name, root: meeting.root.try_into().ok(), note: note.clone() }
    }

    /// Adds the collectives that wait for members to a snapshot.
    pub(crate) fn list_meetings(&self, snapshot: &mut Snapshot) {
        for shard in &self.meetings.0 {
            for (&(context, sequence), room) in lock(shard).iter() {
                let mut arrived: Vec<_> = room.arrivals.iter().map(|(rank, _)| *rank).collect();
                arrived.sort_unstable();
                let (members, first) = (room.first.1.members, self.attendance(&room.first));
                snapshot.meetings.push(OpenMeeting { context, sequence, members, first, arrived });
                snapshot.pending.extend(room.arrivals.iter().filter_map(|&(rank, guest)| {
                    let awaits = Awaited::Meeting { context, sequence };
                    Some(Pending { rank, token: guest?.token, awaits, note: Default::default() })
                }));
            }
        }
    }
}
