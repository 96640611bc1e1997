//! Which rank runs next, and on which worker.

mod alarms;
mod lottery;
mod workers;

pub use alarms::Alarms;
pub use lottery::{Drawn, Lottery};
pub use workers::{Patience, Rest, Workers};
