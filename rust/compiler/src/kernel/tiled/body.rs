//! The structure of one point of a perfect nest.

use cortado_ir::{Block, Edge};

use crate::analysis::Nest;
use crate::loops::LoopId;

/// Code with no loop in it.
pub struct Segment {
    pub entry: Edge,
    /// In reverse postorder.
    pub blocks: Vec<Block>,
    /// The header that it ends by jumping to.
    pub stop: Block,
}

/// One iteration of a loop: a segment, and then loops and segments in turn.
pub struct Body {
    pub id: LoopId,
    pub segments: Vec<Segment>,
    pub loops: Vec<Body>,
}

/// Whether every point runs the loop, and for the same number of iterations.
pub fn is_uniform(nest: &Nest, id: LoopId) -> bool {
    let shape = &nest.shape;
    nest.is_regular(id)
        && nest.is_rectangular(id)
        && nest.known_trip(id).is_some()
        && shape.exits(&nest.func, id).len() == 1
        && shape.loops[id].parent.is_some_and(|parent| shape.cfg.dominates(shape.header(id), shape.latch(parent)))
}

impl Body {
    /// None unless all the loops inside are uniform.
    pub fn new(nest: &Nest, id: LoopId) -> Option<Body> {
        let shape = &nest.shape;
        let children = &shape.loops[id].children;
        let loops = children.iter().map(|&child| is_uniform(nest, child).then(|| Body::new(nest, child))?);
        let loops: Vec<_> = loops.collect::<Option<_>>()?;

        let entries =
            std::iter::once(nest.body_edge(id)).chain(children.iter().map(|&child| nest.exit_edge(child))).cloned();
        let stops = children.iter().chain([&id]).map(|&next| shape.header(next));
        let mut segments: Vec<_> =
            entries.zip(stops).map(|(entry, stop)| Segment { entry, blocks: Vec::new(), stop }).collect();
        for &block in shape.loops[id].blocks[1..].iter().filter(|&&block| shape.loops.innermost(block) == Some(id)) {
            let passed = children.iter().filter(|&&child| shape.cfg.dominates(shape.header(child), block)).count();
            segments[passed].blocks.push(block);
        }
        Some(Body { id, segments, loops })
    }
}
