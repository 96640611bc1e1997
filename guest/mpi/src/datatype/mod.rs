//! Datatypes.

use crate::prelude::*;

/// A buffer, a count and a datatype that have been checked.
#[derive(Clone)]
pub struct Data(Span);

impl Data {
    pub fn new(buf: Buffer, count: i64, datatype: DatatypeHandle) -> Result<Data> {
        let count = non_negative(count, MPI_ERR_COUNT)?;
        Ok(Data(buf.span(count.saturating_mul(datatype.size()? as u64))?))
    }

    /// The length of the packed data in bytes.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> u32 {
        self.0.len()
    }

    pub fn contiguous(&self) -> Option<Span> {
        Some(self.0)
    }

    pub fn pack(&self) -> Result<Scratch> {
        Scratch::copy_of(self.0)
    }

    /// `packed` may be shorter than the data.
    pub fn unpack(&self, packed: Span) {
        self.0.copy_from(packed);
    }

    pub fn for_each_span(&self, visit: &mut dyn FnMut(Span)) {
        visit(self.0);
    }

    /// The runs and their repeats. No runs match anything.
    pub fn signature(&self) -> (Vec<diagnostics::Run>, u64) {
        (Vec::new(), 0)
    }
}

impl DatatypeHandle {
    pub fn size(self) -> Result<i64> {
        match self.0 {
            MPI_BYTE | MPI_CHAR => Ok(1),
            MPI_INT => Ok(4),
            MPI_DOUBLE => Ok(8),
            _ => Err(crate::base::handle::invalid(Self::KIND, self.0)),
        }
    }

    /// The packed length of the first `elements` basic elements.
    pub fn bytes_of_elements(self, elements: i64) -> Result<i64> {
        Ok(self.size()? * elements)
    }
}
