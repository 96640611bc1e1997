//! Forwards a rank's imports to the engine, by the table of `wasmpi-imports`.
//!
//! wasmtime's own lifting and lowering would make references to the rank's memory, which other
//! threads may be writing. So a component is rewired before it is compiled: each of these imports
//! becomes a thunk, which passes its core parameters to an entry that takes only numbers. A module that
//! runs without its component calls most of them directly.

mod rewire;
mod thunks;
mod unchecked;

use std::task::Poll;

use wasmpi_imports::{MOST_WORDS, Reply, Returns, Signature};
use wasmtime::component::{self, LinkerInstance};
use wasmtime::{Func, Instance, Linker, Result, bail, format_err};

pub(crate) use rewire::rewire;
pub(crate) use thunks::of_module as thunks_of_module;
use unchecked::Raw;

use crate::native::Native;
use crate::rank::{RankState, RankStore, stack};

type Import = wasmpi_imports::Import<Native, Raw>;
type Caller<'a> = wasmtime::Caller<'a, RankState>;

/// The instance that the thunks import. It has an entry for each row of the table, and
/// then one that takes the block for a list. Each takes and returns `u64`s.
const ENTRIES: &str = "wasmpi-entries";

/// The most parameters that a component's function takes without using its memory.
const WIDEST: usize = MOST_WORDS - 1;
const NARROWEST: usize = 2;

fn entry_name(index: usize) -> String {
    format!("entry{index}")
}

fn deliver_name() -> String {
    entry_name(Import::all().count())
}

fn rows() -> impl Iterator<Item = (usize, Signature)> {
    Import::all().map(|import| import.signature).enumerate()
}

/// How many parameters an import's entry has. The spare ones are zero.
fn width(signature: Signature) -> usize {
    signature.words.next_power_of_two().clamp(NARROWEST, WIDEST)
}

/// For an import with one parameter too many: the one in whose high half its last is passed.
fn carrier(signature: Signature) -> Option<usize> {
    let narrow = || (0..WIDEST).find(|&parameter| !signature.is_wide(parameter));
    (signature.words > WIDEST).then(|| narrow().expect("some parameter has 32 bits"))
}

/// Whether a module's import goes through a thunk: to call the program's allocator, or to suspend.
fn needs_thunk(signature: Signature) -> bool {
    matches!(signature.returns, Returns::List | Returns::Later)
}

