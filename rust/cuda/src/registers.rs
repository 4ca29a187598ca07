//! Decides whether a grid's block leaves its threads enough registers.
//!
//! A kernel is assembled for its block, so it always launches: what does not fit is spilled to memory. A little of that
//! costs little. A kernel that spills as much as it holds would crawl, and its author should choose a smaller block.

use cortado_runtime::{Error, Result};

/// Both are the same on every card from compute capability 7.0.
const BLOCK_REGISTERS: u32 = 64 << 10;
const MAX_THREAD_REGISTERS: u32 = 255;

/// A warp's registers come from one of four banks, eight at a time.
const THREAD_STEP: u32 = 128;
const REGISTER_STEP: u32 = 8;

pub(crate) fn check_block(threads: u32, spilled_bytes: u32) -> Result<()> {
    let limit = available(threads);
    let needed = limit + spilled_bytes / 4;
    if limit == MAX_THREAD_REGISTERS || needed < 2 * limit {
        return Ok(());
    }
    let fitting = BLOCK_REGISTERS / needed.min(MAX_THREAD_REGISTERS).next_multiple_of(REGISTER_STEP);
    Err(Error::TooManyRegisters { threads, limit, needed, fitting: fitting / THREAD_STEP * THREAD_STEP })
}

fn available(threads: u32) -> u32 {
    let share = BLOCK_REGISTERS / threads.next_multiple_of(THREAD_STEP);
    (share / REGISTER_STEP * REGISTER_STEP).min(MAX_THREAD_REGISTERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_little_spilling_is_allowed() {
        assert_eq!(check_block(1024, 252), Ok(()));
    }

    #[test]
    fn a_block_that_leaves_every_register_is_never_too_large() {
        assert_eq!(check_block(256, 100_000), Ok(()));
    }

    #[test]
    fn the_error_names_the_limit_and_a_block_that_fits() {
        let expected = "a block of 1024 threads leaves each 64 registers, and this kernel needs about 164; \
                        use a block of at most 384 threads";
        assert_eq!(check_block(1024, 400).unwrap_err().to_string(), expected);
        let Err(Error::TooManyRegisters { limit: 128, fitting: 256, .. }) = check_block(512, 4000) else { panic!() };
    }
}
