//! The record through which kernels report their earliest fault, with no lock and no second pass.
//!
//! Every word is only ever raised by an unsigned atomic maximum, so zero means clean. Word 0 holds the complement of
//! the number of the first launch that faulted; later launches see it and record nothing. The site and two details
//! are cut into 16-bit chunks, low half first, and each other word holds the complement of
//! `ordinal << 16 | chunk`. An ordinal ranks an iteration in Java's order, so every word ends up with the chunk of
//! the same, earliest, iteration.

use cortado_ir::SiteId;

pub const FAULT_CHUNK_BITS: u32 = 16;
pub const FAULT_RECORD_WORDS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub site: SiteId,
    pub details: [i32; 2],
}

impl Fault {
    /// The record of a fault whose ordinal is 0.
    pub fn encode(self, launch: u64) -> [u64; FAULT_RECORD_WORDS] {
        let fields = [self.site.as_u32(), self.details[0] as u32, self.details[1] as u32];
        let chunk = |at: usize| u64::from((fields[at / 2] >> (at as u32 % 2 * FAULT_CHUNK_BITS)) as u16);
        std::array::from_fn(|word| !word.checked_sub(1).map_or(launch, chunk))
    }

    pub fn decode(record: &[u64; FAULT_RECORD_WORDS]) -> Option<Fault> {
        let chunk = |word: usize| u32::from(!record[word] as u16);
        let [site, a, b] = [1, 3, 5].map(|word| chunk(word) | chunk(word + 1) << FAULT_CHUNK_BITS);
        (record[0] != 0 && site != u32::MAX)
            .then(|| Fault { site: SiteId::from_u32(site), details: [a as i32, b as i32] })
    }
}
