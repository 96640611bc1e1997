//! Reading and writing statuses.

use crate::prelude::*;

pub fn get_count(status: Status, datatype: DatatypeHandle, count: OutCount) -> Result {
    count.set(match (status.bytes, datatype.size()?) {
        (0, _) => 0,
        (bytes, size) if size > 0 && bytes % size == 0 => bytes / size,
        _ => MPI_UNDEFINED.into(),
    });
    Ok(())
}

pub fn test_cancelled(status: Status, flag: Out<bool>) -> Result {
    flag.set(status.cancelled);
    Ok(())
}

macro_rules! fields {
    ($($field:ident: $get:ident, $set:ident;)*) => {$(
        pub fn $get(status: Status, $field: Out<i32>) -> Result {
            $field.set(status.$field);
            Ok(())
        }

        pub fn $set(status: Out<Status>, $field: i32) -> Result {
            status.set(Status { $field, ..status.get() });
            Ok(())
        }
    )*};
}

fields! {
    source: status_get_source, status_set_source;
    tag: status_get_tag, status_set_tag;
    error: status_get_error, status_set_error;
}
