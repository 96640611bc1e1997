//! Who and where a rank is. In a sandbox the answers are the same in every run and host, so that
//! a seed replays.

use wasmpi_engine::Rank;
use wasmpi_target::BIAS;

use super::Caller;
use super::time::SECOND;
use crate::USER;
use crate::errno::*;

pub const PARENT_PID: u32 = 999;

/// Linux has no more process IDs than this.
const PIDS: u32 = 1 << 22;
/// Odd, so that no two ranks of a job meet, and near the golden section of [`PIDS`], so that those
/// of jobs which start together stay apart.
const PID_STEP: u32 = 2_592_223;

/// Who a job's ranks are.
#[derive(Clone, Copy)]
pub struct Identity {
    pub user: u32,
    pub group: u32,
    /// The ID of the host's process, for ranks that share `/tmp` with other jobs and so need IDs
    /// that differ from theirs.
    pub host_process: Option<u32>,
}

impl Default for Identity {
    fn default() -> Self {
        Self { user: USER, group: USER, host_process: None }
    }
}

impl Identity {
    pub(super) fn pid(&self, rank: Rank) -> u32 {
        match self.host_process {
            Some(first) => rank.wrapping_mul(PID_STEP).wrapping_add(first - 1) % PIDS + 1,
            None => PARENT_PID + 1 + rank,
        }
    }
}

impl Caller<'_> {
    pub(super) fn pid(&self) -> u32 {
        self.kernel.identity.pid(self.process.rank)
    }

    /// In `/proc`, the rank's own number must not lead to a stranger's process.
    pub(super) fn with_own_process(&self, path: Vec<u8>) -> Vec<u8> {
        let own = |rest: &[u8]| {
            let rest = rest.strip_prefix(format!("{}/", self.pid()).as_bytes())?;
            Some([b"/proc/self/", rest].concat())
        };
        path.strip_prefix(b"/proc/").and_then(own).unwrap_or(path)
    }

    pub(super) fn require_self(&self, process: i32) -> Result<()> {
        require(process == 0 || process as u32 == self.pid(), ESRCH)
    }

    pub(super) fn getresid(&self, id: u32, results: [u64; 3]) -> Result<()> {
        results.into_iter().try_for_each(|to| self.memory.write(to, &id.to_le_bytes()))
    }

    pub(super) fn getgroups(&self, size: i32, to: u64) -> Result<u32> {
        require(size >= 0, EINVAL)?;
        if size > 0 {
            self.memory.write(to, &self.kernel.identity.group.to_le_bytes())?;
        }
        Ok(1)
    }

    pub(super) fn uname(&self, to: u64) -> Result<()> {
        // The same as MPI_Get_processor_name gives.
        let node = match self.job.node(self.process.rank) {
            0 => "wasmpi".to_owned(),
            process => format!("wasmpi-{process}"),
        };
        let fields = ["Linux", &node, "6.1.0", "wasmpi", "wasm64", "(none)"];
        self.memory.write(to, fields.map(|field| format!("{field:\0<65}")).concat().as_bytes())
    }

    /// The machine's memory is what a rank can address.
    pub(super) fn sysinfo(&self, to: u64) -> Result<()> {
        let total = (1 << 32) - u64::from(BIAS);
        let free = total.saturating_sub(self.job.memories().memory_size(self.process.rank));
        let (uptime, processes) = (self.job.time() / SECOND, self.job.options().size().min(0xffff));
        let words = [uptime, 0, 0, 0, total, free, 0, 0, 0, 0, processes.into(), 0, 0, 1];
        self.memory.write_words(to, words)
    }

    /// A rank's threads take turns on one processor.
    pub(super) fn sched_getaffinity(&self, process: i32, size: u32, to: u64) -> Result<u32> {
        require(size > 0 && size.is_multiple_of(8), EINVAL)?;
        self.require_self(process)?;
        self.memory.write_words(to, [1]).and(Ok(8))
    }

    pub(super) fn sched_setaffinity(&self, process: i32, size: u32, set: u64) -> Result<()> {
        self.require_self(process)?;
        let mut first = [0];
        self.memory.read(set, &mut first[..size.min(1) as usize])?;
        require(first[0] & 1 != 0, EINVAL)
    }

    pub(super) fn getcpu(&self, results: [u64; 2]) -> Result<()> {
        results.into_iter().filter(|&to| to != 0).try_for_each(|to| self.memory.write(to, &[0; 4]))
    }

    /// Only open files have a limit here. One on core files can be set, since none is ever written.
    pub(super) fn prlimit64(
        &mut self,
        process: i32,
        resource: u32,
        new: u64,
        old: u64,
    ) -> Result<()> {
        const RLIMIT_CORE: u32 = 4;
        const RLIMIT_NOFILE: u32 = 7;
        const RLIM_NLIMITS: u32 = 16;
        self.require_self(process)?;
        require(resource < RLIM_NLIMITS, EINVAL)?;
        let descriptors = &mut self.process.descriptors;
        let before = match resource {
            RLIMIT_NOFILE => [descriptors.soft_limit, descriptors.hard_limit].map(u64::from),
            RLIMIT_CORE => [0, u64::MAX],
            _ => [u64::MAX; 2],
        };
        if new != 0 {
            let [soft, hard] = self.memory.read_words(new)?;
            require(soft <= hard, EINVAL)?;
            require(hard <= before[1], EPERM)?;
            match resource {
                RLIMIT_NOFILE => {
                    (descriptors.soft_limit, descriptors.hard_limit) = (soft as u32, hard as u32)
                }
                RLIMIT_CORE => {}
                _ => require([soft, hard] == before, ENOSYS)?,
            }
        }
        if old == 0 { Ok(()) } else { self.memory.write_words(old, before) }
    }
}
