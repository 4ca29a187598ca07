//! A function, with what a walk through it needs to know of its loops.

use cortado_ir::{Block, Builder, Function, SourceMap, Terminator, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::loops::{Counted, Induction, LoopId, Shape, inductions, normalise};

pub struct Sketch {
    pub func: Function,
    pub shape: Shape,
    pub loops: FxHashMap<LoopId, Course>,
    /// Whether some path from a block returns.
    pub returns: SecondaryMap<Block, bool>,
}

pub struct Course {
    /// The most iterations, as an `I64` that the preheader computes.
    pub count: Option<Value>,
    pub inductions: Vec<Induction>,
    /// How many edges leave the loop for the code around it, and go on to return.
    pub exits: usize,
}

impl Sketch {
    pub fn new(mut func: Function, source: &SourceMap) -> Sketch {
        let shape = normalise(&mut func, &mut source.clone());
        let returns = returning(&func, &shape);
        let mut sketch = Sketch { func, shape, loops: FxHashMap::default(), returns };
        for id in sketch.shape.loops.all().map(|it| it.id).collect::<Vec<_>>() {
            let course = sketch.course(id);
            sketch.loops.insert(id, course);
        }
        sketch
    }

    /// The outermost loop that an edge leaves.
    pub fn left_by(&self, from: Block, to: Block) -> Option<LoopId> {
        self.shape.loops.around(from).take_while(|&id| !self.shape.loops.contains(id, to)).last()
    }

    fn course(&mut self, id: LoopId) -> Course {
        let (func, shape) = (&self.func, &self.shape);
        let exits = shape.exits(func, id);
        let is_own = |&&(from, side): &&(Block, usize)| {
            let to = func[from].end.edges()[side].block;
            self.returns[to] && self.left_by(from, to) == Some(id)
        };
        let counted = exits.iter().filter(is_own).find_map(|&(from, _)| Counted::at(func, shape, id, from));
        let (exits, inductions) = (exits.iter().filter(is_own).count(), inductions(func, shape, id));
        let count = counted.map(|it| it.trip(&mut Builder::at(&mut self.func, self.shape.preheader(id))).count);
        Course { count, inductions, exits }
    }
}

fn returning(func: &Function, shape: &Shape) -> SecondaryMap<Block, bool> {
    let mut returns = SecondaryMap::new();
    let is_return = |&block: &Block| matches!(func[block].end, Terminator::Return(_));
    let mut work: Vec<_> = shape.cfg.order.iter().copied().filter(is_return).collect();
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut returns[block], true) {
            work.extend(shape.cfg.preds(block));
        }
    }
    returns
}
