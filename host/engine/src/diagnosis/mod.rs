//! Says what went wrong, and where in the user's source.
//!
//! `faults` words the faults of single ranks and operations, `races` those in windows, and `stall`
//! those of the whole job. The `verdict` gathers the [`Report`]s into an [`Outcome`]. Reports are
//! data, which `report` prints.

mod faults;
mod ledger;
pub(crate) mod races;
mod report;
mod stall;
mod verdict;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use faults::mismatch;
use faults::{crash, finding};
use races::{Caller, Races};
pub use report::{Label, Outcome, RankSet, RankedCall, Report, Stats, Totals, exit_code};
use stall::scene::{Scene, Whereabouts};
use verdict::{Standstill, Verdict};

pub use crate::contract::diagnostics::{Call, Finding, Remark, Run, Severity, Site, Term};
use crate::events::Origin;
use crate::evidence::{Cause, Snapshot, Testimony};
pub use crate::source::{Frame, Location};
use crate::source::{Places, Visit};
/// For tests/fuzz.
#[doc(hidden)]
pub use crate::source::{Symbol, Symbols};
use crate::text::tidied;
use crate::{Application, Options, Rank};

/// All that is known of a job's faults.
pub(crate) struct Diagnosis {
    options: Options,
    /// Ranks from this one on were spawned.
    first_spawned: Rank,
    pub places: Places,
    pub verdict: Verdict,
    pub races: Races,
    seen: BTreeMap<Rank, Seen>,
    /// What ranks have said since they were last questioned.
    whereabouts: BTreeMap<Rank, Whereabouts>,
    /// The warning about a job that only polls, and whether the host has taken it.
    notice: (Option<Report>, bool),
}

/// What the events of an observed rank have shown.
#[derive(Default)]
pub(crate) struct Seen {
    pub current: Option<Arc<Visit>>,
    pub last: Option<Arc<Visit>>,
    /// The last message that did not fit its buffer: its length, its send and its receive.
    pub truncation: Option<(u32, Arc<Origin>, Arc<Origin>)>,
}

impl Diagnosis {
    pub fn new(options: &Options) -> Self {
        let (verdict, seen, whereabouts, notice) = Default::default();
        Self {
            options: options.clone(),
            first_spawned: options.size(),
            places: Places::new(options),
            races: Races::default(),
            verdict,
            seen,
            whereabouts,
            notice,
        }
    }

    /// Ranks have been spawned.
    pub fn add(&mut self, application: Application) {
        self.places.add(application.clone());
        self.options.applications.push(application);
    }

    pub fn seen(&mut self, rank: Rank) -> &mut Seen {
        self.seen.entry(rank).or_default()
    }

