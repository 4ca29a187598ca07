//! Rewrites the finished function so that the rows of a `new int[n][]` lie in their flat array.

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Cond, Edge, Function, Op, SiteId, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ragged::{Filling, NewRows};

/// How many operations a row's length may be computed with.
const MAX_ESTIMATE: usize = 64;

/// False if the rows are not filled in a way that allows it. A row that outgrows its room faults at `misjudged`.
pub fn place(func: &mut Function, rows: &NewRows, filling: Filling, misjudged: SiteId) -> bool {
    let cfg = Cfg::new(func);
    let homes = homes(func, &cfg);
    let mut placer = Placer { func, cfg, homes, rows, filling };
    placer.is_once_for_each_index() && placer.estimate() && placer.redirect(misjudged)
}

struct Placer<'a> {
    func: &'a mut Function,
    cfg: Cfg,
    homes: FxHashMap<Value, Block>,
    rows: &'a NewRows,
    filling: Filling,
}

impl Placer<'_> {
    /// Whether the index counts a loop that runs once for each allocation, and each iteration creates one row at most.
    fn is_once_for_each_index(&self) -> bool {
        let Filling { index, row, .. } = self.filling;
        let (Some(&header), Some(&creation)) = (self.homes.get(&index), self.homes.get(&row)) else { return false };
        let Some(position) = self.func[header].params.iter().position(|&param| param == index) else { return false };
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            self.cfg.preds(header).iter().partition(|&&from| self.cfg.dominates(header, from));
        let edges = latches.iter().flat_map(|&latch| self.func[latch].end.edges()).filter(|edge| edge.block == header);
        let steps: FxHashSet<_> = edges.map(|edge| self.step(edge.args[position])).collect();
        let repeats = self.reached(header, self.rows.sizing.allocation);
        (steps.len() == 1 && steps.iter().all(|step| matches!(step, Some(1 | -1))))
            && self.cfg.dominates(self.rows.sizing.allocation, header)
            && self.cfg.dominates(header, creation)
            && !entries.iter().any(|entry| repeats.contains(entry))
            && !self.reached(creation, header).contains(&creation)
    }

    fn step(&self, next: Value) -> Option<i64> {
        match (self.func[next].op, &self.func[next].args[..]) {
            (Op::Binary(BinaryOp::Add), &[from, by]) if from == self.filling.index => self.func.int(by),
            (Op::Binary(BinaryOp::Sub), &[from, by]) if from == self.filling.index => self.func.int(by).map(|by| -by),
            _ => None,
        }
    }

    /// The blocks that follow `from` on paths which do not pass `avoiding`.
    fn reached(&self, from: Block, avoiding: Block) -> FxHashSet<Block> {
        let (mut reached, mut unvisited) = (FxHashSet::default(), vec![from]);
        while let Some(block) = unvisited.pop() {
            let successors = self.func[block].end.edges().iter().map(|edge| edge.block);
            unvisited.extend(successors.filter(|&next| next != avoiding && reached.insert(next)));
        }
        reached
    }

    /// Lists, operands first, what has to be computed again to get a value ahead of the allocation.
    fn slice(&self, value: Value, slice: &mut Vec<Value>, depth: usize) -> bool {
        let is_ready = self.homes.get(&value).is_none_or(|&home| self.cfg.dominates(home, self.rows.sizing.block));
        if is_ready || value == self.filling.index || slice.contains(&value) {
            return true;
        }
        let inst = &self.func[value];
        let is_repeatable = (inst.op.is_pure() || inst.op == Op::Load) && slice.len() + depth < MAX_ESTIMATE;
        let is_complete = is_repeatable && inst.args.iter().all(|&operand| self.slice(operand, slice, depth + 1));
        slice.push(value);
        is_complete
    }

    fn estimate(&mut self) -> bool {
        let (length, mut slice) = (self.func[self.filling.row].args[0], Vec::new());
        if !self.slice(length, &mut slice, 0) {
            return false;
        }
        let [header, latch] = [(); 2].map(|()| self.func.add_block());
        let [index, longest, found] = [header, header, latch].map(|block| self.func.add_param(block, Type::I32));
        self.func[header].loc = self.rows.loc;
        let mut ir = Builder { loc: self.rows.loc, ..Builder::at(self.func, self.rows.sizing.block) };
        let zero = ir.i32(0);
        ir.jump(header, &[zero, zero]);

        ir.block = header;
        let more = ir.compare(Cond::Lt, index, self.rows.count);
        ir.continue_if(more, Edge::new(self.rows.sizing.allocation, &[longest]));
        let mut copies: FxHashMap<_, _> = [(self.filling.index, index)].into_iter().collect();
        for value in slice {
            let inst = ir.func[value].clone();
            let operands: Vec<_> = inst.args.iter().map(|operand| *copies.get(operand).unwrap_or(operand)).collect();
            if let (Op::Load, &[array, at]) = (inst.op, &operands[..]) {
                // The loop that fills the rows will fault here, or skip this row.
                let bound = ir.length(array);
                let (above, below) = (ir.compare(Cond::Le, zero, at), ir.compare(Cond::Lt, at, bound));
                let within = ir.and(above, below);
                ir.continue_if(within, Edge::new(latch, &[zero]));
            }
            let copy = match (inst.op, &operands[..]) {
                (Op::Cell, &[start, column, _]) => ir.add(start, column),
                _ => ir.op(inst.op, inst.ty, &operands),
            };
            copies.insert(value, copy);
        }
        ir.jump(latch, &[*copies.get(&length).unwrap_or(&length)]);

        ir.block = latch;
        let (next, longer) = (ir.binary_with(BinaryOp::Add, index, 1), ir.max(longest, found));
        ir.jump(header, &[next, longer]);
        true
    }

    /// Turns each access to the new row into one to the flat array. Fails if the row is used in any other way.
    fn redirect(&mut self, site: SiteId) -> bool {
        let Filling { index, row, block: stored, .. } = self.filling;
        let (data, longest) = (self.rows.array.data(), self.rows.sizing.size);
        let length = self.func[row].args[0];
        for block in self.cfg.order.clone() {
            let mut is_checked = block != stored && self.cfg.dominates(stored, block);
            for value in std::mem::take(&mut self.func[block].insts) {
                let inst = self.func[value].clone();
                is_checked |= block == stored && inst.op == Op::Store && inst.args[0] == self.rows.array.parts[2];
                let mut ir = Builder { loc: inst.loc, ..Builder::at(self.func, block) };
                if matches!(inst.op, Op::Load | Op::Store) && inst.args[0] == row {
                    if !is_checked {
                        let exists = ir.compare(Cond::LtUnsigned, index, self.rows.count);
                        let fits = ir.compare(Cond::Le, length, longest);
                        [exists, fits].into_iter().for_each(|holds| ir.check(site, holds, &[]));
                    }
                    let start = ir.mul(index, longest);
                    let cell = ir.op(Op::Cell, Type::I32, &[start, inst.args[1], index]);
                    self.func[value].args[..2].copy_from_slice(&[data, cell]);
                } else if inst.args.contains(&row) {
                    return false;
                }
                self.func[block].insts.extend((value != row).then_some(value));
            }
            if self.func[block].end.uses().any(|value| value == row) {
                return false;
            }
        }
        true
    }
}

pub fn homes(func: &Function, cfg: &Cfg) -> FxHashMap<Value, Block> {
    let values = |&block: &Block| func[block].values().map(move |value| (value, block));
    cfg.order.iter().flat_map(values).collect()
}
