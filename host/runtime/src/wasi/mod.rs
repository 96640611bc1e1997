//! WASI for ranks: wasmtime's, but for files, and for what ranks share or a seed decides.

mod appends;
mod clocks;
mod files;
mod input;
mod output;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wasmpi_engine::console::{Console, Stream};
use wasmpi_engine::{Rank, lock};
use wasmpi_kernel::Kernel;
use wasmpi_kernel::wasi::{Descriptor, WORKING_DIRECTORY_VARIABLE};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::bindings::cli::{environment, stderr, stdin, stdout};
use wasmtime_wasi::p2::bindings::clocks::{monotonic_clock, wall_clock};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};
use wasmtime_wasi::p2::bindings::random::{insecure, insecure_seed, random};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::Launch;
use crate::linux::Tenancy;
use crate::outlet::Patience;
use crate::rank::RankState;

/// How long the console is waited for once readers no longer are.
const STUCK: Duration = Duration::from_millis(500);

/// The files and standard streams that a job's ranks share.
pub(crate) struct Surroundings {
    /// The folders that WASI tells ranks of, with their names.
    preopens: Vec<(Arc<Descriptor>, String)>,
    working_directory: Option<String>,
    appends: appends::Appends,
    pub kernel: Kernel,
    pub tenancy: Arc<Tenancy>,
    pub patience: Patience,
    pub input: input::Source,
    /// Set when the job has ended, so that ranks that still print leave the console alone.
    muted: AtomicBool,
    console: Mutex<Console<output::Destination>>,
}

/// How a job's output ended.
#[derive(Default)]
pub(crate) struct Written {
    /// What was captured.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub line_left_open: bool,
    /// Text that was held back could not be written, and the job does not know of that.
    pub failure: Option<wasmpi_engine::evidence::Cause>,
}

impl Surroundings {
    pub fn new(launch: &Launch) -> Result<Self> {
        let (tenancy, patience) =
            (Arc::new(Tenancy::new(launch.seed.is_some(), launch.trusted)), Patience::default());
        let (kernel, mut preopens) = (crate::linux::kernel(launch, &tenancy)?, Vec::new());
        for path in launch.working_directory.iter().chain(&launch.directories) {
            let context = || format!("cannot use the folder {}", path.display());
            preopens.extend(preopen(&kernel, path).with_context(context)?);
        }
        let working_directory = launch.working_directory.as_ref().map(|_| preopens[0].1.clone());
        // For /tmp and /dev. Each preopen takes one of the 128 descriptors that the adapter has.
        preopens.extend(preopen(&kernel, Path::new("/"))?);
        Ok(Self {
            preopens,
            working_directory,
            appends: Default::default(),
            kernel,
            tenancy,
            input: input::Source::new(&launch.input),
            muted: AtomicBool::new(false),
            console: Mutex::new(Console::new(
                output::Destination::new(launch.output, &patience),
                launch.tag_output,
            )),
            patience,
        })
    }

    pub fn close_output(&self, rank: Rank) {
        lock(&self.console).close(rank);
    }

    /// Writes what is held and refuses more.
    pub fn finish_output(&self) -> Written {
        self.muted.store(true, Relaxed);
        // A terminal, or a pipe that has other writers, can block a rank although it had room.
        let mut spent_since = None;
        let mut console = loop {
            match self.console.try_lock() {
                Ok(console) => break console,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
            if self.patience.is_spent()
                && spent_since.get_or_insert_with(Instant::now).elapsed() > STUCK
            {
                return Default::default();
            }
        };
        let line_left_open = console.flush();
        let [stdout, stderr] = console.sink().close();
        Written { stdout, stderr, line_left_open, failure: console.sink().take_failure() }
    }
}

/// Opens a folder under its real path, and also as the user spelled it: libc finds a folder by the
/// text of a path, and does not resolve `..` or links.
fn preopen(kernel: &Kernel, path: &Path) -> Result<Vec<(Arc<Descriptor>, String)>> {
    let mut names = vec![path.canonicalize()?, std::path::absolute(path)?];
    let folder = Descriptor::preopen(kernel, names[0].as_os_str().as_encoded_bytes())
        .map_err(|error| std::io::Error::from_raw_os_error(error.0.into()))?;
    names.dedup();
    Ok(names.iter().map(|name| (folder.clone(), name.to_string_lossy().into_owned())).collect())
}

fn context() -> WasiCtx {
    WasiCtx::builder()
        .allow_blocking_current_thread(true)
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .build()
}

pub(crate) fn add_to_linker(linker: &mut Linker<RankState>) -> wasmtime::Result<()> {
    type Data = HasSelf<RankState>;
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    environment::add_to_linker::<_, Data>(linker, |state| state)?;
    preopens::add_to_linker::<_, Data>(linker, |state| state)?;
    types::add_to_linker::<_, Data>(linker, |state| state)?;
    stdin::add_to_linker::<_, Data>(linker, |state| state)?;
    stdout::add_to_linker::<_, Data>(linker, |state| state)?;
    stderr::add_to_linker::<_, Data>(linker, |state| state)?;
    monotonic_clock::add_to_linker::<_, Data>(linker, |state| state)?;
    wall_clock::add_to_linker::<_, Data>(linker, |state| state)?;
    insecure::add_to_linker::<_, Data>(linker, |state| state)?;
    insecure_seed::add_to_linker::<_, Data>(linker, |state| state)?;
    random::add_to_linker::<_, Data>(linker, |state| state)
}

impl WasiView for RankState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: self.wasi.get_or_insert_with(|| Box::new(context())),
            table: &mut self.table,
        }
    }
}

impl environment::Host for RankState {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        let start = self.first_directory();
        let start = start.map(|path| (WORKING_DIRECTORY_VARIABLE.into(), path));
        Ok(self.environment().into_iter().chain(start).collect())
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(self.code().argv.clone())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(self.first_directory())
    }
}

impl stdin::Host for RankState {
    fn get_stdin(&mut self) -> wasmtime::Result<Resource<DynInputStream>> {
        let stream: DynInputStream = match self.rank {
            0 => Box::new(input::Reader(self.shared.clone())),
            _ => Box::new(wasmtime_wasi::p2::pipe::ClosedInputStream),
        };
        Ok(self.table.push(stream)?)
    }
}

impl RankState {
    fn writer(&mut self, stream: Stream) -> wasmtime::Result<Resource<DynOutputStream>> {
        let writer = output::Writer { shared: self.shared.clone(), rank: self.rank, stream };
        Ok(self.table.push(Box::new(writer) as DynOutputStream)?)
    }
}

impl stdout::Host for RankState {
    fn get_stdout(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.writer(Stream::Stdout)
    }
}

impl stderr::Host for RankState {
    fn get_stderr(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.writer(Stream::Stderr)
    }
}

impl RankState {
    fn first_directory(&self) -> Option<String> {
        let asked = Some(self.code().directory.clone()).filter(|path| !path.is_empty());
        asked.or_else(|| self.shared.surroundings.working_directory.clone())
    }
}
