//! Tool support.
