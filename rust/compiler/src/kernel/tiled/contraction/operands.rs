//! What each side of a contraction computes alone, and how its loads lie in memory.

use cortado_ir::{Builder, Math, Type, UnaryOp, Value};

use super::{Contraction, SUMMED};
use crate::analysis::{Access, Var};
use crate::kernel::pieces::{number_type, to_number};
use crate::kernel::tiled::Space;
use crate::kernel::tiled::speculation::Speculation;
use crate::loops::LoopId;

/// The product of some values of one side, or zero unless each of some conditions has the truth given.
#[derive(Clone, PartialEq)]
pub struct Operand {
    pub factors: Vec<Value>,
    pub masks: Vec<(Value, bool)>,
    pub is_negated: bool,
    pub side: usize,
}

impl Operand {
    pub fn ty(&self, space: &Space) -> Type {
        number_type(space.nest.func.ty(self.factors[0]))
    }

    /// Its value in an iteration, as a number of type `ty`. That is zero unless the iteration `exists`.
    pub(super) fn compute(&self, b: &mut Builder, iteration: &mut Speculation, ty: Type, exists: Value) -> Value {
        let factor = |&factor: &Value| {
            let value = iteration.value(b, factor);
            let number = to_number(b, value);
            b.convert(ty, number)
        };
        let factors: Vec<_> = self.factors.iter().map(factor).collect();
        let mut b = Builder { math: Math::Fast, ..Builder::at(b.func, b.block) };
        let product = factors.into_iter().reduce(|product, it| b.mul(product, it)).expect("there is a factor");
        let value = if self.is_negated { b.unary(UnaryOp::Neg, product) } else { product };
        let counts = self.masks.iter().fold(exists, |all, &(mask, truth)| {
            let mask = iteration.value(&mut b, mask);
            let holds = if truth { mask } else { b.not(mask) };
            b.and(all, holds)
        });
        let zero = b.func.constant(ty, 0);
        b.select(counts, value, zero)
    }

    fn values(&self) -> Vec<Value> {
        self.factors.iter().copied().chain(self.masks.iter().map(|it| it.0)).collect()
    }
}

impl Contraction {
    /// The operands of an iteration as it is written, and the operations that each point is left with.
    pub fn operands(&self, space: &Space) -> (Vec<Operand>, Vec<Value>) {
        let is_given = |value: Value| self.chain.variables.contains(&value) || self.side_of(value).is_some();
        let mut needed = space.slice(&self.chain.nexts, self.chain.innermost(), is_given).expect("it is computable");
        needed.retain(|it| !self.chain.variables.contains(it));
        let operand = |&value: &Value| {
            Some(Operand { factors: vec![value], masks: Vec::new(), is_negated: false, side: self.side_of(value)? })
        };
        (needed.iter().filter_map(operand).collect(), needed.into_iter().filter(|&it| !is_given(it)).collect())
    }

    /// Everything that computing an operand takes.
    pub fn slice(&self, space: &Space, operand: &Operand) -> Vec<Value> {
        space.slice(&operand.values(), self.chain.innermost(), |_| false).expect("it is computable")
    }

    /// An operand's loads that differ between iterations, or those that do not.
    pub fn loads<'s>(&self, space: &'s Space, operand: &Operand, are_moving: bool) -> Vec<&'s Access> {
        let needed = self.slice(space, operand);
        let is_wanted =
            |it: &&Access| needed.contains(&it.inst) && (self.dependence(it.inst) & SUMMED != 0) == are_moving;
        space.accesses.iter().filter(is_wanted).collect()
    }

    /// Whether an operand's neighbours in memory belong to successive iterations, rather than to neighbouring points.
    pub fn runs_inward(&self, space: &Space, operand: &Operand) -> bool {
        let loads = self.loads(space, operand, true);
        let [inward, sideways] =
            [self.summed[0], self.sides[operand.side][0]].map(|id| loads.iter().any(|it| it.is_adjacent_along(id)));
        inward && !sideways
    }

    /// The loop along which neighbouring threads copy an operand.
    pub(super) fn direction(&self, space: &Space, operand: &Operand) -> LoopId {
        if self.runs_inward(space, operand) { self.summed[0] } else { self.sides[operand.side][0] }
    }

    /// An operand's loads that can move a run at a time, and the length of the run.
    pub fn streams<'s>(&self, space: &'s Space, operand: &Operand) -> (Vec<&'s Access>, i32) {
        let (along, mut loads) = (Var::Counter(self.direction(space, operand)), self.loads(space, operand, true));
        loads.retain(|it| space.is_affine(it) && it.index.coefficient(along).as_constant() == Some(1));
        let widest = loads.iter().map(|it| space.nest.func.elem(it.array).max_lanes() as i32).min();
        let run = widest.map_or(1, |it| it.min(operand.ty(space).storage().map_or(1, |it| it.max_lanes() as i32)));
        (loads, run)
    }

    /// The host condition that every stream of some operands is aligned.
    pub fn are_aligned(&self, space: &mut Space, operands: &[Operand]) -> Value {
        let mut conditions = Vec::new();
        for operand in operands {
            let ((streams, run), along) = (self.streams(space, operand), self.direction(space, operand));
            // What a run has past the end of a lone axis is never used, and a stream's stays within an array of
            // whole runs.
            let loads = [true, false].map(|are_moving| self.loads(space, operand, are_moving).len());
            let may_overrun =
                self.sides[operand.side] == [along] && (space.speculates() || loads == [streams.len(), 0]);
            let streams: Vec<_> = streams.into_iter().map(|it| (it.clone(), space.may_stray(it))).collect();
            let mut multiples: Vec<_> = (!may_overrun).then(|| space.count(along)).into_iter().collect();
            for (stream, may_stray) in streams {
                multiples.extend(space.strides(&stream, along, may_overrun || may_stray));
            }
            conditions.push(space.are_multiples(&multiples, run));
        }
        space.nest.host().all(conditions)
    }
}
