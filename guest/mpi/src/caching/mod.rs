//! Attribute caching: the `wasmpi-attributes` crate, which holds the rules, for C and Fortran.
//!
//! | Modules | Their job |
//! |---|---|
//! | `procedures` | The calls, once for every kind of object and every language |
//! | `language`, `callbacks` | How each language sees a value, and is called back |
//! | `predefined` | The values of MPI's own keys |
//! | `objects` | What duplicating, freeing and finalizing do to attributes |
//! | `checks` | Error messages, and what `--check` finds |

mod callbacks;
mod checks;
mod language;
mod objects;
mod predefined;
mod procedures;

use wasmpi_attributes::{Attributes, Keyval, Kind, Object};

pub use language::Language;

use crate::edge::frame::Procedure;
use crate::objects::attributes::{HOOKS, Hooks};
use crate::prelude::*;

/// Never borrowed across a callback.
static ATTRIBUTES: Global<RefCell<Attributes>> = Global(RefCell::new(Attributes::new()));

fn activate() {
    use objects::{copy, delete_all, finalize};
    let hooks = &Hooks { copy, delete_all, finalize, report_leaks: checks::report_leaks };
    // If the optimiser saw the only value that is ever set, it would call the hooks directly.
    HOOKS.set(Some(core::hint::black_box(hooks)));
    if host::placement().cache_attributes {
        ATTRIBUTES.borrow_mut().enable_cache();
    }
}

/// Answers `MPI_Comm_get_attr` from the cache, if nothing is wrong and C set the value. A hit proves
/// the handle and the keyval valid, since their attributes leave the cache before they go.
#[inline(always)]
pub fn comm_get_attr_shortcut(
    _: &Procedure,
    comm: usize,
    keyval: i32,
    value: usize,
    flag: usize,
) -> bool {
    let object = Object { kind: Kind::Communicator, id: CommHandle::load(comm).0 };
    let Some((value, flag)) = Out::both(value, flag) else { return false };
    let cached = ATTRIBUTES.borrow().cached(object, keyval as Keyval);
    let Some(wasmpi_attributes::Value::Opaque(bits)) = cached else { return false };
    value.set(bits as usize);
    flag.set(true);
    true
}

/// Gives the procedures of one kind of object the names that the table expects.
macro_rules! procedures {
    ($handle:ty: $create:ident $free:ident $set:ident $get:ident $delete:ident) => {
        pub fn $create(
            copy: Callback,
            delete: Callback,
            keyval: Out<i32>,
            extra: usize,
            language: Language,
        ) -> Result {
            let (copy, delete) = (copy.address as usize, delete.address as usize);
            procedures::create_keyval::<$handle>(language, copy, delete, keyval, extra)
        }

        pub fn $free(keyval: Out<i32>) -> Result {
            procedures::free_keyval::<$handle>(keyval)
        }

        pub fn $set(holder: $handle, keyval: i32, value: usize, language: Language) -> Result {
            procedures::set(language, holder, keyval, value)
        }

        #[inline]
        pub fn $get(
            holder: $handle,
            keyval: i32,
            value: Out<usize>,
            flag: Out<bool>,
            language: Language,
        ) -> Result {
            procedures::get(language, holder, keyval, value, flag)
        }

        pub fn $delete(holder: $handle, keyval: i32) -> Result {
            procedures::delete(holder, keyval)
        }
    };
}

procedures!(CommHandle:
    comm_create_keyval comm_free_keyval comm_set_attr comm_get_attr comm_delete_attr);
procedures!(WinHandle: win_create_keyval win_free_keyval win_set_attr win_get_attr win_delete_attr);
procedures!(DatatypeHandle:
    type_create_keyval type_free_keyval type_set_attr type_get_attr type_delete_attr);
