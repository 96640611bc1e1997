//! The machinery that the chapters share.
//!
//! | Modules | Their job |
//! |---|---|
//! | `call`, `describe`, `findings` | The call in progress, and what reports say about it |
//! | `error`, `errhandler` | Errors, and raising them |
//! | `handle`, `naming`, `status` | What the program holds |
//! | `operation`, `progress`, `task`, `request` | Work in flight, from one transport call up |
//! | `group`, `comm`, `channel`, `link` | Who takes part, and the library's own messages among them |

pub mod call;
pub mod channel;
pub mod comm;
pub mod describe;
pub mod errhandler;
pub mod error;
pub mod findings;
pub mod group;
pub mod handle;
pub mod link;
pub mod naming;
pub mod operation;
pub mod progress;
pub mod request;
pub mod status;
pub mod task;
