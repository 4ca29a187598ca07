//! Upper estimates of sizes, computed ahead of the code that gives the sizes themselves.
//!
//! They decide only how much room is set aside. What turns out not to fit has the work refused.

use cortado_ir::{
    BinaryOp, Block, Builder, Cfg, Cond, Edge, Elem, Function, Loc, Op, Terminator, Type, UnaryOp, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Obstacle, Result, Stop, Translator};

/// How many operations deep a size is followed.
const MAX_DEPTH: usize = 12;

/// A size that is used before it can be estimated.
#[derive(Clone, Copy)]
pub struct Sizing {
    /// Left empty for the estimate, which it passes on to `allocation`.
    pub block: Block,
    pub allocation: Block,
    /// The `I32` parameter of that.
    pub size: Value,
}

impl Translator<'_, '_> {
    pub(super) fn size_later(&mut self) -> Sizing {
        let [block, allocation] = [(); 2].map(|()| self.func.add_block());
        let (zero, size) = (self.int(0), self.func.add_param(allocation, Type::I32));
        self.ir().jump(block, &[]);
        self.block = block;
        self.ir().jump(allocation, &[zero]);
        self.block = allocation;
        Sizing { block, allocation, size }
    }

    /// Makes a size the greatest of some lengths.
    pub(super) fn size_for_longest(&mut self, sizing: Sizing, lengths: &[(Value, Loc)]) -> Result<()> {
        self.charge(self.func.blocks.len() / 8)?;
        let Some(mut estimator) = Estimator::new(&mut self.func, sizing) else { return Ok(()) };
        let mut longest = estimator.ir().i64(0);
        for &(length, loc) in lengths {
            let unknown = || Stop::Refused(Obstacle::RowsNotInTurn.at(loc).into());
            estimator.loc = loc;
            let size = estimator.magnitude(length, 0).ok_or_else(unknown)?;
            longest = estimator.ir().max(longest, size);
        }
        estimator.finish(longest);
        Ok(())
    }
}

/// Writes the code for one [`Sizing`] of a finished function. Its estimates are `I64`.
pub struct Estimator<'f> {
    func: &'f mut Function,
    cfg: Cfg,
    homes: FxHashMap<Value, Block>,
    sizing: Sizing,
    /// Where its code goes on.
    block: Block,
    loc: Loc,
}

impl<'f> Estimator<'f> {
    /// There is none for a size that is never reached.
    pub fn new(func: &'f mut Function, sizing: Sizing) -> Option<Estimator<'f>> {
        let cfg = Cfg::new(func);
        cfg.position(sizing.block)?;
        let homes = super::placement::homes(func, &cfg);
        Some(Estimator { func, cfg, homes, sizing, block: sizing.block, loc: Loc::UNKNOWN })
    }

    pub fn ir(&mut self) -> Builder<'_> {
        Builder { loc: self.loc, ..Builder::at(self.func, self.block) }
    }

    pub fn finish(mut self, size: Value) {
        let (size, allocation) = (self.ir().convert(Type::I32, size), self.sizing.allocation);
        self.ir().jump(allocation, &[size]);
    }

    pub fn is_reached(&self, block: Block) -> bool {
        self.cfg.position(block).is_some()
    }

    /// The headers of the loops around `inner` that begin after the sizing.
    pub fn loops_around(&self, inner: Block) -> Vec<Block> {
        let (mut headers, mut block) = (Vec::new(), inner);
        while block != self.sizing.block && self.cfg.dominates(self.sizing.block, block) {
            if self.is_in_loop(inner, block) {
                headers.push(block);
            }
            block = self.cfg.idom(block);
        }
        headers
    }

    fn is_in_loop(&self, inner: Block, header: Block) -> bool {
        let latches = self.cfg.preds(header).iter().copied().filter(|&from| self.cfg.dominates(header, from));
        let (mut unvisited, mut seen): (Vec<_>, _) = (latches.collect(), FxHashSet::default());
        while let Some(block) = unvisited.pop() {
            if seen.insert(block) && block != header {
                unvisited.extend(self.cfg.preds(block));
            }
        }
        seen.contains(&inner)
    }

    /// The two values between which a loop's counter runs, by the test at its head.
    fn ends(&self, header: Block) -> Option<(Value, [Value; 2])> {
        self.cfg.preds(header).iter().find(|&&from| self.cfg.dominates(header, from))?;
        let mut block = header;
        for _ in 0..MAX_DEPTH {
            if let Terminator::Jump(edge) = &self.func[block].end {
                block = edge.block;
            }
        }
        let &Terminator::Branch(mut test, _) = &self.func[block].end else { return None };
        if self.func[test].op == Op::Unary(UnaryOp::Not) {
            test = self.func[test].args[0];
        }
        let (Op::Compare(Cond::Lt | Cond::Le | Cond::Eq | Cond::Ne), &[a, b]) =
            (self.func[test].op, &self.func[test].args[..])
        else {
            return None;
        };
        let moves = |value: Value| self.func[header].params.contains(&value) && self.incoming(value).len() > 1;
        let (counter, bound) = [(a, b), (b, a)].into_iter().find(|&(counter, _)| moves(counter))?;
        let position = self.func[header].params.iter().position(|&param| param == counter)?;
        let entry = self.cfg.preds(header).iter().find(|&&from| !self.cfg.dominates(header, from))?;
        let first = self.func[*entry].end.edges().iter().find(|edge| edge.block == header)?.args[position];
        Some((counter, [first, bound]))
    }

