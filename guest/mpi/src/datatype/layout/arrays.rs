//! Parts of multi-dimensional arrays: subarrays and distributed arrays (sections 5.1.3 and 5.1.4).

use alloc::rc::Rc;

use super::{Block, Layout, TooLarge, scale};

/// The cells chosen along one axis of an array: a block of them every `period`, from `start`, the
/// last one cut short by the array's edge.
pub struct Axis {
    pub length: i64,
    pub start: i64,
    /// At most `period`.
    pub block: i64,
    /// At least 1.
    pub period: i64,
}

impl Layout {
    /// The chosen cells of an array of this layout, within the bounds of the whole array. The
    /// fastest-varying axis comes first.
    pub fn array_part(
        self: &Rc<Self>,
        axes: impl Iterator<Item = Axis>,
    ) -> Result<Layout, TooLarge> {
        let mut cell = self.clone();
        for axis in axes {
            cell = Rc::new(cell.along(axis)?);
        }
        Ok(Rc::unwrap_or_clone(cell))
    }

    fn along(self: &Rc<Self>, axis: Axis) -> Result<Layout, TooLarge> {
        let Axis { length, start, block, period } = axis;
        let bytes = |cells| scale(cells, self.extent());
        let room = (length - start).max(0);
        let (periods, rest) = (room / period, room % period);
        let stride = if periods > 1 { bytes(period)? } else { 0 };
        let whole = Rc::new(self.contiguous(block.min(length) as u64)?);
        let blocks = [
            Block {
                displacement: bytes(start.min(length))?,
                count: 1,
                layout: Rc::new(whole.repeated(periods as u64, stride)?),
            },
            Block {
                displacement: bytes(length - rest)?,
                count: rest.min(block) as u64,
                layout: self.clone(),
            },
        ];
        Layout::list(&mut blocks.into_iter().map(Ok))?.resized(0, bytes(length)?)
    }
}
