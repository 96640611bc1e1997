//! The `error` of `wit/attributes.wit`, which documents its cases.

use crate::{Kind, registry};

/// Why something failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    UnknownKeyval,
    StaleKeyval,
    WrongKind(Kind),
    PredefinedKeyval,
    TooManyKeyvals(u32),
    TooManyAttributes(u32),
    TargetInUse,
    CallbackFailed(i32),
    UnexpectedReply,
}

impl From<registry::Error> for Error {
    fn from(error: registry::Error) -> Self {
        match error {
            registry::Error::UnknownKeyval => Self::UnknownKeyval,
            registry::Error::StaleKeyval => Self::StaleKeyval,
            registry::Error::WrongKind(kind) => Self::WrongKind(kind),
            registry::Error::TooManyKeyvals(limit) => Self::TooManyKeyvals(limit),
            registry::Error::TooManyAttributes(limit) => Self::TooManyAttributes(limit),
        }
    }
}
