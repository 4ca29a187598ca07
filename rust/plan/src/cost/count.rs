//! A number that depends on the sizes at launch.

use smallvec::SmallVec;

/// The position of a size among those that a choice is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u16);

/// Sizes in order, each with the unit in which it is counted, rounding up.
type Product = SmallVec<[(Size, u32); 4]>;

/// A sum of products of sizes, such as `3 * rows * ceil(columns / 64) + 10`. The default is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Count(Vec<(f64, Product)>);

impl Count {
    pub fn constant(value: f64) -> Count {
        Count(vec![(value, Product::new())])
    }

    pub fn of(size: Size) -> Count {
        Count::pieces(size, 1)
    }

    /// How many pieces of `unit` cover a size.
    pub fn pieces(size: Size, unit: u32) -> Count {
        Count(vec![(1.0, Product::from_slice(&[(size, unit)]))])
    }

    pub fn scaled(&self, factor: f64) -> Count {
        Count(self.0.iter().map(|(own, product)| (own * factor, product.clone())).collect())
    }

    pub fn times(&self, other: &Count) -> Count {
        let mut result = Count::default();
        for ((a, left), (b, right)) in self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right))) {
            let mut product: Product = left.iter().chain(right).copied().collect();
            product.sort_unstable();
            result.add_term(a * b, product);
        }
        result
    }

    /// Adds `factor` times another count.
    pub fn add(&mut self, factor: f64, other: &Count) {
        other.0.iter().for_each(|(own, product)| self.add_term(own * factor, product.clone()));
    }

    fn add_term(&mut self, factor: f64, product: Product) {
        match self.0.iter_mut().find(|term| term.1 == product) {
            Some(term) => term.0 += factor,
            None if factor != 0.0 => self.0.push((factor, product)),
            None => {}
        }
    }

    pub fn at(&self, sizes: &[f64]) -> f64 {
        let mut sum = 0.0;
        for (factor, product) in &self.0 {
            let mut pieces = 1.0;
            for &(size, unit) in product.as_slice() {
                let size = sizes[usize::from(size.0)];
                pieces *= ceiling(if unit == 1 { size } else { size / f64::from(unit) });
            }
            sum += factor * pieces;
        }
        sum
    }
}

/// On the oldest x86-64, which the library is built for, `f64::ceil` is a call.
#[inline]
fn ceiling(value: f64) -> f64 {
    let truncated = value as i64 as f64;
    if truncated == value {
        value
    } else if (0.0..1e15).contains(&value) {
        truncated + 1.0
    } else {
        value.ceil()
    }
}
