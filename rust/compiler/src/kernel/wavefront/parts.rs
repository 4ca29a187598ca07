//! The rows of a wavefront, cut into parts that each cover some columns.
//!
//! A loop whose stores move along with it has a column for each value of its variable. The code before it has the column
//! before its first, and the code after it the column after its last. So the diagonal element of a Cholesky
//! factorisation, which follows the loop over `j < i`, is the point in column `i`.

use cortado_ir::{Block, Cond, Edge, Op, Type, Value};

use crate::analysis::{Access, Nest, Poly, Var};
use crate::kernel::tiled::Body;
use crate::loops::{LoopId, inductions};

#[derive(Clone)]
pub struct Rows {
    /// In Java's order.
    pub parts: Vec<Part>,
    /// The columns are the loops' variables times this.
    pub direction: i32,
    /// What a point passes to later ones of its row, other than through the program's arrays.
    pub state: Vec<Value>,
    /// The loads from arrays that nothing writes.
    steady_loads: Vec<Value>,
}

#[derive(Clone)]
pub struct Part {
    /// The loop of which it is the iterations. Otherwise it is one point.
    pub id: Option<LoopId>,
    /// That loop, or the one that it comes after, or before if it is the `first`. None if there is no such loop.
    pub beside: Option<LoopId>,
    pub is_first: bool,
    pub entry: Edge,
    pub blocks: Vec<Block>,
    /// The header that it ends by jumping to.
    pub stop: Block,
    pub column: Poly,
    /// The accesses to an element that the point keeps in a variable.
    pub held: Vec<Access>,
    pub early: Option<Early>,
}

/// An inner loop that runs ahead of its point's turn.
#[derive(Clone)]
pub struct Early {
    pub id: LoopId,
    pub lags: Vec<Lag>,
}

/// By how many diagonals what a load needs is behind its own point, at least.
#[derive(Clone)]
pub struct Lag {
    /// An `I32` host value, to which a multiple of each variable is added.
    pub base: Value,
    pub terms: Vec<(Var, i32)>,
    /// It falls by one in each iteration of the early loop. Otherwise it stays.
    pub falls: bool,
}

impl Rows {
    /// With no held elements or early loops yet. None if what the parts share cannot be passed on.
    pub fn of(nest: &Nest, accesses: &[Access], has_columns: bool) -> Option<Rows> {
        let (func, shape, root) = (&nest.func, &nest.shape, nest.root);
        let has_own_stores = |&id: &LoopId| {
            let moves =
                |it: &Access| it.index.vars().contains(&nest.identity(id)) && shape.loops.contains(id, it.block);
            has_columns && accesses.iter().any(|it| it.writes() && !it.shared.is_empty() && moves(it))
        };
        let mut loops: Vec<_> = shape.loops[root].children.iter().copied().filter(has_own_stores).collect();
        loops.sort_by_key(|&id| shape.cfg.position(shape.header(id)));
        let step = |&id: &LoopId| {
            let counted = nest.counted.get(&id).filter(|it| it.steps_by_one(func) && it.cond != Cond::Ne)?;
            func.int(counted.variable().step)
                .filter(|_| nest.is_simple(id) && nest.always_runs(root, shape.preheader(id)))
        };
        let steps: Vec<_> = loops.iter().map(step).collect::<Option<_>>()?;
        let direction = steps.first().map_or(1, |&it| it as i32);
        (steps.iter().all(|&it| it == direction.into()) && loops.is_empty() != has_columns).then_some(())?;
        let is_steady =
            |load: &&Access| load.private.is_empty() && accesses.iter().all(|it| !it.writes() || !it.may_share(load));
        let steady_loads = accesses.iter().filter(is_steady).map(|it| it.inst).collect();
        let mut rows = Rows { parts: Vec::new(), direction, state: Vec::new(), steady_loads };
        for (at, segment) in Body::around(nest, root, &loops).segments.into_iter().enumerate() {
            let beside = loops.get(at.saturating_sub(1)).copied();
            let column = beside.map_or_else(Poly::default, |id| {
                if at == 0 { rows.ends(nest, id)[0].minus(&Poly::constant(1)) } else { rows.ends(nest, id)[1].clone() }
            });
            let (entry, blocks, stop, (held, early)) =
                (segment.entry, segment.blocks, segment.stop, Default::default());
            let between = Part { id: None, beside, is_first: at == 0, entry, blocks, stop, column, held, early };
            let own = loops.get(at).map(|&id| Part {
                id: Some(id),
                beside: Some(id),
                entry: Edge::new(shape.header(id), &[]),
                blocks: shape.loops[id].blocks.clone(),
                stop: shape.header(id),
                column: nest.poly(nest.counted[&id].variable().param).scaled(direction),
                ..between.clone()
            });
            rows.parts.extend([between].into_iter().chain(own));
        }
        rows.state = loops.iter().flat_map(|&id| nest.carried_variables(id)).collect();
        let passed: Vec<_> =
            rows.parts.iter().flat_map(|it| it.inputs(nest, &it.blocks)).flat_map(|it| rows.needs(nest, it)).collect();
        rows.state.extend(passed);
        rows.state.sort_unstable();
        rows.state.dedup();
        let bounds = loops.iter().flat_map(|id| [nest.counted[id].low.start, nest.counted[id].high.start]);
        let can_pass = rows.state.iter().all(|&it| func.ty(it).is_number() || func.ty(it) == Type::Bool);
        (can_pass && bounds.flat_map(|it| rows.needs(nest, it)).count() == 0).then_some(())?;
        let state = rows.state.clone();
        rows.parts.retain(|part| {
            let starts_variables =
                part.stop != shape.header(root) && func[part.stop].params.iter().any(|it| state.contains(it));
            let mut values = part.blocks.iter().flat_map(|&block| func[block].values());
            part.id.is_some() || starts_variables || values.any(|it| func[it].op.has_effect() || state.contains(&it))
        });
        Some(rows)
    }

