//! A job in progress, and the thread that watches over it.

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use wasmpi_engine::console::Stream;
use wasmpi_engine::evidence::Cause;
use wasmpi_engine::{Job, Options};

use crate::address_space::{self, Bounds, WASM_PAGE, WHOLE_MEMORY};
use crate::code::Code;
use crate::memory::Memories;
use crate::meter::Meter;
use crate::native::Native;
use crate::program::{Flavour, HOST_STACK, NATIVE_STACK};
use crate::wasi::{Surroundings, Written};
use crate::workers::{self, caught};
use crate::{Launch, Outcome, Outlet, Report, Timing};

/// How long ranks that compute are waited for once the job is ending.
const GRACE: Duration = Duration::from_millis(200);
/// The same for interruptible ranks, which are stopped one after another and say where they were.
const INTERRUPTED_GRACE: Duration = Duration::from_secs(2);
/// How often an ending job's interruptible ranks are prodded, and other processes are heard.
const TICK: Duration = Duration::from_millis(2);

/// All that a job's threads share.
pub(crate) struct Shared {
    pub job: Job<Native>,
    /// By application.
    pub code: Vec<Arc<Code>>,
    pub surroundings: Surroundings,
    pub meter: Meter,
    pub memory_limit: Option<u64>,
    /// The memory for which each rank has address space.
    pub share: u64,
    pub warned_of_share: Once,
    pub interruptible: bool,
}

/// A job that has started. It goes on until it is waited for.
pub struct Running {
    shared: Arc<Shared>,
    attention: Receiver<()>,
    timeout: Option<Duration>,
}

/// Ends a job from another thread.
#[derive(Clone)]
pub struct Stopper(Arc<Shared>);

impl Stopper {
    /// Ends the job with `exit_code` and no report, even if nobody reads its output.
    pub fn stop(&self, exit_code: i32) {
        self.0.surroundings.patience.end_at(Instant::now());
        self.0.job.end(Cause::Stopped { exit_code });
    }
}

/// What came of a job.
#[non_exhaustive]
pub struct Finished {
    /// The exit code and the reports.
    pub outcome: Outcome,
    /// Empty unless output was captured.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Whether the ranks' output stopped in mid-line.
    pub line_left_open: bool,
    /// Chrome trace events, if they were asked for.
    pub trace: Option<String>,
    /// Where the time went, on a simulated machine.
    pub timing: Option<Timing>,
}

impl Running {
    pub(crate) fn start(launch: &Launch, options: Options) -> Result<Self> {
        let interruptible = launch.interruptible || launch.timeout.is_some();
        let (ranks, workers) = (options.local_ranks().len() as u32, options.workers);
        let bounds = Bounds::for_job(ranks, options.spare_ranks, workers);
        let surroundings = Surroundings::new(launch)?;
        let code = (0..launch.applications.len())
            .map(|index| Code::new(launch, index, Flavour { interruptible, bounds }).map(Arc::new))
            .collect::<Result<_>>()?;
        // Compiling has taken some of the address space.
        let share = match bounds {
            Bounds::Reserved => WHOLE_MEMORY,
            Bounds::Checked | Bounds::Packed => address_space::share(ranks, workers, bounds),
        };
        let (sender, attention) = sync_channel(1);
        // Memories that lie closer need fewer page tables.
        let capacity =
            launch.memory.map_or(share, |limit| limit.min(share).next_multiple_of(WASM_PAGE));
        let mut memories = Memories::new(options.capacity(), capacity as usize);
        if bounds == Bounds::Packed {
            let packed = memories.pack(ranks, NATIVE_STACK + HOST_STACK);
            packed.with_context(|| address_space::too_little(ranks, share))?;
        }
        let memories = Arc::new(memories);
        let meter = Meter::new(options.capacity());
        let cluster = launch.cluster.as_ref().filter(|_| options.share.is_some());
        let link = cluster.map(|cluster| cluster.link(memories.clone()));
        let began = Instant::now();
        if let Some(end) = launch.timeout.and_then(|timeout| began.checked_add(timeout)) {
            surroundings.patience.end_at(end);
        }
        let programs =
            Mutex::new(launch.applications.iter().map(|it| it.program.clone()).collect());
        let job = Job::new(Native { memories, link, began, attention: sender, programs }, options);
        let shared = Arc::new(Shared {
            job,
            code,
            surroundings,
            meter,
            memory_limit: launch.memory,
            share,
            warned_of_share: Once::new(),
            interruptible,
        });
        workers::start(&shared)
            .inspect_err(|_| drop(shared.job.conclude()))
            .context("cannot start a worker thread")?;
        Ok(Self { shared, attention, timeout: launch.timeout })
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(self.shared.clone())
    }

