//! Point-to-point communication (MPI 5.0, chapter 3).

mod buffered;
mod completion;
mod direct;
mod exchange;
mod probe;
mod receive;
mod requests;
mod send;
mod status;
mod watch;

pub use buffered::*;
pub use completion::*;
pub use direct::{irecv_shortcut, isend_shortcut, issend_shortcut};
pub use exchange::*;
pub use probe::*;
pub use receive::*;
pub use requests::*;
pub use send::*;
pub use status::*;

use crate::datatype::Data;
use crate::handle::parameter_with;
use crate::prelude::*;

/// A buffer, a count and a datatype.
pub(crate) type Message = (Buffer, i64, DatatypeHandle);
/// A rank, a tag and a communicator.
pub(crate) type Route = (i32, i32, CommHandle);

/// The largest tag: the value of the attribute `MPI_TAG_UB`.
pub const TAG_UB: i32 = i32::MAX;

/// An empty message needs no datatype, as programs written on MPICH expect.
fn data(peer: i32, (buf, count, datatype): Message) -> Result<Data> {
    let untyped = count == 0 && datatype == DatatypeHandle::NULL;
    Data::for_rank(peer, buf, count, if untyped { DatatypeHandle(MPI_BYTE) } else { datatype })
}

#[inline(always)]
pub(crate) fn check_tag(tag: i32) -> Result {
    #[cold]
    fn negative(tag: i32) -> Error {
        let name = parameter_with(b'T', tag.into()).unwrap_or("the tag");
        match tag {
            MPI_ANY_TAG => error!(MPI_ERR_TAG, "{name} cannot be MPI_ANY_TAG here"),
            _ => error!(MPI_ERR_TAG, "{name} is {tag}, but must not be negative"),
        }
    }
    if tag < 0 { Err(negative(tag)) } else { Ok(()) }
}
