//! The Fortran entry points of the attribute calls.
