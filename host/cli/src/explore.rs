//! `wasmpi explore`: runs a job under one seed after another, until one fails.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, Once};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wasmpi_runtime::{Finished, Input, Launch, Report, Stopper, jobs_that_fit};

use crate::files::Quotable;
use crate::run::{JobArgs, say};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Try the seeds from 1 to K
    #[arg(long, value_name = "K", default_value = "100")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,

    #[command(flatten)]
    job: JobArgs,
}

const EXAMPLES: &str = "\
Examples:
  wasmpi explore -n 4 workers.c                   look for a schedule that fails
  wasmpi explore -n 4 --check --timeout 5 --runs 1000 workers.wasm";

/// `words` are those from which `args` were parsed.
pub fn execute(args: Args, words: &[OsString]) -> Result<ExitCode> {
    let (programs, granted) = (args.job.programs(), args.job.grant()?);
    let (mut launch, quotable) = args.job.launch(programs, &granted)?;
    (launch.interruptible, launch.input) = (true, Input::Repeated);
    launch.limit_polling = launch.timeout.is_none();
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} seeds, {eta} left")?;
    let explorer = Explorer {
        job: &args.job,
        launch,
        quotable,
        replay: Replay::of(&args, words)?,
        progress: ProgressBar::new(args.runs)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear),
        hasher: RandomState::new(),
        notice_shown: Once::new(),
        tally: Mutex::default(),
    };
    let failure = explorer.explore(args.runs)?;
    explorer.progress.finish_and_clear();

    // A closed pipe does not change the result.
    let (mut stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
    let print_report = |report: &Report| say(&explorer.quotable.render(report));
    let Some((schedule, finished)) = failure else {
        let tally = explorer.tally();
        tally.warnings.iter().flat_map(|(_, reports)| reports).for_each(print_report);
        writeln!(stdout, "{}", tally.summary(args.runs)).ok();
        return Ok(ExitCode::SUCCESS);
    };
    stdout.write_all(&finished.stdout).and_then(|()| stdout.flush()).ok();
    stderr.write_all(&finished.stderr).ok();
    if finished.line_left_open {
        writeln!(stdout).ok();
    }
    finished.outcome.notices.iter().chain(&finished.outcome.reports).for_each(print_report);
    let (code, replay) = (finished.outcome.exit_code, explorer.replay.with(schedule));
    let seed = schedule.seed;
    writeln!(stdout, "seed {seed} fails with exit code {code}. To replay it:\n  {replay}").ok();
    Ok(ExitCode::from(code as u8))
}

/// What decides one run. Holding sends shows hidden deadlocks, but removes some orders of messages, so
/// under `--check` each seed runs both ways.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Schedule {
    seed: u64,
    /// It adds `--buffer-sends`.
    is_buffered: bool,
}

/// The `wasmpi run` command that repeats a run, on either side of its seed.
struct Replay(String, String);

impl Replay {
    fn of(args: &Args, words: &[OsString]) -> Result<Self> {
        let typed: Vec<_> = words.iter().map(|word| word.display().to_string()).collect();
        let (options, command) = typed.split_at(typed.len() - args.job.command.len());
        let mut options = options.iter().map(String::as_str);
        let (wasmpi, _explore) = (options.next().unwrap_or("wasmpi"), options.next());
        let mut kept = Vec::new();
        while let Some(option) = options.next() {
            match option {
                "--runs" => _ = options.next(),
                _ if option.starts_with("--runs=") => {}
                _ => kept.push(option),
            }
        }
        kept.extend(command.iter().map(String::as_str));
        Ok(Self(shlex::try_join([wasmpi, "run"])?, shlex::try_join(kept)?))
    }

    fn with(&self, Schedule { seed, is_buffered }: Schedule) -> String {
        let buffering = if is_buffered { " --buffer-sends" } else { "" };
        format!("{} --seed {seed}{buffering} {}", self.0, self.1)
    }
}

struct Explorer<'a> {
    job: &'a JobArgs,
    launch: Launch,
    quotable: Quotable,
    replay: Replay,
    progress: ProgressBar,
    hasher: RandomState,
    notice_shown: Once,
    tally: Mutex<Tally>,
}

/// What the runs so far have shown. It does not depend on the order in which they ended.
#[derive(Default)]
struct Tally {
    running: BTreeMap<Schedule, Stopper>,
    /// The lowest seed that failed.
    failure: Option<(Schedule, Finished)>,
    /// The lowest seed that gave each output, by the output's hash.
    outputs: BTreeMap<u64, u64>,
    /// The warnings of the lowest seed that had any.
    warnings: Option<(Schedule, Vec<Report>)>,
}

