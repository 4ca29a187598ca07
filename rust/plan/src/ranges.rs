//! A set of bytes of an array, as ranges.

use std::ops::Range;

use smallvec::SmallVec;

/// The ranges are in order, and no two touch.
#[derive(Clone, Debug, Default)]
pub struct Ranges(SmallVec<[Range<u64>; 1]>);

impl Ranges {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> u64 {
        self.iter().map(|range| range.end - range.start).sum()
    }

    pub fn contains(&self, byte: u64) -> bool {
        self.0.get(self.0.partition_point(|known| known.end <= byte)).is_some_and(|known| known.start <= byte)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn add(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|known| known.end < range.start);
        let end = self.0.partition_point(|known| known.start <= range.end);
        for known in self.0.drain(first..end) {
            range = range.start.min(known.start)..range.end.max(known.end);
        }
        self.0.insert(first, range);
    }

    /// The parts of `range` that are not in the set.
    pub fn gaps(&self, range: Range<u64>) -> Ranges {
        let starts = [0].into_iter().chain(self.iter().map(|known| known.end));
        let ends = self.iter().map(|known| known.start).chain([u64::MAX]);
        let gaps = starts.zip(ends).map(|(start, end)| start.max(range.start)..end.min(range.end));
        Ranges(gaps.filter(|gap| !gap.is_empty()).collect())
    }

    /// The least range around them all.
    pub fn hull(&self) -> Option<Range<u64>> {
        Some(self.0.first()?.start..self.0.last()?.end)
    }
}

/// The least range of whole elements around a range of bytes. Views may cut an array's elements.
pub fn rounded(range: Range<u64>, element_bytes: u64) -> Range<u64> {
    range.start / element_bytes * element_bytes..range.end.next_multiple_of(element_bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn bits(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
        ranges.flatten().fold(0, |bits, at| bits | 1 << at)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn it_behaves_as_a_set_of_bits(added in prop::collection::vec((0..64u64, 0..64u64), 0..6), asked in (0..64u64, 0..64u64)) {
            let (mut ranges, asked) = (Ranges::default(), asked.0..asked.1);
            added.iter().for_each(|&(start, end)| ranges.add(start..end));
            let expected = bits(added.iter().map(|&(start, end)| start..end));
            prop_assert_eq!(bits(ranges.iter()), expected);
            prop_assert_eq!(ranges.bytes(), u64::from(expected.count_ones()));
            prop_assert_eq!(ranges.contains(asked.start), expected >> asked.start & 1 != 0);
            prop_assert!(ranges.0.windows(2).all(|pair| pair[0].end < pair[1].start));
            prop_assert_eq!(bits(ranges.gaps(asked.clone()).iter()), bits([asked].into_iter()) & !expected);
        }
    }
}
