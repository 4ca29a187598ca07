//! Scans and reductions across the threads of a warp or a block, for scripts. A state is a few numbers, and `combine`
//! must be associative. It is given the earlier threads' state first.

use super::script::{Expr, Script, WARP};

pub const THREADS: i32 = 256;
pub const WARPS: i32 = THREADS / WARP;

pub fn distances() -> impl Iterator<Item = i32> {
    (0..WARP.ilog2()).map(|round| 1 << round)
}

pub fn select_all<'s, const N: usize>(condition: Expr<'s>, yes: [Expr<'s>; N], no: [Expr<'s>; N]) -> [Expr<'s>; N] {
    std::array::from_fn(|at| condition.select(yes[at], no[at]))
}

/// Lane 0 gets the combination of the first `lanes`, a power of two.
pub fn reduce_in_warp<'s, const N: usize>(
    own: [Expr<'s>; N],
    lanes: i32,
    combine: impl Fn([Expr<'s>; N], [Expr<'s>; N]) -> [Expr<'s>; N],
) -> [Expr<'s>; N] {
    let rounds = distances().take_while(|&distance| distance < lanes);
    rounds.fold(own, |own, distance| combine(own, own.map(|it| it.of_higher_lane(distance))))
}

/// Shared memory with room for each warp's state. Between two uses the block must pass another barrier.
pub struct Exchange<'s, const N: usize>([Expr<'s>; N]);

impl<'s, const N: usize> Exchange<'s, N> {
    /// `model` has the types of a state.
    pub fn new(s: &'s Script, model: [Expr<'s>; N]) -> Self {
        Exchange(model.map(|it| s.shared(it.ty(), WARPS)))
    }

    /// Gives every thread the state that one lane of each warp holds.
    fn gather(&self, own: [Expr<'s>; N], lane: i32) -> Vec<[Expr<'s>; N]> {
        let s = own[0].script();
        s.when(s.lane().is(lane), || self.0.iter().zip(own).for_each(|(array, value)| array.set(s.warp(), value)));
        s.barrier();
        let columns = self.0.map(|array| array.run_at(s.int(0), WARPS));
        (0..WARPS as usize).map(|warp| std::array::from_fn(|at| columns[at][warp])).collect()
    }

    /// Gives every thread the combination of all.
    pub fn reduce(
        &self,
        own: [Expr<'s>; N],
        combine: impl Fn([Expr<'s>; N], [Expr<'s>; N]) -> [Expr<'s>; N],
    ) -> [Expr<'s>; N] {
        let of_warps = self.gather(reduce_in_warp(own, WARP, &combine), 0);
        of_warps.into_iter().reduce(combine).expect("a block has warps")
    }

    /// Gives each thread the combination of those before it, and that of all.
    pub fn scan(
        &self,
        own: [Expr<'s>; N],
        neutral: [Expr<'s>; N],
        combine: impl Fn([Expr<'s>; N], [Expr<'s>; N]) -> [Expr<'s>; N],
    ) -> [[Expr<'s>; N]; 2] {
        let s = own[0].script();
        let of_lower = |state: [Expr<'s>; N], distance: i32| {
            let lower = state.map(|it| it.of_lane((s.lane() - distance) & (WARP - 1)));
            select_all(s.lane().lt(distance), neutral, lower)
        };
        let inclusive = distances().fold(own, |own, distance| combine(of_lower(own, distance), own));
        let within_warp = of_lower(inclusive, 1);
        let (mut before, mut all) = (neutral, neutral);
        for (warp, state) in (0..).zip(self.gather(inclusive, WARP - 1)) {
            before = select_all(s.warp().is(warp), all, before);
            all = combine(all, state);
        }
        [combine(before, within_warp), all]
    }
}

pub fn add<'s>([a]: [Expr<'s>; 1], [b]: [Expr<'s>; 1]) -> [Expr<'s>; 1] {
    [a + b]
}

/// Combines values pairwise, which keeps the dependent chain short.
pub fn tree<'s>(values: &[Expr<'s>], combine: &impl Fn(Expr<'s>, Expr<'s>) -> Expr<'s>) -> Expr<'s> {
    match values.split_at(values.len() / 2) {
        ([], [only]) => *only,
        (left, right) => combine(tree(left, combine), tree(right, combine)),
    }
}
