//! The ranks' standard output and error.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use wasmpi_engine::console::{Sink, Stream};
use wasmpi_engine::evidence::Cause;
use wasmpi_engine::{Rank, lock};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::outlet::Patience;
use crate::running::Shared;
use crate::{Outlet, Output};

/// What a shell reports for a process that SIGPIPE ended.
const BROKEN_PIPE_EXIT_CODE: i32 = 141;

const MAX_CAPTURED_BYTES: usize = 256 << 20;

pub(super) struct Destination {
    /// `None` once the output is closed, or has failed.
    output: Option<Output>,
    captured: [Vec<u8>; 2],
    outlets: [Outlet; 2],
    failure: Option<io::Error>,
}

impl Destination {
    pub fn new(output: Output, patience: &Patience) -> Self {
        let outlets = [Stream::Stdout, Stream::Stderr].map(|it| Outlet::new(it, patience.clone()));
        Self { output: Some(output), outlets, captured: Default::default(), failure: None }
    }

    /// Why the job must end, if a write has failed.
    pub fn take_failure(&mut self) -> Option<Cause> {
        self.failure.take().map(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Cause::Stopped { exit_code: BROKEN_PIPE_EXIT_CODE },
            _ => Cause::Host(format!("cannot write the program's output: {error}")),
        })
    }

    pub fn close(&mut self) -> [Vec<u8>; 2] {
        self.output = None;
        std::mem::take(&mut self.captured)
    }
}

impl Sink for Destination {
    fn write(&mut self, _: Rank, stream: Stream, bytes: &[u8]) {
        let captured = &mut self.captured[stream as usize];
        let written = match self.output {
            None => Ok(()),
            Some(Output::Capture) if captured.len() > MAX_CAPTURED_BYTES => Err(io::Error::other(
                format!("it is past the limit of {} MiB", MAX_CAPTURED_BYTES >> 20),
            )),
            Some(Output::Capture) => captured.write_all(bytes),
            Some(Output::Inherit) => self.outlets[stream as usize].write_all(bytes),
        };
        if let Err(error) = written {
            (self.output, self.failure) = (None, Some(error));
        }
    }
}

impl Shared {
    /// Passes on a rank's output, and ends the job if that fails.
    pub fn print(&self, rank: Rank, stream: Stream, bytes: &[u8]) {
        if self.surroundings.muted.load(Relaxed) {
            return;
        }
        let mut console = lock(&self.surroundings.console);
        console.write(rank, stream, bytes);
        if let Some(cause) = console.sink().take_failure() {
            self.job.end(cause);
        }
    }
}

/// One rank's end of one stream.
pub(super) struct Writer {
    pub shared: Arc<Shared>,
    pub rank: Rank,
    pub stream: Stream,
}

#[wasmtime_wasi::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.shared.print(self.rank, self.stream, &bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 20)
    }
}
