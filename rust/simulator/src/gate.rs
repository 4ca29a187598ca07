//! What [`cortado_ir::gate`] describes.

use std::sync::atomic::{AtomicU32, Ordering};

use cortado_ir::Kernel;
use cortado_ir::gate::{GATES, SKIPPED};

/// Gives the kernel's own arguments, unless a gate is shut.
///
/// # Safety
/// The addresses after those arguments are valid, and no running kernel writes the gates.
pub(crate) unsafe fn pass<'a>(kernel: &Kernel, args: &'a [u64]) -> Option<&'a [u64]> {
    let (own, rest) = args.split_at(kernel.parameter_words().min(args.len()));
    let Some((gates, &[record, flag])) = rest.split_first_chunk::<GATES>() else { return Some(args) };
    // SAFETY: the caller's promise.
    unsafe {
        if gates[0] == 0 || gates.iter().all(|&gate| (gate as *const u64).read() == 0) {
            return Some(own);
        }
        (record as *mut u64).write(u64::MAX);
        AtomicU32::from_ptr(flag as *mut u32).store(SKIPPED, Ordering::SeqCst);
    }
    None
}
