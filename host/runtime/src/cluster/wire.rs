//! The edge of the site's MPI: nonblocking sends and receives of bytes.
//!
//! The `mpi` crate's safe requests borrow their buffers for a scope, and need slices. These outlive
//! any scope, and some lie in the memory of ranks that are running.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use mpi::ffi::{self, MPI_Request, MPI_Status};
use wasmpi_engine::contract::Completion;
use wasmpi_engine::{Place, Rank};

use crate::memory::Memories;

const PACKET_TAG: c_int = 0;
/// For a packet longer than the inbox, after a packet that gives its length.
const LONG_PACKET_TAG: c_int = 1;
const BULK_TAG: c_int = 2;

/// Room for any eager message and its header.
const INBOX_BYTES: usize = 17 << 10;
/// Ends a packet that only gives the length of a long one. Other packets end in 0.
const LONG: u8 = 1;
/// The longest single transfer, since MPI counts in `int`.
const PIECE: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Send,
    Receive,
}

pub enum Event {
    Packet { process: u32 },
    Transferred(Rank, Completion),
}

struct Transfer {
    requests: Vec<MPI_Request>,
    rank: Rank,
    then: Completion,
    /// Keeps the rank's memory mapped.
    _memories: Arc<Memories>,
}

/// Requests in progress, each with the buffer that it uses. Only one thread at a time calls MPI,
/// since there is one wire and every method takes it exclusively.
pub struct Wire {
    inbox: Box<[u8]>,
    /// `None` from an arrival until the next look, which keeps posting off the critical path.
    listening: Option<MPI_Request>,
    outgoing: VecDeque<(Vec<MPI_Request>, Vec<u8>)>,
    /// A finished entry of `outgoing`, for its allocations.
    spare: (Vec<MPI_Request>, Vec<u8>),
    transfers: VecDeque<Transfer>,
}

// SAFETY: under MPI_THREAD_SERIALIZED any thread may use a request, one thread at a time.
unsafe impl Send for Wire {}

/// Starts to move `length` bytes, in as many pieces as that takes.
///
/// # Safety
/// The bytes must stay valid until all requests are complete.
unsafe fn start(
    direction: Direction,
    peer: c_int,
    tag: c_int,
    (start, length): (*mut u8, usize),
    requests: &mut Vec<MPI_Request>,
) {
    for offset in (0..length.max(1)).step_by(PIECE) {
        let (at, count) =
            (start.wrapping_add(offset).cast::<c_void>(), PIECE.min(length - offset) as c_int);
        let mut request = MaybeUninit::uninit();
        // SAFETY: the caller vouches for the bytes. MPI's errors are fatal, so it sets the request.
        unsafe {
            let (byte, world) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_COMM_WORLD);
            match direction {
                Direction::Send => {
                    ffi::MPI_Isend(at, count, byte, peer, tag, world, request.as_mut_ptr())
                }
                Direction::Receive => {
                    ffi::MPI_Irecv(at, count, byte, peer, tag, world, request.as_mut_ptr())
                }
            };
            requests.push(request.assume_init());
        }
    }
}

/// Returns the status of a request if it is complete, and then it must not be used again.
fn test(request: &mut MPI_Request) -> Option<MPI_Status> {
    let (mut done, mut status) = (0, MaybeUninit::zeroed());
    // SAFETY: the request came from `start`, and all zeros are a valid status.
    unsafe {
        ffi::MPI_Test(request, &mut done, status.as_mut_ptr());
        (done != 0).then(|| status.assume_init())
    }
}

/// Drops the requests that are complete, and returns whether all were.
fn finish(requests: &mut Vec<MPI_Request>) -> bool {
    requests.retain_mut(|request| test(request).is_none());
    requests.is_empty()
}

impl Wire {
    pub fn open() -> Self {
        let (outgoing, spare, transfers) = Default::default();
        Self { inbox: vec![0; INBOX_BYTES].into(), listening: None, outgoing, spare, transfers }
    }

    /// Sends the packet that `write` appends to an empty buffer.
    pub fn post(&mut self, process: u32, write: impl FnOnce(Vec<u8>) -> Vec<u8>) {
        let (mut requests, mut bytes) = std::mem::take(&mut self.spare);
        bytes.clear();
        bytes = write(bytes);
        let length = bytes.len();
        let long = length >= INBOX_BYTES;
        if long {
            bytes.extend(length.to_le_bytes());
        }
        bytes.push(if long { LONG } else { 0 });
        let (whole, first) = (bytes.as_mut_ptr(), if long { length } else { 0 });
        // SAFETY: `outgoing` keeps the buffer until the requests are complete.
        unsafe {
            let packet = (whole.add(first), bytes.len() - first);
            start(Direction::Send, process as c_int, PACKET_TAG, packet, &mut requests);
            if long {
                start(
                    Direction::Send,
                    process as c_int,
                    LONG_PACKET_TAG,
                    (whole, length),
                    &mut requests,
                );
            }
        }
        self.outgoing.push_back((requests, bytes));
        self.retire_packets();
    }

