//! Decides whether two subscripts can meet, once the sizes are numbers.

use smallvec::SmallVec;

/// Trying more values than this counts as finding a solution.
const BUDGET: u32 = 1 << 15;
/// Subscripts are computed modulo this.
const MODULUS: i128 = 1 << 32;

#[derive(Clone, Copy)]
struct Term {
    factor: i128,
    low: i128,
    high: i128,
}

/// Takes `offset, (factor, low, high)...`. True only if no integers `low <= x <= high`, the first of them not zero,
/// make `offset + sum(factor * x)` a multiple of 2^32.
pub fn apart(numbers: &[i64]) -> bool {
    let Some((&offset, terms)) = numbers.split_first() else { return false };
    let terms = terms.chunks_exact(3).map(|it| Term { factor: it[0].into(), low: it[1].into(), high: it[2].into() });
    let terms: SmallVec<[Term; 8]> = terms.collect();
    let Some((&first, rest)) = terms.split_first() else { return false };
    let halves = [Term { low: first.low.max(1), ..first }, Term { high: first.high.min(-1), ..first }];
    !halves.iter().any(|half| solvable(std::iter::once(half).chain(rest), -i128::from(offset)))
}

fn solvable<'t>(terms: impl Iterator<Item = &'t Term>, target: i128) -> bool {
    let mut merged: SmallVec<[Term; 8]> = SmallVec::new();
    for &Term { factor, low, high } in terms {
        if low > high {
            return false;
        }
        let (low, high) = if factor < 0 { (-high, -low) } else { (low, high) };
        match merged.iter_mut().find(|term| term.factor == factor.abs()) {
            Some(term) => (term.low, term.high) = (term.low + low, term.high + high),
            None if factor != 0 => merged.push(Term { factor: factor.abs(), low, high }),
            None => {}
        }
    }
    merged.push(Term { factor: MODULUS, low: i64::MIN.into(), high: i64::MAX.into() });
    merged.sort_unstable_by_key(|term| -term.factor);
    search(&merged, target, &mut { BUDGET })
}

/// With the largest factor first, regular subscripts leave one or two values to try for each term.
fn search(terms: &[Term], target: i128, budget: &mut u32) -> bool {
    let Some((first, rest)) = terms.split_first() else { return target == 0 };
    let [least, most] = reach(rest);
    let low = first.low.max(-(most - target).div_euclid(first.factor));
    let high = first.high.min((target - least).div_euclid(first.factor));
    if low < high && !has_residues(terms, target) {
        return false;
    }
    (low..=high).any(|x| {
        *budget = budget.saturating_sub(1);
        *budget == 0 || search(rest, target - first.factor * x, budget)
    })
}

/// Whether the smaller terms can make up the remainder that the larger ones leave, wherever the two are parted. This
/// spares trying each of a million rows for a column that none of them has.
fn has_residues(terms: &[Term], target: i128) -> bool {
    let mut divisor = 0;
    terms.iter().enumerate().all(|(at, term)| {
        divisor = gcd(divisor, term.factor);
        let [least, most] = reach(&terms[at + 1..]);
        (target - least).rem_euclid(divisor) <= most - least
    })
}

fn reach(terms: &[Term]) -> [i128; 2] {
    terms.iter().fold([0; 2], |[least, most], term| [least + term.factor * term.low, most + term.factor * term.high])
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_apart_while_the_stride_covers_them() {
        let rows = |stride| apart(&[0, stride, -39, 39, 1, 0, 39, -1, 0, 39]);
        assert_eq!([rows(39), rows(40)], [false, true]);
    }

    #[test]
    fn subscripts_that_wrap_around_meet() {
        assert_eq!([apart(&[0, 1 << 30, -3, 3]), apart(&[0, 1 << 30, -4, 4])], [true, false]);
    }

    #[test]
    fn a_column_that_no_row_has_is_ruled_out_without_trying_the_rows() {
        assert!(apart(&[0, 1, -4, 4, 80, 0, 500_000, -5, 0, 8_000_000]));
    }

    #[test]
    fn agrees_with_trying_every_value() {
        for (offset, a, b) in (-9..10).flat_map(|o| (-5..6).flat_map(move |a| (-5..6).map(move |b| (o, a, b)))) {
            let meets = (-2..=3).any(|x| x != 0 && (1..=4).any(|y| offset + a * x + b * y == 0));
            assert_eq!(apart(&[offset, a, -2, 3, b, 1, 4]), !meets, "{offset} + {a} x + {b} y");
        }
    }
}