/// What serves a module's import.
pub(crate) enum Server {
    /// The export of [`thunks_of_module`] that has this name.
    Thunk(String),
    /// What the linker has under this interface, and the import's own name.
    Linker(&'static str),
}

/// An interface only grows within a major version, so the table's serves every earlier one.
pub(crate) fn server(interface: &str, name: &str) -> Option<Server> {
    let is_it = |(_, import): &(_, &Import)| {
        import.is_named(name) && import.interface.split('.').next() == interface.split('.').next()
    };
    let (index, import) = Import::all().enumerate().find(is_it)?;
    Some(match needs_thunk(import.signature) {
        true => Server::Thunk(entry_name(index)),
        false => Server::Linker(import.interface),
    })
}

/// Tells an instance of [`thunks_of_module`] the program's allocator.
pub(crate) fn set_realloc(
    store: &mut wasmtime::Store<RankState>,
    thunks: Instance,
    realloc: Option<Func>,
) -> Result<()> {
    let table = thunks.get_table(&mut *store, thunks::REALLOC).expect("the thunks export it");
    table.set(store, 0, realloc.into())
}

pub(crate) fn add_to_linker(linker: &mut component::Linker<RankState>) -> Result<()> {
    // A rewired component names these too, though it calls their thunks.
    for import in Import::all() {
        linker.instance(import.interface)?.func_new(&import.name(), |_, _, _, _| {
            bail!("`{}` must be lowered where it is imported, with UTF-8 strings", import.name())
        })?;
    }
    let entries = &mut linker.instance(ENTRIES)?;
    for (index, import) in Import::all().enumerate() {
        define(Entries::OfComponent(entries), &entry_name(index), import)?;
    }
    entries.func_wrap(&deliver_name(), |store, (address, _): (u64, u64)| {
        Ok((deliver(store, address)?,))
    })
}

pub(crate) fn add_to_module_linker(linker: &mut Linker<RankState>) -> Result<()> {
    for (index, import) in Import::all().enumerate() {
        match needs_thunk(import.signature) {
            true => define(Entries::OfModule(linker), &entry_name(index), import)?,
            false => unchecked::define(linker, import)?,
        }
    }
    let deliver = |caller: Caller, address, _: u64| deliver(caller, address);
    linker.func_wrap(ENTRIES, &deliver_name(), deliver).map(drop)
}

enum Entries<'a, 'b> {
    OfComponent(&'a mut LinkerInstance<'b, RankState>),
    OfModule(&'a mut Linker<RankState>),
}

/// Defines an import's entry, with as many parameters as its width.
fn define(entries: Entries, name: &str, import: &'static Import) -> Result<()> {
    macro_rules! with {
        ($($word:ident)+) => {
            match (entries, import.signature.returns == Returns::Later) {
                (Entries::OfComponent(entries), false) => entries
                    .func_wrap(name, move |store, ($($word,)+)| {
                        Ok((call(store, import, &unpack(import, [$($word,)+ 0]))?,))
                    }),
                (Entries::OfModule(linker), false) => linker
                    .func_wrap(ENTRIES, name, move |caller: Caller, $($word),+| {
                        call(caller, import, &unpack(import, [$($word,)+ 0]))
                    })
                    .map(drop),
                (Entries::OfComponent(entries), true) => entries
                    .func_wrap_async(name, move |store, ($($word,)+)| {
                        Box::new(call_and_wait(store, import, unpack(import, [$($word,)+ 0]), (0u64,)))
                    }),
                (Entries::OfModule(linker), true) => linker
                    .func_wrap_async(ENTRIES, name, move |caller, ($($word,)+)| {
                        Box::new(call_and_wait(caller, import, unpack(import, [$($word,)+ 0]), 0u64))
                    })
                    .map(drop),
            }
        };
    }
    match width(import.signature) {
        2 => with!(a b),
        4 => with!(a b c d),
        8 => with!(a b c d e f g h),
        _ => with!(a b c d e f g h i j k l m n o p),
    }
}

/// Takes an entry's parameters, and a spare word for one that a carrier holds.
#[inline(always)]
fn unpack<const WORDS: usize>(import: &Import, mut words: [u64; WORDS]) -> [Raw; WORDS] {
    if WORDS == MOST_WORDS
        && let Some(carrier) = carrier(import.signature)
    {
        words[WORDS - 1] = words[carrier] >> 32;
    }
    words.map(Raw::from)
}

#[inline(always)]
fn serve(store: &impl RankStore, import: &Import, words: &[Raw]) -> Result<Reply> {
    let state = store.state();
    Ok((import.serve)(state.job(), state.rank, words, &|| stack(store))?)
}

#[inline(always)]
fn call(mut store: impl RankStore, import: &Import, words: &[Raw]) -> Result<u64> {
    Ok(match serve(&store, import, words)? {
        Reply::Done(word) => word,
        Reply::List(list) => store.state_mut().list.insert(list).size().into(),
        Reply::Suspended(_) => unreachable!("only a function that returns later suspends"),
    })
}

/// Such a function's result is in memory, so its entry returns `zero`.
async fn call_and_wait<const WORDS: usize, R>(
    mut store: impl RankStore,
    import: &Import,
    words: [Raw; WORDS],
    zero: R,
) -> Result<R> {
    if let Reply::Suspended(call) = serve(&store, import, &words)? {
        let state = store.state_mut();
        suspend().await;
        while !call.resume(state.job()) {
            suspend().await;
        }
    }
    Ok(zero)
}

/// Ends a call whose entry returned the size of a list, for which the thunk has now got a block.
fn deliver(mut store: impl RankStore, address: u64) -> Result<u64> {
    let state = store.state_mut();
    let list = state.list.take().ok_or_else(|| format_err!("`realloc` has called the host"))?;
    list.deliver(state.job().host(), address as u32)?;
    Ok(0)
}

/// Leaves the worker once. The engine knows when to come back, so no waker is needed.
pub(crate) fn suspend() -> impl Future<Output = ()> {
    let mut suspended = false;
    std::future::poll_fn(move |_| {
        if std::mem::replace(&mut suspended, true) { Poll::Ready(()) } else { Poll::Pending }
    })
}
