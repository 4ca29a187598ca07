//! Moves arithmetic down to the blocks that need it, so that a guard or a fault costs nothing until it is reached.

use cortado_ir::{Block, Cfg, Function, Value};
use cranelift_entity::SecondaryMap;

use crate::edit::Loops;

pub fn sink(func: &mut Function) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg);
    let mut needed = SecondaryMap::<Value, Option<Block>>::new();
    let need = |needed: &mut SecondaryMap<Value, Option<Block>>, value: Value, block: Block| {
        if func[value].op.is_pure() {
            needed[value] = Some(needed[value].map_or(block, |other| cfg.common_dominator(other, block)));
        }
    };
    // Blocks are rebuilt backwards, so that what sinks into one ends up before its users.
    let mut reversed = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in cfg.order.iter().rev() {
        func[block].end.uses().for_each(|value| need(&mut needed, value, block));
        for &inst in func[block].insts.iter().rev() {
            let mut target = needed[inst].filter(|_| func[inst].op.is_pure()).unwrap_or(block);
            while loops.innermost(target).is_some_and(|around| !loops.contains(around, block)) {
                target = cfg.idom(target);
            }
            reversed[target].push(inst);
            func[inst].args.iter().for_each(|&arg| need(&mut needed, arg, target));
        }
    }
    cfg.order.iter().for_each(|&block| func[block].insts = reversed[block].iter().rev().copied().collect());
}
