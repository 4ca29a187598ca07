//! Dependence analysis: whether two iterations of a loop can touch the same element, one of them writing it.
//!
//! Each loop is tested on its own, with every other loop of the nest free to take any of its values. So any set of
//! loops that pass can be spread over threads together, whatever their order.

use cortado_ir::{Block, Cond, Function, Op, Refusal, Type, Value, Values, apart};
use rustc_hash::FxHashSet;

use super::poly::Poly;
use super::{Access, Nest, Var};
use crate::loops::LoopId;
use crate::refusals::{self, Touch};

/// A dependence that shows within this many iterations is refused at once, without waiting for the sizes.
const TYPICAL_TRIP: i64 = 64;
const ANY_TRIP: i64 = u32::MAX as i64;

/// Holds if any of its host conditions does; they are tried in order.
#[derive(Clone, Debug)]
pub struct Guard {
    pub any_of: Values,
    pub refusal: Refusal,
}

impl Guard {
    /// Whether it holds unless one array goes by two names.
    pub fn is_about_aliases(&self, func: &Function) -> bool {
        let first = self.any_of.first().map(|&it| &func[it]);
        first.is_some_and(|it| it.op == Op::Compare(Cond::Ne) && func.ty(it.args[0]).is_array())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// No element that is written belongs to two iterations.
    None,
    /// Iterations may share an element if they all accumulate into it, or all store the same value.
    Commuting,
}

/// The host conditions, any of which keeps two accesses apart: none if nothing can.
type Escapes = Values;

impl Nest {
    /// What must hold at launch for the iterations of a loop to be independent.
    pub fn independence(&mut self, accesses: &[Access], id: LoopId, sharing: Sharing) -> Result<Vec<Guard>, Refusal> {
        match self.writes_outer_scratch(accesses, id) {
            Some(store) => Err(refusals::shared_scratch(self.touch(store, store.array))),
            None => match self.independence_of(accesses, id, sharing, |_| true)? {
                guards if guards.is_empty() || self.shape.loops[self.root].children.is_empty() => Ok(guards),
                guards => self.likely_dependence(accesses, id, sharing).map_or(Ok(guards), Err),
            },
        }
    }

    /// Why a loop's guards will fail at all but the smallest sizes, if they will. A schedule that counted on them would
    /// hide the better ones behind it.
    fn likely_dependence(&self, accesses: &[Access], id: LoopId, sharing: Sharing) -> Option<Refusal> {
        let mut pairs =
            accesses.iter().filter(|it| it.writes()).flat_map(|it| accesses.iter().map(move |other| (it, other)));
        let (store, other) = pairs.find(|&(store, other)| {
            let is_exempt = sharing == Sharing::Commuting && self.commute(store, other);
            store.array == other.array
                && !is_exempt
                && (self.seems_to_carry(id, store, other)
                    || self.seems_to_carry(id, other, store)
                    || self.is_first_of_row(id, store, other))
        })?;
        let [written, touched] = [store, other].map(|it| self.touch(it, it.array));
        Some(refusals::dependence(written, touched, true, store.inst == other.inst))
    }

    /// Whether a load from outside a loop is of the element that a store writes in that loop's first iteration.
    fn is_first_of_row(&self, id: LoopId, store: &Access, load: &Access) -> bool {
        let counter = Var::Counter(id);
        let own = store.index.coefficient(counter).times(&Poly::var(counter));
        self.shape.loops.contains(id, store.block)
            && !self.shape.loops.contains(id, load.block)
            && own.is_some_and(|own| store.index.minus(&own) == load.index)
    }

