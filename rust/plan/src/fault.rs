//! The record through which kernels report their earliest fault, with no lock and no second pass.
//!
//! Every word is only ever raised by an unsigned atomic maximum, so zero means clean. Word 0 holds the complement of
//! the number of the first launch that faulted; later launches see it and record nothing. The site and the details
//! are cut into 16-bit chunks, low half first, and each other word holds the complement of
//! `ordinal << 16 | chunk`. An ordinal ranks an iteration in Java's order, so every word ends up with the chunk of
//! the same, earliest, iteration.

use cortado_ir::{MAX_DETAILS, SiteId};

pub const FAULT_CHUNK_BITS: u32 = 16;
pub const FAULT_RECORD_WORDS: usize = 3 + 2 * MAX_DETAILS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub site: SiteId,
    /// Those that its site does not have mean nothing.
    pub details: [i32; MAX_DETAILS],
}

impl Fault {
    pub fn new(site: SiteId, details: impl IntoIterator<Item = i32>) -> Fault {
        let mut details = details.into_iter();
        Fault { site, details: std::array::from_fn(|_| details.next().unwrap_or(0)) }
    }

    /// The record of a fault whose ordinal is 0.
    pub fn encode(self, launch: u64) -> [u64; FAULT_RECORD_WORDS] {
        let field = |at: usize| at.checked_sub(1).map_or(self.site.as_u32(), |at| self.details[at] as u32);
        let chunk = |at: usize| u64::from((field(at / 2) >> (at as u32 % 2 * FAULT_CHUNK_BITS)) as u16);
        std::array::from_fn(|word| !word.checked_sub(1).map_or(launch, chunk))
    }

    pub fn decode(record: &[u64; FAULT_RECORD_WORDS]) -> Option<Fault> {
        let chunk = |word: usize| u32::from(!record[word] as u16);
        let field = |at: usize| chunk(1 + 2 * at) | chunk(2 + 2 * at) << FAULT_CHUNK_BITS;
        (record[0] != 0 && field(0) != u32::MAX)
            .then(|| Fault::new(SiteId::from_u32(field(0)), (1..=MAX_DETAILS).map(|at| field(at) as i32)))
    }
}
