//! What the cost model needs to know of a device.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Card {
    pub multiprocessors: u32,
    pub clock_khz: u32,
    /// What its memory delivers in practice.
    pub bytes_per_second: u64,
    /// The operations on doubles that a multiprocessor starts in a cycle.
    pub double_lanes: u32,
}

impl Card {
    /// The simulator claims to be this card, so that it runs the kernels that a GPU would.
    pub const H100: Card =
        Card { multiprocessors: 132, clock_khz: 1_980_000, bytes_per_second: 3_000_000_000_000, double_lanes: 64 };
}
