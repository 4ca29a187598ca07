//! Shows that the stores at a cursor, as in `if (keep) out[count++] = v`, never meet in different iterations.
//!
//! The cursor only moves one way, and every path from a store takes it past the stored element. So each iteration stores
//! between the cursor's value at its start and that at its end.

use cortado_ir::{BinaryOp, Block, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Access, Nest, Poly, Var};
use crate::loops::LoopId;

/// The most blocks that are followed from one store.
const MAX_VISITS: usize = 4096;

/// A variable of the root that only counts up, or only down.
struct Cursor<'n> {
    nest: &'n Nest,
    variable: Value,
    chain: Vec<Value>,
    direction: i64,
}

/// How far an addition moves the cursor.
#[derive(Clone, Copy)]
enum Move {
    By(i64),
    /// So much for each iteration of an inner loop.
    Along(LoopId, i64),
}

impl Nest {
    /// The host conditions under which some stores to one array are at a cursor.
    pub fn are_at_cursor(&mut self, variable: Value, stores: &[&Access]) -> Option<Vec<Value>> {
        let mut cursor = Cursor { nest: self, variable, chain: self.chain_of(variable), direction: 1 };
        let additions: Vec<_> =
            cursor.chain.iter().copied().filter(|&it| matches!(self.func[it].op, Op::Binary(_))).collect();
        let size = |it: Move| match it {
            Move::By(size) | Move::Along(_, size) => size,
        };
        let sizes: Vec<_> = additions.iter().map(|&it| cursor.moved_by(it).map(size)).collect::<Option<_>>()?;
        cursor.direction = sizes.first()?.signum();
        // A lone store in a loop of a fixed length is made at each run of that loop, or never.
        let stands_in = |store: &Access| {
            let is_fixed = |id: &LoopId| {
                *id != self.root
                    && self.is_rectangular(*id)
                    && self.is_simple(*id)
                    && self.always_runs(*id, store.block)
            };
            let inner = self
                .shape
                .loops
                .innermost(store.block)
                .filter(|id| matches!(stores, [only] if only.inst == store.inst) && is_fixed(id));
            inner.map_or(store.block, |id| self.shape.preheader(id))
        };
        // With a store for each move, the cursor cannot wrap around before one of them has faulted.
        let has_store = |&addition: &Value| {
            let stands_for = |store: &&Access| match cursor.moved_by(addition) {
                Some(Move::Along(id, _)) => self.always_runs(id, store.block),
                _ => self.shape.cfg.dominates(stands_in(store), self.shape.homes[addition]),
            };
            self.accesses().iter().filter(|it| it.writes() && cursor.base(it).is_some()).any(|it| stands_for(&it))
        };
        let converts = cursor.chain.iter().any(|&it| self.func[it].op == Op::Convert);
        (sizes.iter().all(|it| it.signum() == cursor.direction) && !converts && additions.iter().all(has_store))
            .then_some(())?;
        let bases: Vec<_> = stores.iter().map(|it| cursor.base(it)).collect::<Option<_>>()?;
        let pitch = stores[0].index.coefficient(Var::Value(bases[0]));
        let rests: Vec<_> =
            stores.iter().zip(&bases).map(|(it, &base)| it.index.minus(&it.index.term(Var::Value(base)))).collect();
        stores.iter().zip(&bases).all(|(it, &base)| it.index.coefficient(Var::Value(base)) == pitch).then_some(())?;
        if let Some(pitch) = pitch.as_constant().map(i64::from).filter(|it| (1..=64).contains(it)) {
            let offsets: Option<Vec<_>> = stores
                .iter()
                .zip(&rests)
                .map(|(it, rest)| cursor.offset(it, &rest.minus(&rests[0].base()), pitch))
                .collect();
            if let Some(offsets) = offsets {
                let least = offsets.iter().copied().min()?;
                let passes = |((store, &base), offset): ((&&Access, &Value), i64)| {
                    cursor.passes(store, base, (offset - least) / pitch + 1)
                };
                return stores.iter().zip(&bases).zip(offsets).all(passes).then(Vec::new);
            }
        }
        // The cursor counts rows, and each store stays within its own.
        let is_stepping = sizes.iter().all(|it| it.abs() == 1)
            && additions.iter().all(|&it| matches!(cursor.moved_by(it), Some(Move::By(_))));
        (is_stepping && stores.iter().zip(&bases).all(|(store, &base)| cursor.passes(store, base, 1))).then_some(())?;
        let width = pitch.build(&mut self.host());
        stores.iter().zip(&rests).map(|(store, rest)| self.prove_within(rest, store.block, width)).collect()
    }
}

