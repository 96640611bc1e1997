//! Attribute caching, beyond what the programs of tests/programs/attr show by themselves.

mod components;
mod instance;
mod model;
mod programs;
mod property;
mod scale;
mod stock_wasmtime;
