//! Draws the ratios as bars on a logarithmic axis.

const ROW: usize = 22;
const WIDTH: usize = 760;
/// Where the ratio 1 lies, and the width of a factor of ten.
const PARITY: f64 = 640.0;
const DECADE: f64 = 140.0;

pub fn ratios(bars: &[(String, f64)]) -> String {
    let (x, bottom) = (|ratio: f64| PARITY + DECADE * ratio.log10(), 34 + ROW * bars.len());
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="20" font-weight="bold">wasmpi's time over the faster of MPICH and Open MPI (left of 1 is faster)</text>
"##,
        bottom + 26
    );
    for tick in [0.01, 0.1, 1.0] {
        let (x, y) = (x(tick), bottom + 16);
        svg += &format!(
            r##"<path d="M{x} 30V{bottom}" stroke="#bbb"/><text x="{x}" y="{y}" text-anchor="middle">{tick}</text>"##
        );
    }
    for (row, (name, ratio)) in bars.iter().enumerate() {
        let (y, end, figure) = (44 + ROW * row, x(*ratio), crate::figure(*ratio));
        let (colour, anchor, gap) =
            if *ratio <= 1.0 { ("#2a7ab0", "end", -5) } else { ("#d9822b", "start", 5) };
        svg += &format!(
            r#"
<text x="10" y="{y}" dy="4">{name}</text><path d="M{PARITY} {y}H{end:.1}" stroke="{colour}" stroke-width="14"/>
<text x="{end:.1}" y="{y}" dx="{gap}" dy="4" text-anchor="{anchor}">{figure}</text>"#
        );
    }
    svg + "\n</svg>\n"
}
