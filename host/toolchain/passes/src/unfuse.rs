//! Parts each fused multiply-add of relaxed SIMD into a product and a sum.
//!
//! A host may round it once or twice, and a seed must give the same run in every host.

use anyhow::Result;
use wasm_encoder::ValType::V128;
use wasmparser::Operator::{
    F32x4RelaxedMadd, F32x4RelaxedNmadd, F64x2RelaxedMadd, F64x2RelaxedNmadd,
};

use crate::writer::{Site, Writer};

/// Whether a component has the bytes of such an instruction. Few do, so few need the pass.
pub fn may_fuse(component: &[u8]) -> bool {
    component.windows(3).any(|bytes| matches!(bytes, [0xfd, 0x85..=0x88, 0x02]))
}

/// Its line tables still fit.
pub fn component(component: &[u8]) -> Result<Vec<u8>> {
    crate::component::rewrite(component, &|module| {
        let mut writer = Writer::new(module);
        writer.rewrite_code(rewrite)?;
        writer.finish()
    })
}

fn rewrite(site: &mut Site) -> Result<()> {
    let (is_double, subtracts) = match site.operator {
        F32x4RelaxedMadd => (false, false),
        F32x4RelaxedNmadd => (false, true),
        F64x2RelaxedMadd => (true, false),
        F64x2RelaxedNmadd => (true, true),
        _ => return Ok(()),
    };
    let [addend, product] = site.scratch([V128, V128]);
    let code = &mut site.code();
    code.local_set(addend);
    if is_double {
        code.f64x2_mul()
    } else {
        code.f32x4_mul()
    };
    code.local_set(product).local_get(addend).local_get(product);
    match (is_double, subtracts) {
        (false, false) => code.f32x4_add(),
        (false, true) => code.f32x4_sub(),
        (true, false) => code.f64x2_add(),
        (true, true) => code.f64x2_sub(),
    };
    Ok(())
}
