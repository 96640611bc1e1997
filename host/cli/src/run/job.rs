//! The options that describe a job, for every command that starts one.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use wasmpi_runtime::{Application, Launch, Program, Running};
use wasmpi_source_hashes::SourceHashes;
use wasmpi_toolchain::{Confinement, sanitize};

use super::programs::{self, Part};
use super::search;
use crate::files::{Granted, Quotable};

/// The hidden subcommand in which a confined compiler runs.
pub const CONFINED_COMPILER: &str = "compile-confined";

#[derive(clap::Args)]
pub struct JobArgs {
    /// How many ranks (also -np)
    #[arg(short = 'n', long = "ranks", value_name = "N", default_value = "1", value_parser = programs::parse_ranks)]
    pub ranks: u32,

    /// Group this many consecutive ranks into a node, whose ranks can share memory [default: 1]
    #[arg(long, value_name = "N", value_parser = programs::parse_ranks)]
    pub ranks_per_node: Option<u32>,

    /// Also look for faults that a run may hide: overruns, races, unsafe sends, wrong types, leaks
    #[arg(long)]
    pub check: bool,

    /// With --check, buffer standard sends as a plain run does, rather than hold them
    #[arg(long, requires = "check")]
    pub buffer_sends: bool,

    /// End the job after this long, and say where each rank was (30, 1.5, 500ms, 2m)
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub timeout: Option<Duration>,

    /// The most memory that one rank may have (64M, 2G) [default: 3.75G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,

    /// The most that ranks may add to their folders and /tmp together (64M, 2G)
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub disk: Option<u64>,

    /// Show the compiler only the sources' folders, and hold it to --timeout and --memory
    #[arg(long)]
    pub confine_compiler: bool,

    /// No sandbox: ranks get your environment and all your files, and PMI_RANK and PMI_SIZE
    #[arg(long, conflicts_with_all = ["no_dir", "confine_compiler"])]
    pub trusted: bool,

    /// Start a trusted job's ranks in this folder (also -wdir)
    #[arg(long, value_name = "FOLDER", requires = "trusted")]
    pub wdir: Option<PathBuf>,

    /// What other launchers need to be told, and --trusted does anyway.
    #[arg(long, hide = true, requires = "trusted")]
    pub genvall: bool,

    /// An executable has been started by itself. Stored ones pass this.
    #[arg(long, hide = true, requires = "trusted")]
    pub direct: bool,

    /// Let ranks use this folder too
    #[arg(long, value_name = "FOLDER")]
    pub dir: Vec<PathBuf>,

    /// Keep ranks out of the working directory
    #[arg(long)]
    pub no_dir: bool,

    /// Give ranks an environment variable, with this value or else with yours
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    pub variables: Vec<String>,

    /// Send every attribute look-up to the host's registry
    #[arg(long)]
    pub no_attribute_cache: bool,

    /// A component or source files, then the program's arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    pub command: Vec<String>,
}

impl JobArgs {
    /// A fault in their shape ends the process as any other wrong command line does.
    pub fn programs(&self) -> Vec<Part> {
        if self.direct {
            return vec![Part::verbatim(self.ranks, &self.command)];
        }
        let mut parts = programs::split(self.ranks, &self.command).unwrap_or_else(|error| {
            clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n")).exit()
        });
        for part in parts.iter_mut().filter(|part| self.trusted && part.sources.is_empty()) {
            part.file = search::program(&part.name, self.wdir.as_deref());
        }
        parts
    }

    pub fn grant(&self) -> Result<Granted> {
        if self.trusted {
            return Ok(Granted::trusted());
        }
        Ok(Granted::note(self.dir.iter().chain(&self.working_directory()?)))
    }

    /// Compiles what needs it. The job has no input, and its output is captured.
    pub fn launch(&self, parts: Vec<Part>, granted: &Granted) -> Result<(Launch, Quotable)> {
        let (mut applications, mut recorded) = (Vec::new(), SourceHashes::default());
        // A library's test harness compares all output with what it expects.
        let gives_advice = self.check && (!self.trusted || stderr().is_terminal());
        for part in &parts {
            let flags = Vec::from_iter(self.check.then(|| sanitize::ADDRESS.to_owned()));
            let component = part.component(self.confinement(), &flags)?;
            if gives_advice && part.sources.is_empty() && !sanitize::is_sanitized(&component) {
                super::say(&format!(
                    "wasmpi: note: to check its memory too, build {} with {}\n",
                    part.name,
                    sanitize::ADDRESS
                ));
            }
            recorded.add_recorded(&component);
            let program = Program::load(&part.name, component)?;
            let (ranks, arguments) = (part.ranks, part.arguments.clone());
            applications.push(Application { program, ranks, arguments });
        }
        let mut launch = Launch::of(applications);
        launch.ranks_per_node = self.ranks_per_node;
        launch.check = self.check;
        launch.buffer_sends = self.buffer_sends;
        launch.timeout = self.timeout;
        launch.memory = self.memory;
        launch.no_attribute_cache = self.no_attribute_cache;
        launch.directories.clone_from(&self.dir);
        launch.working_directory = self.working_directory()?;
        launch.trusted = self.trusted;
        launch.may_be_serial = self.direct;
        launch.rank_variables = self.trusted && !self.direct;
        launch.environment =
            environment(&[self.inherited_variables()?, self.variables.clone()].concat());
        launch.application_environments =
            parts.iter().map(|part| environment(&part.variables)).collect();
        if let Some(bytes) = self.disk {
            launch.disk(bytes);
        }
        let sources = parts.iter().flat_map(|part| &part.sources);
        Ok((launch, Quotable::new(sources, granted, recorded)))
    }

    /// Starting is compiling too, to native code.
    pub fn start(&self, launch: Launch) -> Result<Running> {
        match self.confinement() {
            Some(confinement) => confinement.within_time(move || launch.start())?,
            None => launch.start(),
        }
    }

    /// As values of `-x`. A rank's variables are Unicode, so any other is left out.
    fn inherited_variables(&self) -> Result<Vec<String>> {
        let own = std::env::vars_os().filter(|_| self.trusted);
        let mut names = Vec::from_iter(own.filter_map(|(name, _)| name.into_string().ok()));
        if let Some(folder) = &self.wdir {
            names.push(format!("PWD={}", std::path::absolute(folder)?.display()));
        }
        Ok(names)
    }

    fn working_directory(&self) -> Result<Option<PathBuf>> {
        if self.wdir.is_some() {
            return Ok(self.wdir.clone());
        }
        let here = (!self.no_dir).then(std::env::current_dir).transpose();
        here.context("cannot find the working directory")
    }

    fn confinement(&self) -> Option<Confinement> {
        self.confine_compiler.then(|| Confinement {
            server: vec![CONFINED_COMPILER.into()],
            timeout: self.timeout,
            memory: self.memory,
        })
    }
}

/// What the values of `-x` come to.
fn environment(variables: &[String]) -> Vec<(String, String)> {
    let mut environment: Vec<(String, String)> = Vec::new();
    for variable in variables {
        let (name, value) = match variable.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (variable.as_str(), std::env::var(variable).ok()),
        };
        environment.retain(|(earlier, _)| earlier != name);
        environment.extend(value.map(|value| (name.to_owned(), value)));
    }
    environment
}

fn parse_time(text: &str) -> Result<Duration> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    anyhow::ensure!(!time.is_zero(), "it must be more than 0");
    Ok(time)
}

fn parse_size(text: &str) -> Result<u64> {
    Ok(parse_size::Config::new().with_binary().parse_size(text)?)
}
