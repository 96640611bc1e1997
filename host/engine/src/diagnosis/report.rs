//! A report as data: what `--report` stores, and what `render` prints.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::guest::{Call, Severity};
use super::places::Visit;
use super::ranks::RankSet;
use crate::Rank;

/// How many different calls a label lists.
const CALLS_KEPT: usize = 4;
/// How many labels a report keeps.
pub(super) const LABELS_KEPT: usize = 8;

/// One thing that went wrong, on any number of ranks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub severity: Severity,
    /// A stable name for machines, for example `deadlock`.
    pub kind: String,
    /// What happened, in one line.
    pub message: String,
    /// The places involved, the most telling first.
    pub labels: Vec<Label>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What to try.
    pub help: Vec<String>,
    /// For a trap, the stack, innermost first.
    pub backtrace: Vec<Frame>,
}

/// What some ranks did at one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// Whether the place is at fault, rather than context.
    pub primary: bool,
    pub text: String,
    pub ranks: RankSet,
    pub location: Option<Arc<Location>>,
    /// The nearest lines that led to `location`, as far as all the ranks share them.
    pub callers: Vec<Arc<Location>>,
    /// The MPI calls of the lowest few ranks.
    pub calls: Vec<RankedCall>,
}

/// An MPI call, and the ranks that made it with just these arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankedCall {
    pub ranks: RankSet,
    #[serde(flatten)]
    pub call: Call,
}

/// A position in the user's source. It prints as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In bytes from 1, or 0 if unknown.
    pub column: u32,
    pub function: String,
    /// Where the compiler ran, if `file` is relative to that. Otherwise empty.
    pub directory: String,
}

/// A function on a stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    pub function: String,
    pub location: Option<Arc<Location>>,
    /// How often it is on the stack, up to [`Frame::MANY`].
    pub repeats: u32,
}

impl Frame {
    /// Where counting stops, since hosts cut deep stacks short.
    pub const MANY: u32 = 100;
}

impl Location {
    /// The file's whole path when it was compiled.
    pub fn path(&self) -> String {
        match self.directory.as_str() {
            "" => self.file.clone(),
            directory => format!("{}/{}", directory.trim_end_matches('/'), self.file),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

impl Report {
    pub(super) fn new(severity: Severity, kind: &str, message: impl Into<String>) -> Self {
        Self {
            severity,
            kind: kind.into(),
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: Vec::new(),
            backtrace: Vec::new(),
        }
    }

    pub(super) fn error(kind: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, kind, message)
    }

    /// Adds a label, or joins it to one that says the same of the same place. Returns false if
    /// there is no room for it.
    pub(super) fn add(&mut self, label: Label) -> bool {
        let has_room = self.labels.len() < LABELS_KEPT;
        match self.labels.iter_mut().find(|known| known.subject() == label.subject()) {
            Some(known) => known.join(label),
            None if has_room => self.labels.push(label),
            None => return false,
        }
        true
    }

    /// Whether a label is on the line of `label`, and on the same procedure.
    pub(super) fn covers(&self, label: &Label) -> bool {
        self.labels.iter().any(|known| known.spot() == label.spot())
    }

    pub(super) fn label(mut self, label: Label) -> Self {
        self.add(label);
        self
    }

    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }
}

impl Label {
    /// A primary label on a place, with no call.
    pub(super) fn at(rank: Rank, place: &[Arc<Location>], text: impl Into<String>) -> Self {
        let mut callers = place.to_vec();
        callers.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        let location = (!callers.is_empty()).then(|| callers.remove(0));
        let (text, ranks) = (text.into(), rank.into());
        Self { primary: true, text, ranks, location, callers, calls: Vec::new() }
    }

    /// A primary label on an MPI call.
    pub(super) fn on(rank: Rank, visit: &Visit, text: impl Into<String>) -> Self {
        let mut label = Self::at(rank, &visit.place, text);
        if !visit.call.name.is_empty() {
            label.calls.push(RankedCall { ranks: rank.into(), call: visit.call.clone() });
        }
        label
    }

    pub(super) fn secondary(self) -> Self {
        Self { primary: false, ..self }
    }

    /// The line and the procedure called there.
    fn spot(&self) -> (Option<&Arc<Location>>, Option<&str>) {
        (self.location.as_ref(), self.calls.first().map(|made| made.call.name.as_str()))
    }

    fn subject(&self) -> impl PartialEq {
        (self.spot(), &self.text)
    }

    fn join(&mut self, other: Self) {
        self.primary |= other.primary;
        self.ranks.extend(other.ranks.iter());
        let shared = self.callers.iter().zip(&other.callers).take_while(|(a, b)| a == b).count();
        self.callers.truncate(shared);
        for made in other.calls {
            match self.calls.iter_mut().find(|known| known.call == made.call) {
                Some(known) => known.ranks.extend(made.ranks.iter()),
                None => self.calls.push(made),
            }
        }
        self.calls.sort_by_key(|made| made.ranks.first());
        self.calls.truncate(CALLS_KEPT);
    }
}
