//! The types of `wit/runtime/spawning.wit`, which documents them.

use super::Span;

#[derive(Clone, Debug)]
pub struct Program {
    pub file: Span,
    pub arguments: Vec<String>,
    pub directory: String,
    pub ranks: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    TooManyRanks,
    NotAProgram,
    TooOld,
    NoRoom,
}
