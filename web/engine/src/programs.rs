//! What is done to a program's file before jco takes it apart.

use wasm_bindgen::prelude::*;
use wasmpi_engine::Rank;
use wasmpi_scaling::Variant;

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

#[wasm_bindgen(js_name = mayFuse)]
pub fn may_fuse(component: &[u8]) -> bool {
    wasmpi_scaling::may_fuse(component)
}

/// The component for a seed or a simulated machine, by the name of its [`Variant`].
#[wasm_bindgen(js_name = makeVariant)]
pub fn make_variant(component: &[u8], variant: &str) -> Result<Vec<u8>, JsError> {
    let variant = match variant {
        "counted" => Variant::Counted,
        "sampled" => Variant::Sampled,
        _ => Variant::Seeded,
    };
    variant.make(component).map_err(js_error)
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