impl Cursor<'_> {
    /// The one value of the chain in a store's subscript.
    fn base(&self, store: &Access) -> Option<Value> {
        let own: Vec<_> =
            self.chain.iter().copied().filter(|&it| store.index.vars().contains(&Var::Value(it))).collect();
        Some(*own.first()?).filter(|_| own.len() == 1 && store.cell.is_none())
    }

    fn moved_by(&self, addition: Value) -> Option<Move> {
        let (nest, func) = (self.nest, &self.nest.func);
        let step = *func[addition]
            .args
            .iter()
            .find(|it| !self.chain.contains(it))
            .filter(|_| func[addition].op == Op::Binary(BinaryOp::Add))?;
        let (count, each) = match func.as_binary(step) {
            _ if let Some(size) = func.int(step) => return Some(Move::By(size)).filter(|_| size.abs() <= 1 << 16),
            Some((BinaryOp::Mul, count, each)) => (count, func.int(each)?),
            _ => (step, 1),
        };
        // An inner loop that always moves the cursor has been replaced by its count.
        let wide = *func[count].args.first().filter(|_| func[count].op == Op::Convert)?;
        let (_, gap, _) = func.as_binary(wide).filter(|it| it.0 == BinaryOp::Max && func.int(it.2) == Some(0))?;
        let is_its_count = |id: &LoopId| {
            nest.counted.get(id).filter(|it| it.steps_by_one(func) && nest.is_simple(*id)).is_some_and(|it| {
                let own = nest.poly(it.high.start).minus(&nest.poly(it.low.start));
                nest.shape.preheader(*id) == nest.shape.homes[addition]
                    && own.plus(&Poly::constant((it.cond == cortado_ir::Cond::Le).into())) == nest.poly(gap)
            })
        };
        nest.shape.loops.all().map(|it| it.id).find(is_its_count).map(|id| Move::Along(id, each))
    }

    /// How far ahead of its base a store is, but for the iterations of the inner loops that move the cursor.
    fn offset(&self, store: &Access, rest: &Poly, pitch: i64) -> Option<i64> {
        let moves = |var: Var| {
            let each = rest.coefficient(var).as_constant().map(i64::from);
            let is_it = |it: Move| matches!(it, Move::Along(id, size) if self.nest.identity(id) == var && each == Some(size * pitch) && self.nest.is_in_body(id, store.block));
            matches!(var, Var::Counter(_)) && self.chain.iter().filter_map(|&it| self.moved_by(it)).any(is_it)
        };
        let offset = rest.base().as_constant().filter(|_| rest.vars().into_iter().all(moves))?;
        Some(i64::from(offset) * self.direction)
    }

    /// Whether the cursor ends every iteration that makes a store at least `lead` beyond that store's base.
    fn passes(&self, store: &Access, base: Value, lead: i64) -> bool {
        let (nest, mut leads) = (self.nest, FxHashMap::from_iter([(base, 0)]));
        let runs = |id: LoopId| store.index.vars().contains(&Var::Counter(id));
        let mut before: Vec<_> =
            nest.blocks().iter().copied().filter(|&it| nest.shape.cfg.dominates(it, store.block)).collect();
        before.retain(|&it| nest.shape.cfg.dominates(nest.shape.homes[base], it));
        before.into_iter().for_each(|block| self.follow(block, &mut leads, lead, &runs));
        let (mut seen, mut work) = (FxHashSet::default(), vec![(store.block, leads)]);
        while let Some((block, leads)) = work.pop() {
            for edge in nest.func[block].end.edges().iter().filter(|it| nest.shape.loops.contains(nest.root, it.block))
            {
                let mut next = leads.clone();
                for (&param, arg) in nest.func[edge.block].params.iter().zip(&edge.args) {
                    next.remove(&param);
                    next.extend(leads.get(arg).map(|&it| (param, it)));
                }
                if edge.block == nest.shape.header(nest.root) {
                    if next.get(&self.variable).is_none_or(|&it| it < lead) {
                        return false;
                    }
                    continue;
                }
                self.follow(edge.block, &mut next, lead, &|_| false);
                let state: Vec<_> = self.chain.iter().map(|it| next.get(it).copied()).collect();
                work.extend(seen.insert((edge.block, state)).then_some((edge.block, next)));
            }
            if seen.len() > MAX_VISITS {
                return false;
            }
        }
        true
    }

    /// Works out the least lead of a block's values, up to what is `enough`. A loop that `runs` is in the iteration of the
    /// store, and so has that one left at least.
    fn follow(&self, block: Block, leads: &mut FxHashMap<Value, i64>, enough: i64, runs: &dyn Fn(LoopId) -> bool) {
        let func = &self.nest.func;
        for &inst in func[block].insts.iter().filter(|it| self.chain.contains(it)) {
            let own = func[inst].args.iter().filter(|it| self.chain.contains(it)).map(|it| leads.get(it).copied());
            let moved = match self.moved_by(inst) {
                Some(Move::By(size)) => size,
                Some(Move::Along(id, size)) if runs(id) => size,
                _ => 0,
            };
            if let Some(least) = own.min().flatten() {
                leads.insert(inst, (least + moved * self.direction).min(enough));
            }
        }
    }
}
