//! The buffers of a call of MPI, and what its datatypes say of them.

use std::ops::Range;

use super::types::Data;
use super::values::{MpiCall, Values};
use crate::mpi::Role;

/// The handles that the standard ABI gives these datatypes.
pub const MPI_AINT: i128 = 0x201;
pub const MPI_INTEGER: i128 = 0x219;
pub const PREDEFINED_DATATYPES: Range<i128> = 0x200..0x300;

pub struct Buffer<'a> {
    /// The positions of these arguments.
    pub index: usize,
    pub datatype: usize,
    pub count: Option<usize>,
    /// The datatype's handle, if that is a constant.
    pub constant: Option<i128>,
    /// `None` for `MPI_BOTTOM`.
    pub data: Option<Data<'a>>,
    /// How many elements it has, if it is a whole variable of fixed size.
    pub elements: Option<u32>,
    /// The other ranks may give anything in its place.
    pub is_for_root: bool,
}

pub struct Check {
    /// The bytes of the buffer that hold default INTEGERs.
    pub runs: Vec<Range<i64>>,
    /// 0 unless the buffer is a dummy argument, whose declaration the link may find to be wrong. If
    /// this is positive, the check is then left out. If it is negative, it is made only then.
    pub dummy: i32,
}

impl<'a> Buffer<'a> {
    /// All of a call's buffers that have a datatype, and are not `MPI_IN_PLACE`.
    pub fn all(call: &MpiCall<'a>, values: &Values<'a>) -> Vec<Self> {
        let arguments = &call.procedure.arguments;
        let of_root = if call.name.contains("SCATTER") { "sendbuf" } else { "recvbuf" };
        let buffer = |index: usize| {
            let Role::Buffer(datatype) = arguments[index].role else { return None };
            let (value, kind) = call.actuals[index].original;
            let variable = values.definition(value, "hlfir.declare");
            let data = match variable.and(values.origin(value).name()) {
                Some("mpi_in_place") => return None,
                Some("mpi_bottom") => None,
                _ => Some(Data::of(kind)),
            };
            Some(Buffer {
                index,
                datatype,
                count: Some(datatype - 1).filter(|&it| arguments[it].name.ends_with("count")),
                constant: values.constant(&call.actuals[datatype]),
                data,
                elements: variable.and(data).and_then(|data| data.count),
                is_for_root: call.procedure.takes("root") && arguments[index].name == of_root,
            })
        };
        (0..arguments.len()).filter_map(buffer).collect()
    }

    /// The kind of its INTEGERs, if the call names `MPI_AINT` for them.
    pub fn kind_as_address(&self) -> Option<u32> {
        self.data?.integer_kind().filter(|_| self.constant == Some(MPI_AINT))
    }

    /// What the running program is to check, if only it knows the datatype.
    pub fn check(&self, value: &'a str, values: &Values<'a>) -> Option<Check> {
        if self.constant.is_some_and(|it| it != MPI_AINT) || self.kind_as_address().is_some() {
            return None;
        }
        let dummy = values.dummy(value).map(|position| dummy_id(values.procedure, position));
        match self.default_integers(value, values) {
            Some(runs) => Some(Check { dummy: dummy.unwrap_or(0), runs }),
            None => Some(Check { dummy: -dummy?, runs: Vec::from_iter(Some(0..4)) }),
        }
    }

    /// The bytes, counted from its start, that are known to hold default INTEGERs. A datatype may
    /// reach further, to other variables. `None` if the buffer is not worth a check.
    fn default_integers(&self, value: &'a str, values: &Values<'a>) -> Option<Vec<Range<i64>>> {
        let (Some(data), origin) = (self.data, values.origin(value)) else { return Some(vec![]) };
        let shifted = |runs: Vec<Range<u64>>, by: u64| {
            runs.iter().map(|it| it.start as i64 - by as i64..it.end as i64 - by as i64).collect()
        };
        let own = data.layout().map(|layout| layout.integers).unwrap_or_default();
        // A component stands for its whole structure, unless subscripts hide where it lies in that.
        if let Some(component) = origin.component.filter(|it| it.rest.contains("array<i1>"))
            && values
                .definition(value, "hlfir.designate")
                .is_some_and(|it| it.rest == component.rest)
            && let Some(whole) =
                component.typed_operands().next().and_then(|it| Data::of(it.1).layout())
            && let Some(&(_, offset)) = whole.offsets.iter().find(|it| Some(it.0) == origin.name())
        {
            return Some(shifted(whole.integers, offset));
        }
        if let (Some(4), Some(count), None) =
            (data.integer_kind(), self.elements, values.dummy(value))
        {
            return Some(Vec::from_iter(Some(0..4 * i64::from(count))));
        }
        let is_in_common = values.definition(origin.root, "fir.coordinate_of").is_some();
        let is_bytes = data.element == "i8" || data.element.contains("char");
        (!own.is_empty() || is_in_common && !is_bytes).then(|| shifted(own, 0))
    }
}

/// The number by which a running program knows a procedure's dummy argument. It is positive.
fn dummy_id(procedure: &str, position: usize) -> i32 {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (format!("{procedure} {position}").bytes().fold(0x811c_9dc5, step) >> 1 | 1) as i32
}
