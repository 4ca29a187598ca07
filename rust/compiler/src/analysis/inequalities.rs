//! Decides whether some linear inequalities can hold at once, by Fourier-Motzkin elimination.
//!
//! Each step takes out one unknown, by setting every lower bound on it against every upper bound. From `x - y >= 1` and
//! `y - x >= 0` that leaves `0 >= 1`, so there is no solution. Rounding each result to whole numbers rules out some more,
//! but the answer "there is one" may be wrong for integers.

use std::collections::BTreeMap;

/// A system that grows past this many inequalities counts as having a solution.
const MAX_ROWS: usize = 256;

/// The same goes for one with a larger number, which keeps the arithmetic from overflowing.
const MAX_NUMBER: i64 = 1 << 31;

/// A constant plus a multiple of each of some unknowns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear<U> {
    pub terms: BTreeMap<U, i64>,
    pub constant: i64,
}

impl<U: Copy + Ord> Linear<U> {
    pub fn constant(constant: i64) -> Self {
        Linear { terms: BTreeMap::new(), constant }
    }

    pub fn of(unknown: U) -> Self {
        Linear { terms: BTreeMap::from([(unknown, 1)]), constant: 0 }
    }

    /// This plus `factor` times another.
    pub fn plus(&self, factor: i64, other: &Self) -> Self {
        let mut sum = self.shifted(factor * other.constant);
        other.terms.iter().for_each(|(&unknown, own)| *sum.terms.entry(unknown).or_default() += factor * own);
        sum.terms.retain(|_, factor| *factor != 0);
        sum
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(-1, other)
    }

    pub fn scaled(&self, factor: i64) -> Self {
        Linear::constant(0).plus(factor, self)
    }

    pub fn shifted(&self, by: i64) -> Self {
        Linear { terms: self.terms.clone(), constant: self.constant + by }
    }

    /// What is not negative exactly when this is greater than another.
    pub fn above(&self, other: &Self) -> Self {
        self.minus(other).shifted(-1)
    }

    fn factor(&self, unknown: U) -> i64 {
        self.terms.get(&unknown).copied().unwrap_or(0)
    }

    /// The same inequality over the integers, with the smallest factors.
    fn tightened(mut self) -> Self {
        let divisor = self.terms.values().fold(0, |all, it| gcd(all, it.abs())).max(1);
        self.terms.values_mut().for_each(|factor| *factor /= divisor);
        Linear { constant: self.constant.div_euclid(divisor), ..self }
    }

    fn is_large(&self) -> bool {
        self.terms.values().chain([&self.constant]).any(|it| it.abs() >= MAX_NUMBER)
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// False only if no integers make every row zero or more.
pub fn has_solution<U: Copy + Ord>(mut rows: Vec<Linear<U>>) -> bool {
    loop {
        rows = rows.into_iter().map(Linear::tightened).collect();
        if rows.iter().any(|it| it.terms.is_empty() && it.constant < 0) {
            return false;
        }
        // Of rows that differ only in their constants, the first says the most.
        rows.retain(|it| !it.terms.is_empty() && !it.is_large());
        rows.sort_unstable();
        rows.dedup_by(|later, first| later.terms == first.terms);
        let mut bounds = BTreeMap::<U, [usize; 3]>::new();
        for (&unknown, &factor) in rows.iter().flat_map(|it| &it.terms) {
            let counts = bounds.entry(unknown).or_default();
            counts[usize::from(factor < 0)] += 1;
            counts[2] += usize::from(factor.abs() > 1);
        }
        // Taking out an unknown whose factors are all one loses nothing.
        let next = bounds.into_iter().min_by_key(|(_, [lower, upper, inexact])| (*inexact > 0, lower * upper));
        let Some((unknown, _)) = next.filter(|_| rows.len() <= MAX_ROWS) else { return true };
        let bounding: Vec<_> = rows.extract_if(.., |it| it.factor(unknown) != 0).collect();
        for lower in bounding.iter().filter(|it| it.factor(unknown) > 0) {
            let uppers = bounding.iter().filter(|it| it.factor(unknown) < 0);
            rows.extend(uppers.map(|upper| lower.scaled(-upper.factor(unknown)).plus(lower.factor(unknown), upper)));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn row([x, y, z, constant]: [i64; 4]) -> Linear<u8> {
        (0..).zip([x, y, z]).fold(Linear::constant(constant), |sum, (at, factor)| sum.plus(factor, &Linear::of(at)))
    }

    #[test]
    fn a_cycle_of_strict_bounds_has_no_solution() {
        assert!(!has_solution([[1, -1, 0, -1], [0, 1, -1, 0], [-1, 0, 1, 0]].map(row).into()));
        assert!(has_solution([[1, -1, 0, 0], [0, 1, -1, 0], [-1, 0, 1, 0]].map(row).into()));
    }

    #[test]
    fn rows_of_a_matrix_do_not_meet() {
        let [x, y] = [[64, 1, 0, 0], [0, 1, 0, -1]].map(row);
        assert!(!has_solution(vec![x.clone(), x.scaled(-1), y, row([0, -1, 0, 63])]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_solution_is_missed(rows in prop::collection::vec(prop::array::uniform4(-3_i64..4), 1..7)) {
            let mut points = (-4..5).flat_map(|x| (-4..5).flat_map(move |y| (-4..5).map(move |z| (x, y, z))));
            let is_solved = points.any(|(x, y, z)| rows.iter().all(|it| it[0] * x + it[1] * y + it[2] * z + it[3] >= 0));
            prop_assert!(!is_solved || has_solution(rows.into_iter().map(row).collect()));
        }
    }
}
