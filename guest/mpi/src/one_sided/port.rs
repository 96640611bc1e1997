//! A rank's part of a window as the host sees it: memory on loan, and a lock.

use transport::{Piece, Update};

use crate::prelude::*;

/// The most ports that a rank may have, and the most regions in one. The host traps past it.
pub const LIMIT: usize = 1 << 16;

static OPEN: Global<Cell<usize>> = Global(Cell::new(0));

/// Ranks are the communicator's. Dropping it takes back all that it lent, so declare it before the
/// memory that it lends.
pub struct Port {
    context: u64,
    group: Rc<Group>,
}

/// Bytes of another rank's port.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub rank: u32,
    /// In that rank's units.
    pub displacement: i64,
    pub pieces: &'a [Piece],
}

impl Port {
    /// Opens the caller's part, with `memory` in it. A communicator has two contexts, and so room
    /// for two ports. Other members may use it once they know that it is open.
    pub fn open(comm: &Comm, context: u64, base: u32, unit: u32, memory: Span) -> Result<Port> {
        ensure!(
            OPEN.get() < LIMIT,
            MPI_ERR_OTHER,
            "the rank has reached its limit of {} windows and files",
            LIMIT / 2
        );
        OPEN.set(OPEN.get() + 1);
        transport::open_window(context, base, unit.into());
        let port = Port { context, group: comm.group.clone() };
        port.attach(memory);
        Ok(port)
    }

    /// Opens a port whose byte 0 is the first of `memory`.
    pub fn over(comm: &Comm, context: u64, memory: &Scratch) -> Result<Port> {
        Port::open(comm, context, memory.span().address(), 1, memory.span())
    }

    pub fn attach(&self, memory: Span) {
        if !memory.is_empty() {
            transport::attach(self.context, memory.into());
        }
    }

    pub fn detach(&self, address: u32) {
        transport::detach(self.context, address);
    }

    /// `origin` and `fetch` are as in `transport.access`.
    #[inline]
    pub fn access(&self, at: Region, update: Update, origin: u32, fetch: Option<u32>) -> Operation {
        progress::take_turn();
        let (window, target) = (self.context, self.group.member(at.rank));
        Operation::start(|token| {
            transport::access(
                token,
                window,
                target,
                at.displacement,
                at.pieces,
                update,
                origin,
                fetch,
            )
        })
    }

    /// Updates the first 64 bits of a rank's port with `operand`, and returns what they held.
    pub fn exchange_word(&self, rank: u32, update: Update, operand: u64) -> u64 {
        let (operand, previous) = (Cell::new(operand), Cell::new(0));
        let pieces = &[Piece { offset: 0, length: u64::BITS / 8 }];
        let at = Region { rank, displacement: 0, pieces };
        self.access(at, update, address_of(&operand), Some(address_of(&previous))).wait();
        previous.get()
    }

    /// Blocks until the lock is the caller's.
    pub fn lock(&self, rank: u32, exclusive: bool) {
        progress::take_turn();
        let target = self.group.member(rank);
        Operation::start(|token| transport::lock(token, self.context, target, exclusive)).wait();
    }

    pub fn unlock(&self, rank: u32) {
        progress::take_turn();
        transport::unlock(self.context, self.group.member(rank));
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        transport::close_window(self.context);
        OPEN.set(OPEN.get() - 1);
    }
}
