//! Serves `wasmpi:linux`, and gives the kernel what it needs of this machine.

mod folder;
mod layout;
mod tenancy;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use wasmpi_engine::Rank;
use wasmpi_engine::console::Stream;
use wasmpi_kernel::errno::{self, EIO};
use wasmpi_kernel::{Machine, Reply};
use wasmtime::component::{self, ComponentType, Lift};
use wasmtime::{Linker, Result, format_err};
use wasmtime_wasi::I32Exit;

pub(crate) use layout::kernel;
pub(crate) use tenancy::Tenancy;

use crate::imports::{Server, suspend};
use crate::rank::{RankState, RankStore, stack};
use crate::running::Shared;

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
enum Vector {
    #[component(name = "arguments")]
    Arguments,
    #[component(name = "environment")]
    Environment,
}

const KERNEL: &str = "wasmpi:linux/kernel@1.0.0";
const EXCEPTIONS: &str = "wasmpi:linux/exceptions@1.0.0";

pub(crate) fn server(interface: &str, name: &str) -> Option<Server> {
    match (interface, name) {
        (KERNEL, "call" | "wait" | "read-vector") => Some(Server::Linker(KERNEL)),
        (EXCEPTIONS, "note-throw" | "note-uncaught") => Some(Server::Linker(EXCEPTIONS)),
        _ => None,
    }
}

pub(crate) fn add_to_linker(linker: &mut component::Linker<RankState>) -> Result<()> {
    let mut interface = linker.instance(KERNEL)?;
    interface.func_wrap("call", |store, (number, a, b, c, d, e, f)| {
        Ok((call(store, number, [a, b, c, d, e, f])?,))
    })?;
    interface.func_wrap_async("wait", |store, (): ()| Box::new(wait(store)))?;
    interface.func_wrap("read-vector", |store, (vector, buffer, capacity)| {
        Ok((read_vector(store.data(), vector, buffer, capacity),))
    })?;

    let mut interface = linker.instance(EXCEPTIONS)?;
    interface.func_wrap("note-throw", |store, (): ()| Ok((note_throw(store),)))?;
    interface.func_wrap("note-uncaught", |store, (): ()| {
        note_uncaught(store);
        Ok(())
    })
}

pub(crate) fn add_to_module_linker(linker: &mut Linker<RankState>) -> Result<()> {
    type Caller<'a> = wasmtime::Caller<'a, RankState>;
    linker
        .func_wrap(KERNEL, "call", |caller: Caller, number, a, b, c, d, e, f| {
            call(caller, number, [a, b, c, d, e, f])
        })?
        .func_wrap_async(KERNEL, "wait", |caller, (): ()| Box::new(wait(caller)))?
        .func_wrap(KERNEL, "read-vector", |caller: Caller, case: u32, buffer, capacity| {
            let vector = [Vector::Arguments, Vector::Environment].get(case as usize).copied();
            let vector = vector.ok_or_else(|| format_err!("there is no vector {case}"))?;
            Ok(read_vector(caller.data(), vector, buffer, capacity))
        })?
        .func_wrap(EXCEPTIONS, "note-throw", |caller: Caller| u32::from(note_throw(caller)))?
        .func_wrap(EXCEPTIONS, "note-uncaught", |caller: Caller| note_uncaught(caller))?;
    Ok(())
}

fn note_throw(store: impl RankStore) -> bool {
    store.state().job().note_throw(store.state().rank, stack(&store), true)
}

fn note_uncaught(store: impl RankStore) {
    store.state().job().note_uncaught(store.state().rank);
}

fn call(mut store: impl RankStore, number: u32, arguments: [u64; 6]) -> Result<i64> {
    let RankState { shared, process, .. } = store.state_mut();
    let kernel = &shared.surroundings.kernel;
    match process.call(kernel, &shared.job, &ThisMachine(shared), number, arguments) {
        Reply::Return(value) => Ok(value),
        Reply::Exit(code) => {
            store.state().job().set_exit_code(store.state().rank, code, || stack(&store));
            Err(I32Exit(code).into())
        }
    }
}

async fn wait(store: impl RankStore) -> Result<()> {
    let mut goes_on = store.state().process.wait(store.state().job(), || stack(&store));
    while !goes_on {
        suspend().await;
        goes_on = store.state().process.resumed(store.state().job());
    }
    Ok(())
}

fn read_vector(state: &RankState, vector: Vector, buffer: u64, capacity: u64) -> u64 {
    let (process, job) = (&state.process, state.job());
    match vector {
        Vector::Arguments => process.read_vector(job, &state.code().argv, buffer, capacity),
        Vector::Environment => {
            let variables = state.environment();
            let strings = variables.iter().map(|(name, value)| format!("{name}={value}"));
            process.read_vector(job, strings, buffer, capacity)
        }
    }
}

pub(crate) struct ThisMachine<'a>(pub &'a Arc<Shared>);

impl Machine for ThisMachine<'_> {
    fn print(&self, rank: Rank, stream: Stream, bytes: &[u8]) -> errno::Result<()> {
        self.0.print(rank, stream, bytes);
        Ok(())
    }

    fn input_is_ready(&self) -> bool {
        self.0.input_is_ready()
    }

    fn read_input(&self, into: &mut [u8]) -> usize {
        let bytes = self.0.surroundings.input.take(into.len()).unwrap_or_default();
        into[..bytes.len()].copy_from_slice(&bytes);
        bytes.len()
    }

    fn date(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn resolution(&self) -> u64 {
        1
    }

    fn processor_time(&self, rank: Rank) -> u64 {
        self.0.meter.read(&self.0.job, rank)
    }

    fn entropy(&self, bytes: &mut [u8]) -> errno::Result<()> {
        getrandom::fill(bytes).or(Err(EIO))
    }
}
