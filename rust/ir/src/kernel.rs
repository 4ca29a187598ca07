//! Kernels, and how a launch's extent becomes blocks and threads.

use std::ops::Range;

use cranelift_entity::entity_impl;

use crate::Function;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KernelId(u32);
entity_impl!(KernelId, "k");

/// A place where host code picks one of several ways to run some loops.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChoiceId(u32);
entity_impl!(ChoiceId, "choice");

/// No [`Geometry::Resident`] launch has more blocks.
pub const MAX_RESIDENT_BLOCKS: u32 = 8192;

/// The shared memory that every device gives a launch without being asked.
pub const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

const WARP: u32 = 32;
const COVERING_THREADS: u32 = 256;
const MAX_GRID: [u64; 3] = [i32::MAX as u64, 65_535, 65_535];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    /// At least one thread for each point along x. Along y and z the driver's limits apply, and the kernel strides.
    Covering,
    /// No more than `waves` times the blocks that the device holds at once, in whole warps; the kernel strides along
    /// every axis.
    Resident { max_threads: u32, waves: u32 },
    /// The extent along x is a number of blocks, each a row of exactly `threads`. The assembler leaves registers for
    /// `resident` of them on a multiprocessor.
    Blocks { threads: u32, resident: u32 },
    /// The extent along each axis is `blocks << 32 | threads`.
    Exact { max_threads: u32 },
}

/// Each scalar parameter is passed as one 8-byte word, and each array as two: its address, then its length.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// An ASCII identifier.
    pub name: String,
    pub function: Function,
    pub geometry: Geometry,
}

/// What a device can do with one kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// The block size that fills a multiprocessor best, up to [`Geometry::max_block_threads`].
    pub block_threads: u32,
    /// How many blocks of that size the whole device holds at once.
    pub resident_blocks: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

impl Kernel {
    /// How many words its own arguments are.
    pub fn parameter_words(&self) -> usize {
        self.function.params().iter().map(|&param| 1 + usize::from(self.function.ty(param).is_array())).sum()
    }
}

impl Geometry {
    /// Whether the application chose its block's size and shared memory, for which a device may have no room.
    pub fn is_grid(self) -> bool {
        matches!(self, Geometry::Exact { .. })
    }

    pub fn max_block_threads(self) -> u32 {
        match self {
            Geometry::Covering => COVERING_THREADS,
            Geometry::Exact { max_threads: threads }
            | Geometry::Resident { max_threads: threads, .. }
            | Geometry::Blocks { threads, .. } => threads,
        }
    }

    /// The shape that runs `extent` points, each at least 1. A block is a power of two of threads, 32 or more.
    pub fn shape(self, extent: [u64; 3], occupancy: Occupancy) -> LaunchShape {
        let threads = 1 << occupancy.block_threads.clamp(WARP, self.max_block_threads().max(WARP)).ilog2();
        let block = block_for(extent, threads);
        let mut blocks_left = match self {
            Geometry::Covering => u64::MAX,
            Geometry::Exact { .. } => {
                return LaunchShape { grid: extent.map(|it| (it >> 32) as u32), block: extent.map(|it| it as u32) };
            }
            Geometry::Blocks { threads, .. } => {
                return LaunchShape { grid: [extent[0] as u32, 1, 1], block: [threads, 1, 1] };
            }
            Geometry::Resident { waves, .. } => {
                let resident_threads =
                    u64::from(occupancy.resident_blocks * waves) * u64::from(occupancy.block_threads);
                (resident_threads / u64::from(threads)).clamp(1, u64::from(MAX_RESIDENT_BLOCKS))
            }
        };
        let grid = [0, 1, 2].map(|axis| {
            let blocks = extent[axis].div_ceil(u64::from(block[axis])).clamp(1, MAX_GRID[axis].min(blocks_left));
            blocks_left /= blocks;
            blocks as u32
        });
        LaunchShape { grid, block }
    }
}

/// Keeps a warp along x where x is long enough, so that its accesses coalesce, and spreads the rest over y and z.
fn block_for(extent: [u64; 3], threads: u32) -> [u32; 3] {
    let fit = |points: u64, within: Range<u32>| {
        (points.min(u64::from(within.end)) as u32).next_power_of_two().clamp(within.start, within.end)
    };
    let rows = fit(extent[1].saturating_mul(extent[2]), 1..threads);
    let x = fit(extent[0], 1..(threads / rows).max(WARP));
    let y = fit(extent[1], 1..threads / x);
    let z = fit(extent[2], 1..(threads / (x * y)).min(64));
    [x.max(WARP / (y * z)), y, z]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(geometry: Geometry, extent: [u64; 3]) -> LaunchShape {
        geometry.shape(extent, Occupancy { block_threads: 256, resident_blocks: 1056 })
    }

    #[test]
    fn covering_launches_have_a_thread_for_each_point() {
        let expected = LaunchShape { grid: [5, 1, 1], block: [256, 1, 1] };
        assert_eq!(shape(Geometry::Covering, [1031, 1, 1]), expected);
        let expected = LaunchShape { grid: [128, 512, 1], block: [32, 8, 1] };
        assert_eq!(shape(Geometry::Covering, [4096, 4096, 1]), expected);
    }

    #[test]
    fn short_rows_share_a_warp() {
        assert_eq!(shape(Geometry::Covering, [3, 1000, 1]).block, [4, 64, 1]);
        assert_eq!(shape(Geometry::Covering, [1, 1, 1]).block, [32, 1, 1]);
    }

    #[test]
    fn grids_keep_within_the_driver_and_the_device() {
        assert_eq!(shape(Geometry::Covering, [64, 1 << 30, 1]).grid, [2, 65_535, 1]);
        assert_eq!(shape(Geometry::Resident { max_threads: 256, waves: 1 }, [1 << 32, 1, 1]).grid, [1056, 1, 1]);
        assert_eq!(shape(Geometry::Resident { max_threads: 256, waves: 1 }, [4096, 4096, 1]).grid, [128, 8, 1]);
    }
}
