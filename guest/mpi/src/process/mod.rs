//! Initialization, sessions and process management.

pub fn is_finalized() -> bool {
    false
}
