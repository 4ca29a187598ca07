//! Computes a value of a space at any point, from just what it depends on and with no branch.
//!
//! Where paths meet, all of them are computed and a select picks one. For `if (k < i) t += a[k]` the next `t` is
//! `select(k < i, t + a[k], t)`, with a subscript that is kept within `a`.

use cortado_ir::{Block, Builder, Edge, Op, Terminator, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Space;
use super::lanes::{Lane, Point, subscript};
use crate::analysis::Access;
use crate::edit::{ValueMap, is_header};
use crate::loops::{Induction, LoopId, inductions};

/// Where a value comes from.
pub enum Source<'a> {
    /// A constant, or host code.
    Fixed,
    Counter(LoopId, Induction),
    /// The same as another value.
    Merge(Value),
    Load(&'a Access),
    Arithmetic,
    /// A carried variable, the result of a loop, or a load of what may have been written.
    Unknown,
}

impl Space {
    pub(super) fn find_merges(&mut self) {
        let nowhere = self.nest.func.add_block();
        for merge in self.nest.blocks().to_vec() {
            let cfg = &self.nest.shape.cfg;
            if is_header(cfg, merge) {
                continue;
            }
            let from = Edge::new(cfg.idom(merge), &[]);
            for (at, param) in self.nest.func[merge].params.clone().into_iter().enumerate() {
                let chosen = self.passed(&from, (merge, at), nowhere, &mut FxHashMap::default());
                self.merges.extend(chosen.map(|chosen| (param, chosen)));
            }
            for select in std::mem::take(&mut self.nest.func[nowhere].insts) {
                self.nest.shape.homes[select] = merge;
            }
        }
    }

    /// What a parameter of `merge` gets by way of an edge. None if that way does not lead there.
    fn passed(
        &mut self,
        edge: &Edge,
        (merge, at): (Block, usize),
        nowhere: Block,
        known: &mut FxHashMap<Block, Option<Value>>,
    ) -> Option<Value> {
        let (block, cfg) = (edge.block, &self.nest.shape.cfg);
        if block == merge {
            return Some(edge.args[at]);
        }
        // An entry that is not finished yet stands for a back edge.
        if known.contains_key(&block)
            || cfg.position(block) > cfg.position(merge)
            || !cfg.dominates(cfg.idom(merge), block)
        {
            return known.get(&block).copied().flatten();
        }
        known.insert(block, None);
        let end = self.nest.func[block].end.clone();
        let ways: Vec<_> = end.edges().iter().map(|edge| self.passed(edge, (merge, at), nowhere, known)).collect();
        let chosen = match (end, &ways[..]) {
            (Terminator::Branch(condition, _), &[Some(yes), Some(no)]) => {
                Some(Builder::at(&mut self.nest.func, nowhere).select(condition, yes, no))
            }
            _ => ways.into_iter().flatten().next(),
        };
        known.insert(block, chosen);
        chosen
    }

    /// `inside` is the innermost of the loops whose iterations are being looked at.
    pub fn source(&self, value: Value, inside: LoopId) -> Source<'_> {
        let (nest, op) = (&self.nest, self.nest.func[value].op);
        if nest.is_invariant(value) {
            return Source::Fixed;
        }
        let id = nest.shape.loops.innermost(nest.shape.homes[value]).expect("the value is in the nest");
        match op {
            _ if !nest.shape.loops.contains(id, nest.shape.header(inside)) => Source::Unknown,
            Op::Param if let Some(&chosen) = self.merges.get(&value) => Source::Merge(chosen),
            Op::Param => {
                let induction = inductions(&nest.func, &nest.shape, id).into_iter().find(|it| it.param == value);
                induction.map_or(Source::Unknown, |it| Source::Counter(id, it))
            }
            Op::Load => {
                let access = self.accesses.iter().find(|it| it.inst == value && !self.is_written(it.array));
                access.map_or(Source::Unknown, Source::Load)
            }
            _ if op.is_pure() => Source::Arithmetic,
            _ => Source::Unknown,
        }
    }

    /// What computing a value needs first. None if it cannot be computed.
    pub fn operands(&self, value: Value, inside: LoopId) -> Option<Values> {
        Some(match self.source(value, inside) {
            Source::Fixed => Values::new(),
            Source::Counter(_, it) => Values::from_slice(&[it.start, it.step]),
            Source::Merge(chosen) => Values::from_slice(&[chosen]),
            Source::Load(_) | Source::Arithmetic => self.nest.func[value].args.clone(),
            Source::Unknown => return None,
        })
    }

    /// Everything that computing some values takes, as far as those that are `given`, which it includes. None if
    /// something cannot be computed.
    pub fn slice(&self, values: &[Value], inside: LoopId, given: impl Fn(Value) -> bool) -> Option<Vec<Value>> {
        let (mut found, mut seen, mut work) = (Vec::new(), FxHashSet::default(), values.to_vec());
        while let Some(value) = work.pop() {
            if !self.nest.is_invariant(value) && seen.insert(value) {
                found.push(value);
                work.extend(if given(value) { Values::new() } else { self.operands(value, inside)? });
            }
        }
        Some(found)
    }

    /// Whether a lane that has run an iteration of a loop has computed a value, whichever way it went.
    pub fn is_computed(&self, value: Value, id: LoopId) -> bool {
        let (nest, home) = (&self.nest, self.nest.shape.homes[value]);
        nest.shape.cfg.dominates(home, nest.shape.latch(id)) && nest.func[home].values().any(|it| it == value)
    }

    /// Whether a load is made in only some iterations of the loops around it.
    pub fn is_conditional(&self, access: &Access) -> bool {
        let shape = &self.nest.shape;
        shape.loops.innermost(access.block).is_some_and(|id| !shape.cfg.dominates(access.block, shape.latch(id)))
    }

    /// The host condition that the loads among some values can be speculated.
    pub fn can_load(&mut self, values: &[Value]) -> Value {
        let arrays: Vec<_> = self.accesses.iter().filter(|it| values.contains(&it.inst)).map(|it| it.array).collect();
        let each: Vec<_> = arrays.into_iter().map(|array| self.has_elements(array)).collect();
        self.nest.host().all(each)
    }
}

