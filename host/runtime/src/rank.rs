//! One rank: its store, its run from instantiation to exit, and what its end is called.

use std::sync::Arc;

use anyhow::{Context, Result};
use wasmpi_engine::console::Stream;
use wasmpi_engine::evidence::{Cause, Stack, Trap};
use wasmpi_engine::{Job, Rank};
use wasmpi_kernel::Process;
use wasmtime::component::ResourceTable;
use wasmtime::{
    AsContext, AsContextMut, Caller, ResourceLimiter, Store, StoreContextMut, UpdateDeadline,
    WasmBacktrace,
};
use wasmtime_wasi::{I32Exit, WasiCtx};

use crate::address_space::{self, WHOLE_MEMORY};
use crate::code::Code;
use crate::compiled::Failure;
use crate::native::Native;
use crate::running::Shared;

const MAX_TABLE_ELEMENTS: usize = 1 << 20;

/// How often a rank of an ending job may be found computing before it is interrupted. A count, since
/// on a busy machine time passes without the rank running.
const LAST_WORDS: u32 = 10;

/// The data of a rank's store.
pub(crate) struct RankState {
    pub shared: Arc<Shared>,
    pub rank: Rank,
    code: Arc<Code>,
    pub process: Process,
    /// Made when the rank first calls WASI.
    pub wasi: Option<Box<WasiCtx>>,
    pub table: ResourceTable,
    /// The result of a call, while the rank allocates room for it.
    pub list: Option<wasmpi_imports::List>,
    /// The rank asked for more memory than the launch allows.
    refused_memory: bool,
    /// The same, for its share of the address space.
    refused_share: bool,
    /// How often the rank has been found computing in an ending job.
    found_computing: u32,
}

impl RankState {
    #[inline]
    pub fn job(&self) -> &Job<Native> {
        &self.shared.job
    }

    pub fn environment(&self) -> Vec<(String, String)> {
        let mut variables = self.code().environment.clone();
        if self.code().has_rank_variables {
            let (first, size) =
                (self.job().first_rank(self.rank), self.job().locate(self.rank).size);
            let own = [("PMI_RANK", self.rank - first), ("PMI_SIZE", size)];
            variables.retain(|(name, _)| own.iter().all(|(other, _)| name != other));
            variables.extend(own.map(|(name, value)| (name.to_owned(), value.to_string())));
        }
        variables
    }

    pub fn code(&self) -> &Code {
        &self.code
    }
}

/// A rank's store, as a component's import or a module's is given it.
pub(crate) trait RankStore: AsContextMut<Data = RankState> {
    #[inline(always)]
    fn state(&self) -> &RankState {
        self.as_context().data()
    }

    fn state_mut(&mut self) -> &mut RankState;
}

impl RankStore for StoreContextMut<'_, RankState> {
    fn state_mut(&mut self) -> &mut RankState {
        self.data_mut()
    }
}

impl RankStore for Caller<'_, RankState> {
    fn state_mut(&mut self) -> &mut RankState {
        self.data_mut()
    }
}

/// Where the rank that owns `store` is now.
pub(crate) fn stack(store: impl AsContext<Data = RankState>) -> Stack {
    store.as_context().data().code().compiled.stack(&WasmBacktrace::capture(&store))
}

impl ResourceLimiter for RankState {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let allowed = self.shared.memory_limit.is_none_or(|limit| desired as u64 <= limit);
        self.refused_memory |= !allowed;
        let fits = desired as u64 <= self.shared.share || self.shared.share == WHOLE_MEMORY;
        if allowed && !fits && !std::mem::replace(&mut self.refused_share, true) && current > 0 {
            self.shared.warned_of_share.call_once(|| {
                let (rank, why) = (self.rank, too_little(&self.shared));
                let warning = format!("wasmpi: warning: rank {rank} was refused memory: {why}\n");
                self.shared.print(rank, Stream::Stderr, warning.as_bytes());
            });
        }
        Ok(allowed && fits)
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }

    /// The program's, and wasmtime's heap for exceptions.
    fn memories(&self) -> usize {
        2
    }

    fn tables(&self) -> usize {
        16
    }
}