    fn retire_packets(&mut self) {
        while let Some(entry) = self.outgoing.pop_front_if(|(requests, _)| finish(requests)) {
            if entry.1.capacity() <= 2 * INBOX_BYTES {
                self.spare = entry;
            }
        }
    }

    /// Starts a transfer straight to or from a rank's memory.
    pub fn transfer(
        &mut self,
        direction: Direction,
        process: u32,
        memories: &Arc<Memories>,
        place: Place,
        length: u32,
        then: Completion,
    ) {
        let lent =
            memories.pointer(place, length as usize).map(|pointer| (pointer, length as usize));
        let mut requests = Vec::new();
        // SAFETY: the range lies in a memory that `transfers` keeps mapped, or is empty.
        unsafe {
            let bytes = lent.unwrap_or((std::ptr::dangling_mut(), 0));
            start(direction, process as c_int, BULK_TAG, bytes, &mut requests);
        }
        self.transfers.push_back(Transfer {
            requests,
            rank: place.rank,
            then,
            _memories: memories.clone(),
        });
    }

    /// The next thing that has happened. A packet is left in `storage`.
    pub fn next(&mut self, storage: &mut Vec<u8>) -> Option<Event> {
        self.retire_packets();
        // One transfer a look, in turn, so that a look stays cheap however many there are.
        if let Some(mut transfer) = self.transfers.pop_front() {
            if finish(&mut transfer.requests) {
                return Some(Event::Transferred(transfer.rank, transfer.then));
            }
            self.transfers.push_back(transfer);
        }
        let request = self.listening.get_or_insert_with(|| {
            let mut requests = Vec::with_capacity(1);
            // SAFETY: the inbox is not touched or freed until the request is complete.
            unsafe {
                let inbox = (self.inbox.as_mut_ptr(), INBOX_BYTES);
                start(Direction::Receive, ffi::RSMPI_ANY_SOURCE, PACKET_TAG, inbox, &mut requests);
            }
            requests[0]
        });
        let status = test(request)?;
        self.listening = None;
        let mut count = 0;
        // SAFETY: the status is that of a receive of this type.
        unsafe { ffi::MPI_Get_count(&status, ffi::RSMPI_UINT8_T, &mut count) };
        let (&mark, packet) = self.inbox[..count as usize].split_last()?;
        storage.clear();
        if mark == LONG {
            storage.resize(usize::from_le_bytes(packet.try_into().ok()?), 0);
            let mut requests = Vec::new();
            // SAFETY: the requests complete before `storage` is given back.
            unsafe {
                let bytes = (storage.as_mut_ptr(), storage.len());
                start(Direction::Receive, status.MPI_SOURCE, LONG_PACKET_TAG, bytes, &mut requests);
            }
            while !finish(&mut requests) {}
        } else {
            storage.shrink_to(2 * INBOX_BYTES);
            storage.extend(packet);
        }
        Some(Event::Packet { process: status.MPI_SOURCE as u32 })
    }

    /// Takes in whatever is still on its way, until all processes have come here, so that MPI can be
    /// finalized. The receives of a failed job that no sender will answer are cancelled.
    pub fn close(mut self) {
        let mut storage = Vec::new();
        while !self.outgoing.is_empty() {
            self.next(&mut storage);
        }
        let mut barrier = MaybeUninit::uninit();
        // SAFETY: MPI sets the request.
        let mut barrier = unsafe {
            ffi::MPI_Ibarrier(ffi::RSMPI_COMM_WORLD, barrier.as_mut_ptr());
            barrier.assume_init()
        };
        while test(&mut barrier).is_none() {
            self.next(&mut storage);
            std::thread::yield_now();
        }
        let transfers = self.transfers.iter_mut().flat_map(|transfer| &mut transfer.requests);
        for request in transfers.chain(&mut self.listening) {
            // SAFETY: the request is pending, and its buffer is leaked below.
            unsafe {
                ffi::MPI_Cancel(request);
                ffi::MPI_Request_free(request);
            }
        }
        std::mem::forget(self);
    }
}
