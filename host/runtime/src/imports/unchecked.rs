//! Imports that a module calls without a thunk, by wasmtime's raw calling convention.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use wasmpi_imports::{Returns, Word};
use wasmtime::{FuncType, Linker, Result, ValRaw, ValType};

use super::{Caller, Import, call};
use crate::rank::RankState;

/// A parameter, where wasmtime has put it. Only as many bytes as its type has may be read.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Raw(ValRaw);

impl From<u64> for Raw {
    #[inline(always)]
    fn from(word: u64) -> Self {
        Self(ValRaw::u64(word))
    }
}

impl Word for Raw {
    #[inline(always)]
    fn narrow(&self) -> u32 {
        self.0.get_u32()
    }

    #[inline(always)]
    fn wide(&self) -> u64 {
        self.0.get_u64()
    }
}

/// Defines a function that returns a number or nothing, under its own name and type.
pub(super) fn define(linker: &mut Linker<RankState>, import: &'static Import) -> Result<()> {
    let signature = import.signature;
    let parameters = (0..signature.words)
        .map(|it| if signature.is_wide(it) { ValType::I64 } else { ValType::I32 });
    let result = match signature.returns {
        Returns::I32 => Some(ValType::I32),
        Returns::I64 => Some(ValType::I64),
        _ => None,
    };
    let core_type = FuncType::new(linker.engine(), parameters, result);
    let function = move |caller: Caller, values: &mut [MaybeUninit<ValRaw>]| {
        // SAFETY: a `Raw` is a `ValRaw`, a union of which any bytes may be unset.
        let words = unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len()) };
        let word = call(caller, import, words)?;
        values.first_mut().map(|result| result.write(ValRaw::u64(word)));
        Ok(())
    };
    // SAFETY: the type has only numbers. `serve` reads each parameter by the signature from which the
    // type is made, and a `u64`'s first bytes are also its value as a 32-bit result.
    unsafe { linker.func_new_unchecked(import.interface, &import.name(), core_type, function) }
        .map(drop)
}
