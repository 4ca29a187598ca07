//! Checks that one test at launch can stand in for.

use cortado_ir::{BinaryOp, Block, Cond, Op, Type, Value};

use super::Nest;
use super::poly::Poly;

impl Nest {
    /// The checks that cannot fail if a host condition holds, and that condition.
    pub fn provable_checks(&mut self) -> (Vec<Value>, Value) {
        let mut all = self.host().bool(true);
        let mut proved = Vec::new();
        for (block, check) in self.checks() {
            let Some(proof) = self.prove(self.func[check].args[0], block, 4) else { continue };
            if self.func.bits(proof) != Some(0) {
                let proof = self.unless_skipped(block, proof);
                all = self.host().and(all, proof);
                proved.push(check);
            }
        }
        (proved, all)
    }

    /// The host condition that another holds, or that tests which the nest does not change keep a block from running.
    pub fn unless_skipped(&mut self, block: Block, holds: Value) -> Value {
        let conditions = self.facts[block].invariants.clone();
        let mut b = self.host();
        conditions.iter().fold(holds, |holds, &(condition, truth)| {
            let skipped = if truth { b.not(condition) } else { condition };
            b.or(holds, skipped)
        })
    }

    /// A host condition under which `condition` holds whenever `block` runs.
    fn prove(&mut self, condition: Value, block: Block, depth: u32) -> Option<Value> {
        if self.is_invariant(condition) {
            return Some(condition);
        }
        let inst = self.func[condition].clone();
        match (inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::And), &[x, y]) => {
                let (x, y) = (self.prove(x, block, depth.checked_sub(1)?)?, self.prove(y, block, depth - 1)?);
                Some(self.host().and(x, y))
            }
            (Op::Compare(Cond::Eq), &[x, y]) if self.func.int(y) == Some(0) => self.prove_aligned(x),
            (Op::Compare(cond), &[x, y]) if self.func.ty(x) == Type::I64 => self.prove_wide(cond, [x, y], block),
            (_, &[x, _]) if self.func.ty(x) != Type::I32 => None,
            (Op::Compare(Cond::LtUnsigned), &[index, length]) if self.is_invariant(length) => {
                self.prove_within(&self.poly(index), block, length)
            }
            // The end of a range, as `System.arraycopy` tests it.
            (Op::Compare(Cond::LeUnsigned), &[end, length]) if self.is_invariant(length) => {
                let beyond = self.host().binary_with(BinaryOp::Add, length, 1);
                self.prove_within(&self.poly(end), block, beyond)
            }
            // A length that grows with an outer loop, as that of a row in a triangle does.
            (Op::Compare(Cond::LtUnsigned), &[index, length]) => {
                let (index, most) = (self.poly(index), self.host().i32(i32::MAX));
                let beyond = self.poly(length).minus(&index).minus(&Poly::constant(1));
                let (above, below) =
                    (self.prove_within(&index, block, most)?, self.prove_within(&beyond, block, most)?);
                Some(self.host().and(above, below))
            }
            (Op::Compare(cond @ (Cond::Lt | Cond::Le | Cond::Ne)), &[x, y]) => {
                let gap = self.poly(y).minus(&self.poly(x));
                let [x, y] = [x, y].map(|side| self.span(side, block));
                let mut b = self.host();
                // Sides that move together, as the ends of a row do, keep their order unless the upper one overflows.
                if gap.is_invariant() && cond != Cond::Ne && x.has_high {
                    let (zero, gap) = (b.i64(0), gap.build_wide(&mut b));
                    let highest = b.add(x.high, gap);
                    let (is_above, fits) =
                        (b.compare(cond, zero, gap), b.compare_with(Cond::Le, highest, i32::MAX.into()));
                    return Some(b.and(is_above, fits));
                }
                let below = (x.has_high && y.has_low)
                    .then(|| b.compare(if cond == Cond::Le { cond } else { Cond::Lt }, x.high, y.low));
                let above = (cond == Cond::Ne && y.has_high && x.has_low).then(|| b.compare(Cond::Lt, y.high, x.low));
                below.into_iter().chain(above).reduce(|below, above| b.or(below, above))
            }
            _ => None,
        }
    }

    /// A host condition under which a value, linear in the counters, is computed with no overflow.
    pub fn never_wraps(&mut self, value: Value) -> Option<Value> {
        let sweep = Some(self.sweep_unguarded(value)).filter(|sweep| sweep.is_bounded())?;
        let mut b = self.host();
        let high = sweep.ends(&mut b).1;
        Some(b.compare_with(Cond::Le, high, i32::MAX.into()))
    }

    /// A host condition under which `value & (2^n - 1)` is zero: that this holds of each of the value's terms.
    fn prove_aligned(&mut self, masked: Value) -> Option<Value> {
        let (Op::Binary(BinaryOp::And), &[value, mask]) = (self.func[masked].op, &self.func[masked].args[..]) else {
            return None;
        };
        let bits = self.func.int(mask).filter(|&it| (0..=i32::MAX.into()).contains(&it) && it & (it + 1) == 0)?;
        let mask = self.host().i32(bits as i32);
        // A segment on the heap sets the bit of the greatest alignment that it allows.
        let value = match self.func.as_binary(value) {
            Some((BinaryOp::Or, value, set)) if self.func.int(set).is_some_and(|it| it & bits == 0) => value,
            _ => value,
        };
        let poly = self.poly(value);
        let mut b = self.host();
        let any = poly.vars().into_iter().fold(poly.base().build(&mut b), |any, var| {
            let coefficient = poly.coefficient(var).build(&mut b);
            b.or(any, coefficient)
        });
        // One coefficient that can never be aligned would spoil the guard of every other check.
        let is_hopeless = |var| {
            poly.coefficient(var)
                .as_constant()
                .zip(b.func.int(mask))
                .is_some_and(|(it, mask)| i64::from(it) & mask != 0)
        };
        if poly.vars().into_iter().any(is_hopeless) {
            return None;
        }
        let low_bits = b.and(any, mask);
        Some(b.compare_with(Cond::Eq, low_bits, 0))
    }

    /// A host condition under which `0 <= index < length` whenever `block` runs.
    pub fn prove_within(&mut self, index: &Poly, block: Block, length: Value) -> Option<Value> {
        let sweep = Some(self.sweep(index, block)).filter(|sweep| sweep.is_bounded())?;
        let mut b = self.host();
        let ((low, high), zero, length) = (sweep.ends(&mut b), b.i64(0), b.convert(Type::I64, length));
        let (above, below) = (b.compare(Cond::Le, zero, low), b.compare(Cond::Lt, high, length));
        Some(b.and(above, below))
    }
}
