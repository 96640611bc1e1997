//! The datatypes of Fortran's numeric kinds (MPI 5.0, section 19.1.9).

pub mod staging;

use crate::datatype::Datatype;
use crate::prelude::*;

/// Each kind of `INTEGER`, after its decimal range.
const INTEGERS: [(i32, u32); 5] = [
    (2, MPI_INTEGER1),
    (4, MPI_INTEGER2),
    (9, MPI_INTEGER4),
    (18, MPI_INTEGER8),
    (38, MPI_INTEGER16),
];

/// Each kind of `REAL` and its `COMPLEX`, after its decimal precision and exponent range.
const REALS: [(i32, i32, u32, u32); 4] = [
    (3, 4, MPI_REAL2, MPI_COMPLEX4),
    (6, 37, MPI_REAL4, MPI_COMPLEX8),
    (15, 307, MPI_REAL8, MPI_COMPLEX16),
    (33, 4931, MPI_REAL16, MPI_COMPLEX32),
];

struct Made {
    combiner: i32,
    arguments: Vec<i32>,
    handle: DatatypeHandle,
}

/// The same call must give the same handle.
static MADE: Global<RefCell<Vec<Made>>> = Global(RefCell::new(Vec::new()));

fn parameterized(combiner: i32, arguments: &[i32], like: u32) -> Result<DatatypeHandle> {
    let mut made = MADE.borrow_mut();
    if let Some(found) =
        made.iter().find(|made| made.combiner == combiner && made.arguments == arguments)
    {
        return Ok(found.handle);
    }
    let handle = Datatype::unnamed(combiner, arguments, DatatypeHandle(like))?.handle();
    made.push(Made { combiner, arguments: arguments.to_vec(), handle });
    Ok(handle)
}

/// The `REAL` and the `COMPLEX` that `SELECTED_REAL_KIND(p, r)` picks.
fn selected_real(p: i32, r: i32) -> Result<(u32, u32)> {
    let given = p != MPI_UNDEFINED || r != MPI_UNDEFINED;
    ensure!(given, MPI_ERR_ARG, "p and r cannot both be MPI_UNDEFINED");
    // REAL(2) is left out: no program can declare it, and external32 gives no REAL fewer than 4 bytes.
    let kind = REALS[1..].iter().find(|&&(precision, range, ..)| p <= precision && r <= range);
    kind.map(|&(.., real, complex)| (real, complex))
        .ok_or_else(|| error!(MPI_ERR_ARG, "no kind of REAL has precision {p} and range {r}"))
}

pub fn type_create_f90_integer(r: i32, newtype: Out<DatatypeHandle>) -> Result {
    let Some(&(_, like)) = INTEGERS.iter().find(|&&(range, _)| r <= range) else {
        return Err(error!(MPI_ERR_ARG, "no kind of INTEGER has range {r}"));
    };
    newtype.set(parameterized(MPI_COMBINER_F90_INTEGER, &[r], like)?);
    Ok(())
}

pub fn type_create_f90_real(p: i32, r: i32, newtype: Out<DatatypeHandle>) -> Result {
    newtype.set(parameterized(MPI_COMBINER_F90_REAL, &[p, r], selected_real(p, r)?.0)?);
    Ok(())
}

pub fn type_create_f90_complex(p: i32, r: i32, newtype: Out<DatatypeHandle>) -> Result {
    newtype.set(parameterized(MPI_COMBINER_F90_COMPLEX, &[p, r], selected_real(p, r)?.1)?);
    Ok(())
}

pub fn type_match_size(typeclass: i32, size: i32, datatype: Out<DatatypeHandle>) -> Result {
    let candidates: &[u32] = match typeclass {
        MPI_TYPECLASS_INTEGER => &INTEGERS.map(|kind| kind.1),
        MPI_TYPECLASS_REAL => &REALS.map(|kind| kind.2),
        MPI_TYPECLASS_COMPLEX => &REALS.map(|kind| kind.3),
        _ => {
            return Err(error!(
                MPI_ERR_ARG,
                "typeclass is {typeclass}, not an MPI_TYPECLASS_ value"
            ));
        }
    };
    for &candidate in candidates {
        if DatatypeHandle(candidate).size()? == size.into() {
            datatype.set(DatatypeHandle(candidate));
            return Ok(());
        }
    }
    Err(error!(MPI_ERR_ARG, "no datatype of that class takes {size} bytes"))
}
