//! Instances of the components in target/components/, driven through their WIT.

use std::path::PathBuf;
use std::sync::Arc;

use wasmpi_cache::Cache;
use wasmpi_engine::registry::Registry;
use wasmpi_runtime::registry::{self, RegistryView};
use wasmpi_tests::repository;
use wasmtime::component::{Component, Linker, ResourceAny};
use wasmtime::{Config, Engine, ResourceLimiter, Store};

wasmtime::component::bindgen!({
    path: "../wit",
    world: "attributes-provider",
    additional_derives: [PartialEq],
});

pub use exports::wasmpi::mpi::attributes::{
    Call, CopyRule, Definition, Error, Guest, Keyval, Kind, Object, OnFailure, Reply, Step, Value,
};

pub type Outcome<T = ()> = Result<T, Error>;

/// A change that may need callbacks.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Set(Object, Keyval, Value),
    Delete(Object, Keyval),
    Duplicate(Object, u32),
    Clear(Object, OnFailure),
}

/// `wit/attributes.wit` with callbacks as a closure, which may use it in turn.
pub trait Caching {
    fn create_keyval(&mut self, definition: Definition) -> Outcome<Keyval>;
    fn free_keyval(&mut self, kind: Kind, keyval: Keyval) -> Outcome;
    fn get(&mut self, object: Object, keyval: Keyval) -> Outcome<Option<Value>>;
    fn change(&mut self, change: Change, run: &mut dyn FnMut(&mut Self, Step) -> Reply) -> Outcome;
}

pub fn communicator(id: u32) -> Object {
    Object { kind: Kind::Communicator, id }
}

/// A communicator keyval whose values are copied as they are, and which has a delete callback.
pub const PLAIN_KEY: Definition = Definition {
    kind: Kind::Communicator,
    on_copy: CopyRule::SameValue,
    on_delete: Some(1),
    extra_state: 0,
};

pub fn component_path(name: &str) -> PathBuf {
    let path = repository("target/components").join(name);
    assert!(path.is_file(), "{} is missing; run `./dev build`", path.display());
    path
}

/// Compiles a component to count its fuel, which measures work with no clock.
pub fn compile(name: &str) -> Component {
    let engine = Engine::new(Config::new().consume_fuel(true)).unwrap();
    let bytes = std::fs::read(component_path(name)).unwrap();
    Cache::open().unwrap().component(&engine, &bytes).unwrap()
}

struct State {
    registry: Arc<Registry>,
    rank: u32,
    memory: usize,
}

impl ResourceLimiter for State {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory += to - from;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

pub struct Instance {
    store: Store<State>,
    exports: Guest,
}

impl Instance {
    /// An instance that is one rank of the host's `registry`, if it imports one.
    pub fn new(component: &Component, registry: &Arc<Registry>, rank: u32) -> Self {
        let mut linker = Linker::<State>::new(component.engine());
        registry::add_to_linker(&mut linker, |state| RegistryView {
            registry: &state.registry,
            rank: state.rank,
        })
        .unwrap();
        let state = State { registry: registry.clone(), rank, memory: 0 };
        let mut store = Store::new(component.engine(), state);
        store.limiter(|state| state);
        store.set_fuel(u64::MAX).unwrap();
        let world = AttributesProvider::instantiate(&mut store, component, &linker).unwrap();
        Self { store, exports: world.wasmpi_mpi_attributes().clone() }
    }

    /// An instance with a registry to itself.
    pub fn alone(component: &Component) -> Self {
        Self::new(component, &Arc::new(Registry::new(1)), 0)
    }

    /// The bytes of all its linear memories.
    pub fn memory(&self) -> usize {
        self.store.data().memory
    }

    pub fn fuel_used(&self) -> u64 {
        u64::MAX - self.store.get_fuel().unwrap()
    }

    pub fn start(&mut self, change: Change) -> Outcome<ResourceAny> {
        let Self { store, exports } = self;
        match change {
            Change::Set(object, keyval, value) => exports.call_set(store, object, keyval, value),
            Change::Delete(object, keyval) => exports.call_delete(store, object, keyval),
            Change::Duplicate(source, target) => exports.call_duplicate(store, source, target),
            Change::Clear(object, on_failure) => exports.call_clear(store, object, on_failure),
        }
        .unwrap()
    }

    pub fn next(&mut self, operation: ResourceAny) -> Option<Step> {
        self.exports.operation().call_next(&mut self.store, operation).unwrap()
    }

    pub fn answer(&mut self, operation: ResourceAny, reply: Reply) -> Outcome {
        self.exports.operation().call_answer(&mut self.store, operation, reply).unwrap()
    }

    pub fn discard(&mut self, operation: ResourceAny) {
        operation.resource_drop(&mut self.store).unwrap();
    }

    /// Makes a change whose callbacks all succeed, and returns the values that they were given.
    pub fn apply(&mut self, change: Change) -> Vec<Value> {
        let mut seen = Vec::new();
        let mut run = |_: &mut Self, step| {
            let (Step::Copy(call) | Step::Delete(call)) = step;
            seen.push(call.value);
            Reply::Done
        };
        self.change(change, &mut run).unwrap();
        seen
    }
}

impl Caching for Instance {
    fn create_keyval(&mut self, definition: Definition) -> Outcome<Keyval> {
        self.exports.call_create_keyval(&mut self.store, definition).unwrap()
    }

    fn free_keyval(&mut self, kind: Kind, keyval: Keyval) -> Outcome {
        self.exports.call_free_keyval(&mut self.store, kind, keyval).unwrap()
    }

    fn get(&mut self, object: Object, keyval: Keyval) -> Outcome<Option<Value>> {
        self.exports.call_get(&mut self.store, object, keyval).unwrap()
    }

    fn change(&mut self, change: Change, run: &mut dyn FnMut(&mut Self, Step) -> Reply) -> Outcome {
        let operation = self.start(change)?;
        let mut outcome = Ok(());
        while let Some(step) = self.next(operation) {
            assert_eq!(outcome, Ok(()), "an operation went on after its error");
            let reply = run(self, step);
            outcome = self.answer(operation, reply);
        }
        self.discard(operation);
        outcome
    }
}
