//! The files that are generated from the table. Each function returns one file's text.

mod c;
mod completions;
mod entries;
mod support;

pub use c::{forwarders, header};
pub use completions::completions;
pub use entries::entries;
pub use support::support;
