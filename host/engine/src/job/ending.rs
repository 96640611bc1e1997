//! How ranks and jobs end.

use super::Job;
use crate::diagnosis::{Call, Outcome};
use crate::evidence::{Cause, Snapshot, Stack, Testimony, Trap};
use crate::link::Control;
use crate::{Host, Rank};

impl<H: Host> Job<H> {
    /// `job.set-active`.
    pub fn set_active(&self, rank: Rank, active: bool) {
        self.ranks[rank].set_active(active);
    }

    /// `job.set-exit-code`. The stack is taken only if the exit will be a failure of the job.
    pub fn set_exit_code(&self, rank: Rank, code: i32, stack: impl FnOnce() -> Stack) {
        self.ranks[rank].set_exit_code(code, stack);
    }

    /// A rank has exited, with `code` as far as WASI could tell.
    pub fn exited(&self, rank: Rank, code: i32) {
        self.stop_clock(rank);
        self.ranks[rank].exit(rank, code).into_iter().for_each(|cause| self.end(cause));
    }

    /// `exceptions.note-throw`. A browser's stacks are not exact: for optimized code it may give the
    /// offset of an earlier call, and so leave out a function that it has inlined.
    pub fn note_throw(&self, rank: Rank, stack: Stack, is_exact: bool) -> bool {
        let may_catch = self.observers.diagnosis().may_catch(rank, &stack, is_exact);
        self.ranks[rank].throw(stack);
        may_catch
    }

    /// `exceptions.note-uncaught`.
    pub fn note_uncaught(&self, rank: Rank) {
        self.ranks[rank].leave_uncaught();
    }

    /// A rank has trapped.
    pub fn trapped(&self, rank: Rank, trap: Trap, stack: Stack) {
        self.stop_clock(rank);
        let (trap, stack) = self.ranks[rank].stop().unwrap_or((trap, stack));
        self.end(Cause::Trap { rank, trap, stack });
    }

    /// The host has stopped a rank that was still computing when the job was ending.
    pub fn interrupted(&self, rank: Rank, stack: Stack) {
        self.ranks[rank].stop();
        self.explain(rank, Call::default(), Vec::new(), stack);
    }

    /// Begins to end the job. It is over once no rank runs; a host that cannot wait for ranks that
    /// compute calls [`Job::conclude`] sooner. Any thread may call this.
    pub fn end(&self, cause: Cause) {
        let needs_answers = matches!(cause, Cause::Disagreement { .. } | Cause::Timeout(_));
        self.testify(Testimony::Cause(cause));
        self.begin_ending(needs_answers);
    }

    pub(super) fn begin_ending(&self, needs_answers: bool) {
        if self.scheduler.begin_ending(needs_answers) {
            self.cluster.tell_others(|| Control::Ending(needs_answers));
        }
    }

    pub(super) fn testify(&self, testimony: Testimony) {
        match self.cluster.is_leader() {
            true => self.observers.diagnosis().hear(testimony),
            false => self.cluster.keep(testimony),
        }
    }

    /// Whether something has gone wrong, so that ranks are being brought to a stop.
    #[inline]
    pub fn is_ending(&self) -> bool {
        self.scheduler.is_ending()
    }

    /// Whether no rank will be picked again.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.scheduler.workers.dismissed()
    }

    /// Ends the job where it stands, and says what came of it. It waits for any other processes,
    /// and only the first has reports.
    pub fn conclude(&self) -> Outcome {
        self.scheduler.stop();
        if let Err(cause) = self.collectives.flatten() {
            self.testify(Testimony::Cause(*cause));
        }
        let mut snapshot = self.snapshot();
        if !self.cluster.is_leader() {
            let exit_code = self.cluster.part(snapshot, self);
            return Outcome { exit_code, ..self.observers.conclude(&Snapshot::default()) };
        }
        self.cluster.gather(&mut snapshot, self).into_iter().for_each(|heard| self.testify(heard));
        let outcome = self.observers.conclude(&snapshot);
        self.cluster.tell_others(|| Control::ExitCode(outcome.exit_code));
        outcome
    }

    /// What [`Job::conclude`] would say now, for a host that may not get its thread back.
    pub fn outcome_so_far(&self) -> Outcome {
        self.observers.conclude(&self.snapshot())
    }
}
