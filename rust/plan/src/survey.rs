//! What host code must know of an index array before a library may follow its indices.

use cortado_ir::Statistic;

/// Describes the first elements of an `int[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Survey {
    count: i32,
    least: i32,
    greatest: i32,
    descent: i32,
}

impl Survey {
    pub const EMPTY: Survey = Survey { count: 0, least: i32::MAX, greatest: i32::MIN, descent: -1 };

    /// How many elements it describes.
    pub fn count(&self) -> i32 {
        self.count
    }

    /// Takes in the elements that come next.
    pub fn extend(&mut self, bytes: &[u8]) {
        for element in bytes.as_chunks().0.iter().map(|&element| i32::from_le_bytes(element)) {
            // Up to the first descent, the element before is the greatest.
            if self.descent < 0 && element < self.greatest {
                self.descent = self.count;
            }
            self.least = self.least.min(element);
            self.greatest = self.greatest.max(element);
            self.count += 1;
        }
    }

    pub(crate) fn get(&self, statistic: Statistic) -> i32 {
        match statistic {
            Statistic::Least => self.least,
            Statistic::Greatest => self.greatest,
            Statistic::Descent => self.descent,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_descent_is_found_between_pieces() {
        let mut survey = Survey::EMPTY;
        for piece in [&[0, 4, 4][..], &[3, 9, -2]] {
            survey.extend(&piece.iter().flat_map(|element: &i32| element.to_le_bytes()).collect::<Vec<_>>());
        }
        assert_eq!(survey, Survey { count: 6, least: -2, greatest: 9, descent: 3 });
    }
}
