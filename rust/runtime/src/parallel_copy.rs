//! Copies host memory on several threads: one core moves about a sixth of what the link can carry.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::streaming_stores;

const PIECE_BYTES: usize = 64 << 10;
/// Less is copied before a helper has woken.
const SHARED_BYTES: usize = 512 << 10;
const MAX_HELPERS: usize = 11;

/// Shared by the whole process. The threads only copy bytes, and are never attached to the JVM.
static HELPERS: Mutex<Option<Helpers>> = Mutex::new(None);

/// `None` on a machine that has no core to spare.
type Helpers = Option<Arc<ThreadPool>>;

pub(crate) fn dismiss_helpers() {
    HELPERS.lock().take();
}

fn helpers() -> Helpers {
    HELPERS.lock().get_or_insert_with(start_helpers).clone()
}

fn start_helpers() -> Helpers {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = (cores * 3 / 4).saturating_sub(1).min(MAX_HELPERS);
    let builder = ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("gpu-copy-{index}"));
    if helpers == 0 { None } else { builder.build().ok().map(Arc::new) }
}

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
    match (to.len() > SHARED_BYTES).then(helpers).flatten().as_deref() {
        Some(helpers) => copy_on(helpers, to, from, stores),
        None => to.copy_from_slice(from),
    }
}

fn copy_on(helpers: &ThreadPool, to: &mut [u8], from: &[u8], stores: Stores) {
    assert_eq!(to.len(), from.len());
    let wanted = (to.len() / (SHARED_BYTES / 2)).saturating_sub(1);
    let pieces = Mutex::new(to.chunks_mut(PIECE_BYTES).zip(from.chunks(PIECE_BYTES)));
    let next_piece = || pieces.lock().next();
    let work = || {
        while let Some((to, from)) = next_piece() {
            match stores {
                Stores::Cached => to.copy_from_slice(from),
                Stores::Streaming => streaming_stores::copy(to, from),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_whatever_the_length() {
        let helpers = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for length in [0, 1, PIECE_BYTES, 2 * SHARED_BYTES + 77] {
            let from: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            for (stores, start) in [(Stores::Cached, 0), (Stores::Streaming, 0), (Stores::Streaming, 21)] {
                let mut to = vec![255; start + length];
                copy_on(&helpers, &mut to[start..], &from, stores);
                assert!(to[start..] == from && to[..start].iter().all(|&it| it == 255), "{length} bytes, {stores:?}");
            }
        }
    }
}
