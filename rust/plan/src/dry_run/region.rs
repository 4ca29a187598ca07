//! Finds the host code that runs or not by the outcome of a branch.
//!
//! That is all that lies between the branch and its immediate post-dominator, the first block through which every path
//! from the branch to a return passes. Paths that can only throw or refuse are left out of account.

use std::rc::Rc;

use cortado_ir::SiteId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Code, Jump, Register, Step};

pub(super) struct Region {
    /// Those on paths to a return.
    pub steps: Vec<usize>,
    /// The registers whose values depend on the path.
    pub changed: Vec<Register>,
    /// Where it may throw or refuse.
    pub sites: Vec<SiteId>,
    /// To where the paths meet, with the moves that all of them make. `None` if they do not meet.
    pub exit: Option<Jump>,
}

/// A block is named by its first step.
pub(super) struct Regions<'c> {
    code: &'c Code,
    known: FxHashMap<usize, Rc<Region>>,
}

impl<'c> Regions<'c> {
    pub fn new(code: &'c Code) -> Regions<'c> {
        Regions { code, known: FxHashMap::default() }
    }

    /// The region of the branch at step `at`, whose two sides are `jumps`.
    pub fn after(&mut self, at: usize, jumps: &'c [Jump; 2]) -> Rc<Region> {
        if !self.known.contains_key(&at) {
            self.known.insert(at, Rc::new(self.find(jumps)));
        }
        self.known[&at].clone()
    }

    fn find(&self, jumps: &'c [Jump; 2]) -> Region {
        let path = self.path_to_return(jumps, None).unwrap_or_default();
        let join = path.into_iter().find(|&block| self.path_to_return(jumps, Some(block)).is_none());
        let reached: Vec<_> = self.search(jumps, join).map(|(block, _)| block).collect();
        let sites =
            reached.iter().flat_map(|&block| &self.code.steps[block..=self.end(block)]).filter_map(
                |step| match *step {
                    Step::Refuse(site) | Step::Throw { site, .. } | Step::Check { site, .. } => Some(site),
                    _ => None,
                },
            );
        let returns = |&&block: &&usize| {
            self.is_return(block) || self.path_to_return(self.code.steps[self.end(block)].jumps(), None).is_some()
        };
        let steps: Vec<_> = reached.iter().filter(returns).flat_map(|&block| block..=self.end(block)).collect();

        let all_jumps = || steps.iter().flat_map(|&at| self.code.steps[at].jumps()).chain(jumps);
        let inner_moves = all_jumps().filter(|jump| Some(jump.step) != join).flat_map(|jump| &jump.moves);
        let results = steps.iter().filter_map(|&at| self.code.steps[at].result());
        let mut changed: Vec<_> = results.chain(inner_moves.map(|it| it.1)).collect();
        let exit = join.map(|step| {
            let arrivals: Vec<_> = all_jumps().filter(|jump| jump.step == step).collect();
            let is_shared = |it: &(Register, Register)| arrivals.iter().all(|jump| jump.moves.contains(it));
            let (shared, others): (Vec<_>, Vec<_>) = arrivals[0].moves.iter().copied().partition(is_shared);
            changed.extend(others.iter().map(|it| it.1));
            Jump { step, moves: shared.into() }
        });
        Region { sites: sites.collect(), steps, changed, exit }
    }

    fn end(&self, block: usize) -> usize {
        (block..).find(|&at| self.code.steps[at].ends_block()).expect("every block ends")
    }

    fn is_return(&self, block: usize) -> bool {
        matches!(self.code.steps[self.end(block)], Step::Return { .. })
    }

    /// Each block that `jumps` lead to without passing through `avoided`, nearest first, with the block before it.
    fn search(&self, jumps: &[Jump], avoided: Option<usize>) -> impl Iterator<Item = (usize, Option<usize>)> {
        let mut queue: std::collections::VecDeque<_> = jumps.iter().map(|jump| (jump.step, None)).collect();
        let mut seen: FxHashSet<_> = avoided.into_iter().collect();
        std::iter::from_fn(move || {
            let (block, before) = std::iter::from_fn(|| queue.pop_front()).find(|it| seen.insert(it.0))?;
            queue.extend(self.code.steps[self.end(block)].jumps().iter().map(|jump| (jump.step, Some(block))));
            Some((block, before))
        })
    }

    fn path_to_return(&self, jumps: &[Jump], avoided: Option<usize>) -> Option<Vec<usize>> {
        let mut before = FxHashMap::default();
        let mut blocks = self.search(jumps, avoided).inspect(|&(block, from)| _ = before.insert(block, from));
        let (last, _) = blocks.find(|it| self.is_return(it.0))?;
        drop(blocks);
        let mut path: Vec<_> = std::iter::successors(Some(last), |block| before[block]).collect();
        path.reverse();
        Some(path)
    }
}
