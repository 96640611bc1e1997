//! Work in flight, from one transport call up to a schedule of them, and the loops that move it on.

pub mod budget;
pub mod burst;
mod link;
mod operation;
mod pace;
pub mod task;
pub mod threads;
mod tokens;
mod turn;
mod wait;

pub use link::Link;
pub use operation::Operation;
pub use pace::Checkpoint;
pub use task::Pending;
pub use tokens::{Envelope, Reservation};
pub use turn::count_call;
pub use wait::*;