pub struct Speculation<'a> {
    space: &'a Space,
    inside: LoopId,
    pub point: Point,
    pub known: ValueMap,
    /// One that has just run this iteration.
    lane: Option<&'a Lane>,
}

impl<'a> Speculation<'a> {
    pub fn at(space: &'a Space, inside: LoopId, point: Point) -> Self {
        Speculation { space, inside, point, known: ValueMap::default(), lane: None }
    }

    pub fn after(space: &'a Space, inside: LoopId, lane: &'a Lane) -> Self {
        Speculation { lane: Some(lane), ..Speculation::at(space, inside, lane.point.clone()) }
    }

    pub fn value(&mut self, b: &mut Builder, value: Value) -> Value {
        let (space, inst) = (self.space, &self.space.nest.func[value]);
        let computed = self.lane.filter(|_| space.is_computed(value, self.inside));
        if let Some(&known) = self.known.get(&value).or_else(|| computed?.copier.values.get(&value)) {
            return known;
        }
        let built = match space.source(value, self.inside) {
            Source::Fixed => value,
            Source::Counter(id, induction) => {
                let [start, step] = [induction.start, induction.step].map(|it| self.value(b, it));
                let counter = self.point[&id].build(b);
                Induction { start, step, ..induction }.after(b, counter)
            }
            Source::Merge(chosen) => self.value(b, chosen),
            Source::Load(access) => self.load(b, access, 1)[0],
            Source::Arithmetic => {
                let args: Values = inst.args.iter().map(|&arg| self.value(b, arg)).collect();
                Builder { func: b.func, block: b.block, loc: inst.loc, math: inst.math }.op(inst.op, inst.ty, &args)
            }
            Source::Unknown => unreachable!("{value} was neither given nor found to be computable"),
        };
        self.known.insert(value, built);
        built
    }

    pub fn index(&mut self, b: &mut Builder, access: &Access) -> Value {
        let space = self.space;
        let is_known =
            access.index.vars().iter().all(|var| self.point.keys().any(|&id| space.nest.identity(id) == *var));
        match space.is_affine(access) && is_known {
            true => subscript(b, &access.index, &self.point),
            false => self.value(b, space.nest.func[access.inst].args[1]),
        }
    }

    pub fn load(&mut self, b: &mut Builder, access: &Access, count: i32) -> Vec<Value> {
        let index = self.index(b, access);
        self.space.load(b, access, index, count)
    }
}
