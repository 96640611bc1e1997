//! The procedures that MPI 3.0 removed, in terms of those that replaced them.

use super::{type_create_hindexed, type_create_hvector, type_create_struct};
use crate::prelude::*;

pub fn type_hvector(
    count: i32,
    blocklength: i32,
    stride: i32,
    oldtype: DatatypeHandle,
    newtype: Out<DatatypeHandle>,
) -> Result {
    type_create_hvector(count.into(), blocklength.into(), stride.into(), oldtype, newtype)
}

pub fn type_hindexed(
    count: i32,
    lengths: Array<i32>,
    displacements: Array<i32>,
    oldtype: DatatypeHandle,
    newtype: Out<DatatypeHandle>,
) -> Result {
    let [lengths, displacements] = [lengths, displacements].map(Counts::Narrow);
    type_create_hindexed(count.into(), lengths, displacements, oldtype, newtype)
}

pub fn type_struct(
    count: i32,
    lengths: Array<i32>,
    displacements: Array<i32>,
    types: Array<DatatypeHandle>,
    newtype: Out<DatatypeHandle>,
) -> Result {
    let [lengths, displacements] = [lengths, displacements].map(Counts::Narrow);
    type_create_struct(count.into(), lengths, displacements, types, newtype)
}

pub fn type_extent(datatype: DatatypeHandle, extent: Out<i32>) -> Result {
    OutCount::Narrow(extent).set(datatype.get()?.extent());
    Ok(())
}

pub fn type_lb(datatype: DatatypeHandle, displacement: Out<i32>) -> Result {
    OutCount::Narrow(displacement).set(datatype.get()?.lower_bound());
    Ok(())
}

pub fn type_ub(datatype: DatatypeHandle, displacement: Out<i32>) -> Result {
    let datatype = datatype.get()?;
    OutCount::Narrow(displacement).set(datatype.lower_bound() + datatype.extent());
    Ok(())
}
