//! Returns a completion to a rank in one store.
//!
//! wasmtime's generated code finds the rank's memory anew for every field of a result, which costs
//! a short message as much as matching it does.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use wasmpi_engine::contract::Completion;
use wasmtime::Result;
use wasmtime::component::__internal::{
    CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext,
};
use wasmtime::component::{ComponentNamedList, ComponentType, Lower};

use crate::imports::transport;

/// The results of a function that returns `option<completion>`.
pub struct Completed(pub Option<Completion>);

type Generated = (Option<transport::Completion>,);

const BYTES: usize = 24;
const _: () = assert!(Generated::SIZE32 == BYTES);

// SAFETY: all of it is the generated type's.
unsafe impl ComponentType for Completed {
    type Lower = <Generated as ComponentType>::Lower;

    const ABI: CanonicalAbiInfo = Generated::ABI;
    const MAY_REQUIRE_REALLOC: bool = Generated::MAY_REQUIRE_REALLOC;

    fn typecheck(ty: &InterfaceType, types: &InstanceType<'_>) -> Result<()> {
        Generated::typecheck(ty, types)
    }
}

// SAFETY: the generated type is a tuple.
unsafe impl ComponentNamedList for Completed {}

// SAFETY: flat results are the generated type's, and the store to memory is bounds-checked.
unsafe impl Lower for Completed {
    fn linear_lower_to_flat<T>(
        &self,
        context: &mut LowerContext<'_, T>,
        ty: InterfaceType,
        destination: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        let generated: Generated = (self.0.map(Into::into),);
        generated.linear_lower_to_flat(context, ty, destination)
    }

    #[inline]
    fn linear_lower_to_memory<T>(
        &self,
        context: &mut LowerContext<'_, T>,
        _: InterfaceType,
        offset: usize,
    ) -> Result<()> {
        let [token, outcome, label, tag, length] = self.0.map_or([0; 5], Completion::words);
        let words = [self.0.is_some().into(), token, outcome, label, tag, length];
        context.get::<BYTES>(offset).copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        Ok(())
    }
}
