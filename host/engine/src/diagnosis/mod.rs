//! Says what went wrong.
#![allow(unused_variables)]

mod guest;

use std::sync::{Arc, Mutex};

pub use guest::{Call, Finding, Remark, Run, Severity, Site, Term};
use serde::{Deserialize, Serialize};

use crate::evidence::{Cause, Envelope, Snapshot, Stack, Standing};
use crate::{Options, Rank, Token};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note(Option<Arc<Call>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub severity: Severity,
    pub kind: String,
    pub message: String,
}

impl Report {
    pub fn render(&self, source: &dyn Fn(&str) -> Option<String>, colour: bool) -> String {
        format!("error[{}]: {}\n", self.kind, self.message)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stats {}

impl std::fmt::Display for Stats {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        Ok(())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub exit_code: i32,
    pub reports: Vec<Report>,
    pub stats: Option<Stats>,
}

pub struct Observer(Mutex<Vec<Report>>);

impl Observer {
    pub fn new(options: &Options) -> Self {
        Self(Mutex::default())
    }
    pub fn enter(&self, rank: Rank, call: Call, stack: Stack, now: u64) -> Site {
        0
    }
    pub fn leave(&self, rank: Rank, now: u64) {}
    pub fn explain(&self, rank: Rank, call: Call, awaited: Vec<Token>, stack: Stack) {}
    pub fn set_signature(&self, rank: Rank, runs: Vec<Run>, repeats: u64) {}
    pub fn set_terms(&self, rank: Rank, terms: Vec<Term>) {}
    pub fn report(&self, rank: Rank, severity: Severity, finding: Finding, stack: Stack) {}
    pub fn fail(&self, rank: Rank, finding: Finding, exit_code: Option<i32>, stack: Stack) {
        self.record(Cause::Host(format!("{finding:?}")));
    }
    pub fn sending(&self, envelope: &Envelope, now: u64) -> Note {
        Note::default()
    }
    pub fn receiving(&self, rank: Rank) -> Note {
        Note::default()
    }
    pub fn matched(&self, envelope: &Envelope, capacity: u32, send: &Note, receive: &Note, was_held: bool, now: u64) {}
    pub fn meeting(&self, rank: Rank, bytes: u32) -> Note {
        Note::default()
    }
    pub fn met(&self, first: &Note, later: &Note) {}
    pub fn accessed(&self, origin: Rank, target: Rank, bytes_out: u64, bytes_in: u64, now: u64) {}
    pub fn attribute_event(&self, rank: Rank, event: impl Serialize, now: u64) {}
    pub fn record(&self, cause: Cause) {
        let report = Report { severity: Severity::Error, kind: "failure".into(), message: format!("{cause:?}") };
        self.0.lock().unwrap().push(report);
    }
    pub fn interrupted(&self, rank: Rank, stack: Stack) {}
    pub fn suspect_buffering(&self, snapshot: Snapshot) {}
    pub fn only_polling(&self, snapshot: Snapshot) {}
    pub fn take_notices(&self) -> Vec<Report> {
        Vec::new()
    }
    pub fn conclude(&self, snapshot: &Snapshot) -> Outcome {
        let reports = self.0.lock().unwrap().clone();
        let own = snapshot.standings.iter().find_map(|standing| match standing {
            Standing::Exited(code) if *code != 0 => Some(*code),
            _ => None,
        });
        Outcome { exit_code: own.unwrap_or(i32::from(!reports.is_empty())), reports, stats: None }
    }
    pub fn trace_json(&self) -> String {
        r#"{"traceEvents":[]}"#.into()
    }
}
