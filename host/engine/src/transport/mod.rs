//! The `transport` interface: messages, the hot collectives and windows.
//!
//! Each rank has a [`Port`], whose lock covers its matching alone. No code holds two ports' locks,
//! and long copies happen outside any.

mod access;
mod cancel;
mod chores;
mod huddles;
mod lane;
mod meetings;
mod messages;
mod port;
mod queue;
mod windows;

pub use access::Origin;
pub use cancel::Withdrawal;
pub use meetings::Meetings;
pub use messages::{Body, MESSAGE_OVERHEAD};
pub use port::Port;
pub use windows::Windows;
