//! What a rank tells its host: the types of `wit/diagnostics.wit`, which documents their fields.

use serde::{Deserialize, Serialize};

/// A place in the user's code from which an MPI call was made. 0 stands for no known place.
pub type Site = u32;

/// An MPI call as a person reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub arguments: String,
}

/// Elements of one predefined datatype, one after another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub datatype: String,
    pub count: u64,
}

/// Something on which all members of a collective must agree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    pub subject: String,
    pub value: String,
}

/// Whether a finding fails the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// A second place that bears on a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    pub site: Site,
    pub text: String,
}

/// Something wrong that a rank found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub message: String,
    pub call: Call,
    pub site: Site,
    pub remarks: Vec<Remark>,
    pub help: String,
}
