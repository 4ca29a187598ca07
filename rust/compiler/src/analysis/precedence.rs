//! Directed dependences: whether one access can touch an element before another access touches it.
//!
//! It can if some loop around both is in an earlier iteration for the first, with the loops outside it in the same; or
//! if all are in the same and it stands first. Each case is an equation between the two subscripts. A triangular loop is
//! counted from its moving end, so that a box of unknowns keeps the triangle's shape. In
//!
//! ```text
//! for (i) for (k = i + 1; k < n; k++) b[i] += b[k];
//! ```
//!
//! the store at `i` and the load `d` iterations later meet if `i = (i + d) + 1 + c`. No `d >= 1` and `c >= 0` solve
//! that, so the load only ever sees what the array held before the nest.

use cortado_ir::{BinaryOp, Block, Cond, Op, Type, Value, apart};

use super::facts::Relation;
use super::{Access, Nest, Poly, Var};
use crate::loops::LoopId;

/// Stands for a count that is not known, in guessing whether an equation has a solution.
const TYPICAL_TRIP: i64 = 16;
/// The same, where the guess must hold at nearly every size.
const LEAST_TRIP: i64 = 2;

#[derive(Clone, Copy)]
enum Unknown {
    /// By how many iterations of a loop, or steps of its variable, one access is later.
    Distance(LoopId),
    /// A number below a loop's count.
    Below(LoopId),
    /// As it is when a block runs.
    Var(Var, Block),
}

/// `base + sum(factor * unknown) = 0`, with invariant factors. The first unknown is a distance if there is one.
struct Equation {
    base: Poly,
    terms: Vec<(Poly, Unknown)>,
}

impl Nest {
    /// The host condition that `first` never touches an element of an array before `second` does.
    pub fn never_precedes(&mut self, first: &Access, second: &Access) -> Value {
        let whole = self.has_no_case(self.cases(first, second));
        let Some((pairs, are_unique)) = self.mirrored_cells([first, second]) else { return whole };
        let by_cell = self.has_no_case(self.cases_of(first, second, &pairs.each_ref().map(|[x, y]| (x, y))));
        let mut b = self.host();
        let by_cell = b.and(are_unique, by_cell);
        b.or(whole, by_cell)
    }

    fn has_no_case(&mut self, cases: Vec<Vec<Equation>>) -> Value {
        cases.into_iter().fold(self.host().bool(true), |all, equations| {
            let each: Vec<_> = equations.iter().filter_map(|it| self.has_no_solution(it)).collect();
            let mut b = self.host();
            let any = each.into_iter().fold(b.bool(false), |any, it| b.or(any, it));
            b.and(all, any)
        })
    }

    /// A guess at the opposite, before the sizes are known. It takes different strides to be different dimensions.
    pub fn seems_to_precede(&self, first: &Access, second: &Access) -> bool {
        self.cases(first, second)
            .iter()
            .any(|equations| equations.iter().all(|it| self.seems_solvable(it, TYPICAL_TRIP)))
    }

    /// The same, but only where it is in an earlier iteration of a loop around both.
    pub fn seems_carried(&self, first: &Access, second: &Access) -> bool {
        let is_carried = |it: &Equation| matches!(it.terms.first(), Some((_, Unknown::Distance(_))));
        self.cases(first, second)
            .iter()
            .any(|equations| equations.iter().all(|it| is_carried(it) && self.seems_solvable(it, TYPICAL_TRIP)))
    }

