//! The application binary interface (MPI 5.0, chapter 20), and conversions for Fortran.

use crate::info::Info;
use crate::prelude::*;
use crate::report::describe::quoted;

pub fn abi_get_version(major: Out<i32>, minor: Out<i32>) -> Result {
    major.set(MPI_ABI_VERSION);
    minor.set(MPI_ABI_SUBVERSION);
    Ok(())
}

pub fn abi_get_info(info: Out<InfoHandle>) -> Result {
    let aint = if IS_64_BIT { "8" } else { "4" };
    let sizes = [("mpi_aint_size", aint), ("mpi_count_size", "8"), ("mpi_offset_size", "8")];
    info.set(Info::of(&sizes).publish()?);
    Ok(())
}

/// The Fortran types as the datatype chapter knows them.
fn fortran_info() -> Result<Info> {
    let key = |handle, subject| {
        format!("{}_{subject}", handle_name(handle).unwrap_or_default().to_ascii_lowercase())
    };
    let mut info = Info::new();
    for handle in [MPI_LOGICAL, MPI_INTEGER, MPI_REAL, MPI_DOUBLE_PRECISION] {
        info.set(key(handle, "size"), DatatypeHandle(handle).size()?.to_string());
    }
    let sized = (MPI_LOGICAL1..=MPI_COMPLEX32).filter(|&handle| handle_name(handle).is_some());
    for handle in sized.chain([MPI_DOUBLE_COMPLEX]) {
        info.set(key(handle, "supported"), DatatypeHandle(handle).size().is_ok().to_string());
    }
    Ok(info)
}

pub fn abi_get_fortran_info(info: Out<InfoHandle>) -> Result {
    info.set(fortran_info()?.publish()?);
    Ok(())
}

/// The library's Fortran types are fixed, so this can only confirm them.
pub fn abi_set_fortran_info(info: InfoHandle) -> Result {
    ensure!(info != InfoHandle::NULL, MPI_ERR_INFO, "info is MPI_INFO_NULL");
    let own = fortran_info()?;
    for (key, value) in info.get()?.entries() {
        let fixed = own.get(key).unwrap_or(value);
        let agrees = fixed == value || value == b"false";
        ensure!(agrees, MPI_ERR_ABI, "{} is fixed at {}", quoted(key), quoted(fixed));
    }
    Ok(())
}

/// Each of the two `LOGICAL`s, with the bits that it has in this library.
fn booleans(size: i32, truth: Buffer, falsehood: Buffer) -> Result<[(Span, [u8; 16]); 2]> {
    let known = matches!(size, 1 | 2 | 4 | 8 | 16);
    ensure!(known, MPI_ERR_ARG, "logical_size is {size}, but must be 1, 2, 4, 8 or 16");
    let span =
        |buffer: Buffer| buffer.span(size as u64).map_err(|error| error.with_code(MPI_ERR_ARG));
    Ok([(span(truth)?, 1u128.to_le_bytes()), (span(falsehood)?, [0; 16])])
}

pub fn abi_get_fortran_booleans(
    size: i32,
    truth: Buffer,
    falsehood: Buffer,
    is_set: Out<bool>,
) -> Result {
    booleans(size, truth, falsehood)?.iter().for_each(|(span, bits)| span.write(bits));
    is_set.set(true);
    Ok(())
}

pub fn abi_set_fortran_booleans(size: i32, truth: Buffer, falsehood: Buffer) -> Result {
    let agrees = |(span, bits): &(Span, [u8; 16])| span.with_bytes(|given| bits.starts_with(given));
    let agreed = booleans(size, truth, falsehood)?.iter().all(agrees);
    ensure!(agreed, MPI_ERR_ABI, ".TRUE. is fixed at 1 and .FALSE. at 0");
    Ok(())
}

pub fn to_integer(handle: impl Handle) -> i32 {
    handle.raw() as i32
}

pub fn from_integer<H: Handle>(integer: i32) -> H {
    H::from_raw(integer as u32)
}

pub fn status_c2f(c_status: Status, f_status: Array<i32>) -> Result {
    f_status.write(&c_status.store())
}

pub fn status_f2c(f_status: Array<i32>, c_status: StatusOut) -> Result {
    let words = f_status.view(MPI_F_STATUS_SIZE as usize)?;
    status_copy(Status::load(core::array::from_fn(|index| words.at(index).get())), c_status)
}

pub fn status_copy(from: Status, to: StatusOut) -> Result {
    to.0.ok_or_else(|| error!(MPI_ERR_ARG, "the status to write is NULL"))?.set(from);
    Ok(())
}
