//! External interfaces.
