//! Finds room for the arrays that a thread's procedures allocate and keep across calls, of which any number may be
//! alive at once.
//!
//! Each is a part of a **pool**. A call has the pool from some base on, above all that its callers still need. There it
//! puts a new array in the lowest gap between those that are live, so nothing is ever freed or moved.

use cortado_ir::{
    BinaryOp, Block, Builder, Cfg, Cond, Elem, Function, Op, Recursion, Refusal, SiteId, SourceMap, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::web::Web;
use super::{all_procedures, continuation, flows, inner_calls, root};
use crate::edit::{Use, Uses, for_each, homes, instructions, replace, substitute};
use crate::kernel::{MAX_CONSTANT_BYTES, UNBOUNDED_BYTES};
use crate::optimise::live_blocks;
use crate::refusals;

/// Among more live arrays than this, a new one goes on top.
const MAX_SEARCHED: usize = 8;

/// The arrays of one element type that one recursion, and those inside it, allocate.
struct Pool {
    recursion: usize,
    elem: Elem,
    allocations: Vec<Value>,
}

/// Says whether there were any such arrays.
pub fn allocate(
    func: &mut Function,
    source: &mut SourceMap,
    recursions: &[Recursion],
    on_host: &[bool],
) -> Result<bool, Refusal> {
    let cfg = Cfg::new(func);
    let (uses, homes) = (Uses::new(func, &cfg), homes(func, &cfg));
    let mut onward = FxHashMap::<Value, Vec<Value>>::default();
    let selects = instructions(func, &cfg.order).map(|it| it.1).filter(|&inst| func[inst].op == Op::Select);
    let selected = selects.flat_map(|select| func[select].args[1..].iter().map(move |&from| (from, select)));
    for (from, to) in flows(func, &cfg, all_procedures(recursions)).into_iter().chain(selected) {
        onward.entry(from).or_default().push(to);
    }

    let (mut pools, mut members) = (Vec::<Pool>::new(), Vec::new());
    for (block, allocation) in instructions(func, &cfg.order).filter(|it| func[it.1].op == Op::NewArray) {
        let is_around = |&at: &usize| !on_host[at] && cfg.dominates(recursions[at].procedures[0].entry, block);
        let around: Vec<_> = (0..recursions.len()).filter(is_around).collect();
        let reached = if around.is_empty() { Vec::new() } else { closure(&onward, allocation) };
        let crosses_calls = |&at: &usize| {
            let is_passed =
                |home: Block| recursions[at].procedures.iter().any(|it| [it.entry, it.exit].contains(&home));
            let outlives_call = |&value: &Value| {
                let live = live_blocks(&cfg, &uses, value, homes[value]);
                let is_needed =
                    |(_, call): (_, Block)| func[call].end.edges().iter().any(|it| live.contains(&it.block));
                is_passed(homes[value]) || inner_calls(&recursions[at]).any(is_needed)
            };
            reached.iter().any(outlives_call)
        };
        let outermost = around.iter().copied().min_by_key(|&at| cfg.position(root(&recursions[at])));
        let Some(recursion) = outermost.filter(|_| around.iter().any(crosses_calls)) else { continue };
        let elem = func.elem(allocation);
        match pools.iter_mut().find(|pool| (pool.recursion, pool.elem) == (recursion, elem)) {
            Some(pool) => pool.allocations.push(allocation),
            None => pools.push(Pool { recursion, elem, allocations: vec![allocation] }),
        }
        let is_ordinary = |&(_, usage): &(Block, Use)| match usage {
            Use::Inst(user) => matches!(func[user].op, Op::Load | Op::Store | Op::Length | Op::Select | Op::Compare(_)),
            Use::Param(_) => true,
            Use::End => false,
        };
        if !reached.iter().flat_map(|&value| uses.of(value)).all(is_ordinary) {
            return Err(refusals::leaves_recursion(&recursions[recursion].method, func[allocation].loc));
        }
        members.extend(reached);
    }
    if pools.is_empty() {
        return Ok(false);
    }
    members.sort_unstable();
    members.dedup();

    let mut web = Web::new(func, &cfg, &uses, &members);
    let mut replaced = web.split(func, &cfg, recursions, &members);
    let placed: Vec<_> = pools.iter().map(|pool| web.pass_bases(func, &cfg, source, recursions, pool)).collect();
    for (pool, placed) in pools.iter().zip(placed) {
        for (&allocation, &base) in pool.allocations.iter().zip(&placed.bases) {
            replace(func, allocation, |b| {
                b.loc = b.func[allocation].loc;
                replaced.insert(web.parts[&allocation][0], web.place(b, allocation, base, &placed));
            });
            replaced.insert(allocation, placed.array);
        }
    }
    let blocks: Vec<_> = func.blocks.keys().collect();
    substitute(func, &blocks, &replaced);
    Ok(true)
}

fn closure(onward: &FxHashMap<Value, Vec<Value>>, first: Value) -> Vec<Value> {
    let (mut reached, mut seen, mut next) = (vec![first], FxHashSet::from_iter([first]), 0);
    while let Some(value) = reached.get(next) {
        reached.extend(onward.get(value).into_iter().flatten().filter(|&&it| seen.insert(it)));
        next += 1;
    }
    reached
}

/// A pool that has been allocated.
struct Placed {
    array: Value,
    capacity: Value,
    overflow: SiteId,
    /// At each allocation.
    bases: Vec<Value>,
}

impl Web {
    /// Where each of some arrays starts and ends in a pool of this type. Both are zero if it is in none.
    fn extents(&self, b: &mut Builder, arrays: Option<&Vec<Value>>, elem: Elem) -> Vec<[Value; 2]> {
        let arrays: Vec<_> = arrays.into_iter().flatten().filter(|&&it| b.func.elem(it) == elem).collect();
        let extent = |array| {
            let [start, length] = self.parts[array];
            let (is_ordinary, size) = (b.compare_with(Cond::Eq, start, 0), b.binary_with(BinaryOp::Max, length, 1));
            let end = b.add(start, size);
            [start, b.select(is_ordinary, start, end)]
        };
        arrays.into_iter().map(extent).collect()
    }

    /// Allocates a pool, and gives a base to each procedure that is within its recursion.
    fn pass_bases(
        &self,
        func: &mut Function,
        cfg: &Cfg,
        source: &mut SourceMap,
        recursions: &[Recursion],
        pool: &Pool,
    ) -> Placed {
        let (recursion, homes) = (&recursions[pool.recursion], homes(func, cfg));
        let mut inside: Vec<_> =
            all_procedures(recursions).filter(|it| cfg.dominates(recursion.procedures[0].entry, it.entry)).collect();
        inside.sort_by_key(|it| cfg.position(it.entry));
        let bases: Vec<_> = inside.iter().map(|it| (it.entry, func.add_param(it.entry, Type::I32))).collect();
        let base_in = |block: Block| bases.iter().rfind(|it| cfg.dominates(it.0, block)).map(|it| it.1);
        for &call in inside.iter().flat_map(|it| &it.calls) {
            let b = &mut Builder::at(func, call);
            let above = |base| {
                let needed = self.extents(b, self.arriving.get(&continuation(b.func, call)), pool.elem);
                needed.into_iter().fold(base, |base, [_, end]| b.max(base, end))
            };
            let base = base_in(call).map(above).unwrap_or_else(|| b.i32(1));
            func[call].end.edges_mut()[0].args.push(base);
        }
        let are_small =
            pool.allocations.iter().all(|&it| func.int(func[it].args[0]).is_some_and(|length| length <= 16));
        let bytes = if are_small { MAX_CONSTANT_BYTES / 2 } else { UNBOUNDED_BYTES };
        let overflow = source.add_conditional_refusal(refusals::pool_is_full(&recursion.method, bytes, recursion.loc));
        let mut b = Builder { loc: recursion.loc, ..Builder::at(func, root(recursion)) };
        let capacity = b.i32((bytes / pool.elem.bytes()) as i32);
        let bases = pool.allocations.iter().filter_map(|&it| base_in(homes[it])).collect();
        Placed { array: b.scratch(pool.elem, capacity), capacity, overflow, bases }
    }

    /// Finds room for a new array, zeroes it, and gives its start.
    fn place(&self, b: &mut Builder, allocation: Value, base: Value, pool: &Placed) -> Value {
        let length = b.func[allocation].args[0];
        let taken = self.extents(b, self.surviving.get(&allocation), b.func.elem(allocation));
        let size = b.binary_with(BinaryOp::Max, length, 1);
        let size = b.min(size, pool.capacity);
        let mut start = taken.iter().fold(base, |top, &[_, end]| b.max(top, end));
        let ends = taken.iter().map(|it| it[1]).chain([base]);
        for end in ends.filter(|_| (1..=MAX_SEARCHED).contains(&taken.len())) {
            let low = b.max(base, end);
            let high = b.add(low, size);
            let avoids = |&[from, to]: &[Value; 2]| {
                let (is_below, is_above) = (b.compare(Cond::Le, high, from), b.compare(Cond::Le, to, low));
                b.or(is_below, is_above)
            };
            let each: Vec<_> = taken.iter().map(avoids).collect();
            let (is_free, lower) = (b.all(each), b.min(start, low));
            start = b.select(is_free, lower, start);
        }
        let end = b.add(start, size);
        let fits = b.compare(Cond::Le, end, pool.capacity);
        b.check(pool.overflow, fits, &[]);
        let (zero, range) = (b.func.constant(b.func.elem(allocation).value_type(), 0), [b.i32(0), length, b.i32(1)]);
        for_each(b, range, |b, at| {
            let index = b.add(start, at);
            b.store(pool.array, index, zero);
        });
        start
    }
}