    /// This process's standard output, for a caller that must not outlast the job's timeout or stop.
    pub fn stdout(&self) -> Outlet {
        Outlet::new(Stream::Stdout, self.shared.surroundings.patience.clone())
    }

    /// The same for its standard error.
    pub fn stderr(&self) -> Outlet {
        Outlet::new(Stream::Stderr, self.shared.surroundings.patience.clone())
    }

    /// Waits for the job's end, after which no rank can change a file. `notice` gets the warnings
    /// that should be shown while it runs; the timeout is not watched while it blocks.
    pub fn wait(self, notice: impl FnMut(&Report)) -> Finished {
        let Shared { job, surroundings, .. } = &*self.shared;
        caught(|| self.watch(notice)).unwrap_or_else(|cause| job.end(cause));
        let outcome = caught(|| job.conclude()).unwrap_or_else(|cause| self.outcome_of(cause));
        self.prod();
        surroundings.tenancy.end();
        let Written { stdout, stderr, line_left_open, failure } = surroundings.finish_output();
        let failure = failure.filter(|_| outcome.exit_code == 0);
        let outcome = failure.map_or(outcome, |cause| self.outcome_of(cause));
        let (outcome, trace) = match caught(|| job.options().trace.then(|| job.trace_json())) {
            Ok(trace) => (outcome, trace),
            Err(cause) => (self.outcome_of(cause), None),
        };
        Finished { outcome, stdout, stderr, line_left_open, trace, timing: job.timing() }
    }

    /// That of a job like this one which ended at once, for when this one's state cannot be read.
    fn outcome_of(&self, cause: Cause) -> Outcome {
        let Native { memories, began, attention, .. } = self.shared.job.host();
        let (memories, attention) = (memories.clone(), attention.clone());
        let mut options = self.shared.job.options().clone();
        options.share = None;
        let host =
            Native { memories, link: None, began: *began, attention, programs: <_>::default() };
        let job = Job::new(host, options);
        job.end(cause);
        job.conclude()
    }

    /// Returns when the job is over, or has had its grace.
    fn watch(&self, mut notice: impl FnMut(&Report)) {
        let job = &self.shared.job;
        while !job.is_over() && !job.is_ending() {
            let remaining = self.timeout.map_or(Duration::MAX, |timeout| {
                timeout.saturating_sub(job.host().began.elapsed())
            });
            match self.timeout {
                Some(timeout) if remaining.is_zero() => job.end(Cause::Timeout(timeout)),
                _ if job.host().link.is_some() => self.pause(remaining.min(TICK)),
                _ => self.pause(remaining),
            }
            job.take_notices().iter().for_each(&mut notice);
        }
        let grace = if self.shared.interruptible { INTERRUPTED_GRACE } else { GRACE };
        let deadline = Instant::now() + grace;
        while !job.is_over() && Instant::now() < deadline {
            self.pause(TICK);
            self.prod();
        }
    }

    /// Sleeps until the engine calls, at most for `longest`. Then serves other processes, which may
    /// be reaching into the windows of ranks that compute.
    fn pause(&self, longest: Duration) {
        self.attention.recv_timeout(longest).ok();
        self.shared.job.progress();
    }

    /// Makes every interruptible rank that is computing ask whether to go on.
    fn prod(&self) {
        self.shared.code.iter().for_each(|code| code.compiled.engine().increment_epoch());
    }
}
