//! Names for entries, made from everything on which they depend.

use std::fmt;
use std::hash::{Hash, Hasher};

/// A digest of everything that an entry is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u8; 16]);

impl Key {
    /// The key of `value`, which is usually a tuple of the entry's ingredients.
    pub fn of(value: impl Hash) -> Self {
        let mut digest = Digest(blake3::Hasher::new());
        value.hash(&mut digest);
        let mut bytes = [0; 16];
        digest.0.finalize_xof().fill(&mut bytes);
        Self(bytes)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Feeds BLAKE3 from `Hash`, the only form in which wasmtime describes an engine.
struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        let mut bytes = [0; 8];
        self.0.finalize_xof().fill(&mut bytes);
        u64::from_le_bytes(bytes)
    }
}
