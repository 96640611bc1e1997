//! Records calls, messages and attribute events.
