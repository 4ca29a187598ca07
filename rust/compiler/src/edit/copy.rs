//! Copies blocks within a function, and from one function to another.

use cortado_ir::{Block, Builder, Cfg, Function, Terminator, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ValueMap, block_like, instructions};

/// Values and blocks that it has no entry for stay as they are, which suits a copy within one function.
#[derive(Clone, Default)]
pub struct Copier {
    pub values: ValueMap,
    pub blocks: FxHashMap<Block, Block>,
    /// Instructions that are not copied, and what stands for each.
    pub provided: ValueMap,
}

impl Copier {
    pub fn value(&self, to: &mut Function, from: &Function, value: Value) -> Value {
        match from.bits(value) {
            Some(bits) => to.constant(from.ty(value), bits),
            None => self.values.get(&value).copied().unwrap_or(value),
        }
    }

    pub fn record(&mut self, to: &mut Function, from: &Function, original: Value, copy: Value) {
        self.values.insert(original, copy);
        if let Some(name) = from.names.get(&original) {
            to.names.entry(copy).or_insert_with(|| name.clone());
        }
    }

    pub fn copy_instruction(&mut self, b: &mut Builder, from: &Function, value: Value) {
        let inst = &from[value];
        let copy = self.provided.get(&value).copied().unwrap_or_else(|| {
            let args: Values = inst.args.iter().map(|&arg| self.value(b.func, from, arg)).collect();
            Builder { func: b.func, block: b.block, loc: inst.loc, math: inst.math }.op(inst.op, inst.ty, &args)
        });
        self.record(b.func, from, value, copy);
    }

    pub fn copy_instructions(&mut self, b: &mut Builder, from: &Function, block: Block) {
        from[block].insts.iter().for_each(|&value| self.copy_instruction(b, from, value));
    }

    /// Copies blocks given in reverse postorder, and gives the copy of the first.
    pub fn copy(&mut self, to: &mut Function, from: &Function, region: &[Block]) -> Block {
        for &block in region {
            let copy = to.add_block();
            (to[copy].loc, to[copy].vouched) = (from[block].loc, from[block].vouched);
            self.blocks.insert(block, copy);
            for &param in &from[block].params {
                let new = to.add_param(copy, from.ty(param));
                self.record(to, from, param, new);
            }
        }
        for &block in region {
            let copy = self.blocks[&block];
            self.copy_instructions(&mut Builder::at(to, copy), from, block);
            let mut end = from[block].end.clone();
            end.map_uses(|value| self.value(to, from, value));
            end.edges_mut()
                .iter_mut()
                .for_each(|edge| edge.block = *self.blocks.get(&edge.block).unwrap_or(&edge.block));
            to[copy].end = end;
        }
        self.blocks[&region[0]]
    }
}

/// What a caller does if its callee declines.
#[derive(Clone, Copy)]
pub enum OnDecline {
    /// It has had no effect either.
    Decline,
    Refuse,
    GoTo(Block),
}

/// Inlines `callee` where the builder stands, and goes on with its results. Gives none if it never returns.
pub fn call(b: &mut Builder, callee: &Function, args: &[Value]) -> Option<Vec<Value>> {
    call_or(b, callee, args, OnDecline::Decline)
}

pub fn call_or(b: &mut Builder, callee: &Function, args: &[Value], on_decline: OnDecline) -> Option<Vec<Value>> {
    let order = Cfg::new(callee).order;
    let mut copier = Copier::default();
    let entry = copier.copy(b.func, callee, &order);
    b.jump(entry, args);
    let mut after = None;
    for block in order.iter().map(|block| copier.blocks[block]) {
        match (b.func[block].end.clone(), on_decline) {
            (Terminator::Return(values), _) => {
                let (target, _) = *after.get_or_insert_with(|| block_like(b.func, &values));
                Builder::at(b.func, block).jump(target, &values);
            }
            (Terminator::Decline(site), OnDecline::Refuse) => b.func[block].end = Terminator::Refuse(site),
            (Terminator::Decline(_), OnDecline::GoTo(next)) => Builder::at(b.func, block).jump(next, &[]),
            _ => {}
        }
    }
    let (block, results) = after?;
    b.block = block;
    Some(results)
}

/// Inlines `callee` where the builder stands, and returns what it does.
pub fn tail_call(b: &mut Builder, callee: &Function, args: &[Value], on_decline: OnDecline) {
    if let Some(results) = call_or(b, callee, args, on_decline) {
        b.finish(Terminator::Return(results.into()));
    }
}

/// Makes a function of a region that is entered by passing `entry_args` to its first block and that no edge leaves.
/// Also gives the values from outside that it takes as parameters.
pub fn extract(func: &Function, region: &[Block], entry_args: &[Value]) -> (Function, Vec<Value>) {
    let inputs = free_values(func, region, entry_args);
    (extract_with(func, region, entry_args, &inputs), inputs)
}

fn free_values(func: &Function, region: &[Block], entry_args: &[Value]) -> Vec<Value> {
    let insts = || instructions(func, region).map(|(_, inst)| inst);
    let params = region.iter().flat_map(|&block| func[block].params.iter().copied());
    let mut known: FxHashSet<Value> = insts().chain(params).collect();
    let used = (entry_args.iter().copied())
        .chain(insts().flat_map(|inst| func[inst].args.iter().copied()))
        .chain(region.iter().flat_map(|&block| func[block].end.uses()));
    used.filter(|&value| func.bits(value).is_none() && known.insert(value)).collect()
}

/// As [`extract`], with these values as the parameters. The region uses no others from outside.
pub fn extract_with(func: &Function, region: &[Block], entry_args: &[Value], inputs: &[Value]) -> Function {
    assert!(free_values(func, region, entry_args).iter().all(|it| inputs.contains(it)), "an input is missing");
    let mut extracted = Function::new(func.name.clone());
    let mut copier = Copier::default();
    for &input in inputs {
        let param = extracted.add_param(Function::ENTRY, func.ty(input));
        copier.record(&mut extracted, func, input, param);
    }
    let args: Values = entry_args.iter().map(|&arg| copier.value(&mut extracted, func, arg)).collect();
    let first = copier.copy(&mut extracted, func, region);
    Builder::at(&mut extracted, Function::ENTRY).jump(first, &args);
    extracted
}