    /// For what a rank tells of its windows and its synchronization.
    pub fn caller(&mut self, rank: Rank) -> Caller<'_> {
        let (size, visit) =
            (self.options.size(), self.seen(rank).current.clone().unwrap_or_default());
        let Self { races, places, verdict, .. } = self;
        Caller { rank, size, visit, races, places, verdict }
    }

    /// Whether an exception that is thrown on this stack may be caught.
    pub fn may_catch(&mut self, rank: Rank, stack: &[u32], is_exact: bool) -> bool {
        self.places.symbols(rank).is_none_or(|symbols| symbols.may_catch(stack, is_exact))
    }

    /// A rank has found something that the job survives.
    pub fn report(&mut self, rank: Rank, severity: Severity, found: Finding, stack: &[u32]) {
        self.verdict.find(finding::report(&mut self.places, rank, severity, found, stack));
    }

    /// Other ranks may fail too before the job ends, and the first cause gives the code.
    pub fn hear(&mut self, testimony: Testimony) {
        let Self { options, places, verdict, seen, .. } = self;
        match testimony {
            Testimony::Explanation { rank, call, awaited, stack, thread } => {
                let (_, visit) = places.visit(rank, call, &stack);
                self.whereabouts.entry(rank).or_default().update(thread, visit, awaited);
            }
            Testimony::Failure { rank, finding: found, exit_code, stack } => {
                let truncation = seen.get_mut(&rank).and_then(|seen| seen.truncation.take());
                let truncation = truncation.filter(|_| found.is_truncation());
                let mut report = finding::report(places, rank, Severity::Error, found, &stack);
                truncation.inspect(|(length, send, receive)| {
                    finding::add_sides(&mut report, *length, send, receive)
                });
                verdict
                    .fail(exit_code.map_or(exit_code::FAULT, exit_code::of_failure), Some(report));
            }
            Testimony::Cause(Cause::Deadlock) => verdict.halt(Standstill::Deadlock),
            Testimony::Cause(Cause::Timeout(limit)) => verdict.halt(Standstill::Timeout(limit)),
            Testimony::Cause(Cause::Disagreement { context, sequence, first, second }) => {
                verdict.disagree(context, sequence, [first, second]);
            }
            Testimony::Cause(Cause::Trap { rank, trap, stack }) => {
                verdict.fail(exit_code::TRAP, Some(crash::trap(places, rank, &trap, &stack)));
            }
            Testimony::Cause(Cause::EarlyExit { code, initialized: false, .. })
                if options.may_be_serial =>
            {
                verdict.fail(exit_code::of_failure(code), None);
            }
            Testimony::Cause(Cause::EarlyExit { rank, code, initialized, stack }) => {
                let (_, place) = places.locate(rank, &stack, "");
                let last = seen.get(&rank).and_then(|seen| seen.last.as_deref());
                let report = crash::early_exit(rank, code, initialized, &place, last);
                verdict.fail(exit_code::of_failure(code), Some(report));
            }
            Testimony::Cause(Cause::EndlessPolling) => {
                verdict.fail(exit_code::FAULT, Some(stall::endless_polling()));
            }
            Testimony::Cause(Cause::Stopped { exit_code }) => verdict.fail(exit_code, None),
            Testimony::Cause(Cause::Host(message)) => {
                verdict.fail(exit_code::HOST, Some(Report::error("host", tidied(message))));
            }
        }
    }

    /// All ranks are blocked, some in sends that `--check` holds back, and all have explained.
    pub fn suspect_buffering(&mut self, snapshot: &Snapshot) {
        self.verdict.suspect(&self.scene(snapshot));
        self.whereabouts.clear();
    }

    /// All live ranks have long done nothing but poll, and all have explained.
    pub fn only_polling(&mut self, snapshot: &Snapshot) {
        let scene = self.scene(snapshot);
        self.notice.0.get_or_insert_with(|| stall::polling(&scene));
        self.whereabouts.clear();
    }

    /// The reports to show at once, while the job runs. Each is returned once.
    pub fn take_notices(&mut self) -> Vec<Report> {
        let (notice, taken) = &mut self.notice;
        notice.iter().filter(|_| !std::mem::replace(taken, true)).cloned().collect()
    }

    /// The outcome of a job that has ended, well or badly.
    pub fn conclude(&mut self, snapshot: &Snapshot) -> Outcome {
        let scene = self.scene(snapshot);
        let (exit_code, mut reports) =
            self.verdict.conclude(&scene, &mut self.places, self.options.check);
        let first = self.first_spawned;
        for report in &mut reports {
            if report.labels.iter().any(|label| label.ranks.iter().any(|rank| rank >= first)) {
                report.notes.push(format!(
                    "spawned ranks are numbered from {first} on, in the order of their start"
                ));
            }
        }
        let notices = self.notice.0.iter().cloned().collect();
        Outcome { exit_code, reports, notices, ..Outcome::clean(&self.options) }
    }

    fn scene<'a>(&self, snapshot: &'a Snapshot) -> Scene<'a> {
        // A rank that could not be questioned may still be known to be in a call.
        let in_calls = self.seen.iter().filter_map(|(&rank, seen)| {
            Some((rank, Whereabouts { visit: seen.current.clone()?, ..Whereabouts::default() }))
        });
        Scene::new(snapshot, in_calls.chain(self.whereabouts.clone()).collect())
    }
}