    /// Whether a loop seems sure to carry a dependence between two accesses, unless a test of the data prevents them.
    pub(super) fn seems_to_carry(&self, id: LoopId, first: &Access, second: &Access) -> bool {
        let is_counter = |var: &Var| self.shape.loops.all().any(|it| self.identity(it.id) == *var);
        let is_loop_test = |it: &Relation| {
            self.counted.values().any(|own| {
                [own.low, own.high]
                    .iter()
                    .zip([it.x, it.y])
                    .all(|(side, value)| side.induction.map_or(side.start, |it| it.param) == value)
            })
        };
        let narrows = |it: Relation| {
            let vars: Vec<_> = [it.x, it.y].iter().flat_map(|&side| self.poly(side).vars()).collect();
            // Where the subscripts are the same, a limit that involves another loop leaves many iterations to an element.
            let is_harmless = first.index == second.index && it.cond != Cond::Eq && vars != [self.identity(id)];
            !vars.is_empty()
                && vars.iter().all(is_counter)
                && it.cond != Cond::LtUnsigned
                && !is_harmless
                && !is_loop_test(&it)
        };
        let is_plain = |it: &Access| {
            let is_inside = it.private.is_empty() && self.shape.loops.contains(id, it.block);
            is_inside && it.index.vars().iter().all(is_counter) && !self.relations(it.block).any(narrows)
        };
        let depth = self.shape.loops.around(self.shape.preheader(id)).count();
        is_plain(first) && is_plain(second) && {
            let equations = &self.cases(first, second)[depth];
            !equations.is_empty() && equations.iter().all(|it| self.seems_solvable(it, LEAST_TRIP))
        }
    }

    /// For each way in which it could be earlier, equations that would all have to hold.
    fn cases(&self, first: &Access, second: &Access) -> Vec<Vec<Equation>> {
        let cells = first.cell.iter().flatten().zip(second.cell.iter().flatten());
        let subscripts: Vec<_> = cells.chain([(&first.index, &second.index)]).collect();
        self.cases_of(first, second, &subscripts)
    }

    fn cases_of(&self, first: &Access, second: &Access, subscripts: &[(&Poly, &Poly)]) -> Vec<Vec<Equation>> {
        let mut common: Vec<_> =
            self.shape.loops.around(first.block).filter(|&id| self.shape.loops.contains(id, second.block)).collect();
        common.reverse();
        let place = |it: &Access| {
            (self.shape.rank(it.block), self.func[it.block].insts.iter().position(|&inst| inst == it.inst))
        };
        let case = |level: usize| {
            let equation = |&(x, y): &(&Poly, &Poly)| {
                self.equation([(x, first.block), (y, second.block)], &common[..level], common.get(level).copied())
            };
            subscripts.iter().filter_map(equation).collect()
        };
        (0..common.len() + usize::from(place(first) < place(second))).map(case).collect()
    }

    /// Both are in one iteration of each of the `same` loops, and the second in a later one of `later`.
    fn equation(&self, sides: [(&Poly, Block); 2], same: &[LoopId], later: Option<LoopId>) -> Option<Equation> {
        let (mut terms, mut common) = (Vec::new(), Poly::default());
        let is_shared = |var: Var| match var {
            _ if same.iter().chain(&later).any(|&id| self.identity(id) == var) => true,
            Var::Value(value) => {
                self.shape.loops.innermost(self.shape.homes[value]).is_some_and(|id| same.contains(&id))
            }
            Var::Counter(_) => false,
        };
        for ((poly, block), sign) in sides.into_iter().zip([1, -1]) {
            let mut poly = poly.scaled(sign);
            poly = self.counted_from_ends(poly, block, &|var| !is_shared(var), &mut terms)?;
            if let Some(id) = later.filter(|_| sign < 0) {
                let step = match self.identity(id) {
                    Var::Counter(_) => 1,
                    Var::Value(_) => self.func.int(self.counted[&id].variable().step)? as i32,
                };
                terms.insert(0, (poly.coefficient(self.identity(id)).scaled(step), Unknown::Distance(id)));
            }
            for var in poly.vars().into_iter().filter(|&var| !is_shared(var)).collect::<Vec<_>>() {
                let factor = poly.coefficient(var);
                poly = poly.minus(&factor.times(&Poly::var(var))?);
                terms.push((factor, Unknown::Var(var, block)));
            }
            common = common.plus(&poly);
        }
        let common = self.counted_from_ends(common, sides[0].1, &is_shared, &mut terms)?;
        terms.extend(common.vars().into_iter().map(|var| (common.coefficient(var), Unknown::Var(var, sides[0].1))));
        Some(Equation { base: common.base(), terms })
    }

