//! Those who subscribe to a job's events: checking, statistics, the trace and the tool interface.

mod check;
mod stats;
mod tools;
mod trace;

use std::sync::Arc;

use serde_json::{Map, Value};

use tools::Tools;
use trace::Trace;

use crate::budget::Budget;
use crate::diagnosis::{Diagnosis, Outcome, Stats};
use crate::events::{Events, Observer, OpenCall};
use crate::evidence::Snapshot;
use crate::sync::{Mutex, MutexGuard};
use crate::{Options, lock};

/// Each has one lock: an observed call takes a backtrace first, which costs far more.
pub struct Observers {
    /// Every job has one, since any may fail.
    diagnosis: Arc<Mutex<Diagnosis>>,
    stats: Option<Arc<Mutex<Stats>>>,
    trace: Option<Arc<Mutex<Trace>>>,
    tools: Option<Arc<Mutex<Tools>>>,
}

impl Observers {
    pub fn new(options: &Options) -> Self {
        let diagnosis = Arc::new(Mutex::new(Diagnosis::new(options)));
        Self {
            diagnosis,
            stats: options.stats.then(Arc::default),
            trace: options.trace.then(Arc::default),
            tools: options.has_tools().then(Arc::default),
        }
    }

    pub fn subscribe(&self, budgets: &[Arc<Budget>], options: &Options) -> Events {
        let mut observers: Vec<Arc<Mutex<dyn Observer>>> = Vec::new();
        observers.extend(options.observed().then(|| self.diagnosis.clone() as _));
        observers.extend(self.tools.clone().map(|tools| tools as _));
        observers.extend(self.stats.clone().map(|stats| stats as _));
        observers.extend(self.trace.clone().map(|trace| trace as _));
        Events::new(observers, budgets, options.machine.is_none())
    }

    pub fn diagnosis(&self) -> MutexGuard<'_, Diagnosis> {
        lock(&self.diagnosis)
    }

    pub fn tools(&self) -> Option<MutexGuard<'_, Tools>> {
        self.tools.as_deref().map(lock)
    }

    pub fn conclude(&self, snapshot: &Snapshot) -> Outcome {
        let stats = self.stats.as_ref().map(|stats| lock(stats).clone());
        Outcome { stats, ..self.diagnosis().conclude(snapshot) }
    }

    pub fn trace_json(
        &self,
        size: u32,
        unfinished: Vec<OpenCall>,
        more: Map<String, Value>,
    ) -> String {
        lock(&self.trace.clone().unwrap_or_default()).to_json(size, unfinished, more)
    }
}
