//! The application binary interface.
