//! Host arithmetic on sizes.

use cortado_ir::{BinaryOp, Builder, Value};

/// Of two `I64` counts. It stops growing far past what an array can hold.
pub fn saturating_product(b: &mut Builder, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|it| b.binary_with(BinaryOp::Min, it, 1 << 31));
    b.mul(x, y)
}
