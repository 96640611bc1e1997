//! One rank as a process, and the functions of the interface.

use std::cell::Cell;
use std::sync::Arc;

use wasmpi_engine::contract::{Pause, Wakeup};
use wasmpi_engine::diagnosis::Call;
use wasmpi_engine::evidence::Stack;
use wasmpi_engine::{Host, Job, Rank};

use crate::calls::{self, Caller, Memory};
use crate::descriptors::Descriptors;
use crate::fs::Anchor;
use crate::{Kernel, Machine};

/// What the kernel knows of one rank. It allocates nothing until the rank uses a descriptor.
pub struct Process {
    pub(crate) rank: Rank,
    pub(crate) descriptors: Descriptors,
    pub(crate) working_directory: Arc<Anchor>,
    pub(crate) umask: u32,
    /// The rank has asked for a lock, so closing a file may have to release one.
    pub(crate) has_locked: bool,
    /// The last call, if it returned `ERESTARTSYS`.
    pub(crate) blocked: Option<Blocked>,
    /// The engine has asked where the rank is. It answers when it next waits, since only a rank that
    /// runs has a stack that every host can read.
    questioned: Cell<bool>,
}

#[derive(Clone, Copy)]
pub(crate) struct Blocked {
    pub number: u32,
    pub wait: Wait,
}

/// What a call that would block is waiting for.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    /// Other ranks to have had a turn. A report shows the name.
    Turn(&'static str),
    /// Something that only a rank of this job can bring about.
    Peer(&'static str),
    /// The clock to reach this instant, or input.
    Outside { until: Option<u64> },
    /// A simulated machine to catch up with the rank, before the call begins.
    Job,
}

/// What comes of a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Return(i64),
    /// The host must tell the job this exit code, and run no more of the rank's code.
    Exit(i32),
}

impl Process {
    pub fn new(kernel: &Kernel, rank: Rank) -> Self {
        Self {
            rank,
            descriptors: Descriptors::default(),
            working_directory: kernel.namespace.start().clone(),
            umask: kernel.umask,
            has_locked: false,
            blocked: None,
            questioned: Cell::new(false),
        }
    }

    /// Has a rank that was spawned start where its parent asked, if it did.
    pub fn start_in(&mut self, kernel: &Kernel, directory: &str) -> crate::errno::Result<()> {
        if !directory.is_empty() {
            let path = (&*self.working_directory, directory.as_bytes());
            self.working_directory = kernel.namespace.enter(path)?;
        }
        Ok(())
    }

    /// `kernel.call`.
    pub fn call<H: Host>(
        &mut self,
        kernel: &Kernel,
        job: &Job<H>,
        machine: &dyn Machine,
        number: u32,
        arguments: [u64; 6],
    ) -> Reply {
        crate::budget::bill(job.budget(self.rank));
        let resumed = self.blocked.take().filter(|blocked| blocked.number == number);
        let (memory, resumed) = (Memory::new(job, self.rank), resumed.map(|blocked| blocked.wait));
        calls::dispatch(
            Caller { kernel, job, machine, memory, process: self, number, resumed },
            arguments,
        )
    }

    /// `kernel.wait`. Returns whether the rank may go on. If not, the host must suspend it until it
    /// is picked again, and then ask [`Process::resumed`].
    pub fn wait<H: Host>(&self, job: &Job<H>, stack: impl FnOnce() -> Stack) -> bool {
        let (name, wakeup) = match self.blocked.map(|blocked| blocked.wait) {
            None => return true,
            Some(Wait::Outside { until }) => {
                return until.is_some_and(|instant| job.sleep_until(self.rank, instant));
            }
            Some(Wait::Turn(name)) => (name, job.wait(self.rank, Pause::Polling)),
            Some(Wait::Job) => ("syscall", job.wait(self.rank, Pause::Turn)),
            Some(Wait::Peer(name)) => (name, job.wait_for_peer(self.rank)),
        };
        if self.questioned.take() || wakeup == Some(Wakeup::Questioned) {
            let call = Call { name: name.to_owned(), arguments: String::new() };
            job.explain(self.rank, call, Vec::new(), stack());
        }
        wakeup.is_some()
    }

    /// Whether a rank that was suspended in `wait` may go on. If not, it is to be suspended again.
    pub fn resumed<H: Host>(&self, job: &Job<H>) -> bool {
        if matches!(self.blocked, None | Some(Blocked { wait: Wait::Outside { .. }, .. })) {
            return true;
        }
        let wakeup = job.resumed(self.rank);
        self.questioned.set(wakeup == Some(Wakeup::Questioned));
        wakeup.is_some()
    }

    /// `kernel.read-vector`, given the vector's strings.
    pub fn read_vector<H: Host>(
        &self,
        job: &Job<H>,
        strings: impl IntoIterator<Item = impl AsRef<[u8]>>,
        buffer: u64,
        capacity: u64,
    ) -> u64 {
        let mut bytes = Vec::new();
        for string in strings {
            bytes.extend(string.as_ref());
            bytes.push(0);
        }
        if bytes.len() as u64 <= capacity {
            // The interface has no way to say that the buffer is not the caller's.
            Memory::new(job, self.rank).write(buffer, &bytes).ok();
        }
        bytes.len() as u64
    }

    /// Closes the rank's files and releases its locks, however it has ended.
    pub fn end<H: Host>(&mut self, kernel: &Kernel, job: &Job<H>) {
        self.descriptors = Descriptors::default();
        if self.has_locked {
            kernel.locks.forget(self.rank, &|rank| job.rouse(rank));
        }
    }
}
