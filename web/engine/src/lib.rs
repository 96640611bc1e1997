//! The engine for the browser host: one job, with an interface that JavaScript can call.

mod compiler;
mod embedder;
mod ending;
mod files;
mod imports;
mod lifted;
mod linux;
mod meter;
mod module;
mod programs;
mod scaling;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasmpi_engine::console::{Console, Stream};
use wasmpi_engine::{Application, Job, Next, Options, Rank, SEEDED_PROGRAM_NAME, SEEDED_TICK};
use wasmpi_kernel::Machine;

use embedder::Embedder;
use imports::Calls;
use linux::Linux;
use meter::Meter;
use scaling::MachineChoice;

fn js_error(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    args: Option<Vec<String>>,
    stdin: Option<String>,
    /// The limit on files.
    file_bytes: u32,
    ranks: u32,
    /// With those that are spawned.
    most_ranks: u32,
    seed: Option<u64>,
    machine: Option<MachineChoice>,
    critical_path: Option<bool>,
    check: Option<bool>,
    buffer_sends: Option<bool>,
    limit_polling: Option<bool>,
    trace: Option<bool>,
    sources: Option<BTreeMap<String, String>>,
}

/// What `Engine.next` returns when it returns no rank.
#[wasm_bindgen]
pub enum NoRank {
    /// Ask again when the clock reads `Engine.alarm`.
    Idle = -1,
    Over = -2,
}

#[wasm_bindgen]
pub struct Engine {
    job: Job<Embedder>,
    console: RefCell<Console<Embedder>>,
    calls: Calls,
    linux: Linux,
    meter: RefCell<Meter>,
    sources: BTreeMap<String, String>,
    alarm: RefCell<Option<u64>>,
    is_stopped: Cell<bool>,
    /// Whether a rank has used up the browser's stack.
    has_overflowed: Cell<bool>,
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(embedder: Embedder, component: Vec<u8>, settings: JsValue) -> Result<Self, JsError> {
        let settings: Settings = serde_wasm_bindgen::from_value(settings)?;
        let Settings { args, stdin, file_bytes, ranks, sources, .. } = settings;
        let mut options = Options {
            applications: vec![Application { component: component.into(), ranks }],
            seed: settings.seed,
            machine: settings.machine.map(|it| it.load()).transpose().map_err(js_error)?,
            critical_path: settings.critical_path.unwrap_or_default(),
            check: settings.check.unwrap_or_default(),
            buffer_sends: settings.buffer_sends.unwrap_or_default(),
            limit_polling: settings.limit_polling.unwrap_or_default(),
            trace: settings.trace.unwrap_or_default(),
            ..Options::default()
        };
        if options.may_spawn() {
            options.spare_ranks = settings.most_ranks.saturating_sub(ranks);
        }
        let ranks = options.capacity();
        let arguments =
            [SEEDED_PROGRAM_NAME.into()].into_iter().chain(args.unwrap_or_default()).collect();
        let job = Job::new(embedder.clone(), options);
        Ok(Self {
            calls: Calls::new(ranks),
            linux: Linux::new(ranks, arguments, stdin.unwrap_or_default(), file_bytes.into()),
            meter: Meter::new(ranks, job.options().seed.is_some()).into(),
            console: RefCell::new(Console::new(embedder, false)),
            job,
            sources: sources.unwrap_or_default(),
            alarm: RefCell::default(),
            is_stopped: Cell::default(),
            has_overflowed: Cell::default(),
        })
    }

    /// The rank to run now, or a [`NoRank`]. `suspended` has just stopped without ending, or is -1.
    pub fn next(&self, suspended: i32) -> i32 {
        let (mut meter, clock) = (self.meter.borrow_mut(), || self.job.time());
        meter.end_turn(clock);
        match self.job.try_next(suspended.try_into().ok()) {
            Next::Run(rank) => {
                meter.begin_turn(rank, clock);
                rank.cast_signed()
            }
            Next::Idle { until } => {
                meter.pause(clock());
                self.alarm.replace(until);
                NoRank::Idle as i32
            }
            Next::Over => NoRank::Over as i32,
        }
    }

    /// Makes a rank ready that is about to be suspended only to let others run.
    pub fn rouse(&self, rank: Rank) {
        self.job.rouse(rank);
    }

    pub fn alarm(&self) -> Option<u64> {
        self.alarm.take()
    }

    /// As `time`, and it advances a simulated clock.
    pub fn now(&self) -> u64 {
        self.job.now()
    }

    pub fn time(&self) -> u64 {
        self.job.time()
    }

    /// Whether a seed or a machine decides the schedule, so that the real clock must have no say.
    #[wasm_bindgen(js_name = isSeeded)]
    pub fn is_seeded(&self) -> bool {
        self.job.options().seed.is_some()
    }

    /// The least step of the clock, in nanoseconds.
    pub fn tick(&self) -> u64 {
        if self.is_seeded() { SEEDED_TICK } else { self.resolution() }
    }

    #[wasm_bindgen(js_name = sleepUntil)]
    pub fn sleep_until(&self, rank: Rank, deadline: u64) -> bool {
        self.job.sleep_until(rank, deadline)
    }

    /// Under a seed, nanoseconds since 1970.
    #[wasm_bindgen(js_name = seededDate)]
    pub fn seeded_date(&self) -> Option<u64> {
        self.job.seeded_date().map(|date| date.as_nanos() as u64)
    }

    #[wasm_bindgen(js_name = seededRandom)]
    pub fn seeded_random(&self) -> Option<u64> {
        self.job.seeded_random()
    }

    /// Output that is past the limit is dropped, and the embedder knows of it.
    pub fn print(&self, rank: Rank, to_stderr: bool, bytes: &[u8]) {
        let stream = if to_stderr { Stream::Stderr } else { Stream::Stdout };
        Machine::print(self, rank, stream, bytes).ok();
    }

    pub fn trace(&self) -> String {
        self.job.trace_json()
    }
}
