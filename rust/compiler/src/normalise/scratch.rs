//! Arrays with a row for each iteration of some nested loops, in which a rewrite keeps what that iteration needs.

use cortado_ir::{BinaryOp, Cond, Type, Value};

use crate::analysis::{Guard, Nest, Var};
use crate::edit::saturating_product;
use crate::loops::LoopId;

/// The iterations of some loops, numbered within their bounding box.
pub struct Rows {
    /// An `I32` that the innermost loop's header computes.
    pub number: Value,
    /// An `I64` host value, which stops growing far past what an array can hold.
    pub count: Value,
}

impl Rows {
    /// Whether a loop and those around it can be numbered.
    pub fn exist(nest: &Nest, id: LoopId) -> bool {
        nest.shape.loops.around(nest.shape.header(id)).all(|id| nest.is_simple(id) && nest.known_trip(id).is_some())
    }

    /// For a loop and those around it. Adds the guards that they need.
    pub fn of(nest: &mut Nest, id: LoopId, guards: &mut Vec<Guard>) -> Option<Rows> {
        let outer = match nest.shape.loops[id].parent {
            Some(parent) => Rows::of(nest, parent, guards)?,
            None => Rows { number: nest.host().i32(0), count: nest.host().i64(1) },
        };
        guards.extend(nest.ends_as_counted(id)?);
        let (header, zero) = (nest.shape.header(id), nest.host().i32(0));
        let (counter, least, count) = match nest.identity(id) {
            Var::Counter(_) => {
                let counter = nest.shape.carry(&mut nest.func, id, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1));
                (counter, zero, nest.trip(id)?.count)
            }
            Var::Value(variable) => {
                let span = Some(nest.span(variable, nest.body_edge(id).block)).filter(|it| it.is_bounded())?;
                let mut b = nest.host();
                let width = b.sub(span.high, span.low);
                let count = b.binary_with(BinaryOp::Add, width, 1);
                (variable, b.convert(Type::I32, span.low), b.binary_with(BinaryOp::Max, count, 0))
            }
        };
        let mut b = nest.host();
        let (narrow, count) = (b.convert(Type::I32, count), saturating_product(&mut b, outer.count, count));
        b.block = header;
        let (before, own) = (b.mul(outer.number, narrow), b.sub(counter, least));
        let number = b.add(before, own);
        nest.shape.rehome(&nest.func, &[header, nest.shape.latch(id)]);
        Some(Rows { number, count })
    }

    /// The `I32` length of an array whose rows have an `I64` width. Adds the guard that there can be one.
    pub fn length(&self, nest: &mut Nest, width: Value, guards: &mut Vec<Guard>) -> Value {
        let mut b = nest.host();
        let length = saturating_product(&mut b, self.count, width);
        let (fits, length) =
            (b.compare_with(Cond::LeUnsigned, length, i64::from(i32::MAX) / 2), b.convert(Type::I32, length));
        guards.extend(nest.silent_guard(fits));
        length
    }
}
