//! The `diagnostics` interface, and what a host reads from the observer.

use crate::cluster::Testimony;
use crate::diagnosis::{Call, Finding, Report, Run, Severity, Site, Term};
use crate::evidence::Stack;
use crate::sync::Ordering::Relaxed;
use crate::{Host, Job, Rank, Token};

impl<H: Host> Job<H> {
    /// The time of an observed event. It rises strictly, so that a trace keeps the order of events
    /// that a simulated or coarse clock cannot tell apart.
    pub(crate) fn event_time(&self) -> u64 {
        let now = self.time();
        let after = |last: u64| now.max(last.saturating_add(1));
        after(self.last_event.update(Relaxed, Relaxed, after))
    }

    /// `diagnostics.enter`.
    pub fn enter(&self, rank: Rank, call: Call, stack: Stack) -> Site {
        self.observer.enter(rank, call, stack, self.event_time())
    }

    /// `diagnostics.leave`.
    pub fn leave(&self, rank: Rank) {
        self.observer.leave(rank, self.event_time());
    }

    /// `diagnostics.explain`.
    pub fn explain(&self, rank: Rank, call: Call, awaited: Vec<Token>, stack: Stack) {
        self.testify(Testimony::Explanation { rank, call, awaited, stack });
    }

    /// `diagnostics.set-signature`.
    pub fn set_signature(&self, rank: Rank, runs: Vec<Run>, repeats: u64) {
        self.observer.set_signature(rank, runs, repeats);
    }

    /// `diagnostics.set-terms`.
    pub fn set_terms(&self, rank: Rank, terms: Vec<Term>) {
        self.observer.set_terms(rank, terms);
    }

    /// `diagnostics.report`.
    pub fn report(&self, rank: Rank, severity: Severity, finding: Finding, stack: Stack) {
        self.observer.report(rank, severity, finding, stack);
    }

    /// `diagnostics.fail`.
    pub fn fail(&self, rank: Rank, finding: Finding, exit_code: Option<i32>, stack: Stack) {
        self.testify(Testimony::Failure { rank, finding, exit_code, stack });
        self.begin_ending(false);
    }

    /// Reports that should be shown now, while the job runs. See [`Host::attend`].
    pub fn take_notices(&self) -> Vec<Report> {
        self.observer.take_notices()
    }

    /// What was recorded, as Chrome trace events.
    pub fn trace_json(&self) -> String {
        self.observer.trace_json()
    }
}
