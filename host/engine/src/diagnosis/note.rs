//! What travels with a message, a posted receive or a collective, for the other side to compare.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::guest::Term;
use super::places::Visit;
use super::signature::Signature;
use crate::Rank;

/// Where an operation came from. It is empty unless the job is observed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note(Option<Arc<Origin>>);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Origin {
    pub rank: Rank,
    pub visit: Arc<Visit>,
    /// When a message was sent.
    pub time: u64,
    pub signature: Option<Signature>,
    pub terms: Vec<Term>,
}

impl Note {
    pub(super) fn new(origin: Origin) -> Self {
        Self(Some(Arc::new(origin)))
    }

    pub(super) fn origin(&self) -> Option<&Origin> {
        self.0.as_deref()
    }
}
