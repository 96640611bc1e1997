//! `wasmpi scale`: runs a job at several sizes on a simulated machine, and compares them.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wasmpi_engine::lock;
use wasmpi_engine::text::counted;
use wasmpi_runtime::{Finished, Input, Launch, MAX_RANKS, jobs_that_fit};
use wasmpi_scaling::{Study, argument_for, is_weak, machines, parse_sizes};

use crate::files::{Destination, Granted, Quotable};
use crate::run::{JobArgs, say};

#[derive(clap::Args)]
// `-n` is a list here.
#[command(after_help = EXAMPLES, mut_arg("ranks", |one| one.short(None).long("unused").hide(true)))]
pub struct Args {
    /// The rank counts: 1,8,27 or 1,2,4,...,256
    #[arg(short = 'n', long = "ranks", value_name = "LIST", default_value = "1,2,4,...,64")]
    #[arg(value_parser = |text: &str| parse_sizes(text).map(Box::<[u32]>::from))]
    sizes: Box<[u32]>,

    /// laptop, ethernet, infiniband, ideal, or a machine file
    #[arg(long, value_name = "NAME|FILE", default_value = machines::DEFAULT)]
    machine: String,

    /// Write the result as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Draw the result as SVG
    #[arg(long, value_name = "FILE", visible_alias = "svg")]
    plot: Option<PathBuf>,

    /// The problem has one size, although an argument has {n} in it
    #[arg(long)]
    strong: bool,

    /// The problem grows with the rank count, although no argument has {n} in it
    #[arg(long, conflicts_with = "strong")]
    weak: bool,

    /// How many sizes run side by side [default: one for each core]
    #[arg(long, value_name = "J")]
    jobs: Option<NonZeroUsize>,

    #[command(flatten)]
    job: JobArgs,
}

const EXAMPLES: &str = "\
Examples:
  wasmpi scale -n 1,2,4,...,256 heat.c                     speed-up, and the lines that limit it
  wasmpi scale --machine ethernet --plot heat.svg heat.c   on a slow network, with a plot
  wasmpi scale -n 1,4,16,64 heat.c {n}000                  weak scaling: {n} is the rank count";

pub fn execute(args: Args) -> Result<ExitCode> {
    ensure!(args.job.ranks == 1, "give the rank counts with -n");
    let (programs, granted) = (args.job.programs(), args.job.grant()?);
    let machine = crate::machine::load(&args.machine)?;
    let others = programs[1..].iter().fold(0, |sum: u32, part| sum.saturating_add(part.ranks));
    let largest = args.sizes.iter().max().map_or(1, |size| size.saturating_add(others));
    ensure!(largest <= MAX_RANKS, "{largest} ranks are too many: the limit is {MAX_RANKS}");
    let [json, plot] = [&args.json, &args.plot].map(|path| Output::open(path.as_deref(), &granted));
    let (json, plot) = (json?, plot?);
    if let Some((json, plot)) = json.as_ref().zip(plot.as_ref()) {
        ensure!(!json.1.is_same_file(&plot.1), "--json and --plot name the same file");
    }
    let (name, arguments) = (programs[0].name.clone(), programs[0].arguments.clone());
    let grows = programs.iter().any(|part| is_weak(&part.arguments));

    let (mut launch, quotable) = args.job.launch(programs, &granted)?;
    (launch.machine, launch.critical_path) = (Some(machine.clone()), true);
    launch.input = Input::Repeated;
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} sizes, {elapsed}")?;
    let progress = ProgressBar::new(args.sizes.len() as u64).with_style(style);
    let progress = progress.with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(std::time::Duration::from_millis(500));
    let runner = Runner { job: &args.job, launch: Mutex::new(launch), quotable, progress };
    let jobs = args.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let runs = runner.run_all(&args.sizes, jobs.min(jobs_that_fit(largest)))?;
    runner.progress.finish_and_clear();

    let failed = |run: &&Finished| run.outcome.exit_code != 0;
    runner.show_faults(&runs);
    let timings = runs.iter().filter(|run| !failed(run)).filter_map(|run| run.timing.clone());
    let weak = args.weak || grows && !args.strong;
    let study = Study::new(&name, &arguments, weak, &machine, &Vec::from_iter(timings));
    if !study.runs.is_empty() {
        crate::print(study.to_string())?;
    }
    json.map(|json| json.write(&study.to_json())).transpose()?;
    plot.map(|plot| plot.write(&study.to_svg())).transpose()?;
    Ok(ExitCode::from(runs.iter().find(failed).map_or(0, |run| run.outcome.exit_code as u8)))
}

