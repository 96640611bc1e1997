//! Communicators as the other chapters use them.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};

use wasmpi_table::constants::*;

use super::errhandler::{Errhandler, Target};
use super::group::{Group, Run};
use crate::edge::global::Global;
use crate::edge::host::transport::Meeting;
use crate::edge::host::{self, job};
use crate::edge::memory::Span;
use crate::errors::{Error, Result};
use crate::handle::{self, CommHandle, Kind, SessionHandle, Table, parameter_with};
use crate::progress::Checkpoint;
use crate::{ensure, error};

pub struct Comm {
    /// Even. The odd context above it carries the library's own messages.
    pub context: u64,
    pub rank: u32,
    pub group: Rc<Group>,
    /// The other group of an intercommunicator.
    pub remote: Option<Rc<Group>>,
    /// The first run of its peers, which is most often all of them, where a message finds it at once.
    first_peers: Run,
    pub target: Rc<Target>,
    /// What the `topology` chapter keeps here. A duplicate shares it.
    pub topology: RefCell<Option<Rc<dyn Any>>>,
    /// The session that it descends from, or null.
    pub session: SessionHandle,
    /// Which of the standard's hints are true, a bit for each.
    pub assertions: Cell<u8>,
    pub ordinals: Ordinals,
    /// How many collective calls this rank has made on it.
    pub(super) sequence: Cell<u32>,
    /// One that a nonblocking collective has come to, and its request is to wait at.
    pub(super) checkpoint: Cell<Option<Checkpoint>>,
    /// How many members, of both groups, this process holds.
    pub(super) local_members: u32,
}

/// Why a context is derived. Contexts for different purposes differ.
#[derive(Clone, Copy)]
pub enum Purpose {
    OwnRank,
    Child,
    Subgroup,
    Parentless,
    Bridge,
    Partitioned,
    Spawned,
    Port,
}

impl Purpose {
    /// Derives a context from values on which all members agree, so that making a communicator needs
    /// no communication. Among a million, two collide with a chance below one in ten million.
    pub fn context(self, seed: u64, values: impl IntoIterator<Item = u32>) -> u64 {
        derive_context(absorb(seed, self as u32), values)
    }
}

/// An even hash of the seed and the values.
pub fn derive_context(seed: u64, values: impl IntoIterator<Item = u32>) -> u64 {
    values.into_iter().fold(seed, absorb) & !1
}

/// A step of SplitMix64, and then the value, and another.
fn absorb(state: u64, value: u32) -> u64 {
    let mix = |mut state: u64| {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        state ^ state >> 31
    };
    mix(mix(state) ^ u64::from(value))
}

/// Counts like calls that not all members of a communicator make, and that its sequence therefore
/// cannot tell apart.
#[derive(Default)]
pub struct Ordinals(RefCell<Vec<(u64, u32)>>);

impl Ordinals {
    pub const fn new() -> Ordinals {
        Ordinals(RefCell::new(Vec::new()))
    }

    /// How many times `call` was counted before.
    pub fn next(&self, call: u64) -> u32 {
        let mut counts = self.0.borrow_mut();
        let index = counts.binary_search_by_key(&call, |entry| entry.0).unwrap_or_else(|index| {
            counts.insert(index, (call, 0));
            index
        });
        counts[index].1 += 1;
        counts[index].1 - 1
    }
}

impl Comm {
    /// What stands for the first start of the persistent collective that was announced last.
    pub(super) fn first_start(&self) -> Meeting {
        let context =
            Purpose::Child.context(self.context, [self.sequence.get().wrapping_sub(1), u32::MAX]);
        let (members, name) = (self.local_members, Span::of(b"MPI_Start").into());
        Meeting { context, sequence: 0, members, fingerprint: 0, name, root: -1 }
    }

    /// A communicator without a handle. The caller must be a member of `group`.
    pub fn new(
        context: u64,
        group: Rc<Group>,
        remote: Option<Rc<Group>>,
        target: Rc<Target>,
        session: SessionHandle,
    ) -> Rc<Comm> {
        if session != SessionHandle::NULL {
            remote.iter().chain([&group]).for_each(|group| group.session.set(Some(session)));
        }
        let remote_locals = remote.as_ref().map_or(0, |remote| remote.local_members());
        Rc::new(Comm {
            context,
            rank: group.own_rank().expect("the caller is a member"),
            local_members: group.local_members() + remote_locals,
            first_peers: remote
                .as_ref()
                .unwrap_or(&group)
                .runs()
                .first()
                .copied()
                .unwrap_or_default(),
            group,
            remote,
            target,
            topology: RefCell::new(None),
            session,
            assertions: Cell::new(0),
            ordinals: Ordinals::new(),
            sequence: Cell::new(0),
            checkpoint: Cell::new(None),
        })
    }

    /// A communicator that inherits this one's error handler and session.
    pub fn offspring(&self, context: u64, group: Rc<Group>, remote: Option<Rc<Group>>) -> Rc<Comm> {
        let handler: Errhandler = self.target.handler();
        Comm::new(
            context,
            group,
            remote,
            Target::with_handler(CommHandle::NULL, handler),
            self.session,
        )
    }

