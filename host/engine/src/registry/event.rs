//! The record of a registry's changes, as traces store it.

use serde::{Deserialize, Serialize};

use super::{CallbackResult, CopyRule, Definition, Keyval, Kind, Object};

/// One thing that happened in one rank's part of the registry.
///
/// Replaying a rank's events in order rebuilds its state, with no knowledge of MPI's rules. Objects
/// and values are text, ready to show, and an object's text identifies it within its rank.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// A keyval was made. `delete` says whether it has a delete callback.
    CreateKeyval { keyval: Keyval, kind: Kind, copy: Copying, delete: bool },
    /// A keyval was freed. It lives on until `DestroyKeyval`.
    FreeKeyval { keyval: Keyval },
    /// A freed keyval lost its last reference, and is gone.
    DestroyKeyval { keyval: Keyval },
    /// An attribute was set, and is now its object's newest.
    Set { object: String, keyval: Keyval, value: String },
    /// As `Set`, on a duplicate of `from`.
    Copy { object: String, keyval: Keyval, value: String, from: String },
    /// An attribute was removed, also to make way for a `Set` under the same key.
    Delete { object: String, keyval: Keyval, value: String },
    /// A copy callback returned `code`, and said whether to copy. That changes nothing in itself.
    CopyCallback { object: String, keyval: Keyval, code: i32, copied: bool },
    /// A delete callback returned `code`. That changes nothing in itself.
    DeleteCallback { object: String, keyval: Keyval, code: i32 },
}

/// A [`CopyRule`] without its callback, which means nothing outside the rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Copying {
    Skip,
    SameValue,
    Callback,
}

impl Event {
    /// The event's name, as in its JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::CreateKeyval { .. } => "create-keyval",
            Self::FreeKeyval { .. } => "free-keyval",
            Self::DestroyKeyval { .. } => "destroy-keyval",
            Self::Set { .. } => "set",
            Self::Copy { .. } => "copy",
            Self::Delete { .. } => "delete",
            Self::CopyCallback { .. } => "copy-callback",
            Self::DeleteCallback { .. } => "delete-callback",
        }
    }

    pub(super) fn created(keyval: Keyval, definition: &Definition) -> Self {
        let copy = match definition.on_copy {
            CopyRule::Skip => Copying::Skip,
            CopyRule::SameValue => Copying::SameValue,
            CopyRule::Ask(_) => Copying::Callback,
        };
        let delete = definition.on_delete.is_some();
        Self::CreateKeyval { keyval, kind: definition.kind, copy, delete }
    }

    pub(super) fn callback(object: Object, keyval: Keyval, result: CallbackResult) -> Self {
        let object = object.to_string();
        match result {
            CallbackResult::Copied => Self::CopyCallback { object, keyval, code: 0, copied: true },
            CallbackResult::NotCopied => {
                Self::CopyCallback { object, keyval, code: 0, copied: false }
            }
            CallbackResult::CopyFailed(code) => {
                Self::CopyCallback { object, keyval, code, copied: false }
            }
            CallbackResult::Deleted => Self::DeleteCallback { object, keyval, code: 0 },
            CallbackResult::DeleteFailed(code) => Self::DeleteCallback { object, keyval, code },
        }
    }
}
