//! Subscripts that are not linear, but still differ in every iteration: rotations, `i ^ 1` and bit reversals.

use cortado_ir::{BinaryOp, Cond, Op, Type, UnaryOp, Value};

use super::{Access, Nest, Poly, Var};
use crate::loops::LoopId;

/// How many operations deep a subscript is followed.
const MAX_DEPTH: u32 = 6;
/// No sum of a modulus and a remainder overflows.
const MAX_MODULUS: i64 = 1 << 30;

impl Nest {
    /// The parts of a subscript that are not loop counters, so that analysis cannot follow them.
    pub fn opaque_vars(&self, index: &Poly) -> Vec<Var> {
        index.vars().into_iter().filter(|&var| self.shape.loops.all().all(|it| self.identity(it.id) != var)).collect()
    }

    pub fn is_scattered(&self, access: &Access) -> bool {
        !self.opaque_vars(&access.index).is_empty()
    }

    /// The host condition that two accesses with one such subscript never meet in different iterations of a loop.
    pub(super) fn permuted_apart(&mut self, [a, b]: [&Access; 2], id: LoopId) -> Option<Value> {
        let is_alike = a.index == b.index && !a.index.vars().contains(&self.identity(id)) && self.has_int_counter(id);
        let [var @ Var::Value(value)] = self.opaque_vars(&a.index)[..] else { return None };
        // The test may fail for a loop that is parallel all the same, which its author may have vouched for.
        let differs = (is_alike && !self.func[self.shape.header(id)].vouched)
            .then(|| self.differs_each_time(value, id, MAX_DEPTH))??;
        let apart = self.subscripts_apart([&a.index, &b.index], [a.block, b.block], Some(var))?;
        Some(self.host().and(differs, apart))
    }

    /// The host condition that an `int` follows from a loop's counter alone, and is another in each iteration.
    fn differs_each_time(&mut self, value: Value, id: LoopId, depth: u32) -> Option<Value> {
        let (poly, inst, depth) = (self.poly(value), self.func[value].clone(), depth.checked_sub(1)?);
        let [var] = poly.vars()[..] else { return None };
        (inst.ty == Type::I32 && poly.coefficient(var).as_constant()? % 2 != 0).then_some(())?;
        let fixed = |nest: &Nest, x: Value, y: Value| [[x, y], [y, x]].into_iter().find(|it| nest.is_invariant(it[1]));
        match (var, inst.op, &inst.args[..]) {
            _ if var == self.identity(id) => Some(self.host().bool(true)),
            (Var::Value(inner), ..) if inner != value => self.differs_each_time(inner, id, depth),
            (_, Op::Binary(BinaryOp::Xor), &[x, y]) => self.differs_each_time(fixed(self, x, y)?[0], id, depth),
            (_, Op::Unary(UnaryOp::ReverseBits), &[x]) => self.differs_each_time(x, id, depth),
            (_, Op::Binary(BinaryOp::And), &[x, y]) => {
                let [x, mask] = fixed(self, x, y)?;
                let (count, odd) =
                    (self.known_trip(id)?.count, self.poly(x).coefficient(self.identity(id)).as_constant()? % 2 != 0);
                let mut b = (odd && self.poly(x).vars() == [Var::Counter(id)]).then(|| self.host())?;
                let mask = b.op(Op::ZeroExtend, Type::I64, &[mask]);
                let size = b.binary_with(BinaryOp::Add, mask, 1);
                let stray = b.and(mask, size);
                let conditions = [b.compare_with(Cond::Eq, stray, 0), b.compare(Cond::Le, count, size)];
                Some(b.all(conditions))
            }
            (_, Op::Binary(BinaryOp::ShrUnsigned), &[x, count])
                if self.func[x].op == Op::Unary(UnaryOp::ReverseBits) && self.is_invariant(count) =>
            {
                let source = self.func[x].args[0];
                let (differs, span) =
                    (self.differs_each_time(source, id, depth)?, self.span(source, self.shape.homes[x]));
                let mut b = self.host();
                let (all, zero) = (b.i32(-1), b.i64(0));
                let most = b.binary(BinaryOp::ShrUnsigned, all, count);
                let most = b.op(Op::ZeroExtend, Type::I64, &[most]);
                let conditions = [differs, b.compare(Cond::Le, zero, span.low), b.compare(Cond::Le, span.high, most)];
                Some(b.all(conditions))
            }
            _ => self.rotates(value, id),
        }
    }

    /// A value that is congruent to a run of consecutive numbers, which is no longer than the modulus.
    fn rotates(&mut self, value: Value, id: LoopId) -> Option<Value> {
        let mut modulus = None;
        let run = self
            .congruent_to(value, &mut modulus, MAX_DEPTH)
            .filter(|it| it.unit_stride(self.identity(id)).is_some())?;
        let sweep = Some(self.sweep(&run, self.shape.homes[value])).filter(|it| it.is_bounded())?;
        let mut b = self.host();
        let ((low, high), modulus, least) = (sweep.ends(&mut b), modulus?.build_wide(&mut b), b.i64(-MAX_MODULUS));
        let within = [modulus, high].map(|it| b.compare_with(Cond::Le, it, MAX_MODULUS));
        let conditions =
            [b.compare(Cond::Lt, sweep.width, modulus), b.compare(Cond::Lt, least, low), within[0], within[1]];
        Some(b.all(conditions))
    }

    /// What a value is before a `modulus` is added to it, taken from it or divided into it. Sets that if it is not known.
    fn congruent_to(&self, value: Value, modulus: &mut Option<Poly>, depth: u32) -> Option<Poly> {
        let (poly, inst, depth) = (self.poly(value), &self.func[value], depth.checked_sub(1)?);
        let mut is_modulus =
            |found: Poly| found.is_invariant() && *modulus.get_or_insert_with(|| found.clone()) == found;
        match (&poly.vars()[..], inst.op, &inst.args[..]) {
            (_, Op::Binary(BinaryOp::Rem), &[x, n]) => {
                is_modulus(self.poly(n)).then(|| self.congruent_to(x, modulus, depth))?
            }
            (_, Op::Select, &[_, x, y]) => {
                let gap = self.poly(x).minus(&self.poly(y));
                let is_negative = gap.monomials().all(|it| it.1 < 0);
                let (lesser, gap) = if is_negative { (x, gap.scaled(-1)) } else { (y, gap) };
                is_modulus(gap).then(|| self.congruent_to(lesser, modulus, depth))?
            }
            (&[Var::Value(inner)], ..) if inner != value && self.func[inner].op == Op::Binary(BinaryOp::Rem) => {
                is_modulus(poly.minus(&self.poly(inner))).then(|| self.congruent_to(inner, modulus, depth))?
            }
            _ => Some(poly),
        }
    }
}
