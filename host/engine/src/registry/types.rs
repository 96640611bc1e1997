//! The types of `wit/registry.wit`, which documents them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A key.
pub type Keyval = u32;

/// A rank's name for one of its own functions.
pub type Callback = u64;

/// What an attribute is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Communicator,
    Window,
    Datatype,
}

/// Something that holds attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: Kind,
    pub id: u32,
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The handles of the standard ABI.
        const WORLD: u32 = 257;
        const SELF: u32 = 258;
        match (self.kind, self.id) {
            (Kind::Communicator, WORLD) => f.write_str("MPI_COMM_WORLD"),
            (Kind::Communicator, SELF) => f.write_str("MPI_COMM_SELF"),
            (Kind::Communicator, id) => write!(f, "communicator {id:#x}"),
            (Kind::Window, id) => write!(f, "window {id:#x}"),
            (Kind::Datatype, id) => write!(f, "datatype {id:#x}"),
        }
    }
}

/// What an attribute holds, in the form in which it was set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Opaque(u64),
    Integer(i32),
    WideInteger(i64),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opaque(bits) => write!(f, "{bits:#x}"),
            Self::Integer(number) => number.fmt(f),
            Self::WideInteger(number) => number.fmt(f),
        }
    }
}

/// What a duplicate of an object gets of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyRule {
    Skip,
    SameValue,
    Ask(Callback),
}

/// All that is fixed when a keyval is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub kind: Kind,
    pub on_copy: CopyRule,
    pub on_delete: Option<Callback>,
    pub extra_state: u64,
}

/// One attribute of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub keyval: Keyval,
    pub value: Value,
    pub definition: Definition,
}

/// Why a call was refused. Nothing changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    UnknownKeyval,
    StaleKeyval,
    WrongKind(Kind),
    TooManyKeyvals(u32),
    TooManyAttributes(u32),
}

/// How a callback ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallbackResult {
    Copied,
    NotCopied,
    CopyFailed(i32),
    Deleted,
    DeleteFailed(i32),
}
