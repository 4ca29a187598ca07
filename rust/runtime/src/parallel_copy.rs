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

pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    match (to.len() > 2 * PIECE_BYTES).then(|| HELPERS.as_ref()).flatten() {
        Some(helpers) => copy_on(helpers, to, from),
        None => to.copy_from_slice(from),
    }
}

fn copy_on(helpers: &ThreadPool, to: &mut [u8], from: &[u8]) {
    assert_eq!(to.len(), from.len());
    let wanted = (to.len() / PIECE_BYTES).saturating_sub(1);
    let pieces = Mutex::new(to.chunks_mut(PIECE_BYTES).zip(from.chunks(PIECE_BYTES)));
    let next_piece = || pieces.lock().next();
    let work = || {
        while let Some((to, from)) = next_piece() {
            to.copy_from_slice(from);
        }
    };
    helpers.in_place_scope(|scope| {
        for _ in 0..wanted.min(helpers.current_num_threads()) {
            scope.spawn(|_| work());
        }
        work();
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_whatever_the_length() {
        let helpers = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for length in [0, 1, PIECE_BYTES, 5 * PIECE_BYTES + 77] {
            let from: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            let mut to = vec![255; length];
            copy_on(&helpers, &mut to, &from);
            assert!(to == from, "{length} bytes");
        }
    }
}
