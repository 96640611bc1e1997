//! Holds the short receives of a burst back, so that the host gets them in one call.
//!
//! They go before the rank's next system call, and before its next MPI call but a usual `MPI_Irecv` or
//! `MPI_Isend`. Until then only a synchronous send can miss them, and that waits as it would natively.

use core::cell::{Cell, RefCell};

use wasmpi_bindings::transport::{Pattern, Token};

use super::{threads, turn};
use crate::edge::global::Global;
use crate::edge::host::completions;
use crate::edge::memory::{IS_64_BIT, Span};

const MOST_HELD: usize = 32;
/// A longer message is better copied once, by its sender, while this rank computes.
const LONGEST_HELD: u32 = 256;

/// As `post-many` takes them.
static RECORDS: Global<RefCell<[[u32; 7]; MOST_HELD]>> = Global(RefCell::new([[0; 7]; MOST_HELD]));
static HELD: Global<Cell<usize>> = Global(Cell::new(0));

#[inline(always)]
pub(super) fn post(token: Token, Pattern { context, source, tag }: Pattern, buffer: Span) {
    let (low, high) = (context as u32, (context >> 32) as u32);
    RECORDS.borrow_mut()[HELD.replace(HELD.get() + 1)] =
        [token, low, high, source as u32, tag as u32, buffer.offset(), buffer.len()];
    // WASI's calls, and another thread's wait, would come without a hand-over.
    let may_hold = IS_64_BIT && threads::get().is_none();
    if may_hold && buffer.len() <= LONGEST_HELD && HELD.get() < MOST_HELD {
        turn::note_held(true);
    } else {
        hand_over();
    }
}

/// Gives the host the receives that are held, if there are any.
#[inline(always)]
pub fn hand_over() {
    #[inline(never)]
    fn post_all() {
        turn::note_held(false);
        let records = Span::of(&RECORDS.borrow()[..HELD.take()]);
        completions::post_many(records.offset(), records.len());
    }
    if HELD.get() > 0 {
        post_all();
    }
}
