//! The `external32` representation (MPI 5.0, section 14.5.2): big-endian, with fixed sizes.

use core::ops::ControlFlow;

use super::{Basic, Layout};

impl Layout {
    /// The bytes of one instance in `external32`.
    pub fn external_size(&self) -> u64 {
        self.weigh(&|basic| basic.external_size().into())
    }

    /// Converts whole packed instances. `external` must have room for as many.
    pub fn to_external(&self, packed: &[u8], external: &mut [u8]) {
        let count = (packed.len() as u64).checked_div(self.size).unwrap_or(0);
        self.each_number(count, &mut |basic, native, outer| {
            let (from, to) = (&packed[native], &mut external[outer]);
            resize(basic, from, to);
            to.reverse();
        });
    }

    /// Converts as many whole instances as `packed` has room for. `external` must hold them.
    pub fn from_external(&self, external: &[u8], packed: &mut [u8]) {
        let count = (packed.len() as u64).checked_div(self.size).unwrap_or(0);
        self.each_number(count, &mut |basic, native, outer| {
            let little_endian = &mut [0; 16][..outer.len()];
            little_endian.copy_from_slice(&external[outer]);
            little_endian.reverse();
            resize(basic, little_endian, &mut packed[native]);
        });
    }

    /// Visits each number, or half of a complex one, with its bytes in both representations.
    fn each_number(&self, count: u64, visit: &mut dyn FnMut(&Basic, Bytes, Bytes)) {
        let (mut native, mut outer) = (0, 0);
        let _ = self.runs(count, &mut |(basic, elements)| {
            let parts = basic.size / basic.part_size();
            let native_width = usize::from(basic.part_size());
            let outer_width = usize::from(basic.external_size() / parts);
            for _ in 0..elements * u64::from(parts) {
                visit(basic, native..native + native_width, outer..outer + outer_width);
                (native, outer) = (native + native_width, outer + outer_width);
            }
            ControlFlow::Continue(())
        });
    }
}

type Bytes = core::ops::Range<usize>;

/// Copies a little-endian number, cutting it short or extending it to the width of `to`.
fn resize(basic: &Basic, from: &[u8], to: &mut [u8]) {
    let common = from.len().min(to.len());
    let negative = basic.extends_by_sign() && from[common - 1] >= 0x80;
    to[..common].copy_from_slice(&from[..common]);
    to[common..].fill(if negative { 0xff } else { 0 });
}
