//! A component, checked and compiled.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{Parser, Payload};
use wasmpi_cache::from_wasmtime;
use wasmpi_engine::Options;
use wasmpi_scaling::Variant;
use wasmtime::{Config, Engine};

use crate::address_space::{Bounds, WHOLE_MEMORY};
use crate::compiled::Compiled;
use crate::memory::{Creator, Stacks};
use crate::{imports, unwrapped};

/// For calls whose locals have no address. Those that have live on the C stack, in rank memory.
pub(crate) const NATIVE_STACK: usize = 8 << 20;
/// For the host's own frames, on top of the deepest guest.
pub(crate) const HOST_STACK: usize = 512 << 10;

/// A stack full of all but the smallest frames. wasmtime reserves 72 bytes for each at every backtrace,
/// and past 32 MiB `malloc` would map and unmap them each time, doubling the cost of an observed call.
const MOST_FRAMES: usize = NATIVE_STACK / 32;

/// The checks that native code may have. Each can double a tight loop's time, so a flavour is
/// compiled only when it is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Flavour {
    /// A rank that spins can be stopped.
    pub interruptible: bool,
    pub bounds: Bounds,
}

impl Flavour {
    const COUNT: usize = 6;

    fn index(self) -> usize {
        2 * self.bounds as usize + usize::from(self.interruptible)
    }
}

/// An MPI component that can be launched any number of times. Clones share its native code.
#[derive(Clone)]
pub struct Program(Arc<Loaded>);

struct Loaded {
    name: String,
    component: Arc<[u8]>,
    /// The component as it is compiled, unless its main module runs [`unwrapped`].
    rewired: Option<Vec<u8>>,
    /// Where the core module with the program's memory lies in that, or else in the component.
    main_module: Range<usize>,
    compiled: [OnceLock<Arc<Compiled>>; Flavour::COUNT],
    variants: [OnceLock<Program>; Variant::COUNT],
}

impl Program {
    /// Takes the bytes of a component or an executable. `name` is its `argv[0]`, and stands for it
    /// in errors.
    pub fn load(name: &str, file: Vec<u8>) -> Result<Self> {
        let component =
            wasmpi_executable::component(file).with_context(|| format!("cannot load {name}"))?;
        if Parser::is_core_wasm(&component) {
            bail!(
                "{name} is a core WebAssembly module, not a component; build it with `wasmpi cc`"
            );
        }
        if !Parser::is_component(&component) {
            bail!("{name} is not WebAssembly; build it with `wasmpi cc`, or name its source files");
        }
        let damaged = || format!("{name} is damaged");
        let (mut modules, mut rewired) = (memory_owners(&component).with_context(damaged)?, None);
        if unwrapped::find(&component).is_none_or(|module| modules != [module]) {
            let rewired = rewired.insert(imports::rewire(&component).with_context(damaged)?);
            modules = memory_owners(rewired).with_context(damaged)?;
        }
        let main_module = match <[_; 1]>::try_from(modules) {
            Ok([module]) => module,
            Err(modules) => {
                bail!("{name} is not an MPI program: it has {} memories, not one", modules.len())
            }
        };
        let (name, component) = (name.to_owned(), component.into());
        Ok(Self(Arc::new(Loaded {
            name,
            component,
            rewired,
            main_module,
            compiled: Default::default(),
            variants: Default::default(),
        })))
    }

    /// The name that it was loaded under.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The same program, as a seed or a simulated machine needs it.
    pub(crate) fn for_job(&self, job: &Options) -> Result<Self> {
        let Some(variant) = Variant::of(&self.0.component, job) else { return Ok(self.clone()) };
        let (slot, name) = (&self.0.variants[variant as usize], self.name());
        if let Some(made) = slot.get() {
            return Ok(made.clone());
        }
        let way = if variant == Variant::Seeded { "under a seed" } else { "on a machine" };
        let component = variant.make(&self.0.component);
        let made =
            Self::load(name, component.with_context(|| format!("{name} cannot run {way}"))?)?;
        Ok(slot.get_or_init(|| made).clone())
    }

    pub(crate) fn component(&self) -> Arc<[u8]> {
        self.0.component.clone()
    }

    pub(crate) fn compiled(&self, flavour: Flavour) -> Result<Arc<Compiled>> {
        let slot = &self.0.compiled[flavour.index()];
        if let Some(compiled) = slot.get() {
            return Ok(compiled.clone());
        }
        let (Loaded { name, component, rewired, main_module, .. }, engine) =
            (&*self.0, &engine(flavour)?);
        let compiled = match rewired {
            Some(rewired) => Compiled::component(name, engine, rewired, main_module.clone())?,
            None => Compiled::module(name, engine, &component[main_module.clone()])?,
        };
        Ok(slot.get_or_init(|| compiled.into()).clone())
    }
}

/// The core module that defines each of a component's memories.
fn memory_owners(component: &[u8]) -> Result<Vec<Range<usize>>> {
    let (mut owners, mut module) = (Vec::new(), 0..0);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::ModuleSection { unchecked_range, .. }
            | Payload::ComponentSection { unchecked_range, .. }
                if unchecked_range.end > component.len() =>
            {
                bail!("it is cut short")
            }
            Payload::ModuleSection { unchecked_range, .. } => module = unchecked_range,
            Payload::MemorySection(memories) => {
                for memory in memories {
                    ensure!(memory?.initial > 0, "a memory of it is empty");
                    owners.push(module.clone());
                }
            }
            _ => {}
        }
    }
    Ok(owners)
}

fn engine(flavour: Flavour) -> Result<Engine> {
    static ENGINES: [OnceLock<Engine>; Flavour::COUNT] = [const { OnceLock::new() }; _];
    let slot = &ENGINES[flavour.index()];
    if let Some(engine) = slot.get() {
        return Ok(engine.clone());
    }
    let mut config = Config::new();
    config
        .with_host_memory(Arc::new(Creator))
        // wasmtime cannot map an image into a memory that it did not make.
        .memory_init_cow(false)
        .memory_may_move(false)
        .memory_reservation(if flavour.bounds == Bounds::Reserved { WHOLE_MEMORY } else { 0 })
        .memory_guard_size(flavour.bounds.guard())
        // So that the heap for exceptions needs no mapping of its own.
        .gc_heap_may_move(true)
        .gc_heap_reservation(0)
        .gc_heap_guard_size(0)
        .wasm_memory64(false)
        .wasm_exceptions(true)
        .concurrency_support(false)
        .epoch_interruption(flavour.interruptible)
        .async_stack_size(NATIVE_STACK + HOST_STACK)
        .max_wasm_stack(NATIVE_STACK)
        .wasm_backtrace_max_frames(NonZeroUsize::new(MOST_FRAMES));
    if flavour.bounds == Bounds::Packed {
        config.with_host_stack(Arc::new(Stacks));
    }
    let engine = Engine::new(&config).map_err(from_wasmtime)?;
    Ok(slot.get_or_init(|| engine).clone())
}
