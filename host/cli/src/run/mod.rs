//! `wasmpi run`.

mod hosts;
mod job;
mod programs;
mod results;
mod search;
mod signals;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use wasmpi_runtime::{Cluster, Input, Output};

pub use job::{CONFINED_COMPILER, JobArgs};
use results::Results;
use signals::Signals;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,

    #[command(flatten)]
    hosts: hosts::Hosts,

    /// Worker threads [default: one for each core, at most N]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u32).range(1..=4096))]
    threads: Option<u32>,

    /// Begin every line of output with its rank
    #[arg(long)]
    tag_output: bool,

    /// Make the run repeat exactly: scheduling, wildcard matches, clocks and randomness
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// Run in the simulated time of laptop, ethernet, infiniband, ideal, or a machine file
    #[arg(long, value_name = "NAME|FILE")]
    machine: Option<String>,

    /// Write the outcome as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Write calls, messages and attribute events, for Perfetto or the playground
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Print time and bytes by call and by rank
    #[arg(long)]
    stats: bool,

    /// Run one job across all the wasmpi processes that mpiexec or srun has started
    #[arg(long)]
    cluster: bool,
}

const EXAMPLES: &str = "\
Examples:
  wasmpi run -n 4 main.c solver.c 1000       compile two files, and pass the argument 1000
  wasmpi run -n 64 --check heat.wasm         look for faults that a run may hide
  wasmpi run -n 1 boss.wasm : -n 3 worker.wasm";

/// Variables in which launchers give the number of processes that they started.
const LAUNCHER_SIZES: [&str; 3] = ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

pub fn execute(args: Args) -> Result<ExitCode> {
    let size = |name| std::env::var(name).ok()?.parse::<u32>().ok();
    let copies = LAUNCHER_SIZES.into_iter().find_map(size).filter(|&copies| copies > 1);
    if !args.cluster {
        if let Some(copies) = copies {
            say(&format!(
                "wasmpi: warning: a launcher started {copies} copies of wasmpi, and each is a separate job; add --cluster to make them one\n"
            ));
        }
        return run(&args, None);
    }
    let cluster = Cluster::join()?;
    if let Some(copies) = copies.filter(|_| cluster.share().processes == 1) {
        cluster.leave();
        anyhow::bail!(
            "a launcher started {copies} copies of wasmpi, but they cannot find each other; use the launcher of the MPI that wasmpi was built against"
        );
    }
    // A launcher kills all processes once one fails, so each has its say before any leaves.
    match run(&args, Some(&cluster)) {
        Ok(code) => {
            cluster.leave();
            Ok(code)
        }
        Err(error) => {
            say(&format!("wasmpi: error: {error:#}\n"));
            cluster.abandon();
            Ok(ExitCode::FAILURE)
        }
    }
}

fn run(args: &Args, cluster: Option<&Cluster>) -> Result<ExitCode> {
    let (programs, granted) = (args.job.programs(), args.job.grant()?);
    // Before compiling, so that no older report passes for that of a program which is refused.
    let speaks = cluster.is_none_or(|cluster| cluster.share().process == 0);
    let paths = [args.report.as_deref().filter(|_| speaks), args.trace.as_deref()];
    let results = Results::open(paths, &granted)?;

    let machine = args.machine.as_deref().map(crate::machine::load).transpose()?;

    let (mut launch, quotable) = args.job.launch(programs, &granted)?;
    launch.cluster = cluster.cloned();
    launch.threads = args.threads;
    launch.tag_output = args.tag_output;
    launch.seed = args.seed;
    launch.machine = machine;
    launch.trace = args.trace.is_some();
    launch.stats = args.stats;
    (launch.input, launch.output) = (Input::Inherit, Output::Inherit);

    let signals = Signals::listen()?;
    let running = args.job.start(launch)?;
    let (began, mut stderr) = (Instant::now(), running.stderr());
    // Unlike the process's own, this one cannot keep a job past its time.
    let mut say = |text: &str| _ = stderr.write_all(text.as_bytes());
    signals.aim_at(running.stopper());
    let finished = running.wait(|notice| say(&quotable.render(notice)));

    let outcome = &finished.outcome;
    let print = || {
        if finished.line_left_open && (!outcome.reports.is_empty() || outcome.stats.is_some()) {
            say("\n");
        }
        outcome.reports.iter().for_each(|report| say(&quotable.render(report)));
        outcome.stats.iter().for_each(|stats| say(&stats.to_string()));
        finished.timing.iter().filter(|_| args.stats).for_each(|it| say(&format!("\n{it}\n")));
    };
    let is_overdue =
        || signals.has_come() || args.job.timeout.is_some_and(|limit| began.elapsed() >= limit);
    let texts = [serde_json::to_string_pretty(outcome)? + "\n", finished.trace.unwrap_or_default()];
    let failures = results.write(texts, print, &is_overdue);
    failures.iter().for_each(|error| say(&format!("wasmpi: error: {error:#}\n")));
    Ok(ExitCode::from(if failures.is_empty() { outcome.exit_code as u8 } else { 1 }))
}

/// Writes to standard error, which may be a closed pipe.
pub fn say(text: &str) {
    std::io::stderr().write_all(text.as_bytes()).ok();
}