    /// The values other than itself that a block's parameter is given.
    fn incoming(&self, param: Value) -> Vec<Value> {
        let Some(&block) = self.homes.get(&param) else { return Vec::new() };
        let Some(position) = self.func[block].params.iter().position(|&it| it == param) else { return Vec::new() };
        let edges = self.cfg.preds(block).iter().flat_map(|&from| self.func[from].end.edges());
        let mut values: Vec<_> = edges.filter(|edge| edge.block == block).map(|edge| edge.args[position]).collect();
        values.retain(|&value| value != param);
        values.sort();
        values.dedup();
        values
    }

    /// How often a loop's body runs.
    pub fn iterations(&mut self, header: Block) -> Option<Value> {
        let (_, [first, bound]) = self.ends(header)?;
        let (first, bound) = (self.magnitude(first, 0)?, self.magnitude(bound, 0)?);
        let span = self.ir().add(first, bound);
        Some(self.ir().binary_with(BinaryOp::Add, span, 1))
    }

    /// How far from zero an integer may be.
    pub fn magnitude(&mut self, value: Value, depth: usize) -> Option<Value> {
        if !self.func.ty(value).is_int() || depth > MAX_DEPTH {
            return None;
        }
        let most = i32::MAX.into();
        if let Some(exact) = self.repeat(value, depth) {
            let wide = self.ir().convert(Type::I64, exact);
            let negated = self.ir().unary(UnaryOp::Neg, wide);
            let size = self.ir().max(wide, negated);
            return Some(self.ir().binary_with(BinaryOp::Min, size, most));
        }
        let inst = self.func[value].clone();
        let (op, operands) = match (inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor), _) => {
                (BinaryOp::Add, inst.args.to_vec())
            }
            (Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Max)), _) => (op, inst.args.to_vec()),
            (Op::Binary(BinaryOp::Min | BinaryOp::And), &[a, b]) => {
                let known = [a, b].into_iter().filter_map(|operand| self.magnitude(operand, depth + 1));
                return known.collect::<Vec<_>>().into_iter().reduce(|a, b| self.ir().min(a, b));
            }
            (Op::Binary(BinaryOp::Div | BinaryOp::Shr) | Op::Convert, &[a, ..])
            | (Op::Binary(BinaryOp::Rem), &[_, a]) => (BinaryOp::Max, vec![a]),
            (Op::Load, &[array, _]) if self.func.elem(array) == Elem::Int && self.func.params().contains(&array) => {
                return Some(self.greatest(array));
            }
            (Op::Load, &[array, _]) if self.func[array].op == Op::NewArray => {
                return self.greatest_stored(array, depth);
            }
            (Op::Select, &[_, a, b]) => (BinaryOp::Max, vec![a, b]),
            (Op::Param, _) => match self.ends(*self.homes.get(&value)?) {
                Some((counter, ends)) if counter == value => (BinaryOp::Max, ends.to_vec()),
                _ => (BinaryOp::Max, self.incoming(value)),
            },
            _ => return None,
        };
        // Each parameter's values are followed only a little way, or the search would take exponential time.
        let deeper = depth + if operands.len() > 2 { MAX_DEPTH / 3 } else { 1 };
        let sizes = operands.into_iter().map(|operand| self.magnitude(operand, deeper)).collect::<Option<Vec<_>>>()?;
        let size = sizes.into_iter().reduce(|a, b| self.ir().binary(op, a, b))?;
        Some(self.ir().binary_with(BinaryOp::Min, size, most))
    }

    /// The greatest that the work stores in an array of its own. What cannot be followed is taken to come from there.
    fn greatest_stored(&mut self, array: Value, depth: usize) -> Option<Value> {
        let insts = self.cfg.order.iter().flat_map(|&block| &self.func[block].insts).map(|&inst| &self.func[inst]);
        let stored: Vec<_> =
            insts.filter(|it| it.op == Op::Store && it.args[0] == array).map(|it| it.args[2]).collect();
        let known: Vec<_> = stored.into_iter().filter_map(|it| self.magnitude(it, depth + MAX_DEPTH / 3)).collect();
        let zero = self.ir().i64(0);
        Some(known.into_iter().fold(zero, |a, b| self.ir().max(a, b)))
    }

    /// The greatest element of an `int[]`, such as the lengths of some rows, or else 0.
    fn greatest(&mut self, array: Value) -> Value {
        let [header, body, exit] = [(); 3].map(|()| self.func.add_block());
        let [index, most] = [(); 2].map(|()| self.func.add_param(header, Type::I32));
        self.func[header].loc = self.loc;
        let mut ir = self.ir();
        let (zero, count) = (ir.i32(0), ir.length(array));
        ir.jump(header, &[zero, zero]);
        ir.block = header;
        let more = ir.compare(Cond::Lt, index, count);
        ir.branch(more, Edge::new(body, &[]), Edge::new(exit, &[]));
        ir.block = body;
        let element = ir.load(array, index);
        let (next, greater) = (ir.binary_with(BinaryOp::Add, index, 1), ir.max(most, element));
        ir.jump(header, &[next, greater]);
        self.block = exit;
        self.ir().convert(Type::I64, most)
    }

    /// The same value, computed here, if it depends on nothing that comes later.
    fn repeat(&mut self, value: Value, depth: usize) -> Option<Value> {
        if self.homes.get(&value).is_none_or(|&home| self.cfg.dominates(home, self.sizing.block)) {
            return Some(value);
        }
        let inst = self.func[value].clone();
        if depth > MAX_DEPTH {
            return None;
        }
        if inst.op == Op::Param {
            let [only] = self.incoming(value)[..] else { return None };
            return self.repeat(only, depth + 1);
        }
        if !inst.op.is_pure() {
            return None;
        }
        let operands = inst.args.iter().map(|&operand| self.repeat(operand, depth + 1)).collect::<Option<Vec<_>>>()?;
        Some(self.ir().op(inst.op, inst.ty, &operands))
    }
}
