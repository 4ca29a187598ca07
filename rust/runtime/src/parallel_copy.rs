//! Copies host memory on several threads: one core moves about a sixth of what the link can carry.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

const PIECE_BYTES: usize = 256 << 10;
const MAX_HELPERS: usize = 11;

/// Shared by the whole process. The threads only copy bytes, and are never attached to the JVM.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = (cores * 3 / 4).saturating_sub(1).min(MAX_HELPERS);
    let builder = ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("gpu-copy-{index}"));
    if helpers == 0 { None } else { builder.build().ok() }
});

/// An array of up to this much may still be in the caches when the application reads it.
const CACHED_BYTES: usize = 16 << 20;

/// How a copy writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stores {
    Cached,
    /// Past the caches, which spares reading each line only to overwrite it.
    Streaming,
}

impl Stores {
    pub fn to_fill(array_bytes: usize) -> Stores {
        if array_bytes > CACHED_BYTES { Stores::Streaming } else { Stores::Cached }
    }
}

pub(crate) fn copy(to: &mut [u8], from: &[u8], stores: Stores) {
    match (to.len() > 2 * PIECE_BYTES).then(|| HELPERS.as_ref()).flatten() {
        Some(helpers) => copy_on(helpers, to, from, stores),
        None => to.copy_from_slice(from),
    }
}

fn copy_on(helpers: &ThreadPool, to: &mut [u8], from: &[u8], stores: Stores) {
    assert_eq!(to.len(), from.len());
    let wanted = (to.len() / PIECE_BYTES).saturating_sub(1);
    let pieces = Mutex::new(to.chunks_mut(PIECE_BYTES).zip(from.chunks(PIECE_BYTES)));
    let next_piece = || pieces.lock().next();
    let work = || {
        while let Some((to, from)) = next_piece() {
            match stores {
                Stores::Cached => to.copy_from_slice(from),
                Stores::Streaming => stream(to, from),
            }
        }
    };
    helpers.in_place_scope(|scope| {
        for _ in 0..wanted.min(helpers.current_num_threads()) {
            scope.spawn(|_| work());
        }
        work();
    });
}

#[cfg(not(target_arch = "x86_64"))]
fn stream(to: &mut [u8], from: &[u8]) {
    to.copy_from_slice(from);
}

#[cfg(target_arch = "x86_64")]
fn stream(to: &mut [u8], from: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    #[repr(align(64))]
    struct Line([__m128i; 4]);

    // SAFETY: any bytes are a line.
    let (head, lines, tail) = unsafe { to.align_to_mut::<Line>() };
    let (from_head, rest) = from.split_at(head.len());
    let (from_lines, from_tail) = rest.split_at(size_of_val(lines));
    head.copy_from_slice(from_head);
    tail.copy_from_slice(from_tail);
    for (Line(parts), source) in lines.iter_mut().zip(from_lines.as_chunks::<64>().0) {
        for (part, bytes) in parts.iter_mut().zip(source.as_chunks::<16>().0) {
            // SAFETY: both are 16 bytes long, and the fence comes before any other access.
            unsafe { _mm_stream_si128(part, _mm_loadu_si128(bytes.as_ptr().cast())) };
        }
    }
    // SAFETY: every x86-64 processor has it.
    unsafe { _mm_sfence() };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_whatever_the_length() {
        let helpers = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for length in [0, 1, PIECE_BYTES, 5 * PIECE_BYTES + 77] {
            let from: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            for (stores, start) in [(Stores::Cached, 0), (Stores::Streaming, 0), (Stores::Streaming, 21)] {
                let mut to = vec![255; start + length];
                copy_on(&helpers, &mut to[start..], &from, stores);
                assert!(to[start..] == from && to[..start].iter().all(|&it| it == 255), "{length} bytes, {stores:?}");
            }
        }
    }
}
