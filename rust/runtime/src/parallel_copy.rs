//! Copies host memory on several threads: one core moves about a sixth of what the link can carry.
//!
//! The caller sends a copy to the helpers and starts on it, and they join in as they arrive. It waits for the pieces
//! that they have taken, and never for a helper to wake.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{hint, slice, thread};

use parking_lot::Mutex;

use crate::{bus_errors, streaming_stores};

const PIECE_BYTES: usize = 64 << 10;
/// Less is copied before a helper has woken.
const SHARED_BYTES: usize = 512 << 10;
const MAX_HELPERS: usize = 11;
/// A helper stays awake this long for a transfer's next chunk. A longer gap means that the link is what holds it up.
const LINGER: Duration = Duration::from_micros(100);

/// Shared by the whole process. The threads only copy bytes, and are never attached to the JVM.
static HELPERS: Mutex<Option<Arc<Helpers>>> = Mutex::new(None);

pub(crate) fn dismiss_helpers() {
    HELPERS.lock().take();
}

fn helpers() -> Arc<Helpers> {
    let start = || {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Helpers::start((cores * 3 / 4).saturating_sub(1).min(MAX_HELPERS)))
    };
    HELPERS.lock().get_or_insert_with(start).clone()
}

/// An array of up to this much may still be in the caches when the application reads it.
const CACHED_BYTES: usize = 16 << 20;

/// How a copy writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stores {
    Cached,
    /// Past the caches, which spares reading each line only to overwrite it.
    Streaming,
}

impl Stores {
    pub(crate) fn to_fill(array_bytes: usize) -> Stores {
        if array_bytes > CACHED_BYTES { Stores::Streaming } else { Stores::Cached }
    }

    /// On the calling thread.
    pub fn copy(self, to: &mut [u8], from: &[u8]) {
        match self {
            Stores::Cached => to.copy_from_slice(from),
            Stores::Streaming => streaming_stores::copy(to, from),
        }
    }
}

pub(crate) fn copy(to: &mut [u8], from: &[u8], stores: Stores) {
    assert_eq!(to.len(), from.len());
    in_pieces(to, &|offset, piece| stores.copy(piece, &from[offset..][..piece.len()]));
}

/// Fills a piece of memory, given the piece's offset. No element of a primitive array spans two pieces.
type Fill<'a> = dyn Fn(usize, &mut [u8]) + Sync + 'a;

pub(crate) fn in_pieces(to: &mut [u8], fill: &Fill) {
    share(to.len(), &filling(to, fill));
}

/// The work must be given each range of `to` at most once.
fn filling<'a>(to: &'a mut [u8], fill: &'a Fill) -> impl Fn(Range<usize>) + Sync + 'a {
    let start = to.as_mut_ptr() as usize;
    // SAFETY: the piece is its thread's alone.
    move |piece| fill(piece.start, unsafe { slice::from_raw_parts_mut((start + piece.start) as *mut u8, piece.len()) })
}

/// Does something with a range of bytes.
type Work<'a> = dyn Fn(Range<usize>) + Sync + 'a;

/// Has `work` done on pieces that together make up `bytes`.
pub(crate) fn share(bytes: usize, work: &Work) {
    if bytes > SHARED_BYTES {
        let two_pieces_each = bytes / (2 * PIECE_BYTES) - 1;
        helpers().share(bytes, work, two_pieces_each);
    } else {
        work(0..bytes);
    }
}

/// The threads end once this is dropped.
struct Helpers(Vec<Sender<Arc<Task>>>);

/// One copy. Its memory is borrowed until `copied` reaches `bytes`.
#[derive(Default)]
struct Task {
    /// The address of a reference to its [`Work`].
    work: usize,
    bytes: usize,
    may_fault: bool,
    has_faulted: AtomicBool,
    claimed: AtomicUsize,
    copied: AtomicUsize,
}

impl Helpers {
    /// Makes do with fewer threads if the system refuses one.
    fn start(count: usize) -> Self {
        let spawn = |index| {
            let (sender, tasks) = mpsc::channel();
            thread::Builder::new().name(format!("gpu-copy-{index}")).spawn(move || serve(&tasks)).ok().map(|_| sender)
        };
        Self((0..count).map_while(spawn).collect())
    }