    /// A loop's first column, and the one after its last.
    pub fn ends(&self, nest: &Nest, id: LoopId) -> [Poly; 2] {
        let counted = nest.counted[&id];
        let (first, count) = (
            nest.poly(counted.variable().start).scaled(self.direction),
            nest.poly(counted.high.start).minus(&nest.poly(counted.low.start)),
        );
        [first.clone(), first.plus(&count).plus(&Poly::constant((counted.cond == Cond::Le).into()))]
    }

    /// What any point would need of the state to compute a value again for itself.
    pub fn needs(&self, nest: &Nest, value: Value) -> Vec<Value> {
        match self.operands(nest, value) {
            Some(operands) => operands.into_iter().flat_map(|it| self.needs(nest, it)).collect(),
            None => vec![value],
        }
    }

    /// What it can be computed again from.
    pub(super) fn operands(&self, nest: &Nest, value: Value) -> Option<Vec<Value>> {
        let Some(id) = nest.shape.loops.innermost(nest.shape.homes[value]) else { return Some(Vec::new()) };
        let inst = &nest.func[value];
        let is_axis = id == nest.root || self.parts.iter().any(|it| it.id == Some(id));
        match inductions(&nest.func, &nest.shape, id).into_iter().find(|it| it.param == value) {
            Some(induction) => is_axis.then(|| vec![induction.start, induction.step]),
            None => (inst.op.is_pure() || (inst.op == Op::Load && self.steady_loads.contains(&value)))
                .then(|| inst.args.to_vec()),
        }
    }

    pub fn part_of(&self, block: Block) -> Option<&Part> {
        self.parts.iter().find(|it| it.blocks.contains(&block))
    }
}

impl Part {
    /// What some of its blocks use of the nest's values that are computed outside it.
    pub fn inputs(&self, nest: &Nest, blocks: &[Block]) -> Vec<Value> {
        let func = &nest.func;
        let of_block = |&block: &Block| {
            let onward = func[block].end.edges().iter().filter(|it| it.block != nest.shape.header(nest.root));
            let onward =
                onward.filter(move |it| self.id.is_none() || self.blocks.contains(&it.block)).flat_map(|it| &it.args);
            func[block].insts.iter().flat_map(|&it| &func[it].args).chain(func[block].end.operands()).chain(onward)
        };
        let mut used: Vec<_> = blocks.iter().flat_map(of_block).chain(&self.entry.args).copied().collect();
        used.retain(|&it| !nest.is_invariant(it) && !self.blocks.contains(&nest.shape.homes[it]));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// Whether each of its points runs a block of its own.
    pub fn always_runs(&self, nest: &Nest, block: Block) -> bool {
        nest.always_runs(self.id.unwrap_or(nest.root), block)
    }
}
