//! Merges a block's accesses to adjacent, aligned elements into ones of up to 16 bytes, and writes subscripts that
//! are a constant apart so that they share one address register.

use std::collections::BTreeMap;

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Function, GridOp, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::subscripts::{Alignments, Family, split};
use crate::edit::{keep, replace_with};

/// Accesses of one kind to one array that nothing keeps from being made at the same time.
struct Run {
    op: Op,
    array: Value,
    family: Family,
    /// By their place in the family.
    members: BTreeMap<i32, Value>,
}

/// `func` is a kernel, and `aligned` are parameters that a launch has found to be multiples of
/// [`super::LAUNCH_ALIGNMENT`].
pub fn merge_adjacent(func: &mut Function, aligned: &[Value]) {
    let cfg = Cfg::new(func);
    let alignments = Alignments::new(func, &cfg, aligned);
    for &block in &cfg.order {
        let runs = find_runs(func, block);
        share_subscripts(func, block);
        for run in &runs {
            groups(func, run, &alignments).iter().for_each(|group| merge(func, block, run, group));
        }
    }
}

/// The parameters, such as the length of a row, whose alignment would let more accesses be merged.
pub fn worth_aligning(func: &Function) -> Vec<Value> {
    let cfg = Cfg::new(func);
    let runs: Vec<_> = cfg.order.iter().flat_map(|&block| find_runs(func, block)).collect();
    let saved = |aligned: &[Value]| {
        let alignments = Alignments::new(func, &cfg, aligned);
        runs.iter().flat_map(|run| groups(func, run, &alignments)).map(|group| group.len() - 1).sum::<usize>()
    };
    let mut needed: Vec<_> = func.params().iter().copied().filter(|&param| func.ty(param) == Type::I32).collect();
    let most = saved(&needed);
    if most == saved(&[]) {
        return Vec::new();
    }
    for at in (0..needed.len()).rev() {
        let param = needed.remove(at);
        if saved(&needed) < most {
            needed.insert(at, param);
        }
    }
    needed
}

fn share_subscripts(func: &mut Function, block: Block) {
    let mut anchors = FxHashMap::<Family, (Value, i32)>::default();
    for inst in std::mem::take(&mut func[block].insts) {
        let positions: &[usize] = match func[inst].op {
            Op::Grid(GridOp::Copy) => &[1, 3],
            op if op.is_load() || op.is_store() => &[1],
            _ => &[],
        };
        for &at in positions {
            let index = func[inst].args[at];
            if let Some((family, place)) = split(func, index) {
                let (anchor, first) = *anchors.entry(family).or_insert((index, place));
                func[inst].args[at] =
                    Builder::at(func, block).binary_with(BinaryOp::Add, anchor, (place - first).into());
            }
        }
        func[block].insts.push(inst);
    }
}

/// The start of shared memory and of every global array is aligned.
fn is_aligned_array(func: &Function, array: Value) -> bool {
    func[array].op == Op::SharedArray || func.params().contains(&array)
}

fn may_overlap(func: &Function, a: Value, b: Value) -> bool {
    let is_own = |array: Value| matches!(func[array].op, Op::SharedArray | Op::PrivateArray(_));
    let is_known = |array: Value| is_own(array) || func.params().contains(&array);
    func.ty(a) == func.ty(b) && (a == b || !(is_known(a) && is_known(b) && (is_own(a) || is_own(b))))
}

fn find_runs(func: &Function, block: Block) -> Vec<Run> {
    let (mut open, mut closed) = (Vec::<Run>::new(), Vec::new());
    for &value in &func[block].insts {
        let inst = &func[value];
        let is_plain = matches!(inst.op, Op::Load | Op::LoadConstant | Op::Store);
        let found = (is_plain && is_aligned_array(func, inst.args[0])).then(|| split(func, inst.args[1])).flatten();
        let joins = |run: &Run| {
            let fits = |(family, place): &(Family, i32)| run.family == *family && !run.members.contains_key(place);
            run.op == inst.op && run.array == inst.args[0] && found.as_ref().is_some_and(fits)
        };
        let interrupts = |run: &mut Run| match inst.op {
            _ if joins(run) => false,
            Op::LoadConstant | Op::Grid(GridOp::Multiply(_)) => false,
            Op::Load => run.op == Op::Store && may_overlap(func, run.array, inst.args[0]),
            Op::Store | Op::Atomic(_) | Op::Grid(GridOp::Fetch(_)) => {
                run.op != Op::LoadConstant && may_overlap(func, run.array, inst.args[0])
            }
            op => op.has_effect() || op.is_load(),
        };
        closed.extend(open.extract_if(.., interrupts));
        match (open.iter().position(joins), found) {
            (Some(at), Some((_, place))) => _ = open[at].members.insert(place, value),
            (None, Some((family, place))) => {
                open.push(Run { op: inst.op, array: inst.args[0], family, members: [(place, value)].into() });
            }
            _ => {}
        }
    }
    closed.extend(open);
    closed
}

/// The accesses of a run that can become one, each group by ascending subscript.
fn groups(func: &Function, run: &Run, alignments: &Alignments) -> Vec<Vec<Value>> {
    let elem = func.elem(run.array);
    let (mut next, mut groups) = (i32::MIN, Vec::new());
    for &place in run.members.keys() {
        let neighbours =
            |count: i32| (place..place + count).map(|at| run.members.get(&at).copied()).collect::<Option<Vec<_>>>();
        let counts = (1..=elem.max_lanes().ilog2()).rev().map(|power| 1 << power);
        let mut aligned = counts.filter(|&count| place >= next && alignments.divides(func, &run.family, place, count));
        if let Some(group) = aligned.find_map(neighbours) {
            next = place + group.len() as i32;
            groups.push(group);
        }
    }
    groups
}

/// A wide load takes the place of the first of its parts to run, and a wide store that of the last.
fn merge(func: &mut Function, block: Block, run: &Run, group: &[Value]) {
    let lane_of = |inst: &Value| group.iter().position(|it| it == inst);
    let mut members = func[block].insts.iter().filter_map(lane_of);
    let lane = if run.op == Op::Store { members.next_back() } else { members.next() };
    let lane = lane.expect("the group is in the block");
    replace_with(func, block, group[lane], |b| {
        b.loc = b.func[group[lane]].loc;
        let first = b.binary_with(BinaryOp::Add, b.func[group[lane]].args[1], -(lane as i64));
        if run.op == Op::Store {
            let values = group.iter().map(|&it| b.func[it].args[2]);
            b.effect(Op::StoreVector, &[run.array, first].into_iter().chain(values).collect::<Vec<_>>());
            return;
        }
        let ty = Type::Vector(b.func.elem(run.array), group.len() as u8);
        let op = if run.op == Op::Load { Op::LoadAdjacent } else { Op::LoadVector };
        let vector = b.op(op, ty, &[run.array, first]);
        for (lane, &load) in group.iter().enumerate() {
            (b.func[load].op, b.func[load].args) = (Op::Lane(lane as u8), [vector].into_iter().collect());
        }
        keep(b, group[lane]);
    });
    if run.op == Op::Store {
        func[block].insts.retain(|inst| !group.contains(inst));
    }
}
