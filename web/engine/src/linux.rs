//! The kernel in the browser: its tree, the machine under it, and `wasmpi:linux` with the
//! parameters that the canonical ABI flattens to.

// The WIT decides how many parameters there are.
#![allow(clippy::too_many_arguments)]

use std::cell::RefCell;
use std::time::Duration;

use wasm_bindgen::prelude::*;
use wasmpi_engine::console::Stream;
use wasmpi_engine::{Rank, SEEDED_EPOCH};
use wasmpi_kernel::errno::{self, EEXIST, EIO, ENAMETOOLONG};
use wasmpi_kernel::fs::{Layout, MemoryFs};
use wasmpi_kernel::{Kernel, Machine, Process, Reply};

use crate::Engine;

pub const WORKING_DIRECTORY: &str = "/work";

pub struct Linux {
    pub kernel: Kernel,
    working_directory: MemoryFs,
    processes: Vec<RefCell<Process>>,
    arguments: Vec<String>,
    /// What rank 0 has not read yet.
    input: RefCell<std::vec::IntoIter<u8>>,
}

impl Linux {
    /// The working directory may hold `file_bytes`, and so may `/tmp`.
    pub fn new(ranks: u32, arguments: Vec<String>, input: String, file_bytes: u64) -> Self {
        let mut layout = Layout::default();
        layout.clock().set(SEEDED_EPOCH);
        let working_directory = MemoryFs::folder(layout.clock(), file_bytes);
        layout.give(WORKING_DIRECTORY.as_bytes(), working_directory.root());
        let kernel = Kernel::new(layout.finish(WORKING_DIRECTORY.as_bytes(), file_bytes), 0o022);
        Self {
            processes: (0..ranks).map(|rank| Process::new(&kernel, rank).into()).collect(),
            kernel,
            working_directory,
            arguments,
            input: input.into_bytes().into_iter().into(),
        }
    }
}

impl Machine for Engine {
    fn print(&self, rank: Rank, stream: Stream, bytes: &[u8]) -> errno::Result<()> {
        errno::require(self.job.host().admit(bytes.len()), EIO)?;
        self.console.borrow_mut().write(rank, stream, bytes);
        Ok(())
    }

    fn input_is_ready(&self) -> bool {
        true
    }

    fn read_input(&self, into: &mut [u8]) -> usize {
        into.iter_mut()
            .zip(&mut *self.linux.input.borrow_mut())
            .map(|(to, byte)| *to = byte)
            .count()
    }

    fn date(&self) -> Duration {
        Duration::from_micros((self.job.host().date() * 1e3) as u64)
    }

    fn resolution(&self) -> u64 {
        self.job.host().resolution().into()
    }

    fn processor_time(&self, rank: Rank) -> u64 {
        self.meter.borrow_mut().read(rank, self.job.time())
    }

    fn entropy(&self, bytes: &mut [u8]) -> errno::Result<()> {
        // A browser gives no more at once.
        bytes.chunks_mut(1 << 16).for_each(|chunk| self.job.host().entropy(chunk));
        Ok(())
    }
}

#[wasm_bindgen]
impl Engine {
    /// `kernel.call`. What it throws is the code with which the rank exits.
    #[wasm_bindgen(js_name = systemCall)]
    pub fn system_call(
        &self,
        rank: Rank,
        number: u32,
        a: u64,
        b: u64,
        c: u64,
        d: u64,
        e: u64,
        f: u64,
    ) -> Result<i64, JsValue> {
        let mut process = self.process(rank).borrow_mut();
        match process.call(&self.linux.kernel, &self.job, self, number, [a, b, c, d, e, f]) {
            Reply::Return(value) => Ok(value),
            Reply::Exit(code) => {
                self.job.set_exit_code(rank, code, || self.job.host().stack());
                Err(code.into())
            }
        }
    }

    /// `kernel.wait`: whether the rank may go on. If not, it is to be suspended until
    /// `systemResumed` says so.
    #[wasm_bindgen(js_name = systemWait)]
    pub fn system_wait(&self, rank: Rank) -> bool {
        self.process(rank).borrow().wait(&self.job, || self.job.host().stack())
    }

    #[wasm_bindgen(js_name = systemResumed)]
    pub fn system_resumed(&self, rank: Rank) -> bool {
        self.process(rank).borrow().resumed(&self.job)
    }

    /// A rank's `argv`.
    pub fn arguments(&self, rank: Rank) -> Vec<String> {
        self.job
            .spawned(rank)
            .map_or_else(|| self.linux.arguments.clone(), |it| it.arguments.clone())
    }

    /// Has a rank start where it should, and returns that path, or nothing if it cannot.
    #[wasm_bindgen(js_name = enterDirectory)]
    pub fn enter_directory(&self, rank: Rank) -> Option<String> {
        let asked = self.job.spawned(rank).map(|it| it.directory.clone()).unwrap_or_default();
        self.process(rank).borrow_mut().start_in(&self.linux.kernel, &asked).ok()?;
        Some(if asked.is_empty() { WORKING_DIRECTORY.into() } else { asked })
    }

    /// `kernel.read-vector`. A rank has no environment here.
    #[wasm_bindgen(js_name = readVector)]
    pub fn read_vector(&self, rank: Rank, vector: u32, buffer: u64, capacity: u64) -> u64 {
        let strings = if vector == 0 { self.arguments(rank) } else { Vec::new() };
        self.process(rank).borrow().read_vector(&self.job, strings, buffer, capacity)
    }

    #[wasm_bindgen(js_name = noteThrow)]
    pub fn note_throw(&self, rank: Rank, stack: Vec<u32>) -> bool {
        self.job.note_throw(rank, stack, false)
    }

    #[wasm_bindgen(js_name = noteUncaught)]
    pub fn note_uncaught(&self, rank: Rank) {
        self.job.note_uncaught(rank);
    }

    /// Puts a file in the working directory, or says what is wrong with its path.
    #[wasm_bindgen(js_name = addFile)]
    pub fn add_file(&self, path: &str, bytes: &[u8]) -> Option<String> {
        if !self.is_seeded() {
            self.linux.kernel.namespace().clock().set(self.date());
        }
        let fault = match self.linux.working_directory.add_file(path.as_bytes(), bytes).err()? {
            EEXIST => "is a folder too",
            ENAMETOOLONG => "has too long a name",
            _ => "needs a plain path, such as in/a",
        };
        Some(fault.into())
    }

    /// Gives the embedder each file of the working directory.
    #[wasm_bindgen(js_name = listFiles)]
    pub fn list_files(&self) {
        self.linux.working_directory.files(|path, bytes| self.job.host().file(path, bytes));
    }

    /// Whether the ranks have tried to pass the working directory's limit.
    #[wasm_bindgen(js_name = filesOverflowed)]
    pub fn files_overflowed(&self) -> bool {
        self.linux.working_directory.has_overflowed()
    }
}

impl Engine {
    fn process(&self, rank: Rank) -> &RefCell<Process> {
        &self.linux.processes[rank as usize]
    }

    /// Closes what a rank that has ended had open.
    pub(crate) fn close(&self, rank: Rank) {
        self.process(rank).borrow_mut().end(&self.linux.kernel, &self.job);
        self.console.borrow_mut().close(rank);
    }
}
