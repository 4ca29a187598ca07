//! The structure of one point of a perfect nest.

use cortado_ir::{Block, Edge};

use crate::analysis::Nest;
use crate::loops::LoopId;

/// Code that a thread runs as it is written. Any loop in it differs from point to point.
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
    nest.is_simple(id)
        && nest.is_rectangular(id)
        && nest.known_trip(id).is_some()
        && shape.loops[id].parent.is_some_and(|parent| shape.cfg.dominates(shape.header(id), shape.latch(parent)))
}

impl Body {
    /// With the uniform loops apart from the segments.
    pub fn new(nest: &Nest, id: LoopId) -> Body {
        let uniform = nest.shape.loops[id].children.iter().copied().filter(|&child| is_uniform(nest, child));
        Body::around(nest, id, &uniform.collect::<Vec<_>>())
    }

    /// `children` are simple loops that every iteration runs.
    pub fn around(nest: &Nest, id: LoopId, children: &[LoopId]) -> Body {
        let shape = &nest.shape;
        let entries =
            std::iter::once(nest.body_edge(id)).chain(children.iter().map(|&child| nest.exit_edge(child))).cloned();
        let stops = children.iter().chain([&id]).map(|&next| shape.header(next));
        let mut segments: Vec<_> =
            entries.zip(stops).map(|(entry, stop)| Segment { entry, blocks: Vec::new(), stop }).collect();
        let is_own = |block: &&Block| children.iter().all(|&child| !shape.loops.contains(child, **block));
        for &block in shape.loops[id].blocks[1..].iter().filter(is_own) {
            let passed = children.iter().filter(|&&child| shape.cfg.dominates(shape.header(child), block)).count();
            segments[passed].blocks.push(block);
        }
        Body { id, segments, loops: children.iter().map(|&child| Body::new(nest, child)).collect() }
    }

    /// This, and every body inside it.
    pub fn all(&self) -> Vec<&Body> {
        std::iter::once(self).chain(self.loops.iter().flat_map(Body::all)).collect()
    }

    pub fn last(&self) -> &Segment {
        &self.segments[self.loops.len()]
    }
}
