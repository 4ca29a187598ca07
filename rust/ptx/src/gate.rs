//! The parameters and the preamble that [`cortado_ir::gate`] describes.

use cortado_ir::gate::{GATES, SKIPPED};

pub fn parameters() -> impl Iterator<Item = String> {
    (0..GATES).map(|gate| format!("gate{gate}")).chain(["record".to_owned(), "flag".to_owned()])
}

/// A launch with no gate pays for one comparison. Only one block reports, as each store to the flag crosses the link.
pub fn preamble() -> String {
    let look = |gate| {
        format!(
            "
        ld.param.b64 %at, [gate{gate}];
        ld.global.nc.b64 %word, [%at];
        or.b64 %shut, %shut, %word;"
        )
    };
    let others: String = (1..GATES).map(look).collect();
    format!(
        "    {{
        .reg .pred %is;
        .reg .b32 %block, %along;
        .reg .b64 %at, %word, %shut;
        ld.param.b64 %at, [gate0];
        setp.eq.b64 %is, %at, 0;
        @%is bra.uni $open;
        ld.global.nc.b64 %shut, [%at];{others}
        setp.eq.b64 %is, %shut, 0;
        @%is bra.uni $open;
        mov.b32 %block, %ctaid.x;
        mov.b32 %along, %ctaid.y;
        or.b32 %block, %block, %along;
        mov.b32 %along, %ctaid.z;
        or.b32 %block, %block, %along;
        setp.eq.b32 %is, %block, 0;
        ld.param.b64 %at, [record];
        @%is st.global.b64 [%at], -1;
        ld.param.b64 %at, [flag];
        @%is st.global.b32 [%at], {SKIPPED};
        ret;
    $open:
    }}
"
    )
}
