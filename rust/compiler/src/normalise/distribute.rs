//! Loop distribution: splits a parallel loop that holds several inner loops into one nest for each, so that the inner
//! loops can be spread over threads too.
//!
//! Independent iterations may be interleaved in any way that keeps each one's own order. The first exception stays
//! the same as long as only one of the parts can throw.

use cortado_ir::{Block, Builder, Function, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use crate::analysis::{Access, Guard, Nest, Sharing};
use crate::edit::{always_take, call, instructions, is_pure, signature_of};
use crate::loops::LoopId;
use crate::pass::after;
use crate::simplify::simplify;

/// Each part starts as a copy of the whole nest, so a limit keeps compile time linear.
const MAX_INNER_LOOPS: usize = 16;

/// The body of the loop to split: plain blocks and inner loops, numbered together in order.
struct Body {
    /// The loops that every part gets, from the root to the one that is split.
    outer: Vec<LoopId>,
    steps: Vec<Step>,
}

struct Step {
    inner: Option<LoopId>,
    blocks: Vec<Block>,
}

/// The parts of a nest.
pub struct Distribution {
    pub parts: Vec<Function>,
    /// Where these hold, the parts one after another do what the nest does.
    pub guards: Vec<Guard>,
    /// How many nested loops they all have.
    pub common_loops: usize,
}

impl Distribution {
    /// None unless there are several parts.
    pub fn of(nest: &mut Nest) -> Option<Distribution> {
        let body = Body::new(nest)?;
        let accesses = nest.accesses();
        let (part_of, repeated) = body.partition(nest, &accesses);
        let mut busy: Vec<_> = accesses.iter().filter(|it| it.writes()).map(|it| part_of.get(&it.block)).collect();
        busy.sort_unstable();
        busy.dedup();
        let busy: Vec<usize> = busy.into_iter().map(Option::<&usize>::copied).collect::<Option<_>>()?;
        if busy.len() < 2 {
            return None;
        }

        // An unproved check stays with the one part that may throw, so no other part may rely on it.
        let (proved, proof) = nest.provable_checks();
        let left: Vec<_> = nest.checks().into_iter().filter(|(_, check)| !proved.contains(check)).collect();
        let throwing = |block: &Block| part_of.get(block).filter(|part| busy.contains(part));
        let is_safe = |(block, _): &(Block, Value)| {
            let is_inner = nest.shape.loops.innermost(*block).is_some_and(|id| !body.outer.contains(&id));
            let stays_inside = is_inner && body.steps.iter().all(|step| step.blocks[0] != *block);
            throwing(block).is_some()
                && throwing(block) == throwing(&left[0].0)
                && (stays_inside || throwing(block) == busy.last())
        };
        if !left.iter().all(is_safe) {
            return None;
        }
        let mut guards = body.guards(nest, &accesses, &repeated)?;
        guards.extend(nest.silent_guard(proof));

        let parts: Vec<_> =
            busy.iter().map(|&part| body.slice(nest, &proved, |it| part_of.get(&it) == Some(&part))).collect();
        Some(Distribution { parts, guards, common_loops: body.outer.len() })
    }

    /// One function, with the nest's signature, that runs the parts.
    pub fn joined(&self) -> Option<Function> {
        let mut joined = signature_of(&self.parts[0]);
        let (args, mut b) = (joined.params().to_vec(), Builder::at(&mut joined, Function::ENTRY));
        let results = self.parts.iter().try_fold(Vec::new(), |_, part| call(&mut b, part, &args))?;
        b.finish(Terminator::Return(results.into()));
        simplify(&mut joined);
        after("distribute", &joined);
        Some(joined)
    }
}

impl Body {
    /// The outermost loop that holds more than one loop, or more than arithmetic beside one. Its body must not branch.
    fn new(nest: &Nest) -> Option<Body> {
        let (func, loops) = (&nest.func, &nest.shape.loops);
        let can_repeat = |(block, inst): (Block, Value)| {
            let is_before = nest.shape.cfg.dominates(block, nest.shape.preheader(nest.root));
            func[inst].op.is_pure()
                || loops.contains(nest.root, block)
                || (is_before && matches!(func[inst].op, Op::Check(_)))
        };
        if !instructions(func, &nest.shape.cfg.order).all(can_repeat) {
            return None;
        }
        let mut body = Body { outer: vec![nest.root], steps: Vec::new() };
        loop {
            let id = body.outer[body.outer.len() - 1];
            let is_plain = nest.is_regular(id) && nest.carried_variables(id).is_empty();
            body.steps = is_plain.then(|| steps(nest, id))??;
            let is_idle = |step: &Step| step.inner.is_some() || step.blocks.iter().all(|&block| is_pure(func, block));
            match loops[id].children[..] {
                [only] if body.steps.iter().all(is_idle) => body.outer.push(only),
                ref children => return (1..=MAX_INNER_LOOPS).contains(&children.len()).then_some(body),
            }
        }
    }

    /// The part of each block, and the loads that parts may repeat. Steps stay together, with all between them, if one
    /// uses a value of another's that it cannot compute again.
    fn partition<'a>(&self, nest: &Nest, accesses: &'a [Access]) -> (FxHashMap<Block, usize>, Vec<&'a Access>) {
        let func = &nest.func;
        let is_own = |it: &&Access| nest.shape.loops.innermost(it.block).as_ref() == self.outer.last();
        let is_unwritten = |load: &&Access| {
            nest.is_invariant(load.array) && !accesses.iter().any(|it| it.writes() && it.shared.contains(&load.array))
        };
        let repeated: Vec<_> = accesses.iter().filter(is_own).filter(is_unwritten).collect();

        // For each value that cannot be computed again, the first step that it needs.
        let mut needs = FxHashMap::<Value, usize>::default();
        let mut starts: Vec<usize> = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let mut start = at;
            for &block in &step.blocks {
                needs.extend(func[block].params.iter().map(|&param| (param, at)));
                for &inst in &func[block].insts {
                    let needed = func[inst].args.iter().filter_map(|arg| needs.get(arg)).min().copied();
                    let can_repeat = func[inst].op.is_pure() || repeated.iter().any(|it| it.inst == inst);
                    let is_bound = step.inner.is_some() || !can_repeat;
                    start = needed.filter(|_| is_bound).map_or(start, |needed| needed.min(start));
                    needs.extend(is_bound.then_some(at).or(needed).map(|needed| (inst, needed)));
                }
            }
            let entries = step.inner.map(|id| nest.shape.preheader(id)).into_iter();
            let ends = entries.chain(step.blocks.iter().copied().filter(|_| step.inner.is_some()));
            start = ends
                .flat_map(|it| func[it].end.uses())
                .filter_map(|it| needs.get(&it).copied())
                .fold(start, usize::min);
            let start = starts.get(start).copied().unwrap_or(start);
            starts.iter_mut().skip(start).for_each(|earlier| *earlier = start);
            starts.push(start);
        }
        let blocks =
            self.steps.iter().zip(starts).flat_map(|(step, part)| step.blocks.iter().map(move |&it| (it, part)));
        (blocks.collect(), repeated)
    }

    /// The outer loops are independent, and no store changes what a repeated load reads.
    fn guards(&self, nest: &mut Nest, accesses: &[Access], repeated: &[&Access]) -> Option<Vec<Guard>> {
        let mut guards = Vec::new();
        for &id in &self.outer {
            guards.extend(nest.ends_as_counted(id)?);
            let is_vouched = id == nest.root && nest.func[nest.shape.header(id)].vouched;
            let is_box = id == nest.root || nest.is_rectangular(id);
            guards.extend(if is_vouched {
                Vec::new()
            } else {
                nest.independence(accesses, id, Sharing::None).ok().filter(|_| is_box)?
            });
        }
        for (load, store) in repeated.iter().flat_map(|load| accesses.iter().map(move |store| (load, store))) {
            if store.writes() && nest.func.ty(store.array) == nest.func.ty(load.array) {
                let distinct = nest.are_distinct(load, store);
                guards.extend(nest.silent_guard(distinct));
            }
        }
        Some(guards)
    }

    /// The nest with the effects of the `kept` blocks alone.
    fn slice(&self, nest: &Nest, proved: &[Value], kept: impl Fn(Block) -> bool) -> Function {
        let mut func = nest.func.clone();
        for &block in nest.blocks() {
            func[block]
                .insts
                .retain(|inst| !proved.contains(inst) && (kept(block) || !nest.func[*inst].op.has_effect()));
        }
        for id in self.steps.iter().filter_map(|step| step.inner.filter(|_| !kept(step.blocks[0]))) {
            let (header, side) = nest.shape.exits(&nest.func, id)[0];
            always_take(&mut func, header, side);
        }
        func
    }
}

/// None unless control runs straight through the loop's body, and leaves each inner loop from its header.
fn steps(nest: &Nest, id: LoopId) -> Option<Vec<Step>> {
    let (func, shape, header) = (&nest.func, &nest.shape, nest.shape.header(id));
    let (mut steps, mut block) = (Vec::new(), nest.body_edge(id).block);
    while block != header {
        let inner = shape.loops.innermost(block).filter(|&inner| inner != id);
        steps.push(Step { inner, blocks: inner.map_or_else(|| vec![block], |it| shape.loops[it].blocks.clone()) });
        block = match (inner.map(|inner| shape.exits(func, inner)).as_deref(), &func[block].end) {
            (Some(&[(from, side)]), end) if from == block => end.edges()[side].block,
            (None, Terminator::Jump(onward)) if func[block].params.is_empty() => onward.block,
            _ => return None,
        };
        if !shape.loops.contains(id, block) {
            return None;
        }
    }
    Some(steps)
}
