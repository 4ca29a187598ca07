//! What the cost model needs to know of a device.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Card {
    pub capability: (u32, u32),
    pub multiprocessors: u32,
    pub clock_khz: u32,
    /// What its memory delivers in practice.
    pub bytes_per_second: u64,
    /// The operations on doubles that a multiprocessor starts in a cycle.
    pub double_lanes: u32,
    /// The most shared memory that a block can have, which is about all that a multiprocessor has.
    pub shared_bytes: u32,
    /// The most device memory that a schedule may take for arrays of its own, where another needs none.
    pub scratch_bytes: u64,
}

impl Card {
    /// The simulator claims to be this card, so that it runs the kernels that a GPU would.
    pub const H100: Card = Card {
        capability: (9, 0),
        multiprocessors: 132,
        clock_khz: 1_980_000,
        bytes_per_second: 3_000_000_000_000,
        double_lanes: 64,
        shared_bytes: 227 << 10,
        scratch_bytes: 10 << 30,
    };

    /// The same card, where arrays may take up this many bytes in all.
    pub fn with_memory(self, bytes: u64) -> Card {
        Card { scratch_bytes: bytes / 8, ..self }
    }

    /// The TF32 products that a multiprocessor's tensor cores add in a cycle, by `mma.sync`. The driver does not say,
    /// but the cards that are fast at doubles are also those with the full number.
    pub(super) fn tensor_float_lanes(&self) -> f64 {
        if self.double_lanes >= 32 { 600.0 } else { 128.0 }
    }

    pub(super) fn tensor_double_lanes(&self) -> f64 {
        f64::from(if self.double_lanes >= 32 { 2 * self.double_lanes } else { self.double_lanes })
    }
}
