//! A loop nest that can join a group: a box of independent iterations, any one of which can be copied elsewhere.

use cortado_ir::{Block, Builder, Function, Op, SourceMap, Terminator, Value};

use super::stage::Stage;
use crate::analysis::{Access, Nest, Var};
use crate::edit::{Copier, block_like, has_op, is_pure};
use crate::loops::{LoopId, inductions};
use crate::schedule::mapping::{Mapping, best_mapping};

pub struct Member {
    /// Its position among the stages.
    pub stage: usize,
    pub nest: Nest,
    /// The loops that it spreads over threads when alone, from the root inwards.
    pub levels: Vec<LoopId>,
    /// The inputs that it updates atomically when alone.
    pub atomic_arrays: Vec<Value>,
    /// For each variable that it reduces, its parameter at each level.
    reduced: Vec<Vec<Value>>,
}

impl Member {
    pub fn new(stages: &[Stage], stage: usize, source: &mut SourceMap) -> Option<Member> {
        let outlined = stages[stage].outlined;
        if has_op(&outlined.func, |op| op.is_for_the_runtime() || op.byte_access().is_some()) {
            return None;
        }
        let mut nest = Nest::new(outlined.func.clone(), source).ok().filter(is_plain)?;
        let (_, mapping) = best_mapping(&mut nest)?;
        let levels = mapping.threads();
        let is_box = levels.len() == mapping.levels.len()
            && levels.iter().all(|&id| nest.is_rectangular(id) && nest.trip(id).is_some())
            && levels.windows(2).all(|pair| is_perfect(&nest, pair[0], pair[1]));
        let reduced = (is_box && !wants_tiles(&nest, &levels, &mapping.accesses))
            .then(|| reduced_variables(&nest, &levels))??;
        let atomic_arrays = atomic_arrays(&nest, &mapping, &outlined.gap.inputs);
        Some(Member { stage, nest, levels, atomic_arrays, reduced })
    }

    /// Builds what comes before the loop. The copier goes on to [`Member::iterate`] and [`Member::finish`].
    pub fn start(&self, b: &mut Builder, args: Vec<Value>) -> Copier {
        let (from, mut copier) = (&self.nest.func, Copier::default());
        from.params().iter().zip(args).for_each(|(&param, arg)| copier.record(b.func, from, param, arg));
        copier.copy_instructions(b, from, Function::ENTRY);
        copier
    }

    /// The first values of the variables that it reduces.
    pub fn initial_state(&self, b: &mut Builder, copier: &Copier) -> Vec<Value> {
        let carried = self.nest.shape.carried(&self.nest.func, self.nest.root).into_iter();
        let reduced = carried.filter(|[param, ..]| self.reduced.iter().any(|it| it[0] == *param));
        reduced.map(|[_, first, _]| copier.value(b.func, &self.nest.func, first)).collect()
    }

    /// Builds the iteration with these counters, one for each level, and gives the state after it.
    pub fn iterate(&self, b: &mut Builder, copier: &Copier, counters: &[Value], state: &[Value]) -> Vec<Value> {
        let (Nest { func: from, shape, .. }, mut copier) = (&self.nest, copier.clone());
        for (depth, &counter) in counters.iter().enumerate() {
            if depth > 0 {
                copier.copy_instructions(b, from, shape.preheader(self.levels[depth]));
            }
            self.copy_header(b, &mut copier, depth, counter, state);
        }
        let depth = self.levels.len() - 1;
        let (id, header) = (self.levels[depth], shape.header(self.levels[depth]));
        let carried: Vec<_> = from[header].params.iter().map(|param| copier.values[param]).collect();
        let (next, passed) = block_like(b.func, &carried);
        copier.blocks.insert(header, next);
        let body = copier.copy(b.func, from, &shape.loops[id].blocks[1..]);
        let entering = &self.nest.body_edge(id).args;
        let args: Vec<_> = entering.iter().map(|&arg| copier.value(b.func, from, arg)).collect();
        b.jump(body, &args);
        b.block = next;
        let position = |chain: &Vec<Value>| from[header].params.iter().position(|&param| param == chain[depth]);
        self.reduced.iter().filter_map(position).map(|at| passed[at]).collect()
    }

    /// Builds what comes after `count` iterations of the root, and gives the loop's results.
    pub fn finish(&self, b: &mut Builder, copier: &mut Copier, count: Value, state: &[Value]) -> Vec<Value> {
        let (from, exit) = (&self.nest.func, self.nest.exit_edge(self.nest.root).block);
        self.copy_header(b, copier, 0, count, state);
        copier.copy_instructions(b, from, exit);
        from[exit].end.operands()[1..].iter().map(|&result| copier.value(b.func, from, result)).collect()
    }

    fn copy_header(&self, b: &mut Builder, copier: &mut Copier, depth: usize, counter: Value, state: &[Value]) {
        let (Nest { func: from, shape, .. }, id) = (&self.nest, self.levels[depth]);
        for mut induction in inductions(from, shape, id) {
            let [start, step] = [induction.start, induction.step].map(|it| copier.value(b.func, from, it));
            let original = induction.param;
            (induction.param, induction.start, induction.step) = (start, start, step);
            copier.values.insert(original, induction.after(b, counter));
        }
        self.reduced.iter().zip(state).for_each(|(chain, &value)| copier.record(b.func, from, chain[depth], value));
        copier.copy_instructions(b, from, shape.header(id));
    }
}

