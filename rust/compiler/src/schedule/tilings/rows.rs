//! Tilings that give a team of lanes to each point, for inner loops that walk along rows.

use cortado_ir::{BinaryOp, Builder, Cond, Value};
use rustc_hash::FxHashSet;

use super::Candidate;
use crate::analysis::{Access, Poly, Sharing, Var};
use crate::edit::instructions;
use crate::kernel::tiled::{Body, InnerLoop, Space, THREADS, Tiling, Walk};
use crate::loops::LoopId;

const TEAM: i32 = 8;
/// A loop of up to this many instructions is bound by memory, and keeps several runs in flight.
const LIGHT: usize = 24;
const MAX_SIZE: usize = 1024;

pub fn teams(space: &mut Space) -> Vec<Candidate> {
    let Some((walks, guard)) = walks(space) else { return Vec::new() };
    let mut b = space.nest.host();
    let alignments: Vec<_> = walks.iter().map(|(id, walk)| is_aligned(&mut b, *id, &walk.streams)).collect();
    let aligned = b.all([guard].into_iter().chain(alignments));
    let resident = if space.size(&space.body) <= MAX_SIZE / 4 { 4 } else { 2 };
    let team = |(name, guard, has_streams): (&str, Value, bool)| {
        let share = |(id, walk): &(LoopId, Walk)| {
            let streams = if has_streams { walk.streams.clone() } else { Vec::new() };
            (*id, InnerLoop::Shared(Walk { streams, ..walk.clone() }))
        };
        let (threads, loops) = ([THREADS / TEAM, 1], walks.iter().map(share).collect());
        let tiling = Tiling { threads, team: TEAM, resident, loops, ..Tiling::plain(name) };
        Candidate { tiling, description: format!("{TEAM} threads to a row, which pass its sums along in order"), guard }
    };
    [("rows_vector", aligned, true), ("rows", guard, false)].map(team).into()
}

/// How each inner loop is shared, and the host condition that the iterations of each are independent.
fn walks(space: &mut Space) -> Option<(Vec<(LoopId, Walk)>, Value)> {
    let (body, accesses, [axis]) = (space.body.clone(), space.accesses.clone(), space.axes[..].try_into().ok()?);
    let inner = |access: &Access| space.nest.shape.loops.innermost(access.block).filter(|&id| id != axis);
    let walks_a_row = |it: &Access| it.jumps_along(axis) && inner(it).is_some_and(|id| it.is_adjacent_along(id));
    // Every member runs the code between the loops, so none may read there what the first has just written.
    let is_racy = |blocks: &[_]| {
        let own = || accesses.iter().filter(|it| it.is_in(blocks));
        own().any(|load| !load.writes() && own().any(|it| it.writes() && it.array == load.array))
    };
    let has_races = body.segments[..body.loops.len()].iter().any(|segment| is_racy(&segment.blocks));
    if !accesses.iter().any(walks_a_row) || has_races || space.size(&body) > MAX_SIZE {
        return None;
    }

    let walks = body.loops.iter().map(|inner| Some((inner.id, walk(space, inner)?))).collect::<Option<_>>()?;
    let mut guard = space.guard;
    for inner in &body.loops {
        let inside: Vec<_> = accesses.iter().filter(|it| it.is_in(&inner.segments[0].blocks)).cloned().collect();
        let needed = space.nest.independence(&inside, inner.id, Sharing::None).ok()?;
        let holds = space.nest.all_hold(&needed);
        guard = space.nest.host().and(guard, holds);
    }
    Some((walks, guard))
}

fn walk(space: &Space, body: &Body) -> Option<Walk> {
    let (nest, func) = (&space.nest, &space.nest.func);
    let blocks = &nest.shape.loops[body.id].blocks;
    let mut carried: FxHashSet<_> = nest.carried_variables(body.id).into_iter().collect();
    let mut relay = Vec::new();
    for (_, inst) in instructions(func, blocks) {
        if func[inst].args.iter().any(|arg| carried.contains(arg)) {
            carried.insert(inst);
            relay.push(inst);
        }
    }
    let latch = nest.shape.latch(body.id);
    let steers =
        blocks[1..].iter().any(|&block| block != latch && func[block].end.uses().any(|it| carried.contains(&it)));
    let is_plain = relay.iter().all(|&inst| func[inst].op.is_arithmetic())
        && nest.carried_variables(body.id).iter().all(|&it| func.ty(it).is_number());

    let inside = || space.accesses.iter().filter(|it| it.is_in(blocks));
    let is_stream = |access: &&Access| {
        let is_alone = |other: &Access| other.index == access.index && space.is_regular(other, body.id);
        let mut same_array = inside().filter(|it| it.array == access.array);
        let loads_first = same_array.clone().is_sorted_by_key(Access::writes)
            && same_array.clone().filter(|it| it.writes()).count() <= 1;
        space.is_regular(access, body.id)
            && access.index.coefficient(Var::Counter(body.id)).as_constant() == Some(1)
            && access.index.constant_term() % Walk::RUN == 0
            && (!space.is_written(access.array) || (loads_first && same_array.all(is_alone)))
    };
    (body.loops.is_empty() && body.segments[0].entry.args.is_empty() && is_plain && !steers).then(|| Walk {
        runs: if space.size(body) <= LIGHT { 4 } else { 1 },
        relay,
        streams: inside().filter(is_stream).cloned().collect(),
    })
}

/// The host condition that each stream starts on a whole run in every row.
fn is_aligned(b: &mut Builder, id: LoopId, streams: &[Access]) -> Value {
    let strides = |index: &Poly| {
        let others = index.vars().into_iter().filter(|&var| var != Var::Counter(id));
        others.map(|var| index.coefficient(var)).chain([index.base()]).collect::<Vec<_>>()
    };
    let bits = streams.iter().flat_map(|it| strides(&it.index)).fold(b.i32(0), |bits, stride| {
        let stride = stride.build(b);
        b.or(bits, stride)
    });
    let excess = b.binary_with(BinaryOp::And, bits, (Walk::RUN - 1).into());
    b.compare_with(Cond::Eq, excess, 0)
}
