//! Serves `wasmpi:mpi/registry` to components under wasmtime.

use wasmpi_engine::registry::{Entries, Registry};
use wasmtime::component::{HasData, Linker};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "registry-user",
        imports: { default: trappable },
    });
}

use bindings::wasmpi::mpi::registry::{
    self as wit, Attribute, CallbackResult, Definition, Error, Keyval, Kind, Object, Value,
};

wasmpi_engine::registry_conversions!(bindings::wasmpi::mpi::registry);

/// What one component instance sees of a registry: the entries of one rank.
pub struct RegistryView<'a> {
    /// The registry, which any number of instances may share.
    pub registry: &'a Registry,
    /// The rank that this instance is. Its calls trap if the registry has no such rank.
    pub rank: u32,
}

/// Defines `wasmpi:mpi/registry` in `linker`, over the view that `view` takes of a store's data.
pub fn add_to_linker<T: 'static>(
    linker: &mut Linker<T>,
    view: fn(&mut T) -> RegistryView<'_>,
) -> wasmtime::Result<()> {
    wit::add_to_linker::<T, HasRegistry>(linker, view)
}

struct HasRegistry;

impl HasData for HasRegistry {
    type Data<'a> = RegistryView<'a>;
}

impl RegistryView<'_> {
    fn entries(&self) -> wasmtime::Result<Entries<'_>> {
        let missing = || wasmtime::format_err!("the registry has no rank {}", self.rank);
        self.registry.of(self.rank).ok_or_else(missing)
    }
}

/// The result of a call that the registry may refuse.
type Refusable<T> = wasmtime::Result<Result<T, Error>>;

impl wit::Host for RegistryView<'_> {
    fn create_keyval(&mut self, definition: Definition) -> Refusable<Keyval> {
        Ok(self.entries()?.create_keyval(definition.into()).map_err(Into::into))
    }

    fn free_keyval(&mut self, kind: Kind, keyval: Keyval) -> Refusable<bool> {
        Ok(self.entries()?.free_keyval(kind.into(), keyval).map_err(Into::into))
    }

    fn hold(&mut self, keyval: Keyval) -> wasmtime::Result<()> {
        self.entries().map(|mut entries| entries.hold(keyval))
    }

    fn release(&mut self, keyval: Keyval) -> wasmtime::Result<()> {
        self.entries().map(|mut entries| entries.release(keyval))
    }

    fn find(&mut self, object: Object, keyval: Keyval) -> Refusable<Option<Attribute>> {
        let found = self.entries()?.find(object.into(), keyval);
        Ok(found.map(|attribute| attribute.map(Into::into)).map_err(Into::into))
    }

    fn newest(&mut self, object: Object) -> wasmtime::Result<Option<Attribute>> {
        Ok(self.entries()?.newest(object.into()).map(Into::into))
    }

    fn keyvals(&mut self, object: Object) -> wasmtime::Result<Vec<Keyval>> {
        Ok(self.entries()?.keyvals(object.into()))
    }

    fn objects(&mut self, kind: Kind) -> wasmtime::Result<Vec<u32>> {
        Ok(self.entries()?.objects(kind.into()))
    }

    fn put(
        &mut self,
        object: Object,
        keyval: Keyval,
        value: Value,
        from: Option<u32>,
    ) -> Refusable<()> {
        Ok(self.entries()?.put(object.into(), keyval, value.into(), from).map_err(Into::into))
    }

    fn remove(&mut self, object: Object, keyval: Keyval) -> wasmtime::Result<()> {
        self.entries().map(|mut entries| entries.remove(object.into(), keyval))
    }

    fn copy_all(&mut self, source: Object, target: u32) -> Refusable<bool> {
        Ok(self.entries()?.copy_all(source.into(), target).map_err(Into::into))
    }

    fn remove_all(&mut self, object: Object) -> wasmtime::Result<bool> {
        Ok(self.entries()?.remove_all(object.into()))
    }

    fn is_recording(&mut self) -> wasmtime::Result<bool> {
        Ok(self.entries()?.is_recording())
    }

    fn record_callback(
        &mut self,
        object: Object,
        keyval: Keyval,
        outcome: CallbackResult,
    ) -> wasmtime::Result<()> {
        self.entries().map(|entries| entries.record_callback(object.into(), keyval, outcome.into()))
    }
}
