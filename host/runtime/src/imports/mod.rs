//! Forwards a rank's imports to the engine, by the table of `wasmpi-imports`.
//!
//! wasmtime's own lifting and lowering would make references to the rank's memory, which other
//! threads may be writing. So a component is rewired before it is compiled: each of these imports
//! becomes a thunk, which passes its core parameters to an entry that takes only numbers.

mod rewire;
mod thunks;

use std::task::Poll;

use wasmpi_imports::{MOST_WORDS, Reply, Returns, Signature};
use wasmtime::component::{ComponentNamedList, Lift, Linker, LinkerInstance};
use wasmtime::{Result, StoreContextMut, bail, format_err};

pub(crate) use rewire::rewire;

use crate::native::Native;
use crate::rank::{RankState, stack};

type Import = wasmpi_imports::Import<Native>;
type Store<'a> = StoreContextMut<'a, RankState>;

/// The instance that a rewired component imports. It has an entry for each row of the table, and
/// then one that takes the block for a list. Each takes and returns `u64`s.
const ENTRIES: &str = "wasmpi-entries";

/// The most parameters that a component's function takes without using its memory.
const WIDEST: usize = MOST_WORDS - 1;
const NARROWEST: usize = 2;

fn entry_name(index: usize) -> String {
    format!("entry{index}")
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

pub(crate) fn add_to_linker(linker: &mut Linker<RankState>) -> Result<()> {
    // The component still names the functions that it no longer calls.
    for import in Import::all() {
        linker.instance(import.interface)?.func_new(&import.name(), |_, _, _, _| {
            bail!("`{}` must be lowered where it is imported, with UTF-8 strings", import.name())
        })?;
    }
    let entries = &mut linker.instance(ENTRIES)?;
    for (index, import) in Import::all().enumerate() {
        let define = match width(import.signature) {
            2 => define::<Two>,
            4 => define::<Four>,
            8 => define::<Eight>,
            _ => define::<Sixteen>,
        };
        define(entries, &entry_name(index), import)?;
    }
    entries.func_wrap(&entry_name(Import::all().count()), deliver)
}

/// The parameters of an entry.
trait Words: ComponentNamedList + Lift + Send + 'static {
    fn serve(self, store: &Store, import: &Import) -> Result<Reply>;
}

macro_rules! words {
    ($($name:ident($($word:ident)+);)*) => {$(
        type $name = ($(words!(@type $word),)+);

        impl Words for $name {
            #[inline]
            fn serve(self, store: &Store, import: &Import) -> Result<Reply> {
                let ($($word,)+) = self;
                serve(store, import, &mut [$($word,)+ 0])
            }
        }
    )*};
    (@type $word:ident) => { u64 };
}

words! {
    Two(a b);
    Four(a b c d);
    Eight(a b c d e f g h);
    Sixteen(a b c d e f g h i j k l m n o p);
}

#[inline(always)]
fn serve(store: &Store, import: &Import, words: &mut [u64]) -> Result<Reply> {
    if words.len() == MOST_WORDS
        && let Some(carrier) = carrier(import.signature)
    {
        words[WIDEST] = words[carrier] >> 32;
    }
    let state = store.data();
    Ok((import.serve)(state.job(), state.rank, words, &|| stack(store))?)
}

fn define<W: Words>(
    entries: &mut LinkerInstance<RankState>,
    name: &str,
    import: &'static Import,
) -> Result<()> {
    if import.signature.returns == Returns::Later {
        return entries.func_wrap_async(name, move |mut store: Store<'_>, words: W| {
            Box::new(async move {
                if let Reply::Suspended(call) = words.serve(&store, import)? {
                    let state = store.data_mut();
                    suspend().await;
                    while !call.resume(state.job()) {
                        suspend().await;
                    }
                }
                Ok((0u64,))
            })
        });
    }
    entries.func_wrap(name, move |mut store: Store<'_>, words: W| {
        Ok((match words.serve(&store, import)? {
            Reply::Done(word) => word,
            Reply::List(list) => store.data_mut().list.insert(list).size().into(),
            Reply::Suspended(_) => unreachable!("only a function that returns later suspends"),
        },))
    })
}

/// Ends a call whose entry returned the size of a list, for which the thunk has now got a block.
fn deliver(mut store: Store<'_>, (address, _): Two) -> Result<(u64,)> {
    let state = store.data_mut();
    let list = state.list.take().ok_or_else(|| format_err!("`realloc` has called the host"))?;
    list.deliver(state.job().host(), address as u32)?;
    Ok((0,))
}

/// Leaves the worker once. The engine knows when to come back, so no waker is needed.
pub(crate) fn suspend() -> impl Future<Output = ()> {
    let mut suspended = false;
    std::future::poll_fn(move |_| {
        if std::mem::replace(&mut suspended, true) { Poll::Ready(()) } else { Poll::Pending }
    })
}