fn prepare(shared: &Shared, rank: Rank) -> Result<(Arc<Code>, Process)> {
    let (code, kernel) = (Code::of(shared, rank)?, &shared.surroundings.kernel);
    let mut process = Process::new(kernel, rank);
    let entered = process.start_in(kernel, &code.directory).ok();
    entered.with_context(|| format!("it cannot enter {}", code.directory))?;
    Ok((code, process))
}

/// Runs a rank to its end, and tells the job how it ended.
pub(crate) async fn run(shared: Arc<Shared>, rank: Rank) {
    let (code, process) = match prepare(&shared, rank) {
        Ok(prepared) => prepared,
        Err(error) => {
            return shared.job.end(Cause::Host(format!("cannot start rank {rank}: {error:#}")));
        }
    };
    let state = RankState {
        code,
        process,
        wasi: None,
        table: ResourceTable::new(),
        list: None,
        shared: shared.clone(),
        rank,
        refused_memory: false,
        refused_share: false,
        found_computing: 0,
    };
    let compiled = state.code().compiled.clone();
    let mut store = Store::new(compiled.engine(), state);
    store.limiter(|state| state);
    // WASI's `write` passes its bytes as a list, and one may be as long as the rank's memory.
    store.set_hostcall_fuel(shared.memory_limit.unwrap_or(1 << 32) as usize);
    if shared.interruptible {
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(interrupt_if_overdue);
    }
    match compiled.run(&mut store).await {
        Ok(succeeded) => shared.job.exited(rank, i32::from(!succeeded)),
        Err(Failure::Running(error)) => stopped(store.data(), &error),
        Err(Failure::ToStart(error)) => {
            shared.job.end(Cause::Host(cannot_start(store.data(), &error)));
        }
    }
    store.data_mut().process.end(&shared.surroundings.kernel, &shared.job);
    shared.surroundings.close_output(rank);
}

fn too_little(shared: &Shared) -> String {
    address_space::too_little(shared.job.options().local_ranks().len() as u32, shared.share)
}

fn cannot_start(state: &RankState, error: &wasmtime::Error) -> String {
    let shared = &state.shared;
    if let Some(limit) = shared.memory_limit.filter(|_| state.refused_memory) {
        return format!(
            "the memory limit of {limit} bytes is less than the program needs to start, with its stack and its static data"
        );
    }
    if state.refused_share || shared.share == 0 {
        return format!("the program has too little memory to start: {}", too_little(shared));
    }
    format!("cannot start rank {}: {error:#}", state.rank)
}

fn interrupt_if_overdue(
    mut store: StoreContextMut<'_, RankState>,
) -> wasmtime::Result<UpdateDeadline> {
    let state = store.data_mut();
    state.found_computing += u32::from(state.job().is_ending());
    let overdue = state.job().is_over() || state.found_computing > LAST_WORDS;
    Ok(if overdue { UpdateDeadline::Interrupt } else { UpdateDeadline::Continue(1) })
}

/// Tells the job why a rank's code stopped without returning.
fn stopped(state: &RankState, error: &wasmtime::Error) {
    let (job, rank) = (state.job(), state.rank);
    if let Some(I32Exit(code)) = error.downcast_ref() {
        return job.exited(rank, *code);
    }
    let stack =
        error.downcast_ref().map(|trace| state.code().compiled.stack(trace)).unwrap_or_default();
    let memory_limit = state.shared.memory_limit.filter(|_| state.refused_memory);
    let trap = match (error.downcast_ref::<wasmtime::Trap>(), fault_offset(error)) {
        (Some(wasmtime::Trap::Interrupt), _) => return job.interrupted(rank, stack),
        (Some(wasmtime::Trap::StackOverflow), _) => Trap::StackOverflow,
        (_, Some(offset)) => Trap::OutOfBounds { offset, memory_limit },
        _ => Trap::Other {
            message: error.root_cause().to_string().trim_start_matches("wasm trap: ").to_owned(),
            memory_limit,
        },
    };
    job.trapped(rank, trap, stack);
}

/// Where in its memory a rank's access trapped. wasmtime tells that only in words.
fn fault_offset(error: &wasmtime::Error) -> Option<u64> {
    error.chain().find_map(|cause| {
        let words = cause.to_string();
        let (digits, _) = words.strip_prefix("memory fault at wasm address 0x")?.split_once(' ')?;
        u64::from_str_radix(digits, 16).ok()
    })
}
