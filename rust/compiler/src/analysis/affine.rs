//! Dependence analysis by linear inequalities, which holds for every iteration of the loops around at once.
//!
//! A [`Pair`] stands for two runs of some code. It knows the bounds of the loops around each and the tests on the way
//! there, with the sizes as further unknowns. In
//!
//! ```text
//! for (k) for (i = k + 1; i < n; i++) a[i * n + k] /= a[k * n + k];
//! ```
//!
//! the store and the load meet only if `i = k`, which `i >= k + 1` rules out whatever `k` and `n` are. Java's arithmetic
//! wraps around and a long row runs into the next, so each answer comes with host conditions that neither happens.

use cortado_ir::{BinaryOp, Block, Cond, Type, Value};

use super::inequalities::{Linear, has_solution};
use super::{Access, Nest, Poly, Relation, Var};
use crate::edit::incoming;
use crate::loops::LoopId;

/// Each `!=` doubles the systems to solve.
const MAX_UNEQUAL: usize = 3;

/// A variable or an invariant, and which of the two runs it belongs to unless it is the same in both.
type Unknown = (Var, Option<usize>);
pub type Form = Linear<Unknown>;

pub struct Pair<'n> {
    pub nest: &'n mut Nest,
    /// Both runs are within one run of this loop.
    within: LoopId,
    blocks: [Block; 2],
    /// None is negative.
    facts: Vec<Form>,
    /// None is zero.
    unequal: Vec<Form>,
    described: Vec<Unknown>,
    pub conditions: Vec<Value>,
}