    fn share(&self, bytes: usize, work: &Work, helpers: usize) {
        let (work, may_fault) = (&raw const work as usize, bus_errors::are_expected());
        let task = Arc::new(Task { work, bytes, may_fault, ..Task::default() });
        self.0.iter().take(helpers).for_each(|helper| _ = helper.send(task.clone()));
        task.work();
        // The wait is for one piece, so it is too short to sleep through unless its helper has lost its core.
        let start = Instant::now();
        while task.copied.load(Ordering::Acquire) < bytes {
            if start.elapsed() < LINGER { hint::spin_loop() } else { thread::yield_now() }
        }
        if task.has_faulted.load(Ordering::Relaxed) {
            bus_errors::note();
        }
    }
}

/// A task that a helper reaches late has no piece left, and its memory is not touched.
fn serve(tasks: &Receiver<Arc<Task>>) {
    for task in tasks {
        task.work();
        let mut last_worked = Instant::now();
        while last_worked.elapsed() < LINGER {
            let Ok(task) = tasks.try_recv().inspect_err(|_| hint::spin_loop()) else { continue };
            task.work();
            last_worked = Instant::now();
        }
    }
}

impl Task {
    /// Copies pieces until none is left.
    fn work(&self) {
        let mut copied = 0;
        loop {
            let offset = self.claimed.fetch_add(PIECE_BYTES, Ordering::Relaxed);
            if offset >= self.bytes {
                break;
            }
            let bytes = PIECE_BYTES.min(self.bytes - offset);
            // SAFETY: the caller keeps all that it lent until the piece is counted.
            let mut work = || unsafe { (*(self.work as *const &Work))(offset..offset + bytes) };
            if !self.may_fault {
                work();
            // SAFETY: the caller has promised this of the whole copy.
            } else if unsafe { !bus_errors::attempt(&mut work) } {
                self.has_faulted.store(true, Ordering::Relaxed);
            }
            copied += bytes;
        }
        self.copied.fetch_add(copied, Ordering::Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Helpers {
        fn copy(&self, to: &mut [u8], from: &[u8], stores: Stores, helpers: usize) {
            let fill = |offset: usize, piece: &mut [u8]| stores.copy(piece, &from[offset..][..piece.len()]);
            self.share(to.len(), &filling(to, &fill), helpers);
        }
    }

    fn pattern(length: usize, seed: usize) -> Vec<u8> {
        (0..length).map(|index| ((index + seed) % 251) as u8).collect()
    }

    #[test]
    fn every_byte_arrives_whatever_the_length_and_the_help() {
        for helpers in [Helpers::start(0), Helpers::start(3)] {
            for length in [0, 1, PIECE_BYTES, 2 * SHARED_BYTES + 77] {
                let from = pattern(length, 0);
                for (stores, start) in [(Stores::Cached, 0), (Stores::Streaming, 0), (Stores::Streaming, 21)] {
                    let mut to = vec![255; start + length];
                    helpers.copy(&mut to[start..], &from, stores, MAX_HELPERS);
                    let untouched = to[..start].iter().all(|&it| it == 255);
                    assert!(to[start..] == from && untouched, "{length} bytes, {stores:?}");
                }
            }
        }
    }

    #[test]
    fn copies_from_several_threads_share_the_helpers() {
        let helpers = &Helpers::start(3);
        thread::scope(|scope| {
            for seed in 0..4 {
                scope.spawn(move || {
                    let from = pattern(SHARED_BYTES + 200, seed);
                    let mut to = vec![255; SHARED_BYTES];
                    for round in 0..200 {
                        let from = &from[round..][..SHARED_BYTES];
                        helpers.copy(&mut to, from, Stores::Streaming, round % 4);
                        assert!(to == from, "round {round}");
                    }
                });
            }
        });
    }

    #[test]
    fn dismissed_helpers_end() {
        let (sender, tasks) = mpsc::channel();
        let (helper, helpers) = (thread::spawn(move || serve(&tasks)), Helpers(vec![sender]));
        helpers.copy(&mut [0], &[1], Stores::Cached, 1);
        drop(helpers);
        let start = Instant::now();
        while !helper.is_finished() {
            assert!(start.elapsed() < Duration::from_secs(60));
            thread::sleep(LINGER);
        }
    }
}
