//! The functions that ranks import from the engine: the one table by which every host forwards them.
//!
//! A host passes on a call's core parameters as they are. Strings, lists and results cross through
//! the engine's [`Host`], so a host knows nothing of any one function. A new import is one line in
//! `table.rs`, and one more for each new type.

mod abi;
mod table;

use wasmpi_engine::contract::Fault;
use wasmpi_engine::evidence::Stack;
use wasmpi_engine::{Host, Job, Rank};

pub use abi::{List, Suspended};

/// The most core parameters of any function: 16, and the address for its result.
pub const MOST_WORDS: usize = 17;

/// Makes a rank's call. It takes a word for each core parameter, and a way to get a backtrace.
pub type Serve<H, W = u64> = fn(&Job<H>, Rank, &[W], &dyn Fn() -> Stack) -> Result<Reply, Fault>;

/// A core value, as a host has it.
pub trait Word {
    /// That of a parameter with 32 bits.
    fn narrow(&self) -> u32;
    fn wide(&self) -> u64;
}

impl Word for u64 {
    #[inline(always)]
    fn narrow(&self) -> u32 {
        *self as u32
    }

    #[inline(always)]
    fn wide(&self) -> u64 {
        *self
    }
}

/// One function.
pub struct Import<H, W = u64> {
    /// For example `wasmpi:mpi/transport@1.0.0`.
    pub interface: &'static str,
    /// Its name in the WIT, with `_` for `-`.
    pub method: &'static str,
    pub signature: Signature,
    pub serve: Serve<H, W>,
}

/// A function as a core module imports it.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// How many parameters it has.
    pub words: usize,
    /// A bit for each, which is set if it has 64 bits and not 32.
    wide: u32,
    pub returns: Returns,
}

impl Signature {
    pub fn is_wide(self, parameter: usize) -> bool {
        self.wide >> parameter & 1 == 1
    }
}

/// What a host must expect of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// No core result.
    Nothing,
    I32,
    I64,
    /// No core result, but [`Reply::List`].
    List,
    /// No core result, but perhaps [`Reply::Suspended`].
    Later,
}

/// How a call ended.
pub enum Reply {
    /// With this core result, if the function has one.
    Done(u64),
    /// With a list, for which the host must have the rank allocate room.
    List(List),
    /// Not yet: the host must suspend the rank until it is picked again.
    Suspended(Suspended),
}

impl<H: Host + 'static, W: Word + 'static> Import<H, W> {
    /// Every function.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        Self::TABLE.into_iter().flatten()
    }

    /// For a constant, so that a call needs no search.
    pub const fn find(interface: &str, method: &str) -> Option<&'static Self> {
        let mut parts = Self::TABLE.as_slice();
        while let [part, other_parts @ ..] = parts {
            let mut imports = *part;
            while let [import, others @ ..] = imports {
                if import.interface.eq_ignore_ascii_case(interface)
                    && import.method.eq_ignore_ascii_case(method)
                {
                    return Some(import);
                }
                imports = others;
            }
            parts = other_parts;
        }
        None
    }

    /// Its name in the WIT.
    pub fn name(&self) -> String {
        self.method.replace('_', "-")
    }

    /// Whether that is `name`.
    pub fn is_named(&self, name: &str) -> bool {
        self.method.split('_').eq(name.split('-'))
    }
}

/// An interface's name without its version.
pub fn unversioned(interface: &str) -> &str {
    interface.split_once('@').map_or(interface, |(name, _)| name)
}
