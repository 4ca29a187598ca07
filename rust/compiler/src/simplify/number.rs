//! Value numbering: folds, shares equal computations and loads, and uses what branches and checks have established.

use std::hash::Hash;

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Function, Math, Op, Terminator, Type, UnaryOp, Value, Values};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::memory::Memory;
use super::peephole;
use crate::edit::{ValueMap, resolve};

/// Entries that hold in the blocks which their own block dominates.
struct Scoped<K, V>(FxHashMap<K, SmallVec<[(Block, V); 2]>>);

impl<K: Hash + Eq, V: Copy> Scoped<K, V> {
    /// Looking further back would make many sibling branches quadratic.
    const LOOK_BACK: usize = 8;

    fn get(&self, cfg: &Cfg, key: &K, at: Block) -> Option<V> {
        Self::holding(self.0.get(key)?, cfg, at)
    }

    /// Gives what was there.
    fn get_or_insert(&mut self, cfg: &Cfg, key: K, at: Block, value: V) -> Option<V> {
        let entries = self.0.entry(key).or_default();
        let known = Self::holding(entries, cfg, at);
        if known.is_none() {
            entries.push((at, value));
        }
        known
    }

    fn holding(entries: &[(Block, V)], cfg: &Cfg, at: Block) -> Option<V> {
        let mut recent = entries.iter().rev().take(Self::LOOK_BACK);
        recent.find(|(block, _)| cfg.dominates(*block, at)).map(|(_, value)| *value)
    }

    fn insert(&mut self, key: K, at: Block, value: V) {
        self.0.entry(key).or_default().push((at, value));
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: Type,
    args: Values,
    math: Math,
    memory: u32,
}

struct Numbering<'a> {
    func: &'a mut Function,
    cfg: &'a Cfg,
    memory: Memory,
    available: Scoped<Expression, Value>,
    truths: Scoped<Value, bool>,
    replaced: ValueMap,
    changed: bool,
}

/// Whether it gives the same again until something is written.
fn reads_memory(op: Op) -> bool {
    op == Op::Load || matches!(op, Op::Grid(op) if op.loads_matrices())
}

pub fn number_values(func: &mut Function, cfg: &Cfg) -> bool {
    let count = cfg.order.iter().map(|&block| func[block].insts.len()).sum();
    let mut numbering = Numbering {
        memory: Memory::new(func, cfg),
        func,
        cfg,
        available: Scoped(FxHashMap::with_capacity_and_hasher(count, FxBuildHasher)),
        truths: Scoped(FxHashMap::default()),
        replaced: ValueMap::default(),
        changed: false,
    };
    cfg.order.iter().for_each(|&block| numbering.block(block));
    numbering.changed || !numbering.replaced.is_empty()
}

impl Numbering<'_> {
    fn block(&mut self, block: Block) {
        if let [pred] = self.cfg.preds(block)
            && let Terminator::Branch(condition, edges) = &self.func[*pred].end
        {
            self.learn(block, *condition, edges[0].block == block);
        }
        self.memory.enter(self.cfg, block);
        for inst in std::mem::take(&mut self.func[block].insts) {
            if let Some(value) = self.instruction(block, inst) {
                self.replaced.insert(inst, value);
            }
        }
        self.memory.leave(block);
        self.terminator(block);
    }

    fn learn(&mut self, block: Block, condition: Value, truth: bool) {
        let mut work = SmallVec::<[_; 8]>::from_slice(&[(condition, truth)]);
        while let Some((condition, truth)) = work.pop() {
            if self.truths.get_or_insert(self.cfg, condition, block, truth).is_none() {
                let args = self.func[condition].args.iter();
                match (self.func[condition].op, truth) {
                    (Op::Unary(UnaryOp::Not), _) => work.extend(args.map(|&arg| (arg, !truth))),
                    (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => {
                        work.extend(args.map(|&arg| (arg, truth)));
                    }
                    _ => {}
                }
            }
        }
    }

    fn current(&mut self, block: Block, value: Value) -> Value {
        let value = resolve(&self.replaced, value);
        let undecided = self.func.ty(value) == Type::Bool && self.func.bits(value).is_none();
        let Some(truth) = undecided.then(|| self.truths.get(self.cfg, &value, block)).flatten() else { return value };
        self.changed = true;
        self.func.constant(Type::Bool, truth.into())
    }

    /// Puts the instruction back in its block, or gives the value that replaces it.
    fn instruction(&mut self, block: Block, value: Value) -> Option<Value> {
        let mut inst = self.func[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.current(block, *arg));
        let mut b = Builder { func: self.func, block, loc: inst.loc, math: inst.math };
        if let Some(simpler) =
            cortado_ir::fold(b.func, inst.op, inst.ty, &inst.args).or_else(|| peephole::rewrite(&mut b, &inst))
        {
            self.memory.pass(self.func, value);
            return Some(simpler);
        }
        self.func[value].args.clone_from(&inst.args);
        self.memory.pass(self.func, value);
        match inst.op {
            Op::Check(_) if self.func.bits(inst.args[0]) == Some(1) => return Some(inst.args[0]),
            Op::Check(_) => self.learn(block, inst.args[0], true),
            Op::Store if self.func.ty(inst.args[0]).elem() == self.func.ty(inst.args[2]).storage() => {
                let load = self.expression(Op::Load, self.func.ty(inst.args[2]), &inst.args[..2], Math::Exact);
                self.available.insert(load, block, inst.args[2]);
            }
            op if op.is_pure() || op == Op::LoadConstant || reads_memory(op) => {
                let math = if op.is_pure() { inst.math } else { Math::Exact };
                let mut expression = self.expression(op, inst.ty, &inst.args, math);
                // A view stays in its block, for the reason given in `loops/hoist.rs`.
                if op == Op::View {
                    expression.memory = block.as_u32();
                }
                if let Some(earlier) = self.available.get_or_insert(self.cfg, expression, block, value) {
                    return Some(earlier);
                }
            }
            _ => {}
        }
        self.func[block].insts.push(value);
        None
    }

    fn expression(&self, op: Op, ty: Type, args: &[Value], math: Math) -> Expression {
        let mut args = Values::from_slice(args);
        if matches!(op, Op::Binary(op) if op.commutes()) {
            args.sort_unstable();
        }
        let memory = if reads_memory(op) { self.memory.state(self.func, args[0]) } else { 0 };
        Expression { op, ty, args, math, memory }
    }

    fn terminator(&mut self, block: Block) {
        let mut end = std::mem::take(&mut self.func[block].end);
        end.map_uses(|value| self.current(block, value));
        if let Terminator::Branch(condition, edges) = &mut end {
            if self.func[*condition].op == Op::Unary(UnaryOp::Not) {
                *condition = self.func[*condition].args[0];
                edges.swap(0, 1);
                self.changed = true;
            }
            if let Some(bits) = self.func.bits(*condition) {
                end = Terminator::Jump(edges[usize::from(bits == 0)].clone());
                self.changed = true;
            }
        }
        self.func[block].end = end;
    }
}
