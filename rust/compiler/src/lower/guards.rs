//! Host code that tests guards, and that falls back on another way to run a loop where one fails.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, Terminator, Value};

use super::Lowering;
use crate::analysis::{Guard, Nest};
use crate::edit::{block_ending, tail_call};
use crate::loops::LoopId;
use crate::refusals;
use crate::simplify::refusals_into_faults;

impl Lowering {
    /// Tests guards from `at` on, and gives the block reached if all hold. One that fails leads to `otherwise`, or
    /// refuses.
    pub(super) fn require(
        &mut self,
        func: &mut Function,
        mut at: Block,
        guards: &[Guard],
        otherwise: Option<Block>,
    ) -> Block {
        for guard in guards {
            let failed = otherwise.unwrap_or_else(|| {
                block_ending(func, Terminator::Refuse(self.source.add_refusal(guard.refusal.clone())))
            });
            at = require_any(func, at, &guard.any_of, failed);
        }
        at
    }

    /// Runs `lowered` in place of the nest where the guards hold, which must leave it nothing to refuse.
    pub(super) fn guarded(&mut self, nest: &Nest, guards: &[Guard], mut lowered: Function) -> Function {
        refusals_into_faults(&mut lowered);
        let (mut func, args) = (nest.func.clone(), nest.func.params().to_vec());
        let passed = self.require(&mut func, nest.shape.preheader(nest.root), guards, None);
        tail_call(&mut Builder::at(&mut func, passed), &lowered, &args);
        func
    }
}

/// Tests conditions in order from `at` on, and gives the block reached as soon as one holds.
pub fn require_any(func: &mut Function, at: Block, any_of: &[Value], failed: Block) -> Block {
    let passed = func.add_block();
    let mut b = Builder::at(func, at);
    for &holds in any_of {
        let fails = b.not(holds);
        b.continue_if(fails, Edge::new(passed, &[]));
    }
    b.jump(failed, &[]);
    passed
}

/// A guard for a way of running the nest that another always backs up, so that no user sees its refusal.
pub fn silent_guard(nest: &Nest, holds: Value) -> Option<Guard> {
    nest.guard(&[holds], refusals::counter_wraps(nest.loc()))
}

/// The guard that a loop runs exactly as often as it is counted to, if it needs one. None if nothing can ensure that.
pub fn ends_as_counted(nest: &mut Nest, id: LoopId) -> Option<Option<Guard>> {
    let trip = nest.trip(id).filter(|_| nest.is_regular(id) && nest.shape.exits(&nest.func, id).len() == 1)?;
    let exact = nest.host().and(trip.known, trip.ends);
    Some(silent_guard(nest, exact))
}

fn refusing_blocks(func: &Function) -> Vec<Block> {
    Cfg::new(func).order.into_iter().filter(|&block| matches!(func[block].end, Terminator::Refuse(_))).collect()
}

pub fn may_refuse(func: &Function) -> bool {
    !refusing_blocks(func).is_empty()
}

/// Runs `second`, which has the same signature, wherever `first` would refuse.
pub fn or_else(mut first: Function, second: Function) -> Function {
    let (refusing, args, start) = (refusing_blocks(&first), first.params().to_vec(), first.add_block());
    refusing.into_iter().for_each(|block| Builder::at(&mut first, block).jump(start, &[]));
    tail_call(&mut Builder::at(&mut first, start), &second, &args);
    first
}
