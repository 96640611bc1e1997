//! What to run, and how.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use wasmpi_engine::Options;

use crate::{Cluster, Finished, Machine, Program, Running};

/// The most ranks that one process holds.
pub const MAX_RANKS: u32 = 131_072;

/// The most ranks that a job spawns in all. One that can spawn keeps a row ready for each.
const MAX_SPAWNED_RANKS: u32 = 4096;

/// A program, and the consecutive ranks that run it.
#[derive(Clone)]
pub struct Application {
    pub program: Program,
    pub ranks: u32,
    /// `argv` after the program's name.
    pub arguments: Vec<String>,
}

/// What rank 0 reads as its standard input. Other ranks read none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    Bytes(Vec<u8>),
    /// This process's own, read only when rank 0 asks.
    Inherit,
    /// This process's own, read to its end when a job first asks, and given whole to every job.
    Repeated,
}

/// Where the ranks' output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Into [`Finished`].
    Capture,
    /// To this process's own standard output and error, as it is written.
    Inherit,
}

/// A job that is yet to start. By default its ranks have no input, no files and no environment.
#[derive(Clone)]
#[non_exhaustive]
pub struct Launch {
    pub applications: Vec<Application>,
    /// Worker threads. By default one for each core; never more than there are ranks.
    pub threads: Option<u32>,
    /// Makes the run a pure function of this number, on one thread.
    pub seed: Option<u64>,
    /// Runs the job in this machine's time, on one thread, and records [`Finished::timing`]. It
    /// implies a seed, which then decides only what the ranks draw at random.
    pub machine: Option<Machine>,
    /// How many consecutive ranks make a node, and can share memory. More than 1 implies one thread.
    pub ranks_per_node: Option<u32>,
    /// On a machine: find the critical path.
    pub critical_path: bool,
    /// Look for faults that a run would otherwise survive.
    pub check: bool,
    /// Under `check`, buffer standard sends as in any other run, rather than hold them.
    pub buffer_sends: bool,
    /// End the job, as a failure, once it has long done nothing but poll.
    pub limit_polling: bool,
    /// The program may be a serial one, which fails before `MPI_Init` by its exit code alone.
    pub may_be_serial: bool,
    /// Record [`Finished::trace`].
    pub trace: bool,
    /// Add up time and bytes in the outcome.
    pub stats: bool,
    /// Send every attribute look-up to the registry.
    pub no_attribute_cache: bool,
    /// Ends the job after this long. It implies `interruptible`.
    pub timeout: Option<Duration>,
    /// Stop ranks that are still computing when the job ends, at some cost in speed. Without it,
    /// such a rank keeps its thread until it next waits, or until the process exits.
    pub interruptible: bool,
    /// The most bytes of memory that a rank may have.
    pub memory: Option<u64>,
    /// Where ranks start. They may use it and all below it.
    pub working_directory: Option<PathBuf>,
    /// Other folders that ranks may use, under their own paths.
    pub directories: Vec<PathBuf>,
    /// Ranks may use all files that this process may, and have its user and group.
    pub trusted: bool,
    pub environment: Vec<(String, String)>,
    /// Give each rank `PMI_RANK` and `PMI_SIZE`, as MPICH's launcher does.
    pub rank_variables: bool,
    /// By application: variables for its ranks alone, which override those of `environment`.
    /// Applications past its end get none.
    pub application_environments: Vec<Vec<(String, String)>>,
    pub input: Input,
    pub output: Output,
    /// Begin every line of output with its rank.
    pub tag_output: bool,
    /// The processes over which the job is spread. Each must start the same launch.
    pub cluster: Option<Cluster>,
    pub(crate) disk: Option<u64>,
}

impl Launch {
    /// A job in which `ranks` ranks run `program`.
    pub fn new(program: &Program, ranks: u32) -> Self {
        Self::of(vec![Application { program: program.clone(), ranks, arguments: Vec::new() }])
    }