impl Explorer<'_> {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        wasmpi_engine::lock(&self.tally)
    }

    /// The lowest seed up to `last` that fails, and its run.
    fn explore(&self, last: u64) -> Result<Option<(Schedule, Finished)>> {
        let ranks: u64 = self.launch.applications.iter().map(|one| u64::from(one.ranks)).sum();
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let lanes = cores.min(jobs_that_fit(ranks.try_into().unwrap_or(u32::MAX)));
        match self.search(1..=last, lanes)? {
            // Runs side by side may trip over each other's files or starve each other of time, so a
            // failure counts only if it also happens alone.
            Some((Schedule { seed, .. }, _)) if lanes > 1 => self.search(seed..=last, 1),
            result => Ok(result),
        }
    }

    fn search(
        &self,
        seeds: RangeInclusive<u64>,
        lanes: usize,
    ) -> Result<Option<(Schedule, Finished)>> {
        self.progress.set_position(seeds.start() - 1);
        let ways = if self.runs_both_ways() { &[false, true][..] } else { &[false] };
        let schedules = seeds
            .flat_map(|seed| ways.iter().map(move |&is_buffered| Schedule { seed, is_buffered }));
        let schedules = Mutex::new(schedules);
        let next = || schedules.lock().ok()?.next().filter(|&it| self.tally().matters(it));
        std::thread::scope(|scope| {
            let lane = || std::iter::from_fn(next).try_for_each(|schedule| self.run(schedule));
            let lanes: Vec<_> = (0..lanes).map(|_| scope.spawn(lane)).collect();
            lanes.into_iter().try_for_each(|lane| {
                lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        Ok(self.tally().failure.take())
    }

    fn runs_both_ways(&self) -> bool {
        self.launch.check && !self.launch.buffer_sends
    }

    fn run(&self, schedule: Schedule) -> Result<()> {
        let (mut launch, seed) = (self.launch.clone(), schedule.seed);
        launch.seed = Some(seed);
        launch.buffer_sends |= schedule.is_buffered;
        let running = self.job.start(launch)?;
        self.tally().begin(schedule, running.stopper());
        let finished = running.wait(|notice| {
            // The run may go on for long, so its seed is worth knowing now.
            self.notice_shown.call_once(|| {
                self.progress.suspend(|| {
                    say(&self.quotable.render(notice));
                    let replay = self.replay.with(schedule);
                    writeln!(std::io::stderr(), "That is seed {seed}: {replay}\n").ok();
                });
            });
        });
        // Ranks take turns differently under every seed, so only what the lines say is compared.
        let lines = finished.stdout.split(|&byte| byte == b'\n');
        let output = lines.map(|line| self.hasher.hash_one(line)).fold(0, u64::wrapping_add);
        self.tally().end(schedule, output, finished);
        self.progress.inc((!schedule.is_buffered).into());
        Ok(())
    }
}

impl Tally {
    /// Whether no lower seed has failed.
    fn matters(&self, schedule: Schedule) -> bool {
        self.failure.as_ref().is_none_or(|&(failed, _)| schedule < failed)
    }

    fn begin(&mut self, schedule: Schedule, stopper: Stopper) {
        self.running.insert(schedule, stopper);
        self.stop_needless_runs();
    }

    fn end(&mut self, schedule: Schedule, output: u64, finished: Finished) {
        self.running.remove(&schedule);
        if !self.matters(schedule) {
            return;
        }
        if finished.outcome.exit_code != 0 {
            self.failure = Some((schedule, finished));
            return self.stop_needless_runs();
        }
        let lowest = self.outputs.entry(output).or_insert(schedule.seed);
        *lowest = schedule.seed.min(*lowest);
        let is_first = self.warnings.as_ref().is_none_or(|&(earlier, _)| schedule < earlier);
        if is_first && !finished.outcome.reports.is_empty() {
            self.warnings = Some((schedule, finished.outcome.reports));
        }
    }

    fn stop_needless_runs(&self) {
        let needless = self.running.iter().filter(|&(&schedule, _)| !self.matters(schedule));
        needless.for_each(|(_, stopper)| stopper.stop(0));
    }

    fn summary(&self, runs: u64) -> String {
        let passed = format!("no failure in {runs} {}", if runs == 1 { "run" } else { "runs" });
        let mut seeds: Vec<_> = self.outputs.values().collect();
        seeds.sort();
        match seeds[..] {
            [first, second, ..] => format!(
                "{passed}, with {} different outputs (compare seeds {first} and {second})",
                seeds.len()
            ),
            _ => passed,
        }
    }
}
