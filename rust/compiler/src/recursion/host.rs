//! Tells the recursions that are around parallel loops from those that may be inside one.
//!
//! It matters only for arrays that the calls allocate. The host keeps any number, of any size, but a loop around its
//! recursion cannot be parallel.

use cortado_ir::{Block, Cfg, Function, GridOp, Op, Recursion, Value};
use rustc_hash::FxHashSet;

use super::root;
use crate::edit::{Loops, homes};

/// Whether the recursion is in no grid and no other recursion, and each loop around it only repeats it: all that may
/// differ between the iterations is an array that one hands to the next.
pub fn is_on_host(func: &Function, cfg: &Cfg, all: &[Recursion], recursion: &Recursion) -> bool {
    let (root, entry, loops, homes) =
        (root(recursion), recursion.procedures[0].entry, Loops::new(cfg), homes(func, cfg));
    let begins_grid = |block: Block| func[block].insts.iter().any(|&inst| func[inst].op == Op::Grid(GridOp::Begin));
    let is_entry = |block: Block| super::all_procedures(all).any(|it| it.entry == block);
    if cfg.order.iter().any(|&it| cfg.dominates(it, root) && (is_entry(it) || begins_grid(it))) {
        return false;
    }
    let Some(outermost) = loops.around(root).last() else { return true };
    let operands = |&block: &Block| {
        func[block].insts.iter().flat_map(|&inst| func[inst].args.iter().copied()).chain(func[block].end.uses())
    };
    let inside = cfg.order.iter().filter(|&&block| block == root || cfg.dominates(entry, block));
    let (mut work, mut seen): (Vec<Value>, _) = (inside.flat_map(operands).collect(), FxHashSet::default());
    while let Some(value) = work.pop() {
        let home = homes[value];
        let is_carried = func[value].op == Op::Param && home == loops[outermost].header;
        match func[value].op {
            _ if !seen.insert(value) || cfg.dominates(entry, home) || !loops.contains(outermost, home) => {}
            _ if is_carried && func.ty(value).is_array() => {}
            op if op.is_pure() => work.extend(&func[value].args),
            _ => return false,
        }
    }
    true
}