    /// A job of several programs, whose ranks follow one another.
    pub fn of(applications: Vec<Application>) -> Self {
        Self {
            applications,
            threads: None,
            seed: None,
            machine: None,
            ranks_per_node: None,
            critical_path: false,
            check: false,
            buffer_sends: false,
            limit_polling: false,
            may_be_serial: false,
            trace: false,
            stats: false,
            no_attribute_cache: false,
            timeout: None,
            interruptible: false,
            memory: None,
            working_directory: None,
            directories: Vec::new(),
            trusted: false,
            environment: Vec::new(),
            rank_variables: false,
            application_environments: Vec::new(),
            input: Input::Bytes(Vec::new()),
            output: Output::Capture,
            tag_output: false,
            cluster: None,
            disk: None,
        }
    }

    /// Limits the bytes that this process's ranks add to their folders and `/tmp` together. Each new
    /// name counts for 4 KiB, and holes count. Past the limit, calls fail with `ENOSPC`.
    pub fn disk(&mut self, bytes: u64) -> &mut Self {
        self.disk = Some(bytes);
        self
    }

    /// The variables of the application with this index.
    pub(crate) fn environment_of(&self, application: usize) -> Vec<(String, String)> {
        let own = self.application_environments.get(application).map_or(&[][..], Vec::as_slice);
        let is_overridden = |name: &String| own.iter().any(|(other, _)| other == name);
        let common = self.environment.iter().filter(|(name, _)| !is_overridden(name));
        common.chain(own).cloned().collect()
    }

    /// Runs the job to its end. A job that fails is still `Ok`: its outcome says what happened.
    pub fn run(&self) -> Result<Finished> {
        Ok(self.start()?.wait(|_| {}))
    }

    /// Starts the job on its own threads.
    pub fn start(&self) -> Result<Running> {
        let options = self.options()?;
        if self.machine.is_none() && self.seed.is_none() {
            return Running::start(self, options);
        }
        let mut launch = Self { seed: self.seed.or(Some(0)), ..self.clone() };
        for application in &mut launch.applications {
            application.program = application.program.for_job(&options)?;
        }
        Running::start(&launch, launch.options()?)
    }

    fn options(&self) -> Result<Options> {
        let application = |application: &Application| wasmpi_engine::Application {
            component: application.program.component(),
            ranks: application.ranks,
        };
        let mut options = Options {
            applications: self.applications.iter().map(application).collect(),
            seed: self.seed,
            machine: self.machine.clone(),
            ranks_per_node: self.ranks_per_node,
            critical_path: self.critical_path,
            memory: self.memory,
            check: self.check,
            buffer_sends: self.buffer_sends,
            limit_polling: self.limit_polling,
            may_be_serial: self.may_be_serial,
            trace: self.trace,
            stats: self.stats,
            no_attribute_cache: self.no_attribute_cache,
            share: self.cluster.as_ref().map(Cluster::share).filter(|share| share.processes > 1),
            ..Options::default()
        };
        if let Some(cluster) = &self.cluster {
            let needs_one_process = [
                ("--seed", self.seed.is_some()),
                ("--machine", self.machine.is_some()),
                ("--ranks-per-node", self.ranks_per_node > Some(1)),
                ("--check", self.check),
                ("--trace", self.trace),
                ("--stats", self.stats),
            ];
            for (option, given) in needs_one_process {
                ensure!(
                    !given,
                    "{option} needs all ranks in one process, so it cannot be used with --cluster"
                );
            }
            let (size, processes) = (options.size(), cluster.share().processes);
            ensure!(
                size >= processes,
                "{size} ranks are too few for {processes} processes; give -n the size of the whole job"
            );
        }
        let ranks = options.local_ranks().len() as u32;
        ensure!(ranks > 0, "a job needs at least one rank");
        ensure!(
            ranks <= MAX_RANKS,
            "{ranks} ranks are too many: the limit is {MAX_RANKS} ranks in one process"
        );
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get) as u32;
        let cores = self.cluster.as_ref().map_or(cores, |cluster| cluster.cores(cores));
        if options.may_spawn() {
            options.spare_ranks = MAX_SPAWNED_RANKS.min(MAX_RANKS - ranks);
        }
        options.workers = self.threads.unwrap_or(cores).clamp(1, options.local_room());
        options.spin = options.workers <= cores;
        Ok(options)
    }
}
