//! Which elements each point of a kernel uses, in terms of the kernel's arguments.

use std::ops::Range;

use smallvec::SmallVec;

/// A sum of products, each of a constant and the parameters at some positions, in the arithmetic of `int`.
#[derive(Clone, Debug)]
pub struct Formula(pub Vec<(i32, SmallVec<[usize; 3]>)>);

/// An index that is linear in the counters of the loops around it.
#[derive(Clone, Debug)]
pub struct Subscript {
    pub start: Formula,
    /// The stride along each of the [`Layout::counts`].
    pub axes: Vec<Formula>,
    /// The stride and the count of each loop inside a point.
    pub inner: Vec<[Formula; 2]>,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// Of the axes that number the points, the fastest first.
    pub counts: Vec<Formula>,
    /// If the blocks take consecutive points: the base-2 logarithm of the threads that share one.
    pub team_log: Option<Formula>,
    /// It does little, has one store, and makes that in every iteration of the one loop around it.
    pub fills: bool,
    /// Every access, with the position of its array. None where the index is not linear.
    pub subscripts: Vec<(usize, Option<Subscript>)>,
}

/// What a launch uses of an array, in bytes.
#[derive(Clone, Debug)]
pub(super) struct Reach {
    pub whole: Range<i64>,
    /// Of the first point.
    pub first: Range<i64>,
    /// From each point to the next, if that is always the same.
    pub stride: Option<i64>,
}

/// The value of each parameter that is a number.
pub(super) type Arguments<'a> = &'a dyn Fn(usize) -> Option<i32>;

impl Formula {
    pub(super) fn at(&self, args: Arguments) -> Option<i64> {
        let term = |(factor, params): &(i32, SmallVec<[usize; 3]>)| {
            params.iter().try_fold(*factor, |product, &param| Some(product.wrapping_mul(args(param)?)))
        };
        self.0.iter().try_fold(0i32, |sum, it| Some(sum.wrapping_add(term(it)?))).map(i64::from)
    }
}

impl Layout {
    /// How many points there are, and how many iterations each has if the first axes lie `within` a point.
    pub(super) fn points(&self, args: Arguments, within: usize) -> Option<[i64; 2]> {
        let times =
            |product: i64, count: &Formula| Some(product * count.at(args)?).filter(|it| (1..1 << 31).contains(it));
        Some([self.counts[within..].iter().try_fold(1, times)?, self.counts[..within].iter().try_fold(1, times)?])
    }

    /// The elements that a kernel of one point which [`Layout::fills`] writes to the array at a position.
    pub(super) fn filled(&self, args: Arguments, param: usize) -> Option<Range<i64>> {
        let subscript = self.subscripts.iter().find(|it| it.0 == param)?.1.as_ref()?;
        let is_dense = matches!(&subscript.inner[..], [[stride, _]] if stride.at(args) == Some(1));
        (self.fills && is_dense && self.points(args, 0)?[0] == 1).then_some(self.elements(args, subscript, 0)?.whole)
    }

    /// Of the array at a position, whose elements have `size` bytes and start at `offset`.
    pub(super) fn reach(
        &self,
        args: Arguments,
        [param, within]: [usize; 2],
        [offset, size]: [i64; 2],
    ) -> Option<Reach> {
        let bytes = |range: Range<i64>| offset + range.start * size..offset + range.end * size;
        let mut found: Option<Reach> = None;
        for (_, subscript) in self.subscripts.iter().filter(|it| it.0 == param) {
            let Reach { whole, first, stride } = self.elements(args, subscript.as_ref()?, within)?;
            let own = Reach { whole: bytes(whole), first: bytes(first), stride: stride.map(|it| it * size) };
            found = Some(found.map_or_else(|| own.clone(), |known| known.with(&own)));
        }
        found
    }

    /// None unless every index is an `int` that is not negative, and so has not wrapped.
    fn elements(&self, args: Arguments, subscript: &Subscript, within: usize) -> Option<Reach> {
        let widened = |range: Range<i64>, stride: i64, count: i64| {
            let distance = stride * (count - 1).max(0);
            Some(range.start + distance.min(0)..range.end + distance.max(0))
                .filter(|it| it.start >= 0 && it.end <= 1 << 31)
        };
        let start = subscript.start.at(args)?;
        let mut first = widened(start..start + 1, 0, 1)?;
        let (mut axes, inner) =
            (subscript.axes.iter().zip(&self.counts), subscript.inner.iter().map(|[stride, count]| (stride, count)));
        for (stride, count) in inner.chain(axes.by_ref().take(within)) {
            first = widened(first, stride.at(args)?, count.at(args)?)?;
        }
        let (mut whole, mut step, mut points, mut is_even) = (first.clone(), None, 1i64, true);
        for (stride, count) in axes {
            let (stride, count) = (stride.at(args)?, count.at(args)?);
            if count > 1 {
                is_even &= step.get_or_insert(stride).checked_mul(points) == Some(stride);
                (whole, points) = (widened(whole, stride, count)?, points.checked_mul(count)?);
            }
        }
        Some(Reach { whole, first, stride: step.filter(|_| is_even) })
    }
}

impl Reach {
    fn with(&self, other: &Reach) -> Reach {
        let hull = |a: &Range<i64>, b: &Range<i64>| a.start.min(b.start)..a.end.max(b.end);
        let stride = self.stride.filter(|_| self.stride == other.stride);
        Reach { whole: hull(&self.whole, &other.whole), first: hull(&self.first, &other.first), stride }
    }

    pub fn meets(&self, other: &Reach) -> bool {
        self.whole.start < other.whole.end && other.whole.start < self.whole.end
    }

    /// Whether points of the two with different numbers have no byte in common.
    pub fn keeps_step(&self, other: &Reach) -> bool {
        let both = self.with(other);
        both.stride.is_some_and(|stride| both.first.end - both.first.start <= stride.abs())
    }
}