impl<'n> Pair<'n> {
    pub fn of_blocks(nest: &'n mut Nest, within: LoopId, blocks: [Block; 2]) -> Pair<'n> {
        let (facts, unequal, described, conditions) = Default::default();
        let mut pair = Pair { nest, within, blocks, facts, unequal, described, conditions };
        for (side, block) in blocks.into_iter().enumerate() {
            let loops: Vec<_> =
                pair.nest.shape.loops.around(block).filter(|&id| pair.nest.is_in_body(id, block)).collect();
            loops.into_iter().for_each(|id| _ = pair.describe_loop(id, side));
            pair.nest.relations(block).collect::<Vec<_>>().into_iter().for_each(|it| pair.relate(it, side));
        }
        pair
    }

    /// Two accesses at one element of one array.
    pub fn meeting(nest: &'n mut Nest, within: LoopId, accesses: [&Access; 2]) -> Pair<'n> {
        let mut pair = Pair::of_blocks(nest, within, accesses.map(|it| it.block));
        // What both subscripts have alike needs no dimensions, and so no conditions on them.
        let is_plain = pair.equate([&accesses[0].index, &accesses[1].index], 4);
        if !is_plain || accesses.iter().any(|it| it.cell.is_some()) {
            let widths = accesses.map(|it| pair.nest.widths(it)).into_iter().max_by_key(|it| it.as_ref().map(Vec::len));
            let [first, second] = accesses.map(|it| pair.nest.dimensions(it, widths.as_ref()?.as_deref()));
            let Some((first, second)) = first.zip(second) else {
                pair.equate([&accesses[0].index, &accesses[1].index], i32::MAX);
                return pair;
            };
            first.subscripts.iter().zip(&second.subscripts).for_each(|(x, y)| _ = pair.equate([x, y], i32::MAX));
            pair.conditions.extend(first.conditions.into_iter().chain(second.conditions));
        }
        pair
    }

    /// Whether the facts can hold with none of these negative.
    pub fn is_possible(&self, further: &[Form]) -> bool {
        let unequal = &self.unequal[..self.unequal.len().min(MAX_UNEQUAL)];
        let known = [&self.facts, further].concat();
        let is_case_possible = |signs: usize| {
            let case = unequal
                .iter()
                .enumerate()
                .map(|(at, it)| it.scaled(if signs >> at & 1 == 0 { 1 } else { -1 }).shifted(-1));
            has_solution(known.iter().cloned().chain(case).collect())
        };
        has_solution(known.clone()) && (unequal.is_empty() || (0..1 << unequal.len()).any(is_case_possible))
    }

    /// A number that rises with the iterations of a loop around one side.
    pub fn position(&mut self, id: LoopId, side: usize) -> Option<Form> {
        let own = Linear::of(self.unknown(self.nest.identity(id), side));
        let Var::Value(_) = self.nest.identity(id) else { return Some(own) };
        self.require_no_wrap(id)?;
        Some(own.scaled(self.nest.func.int(self.nest.counted[&id].variable().step)?.signum()))
    }

    /// An `I32` on one side.
    pub fn value(&mut self, value: Value, side: usize) -> Form {
        self.exact(&self.nest.poly(value), side).unwrap_or_else(|| Linear::of(self.unknown(Var::Value(value), side)))
    }

    /// None unless it is linear, and can be shown not to wrap around.
    pub fn exact(&mut self, poly: &Poly, side: usize) -> Option<Form> {
        let form = self.linear(poly, side)?;
        self.require_small(&form)?;
        Some(form)
    }

    fn linear(&mut self, poly: &Poly, side: usize) -> Option<Form> {
        let mut form = Linear::constant(poly.constant_term().into());
        for (values, factor) in poly.monomials().filter(|it| !it.0.is_empty()) {
            let &[value] = values else { return None };
            form = form.plus(factor.into(), &Linear::of(self.unknown(Var::Value(value), side)));
        }
        for var in poly.vars() {
            form = form.plus(poly.coefficient(var).as_constant()?.into(), &Linear::of(self.unknown(var, side)));
        }
        Some(form)
    }

    fn is_shared(&self, var: Var) -> bool {
        match var {
            Var::Counter(id) => !self.nest.shape.loops.contains(self.within, self.nest.shape.header(id)),
            Var::Value(value) => !self.nest.shape.is_inside(self.within, value),
        }
    }

    fn unknown(&mut self, var: Var, side: usize) -> Unknown {
        let unknown = (var, (!self.is_shared(var)).then_some(side));
        if let Var::Value(value) = var
            && self.nest.func.ty(value) == Type::I32
            && !self.described.contains(&unknown)
        {
            self.described.push(unknown);
            for (op, sign) in [(BinaryOp::Min, 1), (BinaryOp::Max, -1)] {
                for limit in self.nest.extreme_of(value, op).into_iter().flatten() {
                    let gap = self.value(limit, side).minus(&Linear::of(unknown));
                    self.facts.push(gap.scaled(sign));
                }
            }
        }
        unknown
    }

    /// Adds the conditions under which a form is within the range of an `int`.
    fn require_small(&mut self, form: &Form) -> Option<()> {
        let weight: i64 = form.terms.values().map(|it| it.abs()).sum();
        let is_int = |var: Var| matches!(var, Var::Value(it) if self.nest.func.ty(it) == Type::I32);
        if weight == 0
            || (form.constant == 0
                && form.terms.iter().all(|(it, &factor)| factor == weight && weight == 1 && is_int(it.0)))
        {
            return Some(());
        }
        let (limit, mut conditions) = ((i64::from(i32::MAX) - form.constant.abs()) / weight, Vec::new());
        for &(var, side) in form.terms.keys() {
            let (span, _) = match var {
                Var::Value(value) if self.nest.is_invariant(value) => (self.nest.span(value, self.blocks[0]), false),
                _ => self.nest.var_span(var, self.blocks[side.unwrap_or(0)]),
            };
            let mut b = span.is_bounded().then(|| self.nest.host())?;
            let least = b.i64(-limit);
            conditions.extend([b.compare(Cond::Le, least, span.low), b.compare_with(Cond::Le, span.high, limit)]);
        }
        conditions.iter().all(|&it| self.nest.func.bits(it) != Some(0)).then(|| self.conditions.extend(conditions))
    }

    fn require_no_wrap(&mut self, id: LoopId) -> Option<()> {
        if !self.nest.counted[&id].is_plain(&self.nest.func) {
            let trip = self.nest.known_trip(id)?;
            self.conditions.extend([trip.known, trip.ends]);
        }
        Some(())
    }

    fn describe_loop(&mut self, id: LoopId, side: usize) -> Option<()> {
        if let counter @ Var::Counter(_) = self.nest.identity(id) {
            let counter = Linear::of(self.unknown(counter, side));
            self.facts.push(counter);
        }
        let counted = *self.nest.counted.get(&id).filter(|it| it.cond != Cond::Ne)?;
        let [x, y] = [counted.low, counted.high].map(|it| it.induction.map_or(it.start, |it| it.param));
        [x, y]
            .iter()
            .all(|&it| self.nest.func.ty(it) == Type::I32)
            .then(|| self.relate(Relation { cond: counted.cond, x, y }, side))?;
        let Var::Value(variable) = self.nest.identity(id) else { return None };
        self.require_no_wrap(id)?;
        let direction = self.nest.func.int(counted.variable().step)?.signum();
        let gone = self.value(variable, side).minus(&self.value(counted.variable().start, side));
        self.facts.push(gone.scaled(direction));
        Some(())
    }

    fn relate(&mut self, Relation { cond, x, y }: Relation, side: usize) {
        let gap = self.value(y, side).minus(&self.value(x, side));
        match cond {
            Cond::Lt => self.facts.push(gap.shifted(-1)),
            Cond::Le => self.facts.push(gap),
            Cond::Eq => self.facts.extend([gap.scaled(-1), gap]),
            Cond::Ne if !self.unequal.contains(&gap) => self.unequal.push(gap),
            _ => {}
        }
    }

    /// Adds that a subscript of each side is the same, if what they do not have alike is linear with small factors.
    fn equate(&mut self, [x, y]: [&Poly; 2], max_factor: i32) -> bool {
        let own = |poly: &Poly| {
            let terms = poly.vars().into_iter().filter(|&var| !self.is_shared(var));
            terms.fold(Poly::default(), |sum, var| sum.plus(&poly.term(var)))
        };
        let second = own(y);
        let sides = self.linear(&x.minus(&y.minus(&second)), 0).zip(self.linear(&second, 1));
        let Some((first, second)) =
            sides.filter(|it| it.0.terms.values().chain(it.1.terms.values()).all(|it| it.abs() <= max_factor.into()))
        else {
            return false;
        };
        // Two runs of an `int` loop that are 2^32 iterations apart do not exist.
        let is_counter = |form: &Form| {
            let is_int = |var: Var| matches!(var, Var::Counter(id) if self.nest.has_int_counter(id) && self.nest.counted[&id].is_plain(&self.nest.func));
            form.constant == 0 && matches!(form.terms.iter().collect::<Vec<_>>()[..], [(it, 1 | -1)] if is_int(it.0))
        };
        let are_alike = is_counter(&first) && is_counter(&second) && first.terms.values().eq(second.terms.values());
        let is_exact = are_alike || (self.require_small(&first).is_some() && self.require_small(&second).is_some());
        self.facts.extend([first.minus(&second), second.minus(&first)].into_iter().filter(|_| is_exact));
        is_exact
    }
}

impl Nest {
    /// Whether two accesses inside a loop may be to one array, where [`Nest::arrays_are_distinct`] holds.
    pub fn may_alias(&self, id: LoopId, a: &Access, b: &Access) -> bool {
        let is_outer = |it: &Value| !self.shape.is_inside(id, *it) && b.private.contains(it);
        (a.may_share(b) || a.private.iter().any(is_outer))
            && (a.array == b.array || !self.are_swapped(id, [a.array, b.array]))
    }

    /// Whether two variables of a loop around this one start as different arrays, and only ever change places.
    fn are_swapped(&self, id: LoopId, pair: [Value; 2]) -> bool {
        let home = self.shape.homes[pair[0]];
        let is_variable = |it: &Value| !self.shape.is_inside(id, *it) && self.func[home].params.contains(it);
        if self.is_invariant(pair[0]) || !pair.iter().all(is_variable) {
            return false;
        }
        let [first, second] = pair.map(|it| incoming(&self.func, &self.shape.cfg, home, it));
        first.into_iter().zip(second).all(|((_, x), (_, y))| {
            let is_given = |it: Value| self.func.params().contains(&it);
            x != y && ((pair.contains(&x) && pair.contains(&y)) || (is_given(x) && is_given(y)))
        })
    }

    /// The pairs of some accesses inside a loop that may be to one array, one of them writing it. Each comes both ways.
    pub fn conflicts<'a>(&self, id: LoopId, accesses: &'a [Access]) -> Vec<[&'a Access; 2]> {
        let inside = || accesses.iter().filter(|it| self.shape.loops.contains(id, it.block));
        let pairs = inside().flat_map(|a| inside().map(move |b| [a, b]));
        pairs.filter(|[a, b]| (a.writes() || b.writes()) && self.may_alias(id, a, b)).collect()
    }

    /// The host conditions under which one access never touches what the other does in a later iteration of a loop.
    pub fn never_carried(&mut self, id: LoopId, accesses: [&Access; 2]) -> Option<Vec<Value>> {
        let mut pair = Pair::meeting(self, id, accesses);
        let later = pair.position(id, 1)?.above(&pair.position(id, 0)?);
        (!pair.is_possible(&[later])).then_some(pair.conditions)
    }

    /// Whether the root carries a dependence that no offset in the subscripts can avoid. Only its bounds or its branches
    /// still could.
    pub fn may_well_carry(&mut self) -> bool {
        let (root, mut accesses) = (self.root, self.accesses());
        accesses.retain(|it| !self.is_scattered(it) || it.cell.is_some());
        let is_telling = |[a, b]: &[&Access; 2]| {
            a.array == b.array && a.index != b.index && a.accumulation.zip(b.accumulation).is_none()
        };
        self.conflicts(root, &accesses).into_iter().filter(is_telling).any(|pair| {
            let widths = self.widths(pair[0]);
            let [Some(first), Some(second)] = pair.map(|it| self.dimensions(it, widths.as_deref())) else {
                return false;
            };
            let is_near = |(x, y): (&Poly, &Poly)| {
                x.base().minus(&y.base()).as_constant().is_some_and(|it| it.unsigned_abs() <= 2)
            };
            first.subscripts.iter().zip(&second.subscripts).all(is_near) && self.never_carried(root, pair).is_none()
        })
    }

    /// The host conditions under which a loop's iterations share no written element, in any one run of it.
    pub fn is_parallel_inside(&mut self, id: LoopId, accesses: &[Access]) -> Option<Vec<Value>> {
        let each = self.conflicts(id, accesses).into_iter().map(|pair| self.never_carried(id, pair));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    /// The host conditions under which a load sees only what was there before a run of a loop.
    pub fn is_upward_exposed(&mut self, id: LoopId, load: &Access, accesses: &[Access]) -> Option<Vec<Value>> {
        let mut conditions = Vec::new();
        for store in accesses.iter().filter(|it| it.writes()) {
            if self.shape.loops.contains(id, store.block) && self.may_alias(id, store, load) {
                let follows = self.follows_within(id, store, load);
                let mut pair = Pair::meeting(self, id, [store, load]);
                let later = pair.position(id, 1)?.above(&pair.position(id, 0)?).shifted(follows.into());
                (!pair.is_possible(&[later])).then(|| conditions.extend(pair.conditions))?;
            }
        }
        Some(conditions).filter(|_| load.private.iter().all(|&it| !self.shape.is_inside(id, it)))
    }

    /// Whether one access can come after another within an iteration of a loop.
    pub fn follows_within(&self, id: LoopId, first: &Access, second: &Access) -> bool {
        let stops = |block: Block| block == self.shape.header(id) || !self.shape.loops.contains(id, block);
        let position = |it: &Access| self.func[it.block].insts.iter().position(|&inst| inst == it.inst);
        let mut onward = self.func[first.block].end.edges().iter().filter(|it| !stops(it.block));
        (first.block == second.block && position(first) < position(second))
            || onward.any(|it| crate::edit::reachable(&self.func, it.block, stops).contains(&second.block))
    }
}
