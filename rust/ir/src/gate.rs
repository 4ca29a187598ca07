//! Gates let a launch be queued behind work that may yet fault: the kernel does nothing if that work did.
//!
//! A kernel's own arguments are followed by the addresses of [`GATES`] fault records, which need not differ, and then
//! those of its job's record and flag. All are zero for a launch with no gate. If the first word of any gate is set,
//! the kernel only sets that of its job's record, so that this is a shut gate in turn, and sets the flag to
//! [`SKIPPED`].

pub const GATES: usize = 4;
pub const GATE_WORDS: usize = GATES + 2;
pub const SKIPPED: u32 = 2;

/// The driver takes 4 KiB of parameters.
pub const MAX_PARAMETER_WORDS: usize = 512;
/// From CUDA 12.1 on it takes 32,764 bytes.
pub const MAX_LARGE_PARAMETER_WORDS: usize = 4095;

/// Whether a kernel with this many words of its own has gates.
pub fn fits_after(words: usize) -> bool {
    words + GATE_WORDS <= MAX_PARAMETER_WORDS
}
