//! Finds a column that is twice in one row of a sparse matrix, in one pass over columns that arrive in pieces.

/// A row's number, counted from 1 so that 0 is an empty slot, and one of its columns.
type Slot = (u32, i32);

#[derive(Clone, Debug, Default)]
pub(crate) struct Repeats {
    /// The row and the column of the first entry that repeats an earlier one.
    pub first: Option<(i32, i32)>,
    row: usize,
    /// The start of a row that an earlier piece left unfinished.
    unfinished: Vec<i32>,
    /// A hash set with linear probing. An earlier row's slots count as empty, so it is never cleared.
    seen: Vec<Slot>,
}

impl Repeats {
    /// Takes in the columns of the entries from `position` on. `starts` begins at 0 and never falls.
    pub fn extend(&mut self, starts: &[i32], mut position: i32, mut columns: &[i32]) {
        while let (None, Some(&end)) = (self.first, starts.get(self.row + 1)) {
            let Some(rest) = columns.split_off(..end.saturating_sub(position).max(0) as usize) else {
                return self.unfinished.extend(columns);
            };
            let repeated = if self.unfinished.is_empty() {
                self.repeated(rest)
            } else {
                let mut whole = std::mem::take(&mut self.unfinished);
                whole.extend(rest);
                self.repeated(&whole)
            };
            self.first = repeated.map(|column| (self.row as i32, column));
            (self.row, position) = (self.row + 1, end);
        }
    }

    /// Keeps only the answer, once every column has been taken in.
    pub fn release_scratch(&mut self) {
        *self = Repeats { first: self.first, ..Repeats::default() };
    }

    fn repeated(&mut self, columns: &[i32]) -> Option<i32> {
        if columns.is_sorted_by(|a, b| a < b) {
            return None;
        }
        let (size, row) = ((2 * columns.len()).next_power_of_two(), self.row as u32 + 1);
        self.seen.resize(size.max(self.seen.len()), (0, 0));
        columns.iter().copied().find(|&column| {
            // Fibonacci hashing, which spreads columns at a regular stride.
            let mut at = ((column as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - size.ilog2())) as usize;
            while self.seen[at].0 == row && self.seen[at].1 != column {
                at = (at + 1) & (size - 1);
            }
            std::mem::replace(&mut self.seen[at], (row, column)).0 == row
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_comparing_every_pair_wherever_the_pieces_end() {
        let starts = [0, 0, 3, 3, 4, 7];
        for digits in 0..4_i32.pow(7) {
            let columns: Vec<_> = (0..7).map(|at| (digits >> (2 * at) & 3) * 1024 - 1).collect();
            let expected = starts.windows(2).enumerate().find_map(|(row, ends)| {
                let entries = &columns[ends[0] as usize..ends[1] as usize];
                (0..entries.len()).find(|&at| entries[..at].contains(&entries[at])).map(|at| (row as i32, entries[at]))
            });
            for size in [1, 2, 3, 7] {
                let mut repeats = Repeats::default();
                for (number, piece) in columns.chunks(size).enumerate() {
                    repeats.extend(&starts, (number * size) as i32, piece);
                }
                assert_eq!(repeats.first, expected, "{columns:?} in pieces of {size}");
            }
        }
    }
}