/// Where a result goes, and what to say if it cannot.
struct Output(String, Destination);

impl Output {
    fn open(path: Option<&Path>, granted: &Granted) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let cannot = format!("cannot write {}", path.display());
        let destination = Destination::open(path, granted).context(cannot.clone())?;
        Ok(Some(Self(cannot, destination)))
    }

    fn write(self, text: &str) -> Result<()> {
        match self.1 {
            Destination::File(file) => file.write(text.as_bytes()),
            Destination::Stream(mut stream) => stream.write_all(text.as_bytes()),
        }
        .context(self.0)
    }
}

struct Runner<'a> {
    job: &'a JobArgs,
    /// Held while a job starts, so that only the first compiles the program.
    launch: Mutex<Launch>,
    quotable: Quotable,
    progress: ProgressBar,
}

impl Runner<'_> {
    /// Returns the runs in the order of their `sizes`.
    fn run_all(&self, sizes: &[u32], jobs: usize) -> Result<Vec<Finished>> {
        // The largest first, since they take longest.
        let waiting = Mutex::new(sizes.to_vec());
        let next = || lock(&waiting).pop();
        let work = || {
            let runs = std::iter::from_fn(next).map(|size| Ok((size, self.run(size)?)));
            runs.inspect(|_| self.progress.inc(1)).collect::<Result<Vec<_>>>()
        };
        let runs = std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..jobs.min(sizes.len())).map(|_| scope.spawn(work)));
            let ends = threads.into_iter().map(|thread| thread.join());
            ends.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect::<Result<Vec<_>>>()
        })?;
        let mut runs = Vec::from_iter(runs.into_iter().flatten());
        runs.sort_by_key(|(size, _)| *size);
        // Runs side by side may trip over each other's files, so a failure counts only if it also
        // happens alone.
        let is_alone = jobs.min(sizes.len()) == 1;
        let confirm = |(size, run): (u32, Finished)| {
            if is_alone || run.outcome.exit_code == 0 { Ok(run) } else { self.run(size) }
        };
        runs.into_iter().map(confirm).collect()
    }

    fn run(&self, size: u32) -> Result<Finished> {
        let shared = lock(&self.launch);
        let mut launch = shared.clone();
        launch.applications[0].ranks = size;
        let ranks = launch.applications.iter().map(|application| application.ranks).sum();
        let arguments = launch.applications.iter_mut().flat_map(|it| &mut it.arguments);
        arguments.for_each(|argument| *argument = argument_for(argument, ranks));
        let running = self.job.start(launch)?;
        drop(shared);
        Ok(running.wait(|notice| {
            let text =
                format!("On {}:\n{}", counted(ranks.into(), "rank"), self.quotable.render(notice));
            self.progress.suspend(|| say(&text));
        }))
    }

    /// Shows all that the smallest run that failed has said, or else the first warnings.
    fn show_faults(&self, runs: &[Finished]) {
        let failures = Vec::from_iter(runs.iter().filter(|run| run.outcome.exit_code != 0));
        if let Some(first) = failures.first() {
            say(&String::from_utf8_lossy(&[&first.stdout[..], &first.stderr].concat()));
            say(if first.line_left_open { "\n" } else { "" });
        }
        let warned = || runs.iter().find(|run| !run.outcome.reports.is_empty());
        let reports = failures.first().copied().or_else(warned).map(|run| &run.outcome.reports);
        reports.into_iter().flatten().for_each(|report| say(&self.quotable.render(report)));
        for Finished { outcome, .. } in failures {
            let (ranks, code) = (counted(outcome.ranks.into(), "rank"), outcome.exit_code);
            say(&format!(
                "wasmpi: error: the run on {ranks} fails with exit code {code}, and is left out\n"
            ));
        }
    }
}
