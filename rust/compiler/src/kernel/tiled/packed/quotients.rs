//! Divisions of an index by the size of a block, as in `scales[i / 32]` or `nibbles[i >> 1]`. Where a run starts at a
//! multiple of its length, each is one shift for the whole run, and a constant for each iteration.

use cortado_ir::{BinaryOp, Builder, Type, Value};

use crate::analysis::{Poly, Var};
use crate::kernel::tiled::Space;
use crate::kernel::tiled::lanes::{Point, subscript};
use crate::loops::LoopId;

#[derive(Clone)]
pub struct Quotient {
    pub inst: Value,
    /// It grows by one in each iteration.
    pub dividend: Poly,
    /// A power of two.
    pub divisor: i32,
    is_remainder: bool,
}

impl Quotient {
    /// Those of a loop that has no other inside it.
    pub fn all(space: &Space, id: LoopId) -> Vec<Quotient> {
        let (nest, func) = (&space.nest, &space.nest.func);
        let quotient = |inst: Value| {
            let (op, dividend, by) = func.as_binary(inst).filter(|_| func.ty(inst) == Type::I32)?;
            let (divisor, is_remainder) = match (op, func.int(by)?) {
                (BinaryOp::Div, by) => (by, false),
                (BinaryOp::Rem, by) => (by, true),
                (BinaryOp::Shr | BinaryOp::ShrUnsigned, by) => (1 << (by & 31), false),
                (BinaryOp::And, mask) => (mask + 1, true),
                _ => return None,
            };
            let (divisor, dividend) = (i32::try_from(divisor).ok().filter(|&it| it > 1)?, nest.poly(dividend));
            let is_known = |var: &Var| matches!(*var, Var::Counter(it) if it == id || space.axes.contains(&it));
            let suits = divisor.count_ones() == 1
                && dividend.coefficient(Var::Counter(id)).as_constant() == Some(1)
                && dividend.vars().iter().all(is_known);
            suits.then_some(Quotient { inst, dividend, divisor, is_remainder })
        };
        nest.shape.loops[id].blocks.iter().flat_map(|&block| &func[block].insts).copied().filter_map(quotient).collect()
    }

    /// Its value `offset` iterations into a run of `length` from a point, at which the dividend is a multiple of
    /// `length` and not negative.
    pub fn at(&self, b: &mut Builder, first: &Point, length: i32, offset: i32) -> Value {
        let start = subscript(b, &self.dividend, first);
        let (common, own) = match self.is_remainder {
            true if self.divisor <= length => (b.i32(0), offset % self.divisor),
            true => (b.binary_with(BinaryOp::And, start, (self.divisor - 1).into()), offset),
            false => (b.binary_with(BinaryOp::Shr, start, self.divisor.ilog2().into()), offset / self.divisor),
        };
        b.binary_with(BinaryOp::Add, common, own.into())
    }
}
