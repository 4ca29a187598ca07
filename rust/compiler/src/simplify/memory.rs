//! Names the states of memory, so that two loads in the same state can be shared.

use cortado_ir::{Block, Cfg, Elem, Function, Op, Value};
use cranelift_entity::SecondaryMap;

use crate::edit::{Loops, instructions};

/// Arrays of different element types never overlap, so each type has a state of its own. Views are the exception.
type States = [u32; Elem::ALL.len()];

pub struct Memory {
    current: States,
    at_end: SecondaryMap<Block, States>,
    /// For each loop's header, the element types that the loop may write.
    written_in_loop: SecondaryMap<Block, u8>,
    last_state: u32,
    has_views: bool,
}

/// A bit for each element type that an instruction may change.
fn writes(func: &Function, inst: Value, has_views: bool) -> u8 {
    match func[inst].op {
        op if op.is_store() && has_views => u8::MAX,
        op if op.is_store() => func.ty(func[inst].args[0]).elem().map_or(0, |elem| 1 << elem as u8),
        op if op.publishes() || op.runs_kernels() => u8::MAX,
        _ => 0,
    }
}

impl Memory {
    pub fn new(func: &Function, cfg: &Cfg) -> Memory {
        let has_views = instructions(func, &cfg.order).any(|(_, inst)| func[inst].op == Op::View);
        let mut written_in_loop = SecondaryMap::new();
        for found in Loops::new(cfg).all() {
            written_in_loop[found.header] =
                instructions(func, &found.blocks).fold(0, |all, (_, it)| all | writes(func, it, has_views));
        }
        Memory { current: States::default(), at_end: SecondaryMap::new(), written_in_loop, last_state: 0, has_views }
    }

    /// Blocks come in reverse postorder.
    pub fn enter(&mut self, cfg: &Cfg, block: Block) {
        let mut earlier = cfg.preds(block).iter().filter(|&&pred| cfg.position(pred) < cfg.position(block));
        self.current = earlier.next().map(|&pred| self.at_end[pred]).unwrap_or_default();
        let mut changed = self.written_in_loop[block];
        for &pred in earlier {
            (0..Elem::ALL.len()).for_each(|at| changed |= u8::from(self.at_end[pred][at] != self.current[at]) << at);
        }
        self.advance(changed);
    }

    pub fn leave(&mut self, block: Block) {
        self.at_end[block] = self.current;
    }

    pub fn pass(&mut self, func: &Function, inst: Value) {
        self.advance(writes(func, inst, self.has_views));
    }

    pub fn state(&self, func: &Function, array: Value) -> u32 {
        func.ty(array).elem().map_or(0, |elem| self.current[elem as usize])
    }

    fn advance(&mut self, elems: u8) {
        self.last_state += 1;
        (0..Elem::ALL.len()).filter(|at| elems >> at & 1 == 1).for_each(|at| self.current[at] = self.last_state);
    }
}
