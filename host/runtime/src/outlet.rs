//! Writes to this process's standard streams without outlasting a job's timeout.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, retry_on_intr};
use wasmpi_engine::console::Stream;
use wasmpi_engine::lock;

/// How long a reader is waited for after a timeout or a stop.
const LAST_CHANCE: Duration = Duration::from_millis(500);
/// How often a blocked writer looks whether the job has been stopped.
const LOOK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// What a pipe that has room takes without blocking.
const PIPE_BUF: usize = 4096;

/// Two threads may both find a pipe's last room, and the second to write would block for good.
/// Only pipes take turns: a terminal or a socket that has room can still block.
static WRITING: Mutex<()> = Mutex::new(());

/// When a job stops waiting for whoever reads its output.
#[derive(Clone, Default)]
pub(crate) struct Patience(Arc<Mutex<Option<Instant>>>);

impl Patience {
    /// The job is to end at `instant`, unless it is to end sooner.
    pub fn end_at(&self, instant: Instant) {
        let mut end = lock(&self.0);
        *end = end.iter().copied().chain([instant]).min();
    }

    pub fn is_spent(&self) -> bool {
        lock(&self.0).is_some_and(|end| end.elapsed() > LAST_CHANCE)
    }
}

/// This process's standard output or error. It waits for a slow reader as any write does, but only
/// until half a second after the job's timeout or stop. What cannot be written by then is dropped.
/// It may outlive its job.
#[derive(Clone)]
pub struct Outlet {
    /// Only its descriptor is used: another thread may be blocked with its lock.
    stream: Arc<dyn AsFd + Send + Sync>,
    /// It is no regular file.
    may_block: bool,
    is_pipe: bool,
    patience: Patience,
    abandoned: bool,
}

impl Outlet {
    pub(crate) fn new(stream: Stream, patience: Patience) -> Self {
        let stream: Arc<dyn AsFd + Send + Sync> = match stream {
            Stream::Stdout => Arc::new(io::stdout()),
            Stream::Stderr => Arc::new(io::stderr()),
        };
        let kind = fstat(&stream).map(|status| FileType::from_raw_mode(status.st_mode));
        let may_block = kind != Ok(FileType::RegularFile);
        Self { stream, may_block, is_pipe: kind == Ok(FileType::Fifo), patience, abandoned: false }
    }

    fn has_room(&self, within: &Timespec) -> io::Result<bool> {
        let stream = &mut [PollFd::new(&self.stream, PollFlags::OUT)];
        Ok(!self.may_block || retry_on_intr(|| poll(stream, Some(within)))? > 0)
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = if self.may_block { &bytes[..bytes.len().min(PIPE_BUF)] } else { bytes };
        while !self.abandoned {
            if self.has_room(&LOOK)?
                && let _turn = self.is_pipe.then(|| lock(&WRITING))
                && self.has_room(&Timespec::default())?
            {
                match rustix::io::write(&self.stream, piece) {
                    Err(Errno::AGAIN) => {}
                    written => return Ok(written?),
                }
            }
            self.abandoned = self.patience.is_spent();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