    /// Replaces the `wanted` identities of the triangular loops around a block by their moving ends, and adds a term for
    /// how far each is from there.
    fn counted_from_ends(
        &self,
        mut poly: Poly,
        block: Block,
        wanted: &dyn Fn(Var) -> bool,
        terms: &mut Vec<(Poly, Unknown)>,
    ) -> Option<Poly> {
        for id in self.shape.loops.around(block).filter(|&id| wanted(self.identity(id)) && self.is_in_body(id, block)) {
            let (var, factor) = (self.identity(id), poly.coefficient(self.identity(id)));
            if let Some((end, direction)) = self.moving_end(id).filter(|_| factor != Poly::default()) {
                poly = poly.plus(&factor.times(&end.minus(&Poly::var(var)))?);
                terms.push((factor.scaled(direction), Unknown::Below(id)));
            }
        }
        Some(poly)
    }

    /// What a triangular loop's identity is at the end that moves, and which way it goes from there.
    fn moving_end(&self, id: LoopId) -> Option<(Poly, i32)> {
        let counted = self
            .counted
            .get(&id)
            .filter(|it| !self.is_rectangular(id) && it.steps_by_one(&self.func) && it.cond != Cond::Ne)?;
        self.known_trip(id)?;
        Some(match self.identity(id) {
            Var::Value(_) => (self.poly(counted.variable().start), self.func.int(counted.variable().step)? as i32),
            Var::Counter(_) if self.fixed_gap(id).is_some() => return None,
            Var::Counter(_) => {
                let gap = self.poly(counted.high.start).minus(&self.poly(counted.low.start));
                (gap.minus(&Poly::constant((counted.cond == Cond::Lt).into())), -1)
            }
        })
    }

    /// A host condition. None if an unknown has no limits.
    fn has_no_solution(&mut self, Equation { base, terms }: &Equation) -> Option<Value> {
        let (mut args, mut is_counted) = (vec![base.build_wide(&mut self.host())], self.host().bool(true));
        if !matches!(terms.first(), Some((_, Unknown::Distance(_)))) {
            args.extend([0, 1, 1].map(|it| self.host().i64(it)));
        }
        for (factor, unknown) in terms {
            let [low, high] = match *unknown {
                Unknown::Distance(id) | Unknown::Below(id) => {
                    let (trip, mut b) = (self.trip(id)?, self.host());
                    is_counted = b.all([is_counted, trip.known, trip.ends]);
                    [b.i64(matches!(unknown, Unknown::Distance(_)).into()), b.binary_with(BinaryOp::Sub, trip.count, 1)]
                }
                Unknown::Var(var, block) => {
                    Some(self.var_span(var, block).0).filter(|it| it.is_bounded()).map(|it| [it.low, it.high])?
                }
            };
            args.extend([factor.build_wide(&mut self.host()), low, high]);
        }
        let mut b = self.host();
        let is_apart = b.op(Op::Apart, Type::Bool, &args);
        Some(b.and(is_counted, is_apart))
    }

    fn seems_solvable(&self, Equation { base, terms }: &Equation, trip: i64) -> bool {
        let last = |id: LoopId| self.constant_trip(id).unwrap_or(trip) - 1;
        let is_counter = |var: Var| self.shape.loops.all().any(|it| self.identity(it.id) == var);
        let range = |unknown: Unknown| match unknown {
            Unknown::Distance(id) => [1, last(id)],
            Unknown::Below(id) | Unknown::Var(Var::Counter(id), _) => [0, last(id)],
            Unknown::Var(..) => [-trip, trip],
        };
        let is_solvable = |(monomial, _): (&[Value], i32)| {
            let part = |poly: &Poly| poly.monomials().find(|it| it.0 == monomial).map_or(0, |it| it.1.into());
            let own = terms.iter().flat_map(|(factor, unknown)| [[part(factor)].as_slice(), &range(*unknown)].concat());
            !apart(&[part(base), 0, 1, 1].into_iter().chain(own).collect::<Vec<_>>())
        };
        // What the data holds can reach from one dimension into another.
        terms.iter().any(|it| matches!(it.1, Unknown::Var(var, _) if !is_counter(var)))
            || terms.iter().map(|it| &it.0).chain([base]).flat_map(Poly::monomials).all(is_solvable)
    }
}
