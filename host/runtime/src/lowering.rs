//! Returns a completion to a rank in one store.
//!
//! wasmtime's generated code finds the rank's memory anew for every field of a result, which costs
//! a short message as much as matching it does.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use wasmpi_engine::contract::{Completion, Wakeup, Words};
use wasmtime::Result;
use wasmtime::component::__internal::{
    CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext,
};
use wasmtime::component::{ComponentNamedList, ComponentType, Lower};

use crate::imports::transport;

/// The results of a function that returns an `option<completion>` or a `wakeup`.
pub struct Completed<R>(pub R);

/// One of those two, and its type in the generated bindings.
pub trait Answer: Words + Send + Sync {
    type Generated: ComponentNamedList + Lower;

    fn generated(self) -> Self::Generated;
}

impl Answer for Option<Completion> {
    type Generated = (Option<transport::Completion>,);

    fn generated(self) -> Self::Generated {
        (self.map(Into::into),)
    }
}

impl Answer for Wakeup {
    type Generated = (transport::Wakeup,);

    fn generated(self) -> Self::Generated {
        (self.into(),)
    }
}

// SAFETY: all of it is the generated type's.
unsafe impl<R: Answer> ComponentType for Completed<R> {
    type Lower = <R::Generated as ComponentType>::Lower;

    const ABI: CanonicalAbiInfo = R::Generated::ABI;
    const MAY_REQUIRE_REALLOC: bool = R::Generated::MAY_REQUIRE_REALLOC;

    fn typecheck(ty: &InterfaceType, types: &InstanceType<'_>) -> Result<()> {
        R::Generated::typecheck(ty, types)
    }
}

// SAFETY: the generated type is one.
unsafe impl<R: Answer> ComponentNamedList for Completed<R> {}

// SAFETY: flat results are the generated type's, and the store to memory is bounds-checked.
unsafe impl<R: Answer> Lower for Completed<R> {
    fn linear_lower_to_flat<T>(
        &self,
        context: &mut LowerContext<'_, T>,
        ty: InterfaceType,
        destination: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        self.0.generated().linear_lower_to_flat(context, ty, destination)
    }

    #[inline]
    fn linear_lower_to_memory<T>(
        &self,
        context: &mut LowerContext<'_, T>,
        _: InterfaceType,
        offset: usize,
    ) -> Result<()> {
        const BYTES: usize = size_of::<[u32; 6]>();
        const { assert!(R::Generated::SIZE32 == BYTES) };
        let bytes = self.0.words().map(u32::to_le_bytes);
        context.get::<BYTES>(offset).copy_from_slice(bytes.as_flattened());
        Ok(())
    }
}
