//! The `diagnostics` interface, and what a host reads from the observers.

use super::Job;
use crate::diagnosis::{Call, Finding, Report, Run, Severity, Site, Term};
use crate::evidence::{Stack, Testimony};
use crate::{Host, Rank, Token};

/// The WIT documents these.
impl<H: Host> Job<H> {
    pub fn enter(&self, rank: Rank, call: Call, stack: Stack) -> Site {
        let (site, visit) = self.observers.diagnosis().places.visit(rank, call, &stack);
        self.follow_call(rank, &visit.place, &visit.call.name);
        self.fabric.observe(|now| now.enter(rank, visit));
        site
    }

    pub fn leave(&self, rank: Rank) {
        self.fabric.observe(|now| now.leave(rank));
    }

    pub fn explain(&self, rank: Rank, call: Call, awaited: Vec<Token>, stack: Stack) {
        if !self.take_sample(rank, &stack) {
            let thread = self.ranks[rank].take_description();
            self.testify(Testimony::Explanation { rank, call, awaited, stack, thread });
        }
    }

    pub fn set_signature(&self, rank: Rank, runs: Vec<Run>, repeats: u64) {
        self.fabric.events.as_ref().inspect(|events| events.set_signature(rank, runs, repeats));
    }

    pub fn set_terms(&self, rank: Rank, terms: Vec<Term>) {
        self.fabric.events.as_ref().inspect(|events| events.set_terms(rank, terms));
    }

    pub fn report(&self, rank: Rank, severity: Severity, finding: Finding, stack: Stack) {
        self.observers.diagnosis().report(rank, severity, finding, &stack);
    }

    pub fn fail(&self, rank: Rank, finding: Finding, exit_code: Option<i32>, stack: Stack) {
        self.testify(Testimony::Failure { rank, finding, exit_code, stack });
        self.begin_ending(false);
    }

    /// Reports that should be shown now, while the job runs. See [`Host::attend`].
    pub fn take_notices(&self) -> Vec<Report> {
        self.observers.diagnosis().take_notices()
    }

    /// What was recorded, as Chrome trace events.
    pub fn trace_json(&self) -> String {
        let open = |rank| self.fabric.events.iter().flat_map(move |events| events.unfinished(rank));
        let unfinished = self.ranks.all().flat_map(open);
        self.observers.trace_json(
            self.ranks.all().end,
            unfinished.collect(),
            self.machine_in_trace(),
        )
    }
}
