//! The limits that shape the copies of a heap array. The runtime keeps to them, and a dry run counts by them.

/// After this many separate uploads, or baselines, the next covers the whole array. Each costs microseconds.
pub const MAX_PIECES: usize = 4;
/// Likewise for the ranges that are downloaded as they are.
pub const MAX_OVERWRITTEN_RANGES: usize = 16;
/// Up to this size, comparing on the host is quicker than a kernel and a second download.
pub const SMALL_BASELINE_BYTES: u64 = 256 << 10;
