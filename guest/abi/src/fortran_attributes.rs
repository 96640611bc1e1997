//! The bodies of the Fortran attribute calls, which `fortran_attributes.c` names.
//!
//! They do not go through the C calls, because a value remembers which language set it. Every
//! argument is an address, but for the callbacks, and the result is `ierr`.

use wasmpi_mpi::caching::Language::{self, FortranAddress, FortranInteger};
use wasmpi_mpi::caching::procedures::{self, Holder};
use wasmpi_mpi::prelude::*;

/// Reads an argument.
fn read<T: Value>(address: u32, name: &'static &'static str) -> Result<T> {
    Ok(Out::new(address, name)?.get())
}

/// Runs a call whose first two arguments are an object and a keyval.
fn on_attribute<H: Holder + Value>(
    procedure: &'static Procedure,
    object: u32,
    keyval: u32,
    body: impl FnOnce(H, i32) -> Result,
) -> i32 {
    let shown = [object, keyval].map(|address| i64::from(Out::peek(address) as i32));
    call::run(procedure, &shown, || body(read(object, &"the handle")?, read(keyval, &"keyval")?))
}

/// Defines the five calls for one kind of object. Each is `symbol = "name in reports"`.
macro_rules! entry_points {
    ($handle:ident, $language:expr, $layout:literal, $owner:expr;
     $create:ident = $create_name:literal, $free:ident = $free_name:literal,
     $set:ident = $set_name:literal, $get:ident = $get_name:literal,
     $delete:ident = $delete_name:literal) => {
        const _: () = {
            const LANGUAGE: Language = $language;

            const fn of_keyval(name: &'static str) -> Procedure {
                Procedure { name, layout: "", fingerprint: 0, anytime: false, owner: |_| None }
            }

            const fn of_attribute(name: &'static str) -> Procedure {
                Procedure { layout: $layout, owner: $owner, ..of_keyval(name) }
            }

            #[unsafe(no_mangle)]
            extern "C" fn $create(copy: u32, delete: u32, keyval: u32, extra_state: u32) -> i32 {
                call::run(const { &of_keyval($create_name) }, &[], || {
                    let keyval = Out::new(keyval, &"keyval")?;
                    let extra = read(extra_state, &"extra_state")?;
                    procedures::create_keyval::<$handle>(LANGUAGE, copy, delete, keyval, extra)
                })
            }

            #[unsafe(no_mangle)]
            extern "C" fn $free(keyval: u32) -> i32 {
                call::run(const { &of_keyval($free_name) }, &[], || {
                    procedures::free_keyval::<$handle>(Out::new(keyval, &"keyval")?)
                })
            }

            #[unsafe(no_mangle)]
            extern "C" fn $set(object: u32, keyval: u32, value: u32) -> i32 {
                let procedure = const { &of_attribute($set_name) };
                on_attribute::<$handle>(procedure, object, keyval, |holder, keyval| {
                    procedures::set(LANGUAGE, holder, keyval, read(value, &"attribute_val")?)
                })
            }

            #[unsafe(no_mangle)]
            extern "C" fn $get(object: u32, keyval: u32, value: u32, flag: u32) -> i32 {
                let procedure = const { &of_attribute($get_name) };
                on_attribute::<$handle>(procedure, object, keyval, |holder, keyval| {
                    let value = Out::new(value, &"attribute_val")?;
                    procedures::get(LANGUAGE, holder, keyval, value, Out::new(flag, &"flag")?)
                })
            }

            #[unsafe(no_mangle)]
            extern "C" fn $delete(object: u32, keyval: u32) -> i32 {
                let procedure = const { &of_attribute($delete_name) };
                on_attribute::<$handle>(procedure, object, keyval, procedures::delete)
            }
        };
    };
}

entry_points! {
    CommHandle, FortranAddress, "Hcomm Ncomm_keyval", |shown| CommHandle(shown[0] as u32).target();
    wasmpi_fortran_comm_create_keyval = "MPI_Comm_create_keyval",
    wasmpi_fortran_comm_free_keyval = "MPI_Comm_free_keyval",
    wasmpi_fortran_comm_set_attr = "MPI_Comm_set_attr",
    wasmpi_fortran_comm_get_attr = "MPI_Comm_get_attr",
    wasmpi_fortran_comm_delete_attr = "MPI_Comm_delete_attr"
}

entry_points! {
    WinHandle, FortranAddress, "Hwin Nwin_keyval", |shown| WinHandle(shown[0] as u32).target();
    wasmpi_fortran_win_create_keyval = "MPI_Win_create_keyval",
    wasmpi_fortran_win_free_keyval = "MPI_Win_free_keyval",
    wasmpi_fortran_win_set_attr = "MPI_Win_set_attr",
    wasmpi_fortran_win_get_attr = "MPI_Win_get_attr",
    wasmpi_fortran_win_delete_attr = "MPI_Win_delete_attr"
}

entry_points! {
    DatatypeHandle, FortranAddress, "Hdatatype Ntype_keyval", |_| None;
    wasmpi_fortran_type_create_keyval = "MPI_Type_create_keyval",
    wasmpi_fortran_type_free_keyval = "MPI_Type_free_keyval",
    wasmpi_fortran_type_set_attr = "MPI_Type_set_attr",
    wasmpi_fortran_type_get_attr = "MPI_Type_get_attr",
    wasmpi_fortran_type_delete_attr = "MPI_Type_delete_attr"
}

entry_points! {
    CommHandle, FortranInteger, "Hcomm Nkeyval", |shown| CommHandle(shown[0] as u32).target();
    wasmpi_fortran_keyval_create = "MPI_Keyval_create",
    wasmpi_fortran_keyval_free = "MPI_Keyval_free",
    wasmpi_fortran_attr_put = "MPI_Attr_put",
    wasmpi_fortran_attr_get = "MPI_Attr_get",
    wasmpi_fortran_attr_delete = "MPI_Attr_delete"
}
