//! A program's native code, in either of the forms in which it runs.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use wasmpi_cache::{Cache, from_wasmtime};
use wasmpi_engine::evidence::Stack;
use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, FrameInfo, Module, Store, WasmBacktrace};
use wasmtime_wasi::p2::bindings::CommandPre;

use crate::rank::RankState;
use crate::unwrapped::Unwrapped;
use crate::{imports, linux, wasi};

/// How much of a deep stack a report gets, at its inner and its outer end.
const INNER_FRAMES: usize = wasmpi_engine::limits::RUNAWAY_DEPTH;
const OUTER_FRAMES: usize = 50;

pub(crate) enum Compiled {
    Module(Unwrapped),
    /// With the place in it of the core module that has the program's memory.
    Component(CommandPre<RankState>, Range<usize>),
}

/// Why a rank's code did not return.
pub(crate) enum Failure {
    ToStart(wasmtime::Error),
    Running(wasmtime::Error),
}

impl Compiled {
    /// Both forms come from the user's cache if they are there.
    pub fn module(name: &str, engine: &Engine, wasm: &[u8]) -> Result<Self> {
        let compile = |wasm: &[u8]| match Cache::open() {
            Ok(cache) => cache.program_module(engine, wasm),
            Err(_) => Module::new(engine, wasm).map_err(from_wasmtime),
        };
        let module = compile(wasm).with_context(|| format!("{name} is not a valid component"))?;
        let unwrapped = Unwrapped::new(module, &compile(&imports::thunks_of_module())?);
        unwrapped.map(Self::Module).map_err(from_wasmtime)
    }

    pub fn component(
        name: &str,
        engine: &Engine,
        rewired: &[u8],
        main_module: Range<usize>,
    ) -> Result<Self> {
        let component = match Cache::open() {
            Ok(cache) => cache.component(engine, rewired),
            Err(_) => Component::new(engine, rewired).map_err(from_wasmtime),
        };
        let component = component.with_context(|| format!("{name} is not a valid component"))?;
        let mut linker = Linker::new(engine);
        wasi::add_to_linker(&mut linker)
            .and_then(|()| imports::add_to_linker(&mut linker))
            .and_then(|()| linux::add_to_linker(&mut linker))
            .map_err(from_wasmtime)?;
        let command = linker.instantiate_pre(&component).and_then(CommandPre::new);
        let command = command.map_err(|error| anyhow!("{name} is not an MPI program: {error}"))?;
        Ok(Self::Component(command, main_module))
    }

    pub fn engine(&self) -> &Engine {
        match self {
            Self::Module(unwrapped) => unwrapped.module.engine(),
            Self::Component(command, _) => command.engine(),
        }
    }

    /// Runs one instance, and says whether it succeeded.
    pub async fn run(&self, store: &mut Store<RankState>) -> Result<bool, Failure> {
        match self {
            Self::Module(unwrapped) => {
                let run = unwrapped.instantiate(store).await.map_err(Failure::ToStart)?;
                run.call_async(store, ()).await.map(|result| result == 0)
            }
            // Boxed, so that its larger state takes no room in the others' ranks.
            Self::Component(command, _) => {
                let command = Box::pin(command.instantiate_async(&mut *store));
                let command = command.await.map_err(Failure::ToStart)?;
                Box::pin(command.wasi_cli_run().call_run(store)).await.map(|result| result.is_ok())
            }
        }
        .map_err(Failure::Running)
    }

    /// The frames of a backtrace that lie in the program's own module.
    pub fn stack(&self, backtrace: &WasmBacktrace) -> Stack {
        let own = backtrace.frames().iter().filter_map(|frame| self.offset(frame));
        let mut stack: Stack = own.map(|offset| offset as u32).collect();
        if stack.len() > INNER_FRAMES + OUTER_FRAMES {
            stack.drain(INNER_FRAMES..stack.len() - OUTER_FRAMES);
        }
        stack
    }

    fn offset(&self, frame: &FrameInfo) -> Option<usize> {
        let offset = frame.module_offset()?;
        match self {
            Self::Module(own) => Module::same(&own.module, frame.module()).then_some(offset),
            // Within a component, wasmtime counts offsets from the start of the component.
            Self::Component(_, own) => own.contains(&offset).then(|| offset - own.start),
        }
    }
}
