//! Copies one segment for one lane, with its accesses and checks as a space needs them.

use cortado_ir::{Builder, Cond, Function, Op, Type, Value, Values};

use super::Space;
use super::body::Segment;
use super::lanes::{Lane, subscript};
use super::space::within;
use crate::analysis::{Access, Var};
use crate::edit::{block_like, instructions, keep, only_if, replace_with};
use crate::loops::LoopId;

impl Space {
    pub fn run_segment(&self, b: &mut Builder, lane: &mut Lane, segment: &Segment) {
        let from = &self.nest.func;
        let is_made = |it: &&Access| it.is_in(&segment.blocks) && !lane.copier.provided.contains_key(&it.inst);
        let made: Vec<_> =
            self.accesses.iter().filter(is_made).map(|it| (it, self.subscript_for(b, it, lane))).collect();

        let args: Values = segment.entry.args.iter().map(|&arg| lane.copier.value(b.func, from, arg)).collect();
        let (after, _) = block_like(b.func, &from[segment.stop].params);
        lane.copier.blocks.insert(segment.stop, after);
        let first = lane.copier.copy(b.func, from, &segment.blocks);
        b.jump(first, &args);
        let is_own = |id: &LoopId| segment.blocks.contains(&self.nest.shape.header(*id)) && self.walked(*id).is_some();
        for id in self.irregular_loops().into_iter().filter(is_own).filter(|_| self.speculates()) {
            self.cut_short(b.func, lane, id);
        }

        let mut failures = Vec::new();
        // Backwards, so that an instruction is still in the block that was copied when its turn comes.
        for (block, inst) in instructions(from, &segment.blocks).collect::<Vec<_>>().into_iter().rev() {
            let (copy, copied_block) = (lane.copier.values[&inst], lane.copier.blocks[&block]);
            if let Some(&(access, index)) = made.iter().find(|it| it.0.inst == inst) {
                b.func[copy].args[1] = index.unwrap_or(b.func[copy].args[1]);
                replace_with(b.func, copied_block, copy, |b| self.access(b, lane, access, copy));
            } else if matches!(from[inst].op, Op::Check(_)) {
                let shape = &self.nest.shape;
                let is_certain = shape.cfg.dominates(block, shape.cfg.preds(segment.stop)[self.side_of(segment)])
                    && shape.loops.innermost(block) == shape.loops.innermost(segment.blocks[0]);
                replace_with(b.func, copied_block, copy, |b| {
                    let fails = b.not(b.func[copy].args[0]);
                    let fails = b.and(fails, lane.enabled);
                    if is_certain { failures.push(fails) } else { self.report(b, fails) }
                });
            }
        }
        b.block = after;
        let failed = failures.into_iter().chain(lane.has_failed).fold(b.bool(false), |any, it| b.or(any, it));
        match &mut lane.has_failed {
            Some(collected) => *collected = failed,
            None => self.report(b, failed),
        }
    }

    /// Where a lane starts a loop that [`Space::walked`] knows, and its [`Space::walked_count`]. One that is not enabled
    /// makes no iteration.
    pub fn walked_bounds(&self, b: &mut Builder, id: LoopId, lane: &Lane) -> [Value; 2] {
        let counted = self.nest.counted[&id];
        let [start, end] = [counted.low, counted.high].map(|it| lane.copier.value(b.func, &self.nest.func, it.start));
        let (count, zero) = (self.walked_count(b, id, [start, end]), b.i64(0));
        [start, b.select(lane.enabled, count, zero)]
    }

    /// Has a lane's copy of a loop make only its [`Space::walked_count`].
    fn cut_short(&self, func: &mut Function, lane: &Lane, id: LoopId) {
        let (nest, counted) = (&self.nest, self.nest.counted[&id]);
        let [before, header] = [nest.shape.preheader(id), nest.shape.header(id)].map(|it| lane.copier.blocks[&it]);
        let [start, end, variable] = [counted.low.start, counted.high.start, counted.variable().param]
            .map(|it| lane.copier.value(func, &nest.func, it));
        let mut b = Builder::at(func, before);
        let count = self.walked_count(&mut b, id, [start, end]);
        let count = b.convert(Type::I32, count);
        let end = b.add(start, count);
        b.block = header;
        let (more, edges) = (b.compare(Cond::Lt, variable, end), b.func[header].end.edges().to_vec());
        b.branch(more, edges[counted.stay].clone(), edges[counted.leave()].clone());
    }

    /// Which predecessor of its stop a segment ends in: the preheader of the next loop, or its own loop's latch.
    fn side_of(&self, segment: &Segment) -> usize {
        usize::from(self.nest.shape.cfg.dominates(segment.stop, segment.blocks[0]))
    }

    /// The index of an access, if the lane's point decides it.
    pub(super) fn subscript_for(&self, b: &mut Builder, access: &Access, lane: &Lane) -> Option<Value> {
        let is_known =
            |var: &Var| matches!(var, Var::Counter(id) if lane.point.contains_key(id) && self.is_uniform(*id));
        access.index.vars().iter().all(is_known).then(|| subscript(b, &access.index, &lane.point))
    }

    /// Builds the `copy` of an access, which is in no block.
    fn access(&self, b: &mut Builder, lane: &Lane, access: &Access, copy: Value) {
        let index = b.func[copy].args[1];
        if access.writes() {
            lane.is_watched.then(|| b.effect(Op::Barrier, &[]));
            self.guard_store(b, lane.enabled, access.array, index, |b| keep(b, copy));
            lane.is_watched.then(|| b.effect(Op::Barrier, &[]));
            return;
        }
        if self.speculates() {
            b.func[copy].args[1] = within(b, access.array, index, 1);
        }
        if !self.is_written(access.array) {
            b.func[copy].op = Op::LoadConstant;
        }
        keep(b, copy);
    }

    /// Has `store` run only for a lane that is enabled, and that has not strayed out of the array.
    pub(super) fn guard_store(
        &self,
        b: &mut Builder,
        mut enabled: Value,
        array: Value,
        index: Value,
        store: impl FnOnce(&mut Builder),
    ) {
        if self.suspect.is_some() {
            let length = b.length(array);
            let is_within = b.compare(Cond::LtUnsigned, index, length);
            enabled = b.and(enabled, is_within);
        }
        if b.func.bits(enabled) == Some(1) { store(b) } else { only_if(b, enabled, store) }
    }

    /// Notes that a check has failed, if one has.
    pub(super) fn report(&self, b: &mut Builder, has_failed: Value) {
        if let Some(suspect) = self.suspect.filter(|_| b.func.bits(has_failed) != Some(0)) {
            let [first, one] = [0, 1].map(|it| b.i32(it));
            only_if(b, has_failed, |b| b.store(suspect, first, one));
        }
    }
}
