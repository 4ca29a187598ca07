//! Scratch arrays of which each iteration fills a stretch of its own, and uses nothing else. The stretch may move and grow
//! with the loops around, as that of the scores does in causal attention:
//!
//! ```text
//! for (t) for (h) { for (s = 0; s <= t; s++) scores[h * width + s] = ...; ... }
//! ```

use cortado_ir::{BinaryOp, Builder, Cond, Type, Value};

use crate::analysis::{Access, Guard, Nest, Poly, Var};
use crate::edit::for_each;
use crate::loops::LoopId;

pub struct Stretch {
    /// The loops around the one that fills it, outermost first, each with its `I32` count.
    pub loops: Vec<(LoopId, Value)>,
    first: Poly,
    length: Poly,
    /// The greatest length, as an `I64` host value.
    pub width: Value,
}

impl Stretch {
    /// `accesses` are all those of one array, in order. None unless the iterations of some loop share their stretches.
    pub fn of(nest: &mut Nest, accesses: &[&Access], guards: &mut Vec<Guard>) -> Option<Stretch> {
        let (&fill, later) = accesses.split_first().filter(|it| it.0.writes())?;
        let id = nest.shape.loops.innermost(fill.block).filter(|&id| nest.is_simple(id))?;
        let (counted, before, var) = (nest.counted[&id], nest.shape.preheader(id), nest.identity(id));
        let mut around: Vec<_> = nest.shape.loops.around(before).collect();
        let parent = *around.first()?;
        let is_entered =
            |id: LoopId| nest.shape.loops[id].parent.is_none_or(|it| nest.always_runs(it, nest.shape.preheader(id)));
        let is_plain = |&id: &LoopId| nest.is_simple(id) && nest.is_rectangular(id) && is_entered(id);
        let rises = counted.steps_by_one(&nest.func) && counted.low.induction.is_some() && counted.cond != Cond::Ne;
        let is_after = |it: &&Access| match nest.shape.loops.contains(id, it.block) {
            true => it.index == fill.index && nest.shape.cfg.dominates(fill.block, it.block),
            false => nest.shape.loops.contains(parent, it.block) && nest.shape.cfg.dominates(before, it.block),
        };
        let is_filled = rises && is_entered(id) && nest.always_runs(id, fill.block);
        let is_filled = is_filled && fill.index.coefficient(var).as_constant() == Some(1);
        (is_filled && around.iter().all(is_plain) && later.iter().all(is_after)).then_some(())?;

        let [start, end] = [counted.low.start, counted.high.start].map(|it| nest.poly(it));
        let length = end.minus(&start).plus(&Poly::constant((counted.cond == Cond::Le).into()));
        let rest = fill.index.minus(&Poly::var(var));
        let first = if matches!(var, Var::Counter(_)) { rest } else { rest.plus(&start) };
        let is_outer = |var: &Var| around.iter().any(|&id| *var == Var::Counter(id));
        let is_shared = around.iter().any(|&id| !first.vars().contains(&nest.identity(id)));
        (is_shared && first.vars().iter().chain(&length.vars()).all(is_outer)).then_some(())?;

        // With these small, no difference below has wrapped around.
        let mut small = vec![(start, before), (end, before), (length.clone(), before)];
        let last = first.plus(&length).minus(&Poly::constant(1));
        for access in later.iter().filter(|it| !nest.shape.loops.contains(id, it.block)) {
            small.extend([access.index.minus(&first), last.minus(&access.index)].map(|gap| (gap, access.block)));
        }
        let (limit, array_length) = (nest.host().i32(1 << 30), nest.host().length(fill.array));
        let mut conditions = vec![nest.prove_within(&fill.index, fill.block, array_length)?];
        for (poly, block) in small {
            conditions.push(nest.prove_within(&poly, block, limit)?);
        }
        let width = nest.sweep(&length, before).ends(&mut nest.host()).1;
        around.reverse();
        let mut loops = Vec::new();
        for id in around {
            let (count, mut b) = (nest.trip(id)?.count, nest.host());
            loops.push((id, b.convert(Type::I32, count)));
        }
        let suits = nest.host().all(conditions);
        (nest.func.bits(suits) != Some(0)).then(|| guards.extend(nest.silent_guard(suits)))?;
        Some(Stretch { loops, first, length, width })
    }

    /// Builds the index of its first element, which the header of the innermost loop computes.
    pub fn first(&self, nest: &mut Nest) -> Value {
        let (zero, mut counters) = (nest.host().i32(0), Vec::new());
        for &(id, _) in &self.loops {
            counters.push(nest.shape.carry(&mut nest.func, id, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1)));
        }
        let header = nest.shape.header(self.loops.last().expect("some loop shares it").0);
        let first = self.evaluate(&mut Builder::at(&mut nest.func, header), &self.first, &counters);
        for &(id, _) in &self.loops {
            nest.shape.rehome(&nest.func, &[nest.shape.header(id), nest.shape.latch(id)]);
        }
        first
    }

    fn evaluate(&self, b: &mut Builder, poly: &Poly, counters: &[Value]) -> Value {
        self.loops.iter().zip(counters).fold(poly.base().build(b), |sum, (&(id, _), &counter)| {
            let factor = poly.coefficient(Var::Counter(id)).build(b);
            let term = b.mul(factor, counter);
            b.add(sum, term)
        })
    }

    fn moves_along(&self, id: LoopId) -> bool {
        self.first.vars().contains(&Var::Counter(id))
    }

    /// The host condition that the last iteration of each loop along which it stays in place overwrites the others'.
    pub fn never_shrinks(&self, b: &mut Builder) -> Value {
        let still = self.loops.iter().filter(|it| !self.moves_along(it.0));
        let growths: Vec<_> = still.map(|it| self.length.coefficient(Var::Counter(it.0)).build(b)).collect();
        let zero = b.i32(0);
        let conditions: Vec<_> = growths.into_iter().map(|it| b.compare(Cond::Le, zero, it)).collect();
        b.all(conditions)
    }

    /// Builds loops over the elements of those last iterations, in order. `body` takes the iteration's number, the
    /// element's place in the stretch, and its index. `counters` are those of the loops that have been built.
    pub fn for_each_last(&self, b: &mut Builder, counters: &[Value], body: &mut dyn FnMut(&mut Builder, [Value; 3])) {
        let (zero, one) = (b.i32(0), b.i32(1));
        let Some(&(id, count)) = self.loops.get(counters.len()) else {
            let number = self.loops.iter().zip(counters).fold(zero, |outer, (&(_, count), &own)| {
                let before = b.mul(outer, count);
                b.add(before, own)
            });
            let [first, length] = [&self.first, &self.length].map(|it| self.evaluate(b, it, counters));
            return for_each(b, [zero, length, one], |b, column| {
                let index = b.add(first, column);
                body(b, [number, column, index]);
            });
        };
        if self.moves_along(id) {
            for_each(b, [zero, count, one], |b, counter| self.for_each_last(b, &[counters, &[counter]].concat(), body));
        } else {
            let last = b.sub(count, one);
            self.for_each_last(b, &[counters, &[last]].concat(), body);
        }
    }
}
