//! The engine alone: its ranks are plain Rust, and their memories are vectors.

mod budget;
mod contention;
mod dedicated;
mod events;
mod layers;
mod machine;
mod matching;
mod world;
