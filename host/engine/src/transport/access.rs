//! One-sided access. The origin does all the work, so the target need not be in MPI at all.

use crate::contract::{Access, Completion, Fault, Outcome, Span, Update};
use crate::{Host, Job, Place, Rank};

/// The bytes that an update reads, combines and writes back at once.
const BLOCK: usize = 4 << 10;

/// The side of an access that is not the window.
pub trait Origin {
    fn read(&self, address: u32, into: &mut [u8]);
    fn put(&self, address: u32, to: Place, length: u32);
    fn fetch(&mut self, from: Place, address: u32, length: u32);
}

/// An origin in this process.
struct Lender<'a, H>(&'a H, Rank);

impl<H: Host> Origin for Lender<'_, H> {
    fn read(&self, address: u32, into: &mut [u8]) {
        self.0.read(Place { rank: self.1, address }, into);
    }

    fn put(&self, address: u32, to: Place, length: u32) {
        self.0.copy(Place { rank: self.1, address }, to, length);
    }

    fn fetch(&mut self, from: Place, address: u32, length: u32) {
        self.0.copy(from, Place { rank: self.1, address }, length);
    }
}

impl<H: Host> Job<H> {
    /// `transport.access`.
    pub fn access(&self, rank: Rank, access: Access) -> Result<Option<Completion>, Fault> {
        self.require_rank(access.target)?;
        let total = access.pieces.iter().try_fold(0u32, |sum, piece| sum.checked_add(piece.length));
        let length = total.ok_or(Fault::OutsideMemory)?;
        if let Update::Reduce(reduction) = access.update {
            reduction.kernel(length)?;
        }
        let [origin, comparand] = access.operands();
        for address in [origin, comparand, access.fetch].into_iter().flatten() {
            self.lent(rank, Span { address, length })?;
        }
        if let Some(remote) = self.remote(access.target) {
            self.vitals(rank).begin()?;
            remote.access(rank, access, length);
            return Ok(None);
        }
        if origin.is_some() {
            self.vitals(rank).stir();
        }
        let bytes = |side: Option<u32>| side.map_or(0, |_| length.into());
        self.note(|observer| {
            observer.accessed(
                rank,
                access.target,
                bytes(origin),
                bytes(access.fetch),
                self.event_time(),
            );
        });
        Ok(Some(Completion::bare(access.token, self.apply(&access, &mut Lender(&self.host, rank)))))
    }

    /// Carries out an access whose operands were checked, on a window of this process.
    pub(crate) fn apply(&self, access: &Access, origin: &mut impl Origin) -> Outcome {
        let (rank, windows) = (access.target, self.windows(access.target));
        let Some(spans) = windows.get(&access.window).and_then(|window| window.locate(access))
        else {
            return Outcome::OutOfRange;
        };
        let mut replace = matches!(access.update, Update::Replace | Update::ReplaceIfEqual(_));
        if let Update::ReplaceIfEqual(comparand) = access.update {
            self.in_blocks((origin, comparand), rank, &spans, 1, |expected, found| {
                replace &= expected == found;
                false
            });
        }
        let mut done = 0;
        for &Span { address, length } in &spans {
            if let Some(fetch) = access.fetch {
                origin.fetch(Place { rank, address }, fetch + done, length);
            }
            if replace {
                origin.put(access.origin + done, Place { rank, address }, length);
            }
            done += length;
        }
        if let Update::Reduce(reduction) = access.update
            && let Ok(kernel) = reduction.kernel(done)
        {
            self.in_blocks((origin, access.origin), rank, &spans, kernel.width(), |new, old| {
                kernel.apply(new, old);
                true
            });
        }
        Outcome::Done
    }

    /// Shows `visit` copies of the origin's bytes and of the target's `spans`, whole elements at
    /// a time, and writes the second back if it returns true. An element may lie across spans.
    fn in_blocks(
        &self,
        (origin, mut next): (&impl Origin, u32),
        target: Rank,
        spans: &[Span],
        element: usize,
        mut visit: impl FnMut(&[u8], &mut [u8]) -> bool,
    ) {
        let block = BLOCK / element * element;
        let (mut left, mut right, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &Span { mut address, mut length }) in spans.iter().enumerate() {
            while length > 0 {
                let (at, start) = (Place { rank: target, address }, right.len());
                let part = (length as usize).min(block - start);
                right.resize(start + part, 0);
                self.host.read(at, &mut right[start..]);
                parts.push((at, start..right.len()));
                (address, length) = (address + part as u32, length - part as u32);
                if right.len() < block && index + 1 < spans.len() {
                    continue;
                }
                left.resize(right.len(), 0);
                origin.read(next, &mut left);
                next += left.len() as u32;
                if visit(&left, &mut right) {
                    parts.iter().for_each(|(at, part)| self.host.write(*at, &right[part.clone()]));
                }
                right.clear();
                parts.clear();
            }
        }
    }
}
