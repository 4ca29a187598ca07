//! The loads and stores of a nest.

use cortado_ir::{Block, Cond, Op, Origins, Value, Values};
use rustc_hash::FxHashSet;

use super::Nest;
use super::accumulation::Accumulation;
use super::poly::{Poly, Var};
use crate::edit::{Use, Uses};
use crate::loops::LoopId;

#[derive(Clone, Debug)]
pub struct Access {
    pub inst: Value,
    pub block: Block,
    pub array: Value,
    /// The arrays from outside the nest that `array` may be.
    pub shared: Values,
    /// The allocations inside the nest that it may be.
    pub private: Values,
    pub index: Poly,
    /// In an array of arrays, the column and the row.
    pub cell: Option<[Poly; 2]>,
    pub stored: Option<Value>,
    /// On both the load and the store of an update such as `bins[k] += x`.
    pub accumulation: Option<Accumulation>,
}

impl Access {
    pub fn writes(&self) -> bool {
        self.stored.is_some()
    }

    pub fn is_in(&self, blocks: &[Block]) -> bool {
        blocks.contains(&self.block)
    }

    /// Whether the two name the same array, as opposed to arrays that may turn out to be one.
    pub fn may_share(&self, other: &Access) -> bool {
        self.shared.iter().any(|array| other.shared.contains(array))
    }

    fn stride(&self, id: LoopId) -> Option<u32> {
        self.index.coefficient(Var::Counter(id)).as_constant().map(i32::unsigned_abs)
    }

    /// Those of some rectangular loops that it moves with, by rising stride. A product of more sizes is taken to be
    /// greater.
    pub fn layout(&self, loops: &[LoopId]) -> Vec<LoopId> {
        let stride = |id: &LoopId| {
            let factor = self.index.coefficient(Var::Counter(*id));
            factor.monomials().map(|(sizes, factor)| (sizes.len(), factor.unsigned_abs())).max()
        };
        let mut moving: Vec<_> = loops.iter().copied().filter(|id| stride(id).is_some()).collect();
        moving.sort_by_key(stride);
        moving
    }

    /// Whether successive iterations of a rectangular loop touch neighbouring elements.
    pub fn is_adjacent_along(&self, id: LoopId) -> bool {
        self.stride(id) == Some(1)
    }

    /// Whether they may touch elements so far apart that a warp's accesses do not coalesce.
    pub fn jumps_along(&self, id: LoopId) -> bool {
        self.stride(id).is_none_or(|stride| stride >= 16)
    }
}

impl Nest {
    /// In the order in which an iteration makes them.
    pub fn accesses(&self) -> Vec<Access> {
        let (origins, uses) = (Origins::new(&self.func, &self.shape.cfg), Uses::new(&self.func, &self.shape.cfg));
        let is_access = |&(_, inst): &(Block, Value)| matches!(self.func[inst].op, Op::Load | Op::Store);
        let describe = |(block, inst): (Block, Value)| {
            let args = &self.func[inst].args;
            let (array, index) = (args[0], &self.func[args[1]]);
            let (shared, private) = match self.is_invariant(array) {
                true => (Values::from_slice(&[array]), Values::new()),
                false => origins.of(array).iter().copied().partition(|&origin| self.is_invariant(origin)),
            };
            let cell = (index.op == Op::Cell).then(|| [1, 2].map(|at| self.poly(index.args[at])));
            Access {
                inst,
                block,
                array,
                shared,
                private,
                index: self.poly(args[1]),
                cell,
                stored: args.get(2).copied(),
                accumulation: None,
            }
        };
        let mut accesses: Vec<_> = self.instructions().filter(is_access).map(describe).collect();
        accesses.sort_by_cached_key(|it| self.shape.rank(it.block));
        for at in 0..accesses.len() {
            if let Some((load, accumulation)) = self.accumulation(&accesses[..=at], &uses) {
                (accesses[load].accumulation, accesses[at].accumulation) = (Some(accumulation), Some(accumulation));
            }
        }
        accesses
    }

    /// The host condition that an array which is only read is not also one that is written, wherever that matters.
    pub fn inputs_are_apart(&mut self, accesses: &[Access], threads: &[LoopId]) -> Value {
        let mut stores: Vec<_> = accesses.iter().filter(|it| it.writes()).collect();
        let mut late = self.exposed_to(&stores, accesses, threads);
        late.retain(|load| !stores.iter().any(|store| store.may_share(load)));
        for list in [&mut stores, &mut late] {
            list.sort_by_key(|it| it.array);
            list.dedup_by_key(|it| it.array);
        }
        let pairs = stores.iter().flat_map(|store| late.iter().map(move |load| (store, load)));
        let alike: Vec<_> =
            pairs.filter(|(store, load)| self.func.ty(store.array) == self.func.ty(load.array)).collect();
        alike.into_iter().fold(self.host().bool(true), |all, (store, load)| {
            let distinct = self.are_distinct(store, load);
            self.host().and(all, distinct)
        })
    }

