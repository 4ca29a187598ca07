//! The code around and between the loops of a group.

use cortado_ir::{BinaryOp, Block, Builder, Function, Op, Terminator, Type, Value};

use super::stage::Stage;
use crate::edit::{Use, Uses, ValueMap, instructions};
use crate::loops::outline::Outlined;
use crate::loops::{LoopId, Shape};

/// The function that the loops were taken from, and its analyses from before then.
pub struct Surroundings<'a> {
    pub func: &'a Function,
    pub shape: &'a Shape,
    pub uses: &'a Uses,
}

/// What a group's input holds when the group starts, and who cares afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Unknown,
    /// A new array that nothing has touched yet.
    Zeros,
    /// The same, and nothing looks at it afterwards.
    Temporary,
}

/// What runs between a loop and the one before it: arithmetic, allocations and checks.
#[derive(Default)]
pub struct Glue {
    blocks: Vec<Block>,
    checks: Vec<(Op, Vec<Operand>)>,
}

#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    ty: Type,
    bits: Option<u64>,
}

impl Operand {
    fn build(self, b: &mut Builder, params: &ValueMap) -> Value {
        self.bits.map_or_else(|| params[&self.value], |bits| b.func.constant(self.ty, bits))
    }
}

impl Surroundings<'_> {
    /// The first loops, as far as control runs straight through them, none needs another's results, and the last
    /// shares an array with an earlier one.
    pub(super) fn straight_run<'a>(&self, loops: &'a [Outlined]) -> Vec<Stage<'a>> {
        let (mut run, mut results) = (vec![Stage { outlined: &loops[0], glue: Glue::default() }], Vec::new());
        for pair in loops.windows(2) {
            results.extend(&pair[0].gap.results);
            let is_free = !pair[1].gap.inputs.iter().any(|input| results.contains(input));
            let Some(glue) = self.between(&pair[0], &pair[1], &results).filter(|_| is_free) else { break };
            run.push(Stage { outlined: &pair[1], glue });
        }
        while let Some((last, earlier)) = run.split_last()
            && !earlier.iter().any(|it| it.is_related_to(last))
        {
            run.pop();
        }
        run
    }

    fn between(&self, first: &Outlined, second: &Outlined, results: &[Value]) -> Option<Glue> {
        let [exit] = &first.gap.exits[..] else { return None };
        let (func, mut glue, mut block) = (self.func, Glue::default(), exit.block);
        loop {
            let Terminator::Jump(onward) = &func[block].end else { return None };
            if self.shape.cfg.preds(block).len() != 1 || !func[block].params.is_empty() {
                return None;
            }
            glue.blocks.push(block);
            if block == second.gap.preheader {
                break;
            }
            block = onward.block;
        }
        for inst in instructions(func, &glue.blocks).map(|(_, inst)| &func[inst]) {
            let operand = |value: Value| Operand { value, ty: func.ty(value), bits: func.bits(value) };
            match inst.op {
                _ if inst.args.iter().any(|arg| results.contains(arg)) => return None,
                Op::Check(_) => glue.checks.push((inst.op, inst.args.iter().map(|&arg| operand(arg)).collect())),
                op if op.is_pure() || op == Op::NewArray => {}
                _ => return None,
            }
        }
        Some(glue)
    }

    pub(super) fn contents(&self, input: Value, members: &[LoopId]) -> Contents {
        let (Shape { cfg, loops, homes }, last) = (self.shape, members[members.len() - 1]);
        if self.func[input].op != Op::NewArray || loops.innermost(homes[input]) != loops[last].parent {
            return Contents::Unknown;
        }
        let mut contents = Contents::Temporary;
        for &(block, used) in self.uses.of(input) {
            let is_access = matches!(used, Use::Inst(inst) if matches!(self.func[inst].op, Op::Load | Op::Store));
            match members.iter().any(|&id| loops.contains(id, block)) {
                true if is_access => {}
                false if cfg.dominates(self.shape.header(last), block) => contents = Contents::Zeros,
                _ => return Contents::Unknown,
            }
        }
        contents
    }
}

impl Glue {
    /// What the checks use.
    pub(super) fn typed_inputs(&self) -> impl Iterator<Item = (Value, Type)> {
        self.checks.iter().flat_map(|check| &check.1).filter(|it| it.bits.is_none()).map(|it| (it.value, it.ty))
    }

    /// Builds the checks, given the parameter that stands for each input.
    pub(super) fn check(&self, b: &mut Builder, params: &ValueMap) {
        for (op, operands) in &self.checks {
            let args: Vec<_> = operands.iter().map(|operand| operand.build(b, params)).collect();
            b.effect(*op, &args);
        }
    }

    /// Moves all but the checks to the end of a block. An array costs nothing until it is used, so allocating one
    /// early is harmless once its length cannot be negative.
    pub(super) fn hoist(&self, func: &mut Function, to: Block) {
        let insts: Vec<_> = self.blocks.iter().flat_map(|&block| std::mem::take(&mut func[block].insts)).collect();
        for inst in insts {
            if func[inst].op == Op::NewArray {
                let length = func[inst].args[0];
                func[inst].args[0] = Builder::at(func, to).binary_with(BinaryOp::Max, length, 0);
            }
            if !matches!(func[inst].op, Op::Check(_)) {
                func[to].insts.push(inst);
            }
        }
    }
}
