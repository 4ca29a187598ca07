//! Turns the calls whose results are only returned into jumps.

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Cond, Function, Recursion, SourceMap, Terminator, Type, Value};

use super::continuation;
use crate::edit::{ValueMap, is_header};
use crate::refusals;

/// The JVM overflows its stack before this, so a recursion that never ends must not spin for ever either.
const MAX_TAIL_CALLS: u32 = 1 << 16;

/// They are no longer listed as calls afterwards.
pub fn make_jumps(func: &mut Function, source: &mut SourceMap, recursion: &mut Recursion) {
    let cfg = Cfg::new(func);
    for procedure in &mut recursion.procedures {
        let is_tail = |&call: &Block| only_returns(func, &cfg, continuation(func, call), procedure.exit);
        let (tails, others): (Vec<Block>, _) = procedure.calls.iter().copied().partition(is_tail);
        procedure.calls = others;
        if tails.is_empty() {
            continue;
        }
        let (count, zero) = (func.add_param(procedure.entry, Type::I32), func.constant(Type::I32, 0));
        procedure.calls.iter().for_each(|&call| func[call].end.edges_mut()[0].args.push(zero));
        let site = source.add_conditional_refusal(refusals::too_deep(&recursion.method, MAX_TAIL_CALLS, recursion.loc));
        for call in tails {
            let mut edge = func[call].end.edges()[0].clone();
            let mut b = Builder { loc: recursion.loc, ..Builder::at(func, call) };
            let has_room = b.compare_with(Cond::Lt, count, MAX_TAIL_CALLS.into());
            b.check(site, has_room, &[]);
            edge.args.push(b.binary_with(BinaryOp::Add, count, 1));
            b.finish(Terminator::Jump(edge));
        }
    }
}

/// Whether a continuation does nothing but hand its parameters to an exit.
fn only_returns(func: &Function, cfg: &Cfg, continuation: Block, exit: Block) -> bool {
    let (mut block, mut passed) = (continuation, ValueMap::default());
    let original = |passed: &ValueMap, value: &Value| *passed.get(value).unwrap_or(value);
    while block != exit {
        let Terminator::Jump(edge) = &func[block].end else { return false };
        if !func[block].insts.is_empty() || is_header(cfg, block) {
            return false;
        }
        let args: Vec<_> = edge.args.iter().map(|arg| original(&passed, arg)).collect();
        passed.extend(func[edge.block].params.iter().copied().zip(args));
        block = edge.block;
    }
    func[exit].params.iter().map(|result| original(&passed, result)).eq(func[continuation].params.iter().copied())
}