    /// The host condition that an array which is written has no other name.
    pub fn arrays_are_distinct(&mut self, accesses: &[Access]) -> Value {
        let arrays =
            |writes: bool| accesses.iter().filter(move |it| it.writes() >= writes).flat_map(|it| it.shared.clone());
        let mut pairs: Vec<_> = arrays(true).flat_map(|a| arrays(false).map(move |b| [a.min(b), a.max(b)])).collect();
        pairs.retain(|&[a, b]| a != b && self.func.ty(a) == self.func.ty(b));
        pairs.sort_unstable();
        pairs.dedup();
        let mut b = self.host();
        let each: Vec<_> = pairs.into_iter().map(|[x, y]| b.compare(Cond::Ne, x, y)).collect();
        b.all(each)
    }

    /// The host condition that two accesses to arrays of one type are to different arrays.
    pub fn are_distinct(&mut self, a: &Access, b: &Access) -> Value {
        let mut host = self.host();
        let pairs = a.shared.iter().flat_map(|&a| b.shared.iter().map(move |&b| (a, b)));
        pairs.fold(host.bool(true), |all, (a, b)| {
            let distinct = host.compare(Cond::Ne, a, b);
            host.and(all, distinct)
        })
    }

    /// The accesses that could see one of `stores` if they were constant loads. The assembler is free to put such a
    /// load off until its value is needed, so an earlier one is safe only if the store is all that needs it. A load
    /// from the very array that is stored to is not given that freedom.
    pub fn exposed_to<'a>(&self, stores: &[&Access], accesses: &'a [Access], threads: &[LoopId]) -> Vec<&'a Access> {
        // Most of the function is the host code before the loop, which uses none of its loads.
        let (order, header) = (&self.shape.cfg.order, self.shape.header(self.root));
        let uses = Uses::within(&self.func, &order[order.iter().position(|&it| it == header).unwrap_or(0)..]);
        let following: FxHashSet<_> = self.following(stores, accesses, threads).iter().map(|it| it.inst).collect();
        let may_be_overtaken = |load: &Access| {
            let mut alike = stores.iter().filter(|it| self.func.ty(it.array) == self.func.ty(load.array));
            alike.clone().all(|it| it.array != load.array) && alike.any(|it| !self.feeds_only(&uses, load, it))
        };
        accesses.iter().filter(|it| following.contains(&it.inst) || (!it.writes() && may_be_overtaken(it))).collect()
    }

    /// Whether nothing depends on a load but the next run of one store.
    fn feeds_only(&self, uses: &Uses, load: &Access, store: &Access) -> bool {
        let (shape, mut seen, mut work) = (&self.shape, FxHashSet::default(), vec![load.inst]);
        let around_store = || shape.loops.around(store.block);
        while let Some(value) = work.pop() {
            for &(_, usage) in uses.of(value) {
                match usage {
                    Use::Inst(user) if user == store.inst => {}
                    Use::Inst(user) if !self.func[user].op.has_effect() => {
                        work.extend(seen.insert(user).then_some(user))
                    }
                    Use::Param(param) if around_store().all(|id| shape.header(id) != shape.homes[param]) => {
                        work.extend(seen.insert(param).then_some(param));
                    }
                    _ => return false,
                }
            }
        }
        around_store().all(|id| shape.loops.contains(id, load.block))
    }

    /// The accesses that can run after one of `stores` without one of `threads` starting a new iteration.
    pub fn following<'a>(&self, stores: &[&Access], accesses: &'a [Access], threads: &[LoopId]) -> Vec<&'a Access> {
        let mut entered = FxHashSet::default();
        let mut work: Vec<_> = stores.iter().map(|store| store.block).collect();
        while let Some(block) = work.pop() {
            let finished = threads.iter().find(|&&id| self.shape.latch(id) == block);
            let from = finished.map_or(block, |&id| self.shape.header(id));
            let onward = self.func[from].end.edges().iter().map(|edge| edge.block);
            let allowed = onward.filter(|&next| finished.is_none_or(|&id| !self.shape.loops.contains(id, next)));
            work.extend(allowed.filter(|&next| entered.insert(next)));
        }
        let stores: FxHashSet<_> = stores.iter().map(|store| store.inst).collect();
        let follows = |access: &&Access| {
            let follows = entered.contains(&access.block);
            if stores.contains(&access.inst) {
                entered.insert(access.block);
            }
            follows
        };
        accesses.iter().filter(follows).collect()
    }
}