    /// A store in the loop to an array that an enclosing iteration has allocated.
    pub fn writes_outer_scratch<'a>(&self, accesses: &'a [Access], id: LoopId) -> Option<&'a Access> {
        let mut inside = accesses.iter().filter(|it| it.writes() && self.shape.loops.contains(id, it.block));
        inside.find(|store| store.private.iter().any(|&origin| !self.shape.is_inside(id, origin)))
    }

    /// What must hold for no store to touch what the `wanted` accesses touch in another iteration.
    pub fn independence_of(
        &mut self,
        accesses: &[Access],
        id: LoopId,
        sharing: Sharing,
        wanted: impl Fn(&Access) -> bool,
    ) -> Result<Vec<Guard>, Refusal> {
        let mut guards = Vec::new();
        let mut seen = FxHashSet::default();
        for (at, store) in accesses.iter().enumerate().filter(|(_, it)| it.writes()) {
            let others =
                accesses.iter().enumerate().filter(|&(other_at, it)| wanted(it) && (!it.writes() || other_at >= at));
            for (_, other) in others {
                let exempt = sharing == Sharing::Commuting && self.commute(store, other);
                if exempt || self.func.ty(store.array) != self.func.ty(other.array) {
                    continue;
                }
                for (a, b) in store.shared.iter().flat_map(|&a| other.shared.iter().map(move |&b| (a, b))) {
                    let shape = (
                        store.index.varying(),
                        store.index.minus(&other.index),
                        store.cell.clone(),
                        other.cell.clone(),
                    );
                    if seen.insert((a, b, store.block, other.block, shape)) {
                        let any_of = self.escapes([store, other], [a, b], Some(id));
                        let refusal = refusals::dependence(
                            self.touch(store, a),
                            self.touch(other, b),
                            a == b,
                            store.inst == other.inst,
                        );
                        if any_of.is_empty() {
                            return Err(refusal);
                        }
                        guards.extend(self.guard(&any_of, refusal));
                    }
                }
            }
        }
        Ok(guards)
    }

    /// The guard that one of some host conditions holds. None if one always does.
    pub fn guard(&self, any_of: &[Value], refusal: Refusal) -> Option<Guard> {
        any_of.iter().all(|&it| self.func.bits(it) != Some(1)).then(|| Guard { any_of: any_of.into(), refusal })
    }

    /// One host condition for some guards. Unlike a test of each in turn, it works out every alternative. So it asks
    /// that arrays with different names be different, since comparing unrelated subscripts can take a millisecond.
    pub fn all_hold(&mut self, guards: &[Guard]) -> Value {
        let alternatives =
            |it: &Guard| if it.is_about_aliases(&self.func) { it.any_of[..1].into() } else { it.any_of.clone() };
        let (each, mut b): (Vec<Values>, _) = (guards.iter().map(alternatives).collect(), self.host());
        let each: Vec<_> =
            each.iter().map(|any_of| any_of.iter().fold(b.bool(false), |any, &it| b.or(any, it))).collect();
        b.all(each)
    }

    /// A guard for a version that another always backs up, so that no user sees its refusal.
    pub fn silent_guard(&self, holds: Value) -> Option<Guard> {
        self.silent_guard_of_any(&[holds])
    }

    pub fn silent_guard_of_any(&self, any_of: &[Value]) -> Option<Guard> {
        self.guard(any_of, refusals::counter_wraps(self.loc()))
    }

    /// The guard that the root, which is counted, has the count that it seems to.
    pub fn count_is_known(&mut self) -> Option<Guard> {
        let trip = self.trip(self.root).expect("the root is counted");
        self.guard(&[trip.known], refusals::counter_wraps(self.loc()))
    }

    /// The guard that a loop runs exactly as often as it is counted to, if it needs one. None if nothing can ensure
    /// that.
    pub fn ends_as_counted(&mut self, id: LoopId) -> Option<Option<Guard>> {
        let trip = self.trip(id).filter(|_| self.is_regular(id) && self.shape.exits(&self.func, id).len() == 1)?;
        let exact = self.host().and(trip.known, trip.ends);
        Some(self.silent_guard(exact))
    }

    pub fn touch(&self, access: &Access, array: Value) -> Touch<'_> {
        let loc = self.func[access.inst].loc;
        let is_inner = |var: &Var| matches!(var, Var::Counter(id) if *id != self.root);
        Touch {
            array: self.name(array),
            writes: access.writes(),
            loc,
            is_fixed: access.index.vars().iter().all(is_inner),
        }
    }

    fn commute(&self, a: &Access, b: &Access) -> bool {
        let accumulate = a.accumulation.zip(b.accumulation).is_some_and(|(a, b)| a.op == b.op);
        accumulate || (a.stored == b.stored && a.stored.is_some_and(|value| self.is_invariant(value)))
    }

    /// What keeps two accesses apart in different iterations of a loop or, given none, everywhere.
    pub fn escapes(&mut self, [a, b]: [&Access; 2], arrays: [Value; 2], across: Option<LoopId>) -> Escapes {
        let mut escapes = Escapes::new();
        escapes.push(self.host().compare(Cond::Ne, arrays[0], arrays[1]));
        let identity = across.map(|id| self.identity(id));
        let cells = a.cell.iter().flatten().zip(b.cell.iter().flatten());
        for (x, y) in cells.chain([(&a.index, &b.index)]) {
            let identity = identity.filter(|&var| x.coefficient(var) == y.coefficient(var));
            escapes.extend(self.subscripts_apart([x, y], [a.block, b.block], identity));
        }
        escapes.retain(|escape| self.func.bits(*escape) != Some(0));
        let is_open = escapes.iter().all(|&it| self.func.bits(it).is_none());
        if let Some(identity) = identity.filter(|_| is_open) {
            escapes.extend(
                across.and_then(|id| self.permuted_apart([a, b], id)).filter(|&it| self.func.bits(it) != Some(0)),
            );
            escapes.extend(self.cells_apart([a, b], identity).into_iter().filter(|&it| self.func.bits(it) != Some(0)));
        }
        escapes
    }

    /// `identity` has one coefficient in both subscripts, and differs between the two accesses.
    pub(super) fn subscripts_apart(
        &mut self,
        [x, y]: [&Poly; 2],
        blocks: [Block; 2],
        identity: Option<Var>,
    ) -> Option<Value> {
        let offset = x.base().minus(&y.base());
        let factor = identity.map(|var| x.coefficient(var)).unwrap_or_default();
        let others = |poly: &Poly| poly.vars().into_iter().filter(|&var| Some(var) != identity).collect::<Vec<_>>();
        let numbers = offset
            .as_constant()
            .zip(factor.as_constant())
            .map(|(offset, factor)| (i64::from(offset), i64::from(factor)));
        let is_alone = others(x).is_empty() && others(y).is_empty();
        let is_int = |var: Var| !matches!(var, Var::Counter(id) if !self.has_int_counter(id));
        if is_alone
            && identity.is_none_or(is_int)
            && numbers.is_some_and(|(offset, factor)| apart(&[offset, factor, -ANY_TRIP, ANY_TRIP]))
        {
            return Some(self.host().bool(true));
        }

        let mut is_narrowed = false;
        let mut span_of = |nest: &mut Nest, var: Var, block: Block| {
            let (span, narrowed) = nest.var_span(var, block);
            is_narrowed |= narrowed;
            span.is_bounded().then_some(span)
        };
        let [least, most] = match identity {
            Some(var) => {
                let (a, b) = (span_of(self, var, blocks[0])?, span_of(self, var, blocks[1])?);
                [(a.low, b.high), (a.high, b.low)].map(|(from, to)| self.host().sub(from, to))
            }
            None => [self.host().i64(1); 2],
        };
        let mut args = vec![offset.build_wide(&mut self.host()), factor.build_wide(&mut self.host()), least, most];
        for (poly, block) in [(x.clone(), blocks[0]), (y.scaled(-1), blocks[1])] {
            for var in others(&poly) {
                let span = span_of(self, var, block)?;
                args.extend([poly.coefficient(var).build_wide(&mut self.host()), span.low, span.high]);
            }
        }
        let is_certain = identity.is_some() && !is_narrowed && x.varying() == y.varying() && self.meet_typically(&args);
        if is_certain {
            return None;
        }
        // Rows of no length all start at one element, but then nothing touches it.
        if identity.is_some() && factor.as_constant().is_none() {
            let [zero, one, rounds] = [self.host().i64(0), self.host().i64(1), self.fewest_rounds(blocks[0])];
            args.extend(if rounds == one { Vec::new() } else { vec![zero, one, rounds] });
        }
        Some(self.host().op(Op::Apart, Type::Bool, &args))
    }

    /// A host value that is 0 if one of the inner loops around a block makes no iterations, and otherwise 1.
    fn fewest_rounds(&mut self, block: Block) -> Value {
        let inner = self.shape.loops.around(block).filter(|&id| id != self.root && self.is_in_body(id, block));
        let trips: Vec<_> = inner.filter_map(|id| self.known_trip(id)).collect();
        let mut b = self.host();
        trips.into_iter().fold(b.i64(1), |fewest, trip| {
            let (is_exact, fewer) = (b.and(trip.known, trip.ends), b.min(fewest, trip.count));
            b.select(is_exact, fewer, fewest)
        })
    }

    /// Whether subscripts of one form meet, taking the loop to be of typical length and unknown terms to cancel.
    fn meet_typically(&self, args: &[Value]) -> bool {
        let number = |at: usize| self.func.int(args[at]);
        let Some((offset, factor)) = number(0).zip(number(1)) else { return false };
        let mut numbers = vec![offset, factor, number(2).unwrap_or(-TYPICAL_TRIP), number(3).unwrap_or(TYPICAL_TRIP)];
        for term in args[4..].chunks(3) {
            numbers.extend(term.iter().map(|&it| self.func.int(it)).collect::<Option<Vec<_>>>().unwrap_or_default());
        }
        !apart(&numbers)
    }
}
