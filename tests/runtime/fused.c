// flags: -mrelaxed-simd
// Prints what is left of x² - 1 beyond its rounding, which only a fused multiply-add keeps.
#include <stdio.h>
#include <wasm_simd128.h>

int main(int argc, char **argv)
{
    v128_t x = wasm_f64x2_splat(argc + 0x1p-30), y = wasm_f32x4_splat(argc + 0x1p-13f);
    double wide[] = {wasm_f64x2_extract_lane(wasm_f64x2_relaxed_madd(x, x, wasm_f64x2_splat(-1)), 0),
                     wasm_f64x2_extract_lane(wasm_f64x2_relaxed_nmadd(x, x, wasm_f64x2_splat(1)), 1)};
    float narrow[] = {wasm_f32x4_extract_lane(wasm_f32x4_relaxed_madd(y, y, wasm_f32x4_splat(-1)), 0),
                      wasm_f32x4_extract_lane(wasm_f32x4_relaxed_nmadd(y, y, wasm_f32x4_splat(1)), 3)};
    printf("%g %g %g %g\n", wide[0] - 0x1p-29, wide[1] + 0x1p-29, narrow[0] - 0x1p-12, narrow[1] + 0x1p-12);
}
