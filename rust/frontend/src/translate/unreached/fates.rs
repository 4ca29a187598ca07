//! How the paths from each block can end: in a return, an exception or a cut.

use cortado_ir::{Block, Cfg, Function, Loc, Op, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Cut;

/// How many operations back a loop's test is followed.
const MAX_DEPTH: usize = 8;

pub struct Fates {
    pub cfg: Cfg,
    may_return: FxHashSet<Block>,
    may_throw: FxHashSet<Block>,
    /// The first cut that each block can reach, by its index.
    cuts: FxHashMap<Block, usize>,
}

impl Fates {
    /// Drops the cuts that later ones have overwritten or made unreachable.
    pub fn new(func: &Function, cuts: &mut Vec<Cut>) -> Fates {
        let cfg = Cfg::new(func);
        cuts.retain(|cut| cfg.position(cut.block).is_some() && func[cut.block].end == Terminator::Refuse(cut.site));
        let leading_to = |is_end: fn(&Terminator) -> bool| {
            let mut found = FxHashSet::default();
            walk_back(&cfg, cfg.order.iter().copied().filter(|&block| is_end(&func[block].end)), |it| found.insert(it));
            found
        };
        let may_return = leading_to(|end| matches!(end, Terminator::Return(_)));
        let may_throw = leading_to(|end| matches!(end, Terminator::Throw(..)));
        let mut first = FxHashMap::default();
        for at in by_importance(cuts) {
            walk_back(&cfg, [cuts[at].block], |it| !first.contains_key(&it) && first.insert(it, at).is_none());
        }
        Fates { cfg, may_return, may_throw, cuts: first }
    }

    /// The cut that can stand for all that follows a block. Tests that may lead to an exception instead are kept, if
    /// they are cheap: a path that leaves a parallel loop must have no effects.
    pub fn inevitable_cut(&self, func: &Function, block: Block) -> Option<usize> {
        let is_cheap = func[block].loc == Loc::UNKNOWN && func[block].insts.iter().all(|&it| func[it].op.is_pure());
        let has_hope = self.may_return.contains(&block) || (self.may_throw.contains(&block) && is_cheap);
        self.cuts.get(&block).copied().filter(|_| !has_hope)
    }

    /// A cut that keeps the work from ever returning. A counted loop is taken to run, so one in whose body every path
    /// is cut counts as a cut itself.
    pub fn certain_cut(&self, func: &Function, cuts: &[Cut]) -> Option<usize> {
        let mut stops: FxHashMap<_, _> = cuts.iter().enumerate().map(|(at, cut)| (cut.block, at)).collect();
        let headers = self.cfg.order.iter().rev().filter(|it| func[**it].loc != Loc::UNKNOWN);
        for &header in headers.filter(|header| self.cuts.contains_key(header)) {
            let Some(sides) = self.counted_test(func, header) else { continue };
            let [a, b] = sides.map(|side| self.explore(func, side, &stops, Some(header)));
            let is_unsupported = |&at: &usize| !cuts[at].is_in_throw;
            let hopeless = [&a, &b].into_iter().filter(|side| !side.escapes);
            let cut = hopeless.filter_map(|side| side.stops.iter().copied().filter(is_unsupported).min()).min();
            stops.extend(cut.filter(|_| !a.repeats && !b.repeats).map(|cut| (header, cut)));
        }
        let whole = self.explore(func, Function::ENTRY, &stops, None);
        // An earlier cut that ended only some of the paths is not what stops the work.
        let last = whole.stops.into_iter().max_by_key(|&at| (!cuts[at].is_in_throw, at));
        last.filter(|_| !whole.escapes)
    }

    /// Follows the paths from a block as far as the stops, and within what a loop's header dominates.
    fn explore(&self, func: &Function, start: Block, stops: &FxHashMap<Block, usize>, header: Option<Block>) -> Ends {
        let (mut ends, mut seen, mut work) = (Ends::default(), FxHashSet::default(), vec![start]);
        while let Some(block) = work.pop().filter(|_| !ends.repeats) {
            match &func[block].end {
                _ if !seen.insert(block) => {}
                _ if Some(block) == header => ends.repeats = true,
                _ if header.is_some_and(|header| !self.cfg.dominates(header, block)) => ends.escapes = true,
                _ if let Some(&cut) = stops.get(&block) => ends.stops.push(cut),
                Terminator::Return(_) => ends.escapes = true,
                // A grid's threads are behind such a branch.
                Terminator::Branch(always, [taken, _]) if func.bits(*always) == Some(1) => work.push(taken.block),
                end => work.extend(end.edges().iter().map(|edge| edge.block)),
            }
        }
        ends
    }

    /// Where a loop's first test leads, if that looks at no array's contents.
    fn counted_test(&self, func: &Function, header: Block) -> Option<[Block; 2]> {
        let mut block = header;
        while let Terminator::Jump(edge) = &func[block].end {
            block = Some(edge.block).filter(|&next| func[next].loc == Loc::UNKNOWN)?;
        }
        let Terminator::Branch(condition, edges) = &func[block].end else { return None };
        self.follows_from_sizes(func, *condition, block, MAX_DEPTH).then(|| edges.each_ref().map(|edge| edge.block))
    }

    fn follows_from_sizes(&self, func: &Function, value: Value, user: Block, depth: usize) -> bool {
        let inst = &func[value];
        match inst.op {
            _ if depth == 0 || inst.ty.is_float() => false,
            Op::Const(_) | Op::Length => true,
            Op::Param if func.params().contains(&value) => true,
            Op::Param => {
                let mut dominators =
                    std::iter::successors(Some(user), |&it| (it != Function::ENTRY).then(|| self.cfg.idom(it)));
                let home = dominators.find_map(|it| Some((it, func[it].params.iter().position(|&p| p == value)?)));
                home.filter(|home| func[home.0].loc != Loc::UNKNOWN).is_some_and(|(header, at)| {
                    let before = self.cfg.idom(header);
                    let entry = func[before].end.edges().iter().find(|edge| edge.block == header);
                    entry.is_some_and(|edge| self.follows_from_sizes(func, edge.args[at], before, depth - 1))
                })
            }
            op => op.is_arithmetic() && inst.args.iter().all(|&it| self.follows_from_sizes(func, it, user, depth - 1)),
        }
    }
}

/// The indices of the cuts in order, those on the way to an exception last.
fn by_importance(cuts: &[Cut]) -> Vec<usize> {
    let mut order: Vec<_> = (0..cuts.len()).collect();
    order.sort_by_key(|&at| cuts[at].is_in_throw);
    order
}

/// Visits the blocks that lead to some others. `is_new` says whether to go on from one.
fn walk_back(cfg: &Cfg, from: impl IntoIterator<Item = Block>, mut is_new: impl FnMut(Block) -> bool) {
    let mut work: Vec<_> = from.into_iter().collect();
    while let Some(block) = work.pop() {
        if is_new(block) {
            work.extend(cfg.preds(block));
        }
    }
}

#[derive(Default)]
struct Ends {
    escapes: bool,
    repeats: bool,
    stops: Vec<usize>,
}
