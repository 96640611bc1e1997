//! Language bindings.