/// The inputs that a mapping updates atomically, given one for each parameter of the nest.
pub fn atomic_arrays(nest: &Nest, mapping: &Mapping, inputs: &[Value]) -> Vec<Value> {
    let is_atomic =
        |param: &Value| mapping.accesses.iter().any(|it| it.accumulation.is_some() && it.shared.contains(param));
    nest.func.params().iter().zip(inputs).filter(|(param, _)| is_atomic(param)).map(|(_, &input)| input).collect()
}

fn is_arithmetic(nest: &Nest, block: Block) -> bool {
    nest.func[block].params.is_empty() && is_pure(&nest.func, block)
}

/// Whether the function is a counted loop with one exit, with arithmetic and checks before it and arithmetic after.
fn is_plain(nest: &Nest) -> bool {
    let is_test = |op: Op| op.is_pure() || matches!(op, Op::Check(_));
    let is_ordinary = |op: Op| is_test(op) || matches!(op, Op::Load | Op::Store | Op::NewArray);
    nest.is_regular(nest.root)
        && nest.shape.exits(&nest.func, nest.root).len() == 1
        && nest.shape.preheader(nest.root) == Function::ENTRY
        && nest.func[Function::ENTRY].insts.iter().all(|&inst| is_test(nest.func[inst].op))
        && is_arithmetic(nest, nest.exit_edge(nest.root).block)
        && matches!(nest.func[nest.exit_edge(nest.root).block].end, Terminator::Return(_))
        && nest.instructions().all(|(_, inst)| is_ordinary(nest.func[inst].op))
}

/// Whether a loop holds nothing but the inner one and some arithmetic.
fn is_perfect(nest: &Nest, outer: LoopId, inner: LoopId) -> bool {
    let own = [nest.shape.preheader(inner), nest.exit_edge(inner).block];
    nest.shape.loops[outer].blocks.len() == nest.shape.loops[inner].blocks.len() + 3
        && own[1] == nest.shape.latch(outer)
        && own.iter().all(|&block| is_arithmetic(nest, block))
}

/// Whether threads share or cross each other's data, as in a matrix product, a window, a walk along rows or a
/// transpose. Tiling gains more there than fusion, and needs the nest as it is.
fn wants_tiles(nest: &Nest, levels: &[LoopId], accesses: &[Access]) -> bool {
    let moves = |access: &Access, id: LoopId| access.index.vars().contains(&nest.identity(id));
    let is_long = |id: &LoopId| !levels.contains(id) && nest.is_long(*id);
    let walks = |it: &&Access| nest.shape.loops.around(it.block).filter(is_long).any(|id| moves(it, id));
    let is_shared_or_strided = |it: &Access| {
        levels.iter().any(|&id| moves(it, id))
            && (levels.iter().any(|&id| !moves(it, id)) || levels.iter().all(|&id| it.jumps_along(id)))
    };
    let spanning: Vec<_> = accesses.iter().filter(|it| levels.iter().all(|&id| moves(it, id))).collect();
    let directions = levels.iter().filter(|&&id| spanning.iter().any(|it| it.is_adjacent_along(id))).count();
    let is_in_window = |it: &Access| {
        let is_inner_counter = |var: &Var| matches!(var, Var::Counter(id) if !levels.contains(id));
        nest.shape.loops.around(it.block).any(|id| !levels.contains(&id))
            && !it.index.vars().iter().all(is_inner_counter)
    };
    let is_stencil =
        levels.len() > 1 && accesses.iter().any(|it| !it.writes() && it.private.is_empty() && is_in_window(it));
    // The subscripts of a matrix in blocks are quotients, which do not show that it is walked along its rows.
    let is_in_blocks = |it: &Access| {
        let has_rows = nest.shape.loops.around(it.block).filter(is_long).any(|id| nest.is_rectangular(id));
        has_rows
            && nest.func.elem(it.array).bytes() <= 2
            && it.index.vars().iter().any(|var| matches!(var, Var::Value(_)))
    };
    let has_vector = accesses.iter().filter(walks).any(|it| levels.iter().all(|&id| !moves(it, id)));
    directions > 1
        || is_stencil
        || (has_vector && accesses.iter().any(is_in_blocks))
        || accesses.iter().filter(walks).any(is_shared_or_strided)
}

/// None unless each level passes its variables to the next, and takes them back, unchanged.
fn reduced_variables(nest: &Nest, levels: &[LoopId]) -> Option<Vec<Vec<Value>>> {
    let mut chains: Vec<_> = nest.carried_variables(nest.root).into_iter().map(|param| vec![param]).collect();
    for pair in levels.windows(2) {
        let [outer, inner] = [pair[0], pair[1]].map(|id| nest.shape.carried(&nest.func, id));
        for chain in &mut chains {
            let &[param, _, next] = outer.iter().find(|it| chain.last() == Some(&it[0]))?;
            chain.push(inner.iter().find(|it| it[..2] == [next, param])?[0]);
        }
        if !nest.carried_variables(pair[1]).iter().all(|param| chains.iter().any(|chain| chain.contains(param))) {
            return None;
        }
    }
    Some(chains)
}
