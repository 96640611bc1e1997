//! What is done to a program's file before jco takes it apart.

use wasm_bindgen::prelude::*;
use wasmpi_engine::Rank;

use crate::{Engine, js_error};

/// The component in a file that is one, or that is an executable.
#[wasm_bindgen(js_name = componentIn)]
pub fn component_in(file: Vec<u8>) -> Result<Vec<u8>, JsError> {
    wasmpi_executable::component(file).map_err(js_error)
}

#[wasm_bindgen(js_name = isSanitized)]
pub fn is_sanitized(component: &[u8]) -> bool {
    wasmpi_driver::sanitize::is_sanitized(component)
}

/// The component for a simulated machine. One that is `sampled` gives the critical path its lines.
#[wasm_bindgen]
pub fn counted(component: &[u8], sampled: bool) -> Result<Vec<u8>, JsError> {
    wasmpi_scaling::counted(component, sampled).map_err(js_error)
}

#[wasm_bindgen]
impl Engine {
    /// A number that is the same for ranks that run one component.
    #[wasm_bindgen(js_name = programOf)]
    pub fn program_of(&self, rank: Rank) -> usize {
        self.job.component_of(rank).as_ptr().addr()
    }

    #[wasm_bindgen(js_name = componentOf)]
    pub fn component_of(&self, rank: Rank) -> Vec<u8> {
        self.job.component_of(rank).to_vec()
    }

    /// How many ranks the job had once it had spawned this one.
    #[wasm_bindgen(js_name = sizeWith)]
    pub fn size_with(&self, rank: Rank) -> u32 {
        self.job.spawned(rank).map_or(self.job.options().size(), |spawned| spawned.world.end)
    }
}