    /// Gives the program a handle. Windows and files keep communicators that have none.
    pub fn publish(self: Rc<Self>) -> Result<CommHandle> {
        let target = self.target.clone();
        let handle = COMMS.insert(self)?;
        target.handle.set(handle.0);
        Ok(handle)
    }

    #[inline]
    pub fn handle(&self) -> CommHandle {
        CommHandle(self.target.handle.get())
    }

    /// The size of the caller's own group.
    #[inline]
    pub fn size(&self) -> u32 {
        self.group.size()
    }

    #[inline]
    pub fn is_inter(&self) -> bool {
        self.remote.is_some()
    }

    /// The group to which ranks in calls refer: the remote one, if there is one.
    #[inline]
    pub fn peers(&self) -> &Rc<Group> {
        self.remote.as_ref().unwrap_or(&self.group)
    }

    /// Whether all members are in this process, as `collect` needs.
    #[inline]
    pub fn is_local(&self) -> bool {
        self.local_members == self.size() + self.remote.as_ref().map_or(0, |remote| remote.size())
    }

    /// Checks that `rank` names a peer. `class` is `MPI_ERR_RANK` or `MPI_ERR_ROOT`.
    #[inline]
    pub fn check_peer(&self, rank: i32, class: i32) -> Result<u32> {
        #[cold]
        fn outside(comm: &Comm, rank: i32, class: i32) -> Error {
            let name = parameter_with(b'R', rank.into()).unwrap_or("a rank");
            let whose = if comm.is_inter() { "the remote group's" } else { "the valid" };
            error!(
                class,
                "{name} is {rank}, but {whose} ranks are 0 to {}",
                comm.peers().size() - 1
            )
        }
        if (rank as u32) < self.peers().size() {
            Ok(rank as u32)
        } else {
            Err(outside(self, rank, class))
        }
    }

    /// The rank in the job of the peer that `rank` must name.
    #[inline(always)]
    pub fn peer(&self, rank: i32) -> Result<u32> {
        #[inline(never)]
        fn later(comm: &Comm, rank: i32) -> Result<u32> {
            Ok(comm.peers().member(comm.check_peer(rank, MPI_ERR_RANK)?))
        }
        self.first_peers.get(rank as u32).map_or_else(|| later(self, rank), Ok)
    }

    pub fn check_intra(&self) -> Result {
        ensure!(!self.is_inter(), MPI_ERR_COMM, "this call does not take an intercommunicator");
        Ok(())
    }

    /// The remote group, or an error if there is none.
    pub fn check_inter(&self) -> Result<&Rc<Group>> {
        self.remote
            .as_ref()
            .ok_or_else(|| error!(MPI_ERR_COMM, "this call needs an intercommunicator"))
    }
}

pub static COMMS: Table<CommHandle, Rc<Comm>> = Table::new();

/// `MPI_COMM_WORLD` and `MPI_COMM_SELF`, between `MPI_Init` and `MPI_Finalize`.
static PREDEFINED: Global<RefCell<Option<[Rc<Comm>; 2]>>> = Global(RefCell::new(None));

pub fn predefined() -> Option<[Rc<Comm>; 2]> {
    PREDEFINED.borrow().clone()
}

pub fn create_predefined() {
    let job::Placement { rank, size, .. } = *host::placement();
    let first = host::spawning::first_rank();
    let context = if first == 0 { 0 } else { Purpose::Spawned.context(0, [first]) };
    let create = |handle, context, group| {
        Comm::new(
            context,
            Rc::new(group),
            None,
            Target::new(CommHandle(handle)),
            SessionHandle::NULL,
        )
    };
    PREDEFINED.replace(Some([
        create(MPI_COMM_WORLD, context, Group::range(first, size)),
        create(MPI_COMM_SELF, Purpose::OwnRank.context(0, [rank]), Group::range(rank, 1)),
    ]));
}

pub fn destroy_predefined() {
    PREDEFINED.take();
}

impl CommHandle {
    /// For a call that takes no intercommunicator.
    pub fn intra(self) -> Result<Rc<Comm>> {
        let comm = self.get()?;
        comm.check_intra()?;
        Ok(comm)
    }

    /// Looks at the communicator in place. `look` must not use any other.
    #[inline(always)]
    pub fn visit<R>(self, look: impl FnOnce(&Rc<Comm>) -> R) -> Option<R> {
        let (predefined, created);
        let comm = match self.0 {
            MPI_COMM_WORLD | MPI_COMM_SELF => {
                predefined = PREDEFINED.borrow();
                &predefined.as_ref()?[usize::from(self.0 == MPI_COMM_SELF)]
            }
            _ => {
                created = COMMS.borrow(self)?;
                &*created
            }
        };
        Some(look(comm))
    }

    #[inline]
    pub fn find(self) -> Option<Rc<Comm>> {
        self.visit(Rc::clone)
    }

    #[inline]
    pub fn get(self) -> Result<Rc<Comm>> {
        self.find().ok_or_else(|| handle::invalid(Kind::Comm, self.0))
    }

    pub fn target(self) -> Option<Rc<Target>> {
        self.find().map(|comm| comm.target.clone())
    }
}
